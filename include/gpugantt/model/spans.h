/*
 * The spans that applications and drivers marked, as rows. A Trace keeps them as marks in lanes (lane.h), one
 * lane for each thread and depth; this adds what a table needs, and so is only built on request. It is only
 * read afterwards, and lives no longer than its trace. Threads here are the trace's.
 */
#ifndef GPUGANTT_MODEL_SPANS_H
#define GPUGANTT_MODEL_SPANS_H

#include "gpugantt/model/trace.h"

typedef enum {
    SPAN_ASYNC = 1 << 0,      /* it does not nest, and its thread may have done other things meanwhile */
    SPAN_UNFINISHED = 1 << 1, /* its end is unknown: it lasted at least until `when.end` */
    SPAN_LOSS = 1 << 2,       /* events were lost during it, so the end may be another span's */
} SpanFlag;

/* A span's public id is its index plus one. */
typedef struct {
    Interval when;
    const char *name;
    uint32_t thread; /* atrace's async spans are a process's, and so its main thread's */
    uint32_t type;
    uint32_t parent;     /* the span that it lies in, or NONE */
    uint32_t depth : 29; /* how many it lies in, of those whose begin the trace has; 0 for an async one */
    uint32_t flags : 3;
} Span;

/* The spans whose names differ only in numbers, such as "doFrame 17" and "doFrame 18". */
typedef struct {
    const char *pattern; /* with '#' for each number: what is the same in two traces */
    const char *name;    /* to show: the spans' own if they all have one name, else the pattern */
    const char *first_name;
    uint32_t count;
} SpanType;

typedef struct {
    const Trace *trace;
    VEC(Span) rows;      /* in order of begin; a parent comes before its children */
    VEC(SpanType) types; /* in order of appearance */
    IndexVec first_mark; /* lane -> where its marks start in `row_of_mark`; NONE for a lane without spans */
    IndexVec row_of_mark;
} Spans;

Spans spans_build(const Trace *trace);
void spans_free(Spans *spans);

static inline Nanos span_end(const Span *span)
{
    return span->flags & SPAN_UNFINISHED ? UNKNOWN : span->when.end;
}

static inline Nanos span_duration(const Span *span)
{
    return elapsed(span->when.begin, span_end(span));
}

bool lane_holds_spans(const Lane *lane);
/* The thread's lane at a depth, whose marks can be bisected; NULL below its last. See MarkerLayer. O(1). */
const Lane *thread_marker_lane(const Trace *trace, uint32_t thread, uint32_t depth);
uint32_t span_of_mark(const Spans *spans, const Lane *lane, size_t mark); /* its row; NONE for an instant */

/* These give a row or NONE. The first is O(log n), the second O(log depth x log n). */
uint32_t span_at(const Spans *spans, uint32_t thread, uint32_t depth, Nanos time);
uint32_t innermost_span_at(const Spans *spans, uint32_t thread, Nanos time); /* of those that nest */

/* Adds a name with '#' for each number in it. */
void span_pattern(Text *out, const char *name);

#endif
