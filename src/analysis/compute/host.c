/* What a launching thread does, from its spans. This walks their lanes, since a table of them may be huge. */
#include "host.h"

#include "gpugantt/model/spans.h"

Nanos job_launched(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    Nanos end = job_detail(trace, index)->launch_end;
    return known(job->enqueue) && known(end) && end <= job->begin ? end : MIN(job->enqueue, job->begin);
}

Nanos job_handed_over(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    return MIN(MAX(job->enqueue, job_detail(trace, index)->launch_end), job->begin);
}

static const Lane *nested_lane(const Trace *trace, uint32_t thread, uint32_t depth)
{
    const Lane *lane = thread == NONE ? NULL : thread_marker_lane(trace, thread, depth);
    return lane && lane->layer == LAYER_NESTED ? lane : NULL;
}

/* A main thread runs the passes of CPU tensors itself. */
static bool runs_backward(const Trace *trace, const Lane *lane)
{
    enum { SPANS_TRIED = 16 };
    if (lane->kind != LANE_MARKER || lane->thread == NONE || lane != nested_lane(trace, lane->thread, 0) ||
        trace->threads.items[lane->thread].pid == thread_process(trace, lane->thread))
        return false;
    size_t tried = MIN(lane->marks.count, SPANS_TRIED);
    size_t found = 0;
    for (size_t i = 0; i < tried; i++) {
        const SpanMeaning *meaning =
            span_meaning(trace, lane->marks.items[i * lane->marks.count / tried].label);
        found += meaning && meaning->kind == SPAN_RUNS_BACKWARD;
    }
    return 2 * found > tried;
}

static const BackwardThread *as_backward(const Host *host, uint32_t thread)
{
    VEC_EACH(const BackwardThread, backward, host->backward)
        if (backward->passes->thread == thread)
            return backward;
    return NULL;
}

/* The caller is the last other thread of the process to launch before the first pass, or else the first
 * after. */
Host host_new(const Trace *trace)
{
    Host host = {trace, .thread = NONE};
    VEC_EACH(const Lane, lane, trace->lanes)
        if (runs_backward(trace, lane))
            VEC_PUSH(host.backward, (BackwardThread){lane, NONE});
    VEC_EACH(BackwardThread, backward, host.backward) {
        IndexVec jobs = owner_jobs(trace, owner_of_thread(trace, backward->passes->thread));
        size_t before = jobs_started_by(trace, &jobs, backward->passes->marks.items[0].begin, 0);
        for (size_t i = 0; i < jobs.count && backward->caller == NONE; i++) {
            uint32_t thread = trace->jobs.items[jobs.items[i < before ? before - 1 - i : i]].thread;
            backward->caller = as_backward(&host, thread) ? NONE : thread;
        }
    }
    return host;
}

void host_free(Host *host)
{
    VEC_FREE(host->backward);
    VEC_FREE(host->cursors);
}

static bool begins_no_span(const Trace *trace, uint32_t thread, Interval range)
{
    const Lane *lane;
    for (uint32_t depth = 0; (lane = nested_lane(trace, thread, depth)) != NULL; depth++) {
        size_t next = VEC_COUNT_BELOW(lane->marks, range.begin);
        if (next < lane->marks.count && lane->marks.items[next].begin < range.end)
            return false;
        if (next == 0 || lane->marks.items[next - 1].end <= range.begin)
            break;
    }
    return true;
}

/* A pass goes on from one span to the next until its caller is seen to do something. */
static HostTurn turn_of_pair(const Trace *trace, const BackwardThread *backward, Nanos time)
{
    const Marks *marks = &backward->passes->marks;
    size_t begun = VEC_COUNT_BELOW(*marks, time + 1);
    if (begun && time < marks->items[begun - 1].end)
        return (HostTurn){backward->passes->thread,
                          {marks->items[begun - 1].begin, marks->items[begun - 1].end}};
    Interval between = {begun ? marks->items[begun - 1].end : ALL_TIME.begin,
                        begun < marks->count ? marks->items[begun].begin : ALL_TIME.end};
    bool goes_on = begun && begun < marks->count && begins_no_span(trace, backward->caller, between);
    return (HostTurn){goes_on ? backward->passes->thread : backward->caller, between};
}

