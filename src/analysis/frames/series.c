/* From evidence to series: which jobs are each frame's, when it ends, and what its target is. */
#include "finding.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <inttypes.h>

/* A steady series has few long intervals, and hardly any of those are so long that they must be pauses. */
enum { MOST_LONG_PERCENT = 12, STALLS_PER_PAUSE = 12 };
enum { LATE_FRAME_WEIGHT = 8 };

/* Its `first` is where its frames stand among all that were found. */
typedef struct {
    FrameSeries series;
    Nanos weight; /* how much work it is, or with a chosen marker how many frames */
} Draft;

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    Displays displays;
    Frames *frames;
    VEC(Draft) drafts;
} Search;

/* Until a series is complete, a frame's `floor` holds its own handoff, and an UNKNOWN end withdraws it. */
static Frame *open_frames(Search *search, const FrameMarks *found)
{
    size_t first = search->frames->frames.count;
    VEC_RESERVE(search->frames->frames, first + found->marks.count);
    for (size_t i = 0; i < found->marks.count; i++) {
        Nanos mark = found->marks.items[i];
        Nanos end = found->ends.count ? found->ends.items[i] : mark;
        VEC_PUSH(search->frames->frames, (Frame){.when = {mark, end},
                                                 .mark = mark,
                                                 .floor = end,
                                                 .gpu = UNKNOWN,
                                                 .last_job = NONE,
                                                 .blame = NONE});
    }
    return &search->frames->frames.items[first];
}

static void add_companion_spans(const FrameMarks *found, Frame *frames)
{
    for (size_t i = 0; i < found->companion_marks.count; i++) {
        size_t begun = VEC_COUNT_BELOW(found->marks, found->companion_marks.items[i] + 1);
        Frame *frame = begun ? &frames[begun - 1] : NULL;
        Nanos end = found->companion_ends.items[i];
        /* One that begins long after the frame's own span, or after another, is for something else. */
        if (!frame || !known(frame->when.end) || frame->ends_on_companion ||
            found->companion_marks.items[i] - frame->when.end >
                interval_length(frame->when) + 4 * MILLISECOND)
            continue;
        frame->ends_on_companion = end > frame->when.end;
        frame->when.end = known(end) ? MAX(frame->when.end, end) : UNKNOWN;
    }
}

static void add_job(Search *search, Frame *frame, uint32_t index)
{
    const Job *job = &search->trace->jobs.items[index];
    frame_count_job(search->trace, frame, job);
    frame->floor = MAX(frame->floor, job_start(job));
    if (!known(frame->when.end) || (!known(job->end) && unfinished_job(search->analysis, index))) {
        frame->when.end = UNKNOWN;
        return;
    }
    bool has_end = known(job->end) && !(job->flags & JOB_LATE_END);
    if (has_end && (frame->last_job == NONE || job->end > search->trace->jobs.items[frame->last_job].end))
        frame->last_job = index;
    frame->when.end = MAX(frame->when.end, has_end ? job->end : job_start(job));
}

static void add_jobs(Search *search, const FrameMarks *found, const IndexVec *jobs, Frame *frames)
{
    enum { JOBS_AHEAD = 16 };
    size_t begun = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        __builtin_prefetch(&search->trace->jobs.items[jobs->items[MIN(i + JOBS_AHEAD, jobs->count - 1)]].end);
        const Job *job = &search->trace->jobs.items[jobs->items[i]];
        Nanos start = job_start(job);
        while (begun < found->marks.count && found->marks.items[begun] <= start)
            begun++;
        size_t place = begun;
        /* The companion may still be at work on one frame when the next has begun. */
        size_t spans =
            job->thread == found->companion ? VEC_COUNT_BELOW(found->companion_marks, start + 1) : 0;
        if (spans && start <= found->companion_ends.items[spans - 1])
            place = VEC_COUNT_BELOW(found->marks, found->companion_marks.items[spans - 1] + 1);
        if (place)
            add_job(search, &frames[place - 1], jobs->items[i]);
    }
}

