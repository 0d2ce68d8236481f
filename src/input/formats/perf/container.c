/* perf.data as a container: finding its formats and its files, and saying what it lacks. */
#include "directory.h"
#include "perf.h"

#include "input/core/cut.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool is_perf(StrView head)
{
    return str_starts_with(head, PERF_MAGIC) || str_starts_with(head, PERF_MAGIC_BIG_ENDIAN);
}

bool perf_heads_directory(const char *path)
{
    char magic[WORD];
    Source source = {.fd = open(path, O_RDONLY | O_CLOEXEC), .size = sizeof magic, .name = path};
    bool heads = is_perf((StrView){magic, source_read(&source, 0, magic, sizeof magic)});
    source_close(&source);
    return heads;
}

/* The index outlives the capture that made it, so it has its own descriptors and names. */
static bool copy_source(PerfIndex *index, const Source *source, Source *copy, Error *error)
{
    if (!source_share(source, copy))
        return FAIL(error, "%s: %s", source->name, strerror(errno));
    copy->name = intern_format(index->strings, "%s", source->name);
    return true;
}

static bool add_directory_files(PerfIndex *index, Error *error)
{
    const char *head = index->sources.items[0].name;
    for (size_t number = 0;; number++) {
        Source source = {.name = intern_format(index->strings, "%s.%zu", head, number)};
        struct stat status;
        if (stat(source.name, &status) != 0 || !S_ISREG(status.st_mode))
            return true;
        if ((source.fd = open(source.name, O_RDONLY | O_CLOEXEC)) < 0)
            return FAIL(error, "%s: %s", source.name, strerror(errno));
        source.size = (uint64_t)status.st_size;
        VEC_PUSH(index->sources, source);
    }
}

static bool check_is_readable(const PerfIndex *index, Error *error)
{
    if (index->attributes.has_tracepoints || index->attributes.has_cpu_samples)
        return true;
    bool has_tracepoints = false;
    VEC_EACH(const Attribute, attribute, index->attributes.all)
        has_tracepoints |= attribute->is_tracepoint;
    return FAIL(error,
                "%s: a perf.data %s; use 'gpugantt record', or perf record -a with the events in 'man 7 "
                "gpugantt-events'",
                index->sources.items[0].name,
                has_tracepoints ? "whose tracepoint samples have no timestamps or no raw fields"
                                : "with no tracepoints, and no timestamped cycles or cpu-clock samples");
}

static bool describes(const Formats *formats, const Attributes *attributes)
{
    VEC_EACH(const Attribute, attribute, attributes->all)
        if (attribute->is_readable && !format_of(attribute, formats))
            return false;
    return formats->layout.big_endian == attributes->big_endian;
}

/* A file that was opened before this one, and has the same tracepoints by the same numbers. NULL when none
 * has. */
static const PerfIndex *find_lender(const Capture *capture, const PerfIndex *index)
{
    VEC_EACH(OpenFile *const, entry, capture->files) {
        const PerfFile *other = (*entry)->container == &perf_container ? (*entry)->state : NULL;
        if (other && other->index != index && other->index->tracing_data.end &&
            describes(&other->formats, &index->attributes))
            return other->index;
    }
    return NULL;
}

static bool find_formats(const Capture *capture, PerfIndex *index, const PerfHeader *header, Error *error)
{
    const Source *source = &index->sources.items[0];
    index->tracing_data = header->tracing_data;
    if (header->tracing_data.end)
        return copy_source(index, source, &index->tracing_source, error);
    if (!index->attributes.has_tracepoints)
        return true;
    const PerfIndex *lender = find_lender(capture, index);
    if (!lender)
        return FAIL(
            error,
            "%s: offset %" PRIu64 ": %s; to recover it, briefly record the same events in the same boot, and "
            "name that perf.data first",
            source->name, source->size,
            header->is_unfinished
                ? "the event formats at the end are missing: perf was killed, or the file is truncated"
                : "the file has no event formats");
    PERF_NOTE(
        index, NOTE_WARNING,
        "%s: has no event formats, and was read with those of %s, which are right only for the same boot",
        source->name, lender->tracing_source.name);
    index->tracing_data = lender->tracing_data;
    return copy_source(index, &lender->tracing_source, &index->tracing_source, error);
}

const char *perf_clock_name(const Attributes *attributes)
{
    static const char *const names[] = {[CLOCK_REALTIME] = "realtime",
                                        [CLOCK_MONOTONIC] = "mono",
                                        [CLOCK_MONOTONIC_RAW] = "mono_raw",
                                        [CLOCK_BOOTTIME] = "boot",
                                        [CLOCK_TAI] = "tai"};
    if (!attributes->has_own_clock)
        return "perf";
    uint32_t clock = (uint32_t)attributes->clock;
    return clock < COUNT_OF(names) && names[clock] ? names[clock] : "unknown";
}

