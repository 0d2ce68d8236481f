/* Perfetto's protobuf traces as a container. index.h has the plan. */
#include "cut.h"

#include "input/core/tally.h"

/* Every stream has chunks in flight, so with many streams they must be smaller. */
enum { ALL_STREAMS_CHUNK_BYTES = 1 << 20, MIN_CHUNK_BYTES = 16 << 10 };

extern const Container perfetto_container;

static uint64_t list_bytes(const PieceList *list)
{
    return VEC_LAST(list->pieces).position + VEC_LAST(list->pieces).size;
}

/* Where a bundle marks the loss, the count only says how much; elsewhere it is all that shows one. */
static void add_claim(Buffer *buffer, const FtraceWriter *writer, const PieceList *list)
{
    uint32_t cpu = list->cpu;
    if (cpu >= writer->first_counts.count || cpu >= writer->last_counts.count)
        return;
    CpuClaim first = writer->first_counts.items[cpu];
    CpuClaim last = writer->last_counts.items[cpu];
    VEC_COVER(buffer->claims, cpu);
    CpuClaim *claim = &buffer->claims.items[cpu];
    claim->overwritten = last.overwritten - MIN(first.overwritten, last.overwritten);
    claim->refused = last.refused - MIN(first.refused, last.refused);
    claim->known = claim->overwritten && !list->has_marked_loss;
}

static void add_streams(PerfettoFile *file, Capture *capture)
{
    const PerfettoIndex *index = file->index;
    size_t first_buffer = capture->buffers.count;
    for (size_t i = 0; i < index->writers.count; i++)
        capture_add_buffer(capture, file->source, "ftrace")->overview.never_wrapped =
            !index->writers.items[i].may_have_wrapped;
    Buffer *others = capture_add_buffer(capture, file->source, "packets");
    others->overview.never_wrapped = true;
    file->first_buffer = first_buffer;
    file->streams = allocate(index->lists.count, sizeof *file->streams);
    for (size_t i = 0; i < index->lists.count; i++) {
        const PieceList *list = &index->lists.items[i];
        bool is_ftrace = list->writer != NONE;
        Buffer *buffer = is_ftrace ? capture->buffers.items[first_buffer + list->writer] : others;
        if (is_ftrace)
            add_claim(buffer, &index->writers.items[list->writer], list);
        file->streams[i] = (PieceStream){file, list};
        capture_add_stream(capture, (Stream){.container = &perfetto_container,
                                             .state = &file->streams[i],
                                             .buffer = buffer,
                                             .cpu = list->cpu,
                                             .end = list_bytes(list),
                                             .unpacked_bytes = list_bytes(list),
                                             .ends_early = is_ftrace && index->ends_early});
    }
}

static bool open_perfetto(Capture *capture, OpenFile *opened, Error *error)
{
    PerfettoIndex *index = opened->earlier ? ((const PerfettoFile *)opened->earlier)->index
                                           : index_build(&opened->source, &capture->options, error);
    if (!index)
        return false;
    if (opened->earlier)
        atomic_fetch_add(&index->users, 1);
    PerfettoFile *file = opened->state = allocate(1, sizeof *file);
    *file = (PerfettoFile){.index = index,
                           .source = &opened->source,
                           .names = allocate(index->names.count, sizeof *file->names)};
    for (size_t i = 0; i < index->names.count; i++)
        file->names[i] = intern(capture->strings, index->names.items[i], strlen(index->names.items[i]));
    opened->format = index->format;
    if (index->clock)
        capture->findings.clock = index->clock;
    VEC_EACH(const Note, note, index->notes)
        trace_note(&capture->findings, note->kind, "%s: %s", opened->source.name, note->text);
    carried_read(capture, opened->source.name, (StrView){index->carried.items, index->carried.count});
    types_bind(file, capture);
    add_streams(file, capture);
    return true;
}

static void close_perfetto(OpenFile *opened)
{
    PerfettoFile *file = opened->state;
    if (!file)
        return;
    types_free(file);
    index_release(file->index);
    free((void *)file->names);
    free(file->streams);
    free(file);
}

/* The first that starts at or after a position. */
static const Piece *piece_from(const PieceList *list, uint64_t position)
{
    return list->pieces.items + VEC_COUNT_BELOW(list->pieces, (int64_t)position);
}

static const Piece *end_of(const PieceList *list)
{
    return list->pieces.items + list->pieces.count;
}

static bool seek_piece(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found)
{
    (void)worker;
    const PieceStream *pieces = stream->state;
    Nanos shift = pieces->list->writer == NONE ? 0 : pieces->file->index->ftrace_offset;
    for (const Piece *piece = piece_from(pieces->list, offset); piece < end_of(pieces->list); piece++)
        if (known(piece->time)) {
            *found = (Landmark){piece->position, time_shifted(piece->time, shift)};
            return true;
        }
    return false;
}

