/* A thread's states put into words. */
#include "gpugantt/model/waits.h"
#include "gpugantt/report/reports.h"

#include <inttypes.h>

const char *thread_with_tid(const Analysis *analysis, uint32_t thread)
{
    const char *comm = thread_comm(analysis->trace, thread);
    return intern_format(analysis->trace->strings, "%s (%" PRId32 ")", *comm ? comm : "thread",
                         analysis->trace->threads.items[thread].pid);
}

const char *runqueue_phrase(const Analysis *analysis, RunQueueWait rivals, Nanos waited)
{
    StringPool *strings = analysis->trace->strings;
    if (rivals.thread == NONE && rivals.idle == 0)
        return "the trace does not show who had the CPU";
    if (rivals.idle >= rivals.time)
        return intern_format(strings, "CPU %" PRId32 " was idle for %s of it", rivals.cpu,
                             percent_label(rivals.idle, waited).text);
    if (rivals.time >= waited - waited / 20)
        return intern_format(strings, "%s had CPU %" PRId32, thread_with_tid(analysis, rivals.thread),
                             rivals.cpu);
    return intern_format(strings, "%s had CPU %" PRId32 " for %s of it",
                         thread_with_tid(analysis, rivals.thread), rivals.cpu,
                         percent_label(rivals.time, waited).text);
}

static bool fence_wait_in(const Analysis *analysis, uint32_t thread, const StateSlice *slice, FenceWait *wait)
{
    return (slice->state == THREAD_SLEEPING || slice->state == THREAD_BLOCKED) &&
           thread_wait_at(analysis->trace, thread, slice->when.begin + interval_length(slice->when) / 2,
                          wait);
}

Target state_target(Analysis *analysis, uint32_t thread, const StateSlice *slice)
{
    FenceWait wait;
    return (Target){fence_wait_in(analysis, thread, slice, &wait) ? wait.fence.job : NONE, slice->when};
}

static void add_sleep_detail(Text *out, Analysis *analysis, uint32_t thread, const StateSlice *slice)
{
    FenceWait wait;
    if (fence_wait_in(analysis, thread, slice, &wait)) {
        text_format(out, "waiting for %s",
                    wait.fence.job == NONE ? "a fence" : job_label(analysis->trace, wait.fence.job));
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
                    runqueue_phrase(analysis, runqueue_wait(analysis->schedule, slice, ALL_TIME),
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
    StateSlice slice = thread_state_at(analysis->schedule, thread, time);
    if (slice.state == THREAD_UNKNOWN) {
        text_format(out, "the trace does not show what %s did then", thread_with_tid(analysis, thread));
        return;
    }
    bool is_cut = slice.when.end >= analysis->schedule->range.end;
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

void report_states(Document *document, Analysis *analysis, uint32_t thread, Interval range, const char *key,
                   const char *title)
{
    enum { SHORTEST_SHARE = 25 }; /* so there are never more rows than that */
    static const Heading headings[] = {
        {"begin_ns", "from"}, {"state", "state"}, {"length_ns", "for"}, {"span", "in span"}, {"detail", ""}};
    const Spans *spans = analysis_spans(analysis);
    DOCUMENT_SECTION(document, SECTION_TABLE, key, title, headings, 0);
    if (thread == NONE)
        return;
    Text detail = {0};
    ScheduleWalk walk = thread_walk(analysis->schedule, thread, range);
    for (StateSlice slice; thread_walk_next(&walk, &slice);) {
        Interval part = interval_overlap(range, slice.when);
        if (interval_length(part) <= interval_length(range) / SHORTEST_SHARE || slice.state == THREAD_UNKNOWN)
            continue;
        uint32_t span = innermost_span_at(spans, thread, part.begin + interval_length(part) / 2);
        detail.count = 0;
        add_state_detail(&detail, analysis, thread, &slice);
        DOCUMENT_ROW(document, state_target(analysis, thread, &slice), INSTANT_CELL(part.begin),
                     TEXT_CELL(thread_state_names[slice.state]), DURATION_CELL(interval_length(part)),
                     TEXT_CELL(span == NONE ? NULL : spans->rows.items[span].name),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&detail))));
    }
    VEC_FREE(detail);
}

const char *schedule_caveat(const Analysis *analysis)
{
    if (analysis->schedule->threads.count == 0)
        return "the trace does not show thread states: record sched:sched_switch and sched:sched_waking";
    if (!analysis->schedule->has_wakeups)
        return "the trace has no wake-ups, so runnable time is a lower bound and sleep an upper one: record "
               "sched:sched_waking";
    return NULL;
}
