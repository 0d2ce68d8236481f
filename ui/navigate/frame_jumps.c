#include "frame_jumps.h"

#include "ui/state/matching.h"

/* Frames of all series are in the order of their begins, and then of their numbers. */
static int compare_places(Keyed a, Keyed b)
{
    return a.key != b.key ? COMPARE(a.key, b.key) : COMPARE(a.index, b.index);
}

void go_to_late_frame(View *view, bool forwards)
{
    Error error;
    if (!view_find_frames(view, &error)) {
        say_failure(view, &error);
        return;
    }
    const Frames *frames = &view->window.frames;
    bool is_on_frame =
        view->selected.kind == ITEM_FRAME && view->choices.point.end > view->choices.point.begin;
    Keyed here = is_on_frame
                     ? (Keyed){frame_of(&view->window, view->selected)->when.begin, view->selected.index}
                     : (Keyed){view->choices.point.begin, NONE};
    Keyed best = {forwards ? INT64_MAX : UNKNOWN, NONE};
    int direction = forwards ? 1 : -1;
    const Selection *matches = view_matches(view, ITEM_FRAME);
    size_t count = 0;
    VEC_EACH(const int64_t, index, view->window.late_frames) {
        Keyed place = {frames->frames.items[*index].when.begin, (uint32_t)*index};
        /* Work that only recurs is no stutter, unless the user has chosen it. */
        uint32_t series = frames->frames.items[*index].series;
        bool is_chosen =
            matches->filtered || (is_on_frame && frame_of(&view->window, view->selected)->series == series);
        if (!matches->member.items[*index] || (frames->series.items[series].is_minor && !is_chosen))
            continue;
        count++;
        if (compare_places(place, here) == direction && compare_places(best, place) == direction)
            best = place;
    }
    if (best.index != NONE)
        view_jump(view, (Item){.kind = ITEM_FRAME, .index = best.index});
    else if (frames->frames.count)
        say(view, "There is no %s late frame; %s in all.", forwards ? "later" : "earlier",
            count_label(count).text);
    else
        say(view, "Nothing marks frames in this trace. :marker REGEX names a span or a marker that does.");
}

/* From the frame's end back to its begin, over the steps that are long enough to matter, and round again. */
void walk_frame_path(View *view)
{
    enum { SHORTEST_SHARE = 100 };
    const FramePath *path = &view->path;
    Item item = view->selected;
    Nanos shortest = interval_length(frame_of(&view->window, item)->when) / SHORTEST_SHARE;
    item.at = item.at ? MIN(item.at - 1, (int64_t)path->count) : (int64_t)path->count;
    while (item.at && !path->items[item.at - 1].is_blamed &&
           interval_length(path->items[item.at - 1].step.when) < shortest)
        item.at--;
    if (view->selected.at)
        view_select(view, item);
    else
        view_jump(view, item);
    if (!item.at)
        say(view, path->count ? "That was where the frame began." : "This frame has no path.");
}

void go_into_step(View *view)
{
    const Step *step = step_in_hand(view);
    Item item = NO_ITEM;
    if (step && step_is_on_thread(step))
        item = state_item(&view->window, step->thread.scheduled, step->when.begin);
    else if (step)
        item = job_item(step->job);
    if (item.kind != ITEM_NONE)
        view_jump(view, item);
    else
        say(view,
            step ? "The trace shows no more of this step." : "This frame is not late. r walks its path.");
}
