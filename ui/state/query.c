/* The rows that a table or a histogram lists, from among the matches. */
#include "matching.h"

#include "gpugantt/analysis/stats.h"

#include <assert.h>

RowQuery query_of_table(const View *view)
{
    const Bucket *bucket = &view->choices.bucket;
    if (!bucket->active)
        return (RowQuery){.type = NONE};
    uint32_t type = find_type(listed_rows(view), bucket->type);
    return (RowQuery){.type = type == NONE ? 0 : type,
                      .measure = bucket->measure,
                      .values = type == NONE ? (Interval){0, 0} : bucket->values};
}

typedef struct {
    ItemKind kind;
    RowQuery query;
    IndexVec rows;
} Querying;

static bool pick_sorted_jobs(const JobOrder *order, const Selection *matches, RowQuery query, IndexVec *found)
{
    if (!order->jobs.count || order->column != query.sort || order->descending != query.descending)
        return false;
    VEC_RESERVE(*found, matches->chosen.count + 1);
    VEC_EACH(const uint32_t, job, order->jobs) {
        found->items[found->count] = *job;
        found->count += matches->member.items[*job];
    }
    return true;
}

static void keep_sorted_jobs(JobOrder *order, RowQuery query, const IndexVec *jobs)
{
    VEC_RESERVE(order->jobs, jobs->count);
    memcpy(order->jobs.items, jobs->items, jobs->count * sizeof *jobs->items);
    order->jobs.count = jobs->count;
    order->column = query.sort;
    order->descending = query.descending;
}

static void run_query(Workspace *workspace, void *work)
{
    Querying *querying = work;
    const Selection *matches = &workspace->matches[querying->kind];
    RowQuery query = querying->query;
    Rows rows = rows_of(matches);
    IndexVec *found = &querying->rows;
    bool sorts_jobs = querying->kind == ITEM_JOB && query.is_sorted && query.type == NONE;
    if (sorts_jobs && pick_sorted_jobs(&workspace->job_order, matches, query, found))
        return;
    bool sorts_all = sorts_jobs && matches->chosen.count == rows.kind->count(rows.analysis);
    if (sorts_all)
        VEC_FREE(workspace->job_order.jobs);
    VEC_RESERVE(*found, query.only_largest ? 1 : matches->chosen.count);
    VEC_EACH(const uint32_t, row, matches->chosen) {
        if (query.type != NONE) {
            int64_t value = rows.kind->type(rows.analysis, *row) == query.type
                                ? row_value(rows, *row, query.measure)
                                : UNKNOWN;
            if (value < query.values.begin || value >= query.values.end)
                continue;
            if (query.only_largest) {
                query.values.begin = value + 1;
                found->count = 0;
            }
        }
        found->items[found->count++] = *row;
    }
    if (query.is_sorted)
        sort_rows(rows, found->items, found->count, query.sort, query.descending);
    if (sorts_all)
        keep_sorted_jobs(&workspace->job_order, query, found);
}

static void discard_query(void *work)
{
    VEC_FREE(((Querying *)work)->rows);
    free(work);
}

bool view_query(View *view, RowQuery query, IndexVec *rows)
{
    static const WorkType types[] = {{"Listing", run_query, discard_query},
                                     {"Sorting", run_query, discard_query}};
    assert(!query.only_largest || query.type != NONE);
    VEC_FREE(*rows);
    Querying *querying = allocate(1, sizeof *querying);
    *querying = (Querying){.kind = view->choices.listed, .query = query};
    if (!window_work(&view->window, &view->tasks, &types[query.is_sorted], querying))
        return false;
    *rows = querying->rows;
    free(querying);
    return true;
}
