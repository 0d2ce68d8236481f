/* Either side of the thresholds by which displays and series of frames are found. */
#include "scene.h"

#include "analysis/frames/sources/sources.h"

/* An interval that is irregular, and too long to be the period of a coarser rhythm. */
enum { STALL = 1000000 };

static bool finds(Evidence evidence)
{
    const Frames *frames = analysis_frames(look());
    VEC_EACH(const FrameSeries, series, frames->series)
        if (series->evidence == evidence)
            return true;
    return false;
}

static bool is_display(int period)
{
    vblanks(0, 10, period);
    return finds(EVIDENCE_VBLANKS);
}

TEST(a_display_is_no_faster_than_667_hz)
{
    assert_true(is_display(1500));
    assert_false(is_display(1499));
}

TEST(a_display_is_no_slower_than_20_hz)
{
    assert_true(is_display(50000));
    assert_false(is_display(50001));
}

/* From a process with no jobs. A refresh of 0 is no display. */
static bool marks_are_frames(int count, int period, int refresh)
{
    vblanks(0, refresh ? 10 : 0, refresh);
    marks(count, period);
    return finds(EVIDENCE_MARKER);
}

TEST(marks_keep_step_within_an_eighth_of_a_refresh)
{
    assert_true(marks_are_frames(10, 11200, 10000));
    assert_false(marks_are_frames(10, 11201, 10000));
    assert_true(marks_are_frames(10, 8800, 10000));
    assert_false(marks_are_frames(10, 8799, 10000));
}

TEST(marks_keep_step_up_to_four_refreshes_apart)
{
    assert_true(marks_are_frames(10, 40000, 10000));
    assert_false(marks_are_frames(10, 50000, 10000));
}

static int64_t third_number(const char *before, int step, const char *after)
{
    for (int i = 0; i < 6; i++)
        event(i * 20000, GAME, "tracing_mark_write: %s%d%s", before, 7 + i * step, after);
    Analysis *analysis = look();
    return frame_number(analysis->trace, analysis_frames(analysis), frame_at(analysis, 2));
}

TEST(a_frame_number_rises_by_up_to_a_thousand)
{
    assert_int_equal(third_number("frame ", 1000, ""), 2007);
    assert_int_equal(third_number("frame ", 1001, ""), UNKNOWN);
}

TEST(a_name_or_a_measurement_is_no_frame_number)
{
    assert_int_equal(third_number("paint DP-1 frame ", 1, ""), 9);
    assert_int_equal(third_number("paint DP-", 0, ""), UNKNOWN);
    assert_int_equal(third_number("frame at ", 20, "ms"), UNKNOWN);
    assert_int_equal(third_number("frame at ", 20, ".5"), UNKNOWN);
}

TEST(five_marks_show_a_rate)
{
    assert_true(marks_are_frames(5, 20000, 0));
    assert_false(marks_are_frames(4, 20000, 0));
}

TEST(marks_alone_are_frames_up_to_250_hz)
{
    assert_true(marks_are_frames(10, 4000, 0));
    assert_false(marks_are_frames(10, 3999, 0));
}

TEST(marks_alone_are_frames_down_to_14_hz)
{
    assert_true(marks_are_frames(10, 70000, 0));
    assert_false(marks_are_frames(10, 70001, 0));
}

static Evidence evidence_with_flags(uint32_t flags)
{
    jobs(10, 19000, 1000);
    Analysis *analysis = look();
    for (uint32_t i = 0; i < flags; i++)
        VEC_PUSH(scene.loaded.recording->trace.frame_ends, (Keyed){i, 0});
    return only_series(analysis)->evidence;
}

TEST(five_end_of_frame_flags_show_a_rate)
{
    assert_int_equal(evidence_with_flags(5), EVIDENCE_FLAG);
    assert_int_equal(evidence_with_flags(4), EVIDENCE_RHYTHM);
}

/*
 * All 100 marks are in step with both displays. The slower fits better by 25 points times the share of marks
 * that come with its very next refresh.
 */
