/* Either side of the thresholds for outliers, hangs and a context's passes. */
#include "scene.h"

/* Jobs this far apart are in no neighbouring frames, so only their numbers make them ordinary. */
enum { APART = 300000 };

typedef struct {
    size_t all, notable_groups;
} OutlierCounts;

static OutlierCounts outliers(void)
{
    Selection selection = {0};
    Error error;
    assert_true(select_rows(job_rows(look()), NULL, ALL_TIME, &selection, &error));
    Outliers found = find_outliers(&selection);
    OutlierCounts counts = {found.count, 0};
    VEC_EACH(const OutlierGroup, group, found.groups)
        counts.notable_groups += group->notable;
    VEC_FREE(found.groups);
    selection_free(&selection);
    return counts;
}

/* One odd job, after others whose quartiles are `spread` from their median. */
static OutlierCounts outliers_with(int median, int spread, int odd)
{
    for (int side = -1; side <= 1; side++)
        jobs(10, APART, median + side * spread);
    jobs(1, APART, odd);
    return outliers();
}

TEST(an_outlier_is_beyond_the_outer_fence)
{
    assert_int_equal(outliers_with(10000, 2000, 12000 + 3 * 4000 + 1).all, 1);
    assert_int_equal(outliers_with(10000, 2000, 12000 + 3 * 4000).all, 0);
}

TEST(an_outlier_takes_half_as_long_again_as_the_median)
{
    assert_int_equal(outliers_with(10000, 0, 15001).all, 1);
    assert_int_equal(outliers_with(10000, 0, 15000).all, 0);
}

TEST(an_outlier_is_half_a_millisecond_over_the_median)
{
    assert_int_equal(outliers_with(200, 0, 701).all, 1);
    assert_int_equal(outliers_with(200, 0, 700).all, 0);
}

TEST(a_finding_is_twice_the_usual_and_a_sixth_of_a_frame_over_it)
{
    assert_int_equal(outliers_with(1000, 0, 3501).notable_groups, 1);
    assert_int_equal(outliers_with(1000, 0, 3500).notable_groups, 0);
    assert_int_equal(outliers_with(4000, 0, 8001).notable_groups, 1);
    assert_int_equal(outliers_with(4000, 0, 8000).notable_groups, 0);
}

/* The game's last job is its only one to wait: for the video's usual 8 ms, and the hog's 1 ms and more. */
static const char *blamed_for_queue(int excess)
{
    int time = 0;
    for (; time < 10 * APART; time += APART) {
        job(VIDEO, time, time + 8000);
        job(HOG, time + 10000, time + 11000);
        job(GAME, time + 20000, time + 21000);
    }
    job(VIDEO, time, time + 8000);
    job(HOG, time, time + 9000 + excess);
    uint32_t victim = job(GAME, time, time + 10000 + excess);
    Analysis *analysis = look();
    Culprit step = chain_start(analysis, victim);
    assert_true(chain_advance(analysis, &step));
    return job_comm(analysis->trace, step.job);
}

TEST(an_abnormal_job_is_blamed_for_a_quarter_of_the_extra_wait)
{
    assert_string_equal(blamed_for_queue(3010), "hog");
    assert_string_equal(blamed_for_queue(2990), "video");
}

static bool hangs(int usual, int silence)
{
    jobs(5, APART, usual);
    uint32_t last = unfinished(GAME, scene.now + APART);
    event(scene.now + APART + silence, IDLE, "other: x=1");
    const UnfinishedJob *found = unfinished_job(look(), last);
    assert_non_null(found);
    return found && found->hangs;
}

TEST(a_job_hangs_after_half_a_second)
{
    assert_true(hangs(1000, 500000));
    assert_false(hangs(1000, 499999));
}

TEST(a_job_hangs_after_ten_times_the_longest_pass)
{
    assert_true(hangs(100000, 1000001));
    assert_false(hangs(100000, 999999));
}

/* The middle of a step. Four of them make an octave, and these start from 2^20 ns. */
static int length_of_step(int step)
{
    return (9 + step % 4 * 2) * (1 << (17 + step / 4)) / 1000;
}

static bool first_and_last_are_one_pass(void)
{
    uint32_t last = (uint32_t)scene.jobs - 1;
    Analysis *analysis = look();
    assert_non_null(norm_of(analysis, 0));
    assert_non_null(norm_of(analysis, last));
    return norm_of(analysis, 0) == norm_of(analysis, last);
}

static bool peaks_are_one_pass(int smaller_peak, int valley)
{
    jobs(60, APART, length_of_step(0));
    jobs(valley, APART, length_of_step(1));
    jobs(smaller_peak, APART, length_of_step(3));
    return first_and_last_are_one_pass();
}

TEST(a_valley_under_an_eighth_of_the_smaller_peak_parts_two_passes)
{
    assert_false(peaks_are_one_pass(41, 5));
    assert_true(peaks_are_one_pass(40, 5));
}

