/*
 * A frame holds passes of very different lengths, all from one context. This tells them apart by their
 * clusters of durations and by the context's rhythm. Every rule is about shares, so repeating a trace changes
 * nothing.
 */
#ifndef GPUGANTT_ANALYSIS_PASSES_H
#define GPUGANTT_ANALYSIS_PASSES_H

#include "gpugantt/model/trace.h"

/* One of a context's jobs. */
typedef struct {
    Nanos cost; /* what the job itself took, as far as the trace shows: its exec, else its duration */
    Nanos duration;
    uint32_t gap_us;                  /* since the one before it started */
    uint8_t cost_step, duration_step; /* logarithms */
    uint8_t pass;
    bool opens_burst : 1;
    bool doubtful : 1; /* between two passes, and nothing tells which it is */
    bool chosen : 1;   /* for comes_with_most_frames() */
} JobSample;

typedef VEC(JobSample) JobSamples;

/*
 * Replaces `samples` with one for each job, and returns how many passes there are. The jobs are in order, and
 * have durations. A pass is divided again where some of its jobs wait longer in most frames: `families` then
 * gets, for each pass, the first of those that were one with it.
 */
size_t find_passes(const Trace *trace, const uint32_t *jobs, size_t count, JobSamples *samples,
                   Bytes *families);
bool comes_with_most_frames(const JobSamples *samples); /* of the chosen ones */

#endif