/* With no jobs to end it, a marker's frame lasts until the next. The last of any that has no span may be cut
 * short. */
static void close_frames(const FrameMarks *found, bool has_jobs, Frame *frames)
{
    size_t count = found->marks.count;
    for (size_t i = 0; found->evidence == EVIDENCE_MARKER && !has_jobs && i + 1 < count; i++)
        frames[i].floor = frames[i].when.end = found->marks.items[i + 1];
    bool is_one_job = count > 1 && frames[count - 1].jobs && frames[count - 1].jobs >= frames[count - 2].jobs;
    if (found->evidence != EVIDENCE_SPAN && !is_one_job)
        frames[count - 1].when.end = UNKNOWN;
}

/* Drops the frames that are unfinished or touch lost data, and gives the rest their intervals and floors. */
static void chain_frames(Search *search, FrameSeries *series)
{
    const Trace *trace = search->trace;
    Frames *frames = search->frames;
    size_t kept = series->first;
    Nanos last_end = UNKNOWN;
    Nanos handoff = UNKNOWN;
    for (size_t i = series->first; i < frames->frames.count; i++) {
        Frame frame = frames->frames.items[i];
        Nanos own_handoff = frame.floor;
        bool is_whole = known(frame.when.end) && !coverage_touches(&trace->lost, frame.when);
        if (!is_whole ||
            (known(last_end) && coverage_touches(&trace->lost, (Interval){last_end, frame.when.end})))
            last_end = handoff = UNKNOWN;
        if (!is_whole)
            continue;
        frame.interval = known(last_end) ? MAX(frame.when.end - last_end, 0) : UNKNOWN;
        frame.floor = known(handoff) ? MIN(handoff, frame.mark) : frame.mark;
        last_end = MAX(last_end, frame.when.end);
        handoff = own_handoff;
        frames->frames.items[kept++] = frame;
    }
    frames->frames.count = kept;
    series->count = (uint32_t)(kept - series->first);
}

static void set_target(Search *search, FrameSeries *series, const Display *display)
{
    Nanos given = search->analysis->frame_options.target;
    series->target_kind = given ? TARGET_GIVEN : display ? TARGET_DISPLAY : TARGET_MEDIAN;
    series->target = given ? given : display ? display->period : MAX(series->period, 1);
    Nanos refresh = MAX(given, display ? display->period : 20 * MILLISECOND);
    series->is_slow = series->evidence == EVIDENCE_RHYTHM && series->period > scale(refresh, 5, 2);
    series->is_minor = series->is_slow;
}

static void add_draft(Search *search, FrameSeries series)
{
    chain_frames(search, &series);
    size_t long_ones = 0;
    size_t pauses = 0;
    Nanos weight = 0;
    for (const Frame *frame = &search->frames->frames.items[series.first];
         frame < &search->frames->frames.items[series.first + series.count]; frame++) {
        long_ones += frame->interval > series.target + series.target / 2;
        pauses += frame->interval > series.target + LONGEST_UNSEEN_STALL;
        Nanos work =
            known(frame->gpu) && series.evidence != EVIDENCE_SPAN ? frame->gpu : interval_length(frame->when);
        weight = saturating_add(weight, MIN(work, 4 * series.target));
    }
    series.is_steady = (uint64_t)long_ones * 100 <= (uint64_t)series.count * MOST_LONG_PERCENT &&
                       (uint64_t)pauses * STALLS_PER_PAUSE <= long_ones;
    series.is_steady |= search->analysis->frame_options.marker != NULL; /* the user vouches for it */
    if (series.count) {
        VEC_PUSH(search->drafts,
                 (Draft){series, search->analysis->frame_options.marker ? series.count : weight});
        return;
    }
    search->frames->frames.count = series.first;
    VEC_FREE(series.jobs);
    VEC_FREE(series.gpu_fences);
}

