/* The quick ways to sort, to read rows and to find bars, each against the plain way. */
#include "support.h"

#include "gpugantt/analysis/tracks.h"

enum { JOBS = 70001 };

static int compare_keyed(const void *a, const void *b)
{
    const Keyed *left = a;
    const Keyed *right = b;
    return left->key != right->key ? COMPARE(left->key, right->key) : COMPARE(left->index, right->index);
}

/* The indexes descend, so that a stable order is not theirs. */
static void check_sorts(size_t count, unsigned bits, bool descending, uint64_t *seed)
{
    int64_t *keys = allocate(count, sizeof *keys);
    int64_t *values = allocate(count, sizeof *values);
    uint32_t *indexes = allocate(count, sizeof *indexes);
    Keyed *expected = allocate(count, sizeof *expected);
    size_t valued = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t number = roll(seed, 1 << 30) << 32 | roll(seed, 1 << 30);
        keys[i] = roll(seed, 9) ? (int64_t)(number % (UINT64_C(1) << bits)) - 3 : UNKNOWN;
        indexes[i] = (uint32_t)count - i;
        expected[i] = (Keyed){!known(keys[i]) ? INT64_MAX : descending ? -keys[i] : keys[i], i};
        if (known(keys[i]))
            values[valued++] = expected[i].key;
    }
    qsort(expected, count, sizeof *expected, compare_keyed);
    sort_indexes(indexes, keys, count, descending);
    sort_values(values, valued);
    for (size_t i = 0; i < count; i++)
        assert_true(indexes[i] == count - expected[i].index && (i >= valued || values[i] == expected[i].key));
    free(keys);
    free(values);
    free(indexes);
    free(expected);
}

TEST(sorting_is_stable_at_every_size_and_width)
{
    static const unsigned widths[] = {0, 1, 2, 12, 25, 32, 33, 47, 48, 62};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (size_t count = 0; count < 30000; count = count < 20 ? count + 1 : count * 3 + 1)
            check_sorts(count, widths[i], roll(&seed, 2), &seed);
}

/* Jobs overlap deeply on the first block and never on the second, and some pause for many seconds. */
static void make_trace(Trace *trace)
{
    uint64_t seed = 7;
    trace_init(trace, pool_new());
    uint32_t blocks[] = {trace_block(trace, intern(trace->strings, "a", 1)),
                         trace_block(trace, intern(trace->strings, "b", 1))};
    Nanos now = 0;
    for (uint32_t i = 0; i < JOBS; i++) {
        now += roll(&seed, 500) ? 100 : 5 * SECOND;
        uint32_t index = trace_add_job(trace, trace_source(trace, intern(trace->strings, "test", 4)));
        Job *job = &trace->jobs.items[index];
        job->block = blocks[i % 2];
        job->type = trace_type(trace, intern(trace->strings, "3D", 2));
        job->context = trace_context(trace, 0, roll(&seed, 3));
        job->enqueue = now - (Nanos)roll(&seed, 900);
        job->begin = now;
        job->end = now + 1 + (Nanos)roll(&seed, i % 2 ? 150 : 3000);
        trace_add_slice(trace, index, job->block, (Interval){job->begin, job->end});
    }
    trace->range = (Interval){-1000, now + 4000};
    trace_finish(trace);
}

static void free_trace(Trace *trace)
{
    StringPool *strings = trace->strings;
    trace_free(trace);
    pool_free(strings);
}

