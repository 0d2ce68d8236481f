#include "loading.h"

#include "gpugantt/model/spans.h"
#include "gpugantt/model/waits.h"

#define MARK(time, by, text) EVENT(0, time, by, "tracing_mark_write: " text)

/* "name@thread:depth begin-end" for each span, in milliseconds; "+" ends one that is unfinished. */
static void assert_spans(const char *text, const char *wanted)
{
    Loaded loaded = load_text(text);
    const Trace *trace = &loaded.recording->trace;
    Spans spans = spans_build(trace);
    Text got = {0};
    VEC_EACH(const Span, span, spans.rows) {
        text_separate(&got, ", ");
        text_format(&got, "%s@%d:%u %d-%d%s", span->name, (int)trace->threads.items[span->thread].pid,
                    (unsigned)span->depth, (int)((span->when.begin - ms(0)) / MILLISECOND),
                    (int)((span->when.end - ms(0)) / MILLISECOND), known(span_end(span)) ? "" : "+");
    }
    assert_string_equal(text_string(&got), wanted);
    VEC_FREE(got);
    spans_free(&spans);
    unload(&loaded);
}

TEST(a_rename_does_not_split_a_span)
{
    assert_spans(" app-5 [000] 1.000000: tracing_mark_write: B|5|init\n"
                 " Render-5 [000] 1.001000: tracing_mark_write: E|5\n" END(900),
                 "init@5:0 0-1");
}

TEST(a_span_does_not_outlive_its_thread)
{
    assert_spans(MARK(000, 5, "B|5|old") EVENT(0, 002, 5, "sched_process_exit: comm=t5 pid=5 prio=120")
                     EVENT(0, 003, 6, "sched_process_fork: comm=t6 pid=6 child_comm=t6 child_pid=5")
                         MARK(004, 5, "E") MARK(005, 5, "B|5|new") MARK(006, 5, "E") END(009),
                 "old@5:0 0-2+, new@5:0 5-6");
}

TEST(edges_and_losses_leave_ends_unknown)
{
    assert_spans(MARK(000, 5, "E") MARK(001, 5, "B|5|a") MARK(002, 5, "B|5|b") MARK(003, 5, "E") END(009),
                 "a@5:0 1-9+, b@5:1 2-3");
    assert_spans(MARK(001, 5, "B|5|a") END(002) "CPU:0 [LOST 9 EVENTS]\n" MARK(005, 5, "E")
                     MARK(006, 5, "B|5|b") MARK(007, 5, "E"),
                 "a@5:0 1-2+, b@5:0 6-7");
}

TEST(async_spans_are_matched_on_their_whole_key)
{
    assert_spans(MARK(000, 6, "S|5|load|1") MARK(001, 6, "S|5|load|4294967297") MARK(002, 8, "S|8|load|1")
                     MARK(003, 7, "F|5|load|1") MARK(004, 7, "F|5|load|4294967297")
                         MARK(005, 6, "G|5|gpu|blit|1") MARK(006, 6, "H|5|gpu|1") MARK(007, 6, "F|5|never|1")
                             END(009),
                 "load@5:0 0-3, load@5:0 1-4, load@8:0 2-9+, blit@5:0 5-6");
}

TEST(a_capture_that_opens_inside_a_pair_does_not_turn_the_rest_inside_out)
{
    assert_spans(MARK(000, 5, "(end_ctx=1)") MARK(002, 5, "draw (begin_ctx=1)") MARK(003, 5, "(end_ctx=1)")
                     MARK(006, 5, "draw (begin_ctx=1)") MARK(007, 5, "(end_ctx=1)"),
                 "draw@5:0 2-3, draw@5:0 6-7");
    assert_spans(MARK(000, 5, "(end_ctx=1)") MARK(002, 5, "draw (begin_ctx=1)") END(009), "draw@5:0 0-2");
}

