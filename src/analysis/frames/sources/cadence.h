/* How regularly things recur. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SOURCES_CADENCE_H
#define GPUGANTT_ANALYSIS_FRAMES_SOURCES_CADENCE_H

#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/base/sort.h"

typedef struct {
    Nanos period; /* the median interval */
    Nanos base;   /* the same, unless stalls have left only a cluster of shorter ones undisturbed */
    size_t intervals, regular;
    size_t hasty;  /* far shorter than the base */
    bool has_pace; /* a quarter of the intervals or more are at the base */
} Cadence;

Cadence cadence_of(const Int64Vec *times); /* which are in order */
bool is_frame_like(Cadence cadence);

#endif
