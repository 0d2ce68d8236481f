/*
 * Threads read the array in parts. Where an event starts is only sure from the front, so each part but the
 * first guesses: it takes the first object that reads as an event. The part before it then stops at that very
 * place, or the guess was wrong and the part is read again. So the threads change no result.
 */
#include "events.h"

#include "input/core/pipeline.h"

#include "gpugantt/base/async.h"

enum { LEAST_PART_BYTES = 2 << 20, MOST_PARTS = 8, EVENTS_PER_REPORT = 1 << 12 };

typedef struct {
    const CaptureOptions *options;
    Error *error;
    atomic_uint_least64_t done; /* bytes */
    atomic_bool is_cancelled;
} Progress;

typedef struct {
    JsonWindow window;
    EventReader reader;
    Progress *progress;
    uint64_t start, limit; /* it has the events that start before the limit */
    bool guesses, reports;
    bool is_last; /* the array ends in it */
    EventsRead read;
} Part;

static void note(Finding *finding, Finding more)
{
    if (finding->count == 0)
        *finding = more;
    else
        finding->count += more.count;
}

/* Leaves the cursor after the event. `*start` is where it begins in the window, which may have moved. */
static ALWAYS_INLINE bool parse_next(JsonWindow *window, JsonEvent *event, const char **start)
{
    window->cursor.saw_control = false;
    for (*start = window->cursor.at; !event_parse(&window->cursor, event); *start = window->cursor.at) {
        uint64_t offset = window_offset_of(window, *start);
        if (!window_retries(window, *start)) {
            *start = window->text.start + (offset - window->offset);
            return false;
        }
    }
    return true;
}

/* Steps to the next object that reads as an event. False when none starts before the limit. */
static bool find_event(JsonWindow *window, uint64_t limit)
{
    while (window_offset(window) < limit && (window_peek(window) || !window_is_at_end(window))) {
        JsonCursor *cursor = &window->cursor;
        const char *start = memchr(cursor->at, '{', (size_t)(cursor->end - cursor->at));
        cursor->at = start ? start : cursor->end;
        if (!start)
            continue;
        JsonEvent event;
        bool is_event = parse_next(window, &event, &start) && event.phase.type && event.process.type;
        window_move(window, window_offset_of(window, is_event ? start : MAX(cursor->at, start + 1)));
        if (is_event)
            return true;
    }
    return false;
}

static bool goes_on(Part *part, uint64_t *reported)
{
    Progress *progress = part->progress;
    uint64_t offset = window_offset(&part->window);
    uint64_t done = atomic_fetch_add(&progress->done, offset - *reported);
    uint64_t total = part->window.source->size;
    *reported = offset;
    if (part->reports &&
        !report_progress(progress->options, "indexing", MIN(done, total), total, progress->error))
        atomic_store(&progress->is_cancelled, true);
    return !atomic_load(&progress->is_cancelled) && !part->reader.writer.fault;
}

/* False when the array ends there. */
static bool read_event(Part *part)
{
    JsonWindow *window = &part->window;
    EventsRead *read = &part->read;
    JsonEvent event;
    const char *start;
    uint64_t offset = part->reader.offset = window_offset(window);
    if (parse_next(window, &event, &start)) {
        part->reader.length = (size_t)(window->cursor.at - start);
        const char *fault = event_add(&part->reader, &event);
        if (fault)
            note(&read->skipped, (Finding){1, offset, fault});
        if (window->cursor.saw_control)
            note(&read->controls, (Finding){1, offset, NULL});
        return true;
    }
    read->fault = window->cursor.fault;
    read->stop = offset;
    if (read->fault != JSON_MALFORMED)
        return false;
    window_move(window, MAX(window_offset(window), offset + 1));
    if (!find_event(window, UINT64_MAX))
        return false;
    note(&read->skipped, (Finding){1, offset, "not valid JSON"});
    read->fault = JSON_FINE;
    return true;
}

static void *read_part(void *argument)
{
    Part *part = argument;
    JsonWindow *window = &part->window;
    uint64_t reported = part->start;
    window_move(window, part->start);
    if (part->guesses) {
        part->start = find_event(window, part->limit) ? window_offset(window) : UINT64_MAX;
        if (part->start == UINT64_MAX)
            return NULL;
    }
    for (uint32_t count = 1; !part->is_last; count++) {
        char next;
        while ((next = window_peek(window)) == ',')
            window->cursor.at++;
        part->read.stop = window_offset(window) + (next == ']');
        if (next == ']' || window_is_at_end(window)) {
            part->is_last = true;
            part->read.ends_between_events = next != ']';
            part->read.fault = next == ']' ? JSON_FINE : JSON_ENDS;
        } else if (part->read.stop >= part->limit ||
                   (count % EVENTS_PER_REPORT == 0 && !goes_on(part, &reported))) {
            break;
        } else {
            part->is_last = !read_event(part);
        }
    }
    writer_flush(&part->reader.writer);
    VEC_FREE(part->reader.writer.pending);
    return NULL;
}

static void part_init(Part *part, EntryIndex *index, Part like)
{
    *part = like;
    writer_init(&part->reader.writer, index);
}

static void part_free(Part *part)
{
    event_reader_free(&part->reader);
    VEC_FREE(part->window.room);
}

static bool commit_part(Part *part, EventsRead *result)
{
    const char *name = part->window.source->name;
    if (atomic_load(&part->progress->is_cancelled) ||
        !writer_commit(&part->reader.writer, name, part->progress->error))
        return false;
    note(&result->skipped, part->read.skipped);
    note(&result->controls, part->read.controls);
    result->fault = part->read.fault;
    result->stop = part->read.stop;
    result->ends_between_events = part->read.ends_between_events;
    if (known(part->reader.writer.last_time))
        result->last_time = part->reader.writer.last_time;
    return true;
}

bool events_read(EntryIndex *index, const Source *source, uint64_t offset, const CaptureOptions *options,
                 EventsRead *result, Error *error)
{
    uint64_t bytes = source->size - MIN(offset, source->size);
    size_t count = (size_t)CLAMP(bytes / LEAST_PART_BYTES, 1, MIN(threads_allowed(options), MOST_PARTS));
    Progress progress = {.options = options, .error = error};
    Part *parts = allocate(count, sizeof *parts);
    AsyncCall calls[MOST_PARTS] = {0};
    for (size_t i = count; i-- > 0;) {
        part_init(&parts[i], index,
                  (Part){.window.source = source,
                         .progress = &progress,
                         .start = offset + bytes / count * i,
                         .limit = i + 1 < count ? offset + bytes / count * (i + 1) : UINT64_MAX,
                         .guesses = i > 0,
                         .reports = i == 0});
        if (i > 0)
            calls[i] = async_call(read_part, &parts[i]);
    }
    read_part(&parts[0]);
    *result = (EventsRead){.stop = offset, .last_time = UNKNOWN};
    bool is_read = true;
    bool is_over = false;
    for (size_t i = 0; i < count; i++) {
        Part *part = &parts[i];
        if (is_over || !is_read) /* nothing more is wanted of the others */
            atomic_store(&progress.is_cancelled, true);
        async_join(calls[i]);
        if (is_read && !is_over && part->start != result->stop) {
            Part again = {.window.source = source,
                          .progress = &progress,
                          .start = result->stop,
                          .limit = part->limit,
                          .reports = true};
            part_free(part);
            part_init(part, index, again);
            read_part(part);
        }
        is_read = is_read && (is_over || commit_part(part, result));
        is_over |= part->is_last;
        part_free(part);
    }
    free(parts);
    return is_read;
}
