/*
 * Loading part of the input.
 *
 *   whole     |--------------------------------------------------------------------|
 *   samples   |==|                  |==|                  |==|                  |==|   calibrate, once
 *   window                                   |~~~~~~~|
 *   wide                          |<-- grows |~~~~~~~| until no job is cut -->|
 *   narrow                                |--|~~~~~~~|-|   the least that gives the same jobs as the wide
 */
#ifndef GPUGANTT_SESSION_WINDOW_H
#define GPUGANTT_SESSION_WINDOW_H

#include "edges.h"
#include "link.h"

/* Finds `loading->whole`, and what samples can tell of the calibration. */
bool window_survey(Loading *loading);
/* In place of that: a new recording of the same input, which is the caller's to free even on failure. */
bool window_begin(Loading *loading, const Recording *from, Interval window, const LoadOptions *options,
                  Error *error);
Nanos time_of_bytes(const Loading *loading, uint64_t bytes); /* at the input's average rate */

/* With no samples and one pass: half of that many bytes are the window, and half its margin. */
bool window_link_head(Loading *loading, uint64_t bytes);

/* Each leaves its stretch loaded. */
LinkResult window_link_wide(Loading *loading);

typedef struct {
    JobDigest wanted; /* of the jobs within `reach`; it is taken */
    Interval reach;
    Interval kept, widest; /* the least and the most that is loaded */
    Nanos least_margin;
    Nanos usual_margin; /* it goes beyond this only for the jobs' times */
} Narrowing;

/* Says how alike its jobs are to those that were wanted. */
LinkResult window_link_narrow(Loading *loading, Narrowing narrowing, Likeness *likeness);

#endif
