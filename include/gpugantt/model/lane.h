/* Rows beside the blocks that give them context. */
#ifndef GPUGANTT_MODEL_LANE_H
#define GPUGANTT_MODEL_LANE_H

#include "gpugantt/model/thread.h"

typedef enum {
    LANE_VBLANK,
    LANE_COUNTER,
    LANE_MARKER,
    LANE_FENCE_WAIT,
    LANE_FLIP,
    LANE_STAGE,
    LANE_KIND_COUNT
} LaneKind;

extern const char *const lane_kind_names[LANE_KIND_COUNT];

/* What a LANE_MARKER without a unit holds. A thread's lanes come in this order, by their `depth`. */
typedef enum { LAYER_NESTED, LAYER_INSTANTS, LAYER_ASYNC } MarkerLayer;

/* An instant, a span, or a counter's value from `begin` on. */
typedef struct {
    Nanos begin, end; /* of an unfinished one, `end` is how long it is known to have lasted */
    union {
        const char *label;
        double value;
        int64_t sequence; /* of a display's mark: its vblank's 32-bit number, or UNKNOWN */
    };
} Mark;

typedef VEC(Mark) Marks;

/* What a thread waited for. */
typedef struct {
    uint64_t value;
    uint32_t timeline; /* in the trace's timelines */
    uint32_t job;      /* that signals the fence; NONE when the trace holds none */
    bool is_inferred;  /* the trace names no fence, and the job is the last to end during the wait */
} AwaitedFence;

/* Spans that nest or overlap are in separate lanes, so the marks of one lane do not overlap. */
typedef struct {
    LaneKind kind;
    MarkerLayer layer;
    const char *name;
    const char *unit; /* set for counters only */
    uint32_t thread;  /* names the lane when `name` is NULL; of an application's counter, its main thread */
    uint32_t depth;   /* its place among its thread's lanes of its kind, from 0 without gaps */
    Marks marks;      /* in order of begin */
    Int64Vec unfinished;      /* the places of the marks whose end the trace does not show, in order */
    VEC(AwaitedFence) fences; /* of a LANE_FENCE_WAIT: one for each mark */
    IndexVec stages;          /* of a LANE_STAGE: each mark's row */
    double peak;
    bool ticks_at_refresh; /* a counter that stands for a display */
} Lane;

typedef struct {
    Lane *items; /* a vector */
    size_t count, capacity;
    Map index;
} Lanes;

/* A lane is known by its kind, name, thread and depth. */
Lane *trace_lane(Trace *trace, Lane like);            /* valid until the next lane is added */
Lane *trace_find_lane(const Trace *trace, Lane like); /* NULL when absent */
void lane_set_depth(Trace *trace, Lane *lane, uint32_t depth);
void lanes_drop_from_depth(Trace *trace, uint32_t depth); /* which must be empty. The others move */
/* Gives each mark an end, and each wait its job. The jobs, their fences and the losses must be settled. */
void lanes_finish(Trace *trace);
void lanes_free(Lanes *lanes);

/* Vblanks and page flips are instants with a sequence, and no label. */
static inline bool lane_is_display(const Lane *lane)
{
    return lane->kind == LANE_VBLANK || lane->kind == LANE_FLIP;
}

const char *lane_label(const Trace *trace, const Lane *lane);
uint32_t lane_mark_at(const Lane *lane, Nanos time); /* the place of the mark that covers it, or NONE */
bool lane_is_unfinished(const Lane *lane, size_t mark);

#endif
