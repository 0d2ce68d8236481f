/* A thread's states put into words. */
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
        return "the trace does not show who had the CPU";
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

static void add_sleep_detail(Text *out, Analysis *analysis, uint32_t thread, const StateSlice *slice)
{
    Step step = step_at(analysis->trace, THREAD_ACTOR(thread), slice->when.begin);
    if (step.on.job != NONE || step.type == &fence_wait) {
        text_format(out, "%swaiting for %s", step.is_inferred ? "probably " : "",
                    step.on.job == NONE ? "a fence" : job_label(analysis->trace, step.on.job));
        return;
    }
    size_t start = out->count;
    if (slice->in_io)
        text_add(out, "waiting for I/O");
    if (slice->function)
        text_format(out, "%sin %s", slice->in_io ? " " : "", slice->function);
    if (slice->wake == WAKE_UNSEEN)
        return;
    text_format(out, "%suntil %s woke it", out->count > start ? ", " : "",
                slice->wake == WAKE_BY_INTERRUPT ? "an interrupt" : thread_with_tid(analysis, slice->waker));
    text_add(out, slice->wake == WAKE_PERHAPS_BY_THREAD ? ", or an interrupt did" : "");
}

void add_state_detail(Text *out, Analysis *analysis, uint32_t thread, const StateSlice *slice)
{
    if (slice->state == THREAD_RUNNING)
        text_format(out, "on CPU %" PRId32, slice->cpu);
    else if (slice->state == THREAD_RUNNABLE)
        text_format(out, "%s, while %s", slice->preempted ? "preempted" : "just woken",
                    runqueue_phrase(analysis, cpu_holders(&analysis->trace->schedule, slice, ALL_TIME),
                                    interval_length(slice->when)));
    else if (slice->state != THREAD_UNKNOWN)
        add_sleep_detail(out, analysis, thread, slice);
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
