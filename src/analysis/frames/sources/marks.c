/* From marks to frames: which render span and which jobs are each one's, and when it ends. */
#include "sources.h"

#include "gpugantt/analysis/stats.h"

void frame_marks_free(FrameMarks *found)
{
    VEC_FREE(found->marks);
    VEC_FREE(found->spans);
    VEC_FREE(found->render);
}

void take_marks_of_spans(FrameMarks *found)
{
    found->marks.count = 0;
    VEC_RESERVE(found->marks, found->spans.count);
    VEC_EACH(const MarkedSpan, span, found->spans)
        VEC_PUSH(found->marks, span->when.begin);
}

/*
 * Work that another thread does for the frames is done in their order, and may begin after later frames have.
 * So a frame with less than usual takes the next work, if a frame soon after has that much too much. Returns,
 * for each frame, how much work is its own or an earlier frame's.
 */
static Int64Vec deal_out(const Int64Vec *marks, const Int64Vec *starts)
{
    Int64Vec dealt = {0};
    Int64Vec counts = {0};
    for (size_t i = 0; i < marks->count; i++) {
        VEC_PUSH(dealt, (int64_t)(i + 1 < marks->count ? VEC_COUNT_BELOW(*starts, marks->items[i + 1])
                                                       : starts->count));
        VEC_PUSH(counts, dealt.items[i] - (i ? dealt.items[i - 1] : 0));
    }
    int64_t usual = unsorted_percentile(&counts, 50 * PERCENT);
    VEC_FREE(counts);
    for (size_t i = 1; i < dealt.count; i++) {
        int64_t whole = dealt.items[i - 1] + usual;
        for (size_t later = i + 1;
             dealt.items[i] < whole && later < MIN(i + DEEPEST_BACKLOG + 1, dealt.count); later++)
            if (dealt.items[later] >= whole + (int64_t)(later - i) * usual)
                dealt.items[i] = whole;
        dealt.items[i] = MAX(dealt.items[i], dealt.items[i - 1]);
    }
    return dealt;
}

/* Returns each render span's frame, or NONE. */
static IndexVec add_render_spans(const FrameMarks *found, bool has_jobs, Frame *frames)
{
    Int64Vec starts = {0};
    IndexVec places = {0};
    VEC_EACH(const MarkedSpan, span, found->render)
        VEC_PUSH(starts, span->when.begin);
    Int64Vec dealt = starts.count ? deal_out(&found->marks, &starts) : (Int64Vec){0};
    uint32_t last = NONE;
    for (size_t i = 0; i < starts.count; i++) {
        const MarkedSpan *span = &found->render.items[i];
        uint32_t place = (uint32_t)VEC_COUNT_BELOW(dealt, (int64_t)i + 1);
        Frame *frame = &frames[place];
        /* With no job to vouch for it, one that begins long after the frame's own span is for something else.
         */
        bool is_part = span->when.begin >= frame->mark &&
                       (has_jobs || (place != last && span->when.begin - frame->when.end <=
                                                          interval_length(frame->when) + RENDER_THREAD_LAG));
        VEC_PUSH(places, is_part ? place : NONE);
        if (!is_part)
            continue;
        last = place;
        frame->thread =
            span->when.end > frame->when.end || span->is_unfinished ? span->thread : frame->thread;
        frame->when.end = MAX(frame->when.end, span->when.end);
        frame->is_open |= span->is_unfinished;
    }
    VEC_FREE(starts);
    VEC_FREE(dealt);
    return places;
}

/* Most of its jobs come from a thread that marks no frames. */
static bool submits_elsewhere(const Trace *trace, const FrameMarks *found, const IndexVec *jobs)
{
    size_t step = jobs->count / BASELINE_PEERS + 1;
    size_t elsewhere = 0;
    for (size_t i = 0; found->spans.count && i < jobs->count; i += step) {
        const Job *job = &trace->jobs.items[jobs->items[i]];
        size_t begun = VEC_COUNT_BELOW(found->marks, job_start(job) + 1);
        elsewhere += begun && thread_of_job(trace, job) != found->spans.items[begun - 1].thread ? step : 0;
    }
    return 2 * elsewhere > jobs->count;
}

