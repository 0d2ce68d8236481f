/* Either side of the thresholds for waits, baselines and blame. */
#include "scene.h"

#include "gpugantt/analysis/unusual.h"

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

static Blame blame_of(Explanation explanation)
{
    Blame blame = explanation.blame;
    explanation_free(&explanation);
    return blame;
}

static Blame blame_of_game(int end)
{
    Analysis *analysis = look();
    uint32_t game = thread_find(analysis->trace, GAME, instant(0));
    return blame_of(explain_stretch(analysis, THREAD_ACTOR(game), (Interval){instant(0), instant(end)}));
}

/* The game sleeps through most of a job. */
static Blame woken_after_job(int lag)
{
    wake(0, IDLE, GAME);
    job(GAME, 500, 9000);
    go_to_sleep(1000, GAME);
    wake(9000 + lag, IDLE, GAME);
    go_to_sleep(10000, GAME);
    return blame_of_game(10000);
}

TEST(a_sleep_that_ends_just_after_a_job_was_for_it)
{
    assert_int_equal(woken_after_job(200).own.cause, PATH_GPU);
    assert_int_equal(woken_after_job(201).own.cause, PATH_UNKNOWN);
}

/* The game waits for 10 ms of CPU time. Four threads share what the hog leaves, in that wait or in four more.
 */
static const char *named_for_cpu(int hog_time, bool in_one_wait)
{
    wake(0, IDLE, GAME);
    int time = 100;
    int holder = GAME;
    for (int i = 0; i < 5; i++) {
        int next = i ? CROWD + i - 1 : HOG;
        switch_to(time, holder, "R", next);
        time += i ? (10000 - hog_time) / 4 : hog_time;
        holder = in_one_wait && i < 4 ? next : GAME;
        if (holder == GAME) {
            switch_to(time, next, "S", GAME);
            time += 100;
        }
    }
    go_to_sleep(time, GAME);
    Blame blame = blame_of_game(time);
    assert_int_equal(blame.own.cause, PATH_RUNNABLE);
    return or_none(blame.own.culprit);
}

TEST(a_thread_with_half_of_a_wait_for_a_cpu_is_named)
{
    assert_string_equal(named_for_cpu(5000, true), "hog");
    assert_string_equal(named_for_cpu(4996, true), "none");
}

TEST(a_thread_behind_half_of_all_waits_for_a_cpu_is_named)
{
    assert_string_equal(named_for_cpu(5000, false), "hog");
    assert_string_equal(named_for_cpu(4996, false), "none");
}

static Blame computing_with_span(int length)
{
    wake(0, IDLE, GAME);
    span(GAME, "physics", 1000, 1000 + length);
    go_to_sleep(10000, GAME);
    return blame_of_game(10000);
}

TEST(a_span_with_half_of_the_blamed_time_is_named)
{
    assert_string_equal(or_none(computing_with_span(5000).detail), "physics");
    assert_null(computing_with_span(4999).detail);
}

/* Spans with no time between them, in each of which the game is preempted once. The last waits for longer. */
static void preempted_spans(int peers, int computes, int waits, int growth)
{
    wake(0, IDLE, GAME);
    for (int i = 0; i <= peers; i++) {
        int wait = i < peers ? waits : waits + growth;
        switch_to(scene.now + 1000, GAME, "R", HOG);
        switch_to(scene.now + 1000 + wait, HOG, "S", GAME);
        spans(1, 0, computes + wait);
    }
    go_to_sleep(scene.now, GAME);
}

/* Against a baseline the cause is the wait, which grew. With none it is the computing, which is longer. */
static PathCause cause_of_span(int peers, int growth)
{
    preempted_spans(peers, 8000, 2000, growth);
    return blame_of(explain_span(look(), (uint32_t)peers)).own.cause;
}

TEST(three_peers_make_a_baseline)
{
    assert_int_equal(cause_of_span(3, 4000), PATH_RUNNABLE);
    assert_int_equal(cause_of_span(2, 4000), PATH_CPU);
}

TEST(a_span_is_slow_at_a_fifth_over_its_usual_time)
{
    assert_int_equal(cause_of_span(9, 2001), PATH_RUNNABLE);
    assert_int_equal(cause_of_span(9, 2000), PATH_CPU);
}

/* Good frames take 14.8 ms, so a little more makes one late. */
static PathCause cause_of_frame(int growth)
{
    preempted_spans(9, 12000, 2800, growth);
    return cause_of_late_frame(look_at_100_hz(), 9);
}

TEST(half_a_millisecond_of_growth_explains_a_late_frame)
{
    assert_int_equal(cause_of_frame(500), PATH_RUNNABLE);
    assert_int_equal(cause_of_frame(499), PATH_CPU);
}

static size_t stalls_with_wait_of(int wait)
{
    preempted_spans(0, 8000, wait, 0);
    StallList stalls = find_stalls(look()->trace, ALL_TIME);
    size_t count = stalls.count;
    VEC_FREE(stalls);
    return count;
}

