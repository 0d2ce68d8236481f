#include "events.h"

#include "gpugantt/report/reports.h"

enum { PAGE_EVENTS = 500, SHIFT_COLUMNS = 16 };

static void empty_page(EventPage *page)
{
    VEC_FREE(page->lines);
    arena_free(&page->text);
    page->is_cut_short = false;
}

static void forget(void *state)
{
    EventList *list = state;
    empty_page(&list->page);
    list->is_current = list->count.is_begun = false;
}

void events_free(EventList *list)
{
    forget(list);
    VEC_FREE(list->search);
}

bool events_search(EventList *list, const char *search, Error *error)
{
    Pattern *pattern = pattern_compile(search, error);
    if (!pattern)
        return false;
    pattern_free(pattern);
    list->is_current &= strcmp(text_string(&list->search), search) == 0;
    list->count.is_begun &= strcmp(text_string(&list->search), search) == 0;
    text_set(&list->search, search);
    return true;
}

/* The reading of one page, on a task's thread. */
typedef struct {
    const Window *window;
    EventFilter filter;
    Interval bounds;
    Nanos around;
    uint32_t job; /* NONE for the events around a time */
    size_t most_after;

    Task *task;
    Nanos searched; /* how much of the bounds is done with */
    EventPage *page;
    size_t lines_before;
    Error error; /* empty unless something went wrong */
} Reading;

static void add_line(Reading *reading, const Event *event, Text *scratch)
{
    EventPage *page = reading->page;
    scratch->count = 0;
    add_event_line(scratch, event, reading->window->origin);
    VEC_PUSH(page->lines, (EventLine){event->time, arena_copy(&page->text, scratch->items, scratch->count)});
}

/* Appends matching events from `start` on: all of them, or a page that ends between two instants. */
static void append_events(Reading *reading, EventCursor *cursor, Nanos start, size_t most)
{
    EventPage *page = reading->page;
    Text scratch = {0};
    size_t first = page->lines.count;
    size_t seen = 0;
    for (Event event; !page->is_cut_short && events_next(cursor, &event);) {
        if (page->lines.count - first >= most && event.time != VEC_LAST(page->lines).time)
            break;
        if (++seen % EVENTS_BETWEEN_REPORTS == 0)
            page->is_cut_short =
                !task_goes_on(reading->task, (uint64_t)(reading->searched + event.time - start),
                              (uint64_t)interval_length(reading->bounds));
        if (event_matches(&event, &reading->filter))
            add_line(reading, &event, &scratch);
    }
    if (events_changed_file(cursor))
        error_set(&reading->error, "%s has changed since it was read. R reads it again.",
                  events_changed_file(cursor));
    VEC_FREE(scratch);
    events_close(cursor);
}

static void append_range(Reading *reading, Interval when, size_t most)
{
    when = interval_overlap(when, reading->bounds);
    append_events(reading, events_open(reading->window->recording->capture, when), when.begin, most);
    reading->searched += interval_length(when);
}

/* How long so many events take on average. */
static Nanos time_of_events(const Trace *trace, uint64_t events)
{
    return interval_length(trace->range) / (Nanos)(trace->events / events + 1) + 1;
}

/* In ever longer steps, since a cursor prints all that each CPU's chunk has of its range. */
static void append_after(Reading *reading)
{
    const EventPage *page = reading->page;
    size_t full = page->lines.count + reading->most_after;
    Nanos reach = time_of_events(reading->window->trace, PAGE_EVENTS);
    for (Nanos from = MAX(reading->around, reading->bounds.begin);
         from < reading->bounds.end && page->lines.count < full && !page->is_cut_short;
         reach = saturating_add(reach, reach)) {
        append_range(reading, (Interval){from, saturating_add(from, reach)}, full - page->lines.count);
        from = saturating_add(from, reach);
    }
}