/* Each end step has over a tenth of the jobs, so the middle eight tenths reach both. */
static bool spread_is_one_pass(int steps)
{
    for (int step = 0; step <= steps; step++)
        jobs(step == 0 || step == steps ? 8 : 5, APART, length_of_step(step));
    return first_and_last_are_one_pass();
}

TEST(a_cluster_wider_than_two_octaves_is_many_passes)
{
    assert_false(spread_is_one_pass(9));
    assert_true(spread_is_one_pass(8));
}

static size_t outliers_with_long_share(int percent)
{
    jobs(100 - percent, APART, 1000);
    jobs(percent, APART, 10000);
    return outliers().all;
}

TEST(a_fifth_of_the_jobs_are_ordinary_whenever_they_come)
{
    assert_int_equal(outliers_with_long_share(20), 0);
    assert_int_equal(outliers_with_long_share(19), 19);
}

/* A light job fills so many of 100 places between heavy ones. Then a job that is like neither has that place.
 */
static Standing standing_in_place_of_light_job(int percent)
{
    for (int place = 0; place < 100; place++) {
        jobs(1, APART, 20000);
        jobs(1, APART, place % 2 && place / 2 < 100 - percent ? 20000 : 1000);
    }
    jobs(1, APART, 20000);
    uint32_t odd = (uint32_t)scene.jobs;
    jobs(1, APART, 5000);
    jobs(1, APART, 20000);
    Analysis *analysis = look();
    return standing_of(analysis, chain_start(analysis, odd));
}

TEST(a_place_that_one_pass_nearly_always_fills_names_a_stray)
{
    assert_int_equal(standing_in_place_of_light_job(90), STANDING_ABNORMAL);
    assert_int_equal(standing_in_place_of_light_job(89), STANDING_IN_DOUBT);
}

/*
 * Ten periods, each with a heavy job and then light ones of 0.1 ms. The heavy ones are too few to be ordinary
 * by their share, so they are outliers unless the periods are frames.
 */
static bool are_frames(int period, int count, int gap, int heavy)
{
    for (int begin = 0; begin < 10 * period; begin += period)
        for (int i = 0; i < count; i++)
            job(GAME, begin + i * gap, begin + i * gap + (i ? 100 : heavy));
    size_t found = outliers().all;
    assert_true(found == 0 || found == 10);
    return found == 0;
}

TEST(a_job_that_recurs_at_24_fps_is_a_pass)
{
    assert_true(are_frames(45000, 30, 1500, 900));
    assert_false(are_frames(45001, 30, 1500, 900));
}

TEST(a_job_that_recurs_at_8_fps_with_pauses_is_a_pass)
{
    assert_true(are_frames(125000, 30, 1000, 900));
    assert_false(are_frames(125001, 30, 1000, 900));
}

TEST(a_job_that_recurs_at_4_fps_as_most_of_the_work_is_a_pass)
{
    assert_true(are_frames(250000, 10, 25000, 20000));
    assert_false(are_frames(250001, 10, 25000, 20000));
}

/* The last job of a period ends after 78.1 ms. The usual gap is only known roughly, hence the margins. */
TEST(four_usual_gaps_are_a_pause)
{
    assert_true(are_frames(78100 + 8300, 40, 2000, 900));
    assert_false(are_frames(78100 + 7900, 40, 2000, 900));
}

TEST(short_bursts_are_frames_at_any_rate)
{
    assert_true(are_frames(1000000, 25, 1000, 900));
    assert_false(are_frames(1000000, 26, 1000, 900));
}

RUN_TESTS(cmocka_unit_test(an_outlier_is_beyond_the_outer_fence),
          cmocka_unit_test(an_outlier_takes_half_as_long_again_as_the_median),
          cmocka_unit_test(an_outlier_is_half_a_millisecond_over_the_median),
          cmocka_unit_test(a_finding_is_twice_the_usual_and_a_sixth_of_a_frame_over_it),
          cmocka_unit_test(an_abnormal_job_is_blamed_for_a_quarter_of_the_extra_wait),
          cmocka_unit_test(a_job_hangs_after_half_a_second),
          cmocka_unit_test(a_job_hangs_after_ten_times_the_longest_pass),
          cmocka_unit_test(a_valley_under_an_eighth_of_the_smaller_peak_parts_two_passes),
          cmocka_unit_test(a_cluster_wider_than_two_octaves_is_many_passes),
          cmocka_unit_test(a_fifth_of_the_jobs_are_ordinary_whenever_they_come),
          cmocka_unit_test(a_place_that_one_pass_nearly_always_fills_names_a_stray),
          cmocka_unit_test(a_job_that_recurs_at_24_fps_is_a_pass),
          cmocka_unit_test(a_job_that_recurs_at_8_fps_with_pauses_is_a_pass),
          cmocka_unit_test(a_job_that_recurs_at_4_fps_as_most_of_the_work_is_a_pass),
          cmocka_unit_test(four_usual_gaps_are_a_pause),
          cmocka_unit_test(short_bursts_are_frames_at_any_rate))
