/* The rows that the histogram and the plot are of, and the groups that the table has. */
#ifndef GPUGANTT_UI_STATE_SCOPE_H
#define GPUGANTT_UI_STATE_SCOPE_H

#include "view.h"

/* Which rows are gathered, and how. */
typedef struct {
    ItemKind kind;
    const char *grouping; /* a stable key; NULL for the kind's own groups */
} Listing;

static inline Listing view_listing(const View *view)
{
    return (Listing){view->choices.listed, view->choices.groupings[view->choices.listed]};
}

/* These three are of the matches. The first use of a grouping is long work. A group may be NONE. */
uint32_t count_groups(Workspace *workspace, Listing listing);
void read_groups(Workspace *workspace, Listing listing, const uint32_t *rows, size_t count, int64_t *groups);
const char *group_name(Workspace *workspace, Listing listing, uint32_t group); /* the trace's string */
bool view_find_groups(View *view); /* does that work; false when it was stopped */

/* The matches of one type, of one group, or of both. With neither, it is all of them. */
typedef struct {
    Listing listing;
    bool has_type, has_group;
    uint32_t type, group;
} Scope;

bool same_scope(Scope a, Scope b);

/* Zeroed, it has followed nothing yet. */
typedef struct {
    Scope scope;
    bool has_scope;
    const char *last_name; /* a stable key, by which a fleeting window keeps to the last one's scope */
} ScopeFollower;

/* To the table's cursor. While something of another kind is selected, it stays. False when it was stopped. */
bool follow_cursor(View *view, ScopeFollower *follower);
void add_scope_name(View *view, Scope scope, Text *out);
Bucket bucket_of_scope(View *view, Scope scope);
bool scope_of_bucket(View *view, const Bucket *bucket, Scope *scope); /* false where this window lacks it */

/* Each of these adds to a vector, in the order of the rows. */
void rows_of_scope(Workspace *workspace, Scope scope, IndexVec *rows);
void old_rows_of_scope(Workspace *workspace, Scope scope,
                       IndexVec *rows); /* the baseline's, by their names */

#endif
