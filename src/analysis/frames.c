#include "gpugantt/frames.h"

#include "gpugantt/sort.h"
#include "gpugantt/stats.h"

static void add_starts(const Trace *trace, const Lane *lane, Pattern *marker, Map *verdicts, Int64Vec *starts)
{
    bool whole_lane = !marker || (lane->unit && pattern_matches(marker, lane_label(trace, lane)));
    VEC_EACH(const Mark, mark, lane->marks) {
        uint32_t *verdict =
            whole_lane || lane->unit ? NULL : map_slot(verdicts, key_of_address(mark->label), 0);
        if (verdict && *verdict == NONE)
            *verdict = pattern_matches(marker, mark->label);
        if (whole_lane || (verdict && *verdict))
            VEC_PUSH(*starts, mark->begin);
    }
}

/* Frames are one lane's: the markers of two applications do not interleave into frames. */
static const Lane *find_starts(const Trace *trace, Pattern *marker, Int64Vec *starts)
{
    const Lane *best = NULL;
    Map verdicts = {0};
    VEC_EACH(const Lane, lane, trace->lanes) {
        Int64Vec found = {0};
        if (lane->kind == (marker ? LANE_MARKER : LANE_VBLANK))
            add_starts(trace, lane, marker, &verdicts, &found);
        if (found.count > MAX(starts->count, 1)) {
            Int64Vec fewer = *starts;
            *starts = found;
            found = fewer;
            best = lane;
        }
        VEC_FREE(found);
    }
    map_free(&verdicts);
    return best;
}

static bool enqueues_jobs(const Trace *trace, int32_t pid)
{
    VEC_EACH(const Job, job, trace->jobs)
        if (job->thread != NONE && trace->threads.items[job->thread].pid == pid)
            return true;
    return false;
}

/* A marker's frames hold its own thread's jobs, if that thread has any; other frames hold everyone's. */
static void add_jobs(const Selection *selection, const Lane *lane, Frames *frames)
{
    const Trace *trace = selection->analysis->trace;
    int32_t pid = lane->thread == NONE ? NO_PID : trace->threads.items[lane->thread].pid;
    if (!frames->frames.items)
        return;
    bool own_only = enqueues_jobs(trace, pid);
    VEC_EACH(const uint32_t, index, selection->jobs) {
        const Job *job = &trace->jobs.items[*index];
        Nanos start = job_start(job);
        size_t begun = known(start) ? VEC_COUNT_BELOW(frames->frames, start + 1) : 0;
        if (begun == 0 || start >= frames->frames.items[begun - 1].when.end ||
            (own_only && (job->thread == NONE || trace->threads.items[job->thread].pid != pid)))
            continue;
        Frame *frame = &frames->frames.items[begun - 1];
        frame->jobs++;
        if (!(job->flags & (JOB_LATE_END | JOB_LOSS)) && elapsed(frame->when.begin, job->end) > frame->done) {
            frame->done = job->end - frame->when.begin;
            frame->last_job = *index;
        }
    }
}

/* Late is half a period longer than usual: the frame itself, or its jobs if they also overran a period. */
static void judge(Frames *frames)
{
    VEC_EACH(const Frame, frame, frames->frames) {
        VEC_PUSH(frames->lengths, interval_length(frame->when));
        if (known(frame->done))
            VEC_PUSH(frames->done_times, frame->done);
    }
    sort_values(frames->lengths.items, frames->lengths.count);
    sort_values(frames->done_times.items, frames->done_times.count);
    Nanos period = sorted_percentile(&frames->lengths, 50 * PERCENT);
    Nanos usually_done = sorted_percentile(&frames->done_times, 50 * PERCENT);
    VEC_EACH(Frame, frame, frames->frames) {
        frame->late = interval_length(frame->when) - period > period / 2 ||
                      (frame->done > period && frame->done - usually_done > period / 2);
        frames->late += frame->late;
    }
}

Frames find_frames(const Selection *selection, Pattern *marker)
{
    const Trace *trace = selection->analysis->trace;
    Frames frames = {0};
    Int64Vec starts = {0};
    const Lane *lane = find_starts(trace, marker, &starts);
    if (!lane)
        return frames;
    frames.source = lane_label(trace, lane);
    for (size_t i = 1; i < starts.count; i++) {
        Interval when = {starts.items[i - 1], starts.items[i]};
        if (when.begin >= selection->range.begin && when.begin < selection->range.end &&
            !coverage_touches(&trace->lost, when))
            VEC_PUSH(frames.frames, (Frame){.when = when, .done = UNKNOWN, .last_job = NONE});
    }
    VEC_FREE(starts);
    add_jobs(selection, lane, &frames);
    judge(&frames);
    return frames;
}

void frames_free(Frames *frames)
{
    VEC_FREE(frames->frames);
    VEC_FREE(frames->lengths);
    VEC_FREE(frames->done_times);
}
