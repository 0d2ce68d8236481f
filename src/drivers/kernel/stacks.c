/* Why a thread sleeps, by the kernel's functions that it sleeps in. */
#include "stacks.h"

#include "logged.h"

#include "gpugantt/input/call_chain.h"

enum { REASON_PID, REASON_IN_IO, REASON_CALLER };

/* They put a thread to sleep for any reason, or trace that. */
static const char plumbing[] =
    "trace_event_*|__traceiter_*|perf_trace_*|event_triggers_*|stacktrace_trigger|__trace_stack|"
    "__schedule|schedule|schedule_*|__switch_to|io_schedule*|wait_for_com*|__wait_for_common|"
    "do_wait_for_common|bit_wait*|__wait_on_bit*|out_of_line_wait_on_bit*|rt_mutex_schedule";
static const char locks[] =
    "__mutex_lock*|mutex_lock*|__ww_mutex_lock*|ww_mutex_lock*|rwsem_down_*|down_read*|down_write*|"
    "__down*|down|down_killable|down_interruptible|rt_mutex_*|__rt_mutex_*|percpu_rwsem_wait|"
    "percpu_down_write|__percpu_down_read|call_rwsem_down_*|rwbase_*";
static const char storage_waits[] =
    "io_schedule*|bit_wait_io*|submit_bio_wait|blk_io_schedule|balance_dirty_pages*";

/* Callers that say what the sleep is for, however it is done. The first in this order that is on the stack
 * wins. */
static const struct {
    SleepKind kind;
    const char *what, *functions;
} purposes[] = {
    {SLEEP_FROZEN, NULL, "__refrigerator|do_freezer_trap"},
    {SLEEP_ON_MEMORY, "reclaim at its cgroup's memory limit",
     "mem_cgroup_handle_over_high|__mem_cgroup_handle_over_high|try_to_free_mem_cgroup_pages|mem_cgroup_"
     "oom*"},
    {SLEEP_ON_MEMORY, "compaction", "try_to_compact_pages|__alloc_pages_direct_compact|compact_zone"},
    {SLEEP_ON_MEMORY, "direct reclaim",
     "try_to_free_pages|throttle_direct_reclaim|reclaim_throttle|shrink_node|shrink_inactive_list|__alloc_"
     "pages_slowpath"},
    {SLEEP_ON_PAGE, "a swap-in", "do_swap_page|shmem_swapin_*|swap_readpage|swap_read_folio"},
    {SLEEP_ON_MEMORY, "a page's migration", "migration_entry_wait*|__migration_entry_wait"},
    {SLEEP_ON_PAGE, "a major page fault", "filemap_fault|__lock_page_or_retry|__folio_lock_or_retry"},
    {SLEEP_ON_FENCE, NULL,
     "dma_fence_*|dma_resv_wait_timeout*|i915_request_wait*|drm_syncobj_*|drm_atomic_helper_wait_for_fences"},
    {SLEEP_ON_JOURNAL, NULL,
     "jbd2_log_wait_commit|wait_transaction_locked|__jbd2_log_wait_for_space|xlog_wait_on_iclog|btrfs_commit_"
     "transaction|f2fs_issue_checkpoint"},
    {SLEEP_ON_TIMER, NULL, "do_nanosleep|hrtimer_nanosleep|msleep*|usleep_range*"},
};

static const char storage_calls[] =
    "ext4_sync_file|f2fs_sync_file|xfs_file_fsync|btrfs_sync_file|vfs_fsync*|__iomap_dio_rw|"
    "filemap_read|blkdev_read_iter|blkdev_write_iter";

typedef struct {
    StrView items[MOST_CALLERS]; /* from the innermost */
    size_t count;
} Callers;

/* The place of the innermost that is, or is not, in the list; else their count. */
static size_t find(const Callers *callers, size_t from, const char *list, bool is_wanted)
{
    while (from < callers->count && function_is_among(callers->items[from], list) != is_wanted)
        from++;
    return from;
}

static const char *name_place(StringPool *strings, const Callers *callers, size_t inner, size_t outer)
{
    if (callers->count == 0)
        return NULL;
    StrView sleeper = callers->items[MIN(inner, callers->count - 1)];
    if (outer <= inner || outer >= callers->count)
        return intern(strings, sleeper.start, sleeper.length);
    StrView caller = callers->items[outer];
    return intern_format(strings, "%.*s > %.*s", (int)caller.length, caller.start, (int)sleeper.length,
                         sleeper.start);
}

/* A lock comes first, since whoever holds it is to blame whatever the thread was doing. */
static SleepReason reason_of(StringPool *strings, const Callers *callers, bool in_io)
{
    size_t inner = find(callers, 0, plumbing, false);
    if (inner < callers->count && function_is_among(callers->items[inner], locks))
        return (SleepReason){SLEEP_ON_LOCK,
                             name_place(strings, callers, inner, find(callers, inner, locks, false)), NULL};
    /* cgroup2's freezer is inlined in it. It sleeps for nothing else, but for a stop, which has a state of
     * its own. */
    if (inner < callers->count && str_is(callers->items[inner], "get_signal"))
        return (SleepReason){SLEEP_FROZEN, name_place(strings, callers, inner, 0), NULL};
    for (size_t i = 0; i < COUNT_OF(purposes); i++) {
        size_t outer = find(callers, 0, purposes[i].functions, true);
        if (outer < callers->count)
            return (SleepReason){purposes[i].kind, name_place(strings, callers, inner, outer),
                                 purposes[i].what};
    }
    if (in_io || find(callers, 0, storage_waits, true) < callers->count)
        return (SleepReason){SLEEP_ON_STORAGE,
                             name_place(strings, callers, inner, find(callers, inner, storage_calls, true)),
                             NULL};
    return (SleepReason){SLEEP_IN_KERNEL, name_place(strings, callers, inner, 0), NULL};
}

