/* From marks to a series: which jobs are each frame's, when it ends, and what its target is. */
#include "sources.h"

void frame_marks_free(FrameMarks *found)
{
    VEC_FREE(found->marks);
    VEC_FREE(found->ends);
    VEC_FREE(found->render_marks);
    VEC_FREE(found->render_ends);
}

DraftFrames open_frames(Search *search, const FrameMarks *found)
{
    Frames *all = search->frames;
    VEC_RESERVE(all->frames, all->frames.count + found->marks.count);
    DraftFrames frames = {all->frames.items + all->frames.count, found->marks.count,
                          reallocate(NULL, found->marks.count, sizeof(Nanos))};
    for (size_t i = 0; i < frames.count; i++) {
        Nanos mark = found->marks.items[i];
        frames.handoffs[i] = found->ends.count ? found->ends.items[i] : mark;
        frames.items[i] = (Frame){.when = {mark, frames.handoffs[i]},
                                  .mark = mark,
                                  .gpu = UNKNOWN,
                                  .last_job = NONE,
                                  .gpu_fence = NONE};
    }
    return frames;
}

static void add_render_spans(const FrameMarks *found, Frame *frames)
{
    for (size_t i = 0; i < found->render_marks.count; i++) {
        size_t begun = VEC_COUNT_BELOW(found->marks, found->render_marks.items[i] + 1);
        Frame *frame = begun ? &frames[begun - 1] : NULL;
        Nanos end = found->render_ends.items[i];
        /* One that begins long after the frame's own span, or after another, is for something else. */
        if (!frame || !known(frame->when.end) || frame->ends_on_render_thread ||
            found->render_marks.items[i] - frame->when.end > interval_length(frame->when) + RENDER_THREAD_LAG)
            continue;
        frame->ends_on_render_thread = end > frame->when.end;
        frame->when.end = known(end) ? MAX(frame->when.end, end) : UNKNOWN;
    }
}

void frame_add_job(const Trace *trace, Frame *frame, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    frame->gpu = job_has_exec(job) && (frame->jobs == 0 || known(frame->gpu))
                     ? saturating_add(MAX(frame->gpu, 0), job_exec(trace, job))
                     : UNKNOWN;
    frame->jobs++;
    bool has_end = known(job->end) && !(job->flags & JOB_LATE_END);
    if (has_end && (frame->last_job == NONE || job->end > trace->jobs.items[frame->last_job].end))
        frame->last_job = index;
}

static void add_job(Search *search, Frame *frame, Nanos *handoff, uint32_t index)
{
    const Job *job = &search->trace->jobs.items[index];
    Nanos *end = &frame->when.end;
    frame_add_job(search->trace, frame, index);
    *handoff = MAX(*handoff, job_start(job));
    if (!known(*end) || (!known(job->end) && unfinished_job(search->analysis, index)))
        *end = UNKNOWN;
    else
        *end = MAX(*end, frame->last_job == index ? job->end : job_start(job));
}

static void add_jobs(Search *search, const FrameMarks *found, const IndexVec *jobs, DraftFrames frames)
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
        /* The render thread may still be at work on one frame when the next has begun. */
        size_t spans =
            job->thread == found->render_thread ? VEC_COUNT_BELOW(found->render_marks, start + 1) : 0;
        if (spans && start <= found->render_ends.items[spans - 1])
            place = VEC_COUNT_BELOW(found->marks, found->render_marks.items[spans - 1] + 1);
        if (place)
            add_job(search, &frames.items[place - 1], &frames.handoffs[place - 1], jobs->items[i]);
    }
}

uint32_t last_gpu_fence(const Client *client, Interval made)
{
    size_t before = VEC_COUNT_BELOW(client->gpu_fences, made.end);
    const Keyed *last = before ? &client->gpu_fences.items[before - 1] : NULL;
    return last && last->key >= made.begin ? last->index : NONE;
}

/* With no jobs, a frame ends with the last fence that was made for the GPU while its spans lasted. */
static void add_gpu_fences(const Trace *trace, const Client *client, DraftFrames *drafts)
{
    VEC_EACH(Frame, frame, *drafts) {
        uint32_t fence = known(frame->when.end) ? last_gpu_fence(client, frame->when) : NONE;
        if (fence != NONE && trace->drawing.gpu_fences.items[fence].when.end > frame->when.end) {
            frame->when.end = trace->drawing.gpu_fences.items[fence].when.end;
            frame->gpu_fence = fence;
        }
    }
}

/* With no jobs to end it, a marker's frame lasts until the next. A last frame with no span may be cut short.
 */
