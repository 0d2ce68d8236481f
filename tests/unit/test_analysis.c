#include "support.h"

#include "gpugantt/analysis/buckets.h"
#include "gpugantt/analysis/diff.h"
#include "gpugantt/analysis/tracks.h"

#include <math.h>

enum { LENGTH = 400, JOBS = 60 };

/* Jobs that overlap freely on one block, are preempted, and wait for earlier ones. */
static void make_random_trace(Trace *trace, uint64_t seed)
{
    trace_init(trace, pool_new());
    uint32_t block = trace_block(trace, intern(trace->strings, "GPU", 3));
    for (uint32_t i = 0; i < JOBS; i++) {
        uint32_t index = trace_add_job(trace, trace_source(trace, "test"));
        Job *job = &trace->jobs.items[index];
        job->context = trace_context(trace, 0, roll(&seed, 3));
        job->block = block;
        job->end = job->enqueue = (Nanos)roll(&seed, LENGTH - 60);
        for (uint64_t slices = 1 + roll(&seed, 2); slices > 0; slices--) {
            Nanos begin = job->end + (Nanos)roll(&seed, 20);
            job->end = begin + 1 + (Nanos)roll(&seed, 6);
            if (slices == 1 && roll(&seed, 2))
                trace_add_last_slice(trace, i, begin);
            else
                trace_add_slice(trace, i, block, (Interval){begin, job->end});
        }
        if (i && roll(&seed, 2))
            trace_append_fence(trace, 0, trace_timeline(trace, FENCE_DMA, 1), FENCE_WAITS, i,
                               (uint32_t)roll(&seed, i));
    }
    trace_finish(trace);
}

static void free_trace(Trace *trace)
{
    trace_free(trace);
    pool_free(trace->strings);
}

/* The definition, one instant at a time. */
static Cause cause_at(const Trace *trace, uint32_t index, Nanos time)
{
    const Job *job = &trace->jobs.items[index];
    Cause cause = time >= job->begin ? CAUSE_PREEMPTED : CAUSE_IDLE;
    VEC_EACH(const Job, other, trace->jobs)
        EACH_SLICE(slice, trace, other) {
            Cause its = other == job ? CAUSE_EXEC : other->context == job->context ? CAUSE_OWN : CAUSE_OTHERS;
            cause = slice->begin <= time && time < slice->end ? MIN(cause, its) : cause;
        }
    EACH_FENCE(fence, trace, job)
        cause = trace->jobs.items[fence->producer].end > time ? MIN(cause, CAUSE_FENCE) : cause;
    return cause;
}

TEST(causes_follow_their_definition)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        Trace trace;
        make_random_trace(&trace, seed);
        Analysis *analysis = analysis_new(&trace);
        for (uint32_t job = 0; job < JOBS; job++) {
            Causes expected = {{0}};
            Causes causes;
            for (Nanos time = trace.jobs.items[job].enqueue; time < trace.jobs.items[job].end; time++)
                expected.time[cause_at(&trace, job, time)]++;
            assert_true(job_causes(analysis, job, &causes));
            assert_memory_equal(&causes, &expected, sizeof causes);
        }
        analysis_free(analysis);
        free_trace(&trace);
    }
}

TEST(the_timeline_index_agrees_with_counting)
{
    Trace trace;
    uint64_t seed = 5;
    make_random_trace(&trace, seed);
    Tracks tracks = tracks_build(&trace, false);
    const TrackGroup *group = tracks.groups.items;
    for (int round = 0; round < 200; round++) {
        Interval range = {(Nanos)roll(&seed, LENGTH), 0};
        range.end = range.begin + (Nanos)roll(&seed, 80);
        Nanos running = 0;
        Nanos alive = 0;
        VEC_EACH(const Job, job, trace.jobs)
            EACH_SLICE(slice, &trace, job)
                running += interval_length(interval_overlap(range, (Interval){slice->begin, slice->end}));
        VEC_EACH(const Job, job, trace.jobs)
            alive += interval_length(interval_overlap(range, job_life(job)));
        assert_int_equal(group_waiting(group, range), alive - running);
        for (size_t row = 0; row < group->depth; row++)
            running -= track_within(&group->tracks[row], range).covered;
        assert_int_equal(running, 0);
    }
    tracks_free(&tracks);
    free_trace(&trace);
}

TEST(statistics_of_large_values)
{
    int64_t items[] = {TIME_LIMIT - 6, TIME_LIMIT - 4, TIME_LIMIT - 3, TIME_LIMIT};
    Int64Vec values = {items, COUNT_OF(items), COUNT_OF(items)};
    assert_true(mean_of(&values) == TIME_LIMIT - 3);
    assert_true(fabsl(variance_of(&values) - 6.25L) < 1e-9L);
    assert_true(sorted_percentile(&values, 50 * PERCENT) == items[1] &&
                sorted_percentile(&values, 50 * PERCENT + 1) == items[2]);
    assert_int_equal(percentile_rank(639, 99 * PERCENT), 632);
}

static Int64Vec random_sample(uint64_t *seed, ColumnKind kind)
{
    Int64Vec values = {0};
    unsigned bits = (unsigned)roll(seed, 63);
    int64_t least =
        (int64_t)roll(seed, UINT64_C(1) << bits) * (kind == KIND_DURATION || roll(seed, 2) ? 1 : -1);
    for (uint64_t count = 1 + roll(seed, 60); count > 0; count--) {
        int64_t value = least + (int64_t)roll(seed, UINT64_C(1) << roll(seed, bits + 1));
        VEC_PUSH(values,
                 kind == KIND_REAL ? key_of_real(ldexp((double)value, 20 * ((int)bits - 50))) : value);
    }
    sort_values(values.items, values.count);
    return values;
}

