/* How far a cut must reach beyond its range for the jobs and the late frames within it to be whole. */
#include "gpugantt/analysis/cut.h"

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/frame_rows.h"

/* Of its silence, so that a job that hangs is still seen to. */
#define HANG_SHOWN (2 * SECOND)
/* A series is known by several frames, and a hang by a job that did end. They are kept if they are this near.
 */
#define NEAREST_PEERS SECOND
enum { PEER_FRAMES = 8 };

static Interval with_end(Interval when)
{
    return (Interval){when.begin, when.end + 1};
}

static Interval reach_of_unfinished(Analysis *analysis, uint32_t index)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    const UnfinishedJob *unfinished = unfinished_job(analysis, index);
    Interval reach = with_end(job_life(job));
    if (!unfinished->hangs)
        return reach;
    reach.end = unfinished_since(trace, unfinished) + HANG_SHOWN;
    for (const Job *peer = job;
         peer-- > trace->jobs.items && job_life(peer).begin >= reach.begin - NEAREST_PEERS;)
        if (peer->block == job->block && peer->context == job->context && known(peer->end))
            return interval_hull(reach, job_life(peer));
    return reach;
}

static Interval reach_of_late_frame(const Frames *frames, uint32_t index)
{
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    Interval reach = {MIN(frame->floor, frame->when.begin), frame->when.end + 1};
    /* One that never ends is cut once it is plainly late. */
    if (frame->is_open)
        reach.end = MIN(reach.end, frame->mark + HANG_SHOWN);
    Interval near = {reach.begin - NEAREST_PEERS, reach.end + NEAREST_PEERS};
    uint32_t first = index - MIN(index - series->first, PEER_FRAMES);
    for (uint32_t i = first; !frame_facts(frames, frame)->reported &&
                             i < MIN(first + PEER_FRAMES + 2, series->first + series->count);
         i++) {
        Interval peer = with_end(frames->frames.items[i].when);
        if (peer.begin >= near.begin && peer.end <= near.end)
            reach = interval_hull(reach, peer);
    }
    return reach;
}

static Interval reach_of(Analysis *analysis, Interval range, uint64_t *jobs)
{
    const Trace *trace = analysis->trace;
    Interval reach = range;
    for (uint32_t i = 0; i < trace->jobs.count; i++)
        if (row_is_in_range(job_rows(analysis), i, range)) {
            reach =
                interval_hull(reach, unfinished_job(analysis, i) ? reach_of_unfinished(analysis, i)
                                                                 : with_end(job_life(&trace->jobs.items[i])));
            ++*jobs;
        }
    const Frames *frames = analysis_frames(analysis);
    for (uint32_t i = 0; i < frames->frames.count; i++)
        if (frames->frames.items[i].late && row_is_in_range(frame_rows(analysis), i, range))
            reach = interval_hull(reach, reach_of_late_frame(frames, i));
    return reach;
}

static bool cut_loaded(const Recording *from, Interval range, LoadOptions *options, Output *output,
                       Cut *result, Error *error)
{
    const Trace *trace = &from->trace;
    Analysis *analysis = analysis_new(trace);
    *result = (Cut){.may_lack = trace->lacks_surroundings};
    Interval reach = capture_cut_clips(from->capture) ? range : reach_of(analysis, range, &result->jobs);
    analysis_free(analysis);
    options->with_states = false;
    return recording_cut(from, reach, options, output, result, error);
}

bool cut_range(const Recording *from, Interval range, const LoadOptions *options, Output *output, Cut *result,
               Error *error)
{
    Interval whole = from->trace.whole;
    if (!capture_check_cut(from->capture, error))
        return false;
    if (range.begin > whole.end)
        return FAIL(error, "%s: the range is past the end of the trace, which lasts %s s",
                    capture_name(from->capture), seconds_label(interval_length(whole), 3).text);
    range = interval_overlap(range, (Interval){-TIME_LIMIT, TIME_LIMIT});
    LoadOptions plain = {.capture = options->capture,
                         .clock_offset = options->clock_offset,
                         .needs_whole = true,
                         .with_states = true};
    if (!from->trace.lacks_surroundings)
        return cut_loaded(from, range, &plain, output, result, error);
    Recording *loaded = recording_load_window(from, range, &plain, error);
    bool written = loaded && cut_loaded(loaded, range, &plain, output, result, error);
    recording_free(loaded);
    return written;
}