static Nanos target_with_two_displays(int at_next_refresh)
{
    vblanks(0, 400, 10000);
    vblanks(1, 200, 20000);
    marks(1 + at_next_refresh, 20000);
    marks(99 - at_next_refresh, 40000);
    return only_series(look())->target;
}

TEST(a_second_display_must_fit_clearly_better)
{
    assert_int_equal(target_with_two_displays(61), 20 * MILLISECOND);
    assert_int_equal(target_with_two_displays(59), 10 * MILLISECOND);
}

typedef struct {
    int count, interval;
} Run;

static Cadence cadence_of_runs(Run first, Run second, Run third)
{
    const Run runs[] = {first, second, third};
    Int64Vec times = {0};
    Nanos now = 0;
    VEC_PUSH(times, now);
    for (size_t run = 0; run < COUNT_OF(runs); run++)
        for (int i = 0; i < runs[run].count; i++)
            VEC_PUSH(times, now += runs[run].interval * MICROSECOND);
    Cadence cadence = cadence_of(&times);
    VEC_FREE(times);
    return cadence;
}

/* Eight intervals are the median of 20 ms, six are shorter and six are longer. */
static size_t regular_among(int shorter, int longer)
{
    return cadence_of_runs((Run){6, shorter}, (Run){8, 20000}, (Run){6, longer}).regular;
}

TEST(an_interval_is_regular_from_seven_tenths_of_the_median)
{
    assert_int_equal(regular_among(14000, STALL), 14);
    assert_int_equal(regular_among(13999, STALL), 8);
}

TEST(an_interval_is_regular_until_it_nears_a_missed_refresh)
{
    assert_int_equal(regular_among(1000, 28000), 14);
    assert_int_equal(regular_among(1000, 28001), 8);
}

/* The display changes from one period to another, and so on, for so many refreshes each. */
static Display display_with_modes(const int *periods, size_t count, int refreshes)
{
    int sequence = 0;
    for (size_t mode = 0; mode < count; mode++)
        for (int i = 0; i < (mode ? refreshes : 40); i++)
            event(scene.now += periods[mode], IDLE, "drm_vblank_event: crtc=0, seq=%d", sequence++);
    Displays displays = find_displays(look()->trace);
    assert_int_equal(displays.count, 1);
    Display display = displays.items[0];
    displays_free(&displays);
    return display;
}

TEST(two_periods_within_three_percent_are_one_rate)
{
    assert_int_equal(display_with_modes((int[]){20000, 10000, 10290}, 3, 15).modes.count, 2);
    assert_int_equal(display_with_modes((int[]){20000, 10000, 10390}, 3, 15).modes.count, 3);
}

TEST(a_mode_lasts_for_eight_refreshes)
{
    assert_int_equal(display_with_modes((int[]){10000, 20000}, 2, 8).modes.count, 2);
    assert_int_equal(display_with_modes((int[]){10000, 20000}, 2, 7).modes.count, 0);
}

TEST(a_display_with_more_than_four_rates_is_variable)
{
    const int periods[] = {7000, 9000, 11000, 14000, 17000};
    assert_true(display_with_modes(periods, 5, 20).is_variable);
    assert_false(display_with_modes(periods, 4, 20).is_variable);
}

/* Of 100 times, so many come at a refresh. The rest come in pairs, half a refresh apart, which cancel. */
static bool is_locked(int at_refresh)
{
    vblanks(0, 101, 10000);
    Displays displays = find_displays(look()->trace);
    Int64Vec times = {0};
    for (int i = 0; i < 100; i++)
        VEC_PUSH(times, instant(i * 10000 + (i < at_refresh ? 0 : i % 2 ? 2500 : 7500)));
    bool locked = best_fit(&displays, &times).is_locked;
    VEC_FREE(times);
    displays_free(&displays);
    return locked;
}

TEST(times_are_locked_where_seven_tenths_share_a_phase)
{
    assert_true(is_locked(72));
    assert_false(is_locked(68));
}