/* Looks back in ever longer steps, since the file can only be read forwards. */
static void append_before(Reading *reading)
{
    enum { ENOUGH = PAGE_EVENTS / 8 };
    EventPage *page = reading->page;
    Nanos time = reading->around;
    Nanos reach = time_of_events(reading->window->trace, ENOUGH);
    for (bool more = true; more && !page->is_cut_short; reach = saturating_add(reach, reach)) {
        /* What was searched in vain is not searched again. */
        Nanos until = page->lines.count || !reading->filter.pattern ? time : time - reading->searched;
        reading->searched = time - until;
        page->lines.count = 0;
        more = time - reading->bounds.begin > reach;
        append_range(reading, (Interval){more ? time - reach : reading->bounds.begin, until}, SIZE_MAX);
        more &= page->lines.count < (reading->filter.pattern ? 1 : ENOUGH);
    }
}

static void read_page(Task *task, void *work)
{
    Reading *reading = work;
    const Window *window = reading->window;
    reading->task = task;
    if (reading->job != NONE) {
        JobEvents events = open_job_events(window, reading->job, task, &reading->error);
        if (events.cursor)
            append_events(reading, events.cursor, reading->bounds.begin, SIZE_MAX);
        job_events_free(&events);
        return;
    }
    append_before(reading);
    reading->lines_before = reading->page->lines.count;
    append_after(reading);
}

/* Leaves the cursor on the first event from `time` on. */
static void load_around(EventList *list, View *view, Nanos time)
{
    static const TaskType type = {"Searching the events", read_page, NULL};
    Error error;
    empty_page(&list->page);
    Reading reading = {.window = &view->window,
                       .filter = events_filter(&list->search, view),
                       .bounds = events_range(view),
                       .around = time,
                       .job = job_shown(view),
                       .most_after = list->search.count ? (size_t)LINES : PAGE_EVENTS,
                       .page = &list->page};
    bool finished = task_run(&view->tasks, &type, &reading);
    /* A search that the user stopped keeps what it found, and does not start again by itself. */
    list->page.is_cut_short = !finished;
    list->is_current = finished || view->tasks.stopped;
    list->scroll = (Scroll){reading.lines_before, reading.lines_before - MIN(reading.lines_before, 2)};
    if (finished && *reading.error.message)
        say_failure(view, &reading.error);
    else if (!pattern_check(reading.filter.pattern, &error))
        say_error(view, "%s", error.message);
    event_filter_free(&reading.filter);
}

static void prepare(void *state, View *view, Rect area)
{
    (void)area;
    EventList *list = state;
    if (list->is_current && list->followed == view->choices.point.begin &&
        list->stamps.selection == view->stamps.selection && list->stamps.matches == view->stamps.matches &&
        list->stamps.openings == view->stamps.openings)
        return;
    list->followed = view->choices.point.begin;
    list->stamps = view->stamps;
    load_around(list, view, list->followed);
}

static void draw(void *state, View *view, Rect area)
{
    EventList *list = state;
    const EventPage *page = &list->page;
    Interval point = view->choices.point;
    scroll_into_view(&list->scroll, page->lines.count, area.height);
    if (page->lines.count == 0)
        draw_text(rect_row(area, 0), 1, A_NORMAL, page->is_cut_short ? STOPPED_NOTICE : "No event matches.");
    for (int y = 0; y < area.height && list->scroll.top + (size_t)y < page->lines.count; y++) {
        size_t index = list->scroll.top + (size_t)y;
        const EventLine *event = &page->lines.items[index];
        bool during = job_shown(view) != NONE || point.begin == point.end ||
                      (event->time >= point.begin && event->time <= point.end);
        attr_t style = index == list->scroll.cursor && view->arrangement.focus == PANE_EVENTS ? A_REVERSE
                       : during                                                               ? A_NORMAL
                                                                                              : ink(INK_DIM);
        draw_repeated(rect_row(area, y), 0, area.width, style, " ");
        draw_text(rect_row(area, y), 1 - list->shift, style, event->text);
    }
}

