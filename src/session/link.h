/* One pass from a stretch of the input, through the drivers, to a finished trace. */
#ifndef GPUGANTT_SESSION_LINK_H
#define GPUGANTT_SESSION_LINK_H

#include "gpugantt/link/linker.h"
#include "gpugantt/session/load.h"

typedef enum { LINKED, LINK_TOO_BIG, LINK_FAILED } LinkResult;

typedef struct {
    Recording *recording;
    const LoadOptions *options;
    Error *error;
    Interval whole;       /* as in a Trace; its begin is UNKNOWN until it has been surveyed */
    Interval window;      /* likewise */
    Interval stretch;     /* of the last pass */
    Nanos last_stray_end; /* in that pass, of work that is no job; UNKNOWN for none */
    Nanos reached;        /* how far a pass got that was too big */
    bool is_cut;          /* some of the window's jobs reach beyond the widest margin */
    bool uncalibrated;    /* judge from the stretch alone, as a reader of a cut would */
} Loading;

/* A recording that has no files yet. */
Recording *recording_new(const LoadOptions *options);
/* Replaces the recording's trace, and adds to what it knows of the whole input. */
LinkResult link_stretch(Loading *loading, Interval stretch);

void finish_states(Recording *recording, ScheduleBuilder *builder); /* states.c */

/* advice.c: notes which events the trace lacks, and how to record them where that would help. */
void advise(const Linker *linker, const Catalog *catalog, const uint64_t *counts);

#endif
