/*
 * Finds the part of each stream that holds a stretch of time, by bisection between landmarks. A stream whose
 * landmarks are out of order is read whole instead, and only the decoders leave out what is not wanted.
 */
#include "losses.h"
#include "tally.h"

enum { ORDER_PROBES = 32, CLOSE_ENOUGH_BYTES = 16 << 10 };

/* Reading this much takes milliseconds, and shows every loss and any disorder. */
enum { SMALL_INPUT_BYTES = 4 << 20 };

static bool find_landmark(Stream *stream, Worker *worker, uint64_t offset, Landmark *found)
{
    if (offset >= stream->end || !stream->container->seek(stream, offset, worker, found))
        return false;
    VEC_EACH(const Landmark, other, stream->landmarks) {
        if (other->offset == found->offset)
            return true;
        stream->is_unsorted |= (other->offset + stream->slack < found->offset && other->time > found->time) ||
                               (found->offset + stream->slack < other->offset && found->time > other->time);
    }
    VEC_PUSH(stream->landmarks, *found);
    return true;
}

typedef struct {
    uint64_t before, after;
} Bracket;

/* A landmark before `time`, else the stream's begin, and a nearby one that is not, else its end. */
static Bracket bisect(Stream *stream, Worker *worker, Nanos time)
{
    Bracket bracket = {stream->begin, stream->end};
    VEC_EACH(const Landmark, landmark, stream->landmarks) {
        if (landmark->time < time)
            bracket.before = MAX(bracket.before, landmark->offset);
        else
            bracket.after = MIN(bracket.after, landmark->offset);
    }
    for (uint64_t limit = bracket.after;
         limit > bracket.before + CLOSE_ENOUGH_BYTES && !stream->is_unsorted;) {
        uint64_t middle = bracket.before + (limit - bracket.before) / 2;
        Landmark landmark;
        bool found = find_landmark(stream, worker, middle, &landmark) && landmark.offset < bracket.after;
        if (found && landmark.time < time) {
            bracket.before = landmark.offset;
            continue;
        }
        limit = middle;
        if (found)
            bracket.after = landmark.offset;
    }
    return bracket;
}

/* It takes an event on either side of the stretch too: a loss is only known by the events around it. */
static void confine(Stream *stream, Worker *worker, Interval stretch)
{
    if (stream->landmarks.count == 0) {
        Landmark landmark;
        uint64_t step = MAX((stream->end - stream->begin) / ORDER_PROBES, CLOSE_ENOUGH_BYTES);
        for (uint64_t offset = stream->begin; offset < stream->end; offset += step)
            find_landmark(stream, worker, offset, &landmark);
    }
    uint64_t start = bisect(stream, worker, stretch.begin).before;
    uint64_t stop = bisect(stream, worker, stretch.end).after;
    Landmark landmark;
    if (stream->slack)
        start = start - stream->begin > stream->slack &&
                        find_landmark(stream, worker, start - stream->slack, &landmark)
                    ? landmark.offset
                    : stream->begin;
    stop = find_landmark(stream, worker, stop + stream->slack + 1, &landmark) ? landmark.offset : stream->end;
    if (!stream->is_unsorted && start < stop) {
        stream->start = start;
        stream->stop = stop;
    }
}

static void take_all_streams(Capture *capture, Interval stretch)
{
    tally_forget(capture);
    capture->stretch = stretch;
    VEC_EACH(Stream, stream, capture->streams) {
        stream->start = stream->begin;
        stream->stop = stream->end;
    }
}

void capture_seek(Capture *capture, Interval stretch)
{
    take_all_streams(capture, stretch);
    if (capture_is_whole(capture))
        return;
    Worker *worker = worker_new(capture);
    VEC_EACH(Stream, stream, capture->streams)
        if (!stream->is_unsorted)
            confine(stream, worker, stretch);
    worker_free(worker);
}

static bool take_nothing(void *context, const Record *record, uint32_t chunk)
{
    (void)context, (void)record, (void)chunk;
    return true;
}

bool capture_tally(Capture *capture, Error *error)
{
    return capture_read(capture, (RecordSink){take_nothing, NULL}, error) != READ_FAILED;
}

/* Only the lines themselves say where each CPU's buffer starts, once a header admits that some wrapped. */
static bool needs_full_survey(const Capture *capture)
{
    bool needed = false;
    VEC_EACH(const Stream, stream, capture->streams)
        needed |= stream->is_unsorted || stream->buffer->facts.overwritten > 0;
    return needed;
}

static bool survey(Capture *capture, Error *error)
{
    const Interval before_all = {ALL_TIME.begin, ALL_TIME.begin};
    const Interval after_all = {ALL_TIME.end, ALL_TIME.end};
    if (capture_bytes(capture) > SMALL_INPUT_BYTES) {
        capture_seek(capture, before_all);
        if (!needs_full_survey(capture) && !capture_tally(capture, error))
            return false;
        if (!needs_full_survey(capture)) {
            capture_seek(capture, after_all);
            return capture_tally(capture, error);
        }
    }
    take_all_streams(capture, before_all);
    if (!capture_tally(capture, error))
        return false;
    losses_settle(capture);
    return true;
}

bool capture_survey(Capture *capture, Interval *whole, Error *error)
{
    if (!capture_spool_to_file(capture, error) || !survey(capture, error))
        return false;
    *whole = NO_TIME;
    VEC_EACH(Buffer *const, buffer, capture->buffers)
        *whole = range_joined(*whole, buffer_extent(*buffer));
    return true;
}
