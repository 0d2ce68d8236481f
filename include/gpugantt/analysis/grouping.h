/* Rows gathered by any of their columns, or by time. */
#ifndef GPUGANTT_ANALYSIS_GROUPING_H
#define GPUGANTT_ANALYSIS_GROUPING_H

#include "gpugantt/analysis/stats.h"

enum { MOST_GROUP_KEYS = 8 };

typedef struct {
    ColumnIndex column; /* NONE for time */
    Nanos step;         /* of time: a row falls where it starts, and steps count from the trace's start */
} GroupKey;

typedef struct {
    GroupKey keys[MOST_GROUP_KEYS];
    size_t count;
} Grouping;

bool grouping_parse(const RowSchema *kind, const char *text, Grouping *grouping,
                    Error *error); /* "ctx,1s"; sets error->column */

/* Those of group g are rows[starts[g]] up to rows[starts[g + 1]], in the order that they were given. */
typedef struct {
    IndexVec rows, starts;
    uint32_t count;
} Groups;

Groups group_rows(Rows rows, const IndexVec *indexes, const Grouping *grouping); /* in the keys' order */
/* The same as each index's group, which the caller frees. The empty `examples` gets each group's first row.
 */
uint32_t *number_groups(Rows rows, const IndexVec *indexes, const Grouping *grouping, IndexVec *examples);
void groups_free(Groups *groups);

static inline IndexVec group_members(const Groups *groups, uint32_t group) /* borrowed */
{
    return (IndexVec){groups->rows.items + groups->starts.items[group],
                      groups->starts.items[group + 1] - groups->starts.items[group], 0};
}

/* Of any row of a group. */
Nanos group_start(Rows rows, uint32_t row, Nanos step);                             /* on the trace's clock */
void add_group_label(Text *out, Rows rows, const Grouping *grouping, uint32_t row); /* "ctx 7, 2-3 s" */

#endif
