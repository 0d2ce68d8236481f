#include "support.h"

#include "gpugantt/link/linker.h"

TEST(the_first_verdict_stands)
{
    Calibration calibration = {0};
    int64_t value = 7;
    assert_false(calibration_get(&calibration, "ring/gfx", &value));
    assert_int_equal(calibration_put(&calibration, "ring/gfx", 0), 0);
    assert_int_equal(calibration_put(&calibration, "ring/gfx", 1), 0);
    assert_false(calibration_get(&calibration, "ring/gf", &value));
    assert_int_equal(value, 7);
    assert_true(calibration_get(&calibration, "ring/gfx", &value));
    assert_int_equal(value, 0);
    calibration_free(&calibration);
}

TEST(a_copy_outlives_its_source_and_its_keys)
{
    Calibration source = {0};
    Calibration copy = {0};
    char key[] = "clock/a";
    calibration_put(&source, key, -5);
    key[6] = 'b';
    calibration_put(&source, key, 6);
    calibration_put(&copy, key, 9);
    calibration_merge(&copy, &source);
    calibration_merge(&copy, NULL);
    calibration_free(&source);
    int64_t value = 0;
    assert_true(calibration_get(&copy, "clock/a", &value));
    assert_int_equal(value, -5);
    assert_true(calibration_get(&copy, "clock/b", &value));
    assert_int_equal(value, 9);
    assert_int_equal(copy.entries.count, 2);
    calibration_free(&copy);
}

TEST(a_window_judges_only_what_it_was_not_given)
{
    Linker linker = {0};
    calibration_put(&linker.calibration, "rate/1", 100);
    assert_int_equal(link_verdict(&linker, 200, "rate/%d", 1), 100);
    assert_int_equal(link_verdict(&linker, UNKNOWN, "rate/%d", 1), 100);
    assert_false(known(link_verdict(&linker, UNKNOWN, "rate/%d", 2)));
    assert_int_equal(link_verdict(&linker, 300, "rate/%d", 2), 300);
    assert_int_equal(linker.calibration.entries.count, 2);
    calibration_free(&linker.calibration);
}

RUN_TESTS(cmocka_unit_test(the_first_verdict_stands),
          cmocka_unit_test(a_copy_outlives_its_source_and_its_keys),
          cmocka_unit_test(a_window_judges_only_what_it_was_not_given))
