/* A trace.dat as a feed: its pages, and a clock that runs from its first event. */
#include "feed.h"

#include "input/formats/dat/dat.h"
#include "input/formats/dat/used.h"

#include "gpugantt/base/clock.h"
#include "gpugantt/base/sort.h"

#include <inttypes.h>

typedef struct {
    size_t offset, size; /* in `bytes`; no size stands for damage */
} PagePlace;

/* A stream, and the chunk of it that is being handed out. */
typedef struct {
    Stream *stream;
    Text bytes;
    VEC(PagePlace) pages;
    size_t next;
    int64_t missed_before, missed_after; /* what only the file's header tells */
} PageSpool;

typedef struct {
    Feed feed;
    StringPool *strings;
    Catalog no_events;
    Capture *capture;
    DatFile *dat;
    Worker *worker;
    VEC(PageSpool) spools;
    VEC(WrittenBuffer) buffers;
    Text cmdlines, printk_formats;
    bool *used_formats;
    UsedSymbols symbols;
    Nanos started;
} Replay;

static Nanos now(Feed *feed)
{
    return feed->range.begin + monotonic_now() - ((Replay *)feed)->started;
}

static void keep_page(void *context, const uint8_t *page, size_t size, uint64_t offset)
{
    (void)offset;
    PageSpool *spool = context;
    VEC_PUSH(spool->pages, (PagePlace){spool->bytes.count, size});
    text_append(&spool->bytes, (const char *)page, size);
}

static void keep_damage(void *context, uint64_t offset, const char *cause)
{
    (void)offset, (void)cause;
    PageSpool *spool = context;
    VEC_PUSH(spool->pages, (PagePlace){0});
}

static bool read_chunk(Replay *replay, PageSpool *spool)
{
    Stream *stream = spool->stream;
    Chunk chunk = {0};
    if (stream->position >= stream->stop ||
        dat_next_chunk(stream, &chunk, &replay->feed.failure) != CHUNK_READY)
        return false;
    stream->position = chunk.offset + chunk.size;
    spool->bytes.count = spool->pages.count = spool->next = 0;
    dat_read_pages(stream, &chunk, replay->worker, (PageSink){keep_page, keep_damage, spool});
    return true;
}

/* A file may describe thousands of events and symbols, and every copy's header would. */
static void note_uses(Replay *replay, PageWalk page)
{
    Formats *formats = &replay->dat->formats;
    size_t length;
    for (const uint8_t *event; (event = page_next(&page, &length)) != NULL;) {
        if (length < formats->common_size)
            continue;
        uint32_t index = formats_index_of(formats, event, page.big_endian);
        replay->used_formats[index] = true;
        used_symbols_add(&replay->symbols, formats, &formats->events.items[index],
                         (StrView){(const char *)event, length});
    }
}

static bool next_page(Feed *feed, uint32_t stream, PageWalk *page)
{
    Replay *replay = (Replay *)feed;
    PageSpool *spool = &replay->spools.items[stream];
    while (spool->next == spool->pages.count)
        if (!read_chunk(replay, spool)) {
            *page = (PageWalk){.missed = spool->missed_after};
            spool->missed_after = 0;
            return page->missed != 0;
        }
    PagePlace place = spool->pages.items[spool->next++];
    if (place.size == 0) {
        *page = (PageWalk){.missed = UNKNOWN};
        return true;
    }
    *page = page_open(&replay->dat->formats.layout, (const uint8_t *)spool->bytes.items + place.offset,
                      place.size);
    page->missed = page->missed ? page->missed : spool->missed_before;
    spool->missed_before = 0;
    note_uses(replay, *page);
    return true;
}

static void describe(Feed *feed, Nanos from, DatOutline *outline)
{
    Replay *replay = (Replay *)feed;
    dat_outline_formats(outline, &replay->dat->formats, replay->used_formats);
    text_add(&outline->cmdlines, text_string(&replay->cmdlines));
    text_add(&outline->kallsyms, used_symbols_list(&replay->symbols, replay->dat->formats.kallsyms));
    text_add(&outline->printk_formats, text_string(&replay->printk_formats));
    VEC_EACH(const TaskRow, row, replay->dat->tasks)
        if (row->when.end >= from)
            VEC_PUSH(outline->tasks, *row);
    VEC_EACH(const DatOption, option, replay->dat->options)
        VEC_PUSH(outline->options, *option);
    VEC_EACH(const WrittenBuffer, buffer, replay->buffers)
        VEC_PUSH(outline->buffers, *buffer);
}

