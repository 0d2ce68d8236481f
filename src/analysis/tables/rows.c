#include "analysis/indexes.h"
#include "gpugantt/analysis/result_rows.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/analysis/table_indexes.h"
#include "gpugantt/base/sort.h"

void selection_free(Selection *selection)
{
    VEC_FREE(selection->chosen);
    VEC_FREE(selection->member);
}

void table_indexes_free(TableIndexes *indexes)
{
    VEC_FREE(indexes->stage_self_times);
    VEC_FREE(indexes->counter_starts);
    sql_result_release(indexes->result);
}

void rows_read(Rows rows, Facet facet, ColumnIndex column, const uint32_t *indexes, size_t count,
               int64_t *out)
{
    const RowSchema *kind = rows.kind;
    if (kind->read)
        kind->read(rows.analysis, facet, column, indexes, count, out);
    for (size_t i = 0; !kind->read && i < count; i++)
        out[i] = facet == FACET_VALUE    ? kind->value(rows.analysis, indexes[i], column)
                 : facet == FACET_ENTITY ? kind->entity(rows.analysis, indexes[i], column)
                 : facet == FACET_TYPE   ? kind->type(rows.analysis, indexes[i])
                                         : kind->group(rows.analysis, indexes[i]);
}

void row_text(Rows rows, uint32_t row, ColumnIndex column, Text *out)
{
    if (rows.kind->text(rows.analysis, row, column, out))
        return;
    int64_t value = row_value(rows, row, column);
    if (known(value) && rows.kind->columns[column].kind == KIND_REAL)
        text_add_real(out, real_of_key(value));
    else if (known(value))
        text_add_signed(out, value);
}

void add_column_heading(Text *out, const ColumnInfo *info)
{
    text_add(out, info->heading ? info->heading : info->name);
    text_add(out, !info->heading && info->kind >= KIND_INSTANT ? "_ns" : "");
}

Label value_label(ColumnKind kind, int64_t value)
{
    if (kind == KIND_DURATION || !known(value))
        return duration_label(value);
    if (kind == KIND_NUMBER && value >= 0 && value < 1000000)
        return count_label((uint64_t)value);
    return real_label(kind == KIND_REAL ? real_of_key(value) : (double)value);
}

bool find_column(const RowSchema *kind, StrView name, ColumnIndex *column)
{
    bool in_nanos = name.length > 3 && memcmp(name.start + name.length - 3, "_ns", 3) == 0;
    name.length -= in_nanos ? 3 : 0;
    for (*column = 0; *column < kind->column_count; ++*column) {
        const ColumnInfo *info = &kind->columns[*column];
        if (str_is(name, info->name) && (!in_nanos || info->kind >= KIND_INSTANT))
            return true;
    }
    return false;
}

bool fail_on_column(const RowSchema *kind, StrView name, Error *error)
{
    Text list = {0};
    for (ColumnIndex column = 0; column < kind->column_count; column++) {
        text_separate(&list, " ");
        text_add(&list, kind->columns[column].name);
    }
    error_set(error, "no field '%.*s'; the fields are: %s", (int)MIN(name.length, 40), name.start,
              text_string(&list));
    VEC_FREE(list);
    return false;
}

bool rows_fill_column(Rows rows, ColumnIndex column)
{
    uint32_t count = rows.kind->count(rows.analysis);
    Text text = {0};
    bool filled = false;
    for (uint32_t row = 0; row < count && !filled; row++) {
        if (rows.kind->columns[column].kind == KIND_TEXT) {
            row_text(rows, row, column, &text);
            filled = text.count > 0;
        } else {
            int64_t value = row_value(rows, row, column);
            filled = known(value) && value != 0;
        }
    }
    VEC_FREE(text);
    return filled;
}

typedef struct {
    const char *text;
    uint32_t entity;
} NamedEntity;

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const NamedEntity *)a)->text, ((const NamedEntity *)b)->text);
}

