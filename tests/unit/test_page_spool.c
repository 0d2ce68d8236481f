/* A recording's pages, from the readers to a trace.dat. */
#include "support.h"

#include "input/ftrace/page_writer.h"

#include "gpugantt/recorder/page_spool.h"
#include "gpugantt/session/load.h"

#include <stdio.h>
#include <unistd.h>

enum { CPUS = 2, READERS = 2 * CPUS, PAGE_BYTES = 4096, EVENTS = 20000, LOSS_AT = 7000, LOST = 123 };

#define BIG_ENDIAN_HOST (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static const char marker_format[] = "name: print\nID: 5\nformat:\n"
                                    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                                    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                                    "\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
                                    "\tfield:char buf[];\toffset:16;\tsize:0;\tsigned:0;\n\n"
                                    "print fmt: \"%ps: %s\", (void *)REC->ip, REC->buf\n";

typedef struct {
    uint16_t type, flags;
    int32_t pid;
    uint64_t ip;
    char text[200];
} Marker;

/* Deals numbered events out to the readers, and gives the spool each page as it fills. */
static void feed(PageSpool *spool, uint32_t long_bytes, IndexVec *by_cpu)
{
    Text pages = {0};
    PageWriter *writers = allocate(READERS, sizeof *writers);
    for (size_t i = 0; i < READERS; i++)
        writers[i] = (PageWriter){
            .big_endian = BIG_ENDIAN_HOST, .long_bytes = long_bytes, .page_size = PAGE_BYTES, .out = &pages};
    uint64_t seed = 1;
    uint64_t time = SECOND;
    for (uint32_t number = 0; number < EVENTS + READERS; number++) {
        size_t reader = number < EVENTS ? (size_t)roll(&seed, READERS) : number - EVENTS;
        Marker marker = {.type = 5, .pid = 42, .ip = 0xabc};
        snprintf(marker.text, sizeof marker.text, "%u", number);
        time += 1 + roll(&seed, roll(&seed, 100) ? MICROSECOND : SECOND);
        if (number < EVENTS) {
            page_add_event(&writers[reader], time, (StrView){(const char *)&marker, 24 + roll(&seed, 190)},
                           number == LOSS_AT ? LOST : 0);
            VEC_PUSH(by_cpu[reader % CPUS], number);
        } else {
            page_writer_finish(&writers[reader], 0);
        }
        Error error;
        assert_true(page_spool_add(spool, reader, &(Bytes){(uint8_t *)pages.items, pages.count, 0}, &error));
        pages.count = 0;
    }
    VEC_FREE(pages);
    free(writers);
}

/* The pages are the end of the file, CPU after CPU. */
static void assert_pages_hold(const Text *file, uint32_t long_bytes, const IndexVec *by_cpu)
{
    PageLayout layout = {BIG_ENDIAN_HOST, 8, long_bytes, 8 + long_bytes};
    size_t cpu = 0;
    size_t seen = 0;
    for (size_t at = PAGE_BYTES; at < file->count; at += PAGE_BYTES) {
        PageWalk walk = page_open(&layout, (const uint8_t *)file->items + at, PAGE_BYTES);
        assert_true(cpu < CPUS);
        assert_int_equal(walk.missed, by_cpu[cpu].items[seen] == LOSS_AT ? LOST : 0);
        size_t length;
        for (const uint8_t *event; (event = page_next(&walk, &length)) != NULL; seen++) {
            assert_true(seen < by_cpu[cpu].count);
            assert_int_equal(atoi((const char *)event + offsetof(Marker, text)), by_cpu[cpu].items[seen]);
        }
        if (seen == by_cpu[cpu].count) {
            cpu++;
            seen = 0;
        }
    }
    assert_int_equal(cpu, CPUS);
}

static void assert_loads(const Text *file)
{
    char path[] = "/tmp/gpugantt-spool-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, file->items, file->count), file->count);
    close(fd);
    Error error;
    Recording *recording = recording_load((const char *const[]){path}, 1, &DEFAULT_LOAD_OPTIONS, &error);
    unlink(path);
    assert_non_null(recording);
    assert_int_equal(recording->trace.events, EVENTS);
    assert_int_equal(recording->trace.lost_events, LOST);
    assert_string_equal(recording->trace.clock, "mono");
    const Trace *trace = &recording->trace;
    assert_int_equal(thread_process(trace, thread_find(trace, 42, SECOND)), 40);
    assert_string_equal(trace->threads.items[thread_find(trace, 40, SECOND)].command, "the-games-launcher");
    recording_free(recording);
}

TEST(each_cpu_gets_its_readers_events_in_order)
{
    for (uint32_t long_bytes = 4; long_bytes <= 8; long_bytes += 4) {
        TracingFacts facts = {.printk_formats = "",
                              .clock = "mono",
                              .uname = "Linux (none) 6.1 x",
                              .page_size = PAGE_BYTES,
                              .long_bytes = long_bytes,
                              .data_offset = 8 + long_bytes,
                              .cpus = CPUS};
        VEC_PUSH(facts.choice.events, (TracedEvent){"ftrace", "print", marker_format});
        for (uint32_t i = 0; i < READERS; i++)
            VEC_PUSH(facts.readers, (TracingReader){.cpu = i % CPUS, .of_markers = i >= CPUS, .fd = -1});
        Output output = output_to_descriptor(-1, "memory");
        Error error;
        PageSpool *spool = page_spool_new(&facts, &output, &error);
        IndexVec by_cpu[CPUS] = {{0}};
        feed(spool, long_bytes, by_cpu);
        uint64_t events;
        TaskRow rows[] = {{40, 40, ALL_TIME, .program = "the-games-launcher"},
                          {42, 40, ALL_TIME, .program = NULL},
                          {43, 43, ALL_TIME, .program = "bystander"}};
        assert_true(page_spool_save(spool, (uint64_t[READERS]){0}, str_of("42 game\n43 bystander\n"),
                                    &(TaskTable){rows, COUNT_OF(rows), 0}, &events, &error));
        assert_int_equal(events, EVENTS);
        assert_pages_hold(&output.text, long_bytes, by_cpu);
        assert_loads(&output.text);
        StrView header = {output.text.items, PAGE_BYTES};
        assert_non_null(str_find(header, "42 game\n"));
        assert_null(str_find(header, "bystander"));
        assert_non_null(str_find(header, "abc t tracing_mark_write\n"));
        page_spool_free(spool);
        output_abandon(&output);
        for (size_t cpu = 0; cpu < CPUS; cpu++)
            VEC_FREE(by_cpu[cpu]);
        VEC_FREE(facts.readers);
        VEC_FREE(facts.choice.events);
    }
}

RUN_TESTS(cmocka_unit_test(each_cpu_gets_its_readers_events_in_order))
