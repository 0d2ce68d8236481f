/* Chains the pieces into streams, and decodes them as chunks. */
#include "perf.h"

#include "input/ftrace/decoder.h"

#include "gpugantt/base/sort.h"

typedef struct {
    Int64Vec ends; /* of each stream so far */
    size_t last_used;
} Chains;

/* A CPU's pieces stay in one stream where they can, so that its samples of equal times keep their order. */
static uint32_t free_stream(Chains *chains, const Piece *piece, uint32_t preferred)
{
    Int64Vec *ends = &chains->ends;
    if (preferred < ends->count && ends->items[preferred] <= piece->range.begin)
        return preferred;
    for (size_t tried = 0; tried < ends->count; tried++) {
        chains->last_used = chains->last_used + 1 < ends->count ? chains->last_used + 1 : 0;
        if (ends->items[chains->last_used] < piece->range.begin)
            return (uint32_t)chains->last_used;
    }
    VEC_PUSH(*ends, 0);
    return (uint32_t)ends->count - 1;
}

bool perf_chain_pieces(PerfIndex *index, Error *error)
{
    Piece *pieces = index->pieces.items;
    KeyedVec order = {0};
    for (uint32_t i = 0; i < index->pieces.count; i++) {
        pieces[i].stream = NONE;
        VEC_PUSH(order, (Keyed){pieces[i].range.begin, i});
    }
    sort_keyed(order.items, order.count);
    Chains chains = {0};
    for (size_t i = 0; i < order.count && chains.ends.count <= MAX_STREAMS; i++) {
        Piece *piece = &pieces[order.items[i].index];
        piece->stream =
            free_stream(&chains, piece, piece->before == NONE ? NONE : pieces[piece->before].stream);
        chains.ends.items[piece->stream] = piece->range.end;
        order.items[i].key = piece->stream;
    }
    bool fits = chains.ends.count <= MAX_STREAMS;
    sort_keyed(order.items, order.count);
    index->pieces.items = NULL;
    VEC_FREE(index->pieces);
    uint64_t position = 0;
    VEC_EACH(const Keyed, entry, order) {
        pieces[entry->index].position = position;
        position += pieces[entry->index].size;
        VEC_PUSH(index->pieces, pieces[entry->index]);
    }
    free(pieces);
    VEC_FREE(order);
    VEC_FREE(chains.ends);
    return fits || FAIL(error, "%s: over %d runs of samples overlap in time", index->sources.items[0].name,
                        MAX_STREAMS);
}

void perf_add_streams(PerfFile *file, Capture *capture, Buffer *buffer)
{
    const PerfIndex *index = file->index;
    uint64_t begin = 0;
    VEC_EACH(const Piece, piece, index->pieces) {
        if (piece != &VEC_LAST(index->pieces) && piece[1].stream == piece->stream)
            continue;
        uint64_t end = piece->position + piece->size;
        capture_add_stream(capture, (Stream){.container = &perf_container,
                                             .state = file,
                                             .buffer = buffer,
                                             .begin = begin,
                                             .end = end,
                                             .unpacked_bytes = end - begin});
        begin = end;
    }
}

/* The first at or after that position, which must not be past the last one's. */
static const Piece *piece_from(const PerfIndex *index, uint64_t position)
{
    return &index->pieces.items[VEC_COUNT_BELOW(index->pieces, (int64_t)position)];
}

bool perf_seek(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found)
{
    (void)worker;
    const PerfIndex *index = ((const PerfFile *)stream->state)->index;
    if (offset > VEC_LAST(index->pieces).position)
        return false;
    const Piece *piece = piece_from(index, offset);
    *found = (Landmark){piece->position, piece->range.begin};
    return piece->position < stream->end;
}

ChunkAnswer perf_next_chunk(Stream *stream, Chunk *chunk, Error *error)
{
    (void)error;
    chunk->offset = stream->position;
    chunk->size = piece_from(((const PerfFile *)stream->state)->index, stream->position)->size;
    return CHUNK_READY;
}

Samples perf_read_chunk(const PerfIndex *index, const Chunk *chunk, Bytes *room)
{
    const Piece *piece = piece_from(index, chunk->offset);
    bool are_copies = piece->source == COPIES;
    const Source *source = are_copies ? &index->copies : &index->sources.items[piece->source];
    return (Samples){read_padded(source, piece->offset, piece->size, room), are_copies};
}

static ALWAYS_INLINE bool next_copy(const PerfIndex *index, StrView *bytes, Sample *sample)
{
    CopiedSample copy;
    if (bytes->length < sizeof copy)
        return false;
    memcpy(&copy, bytes->start, sizeof copy);
    size_t size = sizeof copy + copy.raw_bytes + copy.chain_bytes;
    if (size > bytes->length)
        return false;
    *sample = (Sample){&index->attributes.all.items[copy.attribute],
                       copy.time,
                       copy.tgid,
                       copy.tid,
                       copy.cpu,
                       copy.mode,
                       {bytes->start + sizeof copy, copy.raw_bytes},
                       {bytes->start + size - copy.chain_bytes, copy.chain_bytes}};
    *bytes = (StrView){bytes->start + size, bytes->length - size};
    return true;
}

