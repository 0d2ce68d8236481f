/*
 * Trace Event JSON, as PyTorch, Chrome and many other tools write it: an array of events, by itself or as the
 * member traceEvents of an object. sorted/index.h has the plan.
 */
#include "events.h"

#include "input/formats/text/lines.h"
#include "input/sorted/file.h"
#include "input/unwrap/spool.h"

#include <inttypes.h>

typedef struct {
    EntryIndex *index;
    JsonWindow window;
    const CaptureOptions *options;
    Error *error;
    bool has_events;
    bool failed;     /* with the error set */
    JsonFault fault; /* that ended the reading */
    uint64_t fault_offset;
} Reading;

static size_t mark_length(StrView head)
{
    return has_magic(head, 0, "\xef\xbb\xbf", 3) ? 3 : 0;
}

static bool is_json(StrView head)
{
    const char *first = json_skip_blanks(head.start + mark_length(head));
    const char *second = *first ? json_skip_blanks(first + 1) : first;
    return (*first == '{' && (*second == '"' || *second == '}')) ||
           (*first == '[' && (*second == '{' || *second == ']'));
}

/* PyTorch may write a long description of the job before its events. */
static bool holds_events(const Source *source)
{
    enum { SEARCHED_BYTES = 4 << 20 };
    Bytes room = {0};
    StrView text = read_padded(source, 0, (size_t)MIN(source->size, SEARCHED_BYTES), &room);
    bool holds = str_find(text, "\"traceEvents\"") || str_find(text, "\"systemTraceEvents\"") ||
                 (*json_skip_blanks(text.start + mark_length(text)) == '[' && str_find(text, "\"ph\""));
    VEC_FREE(room);
    return holds;
}

static void read_array(Reading *reading, bool is_bare)
{
    EntryIndex *index = reading->index;
    JsonWindow *window = &reading->window;
    EventsRead read;
    reading->failed = !events_read(index, window->source, window_offset(window) + 1, reading->options, &read,
                                   reading->error);
    if (reading->failed)
        return;
    reading->has_events |= !is_bare || index->tables.tracks.count || !(read.skipped.count || read.fault);
    if (read.skipped.count)
        entry_index_warn(index, "offset %" PRIu64 ": %s; skipped %s event%s", read.skipped.offset,
                         read.skipped.cause, count_label(read.skipped.count).text,
                         plural(read.skipped.count));
    if (read.controls.count)
        entry_index_warn(index,
                         "offset %" PRIu64
                         ": a string has raw control characters, which JSON forbids; they were kept",
                         read.controls.offset);
    /* The format lets a bare array lack its closing bracket. */
    reading->fault = is_bare && read.ends_between_events ? JSON_FINE : read.fault;
    reading->fault_offset = read.stop;
    if (reading->fault)
        index->cut_short = read.last_time;
    window_move(window, read.stop);
}

/* The one string that may be of any length. */
static void read_kernel_text(Reading *reading)
{
    JsonWindow *window = &reading->window;
    Spool spool = spool_open(window->source->name, UINT64_MAX, reading->options, reading->error);
    JsonCursor *cursor = &window->cursor;
    cursor->at++;
    do {
        const char *start = cursor->at;
        JsonValue piece = {.text.start = start};
        cursor->at = json_skip_plain(start) + 1;
        json_string_rest(cursor, &piece);
        size_t taken = json_unescape(&spool.pending, piece.text, cursor->fault != JSON_FINE);
        cursor->at = cursor->fault ? start + taken : cursor->at;
    } while (spool_drain(&spool) && window_retries(window, cursor->at));
    reading->failed = !spool_close(&spool);
    if (reading->failed)
        return;
    /* Windows and Fuchsia put their own formats here. */
    if (reading->index->kernel_text.size == 0 && text_holds_a_trace(&spool.result))
        reading->index->kernel_text = spool.result;
    else
        source_close(&spool.result);
    reading->has_events |= reading->index->kernel_text.size > 0;
}

static int32_t count_or(JsonValue value, int32_t otherwise)
{
    int64_t number;
    return json_read_integer(value, &number) && number >= 0 && number <= INT32_MAX ? (int32_t)number
                                                                                   : otherwise;
}

static void read_base(EntryIndex *index, JsonValue value)
{
    if (!json_read_integer(value, &index->base) || llabs(index->base) > TIME_LIMIT) {
        index->base = 0;
        entry_index_warn(index, "baseTimeNanoseconds is not a time, and was not added");
    }
}

static void read_rank(EntryIndex *index, JsonValue value)
{
    index->rank = count_or(json_find(value, "rank"), NO_RANK);
    index->ranks = count_or(json_find(value, "world_size"), 0);
}

