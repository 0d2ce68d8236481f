#include "gpugantt/analysis/diff.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <assert.h>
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

/* On the share of each side that lies above a percentile of the two together. */
static double tail_p(const Int64Vec *a, const Int64Vec *b, uint32_t percentile)
{
    Int64Vec pooled = {0};
    VEC_EACH(const int64_t, value, *a)
        VEC_PUSH(pooled, *value);
    VEC_EACH(const int64_t, value, *b)
        VEC_PUSH(pooled, *value);
    int64_t above = unsorted_percentile(&pooled, percentile) + 1;
    VEC_FREE(pooled);
    return fisher_p(a->count - VEC_COUNT_BELOW(*a, above), a->count, b->count - VEC_COUNT_BELOW(*b, above),
                    b->count);
}

typedef struct {
    Rows rows;
    Interval range;
    TypeGroups groups;
    uint32_t type; /* being compared; NONE where this side lacks it */
    Int64Vec values;
} Run;

static size_t type_size(const Run *run)
{
    return run->type == NONE ? 0 : run->groups.starts[run->type + 1] - run->groups.starts[run->type];
}

static Side measure(Run *run, ColumnIndex column)
{
    Int64Vec *values = &run->values;
    values->count = 0;
    if (run->type != NONE)
        gather_type(run->rows, &run->groups, run->type, column, values);
    sort_values(values->items, values->count);
    return (Side){values->count, sorted_percentile(values, 50 * PERCENT),
                  sorted_percentile(values, 95 * PERCENT), sorted_percentile(values, 99 * PERCENT),
                  mean_of(values)};
}

static Nanos busy_time(const Run *run)
{
    Nanos sum = UNKNOWN;
    for (size_t i = 0; run->rows.kind->busy && i < type_size(run); i++) {
        uint32_t row = run->groups.rows[run->groups.starts[run->type] + i];
        Nanos busy = run->rows.kind->busy(run->rows.analysis, row, run->range);
        sum = known(busy) ? saturating_add(MAX(sum, 0), busy) : sum;
    }
    return sum;
}

static void compare_type(Diff *diff, const char *name, Run *old, Run *new)
{
    const RowSchema *kind = old->rows.kind;
    TypeDiff type = {name, type_size(old), type_size(new), busy_time(old), busy_time(new)};
    if (type.old_rows + type.new_rows == 0)
        return;
    VEC_PUSH(diff->types, type);
    diff->shared_types += type.old_rows && type.new_rows;
    size_t first = diff->measures.count;
    Nanos longest_median = 0;
    for (size_t i = 0; i < kind->measure_count; i++) {
        MeasureDiff row = {.type = name,
                           .measure = kind->measures[i],
                           .is_basic = i < kind->basic_measure_count,
                           .shift_p = NAN,
                           .tail_p = NAN,
                           .far_tail_p = NAN,
                           .change = CHANGE_TOO_FEW};
        row.old = measure(old, row.measure);
        row.new = measure(new, row.measure);
        if (MIN(row.old.count, row.new.count) >= LEAST_SAMPLES) {
            row.shift_p = mann_whitney_p(&old->values, &new->values);
            row.tail_p = tail_p(&old->values, &new->values, 95 * PERCENT);
            row.far_tail_p = tail_p(&old->values, &new->values, 99 * PERCENT);
            row.change = CHANGE_NONE;
        }
        longest_median = MAX(longest_median, MIN(row.old.p50, row.new.p50));
        bool is_absent_cause = !row.is_basic && row.old.mean <= 0 && row.new.mean <= 0;
        if (row.old.count + row.new.count > 0 && !is_absent_cause)
            VEC_PUSH(diff->measures, row);
    }
    for (size_t i = first; i < diff->measures.count; i++)
        diff->measures.items[i].negligible = scale(longest_median, LEAST_CHANGE_PERCENT, 100);
}

/* Microsecond text against nanosecond data differs by rounding alone. */
static bool has_moved(Nanos old, Nanos new)
{
    return llabs(new - old) > MAX(scale(old, LEAST_CHANGE_PERCENT, 100), 2 * MICROSECOND);
}

static bool has_leapt(const MeasureDiff *row, Nanos old, Nanos new)
{
    return known(old) && known(new) && has_moved(old, new) &&
           llabs(new - old) > MAX(scale(MIN(old, new), LARGE_CHANGE_PERCENT, 100), row->negligible);
}

static void judge(MeasureDiff *row, double level)
{
    const Side *old = &row->old;
    const Side *new = &row->new;
    if (row->shift_p < level && has_moved(old->p50, new->p50))
        row->change = new->p50 > old->p50 ? CHANGE_SLOWER : CHANGE_FASTER;
    else if ((row->tail_p < level || row->shift_p < level) && has_moved(old->p95, new->p95))
        row->change = new->p95 > old->p95 ? CHANGE_TAIL_SLOWER : CHANGE_TAIL_FASTER;
    else if (row->far_tail_p < level && has_moved(old->p99, new->p99))
        row->change = new->p99 > old->p99 ? CHANGE_TAIL_SLOWER : CHANGE_TAIL_FASTER;
    else if (has_leapt(row, old->p50, new->p50) || has_leapt(row, old->p95, new->p95) ||
             has_leapt(row, old->p99, new->p99))
        row->change = CHANGE_UNPROVEN;
}

static Run start_run(const Selection *selection)
{
    Rows rows = rows_of(selection);
    return (Run){.rows = rows, .range = selection->range, .groups = group_by_type(rows, &selection->chosen)};
}

/* The two traces have their own strings, so names meet in the old one's pool. */
static const char *shared_name(const Run *old, const Run *run, uint32_t type)
{
    const RowSchema *kind = run->rows.kind;
    const char *name = (kind->type_key ? kind->type_key : kind->type_name)(run->rows.analysis, type);
    return intern(old->rows.analysis->trace->strings, name, strlen(name));
}

static void compare_types(Diff *diff, Run *old, Run *new)
{
    const RowSchema *kind = old->rows.kind;
    uint32_t new_types = kind->type_count(new->rows.analysis);
    Map unmatched = {0}; /* name -> the new trace's type */
    for (uint32_t type = 0; type < new_types; type++)
        map_put(&unmatched, key_of_address(shared_name(old, new, type)), 0, type);
    for (old->type = 0; old->type < kind->type_count(old->rows.analysis); old->type++) {
        const char *name = shared_name(old, old, old->type);
        new->type = map_take(&unmatched, key_of_address(name), 0);
        compare_type(diff, name, old, new);
    }
    old->type = NONE;
    for (new->type = 0; new->type < new_types; new->type++) {
        const char *name = shared_name(old, new, new->type);
        if (map_get(&unmatched, key_of_address(name), 0) != NONE)
            compare_type(diff, name, old, new);
    }
    map_free(&unmatched);
}

Diff diff_selections(const Selection *old, const Selection *new)
{
    enum { TESTS_PER_MEASURE = 3 };
    assert(old->kind == new->kind);
    Run runs[] = {start_run(old), start_run(new)};
    Diff diff = {0};
    compare_types(&diff, &runs[0], &runs[1]);
    double level = SIGNIFICANCE / (TESTS_PER_MEASURE * (double)MAX(diff.measures.count, 1)); /* Bonferroni */
    VEC_EACH(MeasureDiff, row, diff.measures) {
        judge(row, level);
        diff.changes += row->change >= CHANGE_SLOWER;
        diff.unproven += row->change == CHANGE_UNPROVEN;
        diff.tested += MIN(row->old.count, row->new.count) >= LEAST_SAMPLES;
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
