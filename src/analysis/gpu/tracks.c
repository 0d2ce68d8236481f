#include "gpugantt/analysis/tracks.h"

enum { BARS_PER_MILESTONE = 8, EDGES_PER_RUN = 64, POLLED_BARS = 13 };

Nanos job_drawn_from(const Job *job)
{
    return known(job->begin) ? job->begin : known(job->submit) ? job->submit : job_life(job).begin;
}

static size_t owner_place(const Tracks *tracks, uint32_t block, uint32_t context)
{
    return MIN(tracks->by_context ? context : block, tracks->owners);
}

static TrackGroup *group_for(Tracks *tracks, uint32_t block, uint32_t context)
{
    return &tracks->groups.items[tracks->group_of[owner_place(tracks, block, context)]];
}

/* Where any job is seen to run, the first track is for that alone, so that it shows the load. */
static void add_bar(TrackGroup *group, const Trace *trace, Interval when, SliceId id, bool is_slice)
{
    size_t row = !is_slice && group->slice_depth;
    size_t end = is_slice ? MAX_STACKED_TRACKS : row + MAX_LATENCY_TRACKS;
    while (row + 1 < end && group->tracks[row].trace && group->tracks[row].end > when.begin)
        row++;
    if (is_slice)
        group->slice_depth = MAX(group->slice_depth, row + 1);
    Track *track = &group->tracks[row];
    if (track->trace && track->end > when.begin) {
        VEC_PUSH(group->covered, (Keyed){when.begin, slice_of(trace, id).job});
        if (track->end >= when.end)
            return;
        when.begin = track->end;
        track->is_clipped = true;
    }
    if (track->slices.count % BARS_PER_MILESTONE == 0)
        VEC_PUSH(track->milestones, (Milestone){when.begin, track->length, 0});
    VEC_PUSH(track->slices, id);
    track->trace = trace;
    track->end = when.end;
    track->length += when.end - when.begin;
    group->depth = MAX(group->depth, row + 1);
}

static uint32_t job_of_bar(const Track *track, size_t place)
{
    return slice_of(track->trace, track->slices.items[place]).job;
}

Bar track_bar(const Track *track, size_t place)
{
    const Trace *trace = track->trace;
    Slice slice = slice_of(trace, track->slices.items[place]);
    Bar bar = {known(slice.begin) ? slice.begin : job_drawn_from(&trace->jobs.items[slice.job]), slice.end,
               slice.job};
    if (track->is_clipped && place > 0)
        bar.begin = MAX(bar.begin, slice_of(trace, track->slices.items[place - 1]).end);
    return bar;
}

size_t track_begun(const Track *track, Nanos time)
{
    size_t passed = VEC_COUNT_BELOW(track->milestones, time);
    size_t begun = passed ? (passed - 1) * BARS_PER_MILESTONE + 1 : 0;
    while (begun % BARS_PER_MILESTONE && begun < track->slices.count && track_bar(track, begun).begin < time)
        begun++;
    return begun;
}

static void make_groups(Tracks *tracks, const Trace *trace)
{
    tracks->group_of = allocate(tracks->owners + 1, sizeof *tracks->group_of);
    for (size_t i = 0; !tracks->by_context && i < tracks->owners; i++)
        tracks->group_of[i] = true;
    for (size_t i = 0; tracks->by_context && i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (job->block != NONE)
            tracks->group_of[owner_place(tracks, job->block, job->context)] = true;
    }
    for (uint32_t owner = 0; owner <= tracks->owners; owner++) {
        bool used = tracks->group_of[owner];
        tracks->group_of[owner] = used ? (uint32_t)tracks->groups.count : NONE;
        if (used)
            VEC_PUSH(tracks->groups, (TrackGroup){.owner = owner < tracks->owners ? owner : NONE});
    }
}

