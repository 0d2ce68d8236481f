/* A thread's states put into words. */
#include "gpugantt/analysis/compute.h"
#include "gpugantt/report/reports.h"

#include <inttypes.h>

const char *thread_with_tid(const Analysis *analysis, uint32_t thread)
{
    const char *comm = thread_comm(analysis->trace, thread);
    return intern_format(analysis->trace->strings, "%s (%" PRId32 ")", *comm ? comm : "thread",
                         analysis->trace->threads.items[thread].pid);
}

const char *runqueue_phrase(const Analysis *analysis, CpuHolders holders, Nanos waited)
{
    StringPool *strings = analysis->trace->strings;
    if (holders.thread == NONE && holders.idle == 0)
        return "what ran on the CPU is not traced";
    if (holders.idle >= holders.time)
        return intern_format(strings, "CPU %" PRId32 " was idle for %s of it", holders.cpu,
                             percent_label(holders.idle, waited).text);
    if (holders.time >= waited - waited / 20)
        return intern_format(strings, "%s had CPU %" PRId32, thread_with_tid(analysis, holders.thread),
                             holders.cpu);
    return intern_format(strings, "%s had CPU %" PRId32 " for %s of it",
                         thread_with_tid(analysis, holders.thread), holders.cpu,
                         percent_label(holders.time, waited).text);
}

static void add_waking(Text *out, Analysis *analysis, const Step *step, const StateSlice *slice,
                       bool is_first)
{
    const char *interrupt = waking_interrupt(&analysis->trace->schedule, step->who.thread, slice).name;
    if (slice->wake == WAKE_UNSEEN)
        return;
    text_add(out, is_first ? "until " : ", until ");
    if (slice->wake != WAKE_BY_INTERRUPT)
        text_add(out, thread_with_tid(analysis, slice->waker));
    else
        text_format(out, "%s %s", interrupt ? "the" : "an", interrupt ? interrupt : "interrupt");
    text_add(out,
             slice->wake == WAKE_PERHAPS_BY_THREAD && (step->is_inferred || step->on.thread != slice->waker)
                 ? " woke it, or an interrupt did"
                 : " woke it");
}

static void add_sleep_detail(Text *out, Analysis *analysis, const Step *step, const StateSlice *slice)
{
    const Trace *trace = analysis->trace;
    if (step->on.job != NONE || step->type == &fence_wait) {
        text_format(out, "%swaiting for %s", step->is_inferred ? "probably " : "",
                    step->on.job == NONE ? "a fence" : job_label(trace, step->on.job));
        return;
    }
    const char *culprit = step_culprit(trace, step);
    if (step->type->cause == PATH_STOPPED && culprit) {
        text_format(out, "%s by %s", step_state(step), culprit);
        return;
    }
    if (step->type == &timer_wait) {
        text_format(out, "%son its own timer", step->is_inferred ? "probably " : "");
        return;
    }
    Text words = {0};
    text_add(&words, step->type == &io_wait ? " waiting for I/O" : "");
    const char *about = step_about(trace, step);
    if (about)
        text_format(&words, "%s%s", step->type->before_about, about);
    if (slice->reason.function)
        text_format(&words, "%s in %s", about ? "," : "", slice->reason.function);
    text_add(out, text_string(&words) + (words.count > 0));
    if (step->type != &binder_wait)
        add_waking(out, analysis, step, slice, words.count == 0);
    VEC_FREE(words);
}

void add_step_detail(Text *out, Analysis *analysis, const Step *step)
{
    const Trace *trace = analysis->trace;
    StateSlice slice = slice_of_step(trace, step);
    const char *about = step_about(trace, step);
    const char *culprit =
        step->type == &irq_wait || step->type == &throttled_wait ? step_culprit(trace, step) : NULL;
    if (step->type == &irq_wait)
        text_format(out, "by the %s", culprit ? culprit : "interrupt");
    else if (step->type == &throttled_wait)
        text_format(out, "by a CPU quota%s%s", culprit ? ", in cgroup " : "", culprit ? culprit : "");
    else if (slice.state == THREAD_RUNNING)
        text_format(out, "on CPU %" PRId32 "%s%s", slice.cpu, about ? ", in " : "", about ? about : "");
    else if (slice.state == THREAD_RUNNABLE)
        text_add(out, runqueue_phrase(analysis, cpu_holders(&trace->schedule, &slice, step->when),
                                      interval_length(step->when)));
    else if (slice.state != THREAD_UNKNOWN)
        add_sleep_detail(out, analysis, step, &slice);
}

