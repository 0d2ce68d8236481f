#include "history.h"

#include "input/ftrace/page_writer.h"

/* Before packing. A second's worth is about 250,000 events; a flood shortens the stretch instead. */
enum { MOST_BYTES_A_SECOND = 16 << 20, LEAST_LIMIT_BYTES = 64 << 20, MOST_PLAIN_BYTES = 8 << 20 };

History history_new(Feed *feed, Nanos keep)
{
    History history = {.feed = feed,
                       .keep = keep,
                       .places = allocate(feed->streams.count, sizeof(StreamPlace)),
                       .stretch = {feed->range.begin, feed->range.begin},
                       .packer = ZSTD_createCCtx()};
    if (!history.packer)
        out_of_memory();
    return history;
}

static void free_step(const History *history, HistoryStep *step)
{
    for (StepPart *part = step->parts; part < step->parts + history->feed->streams.count; part++) {
        VEC_EACH(Piece *, piece, part->pieces)
            piece_release(*piece);
        VEC_FREE(part->pieces);
    }
    free(step->parts);
}

void history_free(History *history)
{
    VEC_EACH(HistoryStep, step, history->steps)
        free_step(history, step);
    VEC_FREE(history->steps);
    VEC_FREE(history->room);
    ZSTD_freeCCtx(history->packer);
    free(history->places);
}

static void add_missed(StreamPlace *place, int64_t events)
{
    place->missed = both_losses(place->missed, events);
}

/* False when the stream has no more for now. */
static bool read_event(Feed *feed, uint32_t stream, StreamPlace *place)
{
    PageWalk *page = &place->page;
    while (!place->event.start) {
        if (page->at != page->end)
            place->event.start = (const char *)page_next(page, &place->event.length);
        if (place->event.start && page->time <= TIME_LIMIT)
            break;
        if (page->damaged || place->event.start)
            add_missed(place, UNKNOWN);
        place->event.start = NULL;
        *page = (PageWalk){0};
        if (!feed->type->next_page(feed, stream, page))
            return false;
        add_missed(place, page->missed);
    }
    return true;
}

static PageWriter writer_for(History *history, const StreamPlace *place)
{
    history->room.count = 0;
    return (PageWriter){.big_endian = history->feed->big_endian,
                        .long_bytes = history->feed->long_bytes,
                        .page_size = history->feed->page_size,
                        .out = &history->room,
                        .last_time = place->last_time};
}

static void add_piece(HistoryStep *step, StepPart *part, Text *pages)
{
    if (pages->count)
        VEC_PUSH(part->pieces, piece_new(pages));
    step->bytes += pages->count;
    pages->count = 0;
}

static void take_stream(History *history, HistoryStep *step, uint32_t stream, bool is_lost)
{
    Feed *feed = history->feed;
    const PageClock *clock = &feed->streams.items[stream].clock;
    StreamPlace *place = &history->places[stream];
    StepPart *part = &step->parts[stream];
    PageWriter writer = writer_for(history, place);
    part->begins_in_loss = place->is_in_loss;
    for (; read_event(feed, stream, place); place->event.start = NULL) {
        Nanos time = (Nanos)place->page.time;
        time = clock_converts(clock) ? clock_time(clock, time) : time;
        bool is_never_due = time >= feed->range.end; /* which only damage makes it */
        if (time >= step->when.end && !is_never_due)
            break;
        if (is_lost || is_never_due ||
            !page_add_event(&writer, place->page.time, place->event, place->missed)) {
            add_missed(place, 1);
            continue;
        }
        step->events++;
        place->missed = 0;
        place->is_in_loss = false;
        if (history->room.count >= PIECE_BYTES)
            add_piece(step, part, &history->room);
    }
    place->last_time = writer.last_time;
    page_writer_finish(&writer, place->missed);
    place->is_in_loss |= place->missed != 0;
    place->missed = 0;
    add_piece(step, part, &history->room);
}

