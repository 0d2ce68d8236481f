/* Follows every hand-off backwards. It knows no kind of wait, and has no thresholds. */
#include "finder.h"

#include "gpugantt/analysis/compute.h"

/* This bounds the stack. Only a backlog of dependent jobs comes near it. */
enum { DEEPEST_PATH = 2000 };

const char *const path_cause_names[PATH_CAUSE_COUNT] = {
    "cpu",   "runnable", "blocked", "io",        "starved", "gpu",    "others", "display",
    "sleep", "irq",      "memory",  "throttled", "stopped", "pacing", "unknown"};

/* Wake-ups that are stamped alike can form a circle, and so can the fences of a damaged trace. */
static bool closes_circle(const Path *path, const Step *step)
{
    for (const Step *above = step; above->when.end == step->when.end; above = &path->items[above->parent]) {
        if (step->on.job == above->who.job && (step->on.job != NONE || step->on.thread == above->who.thread))
            return true;
        if (above->parent == NONE)
            break;
    }
    return false;
}

static Nanos follow(PathFinder *finder, Step step, uint32_t parent, Following following)
{
    Path *path = &finder->path;
    step.parent = parent;
    step.depth = parent == NONE ? 0 : path->items[parent].depth + 1;
    if (!step_is_leaf(&step) && (step.depth >= DEEPEST_PATH || closes_circle(path, &step))) {
        step.on = NO_ACTOR;
        step.type = step.who.job == NONE ? &sleep_wait : &dependency_wait;
    }
    if (following == FOLLOW_WHILE_BUSY && step.type->may_be_idle)
        return step.when.end;
    uint32_t place = (uint32_t)path->count;
    VEC_PUSH(*path, step);
    Interval rest = step.when;
    for (bool goes_on = !step_is_leaf(&step); goes_on;) {
        Step next = last_step(finder, step.on, rest);
        rest.end = follow(finder, next, place, following);
        goes_on = rest.end == next.when.begin && rest.end > rest.begin;
        path->items[place].when.begin = rest.end;
    }
    Nanos begin = path->items[place].when.begin;
    path->count = begin == step.when.end ? place : path->count;
    return begin;
}

Nanos follow_step(PathFinder *finder, Step step, Following following)
{
    return step.when.end > step.when.begin ? follow(finder, step, NONE, following) : step.when.end;
}

uint32_t open_step(PathFinder *finder, Step step)
{
    step.parent = NONE;
    step.depth = 0;
    VEC_PUSH(finder->path, step);
    return (uint32_t)finder->path.count - 1;
}

Nanos follow_below(PathFinder *finder, Step step, uint32_t open)
{
    return follow(finder, step, open, FOLLOW_ALL);
}

void close_step(PathFinder *finder, uint32_t open, Nanos begin)
{
    finder->path.items[open].when.begin = begin;
    finder->path.count = begin == finder->path.items[open].when.end ? open : finder->path.count;
}

void follow_actor(PathFinder *finder, Actor actor, Interval range)
{
    while (range.end > range.begin)
        range.end = follow(finder, last_step(finder, actor, range), NONE, FOLLOW_ALL);
}

void finder_free(PathFinder *finder)
{
    VEC_EACH(Intervals, runs, finder->runs)
        VEC_FREE(*runs);
    VEC_FREE(finder->runs);
    VEC_FREE(finder->displays);
    map_free(&finder->run_places);
    VEC_FREE(finder->path);
}

static Path take_path(PathFinder *finder)
{
    Path path = finder->path;
    finder->path = (Path){0};
    finder_free(finder);
    return path;
}

Path critical_path(const Trace *trace, Actor last, Interval range)
{
    if (last.job == NONE ? has_streams(trace) && !trace_has_switches(trace) : is_stream_job(trace, last.job))
        return launch_path(trace, last, range);
    PathFinder finder = {.trace = trace};
    follow_actor(&finder, last, range);
    return take_path(&finder);
}

Path own_steps(const Trace *trace, Actor actor, Interval range)
{
    PathFinder finder = {.trace = trace};
    for (; range.end > range.begin; range.end = VEC_LAST(finder.path).when.begin)
        VEC_PUSH(finder.path, last_step(&finder, actor, range));
    return take_path(&finder);
}

Step step_at(const Trace *trace, Actor actor, Nanos time)
{
    PathFinder finder = {.trace = trace};
    Step step = last_step(&finder, actor, (Interval){ALL_TIME.begin, time + 1});
    finder_free(&finder);
    return step;
}

const char *step_culprit(const Trace *trace, const Step *step)
{
    return step->type->culprit ? step->type->culprit(trace, step) : NULL;
}

const char *step_about(const Trace *trace, const Step *step)
{
    return step->type->about ? step->type->about(trace, step) : NULL;
}

const char *thread_name_at(const Trace *trace, uint32_t thread, Nanos time)
{
    const char *name = thread_comm_at(trace, thread, time);
    return *name ? name : thread == NONE ? NULL : thread_label(trace, thread);
}
