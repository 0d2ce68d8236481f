/* Why a thread sleeps, from the events around the switch that begins that and the wake-up that ends it. */
#include "gpugantt/link/schedule_builder.h"

/* The kernel goes from a completion or a thaw straight on to its wake-ups. */
#define LONGEST_LEAD (200 * MICROSECOND)

static void add_reason(ScheduleBuilder *builder, uint32_t thread, SleepReason reason)
{
    uint32_t *place = map_slot(&builder->reason_places, key_of_address(reason.function),
                               key_of_address(reason.what) ^ (uint64_t)reason.kind << 56);
    if (*place == NONE) {
        *place = (uint32_t)builder->schedule.reasons.count;
        VEC_PUSH(builder->schedule.reasons, reason);
    }
    OpenThread *open = &builder->threads.items[thread];
    schedule_add_interval(builder, THREAD_SLEEP_REASON, thread, open->last_sleep, *place);
    open->has_open_reason = !reason.function;
    if (reason.kind == SLEEP_FROZEN && open->log.pending.state == THREAD_SLEEPING &&
        !open->log.pending.detail)
        open->log.pending.detail = DETAIL_FROZEN;
}

static void add_culprit(ScheduleBuilder *builder, uint32_t thread, const char *culprit)
{
    if (culprit)
        schedule_add_interval(builder, THREAD_SLEEP_CULPRIT, thread,
                              builder->threads.items[thread].last_sleep, schedule_label(builder, culprit));
}

/* A stack comes first, and says most. Most kernels log a blocked reason at the wake-up, and some before the
 * switch. */
void schedule_sleep_reason(ScheduleBuilder *builder, uint32_t thread, SleepReason reason, bool may_be_early)
{
    OpenThread *open = thread == NONE ? NULL : &builder->threads.items[thread];
    if (open && may_be_early && open->log.pending.state == THREAD_RUNNING)
        open->early_reason = reason;
    else if (open && open->has_slept && open->has_open_reason)
        add_reason(builder, thread, reason);
}

static const char *name_of_logger(ScheduleBuilder *builder, const LoggedAt *at)
{
    uint32_t thread = at->in_interrupt ? NONE : schedule_logger(builder, at);
    const char *name = thread_comm_at(builder->trace, thread, at->time);
    name = *name || thread == NONE ? name : builder->threads.items[thread].comm;
    return *name ? name : NULL;
}

void schedule_stop_signal(ScheduleBuilder *builder, const LoggedAt *at, int32_t tid, bool stops)
{
    const char *sender = stops ? name_of_logger(builder, at) : NULL;
    uint32_t thread = tid > 0 ? schedule_any_thread(builder, tid, at->time) : NONE;
    if (thread != NONE)
        builder->threads.items[thread].stopper = sender;
}

/* A signal is sent to one thread, and stops its whole process. */
static const char *stopper_of(const ScheduleBuilder *builder, uint32_t thread)
{
    const OpenThread *open = &builder->threads.items[thread];
    uint32_t main = schedule_known_thread(builder, thread_process(builder->trace, thread), open->last_sleep);
    return open->stopper || main == NONE ? open->stopper : builder->threads.items[main].stopper;
}

static bool lies_in(const char *cgroup, const char *ancestor)
{
    return starts_with(cgroup, ancestor) && strchr("/", cgroup[strlen(ancestor)]);
}

void schedule_freeze(ScheduleBuilder *builder, const LoggedAt *at, const char *path, bool freezes)
{
    enum { MOST_FROZEN = 256 };
    size_t kept = 0;
    VEC_EACH(const Freeze, freeze, builder->freezes) {
        if (freeze->path != path) {
            builder->freezes.items[kept++] = *freeze;
        } else if (!freezes) {
            builder->thawed = *freeze;
            builder->thawer = at->tid;
            builder->thawing = at->time;
        }
    }
    builder->freezes.count = kept;
    if (freezes && kept < MOST_FROZEN)
        VEC_PUSH(builder->freezes, (Freeze){path, name_of_logger(builder, at), at->time});
}

