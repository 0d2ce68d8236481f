/* Either side of the thresholds by which CPU samples name a function. */
#include "scene.h"

/* Twenty spans of 10 ms, and then one of 50 ms. */
enum { GOOD_SPANS = 20, LENGTH = 10000, SLOW_LENGTH = 50000 };

static Trace *trace;
static int sampled_until[GOOD_SPANS + 1];

static void start(void)
{
    spans(GOOD_SPANS, 0, LENGTH);
    spans(1, 0, SLOW_LENGTH);
    look();
    trace = &scene.loaded.recording->trace;
    memset(sampled_until, 0, sizeof sampled_until);
}

/* The names run from the outermost, with '|' between them. Those in capitals are a library's. */
static void sample(int place, int count, const char *names)
{
    SampleSet *samples = &trace->samples;
    uint32_t stack = NONE;
    for (StrView name; next_alternative(&names, &name); stack = (uint32_t)samples->stacks.count - 1) {
        const char *module = intern_format(trace->strings, *name.start < 'a' ? "libz.so" : "game");
        VEC_PUSH(samples->stacks, (CallStack){(uint32_t)samples->functions.count, stack});
        VEC_PUSH(samples->functions,
                 (Function){intern(trace->strings, name.start, name.length), module, .is_named = true});
    }
    for (int i = 0; i < count; i++)
        sample_list_add(&samples->running,
                        (StackSample){instant(place * LENGTH + ++sampled_until[place]),
                                      thread_find(trace, GAME, instant(0)), stack, 0, false});
}

static const char *detail(void)
{
    Explanation explanation = explain_span(scene.analysis, GOOD_SPANS);
    const char *said = sampled_detail(trace, &explanation.blame.sampled);
    explanation_free(&explanation);
    return said;
}

/* The spans are alike, so the first stands for all the good ones. */
static const char *detail_with(int usual, int hot, int slow)
{
    start();
    sample(0, usual, "main|hot");
    sample(GOOD_SPANS, hot, "main|hot");
    sample(GOOD_SPANS, slow, "main|slow");
    return detail();
}

TEST(five_samples_name_a_function)
{
    assert_string_equal(detail_with(100, 0, 5), "slow (5 of 5 samples; usually 0 of 100)");
    assert_string_equal(detail_with(100, 0, 4), "too few samples (4) to name a function");
}

/* 4 of 10 against 0 of 20 is 3.04 standard errors, and against 0 of 19 it is 2.97. */
TEST(a_share_must_grow_by_more_than_chance)
{
    assert_string_equal(detail_with(20, 6, 4), "slow (4 of 10 samples; usually 0 of 20)");
    assert_string_equal(detail_with(19, 6, 4), "hot (6 of 10 samples; usually 19 of 19)");
}

TEST(a_share_must_grow_by_a_tenth)
{
    assert_string_equal(detail_with(1000, 899, 101), "slow (101 of 1000 samples; usually 0 of 1000)");
    assert_string_equal(detail_with(1000, 901, 99), "hot (901 of 1000 samples; usually 1000 of 1000)");
}

static const char *detail_with_callee(int share, const char *names)
{
    start();
    sample(0, 100, "main|hot");
    sample(GOOD_SPANS, share, names);
    sample(GOOD_SPANS, 100 - share, "main|slow");
    return detail();
}

TEST(a_callee_with_four_fifths_is_named_in_its_callers_place)
{
    assert_string_equal(detail_with_callee(81, "main|slow|inner|inner"),
                        "inner (81 of 100 samples; usually 0 of 100)");
    assert_string_equal(detail_with_callee(79, "main|slow|inner"),
                        "slow (100 of 100 samples; usually 0 of 100)");
}

TEST(a_librarys_function_keeps_its_caller)
{
    assert_string_equal(detail_with_callee(90, "main|slow|INFLATE|COPY"),
                        "slow > COPY (90 of 100 samples; usually 0 of 100)");
}

RUN_TESTS(cmocka_unit_test(five_samples_name_a_function),
          cmocka_unit_test(a_share_must_grow_by_more_than_chance),
          cmocka_unit_test(a_share_must_grow_by_a_tenth),
          cmocka_unit_test(a_callee_with_four_fifths_is_named_in_its_callers_place),
          cmocka_unit_test(a_librarys_function_keeps_its_caller))
