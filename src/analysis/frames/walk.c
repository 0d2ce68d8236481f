#include "walk.h"

Walk walk_for(Analysis *analysis, const Frames *frames, const FrameSeries *series)
{
    static const Schedule empty;
    return (Walk){.analysis = analysis,
                  .frames = frames,
                  .schedule = frames->lacks_states ? &empty : analysis->schedule,
                  .series = series};
}

void walk_add(Walk *walk, Step step)
{
    if (step.when.end > step.when.begin)
        VEC_PUSH(walk->steps, step);
}

StateSlice walk_state(Walk *walk, uint32_t thread, Nanos time)
{
    return thread_state_near(walk->schedule, thread, time, &walk->readers[thread % WALK_READERS]);
}

uint32_t id_of_thread(const Walk *walk, uint32_t thread)
{
    return thread == NONE ? NONE : (uint32_t)walk->analysis->trace->threads.items[thread].pid;
}

Actor actor_in_trace(const Walk *walk, uint32_t thread, Nanos time)
{
    (void)walk, (void)time;
    return (Actor){thread, thread};
}

uint32_t span_type_at(const Walk *walk, Actor actor, Interval when)
{
    if (actor.in_trace == NONE || !thread_marker_lane(walk->analysis->trace, actor.in_trace, 0))
        return NONE;
    const Spans *spans = analysis_spans(walk->analysis);
    uint32_t span = innermost_span_at(spans, actor.in_trace, when.begin + interval_length(when) / 2);
    return span == NONE ? NONE : spans->rows.items[span].type;
}

const char *actor_name(const Analysis *analysis, Actor actor, Nanos time)
{
    const char *name = thread_comm_at(analysis->trace, actor.in_trace, time);
    if (!*name)
        name = thread_label(analysis->trace, actor.in_trace);
    return *name ? name : NULL;
}