static void add_sorted_bars(Tracks *tracks, const Trace *trace)
{
    KeyedVec order = {0};
    VEC_EACH(const Block, block, trace->blocks)
        VEC_EACH(const SliceId, id, block->slices)
            VEC_PUSH(order, (Keyed){slice_of(trace, *id).begin, *id});
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (job->first_slice == NONE && job->block != NONE && known(job_duration(job)))
            VEC_PUSH(order, (Keyed){job_drawn_from(job), SLICE_OF_JOB + i});
    }
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order) {
        const Slice slice = slice_of(trace, entry->index);
        const Job *job = &trace->jobs.items[slice.job];
        bool ran = job->first_slice != NONE;
        TrackGroup *group = group_for(tracks, slice.block, job->context);
        Interval when = {entry->key, slice.end};
        add_bar(group, trace, when, entry->index, ran);
        if (ran && tracks->by_context)
            coverage_add(&group->context_busy, when);
    }
    VEC_FREE(order);
}

/* With a lane per block and no latencies to fit in, the blocks' own order serves. */
static void add_bars(Tracks *tracks, const Trace *trace, bool has_latencies)
{
    if (tracks->by_context || has_latencies) {
        add_sorted_bars(tracks, trace);
        return;
    }
    for (uint32_t block = 0; block < trace->blocks.count; block++) {
        TrackGroup *group = group_for(tracks, block, NONE);
        VEC_EACH(const SliceId, index, trace->blocks.items[block].slices) {
            const Slice slice = slice_of(trace, *index);
            add_bar(group, trace, (Interval){slice.begin, slice.end}, *index, true);
        }
        Track *first = group->tracks;
        first->borrows_slices = first->slices.count == trace->blocks.items[block].slices.count;
        if (first->borrows_slices) {
            VEC_FREE(first->slices);
            first->slices = trace->blocks.items[block].slices;
        }
    }
}

static void index_edges(Edges *edges)
{
    sort_values(edges->times.items, edges->times.count);
    VEC_RESERVE(edges->offsets, edges->times.count);
    uint64_t sum = 0;
    for (size_t i = 0; i < edges->times.count; i++) {
        Nanos time = edges->times.items[i];
        if (i % EDGES_PER_RUN == 0 || (uint64_t)time - (uint64_t)VEC_LAST(edges->runs).time > UINT32_MAX)
            VEC_PUSH(edges->runs, (EdgeRun){time, sum, i});
        VEC_PUSH(edges->offsets, (uint32_t)(time - VEC_LAST(edges->runs).time));
        sum += (uint64_t)time;
    }
    VEC_FREE(edges->times);
}

/* Returns whether any job has a latency to draw in place of slices. */
static bool add_waits(Tracks *tracks, const Trace *trace)
{
    bool has_latencies = false;
    VEC_EACH(const Job, job, trace->jobs) {
        Nanos since = job_start(job);
        has_latencies |= job->first_slice == NONE && known(job_duration(job));
        EACH_SLICE(slice, trace, job) {
            TrackGroup *group = group_for(tracks, slice->block, job->context);
            group->slice_depth = 1;
            if (slice->begin > since) {
                VEC_PUSH(group->waits_begin.times, since);
                VEC_PUSH(group->waits_end.times, slice->begin);
            }
            since = MAX(since, slice->end);
        }
    }
    VEC_EACH(TrackGroup, group, tracks->groups) {
        index_edges(&group->waits_begin);
        index_edges(&group->waits_end);
    }
    return has_latencies;
}

Tracks tracks_build(const Trace *trace, bool by_context)
{
    Tracks tracks = {.owners = by_context ? trace->contexts.count : trace->blocks.count,
                     .by_context = by_context};
    make_groups(&tracks, trace);
    add_bars(&tracks, trace, add_waits(&tracks, trace));
    return tracks;
}

void tracks_free(Tracks *tracks)
{
    VEC_EACH(TrackGroup, group, tracks->groups) {
        for (size_t row = 0; row < group->depth; row++) {
            if (!group->tracks[row].borrows_slices)
                VEC_FREE(group->tracks[row].slices);
            VEC_FREE(group->tracks[row].milestones);
        }
        VEC_FREE(group->covered);
        VEC_FREE(group->context_busy);
        VEC_FREE(group->waits_begin.runs);
        VEC_FREE(group->waits_begin.offsets);
        VEC_FREE(group->waits_end.runs);
        VEC_FREE(group->waits_end.offsets);
    }
    VEC_FREE(tracks->groups);
    free(tracks->group_of);
    *tracks = (Tracks){0};
}

