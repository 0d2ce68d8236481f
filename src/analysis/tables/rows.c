#include "analysis/indexes.h"
#include "gpugantt/analysis/result_rows.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/analysis/table_indexes.h"
#include "gpugantt/base/sort.h"

/* A kept column has half the size, since few durations are over two seconds. The others are read again. */
enum { KEPT_UNKNOWN = INT32_MIN, KEPT_ELSEWHERE };

void selection_free(Selection *selection)
{
    VEC_FREE(selection->chosen);
    VEC_FREE(selection->member);
}

void table_indexes_free(TableIndexes *indexes)
{
    VEC_FREE(indexes->stage_self_times);
    VEC_FREE(indexes->counter_starts);
    VEC_FREE(indexes->span_sweeps);
    sql_result_release(indexes->result);
}

void rows_read(Rows rows, Facet facet, ColumnIndex column, const uint32_t *indexes, size_t count,
               int64_t *out)
{
    const RowSchema *kind = rows.kind;
    const ValueCache *cache = &rows.analysis->indexes->percentiles;
    if (facet == FACET_VALUE && cache->kind == kind && cache->column == column) {
        for (size_t i = 0; i < count; i++) {
            int32_t cell = cache->cells.items[indexes[i]];
            out[i] = cell == KEPT_ELSEWHERE ? row_value(rows, indexes[i], column)
                     : cell == KEPT_UNKNOWN ? UNKNOWN
                                            : cell;
        }
        return;
    }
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

static bool cell_is_filled(Rows rows, uint32_t row, ColumnIndex column, Text *scratch)
{
    if (rows.kind->columns[column].kind != KIND_TEXT) {
        int64_t value = row_value(rows, row, column);
        return known(value) && value != 0;
    }
    scratch->count = 0;
    row_text(rows, row, column, scratch);
    return scratch->count > 0;
}

/* Row by row, since one computation may give several of a row's cells. */
uint64_t rows_filled_columns(Rows rows, uint64_t wanted)
{
    uint32_t count = rows.kind->count(rows.analysis);
    uint64_t empty = wanted;
    Text scratch = {0};
    for (uint32_t row = 0; row < count && empty; row++)
        for (uint64_t rest = empty; rest; rest &= rest - 1) {
            ColumnIndex column = (ColumnIndex)__builtin_ctzll(rest);
            empty ^= (uint64_t)cell_is_filled(rows, row, column, &scratch) << column;
        }
    VEC_FREE(scratch);
    return wanted ^ empty;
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

void value_cache_forget(ValueCache *cache, const RowSchema *kind)
{
    size_t count = 0;
    VEC_EACH(Percentiles, each, cache->kept)
        if (each->kind == kind)
            VEC_FREE(each->by_type);
        else
            cache->kept.items[count++] = *each;
    cache->kept.count = count;
    cache->kind = cache->kind == kind ? NULL : cache->kind;
}

void value_cache_free(ValueCache *cache)
{
    VEC_EACH(Percentiles, each, cache->kept)
        VEC_FREE(each->by_type);
    VEC_FREE(cache->kept);
    VEC_FREE(cache->cells);
}

void rows_keep_column(Rows rows, ColumnIndex column)
{
    enum { PART_ROWS = 1 << 16 }; /* enough for a kind to read them on two threads */
    ValueCache *cache = &rows.analysis->indexes->percentiles;
    if (cache->kind == rows.kind && cache->column == column)
        return;
    uint32_t count = rows.kind->count(rows.analysis);
    uint32_t *part = reallocate(NULL, MIN(count, PART_ROWS), sizeof *part);
    int64_t *values = reallocate(NULL, MIN(count, PART_ROWS), sizeof *values);
    cache->kind = NULL;
    VEC_RESERVE(cache->cells, count);
    for (uint32_t first = 0; first < count; first += PART_ROWS) {
        uint32_t size = MIN(count - first, PART_ROWS);
        for (uint32_t i = 0; i < size; i++)
            part[i] = first + i;
        rows_read(rows, FACET_VALUE, column, part, size, values);
        for (uint32_t i = 0; i < size; i++)
            cache->cells.items[first + i] = values[i] > KEPT_ELSEWHERE && values[i] <= INT32_MAX
                                                ? (int32_t)values[i]
                                            : known(values[i]) ? KEPT_ELSEWHERE
                                                               : KEPT_UNKNOWN;
    }
    cache->kind = rows.kind;
    cache->column = column;
    free(part);
    free(values);
}

/* The rows from `first` on, without those in a window's margins. Returns how many. */
static size_t read_batch(Rows rows, uint32_t first, uint32_t batch[ROW_BATCH], int64_t types[ROW_BATCH])
{
    const Trace *trace = rows.analysis->trace;
    uint32_t end = MIN(first + ROW_BATCH, rows.kind->count(rows.analysis));
    bool has_margins = trace_is_window(trace);
    size_t size = 0;
    for (uint32_t row = first; row < end; row++)
        if (!has_margins || row_is_in_range(rows, row, trace->window))
            batch[size++] = row;
    rows_read(rows, FACET_TYPE, 0, batch, size, types);
    return size;
}

/* The types are counted first, since vectors that grow would spend most of the time on page faults. */
static Int64Vec percentiles_by_type(Rows rows, ColumnIndex column, uint32_t percentile)
{
    uint32_t type_count = rows.kind->type_count(rows.analysis);
    uint32_t count = rows.kind->count(rows.analysis);
    Int64Vec *values = allocate(type_count, sizeof *values); /* parts of `all` */
    int64_t *all = reallocate(NULL, count, sizeof *all);
    uint32_t batch[ROW_BATCH];
    int64_t cells[ROW_BATCH];
    int64_t types[ROW_BATCH];
    for (uint32_t first = 0; first < count; first += ROW_BATCH)
        for (size_t i = read_batch(rows, first, batch, types); i-- > 0;)
            values[types[i]].capacity++;
    for (size_t type = 0, used = 0; type < type_count; used += values[type++].capacity)
        values[type].items = all + used;
    for (uint32_t first = 0; first < count; first += ROW_BATCH) {
        size_t size = read_batch(rows, first, batch, types);
        rows_read(rows, FACET_VALUE, column, batch, size, cells);
        for (size_t i = 0; i < size; i++)
            if (known(cells[i]))
                values[types[i]].items[values[types[i]].count++] = cells[i];
    }
    Int64Vec by_type = {0};
    VEC_RESERVE(by_type, type_count);
    for (size_t type = 0; type < type_count; type++)
        VEC_PUSH(by_type, unsorted_percentile(&values[type], percentile));
    free(all);
    free(values);
    return by_type;
}

int64_t rows_percentile(Rows rows, uint32_t type, ColumnIndex column, uint32_t percentile)
{
    ValueCache *cache = &rows.analysis->indexes->percentiles;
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
