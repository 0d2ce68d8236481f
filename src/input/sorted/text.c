/* An entry as text: for a list of events, and for a cut. */
#include "file.h"

#include "input/formats/json/window.h"

static StrView read_own_text(const Source *source, uint64_t offset, const Entry *entry, Bytes *room)
{
    if (entry->text_length < UINT16_MAX)
        return read_padded(source, offset, entry->text_length, room);
    JsonWindow window = {.source = source, .room = *room};
    JsonValue value;
    window_move(&window, offset);
    bool is_read = window_read_value(&window, &value);
    *room = window.room;
    return is_read ? value.text : read_padded(source, offset, 0, room);
}

static void write_task(Json *json, const SortedFile *file, const char *key, TaskId task)
{
    if (task.name)
        json_string(json, key, file->names[task.name]);
    else
        json_integer(json, key, task.number);
}

void entry_open_event(Json *json, const SortedFile *file, const char *phase, uint32_t track, const char *name)
{
    json_open_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    write_task(json, file, "pid", file->index->tables.tracks.items[track].process);
    write_task(json, file, "tid", file->index->tables.tracks.items[track].thread);
}

/* As PyTorch would have written it. */
static void write_event(Json *json, const SortedFile *file, const Entry *entry)
{
    const Track *track = &file->index->tables.tracks.items[entry->track];
    const char *phase = entry->kind == ENTRY_INSTANT ? "i" : entry->kind == ENTRY_BEGIN ? "B" : "X";
    entry_open_event(json, file, phase, entry->track, file->names[entry->name]);
    json_string(json, "cat", file->names[entry->category]);
    json_microseconds(json, "ts", entry->time - file->base);
    if (entry->kind >= ENTRY_SPAN)
        json_microseconds(json, "dur", entry->duration);
    json_open_object(json, "args");
    if (entry_is_on_stream(entry)) {
        json_integer(json, "device", track->device);
        json_integer(json, "stream", (int32_t)track->stream);
    }
    if (entry->flags & ENTRY_HAS_ID)
        json_integer(json, "correlation", (int64_t)entry->id);
    if (entry->flags & ENTRY_HAS_VALUE)
        json_integer(json, entry->kind > ENTRY_FILL ? "wait_on_cuda_event_record_corr_id" : "bytes",
                     (int64_t)entry->value);
    if (entry->extra != NONE)
        json_integer(json, "wait_on_stream", entry->extra);
    json_close_object(json);
    json_close_object(json);
}

StrView entry_text(const SortedFile *file, const EntryRun *run, const Entry *entry, Bytes *room)
{
    if (entry->text_length)
        return read_own_text(file->source, run->text_offset + entry->text_offset, entry, room);
    Text text = {(char *)room->items, 0, room->capacity};
    write_event(&(Json){.out = &text, .compact = true}, file, entry);
    VEC_RESERVE(text, text.count + CHUNK_PADDING);
    memset(text.items + text.count, 0, CHUNK_PADDING);
    *room = (Bytes){(uint8_t *)text.items, 0, text.capacity};
    return (StrView){text.items, text.count};
}

static void add_without_layout(Text *out, StrView json)
{
    bool in_string = false;
    bool is_escaped = false;
    for (const char *at = json.start; at < json.start + json.length; at++) {
        in_string ^= *at == '"' && !is_escaped;
        is_escaped = *at == '\\' && !is_escaped;
        if (in_string || (uint8_t)*at > ' ')
            text_add_char(out, *at);
    }
}

/* Its name has no blanks, so that a filter can use it. */
static void add_field(Text *out, JsonValue key, JsonValue value, bool *is_first)
{
    text_add(out, *is_first ? "" : " ");
    *is_first = false;
    size_t start = out->count;
    json_unescape(out, key.text, false);
    for (size_t i = start; i < out->count; i++)
        if (out->items[i] == ' ')
            out->items[i] = '_';
    text_add_char(out, '=');
    StrView text = {value.text.start, MIN(value.text.length, LONGEST_NAME_BYTES)};
    if (value.type >= JSON_OBJECT)
        add_without_layout(out, text);
    else
        json_unescape(out, text, false);
    /* A NUL would end the list. */
    for (size_t i = start; i < out->count; i++)
        if (!out->items[i])
            out->items[i] = ' ';
}

void entry_list_fields(Text *out, StrView json)
{
    JsonValue event = {json, json.length && *json.start == '{' ? JSON_OBJECT : JSON_ABSENT, false};
    JsonValue key = {.text = str_of("name")};
    JsonValue value = json_find(event, "name");
    JsonValue args = {0};
    bool is_first = true;
    if (value.type)
        add_field(out, key, value, &is_first);
    JsonCursor cursor = json_enter(event, JSON_OBJECT);
    while (json_next_member(&cursor, &key, &value)) {
        if (JSON_IS(key, "args"))
            args = value;
        else if (!JSON_IS(key, "name") && !JSON_IS(key, "cat") && !JSON_IS(key, "ts") &&
                 !JSON_IS(key, "pid") && !JSON_IS(key, "tid"))
            add_field(out, key, value, &is_first);
    }
    for (cursor = json_enter(args, JSON_OBJECT); json_next_member(&cursor, &key, &value);)
        add_field(out, key, value, &is_first);
}
