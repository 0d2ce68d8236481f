/* Frames from a client's jobs alone: by the driver's flag, else by the bursts in which they come. */
#include "sources.h"

static void take_bursts(const Int64Vec *starts, Nanos pause, Int64Vec *marks)
{
    VEC_RESERVE(*marks, starts->count + 1);
    marks->count = 0;
    for (size_t i = 0; i < starts->count; i++) {
        marks->items[marks->count] = starts->items[i];
        marks->count += i == 0 || starts->items[i] - starts->items[i - 1] > pause;
    }
}

typedef struct {
    Nanos pause, period; /* UNKNOWN where there is no rhythm */
} Rhythm;

/* Tries ever longer pauses between bursts, for the one that gives the steadiest frames. */
static Rhythm find_rhythm(const Int64Vec *starts, Nanos refresh, Int64Vec *marks)
{
    static const Nanos pauses_us[] = {0, 500, 1000, 1500, 2200, 3000, 4200, 6000, 8500, 12000, 18000, 30000};
    Rhythm best = {UNKNOWN, UNKNOWN};
    uint64_t best_percent = 0;
    size_t last_count = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(pauses_us) && best_percent < PLAINLY_REGULAR_PERCENT; i++) {
        /* Longer pauses would only part the frames' own stalls. */
        if (known(best.pause) && pauses_us[i] * MICROSECOND >= best.period)
            break;
        take_bursts(starts, pauses_us[i] * MICROSECOND, marks);
        if (marks->count > last_count - last_count / 20) /* the same bursts, near enough */
            continue;
        last_count = marks->count;
        Cadence cadence = cadence_of(marks);
        uint64_t percent = is_frame_like(cadence) ? (uint64_t)cadence.regular * 100 / cadence.intervals : 0;
        bool outruns_display = cadence.period < scale(refresh, OUTRUNS_DISPLAY_PERCENT, 100);
        if (percent < (outruns_display ? PLAINLY_REGULAR_PERCENT : i > 0 ? REGULAR_BURSTS_PERCENT : 0))
            percent = 0;
        if (percent > best_percent + MORE_REGULAR_PERCENT &&
            (!known(best.period) || cadence.period > scale(best.period, COARSER_PERCENT, 100))) {
            best = (Rhythm){pauses_us[i] * MICROSECOND, cadence.period};
            best_percent = percent;
        }
    }
    return best;
}

/*
 * Bursts within half a period and half a refresh, with a long lull after them, are the parts of one frame.
 * After a stall they may be frames that catch up, for as much time as was lost.
 */
static void join_parts(Int64Vec *marks, Nanos period, Nanos refresh)
{
    int64_t *times = marks->items;
    size_t kept = 0;
    Nanos owed = 0;
    for (size_t i = 0; i < marks->count; i++) {
        /* The first frames may be filling a queue. */
        Nanos interval = kept ? times[i] - times[kept - 1] : (1 + MOST_PERIODS_OWED) * period;
        owed = interval - period + (interval < scale(period, OUTRUNS_DISPLAY_PERCENT, 100) ? owed : 0);
        owed = CLAMP(owed, 0, MOST_PERIODS_OWED * period);
        times[kept++] = times[i];
        size_t last = i;
        while (last + 1 < marks->count && times[last + 1] - times[i] < MIN(period, refresh) / 2 - owed)
            last++;
        if (last + 1 == marks->count || times[last + 1] - times[last] >= period / 2)
            i = last;
    }
    marks->count = kept;
}

static void take_flagged(const Trace *trace, const Client *client, const Int64Vec *starts, Int64Vec *marks)
{
    bool follows_end = false;
    for (size_t i = 0; i < client->jobs.count; i++) {
        if (follows_end)
            VEC_PUSH(*marks, starts->items[i]);
        follows_end = job_ends_frame(trace, &trace->jobs.items[client->jobs.items[i]]);
    }
}

bool add_submitted(Search *search, const Client *client)
{
    enum { JOBS_AHEAD = 16 };
    const Trace *trace = search->trace;
    const Displays *displays = &search->displays;
    FrameMarks found = {
        .evidence = EVIDENCE_FLAG, .source = "the driver's end-of-frame flag", .render_thread = NONE};
    if (client->jobs.count == 0)
        return false;
    found.thread = thread_of_job(trace, &trace->jobs.items[VEC_LAST(client->jobs)]);
    Int64Vec starts = {0};
    VEC_RESERVE(starts, client->jobs.count);
    for (size_t i = 0; i < client->jobs.count; i++) {
        __builtin_prefetch(
            &trace->jobs.items[client->jobs.items[MIN(i + JOBS_AHEAD, client->jobs.count - 1)]]);
        starts.items[starts.count++] = job_start(&trace->jobs.items[client->jobs.items[i]]);
    }
    take_flagged(trace, client, &starts, &found.marks);
    if (found.marks.count < LEAST_FRAMES) {
        found.evidence = EVIDENCE_RHYTHM;
        found.source = "the rhythm of its submissions";
        Nanos refresh = displays->count ? TIME_LIMIT : USUAL_REFRESH;
        VEC_EACH(const Display, display, *displays)
            refresh = MIN(refresh, display->period);
        Rhythm rhythm = find_rhythm(&starts, refresh, &found.marks);
        found.marks.count = 0;
        if (known(rhythm.pause)) {
            take_bursts(&starts, rhythm.pause, &found.marks);
            join_parts(&found.marks, rhythm.period, refresh);
        }
    }
    VEC_FREE(starts);
    return add_client_series(search, client, found);
}
