/* The stages that make a trace's frames: sources/ find them, lateness.c judges them, and blame.c says why. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SERIES_H
#define GPUGANTT_ANALYSIS_FRAMES_SERIES_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/thresholds.h"

void find_series(Analysis *analysis, FrameOptions options, Frames *frames);
void learn_habits(Analysis *analysis, const Frames *frames, FrameSeries *series);
/* Finds which are late; and with `blames`, where each begins and who is to blame. */
void judge_frames(Analysis *analysis, Frames *frames, const FrameSeries *series, bool blames);

/* Only a frame with such an interval can be late, or follow a pause. */
static inline bool interval_is_long(Nanos interval, Nanos target)
{
    return interval > scale(target, LONG_INTERVAL_PERCENT, 100);
}

/* Whether it may prove late, or is reported so. */
static inline bool is_suspect(const FrameSeries *series, const Frame *frame)
{
    return series->evidence == EVIDENCE_REPORTED ? frame->late
                                                 : interval_is_long(frame->interval, series->target);
}

#endif