TEST(a_wait_of_a_sixth_of_a_frame_is_a_stall)
{
    assert_int_equal(stalls_with_wait_of(2501), 1);
    assert_int_equal(stalls_with_wait_of(2500), 0);
}

/* The clock later reaches 2000 MHz. */
static const char *remark_on_clock(PathCause cause, int megahertz)
{
    const char *name = cause == PATH_CPU ? "cpu" : "gpu";
    event(0, IDLE, "%s_frequency: state=%d %s_id=0", name, megahertz * 1000, name);
    event(11000, IDLE, "%s_frequency: state=2000000 %s_id=0", name, name);
    Blame blame = cause == PATH_CPU ? computing_with_span(5000) : woken_after_job(0);
    assert_int_equal(blame.root.cause, cause);
    return or_none(blame_remark(scene.analysis->trace, &blame));
}

TEST(a_clock_under_three_quarters_of_its_peak_is_low)
{
    assert_non_null(strstr(remark_on_clock(PATH_CPU, 1499), "1499 MHz"));
    assert_string_equal(remark_on_clock(PATH_CPU, 1500), "none");
    assert_non_null(strstr(remark_on_clock(PATH_GPU, 1499), "1499 MHz"));
    assert_string_equal(remark_on_clock(PATH_GPU, 1500), "none");
}

static PathCause cause_on_idle_cpu(int wait)
{
    event(0, IDLE, "sched_waking: comm=game pid=%d prio=120 target_cpu=000", GAME);
    switch_to(0, HOG, "S", IDLE);
    switch_to(wait, IDLE, "R", GAME);
    go_to_sleep(wait + 100, GAME);
    return blame_of_game(wait + 100).own.cause;
}

TEST(a_cpu_that_idles_for_two_milliseconds_was_not_offered_the_thread)
{
    assert_int_equal(cause_on_idle_cpu(2000), PATH_RUNNABLE);
    assert_int_equal(cause_on_idle_cpu(2001), PATH_UNKNOWN);
}

static uint32_t busy_cpus(int idle)
{
    wake(0, IDLE, GAME);
    switch_to(100, GAME, "R", HOG);
    switch_to(10100, HOG, "S", GAME);
    go_to_sleep(10200, GAME);
    scene.cpu = 1;
    switch_to(0, CROWD, "S", IDLE);
    switch_to(100 + idle, IDLE, "R", VIDEO);
    go_to_sleep(10200, VIDEO);
    return blame_of_game(10200).own.busy_cpus;
}

TEST(a_cpu_that_idles_for_a_twentieth_is_not_busy)
{
    assert_int_equal(busy_cpus(499), 2);
    assert_int_equal(busy_cpus(500), 0);
}

/* Three spans of 2 ms at 2 GHz, and one on a CPU that reaches only 1 GHz. */
static ClockVerdict verdict_on_little_core(int length)
{
    event(0, IDLE, "cpu_frequency: state=2000000 cpu_id=0");
    event(0, IDLE, "cpu_frequency: state=1000000 cpu_id=1");
    wake(0, IDLE, GAME);
    spans(3, 100, 2000);
    go_to_sleep(scene.now + 10, GAME);
    scene.cpu = 1;
    wake(scene.now + 20, IDLE, GAME);
    spans(1, 100, length);
    go_to_sleep(scene.now + 10, GAME);
    return blame_of(explain_span(look(), 3)).clock.verdict;
}

TEST(a_little_core_explains_twice_the_cycles)
{
    assert_int_equal(verdict_on_little_core(8000), CLOCK_WAS_LITTLE_CORE);
    assert_int_equal(verdict_on_little_core(8001), CLOCK_EXPLAINS_NOTHING);
}

RUN_TESTS(cmocka_unit_test(a_cpu_that_idles_for_two_milliseconds_was_not_offered_the_thread),
          cmocka_unit_test(a_cpu_that_idles_for_a_twentieth_is_not_busy),
          cmocka_unit_test(a_little_core_explains_twice_the_cycles),
          cmocka_unit_test(a_sleep_that_ends_just_after_a_job_was_for_it),
          cmocka_unit_test(a_thread_with_half_of_a_wait_for_a_cpu_is_named),
          cmocka_unit_test(a_thread_behind_half_of_all_waits_for_a_cpu_is_named),
          cmocka_unit_test(a_span_with_half_of_the_blamed_time_is_named),
          cmocka_unit_test(three_peers_make_a_baseline),
          cmocka_unit_test(a_span_is_slow_at_a_fifth_over_its_usual_time),
          cmocka_unit_test(half_a_millisecond_of_growth_explains_a_late_frame),
          cmocka_unit_test(a_wait_of_a_sixth_of_a_frame_is_a_stall),
          cmocka_unit_test(a_clock_under_three_quarters_of_its_peak_is_low))
