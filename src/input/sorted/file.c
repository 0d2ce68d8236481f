#include "file.h"

#include "input/core/cut.h"
#include "input/formats/text/lines.h"

enum { CHUNK_ENTRIES = 1 << 10 };

static void add_streams(Capture *capture, const OpenFile *opened, SortedFile *file)
{
    const EntryIndex *index = file->index;
    /* With one source, the time between the two kinds of event is not taken to lie between files. */
    Buffer *buffer =
        capture_add_buffer(capture, file->kernel_text.size ? &file->kernel_text : file->source, "events");
    buffer->overview.never_wrapped = true;
    buffer->overview.last_end = time_shifted(index->end, file->base);
    file->streams = allocate(index->runs.count, sizeof *file->streams);
    for (size_t i = 0; i < index->runs.count; i++) {
        uint64_t bytes = index->runs.items[i].count * sizeof(Entry);
        file->streams[i] = (RunStream){file, &index->runs.items[i]};
        capture_add_stream(capture, (Stream){.container = opened->container,
                                             .state = &file->streams[i],
                                             .buffer = buffer,
                                             .end = bytes,
                                             .unpacked_bytes = bytes});
    }
}

static void add_kernel_text(Capture *capture, const Source *text)
{
    enum { MOST_CARRIED_BYTES = 4 << 20 };
    text_add_lines(capture, text, 0, text->size);
    Bytes room = {0};
    carried_read(capture, text->name,
                 read_padded(text, 0, (size_t)MIN(text->size, MOST_CARRIED_BYTES), &room));
    VEC_FREE(room);
}

/* Files whose times count from their own sessions' starts move to the first one's clock. */
static Nanos base_of(Capture *capture, const EntryIndex *index)
{
    if (!known(index->epoch))
        return index->base;
    if (!capture->ids.has_epoch)
        capture->ids.epoch = index->epoch;
    capture->ids.has_epoch = true;
    return index->epoch - capture->ids.epoch;
}

bool sorted_open(Capture *capture, OpenFile *opened, IndexBuilder *build, Error *error)
{
    EntryIndex *index = opened->earlier ? ((const SortedFile *)opened->earlier)->index
                                        : build(&opened->source, &capture->options, error);
    if (!index)
        return false;
    if (opened->earlier)
        atomic_fetch_add(&index->users, 1);
    const Tables *tables = &index->tables;
    SortedFile *file = opened->state = allocate(1, sizeof *file);
    *file = (SortedFile){.index = index,
                         .source = &opened->source,
                         .kernel_text = index->kernel_text,
                         .base = base_of(capture, index),
                         .names = allocate(tables->names.count, sizeof *file->names)};
    file->kernel_text.name = opened->source.name;
    for (size_t i = 0; i < tables->names.count; i++)
        file->names[i] =
            intern(capture->strings, tables->names.items[i].start, tables->names.items[i].length);
    VEC_EACH(const NameId, warning, index->warnings)
        trace_note(&capture->findings, NOTE_WARNING, "%s: %s", opened->source.name, file->names[*warning]);
    ids_assign(capture, file);
    sorted_bind(file, capture);
    add_streams(capture, opened, file);
    if (file->kernel_text.size)
        add_kernel_text(capture, &file->kernel_text);
    return true;
}

void sorted_close(OpenFile *opened)
{
    SortedFile *file = opened->state;
    if (!file)
        return;
    entry_index_release(file->index);
    free((void *)file->names);
    free(file->tracks);
    free(file->streams);
    free(file);
}

bool sorted_seek(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found)
{
    (void)worker;
    const RunStream *own = stream->state;
    uint64_t place = (offset + sizeof(Entry) - 1) / sizeof(Entry);
    Entry entry;
    if (!run_read(own->file->index, own->run, own->file->base, place, 1, &entry))
        return false;
    *found = (Landmark){place * sizeof(Entry), entry.time};
    return true;
}

ChunkAnswer sorted_next_chunk(Stream *stream, Chunk *chunk, Error *error)
{
    (void)error;
    chunk->offset = stream->position;
    chunk->size = MIN(CHUNK_ENTRIES * sizeof(Entry), stream->stop - stream->position);
    return CHUNK_READY;
}

void sorted_describe(Capture *capture, const OpenFile *opened, Trace *trace)
{
    const SortedFile *file = opened->state;
    const EntryIndex *index = file->index;
    ids_describe(capture, file, trace);
    Nanos end = MIN(time_shifted(index->end, file->base), capture->stretch.end - 1);
    /* Spans that were written first may go on long after the last job that the file still has. */
    Interval missing = {MAX(time_shifted(index->cut_short, file->base), capture->stretch.begin), end};
    if (known(index->cut_short) && missing.begin <= missing.end) {
        VEC_PUSH(trace->losses, (Loss){missing, LOSS_DAMAGE, -1, UNKNOWN});
        trace_index_losses(trace);
    }
}