static void close_frames(const FrameMarks *found, bool has_jobs, DraftFrames frames)
{
    size_t last = found->marks.count - 1;
    for (size_t i = 0; found->evidence == EVIDENCE_MARKER && !has_jobs && i < last; i++)
        frames.handoffs[i] = frames.items[i].when.end = found->marks.items[i + 1];
    bool has_all_jobs = last && frames.items[last].jobs >= MAX(frames.items[last - 1].jobs, 1);
    if (found->evidence != EVIDENCE_SPAN && !has_all_jobs)
        frames.items[last].when.end = UNKNOWN;
}

/* Leaves out the frames that are unfinished or touch lost data, and gives the rest their intervals and
 * floors. */
static void chain_frames(const Trace *trace, const DraftFrames *drafts, Frames *frames)
{
    Nanos last_end = UNKNOWN;
    Nanos handoff = UNKNOWN;
    for (size_t i = 0; i < drafts->count; i++) {
        Frame frame = drafts->items[i];
        bool is_whole = known(frame.when.end) && !coverage_touches(&trace->lost, frame.when);
        if (!is_whole ||
            (known(last_end) && coverage_touches(&trace->lost, (Interval){last_end, frame.when.end})))
            last_end = handoff = UNKNOWN;
        if (!is_whole)
            continue;
        frame.interval = known(last_end) ? MAX(frame.when.end - last_end, 0) : UNKNOWN;
        frame.floor = known(handoff) ? MIN(handoff, frame.mark) : frame.mark;
        last_end = MAX(last_end, frame.when.end);
        handoff = drafts->handoffs[i];
        frames->frames.items[frames->frames.count++] = frame;
    }
}

static void set_target(const Search *search, FrameSeries *series, const Int64Vec *marks)
{
    const Display *display = best_fit(&search->displays, marks).display;
    Nanos given = search->options.target;
    series->period = cadence_of(marks).period;
    series->target_kind = given ? TARGET_GIVEN : display ? TARGET_DISPLAY : TARGET_MEDIAN;
    series->target = given ? given : display ? display->period : MAX(series->period, 1);
    Nanos refresh = MAX(given, display ? display->period : SLOWEST_USUAL_REFRESH);
    series->is_slow =
        series->evidence == EVIDENCE_RHYTHM && series->period > scale(refresh, SLOW_SERIES_PERCENT, 100);
}

void add_series(Search *search, FrameSeries series, const Int64Vec *marks, DraftFrames frames)
{
    enum { HEAVIEST_FRAME = 4 }; /* in targets, so that one hang does not put a series first */
    Frames *all = search->frames;
    set_target(search, &series, marks);
    series.first = (uint32_t)all->frames.count;
    chain_frames(search->trace, &frames, all);
    series.count = (uint32_t)all->frames.count - series.first;
    free(frames.handoffs);
    uint64_t long_ones = 0;
    uint64_t pauses = 0;
    Nanos weight = 0;
    for (size_t i = series.first; i < all->frames.count; i++) {
        const Frame *frame = &all->frames.items[i];
        long_ones += interval_is_long(frame->interval, series.target);
        pauses += frame->interval > series.target + LONGEST_UNSEEN_STALL;
        Nanos work =
            known(frame->gpu) && series.evidence != EVIDENCE_SPAN ? frame->gpu : interval_length(frame->when);
        weight = saturating_add(weight, MIN(work, HEAVIEST_FRAME * series.target));
    }
    /* The user vouches for a chosen marker. */
    series.is_steady =
        search->options.marker || (long_ones * 100 <= (uint64_t)series.count * MOST_LONG_PERCENT &&
                                   pauses * STALLS_PER_PAUSE <= long_ones);
    if (series.count)
        VEC_PUSH(search->drafts, (Draft){series, search->options.marker ? series.count : weight});
}

bool add_client_series(Search *search, const Client *client, FrameMarks found)
{
    bool has_marks = found.marks.count > 0;
    if (has_marks) {
        const char *name = owner_name(search->trace, found.thread);
        DraftFrames frames = open_frames(search, &found);
        add_render_spans(&found, frames.items);
        add_jobs(search, &found, &client->jobs, frames);
        if (client->jobs.count == 0 && found.evidence == EVIDENCE_SPAN)
            add_gpu_fences(search->trace, client, &frames);
        close_frames(&found, client->jobs.count > 0, frames);
        add_series(search,
                   (FrameSeries){.name = name ? name : found.source,
                                 .source = found.source,
                                 .comm = name ? name : "",
                                 .tgid = thread_process(search->trace, found.thread),
                                 .owner = client->owner,
                                 .evidence = found.evidence,
                                 .thread = found.thread,
                                 .render_thread = found.render_thread,
                                 .jobs = client->jobs},
                   &found.marks, frames);
    }
    frame_marks_free(&found);
    return has_marks;
}
