#include "gpugantt/budget.h"

#include "gpugantt/sort.h"
#include "gpugantt/stats.h"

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

bool budget_parse(const char *text, Budget *budget, Error *error)
{
    *budget = (Budget){.text = text};
    const char *open = parse_statistic(text + strspn(text, " "), budget);
    if (!open || *open != '(')
        return expected(error, text, text, "a percentile, min, median, mean or max");
    const char *close = strchr(open, ')');
    if (!close || !column_named(span_between(open + 1, close), &budget->measure) ||
        columns[budget->measure].kind != KIND_DURATION)
        return expected(error, text, open + 1, "wait, exec, total, queue, ring or a cause");
    const char *at = parse_comparison(close + 1 + strspn(close + 1, " "), &budget->comparison);
    if (!at || budget->comparison < COMPARE_LESS || budget->comparison > COMPARE_AT_LEAST)
        return expected(error, text, close + 1, "<, <=, > or >=");
    at += strspn(at, " ");
    char limit[32] = "";
    size_t length = strcspn(at, " ");
    memcpy(limit, at, MIN(length, sizeof limit - 1));
    if (!parse_duration(limit, 0, &budget->limit))
        return expected(error, text, at, "a time with its unit");
    budget->filter = filter_parse(at + length, error);
    error->column += (size_t)(at - text) + length;
    return budget->filter != NULL;
}

void budget_free(Budget *budget)
{
    filter_free(budget->filter);
    budget->filter = NULL;
}

bool budget_judge(const Budget *budget, const Selection *selection, Verdict *verdict, Error *error)
{
    Analysis *analysis = selection->analysis;
    Selection own = {0};
    *verdict = (Verdict){0};
    if (!select_jobs(analysis, budget->filter, selection->range, &own, error))
        return false;
    Int64Vec values = {0};
    VEC_EACH(const uint32_t, job, own.jobs) {
        if (!selection->member.items[*job])
            continue;
        int64_t value = column_value(analysis, *job, budget->measure);
        verdict->unmeasured += !known(value);
        if (known(value))
            VEC_PUSH(values, value);
        if (known(value) && !comparison_holds(budget->comparison, COMPARE(value, budget->limit)))
            VEC_PUSH(verdict->offenders, *job);
    }
    verdict->jobs = values.count;
    verdict->value = budget->is_mean ? mean_of(&values) : unsorted_percentile(&values, budget->percentile);
    verdict->met = comparison_holds(budget->comparison, COMPARE(verdict->value, budget->limit));
    sort_jobs(analysis, verdict->offenders.items, verdict->offenders.count, budget->measure,
              budget->comparison <= COMPARE_AT_MOST);
    VEC_FREE(values);
    selection_free(&own);
    return verdict->jobs > 0 ||
           FAIL(error, "matches no job whose %s is known", columns[budget->measure].name);
}