static SleepReason reason_of_stack(StringPool *strings, const char *lines)
{
    Callers callers = {.count = 0};
    bool sleeps = false;
    for (const char *at = lines; callers.count < MOST_CALLERS && (at = strstr(at, "=> ")) != NULL;) {
        at += strlen("=> ");
        callers.items[callers.count] = function_named(at);
        sleeps |= function_is_among(callers.items[callers.count], "__schedule|schedule");
        callers.count += callers.items[callers.count].length > 0;
    }
    return sleeps ? reason_of(strings, &callers, false) : (SleepReason){0};
}

static uint32_t thread_that_left(ScheduleBuilder *builder, const Record *record)
{
    uint32_t thread = schedule_known_thread(builder, record->pid, record->time);
    return thread != NONE && builder->threads.items[thread].has_slept ? thread : NONE;
}

static void explain_sleep_by_stack(Linker *linker, uint32_t thread, const char *lines)
{
    ScheduleBuilder *builder = &linker->states;
    const char *stack = intern(linker->trace->strings, lines, strlen(lines));
    uint32_t *place = map_slot(&builder->names, REASON_OF_STACK, key_of_address(stack));
    if (*place == NONE) {
        *place = (uint32_t)builder->schedule.reasons.count;
        VEC_PUSH(builder->schedule.reasons, reason_of_stack(linker->trace->strings, stack));
    }
    SleepReason reason = builder->schedule.reasons.items[*place];
    if (reason.kind)
        schedule_sleep_reason(builder, thread, reason, false);
}

/* A trigger on sched_switch logs the stack of the thread that leaves, under its id, just after the switch. */
static void on_stack(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint32_t thread = thread_that_left(&linker->states, record);
    if (thread != NONE)
        explain_sleep_by_stack(linker, thread, record_message(record, 0));
}

/* perf takes one at every switch, also of a thread that is only preempted. */
void explain_sleep_by_chain(Linker *linker, const Record *chain)
{
    uint32_t thread = thread_that_left(&linker->states, chain);
    ThreadState state =
        thread == NONE ? THREAD_RUNNING : linker->states.threads.items[thread].log.pending.state;
    if (state != THREAD_SLEEPING && state != THREAD_BLOCKED)
        return;
    Text lines = {0};
    for (size_t i = 0; i < MIN(record_chain_length(chain), MOST_CALLERS); i++) {
        const char *label = chain->values[i].name;
        if (label[strlen(label) - 1] != ']')
            break;
        text_add(&lines, "=> ");
        text_add(&lines, strstr(label, "0x") ? "0x" : label);
        text_add_char(&lines, '\n');
    }
    explain_sleep_by_stack(linker, thread, text_string(&lines));
    VEC_FREE(lines);
}

static void on_blocked_reason(Linker *linker, void *state, const Record *record)
{
    (void)state;
    ScheduleBuilder *builder = &linker->states;
    const char *caller = record->maybe_cut ? NULL : record_name(record, REASON_CALLER);
    bool in_io = record_u32(record, REASON_IN_IO) != 0;
    uint32_t *place =
        map_slot(&builder->names, in_io ? REASON_OF_CALLER_IN_IO : REASON_OF_CALLER, key_of_address(caller));
    if (*place == NONE) {
        Callers callers = {{function_named(caller)}, function_named(caller).length > 0};
        *place = (uint32_t)builder->schedule.reasons.count;
        VEC_PUSH(builder->schedule.reasons, reason_of(linker->trace->strings, &callers, in_io));
    }
    schedule_sleep_reason(builder,
                          schedule_known_thread(builder, record_i32(record, REASON_PID), record->time),
                          builder->schedule.reasons.items[*place], true);
}

/* Only with the kernel's schedstats on. It is logged as the thread is woken. */
static void on_io_wait(Linker *linker, void *state, const Record *record)
{
    (void)state;
    schedule_sleep_reason(
        &linker->states, schedule_known_thread(&linker->states, record_i32(record, REASON_PID), record->time),
        (SleepReason){.kind = SLEEP_ON_STORAGE}, false);
}

static const EventSpec events[] = {
    {"kernel_stack",
     NULL,
     ROLE_ON_DEMAND,
     on_stack,
     {{.name = "caller", .type = FIELD_MESSAGE, .is_stack = true}}},
    {"sched_blocked_reason",
     "sched",
     ROLE_ON_DEMAND,
     on_blocked_reason,
     {
         [REASON_PID] = {.name = "pid"},
         [REASON_IN_IO] = {.name = "io_wait|iowait", .optional = true},
         [REASON_CALLER] = {.name = "caller", .type = FIELD_NAME, .optional = true},
     }},
    {"sched_stat_iowait", NULL, ROLE_ON_DEMAND, on_io_wait, {[REASON_PID] = {.name = "pid"}}},
};

const Driver stack_driver = {.name = "stacks", DRIVER_EVENTS(events)};
