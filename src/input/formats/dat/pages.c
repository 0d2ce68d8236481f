/* One CPU's data: a run of pages, or of compressed blocks of them. */
#include "blocks.h"

#include "input/ftrace/decoder.h"
#include "input/unwrap/spool.h"

#include <inttypes.h>

/* Every CPU has chunks in flight, so with many CPUs they must be smaller. */
enum { ALL_CPUS_CHUNK_BYTES = 4 << 20, MIN_CHUNK_BYTES = 16 << 10 };

static void take_pages(const DatCpu *cpu, StrView pages, uint64_t offset, PageSink sink)
{
    for (size_t at = 0; at + cpu->dat->formats.layout.data_offset <= pages.length; at += cpu->page_size)
        sink.take(sink.context, (const uint8_t *)pages.start + at, MIN(cpu->page_size, pages.length - at),
                  cpu->compressed ? offset : offset + at);
}

static void take_blocks(const DatCpu *cpu, StrView stored, uint64_t offset, Worker *worker, PageSink sink)
{
    bool big_endian = cpu->dat->formats.layout.big_endian;
    for (size_t at = 0; at + BLOCK_HEADER_BYTES <= stored.length;) {
        const uint8_t *block = (const uint8_t *)stored.start + at;
        size_t stored_size = (size_t)load_number(block, 4, big_endian);
        size_t size = (size_t)load_number(block + 4, 4, big_endian);
        bool fits = stored_size > 0 && stored_size <= stored.length - at - BLOCK_HEADER_BYTES &&
                    size <= MAX_BLOCK_BYTES;
        if (fits && block_unpack(cpu->dat, worker, block + BLOCK_HEADER_BYTES, stored_size, size))
            take_pages(cpu, (StrView){(const char *)worker->plain.items, size}, offset + at, sink);
        else
            sink.damage(sink.context, offset + at, "a compressed block is damaged");
        if (!fits)
            return;
        at += BLOCK_HEADER_BYTES + stored_size;
    }
}

void dat_read_pages(const Stream *stream, const Chunk *chunk, Worker *worker, PageSink sink)
{
    const DatCpu *cpu = stream->state;
    /* Only a chunk that steps over damage is longer, and its start shows that. */
    size_t wanted = (size_t)MIN(chunk->size, MAX_BLOCK_BYTES + 2 * CHUNK_BYTES);
    StrView stored = read_padded(cpu->dat->source, chunk->offset, wanted, &worker->stored);
    if (cpu->compressed)
        take_blocks(cpu, stored, chunk->offset, worker, sink);
    else
        take_pages(cpu, stored, chunk->offset, sink);
    if (stored.length < wanted)
        sink.damage(sink.context, chunk->offset + stored.length, "the file shrank or cannot be read");
}

typedef struct {
    Decoder decoder;
    const Chunk *chunk;
    uint64_t offset; /* of the last page; those of one compressed block all have the block's */
} PageReading;

static void on_page(void *context, const uint8_t *page, size_t size, uint64_t offset)
{
    PageReading *reading = context;
    const Decoder *decoder = &reading->decoder;
    if (offset > reading->offset && decoder->cpu->events)
        VEC_PUSH(decoder->batch->page_starts,
                 (PageStart){decoder->cpu->last, (uint32_t)(offset - reading->chunk->offset),
                             (uint32_t)decoder->batch->facts.events});
    reading->offset = offset;
    decode_page(decoder, page, size, offset);
}

static void on_damage(void *context, uint64_t offset, const char *cause)
{
    decode_damage(&((const PageReading *)context)->decoder, offset, cause);
}

void dat_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    const DatCpu *cpu = stream->state;
    PageReading reading = {decoder_start(&cpu->dat->formats, cpu->clock, stream->cpu, worker, batch), chunk,
                           chunk->offset};
    batch->facts.counts_ticks = cpu->in_ticks;
    dat_read_pages(stream, chunk, worker, (PageSink){on_page, on_damage, &reading});
}

