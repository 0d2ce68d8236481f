/*
 * A stretch as Trace Event JSON, for a public bug report. This is all that it holds:
 *
 *   each event within the stretch; one that crosses an edge is clipped to it, and its flags say so
 *   the names of the threads, processes and GPUs that those events are on, and the rank
 *   what the cut of text keeps of the kernel's events, where the file has some
 */
#include "file.h"

#include "input/core/cut.h"
#include "input/formats/json/scan.h"
#include "input/formats/text/lines.h"

typedef struct {
    Entry entry;
    const EntryRun *run;
} Kept;

typedef struct {
    const Capture *capture;
    const SortedFile *file;
    Json json;
    VEC(Kept) kept;
    Map open;      /* how many spans have begun, by track or by id */
    Map clipped;   /* (name, begin) of the spans that were written with their duration */
    bool *is_used; /* by track */
    uint64_t written;
    Bytes room;
    Text key, string;
} Cutting;

static bool collect(Cutting *cutting, Error *error)
{
    enum { READ_AT_ONCE = 1 << 11 };
    const SortedFile *file = cutting->file;
    Interval stretch = cutting->capture->stretch;
    Entry *entries = allocate(READ_AT_ONCE, sizeof *entries);
    bool is_read = true;
    VEC_EACH(const EntryRun, run, file->index->runs)
        for (uint64_t first = 0; is_read && first < run->count; first += READ_AT_ONCE) {
            size_t count = run_read(file->index, run, file->base, first, READ_AT_ONCE, entries);
            is_read = count > 0 || FAIL(error, "%s: the temporary index cannot be read", file->source->name);
            for (const Entry *entry = entries; entry < entries + count; entry++)
                if (entry->time < stretch.end &&
                    (entry->time >= stretch.begin || entry->time + entry->duration > stretch.begin) &&
                    !(entry->flags & ENTRY_IS_REPEAT))
                    VEC_PUSH(cutting->kept, (Kept){*entry, run});
        }
    free(entries);
    return is_read;
}

static bool is_literal(StrView word)
{
    const char *at = word.start + (*word.start == '-');
    const char *end = word.start + word.length;
    size_t digits = strspn(at, "0123456789");
    bool is_number = digits == 1 || (digits > 1 && *at != '0');
    at += digits;
    if (*at == '.' && is_digit(at[1]))
        at += 1 + strspn(at + 1, "0123456789");
    const char *power = (*at | 0x20) == 'e' ? at + 1 + (at[1] == '+' || at[1] == '-') : at;
    if (power > at && is_digit(*power))
        at = power + strspn(power, "0123456789");
    return (is_number && at == end) || str_is(word, "true") || str_is(word, "false") || str_is(word, "null");
}

static const char *unescaped(JsonValue value, Text *room)
{
    room->count = 0;
    json_unescape(room, value.text, false);
    return text_string(room);
}

/* What the scanner forgives is written as valid JSON. NOLINTNEXTLINE(misc-no-recursion): to JSON_MOST_DEPTH
 */
static void copy_value(Cutting *cutting, const char *key, JsonValue value)
{
    Json *json = &cutting->json;
    JsonCursor cursor = json_enter(value, value.type);
    JsonValue name;
    JsonValue item;
    if (value.type == JSON_OBJECT) {
        json_open_object(json, key);
        while (json_next_member(&cursor, &name, &item))
            copy_value(cutting, unescaped(name, &cutting->key), item);
        json_close_object(json);
    } else if (value.type == JSON_ARRAY) {
        json_open_array(json, key);
        while (json_next_item(&cursor, ']') && json_read_value(&cursor, &item))
            copy_value(cutting, NULL, item);
        json_close_array(json);
    } else if (value.type == JSON_WORD && is_literal(value.text)) {
        text_append(json_member(json, key), value.text.start, value.text.length);
    } else {
        json_string(json, key, unescaped(value, &cutting->string));
    }
}

static void write_clipped(Cutting *cutting, JsonValue event, const Entry *entry, Interval when)
{
    Json *json = &cutting->json;
    bool lacks_begin = entry->flags & ENTRY_LACKS_BEGIN || when.begin > entry->time;
    bool lacks_end = entry->flags & ENTRY_LACKS_END || when.end < entry->time + entry->duration;
    JsonCursor cursor = json_enter(event, JSON_OBJECT);
    JsonValue key;
    JsonValue value;
    json_open_object(json, NULL);
    while (json_next_member(&cursor, &key, &value)) /* the thread's own clock would give the edges away */
        if (!JSON_IS(key, "ts") && !JSON_IS(key, "dur") && !JSON_IS(key, "tts") && !JSON_IS(key, "tdur") &&
            !JSON_IS(key, "args"))
            copy_value(cutting, unescaped(key, &cutting->key), value);
    json_microseconds(json, "ts", when.begin - cutting->file->base);
    json_microseconds(json, "dur", interval_length(when));
    json_open_object(json, "args");
    json_string(json, "flags", !lacks_end ? "clipped" : lacks_begin ? "clipped unfinished" : "unfinished");
    for (cursor = json_enter(json_find(event, "args"), JSON_OBJECT); json_next_member(&cursor, &key, &value);)
        if (!JSON_IS(key, "flags"))
            copy_value(cutting, unescaped(key, &cutting->key), value);
    json_close_object(json);
    json_close_object(json);
}