void tracks_match(Tracks *tracks, const Selection *selection)
{
    VEC_EACH(TrackGroup, group, tracks->groups)
        for (size_t row = 0; row < group->depth; row++) {
            uint32_t matches = 0;
            Track *track = &group->tracks[row];
            for (size_t place = 0; place < track->slices.count; place++) {
                if (place % BARS_PER_MILESTONE == 0)
                    track->milestones.items[place / BARS_PER_MILESTONE].matches_before = matches;
                matches += selection->member.items[job_of_bar(track, place)];
            }
        }
}

uint32_t tracks_group_of(const Tracks *tracks, const Job *job)
{
    return job->block == NONE ? NONE : tracks->group_of[owner_place(tracks, job->block, job->context)];
}

typedef struct {
    const Trace *trace;
    Keyed here, best; /* when a job first ran, and the job: an order that has no ties */
    int direction;
} NeighbourSearch;

static int compare_starts(Keyed a, Keyed b)
{
    return a.key != b.key ? COMPARE(a.key, b.key) : COMPARE(a.index, b.index);
}

/* Takes bars in the search's direction. False once no further one can be nearer. */
static bool consider_bar(NeighbourSearch *search, Nanos begin, uint32_t job)
{
    if (COMPARE(begin, search->best.key) == search->direction)
        return false;
    Keyed start = {job_drawn_from(&search->trace->jobs.items[job]), job};
    if (start.key == begin && compare_starts(start, search->here) == search->direction &&
        compare_starts(search->best, start) == search->direction)
        search->best = start;
    return true;
}

uint32_t group_neighbour(const TrackGroup *group, const Trace *trace, uint32_t job, bool forwards)
{
    NeighbourSearch search = {trace,
                              {job_drawn_from(&trace->jobs.items[job]), job},
                              {forwards ? INT64_MAX : UNKNOWN, NONE},
                              forwards ? 1 : -1};
    Nanos from = search.here.key + !forwards;
    size_t step = (size_t)search.direction; /* stepping back from 0 wraps, which ends the loops */
    for (const Track *track = group->tracks; track < group->tracks + group->depth; track++) {
        size_t at = track_begun(track, from) - !forwards;
        while (at < track->slices.count &&
               consider_bar(&search, track_bar(track, at).begin, job_of_bar(track, at)))
            at += step;
    }
    const KeyedVec *covered = &group->covered;
    size_t at = VEC_COUNT_BELOW(*covered, from) - !forwards;
    while (at < covered->count && consider_bar(&search, covered->items[at].key, covered->items[at].index))
        at += step;
    return search.best.index;
}

/* The sum of (time - edge) over earlier edges. It may wrap: only differences are used, and they fit. */
static uint64_t time_since_edges(const Edges *edges, Nanos time)
{
    size_t begun = VEC_COUNT_BELOW(edges->runs, time);
    if (begun == 0)
        return 0;
    const EdgeRun *run = &edges->runs.items[begun - 1];
    size_t end = begun < edges->runs.count ? run[1].first : edges->offsets.count;
    uint64_t since = (uint64_t)time * run->first - run->sum;
    for (size_t i = run->first; i < end && run->time + edges->offsets.items[i] < time; i++)
        since += (uint64_t)time - (uint64_t)run->time - edges->offsets.items[i];
    return since;
}

Nanos group_waiting(const TrackGroup *group, Interval range)
{
    uint64_t by_end =
        time_since_edges(&group->waits_begin, range.end) - time_since_edges(&group->waits_end, range.end);
    uint64_t by_begin =
        time_since_edges(&group->waits_begin, range.begin) - time_since_edges(&group->waits_end, range.begin);
    return (Nanos)MIN(by_end - by_begin, (uint64_t)TIME_LIMIT);
}

static Nanos bar_overlap(Bar bar, Interval range)
{
    return interval_length(interval_overlap(range, (Interval){bar.begin, bar.end}));
}

