/* What to record where a cause is unknown, and whether a clock was low. */
#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/report/reports.h"

#include <inttypes.h>

enum { KHZ_PER_MHZ = 1000 };

/* Names only those that the trace lacks. A name with a star is always lacked. */
static const char *advice_to_record(const Trace *trace, const WaitType *type)
{
    if (type == &kernel_wait)
        return trace_event_count(trace, "kernel_stack|sched_blocked_reason")
                   ? NULL
                   : "To see where it slept, record kernel stacks at sched_switch, as 'gpugantt record' "
                     "does.";
    Text list = {0};
    const char *events = type->events_needed;
    for (StrView event; events && next_alternative(&events, &event);) {
        const char *name = intern(trace->strings, event.start, event.length);
        if (trace_event_count(trace, strchr(name, ':') + 1) == 0) {
            text_separate(&list, events && *events ? ", " : " and ");
            text_add(&list, name);
        }
    }
    const char *advice = list.count ? intern_format(trace->strings, "To see %s, record %s.", type->question,
                                                    text_string(&list))
                                    : NULL;
    VEC_FREE(list);
    return advice;
}

const char *missing_for(const Trace *trace, const Step *step)
{
    if (has_streams(trace) && !trace_has_switches(trace))
        return NULL; /* no kernel event shows a stream's work */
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
        return "That is the driver, the firmware or an untraced fence.";
    if (step->who.thread == NONE)
        return "No job or commit links those frames to a thread.";
    if (step->state == THREAD_UNKNOWN)
        return trace->lost.count ? "Events were lost; record with a larger buffer." : NULL;
    if (trace->jobs.count == 0 && step->type == &sleep_wait)
        return "To see whether it waited for the GPU, record gpu_scheduler or the driver's job events, and "
               "dma_fence.";
    return advice_to_record(trace, step->type);
}

static const char *cpu_clock_remark(const Trace *trace, const Blame *blame)
{
    const Clock *clock = &blame->clock;
    const Int64Vec *tops = &trace->schedule.top_frequencies;
    if (clock->mean == 0 || (size_t)clock->cpu >= tops->count)
        return NULL;
    int64_t top = schedule_top_frequency(&trace->schedule) / KHZ_PER_MHZ;
    int64_t own_top = tops->items[clock->cpu] / KHZ_PER_MHZ;
    const char *ran = intern_format(trace->strings, "%s ran at an average of %" PRId64 " MHz",
                                    culprit_of_link(trace, &blame->root), clock->mean);
    if (clock->verdict == CLOCK_WAS_LOW)
        return intern_format(trace->strings,
                             "A low CPU frequency is the cause: %s (median %" PRId64
                             " MHz), for about the usual number of cycles.",
                             ran, clock->usual);
    if (clock->verdict == CLOCK_WAS_LITTLE_CORE)
        return intern_format(trace->strings,
                             "A little core is the likely cause: %s, mostly on CPU %" PRId32
                             ", and usually runs on faster CPUs at %" PRId64 " MHz.",
                             ran, clock->cpu, clock->usual);
    if (clock->mean_there >= scale(top, LOW_CLOCK_PERCENT, 100))
        return NULL;
    bool is_little = cpu_is_little(&trace->schedule, clock->cpu);
    const char *compared =
        clock->usual == 0 ? ""
        : clock->mean >= scale(clock->usual, LOW_CLOCK_PERCENT, 100)
            ? " That is not far below its usual frequency, so it is not the cause."
            : " That is below its usual frequency, but it also took more cycles than usual.";
    return intern_format(trace->strings,
                         "%s ran for %s at an average of %" PRId64 " MHz on CPU %" PRId32 ", %s %" PRId64
                         " MHz in this trace.%s",
                         culprit_of_link(trace, &blame->root), duration_label(clock->time_there).text,
                         clock->mean_there, clock->cpu,
                         is_little ? "perhaps a little core: others reach" : "which reaches",
                         is_little ? top : own_top, compared);
}

static double mean_within(const Lane *lane, Interval when)
{
    double sum = 0;
    Nanos covered = 0;
    for (size_t i = MAX(VEC_COUNT_BELOW(lane->marks, when.begin), 1) - 1;
         i < lane->marks.count && lane->marks.items[i].begin < when.end; i++) {
        const Mark *mark = &lane->marks.items[i];
        Nanos time = interval_length(interval_overlap((Interval){mark->begin, mark->end}, when));
        sum += mark->value * (double)time;
        covered += time;
    }
    return covered && !is_slower(interval_length(when), covered) ? sum / (double)covered : 0;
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
    double frequency = clock ? mean_within(clock, step->when) : 0;
    if (!clock || frequency <= 0 || frequency * 100 >= clock->peak * LOW_CLOCK_PERCENT)
        return NULL;
    return intern_format(trace->strings, "%s averaged %.0f MHz then, and reaches %.0f MHz in this trace.",
                         clock->name, frequency, clock->peak);
}

const char *blame_remark(const Trace *trace, const Blame *blame)
{
    if (blame->own.step.type == &unreported_wait && blame->detail)
        return intern_format(trace->strings, "The longest stage is %s.", blame->detail);
    const Link *root = &blame->root;
    if (blame->dead_end && blame->dead_end != &sleep_wait)
        return advice_to_record(trace, blame->dead_end);
    return root->cause == PATH_UNKNOWN ? missing_for(trace, &root->step)
           : root->cause == PATH_CPU   ? cpu_clock_remark(trace, blame)
           : root->cause == PATH_GPU   ? gpu_clock_remark(trace, &root->step)
                                       : NULL;
}
