/*
 * The one pass through a file's records. With -z they are inside one zstd stream, which is spread over
 * records of its own and can only be read from its start. The samples that we keep of it are therefore copied
 * out.
 */
#include "buffers.h"
#include "perf.h"

#include "input/unwrap/spool.h"

#include <inttypes.h>
#include <zstd.h>

/* A piece that is shorter goes on into the next CPU's run. Every CPU has one open, so with many they are
 * smaller. */
enum { LEAST_PIECE_BYTES = 16 << 10, ALL_CPUS_PIECE_BYTES = 8 << 20 };
enum { READ_BYTES = 256 << 10 }; /* several of the longest records */

typedef struct {
    PerfIndex *index;
    const Formats *formats;
    const CaptureOptions *options;
    Error *error;
    bool failed;

    uint32_t source;
    bool is_astray; /* after damage, until a sample that we keep is found */
    bool is_over;   /* the rest of this source cannot be read */
    bool extends;   /* the next sample may join the last piece */
    Nanos latest;   /* the last sample's time */
    uint32_t latest_cpu;
    uint32_t piece_bytes;
    CpuBuffers buffers;
    bool has_rounds, is_in_round; /* a round ends once perf has emptied every buffer */
    uint64_t other_samples;
    const char *damaged_file;
    uint64_t damage_offset, damage_count;

    ZSTD_DStream *zstd; /* this source's */
    Bytes unpacked;     /* what is not yet a whole record */
    uint64_t packed_offset, unpacked_total;
    Spool spool; /* open once the index `is_compressed` */
} Scan;

static const Source *source_of(const Scan *scan)
{
    return &scan->index->sources.items[scan->source];
}

static void mark_damage(Scan *scan, uint64_t offset)
{
    if (!scan->is_astray && scan->damage_count++ == 0) {
        scan->damaged_file = source_of(scan)->name;
        scan->damage_offset = offset;
    }
    scan->buffers.damages++;
    scan->is_astray = true;
    scan->extends = false;
}

static size_t copied_bytes(const Sample *sample)
{
    return sizeof(CopiedSample) + sample->raw.length + sample->chain.length;
}

/* Returns its offset in the spool. */
static ALWAYS_INLINE uint64_t copy_out(Scan *scan, const Sample *sample)
{
    Spool *spool = &scan->spool;
    Text *out = &spool->pending;
    uint64_t offset = spool->result.size + out->count;
    CopiedSample *copy = spool_room(spool, copied_bytes(sample));
    *copy = (CopiedSample){.time = sample->time,
                           .tgid = sample->tgid,
                           .tid = sample->tid,
                           .attribute = (uint32_t)(sample->attribute - scan->index->attributes.all.items),
                           .cpu = (uint16_t)sample->cpu,
                           .raw_bytes = (uint16_t)sample->raw.length,
                           .chain_bytes = (uint16_t)sample->chain.length,
                           .mode = (uint8_t)sample->mode};
    memcpy(mempcpy(copy + 1, sample->raw.start, sample->raw.length), sample->chain.start,
           sample->chain.length);
    out->count += copied_bytes(sample);
    return offset;
}

static Piece *begin_piece(Scan *scan, const Sample *sample, CpuBuffer *buffer, uint32_t source,
                          uint64_t offset)
{
    PerfIndex *index = scan->index;
    bool follows_loss = buffer_is_in_loss(&scan->buffers, buffer);
    if (follows_loss)
        buffers_end_loss(&scan->buffers, sample->cpu, sample->time);
    VEC_PUSH(index->pieces, (Piece){.offset = offset,
                                    .range = NO_TIME,
                                    .source = source,
                                    .before = buffer->piece,
                                    .follows_loss = follows_loss && index->attributes.has_tracepoints});
    scan->extends = true;
    scan->piece_bytes =
        (uint32_t)CLAMP(ALL_CPUS_PIECE_BYTES / scan->buffers.of_cpu.count, LEAST_PIECE_BYTES, CHUNK_BYTES);
    return &VEC_LAST(index->pieces);
}