TEST(buckets_hold_every_value_once)
{
    static const ColumnKind kinds[] = {KIND_DURATION, KIND_NUMBER, KIND_REAL};
    uint64_t seed = 6;
    for (int round = 0; round < 3000; round++) {
        ColumnKind kind = kinds[round % 3];
        Int64Vec samples[] = {random_sample(&seed, kind),
                              round % 2 ? random_sample(&seed, kind) : (Int64Vec){0}};
        size_t limit = 1 + (size_t)roll(&seed, 40);
        Buckets buckets = buckets_for(kind, &samples[0], &samples[1], limit, (BucketScale)roll(&seed, 3));
        assert_in_range(buckets.count, 1, limit);
        for (size_t i = 0; i < buckets.count; i++)
            assert_true(buckets.edges[i] < buckets.edges[i + 1]);
        for (size_t i = 0; i < COUNT_OF(samples); i++) {
            VEC_EACH(const int64_t, value, samples[i]) {
                size_t bucket = bucket_of(&buckets, *value);
                assert_true(buckets.edges[bucket] <= *value && *value < buckets.edges[bucket + 1]);
            }
            VEC_FREE(samples[i]);
        }
    }
}

static size_t fullest_bucket(const Buckets *buckets, const Int64Vec *sorted)
{
    size_t fullest = 0;
    for (size_t i = 0; i < buckets->count; i++)
        fullest = MAX(fullest, bucket_size(buckets, i, sorted));
    return fullest;
}

/* 114 values spread evenly over a millisecond, and six that are far beyond. */
TEST(outliers_do_not_flatten_a_histogram)
{
    for (Nanos outlier = 5 * MILLISECOND; outlier < 1000 * SECOND; outlier *= 7)
        for (size_t limit = 7; limit <= 40; limit += 11) {
            Int64Vec values = {0};
            Int64Vec doubled = {0};
            for (Nanos i = 0; i < 120; i++) {
                VEC_PUSH(values, i < 114 ? MILLISECOND + i * MILLISECOND / 114 : outlier + i);
                VEC_PUSH(doubled, 2 * VEC_LAST(values));
            }
            Buckets alone = buckets_for(KIND_DURATION, &values, NULL, limit, SCALE_AUTOMATIC);
            assert_in_range(fullest_bucket(&alone, &values), 1, 300 / limit);
            assert_in_range(3 * alone.count, 2 * limit, 3 * limit);
            Buckets both = buckets_for(KIND_DURATION, &values, &doubled, limit, SCALE_AUTOMATIC);
            assert_true(bucket_of(&both, values.items[59]) < bucket_of(&both, doubled.items[59]));
            VEC_FREE(values);
            VEC_FREE(doubled);
        }
}

/* Frames that keep to a 60 Hz display within a microsecond, and a few that take two to nine periods. */
TEST(jitter_beside_outliers_gets_no_bars_of_its_own)
{
    Int64Vec values = {0};
    for (Nanos i = 0; i < 708; i++)
        VEC_PUSH(values, i < 700 ? 16682800 + i : 16683000 * (i - 698));
    for (size_t limit = 7; limit <= 40; limit += 11) {
        Buckets buckets = buckets_for(KIND_DURATION, &values, NULL, limit, SCALE_AUTOMATIC);
        assert_int_equal(fullest_bucket(&buckets, &values), 700);
    }
    VEC_FREE(values);
}

TEST(a_real_keeps_its_order_and_its_digits)
{
    const double ascending[] = {-INFINITY,           -1e300, -2.5,    -1e-300, 0, 5e-324, 0.1,
                                0.30000000000000004, 7,      INFINITY};
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(ascending); i++) {
        assert_true(real_of_key(key_of_real(ascending[i])) == ascending[i]);
        assert_true(i == 0 || key_of_real(ascending[i - 1]) < key_of_real(ascending[i]));
        text.count = 0;
        text_add_real(&text, ascending[i]);
        assert_true(strtod(text_string(&text), NULL) == ascending[i]);
    }
    VEC_FREE(text);
    assert_string_equal(real_label(1234.4).text, "1234");
    assert_string_equal(real_label(999999).text, "1M");
    assert_string_equal(real_label(-0.01234).text, "-0.0123");
}

/* U = 0 with five a side has z = 12 / sqrt(275 / 12); Fisher's tea taster gets 2 * 17 / 70. */
TEST(significance_tests_give_textbook_values)
{
    int64_t low[] = {1, 2, 3, 4, 5};
    int64_t high[] = {6, 7, 8, 9, 10};
    assert_true(fabs(mann_whitney_p(&(Int64Vec){low, 5, 5}, &(Int64Vec){high, 5, 5}) - 0.012186) < 1e-5);
    assert_true(mann_whitney_p(&(Int64Vec){low, 5, 5}, &(Int64Vec){low, 5, 5}) > 0.999);
    assert_true(fabs(fisher_p(3, 4, 1, 4) - 34.0 / 70) < 1e-9);
}

RUN_TESTS(cmocka_unit_test(causes_follow_their_definition),
          cmocka_unit_test(the_timeline_index_agrees_with_counting),
          cmocka_unit_test(statistics_of_large_values), cmocka_unit_test(buckets_hold_every_value_once),
          cmocka_unit_test(outliers_do_not_flatten_a_histogram),
          cmocka_unit_test(jitter_beside_outliers_gets_no_bars_of_its_own),
          cmocka_unit_test(a_real_keeps_its_order_and_its_digits),
          cmocka_unit_test(significance_tests_give_textbook_values))