static void note_events(PerfIndex *index, const Formats *formats)
{
    const char *name = index->sources.items[0].name;
    const Attribute *thinned = NULL;
    const Attribute *repeated = NULL;
    Map seen = {0};
    VEC_EACH(const Attribute, attribute, index->attributes.all) {
        if (!attribute->is_tracepoint)
            continue;
        if (!thinned && (attribute->is_thinned || !attribute->is_readable))
            thinned = attribute;
        if (!repeated && map_get(&seen, attribute->config, 0) != NONE)
            repeated = attribute;
        map_put(&seen, attribute->config, 0, 0);
    }
    map_free(&seen);
    if (thinned)
        PERF_NOTE(
            index, NOTE_WARNING,
            "%s: tracepoints such as %s were sampled or counted, so most of their events are missing; record "
            "them without -F, -c or a group's :S",
            name, formats->events.items[thinned->format].name);
    if (repeated)
        PERF_NOTE(index, NOTE_WARNING, "%s: %s was recorded twice, so its events may count twice", name,
                  formats->events.items[repeated->format].name);
    if (index->attributes.needs_unwinding)
        PERF_NOTE(index, NOTE_WARNING,
                  "%s: its user stacks need unwinding (DWARF or LBR), so callers are missing; open the "
                  "output of 'perf script --ns' instead",
                  name);
    PERF_NOTE(index, NOTE_CLOCK, "%s: trace clock '%s'", name, perf_clock_name(&index->attributes));
}

static bool make_index(Capture *capture, const Source *source, PerfFile *file, Error *error)
{
    PerfIndex *index = file->index = allocate(1, sizeof *index);
    atomic_init(&index->users, 1);
    index->strings = pool_new();
    index->copies.fd = index->tracing_source.fd = -1;
    VEC_COVER(index->sources, 0);
    index->mappings.strings = index->strings;
    PerfHeader header = {.carried = &index->carried, .mappings = &index->mappings};
    if (!copy_source(index, source, &index->sources.items[0], error) ||
        !perf_read_header(source, &header, &index->attributes, error) || !check_is_readable(index, error) ||
        (header.heads_directory && !add_directory_files(index, error)) ||
        !find_formats(capture, index, &header, error) || !perf_read_formats(file, capture, error))
        return false;
    attributes_bind(&index->attributes, &file->formats);
    note_events(index, &file->formats);
    if (!perf_scan(file, &header, &capture->options, error))
        return false;
    if (header.heads_directory && index->pieces.count == 0 && index->sources.count == 1)
        return FAIL(
            error,
            "%s: only the header of a perf record --threads; name its directory, which holds the samples",
            source->name);
    return perf_chain_pieces(index, error);
}

static bool open_perf(Capture *capture, OpenFile *opened, Error *error)
{
    PerfFile *file = opened->state = allocate(1, sizeof *file);
    formats_init(&file->formats, capture->strings, false);
    file->naming.programs = programs_new(capture->strings, capture->options.symfs);
    file->naming.capture = capture;
    pthread_mutex_init(&file->naming.lock, NULL);
    if (opened->earlier) {
        file->index = ((const PerfFile *)opened->earlier)->index;
        atomic_fetch_add(&file->index->users, 1);
    }
    if (opened->earlier ? !perf_read_formats(file, capture, error)
                        : !make_index(capture, &opened->source, file, error))
        return false;
    const PerfIndex *index = file->index;
    opened->format = index->is_compressed ? "perf.data, zstd" : "perf.data";
    if (index->attributes.has_tracepoints || !capture->findings.clock)
        capture->findings.clock = perf_clock_name(&index->attributes);
    VEC_EACH(const Note, note, index->notes)
        trace_note(&capture->findings, note->kind, "%s", note->text);
    carried_read(capture, opened->source.name, (StrView){index->carried.items, index->carried.count});
    Buffer *buffer = capture_add_buffer(capture, &opened->source, "");
    perf_add_streams(file, capture, buffer);
    if (opened->earlier) /* the capture copies the overview */
        return true;
    buffer->overview = (Overview){.range = index->range, .has_all_losses = true};
    VEC_EACH(const Loss, loss, index->losses)
        VEC_PUSH(buffer->overview.losses, *loss);
    return true;
}

static void free_index(PerfIndex *index)
{
    attributes_free(&index->attributes);
    VEC_EACH(Source, source, index->sources)
        source_close(source);
    source_close(&index->copies);
    source_close(&index->tracing_source);
    names_free(&index->names);
    mappings_free(&index->mappings);
    map_free(&index->host_tids);
    VEC_FREE(index->sources);
    VEC_FREE(index->pieces);
    VEC_FREE(index->losses);
    VEC_FREE(index->notes);
    VEC_FREE(index->carried);
    pool_free(index->strings);
    free(index);
}

static void close_perf(OpenFile *opened)
{
    PerfFile *file = opened->state;
    if (atomic_fetch_sub(&file->index->users, 1) == 1)
        free_index(file->index);
    formats_free(&file->formats);
    programs_free(file->naming.programs);
    kallsyms_free(file->naming.opened);
    pthread_mutex_destroy(&file->naming.lock);
    free(file);
}

const Container perf_container = {
    .name = "perf.data",
    .recognises = is_perf,
    .open = open_perf,
    .close = close_perf,
    .seek = perf_seek,
    .next_chunk = perf_next_chunk,
    .decode = perf_decode,
    .describe = perf_describe,
    .cut = perf_cut,
    .cut_format = "perf.data",
};
