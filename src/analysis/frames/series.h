/* The stages that make a trace's frames: sources/ find them, lateness.c judges them, and blame.c says why. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SERIES_H
#define GPUGANTT_ANALYSIS_FRAMES_SERIES_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/thresholds.h"

/* The frames are not yet told which series they are of. */
void find_series(Analysis *analysis, FrameOptions options, Frames *frames);
/* Since when it has had no sleep but a stop, if that lasts from its due time to the trace's end; else
 * UNKNOWN. */
Nanos stuck_since(const Trace *trace, LastRun run);
void learn_numbering(const Trace *trace, const Frames *frames, FrameSeries *series);
void learn_habits(Analysis *analysis, const Frames *frames, FrameSeries *series);
/* Finds which are late; and with `blames`, where each begins and who is to blame. */
void judge_frames(Analysis *analysis, Frames *frames, const FrameSeries *series, bool blames);
void judge_steps(Frames *frames, FrameSeries *series); /* in place of the last two */
void find_absorbed(Frames *frames, const FrameSeries *series);
/* Once all are judged: each frame is tied to the compositor's that showed it, */
void link_presentations(Frames *frames);
/* and a display's frame is late for the late frame that it waited for. */
void pass_on_lateness(const Trace *trace, Frames *frames);

/* Only a frame with such an interval can be late, or follow a pause. */
static inline bool interval_is_long(Nanos interval, Nanos target)
{
    return interval > scale(target, LONG_INTERVAL_PERCENT, 100);
}

/* Two counts that may be of the same frames. */
static inline bool are_alike(size_t a, size_t b)
{
    return (uint64_t)MIN(a, b) * 100 >= (uint64_t)MAX(a, b) * ALIKE_PERCENT;
}

/* Long, and not for being a film's or a cap's. */
static inline bool interval_is_odd(const FrameSeries *series, Nanos interval, Nanos target)
{
    return interval_is_long(interval, target) &&
           interval > series->cadence + scale(target, CADENCE_SLACK_PERCENT, 100);
}

bool is_suspect(const Frames *frames, const Frame *frame); /* it may prove late, or is reported so */

#endif
