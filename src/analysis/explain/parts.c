/* Gives each leaf of a path its cause and its root, and cuts it where its thread's spans change. */
#include "judge.h"

/* A job's time is the GPU's, or another's, by whose job it is. */
static PathCause cause_of(const Trace *trace, Owner owner, const Step *step)
{
    if (step->type != &executing_wait && step->type != &latency_wait)
        return step->type == &enqueue_wait && step_is_leaf(step) ? PATH_UNKNOWN : step->type->cause;
    const Job *job = &trace->jobs.items[step->who.job];
    Owner its = owner_of_thread(trace, step->who.thread);
    if (job->flags & JOB_LATE_END)
        return PATH_UNKNOWN;
    /* Where the driver gives only latency, the time is the GPU's if no other owner uses the block. */
    if (step->type == &latency_wait)
        return its == owner && job->block != NONE && trace->blocks.items[job->block].sole_user == owner
                   ? PATH_GPU
                   : PATH_UNKNOWN;
    /* Where no job is known to be the subject's, one without an owner may be. */
    return its == owner                                             ? PATH_GPU
           : its == NO_OWNER && owner_jobs(trace, owner).count == 0 ? PATH_UNKNOWN
                                                                    : PATH_OTHERS;
}

static bool is_threads_own(const Step *step)
{
    return step->type->place == PLACE_THREAD && step->who.job == NONE;
}

static bool leaves_subject(Judge *judge, const Step *step)
{
    if (step->on.thread == NONE)
        return false;
    return step->type->is_same_work
               ? !may_be_of_owner(judge->analysis->trace, judge->subject.owner, step->on.thread)
               : !subject_owns(judge->analysis, &judge->subject, step->on.thread);
}

/* Its outermost spans; NULL where it has none. */
static const Lane *outer_spans(const Trace *trace, uint32_t thread)
{
    const Lane *lane = thread == NONE ? NULL : thread_marker_lane(trace, thread, 0);
    return lane && lane->layer == LAYER_NESTED ? lane : NULL;
}

static uint32_t span_then(const Judge *judge, uint32_t thread, Nanos time)
{
    return outer_spans(judge->analysis->trace, thread)
               ? innermost_span_at(analysis_spans(judge->analysis), thread, time)
               : NONE;
}

/* What is known of the leaves below a step, from what is known at its parent. */
static Part descend(Judge *judge, Part part, uint32_t place)
{
    const Step *step = &judge->subject.path->items[place];
    PathCause cause = cause_of(judge->analysis->trace, judge->subject.owner, step);
    bool waits_in_span = step->parent == NONE && !step_is_leaf(step) && is_threads_own(step) &&
                         span_then(judge, step->who.thread, step->when.begin) != NONE;
    if (waits_in_span || (part.waiter == NONE && part.held == NONE && is_threads_own(step)))
        part.waiter = step->who.thread;
    if (part.held == NONE && (step_is_leaf(step) || leaves_subject(judge, step))) {
        part.held = part.root = place;
        part.cause = part.root_cause = cause;
    } else if (part.held != NONE && cause != PATH_UNKNOWN) {
        part.root = place;
        part.root_cause = cause;
    }
    part.leaf = place;
    return part;
}

/* The next instant after `time` at which one of a thread's nested spans begins or ends, up to `limit`. */
static Nanos next_span_edge(const Trace *trace, uint32_t thread, Nanos time, Nanos limit)
{
    const Lane *lane;
    for (uint32_t depth = 0; thread != NONE && (lane = thread_marker_lane(trace, thread, depth)) != NULL &&
                             lane->layer == LAYER_NESTED;
         depth++) {
        size_t begun = VEC_COUNT_BELOW(lane->marks, time + 1);
        if (begun && lane->marks.items[begun - 1].end > time)
            limit = MIN(limit, lane->marks.items[begun - 1].end);
        else if (begun < lane->marks.count)
            limit = MIN(limit, lane->marks.items[begun].begin);
    }
    return limit;
}

/* A wait type may cut a step where it finds nothing. */
static bool continues(const Judge *judge, const Part *last, const Part *next)
{
    const Step *a = &judge->subject.path->items[last->leaf];
    const Step *b = &judge->subject.path->items[next->leaf];
    return a->type == b->type && a->state == THREAD_UNKNOWN && a->parent == b->parent &&
           a->who.job == b->who.job && a->who.thread == b->who.thread && last->span == next->span &&
           last->waiter_span == next->waiter_span && next->when.begin != judge->subject.begin;
}

static void add_pieces(Judge *judge, Part part)
{
    const Step *leaf = &judge->subject.path->items[part.leaf];
    uint32_t thread = leaf->type->place == PLACE_THREAD ? leaf->who.thread : NONE;
    for (Interval rest = leaf->when; rest.begin < rest.end; rest.begin = part.when.end) {
        part.when = (Interval){
            rest.begin, rest.begin < judge->subject.begin ? MIN(rest.end, judge->subject.begin) : rest.end};
        part.when.end = next_span_edge(judge->analysis->trace, thread, rest.begin, part.when.end);
        part.span = part.waiter_span = span_then(judge, thread, rest.begin);
        if (part.waiter != thread) {
            part.when.end = next_span_edge(judge->analysis->trace, part.waiter, rest.begin, part.when.end);
            part.waiter_span = span_then(judge, part.waiter, rest.begin);
        }
        if (judge->parts.count && continues(judge, &VEC_LAST(judge->parts), &part))
            VEC_LAST(judge->parts).when.end = part.when.end;
        else
            VEC_PUSH(judge->parts, part);
    }
}

/* A thread that the path has left within one of its spans. What the others do meanwhile is part of that span.
 */
typedef struct {
    uint32_t last_thread, waiter;
    Nanos since;
} Errand;

static uint32_t waiter_for(const Trace *trace, Errand *errand, const Step *step)
{
    uint32_t thread = is_threads_own(step) ? step->who.thread : NONE;
    if (thread == errand->waiter || step->when.end <= errand->since)
        errand->waiter = NONE;
    const Lane *spans = errand->waiter == NONE && thread != errand->last_thread
                            ? outer_spans(trace, errand->last_thread)
                            : NULL;
    uint32_t mark = spans ? lane_mark_at(spans, step->when.end - 1) : NONE;
    if (spans && mark != NONE)
        *errand = (Errand){.waiter = errand->last_thread, .since = spans->marks.items[mark].begin};
    errand->last_thread = thread;
    return errand->waiter;
}

void cut_into_parts(Judge *judge)
{
    const Path *path = judge->subject.path;
    Errand errand = {NONE, NONE, UNKNOWN};
    Parts by_step = {0};
    VEC_RESERVE(by_step, path->count);
    VEC_EACH(const Step, step, *path) {
        Part above = step->parent != NONE
                         ? by_step.items[step->parent]
                         : (Part){.held = NONE,
                                  .waiter = waiter_for(judge->analysis->trace, &errand, step),
                                  .usual = UNKNOWN};
        Part part = descend(judge, above, (uint32_t)by_step.count);
        VEC_PUSH(by_step, part);
    }
    judge->parts.count = 0;
    for (size_t i = by_step.count; i-- > 0;)
        if (step_is_leaf(&path->items[i]))
            add_pieces(judge, by_step.items[i]);
    VEC_FREE(by_step);
}
