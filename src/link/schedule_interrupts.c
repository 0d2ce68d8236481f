/* Time on a CPU that is not the running thread's own work. Entries nest, and a switch ends them all. */
#include "gpugantt/link/schedule_builder.h"

static void note_handler(ScheduleBuilder *builder, OpenCpu *cpu, Nanos time)
{
    VEC_PUSH(cpu->handlers,
             (Keyed){time, schedule_label(builder, cpu->interrupts[cpu->depth - 1].what.name)});
}

/* A function's exit need not be recorded: the next function, or the exit of what called it, ends it too. */
void schedule_enter_interrupt(ScheduleBuilder *builder, const LoggedAt *at, OpenInterrupt interrupt)
{
    OpenCpu *cpu = open_cpu(builder, at->cpu);
    bool is_function = interrupt.level == LEVEL_FUNCTION;
    if (cpu->depth && cpu->interrupts[cpu->depth - 1].level == LEVEL_FUNCTION &&
        (is_function || cpu->depth == 1))
        cpu->depth--;
    /* Softirqs do not nest, and begin once the hard interrupts are over. */
    if (cpu->depth == DEEPEST_INTERRUPT || interrupt.level == LEVEL_SOFTIRQ)
        cpu->depth = 0;
    if (cpu->depth == 0)
        cpu->handlers.count = 0;
    if (!interrupt.what.name && cpu->depth)
        interrupt.what.name = cpu->interrupts[cpu->depth - 1].what.name;
    if (!interrupt.what.name)
        return;
    cpu->interrupts[cpu->depth++] = interrupt;
    note_handler(builder, cpu, at->time);
    builder->has_interrupt_events |= interrupt.level == LEVEL_HARDIRQ;
}

static void add_handlers(ScheduleBuilder *builder, const KeyedVec *handlers, IntervalKind kind,
                         uint32_t owner, Nanos end)
{
    VEC_EACH(const Keyed, handler, *handlers)
        schedule_add_interval(builder, kind, owner, handler->key, handler->index);
    schedule_add_interval(builder, kind, owner, end, UNKNOWN);
}

void schedule_exit_interrupt(ScheduleBuilder *builder, const LoggedAt *at, InterruptLevel level)
{
    OpenCpu *cpu = open_cpu(builder, at->cpu);
    uint8_t depth = cpu->depth;
    while (depth && level != LEVEL_FUNCTION && cpu->interrupts[depth - 1].level == LEVEL_FUNCTION)
        depth--;
    if (depth == 0 || cpu->interrupts[depth - 1].level != level)
        return;
    cpu->depth = depth - 1;
    if (cpu->depth) {
        note_handler(builder, cpu, at->time);
        return;
    }
    add_handlers(builder, &cpu->handlers, CPU_INTERRUPT, at->cpu, at->time);
    uint32_t thread = schedule_running_on(builder, at->cpu);
    if (thread != NONE)
        add_handlers(builder, &cpu->handlers, THREAD_INTERRUPTED, thread, at->time);
}

/* Reclaim for a cgroup may run within other reclaim. The outermost names the time. */
void schedule_memory_stall(ScheduleBuilder *builder, const LoggedAt *at, const char *what)
{
    enum { DEEPEST_STALL = 4 };
    uint32_t thread = schedule_logger(builder, at);
    if (thread == NONE)
        return;
    OpenThread *open = &builder->threads.items[thread];
    if (what && (open->stalls == 0 || open->stall == what || open->stalls == DEEPEST_STALL)) {
        open->stalls = 1;
        open->stall = what;
        open->stalled_since = at->time;
    } else if (what) {
        open->stalls++;
    } else if (open->stalls && --open->stalls == 0) {
        schedule_add_interval(builder, THREAD_MEMORY_STALL, thread, open->stalled_since,
                              schedule_label(builder, open->stall));
        schedule_add_interval(builder, THREAD_MEMORY_STALL, thread, at->time, UNKNOWN);
    }
}
