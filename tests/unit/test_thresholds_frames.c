/* Either side of the thresholds for late frames and a series' verdict. Most have a target of 10 ms. */
#include "scene.h"

typedef struct {
    size_t late;
    Pace pace;
} Outcome;

static Outcome outcome(Analysis *analysis)
{
    Selection selection = {0};
    Error error;
    assert_true(select_frames(analysis, NULL, NULL, ALL_TIME, &selection, &error));
    SeriesSummaries summaries = summarise_series(&selection);
    assert_int_equal(summaries.count, 1);
    Outcome found = {summaries.items->late, summaries.items->pace};
    series_summaries_free(&summaries);
    selection_free(&selection);
    return found;
}

static const Frame *odd_frame(int idle, int length)
{
    spans(10, 8000, 2000);
    spans(1, idle, length);
    return frame_at(look_at_100_hz(), 10);
}

TEST(a_frame_is_late_after_one_and_a_half_targets)
{
    assert_true(odd_frame(0, 15001)->late);
    assert_false(odd_frame(0, 15000)->late);
}

TEST(a_frame_follows_a_pause_after_two_and_a_half_intervals)
{
    assert_true(odd_frame(23001, 2000)->follows_pause);
    assert_false(odd_frame(23000, 2000)->follows_pause);
}

/* The platform reports a frame that the game's one span made. `due` and `deadline` are left to the caller. */
static ReportedFrame *report_frame_at(int begin, int end)
{
    Trace *trace = &scene.loaded.recording->trace;
    uint32_t game = thread_find(trace, GAME, instant(begin));
    Interval when = {instant(begin), instant(end)};
    static const FrameReporter reporter = {"Android", "Android's frame timeline"};
    VEC_PUSH(trace->drawing.reported,
             (ReportedFrame){&reporter, when, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .layer = "game",
                             .thread = game, .first_thread = game, .last_thread = game, .last_span = when});
    return &VEC_LAST(trace->drawing.reported);
}

/* Its sentence and its path must agree. */
static bool begins_late(int delay)
{
    spans(1, delay, 20000);
    Analysis *analysis = look();
    ReportedFrame *reported = report_frame_at(delay, delay + 20000);
    reported->due = instant(0);
    reported->deadline = instant(10000);
    reported->is_missed = true;
    Text text = {0};
    describe_reported_frame(&text, analysis, frame_at(analysis, 0));
    bool says_so = strstr(text_string(&text), "after starting") != NULL;
    Explanation explanation = explain_frame(analysis, 0);
    assert_int_equal(explained_time(&explanation).begin, instant(says_so ? 0 : delay));
    explanation_free(&explanation);
    VEC_FREE(text);
    return says_so;
}

TEST(a_reported_frame_begins_late_after_two_milliseconds)
{
    assert_true(begins_late(2001));
    assert_false(begins_late(2000));
}

/* A timer wakes another process, which works and then wakes the game for a frame of 1 ms. */
static Nanos frame_length_after_relay(int work)
{
    for (int time = 0; time < 100000; time += 10000) {
        wake(time, IDLE, VSYNC);
        wake(time + work, VSYNC, GAME);
        span(GAME, "frame", time + work, time + work + 1000);
        go_to_sleep(time + work + 1000, GAME);
    }
    return interval_length(frame_at(look_at_100_hz(), 5)->when) / MICROSECOND;
}

TEST(a_waker_that_works_for_half_a_target_is_part_of_the_frame)
{
    assert_int_equal(frame_length_after_relay(5000), 5000 + 1000);
    assert_int_equal(frame_length_after_relay(4999), 1000);
}

/* With no thread states, a span of 16 ms outlasts its job. */
static PathCause cause_with_gpu_time(int gpu)
{
    for (int i = 0; i <= 10; i++) {
        int begin = scene.now + 8000;
        spans(1, 8000, i < 10 ? 2000 : 16000);
        job(GAME, begin + 100, begin + 100 + (i < 10 ? 1000 : gpu));
    }
    return cause_of_late_frame(look_at_100_hz(), 10);
}

TEST(a_thread_must_have_waited_for_jobs_that_nearly_fill_the_target)
{
    assert_int_equal(cause_with_gpu_time(8501), PATH_GPU);
    assert_int_equal(cause_with_gpu_time(8500), PATH_UNKNOWN);
}

