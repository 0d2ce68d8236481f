/* percentile(x, p) and regexp(pattern, text), by the same rules as filters. */
#include "table.h"

#include "gpugantt/analysis/pattern.h"
#include "gpugantt/analysis/stats.h"

#include <math.h>

/* SQLite gives it zeroed. As a window function, it has left the first `dropped` behind. */
typedef struct {
    Int64Vec values;
    size_t dropped;
    uint32_t percentile;
    bool has_reals; /* all the values are then keys */
} Sample;

static bool is_number(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add_to_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    double percent = is_number(arguments[1]) ? sqlite3_value_double(arguments[1]) : -1;
    if (!sample)
        out_of_memory();
    uint32_t percentile = percent >= 0 && percent <= 100 ? (uint32_t)lround(percent * PERCENT) : NONE;
    if (percentile == NONE || (sample->values.count && percentile != sample->percentile)) {
        sqlite3_result_error(context, "percentile(x, p) needs one p, from 0 to 100", -1);
        return;
    }
    sample->percentile = percentile;
    if (!is_number(arguments[0])) {
        if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
            sqlite3_result_error(context, "percentile(x, p) needs numbers, and x is text", -1);
        return;
    }
    if (!sample->has_reals && sqlite3_value_type(arguments[0]) == SQLITE_FLOAT) {
        VEC_EACH(int64_t, value, sample->values)
            *value = key_of_real((double)*value);
        sample->has_reals = true;
    }
    VEC_PUSH(sample->values, sample->has_reals ? key_of_real(sqlite3_value_double(arguments[0]))
                                               : sqlite3_value_int64(arguments[0]));
}

/* A window's rows leave it in the order in which they came. */
static void drop_from_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    sample->dropped += is_number(arguments[0]);
}

static void give_percentile(sqlite3_context *context)
{
    const Sample *sample = sqlite3_aggregate_context(context, 0);
    if (!sample || sample->values.count == sample->dropped)
        return;
    Int64Vec kept = {sample->values.items + sample->dropped, sample->values.count - sample->dropped, 0};
    int64_t value = unsorted_percentile(&kept, sample->percentile);
    if (sample->has_reals)
        sqlite3_result_double(context, real_of_key(value));
    else
        sqlite3_result_int64(context, value);
}

static void finish_percentile(sqlite3_context *context)
{
    Sample *sample = sqlite3_aggregate_context(context, 0);
    give_percentile(context);
    if (sample)
        VEC_FREE(sample->values);
}

static void discard_pattern(void *pattern)
{
    pattern_free(pattern);
}

static void match_regex(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    const char *subject = (const char *)sqlite3_value_text(arguments[1]);
    if (!text || !subject)
        return;
    Error error;
    Pattern *kept = sqlite3_get_auxdata(context, 0);
    Pattern *pattern = kept ? kept : pattern_compile(text, &error);
    if (pattern)
        sqlite3_result_int(context, pattern_matches(pattern, subject));
    if (!pattern || !pattern_check(pattern, &error)) {
        Error whole;
        error_set(&whole, "regexp '%.100s': %s", text, error.message);
        sqlite3_result_error(context, whole.message, -1);
    }
    if (pattern && !kept)
        sqlite3_set_auxdata(context, 0, pattern, discard_pattern);
}

void add_sql_functions(sqlite3 *database)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    if (sqlite3_create_window_function(database, "percentile", 2, flags, NULL, add_to_sample,
                                       finish_percentile, give_percentile, drop_from_sample,
                                       NULL) != SQLITE_OK ||
        sqlite3_create_function(database, "regexp", 2, flags, NULL, match_regex, NULL, NULL) != SQLITE_OK)
        out_of_memory();
}
