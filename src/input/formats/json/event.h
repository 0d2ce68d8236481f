/* One object of a Trace Event file, and the entries that it makes. */
#ifndef GPUGANTT_INPUT_FORMATS_JSON_EVENT_H
#define GPUGANTT_INPUT_FORMATS_JSON_EVENT_H

#include "scan.h"

#include "input/sorted/index.h"

typedef struct {
    JsonValue phase, category, name, process, thread, time, duration, id, id2, scope, args;
    JsonValue other; /* the last of the rest */
} JsonEvent;

typedef struct {
    EntryWriter writer;
    Bytes category_kinds;  /* by NameId: 1 + the EntryKind of its complete events, or 0 until that is known */
    Map track_of_spelling; /* which spares reading the two numbers */
    Text room, name;
    uint64_t offset; /* of the event at hand */
    size_t length;
} EventReader;

/* event.c */
bool event_parse(JsonCursor *cursor, JsonEvent *event);             /* from its opening brace */
const char *event_add(EventReader *reader, const JsonEvent *event); /* NULL, or why it cannot be used */
void event_reader_free(EventReader *reader);

/* schema.c: what particular tools' categories and arguments mean. */
EntryKind schema_kind_of(StrView category); /* of a complete event */
void schema_read_complete(EventReader *reader, const JsonEvent *event, Entry *entry);
void schema_read_async(const JsonEvent *event, Entry *entry);
bool schema_is_bookkeeping(const JsonEvent *event); /* an instant that no thread made */
StrView schema_thread_name(StrView name);

#endif
