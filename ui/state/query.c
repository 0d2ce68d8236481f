/* The rows that a table or a histogram lists, from among the matches. */
#include "matching.h"

#include "gpugantt/analysis/stats.h"

#include <assert.h>

RowQuery query_of_table(View *view)
{
    const Bucket *bucket = &view->choices.bucket;
    RowQuery query = {
        .scope.listing = view_listing(view), .has_values = bucket->active, .measure = bucket->measure};
    if (bucket->active && scope_of_bucket(view, bucket, &query.scope))
        query.values = bucket->values;
    return query;
}

typedef struct {
    RowQuery query;
    IndexVec rows;
} Querying;

static bool pick_sorted_jobs(const JobOrder *order, const Selection *matches, RowQuery query, IndexVec *found)
{
    if (!order->jobs.count || order->column != query.sort || order->descending != query.descending)
        return false;
    VEC_RESERVE(*found, matches->chosen.count + 1);
    const uint8_t *member = matches->member.items;
    uint32_t *next = found->items;
    VEC_EACH(const uint32_t, job, order->jobs) {
        *next = *job;
        next += member[*job];
    }
    found->count = matches->chosen.count;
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

static void keep_within(Rows rows, RowQuery query, IndexVec *found)
{
    size_t kept = 0;
    VEC_EACH(const uint32_t, row, *found) {
        int64_t value = row_value(rows, *row, query.measure);
        if (value < query.values.begin || value >= query.values.end)
            continue;
        if (query.only_largest) {
            query.values.begin = value + 1;
            kept = 0;
        }
        found->items[kept++] = *row;
    }
    found->count = kept;
}

static void run_query(Workspace *workspace, void *work)
{
    Querying *querying = work;
    RowQuery query = querying->query;
    const Selection *matches = &workspace->matches[query.scope.listing.kind];
    Rows rows = rows_of(matches);
    IndexVec *found = &querying->rows;
    bool sorts_jobs = query.scope.listing.kind == ITEM_JOB && query.is_sorted && !query.has_values;
    if (sorts_jobs && pick_sorted_jobs(&workspace->job_order, matches, query, found))
        return;
    bool sorts_all = sorts_jobs && matches->chosen.count == rows.kind->count(rows.analysis);
    if (sorts_all)
        VEC_FREE(workspace->job_order.jobs);
    rows_of_scope(workspace, query.scope, found);
    if (query.has_values)
        keep_within(rows, query, found);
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
    assert(query.has_values || (!query.only_largest && !query.scope.has_type && !query.scope.has_group));
    Querying *querying = allocate(1, sizeof *querying);
    *querying = (Querying){query, *rows};
    querying->rows.count = 0;
    *rows = (IndexVec){0};
    if (!window_work(&view->window, &view->tasks, &types[query.is_sorted], querying))
        return false;
    *rows = querying->rows;
    free(querying);
    return true;
}