static void free_replay(Feed *feed)
{
    Replay *replay = (Replay *)feed;
    VEC_EACH(PageSpool, spool, replay->spools) {
        VEC_FREE(spool->bytes);
        VEC_FREE(spool->pages);
    }
    VEC_FREE(replay->spools);
    VEC_FREE(replay->buffers);
    VEC_FREE(replay->cmdlines);
    VEC_FREE(replay->printk_formats);
    VEC_FREE(feed->streams);
    free(replay->used_formats);
    used_symbols_free(&replay->symbols);
    if (replay->worker)
        worker_free(replay->worker);
    capture_free(replay->capture);
    pool_free(replay->strings);
    free(replay);
}

static PageSpool spool_of(Stream *stream)
{
    const Buffer *buffer = stream->buffer;
    CpuClaim claim = stream->cpu < buffer->claims.count ? buffer->claims.items[stream->cpu] : (CpuClaim){0};
    PageSpool spool = {.stream = stream,
                       .missed_before = (int64_t)MIN(claim.overwritten, INT64_MAX),
                       .missed_after = stream->ends_early ? UNKNOWN : (int64_t)MIN(claim.refused, INT64_MAX)};
    VEC_EACH(const Loss, loss, buffer->overview.losses)
        if (loss->kind == LOSS_LATE_START && loss->cpu == (int32_t)stream->cpu)
            spool.missed_before = loss->events;
    stream->position = stream->start;
    return spool;
}

static bool list_streams(Replay *replay, Error *error)
{
    Capture *capture = replay->capture;
    Feed *feed = &replay->feed;
    DatOutline outline = {0};
    KeyedVec order = {0};
    bool listed = dat_outline_buffers(capture, &outline, &order, error);
    VEC_EACH(const WrittenBuffer, buffer, outline.buffers)
        VEC_PUSH(replay->buffers, (WrittenBuffer){.name = buffer->name, .clock = buffer->clock});
    feed->page_size = outline.page_size;
    VEC_EACH(const Keyed, entry, order) {
        Stream *stream = &capture->streams.items[entry->index];
        const DatCpu *cpu = stream->state;
        VEC_PUSH(feed->streams, (FeedStream){(uint32_t)(entry->key / MAX_CPUS), stream->cpu, cpu->clock});
        VEC_PUSH(replay->spools, spool_of(stream));
    }
    VEC_FREE(order);
    dat_outline_free(&outline);
    return listed;
}

static void list_names(Replay *replay)
{
    const Formats *formats = &replay->dat->formats;
    for (size_t i = 0; i < formats->comm_of_pid.capacity; i++) {
        const MapEntry *entry = &formats->comm_of_pid.entries[i];
        if (entry->used)
            text_format(&replay->cmdlines, "%" PRIu64 " %s\n", entry->a,
                        formats->strings.items[entry->value]);
    }
    for (size_t i = 0; i < formats->string_of_address.capacity; i++) {
        const MapEntry *entry = &formats->string_of_address.entries[i];
        if (entry->used)
            text_format(&replay->printk_formats, "0x%" PRIx64 " : \"%s\"\n", entry->a,
                        formats->strings.items[entry->value]);
    }
}

static bool open_replay(Replay *replay, const char *path, Error *error)
{
    Capture *capture = replay->capture;
    Feed *feed = &replay->feed;
    if (!capture_add(capture, path, error))
        return false;
    const OpenFile *file = capture->files.items[0];
    feed->name = file->source.name;
    bool has_pages = capture->files.count == 1 && file->container == &dat_container;
    VEC_EACH(const Stream, stream, capture->streams)
        has_pages &= stream->container == &dat_container;
    if (!has_pages)
        return FAIL(error,
                    "%s: only one trace.dat, which holds a kernel's own pages, can be replayed; this is %s",
                    feed->name, capture->files.count > 1 ? "several files" : file->format);
    if (!capture_survey(capture, &feed->range, error))
        return false;
    if (!range_has_events(feed->range))
        return FAIL(error, "%s: has no events to replay", feed->name);
    feed->range.end++;
    capture_seek(capture, ALL_TIME);
    capture_forget_progress(capture);
    replay->dat = file->state;
    replay->worker = worker_new(capture);
    replay->used_formats = allocate(replay->dat->formats.events.count, sizeof(bool));
    feed->big_endian = replay->dat->formats.layout.big_endian;
    feed->long_bytes = replay->dat->formats.layout.commit_size;
    list_names(replay);
    return list_streams(replay, error);
}

Feed *replay_open(const char *path, CaptureOptions options, Nanos patience, Error *error)
{
    static const FeedType type = {
        .now = now, .next_page = next_page, .describe = describe, .free = free_replay};
    Replay *replay = allocate(1, sizeof *replay);
    *replay = (Replay){.feed = {.type = &type, .patience = patience}, .strings = pool_new()};
    replay->capture = capture_new(&replay->no_events, replay->strings, options);
    if (!open_replay(replay, path, error)) {
        free_replay(&replay->feed);
        return NULL;
    }
    replay->started = monotonic_now();
    return &replay->feed;
}