TEST(vendors_markers_are_read_as_perfetto_writes_them)
{
    assert_spans(EVENT(0, 001, 5, "mali_tracing_mark_write: name=flush all pid=5 type=66 value=0")
                     EVENT(0, 002, 5, "mali_tracing_mark_write: name= pid=5 type=69 value=0") EVENT(
                         0, 003, 5, "sde_tracing_mark_write: pid=5 trace_name=commit trace_begin=1")
                         EVENT(0, 004, 5, "sde_tracing_mark_write: pid=5 trace_name=commit trace_begin=0"),
                 "flush all@5:0 1-2, commit@5:0 3-4");
}

TEST(no_depth_or_overlap_is_too_much)
{
    enum { COUNT = 300 };
    Text text = {0};
    for (int i = 0; i < 2 * COUNT; i++)
        for (int async = 0; async < 2; async++)
            text_format(&text, "t-5 [000] 1.%03d000: tracing_mark_write: %c|5|step %d|%d\n", i,
                        "BSEF"[2 * (i >= COUNT) + async], i % COUNT, i % COUNT);
    Loaded loaded = load_text(text_string(&text));
    const Trace *trace = &loaded.recording->trace;
    Spans spans = spans_build(trace);
    uint32_t thread = thread_find(trace, 5, ms(0));
    assert_int_equal(spans.rows.count, 2 * COUNT);
    assert_int_equal(spans.types.count, 2);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t row = innermost_span_at(&spans, thread, ms(i));
        const Span *nested = &spans.rows.items[row];
        assert_true(row == 2 * i && nested->depth == i && nested->when.end == ms(2 * (int64_t)COUNT - 1 - i));
        assert_int_equal(nested->parent, i ? row - 2 : NONE);
        uint32_t async = span_at(&spans, thread, COUNT + i, ms(COUNT - 1));
        assert_true(async == row + 1 && spans.rows.items[async].flags == SPAN_ASYNC);
        assert_int_equal(span_duration(&spans.rows.items[async]), COUNT * MILLISECOND);
    }
    assert_int_equal(innermost_span_at(&spans, thread, ms(2 * (int64_t)COUNT)), NONE);
    assert_null(thread_marker_lane(trace, thread, 2 * COUNT));
    spans_free(&spans);
    unload(&loaded);
    VEC_FREE(text);
}

TEST(names_that_differ_in_a_number_are_one_type)
{
    static const char *const patterns[][2] = {
        {"doFrame 1234", "doFrame #"}, {"doFrame -1", "doFrame #"},     {"late by 1.25ms", "late by #ms"},
        {"tex 0x7f3A", "tex #"},       {"view 7fa3b0c1 x", "view # x"}, {"layer-12", "layer-#"},
        {"1920x1080", "#x#"},          {"decade faded", "decade faded"}};
    Text got = {0};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        got.count = 0;
        span_pattern(&got, patterns[i][0]);
        assert_string_equal(text_string(&got), patterns[i][1]);
    }
    VEC_FREE(got);
    Loaded loaded = load_text(MARK(000, 5, "B|5|f 1") MARK(001, 5, "B|5|H264") MARK(002, 5, "B|5|f 2")
                                  MARK(003, 5, "B|5|H264"));
    Spans spans = spans_build(&loaded.recording->trace);
    assert_true(spans.types.count == 2 && spans.types.items[0].count == 2);
    assert_string_equal(spans.types.items[0].name, "f #");
    assert_string_equal(spans.types.items[1].name, "H264");
    spans_free(&spans);
    unload(&loaded);
}