static void pack_older_steps(History *history)
{
    while (history->plain_bytes > MOST_PLAIN_BYTES) {
        const HistoryStep *step = &history->steps.items[history->packed_steps++];
        for (size_t stream = 0; stream < history->feed->streams.count; stream++)
            VEC_EACH(Piece *, piece, step->parts[stream].pieces)
                *piece = piece_pack(*piece, history->packer, &history->room);
        history->plain_bytes -= step->bytes;
    }
}

static void drop_old_steps(History *history)
{
    uint64_t limit = (uint64_t)MAX(scale(history->keep, MOST_BYTES_A_SECOND, SECOND), LEAST_LIMIT_BYTES);
    HistoryStep *steps = history->steps.items;
    while (history->steps.count > 1 &&
           (history->stretch.end - steps[1].when.begin >= history->keep || history->bytes > limit)) {
        history->bytes -= steps->bytes;
        if (history->packed_steps)
            history->packed_steps--;
        else
            history->plain_bytes -= steps->bytes;
        free_step(history, steps);
        memmove(steps, steps + 1, --history->steps.count * sizeof *steps);
    }
    history->stretch.begin = steps->when.begin;
}

void history_advance(History *history, Nanos end, bool is_lost)
{
    size_t streams = history->feed->streams.count;
    HistoryStep step = {.when = {history->stretch.end, end}, .parts = allocate(streams, sizeof(StepPart))};
    for (uint32_t stream = 0; stream < streams; stream++)
        take_stream(history, &step, stream, is_lost);
    VEC_PUSH(history->steps, step);
    history->stretch.end = end;
    history->bytes += step.bytes;
    history->plain_bytes += step.bytes;
    drop_old_steps(history);
    pack_older_steps(history);
}

static size_t first_step_within(const History *history, Reach reach)
{
    size_t first = history->steps.count;
    for (uint64_t events = 0; first > 0; first--) {
        const HistoryStep *step = &history->steps.items[first - 1];
        events += step->events;
        if (step->when.end <= reach.from && events > reach.events)
            break;
    }
    return first;
}

/* Returns how many pages it added. */
static uint64_t add_stream(History *history, uint32_t stream, size_t first_step, Pieces *file)
{
    size_t first_piece = file->count;
    for (size_t i = first_step; i < history->steps.count; i++) {
        const StepPart *part = &history->steps.items[i].parts[stream];
        if (i == first_step && part->begins_in_loss) {
            PageWriter writer = writer_for(history, &(StreamPlace){0});
            page_writer_finish(&writer, UNKNOWN);
            VEC_PUSH(*file, piece_new(&history->room));
        }
        VEC_EACH(Piece *, piece, part->pieces)
            VEC_PUSH(*file, piece_share(*piece));
    }
    uint64_t bytes = 0;
    for (size_t i = first_piece; i < file->count; i++)
        bytes += file->items[i]->size;
    return bytes / history->feed->page_size;
}

Source history_copy(History *history, Reach reach, Interval *stretch)
{
    Feed *feed = history->feed;
    size_t first = first_step_within(history, reach);
    *stretch = history->stretch;
    stretch->begin = first < history->steps.count ? history->steps.items[first].when.begin : stretch->end;
    DatOutline outline = {
        .big_endian = feed->big_endian, .long_bytes = feed->long_bytes, .page_size = feed->page_size};
    feed->type->describe(feed, history->stretch.begin, &outline);
    Pieces file = {0};
    VEC_PUSH(file, NULL);
    for (uint32_t i = 0; i < feed->streams.count; i++) {
        const FeedStream *stream = &feed->streams.items[i];
        WrittenBuffer *buffer = &outline.buffers.items[stream->buffer];
        VEC_COVER(buffer->cpus, stream->cpu);
        buffer->cpus.items[stream->cpu] =
            (WrittenCpu){add_stream(history, i, first, &file), LOSSES_ARE_MARKED};
    }
    Text header = {0};
    dat_write_header(&outline, &header);
    file.items[0] = piece_new(&header);
    VEC_FREE(header);
    dat_outline_free(&outline);
    return source_of_pieces(file, feed->name);
}
