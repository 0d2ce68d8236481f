/* Chrome's PipelineReporter: a slice for each frame, with its verdict, and one below that for each stage. */
#ifndef GPUGANTT_DRIVERS_USERSPACE_CHROME_FRAMES_H
#define GPUGANTT_DRIVERS_USERSPACE_CHROME_FRAMES_H

#include "gpugantt/link/driver.h"

typedef struct {
    uint64_t state, layer_tree;
    bool affects_smoothness;
} ChromeVerdict;

/* Returns its place among the trace's reported frames, or NONE where there was nothing to draw. */
uint32_t chrome_frame_begins(Trace *trace, const AsyncSpan *slice, ChromeVerdict verdict);
void chrome_stage_ends(ReportedFrame *frame, const AsyncSpan *stage);
void chrome_frames_finish(Trace *trace);

#endif
