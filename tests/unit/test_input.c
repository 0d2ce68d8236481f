#include "support.h"

#include "input/formats/dat/dat.h"
#include "input/formats/text/line.h"

#include "gpugantt/session/load.h"

#include <glob.h>
#include <kbuffer.h>
#include <stdio.h>

typedef struct {
    const PageLayout *layout;
    struct kbuffer *oracle;
    size_t events;
} Comparison;

static void compare_page(void *context, const uint8_t *bytes, size_t size, uint64_t offset)
{
    (void)offset;
    Comparison *comparison = context;
    struct kbuffer *oracle = comparison->oracle;
    uint8_t *page = memcpy(allocate(size + CHUNK_PADDING, 1), bytes, size);
    PageWalk walk = page_open(comparison->layout, page, size);
    kbuffer_load_subbuffer(oracle, page);
    assert_int_equal(known(walk.missed) ? walk.missed : -1, kbuffer_missed_events(oracle));
    unsigned long long time;
    size_t length = 0;
    for (const void *event = kbuffer_read_event(oracle, &time); event;
         event = kbuffer_next_event(oracle, &time), comparison->events++) {
        assert_ptr_equal(page_next(&walk, &length), event);
        assert_int_equal(length, kbuffer_event_size(oracle));
        assert_true(walk.time == time);
    }
    assert_null(page_next(&walk, &length));
    assert_false(walk.damaged);
    free(page);
}

static void refuse_damage(void *context, uint64_t offset, const char *cause)
{
    (void)context, (void)offset;
    fail_msg("%s", cause);
}

static void compare_files(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Error error;
        Recording *recording =
            recording_load(&(const char *){found.gl_pathv[i]}, 1, &DEFAULT_LOAD_OPTIONS, &error);
        assert_non_null(recording);
        const Capture *capture = recording->capture;
        PageLayout layout = ((const DatFile *)capture->files.items[0]->state)->formats.layout;
        struct kbuffer *oracle =
            kbuffer_alloc(layout.commit_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
                          layout.big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
        Worker *worker = worker_new(capture);
        Comparison comparison = {&layout, oracle, 0};
        VEC_EACH(const Chunk, chunk, capture->chunks)
            dat_read_pages(&capture->streams.items[chunk->stream], chunk, worker,
                           (PageSink){compare_page, refuse_damage, &comparison});
        assert_true(comparison.events > 0 && comparison.events == recording->trace.events);
        worker_free(worker);
        kbuffer_free(oracle);
        recording_free(recording);
    }
    globfree(&found);
}

TEST(pages_walk_as_kbuffer_walks_them)
{
    compare_files("traces/{*.dat,simulated/*.dat.gz}");
}

TEST(other_machines_pages_do_too)
{
    FILE *shared = fopen("../shared/traces/README.md", "re");
    if (!shared)
        skip();
    else
        fclose(shared);
    compare_files("../shared/traces/*/*.dat");
}

/* Entries that no sample holds: discarded events, absolute stamps, and a length past the page's end. */
TEST(rare_entries)
{
    const uint32_t words[] = {1000, 0,           44, 0,          29 | 5 << 5, 8,  0, 1 | 7 << 5,
                              111,  31 | 9 << 5, 2,  1 | 1 << 5, 222,         28, 0};
    PageLayout layout = {__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, 8, 8, 16};
    PageWalk walk = page_open(&layout, (const uint8_t *)words, sizeof words);
    size_t length;
    assert_ptr_equal(page_next(&walk, &length), &words[8]);
    assert_int_equal(walk.time, 1012);
    assert_ptr_equal(page_next(&walk, &length), &words[12]);
    assert_int_equal(walk.time, (2 << 27) + 10);
    assert_null(page_next(&walk, &length));
    assert_true(walk.damaged);
}

TEST(vector_scans_agree_with_the_c_library)
{
    uint64_t seed = 4;
    for (int i = 0; i < 5000; i++) {
        char text[64] = "";
        unsigned long long number = roll(&seed, UINT64_MAX) >> i % 64;
        uint64_t value = 0;
        int length = snprintf(text, sizeof text, "%llu:9", number);
        assert_ptr_equal(scan_decimal(text, &value), text + length - 2);
        assert_true(value == number);
        length = snprintf(text, sizeof text, i % 2 ? "0x%llx,a" : "%llX,a", number);
        assert_ptr_equal(scan_hex(text, &value), text + length - 2);
        assert_true(value == number);
    }
}

TEST(latency_line)
{
    char text[128] = "RenderTh-123      12d..2. 255330us#: gpu_job_enqueue: ctx_id=7 [1] type=3D";
    EventLine line;
    assert_true(parse_event_line((StrView){text, strlen(text)}, &(Columns){0}, &line));
    assert_true(str_is(line_comm(&line), "RenderTh") && str_is(line.name, "gpu_job_enqueue") &&
                str_is(line.fields, "ctx_id=7 [1] type=3D"));
    assert_true(line.pid == 123 && line.cpu == 12 && line.time == 255330000);
}

TEST(a_line_reads_the_same_after_any_other)
{
    static const char *const clean[] = {"   app-12    [001] d.h1.  5678.123456: a_b: x=1",
                                        "app-12 (  7) [012] 12345678.123456789: a_b: x=[1]",
                                        "  app 12/13 [3]     0.5:  1 sys:a_b: x=1",
                                        "a[1] -12 [1023] .... 123456789.12345678: a_b: x=1"};
    static const char damage[] = "0189 .:[]d-u\t";
    Columns columns = {0};
    uint64_t seed = 5;
    size_t fitted = 0;
    for (size_t i = 0; i < 40000; i++) {
        char text[192] = "";
        StrView span = {text, (size_t)snprintf(text, sizeof text, "%s", clean[i / 500 % COUNT_OF(clean)])};
        text[roll(&seed, span.length)] = damage[roll(&seed, strlen(damage))];
        fitted += strchr(text, '[') && columns_fit(&columns, strchr(text, '['));
        EventLine alone;
        EventLine after;
        bool is_event = parse_event_line(span, &(Columns){0}, &alone);
        assert_int_equal(parse_event_line(span, &columns, &after), is_event);
        assert_true(!is_event || (alone.time == after.time && alone.cpu == after.cpu &&
                                  alone.pid == after.pid && alone.flags == after.flags &&
                                  alone.in_ticks == after.in_ticks && alone.name.start == after.name.start));
    }
    assert_true(fitted > 10000);
}

RUN_TESTS(cmocka_unit_test(pages_walk_as_kbuffer_walks_them), cmocka_unit_test(other_machines_pages_do_too),
          cmocka_unit_test(rare_entries), cmocka_unit_test(vector_scans_agree_with_the_c_library),
          cmocka_unit_test(latency_line), cmocka_unit_test(a_line_reads_the_same_after_any_other))
