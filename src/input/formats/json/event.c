#include "event.h"

static ALWAYS_INLINE JsonValue *member_named(JsonEvent *event, JsonValue key)
{
    JsonValue *other = &event->other;
    switch (key.text.length) {
    case 2:
        return JSON_IS(key, "ph")   ? &event->phase
               : JSON_IS(key, "ts") ? &event->time
               : JSON_IS(key, "id") ? &event->id
                                    : other;
    case 3:
        return JSON_IS(key, "cat")   ? &event->category
               : JSON_IS(key, "pid") ? &event->process
               : JSON_IS(key, "tid") ? &event->thread
               : JSON_IS(key, "dur") ? &event->duration
               : JSON_IS(key, "id2") ? &event->id2
                                     : other;
    case 4:
        return JSON_IS(key, "name") ? &event->name : JSON_IS(key, "args") ? &event->args : other;
    default:
        return JSON_IS(key, "scope") ? &event->scope : other;
    }
}

bool event_parse(JsonCursor *cursor, JsonEvent *event)
{
    static const JsonEvent empty;
    JsonCursor own = *cursor;
    *event = empty;
    if (*own.at == '{')
        own.at++;
    else
        json_fail(&own);
    for (JsonValue key; json_next_key(&own, &key);)
        json_read_value(&own, member_named(event, key));
    *cursor = own;
    return !own.fault;
}

void event_reader_free(EventReader *reader)
{
    writer_free(&reader->writer);
    VEC_FREE(reader->category_kinds);
    map_free(&reader->track_of_spelling);
    VEC_FREE(reader->room);
    VEC_FREE(reader->name);
}

static NameId name_of(EventReader *reader, JsonValue value)
{
    return tables_name(&reader->writer.tables, json_text(value, &reader->room));
}

static TaskId task_of(EventReader *reader, JsonValue value)
{
    TaskId task = {0};
    return json_read_integer(value, &task.number) ? task : (TaskId){.name = name_of(reader, value)};
}

/* An event that names no thread is its process's main thread's. */
static uint32_t find_track(EventReader *reader, const JsonEvent *event)
{
    TaskId process = task_of(reader, event->process);
    return tables_track(&reader->writer.tables, process,
                        event->thread.type ? task_of(reader, event->thread) : process);
}

/* All of a short value's bytes as a number; 0 for any other. */
static uint64_t spelling_of(JsonValue value)
{
    size_t length = value.text.length;
    return length && length < 8
               ? load_number((const uint8_t *)value.text.start, 8, false) << (64 - 8 * length) | length
               : 0;
}

static uint32_t track_of(EventReader *reader, const JsonEvent *event)
{
    uint64_t process = spelling_of(event->process);
    uint64_t thread = spelling_of(event->thread);
    if (!process || !thread)
        return find_track(reader, event);
    uint32_t *track = map_slot(&reader->track_of_spelling, process, thread);
    if (*track == NONE)
        *track = find_track(reader, event);
    return *track;
}

static void add_metadata(EventReader *reader, const JsonEvent *event)
{
    bool is_thread = JSON_IS(event->name, "thread_name");
    if (!is_thread && !JSON_IS(event->name, "process_name"))
        return;
    Tables *tables = &reader->writer.tables;
    uint32_t track = track_of(reader, event);
    StrView name = json_text(json_find(event->args, "name"), &reader->room);
    if (is_thread)
        tables->tracks.items[track].thread_name = tables_name(tables, schema_thread_name(name));
    else
        tables->tracks.items[track].process_name = tables_name(tables, name);
}

static void add_entry(EventReader *reader, Entry *entry)
{
    writer_add(&reader->writer, entry, reader->offset, reader->length);
}

static void add_part(EventReader *reader, const char *before, JsonValue value)
{
    if (!value.text.length)
        return;
    text_separate(&reader->name, before);
    json_unescape(&reader->name, value.text, false);
}

static NameId built_name(EventReader *reader)
{
    return tables_name(&reader->writer.tables, (StrView){reader->name.items, reader->name.count});
}