/* Only jobs are seen, usually after 8 ms of nothing. A plain pause keeps the series from being steady. */
static bool is_late_after_unseen(int unseen)
{
    jobs(20, 8000, 2000);
    jobs(1, unseen, 8000);
    jobs(1, 500000, 2000);
    jobs(20, 8000, 2000);
    return frame_at(look_at_100_hz(), 20)->late;
}

TEST(unseen_time_that_is_nearly_the_usual_hides_no_pause)
{
    assert_true(is_late_after_unseen(8000 + 1200));
    assert_false(is_late_after_unseen(8000 + 1201));
}

/* Of 200 frames that are only jobs, some follow a gap, and some a plain pause. */
static Outcome with_gaps(int gaps, int gap, int pauses)
{
    jobs(200 - gaps - pauses, 8000, 2000);
    jobs(gaps, gap, 2000);
    jobs(pauses, 500000, 2000);
    return outcome(look_at_100_hz());
}

TEST(an_unseen_gap_is_a_stall_up_to_a_tenth_of_a_second)
{
    assert_int_equal(with_gaps(1, 100000, 0).late, 1);
    assert_int_equal(with_gaps(1, 100001, 0).late, 0);
}

TEST(gaps_are_stalls_only_in_a_series_that_has_few)
{
    assert_int_equal(with_gaps(24, 40000, 0).late, 24);
    assert_int_equal(with_gaps(25, 40000, 0).late, 0);
}

/* The pause is one of the twelve long intervals. */
TEST(gaps_are_stalls_only_in_a_series_that_hardly_ever_pauses)
{
    assert_int_equal(with_gaps(11, 40000, 1).late, 11);
    assert_int_equal(with_gaps(10, 40000, 1).late, 0);
}

/* One job of 200 ms is a late frame, unless the series may draw nothing. A refresh of 0 is no display. */
static bool can_be_late(int period, int busy, int refresh)
{
    vblanks(0, refresh ? 10 : 0, refresh);
    jobs(20, period - busy, busy);
    jobs(1, period - busy, 200000);
    return frame_at(look(), 20)->late;
}

TEST(light_work_at_well_under_the_displays_rate_is_never_late)
{
    assert_true(can_be_late(62500, 1000, 25000));
    assert_false(can_be_late(62501, 1000, 25000));
}

TEST(an_unseen_display_may_be_as_slow_as_50_hz)
{
    assert_true(can_be_late(50000, 1000, 0));
    assert_false(can_be_late(50001, 1000, 0));
}

TEST(slow_work_that_is_busy_for_half_its_period_can_be_late)
{
    assert_true(can_be_late(60000, 30000, 10000));
    assert_false(can_be_late(60000, 29999, 10000));
}

/* The game computes throughout each span, and sleeps between them. */
static void computed_spans(int idle, int length)
{
    for (int i = 0; i < 20; i++) {
        wake(scene.now + idle, IDLE, GAME);
        spans(1, idle, length);
        go_to_sleep(scene.now, GAME);
    }
}

static Pace pace_of_busy_thread(int interval)
{
    computed_spans(1, interval - 1);
    return outcome(look_at_100_hz()).pace;
}

TEST(a_busy_series_is_at_full_rate_from_98_fps_of_100)
{
    assert_int_equal(pace_of_busy_thread(10204), PACE_KEEPS_UP);
    assert_int_equal(pace_of_busy_thread(10205), PACE_BEHIND);
}

static Pace pace_of_spans(int interval, int idle)
{
    computed_spans(idle, interval - idle);
    return outcome(look_at_100_hz()).pace;
}

TEST(a_light_series_keeps_up_from_90_fps_of_100)
{
    assert_int_equal(pace_of_spans(11111, 9000), PACE_KEEPS_UP);
    assert_int_equal(pace_of_spans(11112, 9000), PACE_IDLES);
}

TEST(a_slow_series_idles_with_a_quarter_of_its_time_to_spare)
{
    assert_int_equal(pace_of_spans(12000, 3010), PACE_IDLES);
    assert_int_equal(pace_of_spans(12000, 2990), PACE_BEHIND);
}

/* So many of 100 frames compute for 16 ms, one after the other. The others take 4 ms, at the given interval.
 */
static Outcome with_late_frames(int late, int interval)
{
    for (int i = 0; i < 100; i++) {
        int length = i < 100 - late ? 4000 : 16000;
        int idle = i < 100 - late ? interval - length : 1;
        wake(scene.now + idle, IDLE, GAME);
        spans(1, idle, length);
        go_to_sleep(scene.now, GAME);
    }
    Outcome found = outcome(look_at_100_hz());
    assert_int_equal(found.late, late);
    return found;
}