static ALWAYS_INLINE void take_sample(Scan *scan, const Sample *sample, uint32_t source, uint64_t offset,
                                      size_t size)
{
    PerfIndex *index = scan->index;
    CpuBuffer *buffer = buffer_of(&scan->buffers, sample->cpu);
    Piece *piece = scan->extends ? &VEC_LAST(index->pieces) : NULL;
    bool starts_run = sample->cpu != scan->latest_cpu;
    if (!piece || piece->source != source || offset - piece->offset >= scan->piece_bytes ||
        (starts_run && piece->size >= LEAST_PIECE_BYTES) || buffer_is_in_loss(&scan->buffers, buffer))
        piece = begin_piece(scan, sample, buffer, source, offset);
    Interval instant = {sample->time, sample->time};
    piece->size = (uint32_t)(offset + size - piece->offset);
    piece->range = range_joined(piece->range, instant);
    buffer->range = range_joined(buffer->range, instant);
    buffer->bytes += size;
    buffer->piece = (uint32_t)index->pieces.count - 1;
    scan->latest = sample->time;
    scan->latest_cpu = sample->cpu;
    scan->is_in_round = true;
    if (scan->buffers.follow_threads)
        buffers_follow_thread(&scan->buffers, sample);
    if (index->attributes.has_cpu_samples && sample->raw.length && sample->tid > 0) {
        int32_t tid =
            formats_pid_of(scan->formats, (const uint8_t *)sample->raw.start, index->attributes.big_endian);
        if (tid != sample->tid)
            map_put(&index->host_tids, (uint32_t)sample->tid, 0, (uint32_t)tid);
    }
}

/* With --no-timestamp, the sample before it is the best there is. */
static Nanos time_of_name(const Scan *scan, PerfRecord record)
{
    Sample trailer = trailer_of(&scan->index->attributes, record, (size_t)2 * WORD);
    return trailer.attribute->trailer_bytes && trailer.attribute->time_at ? trailer.time : scan->latest;
}

/* Anything but a sample. False when it is too short for what it is. */
static bool take_other(Scan *scan, PerfRecord record)
{
    enum { TID_AT = WORD + 4, COMM_AT = 2 * WORD };
    enum { CHILD_AT = 2 * WORD, PARENT_AT = CHILD_AT + 4, FORKED_AT = 3 * WORD };
    const Attributes *attributes = &scan->index->attributes;
    Names *names = &scan->index->names;
    bool big_endian = attributes->big_endian;
    if (attributes->has_chains && record.type <= PERF_RECORD_MMAP2 &&
        !mappings_take(&scan->index->mappings, record, time_of_name(scan, record), big_endian))
        return false;
    switch (record.type) {
    case RECORD_BUILD_ID:
        mappings_take_build_id(&scan->index->mappings, record);
        return true;
    case PERF_RECORD_COMM:
        if (record.size <= COMM_AT)
            return false;
        names_add(names, time_of_name(scan, record), (int32_t)record_number(record, TID_AT, 4, big_endian),
                  (StrView){(const char *)record.start + COMM_AT, record.size - COMM_AT});
        return true;
    case PERF_RECORD_FORK:
        names_add_fork(names, (Nanos)(record_number(record, FORKED_AT, WORD, big_endian) % TIME_LIMIT),
                       (int32_t)record_number(record, CHILD_AT, 4, big_endian),
                       (int32_t)record_number(record, PARENT_AT, 4, big_endian));
        return record.size >= FORKED_AT + WORD;
    case PERF_RECORD_LOST:
        buffers_take_loss(&scan->buffers, attributes, record);
        return true;
    case PERF_RECORD_LOST_SAMPLES:
        buffers_take_total(&scan->buffers, attributes, record);
        return true;
    case RECORD_ID_INDEX:
        buffers_take_id_index(&scan->buffers, record, big_endian);
        return true;
    case RECORD_THREAD_MAP: /* u64 count | count x (u64 tid | name); the tid is -1 for all */
        scan->index->is_of_tasks = (int32_t)record_number(record, COMM_AT, WORD, big_endian) > 0;
        return true;
    case RECORD_FINISHED_ROUND:
        scan->has_rounds = true;
        scan->is_in_round = false;
        return true;
    default:
        return true;
    }
}

static void take_compressed(Scan *scan, PerfRecord record, uint64_t offset);

static ALWAYS_INLINE bool is_plausible(PerfRecord record, bool was_packed)
{
    if (record.type < RECORD_ATTRIBUTE)
        return record.type > 0 && record.size >= WORD && record.size % WORD == 0;
    bool stands_apart =
        record_is_compressed(record) || record.type == RECORD_TRACING_DATA || record.type == RECORD_AUXTRACE;
    return record.type < RECORD_TYPE_LIMIT && record.size >= WORD && !(was_packed && stands_apart);
}