TEST(a_process_comes_from_the_best_evidence)
{
    Loaded loaded = load_text(
        EVENT(0, 000, 5, "task_newtask: pid=6 comm=t5 clone_flags=3d0f00 oom_score_adj=0")
            EVENT(0, 000, 5, "sched_process_fork: comm=t5 pid=5 child_comm=t5 child_pid=6") EVENT(
                0, 001, 5, "task_newtask: pid=7 comm=t5 clone_flags=4001536 oom_score_adj=0") /* in decimal */
        EVENT(0, 002, 5, "task_newtask: pid=8 comm=t5 clone_flags=1200011 oom_score_adj=0")
            MARK(003, 6, "B|4|a") MARK(004, 8, "B|1|in a pid namespace")
                MARK(005, 9, "plain") " t10-10 (   3) [000] 1.006000: tracing_mark_write: B|1|b\n");
    const Trace *trace = &loaded.recording->trace;
    static const int32_t processes[][2] = {{5, 4}, {6, 4}, {7, 4}, {8, 8}, {9, NO_PID}, {10, 3}};
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        assert_int_equal(trace->threads.items[thread_find(trace, processes[i][0], ms(9))].tgid,
                         processes[i][1]);
    unload(&loaded);
}

TEST(every_spelling_of_a_gpu_frequency_is_in_megahertz)
{
    Loaded loaded = load_text(
        EVENT(0, 000, 5, "gpu_frequency: gpu_id=0 state=585000")
            EVENT(0, 001, 5, "gpu_frequency: gpu_freq=585Khz gpu_id=0") EVENT(
                0, 002, 5, "kgsl_gpu_frequency: gpu_freq=585000Khz gpu_id=0 ticks=5759996160")
                EVENT(0, 003, 5, "kgsl_gpu_frequency: gpu_freq=585000 gpu_id=0") EVENT(
                    0, 004, 5, "kgsl_gpu_frequency: d_name=kgsl-3d0 pwrlevel=1 freq=585000000 prev_freq=1")
                    EVENT(0, 005, 5, "kgsl_pwrlevel: d_name=kgsl-3d0 pwrlevel=2 freq=585000000 prev_freq=1"));
    const Lanes *lanes = &loaded.recording->trace.lanes;
    assert_true(lanes->count == 1 && lanes->items[0].marks.count == 6);
    VEC_EACH(const Mark, mark, lanes->items[0].marks)
        assert_float_equal(mark->value, 585, 0.001);
    unload(&loaded);
}

TEST(a_wait_leads_to_the_job_that_ends_it)
{
    Loaded loaded = load_file("traces/stutter-smp.dat");
    const Trace *trace = &loaded.recording->trace;
    assert_int_equal(trace->jobs.count, 189);
    for (uint32_t job = 0; job < trace->jobs.count; job++) {
        const Job *entry = &trace->jobs.items[job];
        FenceWaits waits = job_waiters(trace, job);
        assert_int_equal(waits.count, 1);
        const FenceWait *wait = waits.items;
        assert_true(wait->thread == entry->thread && !wait->unfinished && wait->when.end >= entry->end);
        FenceWait found;
        assert_true(thread_wait_at(trace, wait->thread, wait->when.begin, &found) && found.fence.job == job);
        assert_false(thread_wait_at(trace, wait->thread, wait->when.begin - 1, &found));
        VEC_FREE(waits);
    }
    unload(&loaded);
}

RUN_TESTS(cmocka_unit_test(a_rename_does_not_split_a_span),
          cmocka_unit_test(a_span_does_not_outlive_its_thread),
          cmocka_unit_test(edges_and_losses_leave_ends_unknown),
          cmocka_unit_test(async_spans_are_matched_on_their_whole_key),
          cmocka_unit_test(a_capture_that_opens_inside_a_pair_does_not_turn_the_rest_inside_out),
          cmocka_unit_test(vendors_markers_are_read_as_perfetto_writes_them),
          cmocka_unit_test(no_depth_or_overlap_is_too_much),
          cmocka_unit_test(names_that_differ_in_a_number_are_one_type),
          cmocka_unit_test(a_process_comes_from_the_best_evidence),
          cmocka_unit_test(every_spelling_of_a_gpu_frequency_is_in_megahertz),
          cmocka_unit_test(a_wait_leads_to_the_job_that_ends_it))
