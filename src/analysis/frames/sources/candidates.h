/* The spans and markers of a process that recur, and what speaks for each being its frames. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SOURCES_CANDIDATES_H
#define GPUGANTT_ANALYSIS_FRAMES_SOURCES_CANDIDATES_H

#include "sources.h"

typedef struct {
    uint32_t lane, mark;
} MarkPlace;

/* The marks of one type, at any depth: of one thread, or of all that have it. */
typedef struct {
    const Lane *lane; /* the shallowest */
    const char *type;
    VEC(MarkPlace) places;
    bool has_threads; /* more than one */
    /* The rest is zero unless it recurs. */
    size_t count; /* less those within another */
    Nanos time;   /* that they cover */
    Cadence cadence;
    Fit fit;
    size_t productive; /* how many are followed by a job before the next */
    bool submits;      /* most of those jobs are its thread's */
    bool holds_jobs;   /* and start within it */
    bool is_coarse;    /* many frames' worth of jobs come between two */
    bool has_telling_name;
    Nanos lead; /* of instants: from one to the last enqueue before the next */
} Candidate;

typedef VEC(Candidate) Candidates;

bool is_telling(const char *method); /* it has a word such as "frame" or "draw" */
Candidates find_candidates(const Search *search, const Client *client);
void candidates_free(Candidates *candidates);
/* Replaces `spans` with the outermost that have the label, or with NULL any. */
void take_spans(const Trace *trace, const Candidate *candidate, const char *label, MarkedSpans *spans);

#endif
