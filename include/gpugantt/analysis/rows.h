/*
 * Anything with columns: jobs, spans, threads. A kind of row says how to read its cells; filtering, sorting,
 * statistics, budgets, CSV and the screen's table are written once, on top of that.
 */
#ifndef GPUGANTT_ANALYSIS_ROWS_H
#define GPUGANTT_ANALYSIS_ROWS_H

#include "gpugantt/base/error.h"
#include "gpugantt/base/real.h"

typedef struct Analysis Analysis;

typedef uint32_t ColumnIndex;

/* The value of a real is its key: see real.h. */
typedef enum { KIND_NUMBER, KIND_TEXT, KIND_REAL, KIND_INSTANT, KIND_DURATION } ColumnKind;

typedef struct {
    const char *name; /* without "_ns" */
    ColumnKind kind;
    bool searched;       /* a pattern with no field is tried on it */
    bool is_list;        /* of words, and equal to any of them */
    const char *heading; /* in CSV, where its text is the cell; NULL where it follows from the name */
} ColumnInfo;

void add_column_heading(Text *out, const ColumnInfo *info);
Label value_label(ColumnKind kind, int64_t value); /* to three digits; not for text or instants */

/* Which of a kind's functions to apply to many rows. The last two take no column. */
typedef enum { FACET_VALUE, FACET_ENTITY, FACET_TYPE, FACET_GROUP } Facet;

/* So many rows stay in the cache from one facet's reading to the next. */
enum { ROW_BATCH = 256 };

/* Rows are numbered from 0. The functions that take no row describe them all. */
typedef struct {
    const char *noun;     /* "job" */
    const char *row_noun; /* what is counted, where that is something else; see row_noun() */
    const ColumnInfo *columns;
    ColumnIndex column_count, csv_column_count; /* the CSV has the first few */
    const ColumnIndex *measures; /* what has statistics, in the order that users step through them */
    size_t measure_count, basic_measure_count; /* the first few are shown unasked */
    ColumnIndex main_measure;

    uint32_t (*count)(const Analysis *analysis);
    /* UNKNOWN when empty. For a text column that has no entity, what it is sorted by. */
    int64_t (*value)(Analysis *analysis, uint32_t row, ColumnIndex column);
    /* Adds the cell as the CSV has it, before quoting. False leaves it to its value. */
    bool (*text)(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out);
    /* In a text column with few distinct values, a small number that stands for this row's; else NONE. */
    uint32_t (*entity)(Analysis *analysis, uint32_t row, ColumnIndex column);
    Interval (*when)(Analysis *analysis, uint32_t row); /* from its first instant to its last, inclusive */
    bool (*is_listed)(const Analysis *analysis, uint32_t row); /* NULL where all rows are */

    /* Like is compared with like: percentiles are per type. Every row has one. */
    uint32_t (*type_count)(const Analysis *analysis);
    uint32_t (*type)(const Analysis *analysis, uint32_t row);
    const char *(*type_name)(const Analysis *analysis, uint32_t type);
    /* What a table gathers rows under, such as a job's context. A row's may be NONE. */
    uint32_t (*group_count)(const Analysis *analysis);
    uint32_t (*group)(const Analysis *analysis, uint32_t row);
    const char *(*group_label)(const Analysis *analysis, uint32_t group);

    /* Each of these may be NULL. */
    /* The same as row by row, but quicker. */
    void (*read)(Analysis *analysis, Facet facet, ColumnIndex column, const uint32_t *indexes, size_t count,
                 int64_t *out);
    void (*prepare)(Analysis *analysis, Interval range); /* where the values depend on the selected range */
    const char *(*type_key)(const Analysis *analysis,
                            uint32_t type); /* the same in two traces, where its name is not */
    /* Another name for a searched cell, such as the one on the screen; NULL when it has none. */
    const char *(*alias)(const Analysis *analysis, uint32_t row, ColumnIndex column);
    /* What an unknown measure has certainly reached, as for unfinished work; else UNKNOWN. */
    Nanos (*at_least)(Analysis *analysis, uint32_t row, ColumnIndex column);
    bool filters_by_bounds;                          /* as after filter_use_bounds() */
    bool (*hangs)(Analysis *analysis, uint32_t row); /* which misses a budget at any percentile */
    /* How long it kept its block or thread busy within the range; UNKNOWN when the trace does not show that.
     */
    Nanos (*busy)(const Analysis *analysis, uint32_t row, Interval range);
} RowSchema;

static inline const char *row_noun(const RowSchema *kind)
{
    return kind->row_noun ? kind->row_noun : kind->noun;
}

typedef struct {
    const RowSchema *kind;
    Analysis *analysis;
} Rows;

/* Some of the rows, within a time range. */
typedef struct {
    const RowSchema *kind;
    Analysis *analysis;
    union {
        IndexVec chosen; /* ascending */
        IndexVec jobs;   /* the same, where the rows are jobs */
    };
    Bytes member; /* by row */
    Interval range;
    bool filtered;
} Selection;

void selection_free(Selection *selection);

static inline Rows rows_of(const Selection *selection)
{
    return (Rows){selection->kind, selection->analysis};
}

static inline int64_t row_value(Rows rows, uint32_t row, ColumnIndex column)
{
    return rows.kind->value(rows.analysis, row, column);
}

void rows_read(Rows rows, Facet facet, ColumnIndex column, const uint32_t *indexes, size_t count,
               int64_t *out);
static inline bool row_is_in_range(Rows rows, uint32_t row, Interval range)
{
    Interval when = rows.kind->when(rows.analysis, row);
    return when.begin < range.end && when.end >= range.begin;
}

void row_text(Rows rows, uint32_t row, ColumnIndex column, Text *out); /* adds the cell, before quoting */
bool find_column(const RowSchema *kind, StrView name, ColumnIndex *column); /* with or without "_ns" */
/* Of the wanted columns, those in which any row has text, or a value other than zero. Each is a bit. */
uint64_t rows_filled_columns(Rows rows, uint64_t wanted);
/* For each row, what it is sorted by: its value, or its text's rank. UNKNOWN for an empty cell. */
void rows_sort_keys(Rows rows, const uint32_t *indexes, size_t count, ColumnIndex column, int64_t *keys);
bool fail_on_column(const RowSchema *kind, StrView name, Error *error); /* false; lists those that exist */
/* Stable. Unknown values come last either way. */
void sort_rows(Rows rows, uint32_t *indexes, size_t count, ColumnIndex column, bool descending);

typedef struct {
    const RowSchema *kind;
    ColumnIndex column;
    uint32_t percentile;
    Int64Vec by_type;
} Percentiles;

/* Exact percentiles by type, and one column's values, kept once they have been asked for. Zeroed, it is
 * empty. */
typedef struct {
    VEC(Percentiles) kept;
    const RowSchema *kind; /* of the one kept column; NULL when there is none */
    ColumnIndex column;
    VEC(int32_t) cells; /* by row */
} ValueCache;

void value_cache_forget(ValueCache *cache, const RowSchema *kind); /* when its values change */
void value_cache_free(ValueCache *cache);
/* Has rows_read() take this column from a copy, until another is kept. For one that is read again and again.
 */
void rows_keep_column(Rows rows, ColumnIndex column);
/* Over all rows of the type. `percentile` is in thousandths of a percent. */
int64_t rows_percentile(Rows rows, uint32_t type, ColumnIndex column, uint32_t percentile);

#endif
