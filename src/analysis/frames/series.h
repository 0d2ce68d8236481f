/* The stages that make a trace's frames: sources/ find them, lateness.c judges them, and blame.c says why. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SERIES_H
#define GPUGANTT_ANALYSIS_FRAMES_SERIES_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/thresholds.h"

void find_series(Analysis *analysis, FrameOptions options, Frames *frames);
void judge_lateness(Analysis *analysis, Frames *frames, FrameSeries *series);
void blame_late_frames(Analysis *analysis, Frames *frames, const FrameSeries *series);

/* Only a frame with such an interval can be late, or follow a pause. */
static inline bool interval_is_long(Nanos interval, Nanos target)
{
    return interval > scale(target, LONG_INTERVAL_PERCENT, 100);
}

#endif