/* On a variable display, frames are 10 ms apart but for a run of them, whose first one's target is given. */
static Nanos target_in_slower_run(size_t length)
{
    Frame frames[40];
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i] = (Frame){.interval = (i >= 15 && i < 15 + length ? 20 : 10) * MILLISECOND};
    FrameSeries series = {.count = COUNT_OF(frames)};
    set_frame_targets(&(Display){.is_variable = true}, &series, frames);
    Nanos target = series.facts.items[15 + length / 2].target;
    VEC_FREE(series.facts);
    return target / MILLISECOND;
}

TEST(a_variable_target_follows_eight_neighbours_on_either_side)
{
    assert_int_equal(target_in_slower_run(10), 20);
    assert_int_equal(target_in_slower_run(9), 10);
}

static EngineKind engine_with_video_jobs(int video)
{
    jobs(100, 1000, 1000);
    Analysis *analysis = look();
    Trace *trace = &scene.loaded.recording->trace;
    VEC_PUSH(trace->blocks, (Block){.name = "vcs0", .engine = ENGINE_VIDEO});
    for (int i = 0; i < video; i++)
        trace->jobs.items[i].block = 1;
    return main_engine(analysis->trace, &trace->owners.list.items[0].jobs);
}

TEST(a_process_encodes_once_over_a_tenth_of_its_jobs_are_video)
{
    assert_int_equal(engine_with_video_jobs(11), ENGINE_VIDEO);
    assert_int_equal(engine_with_video_jobs(10), ENGINE_GRAPHICS);
}

/* The render thread falls behind at the sixth frame, and has caught up by so many frames later. */
static bool keeps_its_render_span(int backlog)
{
    for (int i = 0; i < 40; i++) {
        spans(1, 8000, 2000);
        int begin = i >= 5 && i <= 5 + backlog ? (5 + backlog + 1) * 10000 + (i - 5) * 200 : scene.now;
        span(RENDER, "draw", begin, begin + 100);
        job(RENDER, begin + 50, begin + 90);
    }
    return frame_at(look(), 5)->thread == only_series(scene.analysis)->render_thread;
}

TEST(a_later_stage_catches_up_within_eight_frames)
{
    assert_true(keeps_its_render_span(8));
    assert_false(keeps_its_render_span(9));
}

/* A span is preferred to a marker of the same frames, and otherwise the one that has more. */
static Evidence evidence_beside_100_marks(int span_intervals)
{
    marks(1 + 100, 20000);
    scene.now = 0;
    spans(1 + span_intervals, 18000, 2000);
    return only_series(look())->evidence;
}

TEST(marks_that_are_nearly_as_many_are_of_the_same_frames)
{
    assert_int_equal(evidence_beside_100_marks(85), EVIDENCE_SPAN);
    assert_int_equal(evidence_beside_100_marks(84), EVIDENCE_MARKER);
}

/* The game's span takes 2 ms, and the render thread's 1 ms. */
static Nanos frame_length_with_render_lag(int lag)
{
    for (int i = 0; i < 10; i++) {
        spans(1, 18000, 2000);
        span(RENDER, "draw", scene.now + lag, scene.now + lag + 1000);
    }
    return interval_length(frame_at(look(), 5)->when) / MICROSECOND;
}

TEST(a_render_thread_carries_a_frame_on_only_soon_after)
{
    assert_int_equal(frame_length_with_render_lag(2000 + 4000), 2000 + 6000 + 1000);
    assert_int_equal(frame_length_with_render_lag(2000 + 4001), 2000);
}

/* Each burst's jobs are 0.1 ms apart, and `interval` is from its first to the next burst's. */
static void bursts(int count, int size, int interval)
{
    for (int i = 0; i < count; i++, scene.now += interval)
        for (int place = 0; place < size; place++)
            job(GAME, scene.now + place * 100, scene.now + place * 100 + 50);
}

/* So many of 100 intervals are the period, and the rest are stalls. */
static bool has_rhythm(int size, int period, int regular)
{
    bursts(regular, size, period);
    bursts(100 - regular + 1, size, STALL);
    return finds(EVIDENCE_RHYTHM);
}

TEST(frames_are_no_faster_than_667_fps)
{
    assert_true(has_rhythm(1, 1500, 100));
    assert_false(has_rhythm(1, 1499, 100));
}

