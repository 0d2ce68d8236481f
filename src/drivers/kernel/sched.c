/* The CPU scheduler's events. */
#include "logged.h"
#include "sched_text.h"
#include "task_states.h"
#include "tasks.h"

enum { EXEC_PID, EXEC_OLD_PID };

static NamedTask task_in(const Record *record, unsigned pid, unsigned comm)
{
    return (NamedTask){record_i32(record, pid), record_name(record, comm)};
}

/* With no CPU column, switches cannot be told to follow each other. */
static INLINE_CALLS void on_switch(Linker *linker, void *state, const Record *record)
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

static INLINE_CALLS void on_waking(Linker *linker, void *state, const Record *record)
{
    (void)state;
    take_wakeup(&linker->states, record, WAKEUP_BEGUN);
}

static INLINE_CALLS void on_wakeup(Linker *linker, void *state, const Record *record)
{
    (void)state;
    take_wakeup(&linker->states, record, WAKEUP_DONE);
}

static void on_first_wakeup(Linker *linker, void *state, const Record *record)
{
    (void)state;
    take_wakeup(&linker->states, record, WAKEUP_OF_NEWBORN);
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
};

const Driver sched_driver = {.name = "sched", DRIVER_EVENTS(events)};
