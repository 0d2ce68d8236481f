/*
 * One CPU's data: a run of pages, or with compression
 *   u32 count | count x (u32 stored size | u32 size | a block of whole pages)
 */
#include "dat.h"
#include "spool.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

/* Every CPU has chunks in flight, so with many CPUs they must be smaller. */
enum { ALL_CPUS_CHUNK_BYTES = 4 << 20, MIN_CHUNK_BYTES = 16 << 10, BLOCK_HEADER_BYTES = 8 };

typedef struct {
    DatFile *dat;
    const Stream *stream;
    Worker *worker;
    Batch *batch;
    CpuSpan *cpu;
    uint64_t multiplier, divisor; /* ticks to nanoseconds; 0 when they are that already */
} Decoder;

bool dat_decompress(const DatFile *dat, Worker *worker, const uint8_t *stored, size_t stored_size,
                    size_t size)
{
    VEC_RESERVE(worker->plain, worker->plain.count + size + CHUNK_PADDING);
    uint8_t *plain = worker->plain.items + worker->plain.count;
    memset(plain + size, 0, CHUNK_PADDING);
    bool whole;
    if (dat->compression == COMPRESSION_ZLIB) {
        uLongf got = size;
        whole = uncompress(plain, &got, stored, stored_size) == Z_OK && got == size;
    } else {
        if (!worker->zstd && !(worker->zstd = ZSTD_createDCtx()))
            out_of_memory();
        whole = ZSTD_decompressDCtx(worker->zstd, plain, size, stored, stored_size) == size;
    }
    worker->plain.count += whole ? size : 0;
    return whole;
}

static void report_damage(Decoder *decoder, uint64_t offset, const char *cause)
{
    batch_damage(decoder->batch, offset, cause);
    batch_open_loss(decoder->batch, decoder->cpu, LOSS_DAMAGE, UNKNOWN);
}

static const char *comm_of(const Decoder *decoder, int32_t pid)
{
    const DatFile *dat = decoder->dat;
    return pid ? dat_lookup(dat, &dat->comm_of_pid, (uint32_t)pid) : NULL;
}

/* Where an old event keeps a pointer, or a number, in place of a name, that is the name. */
static const char *name_from_number(const Decoder *decoder, const DatField *field, uint64_t number)
{
    const char *string = dat_lookup(decoder->dat, &decoder->dat->string_of_address, number);
    char text[CHUNK_PADDING] = "";
    if (string)
        return string;
    int length = snprintf(text, sizeof text, field->shape == SHAPE_ADDRESS ? "%" PRIx64 : "%" PRIu64, number);
    return worker_name(decoder->worker, (Span){text, (size_t)length})->text;
}

static void decode_texts(const Decoder *decoder, const DatFormat *format, Span event, Record *record)
{
    const DatFile *dat = decoder->dat;
    for (size_t i = 0; i < format->texts.count; i++) {
        const BoundText *bound = &format->texts.items[i];
        const DatField *field = &bound->field;
        if (bound->type == FIELD_MESSAGE)
            batch_add_message(decoder->batch, record, bound->index, dat_field_chars(dat, field, event));
        else if (field->shape <= SHAPE_ADDRESS)
            record->values[bound->index].name =
                name_from_number(decoder, field, dat_field_number(dat, field, event));
        else
            record->values[bound->index].name =
                worker_name(decoder->worker, dat_field_chars(dat, field, event))->text;
    }
}

