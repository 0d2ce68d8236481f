#include "gpugantt/diff.h"

#include "gpugantt/contention.h"
#include "gpugantt/sort.h"
#include "gpugantt/stats.h"

#include <math.h>

/* By the normal approximation, with corrections for ties and continuity. */
double mann_whitney_p(const Int64Vec *a, const Int64Vec *b)
{
    double wins = 0;
    double ties = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int64_t value =
            j == b->count || (i < a->count && a->items[i] < b->items[j]) ? a->items[i] : b->items[j];
        size_t from_a = i;
        size_t from_b = j;
        while (i < a->count && a->items[i] == value)
            i++;
        while (j < b->count && b->items[j] == value)
            j++;
        double tied = (double)(i - from_a + j - from_b);
        wins += (double)(i - from_a) * (double)(from_b + j) / 2;
        ties += tied * tied * tied - tied;
    }
    double pairs = (double)a->count * (double)b->count;
    double total = (double)(a->count + b->count);
    double variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)));
    return variance > 0 ? erfc(fmax(fabs(wins - pairs / 2) - 0.5, 0) / sqrt(2 * variance)) : 1;
}

static double log_choose(size_t n, size_t k)
{
    int sign;
    return lgamma_r((double)n + 1, &sign) - lgamma_r((double)k + 1, &sign) -
           lgamma_r((double)(n - k) + 1, &sign);
}

/* Twice the smaller tail of the hypergeometric distribution. */
double fisher_p(size_t hits_a, size_t count_a, size_t hits_b, size_t count_b)
{
    size_t hits = hits_a + hits_b;
    double all = log_choose(count_a + count_b, hits);
    double at_most = 0;
    double at_least = 0;
    for (size_t in_a = hits - MIN(hits, count_b); in_a <= MIN(hits, count_a); in_a++) {
        double chance = exp(log_choose(count_a, in_a) + log_choose(count_b, hits - in_a) - all);
        at_most += in_a <= hits_a ? chance : 0;
        at_least += in_a >= hits_a ? chance : 0;
    }
    return fmin(2 * fmin(at_most, at_least), 1);
}

static double tail_p(const Int64Vec *a, const Int64Vec *b)
{
    Int64Vec pooled = {0};
    VEC_EACH(const int64_t, value, *a)
        VEC_PUSH(pooled, *value);
    VEC_EACH(const int64_t, value, *b)
        VEC_PUSH(pooled, *value);
    int64_t above = unsorted_percentile(&pooled, 95 * PERCENT) + 1;
    VEC_FREE(pooled);
    return fisher_p(a->count - VEC_COUNT_BELOW(*a, above), a->count, b->count - VEC_COUNT_BELOW(*b, above),
                    b->count);
}

uint32_t type_named(const Trace *trace, const char *name)
{
    for (uint32_t type = 0; type < trace->types.count; type++)
        if (strcmp(trace->types.items[type], name) == 0)
            return type;
    return NONE;
}

typedef struct {
    Analysis *analysis;
    TypeGroups groups;
    uint32_t type;
    Int64Vec values;
} Run;

static size_t choose_type(Run *run, const char *name)
{
    run->type = type_named(run->analysis->trace, name);
    return run->type == NONE ? 0 : run->groups.starts[run->type + 1] - run->groups.starts[run->type];
}

static Side measure(Run *run, Column column)
{
    Int64Vec *values = &run->values;
    values->count = 0;
    if (run->type != NONE)
        gather_type(run->analysis, &run->groups, run->type, column, values);
    sort_values(values->items, values->count);
    return (Side){values->count, sorted_percentile(values, 50 * PERCENT),
                  sorted_percentile(values, 95 * PERCENT), sorted_percentile(values, 99 * PERCENT),
                  mean_of(values)};
}

static Nanos busy_time(const Run *run, const Selection *selection)
{
    const Trace *trace = run->analysis->trace;
    Nanos busy = UNKNOWN;
    if (run->type == NONE)
        return busy;
    for (size_t i = run->groups.starts[run->type]; i < run->groups.starts[run->type + 1]; i++)
        EACH_SLICE(slice, trace, &trace->jobs.items[run->groups.jobs[i]])
            busy = saturating_add(MAX(busy, 0), observed_part(trace, slice, selection->range));
    return busy;
}

static void compare_type(Diff *diff, const char *name, Run *runs, const Selection *old, const Selection *new)
{
    TypeDiff type = {
        .type = name, .old_jobs = choose_type(&runs[0], name), .new_jobs = choose_type(&runs[1], name)};
    if (type.old_jobs + type.new_jobs == 0)
        return;
    type.old_busy = busy_time(&runs[0], old);
    type.new_busy = busy_time(&runs[1], new);
    VEC_PUSH(diff->types, type);
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        MeasureDiff row = {
            .type = name, .measure = measures[i], .shift_p = NAN, .tail_p = NAN, .change = CHANGE_TOO_FEW};
        row.old = measure(&runs[0], row.measure);
        row.new = measure(&runs[1], row.measure);
        if (MIN(row.old.count, row.new.count) >= LEAST_SAMPLES) {
            row.shift_p = mann_whitney_p(&runs[0].values, &runs[1].values);
            row.tail_p = tail_p(&runs[0].values, &runs[1].values);
            row.change = CHANGE_NONE;
        }
        bool is_absent_cause = i >= BASIC_MEASURE_COUNT && row.old.mean <= 0 && row.new.mean <= 0;
        if (row.old.count + row.new.count > 0 && !is_absent_cause)
            VEC_PUSH(diff->measures, row);
    }
}

/* Microsecond text against nanosecond data differs by rounding alone. */
static bool has_moved(Nanos old, Nanos new)
{
    return llabs(new - old) > MAX(scale(old, LEAST_CHANGE_PERCENT, 100), 2 * MICROSECOND);
}

Diff diff_selections(const Selection *old, const Selection *new)
{
    const Trace *old_trace = old->analysis->trace;
    const Trace *new_trace = new->analysis->trace;
    Run runs[] = {{.analysis = old->analysis, .groups = group_by_type(old_trace, &old->jobs)},
                  {.analysis = new->analysis, .groups = group_by_type(new_trace, &new->jobs)}};
    Diff diff = {0};
    VEC_EACH(const char *const, name, old_trace->types)
        compare_type(&diff, *name, runs, old, new);
    VEC_EACH(const char *const, name, new_trace->types)
        if (type_named(old_trace, *name) == NONE)
            compare_type(&diff, *name, runs, old, new);

    double level = SIGNIFICANCE / (2.0 * (double)MAX(diff.measures.count, 1)); /* Bonferroni */
    VEC_EACH(MeasureDiff, row, diff.measures) {
        if (row->shift_p < level && has_moved(row->old.p50, row->new.p50))
            row->change = row->new.p50 > row->old.p50 ? CHANGE_SLOWER : CHANGE_FASTER;
        else if ((row->tail_p < level || row->shift_p < level) && has_moved(row->old.p95, row->new.p95))
            row->change = row->new.p95 > row->old.p95 ? CHANGE_TAIL_SLOWER : CHANGE_TAIL_FASTER;
        diff.changes += row->change >= CHANGE_SLOWER;
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        type_groups_free(&runs[i].groups);
        VEC_FREE(runs[i].values);
    }
    return diff;
}

void diff_free(Diff *diff)
{
    VEC_FREE(diff->types);
    VEC_FREE(diff->measures);
}
