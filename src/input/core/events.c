/* Re-reading events from the file. The chunks' spans are the sparse index that finds them. */
#include "runs.h"

#include "gpugantt/base/sort.h"

typedef struct {
    Batch batch;
    KeyedVec order; /* time -> index in batch.listed */
    uint32_t chunk;
} Listing;

struct EventCursor {
    Capture *capture;
    Worker *worker;
    const char *changed_file;
    Listing *current; /* holds the text of the last event returned, once no run does */
    Interval range;
    IndexVec chunks;
    size_t opened;
    Runs runs;
    bool by_place;
    const EventPlace *places;
    size_t place_count;
};

static void listing_free(Listing *listing)
{
    if (!listing)
        return;
    batch_free(&listing->batch);
    VEC_FREE(listing->order);
    free(listing);
}

static Listing *listing_read(EventCursor *cursor, uint32_t chunk)
{
    Listing *listing = allocate(1, sizeof *listing);
    listing->chunk = chunk;
    listing->batch.listing = true;
    batch_decode(&listing->batch, cursor->worker, &cursor->capture->chunks.items[chunk]);
    text_add_char(&listing->batch.listing_text, '\0');
    if (!cursor->changed_file)
        cursor->changed_file =
            changed_file(cursor->capture, &cursor->capture->chunks.items[chunk], &listing->batch);
    for (uint32_t i = 0; i < listing->batch.listed.count; i++)
        VEC_PUSH(listing->order, (Keyed){listing->batch.listed.items[i].event.time, i});
    sort_keyed(listing->order.items, listing->order.count);
    return listing;
}

static Event event_of(const EventCursor *cursor, const Listing *listing, uint32_t index)
{
    const ListedEvent *listed = &listing->batch.listed.items[index];
    Event event = listed->event;
    const char *comm = event.pid == 0 && (event.cpu >= 0 || !event.comm)
                           ? "<idle>"
                           : capture_thread_name(cursor->capture, event.pid, event.comm, event.time);
    event.comm = comm ? comm : "";
    event.place.chunk = listing->chunk;
    event.fields = listing->batch.listing_text.items + listed->fields_at;
    event.text = listing->batch.listing_text.items + listed->text_at;
    return event;
}

static EventCursor *cursor_new(Capture *capture, Interval range)
{
    EventCursor *cursor = allocate(1, sizeof *cursor);
    cursor->capture = capture;
    cursor->worker = worker_new(capture);
    cursor->worker->demand.when = range;
    cursor->range = range;
    return cursor;
}

EventCursor *events_open(Capture *capture, Interval range)
{
    EventCursor *cursor = cursor_new(capture, range);
    cursor->chunks = chunks_by_time(capture, range);
    return cursor;
}

EventCursor *events_open_at(Capture *capture, const EventPlace *places, size_t count)
{
    EventCursor *cursor = cursor_new(capture, ALL_TIME);
    cursor->by_place = true;
    cursor->places = places;
    cursor->place_count = count;
    return cursor;
}

static bool next_at_place(EventCursor *cursor, Event *event)
{
    while (cursor->opened < cursor->place_count) {
        EventPlace place = cursor->places[cursor->opened++];
        if (!cursor->current || cursor->current->chunk != place.chunk) {
            listing_free(cursor->current);
            cursor->current = listing_read(cursor, place.chunk);
        }
        if (place.ordinal < cursor->current->batch.listed.count) {
            *event = event_of(cursor, cursor->current, place.ordinal);
            return true;
        }
    }
    return false;
}

bool events_next(EventCursor *cursor, Event *event)
{
    if (cursor->by_place)
        return next_at_place(cursor, event);
    Runs *runs = &cursor->runs;
    for (; cursor->opened < cursor->chunks.count; cursor->opened++) {
        uint32_t chunk = cursor->chunks.items[cursor->opened];
        if (runs->count && cursor->capture->chunks.items[chunk].range.begin > runs_first_time(runs))
            break;
        Listing *listing = listing_read(cursor, chunk);
        if (listing->order.count)
            runs_add(runs, listing->order.items[0].key, chunk, listing);
        else
            listing_free(listing);
    }
    if (runs->count == 0)
        return false;
    Run *run = runs_first(runs);
    Listing *listing = run->owner;
    *event = event_of(cursor, listing, listing->order.items[run->next].index);
    if (++run->next < listing->order.count) {
        runs_advance(runs, listing->order.items[run->next].key);
    } else {
        runs_remove_first(runs);
        listing_free(cursor->current);
        cursor->current = listing;
    }
    return true;
}

const char *events_changed_file(const EventCursor *cursor)
{
    return cursor->changed_file;
}

void events_close(EventCursor *cursor)
{
    VEC_EACH(Run, run, cursor->runs.slots)
        listing_free(run->owner);
    listing_free(cursor->current);
    worker_free(cursor->worker);
    runs_free(&cursor->runs);
    VEC_FREE(cursor->chunks);
    free(cursor);
}
