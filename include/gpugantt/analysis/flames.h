/*
 * Stacks added up as a tree, under their threads' names. It has two sides, such as the late frames and the
 * good ones, or two traces. It keeps its own names, so it may outlive them.
 */
#ifndef GPUGANTT_ANALYSIS_FLAMES_H
#define GPUGANTT_ANALYSIS_FLAMES_H

#include "gpugantt/analysis/filter.h"

typedef struct {
    uint32_t thread;
    Interval when;
} ThreadStretch;

typedef VEC(ThreadStretch) ThreadStretches;

/* These add the threads on a path, for as long as they are on it. */
void stretches_add_path(ThreadStretches *stretches, const Path *path);
void stretches_add_frame(ThreadStretches *stretches, Analysis *analysis, uint32_t frame);
void stretches_add_span(ThreadStretches *stretches, Analysis *analysis, uint32_t span);

typedef enum { SIDE_SHOWN, SIDE_COMPARED, SIDE_COUNT } FlameSide;

typedef struct {
    const char *name;
    const char *module;           /* "" where it has none */
    uint32_t parent, child, next; /* the last two are its first child and its sibling, by name; or NONE */
    uint32_t depth;
    int64_t total[SIDE_COUNT], own; /* samples, or nanoseconds asleep; `own` is of the side that is shown */
    bool is_kernel, is_named;
} Flame;

enum { FLAME_ROOT };

typedef struct {
    StringPool *strings;
    VEC(Flame) flames; /* each after its parent */
    Map of_name;       /* (parent, name) */
    bool is_asleep;
} FlameGraph;

typedef struct {
    Filter *filter; /* of flames_kind(); may be NULL */
    Interval range;
    ThreadStretches *within; /* which it sorts; NULL for all threads. What they have twice counts once. */
    bool without_idle;
} FlameScope;

FlameGraph flames_new(bool is_asleep); /* which needs the trace's thread states */
const RowSchema *flames_kind(bool is_asleep);
bool flames_add(FlameGraph *graph, Analysis *analysis, FlameScope scope, FlameSide side, Error *error);
/* Shows the late ones of the frames, and compares the good ones of the same series. `within` is not used. */
bool flames_add_late(FlameGraph *graph, const Selection *frames, FlameScope scope, Error *error);
void flames_finish(FlameGraph *graph); /* before any reading */
void flames_free(FlameGraph *graph);

static inline int64_t flames_total(const FlameGraph *graph, FlameSide side)
{
    return graph->flames.items[FLAME_ROOT].total[side];
}

/* Its share of the side that is shown less its share of the other, in tenths of a percent. */
int flame_excess(const FlameGraph *graph, const Flame *flame);
uint32_t flame_after(const FlameGraph *graph, uint32_t flame, bool enters); /* depth first; NONE at the end */

#endif
