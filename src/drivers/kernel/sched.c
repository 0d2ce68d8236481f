/* The CPU scheduler's events. */
#include "sched_text.h"
#include "task_states.h"
#include "tasks.h"

#include "gpugantt/link/driver.h"

enum { REASON_PID, REASON_IN_IO, REASON_CALLER };
enum { EXEC_PID, EXEC_OLD_PID };

static LoggedAt logged_at(const Record *record)
{
    return (LoggedAt){.time = record->time,
                      .cpu = record->cpu,
                      .tid = record->pid,
                      .tgid = record->tgid,
                      .shows_interrupts = record->fired_in != FIRED_UNKNOWN,
                      .in_interrupt = record_in_interrupt(record)};
}

static NamedTask task_in(const Record *record, unsigned pid, unsigned comm)
{
    return (NamedTask){record_i32(record, pid), record_name(record, comm)};
}

/* With no CPU column, switches cannot be told to follow each other. */
static void on_switch(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    if (!record->no_cpu)
        schedule_switch(&linker->states, &at, task_in(record, PREVIOUS_PID, PREVIOUS_COMM),
                        leaving_of(record_name(record, PREVIOUS_STATE)),
                        task_in(record, NEXT_PID, NEXT_COMM));
}

static void take_wakeup(ScheduleBuilder *builder, const Record *record, WakeupStage stage)
{
    LoggedAt at = logged_at(record);
    bool has_target = record_has(record, WOKEN_CPU) && record_u64(record, WOKEN_CPU) < MAX_CPUS;
    schedule_wakeup(builder, &at, stage, task_in(record, WOKEN_PID, WOKEN_COMM),
                    has_target ? (uint16_t)record_u32(record, WOKEN_CPU) : record->cpu);
}

static void on_waking(Linker *linker, void *state, const Record *record)
{
    (void)state;
    take_wakeup(&linker->states, record, WAKEUP_BEGUN);
}

static void on_wakeup(Linker *linker, void *state, const Record *record)
{
    (void)state;
    take_wakeup(&linker->states, record, WAKEUP_DONE);
}

static void on_first_wakeup(Linker *linker, void *state, const Record *record)
{
    (void)state;
    take_wakeup(&linker->states, record, WAKEUP_OF_NEWBORN);
}

static void on_blocked_reason(Linker *linker, void *state, const Record *record)
{
    (void)state;
    schedule_blocked_reason(&linker->states, record->time, record_i32(record, REASON_PID),
                            (BlockedReason){record->maybe_cut ? NULL : record_name(record, REASON_CALLER),
                                            record_u32(record, REASON_IN_IO) != 0, true});
}

static void on_exec(Linker *linker, void *state, const Record *record)
{
    (void)state;
    if (record->maybe_cut)
        return;
    LoggedAt at = logged_at(record);
    if (!linker->rereads)
        task_executed(linker, record_i32(record, EXEC_OLD_PID), record_i32(record, EXEC_PID));
    if (!record->no_cpu)
        schedule_exec(&linker->states, &at, record_i32(record, EXEC_OLD_PID), record_i32(record, EXEC_PID));
}

static void on_interrupt_entry(Linker *linker, void *state, const Record *record)
{
    (void)state;
    schedule_interrupt(&linker->states, record->cpu, true, true);
}

static void on_softirq_entry(Linker *linker, void *state, const Record *record)
{
    (void)state;
    schedule_interrupt(&linker->states, record->cpu, true, false);
}

static void on_interrupt_exit(Linker *linker, void *state, const Record *record)
{
    (void)state;
    schedule_interrupt(&linker->states, record->cpu, false, false);
}

#define WAKEUP_FIELDS                                                                                        \
    [WOKEN_COMM] = {.name = "comm", .type = FIELD_NAME, .split = split_wakeup},                              \
    [WOKEN_PID] = {.name = "pid"}, [WOKEN_CPU] = {.name = "target_cpu", .optional = true}

static const EventSpec events[] = {
    {"sched_switch",
     "sched",
     ROLE_ON_DEMAND,
     on_switch,
     {
         [PREVIOUS_COMM] = {.name = "prev_comm", .type = FIELD_NAME, .split = split_switch},
         [PREVIOUS_PID] = {.name = "prev_pid"},
         [PREVIOUS_STATE] = {.name = "prev_state", .type = FIELD_FLAGS},
         [NEXT_COMM] = {.name = "next_comm", .type = FIELD_NAME},
         [NEXT_PID] = {.name = "next_pid"},
     }},
    {"sched_waking", "sched", ROLE_ON_DEMAND, on_waking, {WAKEUP_FIELDS}},
    {"sched_wakeup", "sched", ROLE_ON_DEMAND, on_wakeup, {WAKEUP_FIELDS}},
    {"sched_wakeup_new", "sched", ROLE_ON_DEMAND, on_first_wakeup, {WAKEUP_FIELDS}},
    {"sched_blocked_reason",
     "sched",
     ROLE_ON_DEMAND,
     on_blocked_reason,
     {
         [REASON_PID] = {.name = "pid"},
         [REASON_IN_IO] = {.name = "io_wait|iowait", .optional = true},
         [REASON_CALLER] = {.name = "caller", .type = FIELD_NAME, .optional = true},
     }},
    {"sched_process_exec",
     "sched",
     ROLE_REREAD,
     on_exec,
     {[EXEC_PID] = {.name = "pid"}, [EXEC_OLD_PID] = {.name = "old_pid"}}},
    {"generic_kernel_task_state",
     NULL,
     ROLE_ON_DEMAND,
     on_task_state,
     {
         [TASK_CPU] = {.name = "cpu"},
         [TASK_COMM] = {.name = "comm", .type = FIELD_NAME},
         [TASK_STATE] = {.name = "state", .type = FIELD_NAME},
         [TASK_IS_IDLE] = {.name = "is_idle"},
     }},
    /* Only for text with no column of flags, so they are not worth recording, and name no system. */
    {"irq_handler_entry|local_timer_entry|reschedule_entry|call_function_entry|call_function_single_entry|"
     "irq_work_entry|ipi_entry",
     NULL,
     ROLE_ON_DEMAND,
     on_interrupt_entry,
     {{0}}},
    {"softirq_entry", NULL, ROLE_ON_DEMAND, on_softirq_entry, {{0}}},
    {"irq_handler_exit|local_timer_exit|reschedule_exit|call_function_exit|call_function_single_exit|"
     "irq_work_exit|ipi_exit|softirq_exit",
     NULL,
     ROLE_ON_DEMAND,
     on_interrupt_exit,
     {{0}}},
};

const Driver sched_driver = {.name = "sched", DRIVER_EVENTS(events)};