static void add_jobs(Search *search, const FrameMarks *found, const IndexVec *jobs,
                     const IndexVec *render_places, DraftFrames *frames)
{
    const Trace *trace = search->trace;
    Int64Vec starts = {0};
    for (size_t i = submits_elsewhere(trace, found, jobs) ? 0 : jobs->count; i < jobs->count; i++)
        VEC_PUSH(starts, job_start(&trace->jobs.items[jobs->items[i]]));
    Int64Vec dealt = starts.count ? deal_out(&found->marks, &starts) : (Int64Vec){0};
    size_t begun = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        job_prefetch(&trace->jobs.items[jobs->items[MIN(i + JOBS_AHEAD, jobs->count - 1)]]);
        const Job *job = &trace->jobs.items[jobs->items[i]];
        Nanos start = job_start(job);
        while (begun < found->marks.count && found->marks.items[begun] <= start)
            begun++;
        size_t spans = VEC_COUNT_BELOW(found->render, start + 1);
        const MarkedSpan *render = spans ? &found->render.items[spans - 1] : NULL;
        uint32_t place = render && job->thread == render->thread && start <= render->when.end
                             ? render_places->items[spans - 1]
                         : begun == 0  ? NONE
                         : dealt.count ? (uint32_t)VEC_COUNT_BELOW(dealt, (int64_t)i + 1)
                                       : (uint32_t)begun - 1;
        if (place == NONE)
            continue;
        if (found->spans.count == 0)
            frames->items[place].thread = thread_of_job(trace, job);
        draft_add_job(search, frames, place, jobs->items[i]);
    }
    VEC_FREE(starts);
    VEC_FREE(dealt);
}

/* With no jobs to end it, a marker's frame lasts until the next. A last frame with too few jobs may be cut
 * short. */
static void close_frames(const FrameMarks *found, bool has_jobs, DraftFrames frames)
{
    size_t last = found->marks.count - 1;
    for (size_t i = 0; found->evidence == EVIDENCE_MARKER && !has_jobs && i < last; i++)
        frames.handoffs[i] = frames.items[i].when.end = found->marks.items[i + 1];
    bool has_all_jobs = last && frames.items[last].jobs >= MAX(frames.items[last - 1].jobs, 1);
    if (found->evidence != EVIDENCE_SPAN && !has_all_jobs && !frames.items[last].is_open)
        frames.items[last].when.end = UNKNOWN;
}

/* A frame is in the first commit that its process hands over once it has submitted its work. */
static void add_presentations(Search *search, const Client *client, DraftFrames *frames)
{
    const Commit *commits = search->frames->commits.items;
    const Handovers *handovers = &client->handovers;
    if (handovers->count == 0 ||
        commits[handovers->items[0].commit].flips != commits[VEC_LAST(*handovers).commit].flips)
        return;
    for (size_t i = 0; i < frames->count; i++) {
        const Frame *frame = &frames->items[i];
        Nanos submitted =
            frame->last_job == NONE ? frame->mark : job_start(&search->trace->jobs.items[frame->last_job]);
        size_t next = VEC_COUNT_BELOW(*handovers, submitted);
        Nanos latest = i + 1 < frames->count ? MAX(frame->when.end, frame[1].mark) : TIME_LIMIT;
        if (next < handovers->count && handovers->items[next].time <= latest && !frame->is_open &&
            commits[handovers->items[next].commit].flip >= frame->when.end)
            draft_facts(frames, i)->presented = commits[handovers->items[next].commit].flip;
    }
}

static DraftFrames frames_of_marks(Search *search, const Client *client, const IndexVec *jobs,
                                   const FrameMarks *found)
{
    DraftFrames frames = open_frames(search, &found->marks, found->thread);
    for (size_t i = 0; i < found->spans.count; i++) {
        frames.handoffs[i] = frames.items[i].when.end = found->spans.items[i].when.end;
        frames.items[i].thread = found->spans.items[i].thread;
        frames.items[i].is_open = found->spans.items[i].is_unfinished;
    }
    IndexVec render_places = add_render_spans(found, jobs->count > 0, frames.items);
    add_jobs(search, found, jobs, &render_places, &frames);
    VEC_FREE(render_places);
    if (found->evidence == EVIDENCE_SPAN)
        add_gpu_fences(search->trace, client, &frames);
    close_frames(found, jobs->count > 0, frames);
    add_presentations(search, client, &frames);
    return frames;
}

bool add_client_series(Search *search, const Client *client, const IndexVec *jobs, FrameMarks found)
{
    bool has_marks = found.marks.count > 0;
    if (has_marks) {
        FrameSeries series = series_of_client(search->trace, client, found.evidence, found.thread);
        series.name = !series.name ? (found.output && *found.output ? found.output : found.source)
                      : found.output
                          ? intern_format(search->trace->strings, "%s: %s", series.name, found.output)
                          : series.name;
        series.source = found.source;
        series.render_thread = found.render.count ? found.render.items[0].thread : NONE;
        series.is_slow = found.is_irregular;
        add_series(search, series, &found.marks, frames_of_marks(search, client, jobs, &found));
    }
    frame_marks_free(&found);
    return has_marks;
}