static ChunkAnswer next_chunk(Stream *stream, Chunk *chunk, Error *error)
{
    (void)error;
    const PieceStream *pieces = stream->state;
    uint64_t wanted =
        MAX(ALL_STREAMS_CHUNK_BYTES / MAX(pieces->file->index->lists.count, 8), MIN_CHUNK_BYTES);
    const Piece *next = piece_from(pieces->list, MIN(stream->position + wanted, stream->stop));
    chunk->offset = stream->position;
    chunk->size = (next < end_of(pieces->list) ? next->position : stream->end) - chunk->offset;
    return CHUNK_READY;
}

static void decode_chunk(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    const PieceStream *pieces = stream->state;
    const PerfettoFile *file = pieces->file;
    const PieceList *list = pieces->list;
    VEC_COVER(worker->format_counts, worker->capture->format_names.count - 1);
    PieceDecoder decoder = {.file = file,
                            .list = list,
                            .worker = worker,
                            .batch = batch,
                            .cpu = batch_cpu(batch, worker, stream->cpu),
                            .counts = worker->format_counts.items + file->first_format};
    for (const Piece *piece = piece_from(list, chunk->offset);
         piece < end_of(list) && piece->position < chunk->offset + chunk->size; piece++) {
        StrView bytes = read_padded(piece->in_scratch ? &file->index->scratch : file->source, piece->offset,
                                    piece->size, &worker->stored);
        bool is_there = bytes.length == piece->size;
        decoder.piece = piece;
        if (is_there && (list->writer == NONE ? decode_entries : decode_bundle)(&decoder, bytes))
            continue;
        batch_damage(batch, piece->file_offset,
                     is_there ? "a bundle of events is damaged" : "the file shrank or cannot be read");
        batch_open_loss(batch, decoder.cpu, LOSS_DAMAGE, UNKNOWN);
    }
}

/* A process that was forked for an application has its parent's command line until it is told what to run. */
static bool is_long_form(const char *command, const char *comm)
{
    return !comm || strstr(command, comm);
}

static void add_task(Capture *capture, const PerfettoFile *file, const KnownTask *task, Trace *trace)
{
    const char *comm = capture_thread_name(capture, task->tid, NULL, TIME_LIMIT);
    const char *command = task->command ? file->names[task->command] : NULL;
    const KnownTask *process = task->is_main ? index_task(file->index, task->tgid) : NULL;
    NameId name = task->comm ? task->comm : process ? process->command : task->command;
    if (!comm && name)
        tally_name(capture, (TaskName){-TIME_LIMIT, task->tid, file->names[name]});
    uint32_t thread = thread_find(trace, task->tid, TIME_LIMIT);
    if (thread == NONE)
        thread = thread_seen(trace, task->tid, NULL, trace->range.begin);
    thread_set_process(trace, thread, task->tgid, PROCESS_CERTAIN);
    Thread *entry = &trace->threads.items[thread];
    if (command && is_long_form(command, entry->renamed ? entry->comm : comm))
        entry->command = command;
}

/* Other packets may go on while ftrace is off, and the kernel's blocks and CPUs are unseen then. */
static void add_untraced_time(const Capture *capture, const PerfettoFile *file, Trace *trace)
{
    Interval traced = NO_TIME;
    for (size_t i = 0; i < file->index->writers.count; i++)
        traced = range_joined(traced, capture->buffers.items[file->first_buffer + i]->overview.range);
    if (!range_has_events(traced) || capture->files.count > 1)
        return;
    trace->kernel_end = traced.end;
    for (uint32_t block = 0; block < trace->blocks.count; block++) {
        trace_add_unseen(trace, block, (Interval){trace->range.begin, traced.begin});
        trace_add_unseen(trace, block, (Interval){traced.end, trace->range.end});
    }
}

static void describe_perfetto(Capture *capture, const OpenFile *opened, Trace *trace)
{
    const PerfettoFile *file = opened->state;
    VEC_EACH(const KnownTask, task, file->index->tasks)
        add_task(capture, file, task, trace);
    add_untraced_time(capture, file, trace);
    if (file->index->unread && file->index->lists.count == 0)
        trace->unread_packets = file->names[file->index->unread];
}

const Container perfetto_container = {
    .name = "Perfetto",
    .recognises = starts_with_packets,
    .is_chronological = true,
    .open = open_perfetto,
    .close = close_perfetto,
    .seek = seek_piece,
    .next_chunk = next_chunk,
    .decode = decode_chunk,
    .describe = describe_perfetto,
    .cut = perfetto_cut,
    .cut_format = "Perfetto",
};