static FrameMarks find_frame_marks(Search *search, const Client *client)
{
    Pattern *marker = search->analysis->frame_options.marker;
    if (marker)
        return find_matching(search->trace, client, marker);
    if (!may_draw(search->trace, client))
        return (FrameMarks){0};
    FrameMarks found = find_marked(search->trace, client, &search->displays);
    return found.marks.count ? found : find_submitted(search->trace, client, &search->displays);
}

/* With no jobs, a frame ends with the last fence that was made for the GPU while its spans lasted. */
static void add_gpu_fences(const GpuFences *fences, Frame *frames, size_t count)
{
    for (Frame *frame = frames; fences->count && frame < frames + count; frame++) {
        const GpuFence *fence = known(frame->when.end) ? last_gpu_fence(fences, frame->when) : NULL;
        frame->ends_on_fence = fence && fence->when.end > frame->when.end;
        if (fence && frame->ends_on_fence)
            frame->when.end = fence->when.end;
    }
}

/* The compositor's frames are long by design, so it leads only by being late. */
static void add_reported(Search *search, const Client *client)
{
    SeriesList found = find_reported(search->analysis, search->frames, client);
    VEC_EACH(FrameSeries, series, found) {
        Nanos weight = 0;
        for (uint32_t i = series->first; i < series->first + series->count; i++) {
            const Frame *frame = &search->frames->frames.items[i];
            if (frame->late || !series->is_compositor)
                weight = saturating_add(weight,
                                        interval_length(frame->when) / (frame->late ? 1 : LATE_FRAME_WEIGHT));
        }
        VEC_PUSH(search->drafts, (Draft){*series, weight});
    }
    VEC_FREE(found);
}

/* Takes the client's jobs. */
static void add_client(Search *search, Client *client)
{
    FrameMarks found = find_frame_marks(search, client);
    if (found.marks.count) {
        const char *name = owner_name(search->analysis, found.thread);
        FrameSeries series = {.name = name ? name : found.source,
                              .source = found.source,
                              .comm = name ? name : "",
                              .tgid = thread_process(search->trace, found.thread),
                              .owner = client->owner,
                              .evidence = found.evidence,
                              .thread = found.thread,
                              .companion = found.companion,
                              .first = (uint32_t)search->frames->frames.count,
                              .period = cadence_of(&found.marks).period,
                              .jobs = client->jobs};
        client->jobs = (IndexVec){0};
        set_target(search, &series, best_fit(&search->displays, &found.marks).display);
        Frame *frames = open_frames(search, &found);
        add_companion_spans(&found, frames);
        add_jobs(search, &found, &series.jobs, frames);
        if (series.jobs.count == 0 && found.evidence == EVIDENCE_SPAN)
            series.gpu_fences = find_gpu_fences(search->trace, client);
        add_gpu_fences(&series.gpu_fences, frames, found.marks.count);
        close_frames(&found, series.jobs.count > 0, frames);
        add_draft(search, series);
    }
    frame_marks_free(&found);
}

/* A flip shows what the last job to end before it drew, if one ended since the flip before. */
static void add_flipped_jobs(Search *search, const Lane *lane, Frame *frames)
{
    const Trace *trace = search->trace;
    size_t count = lane->marks.count - 1;
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        size_t before = known(job_duration(job)) && !(job->flags & JOB_LATE_END)
                            ? VEC_COUNT_BELOW(lane->marks, job->end)
                            : 0;
        if (before == 0 || before > count || job_is_non_rendering(trace, job))
            continue;
        Frame *frame = &frames[before - 1];
        frame_count_job(trace, frame, job);
        if (frame->last_job == NONE || job->end > trace->jobs.items[frame->last_job].end) {
            frame->last_job = i;
            frame->mark = frame->when.begin = job_start(job);
        }
    }
}

