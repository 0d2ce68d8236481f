#include "gpugantt/analysis/diff.h"

#include "operator_calls.h"

#include "gpugantt/analysis/compute.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <assert.h>
#include <math.h>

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

static Side side_of(ColumnKind kind, Int64Vec *values)
{
    sort_values(values->items, values->count);
    return (Side){values->count, sorted_percentile(values, 50 * PERCENT),
                  sorted_percentile(values, 95 * PERCENT), sorted_percentile(values, 99 * PERCENT),
                  mean_of_kind(kind, values)};
}

/* Sorts the values. */
static MeasureDiff compare_values(MeasureDiff row, Int64Vec *old, Int64Vec *new)
{
    bool can_test = MIN(old->count, new->count) >= LEAST_SAMPLES;
    row.old = side_of(row.kind, old);
    row.new = side_of(row.kind, new);
    row.shift_p = can_test ? mann_whitney_p(old, new) : NAN;
    row.tail_p = can_test ? tail_p(old, new, 95 * PERCENT) : NAN;
    row.far_tail_p = can_test ? tail_p(old, new, 99 * PERCENT) : NAN;
    row.change = can_test ? CHANGE_NONE : CHANGE_TOO_FEW;
    return row;
}

static Int64Vec *values_of(Run *run, ColumnIndex column)
{
    run->values.count = 0;
    if (run->type != NONE)
        gather_type(run->rows, &run->groups, run->type, column, &run->values);
    return &run->values;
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
    bool is_kernel =
        kind == &job_kind && has_streams(old->rows.analysis->trace) && has_streams(new->rows.analysis->trace);
    long double longest_median = 0;
    for (size_t i = 0; i < kind->measure_count; i++) {
        ColumnIndex measure = kind->measures[i];
        /* A kernel's wait is the depth of its own queue, and how often a counter is sampled is no result. */
        if ((is_kernel && measure != COLUMN_EXEC) ||
            kind->columns[measure].kind != kind->columns[kind->main_measure].kind)
            continue;
        MeasureDiff row = compare_values(
            (MeasureDiff){name, measure, i < kind->basic_measure_count, .kind = kind->columns[measure].kind},
            values_of(old, measure), values_of(new, measure));
        if (row.old.count && row.new.count)
            longest_median = fmaxl(longest_median, number_of(row.kind, MIN(row.old.p50, row.new.p50)));
        bool is_absent_cause = !row.is_basic && row.old.mean <= 0 && row.new.mean <= 0;
        if (row.old.count + row.new.count > 0 && !is_absent_cause)
            VEC_PUSH(diff->measures, row);
    }
    for (size_t i = first; i < diff->measures.count; i++)
        diff->measures.items[i].negligible = longest_median * LEAST_CHANGE_PERCENT / 100;
}

static bool is_rounded(const Side *side)
{
    return side->p50 % MICROSECOND == 0 && side->p95 % MICROSECOND == 0 && side->p99 % MICROSECOND == 0;
}

/* Whether a percentile has moved enough, after which it is the one that the change is about. */
static bool has_moved(MeasureDiff *row, uint32_t percent, bool must_leap)
{
    int64_t old_value = percent == 50 ? row->old.p50 : percent == 95 ? row->old.p95 : row->old.p99;
    int64_t new_value = percent == 50 ? row->new.p50 : percent == 95 ? row->new.p95 : row->new.p99;
    long double old = number_of(row->kind, old_value);
    long double new = number_of(row->kind, new_value);
    /* Microsecond text against nanosecond data differs by rounding alone. */
    long double least = fmaxl(
        fabsl(old) * LEAST_CHANGE_PERCENT / 100,
        row->kind == KIND_DURATION && (is_rounded(&row->old) || is_rounded(&row->new)) ? 2 * MICROSECOND : 0);
    if (must_leap)
        least =
            fmaxl(least, fmaxl(fminl(fabsl(old), fabsl(new)) * LARGE_CHANGE_PERCENT / 100, row->negligible));
    if (!known(old_value) || !known(new_value) || !(fabsl(new - old) > least))
        return false;
    row->percent = percent;
    row->old_value = old_value;
    row->new_value = new_value;
    return true;
}

static void judge(MeasureDiff *row, double level)
{
    if (row->shift_p < level && has_moved(row, 50, false))
        row->change = row->new_value > row->old_value ? CHANGE_SLOWER : CHANGE_FASTER;
    else if (((row->tail_p < level || row->shift_p < level) && has_moved(row, 95, false)) ||
             (row->far_tail_p < level && has_moved(row, 99, false)))
        row->change = row->new_value > row->old_value ? CHANGE_TAIL_SLOWER : CHANGE_TAIL_FASTER;
    else if (has_moved(row, 50, true) || has_moved(row, 95, true) || has_moved(row, 99, true))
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

static void compare_operator(Diff *diff, const char *name, Int64Vec *old, Int64Vec *new)
{
    MeasureDiff row = compare_values((MeasureDiff){name, COLUMN_EXEC, true, .kind = KIND_DURATION}, old, new);
    VEC_PUSH(diff->types, (TypeDiff){name, old->count, new->count, sum_of_kind(KIND_DURATION, old),
                                     sum_of_kind(KIND_DURATION, new)});
    VEC_PUSH(diff->measures, row);
    diff->shared_types += old->count && new->count;
}

static void compare_operators(Diff *diff, const Selection *old, const Selection *new)
{
    Operators operators = {0};
    add_operator_calls(&operators, old, old->analysis->trace->strings, false);
    add_operator_calls(&operators, new, old->analysis->trace->strings, true);
    VEC_EACH(OperatorCalls, each, operators.all)
        compare_operator(diff, each->name, &each->times[false], &each->times[true]);
    operators_free(&operators);
}

Diff diff_selections(const Selection *old, const Selection *new)
{
    enum { TESTS_PER_MEASURE = 3 };
    assert(old->kind == new->kind);
    Run runs[] = {start_run(old), start_run(new)};
    Diff diff = {.is_by_operator = old->kind == &job_kind &&
                                   compares_by_operator(old->analysis->trace, new->analysis->trace)};
    if (diff.is_by_operator)
        compare_operators(&diff, old, new);
    else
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