/* At either end of the page, loads the one around the cursor, which keeps its place among equal times. */
static void turn_page(EventList *list, View *view)
{
    const EventPage *page = &list->page;
    Scroll before = list->scroll;
    if (page->lines.count == 0 || (before.cursor > 0 && before.cursor + 1 < page->lines.count))
        return;
    Nanos time = page->lines.items[before.cursor].time;
    size_t twins = 0;
    while (twins < before.cursor && page->lines.items[before.cursor - twins - 1].time == time)
        twins++;
    load_around(list, view, time);
    list->scroll.cursor += twins;
    list->scroll.top = list->scroll.cursor - MIN(list->scroll.cursor, before.cursor - before.top);
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    EventList *list = state;
    if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT) {
        list->shift = MAX(list->shift + (action == ACTION_PAN_LEFT ? -SHIFT_COLUMNS : SHIFT_COLUMNS), 0);
        return true;
    }
    if (action != ACTION_OPEN && !action_scrolls(action))
        return false;
    prepare(list, view, area);
    if (action == ACTION_OPEN) {
        if (list->scroll.cursor >= list->page.lines.count)
            return false;
        const EventLine *line = &list->page.lines.items[list->scroll.cursor];
        view_go_to_time(view, line->time);
        list->followed = line->time;
        say(view, "%s", line->text);
        return true;
    }
    bool is_paged = job_shown(view) == NONE;
    bool goes_to_end = action == ACTION_FIRST || action == ACTION_LAST;
    Interval span = view->window.trace->range;
    if (is_paged && goes_to_end)
        load_around(list, view,
                    action == ACTION_FIRST ? span.begin : MIN(span.end + 1, view->choices.range.end));
    scroll_by_action(&list->scroll, action, list->page.lines.count, area.height);
    if (is_paged && !goes_to_end)
        turn_page(list, view);
    return true;
}

static bool act(void *state, View *view, Action action)
{
    EventList *list = state;
    Arrangement *arrangement = &view->arrangement;
    list->is_current &= !(action == ACTION_REPAINT && list->page.is_cut_short);
    if (action != ACTION_EVENTS && action != ACTION_JOB_EVENTS)
        return false;
    if (action == ACTION_EVENTS && arrangement->lower == PANE_EVENTS && !arrangement->events_of_selection) {
        view_close(view);
    } else {
        arrangement->events_of_selection = action == ACTION_JOB_EVENTS && view_job(view) != NONE;
        view_open(view, PANE_EVENTS);
    }
    return true;
}

static void click(void *state, View *view, Rect area, int row, int column)
{
    (void)column;
    EventList *list = state;
    list->scroll.cursor = list->scroll.top + (size_t)row;
    handle(list, view, ACTION_OPEN, area);
}

static void copy(void *state, View *view, Rect area, Output *output)
{
    EventList *list = state;
    prepare(list, view, area);
    size_t end = MIN(list->scroll.top + (size_t)area.height, list->page.lines.count);
    for (size_t i = list->scroll.top; i < end; i++) {
        text_add_clean(&output->text, list->page.lines.items[i].text);
        text_add_char(&output->text, '\n');
    }
}

static void title(void *state, View *view, Rect area, Text *out)
{
    (void)area;
    EventList *list = state;
    text_add(out, "Events");
    if (job_shown(view) != NONE)
        text_format(out, " of %s", job_label(view->window.trace, job_shown(view)));
    if (list->search.count)
        text_format(out, " /%s", text_string(&list->search));
    const MatchCount *count = &list->count;
    bool is_counted = counts_these(count, view) && !count->has_failed && (count->is_whole || count->matches);
    uint64_t matches = job_shown(view) != NONE ? list->page.lines.count : count->matches;
    if (list->search.count && (is_counted || job_shown(view) != NONE))
        text_format(out, "  %s%s match%s", count->is_whole || job_shown(view) != NONE ? "" : "at least ",
                    count_label(matches).text, matches == 1 ? "" : "es");
    text_add(out, list->page.is_cut_short && list->page.lines.count ? ", as far as the search got" : "");
}

const PaneType events_pane = {.prepare = prepare,
                              .draw = draw,
                              .title = title,
                              .handle = handle,
                              .act = act,
                              .click = click,
                              .copy = copy,
                              .forget = forget};