static ALWAYS_INLINE void decode_record(const Decoder *decoder, const DatFormat *format, Span event,
                                        Nanos time, int32_t pid, bool big_endian)
{
    Batch *batch = decoder->batch;
    Record *record =
        batch_begin_record(batch, time, decoder->stream->cpu, format->event, format->declared_fields);
    record->pid = pid;
    record->present = format->present_fields;
    const BoundNumber *bound = format->numbers.items;
    for (size_t left = format->numbers.count; left > 0; left--, bound++) {
        uint64_t word = load_number((const uint8_t *)event.start + bound->offset, 8, big_endian);
        word = (big_endian ? word : word << bound->spare_bits) >> bound->spare_bits;
        record->values[bound->index].number = (word ^ bound->sign) - bound->sign + bound->added;
    }
    if (format->role != ROLE_BYSTANDER)
        record->comm = comm_of(decoder, pid);
    decode_texts(decoder, format, event, record);
    batch->facts.has_job_events |= format->role != ROLE_CONTEXT;
    batch_keep_record(batch, record);
}

static void list_event(const Decoder *decoder, DatFormat *format, Span event, Nanos time, int32_t pid)
{
    batch_list(decoder->batch, (Event){.time = time,
                                       .cpu = (int32_t)decoder->cpu->cpu,
                                       .pid = pid,
                                       .comm = comm_of(decoder, pid),
                                       .name = format->name});
    dat_parse_format(decoder->dat, format);
    dat_describe_event(decoder->dat, format, event, &decoder->batch->listing_text);
}

static Nanos converted_time(const Decoder *decoder, Nanos raw)
{
    return time_shifted(decoder->multiplier ? scale(raw, decoder->multiplier, decoder->divisor) : raw,
                        decoder->dat->time_offset);
}

/*
 * The loop that every event goes through. It is inlined once for each byte order, and works on a copy of
 * the file's description, which the compiler then knows that its stores leave alone. False on damage.
 */
static ALWAYS_INLINE bool take_events(const Decoder *decoder, PageWalk walk, bool big_endian)
{
    const DatFile dat = *decoder->dat;
    Batch *batch = decoder->batch;
    Worker *worker = decoder->worker;
    uint64_t *counts = worker->format_counts.items + dat.first_format;
    bool converts = decoder->multiplier || dat.time_offset;
    walk.big_endian = big_endian;
    size_t length;
    for (const uint8_t *bytes; (bytes = page_next(&walk, &length)) != NULL;) {
        if (length < dat.common_size || walk.time > TIME_LIMIT)
            return false;
        uint64_t id = load_number(bytes + dat.type_offset, 2, big_endian);
        int32_t pid = (int32_t)load_number(bytes + dat.pid_offset, 4, big_endian);
        uint32_t index = id < dat.format_of_id.count ? dat.format_of_id.items[id] : 0;
        DatFormat *format = &dat.formats.items[index];
        if (length < format->fixed_size)
            return false;
        Span event = {(const char *)bytes, length};
        Nanos time = converts ? converted_time(decoder, (Nanos)walk.time) : (Nanos)walk.time;
        batch_count_event(batch, decoder->cpu, time);
        counts[index]++;
        if (batch->listing)
            list_event(decoder, format, event, time, pid);
        else if (format->event != NONE)
            decode_record(decoder, format, event, time, pid, big_endian);
        else if (format->prev_comm && worker->named_pids[(uint32_t)pid % PID_CACHE_SIZE] != pid)
            batch_name_thread(batch, worker, pid, dat_field_chars(decoder->dat, format->prev_comm, event));
        else if (format->is_unknown_variant)
            batch->facts.unknown_variant = format->name;
    }
    return !walk.damaged;
}

static void decode_page(Decoder *decoder, const uint8_t *page, size_t size, uint64_t offset)
{
    PageWalk walk = page_open(&decoder->dat->layout, page, size);
    if (walk.missed)
        batch_open_loss(decoder->batch, decoder->cpu, LOSS_DROPPED, walk.missed);
    if (!(walk.big_endian ? take_events(decoder, walk, true) : take_events(decoder, walk, false)))
        report_damage(decoder, offset, "a page of events is damaged");
}

