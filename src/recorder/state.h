/* A tracing session, as the files that make it up see it. */
#ifndef GPUGANTT_RECORDER_STATE_H
#define GPUGANTT_RECORDER_STATE_H

#include "census.h"
#include "claim.h"
#include "clock_bridge.h"

#include "input/ftrace/page.h"

typedef struct {
    Nanos last_time; /* of the events that were rewritten */
    /* Pages that wait: those of a profile, or what the top-level buffer had when it was given back. */
    Bytes rest;
    uint64_t lost;
} ReaderState;

typedef struct Sampler Sampler;

struct Tracing {
    TracingFacts facts;
    StringPool *pool;
    Claim claim;
    PageLayout layout;
    Census *census;          /* NULL where /proc cannot be trusted */
    Sampler *sampler;        /* NULL with no profile */
    VEC(ReaderState) states; /* by reader */
    bool is_running, was_turned_off;
    Nanos stopped_at;   /* UNKNOWN until then */
    bool gets_markers;  /* by either means */
    bool reads_top;     /* the means where the kernel cannot copy them */
    bool parks;         /* see top.h */
    Label top_clock;    /* during the loan */
    ClockBridge bridge; /* from that to ours, where they differ */
    Strings warnings;
    size_t warnings_told;
};

void tracing_warn(Tracing *tracing, const char *warning); /* which must be in the pool, or static */

/* readers.c */
bool open_readers(Tracing *tracing, bool of_markers, Error *error);
void close_readers(Tracing *tracing, bool only_of_markers);
void add_pages(Bytes *pages, const void *added, size_t length);

/* sampler.c. A recording goes on without a profile, too. */
void sampler_set_up(Tracing *tracing, uint32_t hertz); /* after all other readers */
void sampler_turn(Sampler *sampler, bool is_on);
void sampler_read(Tracing *tracing);
void sampler_free(Sampler *sampler);

/* markers.c. A recording goes on without markers, so these warn instead of failing. */
void markers_set_up(Tracing *tracing);
void markers_start_loan(Tracing *tracing); /* before our instance is on, so that no events lack markers */
void markers_start_copy(Tracing *tracing); /* after: see stop_instance() */
void markers_check(Tracing *tracing);
void markers_stop(Tracing *tracing);

#endif
