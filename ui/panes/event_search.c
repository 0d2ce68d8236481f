#include "event_search.h"

JobEvents open_job_events(const Window *window, uint32_t job, Task *task, Error *error)
{
    JobEvents events = {0};
    const Recording *recording = window->recording;
    /* A large trace does not remember which events made each job, so the few around this one are linked
     * again. */
    if (!window->load->keep_origins) {
        ItemKey key = job_items.key(window, job_item(job));
        LoadOptions options = *window->load;
        options.keep_origins = true;
        options.capture.progress = report_to_task;
        options.capture.progress_context = task;
        recording = events.around =
            recording_load_window(recording, (Interval){key.when.begin, key.when.end + 1}, &options, error);
        job = recording ? find_job_in(&recording->trace, key) : NONE;
    }
    if (job != NONE) {
        events.places = places_of_job(&recording->trace, job);
        events.cursor = events_open_at(recording->capture, events.places.items, events.places.count);
    } else if (recording) {
        error_set(error, "The events of this job could not be found again; 7 lists those around it.");
    }
    return events;
}

void job_events_free(JobEvents *events)
{
    VEC_FREE(events->places);
    recording_free(events->around);
}

uint32_t job_shown(const View *view)
{
    return view->arrangement.events_of_selection ? view_job(view) : NONE;
}

EventFilter events_filter(Text *search, const View *view)
{
    Error never; /* it was compiled when it was typed */
    return (EventFilter){search->count ? pattern_compile(text_string(search), &never) : NULL,
                         .origin = view->window.origin};
}

void event_filter_free(EventFilter *filter)
{
    pattern_free(filter->pattern);
    VEC_FREE(filter->line);
}

Interval events_range(const View *view)
{
    Interval span = view->window.trace->range;
    return interval_overlap(view->choices.range, (Interval){span.begin, span.end + 1});
}

typedef struct {
    const Window *window;
    EventFilter filter;
    MatchCount *count;
} Counting;

/* It stops between two instants, so that it can go on from there. */
static void count_matches(Task *task, void *work)
{
    Counting *counting = work;
    MatchCount *count = counting->count;
    EventCursor *cursor =
        events_open(counting->window->recording->capture, (Interval){count->until, count->range.end});
    bool goes_on = true;
    Event event;
    for (size_t seen = 1; (count->is_whole = !events_next(cursor, &event)) == false; seen++) {
        if (!goes_on && event.time > count->until)
            break;
        count->until = event.time;
        count->matches += event_matches(&event, &counting->filter);
        if (seen % EVENTS_BETWEEN_REPORTS == 0)
            goes_on = task_goes_on(task, (uint64_t)(event.time - count->range.begin),
                                   (uint64_t)interval_length(count->range));
    }
    count->until++;
    count->has_failed = events_changed_file(cursor) || !pattern_check(counting->filter.pattern, &(Error){0});
    events_close(cursor);
}

bool counts_these(const MatchCount *count, const View *view)
{
    Interval range = events_range(view);
    return count->is_begun && memcmp(&count->range, &range, sizeof range) == 0;
}

static bool is_any_key(int key)
{
    (void)key;
    return true;
}

bool events_count(MatchCount *count, Text *search, View *view)
{
    static const TaskType type = {"Counting the matches", count_matches, NULL};
    if (!counts_these(count, view))
        *count = (MatchCount){events_range(view), events_range(view).begin, .is_begun = true};
    if (view->layout.panes[PANE_EVENTS].height == 0 || !search->count || job_shown(view) != NONE ||
        count->is_whole || count->is_given_up || view->tasks.stopped)
        return false;
    Counting counting = {&view->window, events_filter(search, view), count};
    view->tasks.supersedes = is_any_key;
    task_run(&view->tasks, &type, &counting);
    view->tasks.supersedes = NULL;
    count->is_given_up = view->tasks.stopped != NULL;
    event_filter_free(&counting.filter);
    return true;
}