/* `offset` is where the pages stand in the file, or where their compressed block does. */
static void decode_pages(Decoder *decoder, Span pages, uint64_t offset, bool compressed)
{
    size_t page_size = decoder->stream->page_size;
    for (size_t at = 0; at + decoder->dat->layout.data_offset <= pages.length; at += page_size)
        decode_page(decoder, (const uint8_t *)pages.start + at, MIN(page_size, pages.length - at),
                    compressed ? offset : offset + at);
}

static void decode_blocks(Decoder *decoder, const Chunk *chunk, Span stored)
{
    Worker *worker = decoder->worker;
    bool big_endian = decoder->dat->layout.big_endian;
    for (size_t at = 0; at + BLOCK_HEADER_BYTES <= stored.length;) {
        const uint8_t *block = (const uint8_t *)stored.start + at;
        size_t stored_size = (size_t)load_number(block, 4, big_endian);
        size_t size = (size_t)load_number(block + 4, 4, big_endian);
        bool fits = stored_size <= stored.length - at - BLOCK_HEADER_BYTES && size <= MAX_BLOCK_BYTES;
        worker->plain.count = 0;
        if (fits && dat_decompress(decoder->dat, worker, block + BLOCK_HEADER_BYTES, stored_size, size))
            decode_pages(decoder, (Span){(const char *)worker->plain.items, size}, chunk->offset + at, true);
        else
            report_damage(decoder, chunk->offset + at, "a compressed block is damaged");
        if (!fits)
            return;
        at += BLOCK_HEADER_BYTES + stored_size;
    }
}

static void decode_dat(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    DatFile *dat = stream->format;
    Decoder decoder = {dat,
                       stream,
                       worker,
                       batch,
                       batch_cpu(batch, worker, stream->cpu),
                       dat->tick_multiplier,
                       dat->tick_divisor};
    batch->facts.counts_ticks = stream->in_ticks;
    if (stream->in_ticks && dat->capture->options.clock_rate) {
        decoder.multiplier = SECOND;
        decoder.divisor = dat->capture->options.clock_rate;
    }
    VEC_COVER(worker->format_counts, dat->capture->format_names.count - 1);
    Span stored = read_padded(dat->source, chunk->offset, (size_t)chunk->size, &worker->stored);
    size_t got = stored.length;
    if (got < chunk->size)
        batch_damage(batch, chunk->offset + got, "the file shrank or cannot be read");
    if (stream->compressed)
        decode_blocks(&decoder, chunk, stored);
    else
        decode_pages(&decoder, stored, chunk->offset, false);
    if (got < chunk->size)
        batch_open_loss(batch, decoder.cpu, LOSS_DAMAGE, UNKNOWN);
}

/* Steps over one block, and says how much it unpacks to. False when it is not whole. */
static bool skip_block(const DatFile *dat, uint64_t *offset, uint64_t *size)
{
    uint8_t header[BLOCK_HEADER_BYTES];
    if (source_read(dat->source, *offset, header, sizeof header) != sizeof header)
        return false;
    uint64_t stored_size = load_number(header, 4, dat->layout.big_endian);
    *size = load_number(header + 4, 4, dat->layout.big_endian);
    if (stored_size == 0 || stored_size > MAX_BLOCK_BYTES || *size > MAX_BLOCK_BYTES ||
        *offset + sizeof header + stored_size > dat->source->size)
        return false;
    *offset += sizeof header + stored_size;
    return true;
}

static uint64_t block_count(const DatFile *dat, uint64_t offset)
{
    uint8_t count[4];
    bool there = source_read(dat->source, offset, count, sizeof count) == sizeof count;
    return there ? load_number(count, sizeof count, dat->layout.big_endian) : 1;
}

uint64_t dat_blocks_end(const DatFile *dat, uint64_t offset)
{
    uint64_t size;
    uint64_t count = block_count(dat, offset);
    for (offset += 4; count > 0; count--)
        if (!skip_block(dat, &offset, &size))
            return dat->source->size + 1;
    return offset;
}