static bool is_regular(int period, int regular)
{
    return is_frame_like(cadence_of_runs((Run){regular, period}, (Run){100 - regular, STALL}, (Run){0}));
}

TEST(what_is_slower_than_4_fps_is_not_like_frames)
{
    assert_true(is_regular(250000, 100));
    assert_false(is_regular(250001, 100));
}

TEST(frames_have_mostly_regular_intervals)
{
    assert_true(is_regular(20000, 55));
    assert_false(is_regular(20000, 54));
}

/* Their sizes differ, so only their rhythm can show them. */
static bool uneven_bursts_are_frames(int regular)
{
    for (int i = 0; i <= 100; i++)
        bursts(1, 2 + i % 4, i < regular ? 20000 : STALL);
    return finds(EVIDENCE_RHYTHM);
}

TEST(bursts_must_be_more_regular_than_single_jobs)
{
    assert_true(uneven_bursts_are_frames(75));
    assert_false(uneven_bursts_are_frames(74));
}

TEST(a_plainly_regular_rhythm_may_outrun_the_display)
{
    assert_true(has_rhythm(1, 5000, 85));
    assert_false(has_rhythm(1, 5000, 84));
}

/* A rough rhythm must not outrun the display, and 12.5 ms is three quarters of a refresh at 60 Hz. */
TEST(an_unseen_display_is_taken_to_be_of_60_hz)
{
    assert_true(has_rhythm(1, 12500, 70));
    assert_false(has_rhythm(1, 12499, 70));
}

/* Two jobs that are `apart`, and then a lull. */
static void pairs(int count, int apart, int lull)
{
    for (int i = 0; i < count; i++) {
        bursts(1, 1, apart);
        bursts(1, 1, lull);
    }
}

/*
 * 100 lulls of 20 ms follow single jobs, close pairs and wide pairs. Job by job, the median is 20 ms, and
 * only the 13 ms within a close pair are irregular. Pair by pair it is 33 or 35 ms, and only the singles are.
 */
static bool pairs_are_frames(int singles, int close)
{
    pairs(close, 13000, 20000);
    pairs(100 - singles - close, 15000, 20000);
    bursts(singles + 1, 1, 20000);
    return only_series(look())->period > 30 * MILLISECOND;
}

TEST(a_coarser_rhythm_must_be_more_regular)
{
    assert_true(pairs_are_frames(19, 45));  /* 81%, against 136 of 181: 75% */
    assert_false(pairs_are_frames(20, 45)); /* 80%, against 135 of 180: 75% */
}

TEST(a_plainly_regular_rhythm_ends_the_search)
{
    assert_true(pairs_are_frames(2, 30));  /* 98%, against 168 of 198: 84% */
    assert_false(pairs_are_frames(2, 29)); /* 98%, against 169 of 198: 85% */
}

/* Job by job, 62% are regular, at 50 ms. Pair by pair all are, at that and `apart`. */
static Nanos period_with_pairs(int apart)
{
    pairs(60, apart, 50000);
    bursts(40 + 1, 1, 50000);
    return only_series(look())->period / MICROSECOND;
}

TEST(a_coarser_rhythm_must_be_a_fifth_slower)
{
    assert_int_equal(period_with_pairs(10001), 60001);
    assert_int_equal(period_with_pairs(10000), 50000);
}

/* Of the jobs that come at once behind the one that ends a long stall. */
static uint32_t frames_that_catch_up(int count)
{
    bursts(20, 1, 16000);
    scene.now += STALL;
    bursts(1, 1 + count, 16000);
    bursts(20, 1, 16000);
    return only_series(look())->count - (20 + 1 + 20);
}

TEST(three_frames_may_catch_up_after_a_stall)
{
    assert_int_equal(frames_that_catch_up(3), 3);
    assert_int_equal(frames_that_catch_up(4), 3);
}