/* The good frames come so fast that the rate is near the target's. */
TEST(a_series_with_a_third_of_its_frames_late_does_not_keep_up)
{
    assert_int_equal(with_late_frames(33, 5000).pace, PACE_OFTEN_LATE);
    assert_int_equal(with_late_frames(32, 5000).pace, PACE_STUTTERS);
}

TEST(a_series_with_half_of_its_frames_late_is_behind)
{
    assert_int_equal(with_late_frames(50, 10000).pace, PACE_BEHIND);
    assert_int_equal(with_late_frames(49, 10000).pace, PACE_OFTEN_LATE);
}

/* After 100 frames of 2 ms at the given interval, one comes after `longer`, having run for `length`. */
static Analysis *after_steady_frames(int interval, int longer, int length)
{
    for (int i = 0; i <= 100; i++) {
        int busy = i < 100 ? 2000 : length;
        int idle = (i < 100 ? interval : longer) - busy;
        wake(scene.now + idle, IDLE, GAME);
        spans(1, idle, busy);
        go_to_sleep(scene.now, GAME);
    }
    return look_at_100_hz();
}

TEST(a_films_frame_may_come_three_quarters_of_a_refresh_after_its_time)
{
    assert_true(frame_at(after_steady_frames(30000, 37501, 37000), 100)->late);
    assert_false(frame_at(after_steady_frames(30000, 37500, 37000), 100)->late);
}

/* So many of 100 frames idle alike. The rest compute for longer. */
static Nanos cadence_with(int alike)
{
    for (int i = 0; i <= 100; i++) {
        int idle = i <= alike ? 28000 : 1000;
        wake(scene.now + idle, IDLE, GAME);
        spans(1, idle, i <= alike ? 2000 : 40000);
        go_to_sleep(scene.now, GAME);
    }
    return only_series(look_at_100_hz())->cadence;
}

TEST(a_series_is_capped_where_a_quarter_of_its_frames_idle_alike)
{
    assert_int_equal(cadence_with(28), 30 * MILLISECOND);
    assert_int_equal(cadence_with(22), 0);
}

static Pace pace_with_no_target(int computes)
{
    computed_spans(20000 - computes, computes);
    return outcome(look()).pace;
}

TEST(with_no_target_a_series_is_bound_by_what_fills_nine_tenths)
{
    assert_int_equal(pace_with_no_target(18001), PACE_BEHIND);
    assert_int_equal(pace_with_no_target(18000), PACE_KEEPS_UP);
}

RUN_TESTS(cmocka_unit_test(a_frame_is_late_after_one_and_a_half_targets),
          cmocka_unit_test(a_frame_follows_a_pause_after_two_and_a_half_intervals),
          cmocka_unit_test(a_reported_frame_begins_late_after_two_milliseconds),
          cmocka_unit_test(a_waker_that_works_for_half_a_target_is_part_of_the_frame),
          cmocka_unit_test(a_thread_must_have_waited_for_jobs_that_nearly_fill_the_target),
          cmocka_unit_test(unseen_time_that_is_nearly_the_usual_hides_no_pause),
          cmocka_unit_test(an_unseen_gap_is_a_stall_up_to_a_tenth_of_a_second),
          cmocka_unit_test(gaps_are_stalls_only_in_a_series_that_has_few),
          cmocka_unit_test(gaps_are_stalls_only_in_a_series_that_hardly_ever_pauses),
          cmocka_unit_test(light_work_at_well_under_the_displays_rate_is_never_late),
          cmocka_unit_test(an_unseen_display_may_be_as_slow_as_50_hz),
          cmocka_unit_test(slow_work_that_is_busy_for_half_its_period_can_be_late),
          cmocka_unit_test(a_busy_series_is_at_full_rate_from_98_fps_of_100),
          cmocka_unit_test(a_light_series_keeps_up_from_90_fps_of_100),
          cmocka_unit_test(a_slow_series_idles_with_a_quarter_of_its_time_to_spare),
          cmocka_unit_test(a_series_with_a_third_of_its_frames_late_does_not_keep_up),
          cmocka_unit_test(a_series_with_half_of_its_frames_late_is_behind),
          cmocka_unit_test(a_films_frame_may_come_three_quarters_of_a_refresh_after_its_time),
          cmocka_unit_test(a_series_is_capped_where_a_quarter_of_its_frames_idle_alike),
          cmocka_unit_test(with_no_target_a_series_is_bound_by_what_fills_nine_tenths))
