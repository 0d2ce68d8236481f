/* Which events the pane is about: a job's or a range's, by a regex; and how many of them match. */
#ifndef GPUGANTT_UI_PANES_EVENT_SEARCH_H
#define GPUGANTT_UI_PANES_EVENT_SEARCH_H

#include "ui/state/view.h"

#include "gpugantt/report/event_rows.h"

enum { EVENTS_BETWEEN_REPORTS = 1024 };

uint32_t job_shown(const View *view); /* NONE where it is the range's */
Interval events_range(const View *view);
EventFilter events_filter(Text *search, const View *view);
void event_filter_free(EventFilter *filter);

typedef struct {
    EventCursor *cursor; /* NULL on failure; the caller closes it before it frees the rest */
    EventPlaces places;
    Recording *around;
} JobEvents;

JobEvents open_job_events(const Window *window, uint32_t job, Task *task, Error *error);
void job_events_free(JobEvents *events);

typedef struct {
    Interval range;
    Nanos until; /* all before it are counted */
    uint64_t matches;
    bool is_begun, is_whole, is_given_up, has_failed;
} MatchCount;

bool counts_these(const MatchCount *count, const View *view);
/* Goes on counting until a key is pressed. False where there was nothing to do. */
bool events_count(MatchCount *count, Text *search, View *view);

#endif
