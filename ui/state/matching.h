/* Which rows are listed: the filters, the range and the bucket, applied to the window. All may be long work.
 */
#ifndef GPUGANTT_UI_STATE_MATCHING_H
#define GPUGANTT_UI_STATE_MATCHING_H

#include "scope.h"

/* Whether they are found before the first screen, and not just after it. */
static inline bool frames_come_at_once(const Window *window)
{
    enum { MOST_EVENTS = 500000 };
    return !window->is_head && window->trace->events <= MOST_EVENTS;
}

/* Each of these changes nothing when it fails. Where it was stopped, the error's message is empty. */
bool view_set_filter(View *view, const char *filter, Error *error); /* of the listed kind */
bool view_set_range(View *view, Interval range, Error *error);
bool view_choose_frames(View *view, FrameChoices choices, Error *error);
bool view_find_frames(View *view, Error *error);
bool view_set_grouping(View *view, const char *fields, Error *error); /* "" for the kind's own */
bool view_list(View *view, ItemKind kind, Error *error);
/* Applies the choices to a new window. Where that fails, they are dropped. */
bool view_match_again(View *view, Error *error);
/* The selected row, else a matching one that has to do with the selection, such as a frame's job; or NONE. */
uint32_t related_row(const View *view);
/* Unless a match is selected, selects the first from the user's place on, else the last. */
void view_keep_to_matches(View *view);
void view_set_bucket(View *view, Bucket bucket);

/* Whether any listed row fills the column. Before the view has settled, whether the first few do. */
bool view_has_column(View *view, ColumnIndex column);

/* querying.c: runs a query and lists its result; or in a new window, only runs the last one again. */
bool view_ask(View *view, const char *query, Error *error);
bool view_ask_again(View *view, Error *error);

typedef struct {
    Scope scope;
    bool has_values; /* only the rows whose measure is within them */
    ColumnIndex measure;
    Interval values;
    ColumnIndex sort;
    bool is_sorted, descending;
    bool only_largest; /* by the measure */
} RowQuery;

RowQuery query_of_table(View *view); /* what the bucket lets through, in the order of the rows */
/* Replaces `rows` with the matching rows of the listed kind that the query asks for. False when stopped. */
bool view_query(View *view, RowQuery query, IndexVec *rows);

#endif
