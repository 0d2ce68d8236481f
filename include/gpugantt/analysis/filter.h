/* The filter language of the prompt and of --filter. */
#ifndef GPUGANTT_ANALYSIS_FILTER_H
#define GPUGANTT_ANALYSIS_FILTER_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/base/error.h"

typedef struct Filter Filter;

typedef enum {
    COMPARE_EQUAL,
    COMPARE_UNEQUAL,
    COMPARE_LESS,
    COMPARE_AT_MOST,
    COMPARE_MORE,
    COMPARE_AT_LEAST,
    COMPARE_MATCHES,
    COMPARE_DIFFERS
} Comparison;

Filter *filter_compile(const RowSchema *kind, const char *text, Error *error); /* sets error->column */
void filter_free(Filter *filter);
/* From now on an unfinished row is over a limit once it is known to last longer. */
void filter_use_bounds(Filter *filter);
/* The rows that match and touch `range`. The filter may be NULL. Replaces `*selection` on success. */
bool select_rows(Rows rows, Filter *filter, Interval range, Selection *selection, Error *error);

/* For something that goes by several numbers and names, as a process does by its threads'. */
typedef struct {
    int64_t number; /* or UNKNOWN */
    const char *name;
} Alias;

typedef VEC(Alias) Aliases;

/* Moves what must hold of these columns alone to a new filter, which is only for filter_accepts(). */
Filter *filter_take_terms(Filter *filter, ColumnIndex first, ColumnIndex last);
/* Whether aliases alone meet it. A term holds if it does for some alias, and a negative one if for all. */
bool filter_accepts(Filter *filter, const Aliases *aliases);

/* Parts of the language that budgets share. Each returns where it stopped, or NULL. */
const char *parse_comparison(const char *text, Comparison *comparison);
const char *parse_percentile(const char *text,
                             uint32_t *percentile);      /* "p99.9", in thousandths of a percent */
bool comparison_holds(Comparison comparison, int order); /* order is -1, 0 or 1 */

#endif
