#include "table_lines.h"

#include "gpugantt/base/async.h"

static void order_as_first_seen(TableLines *lines, Choices *choices, uint32_t *place_of)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < lines->groups.count; i++) {
        uint32_t *rank = map_slot(&choices->group_order, key_of_address(lines->groups.items[i].key), 0);
        *rank = MIN(*rank, (uint32_t)choices->group_order.count);
        VEC_PUSH(order, (Keyed){*rank, i});
    }
    sort_keyed(order.items, order.count);
    RowGroup *ordered = reallocate(NULL, lines->groups.capacity, sizeof *ordered);
    for (uint32_t i = 0; i < order.count; i++) {
        ordered[i] = lines->groups.items[order.items[i].index];
        place_of[ordered[i].id + 1] = i + 1;
    }
    free(lines->groups.items);
    lines->groups.items = ordered;
    VEC_FREE(order);
}

/* The group of the row at `place`. Places must be asked for in order, from 0. */
static uint32_t next_group(Rows rows, const IndexVec *order, size_t place, int64_t batch[ROW_BATCH])
{
    if (place % ROW_BATCH == 0)
        rows_read(rows, FACET_GROUP, 0, order->items + place, MIN(order->count - place, ROW_BATCH), batch);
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
    uint32_t *place_of = allocate(rows.kind->group_count(rows.analysis) + 1, sizeof *place_of); /* each + 1 */
    bool needs_loads =
        view->choices.listed == ITEM_JOB && !view->window.loads.contexts; /* for the headings */
    AsyncCall beside = needs_loads ? async_call(find_loads, &view->window) : (AsyncCall){0};
    int64_t batch[ROW_BATCH];
    for (size_t i = 0; i < lines->rows.count; i++) {
        uint32_t id = next_group(rows, &lines->rows, i, batch);
        if (place_of[id + 1] == 0) {
            const char *key = intern_format(view->choices.keys, "%s %s", rows.kind->noun,
                                            rows.kind->group_label(rows.analysis, id));
            VEC_PUSH(lines->groups, (RowGroup){.id = id, .key = key});
            place_of[id + 1] = (uint32_t)lines->groups.count;
        }
        lines->groups.items[place_of[id + 1] - 1].count++;
    }
    if (view->is_fleeting && !is_sorted)
        order_as_first_seen(lines, &view->choices, place_of);
    size_t first = 0;
    VEC_EACH(RowGroup, group, lines->groups) {
        group->first = first;
        first += group->count;
        group->count = 0;
    }
    uint32_t *grouped = reallocate(NULL, lines->rows.capacity, sizeof *grouped);
    for (size_t i = 0; i < lines->rows.count; i++) {
        RowGroup *group = &lines->groups.items[place_of[next_group(rows, &lines->rows, i, batch) + 1] - 1];
        grouped[group->first + group->count++] = lines->rows.items[i];
    }
    free(lines->rows.items);
    lines->rows.items = grouped;
    free(place_of);
    async_join(beside);
}

void lines_count(TableLines *lines, const Map *folded)
{
    lines->count = lines->groups.count ? 0 : lines->rows.count;
    VEC_EACH(RowGroup, group, lines->groups) {
        group->is_folded = key_is_in(folded, group->key);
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
