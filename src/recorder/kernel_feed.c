/* The running kernel as a feed. */
#include "input/live/feed.h"

#include "kernel_names.h"
#include "recorded.h"

#include "gpugantt/base/clock.h"
#include "gpugantt/recorder/tracing.h"
#include "gpugantt/session/load.h"

enum { PAGES_AT_ONCE = 16 };

/* The task names are long to read, and the scheduler's events name most tasks anyway. */
#define NAMES_PERIOD SECOND

typedef struct {
    size_t reader;
    Bytes pages;
    size_t next;
} ReaderPages;

typedef struct {
    Feed feed;
    Tracing *tracing;
    PageLayout layout;
    VEC(ReaderPages) waiting; /* by stream */
    bool has_marker_buffer, has_sample_buffer;
    Text task_names;
    Nanos names_read;
    StringPool *pool;
    KernelNames names;
} Kernel;

static Nanos now(Feed *feed)
{
    (void)feed;
    return monotonic_now();
}

static void begin_round(Feed *feed, bool is_last)
{
    (is_last ? tracing_stop : tracing_check)(((Kernel *)feed)->tracing);
}

static bool next_page(Feed *feed, uint32_t stream, PageWalk *page)
{
    Kernel *kernel = (Kernel *)feed;
    ReaderPages *waiting = &kernel->waiting.items[stream];
    if (waiting->next == waiting->pages.count) {
        waiting->next = waiting->pages.count = 0;
        tracing_read(kernel->tracing, waiting->reader, PAGES_AT_ONCE, &waiting->pages, &feed->failure);
    }
    if (waiting->next == waiting->pages.count)
        return false;
    *page = page_open(&kernel->layout, waiting->pages.items + waiting->next, feed->page_size);
    waiting->next += feed->page_size;
    PageWalk walk = *page;
    for (StrView event; (event.start = (const char *)page_next(&walk, &event.length)) != NULL;)
        kernel_names_note(&kernel->names, event);
    return true;
}

static void describe(Feed *feed, Nanos from, DatOutline *outline)
{
    Kernel *kernel = (Kernel *)feed;
    const TracingFacts *facts = tracing_facts(kernel->tracing);
    if (monotonic_now() - kernel->names_read > NAMES_PERIOD) {
        kernel->task_names.count = 0;
        tracing_task_names(kernel->tracing, &kernel->task_names);
        kernel->names_read = monotonic_now();
    }
    text_add(&outline->cmdlines, text_string(&kernel->task_names));
    tracing_processes(kernel->tracing, from, &outline->tasks);
    tracing_list_stacks(kernel->tracing, from);
    dat_outline_recording(outline, facts);
    kernel_names_outline(&kernel->names, outline);
    VEC_PUSH(outline->buffers, (WrittenBuffer){.name = "", .clock = facts->clock});
    if (kernel->has_marker_buffer)
        VEC_PUSH(outline->buffers, (WrittenBuffer){.name = "markers", .clock = facts->clock});
    if (kernel->has_sample_buffer)
        VEC_PUSH(outline->buffers, (WrittenBuffer){.name = "samples", .clock = facts->clock});
}

static const char *next_warning(Feed *feed)
{
    return tracing_next_warning(((Kernel *)feed)->tracing);
}

static void free_kernel(Feed *feed)
{
    Kernel *kernel = (Kernel *)feed;
    VEC_EACH(ReaderPages, waiting, kernel->waiting)
        VEC_FREE(waiting->pages);
    VEC_FREE(kernel->waiting);
    VEC_FREE(kernel->task_names);
    kernel_names_free(&kernel->names);
    pool_free(kernel->pool);
    VEC_FREE(feed->streams);
    free(kernel);
}

Feed *kernel_feed_start(Tracing *tracing, Error *error)
{
    static const FeedType type = {now, begin_round, next_page, describe, next_warning, free_kernel};
    const TracingFacts *facts = tracing_facts(tracing);
    if (strcmp(facts->clock, RECORD_CLOCK) != 0) {
        error_set(error,
                  "this kernel lacks the trace clock '" RECORD_CLOCK "', which live needs; record does not");
        return NULL;
    }
    Nanos begin = monotonic_now();
    if (!tracing_start(tracing, error))
        return NULL;
    Kernel *kernel = allocate(1, sizeof *kernel);
    *kernel = (Kernel){.feed = {.type = &type,
                                .name = "live",
                                .big_endian = BIG_ENDIAN_HOST,
                                .long_bytes = facts->long_bytes,
                                .page_size = facts->page_size,
                                .range = {begin, ALL_TIME.end}},
                       .tracing = tracing,
                       .layout = {BIG_ENDIAN_HOST, sizeof(uint64_t), facts->long_bytes, facts->data_offset}};
    kernel->pool = pool_new();
    kernel_names_init(&kernel->names, facts, kernel->pool);
    for (size_t i = 0; i < facts->readers.count; i++) {
        const TracingReader *reader = &facts->readers.items[i];
        kernel->has_marker_buffer |= reader->of_markers;
        kernel->has_sample_buffer |= reader->of_samples;
        uint32_t buffer = reader->of_samples ? 1U + kernel->has_marker_buffer : reader->of_markers;
        VEC_PUSH(kernel->waiting, (ReaderPages){.reader = i});
        VEC_PUSH(kernel->feed.streams, (FeedStream){.buffer = buffer, .cpu = reader->cpu});
    }
    return &kernel->feed;
}