static ALWAYS_INLINE bool next_record(const PerfFile *file, StrView *bytes, bool big_endian, Sample *sample)
{
    while (bytes->length >= WORD) {
        PerfRecord record = record_starting((const uint8_t *)bytes->start, big_endian);
        if (record.size < WORD || record.size > bytes->length)
            break;
        SampleKind kind =
            record.type == PERF_RECORD_SAMPLE
                ? sample_parse(&file->index->attributes, &file->formats, record, big_endian, sample)
                : SAMPLE_OF_OTHER;
        if (kind == SAMPLE_DAMAGED)
            break;
        *bytes = (StrView){bytes->start + record.size, bytes->length - record.size};
        if (kind == SAMPLE_KEPT)
            return true;
    }
    return false;
}

static ALWAYS_INLINE bool next_sample(const PerfFile *file, Samples *samples, Sample *sample)
{
    if (samples->are_copies)
        return next_copy(file->index, &samples->bytes, sample);
    if (file->formats.layout.big_endian)
        return next_record(file, &samples->bytes, true, sample);
    return next_record(file, &samples->bytes, false, sample);
}

bool perf_next_sample(const PerfFile *file, Samples *samples, Sample *sample)
{
    return next_sample(file, samples, sample);
}

static ALWAYS_INLINE const char *comm_of(const PerfIndex *index, const Sample *sample, Worker *worker)
{
    const NameChange *name = names_at(&index->names, sample->tid, sample->time);
    return name ? worker_name(worker, (StrView){name->comm, name->length})->text : NULL;
}

/* The sample adds to the event what ftrace does not know: the task's name at the time, and its process. */
static ALWAYS_INLINE void decode_sample(const PerfIndex *index, const Decoder *decoder, const Sample *sample)
{
    Batch *batch = decoder->batch;
    size_t records = batch->records.count;
    size_t listed = batch->listed.count;
    decode_event(decoder, sample->attribute->format, sample->raw, sample->time);
    if (batch->records.count > records) {
        Record *record = (Record *)(batch->records.items + records);
        /* They differ where perf ran in a container: events have the host's ids. */
        record->tgid = sample->tid == record->pid ? MAX(sample->tgid, 0) : 0;
        record->no_cpu = !sample->attribute->cpu_at;
        if (decoder->formats->events.items[sample->attribute->format].needs_comm)
            record->comm = comm_of(index, sample, decoder->worker);
    } else if (batch->listed.count > listed) {
        Event *event = &VEC_LAST(batch->listed).event;
        event->comm = comm_of(index, sample, decoder->worker);
        event->cpu = sample->attribute->cpu_at ? event->cpu : -1;
    }
}

/* Events have the host's ids, which differ from a sample's where perf ran in a container. */
static __attribute__((noinline)) void decode_chain(PerfFile *file, const Decoder *decoder,
                                                   const Sample *sample)
{
    const Attribute *attribute = sample->attribute;
    Worker *worker = decoder->worker;
    bool is_of_switch = attribute->chain == CHAIN_OF_SWITCH;
    if (is_of_switch
            ? !chain_of_switch_is_wanted(worker, decoder->batch, sample->time)
            : !chain_count_sample(worker, decoder->batch, decoder->cpu, attribute->chain, sample->time))
        return;
    uint32_t on_host = is_of_switch
                           ? (uint32_t)formats_pid_of(&file->formats, (const uint8_t *)sample->raw.start,
                                                      file->formats.layout.big_endian)
                           : map_get(&file->index->host_tids, (uint32_t)sample->tid, 0);
    ChainHead head = {.kind = attribute->chain,
                      .time = sample->time,
                      .cpu = attribute->cpu_at ? (int32_t)sample->cpu : -1,
                      .tid = on_host == NONE ? sample->tid : (int32_t)on_host,
                      .comm = comm_of(file->index, sample, worker)};
    head.tgid = head.tid == sample->tid ? sample->tgid : -1;
    Chain chain;
    perf_name_chain(file, worker, sample, &chain);
    chain_keep(worker, decoder->batch, &head, &chain);
}

void perf_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    PerfFile *file = stream->state;
    const Piece *piece = piece_from(file->index, chunk->offset);
    Samples samples = perf_read_chunk(file->index, chunk, &worker->stored);
    const char *start = samples.bytes.start;
    bool follows_loss = piece->follows_loss;
    Decoder decoder = {0};
    for (Sample sample; next_sample(file, &samples, &sample); follows_loss = false) {
        if (!decoder.cpu || decoder.cpu->cpu != sample.cpu)
            decoder = decoder_start(&file->formats, (PageClock){0}, sample.cpu, worker, batch);
        if (follows_loss) { /* for the drivers; the scan has measured it */
            batch_open_loss(batch, decoder.cpu, LOSS_DROPPED, UNKNOWN);
            batch_close_loss(batch, decoder.cpu, sample.time);
        }
        if (sample.attribute->is_readable)
            decode_sample(file->index, &decoder, &sample);
        if (sample.attribute->chain != NO_CHAIN)
            decode_chain(file, &decoder, &sample);
    }
    size_t decoded = (size_t)(samples.bytes.start - start);
    if (decoded < piece->size)
        batch_damage(batch, piece->offset + decoded, "the file changed while it was being read");
}
