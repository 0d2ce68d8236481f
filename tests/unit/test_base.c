#include "support.h"

#include "gpugantt/base/intern.h"
#include "gpugantt/base/map.h"
#include "gpugantt/base/nanos.h"
#include "gpugantt/base/sort.h"

TEST(map_agrees_with_an_array)
{
    enum { KEYS = 3000 };
    static uint32_t plain[KEYS];
    memset(plain, 0xff, sizeof plain);
    Map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 100000; step++) {
        uint64_t key = roll(&seed, KEYS);
        bool removes = roll(&seed, 3) == 0;
        assert_int_equal(removes ? map_take(&map, key << 40, key % 7) : map_get(&map, key << 40, key % 7),
                         plain[key]);
        plain[key] = removes ? NONE : step;
        if (!removes)
            map_put(&map, key << 40, key % 7, step);
    }
    map_free(&map);
}

TEST(a_cleared_map_is_empty_and_usable)
{
    Map map = {0};
    for (uint32_t count = 1; count <= 1000; count *= 10) {
        for (uint32_t key = 0; key < count; key++)
            map_put(&map, key, count, key);
        assert_int_equal(map.count, count);
        map_clear(&map);
        map_put(&map, count, count, 7);
        for (uint32_t key = 0; key < count; key++)
            assert_int_equal(map_get(&map, key, count), NONE);
        assert_int_equal(map_take(&map, count, count), 7);
    }
    map_free(&map);
}

TEST(a_vector_grows_geometrically_across_huge_pages)
{
    VEC(uint32_t) numbers = {0};
    size_t growths = 0;
    for (uint32_t i = 0; i < 3000000; i++) {
        size_t capacity = numbers.capacity;
        VEC_PUSH(numbers, i);
        growths += numbers.capacity != capacity;
    }
    assert_in_range(growths, 1, 22);
    for (uint32_t i = 0; i < numbers.count; i += 1001)
        assert_int_equal(numbers.items[i], i);
    VEC_FREE(numbers);
}

TEST(equal_text_is_one_pointer)
{
    StringPool *pool = pool_new();
    assert_ptr_equal(intern(pool, "gfx_0.0.0", 3), intern_format(pool, "g%s", "fx"));
    assert_ptr_not_equal(intern(pool, "gfx", 3), intern(pool, "gf", 2));
    assert_false(pool_holds(pool, "g", 1));
    pool_free(pool);
}

TEST(sorting_is_stable_and_selection_agrees)
{
    enum { COUNT = 5000 };
    static Keyed items[COUNT];
    static int64_t values[COUNT];
    const uint64_t spreads[] = {1, 50, 1 << 20, UINT64_C(1) << 32, UINT64_C(1) << 33, UINT64_C(1) << 62};
    uint64_t seed = 2;
    for (size_t round = 0; round < COUNT_OF(spreads); round++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            values[i] = (int64_t)roll(&seed, spreads[round]) - (int64_t)(spreads[round] / 2);
            items[i] = (Keyed){values[i], i};
        }
        sort_keyed(items, COUNT);
        for (size_t i = 1; i < COUNT; i++)
            assert_true(items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].index < items[i].index));
        for (size_t i = 0; i < COUNT; i++)
            assert_true(items[i].key == values[items[i].index]);
        for (size_t rank = 0; rank < COUNT; rank += 499)
            assert_true(select_rank(values, COUNT, rank) == items[rank].key);
        sort_values(values, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_true(values[i] == items[i].key);
    }
}

TEST(scaling_has_a_wide_product)
{
    assert_true(scale(INT64_C(123456789012345678), 1000000000, 31250000) == INT64_C(3950617248395061696));
    assert_true(scale(-INT64_C(999999999999999999), 999999999, 1000000007) == -INT64_C(999999992000000054));
    assert_true(scale(INT64_C(1) << 60, 3 << 28, 1 << 30) == INT64_C(3) << 58);
    assert_true(scale(INT64_MAX, UINT64_MAX, 3) == TIME_LIMIT);
    assert_true(unwrap(INT64_C(0x1fffffff0), 5, 32) == INT64_C(0x200000005));
    assert_true(unwrap(3, UINT32_MAX, 32) == -1);
}

TEST(durations_parse_exactly)
{
    Nanos duration;
    assert_true(parse_duration("1.000000001s", 0, &duration) && duration == SECOND + 1);
    assert_true(parse_duration("-.5ms", 0, &duration) && duration == -500000);
    assert_true(parse_duration("2", SECOND, &duration) && duration == 2 * SECOND);
    const char *const wrong[] = {"", "ms", "2", "1.5x", "99999999999s", "1e3ms"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_duration(wrong[i], 0, &duration));
}

TEST(labels_round_to_three_digits)
{
    assert_string_equal(duration_label(999).text, "999 ns");
    assert_string_equal(duration_label(7024999).text, "7.02 ms");
    assert_string_equal(duration_label(999500).text, "1.00 ms");
    assert_string_equal(duration_label(-12345).text, "-12.3 us");
    assert_string_equal(duration_label(4321 * SECOND).text, "4321 s");
    assert_string_equal(duration_label(UNKNOWN).text, "-");
    assert_string_equal(count_label(1234567).text, "1,234,567");
    assert_string_equal(percent_label(2, 3).text, "67%");
    assert_string_equal(percent_label(4, 1000).text, "0.4%");
    assert_string_equal(percent_label(1, 1000000).text, "<0.1%");
}

TEST(numbers_print_as_printf_does)
{
    Text ours = {0};
    Text theirs = {0};
    uint64_t seed = 3;
    for (int i = 0; i < 5000; i++) {
        int64_t number = i ? (int64_t)(roll(&seed, UINT64_MAX) >> i % 64) : INT64_MIN;
        text_add_signed(&ours, number);
        text_format(&theirs, "%lld", (long long)number);
    }
    for (uint64_t group = 0; group < 10000; group++) {
        text_add_unsigned(&ours, group * 10001);
        text_format(&theirs, "%llu", (unsigned long long)group * 10001);
    }
    assert_string_equal(text_string(&ours), text_string(&theirs));
    VEC_FREE(ours);
    VEC_FREE(theirs);
}

TEST(unsafe_bytes_are_spelled_out)
{
    Text text = {0};
    text_add_clean(&text, "a\033\xc2\x9b\xc0\xaf\xed\xa0\x80\xc3\xa9\xe2");
    assert_string_equal(text_string(&text), "a\\x1b\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\xc3\xa9\\xe2");
    VEC_FREE(text);
}

RUN_TESTS(cmocka_unit_test(map_agrees_with_an_array), cmocka_unit_test(a_cleared_map_is_empty_and_usable),
          cmocka_unit_test(a_vector_grows_geometrically_across_huge_pages),
          cmocka_unit_test(equal_text_is_one_pointer),
          cmocka_unit_test(sorting_is_stable_and_selection_agrees),
          cmocka_unit_test(scaling_has_a_wide_product), cmocka_unit_test(durations_parse_exactly),
          cmocka_unit_test(labels_round_to_three_digits), cmocka_unit_test(numbers_print_as_printf_does),
          cmocka_unit_test(unsafe_bytes_are_spelled_out))