/* False for the end of a span whose begin is left out. */
static bool has_begun(Cutting *cutting, const Entry *entry)
{
    bool is_async = entry->kind == ENTRY_ASYNC_BEGIN || entry->kind == ENTRY_ASYNC_END;
    if (!is_async && entry->kind != ENTRY_BEGIN && entry->kind != ENTRY_END)
        return true;
    uint64_t process = entry->flags & ENTRY_IS_GLOBAL
                           ? 0
                           : task_key(cutting->file->index->tables.tracks.items[entry->track].process);
    uint32_t *open = map_slot(&cutting->open, is_async ? key_of_pair(1, entry->id) : entry->track, process);
    bool begins = entry->kind == ENTRY_BEGIN || entry->kind == ENTRY_ASYNC_BEGIN;
    bool was_open = *open != NONE; /* it counts from NONE */
    *open += begins ? 1 : was_open ? UINT32_MAX : 0;
    return begins || was_open;
}

static bool write_entry(Cutting *cutting, const Entry *entry, const EntryRun *run, Error *error)
{
    const SortedFile *file = cutting->file;
    if (!has_begun(cutting, entry))
        return true;
    JsonCursor cursor = json_cursor(entry_text(file, run, entry, &cutting->room));
    JsonValue event;
    if (!json_read_value(&cursor, &event) || event.type != JSON_OBJECT)
        return FAIL(error, "%s: the file changed while it was being read", file->source->name);
    Interval whole = {entry->time, entry->time + entry->duration};
    Interval when = interval_overlap(whole, cutting->capture->stretch);
    if (when.begin == whole.begin && when.end == whole.end) {
        copy_value(cutting, NULL, event);
    } else {
        write_clipped(cutting, event, entry, when);
        map_put(&cutting->clipped, key_of_address(file->names[entry->name]), (uint64_t)entry->time, 0);
    }
    cutting->is_used[entry->track] = true;
    cutting->written++;
    return true;
}

static bool write_entries(Cutting *cutting, Output *output, Error *error)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < cutting->kept.count; i++)
        VEC_PUSH(order, (Keyed){cutting->kept.items[i].entry.time, i});
    sort_keyed(order.items, order.count);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < order.count; i++) {
        const Kept *kept = &cutting->kept.items[order.items[i].index];
        goes_on =
            write_entry(cutting, &kept->entry, kept->run, error) && cut_is_drained(output, error) &&
            (i % (1 << 12) || report_progress(&cutting->capture->options, "cutting", i, order.count, error));
    }
    VEC_FREE(order);
    return goes_on;
}

/* Spans whose begin is an event of its own, before the stretch. Returns the facts that are the kernel's. */
static CarriedList write_carried(Cutting *cutting, const CarriedList *carried)
{
    const SortedFile *file = cutting->file;
    Interval stretch = cutting->capture->stretch;
    Json *json = &cutting->json;
    CarriedList rest = {0};
    Map tracks = {0};
    for (uint32_t i = 0; i < file->index->tables.tracks.count; i++)
        map_put(&tracks, (uint32_t)file->tracks[i].tid, 0, i);
    VEC_EACH(const Carried, fact, *carried) {
        uint32_t track = fact->kind < CARRIED_RUNNING ? map_get(&tracks, (uint32_t)fact->tid, 0) : NONE;
        if (track == NONE)
            VEC_PUSH(rest, *fact);
        if (track == NONE || fact->when.begin >= stretch.begin || fact->when.end == stretch.begin ||
            map_get(&cutting->clipped,
                    key_of_address(intern(cutting->capture->strings, fact->name, strlen(fact->name))),
                    (uint64_t)fact->when.begin) != NONE)
            continue;
        Nanos last = MIN(stretch.end, time_shifted(file->index->end, file->base));
        bool ends = known(fact->when.end) && fact->when.end <= last;
        entry_open_event(json, file, "X", track, fact->name);
        json_microseconds(json, "ts", stretch.begin - file->base);
        json_microseconds(json, "dur",
                          interval_length((Interval){stretch.begin, ends ? fact->when.end : last}));
        json_open_object(json, "args");
        json_string(json, "flags", ends ? "clipped" : "clipped unfinished");
        json_close_object(json);
        json_close_object(json);
        cutting->is_used[track] = true;
        cutting->written++;
    }
    map_free(&tracks);
    return rest;
}