static void add_freeze(ScheduleBuilder *builder, uint32_t thread, const Freeze *freeze)
{
    builder->threads.items[thread].log.pending.detail = DETAIL_FROZEN;
    add_culprit(builder, thread, freeze->freezer);
}

void explain_sleep(ScheduleBuilder *builder, uint32_t thread)
{
    const OpenThread *open = &builder->threads.items[thread];
    if (open->log.pending.state == THREAD_BLOCKED) {
        if (open->early_reason.kind)
            add_reason(builder, thread, open->early_reason);
        return;
    }
    if (open->log.pending.detail == DETAIL_STOPPED) {
        add_culprit(builder, thread, stopper_of(builder, thread));
        return;
    }
    const char *cgroup =
        builder->freezes.count ? thread_cgroup(builder->trace, thread, open->last_sleep) : NULL;
    VEC_EACH(const Freeze, freeze, builder->freezes)
        if (cgroup && lies_in(cgroup, freeze->path))
            add_freeze(builder, thread, freeze);
}

/* Where its cgroup is unknown, a thread was frozen if a thaw ends its first sleep since the freeze. */
static void explain_thaw(ScheduleBuilder *builder, const LoggedAt *at, uint32_t thread)
{
    const OpenThread *open = &builder->threads.items[thread];
    if (at->time - builder->thawing > LONGEST_LEAD)
        builder->thawer = 0;
    if (!builder->thawer || at->tid != builder->thawer || at->in_interrupt)
        return;
    builder->thawing = at->time;
    if (open->log.pending.state == THREAD_SLEEPING && open->last_sleep >= builder->thawed.since &&
        open->sleep_before < builder->thawed.since && !starts_with(open->comm, "kworker/"))
        add_freeze(builder, thread, &builder->thawed);
}

void schedule_request_completed(ScheduleBuilder *builder, const LoggedAt *at, const char *device)
{
    OpenCpu *cpu = open_cpu(builder, at->cpu);
    cpu->device = device;
    cpu->completed = at->time;
    if (device != builder->device)
        builder->device_alone = builder->device ? builder->device_seen : UNKNOWN;
    builder->device = device;
    builder->device_seen = at->time;
}

/* A worker may pass a completion on, as for an encrypted disk. The device is then known if no other was at
 * work. */
static void explain_completion(ScheduleBuilder *builder, const LoggedAt *at, uint32_t thread)
{
    const OpenCpu *cpu = &builder->cpus.items[at->cpu];
    const OpenThread *open = &builder->threads.items[thread];
    if (cpu->device && at->time - cpu->completed <= LONGEST_LEAD &&
        (at->in_interrupt || !at->shows_interrupts || at->tid <= 0)) {
        if (open->has_open_reason)
            add_reason(builder, thread, (SleepReason){.kind = SLEEP_ON_STORAGE});
        add_culprit(builder, thread, cpu->device);
    } else if (builder->device_seen > open->last_sleep && builder->device_alone < open->last_sleep) {
        add_culprit(builder, thread, builder->device);
    }
}

void explain_wakeup(ScheduleBuilder *builder, const LoggedAt *at, uint32_t thread)
{
    const OpenCpu *cpu = &builder->cpus.items[at->cpu];
    const OpenThread *open = &builder->threads.items[thread];
    if (builder->thawer)
        explain_thaw(builder, at, thread);
    const WakingInterrupt *interrupt = cpu->depth ? &cpu->interrupts[cpu->depth - 1].what : NULL;
    /* With neither its exit nor its caller's in the trace, a function is only known to run at first. */
    if (cpu->depth == 1 && cpu->interrupts[0].level == LEVEL_FUNCTION &&
        at->time - cpu->handlers.items[0].key > LONGEST_LEAD)
        interrupt = NULL;
    if (builder->device && open->log.pending.state == THREAD_BLOCKED &&
        !(interrupt && interrupt->source == SOURCE_OWN_TIMER))
        explain_completion(builder, at, thread);
    if (interrupt && (at->in_interrupt || !at->shows_interrupts))
        schedule_add_interval(builder, THREAD_SLEEP_END, thread, open->last_sleep,
                              (int64_t)schedule_label(builder, interrupt->name) * INTERRUPT_SOURCE_COUNT +
                                  interrupt->source);
}