/* Returns how many bytes it stands for, or 0 when it is damaged. */
static ALWAYS_INLINE uint64_t take_record(Scan *scan, PerfRecord record, uint64_t offset, bool was_packed,
                                          bool big_endian)
{
    size_t size = record.size;
    if (record.type == PERF_RECORD_SAMPLE) {
        Sample sample;
        SampleKind kind = sample_parse(&scan->index->attributes, scan->formats, record, big_endian, &sample);
        if (kind != SAMPLE_KEPT) {
            bool is_sound = kind == SAMPLE_OF_OTHER && !scan->is_astray;
            scan->other_samples += is_sound;
            return is_sound ? size : 0;
        }
        scan->is_astray = false;
        if (was_packed)
            take_sample(scan, &sample, COPIES, copy_out(scan, &sample), copied_bytes(&sample));
        else
            take_sample(scan, &sample, scan->source, offset, size);
        return size;
    }
    if (record_is_compressed(record))
        take_compressed(scan, record, offset);
    else if (!take_other(scan, record))
        return 0;
    uint64_t payload = record_payload(record, big_endian);
    scan->extends &= payload == 0;
    return payload > source_of(scan)->size ? 0 : size + payload;
}

/* Returns how far it got: to a record that is not all there, or past the end when a payload follows. */
static ALWAYS_INLINE uint64_t take_records_as(Scan *scan, StrView bytes, uint64_t offset, bool was_packed,
                                              bool big_endian)
{
    uint64_t at = 0;
    while (at + WORD <= bytes.length && !scan->is_over) {
        PerfRecord record = record_starting((const uint8_t *)bytes.start + at, big_endian);
        bool is_wanted =
            is_plausible(record, was_packed) &&
            (!scan->is_astray || record.type == PERF_RECORD_SAMPLE || (scan->zstd && !was_packed));
        if (is_wanted && record.size > bytes.length - at)
            break;
        uint64_t taken = is_wanted ? take_record(scan, record, offset + at, was_packed, big_endian) : 0;
        if (taken == 0) {
            mark_damage(scan, was_packed ? scan->packed_offset : offset + at);
            scan->is_over = scan->zstd && !was_packed;
        }
        at += MAX(taken, 1);
    }
    return at;
}

static uint64_t take_records(Scan *scan, StrView bytes, uint64_t offset, bool was_packed)
{
    if (scan->index->attributes.big_endian)
        return take_records_as(scan, bytes, offset, was_packed, true);
    return take_records_as(scan, bytes, offset, was_packed, false);
}

static bool is_within_limits(Scan *scan)
{
    const PerfIndex *index = scan->index;
    if (scan->unpacked_total > expansion_limit(source_of(scan)->size))
        return FAIL(scan->error,
                    "%s: unpacks to far more than its size; if it is valid, unpack it with perf inject",
                    source_of(scan)->name);
    size_t most = MAX(MAX(index->pieces.count, index->names.changes.count), scan->buffers.cpu_of_id.count);
    most = MAX(most, index->mappings.changes.count);
    return MAX(most, scan->buffers.thread_slots.count) <= MAX_ENTRIES ||
           FAIL(scan->error, "%s: has over %d task names, mappings, ids or runs of samples",
                source_of(scan)->name, MAX_ENTRIES);
}

static void begin_unpacking(Scan *scan)
{
    if (!(scan->zstd = ZSTD_createDStream()))
        out_of_memory();
    if (!scan->index->is_compressed)
        scan->spool = spool_open(scan->index->sources.items[0].name, UINT64_MAX, scan->options, scan->error);
    scan->index->is_compressed = true;
}

static void take_compressed(Scan *scan, PerfRecord record, uint64_t offset)
{
    bool is_padded = record.type == RECORD_COMPRESSED_PADDED; /* it then starts with the size of its data */
    size_t start = is_padded ? 2 * WORD : WORD;
    uint64_t size = is_padded ? record_number(record, WORD, WORD, scan->index->attributes.big_endian)
                              : record.size - WORD;
    bool is_sound = start <= record.size && size <= record.size - start;
    if (!scan->zstd)
        begin_unpacking(scan);
    scan->packed_offset = offset;
    Bytes *unpacked = &scan->unpacked;
    ZSTD_inBuffer in = {record.start + MIN(start, record.size), (size_t)size, 0};
    for (bool has_more = true; has_more && is_sound && !scan->failed;) {
        VEC_RESERVE(*unpacked, unpacked->count + READ_BYTES);
        ZSTD_outBuffer out = {unpacked->items + unpacked->count, READ_BYTES, 0};
        is_sound = !ZSTD_isError(ZSTD_decompressStream(scan->zstd, &out, &in));
        has_more = in.pos < in.size || out.pos == out.size;
        unpacked->count += out.pos;
        scan->unpacked_total += out.pos;
        size_t taken =
            (size_t)take_records(scan, (StrView){(const char *)unpacked->items, unpacked->count}, 0, true);
        unpacked->count -= taken;
        memmove(unpacked->items, unpacked->items + taken, unpacked->count);
        scan->failed = !spool_drain(&scan->spool) || !is_within_limits(scan);
    }
    if (!is_sound)
        mark_damage(scan, offset);
    scan->is_over = !is_sound || scan->failed;
}