/* Of its first event. False for a page that has none. */
static bool page_time(const DatCpu *cpu, StrView page, Nanos *time)
{
    const PageLayout *layout = &cpu->dat->formats.layout;
    if (page.length < layout->data_offset)
        return false;
    size_t length;
    PageWalk walk = page_open(layout, (const uint8_t *)page.start, MIN(page.length, cpu->page_size));
    if (!page_next(&walk, &length) || walk.time > TIME_LIMIT)
        return false;
    *time = clock_time(&cpu->clock, (Nanos)walk.time);
    return true;
}

static bool seek_block(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found)
{
    const DatCpu *cpu = stream->state;
    PackedBlock block;
    if (!block_find(stream, offset, &worker->stored, &block))
        return false;
    uint64_t data = block.offset + BLOCK_HEADER_BYTES;
    StrView stored = read_padded(cpu->dat->source, data, (size_t)(block.end - data), &worker->stored);
    found->offset = block.offset;
    return block_unpack(cpu->dat, worker, (const uint8_t *)stored.start, stored.length, (size_t)block.size) &&
           page_time(cpu, (StrView){(const char *)worker->plain.items, worker->plain.count}, &found->time);
}

bool dat_seek(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found)
{
    enum { MOST_EMPTY_PAGES = 16 };
    const DatCpu *cpu = stream->state;
    if (cpu->compressed)
        return seek_block(stream, offset, worker, found);
    found->offset =
        stream->begin + (offset - stream->begin + cpu->page_size - 1) / cpu->page_size * cpu->page_size;
    for (int tried = 0; tried < MOST_EMPTY_PAGES && found->offset < stream->end;
         tried++, found->offset += cpu->page_size)
        if (page_time(cpu, read_padded(cpu->dat->source, found->offset, cpu->page_size, &worker->stored),
                      &found->time))
            return true;
    return false;
}

/* Returns how much the chunk unpacks to. After a damaged header, it reaches to the next block that is sound.
 */
static uint64_t gather_blocks(const Stream *stream, Chunk *chunk)
{
    enum { LEAST_COUNTED_BYTES = 1024 };
    const DatCpu *cpu = stream->state;
    uint64_t end = chunk->offset;
    uint64_t unpacked = 0;
    PackedBlock block;
    while (end < stream->stop && MAX(unpacked, end - chunk->offset) < cpu->chunk_bytes &&
           block_at(cpu->dat, end, stream->end, &block)) {
        unpacked += MAX(block.size, LEAST_COUNTED_BYTES);
        end = block.end;
    }
    if (end == chunk->offset) {
        Bytes room = {0};
        end = block_find(stream, end + 1, &room, &block) ? block.offset : stream->stop;
        VEC_FREE(room);
    }
    chunk->size = end - chunk->offset;
    return unpacked;
}

static bool refuse_size(const DatFile *dat, uint64_t offset, uint32_t cpu, Error *error)
{
    return FAIL(error, "%s: offset %" PRIu64 ": CPU %" PRIu32 " claims far more data than the file can hold",
                dat->source->name, offset, cpu);
}

ChunkAnswer dat_next_chunk(Stream *stream, Chunk *chunk, Error *error)
{
    DatCpu *cpu = stream->state;
    DatFile *dat = cpu->dat;
    chunk->offset = stream->position;
    if (!cpu->compressed) {
        chunk->size = MIN(cpu->chunk_bytes, stream->stop - stream->position);
        return CHUNK_READY;
    }
    if (stream->position == stream->start) {
        dat->listed_bytes -= cpu->listed_bytes;
        cpu->listed_bytes = 0;
    }
    uint64_t unpacked = gather_blocks(stream, chunk);
    cpu->listed_bytes += unpacked;
    dat->listed_bytes += unpacked;
    if (dat->listed_bytes <= expansion_limit(dat->source->size))
        return CHUNK_READY;
    refuse_size(dat, chunk->offset, stream->cpu, error);
    return CHUNK_FAILED;
}

static bool counts_ticks(const DatFile *dat, const char *clock)
{
    static const char *const tick_clocks[] = {"counter", "uptime", "x86-tsc", "ppc-tb", "s390-tod"};
    for (size_t i = 0; i < COUNT_OF(tick_clocks); i++)
        if (strcmp(clock, tick_clocks[i]) == 0)
            return dat->clock.multiplier == 0;
    return false;
}

