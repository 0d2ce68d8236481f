/* Reading a budget. */
#include "gpugantt/analysis/budget.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stats.h"

static const char *parse_statistic(const char *text, Budget *budget)
{
    static const struct {
        const char *name;
        uint32_t percentile;
    } named[] = {{"min", 0}, {"median", 50 * PERCENT}, {"max", 100 * PERCENT}, {"mean", 0}};
    budget->is_mean = starts_with(text, "mean");
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (starts_with(text, named[i].name)) {
            budget->percentile = named[i].percentile;
            return text + strlen(named[i].name);
        }
    return parse_percentile(text, &budget->percentile);
}

static bool expected(Error *error, const char *text, const char *at, const char *what)
{
    error->column = (size_t)(at - text);
    return FAIL(error, "expected %s, as in p99(total)<16ms", what);
}

static bool expected_measure(const RowSchema *kind, Error *error, const char *text, const char *at)
{
    Text names = {0};
    for (size_t i = 0; i < kind->measure_count; i++)
        text_format(&names, "%s%s",
                    i == 0                        ? ""
                    : i + 1 < kind->measure_count ? ", "
                                                  : " or ",
                    kind->columns[kind->measures[i]].name);
    expected(error, text, at, text_string(&names));
    VEC_FREE(names);
    return false;
}

static bool find_measure(const RowSchema *kind, StrView name, Budget *budget)
{
    budget->rows = str_is(name, "frame") || str_is(name, "interval") ? &frame_kind : kind;
    if (str_is(name, "frame"))
        name = (StrView){"duration", strlen("duration")};
    return find_column(budget->rows, name, &budget->measure) &&
           (budget_unit(budget) == KIND_DURATION || budget_unit(budget) == KIND_REAL);
}

/* Returns where the comparison should stand, or NULL. */
static const char *parse_subject(const RowSchema *kind, Budget *budget, Error *error)
{
    static const struct {
        const char *name;
        BudgetKind kind;
        const RowSchema *rows;
    } named[] = {{"late(frames)", BUDGET_LATE, &frame_kind},
                 {"fps", BUDGET_RATE, &frame_kind},
                 {"load", BUDGET_LOAD, &job_kind}};
    const char *text = budget->text;
    const char *start = text + strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (starts_with(start, named[i].name)) {
            budget->kind = named[i].kind;
            budget->rows = named[i].rows;
            return start + strlen(named[i].name);
        }
    const char *open = parse_statistic(start, budget);
    if (!open || *open != '(') {
        expected(error, text, text, "a percentile, min, median, mean or max; or late(frames), fps or load");
        return NULL;
    }
    const char *close = strchr(open, ')');
    if (close && find_measure(kind, str_between(open + 1, close), budget))
        return close + 1;
    expected_measure(kind, error, text, open + 1);
    return NULL;
}

static bool parse_limit(const char *word, Budget *budget)
{
    if (budget_unit(budget) == KIND_REAL) {
        char *end;
        budget->limit = key_of_real(strtod(word, &end));
        return end > word && !*end && known(budget->limit);
    }
    if (budget->kind == BUDGET_TIME)
        return parse_duration(word, 0, &budget->limit);
    const char *unit = parse_decimal(word, BUDGET_UNIT, &budget->limit);
    return unit && strcmp(unit, budget->kind == BUDGET_RATE ? "" : "%") == 0;
}

bool budget_parse(const RowSchema *kind, const char *text, Budget *budget, Error *error)
{
    *budget = (Budget){.text = text};
    const char *subject_end = parse_subject(kind, budget, error);
    if (!subject_end)
        return false;
    const char *at = parse_comparison(subject_end + strspn(subject_end, " "), &budget->comparison);
    if (!at || budget->comparison < COMPARE_LESS || budget->comparison > COMPARE_AT_LEAST)
        return expected(error, text, subject_end, "<, <=, > or >=");
    at += strspn(at, " ");
    char limit[32] = "";
    size_t length = strcspn(at, " ");
    memcpy(limit, at, MIN(length, sizeof limit - 1));
    if (!parse_limit(limit, budget)) {
        error->column = (size_t)(at - text);
        return budget->kind == BUDGET_TIME
                   ? (budget_unit(budget) == KIND_REAL ? FAIL(error, "expected a number, as in max(value)<90")
                                                       : expected(error, text, at, "a time with its unit"))
                   : FAIL(error, "expected %s",
                          budget->kind == BUDGET_RATE ? "a number, as in fps>58"
                                                      : "a percentage, as in load<90%");
    }
    budget->filter_text = at + length;
    Filter *filter =
        budget->rows == &frame_kind ? NULL : filter_compile(budget->rows, budget->filter_text, error);
    bool is_valid =
        filter || (budget->rows == &frame_kind && frame_filter_is_valid(budget->filter_text, error));
    filter_free(filter);
    error->column += (size_t)(budget->filter_text - text);
    return is_valid;
}