TEST(reading_many_rows_gives_what_each_has)
{
    Trace trace;
    make_trace(&trace);
    Analysis *many = analysis_new(&trace);
    Analysis *single = analysis_new(&trace);
    JobClasses classes = job_classes_of(&trace);
    many->job_classes = &classes;
    assert_int_equal(classes.examples.count, 6);
    static uint32_t indexes[JOBS];
    static int64_t cells[JOBS];
    for (uint32_t i = 0; i < JOBS; i++)
        indexes[i] = i;
    for (ColumnIndex column = 0; column < COLUMN_COUNT; column++) {
        rows_read(job_rows(many), FACET_VALUE, column, indexes, JOBS, cells);
        for (uint32_t i = 0; i < JOBS; i++)
            assert_true(cells[i] == row_value(job_rows(single), i, column));
        rows_read(job_rows(many), FACET_ENTITY, column, indexes, JOBS, cells);
        for (uint32_t i = 0; i < JOBS; i++)
            assert_true(cells[i] == job_kind.entity(single, i, column));
    }
    for (Facet facet = FACET_TYPE; facet <= FACET_GROUP; facet++) {
        rows_read(job_rows(many), facet, 0, indexes, JOBS, cells);
        for (uint32_t i = 0; i < JOBS; i++)
            assert_true(cells[i] == (facet == FACET_TYPE ? job_kind.type : job_kind.group)(single, i));
    }
    job_classes_free(&classes);
    analysis_free(many);
    analysis_free(single);
    free_trace(&trace);
}

/* Instants soon outgrow a kept cell, and most other columns are unknown or small. */
TEST(a_kept_column_reads_as_its_rows_do)
{
    Trace trace;
    make_trace(&trace);
    Analysis *keeping = analysis_new(&trace);
    Analysis *single = analysis_new(&trace);
    static uint32_t indexes[JOBS];
    static int64_t cells[JOBS];
    for (uint32_t i = 0; i < JOBS; i++)
        indexes[i] = JOBS - 1 - i;
    for (ColumnIndex column = 0; column < COLUMN_COUNT; column++) {
        rows_keep_column(job_rows(keeping), column);
        rows_read(job_rows(keeping), FACET_VALUE, column, indexes, JOBS, cells);
        for (uint32_t i = 0; i < JOBS; i++)
            assert_true(cells[i] == row_value(job_rows(single), indexes[i], column));
    }
    analysis_free(keeping);
    analysis_free(single);
    free_trace(&trace);
}

static void check_track(const Track *track, Interval range)
{
    BarRange expected = {0};
    Nanos end = UNKNOWN;
    for (size_t place = 0; place < track->slices.count; place++) {
        Bar bar = track_bar(track, place);
        assert_true(bar.begin >= end && bar.end > bar.begin);
        end = bar.end;
        expected.first += bar.end <= range.begin;
        expected.end += bar.begin < range.end;
        expected.covered += interval_length(interval_overlap(range, (Interval){bar.begin, bar.end}));
    }
    BarRange bars = track_within(track, range);
    assert_true(bars.first == expected.first && bars.end == expected.end && bars.covered == expected.covered);
}

TEST(tracks_and_waits_agree_with_counting)
{
    Trace trace;
    make_trace(&trace);
    Tracks tracks = tracks_build(&trace, false);
    assert_true(tracks.groups.items[0].tracks[MAX_STACKED_TRACKS - 1].is_clipped);
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 60; round++) {
        Nanos begin = trace.jobs.items[roll(&seed, JOBS)].begin - (Nanos)roll(&seed, 3) * 40;
        Interval range = {begin, begin + 1 + (Nanos)roll(&seed, round % 4 < 2 ? 4000 : 20 * SECOND)};
        const TrackGroup *group = &tracks.groups.items[round % 2];
        for (size_t row = 0; row < group->depth; row++)
            check_track(&group->tracks[row], range);
        Nanos waiting = 0;
        VEC_EACH(const Job, job, trace.jobs)
            if (job->block == group->owner)
                waiting += interval_length(interval_overlap(range, (Interval){job->enqueue, job->begin}));
        assert_int_equal(group_waiting(group, range), waiting);
    }
    tracks_free(&tracks);
    free_trace(&trace);
}

RUN_TESTS(cmocka_unit_test(sorting_is_stable_at_every_size_and_width),
          cmocka_unit_test(reading_many_rows_gives_what_each_has),
          cmocka_unit_test(a_kept_column_reads_as_its_rows_do),
          cmocka_unit_test(tracks_and_waits_agree_with_counting))
