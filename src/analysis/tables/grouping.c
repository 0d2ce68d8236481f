#include "gpugantt/analysis/grouping.h"

#include "gpugantt/base/sort.h"

static bool parse_key(const RowSchema *kind, StrView word, GroupKey *key, Error *error)
{
    *key = (GroupKey){0};
    if (!is_digit(*word.start) && *word.start != '.')
        return find_column(kind, word, &key->column) || fail_on_column(kind, word, error);
    Text time = {0};
    text_append(&time, word.start, word.length);
    bool is_time = parse_duration(text_string(&time), 0, &key->step) && key->step > 0;
    key->column = NONE;
    VEC_FREE(time);
    return is_time || FAIL(error, "a time needs its unit, as in 1s or 100ms");
}

static bool is_repeated(const Grouping *grouping, GroupKey key)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (grouping->keys[i].column == key.column)
            return true;
    return false;
}

bool grouping_parse(const RowSchema *kind, const char *text, Grouping *grouping, Error *error)
{
    *grouping = (Grouping){0};
    error->column = 0;
    for (const char *at = text; *(at += strspn(at, ", "));) {
        StrView word = {at, strcspn(at, ", ")};
        GroupKey key;
        error->column = (size_t)(at - text);
        if (!parse_key(kind, word, &key, error))
            return false;
        if (is_repeated(grouping, key))
            return FAIL(error, "%s is given twice",
                        key.column == NONE ? "a time" : kind->columns[key.column].name);
        if (grouping->count == MOST_GROUP_KEYS)
            return FAIL(error, "a group has at most %d fields", MOST_GROUP_KEYS);
        grouping->keys[grouping->count++] = key;
        at += word.length;
    }
    return grouping->count > 0 || FAIL(error, "needs fields or a time, such as ctx,1s");
}

Nanos group_start(Rows rows, uint32_t row, Nanos step)
{
    Nanos origin = trace_origin(rows.analysis->trace);
    Nanos since = MAX(rows.kind->when(rows.analysis, row).begin - origin, 0);
    return origin + since / step * step;
}

/* Text with no entity, such as a list of fences, is sorted by a part of it, which would join unlike rows. */
static void number_texts(Rows rows, const IndexVec *indexes, ColumnIndex column, int64_t *keys)
{
    Text text = {0};
    for (size_t i = 0; i < indexes->count; i++) {
        text.count = 0;
        row_text(rows, indexes->items[i], column, &text);
        keys[i] = text.count ? name_entity(rows.analysis,
                                           intern(rows.analysis->trace->strings, text.items, text.count))
                             : UNKNOWN;
    }
    VEC_FREE(text);
}

static void read_keys(Rows rows, const IndexVec *indexes, GroupKey key, int64_t *keys)
{
    if (key.column == NONE)
        for (size_t i = 0; i < indexes->count; i++)
            keys[i] = group_start(rows, indexes->items[i], key.step);
    else if (rows.kind->columns[key.column].kind == KIND_TEXT &&
             rows.kind->entity(rows.analysis, indexes->items[0], key.column) == NONE)
        number_texts(rows, indexes, key.column, keys);
    else
        rows_sort_keys(rows, indexes->items, indexes->count, key.column, keys);
}

/* Divides each group by one more key. They are numbered as they first appear. */
static void divide(uint32_t *group_of, const int64_t *keys, size_t count)
{
    Map groups = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t *group = map_slot(&groups, (uint64_t)keys[i], group_of[i]);
        *group = MIN(*group, (uint32_t)groups.count - 1);
        group_of[i] = *group;
    }
    map_free(&groups);
}

/* Each group's place among them. Stable sorts, from the last key to the first, give their joint order. */
static uint32_t *rank_groups(Rows rows, IndexVec *examples, const Grouping *grouping)
{
    uint32_t *order = reallocate(NULL, examples->count, sizeof *order);
    int64_t *keys = reallocate(NULL, examples->count, sizeof *keys);
    IndexVec ordered = {reallocate(NULL, examples->count, sizeof *order), examples->count, examples->count};
    for (uint32_t i = 0; i < examples->count; i++)
        order[i] = i;
    for (size_t key = grouping->count; key-- > 0;) {
        for (size_t i = 0; i < examples->count; i++)
            ordered.items[i] = examples->items[order[i]];
        read_keys(rows, &ordered, grouping->keys[key], keys);
        sort_indexes(order, keys, examples->count, false);
    }
    for (uint32_t i = 0; i < examples->count; i++)
        ordered.items[order[i]] = i;
    free(order);
    free(keys);
    return ordered.items;
}