static void add_display(Search *search, const Lane *lane, Evidence evidence)
{
    FrameMarks found = {.evidence = evidence};
    VEC_EACH(const Mark, mark, lane->marks)
        VEC_PUSH(found.marks, mark->begin);
    FrameSeries series = {.name = lane->name,
                          .source = lane->name,
                          .comm = "",
                          .tgid = NO_PID,
                          .owner = NO_OWNER,
                          .evidence = evidence,
                          .thread = NONE,
                          .companion = NONE,
                          .first = (uint32_t)search->frames->frames.count,
                          .period = cadence_of(&found.marks).period};
    set_target(search, &series, best_fit(&search->displays, &found.marks).display);
    Frame *frames = open_frames(search, &found);
    search->frames->frames.count--;
    for (size_t i = 0; i + 1 < lane->marks.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        bool is_unlogged = evidence == EVIDENCE_VBLANKS && periods_between(mark, mark + 1) > 1;
        frames[i].floor = mark[1].begin;
        frames[i].when.end = is_unlogged ? UNKNOWN : mark[1].begin;
    }
    if (evidence == EVIDENCE_FLIPS)
        add_flipped_jobs(search, lane, frames);
    add_draft(search, series);
    frame_marks_free(&found);
}

static int compare_drafts(const void *a, const void *b)
{
    const Draft *left = a;
    const Draft *right = b;
    int order = COMPARE(left->series.is_slow, right->series.is_slow);
    order = order ? order : COMPARE(left->series.owner == NO_OWNER, right->series.owner == NO_OWNER);
    order = order ? order : COMPARE(right->weight, left->weight);
    return order ? order : COMPARE(left->series.first, right->series.first);
}

static void name_series(const Trace *trace, Frames *frames)
{
    Map uses = {0};
    VEC_EACH(const FrameSeries, series, frames->series) {
        uint32_t *count = map_slot(&uses, key_of_address(series->name), 0);
        *count = *count == NONE ? 1 : *count + 1;
    }
    VEC_EACH(FrameSeries, series, frames->series)
        if (map_get(&uses, key_of_address(series->name), 0) > 1 && series->thread != NONE)
            series->name = intern_format(trace->strings, "%s (%" PRId32 ")", series->name,
                                         series->tgid == NO_PID ? trace->threads.items[series->thread].pid
                                                                : series->tgid);
    map_free(&uses);
}

void find_series(Analysis *analysis, Frames *frames)
{
    const Trace *trace = analysis->trace;
    Search search = {
        .analysis = analysis, .trace = trace, .displays = find_displays(trace), .frames = frames};
    Clients clients = find_clients(trace);
    VEC_EACH(Client, client, clients) {
        if (client->reported.count && !analysis->frame_options.marker)
            add_reported(&search, client);
        else
            add_client(&search, client);
        VEC_FREE(client->reported);
        VEC_FREE(client->gpu_fences);
        VEC_FREE(client->jobs);
        VEC_FREE(client->lanes);
    }
    VEC_FREE(clients);
    VEC_EACH(const Lane, lane, trace->lanes)
        if (lane->kind == LANE_FLIP && lane->marks.count > 2 && !analysis->frame_options.marker)
            add_display(&search, lane, EVIDENCE_FLIPS);
    const Display *clock = search.displays.items;
    if (search.drafts.count == 0 && search.displays.count && clock->lane->kind == LANE_VBLANK &&
        !analysis->frame_options.marker)
        add_display(&search, clock->lane, EVIDENCE_VBLANKS);

    VEC_SORT(search.drafts, compare_drafts);
    VEC_EACH(const Draft, draft, search.drafts) {
        for (uint32_t i = 0; i < draft->series.count; i++)
            frames->frames.items[draft->series.first + i].series = (uint32_t)frames->series.count;
        VEC_PUSH(frames->series, draft->series);
    }
    name_series(trace, frames);
    VEC_FREE(search.drafts);
    VEC_FREE(search.displays);
}
