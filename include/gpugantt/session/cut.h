/* A stretch of a trace as a small file of its own, for a bug report. */
#ifndef GPUGANTT_SESSION_CUT_H
#define GPUGANTT_SESSION_CUT_H

#include "gpugantt/session/load.h"

typedef struct {
    const char *format;    /* a literal: trace.dat gives trace.dat, and text gives text */
    Interval stretch;      /* the range, and as much around it as its jobs and late frames need */
    uint64_t events, jobs; /* those within the stretch, and those within the range */
    bool times_differ; /* some of the jobs' times rest on data that is left out, such as an estimated clock */
    bool may_lack;     /* the trace was too big to be searched for what lasts across the range */
} Cut;

/* Writes at least `reach`, which `from` holds with its states. Leaves `result->jobs` alone, unless it clips.
 */
bool recording_cut(const Recording *from, Interval reach, const LoadOptions *options, Output *output,
                   Cut *result, Error *error);

#endif
