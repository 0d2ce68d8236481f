/* The events view. It holds one page, re-read from the file around wherever the user is. */
#ifndef GPUGANTT_UI_PANES_EVENTS_H
#define GPUGANTT_UI_PANES_EVENTS_H

#include "event_search.h"
#include "pane.h"

typedef struct {
    Nanos time;
    const char *text;
} EventLine;

typedef struct {
    VEC(EventLine) lines;
    Arena text;
    bool is_cut_short;
} EventPage;

typedef struct {
    Text search;
    int shift; /* columns scrolled off the left */

    MatchCount count;
    EventPage page;
    bool is_current;
    Nanos followed; /* the point in time that the page was loaded for */
    Stamps stamps;
    Scroll scroll;
} EventList;

extern const PaneType events_pane;

bool events_search(EventList *list, const char *search, Error *error);
void events_free(EventList *list);

#endif
