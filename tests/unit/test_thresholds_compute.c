/* Either side of the thresholds by which kernels, steps and ranks are judged. Times are in microseconds. */
#include "loading.h"

#include "gpugantt/analysis/filter.h"
#include "gpugantt/analysis/ranks.h"

static struct {
    Text events;
    int jobs;
    Loaded loaded;
    Analysis *analysis;
} run;

/* Each device has a process of its own. */
static void span(int device, const char *category, const char *name, int begin, int end)
{
    text_format(&run.events,
                "%s{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%d,\"dur\":%d,"
                "\"args\":{\"correlation\":%d}}",
                run.events.count ? "," : "{\"traceEvents\":[", category, name, 100 + device, 100 + device,
                begin, end - begin, run.jobs);
}

/* Its launch takes 1 us. */
static void kernel(int device, const char *name, int launch, int begin, int end)
{
    run.jobs++;
    span(device, "cuda_runtime", "cudaLaunchKernel", launch, launch + 1);
    text_format(&run.events,
                ",{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"%s\",\"pid\":%d,\"tid\":7,\"ts\":%d,\"dur\":%d,"
                "\"args\":{\"device\":%d,\"stream\":7,\"correlation\":%d}}",
                name, device, begin, end - begin, device, run.jobs);
}

static Analysis *look(void)
{
    if (run.analysis) {
        analysis_free(run.analysis);
        unload(&run.loaded);
    }
    text_add(&run.events, "]}");
    run.loaded = load_text(text_string(&run.events));
    run.events.count = 0;
    run.jobs = 0;
    return run.analysis = analysis_new(&run.loaded.recording->trace);
}

static Nanos unexplained_in_gap(int gap)
{
    kernel(0, "gemm", 10, 12, 100);
    kernel(0, "gemm", 20, 100 + gap, 200);
    Analysis *analysis = look();
    Breakdown spent = {0};
    break_down_device(&spent, analysis, 0, device_life(analysis, 0), NONE, WITH_SHARES);
    return spent.of[ACTIVITY_QUEUED];
}

TEST(a_dispatch_takes_up_to_25_us)
{
    assert_int_equal(unexplained_in_gap(25), 0);
    assert_int_equal(unexplained_in_gap(26), 26 * MICROSECOND);
}

/* The first and the last have no neighbours. */
static bool is_slow_among(int count)
{
    for (int i = 0; i < count + 2; i++)
        kernel(0, "gemm", 10 + 2 * i, 10000 * (i + 1), 10000 * (i + 1) + (i == 3 ? 9000 : 1000));
    return kernel_norm(look(), 3)->is_slow;
}

TEST(without_steps_a_kernel_needs_eight_like_it)
{
    assert_true(is_slow_among(8));
    assert_false(is_slow_among(7));
}

static size_t steps_with_last_of(int length)
{
    span(0, "user_annotation", "ProfilerStep#1", 1000, 2000);
    span(0, "user_annotation", "ProfilerStep#2", 2000, 2000 + length);
    span(0, "cpu_op", "aten::mm", 1100, 1900);
    return analysis_frames(look())->frames.count;
}

TEST(a_last_step_of_under_a_tenth_is_the_profilers_stop)
{
    assert_int_equal(steps_with_last_of(100), 2);
    assert_int_equal(steps_with_last_of(99), 1);
}

/* There are no steps, so the collectives match by time. Device 0 comes 1 ms late to the first. */
static bool has_straggler(int delay)
{
    kernel(0, "ncclKernel_AllReduce", 10, 2000, 5000);
    kernel(1, "ncclKernel_AllReduce", 10, 1000, 5000);
    kernel(0, "ncclKernel_AllReduce", 20, 6000, 10000);
    kernel(1, "ncclKernel_AllReduce", 20, 6000 + delay, 10000);
    Analysis *analysis = look();
    Selection jobs = {0};
    assert_true(select_rows(job_rows(analysis), NULL, ALL_TIME, &jobs, &(Error){0}));
    Ranks ranks = {.strings = analysis->trace->strings};
    ranks_add(&ranks, &jobs);
    ranks_finish(&ranks);
    assert_int_equal(ranks.compared, 2);
    assert_string_equal(ranks.members.items[0].name, "gpu1");
    bool has_one = straggler(&ranks) != NULL;
    ranks_free(&ranks);
    selection_free(&jobs);
    return has_one;
}

TEST(a_straggler_is_awaited_twice_as_long_as_any_other)
{
    assert_true(has_straggler(2000));
    assert_false(has_straggler(1999));
}

RUN_TESTS(cmocka_unit_test(a_dispatch_takes_up_to_25_us),
          cmocka_unit_test(without_steps_a_kernel_needs_eight_like_it),
          cmocka_unit_test(a_last_step_of_under_a_tenth_is_the_profilers_stop),
          cmocka_unit_test(a_straggler_is_awaited_twice_as_long_as_any_other))
