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
    const Frames *frames = window_frames(&view->window);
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
        say(view, "No frames were found. :marker REGEX names the span or marker that starts one.");
}
