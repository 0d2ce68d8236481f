/* Ties each application's frame to those of the compositor and the display that showed it. */
#include "series.h"

/* The frame of a display or a compositor that was presented then; else NONE. */
static uint32_t presented_at(const Frames *frames, const FrameSeries *series, Nanos time)
{
    const Frame *own = &frames->frames.items[series->first];
    size_t low = 0;
    for (size_t high = series->facts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (own[middle].when.end < time)
            low = middle + 1;
        else
            high = middle;
    }
    /* A compositor's frame may end after it is presented, with its GPU work. */
    for (size_t i = low; i < MIN(low + 2, series->facts.count); i++)
        if (series->facts.items[i].presented == time)
            return (uint32_t)i;
    return NONE;
}

static Nanos excess_of(const Blame *blame)
{
    return blame->own.time - MAX(blame->own.usual, 0);
}

static void pass_on(const Trace *trace, Frames *frames, FrameSeries *display, uint32_t index)
{
    const Frame *shown = &frames->frames.items[index];
    uint32_t place = presented_at(frames, display, frame_facts(frames, shown)->presented);
    Frame *frame = place == NONE ? NULL : &frames->frames.items[display->first + place];
    if (!frame || !interval_is_odd(display, frame->interval, target_of(frames, frame)))
        return;
    /* A client that only waited for the compositor adds nothing to what the compositor's own path shows. */
    const Blame *blame = frame_blame(frames, shown);
    bool blames_compositor =
        blame->own.step.on.thread != NONE &&
        owner_of_thread(trace, blame->own.step.on.thread) == owner_of_thread(trace, frame->thread);
    if (frame->late && (blames_compositor || excess_of(blame) <= excess_of(frame_blame(frames, frame))))
        return;
    frame->late = true;
    frame->follows_pause = false;
    frame->when.begin = shown->when.begin;
    display->facts.items[place].waited_for = index;
    map_put(&frames->blame_places, display->first + place, 0, map_get(&frames->blame_places, index, 0));
}

void pass_on_lateness(const Trace *trace, Frames *frames)
{
    VEC_EACH(FrameSeries, display, frames->series) {
        if (display->evidence != EVIDENCE_FLIPS)
            continue;
        VEC_EACH(const FrameSeries, series, frames->series)
            for (uint32_t i = 0;
                 series->evidence != EVIDENCE_FLIPS && !series->is_compositor && i < series->facts.count; i++)
                if (frames->frames.items[series->first + i].late && known(series->facts.items[i].presented))
                    pass_on(trace, frames, display, series->first + i);
    }
}

/* Of several that one frame shows, a late one matters most, and then the last to be ready. */
static void link_frame(Frames *frames, FrameSeries *compositor, FrameSeries *series, uint32_t index)
{
    FrameFacts *facts = &series->facts.items[index - series->first];
    uint32_t place = known(facts->presented) ? presented_at(frames, compositor, facts->presented) : NONE;
    if (place == NONE)
        return;
    facts->partner = compositor->first + place;
    uint32_t *shows = &compositor->facts.items[place].partner;
    const Frame *frame = &frames->frames.items[index];
    const Frame *other = *shows == NONE ? NULL : &frames->frames.items[*shows];
    if (!other || (frame->late != other->late ? frame->late : frame->when.end > other->when.end))
        *shows = index;
}

void link_presentations(Frames *frames)
{
    VEC_EACH(FrameSeries, compositor, frames->series) {
        if (!compositor->is_compositor)
            continue;
        VEC_EACH(FrameSeries, series, frames->series)
            for (uint32_t i = 0;
                 series->evidence != EVIDENCE_FLIPS && !series->is_compositor && i < series->facts.count; i++)
                link_frame(frames, compositor, series, series->first + i);
    }
}
