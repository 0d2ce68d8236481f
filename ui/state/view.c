#include "view.h"

#include "gpugantt/analysis/why.h"

static void set_message(View *view, bool is_error, const char *format, va_list arguments) PRINTF_LIKE(3, 0);

static void set_message(View *view, bool is_error, const char *format, va_list arguments)
{
    view->message.count = 0;
    view->message_is_error = is_error;
    text_vformat(&view->message, format, arguments);
}

void say(View *view, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(view, false, format, arguments);
    va_end(arguments);
}

void say_error(View *view, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(view, true, format, arguments);
    va_end(arguments);
}

void say_failure(View *view, const Error *error)
{
    if (*error->message)
        say_error(view, "%s", error->message);
}

uint32_t view_job(const View *view)
{
    return view->selected.kind == ITEM_JOB ? view->selected.index : NONE;
}

const Part *part_in_hand(const View *view)
{
    const Parts *parts = &view->explanation.parts;
    if (view->selected.at > 0 && (size_t)view->selected.at <= parts->count)
        return &parts->items[view->selected.at - 1];
    VEC_EACH(const Part, part, *parts)
        if (part->is_blamed)
            return part;
    return NULL;
}

const Step *step_in_hand(const View *view)
{
    const Part *part = part_in_hand(view);
    return part ? step_of_part(&view->explanation, part) : NULL;
}

uint32_t job_in_hand(const View *view)
{
    const Step *step = step_in_hand(view);
    return step && !step_is_on_thread(step) ? step->who.job : view_job(view);
}

static void find_path(View *view, uint32_t frame)
{
    view->explanation = explain_frame(view->window.workspace->analysis, frame);
    VEC_EACH(const Step, step, view->explanation.path)
        if (step->type == &executing_wait)
            map_put(&view->culprits, step->who.job, 0, 0);
}

static void find_culprits(View *view, uint32_t job)
{
    Culprits culprits = culprits_of(view->window.workspace->analysis, job);
    VEC_EACH(const Culprit, culprit, culprits)
        map_put(&view->culprits, culprit->job, 0, culprit->cause);
    VEC_FREE(culprits);
}

static bool has_sleep(const View *view, Item item)
{
    const Window *window = &view->window;
    uint32_t thread = item_thread(window, item);
    return thread != NONE && item.kind != ITEM_THREAD &&
           thread_times(window->schedule, thread, item_extent(window, item)).in[THREAD_SLEEPING] > 0;
}

static void take_selection(View *view, Item item)
{
    view->selected = item;
    view->sentence.count = 0;
    map_free(&view->culprits);
    explanation_free(&view->explanation);
    if (item.kind != ITEM_NONE)
        item_type(item.kind)->describe(&view->window, item, &view->sentence);
    if (item.kind == ITEM_JOB)
        find_culprits(view, item.index);
    else if (item.kind == ITEM_FRAME)
        find_path(view, item.index);
    else if (!view->window.schedule->has_wakeups && has_sleep(view, item))
        text_add(&view->sentence, " [asleep may hide waits for a CPU]");
}

void view_select(View *view, Item item)
{
    Choices *choices = &view->choices;
    take_selection(view, item);
    view->stamps.selection++;
    choices->selected = key_of_item(&view->window, choices, item);
    if (!item_has_place(&view->window, item))
        return;
    /* A sleep, or a counter's value, can last so long that showing all of it would lose the place. */
    choices->point = choices->selected.when;
    Interval seen = interval_overlap(choices->point, viewport_visible(&choices->viewport));
    if ((item.kind != ITEM_STATE && item.kind != ITEM_COUNTER) || interval_length(seen) == 0)
        viewport_reveal(&choices->viewport, choices->point);
    if (item.kind == ITEM_FRAME && item.at && part_in_hand(view))
        choices->point = part_in_hand(view)->when;
}

void view_refresh_selection(View *view)
{
    take_selection(view, find_item(&view->window, view->choices.selected));
}

void view_jump(View *view, Item item)
{
    if (view->selected.kind != ITEM_NONE && !same_item(view->selected, item))
        VEC_PUSH(view->choices.trail, view->choices.selected);
    view->stamps.jumps++;
    view_select(view, item);
}

