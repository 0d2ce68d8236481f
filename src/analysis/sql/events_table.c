/* Every event, read again from the chunks of the file that the bounds on its time touch. */
#include "table.h"

#include "gpugantt/input/capture.h"

typedef enum {
    EVENT_TIME,
    EVENT_CPU,
    EVENT_PID,
    EVENT_COMM,
    EVENT_NAME,
    EVENT_FIELDS,
    EVENT_TEXT,
    EVENT_COLUMNS
} EventColumn;

static const SqlColumn event_columns[EVENT_COLUMNS] = {[EVENT_TIME] = {"time_ns", SQL_INSTANT, .seeks = true},
                                                       [EVENT_CPU] = {"cpu", .type = SQL_INTEGER},
                                                       [EVENT_PID] = {"pid", .type = SQL_INTEGER},
                                                       [EVENT_COMM] = {"comm", .type = SQL_TEXT},
                                                       [EVENT_NAME] = {"event", .type = SQL_TEXT},
                                                       [EVENT_FIELDS] = {"fields", .type = SQL_TEXT},
                                                       [EVENT_TEXT] = {"text", .type = SQL_TEXT}};

typedef struct {
    Sql *sql;
    EventCursor *cursor;
    Event event;
} EventStream;

static void *open_events(Table *table, const Bounds *bounds)
{
    const SqlScope *scope = &table->sql->scope;
    Interval wanted = {bounds[EVENT_TIME].least, saturating_add(bounds[EVENT_TIME].most, 1)};
    EventStream *stream = allocate(1, sizeof *stream);
    stream->sql = table->sql;
    stream->cursor = events_open(scope->trace->capture, interval_overlap(scope->range, wanted));
    return stream;
}

static SqlStep next_event(void *state, Error *error)
{
    EventStream *stream = state;
    if (events_next(stream->cursor, &stream->event))
        return SQL_ROW;
    if (!events_changed_file(stream->cursor))
        return SQL_DONE;
    error_set(error, "%s: the file changed while it was being read", events_changed_file(stream->cursor));
    return SQL_FAILED;
}

static SqlValue read_event(void *state, size_t column)
{
    const EventStream *stream = state;
    const Event *event = &stream->event;
    const int64_t numbers[] = {event->time, event->cpu < 0 ? UNKNOWN : event->cpu,
                               tid_or_unknown(event->pid)};
    const char *const texts[] = {event->comm, event->name, event->fields, event->text};
    return column < EVENT_COMM ? integer_value(numbers[column])
                               : text_value(stream->sql, texts[column - EVENT_COMM]);
}

static void close_events(void *state)
{
    events_close(((EventStream *)state)->cursor);
    free(state);
}

static int64_t id_of_event(void *state)
{
    EventPlace place = ((const EventStream *)state)->event.place;
    return (int64_t)key_of_pair(place.chunk, place.ordinal);
}

const TableType events_table = {"events",
                                .columns = event_columns,
                                .column_count = EVENT_COLUMNS,
                                .needs.events = true,
                                .open = open_events,
                                .next = next_event,
                                .read = read_event,
                                .close = close_events,
                                .row_id = id_of_event};
