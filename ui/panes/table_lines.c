#include "table_lines.h"

#include "gpugantt/base/async.h"

/* By ascending keys, whose indexes are the groups' places. Their rows stay where they are. */
static void reorder_groups(TableLines *lines, KeyedVec *order)
{
    sort_keyed(order->items, order->count);
    RowGroup *ordered = reallocate(NULL, lines->groups.capacity, sizeof *ordered);
    for (uint32_t i = 0; i < order->count; i++)
        ordered[i] = lines->groups.items[order->items[i].index];
    free(lines->groups.items);
    lines->groups.items = ordered;
    VEC_FREE(*order);
}

/* Chosen groups are numbered in the order of their fields. */
static void order_unsorted(TableLines *lines, Choices *choices, bool is_chosen)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < lines->groups.count; i++) {
        const RowGroup *group = &lines->groups.items[i];
        uint32_t *rank = is_chosen ? NULL : map_slot(&choices->group_order, key_of_address(group->key), 0);
        if (rank)
            *rank = MIN(*rank, (uint32_t)choices->group_order.count);
        VEC_PUSH(order, (Keyed){rank ? *rank : group->id, i});
    }
    reorder_groups(lines, &order);
}

void lines_order_by_sum(TableLines *lines, bool descending)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < lines->groups.count; i++) {
        int64_t sum = lines->groups.items[i].figures.sum;
        VEC_PUSH(order, (Keyed){!known(sum) ? INT64_MAX : descending ? -sum : sum, i});
    }
    reorder_groups(lines, &order);
}

/* The group of the row at `place`. Places must be asked for in order, from 0. */
static ALWAYS_INLINE uint32_t next_group(View *view, const IndexVec *order, size_t place,
                                         int64_t batch[ROW_BATCH])
{
    if (place % ROW_BATCH == 0)
        read_groups(view->window.workspace, view_listing(view), order->items + place,
                    MIN(order->count - place, ROW_BATCH), batch);
    return (uint32_t)batch[place % ROW_BATCH];
}

static void *find_loads(void *window)
{
    window_loads(window);
    return NULL;
}

/* Groups come in the order of their first rows, so sorting by a duration puts the slowest row at the top. */
void lines_group(TableLines *lines, View *view, bool is_sorted)
{
    Rows rows = listed_rows(view);
    Listing listing = view_listing(view);
    /* By id + 1: first the group's size, and then where its next row goes. */
    uint32_t *counts = allocate(count_groups(view->window.workspace, listing) + 1, sizeof *counts);
    const IndexVec order = lines->rows;
    bool needs_loads =
        listing.kind == ITEM_JOB && !listing.grouping && !view->window.loads.contexts; /* for the headings */
    AsyncCall beside = needs_loads ? async_call(find_loads, &view->window) : (AsyncCall){0};
    int64_t batch[ROW_BATCH];
    for (size_t i = 0; i < order.count; i++) {
        uint32_t id = next_group(view, &order, i, batch);
        if (counts[id + 1]++ == 0)
            VEC_PUSH(lines->groups, (RowGroup){.id = id});
    }
    size_t first = 0;
    VEC_EACH(RowGroup, group, lines->groups) {
        group->key = intern_format(view->choices.keys, "%s %s", rows.kind->noun,
                                   group_name(view->window.workspace, listing, group->id));
        group->first = first;
        group->count = counts[group->id + 1];
        counts[group->id + 1] = (uint32_t)first;
        first += group->count;
    }
    uint32_t *grouped = lines->rows.items = reallocate(NULL, order.capacity, sizeof *grouped);
    for (size_t i = 0; i < order.count; i++)
        grouped[counts[next_group(view, &order, i, batch) + 1]++] = order.items[i];
    free(order.items);
    free(counts);
    if ((view->is_fleeting || listing.grouping) && !is_sorted)
        order_unsorted(lines, &view->choices, listing.grouping != NULL);
    async_join(beside);
}

/* It takes the lines along, since work that is stopped goes on for a while. */
typedef struct {
    ItemKind kind;
    ColumnIndex measure;
    TableLines lines;
} Measuring;

static void measure_groups(Workspace *workspace, void *work)
{
    Measuring *measuring = work;
    Rows rows = rows_in(workspace->analysis, measuring->kind);
    ColumnIndex measure = measuring->measure;
    Int64Vec values = {0};
    if (measure != NONE) /* a sorted table's order would miss the cache at every row */
        rows_keep_column(rows, measure);
    VEC_EACH(RowGroup, group, measuring->lines.groups) {
        if (measure != NONE)
            gather(rows, measuring->lines.rows.items + group->first, group->count, measure, &values);
        group->figures =
            figures_of(measure == NONE ? KIND_NUMBER : rows.kind->columns[measure].kind, &values);
    }
    VEC_FREE(values);
}

static void discard_measuring(void *work)
{
    lines_free(&((Measuring *)work)->lines);
    free(work);
}

bool lines_measure(TableLines *lines, View *view)
{
    static const WorkType type = {"Computing the groups", measure_groups, discard_measuring};
    Measuring *measuring = allocate(1, sizeof *measuring);
    *measuring = (Measuring){view->choices.listed, listed_measure(view), *lines};
    *lines = (TableLines){0};
    if (!window_work(&view->window, &view->tasks, &type, measuring))
        return false;
    *lines = measuring->lines;
    free(measuring);
    return true;
}

void lines_take_figures(TableLines *lines, const TableLines *before)
{
    Map places = {0};
    for (uint32_t place = 0; place < before->groups.count; place++)
        map_put(&places, before->groups.items[place].id, 0, place);
    VEC_EACH(RowGroup, group, lines->groups)
        group->figures = before->groups.items[map_get(&places, group->id, 0)].figures;
    map_free(&places);
}

void lines_count(TableLines *lines, const Choices *choices)
{
    lines->count = lines->groups.count ? 0 : lines->rows.count;
    VEC_EACH(RowGroup, group, lines->groups) {
        group->is_folded = group_is_folded(choices, group->key) && !choices->bucket.active;
        group->line = (int64_t)lines->count;
        lines->count += 1 + (group->is_folded ? 0 : group->count);
    }
}

void lines_free(TableLines *lines)
{
    VEC_FREE(lines->rows);
    VEC_FREE(lines->groups);
    lines->count = 0;
}

const RowGroup *group_at(const TableLines *lines, size_t line)
{
    size_t begun = VEC_COUNT_BELOW(lines->groups, (int64_t)line + 1);
    return begun ? &lines->groups.items[begun - 1] : NULL;
}

uint32_t row_at(const TableLines *lines, size_t line)
{
    const RowGroup *group = group_at(lines, line);
    if (line >= lines->count || (group && line == (size_t)group->line))
        return NONE;
    return lines->rows.items[group ? group->first + (line - (size_t)group->line - 1) : line];
}

bool find_line(const TableLines *lines, uint32_t row, size_t *line)
{
    size_t at = 0;
    while (at < lines->rows.count && lines->rows.items[at] != row)
        at++;
    if (at == lines->rows.count)
        return false;
    *line = at;
    VEC_EACH(const RowGroup, group, lines->groups)
        if (at >= group->first && at < group->first + group->count)
            *line = (size_t)group->line + (group->is_folded ? 0 : 1 + at - group->first);
    return true;
}
