/* What to record where a cause is unknown, and whether a clock was low. */
#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/report/reports.h"

#include <inttypes.h>

enum { KHZ_PER_MHZ = 1000 };

/* Names only those that the trace lacks. */
static const char *advice_to_record(const Trace *trace, const char *events)
{
    Text list = {0};
    for (StrView event; events && next_alternative(&events, &event);) {
        const char *name = intern(trace->strings, event.start, event.length);
        if (trace_event_count(trace, strchr(name, ':') + 1) == 0) {
            text_separate(&list, " and ");
            text_add(&list, name);
        }
    }
    const char *advice =
        list.count ? intern_format(trace->strings, "To see whether it waited for a fence, record %s.",
                                   text_string(&list))
                   : NULL;
    VEC_FREE(list);
    return advice;
}

const char *missing_for(const Trace *trace, const Step *step)
{
    if (step->type == &handed_over_wait)
        return "It may have waited for the GPU, or for another process's buffer.";
    if (step->type == &unreported_wait)
        return trace->drawing.why_no_threads;
    if (step->who.job != NONE && !job_has_exec(&trace->jobs.items[step->who.job]))
        return "The driver does not report when jobs run: see 'man 7 gpugantt-events'.";
    if (step->type == &executing_wait || step->type == &fence_wait)
        return "To see more, record all of gpu_scheduler or of the driver's job events, on every CPU.";
    if (!trace_has_switches(trace))
        return trace_event_count(trace, "sched_waking|sched_wakeup")
                   ? "To see more, record sched:sched_switch."
                   : "To see more, record sched:sched_switch and sched:sched_waking.";
    if (!trace->schedule.has_wakeups)
        return "To see more, record sched:sched_waking.";
    if (step->who.job != NONE)
        return "That is the driver, the firmware or a fence that the trace does not show.";
    if (step->who.thread == NONE)
        return "No job or commit leads from those frames to a thread.";
    if (step->state == THREAD_UNKNOWN)
        return trace->lost.count ? "Events were lost; record with a larger buffer." : NULL;
    if (trace->jobs.count == 0 && step->type->events_needed)
        return "To see whether it waited for the GPU, record gpu_scheduler or the driver's job events, and "
               "dma_fence.";
    return advice_to_record(trace, step->type->events_needed);
}

static const char *cpu_clock_remark(const Trace *trace, const Step *step)
{
    const Schedule *schedule = &trace->schedule;
    Nanos middle = step->when.begin + interval_length(step->when) / 2;
    int32_t cpu = thread_state_at(schedule, step->who.thread, middle).cpu;
    int64_t own_peak =
        trace_event_count(trace, "cpu_frequency") ? highest_value(schedule, CPU_FREQUENCY, (uint32_t)cpu) : 0;
    int64_t frequency = interval_at(schedule, CPU_FREQUENCY, (uint32_t)cpu, middle).value;
    if (!known(frequency))
        return NULL;
    int64_t peak = own_peak;
    for (size_t other = 0; other < schedule->cpus.count; other++) {
        int64_t its = highest_value(schedule, CPU_FREQUENCY, (uint32_t)other);
        peak = MAX(peak, its);
    }
    if (frequency >= scale(peak, LOW_CLOCK_PERCENT, 100))
        return NULL;
    bool is_little = own_peak < scale(peak, LOW_CLOCK_PERCENT, 100);
    return intern_format(trace->strings,
                         "%s ran at %" PRId64 " MHz on CPU %" PRId32 ", %s %" PRId64 " MHz in this trace.",
                         thread_name_at(trace, step->who.thread, middle), frequency / KHZ_PER_MHZ, cpu,
                         is_little ? "perhaps a little core: others reach" : "which reaches",
                         (is_little ? peak : own_peak) / KHZ_PER_MHZ);
}

/* Only where one counter can be the GPU's clock. */
static const char *gpu_clock_remark(const Trace *trace, const Step *step)
{
    const Lane *clock = NULL;
    VEC_EACH(const Lane, lane, trace->lanes)
        if (lane->kind == LANE_COUNTER && lane->unit && strcmp(lane->unit, "MHz") == 0) {
            if (clock)
                return NULL;
            clock = lane;
        }
    uint32_t mark = clock ? lane_mark_at(clock, step->when.begin + interval_length(step->when) / 2) : NONE;
    double frequency = mark == NONE ? 0 : clock->marks.items[mark].value;
    if (!clock || frequency <= 0 || frequency * 100 >= clock->peak * LOW_CLOCK_PERCENT)
        return NULL;
    return intern_format(trace->strings, "%s was %.0f MHz then, and reaches %.0f MHz in this trace.",
                         clock->name, frequency, clock->peak);
}

const char *blame_remark(const Trace *trace, const Blame *blame)
{
    if (blame->own.step.type == &unreported_wait && blame->detail)
        return intern_format(trace->strings, "The longest stage is %s.", blame->detail);
    const Link *root = &blame->root;
    return root->cause == PATH_UNKNOWN ? missing_for(trace, &root->step)
           : root->cause == PATH_CPU   ? cpu_clock_remark(trace, &root->step)
           : root->cause == PATH_GPU   ? gpu_clock_remark(trace, &root->step)
                                       : NULL;
}