static void write_name(Cutting *cutting, uint32_t track, const char *what, const char *name)
{
    entry_open_event(&cutting->json, cutting->file, "M", track, what);
    json_open_object(&cutting->json, "args");
    json_string(&cutting->json, "name", name);
    json_close_object(&cutting->json);
    json_close_object(&cutting->json);
}

static void write_names(Cutting *cutting)
{
    const SortedFile *file = cutting->file;
    const Tables *tables = &file->index->tables;
    Map threads = {0};
    Map processes = {0};
    for (uint32_t i = 0; i < tables->tracks.count; i++) {
        if (!cutting->is_used[i])
            continue;
        uint64_t process = task_key(tables->tracks.items[i].process);
        uint32_t track = map_get(&tables->track_of_task, process, task_key(tables->tracks.items[i].thread));
        NameId name = tables->tracks.items[track].thread_name;
        if (name && map_get(&threads, track, 0) == NONE)
            write_name(cutting, track, "thread_name", file->names[name]);
        if (file->tracks[track].command && map_get(&processes, process, 0) == NONE)
            write_name(cutting, track, "process_name", file->tracks[track].command);
        map_put(&threads, track, 0, 0);
        map_put(&processes, process, 0, 0);
    }
    map_free(&threads);
    map_free(&processes);
}

static void write_facts(Cutting *cutting)
{
    const EntryIndex *index = cutting->file->index;
    Json *json = &cutting->json;
    json_string(json, "displayTimeUnit", "ns");
    if (cutting->file->base)
        json_integer(json, "baseTimeNanoseconds", cutting->file->base);
    if (index->ids_are_per_process)
        text_add(json_member(json, "correlationPerProcess"), "true");
    if (index->rank != NO_RANK) {
        json_open_object(json, "distributedInfo");
        json_integer(json, "rank", index->rank);
        json_integer(json, "world_size", index->ranks ? index->ranks : UNKNOWN);
        json_close_object(json);
    }
    Map devices = {0};
    json_open_array(json, "deviceProperties");
    for (size_t i = 0; i < index->tables.tracks.count; i++) {
        const Track *track = &index->tables.tracks.items[i];
        NameId model = cutting->is_used[i] && track->has_jobs ? entry_index_model(index, track->device) : 0;
        if (!model || map_get(&devices, track->device, 0) != NONE)
            continue;
        map_put(&devices, track->device, 0, 0);
        json_open_object(json, NULL);
        json_integer(json, "id", track->device);
        json_string(json, "name", cutting->file->names[model]);
        json_close_object(json);
    }
    json_close_array(json);
    map_free(&devices);
}

/* Its stream is the capture's last. The cut of text sees a capture that has only that. */
static bool write_kernel_text(Cutting *cutting, const CarriedList *carried, Error *error)
{
    if (!cutting->file->kernel_text.size)
        return true;
    Capture alone = *cutting->capture;
    Stream *stream = &VEC_LAST(alone.streams);
    if (!(stream->buffer->facts.events || carried->count))
        return true;
    alone.streams.items = stream;
    alone.streams.count = 1;
    alone.chunks.items += stream->first_chunk;
    alone.chunks.count = stream->chunk_count;
    Output text = output_to_descriptor(-1, "");
    bool is_cut = text_cut(&alone, carried, &text, error);
    json_string(&cutting->json, "systemTraceEvents", text_string(&text.text));
    cutting->written += stream->buffer->facts.events;
    output_abandon(&text);
    return is_cut;
}

bool sorted_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error)
{
    const SortedFile *file = capture->files.items[0]->state;
    Cutting cutting = {.capture = capture,
                       .file = file,
                       .json = {.out = &output->text, .compact = true},
                       .is_used = allocate(file->index->tables.tracks.count, sizeof(bool))};
    json_open_object(&cutting.json, NULL);
    json_open_array(&cutting.json, "traceEvents");
    bool is_cut = collect(&cutting, error) && write_entries(&cutting, output, error);
    CarriedList rest = write_carried(&cutting, carried);
    write_names(&cutting);
    json_close_array(&cutting.json);
    write_facts(&cutting);
    is_cut = is_cut && write_kernel_text(&cutting, &rest, error);
    json_close_object(&cutting.json);
    VEC_FREE(rest);
    VEC_FREE(cutting.kept);
    VEC_FREE(cutting.room);
    VEC_FREE(cutting.key);
    VEC_FREE(cutting.string);
    map_free(&cutting.open);
    map_free(&cutting.clipped);
    free(cutting.is_used);
    return is_cut && (cutting.written || FAIL(error, "%s: has no events in that range", file->source->name));
}
