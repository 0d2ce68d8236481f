/*
 * A switch is two events, in either order: one thread starts running, and the other takes its next state. A
 * CPU that a thread has left is idle until the next one starts. Only a running state's CPU means anything.
 */
#include "task_states.h"

#include "gpugantt/link/driver.h"
#include "gpugantt/link/schedule_builder.h"

enum { RENAME_COMM };

static const NamedTask idle_task = {0, ""};

static NamedTask running_on(const ScheduleBuilder *builder, uint16_t cpu)
{
    uint32_t thread = schedule_running_on(builder, cpu);
    return thread == NONE ? idle_task
                          : (NamedTask){builder->cpus.items[cpu].tid, builder->threads.items[thread].comm};
}

static void start_running(ScheduleBuilder *builder, Nanos time, uint16_t cpu, NamedTask task)
{
    if (task.tid > 0 && running_on(builder, cpu).tid == task.tid)
        return;
    uint32_t thread = thread_find(builder->trace, task.tid, time);
    if (thread < builder->threads.count && builder->threads.items[thread].log.pending.state == THREAD_RUNNING)
        schedule_off_cpu(builder, time, task, LEAVES_UNKNOWN);
    schedule_switch(builder, &(LoggedAt){.time = time, .cpu = cpu}, running_on(builder, cpu), LEAVES_UNKNOWN,
                    task);
}

static Leaving leaving_for(const char *state)
{
    static const struct {
        const char *state;
        Leaving leaving;
    } leavings[] = {{"runnable", LEAVES_RUNNABLE}, {"sleeping", LEAVES_SLEEPING}, {"stopped", LEAVES_STOPPED},
                    {"blocked", LEAVES_BLOCKED},   {"dead", LEAVES_DEAD},         {"destroyed", LEAVES_DEAD}};
    for (size_t i = 0; i < COUNT_OF(leavings); i++)
        if (strcmp(state, leavings[i].state) == 0)
            return leavings[i].leaving;
    return LEAVES_UNKNOWN;
}

void on_task_state(Linker *linker, void *unused, const Record *record)
{
    (void)unused;
    ScheduleBuilder *builder = &linker->states;
    const char *state = record_name(record, TASK_STATE);
    bool is_idle = record_u32(record, TASK_IS_IDLE);
    bool has_cpu = record_u64(record, TASK_CPU) < MAX_CPUS;
    uint16_t cpu = has_cpu ? (uint16_t)record_u32(record, TASK_CPU) : 0;
    NamedTask task = is_idle ? idle_task : (NamedTask){record->pid, record_name(record, TASK_COMM)};
    if (task.tid < 0)
        return;
    if (strcmp(state, "running") == 0 && has_cpu)
        start_running(builder, record->time, cpu, task);
    else if (!is_idle)
        schedule_off_cpu(builder, record->time, task, leaving_for(state));
}

static void on_rename(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint32_t thread = link_thread(linker);
    if (thread != NONE && *record_name(record, RENAME_COMM))
        thread_renamed(linker->trace, thread, NULL,
                       (ThreadName){record->time, record_name(record, RENAME_COMM)});
}

static const EventSpec events[] = {
    {"generic_kernel_task_rename",
     NULL,
     ROLE_BACKGROUND,
     on_rename,
     {[RENAME_COMM] = {.name = "comm", .type = FIELD_NAME}}},
};

const Driver task_state_driver = {.name = "task_states", DRIVER_EVENTS(events)};
