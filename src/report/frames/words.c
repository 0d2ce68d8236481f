/* A frame's steps and causes put into words. */
#include "gpugantt/model/waits.h"
#include "gpugantt/report/reports.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A clock is low under this much of the fastest that the trace shows. */
enum { LOW_CLOCK_PERCENT = 75, KHZ_PER_MHZ = 1000 };

Label rate_label(double per_second)
{
    Label label = {"-"};
    if (isfinite(per_second))
        snprintf(label.text, sizeof label.text, per_second < 9.95 ? "%.1f" : "%.0f", fmin(per_second, 1e9));
    return label;
}

const char *lateness_phrase(Analysis *analysis, const LateGroup *group)
{
    static const struct {
        const char *alone, *named;
    } phrases[FRAME_CAUSE_COUNT] = {
        [FRAME_CPU] = {"CPU-bound", "CPU-bound in "},
        [FRAME_RUNNABLE] = {"waiting for a CPU", "waiting for a CPU behind "},
        [FRAME_BLOCKED] = {"blocked by another thread", "blocked by "},
        [FRAME_IO] = {"waiting for I/O", "waiting uninterruptibly in "},
        [FRAME_STARVED] = {"with the driver's thread starved of a CPU",
                           "with the driver's thread starved by "},
        [FRAME_GPU] = {"GPU-bound", NULL},
        [FRAME_OTHERS] = {"behind another process's jobs", "behind the jobs of "},
        [FRAME_DISPLAY] = {"held up by the display", "held up by "},
        [FRAME_UNKNOWN] = {"for a reason that the trace does not show", NULL},
    };
    const Frames *frames = analysis_frames(analysis);
    if (frames->blames.items[frames->frames.items[group->worst].blame].step.may_be_idle)
        return "after a gap that is a stall or a short pause";
    if (frames->blames.items[frames->frames.items[group->worst].blame].step.kind == STEP_GPU_FENCE)
        return "waiting for the GPU";
    return group->culprit && phrases[group->cause].named
               ? intern_format(analysis->trace->strings, "%s%s", phrases[group->cause].named, group->culprit)
               : phrases[group->cause].alone;
}

static const char *name_in(const Analysis *analysis, const Step *step)
{
    const char *name = actor_name(analysis, step->thread, step->when.begin);
    return name ? name : "a thread";
}

static bool waits_for_fence(const Trace *trace, const Step *step)
{
    FenceWait wait;
    return step->kind == STEP_THREAD && step->thread.in_trace != NONE &&
           thread_wait_at(trace, step->thread.in_trace, step->when.begin + interval_length(step->when) / 2,
                          &wait);
}

static const char *unknown_sentence(Analysis *analysis, const Step *step, const char *time)
{
    const Trace *trace = analysis->trace;
    if (step->kind == STEP_HANDED_OVER)
        return step->thread.in_trace == NONE
                   ? intern_format(trace->strings, "the trace does not show what it spent %s on", time)
                   : intern_format(trace->strings, "it went on for %s after %s had handed it over", time,
                                   name_in(analysis, step));
    if (step->kind == STEP_JOB_RUNS)
        return intern_format(trace->strings, "jobs whose owner the trace does not show had the GPU for %s",
                             time);
    if (waits_for_fence(trace, step))
        return intern_format(trace->strings, "%s waited %s for a fence whose job the trace does not show",
                             name_in(analysis, step), time);
    if (step->kind == STEP_JOB_WAITS)
        return intern_format(trace->strings, "%s %s for %s", job_label(trace, step->job),
                             trace->jobs.items[step->job].first_slice == NONE
                                 ? "was queued or running"
                                 : "waited, with no job seen to run,",
                             time);
    if (step->state != THREAD_UNKNOWN)
        return intern_format(trace->strings, "%s slept for %s", name_in(analysis, step), time);
    if (step->may_be_idle)
        return intern_format(trace->strings, "nothing was seen (a stall, or a short pause) for %s", time);
    return intern_format(trace->strings, "%s spent %s in ways that the trace does not show",
                         name_in(analysis, step), time);
}