/* Turns each entity into its text's place in the order of names, from 1; UNKNOWN for an empty one. */
static void rank_entities(Rows rows, const uint32_t *indexes, size_t count, ColumnIndex column, int64_t *keys)
{
    Int64Vec ranks = {0};
    VEC_COVER(ranks, 0);
    VEC(NamedEntity) names = {0};
    Text text = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t entity = (uint32_t)keys[i];
        VEC_COVER(ranks, entity);
        if (ranks.items[entity])
            continue;
        ranks.items[entity] = 1;
        text.count = 0;
        row_text(rows, indexes[i], column, &text);
        VEC_PUSH(names, (NamedEntity){intern(rows.analysis->trace->strings, text_string(&text), text.count),
                                      entity});
    }
    VEC_SORT(names, compare_names);
    for (uint32_t i = 0, rank = 0; i < names.count; i++) {
        rank += i == 0 || names.items[i].text != names.items[i - 1].text;
        ranks.items[names.items[i].entity] = *names.items[i].text ? rank : UNKNOWN;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = ranks.items[keys[i]];
    VEC_FREE(names);
    VEC_FREE(text);
    VEC_FREE(ranks);
}

void rows_sort_keys(Rows rows, const uint32_t *indexes, size_t count, ColumnIndex column, int64_t *keys)
{
    bool by_name = count && rows.kind->entity(rows.analysis, indexes[0], column) != NONE;
    rows_read(rows, by_name ? FACET_ENTITY : FACET_VALUE, column, indexes, count, keys);
    if (by_name)
        rank_entities(rows, indexes, count, column, keys);
}

void sort_rows(Rows rows, uint32_t *indexes, size_t count, ColumnIndex column, bool descending)
{
    int64_t *keys = reallocate(NULL, count, sizeof *keys);
    rows_sort_keys(rows, indexes, count, column, keys);
    sort_indexes(indexes, keys, count, descending);
    free(keys);
}

void percentile_cache_forget(PercentileCache *cache, const RowSchema *kind)
{
    size_t count = 0;
    VEC_EACH(Percentiles, each, cache->kept)
        if (each->kind == kind)
            VEC_FREE(each->by_type);
        else
            cache->kept.items[count++] = *each;
    cache->kept.count = count;
}

void percentile_cache_free(PercentileCache *cache)
{
    VEC_EACH(Percentiles, each, cache->kept)
        VEC_FREE(each->by_type);
    VEC_FREE(cache->kept);
}

static Int64Vec percentiles_by_type(Rows rows, ColumnIndex column, uint32_t percentile)
{
    const Trace *trace = rows.analysis->trace;
    uint32_t types = rows.kind->type_count(rows.analysis);
    uint32_t count = rows.kind->count(rows.analysis);
    Int64Vec *values = allocate(types, sizeof *values);
    uint32_t batch[ROW_BATCH];
    int64_t cells[ROW_BATCH];
    int64_t types_of[ROW_BATCH];
    for (uint32_t first = 0; first < count; first += ROW_BATCH) {
        uint32_t size = 0;
        for (uint32_t row = first; row < MIN(first + ROW_BATCH, count); row++)
            if (!trace_is_window(trace) || row_is_in_range(rows, row, trace->window))
                batch[size++] = row;
        rows_read(rows, FACET_VALUE, column, batch, size, cells);
        rows_read(rows, FACET_TYPE, 0, batch, size, types_of);
        for (uint32_t i = 0; i < size; i++)
            if (known(cells[i]))
                VEC_PUSH(values[types_of[i]], cells[i]);
    }
    Int64Vec by_type = {0};
    VEC_RESERVE(by_type, types);
    for (size_t type = 0; type < types; type++) {
        VEC_PUSH(by_type, unsorted_percentile(&values[type], percentile));
        VEC_FREE(values[type]);
    }
    free(values);
    return by_type;
}

int64_t rows_percentile(Rows rows, uint32_t type, ColumnIndex column, uint32_t percentile)
{
    PercentileCache *cache = &rows.analysis->indexes->percentiles;
    VEC_EACH(const Percentiles, each, cache->kept)
        if (each->kind == rows.kind && each->column == column && each->percentile == percentile)
            return each->by_type.items[type];
    Int64Vec by_type = percentiles_by_type(rows, column, percentile);
    VEC_PUSH(cache->kept, (Percentiles){rows.kind, column, percentile, by_type});
    return by_type.items[type];
}

uint32_t name_entity(Analysis *analysis, const char *interned)
{
    uint32_t *entity = map_slot(&analysis->indexes->name_entities, key_of_address(interned), 0);
    if (*entity == NONE)
        *entity = (uint32_t)analysis->indexes->name_entities.count - 1;
    return *entity;
}