static DatCpu *add_cpu(DatFile *dat, const DatBuffer *buffer, uint32_t number)
{
    uint64_t chunk_bytes = CLAMP(ALL_CPUS_CHUNK_BYTES / buffer->cpus.count, MIN_CHUNK_BYTES, CHUNK_BYTES);
    DatCpu *cpu = allocate(1, sizeof *cpu);
    *cpu = (DatCpu){.dat = dat,
                    .clock_name = intern_format(dat->capture->strings, "%s", buffer->clock),
                    .clock = dat->clock,
                    .page_size = buffer->page_size,
                    .chunk_bytes = MAX(chunk_bytes / buffer->page_size, 1) * buffer->page_size,
                    .compressed = buffer->compressed,
                    .in_ticks = counts_ticks(dat, buffer->clock)};
    if (cpu->in_ticks && dat->capture->options.clock_rate) {
        cpu->clock.multiplier = SECOND;
        cpu->clock.divisor = dat->capture->options.clock_rate;
    }
    if (number < dat->guest_cpus.count && dat->guest_cpus.items[number].count)
        cpu->clock.guest = &dat->guest_cpus.items[number];
    VEC_PUSH(dat->cpus, cpu);
    return cpu;
}

/* As much of the CPU's data as the file really holds. */
static Stream locate(DatCpu *cpu, const CpuData *data, Buffer *buffer)
{
    uint64_t file_size = cpu->dat->source->size;
    Stream stream = {.container = &dat_container,
                     .state = cpu,
                     .buffer = buffer,
                     .cpu = data->cpu,
                     .begin = MIN(data->offset, file_size) + (cpu->compressed ? BLOCK_COUNT_BYTES : 0)};
    uint64_t room = file_size - MIN(stream.begin, file_size);
    stream.ends_early = data->size > room;
    stream.unpacked_bytes = stream.ends_early ? room / cpu->page_size * cpu->page_size : data->size;
    stream.end = stream.begin + stream.unpacked_bytes;
    if (cpu->compressed) {
        BlockRun run = stream.ends_early ? blocks_walk(cpu->dat, stream.begin - BLOCK_COUNT_BYTES)
                                         : blocks_measure(&stream);
        stream.end = run.end;
        stream.unpacked_bytes = run.unpacked_bytes;
        stream.ends_early = !run.whole;
    }
    return stream;
}

bool dat_add_buffer(DatFile *dat, const DatBuffer *described, Buffer **added, Error *error)
{
    Capture *capture = dat->capture;
    const char *name = dat->source->name;
    uint32_t page_size = described->page_size;
    if (page_size < MIN_PAGE_BYTES || page_size > MAX_PAGE_BYTES)
        return FAIL(error, "%s: the header is damaged: its page size is %" PRIu32, name, page_size);
    if (capture->streams.count + described->cpus.count > MAX_STREAMS)
        return FAIL(error, "%s: has over %d CPU buffers", name, MAX_STREAMS);
    *added = capture_add_buffer(capture, dat->source, described->name);
    bool warned = false;
    VEC_EACH(const CpuData, data, described->cpus) {
        if (data->size == 0)
            continue;
        Stream stream = locate(add_cpu(dat, described, data->cpu), data, *added);
        capture_add_stream(capture, stream);
        dat->stored_bytes += stream.end - stream.begin;
        if (dat->stored_bytes > 2 * dat->source->size)
            return refuse_size(dat, data->offset, data->cpu, error);
        uint64_t broken = described->compressed ? MIN(stream.end, dat->source->size) : dat->source->size;
        if (stream.ends_early && !warned)
            trace_note(&capture->findings, NOTE_WARNING,
                       "%s: offset %" PRIu64 ": the file is truncated or damaged in the data of CPU %" PRIu32,
                       name, broken, data->cpu);
        warned |= stream.ends_early;
    }
    if (*described->clock)
        capture->findings.clock = intern_format(capture->strings, "%s", described->clock);
    if (*described->clock && described->cpus.count)
        trace_note(&capture->findings, NOTE_CLOCK, "%s: %s%s%strace clock '%s'", name,
                   *described->name ? "buffer '" : "", described->name, *described->name ? "' has " : "",
                   described->clock);
    return true;
}
