/* What a platform says of who draws, of its frames, and of GPU work that no job shows. */
#ifndef GPUGANTT_MODEL_DRAWING_H
#define GPUGANTT_MODEL_DRAWING_H

#include "gpugantt/model/owners.h"

/* A frame as the platform reports it. */
typedef struct {
    Interval when;       /* its end may be UNKNOWN */
    Nanos due, deadline; /* when it was meant to begin and to end; both or neither are UNKNOWN */
    uint64_t token;      /* which the spans that made it carry in their names */
    const char *layer;   /* NULL for one of the display's */
    const char *jank;    /* NULL for none */
    uint32_t thread;     /* its process's main one */
    uint32_t first_thread, last_thread; /* of the spans that carry its token; or NONE */
    Interval last_span;                 /* within the frame */
    bool is_missed;
    bool lacks_begin; /* the platform had forgotten it, and `when` has a stand-in */
} ReportedFrame;

/* The platform's part in what is said of its frames. */
typedef struct {
    const char *name, *source;  /* "Android", and "Android's frame timeline" */
    const char *why_no_threads; /* a sentence, for a frame whose threads were not found */
} FrameReporter;

typedef enum { BUFFER_QUEUED, BUFFER_SHOWN, BUFFER_DISCARDED } BufferFate;

/* A frame that an application queues for the compositor, or one that the compositor composes. */
typedef struct {
    Interval when; /* from the first work that the platform marks for it until the last */
    Nanos queued;
    Nanos latched, presented; /* by the compositor's frame that took it, and its end; or UNKNOWN */
    Nanos input;              /* the first that its process got since the buffer before; or UNKNOWN */
    const char *layer;        /* NULL when unknown */
    uint32_t first_thread, last_thread;
    BufferFate fate; /* queued, where the trace does not show more */
    bool is_composition;
    bool is_unfinished;
} QueuedBuffer;

/* Work that no job shows: from when a thread made a fence for it until the GPU signalled that. */
typedef struct {
    Interval when;
    uint32_t thread;
} GpuFence;

typedef VEC(GpuFence) GpuFences;

typedef struct {
    VEC(ReportedFrame) reported; /* in order of begin */
    FrameReporter reporter;
    VEC(QueuedBuffer) buffers; /* in order of `queued` */
    GpuFences gpu_fences;      /* in a finished trace, those that were signalled, in order */
    bool shows_drawers;        /* whoever draws with no jobs is seen to, and is among `drawers` */
    Map drawers;               /* (Owner, 0) */
    bool marks_all_tasks;      /* spans stand around every task and input event, so recurring says little */
} Drawing;

#endif