/* Bars are weighed by their length; or with `member`, by whether their job is selected. */
static int64_t weight_of(const Track *track, const Bytes *member, size_t place)
{
    return member ? member->items[job_of_bar(track, place)] : bar_overlap(track_bar(track, place), ALL_TIME);
}

static int64_t weight_at_milestone(const Track *track, const Bytes *member, size_t index)
{
    return member ? track->milestones.items[index].matches_before : track->milestones.items[index].before;
}

static int64_t weight_before(const Track *track, const Bytes *member, size_t place)
{
    int64_t weight = weight_at_milestone(track, member, place / BARS_PER_MILESTONE);
    for (size_t at = place - place % BARS_PER_MILESTONE; at < place; at++)
        weight += weight_of(track, member, at);
    return weight;
}

BarRange track_within(const Track *track, Interval range)
{
    BarRange bars = {track_begun(track, range.begin), track_begun(track, range.end), 0};
    bars.first -= bars.first > 0 && track_bar(track, bars.first - 1).end > range.begin;
    if (bars.first >= bars.end)
        return bars;
    size_t last = bars.end - 1;
    bars.covered = bar_overlap(track_bar(track, bars.first), range);
    if (last > bars.first)
        bars.covered += weight_before(track, NULL, last) - weight_before(track, NULL, bars.first + 1) +
                        bar_overlap(track_bar(track, last), range);
    return bars;
}

/* The last bar in [first, end) that has no more than `weight` before it. */
static size_t place_at(const Track *track, const Bytes *member, BarRange bars, int64_t weight)
{
    size_t low = bars.first / BARS_PER_MILESTONE;
    for (size_t high = (bars.end - 1) / BARS_PER_MILESTONE + 1; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (weight_at_milestone(track, member, middle) <= weight)
            low = middle;
        else
            high = middle;
    }
    size_t place = low * BARS_PER_MILESTONE;
    weight -= weight_at_milestone(track, member, low);
    while (place + 1 < bars.end && (weight -= weight_of(track, member, place)) >= 0)
        place++;
    return place;
}

typedef struct {
    uint32_t job;
    Nanos weight;
} Vote;

static uint32_t count_votes(const Job *jobs, const Vote *votes, size_t count)
{
    Vote winner = {NONE, -1};
    for (size_t i = 0; i < count; i++) {
        Nanos weight = 0;
        for (size_t other = i; other < count; other++)
            if (jobs[votes[other].job].context == jobs[votes[i].job].context)
                weight += votes[other].weight;
        if (weight > winner.weight)
            winner = (Vote){votes[i].job, weight};
    }
    return winner.job;
}

uint32_t track_main_job(const Track *track, const Selection *selection, BarRange bars, Interval range)
{
    /* Steps of the golden ratio, in 65536ths, fall in step with no rhythm of frames. */
    enum { GOLDEN_STEP = 40503, WHOLE = 65536 };
    const Bytes *member = &selection->member;
    int64_t start = weight_before(track, member, bars.first);
    int64_t total =
        weight_before(track, member, bars.end - 1) + weight_of(track, member, bars.end - 1) - start;
    if (total == 0 || (size_t)total == bars.end - bars.first) {
        member = NULL;
        start =
            weight_before(track, NULL, bars.first) + MAX(range.begin - track_bar(track, bars.first).begin, 0);
        total = bars.covered;
    }
    Vote votes[POLLED_BARS];
    size_t count = 0;
    if (bars.end - bars.first <= POLLED_BARS) {
        for (size_t place = bars.first; place < bars.end; place++)
            if (!member || weight_of(track, member, place))
                votes[count++] =
                    (Vote){job_of_bar(track, place), bar_overlap(track_bar(track, place), range)};
    } else {
        for (; count < POLLED_BARS; count++) {
            int64_t into = scale(total, (count + 1) * GOLDEN_STEP % WHOLE, WHOLE);
            votes[count] = (Vote){job_of_bar(track, place_at(track, member, bars, start + into)), 1};
        }
    }
    return count_votes(track->trace->jobs.items, votes, count);
}
