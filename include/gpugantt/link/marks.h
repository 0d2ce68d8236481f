/* The part of linking that is not about jobs: threads, spans, counters and waits. */
#ifndef GPUGANTT_LINK_MARKS_H
#define GPUGANTT_LINK_MARKS_H

#include "gpugantt/input/record.h"
#include "gpugantt/model/trace.h"

/* A span that need not nest. It gets its lane when all are known. */
typedef struct {
    Interval when; /* the end is UNKNOWN while it is open */
    const char *label;
    uint32_t thread;
    bool unfinished; /* its end is only when it was last known to be open */
} AsyncSpan;

typedef struct {
    IndexVec lanes;       /* by depth */
    uint32_t open;        /* how many of them hold an open span */
    uint32_t losses;      /* the count of them when a span last began or ended */
    bool has_whole_spans; /* which may be open with a known end */
} SpanStack;

typedef struct {
    VEC(SpanStack) stacks; /* by thread */
    VEC(AsyncSpan) async;
    VEC(AsyncSpan) unfinished; /* the whole spans that lasted longer than they are known to */
    uint32_t losses;
} MarkState;

/* marks.c */
void link_mark(Linker *linker, Lane lane, Mark mark);
void link_counter(Linker *linker, const char *name, const char *unit, Nanos time, double value);
/* The record's thread blocks on the fence that a job signals with link_add_fence(kind, timeline, value). */
void link_wait_for(Linker *linker, FenceKind kind, uint64_t timeline, uint64_t value);
void link_wait_ends(Linker *linker);
void link_on_wait_end(Linker *linker, void *state, const Record *record); /* the same, as a handler */

/* spans.c. Labels are interned. Spans that nest begin and end at the record's time. */
void link_span_begins(Linker *linker, uint32_t thread, const char *label);
void link_span_ends(Linker *linker, uint32_t thread);
/* One that comes with its end, at the record's time. Of two that cross, the shorter is laid out as async. */
void link_whole_span(Linker *linker, uint32_t thread, Interval when, const char *label, bool is_unfinished);
void link_abandon_spans(Linker *linker); /* after a loss, no open span's end can be told from another's */
void link_abandon_spans_of(Linker *linker, uint32_t thread);
uint32_t link_async_span(Linker *linker, AsyncSpan span); /* returns its place in the state's `async` */
/* The same, and stores the place in `open`. A span that was there never gets its end. */
uint32_t link_async_begins(Linker *linker, uint32_t *open, AsyncSpan span);
void link_async_ends(Linker *linker, uint32_t place, Nanos time, const char *label); /* if it had no label */
void link_instant(Linker *linker, uint32_t thread, Nanos time, const char *label);

/* carried.c: before the first record, and after the drivers have finished. */
void link_begin_carried(Linker *linker);
void link_end_carried(Linker *linker);

void link_finish_marks(Linker *linker);
void link_release_marks(Linker *linker);

#endif