/* Both return where the data broke off, or 0 when it is whole, and add up the bytes of pages. */
static uint64_t chunk_blocks(DatFile *dat, const CpuData *data, uint64_t chunk_bytes, uint64_t *total)
{
    uint64_t count = block_count(dat, data->offset);
    uint64_t start = MIN(data->offset, dat->source->size) + 4;
    uint64_t offset = start;
    uint64_t gathered = 0;
    for (uint64_t size; count > 0 && skip_block(dat, &offset, &size); count--) {
        *total += size;
        gathered += MAX(size, 1024);
        if (gathered >= chunk_bytes || offset - start >= chunk_bytes) {
            capture_add_chunk(dat->capture, start, offset - start);
            start = offset;
            gathered = 0;
        }
    }
    if (offset > start)
        capture_add_chunk(dat->capture, start, offset - start);
    return count ? offset : 0;
}

static uint64_t chunk_pages(DatFile *dat, const CpuData *data, uint32_t page_size, uint64_t chunk_bytes,
                            uint64_t *total)
{
    uint64_t room = dat->source->size - MIN(data->offset, dat->source->size);
    uint64_t size = data->size <= room ? data->size : room / page_size * page_size;
    chunk_bytes = MAX(chunk_bytes / page_size, 1) * page_size;
    for (uint64_t at = 0; at < size; at += chunk_bytes)
        capture_add_chunk(dat->capture, data->offset + at, MIN(chunk_bytes, size - at));
    *total += size;
    return size < data->size ? dat->source->size : 0;
}

static bool counts_ticks(const DatFile *dat, const char *clock)
{
    static const char *const tick_clocks[] = {"counter", "uptime", "x86-tsc", "ppc-tb", "s390-tod"};
    for (size_t i = 0; i < COUNT_OF(tick_clocks); i++)
        if (strcmp(clock, tick_clocks[i]) == 0)
            return dat->tick_multiplier == 0;
    return false;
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
    uint64_t chunk_bytes =
        CLAMP(ALL_CPUS_CHUNK_BYTES / MAX(described->cpus.count, 1), MIN_CHUNK_BYTES, CHUNK_BYTES);
    bool compressed = described->compressed;
    bool warned = false;
    VEC_EACH(const CpuData, data, described->cpus) {
        if (data->size == 0)
            continue;
        capture_add_stream(capture, (Stream){.decode = decode_dat,
                                             .format = dat,
                                             .buffer = *added,
                                             .cpu = data->cpu,
                                             .page_size = page_size,
                                             .compressed = compressed,
                                             .in_ticks = counts_ticks(dat, described->clock)});
        uint64_t broken = compressed ? chunk_blocks(dat, data, chunk_bytes, &dat->page_bytes)
                                     : chunk_pages(dat, data, page_size, chunk_bytes, &dat->page_bytes);
        if (dat->page_bytes > (compressed ? expansion_limit(dat->source->size) : 2 * dat->source->size))
            return FAIL(error,
                        "%s: offset %" PRIu64 ": CPU %" PRIu32 " claims far more data than the file can hold",
                        name, data->offset, data->cpu);
        VEC_LAST(capture->streams).ends_early = broken != 0;
        if (broken && !warned)
            trace_note(&capture->findings, NOTE_WARNING,
                       "%s: offset %" PRIu64 ": the file is cut short or damaged in the data of CPU %" PRIu32,
                       name, MIN(broken, dat->source->size), data->cpu);
        warned |= broken != 0;
    }
    if (*described->clock)
        capture->findings.clock = intern_format(capture->strings, "%s", described->clock);
    if (*described->clock && described->cpus.count)
        trace_note(&capture->findings, NOTE_CLOCK, "%s: %s%s%strace clock '%s'", name,
                   *described->name ? "buffer '" : "", described->name, *described->name ? "' has " : "",
                   described->clock);
    return true;
}
