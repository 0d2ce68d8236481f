/* What the files that read Android's spans and counters share. */
#ifndef GPUGANTT_DRIVERS_USERSPACE_ANDROID_H
#define GPUGANTT_DRIVERS_USERSPACE_ANDROID_H

#include "gpugantt/link/driver.h"
#include "gpugantt/model/spans.h"

#define QUEUES_BUFFER "queueBuffer"

extern const FrameReporter android_reporter;

typedef struct {
    Interval when;
    uint32_t thread;
    bool is_unfinished;
} AndroidSpan;

typedef VEC(AndroidSpan) AndroidSpans; /* in order */

/* The spans of one process. */
typedef struct {
    AndroidSpans ticks;  /* Choreographer#doFrame */
    AndroidSpans inputs; /* deliverInputEvent */
    AndroidSpans served; /* its queueBuffer calls for other processes, whose buffers it consumes */
    bool is_compositor;
} AndroidProcess;

typedef struct {
    Trace *trace;
    VEC(AndroidProcess) processes;
    Map places; /* by owner */
    QueuedBuffers compositions;
} Android;

/* android_buffers.c */
Android android_find_buffers(Trace *trace);
AndroidProcess *android_process(Android *android, uint32_t thread); /* valid until the next is added */
/* The first input since the tick before the one that begins then; or UNKNOWN. */
Nanos android_input(const AndroidProcess *process, Interval tick);
void android_free(Android *android);

/* android_layers.c gives each buffer its layer and its fate. */
void android_follow_layers(Android *android);
const char *android_layer_named(StringPool *strings, const char *layer);

#endif
