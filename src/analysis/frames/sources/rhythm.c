/* Frames from a client's jobs alone: by the driver's flag, else by the bursts in which they come. */
#include "sources.h"

#include "gpugantt/analysis/stats.h"

static const Nanos pauses_us[] = {0, 500, 1000, 1500, 2200, 3000, 4200, 6000, 8500, 12000, 18000, 30000};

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
    bool is_plain;       /* it is very regular, and no faster than the display */
} Rhythm;

static bool has_frames_within(const Int64Vec *starts, Nanos pause, Nanos refresh, size_t bursts)
{
    size_t gaps = 0;
    for (size_t i = 1; i < starts->count; i++)
        gaps += starts->items[i] - starts->items[i - 1] > refresh / 2 &&
                starts->items[i] - starts->items[i - 1] <= pause;
    return gaps > bursts;
}

/* Tries ever longer pauses between bursts, for the one that gives the steadiest frames. */
static Rhythm find_rhythm(const Int64Vec *starts, Nanos refresh, Int64Vec *marks)
{
    Rhythm best = {UNKNOWN, UNKNOWN, false};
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
        /* Bursts that are parted by more than a refresh may be the runs of frames between stalls. */
        if (pauses_us[i] * MICROSECOND >= refresh &&
            has_frames_within(starts, pauses_us[i] * MICROSECOND, refresh, marks->count))
            break;
        bool outruns_display = cadence.period < scale(refresh, OUTRUNS_DISPLAY_PERCENT, 100);
        if (percent < (outruns_display ? PLAINLY_REGULAR_PERCENT : i > 0 ? REGULAR_BURSTS_PERCENT : 0))
            percent = 0;
        if (percent > best_percent + MORE_REGULAR_PERCENT &&
            (!known(best.period) || cadence.period > scale(best.period, COARSER_PERCENT, 100))) {
            best = (Rhythm){pauses_us[i] * MICROSECOND, cadence.period,
                            percent >= PLAINLY_REGULAR_PERCENT && !outruns_display};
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

/* How many jobs most frames have, and the share of the frames that have so many. */
typedef struct {
    int64_t jobs;
    uint64_t percent;
} Size;

static int64_t jobs_in_frame(const Int64Vec *starts, const Int64Vec *marks, size_t place)
{
    return (int64_t)((place + 1 < marks->count ? VEC_COUNT_BELOW(*starts, marks->items[place + 1])
                                               : starts->count) -
                     VEC_COUNT_BELOW(*starts, marks->items[place]));
}

static Size usual_size(const Int64Vec *starts, const Int64Vec *marks)
{
    int64_t sizes[BASELINE_PEERS];
    size_t count = MIN(marks->count, BASELINE_PEERS);
    for (size_t i = 0; i < count; i++)
        sizes[i] = jobs_in_frame(starts, marks, i * marks->count / count);
    Size size = {unsorted_percentile(&(Int64Vec){sizes, count, 0}, 50 * PERCENT), 0};
    for (size_t i = 0; i < count; i++)
        size.percent += sizes[i] == size.jobs;
    size.percent = size.percent * 100 / MAX(count, 1);
    return size;
}

/* Where nearly every frame has so many jobs, a stall may have split one, or brought the next up against it.
 */
static void mend_by_size(const Int64Vec *starts, int64_t size, Int64Vec *marks)
{
    Int64Vec mended = {0};
    VEC_RESERVE(mended, marks->count);
    for (size_t i = 0, first = 0; i < marks->count;) {
        size_t end = first;
        size_t next = i;
        do {
            next++;
            while (end < starts->count && (next == marks->count || starts->items[end] < marks->items[next]))
                end++;
        } while ((int64_t)(end - first) % size && next < marks->count && next - i < LEAST_PEERS &&
                 jobs_in_frame(starts, marks, next) % size);
        bool is_whole = (int64_t)(end - first) % size == 0;
        for (size_t job = first; is_whole && job < end; job += (size_t)size)
            VEC_PUSH(mended, starts->items[job]);
        if (!is_whole)
            VEC_PUSH(mended, marks->items[i]);
        first = is_whole ? end : first + (size_t)jobs_in_frame(starts, marks, i);
        i = is_whole ? next : i + 1;
    }
    VEC_FREE(*marks);
    *marks = mended;
}

/* What a thread submits without sleeping in between is one frame. False where that gives no frames of one
 * size. */
static bool take_wakeups(const Trace *trace, const Client *client, const Int64Vec *starts, Int64Vec *marks)
{
    marks->count = 0;
    uint32_t before = NONE;
    for (size_t i = 0; i < starts->count; i++) {
        uint32_t thread = thread_of_job(trace, &trace->jobs.items[client->jobs.items[i]]);
        if (i == 0 || thread != before ||
            thread_times(&trace->schedule, thread, (Interval){starts->items[i - 1], starts->items[i]})
                .in[THREAD_SLEEPING])
            VEC_PUSH(*marks, starts->items[i]);
        before = thread;
    }
    Size size = usual_size(starts, marks);
    if (marks->count < LEAST_FRAMES || size.percent < MAIN_PART_PERCENT)
        return false;
    /* After a stall it may have no time to sleep. */
    mend_by_size(starts, size.jobs, marks);
    return cadence_of(marks).base >= SHORTEST_REFRESH;
}

/* However they are spaced, the finest bursts of one size that a display could show. */
static bool take_even_bursts(const Int64Vec *starts, Nanos refresh, Int64Vec *marks)
{
    for (size_t i = 0; i < COUNT_OF(pauses_us) && pauses_us[i] * MICROSECOND < refresh; i++) {
        take_bursts(starts, pauses_us[i] * MICROSECOND, marks);
        Size size = usual_size(starts, marks);
        if (marks->count < LEAST_FRAMES || size.percent < REGULAR_BURSTS_PERCENT)
            continue;
        mend_by_size(starts, size.jobs, marks);
        Cadence cadence = cadence_of(marks);
        if (cadence.base >= scale(refresh, OUTRUNS_DISPLAY_PERCENT, 100) &&
            4 * cadence.hasty < cadence.intervals)
            return true;
    }
    return false;
}

/* Some frames still come with the display's every refresh, or at one pace of their own. */
static bool has_pace(const Search *search, const Int64Vec *marks)
{
    Cadence cadence = cadence_of(marks);
    return is_frame_like(cadence) ||
           4 * best_fit(&search->displays, marks).every_refresh >= cadence.intervals || cadence.has_pace;
}

/* A thread may also sleep within each frame, between jobs that no display could show apart. */
static bool are_whole_frames(Cadence of_wakeups, Rhythm rhythm, Nanos refresh)
{
    if (of_wakeups.base >= scale(refresh, OUTRUNS_DISPLAY_PERCENT, 100) &&
        2 * of_wakeups.hasty < of_wakeups.intervals - 1)
        return true;
    return known(rhythm.pause) ? of_wakeups.period >= scale(rhythm.period, SHORTEST_REGULAR_PERCENT, 100)
                               : 4 * of_wakeups.hasty < of_wakeups.intervals;
}

/* Their times decide where they are plain, since thread states are dear. */
static void take_rhythm(Search *search, const Client *client, const Int64Vec *starts, FrameMarks *found)
{
    Nanos refresh = search->displays.count ? TIME_LIMIT : USUAL_REFRESH;
    VEC_EACH(const Display, display, search->displays)
        refresh = MIN(refresh, display->period);
    Int64Vec *marks = &found->marks;
    Rhythm rhythm = find_rhythm(starts, refresh, marks);
    /* Where many frames stall, each with the good ones after it is a burst. Those differ in size. */
    if (rhythm.is_plain && rhythm.pause > refresh / 2) {
        take_bursts(starts, rhythm.pause, marks);
        rhythm.is_plain = usual_size(starts, marks).percent >= REGULAR_BURSTS_PERCENT;
    }
    bool has_states =
        !rhythm.is_plain && starts->count >= LEAST_FRAMES &&
        search_has_states(search, (Interval){starts->items[0] - LONGEST_FRAME, VEC_LAST(*starts) + 1});
    bool is_found = has_states && take_wakeups(search->trace, client, starts, marks);
    if (is_found && are_whole_frames(cadence_of(marks), rhythm, refresh)) {
        found->is_irregular = !has_pace(search, marks);
    } else if (known(rhythm.pause)) {
        take_bursts(starts, rhythm.pause, marks);
        join_parts(marks, rhythm.period, refresh);
        Size size = usual_size(starts, marks);
        if (size.jobs > 1 && size.percent >= REGULAR_BURSTS_PERCENT)
            mend_by_size(starts, size.jobs, marks);
    } else {
        is_found = take_even_bursts(starts, refresh, marks);
        found->is_irregular = is_found && !has_pace(search, marks);
        marks->count = is_found && (has_states || !found->is_irregular) ? marks->count : 0;
    }
}

/* An iteration ends with its job on a video engine. Where nothing groups compute jobs, each is one. */
static void take_iterations(const Search *search, const Client *client, const Int64Vec *starts,
                            FrameMarks *found)
{
    const Trace *trace = search->trace;
    EngineKind engine = main_engine(trace, &client->jobs);
    Fit fit = best_fit(&search->displays, &found->marks);
    if (engine == ENGINE_GRAPHICS ||
        (found->marks.count && (engine == ENGINE_COMPUTE || (fit.keeps_step && fit.is_locked))))
        return;
    found->marks.count = 0;
    found->source = engine == ENGINE_VIDEO ? "its video jobs" : "its jobs";
    bool follows_end = true;
    for (size_t i = 0; i < starts->count; i++) {
        uint32_t block = trace->jobs.items[client->jobs.items[i]].block;
        if (follows_end)
            VEC_PUSH(found->marks, starts->items[i]);
        follows_end = block != NONE && trace->blocks.items[block].engine == engine;
    }
    found->marks.count = found->marks.count < LEAST_FRAMES ? 0 : found->marks.count;
}

bool add_submitted(Search *search, const Client *client)
{
    const Trace *trace = search->trace;
    FrameMarks found = {.evidence = EVIDENCE_FLAG, .source = "the driver's end-of-frame flag"};
    if (client->jobs.count == 0)
        return false;
    found.thread = thread_of_job(trace, &trace->jobs.items[VEC_LAST(client->jobs)]);
    Int64Vec starts = {0};
    VEC_RESERVE(starts, client->jobs.count);
    for (size_t i = 0; i < client->jobs.count; i++) {
        job_prefetch(&trace->jobs.items[client->jobs.items[MIN(i + JOBS_AHEAD, client->jobs.count - 1)]]);
        starts.items[starts.count++] = job_start(&trace->jobs.items[client->jobs.items[i]]);
    }
    take_flagged(trace, client, &starts, &found.marks);
    if (found.marks.count < LEAST_FRAMES) {
        found.evidence = EVIDENCE_RHYTHM;
        found.source = "GPU submissions";
        take_rhythm(search, client, &starts, &found);
        take_iterations(search, client, &starts, &found);
    }
    VEC_FREE(starts);
    return add_client_series(search, client, &client->jobs, found);
}
