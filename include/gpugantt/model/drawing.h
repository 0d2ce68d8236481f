/* What a platform says of who draws, of its frames, and of GPU work that no job shows. */
#ifndef GPUGANTT_MODEL_DRAWING_H
#define GPUGANTT_MODEL_DRAWING_H

#include "gpugantt/model/owners.h"

/* The platform's part in what is said of its frames. */
typedef struct {
    const char *name, *source; /* "Android", and "Android's frame timeline" */
} FrameReporter;

/* A frame as the platform reports it. */
typedef struct {
    const FrameReporter *reporter;
    Interval when;          /* its end may be UNKNOWN */
    Nanos due, deadline;    /* when it was meant to begin and to end; both or neither are UNKNOWN */
    Nanos input, presented; /* either may be UNKNOWN */
    uint64_t token;         /* which the spans that made it carry in their names */
    uint64_t display_token; /* of the display's frame that showed it */
    const char *layer;      /* NULL for one of the display's */
    const char *jank;       /* NULL for none */
    const char *stage;      /* its longest, where the platform divides it; else NULL */
    Interval stage_time;
    uint32_t thread;                    /* its process's main one */
    uint32_t first_thread, last_thread; /* of the spans that made it; or NONE */
    Interval last_span;                 /* within the frame */
    bool is_missed, is_discarded;
    bool lacks_begin; /* the platform had forgotten it, and `when` has a stand-in */
} ReportedFrame;

/* A frame that an application queues for the compositor, or one that the compositor composes. */
typedef struct {
    Interval when;            /* from the first work that the platform marks for it until it is queued */
    Nanos queued;             /* when the call that queues it began */
    Nanos latched, presented; /* when the compositor's frame that took it began and ended; or UNKNOWN */
    Nanos input;              /* the first that it answers; or UNKNOWN */
    const char *layer;        /* NULL when unknown */
    uint32_t first_thread, last_thread;
    Nanos wanted;   /* of a composition: since when a buffer had waited for it, if the layers show that */
    bool has_start; /* the platform marks its first work, and not only its last */
    bool is_discarded, is_composition, is_unfinished;
} QueuedBuffer;

typedef VEC(QueuedBuffer) QueuedBuffers;

/* Work that no job shows: from when a thread made a fence for it until the GPU signalled that. */
typedef struct {
    Interval when;
    uint32_t thread;
} GpuFence;

typedef VEC(GpuFence) GpuFences;

typedef struct {
    VEC(ReportedFrame) reported; /* in order of begin */
    const char *why_no_threads;  /* a sentence, for one whose threads were not found; or NULL */
    QueuedBuffers buffers;       /* that no report covers, in order of `queued` */
    GpuFences gpu_fences;        /* in a finished trace, those that were signalled, in order */
    bool shows_drawers;          /* whoever draws with no jobs is seen to, and is among `drawers` */
    Map drawers;                 /* (Owner, 0) */
    bool marks_all_tasks;        /* spans stand around every task and input event, so recurring says little */
} Drawing;

#endif
