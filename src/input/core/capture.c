/* The capture's own bookkeeping. */
#include "input/formats/text/syntax.h"
#include "state.h"

#include <assert.h>
#include <inttypes.h>

/* The latency format keeps this much of a task's name. */
enum { SHORT_COMM_LENGTH = 8 };

Capture *capture_new(const Catalog *catalog, StringPool *strings, CaptureOptions options)
{
    assert(catalog->events.count <= UNDECLARED);
    Capture *capture = allocate(1, sizeof *capture);
    *capture = (Capture){.catalog = catalog, .strings = strings, .options = options, .stretch = ALL_TIME};
    trace_init(&capture->findings, strings);
    for (uint32_t i = 0; i < catalog->events.count; i++) {
        StrView name;
        for (const char *names = catalog->events.items[i]->names; next_alternative(&names, &name);)
            map_put(&capture->event_of_name, key_of_address(intern(strings, name.start, name.length)), 0, i);
    }
    capture->sched_switch = intern_format(strings, "sched_switch");
    return capture;
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    VEC_EACH(OpenFile *, entry, capture->files) {
        OpenFile *file = *entry;
        if (file->container && file->container->close)
            file->container->close(file);
        source_close(&file->source);
        free(file);
    }
    VEC_EACH(Buffer *, entry, capture->buffers) {
        Buffer *buffer = *entry;
        facts_free(&buffer->facts);
        VEC_FREE(buffer->claims);
        VEC_FREE(buffer->losses);
        VEC_FREE(buffer->overview.losses);
        free(buffer);
    }
    VEC_EACH(Stream, stream, capture->streams)
        VEC_FREE(stream->landmarks);
    text_syntax_free(capture->syntax);
    trace_free(&capture->findings);
    map_free(&capture->event_of_name);
    map_free(&capture->opened);
    map_free(&capture->counter_of_name);
    map_free(&capture->name_index);
    capture_ids_free(&capture->ids);
    VEC_FREE(capture->carried);
    VEC_FREE(capture->files);
    VEC_FREE(capture->buffers);
    VEC_FREE(capture->streams);
    VEC_FREE(capture->chunks);
    VEC_FREE(capture->page_starts);
    VEC_FREE(capture->counts);
    VEC_FREE(capture->thread_names);
    VEC_FREE(capture->format_names);
    VEC_FREE(capture->file_warnings);
    free(capture);
}

OpenFile *capture_add_file(Capture *capture, Source source, const char *format)
{
    OpenFile *file = allocate(1, sizeof *file);
    *file = (OpenFile){.source = source, .format = format};
    VEC_PUSH(capture->files, file);
    return file;
}

Buffer *capture_add_buffer(Capture *capture, const Source *source, const char *name)
{
    Buffer *buffer = allocate(1, sizeof *buffer);
    *buffer = (Buffer){.source = source,
                       .name = intern(capture->strings, name, strlen(name)),
                       .overview = {.range = NO_TIME, .last_end = UNKNOWN},
                       .facts.range = NO_TIME};
    VEC_PUSH(capture->buffers, buffer);
    return buffer;
}

void capture_add_stream(Capture *capture, Stream stream)
{
    assert(stream.begin <= stream.end);
    stream.start = stream.begin;
    stream.stop = stream.end;
    VEC_PUSH(capture->streams, stream);
}

uint64_t capture_bytes(const Capture *capture)
{
    uint64_t bytes = 0;
    VEC_EACH(const Stream, stream, capture->streams)
        bytes += stream->unpacked_bytes;
    return bytes;
}

uint64_t capture_stretch_bytes(const Capture *capture)
{
    uint64_t bytes = 0;
    VEC_EACH(const Stream, stream, capture->streams)
        bytes += (uint64_t)scale((int64_t)(stream->stop - stream->start), stream->unpacked_bytes,
                                 MAX(stream->end - stream->begin, 1));
    return bytes;
}

const char *capture_name(const Capture *capture)
{
    return capture->files.items[0]->source.name;
}

void capture_forget_progress(Capture *capture)
{
    capture->options.progress = NULL;
}

bool report_progress(const CaptureOptions *options, const char *stage, uint64_t done, uint64_t total,
                     Error *error)
{
    return !options->progress || options->progress(options->progress_context, stage, done, total) ||
           FAIL(error, "stopped while %s", stage);
}

void capture_warn_of_damage(Capture *capture, const char *file, Damage damage)
{
    if (damage.cause)
        VEC_PUSH(capture->file_warnings,
                 intern_format(capture->strings,
                               "%s: offset %" PRIu64 ": the compressed data %s; read up to that point", file,
                               damage.offset, damage.cause));
}

uint8_t capture_event_named(const Capture *capture, const char *interned)
{
    uint32_t event = map_get(&capture->event_of_name, key_of_address(interned), 0);
    return event == NONE ? UNDECLARED : (uint8_t)event;
}

bool capture_chunk_has_job_events(const Capture *capture, uint32_t chunk)
{
    return capture->streams.items[capture->chunks.items[chunk].stream].buffer->overview.has_job_events;
}

const EventSpec *capture_spec(const Capture *capture, const Record *record)
{
    return record->event == LOSS_EVENT ? NULL : capture->catalog->events.items[record->event];
}

/* The last that the thread had taken by then, else its first. */
static const char *name_at(const Capture *capture, int32_t pid, Nanos time)
{
    const TaskName *first = NULL;
    const TaskName *current = NULL;
    for (uint32_t i = map_get(&capture->name_index, (uint32_t)pid, 0); i != NONE;
         i = capture->thread_names.items[i].next) {
        const TaskName *name = &capture->thread_names.items[i].first_seen;
        if (!first || name->time < first->time)
            first = name;
        if (name->time <= time && (!current || name->time > current->time))
            current = name;
    }
    return current ? current->comm : first ? first->comm : NULL;
}

/* Scheduler events know the names that the kernel's small cache has lost, or that a format has cut. */
const char *capture_thread_name(const Capture *capture, int32_t pid, const char *comm, Nanos time)
{
    if (comm && strlen(comm) != SHORT_COMM_LENGTH)
        return comm;
    const char *scheduled = name_at(capture, pid, time);
    return scheduled && (!comm || starts_with(scheduled, comm)) ? scheduled : comm;
}

bool capture_import(Capture *capture, Trace *trace, Error *error)
{
    VEC_EACH(OpenFile *const, entry, capture->files) {
        const OpenFile *file = *entry;
        if (file->container && file->container->import &&
            !file->container->import(&file->source, trace, error))
            return false;
    }
    return true;
}
