/* Hard and soft interrupts, and the timers and tasklets that they run. */
#include "logged.h"

enum { NAME };

static void enter(Linker *linker, const Record *record, InterruptLevel level, WakingInterrupt what)
{
    LoggedAt at = logged_at(record);
    if (!record->no_cpu && !record->maybe_cut)
        schedule_enter_interrupt(&linker->states, &at, (OpenInterrupt){level, what});
}

/* Working a name out takes far longer than finding it again. */
static WakingInterrupt remembered(Linker *linker, uint64_t kind, const char *logged,
                                  WakingInterrupt (*describe)(StringPool *strings, const char *logged))
{
    ScheduleBuilder *builder = &linker->states;
    uint32_t found = map_get(&builder->names, kind, key_of_address(logged));
    if (found == NONE) {
        WakingInterrupt what = describe(linker->trace->strings, logged ? logged : "");
        found = schedule_label(builder, what.name) * INTERRUPT_SOURCE_COUNT + what.source;
        map_put(&builder->names, kind, key_of_address(logged), found);
    }
    return (WakingInterrupt){(InterruptSource)(found % INTERRUPT_SOURCE_COUNT),
                             builder->schedule.labels.items[found / INTERRUPT_SOURCE_COUNT]};
}

static bool mentions_any(const char *name, const char *words)
{
    for (StrView word; next_alternative(&words, &word);)
        if (memmem(name, strlen(name), word.start, word.length))
            return true;
    return false;
}

/* Another CPU's request only passes on a wake-up that began there. */
static WakingInterrupt describe_handler(StringPool *strings, const char *name)
{
    InterruptSource source = mentions_any(name, "arch_timer|arch_mem_timer|riscv-timer|twd|mct_tick")
                                 ? SOURCE_ANY_TIMER
                             : mentions_any(name, "nvme|ahci|mmc|ufshc|-req.") ? SOURCE_STORAGE
                             : strcmp(name, "IPI") == 0 || !*name              ? SOURCE_UNKNOWN
                                                                               : SOURCE_OTHER;
    return (WakingInterrupt){source, intern_format(strings, "%s%sinterrupt", name, *name ? " " : "")};
}

static WakingInterrupt describe_timer(StringPool *strings, const char *symbol)
{
    StrView function = function_named(symbol);
    if (function.length == 0)
        return (WakingInterrupt){SOURCE_ANY_TIMER, NULL};
    bool is_own = function_is_among(
        function, "hrtimer_wakeup|process_timeout|timerfd_tmrproc|posix_timer_fn|it_real_fn");
    return (WakingInterrupt){is_own ? SOURCE_OWN_TIMER : SOURCE_OTHER,
                             intern_format(strings, "timer %.*s", (int)function.length, function.start)};
}

static WakingInterrupt describe_tasklet(StringPool *strings, const char *symbol)
{
    StrView function = function_named(symbol);
    return (WakingInterrupt){
        SOURCE_OTHER, function.length
                          ? intern_format(strings, "tasklet %.*s", (int)function.length, function.start)
                          : NULL};
}

static void on_handler(Linker *linker, void *state, const Record *record)
{
    (void)state;
    enter(linker, record, LEVEL_HARDIRQ,
          remembered(linker, NAME_OF_HANDLER, record_name(record, NAME), describe_handler));
}

static void on_local_timer(Linker *linker, void *state, const Record *record)
{
    (void)state;
    enter(linker, record, LEVEL_HARDIRQ, (WakingInterrupt){SOURCE_ANY_TIMER, "local_timer interrupt"});
}

static void on_request(Linker *linker, void *state, const Record *record)
{
    (void)state;
    enter(linker, record, LEVEL_HARDIRQ, (WakingInterrupt){SOURCE_UNKNOWN, "inter-processor interrupt"});
}

