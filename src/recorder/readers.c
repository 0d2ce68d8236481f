/* Reads the ring buffers' pages. */
#include "state.h"

#include "input/ftrace/page_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool open_readers(Tracing *tracing, bool of_markers, Error *error)
{
    Instance *instance = of_markers ? tracing->claim.top : tracing->claim.own;
    for (uint32_t cpu = 0; cpu < tracing->facts.cpus; cpu++) {
        Label file = cpu_file(cpu, "trace_pipe_raw");
        int fd = tracefs_instance_file_open(instance, file.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            return instance_fail(instance, file.text, "open", error);
        VEC_PUSH(tracing->facts.readers, (TracingReader){.cpu = cpu, .of_markers = of_markers, .fd = fd});
        VEC_PUSH(tracing->states, (ReaderState){0});
    }
    return true;
}

void close_readers(Tracing *tracing, bool only_of_markers)
{
    tracing->reads_top = false;
    VEC_EACH(TracingReader, reader, tracing->facts.readers)
        if (reader->fd >= 0 && (reader->of_markers || !only_of_markers)) {
            close(reader->fd);
            reader->fd = -1;
        }
}

void add_pages(Bytes *pages, const void *added, size_t length)
{
    VEC_RESERVE(*pages, pages->count + length + 1);
    if (length)
        memcpy(pages->items + pages->count, added, length);
    pages->count += length;
}

/*
 * Replaces the last page with its events up to the stop, on our clock. After the stop come markers with no
 * events beside them, or events with no markers.
 */
static void rewrite_last_page(Tracing *tracing, size_t reader, Bytes *pages)
{
    const TracingFacts *facts = &tracing->facts;
    Nanos *last_time = &tracing->states.items[reader].last_time;
    Text rewritten = {0};
    PageWriter writer = {.big_endian = BIG_ENDIAN_HOST,
                         .long_bytes = facts->long_bytes,
                         .page_size = facts->page_size,
                         .out = &rewritten,
                         .last_time = (uint64_t)*last_time};
    pages->count -= facts->page_size;
    PageWalk walk = page_open(&tracing->layout, pages->items + pages->count, facts->page_size);
    int64_t missed = walk.missed;
    for (StrView event; (event.start = (const char *)page_next(&walk, &event.length)) != NULL; missed = 0) {
        Nanos time = (Nanos)walk.time;
        if (facts->readers.items[reader].of_markers)
            time = MAX(bridge_time(&tracing->bridge, time), *last_time);
        if (known(tracing->stopped_at) && time > tracing->stopped_at)
            break;
        page_add_event(&writer, (uint64_t)time, event, missed);
        *last_time = time;
    }
    page_writer_finish(&writer, walk.damaged ? UNKNOWN : missed);
    add_pages(pages, rewritten.items, rewritten.count);
    VEC_FREE(rewritten);
}

static bool is_nearly_empty(const Tracing *tracing, const uint8_t *page)
{
    PageWalk walk = page_open(&tracing->layout, page, tracing->facts.page_size);
    return walk.end - walk.at < (ptrdiff_t)tracing->facts.page_size / 2;
}

/*
 * The first page may be the rest of one that was read in part. A later one that is not full is the one being
 * written, and to go on would chase the events of our own reading.
 */
bool tracing_read(Tracing *tracing, size_t reader, size_t most_pages, Bytes *pages, Error *error)
{
    const TracingReader *from = &tracing->facts.readers.items[reader];
    size_t page_size = tracing->facts.page_size;
    size_t start = pages->count;
    Bytes *rest = &tracing->states.items[reader].rest;
    add_pages(pages, rest->items, rest->count);
    VEC_FREE(*rest);
    for (size_t count = 0; (pages->count - start) / page_size < most_pages && from->fd >= 0; count++) {
        VEC_RESERVE(*pages, pages->count + page_size);
        uint8_t *page = pages->items + pages->count;
        ssize_t length = read(from->fd, page, page_size);
        /* A CPU that has never been online has no buffer. */
        if (length < 0 && errno != EAGAIN && errno != EINTR && errno != ENODEV)
            return instance_fail(from->of_markers ? tracing->claim.top : tracing->claim.own,
                                 cpu_file(from->cpu, "trace_pipe_raw").text, "read", error);
        if (from->of_markers)
            bridge_refresh(&tracing->bridge);
        if (length <= 0)
            break;
        memset(page + length, 0, page_size - (size_t)length);
        pages->count += page_size;
        if (tracing->census && !from->of_markers)
            census_note_page(tracing->census, page_open(&tracing->layout, page, page_size));
        bool is_last = count > 0 && tracing->is_running && is_nearly_empty(tracing, page);
        if (known(tracing->stopped_at) || (from->of_markers && tracing->bridge.from))
            rewrite_last_page(tracing, reader, pages);
        if (is_last)
            break;
    }
    return true;
}

uint64_t tracing_lost(const Tracing *tracing, size_t reader)
{
    const TracingReader *of = &tracing->facts.readers.items[reader];
    Instance *instance = of->of_markers ? tracing->claim.top : tracing->claim.own;
    if (of->fd < 0)
        return tracing->states.items[reader].lost;
    return instance_counter(instance, of->cpu, "overrun") +
           instance_counter(instance, of->cpu, "commit overrun") +
           instance_counter(instance, of->cpu, "dropped events");
}
