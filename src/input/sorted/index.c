#include "index.h"

#include "gpugantt/base/io.h"

#include <errno.h>
#include <unistd.h>

enum { RUN_ENTRIES = 1 << 16, WRITTEN_AT_ONCE = 1 << 11 };

static bool fail_writing(const char *name, int fault, Error *error)
{
    return FAIL(error, "%s: cannot write a temporary index: %s; set TMPDIR to a directory with room", name,
                strerror(fault));
}

EntryIndex *entry_index_new(const char *name, Error *error)
{
    int fd = open_scratch_file(NULL);
    if (fd < 0) {
        fail_writing(name, errno, error);
        return NULL;
    }
    EntryIndex *index = allocate(1, sizeof *index);
    *index = (EntryIndex){.users = 1,
                          .scratch = {.fd = fd},
                          .end = -TIME_LIMIT,
                          .cut_short = UNKNOWN,
                          .epoch = UNKNOWN,
                          .rank = NO_RANK,
                          .kernel_text = {.fd = -1}};
    tables_init(&index->tables);
    return index;
}

void entry_index_release(EntryIndex *index)
{
    if (!index || atomic_fetch_sub(&index->users, 1) > 1)
        return;
    source_close(&index->scratch);
    source_close(&index->kernel_text);
    tables_free(&index->tables);
    VEC_EACH(Translation, part, index->parts) {
        VEC_FREE(part->names);
        VEC_FREE(part->tracks);
    }
    VEC_FREE(index->parts);
    VEC_FREE(index->runs);
    VEC_FREE(index->models);
    VEC_FREE(index->warnings);
    free(index);
}

void entry_index_warn(EntryIndex *index, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    VEC_PUSH(index->warnings, tables_name(&index->tables, (StrView){text.items, text.count}));
    VEC_FREE(text);
}

/* ROCm counts the CPUs among its devices, but not in its list of GPUs. Where all are alike, that is no
 * matter. */
NameId entry_index_model(const EntryIndex *index, uint32_t device)
{
    NameId found = 0;
    bool are_alike = index->models.count > 0;
    VEC_EACH(const DeviceModel, model, index->models) {
        are_alike &= model->model == index->models.items[0].model;
        found = model->number == device ? model->model : found;
    }
    return are_alike ? index->models.items[0].model : found;
}

void writer_init(EntryWriter *writer, EntryIndex *index)
{
    *writer = (EntryWriter){.index = index, .end = -TIME_LIMIT, .last_time = UNKNOWN};
    tables_init(&writer->tables);
}

void writer_free(EntryWriter *writer)
{
    tables_free(&writer->tables);
    VEC_FREE(writer->pending);
    VEC_FREE(writer->runs);
}

static int write_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = pwrite(fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return errno;
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

void writer_flush(EntryWriter *writer)
{
    size_t count = writer->pending.count;
    if (count == 0)
        return;
    Keyed *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (Keyed){writer->pending.items[i].time, i};
    sort_keyed(order, count);
    uint64_t offset = atomic_fetch_add(&writer->index->scratch_bytes, count * sizeof(Entry));
    VEC_PUSH(writer->runs, (EntryRun){.offset = offset, .count = count, .text_offset = writer->text_offset});
    Entry *sorted = reallocate(NULL, WRITTEN_AT_ONCE, sizeof *sorted);
    for (size_t first = 0; first < count && !writer->fault; first += WRITTEN_AT_ONCE) {
        size_t taken = MIN(count - first, WRITTEN_AT_ONCE);
        for (size_t i = 0; i < taken; i++)
            sorted[i] = writer->pending.items[order[first + i].index];
        writer->fault = write_at(writer->index->scratch.fd, sorted, taken * sizeof(Entry),
                                 offset + first * sizeof(Entry));
    }
    free(sorted);
    free(order);
    writer->pending.count = 0;
}

void writer_add(EntryWriter *writer, Entry *entry, uint64_t text_offset, size_t text_length)
{
    if (writer->pending.count == RUN_ENTRIES || text_offset - writer->text_offset > UINT32_MAX)
        writer_flush(writer);
    if (writer->pending.count == 0)
        writer->text_offset = text_offset;
    entry->text_offset = (uint32_t)(text_offset - writer->text_offset);
    entry->text_length = (uint16_t)MIN(text_length, UINT16_MAX);
    Track *track = &writer->tables.tracks.items[entry->track];
    track->is_linked |= entry->kind != ENTRY_LISTED;
    track->has_jobs |= entry->kind >= ENTRY_KERNEL && entry->kind <= ENTRY_FILL;
    writer->end = MAX(writer->end, entry->time + entry->duration);
    writer->last_time = entry->time;
    VEC_PUSH(writer->pending, *entry);
}

static uint32_t adopt_track(Tables *tables, const IndexVec *names, Track track)
{
    track.process.name = names->items[track.process.name];
    track.thread.name = names->items[track.thread.name];
    uint32_t place = tables_track(tables, track.process, track.thread);
    if (track.device != NONE)
        place = tables_stream(tables, place, track.device, track.stream);
    Track *kept = &tables->tracks.items[place];
    kept->is_linked |= track.is_linked;
    kept->has_jobs |= track.has_jobs;
    kept->thread_name = track.thread_name ? names->items[track.thread_name] : kept->thread_name;
    kept->process_name = track.process_name ? names->items[track.process_name] : kept->process_name;
    return place;
}

bool writer_commit(EntryWriter *writer, const char *name, Error *error)
{
    writer_flush(writer);
    if (writer->fault)
        return fail_writing(name, writer->fault, error);
    EntryIndex *index = writer->index;
    Translation part = {0};
    VEC_PUSH(part.names, 0);
    for (size_t i = 1; i < writer->tables.names.count; i++)
        VEC_PUSH(part.names, tables_name(&index->tables, writer->tables.names.items[i]));
    VEC_EACH(const Track, track, writer->tables.tracks)
        VEC_PUSH(part.tracks, adopt_track(&index->tables, &part.names, *track));
    VEC_EACH(EntryRun, run, writer->runs) {
        run->part = (uint32_t)index->parts.count;
        VEC_PUSH(index->runs, *run);
    }
    VEC_PUSH(index->parts, part);
    index->end = MAX(index->end, writer->end);
    index->scratch.size = atomic_load(&index->scratch_bytes);
    return true;
}

size_t run_read(const EntryIndex *index, const EntryRun *run, Nanos base, uint64_t first, size_t count,
                Entry *entries)
{
    const Translation *part = &index->parts.items[run->part];
    count = (size_t)MIN(count, run->count - MIN(first, run->count));
    count =
        source_read(&index->scratch, run->offset + first * sizeof(Entry), entries, count * sizeof(Entry)) /
        sizeof(Entry);
    for (Entry *entry = entries; entry < entries + count; entry++) {
        entry->time = CLAMP(entry->time + base, -TIME_LIMIT, TIME_LIMIT);
        entry->duration = MIN(entry->duration, TIME_LIMIT - entry->time);
        entry->name = part->names.items[entry->name];
        entry->category = part->names.items[entry->category];
        entry->track = part->tracks.items[entry->track];
        if (entry->kind == ENTRY_ASYNC_BEGIN || entry->kind == ENTRY_ASYNC_END)
            entry->id = part->names.items[entry->id];
    }
    return count;
}
