/* Entries to records. The two tables here name them and their fields for the drivers. */
#include "file.h"

static const char *const event_names[ENTRY_KIND_COUNT] = {
    [ENTRY_LISTED] = "",
    [ENTRY_BEGIN] = "track_slice_begin",
    [ENTRY_END] = "track_slice_end",
    [ENTRY_ASYNC_BEGIN] = "track_slice_begin",
    [ENTRY_ASYNC_END] = "track_slice_end",
    [ENTRY_INSTANT] = "track_instant",
    [ENTRY_COUNTER] = "track_counter",
    [ENTRY_SPAN] = "profiler_range",
    [ENTRY_OPERATOR] = "profiler_operator",
    [ENTRY_PYTHON] = "profiler_python",
    [ENTRY_CALL] = "profiler_call",
    [ENTRY_KERNEL] = "profiler_kernel",
    [ENTRY_COPY] = "profiler_copy",
    [ENTRY_FILL] = "profiler_fill",
    [ENTRY_STREAM_WAIT] = "profiler_stream_wait",
    [ENTRY_EVENT_SYNC] = "profiler_event_sync",
    [ENTRY_STREAM_SYNC] = "profiler_stream_sync",
    [ENTRY_DEVICE_SYNC] = "profiler_device_sync",
};

typedef enum {
    FROM_NOTHING,
    FROM_NAME,
    FROM_UNIT,
    FROM_DURATION,
    FROM_ID,
    FROM_VALUE,
    FROM_EXTRA,
    FROM_ASYNC_TRACK,
    FROM_IS_LOCAL,
    FROM_IS_ASYNC,
    FROM_LACKS_BEGIN,
    FROM_LACKS_END,
    FROM_SMOOTHNESS,
    FROM_SCOPE,
    FROM_DEVICE,
    FROM_STREAM,
} FieldSource;

static const struct {
    const char *field;
    FieldSource source;
} field_sources[] = {
    {"name", FROM_NAME},
    {"unit", FROM_UNIT},
    {"duration_ns", FROM_DURATION},
    {"correlation", FROM_ID},
    {"value", FROM_VALUE},
    {"bytes", FROM_VALUE},
    {"layer_tree", FROM_VALUE},
    {"record_correlation", FROM_VALUE},
    {"frame_state", FROM_EXTRA},
    {"record_stream", FROM_EXTRA},
    {"track", FROM_ASYNC_TRACK},
    {"is_legacy", FROM_IS_ASYNC},
    {"is_child", FROM_IS_LOCAL},
    {"lacks_begin", FROM_LACKS_BEGIN},
    {"lacks_end", FROM_LACKS_END},
    {"affects_smoothness", FROM_SMOOTHNESS},
    {"scope", FROM_SCOPE},
    {"device", FROM_DEVICE},
    {"stream", FROM_STREAM},
};

void sorted_bind(SortedFile *file, const Capture *capture)
{
    for (EntryKind kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
        EntryBinding *binding = &file->bindings[kind];
        binding->event =
            capture_event_named(capture, intern_format(capture->strings, "%s", event_names[kind]));
        if (binding->event == UNDECLARED)
            continue;
        const EventSpec *spec = capture->catalog->events.items[binding->event];
        binding->field_count = (uint8_t)spec_field_count(spec);
        for (size_t field = 0; field < binding->field_count; field++)
            for (size_t i = 0; i < COUNT_OF(field_sources); i++)
                if (strcmp(spec->fields[field].name, field_sources[i].field) == 0)
                    binding->sources[field] = (uint8_t)field_sources[i].source;
    }
}

static bool is_async(const Entry *entry)
{
    return entry->kind == ENTRY_ASYNC_BEGIN || entry->kind == ENTRY_ASYNC_END;
}