uint32_t *number_groups(Rows rows, const IndexVec *indexes, const Grouping *grouping, IndexVec *examples)
{
    size_t count = indexes->count;
    uint32_t *group_of = allocate(count, sizeof *group_of);
    if (count == 0)
        return group_of;
    int64_t *keys = reallocate(NULL, count, sizeof *keys);
    for (size_t i = 0; i < grouping->count; i++) {
        read_keys(rows, indexes, grouping->keys[i], keys);
        divide(group_of, keys, count);
    }
    free(keys);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || group_of[i] == examples->count)
            VEC_PUSH(*examples, indexes->items[i]);
    uint32_t *place_of = rank_groups(rows, examples, grouping);
    for (size_t i = count; i-- > 0;) {
        group_of[i] = place_of[group_of[i]];
        examples->items[group_of[i]] = indexes->items[i];
    }
    free(place_of);
    return group_of;
}

Groups group_rows(Rows rows, const IndexVec *indexes, const Grouping *grouping)
{
    Groups groups = {0};
    size_t count = indexes->count;
    if (count == 0)
        return groups;
    IndexVec examples = {0};
    uint32_t *group_of = number_groups(rows, indexes, grouping, &examples);
    groups.count = (uint32_t)examples.count;
    /* Counted two places up, so that filling leaves each start where it belongs. */
    VEC_COVER(groups.starts, examples.count + 1);
    for (size_t i = 0; i < count; i++)
        groups.starts.items[group_of[i] + 2]++;
    for (size_t i = 2; i < groups.starts.count; i++)
        groups.starts.items[i] += groups.starts.items[i - 1];
    VEC_COVER(groups.rows, count - 1);
    for (size_t i = 0; i < count; i++)
        groups.rows.items[groups.starts.items[group_of[i] + 1]++] = indexes->items[i];
    VEC_FREE(examples);
    free(group_of);
    return groups;
}

void groups_free(Groups *groups)
{
    VEC_FREE(groups->rows);
    VEC_FREE(groups->starts);
    groups->count = 0;
}

static void add_time_label(Text *out, Rows rows, uint32_t row, Nanos step)
{
    Nanos begin = group_start(rows, row, step) - trace_origin(rows.analysis->trace);
    int decimals = 9;
    for (Nanos rest = step; decimals > 0 && rest % 10 == 0; rest /= 10)
        decimals--;
    text_format(out, "%s-%s s", seconds_label(begin, decimals).text,
                seconds_label(saturating_add(begin, step), decimals).text);
}

/* A name says what it is, and a number needs its column's. */
static void add_cell_label(Text *out, Rows rows, uint32_t row, ColumnIndex column)
{
    const ColumnInfo *info = &rows.kind->columns[column];
    const char *alias = rows.kind->alias ? rows.kind->alias(rows.analysis, row, column) : NULL;
    Text cell = {0};
    row_text(rows, row, column, &cell);
    const char *text = text_string(&cell);
    if (alias)
        text_add(out, alias);
    else if (!*text)
        text_format(out, "no %s", info->name);
    else if (info->kind == KIND_TEXT && text[strspn(text, "0123456789")])
        text_add(out, text);
    else
        text_format(out, "%s %s%s", info->name, text, info->kind >= KIND_INSTANT ? " ns" : "");
    VEC_FREE(cell);
}

void add_group_label(Text *out, Rows rows, const Grouping *grouping, uint32_t row)
{
    for (const GroupKey *key = grouping->keys; key < grouping->keys + grouping->count; key++) {
        text_add(out, key == grouping->keys ? "" : ", ");
        if (key->column == NONE)
            add_time_label(out, rows, row, key->step);
        else
            add_cell_label(out, rows, row, key->column);
    }
}