void add_state_detail(Text *out, Analysis *analysis, uint32_t thread, const StateSlice *slice)
{
    const Schedule *schedule = &analysis->trace->schedule;
    if (slice->state == THREAD_UNKNOWN)
        return;
    Step step =
        step_at(analysis->trace, THREAD_ACTOR(thread), slice->when.begin + interval_length(slice->when) / 2);
    Nanos interrupted = interval_time(schedule, THREAD_INTERRUPTED, thread, slice->when);
    if (slice->state == THREAD_RUNNING) {
        text_format(out, "on CPU %" PRId32, slice->cpu);
        if (interrupted)
            text_format(out, ", with %s of interrupts", duration_label(interrupted).text);
    } else if (step.type == &throttled_wait || step.type == &irq_wait) {
        text_format(out, "%s ", step_state(&step));
        add_step_detail(out, analysis, &step);
    } else if (slice->state == THREAD_RUNNABLE) {
        text_format(
            out, "%s, while %s", slice->preempted ? "preempted" : "just woken",
            runqueue_phrase(analysis, cpu_holders(schedule, slice, ALL_TIME), interval_length(slice->when)));
    } else {
        add_sleep_detail(out, analysis, &step, slice);
    }
}

void describe_state(Text *out, Analysis *analysis, uint32_t thread, Nanos time)
{
    static const char *const verbs[] = {[THREAD_RUNNING] = "ran",
                                        [THREAD_RUNNABLE] = "waited for a CPU",
                                        [THREAD_SLEEPING] = "slept",
                                        [THREAD_BLOCKED] = "was blocked (uninterruptible)"};
    StateSlice slice = thread_state_at(&analysis->trace->schedule, thread, time);
    if (slice.state == THREAD_UNKNOWN) {
        text_format(out, "the trace does not show what %s did then", thread_with_tid(analysis, thread));
        return;
    }
    bool is_cut = slice.when.end >= analysis->trace->schedule.range.end;
    text_format(out, "%s %s for %s%s%s", thread_with_tid(analysis, thread), verbs[slice.state],
                is_cut ? "at least " : "", duration_label(interval_length(slice.when)).text,
                slice.state == THREAD_RUNNING ? " " : ", ");
    size_t start = out->count;
    add_state_detail(out, analysis, thread, &slice);
    out->count -= out->count == start ? 2 : 0;
}

void add_state_times(Text *out, StateTimes times)
{
    static const char *const words[THREAD_STATE_COUNT] = {"running", "waiting for a CPU", "asleep", "blocked",
                                                          "unknown"};
    enum { LEAST_PERCENT = 1 };
    Keyed order[THREAD_STATE_COUNT];
    Nanos whole = 0;
    for (ThreadState state = 0; state < THREAD_STATE_COUNT; state++) {
        order[state] = (Keyed){-times.in[state], state};
        whole += times.in[state];
    }
    sort_keyed(order, THREAD_STATE_COUNT);
    for (size_t i = 0; i < THREAD_STATE_COUNT && (i == 0 || -order[i].key > scale(whole, LEAST_PERCENT, 100));
         i++)
        text_format(out, "%s%s %s", i ? ", " : "",
                    -order[i].key == whole ? "all of it" : duration_label(-order[i].key).text,
                    words[order[i].index]);
}

const char *schedule_caveat(const Analysis *analysis)
{
    if (analysis->trace->schedule.threads.count == 0 && has_streams(analysis->trace))
        return "a CUDA or ROCm profile does not show thread states";
    if (analysis->trace->schedule.threads.count == 0)
        return trace_event_count(analysis->trace, "sched_waking|sched_wakeup")
                   ? "the trace does not show thread states: record sched:sched_switch"
                   : "the trace does not show thread states: record sched:sched_switch and "
                     "sched:sched_waking";
    if (!analysis->trace->schedule.has_wakeups)
        return "the trace has no wake-ups, so runnable time is a lower bound and sleep an upper one: record "
               "sched:sched_waking";
    return NULL;
}
