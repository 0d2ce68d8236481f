/* A series while it is made: its frames get their jobs, and then their intervals. */
#include "sources.h"

/* There is room for one more, which the trace may end within. */
DraftFrames open_frames(Search *search, const Int64Vec *marks, uint32_t thread)
{
    Frames *all = search->frames;
    VEC_RESERVE(all->frames, all->frames.count + marks->count + 1);
    DraftFrames frames = {all->frames.items + all->frames.count, marks->count,
                          reallocate(NULL, marks->count + 1, sizeof(Nanos)), NULL};
    for (size_t i = 0; i < frames.count; i++) {
        Nanos mark = frames.handoffs[i] = marks->items[i];
        frames.items[i] =
            (Frame){.when = {mark, mark}, .mark = mark, .gpu = UNKNOWN, .last_job = NONE, .thread = thread};
    }
    return frames;
}

FrameFacts *draft_facts(DraftFrames *frames, size_t place)
{
    if (!frames->facts) {
        frames->facts = reallocate(NULL, frames->count + 1, sizeof *frames->facts);
        for (size_t i = 0; i <= frames->count; i++)
            frames->facts[i] = no_frame_facts;
    }
    return &frames->facts[place];
}

void frame_add_job(Search *search, Frame *frame, uint32_t index)
{
    const Trace *trace = search->trace;
    uint32_t *its = &search->frames->frame_of_job.items[index];
    if (*its == NONE) {
        *its = (uint32_t)(frame - search->frames->frames.items);
        VEC_PUSH(search->dealt, index);
    }
    const Job *job = &trace->jobs.items[index];
    frame->gpu = job_has_exec(job) && (frame->jobs == 0 || known(frame->gpu))
                     ? saturating_add(MAX(frame->gpu, 0), job_exec(trace, job))
                     : UNKNOWN;
    frame->jobs++;
    bool has_end = known(job->end) && !(job->flags & JOB_LATE_END);
    Nanos last_end = frame->last_job == NONE ? -TIME_LIMIT : trace->jobs.items[frame->last_job].end;
    if (has_end && known(last_end) && job->end > last_end)
        frame->last_job = index;
}

/* Of its jobs that never end, the first is the one that it waits for. */
void draft_add_job(Search *search, DraftFrames *frames, size_t place, uint32_t index)
{
    const Trace *trace = search->trace;
    const Job *job = &trace->jobs.items[index];
    Frame *frame = &frames->items[place];
    frame_add_job(search, frame, index);
    frames->handoffs[place] = MAX(frames->handoffs[place], job_start(job));
    frame->when.end = MAX(frame->when.end, frame->last_job == index ? job->end : job_start(job));
    if (known(job->end) || !unfinished_job(search->analysis, index))
        return;
    frame->is_open = true;
    frame->when.end = trace->range.end;
    if (frame->last_job == NONE || known(trace->jobs.items[frame->last_job].end))
        frame->last_job = index;
}

uint32_t last_gpu_fence(const Client *client, Interval made)
{
    size_t before = VEC_COUNT_BELOW(client->gpu_fences, made.end);
    const Keyed *last = before ? &client->gpu_fences.items[before - 1] : NULL;
    return last && last->key >= made.begin ? last->index : NONE;
}

/* With no jobs, a frame ends with the last fence that was made for the GPU while its spans lasted. */
void add_gpu_fences(const Trace *trace, const Client *client, DraftFrames *frames)
{
    for (size_t i = 0; client->jobs.count == 0 && i < frames->count; i++) {
        Frame *frame = &frames->items[i];
        uint32_t fence = frame->is_open ? NONE : last_gpu_fence(client, frame->when);
        if (fence != NONE && trace->drawing.gpu_fences.items[fence].when.end > frame->when.end) {
            frame->when.end = trace->drawing.gpu_fences.items[fence].when.end;
            draft_facts(frames, i)->gpu_fence = fence;
        }
    }
}

FrameSeries series_of_client(const Trace *trace, const Client *client, Evidence evidence, uint32_t thread)
{
    const char *name = owner_name(trace, thread);
    return (FrameSeries){.name = name,
                         .comm = name ? name : "",
                         .tgid = thread_process(trace, thread),
                         .owner = client->owner,
                         .evidence = evidence,
                         .thread = thread,
                         .render_thread = NONE,
                         .jobs = client->jobs};
}