HostTurn host_turn(const Host *host, uint32_t thread, Nanos time)
{
    HostTurn turn = {thread, ALL_TIME};
    const BackwardThread *own = as_backward(host, thread);
    if (own && own->caller != NONE)
        turn = turn_of_pair(host->trace, own, time);
    VEC_EACH(const BackwardThread, backward, host->backward)
        if (backward != own && backward->caller == turn.thread && turn.thread != NONE) {
            HostTurn its = turn_of_pair(host->trace, backward, time);
            turn = (HostTurn){its.thread, interval_overlap(its.when, turn.when)};
        }
    return turn;
}

/* What the spans around an instant say of it. */
typedef struct {
    Activity activity;
    const char *name, *range;
} Doing;

/* The innermost span says what a thread does, but all that a data loader calls is loading data. */
static Doing within_span(const Trace *trace, Doing outer, const char *label)
{
    static const Activity activities[] = {
        [SPAN_LAUNCHES] = ACTIVITY_LAUNCH,      [SPAN_SYNCHRONISES] = ACTIVITY_SYNC,
        [SPAN_ALLOCATES] = ACTIVITY_ALLOCATION, [SPAN_CALLS_RUNTIME] = ACTIVITY_RUNTIME,
        [SPAN_OPERATOR] = ACTIVITY_OPERATOR,    [SPAN_RUNS_BACKWARD] = ACTIVITY_OPERATOR,
        [SPAN_PYTHON] = ACTIVITY_PYTHON,        [SPAN_LOADS_DATA] = ACTIVITY_DATA};
    const SpanMeaning *meaning = span_meaning(trace, label);
    if (!meaning)
        return (Doing){outer.activity, outer.name, label};
    if (outer.activity == ACTIVITY_DATA || (size_t)meaning->kind >= COUNT_OF(activities) ||
        activities[meaning->kind] < ACTIVITY_DATA)
        return outer;
    return (Doing){activities[meaning->kind], label, outer.range};
}

static void add_piece(Breakdown *spent, Doing doing, Nanos time)
{
    if (time <= 0)
        return;
    breakdown_add(spent, doing.activity, time);
    breakdown_name(spent, doing.activity, doing.name, time, NONE);
    breakdown_name(spent, ACTIVITY_COUNT, doing.range, time, NONE);
}

static size_t first_ending_after(const SpanCursor *cursor, Nanos time)
{
    const Marks *marks = &cursor->lane->marks;
    size_t next = cursor->next;
    if ((next == marks->count || marks->items[next].end > time) &&
        (next == 0 || marks->items[next - 1].end <= time))
        return next;
    next = VEC_COUNT_BELOW(*marks, time);
    return next && marks->items[next - 1].end > time ? next - 1 : next;
}

static void break_down_spans(Breakdown *spent, Host *host, size_t depth, Doing outer, Interval rest)
{
    SpanCursor *cursor = depth < host->cursors.count ? &host->cursors.items[depth] : NULL;
    if (cursor)
        cursor->next = first_ending_after(cursor, rest.begin);
    for (; cursor && cursor->next < cursor->lane->marks.count; cursor->next++) {
        const Mark *mark = &cursor->lane->marks.items[cursor->next];
        Interval part = interval_overlap(rest, (Interval){mark->begin, mark->end});
        if (interval_length(part)) {
            add_piece(spent, outer, part.begin - rest.begin);
            break_down_spans(spent, host, depth + 1, within_span(host->trace, outer, mark->label), part);
            rest.begin = part.end;
        }
        if (mark->end > rest.end)
            break;
    }
    add_piece(spent, outer, interval_length(rest));
}

void break_down_thread(Breakdown *spent, Host *host, uint32_t thread, Interval range)
{
    if (thread != host->thread) {
        host->thread = thread;
        host->cursors.count = 0;
        for (const Lane *lane;
             (lane = nested_lane(host->trace, thread, (uint32_t)host->cursors.count)) != NULL;)
            VEC_PUSH(host->cursors, (SpanCursor){lane, 0});
    }
    break_down_spans(spent, host, 0, (Doing){ACTIVITY_UNTRACED, NULL, NULL}, range);
}