static void on_softirq(Linker *linker, void *state, const Record *record)
{
    static const WakingInterrupt vectors[] = {
        {SOURCE_OTHER, "HI softirq"},          {SOURCE_ANY_TIMER, "TIMER softirq"},
        {SOURCE_OTHER, "NET_TX softirq"},      {SOURCE_OTHER, "NET_RX softirq"},
        {SOURCE_STORAGE, "BLOCK softirq"},     {SOURCE_STORAGE, "IRQ_POLL softirq"},
        {SOURCE_OTHER, "TASKLET softirq"},     {SOURCE_OTHER, "SCHED softirq"},
        {SOURCE_ANY_TIMER, "HRTIMER softirq"}, {SOURCE_OTHER, "RCU softirq"}};
    (void)state;
    uint64_t vector = record_has(record, 0) ? record_u64(record, 0) : COUNT_OF(vectors);
    enter(linker, record, LEVEL_SOFTIRQ,
          vector < COUNT_OF(vectors) ? vectors[vector] : (WakingInterrupt){SOURCE_UNKNOWN, "softirq"});
}

static void on_timer(Linker *linker, void *state, const Record *record)
{
    (void)state;
    const char *symbol = record_name(record, NAME);
    enter(linker, record, LEVEL_FUNCTION, remembered(linker, NAME_OF_FUNCTION, symbol, describe_timer));
    if (symbol && starts_with(symbol, "sched_cfs_"))
        schedule_add_interval(&linker->states, CPU_QUOTA_REFILL, 0, record->time, 0);
}

static void on_tasklet(Linker *linker, void *state, const Record *record)
{
    (void)state;
    enter(linker, record, LEVEL_FUNCTION,
          remembered(linker, NAME_OF_TASKLET, record_name(record, NAME), describe_tasklet));
}

static void leave(Linker *linker, const Record *record, InterruptLevel level)
{
    LoggedAt at = logged_at(record);
    if (!record->no_cpu)
        schedule_exit_interrupt(&linker->states, &at, level);
}

static void on_hardirq_exit(Linker *linker, void *state, const Record *record)
{
    (void)state;
    leave(linker, record, LEVEL_HARDIRQ);
}

static void on_softirq_exit(Linker *linker, void *state, const Record *record)
{
    (void)state;
    leave(linker, record, LEVEL_SOFTIRQ);
}

static void on_function_exit(Linker *linker, void *state, const Record *record)
{
    (void)state;
    leave(linker, record, LEVEL_FUNCTION);
}

#define FUNCTION [NAME] = {.name = "function|func", .type = FIELD_NAME, .optional = true}

/* Those with no system are read, but are not worth their cost in every recording. */
static const EventSpec events[] = {
    {"irq_handler_entry",
     "irq",
     ROLE_ON_DEMAND,
     on_handler,
     {[NAME] = {.name = "name", .type = FIELD_NAME, .spellings = "name=%r", .optional = true}}},
    {"irq_handler_exit", "irq", ROLE_ON_DEMAND, on_hardirq_exit, {{0}}},
    {"softirq_entry", "irq", ROLE_ON_DEMAND, on_softirq, {{.name = "vec", .optional = true}}},
    {"softirq_exit", "irq", ROLE_ON_DEMAND, on_softirq_exit, {{0}}},
    {"tasklet_entry", "irq", ROLE_ON_DEMAND, on_tasklet, {FUNCTION}},
    {"local_timer_entry", "irq_vectors", ROLE_ON_DEMAND, on_local_timer, {{0}}},
    {"local_timer_exit", "irq_vectors", ROLE_ON_DEMAND, on_hardirq_exit, {{0}}},
    {"hrtimer_expire_entry|timer_expire_entry", "timer", ROLE_ON_DEMAND, on_timer, {FUNCTION}},
    {"hrtimer_expire_exit|timer_expire_exit|tasklet_exit", NULL, ROLE_ON_DEMAND, on_function_exit, {{0}}},
    {"reschedule_entry|call_function_entry|call_function_single_entry|irq_work_entry|ipi_entry",
     NULL,
     ROLE_ON_DEMAND,
     on_request,
     {{0}}},
    {"reschedule_exit|call_function_exit|call_function_single_exit|irq_work_exit|ipi_exit",
     NULL,
     ROLE_ON_DEMAND,
     on_hardirq_exit,
     {{0}}},
};

const Driver irq_driver = {.name = "irq", DRIVER_EVENTS(events)};