/* Until a round has ended, some CPUs may have had no turn. */
static bool has_head(const Scan *scan, uint64_t scanned)
{
    enum { LONGEST_ROUND_HEADS = 8 };
    uint64_t wanted = scan->options->head_bytes * (scan->has_rounds ? 1 : LONGEST_ROUND_HEADS);
    return wanted && MAX(scanned, scan->unpacked_total) >= wanted;
}

/* Returns whether it ends with a whole record. */
static bool scan_source(Scan *scan, Extent data)
{
    const Source *source = source_of(scan);
    uint64_t offset = data.begin;
    uint64_t end = MIN(data.end, source->size);
    Bytes room = {0};
    scan->is_over = scan->is_astray = scan->extends = false;
    scan->unpacked_total = scan->unpacked.count = 0;
    for (uint64_t taken = 1; taken && offset < end && !scan->is_over && !scan->failed; offset += taken) {
        StrView bytes = read_padded(source, offset, (size_t)MIN(end - offset, READ_BYTES), &room);
        taken = take_records(scan, bytes, offset, false);
        scan->failed = scan->failed || !is_within_limits(scan) ||
                       (!scan->zstd && !report_progress(scan->options, "indexing", offset, end, scan->error));
        scan->is_over |= has_head(scan, offset - data.begin);
    }
    VEC_FREE(room);
    ZSTD_freeDStream(scan->zstd);
    scan->zstd = NULL;
    return scan->is_astray || (offset == end && scan->unpacked.count == 0);
}

static void scan_sources(Scan *scan, const PerfHeader *header)
{
    PerfIndex *index = scan->index;
    for (; scan->source < index->sources.count && !scan->failed; scan->source++) {
        const Source *source = source_of(scan);
        Extent data = scan->source ? (Extent){0, source->size} : header->data;
        bool is_whole = scan_source(scan, data) && data.end <= source->size;
        if (is_whole && !(header->is_pipe && scan->has_rounds && scan->is_in_round))
            continue;
        scan->buffers.damages++;
        PERF_NOTE(index, NOTE_WARNING,
                  "%s: offset %" PRIu64 ": the recording is truncated; read up to that point", source->name,
                  MIN(data.end, source->size));
    }
}

static void note_findings(const Scan *scan, const PerfHeader *header)
{
    PerfIndex *index = scan->index;
    const char *name = index->sources.items[0].name;
    if (scan->damage_count)
        PERF_NOTE(index, NOTE_WARNING,
                  "%s: offset %" PRIu64 ": a record is damaged; skipped %s damaged part%s",
                  scan->damaged_file, scan->damage_offset, count_label(scan->damage_count).text,
                  plural(scan->damage_count));
    perf_note_coverage(index, header);
    if (scan->other_samples)
        PERF_NOTE(index, NOTE_INFO,
                  "%s: skipped %s sample%s of events other than tracepoints, cycles and CPU clocks", name,
                  count_label(scan->other_samples).text, plural(scan->other_samples));
}

bool perf_scan(PerfFile *file, const PerfHeader *header, const CaptureOptions *options, Error *error)
{
    PerfIndex *index = file->index;
    Scan scan = {.index = index, .formats = &file->formats, .options = options, .error = error};
    scan_sources(&scan, header);
    VEC_FREE(scan.unpacked);
    if (index->is_compressed) {
        scan.spool.failed |= scan.failed;
        scan.failed = !spool_close(&scan.spool);
        index->copies = scan.spool.result;
    }
    index->range = NO_TIME;
    VEC_EACH(const Piece, piece, index->pieces)
        index->range = range_joined(index->range, piece->range);
    index->losses = buffers_finish(&scan.buffers, &index->attributes, index->range);
    if (scan.failed)
        return false;
    names_finish(&index->names);
    mappings_settle(&index->mappings);
    note_findings(&scan, header);
    return true;
}