/* The game wakes a compositor, which sleeps for a while, answers it, and commits the next flip. */
static bool is_client_after(int sleep)
{
    enum { COMPOSITOR = VIDEO, ROUND = 60000, ROUNDS = 9 };
    vblanks(0, ROUNDS * 6, 10000);
    for (int begin = 0; begin < ROUNDS * ROUND; begin += ROUND) {
        wake(begin + 1000, IDLE, GAME);
        wake(begin + 2000, GAME, COMPOSITOR);
        go_to_sleep(begin + 2100, COMPOSITOR);
        wake(begin + 2100 + sleep, IDLE, COMPOSITOR);
        event(begin + 36500, COMPOSITOR, "sched_waking: comm=game pid=%d prio=120 target_cpu=000", GAME);
        switch_to(begin + 37000, COMPOSITOR, "D", GAME);
        go_to_sleep(begin + 37100, GAME);
        event(begin + 40000, IDLE, "drm_vblank_event_delivered: file=ffff1, crtc=0, seq=%d",
              begin / 10000 + 4);
        wake(begin + 40001, IDLE, COMPOSITOR);
        go_to_sleep(begin + 40100, COMPOSITOR);
    }
    const Frames *frames = analysis_frames(look());
    VEC_EACH(const FrameSeries, series, frames->series)
        if (series->owner == GAME)
            return true;
    return false;
}

TEST(what_a_compositor_sleeps_on_for_two_refreshes_was_no_frame)
{
    assert_true(is_client_after(33300));
    assert_false(is_client_after(33400));
}

RUN_TESTS(cmocka_unit_test(a_frame_number_rises_by_up_to_a_thousand),
          cmocka_unit_test(a_name_or_a_measurement_is_no_frame_number),
          cmocka_unit_test(what_a_compositor_sleeps_on_for_two_refreshes_was_no_frame),
          cmocka_unit_test(a_display_is_no_faster_than_667_hz),
          cmocka_unit_test(a_display_is_no_slower_than_20_hz),
          cmocka_unit_test(marks_keep_step_within_an_eighth_of_a_refresh),
          cmocka_unit_test(marks_keep_step_up_to_four_refreshes_apart),
          cmocka_unit_test(five_marks_show_a_rate), cmocka_unit_test(marks_alone_are_frames_up_to_250_hz),
          cmocka_unit_test(marks_alone_are_frames_down_to_14_hz),
          cmocka_unit_test(five_end_of_frame_flags_show_a_rate),
          cmocka_unit_test(a_second_display_must_fit_clearly_better),
          cmocka_unit_test(an_interval_is_regular_from_seven_tenths_of_the_median),
          cmocka_unit_test(an_interval_is_regular_until_it_nears_a_missed_refresh),
          cmocka_unit_test(two_periods_within_three_percent_are_one_rate),
          cmocka_unit_test(a_mode_lasts_for_eight_refreshes),
          cmocka_unit_test(a_display_with_more_than_four_rates_is_variable),
          cmocka_unit_test(times_are_locked_where_seven_tenths_share_a_phase),
          cmocka_unit_test(a_variable_target_follows_eight_neighbours_on_either_side),
          cmocka_unit_test(a_process_encodes_once_over_a_tenth_of_its_jobs_are_video),
          cmocka_unit_test(a_later_stage_catches_up_within_eight_frames),

          cmocka_unit_test(marks_that_are_nearly_as_many_are_of_the_same_frames),
          cmocka_unit_test(a_render_thread_carries_a_frame_on_only_soon_after),
          cmocka_unit_test(frames_are_no_faster_than_667_fps),
          cmocka_unit_test(what_is_slower_than_4_fps_is_not_like_frames),
          cmocka_unit_test(frames_have_mostly_regular_intervals),
          cmocka_unit_test(bursts_must_be_more_regular_than_single_jobs),
          cmocka_unit_test(a_plainly_regular_rhythm_may_outrun_the_display),
          cmocka_unit_test(an_unseen_display_is_taken_to_be_of_60_hz),
          cmocka_unit_test(a_coarser_rhythm_must_be_more_regular),
          cmocka_unit_test(a_plainly_regular_rhythm_ends_the_search),
          cmocka_unit_test(a_coarser_rhythm_must_be_a_fifth_slower),
          cmocka_unit_test(three_frames_may_catch_up_after_a_stall))