/* Only our cut of an Nsight export says this. */
static void read_scoping(EntryIndex *index, JsonValue value)
{
    index->ids_are_per_process = JSON_IS(value, "true");
}

static void read_models(EntryIndex *index, JsonValue value)
{
    JsonCursor cursor = json_enter(value, JSON_ARRAY);
    Text room = {0};
    for (JsonValue device; json_next_item(&cursor, ']') && json_read_value(&cursor, &device) &&
                           index->models.count < MAX_BLOCKS;)
        VEC_PUSH(index->models,
                 (DeviceModel){(uint32_t)count_or(json_find(device, "id"), -1),
                               tables_name(&index->tables, json_text(json_find(device, "name"), &room))});
    VEC_FREE(room);
}

/* False after the last, and after a fault. */
static bool read_member(Reading *reading)
{
    JsonWindow *window = &reading->window;
    JsonValue key;
    window_peek(window);
    for (const char *start = window->cursor.at; !json_next_key(&window->cursor, &key);
         start = window->cursor.at)
        if (!window_retries(window, start))
            return false;
    bool is_events = JSON_IS(key, "traceEvents");
    bool is_kernel_text = JSON_IS(key, "systemTraceEvents");
    void (*read)(EntryIndex *, JsonValue) = JSON_IS(key, "baseTimeNanoseconds")     ? read_base
                                            : JSON_IS(key, "distributedInfo")       ? read_rank
                                            : JSON_IS(key, "deviceProperties")      ? read_models
                                            : JSON_IS(key, "correlationPerProcess") ? read_scoping
                                                                                    : NULL;
    char first = window_peek(window);
    JsonValue value;
    if (is_events && first == '[')
        read_array(reading, false);
    else if (is_kernel_text && first == '"')
        read_kernel_text(reading);
    else if (!read)
        window_skip_value(window);
    else if (window_read_value(window, &value))
        read(reading->index, value);
    return !reading->failed && !reading->fault && !window->cursor.fault;
}

static void read_file(Reading *reading)
{
    JsonWindow *window = &reading->window;
    window_move(window, 0);
    window_move(window, mark_length(window->text));
    if (window_peek(window) == '[') {
        read_array(reading, true);
    } else {
        window->cursor.at += !window_is_at_end(window);
        while (read_member(reading))
            continue;
    }
    if (reading->failed || reading->fault)
        return;
    reading->fault = window->cursor.fault;
    if (!reading->fault && (window_peek(window) || !window_is_at_end(window)))
        reading->fault = JSON_MALFORMED;
    reading->fault_offset = window_offset(window);
}

static bool judge(const Reading *reading)
{
    const char *name = reading->window.source->name;
    const char *cause = reading->fault == JSON_ENDS ? "the file is truncated" : "not valid JSON";
    uint64_t offset = reading->fault_offset;
    if (reading->fault == JSON_TOO_DEEP)
        return FAIL(reading->error, "%s: offset %" PRIu64 ": a value is nested over %d deep", name, offset,
                    JSON_MOST_DEPTH);
    if (reading->fault == JSON_TOO_LONG)
        return FAIL(reading->error, "%s: offset %" PRIu64 ": an event or a string is longer than %d MiB",
                    name, offset, JSON_MOST_BYTES >> 20);
    if (!reading->has_events && reading->fault)
        return FAIL(reading->error, "%s: offset %" PRIu64 ": %s, before any trace event", name, offset,
                    cause);
    if (!reading->has_events)
        return FAIL(
            reading->error,
            "%s: JSON, but not a trace: expected an array of trace events, or an object with traceEvents",
            name);
    if (reading->fault)
        entry_index_warn(reading->index, "offset %" PRIu64 ": %s; read up to that point", offset, cause);
    return true;
}

static EntryIndex *index_json(const Source *source, const CaptureOptions *options, Error *error)
{
    Reading reading = {.index = entry_index_new(source->name, error),
                       .window.source = source,
                       .options = options,
                       .error = error};
    if (!reading.index)
        return NULL;
    read_file(&reading);
    VEC_FREE(reading.window.room);
    if (!reading.failed && judge(&reading))
        return reading.index;
    entry_index_release(reading.index);
    return NULL;
}

static bool open_json(Capture *capture, OpenFile *file, Error *error)
{
    return sorted_open(capture, file, index_json, error);
}

const Container json_container = {
    .name = "Trace Event JSON",
    .recognises = is_json,
    .holds_a_trace = holds_events,
    .open = open_json,
    SORTED_CONTAINER_CALLS,
};