/* A rank's first step may begin with its file, and so just where the time between two files ends. */
static bool meets_loss(const Trace *trace, const FrameSeries *series, Interval when)
{
    return series->is_steps ? coverage_within(&trace->lost, when) > 0 : coverage_touches(&trace->lost, when);
}

/* Leaves out the frames that are withdrawn or touch lost data, and gives the rest their intervals and floors.
 */
static void chain_frames(Search *search, const DraftFrames *drafts, FrameSeries *series)
{
    const Trace *trace = search->trace;
    Frames *frames = search->frames;
    IndexVec kept_as = {0};
    Nanos last_end = UNKNOWN;
    Nanos last_latch = UNKNOWN;
    Nanos handoff = UNKNOWN;
    for (size_t i = 0; i < drafts->count; i++) {
        Frame frame = drafts->items[i];
        bool is_whole = known(frame.when.end) && !meets_loss(trace, series, frame.when);
        if (!is_whole || (known(last_end) && meets_loss(trace, series, (Interval){last_end, frame.when.end})))
            last_end = handoff = UNKNOWN;
        VEC_PUSH(kept_as, is_whole ? (uint32_t)frames->frames.count : NONE);
        if (!is_whole)
            continue;
        frame.interval = known(last_end) ? MAX(frame.when.end - last_end, 0) : UNKNOWN;
        frame.floor = known(handoff) ? MIN(handoff, frame.mark) : frame.when.begin;
        const QueuedBuffer *buffer = drafts->facts ? drafts->facts[i].buffer : NULL;
        if (buffer && buffer->is_discarded)
            frame.interval = UNKNOWN;
        else if (buffer && known(frame.interval) && known(buffer->latched) && known(last_latch))
            frame.interval = buffer->latched - last_latch;
        last_latch = !buffer ? UNKNOWN : buffer->is_discarded ? last_latch : buffer->latched;
        last_end = MAX(last_end, frame.when.end);
        handoff = drafts->handoffs[i];
        frames->frames.items[frames->frames.count++] = frame;
        if (drafts->facts)
            VEC_PUSH(series->facts, drafts->facts[i]);
    }
    VEC_EACH(const uint32_t, job, search->dealt) {
        uint32_t *frame = &frames->frame_of_job.items[*job];
        *frame = *frame - series->first < kept_as.count ? kept_as.items[*frame - series->first] : NONE;
    }
    search->dealt.count = 0;
    VEC_FREE(kept_as);
}

void add_series(Search *search, FrameSeries series, const Int64Vec *times, DraftFrames frames)
{
    enum { HEAVIEST_FRAME = 4 }; /* in targets, so that one hang does not put a series first */
    Frames *all = search->frames;
    const Display *display = choose_target(search, &series, times);
    settle_open_frames(search, &series, &frames);
    series.first = (uint32_t)all->frames.count;
    chain_frames(search, &frames, &series);
    series.count = (uint32_t)all->frames.count - series.first;
    free(frames.handoffs);
    free(frames.facts);
    set_frame_targets(display, &series, frames.items);
    uint64_t long_ones = 0;
    uint64_t pauses = 0;
    Nanos weight = 0;
    for (const Frame *frame = frames.items; frame < frames.items + series.count; frame++) {
        long_ones += interval_is_long(frame->interval, series.target);
        pauses += frame->interval > series.target + LONGEST_UNSEEN_STALL;
        Nanos work =
            known(frame->gpu) && series.evidence != EVIDENCE_SPAN && series.evidence != EVIDENCE_COMMITS
                ? frame->gpu
                : interval_length(frame->when);
        weight = saturating_add(weight, MIN(work, HEAVIEST_FRAME * series.target));
    }
    /* The user vouches for a chosen marker. A span shows when its thread is at work on a frame. */
    series.is_steady =
        series.evidence != EVIDENCE_SPAN && series.evidence != EVIDENCE_BUFFERS &&
        (search->options.marker || (long_ones * 100 <= (uint64_t)series.count * MOST_LONG_PERCENT &&
                                    pauses * STALLS_PER_PAUSE <= long_ones));
    if (series.count)
        VEC_PUSH(search->drafts, (Draft){series, series.is_iterative && search->displays.count == 0,
                                         search->options.marker ? series.count : weight});
}
