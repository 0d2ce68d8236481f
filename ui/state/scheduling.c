#include "scheduling.h"

#include "gpugantt/session/schedule_read.h"

/* In events of all kinds. The least is a few milliseconds' work, and the most about a tenth of a second's. */
enum { LEAST_READ = 60000, MOST_READ = 1000000 };

typedef struct {
    const Recording *recording;
    Interval range;
    Task *task;
    Schedule *schedule;
    bool is_read;
} Reading;

static bool goes_on(void *context, Nanos reached)
{
    const Reading *reading = context;
    Interval range = interval_overlap(reading->range, reading->recording->trace.range);
    return task_goes_on(reading->task, (uint64_t)MAX(reached - range.begin, 0),
                        (uint64_t)interval_length(range));
}

static void read_schedule(Task *task, void *work)
{
    Reading *reading = work;
    reading->task = task;
    reading->is_read = schedule_read(reading->recording, reading->range, (ScheduleProgress){goes_on, reading},
                                     reading->schedule);
}

static bool replace_schedule(View *view, Interval range)
{
    static const TaskType type = {"Reading the scheduling", read_schedule, NULL};
    Window *window = &view->window;
    Reading reading = {
        .recording = window->recording, .range = range, .schedule = allocate(1, sizeof(Schedule))};
    bool finished = task_run(&view->tasks, &type, &reading);
    if (!reading.is_read) {
        free(reading.schedule);
        window->schedule_is_gone = finished;
        if (finished)
            say_error(view, "The trace has changed since it was read. R reads it again.");
        return false;
    }
    window_take_schedule(window, reading.schedule, range.begin == ALL_TIME.begin);
    view->stamps.lanes++;
    view_refresh_selection(view);
    view_find_marks(view);
    return true;
}

static Interval widened(Interval when, Nanos margin)
{
    return (Interval){time_shifted(when.begin, -margin), time_shifted(when.end, margin)};
}

static Nanos time_of_events(const Window *window, uint64_t events)
{
    return scale(interval_length(window->trace->range), events, MAX(window->trace->events, 1));
}

bool schedule_is_quick(const Window *window, Interval when)
{
    return !window->schedule_is_gone && interval_length(when) <= time_of_events(window, MOST_READ) / 3;
}

/* A thread's state is unknown until its first event, so what is needed starts well before what is shown. */
bool view_schedule_around(View *view, Interval when)
{
    const Window *window = &view->window;
    Nanos margin = MAX(interval_length(when), time_of_events(window, LEAST_READ) / 2);
    return !view->tasks.abandoned.count && schedule_is_quick(window, when) &&
           !schedule_covers(window, widened(when, margin / 3)) &&
           replace_schedule(view, widened(when, margin));
}

bool view_schedule_all(View *view)
{
    return view->window.has_whole_schedule ||
           (tasks_await_abandoned(&view->tasks) && replace_schedule(view, ALL_TIME));
}