/* False where the entry lacks it. */
static ALWAYS_INLINE bool read_field(const SortedFile *file, const Entry *entry, FieldSource source,
                                     Value *value)
{
    switch (source) {
    case FROM_NOTHING:
        return false;
    case FROM_NAME:
    case FROM_UNIT:
        value->name = file->names[source == FROM_NAME ? entry->name : 0];
        return true;
    case FROM_DURATION:
        value->number = (uint64_t)entry->duration;
        return true;
    case FROM_ID:
        value->number = entry->id;
        return entry->flags & ENTRY_HAS_ID;
    case FROM_VALUE:
        value->number = entry->value;
        return entry->flags & ENTRY_HAS_VALUE;
    case FROM_EXTRA:
        value->number = entry->extra;
        return entry->extra != NONE;
    case FROM_ASYNC_TRACK:
        value->number = is_async(entry) ? key_of_address(file->names[entry->id]) : 0;
        return true;
    case FROM_IS_LOCAL:
    case FROM_IS_ASYNC:
        value->number = is_async(entry) && !(entry->flags & ENTRY_IS_GLOBAL);
        return true;
    case FROM_LACKS_BEGIN:
        value->number = (entry->flags & ENTRY_LACKS_BEGIN) != 0;
        return true;
    case FROM_LACKS_END:
        value->number = (entry->flags & ENTRY_LACKS_END) != 0;
        return true;
    case FROM_SMOOTHNESS:
        value->number = (entry->flags & ENTRY_HARMS_SMOOTHNESS) != 0;
        return true;
    case FROM_SCOPE:
        value->number = file->tracks[entry->track].scope;
        return true;
    case FROM_DEVICE:
        value->number = file->tracks[entry->track].device;
        return value->number != NONE;
    case FROM_STREAM:
        value->number = file->index->tables.tracks.items[entry->track].stream;
        return value->number != NONE;
    }
    return false;
}

static void add_record(const SortedFile *file, const Entry *entry, Batch *batch)
{
    const EntryBinding *binding = &file->bindings[entry->kind];
    const TrackIds *track = &file->tracks[entry->track];
    Record *record = batch_begin_record(batch, entry->time, 0, binding->event, binding->field_count);
    record->pid = entry->flags & ENTRY_IS_GLOBAL ? NO_PID : track->tid;
    record->tgid = track->tgid;
    record->comm = track->comm;
    record->no_cpu = true;
    unsigned present = 0;
    for (unsigned i = 0; i < binding->field_count; i++)
        present |= (unsigned)read_field(file, entry, (FieldSource)binding->sources[i], &record->values[i])
                   << i;
    record->present = (uint16_t)present;
    batch_keep_record(batch, record);
}

static void list_entry(const RunStream *stream, const Entry *entry, Worker *worker, Batch *batch)
{
    const SortedFile *file = stream->file;
    const TrackIds *track = &file->tracks[entry->track];
    batch_list(batch, (Event){.time = entry->time,
                              .cpu = -1,
                              .pid = track->tid,
                              .comm = track->comm,
                              .name = file->names[entry->category]});
    entry_list_fields(&batch->listing_text, entry_text(file, stream->run, entry, &worker->plain));
}

void sorted_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    const RunStream *own = stream->state;
    const SortedFile *file = own->file;
    VEC_RESERVE(worker->stored, (size_t)chunk->size);
    Entry *entries = (void *)worker->stored.items;
    size_t wanted = (size_t)chunk->size / sizeof(Entry);
    size_t count =
        run_read(file->index, own->run, file->base, chunk->offset / sizeof(Entry), wanted, entries);
    if (count < wanted)
        batch_damage(batch, own->run->text_offset, "the temporary index cannot be read");
    CpuRange *cpu = batch_cpu(batch, worker, 0);
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        batch->facts.has_job_events |= entry_is_on_stream(entry);
        if (!batch_count_event(batch, cpu, entry->time))
            continue;
        uint32_t counter = worker_counter(worker, file->names[entry->category]);
        worker->counts.items[counter].count++;
        if (!interval_holds_time(worker->demand.when, entry->time))
            continue;
        if (batch->listing)
            list_entry(own, entry, worker, batch);
        else if (worker->demand.records[file->bindings[entry->kind].event])
            add_record(file, entry, batch);
    }
}