/* Each argument is a series of its own. */
static void add_counters(EventReader *reader, const JsonEvent *event, Entry entry)
{
    JsonCursor args = json_enter(event->args, JSON_OBJECT);
    double real;
    for (JsonValue key, value; json_next_member(&args, &key, &value);) {
        if (!json_read_real(value, &real))
            continue;
        reader->name.count = 0;
        add_part(reader, "", event->name);
        add_part(reader, " ", event->id);
        if (!JSON_IS(key, "value"))
            add_part(reader, " ", key);
        entry.kind = ENTRY_COUNTER;
        entry.name = built_name(reader);
        entry.value = bits_of_real(real);
        entry.flags |= ENTRY_HAS_VALUE;
        add_entry(reader, &entry);
        entry.flags |= ENTRY_IS_REPEAT;
    }
    if (entry.kind != ENTRY_COUNTER)
        add_entry(reader, &entry);
}

/* Spans of one category, scope and id nest. The old phases S and F do not, and so their names count too. */
static void read_async(EventReader *reader, const JsonEvent *event, char phase, Entry *entry)
{
    JsonValue global = json_find(event->id2, "global");
    reader->name.count = 0;
    add_part(reader, "", event->category);
    add_part(reader, "\n", event->scope);
    add_part(reader, "\n",
             global.type       ? global
             : event->id2.type ? json_find(event->id2, "local")
                               : event->id);
    if (phase == 'S' || phase == 'F')
        add_part(reader, "\n", event->name);
    entry->kind = phase == 'b' || phase == 'S' ? ENTRY_ASYNC_BEGIN : ENTRY_ASYNC_END;
    entry->id = built_name(reader);
    entry->flags |= global.type ? ENTRY_IS_GLOBAL : 0;
    schema_read_async(event, entry);
}

static const char *read_complete(EventReader *reader, const JsonEvent *event, Entry *entry)
{
    VEC_COVER(reader->category_kinds, entry->category);
    uint8_t *kind = &reader->category_kinds.items[entry->category];
    if (!*kind)
        *kind = (uint8_t)(1 + schema_kind_of(reader->writer.tables.names.items[entry->category]));
    entry->kind = (uint8_t)(*kind - 1);
    if (event->duration.type && !json_read_microseconds(event->duration, &entry->duration))
        return "an event's dur is not a number of microseconds";
    bool has_end = event->duration.type && entry->duration >= 0;
    entry->duration = MAX(entry->duration, 0);
    schema_read_complete(reader, event, entry);
    if (!has_end && entry_is_on_stream(entry))
        return "a GPU event has no duration";
    /* Chrome writes a span that was open when tracing stopped with no duration, or with -1. */
    if (!has_end && entry->kind != ENTRY_LISTED)
        entry->kind = ENTRY_BEGIN;
    return NULL;
}

const char *event_add(EventReader *reader, const JsonEvent *event)
{
    if (event->phase.text.length != 1) /* writers end their lists with {}, to spare a comma */
        return event->phase.type || event->name.type || event->time.type || event->other.type
                   ? "an event has no phase (ph)"
                   : NULL;
    char phase = *event->phase.text.start;
    if (phase == 'M') {
        add_metadata(reader, event);
        return NULL;
    }
    Entry entry = {.extra = NONE};
    if (!json_read_microseconds(event->time, &entry.time))
        return "an event's ts is missing, or not a time in microseconds";
    entry.name = name_of(reader, event->name);
    entry.category = name_of(reader, event->category);
    if (!entry.category)
        entry.category = tables_name(&reader->writer.tables, str_of("event"));
    entry.track = track_of(reader, event);
    const char *fault = NULL;
    switch (phase) {
    case 'X':
        fault = read_complete(reader, event, &entry);
        break;
    case 'B':
    case 'E':
        entry.kind = phase == 'B' ? ENTRY_BEGIN : ENTRY_END;
        break;
    case 'b':
    case 'e':
    case 'S':
    case 'F':
        read_async(reader, event, phase, &entry);
        break;
    case 'i':
    case 'I':
    case 'n':
    case 'R':
        entry.kind = schema_is_bookkeeping(event) ? ENTRY_LISTED : ENTRY_INSTANT;
        break;
    case 'C':
        add_counters(reader, event, entry);
        return NULL;
    default:
        break;
    }
    if (!fault)
        add_entry(reader, &entry);
    return fault;
}