const char *step_sentence(Analysis *analysis, const Step *step, Nanos duration)
{
    StringPool *strings = analysis->trace->strings;
    const char *culprit = step_culprit(analysis, step);
    const char *name = name_in(analysis, step);
    const char *time = intern_format(strings, "%s", duration_label(duration).text);
    const char *behind = culprit ? intern_format(strings, " behind %s", culprit) : "";
    switch (step->cause) {
    case FRAME_CPU:
        return intern_format(strings, "%s computed for %s", name, time);
    case FRAME_RUNNABLE:
        return intern_format(strings, "%s waited %s for a CPU%s", name, time, behind);
    case FRAME_BLOCKED:
        return intern_format(strings, "%s was blocked for %s by %s", name, time, culprit);
    case FRAME_IO:
        return intern_format(strings, "%s slept uninterruptibly, as for I/O, for %s%s%s", name, time,
                             culprit ? " in " : "", culprit ? culprit : "");
    case FRAME_STARVED:
        return intern_format(strings, "the driver's thread %s waited %s for a CPU%s", name, time, behind);
    case FRAME_GPU:
        return intern_format(strings,
                             step->kind == STEP_GPU_FENCE ? "it waited %s for the GPU to finish"
                                                          : "its own jobs had the GPU for %s",
                             time);
    case FRAME_OTHERS:
        return intern_format(strings, "it waited %s for the %s of %s", time,
                             step->kind == STEP_THREAD ? "next job" : "jobs",
                             culprit ? culprit : "another process");
    case FRAME_DISPLAY:
        return intern_format(strings, "it waited %s for %s", time,
                             culprit ? culprit : "the display, once it was ready");
    default:
        return unknown_sentence(analysis, step, time);
    }
}

const char *missing_for(Analysis *analysis, const Step *step)
{
    const Trace *trace = analysis->trace;
    if (step->cause != FRAME_UNKNOWN)
        return NULL;
    if (step->kind == STEP_HANDED_OVER)
        return step->thread.in_trace != NONE
                   ? "It may have waited for the GPU, or for another process's buffer."
               : pool_holds(trace->strings, "queueBuffer", strlen("queueBuffer"))
                   ? "No span within it carries its token."
                   : "To see its threads, record the atrace categories gfx and view, for its application "
                     "too.";
    if (step->kind == STEP_JOB_WAITS && trace->jobs.items[step->job].first_slice == NONE)
        return "The driver does not report when jobs run: see 'man 7 gpugantt-events'.";
    if (step->kind == STEP_JOB_RUNS || waits_for_fence(trace, step))
        return "To see more, record all of gpu_scheduler or of the driver's job events, on every CPU.";
    if (step->kind == STEP_THREAD && step->thread.in_trace == NONE && step->thread.scheduled == NONE)
        return trace->jobs.count ? "No job leads from those frames to a thread."
                                 : "To see more, record gpu_scheduler or the driver's job events.";
    if (analysis_frames(analysis)->lacks_states)
        return "Thread states were not read for this; 'gpugantt frames' reads them.";
    if (!trace_has_switches(trace))
        return "To see more, record sched:sched_switch and sched:sched_waking.";
    if (!analysis->schedule->has_wakeups)
        return "To see more, record sched:sched_waking.";
    if (step->kind == STEP_JOB_WAITS)
        return "That is the driver, the firmware or a fence; to see more, record gpu_scheduler and dma_fence "
               "events.";
    if (step->state == THREAD_UNKNOWN)
        return "Its switches are missing there; record sched:sched_switch for all CPUs, with a larger "
               "buffer.";
    if (trace->jobs.count == 0)
        return "To see whether it waited for the GPU, record gpu_scheduler or the driver's job events, and "
               "dma_fence.";
    return "To see what it waited for, record dma_fence:dma_fence_wait_start, dma_fence:dma_fence_wait_end "
           "and raw_syscalls.";
}

static const char *cpu_clock_remark(const Analysis *analysis, const Step *step)
{
    const Schedule *schedule = analysis->schedule;
    Nanos middle = step->when.begin + interval_length(step->when) / 2;
    int32_t cpu = thread_state_at(schedule, step->thread.scheduled, middle).cpu;
    int64_t frequency = interval_at(schedule, CPU_FREQUENCY, (uint32_t)cpu, middle).value;
    if (!known(frequency))
        return NULL;
    int64_t own_peak = highest_value(schedule, CPU_FREQUENCY, (uint32_t)cpu);
    int64_t peak = own_peak;
    for (size_t other = 0; other < schedule->cpus.count; other++) {
        int64_t its = highest_value(schedule, CPU_FREQUENCY, (uint32_t)other);
        peak = MAX(peak, its);
    }
    if (frequency >= scale(peak, LOW_CLOCK_PERCENT, 100))
        return NULL;
    bool is_little = own_peak < scale(peak, LOW_CLOCK_PERCENT, 100);
    return intern_format(analysis->trace->strings,
                         "%s ran at %" PRId64 " MHz on CPU %" PRId32 ", %s %" PRId64 " MHz in this trace.",
                         name_in(analysis, step), frequency / KHZ_PER_MHZ, cpu,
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

const char *clock_remark(Analysis *analysis, const Step *step)
{
    if (step->cause == FRAME_CPU)
        return cpu_clock_remark(analysis, step);
    return step->cause == FRAME_GPU ? gpu_clock_remark(analysis->trace, step) : NULL;
}