/* A state of the selection's thread, a span or a marker that stands for exactly that time. */
static Item item_lasting(const View *view, Interval when)
{
    const Window *window = &view->window;
    uint32_t thread = item_thread(window, view->selected);
    Interval slice = thread_state_at(window->schedule, thread, when.begin).when;
    if (interval_length(when) == 0)
        return NO_ITEM;
    if (slice.begin == when.begin && slice.end == when.end)
        return state_item(window, thread, when.begin);
    VEC_EACH(const Lane, lane, window->trace->lanes) {
        size_t at = VEC_COUNT_BELOW(lane->marks, when.begin);
        if (lane->kind == LANE_MARKER && !lane->unit && at < lane->marks.count &&
            lane->marks.items[at].begin == when.begin &&
            item_extent(window, item_of_mark(window, lane, at)).end == when.end)
            return item_of_mark(window, lane, at);
    }
    return NO_ITEM;
}

void view_go_to(View *view, Target target)
{
    Choices *choices = &view->choices;
    uint32_t frame = interval_length(target.when) ? frame_lasting(&view->window, target.when) : NONE;
    Item item = frame != NONE        ? (Item){.kind = ITEM_FRAME, .index = frame}
                : target.job == NONE ? item_lasting(view, target.when)
                                     : job_item(target.job);
    if (item.kind != ITEM_NONE)
        view_jump(view, item);
    if (interval_length(target.when) == 0)
        return;
    if (item.kind == ITEM_NONE)
        choices->point = target.when;
    viewport_fit(&choices->viewport, (Interval){MIN(choices->point.begin, target.when.begin),
                                                MAX(choices->point.end, target.when.end)});
}

void view_go_to_time(View *view, Nanos time)
{
    view->choices.point = (Interval){time, time};
    viewport_reveal(&view->choices.viewport, view->choices.point);
}

bool is_marked(const View *view, Item item)
{
    return map_get(&view->window.marked, item.kind, item.index) != NONE;
}

/* `marked` leads from each mark in the window to its place in `marks`. */
void view_find_marks(View *view)
{
    map_free(&view->window.marked);
    for (uint32_t i = 0; i < view->choices.marks.count; i++) {
        ItemKey *key = &view->choices.marks.items[i];
        Item item = find_item(&view->window, *key);
        if (item.kind == ITEM_NONE ||
            !row_is_in_range(window_rows(&view->window, item.kind), item.index, view->window.trace->window))
            continue;
        key->hint = item.index;
        map_put(&view->window.marked, item.kind, item.index, i);
    }
}

void view_mark(View *view, Item item, bool marked)
{
    ItemKeys *marks = &view->choices.marks;
    uint32_t place = map_get(&view->window.marked, item.kind, item.index);
    if ((size_t)item.kind >= LISTED_KINDS || marked == (place != NONE))
        return;
    if (marked) {
        map_put(&view->window.marked, item.kind, item.index, (uint32_t)marks->count);
        VEC_PUSH(*marks, key_of_item(&view->window, &view->choices, item));
    } else {
        marks->items[place] = marks->items[--marks->count];
        view_find_marks(view);
    }
}

void view_clear_marks(View *view)
{
    view->choices.marks.count = 0;
    map_free(&view->window.marked);
}

void view_open(View *view, PaneId lower)
{
    view->arrangement.lower = view->arrangement.focus = lower;
    view->arrangement.maximised = false;
    view->stamps.openings++;
}

void view_open_report(View *view, Action report)
{
    view->arrangement.report = report;
    view_open(view, PANE_REPORT);
}

/* The summary says why there is nothing to list. */
static PaneId home_of(const View *view)
{
    return window_has_rows(&view->window, view->choices.listed) ? PANE_TABLE
           : window_shows_profile(&view->window)                ? PANE_HISTOGRAM
                                                                : PANE_REPORT;
}

void view_go_home(View *view)
{
    view->arrangement.report = ACTION_SUMMARY;
    view_open(view, home_of(view));
}

bool view_can_close(const View *view)
{
    const Arrangement *arrangement = &view->arrangement;
    bool is_home = home_of(view) == PANE_REPORT && arrangement->report == ACTION_SUMMARY;
    return arrangement->maximised || arrangement->lower == PANE_EVENTS || arrangement->lower == PANE_FLAMES ||
           (arrangement->lower == PANE_REPORT && !is_home);
}

bool view_close(View *view)
{
    if (!view_can_close(view))
        return false;
    if (view->arrangement.maximised)
        view->arrangement.maximised = false;
    else
        view_go_home(view);
    return true;
}
