/*
 * Applications write their markers to the top-level buffer, which belongs to everybody. Where the kernel
 * cannot copy them to an instance, we borrow that buffer, but only while nobody else has a use for it.
 *
 * Reading it removes what it holds, and so does a change of clock. Markers that were there before us are
 * therefore parked: the buffer is swapped with its snapshot for the length of the loan, and keeps its clock.
 */
#ifndef GPUGANTT_RECORDER_TOP_H
#define GPUGANTT_RECORDER_TOP_H

#include "files.h"

/* The settings that a loan changes, as they were. They must fit in an instance's name. */
typedef struct {
    char clock[16]; /* "" when nothing is borrowed */
    bool was_on;
    bool stops_when_full; /* options/overwrite is off */
    uint32_t buffer_kb;
    char cpumask[200]; /* "" when it has every CPU */
} TopSettings;

typedef struct {
    const char *clock; /* for a buffer with nothing to park */
    const char *all_cpus;
    uint32_t buffer_kb;
} TopNeeds;

/* Reads the settings, or else says why the buffer cannot be had. */
bool top_is_free(Instance *top, TopSettings *settings, Error *reason);
/* Sets it up. `parks` says whether it holds markers; it must then not be read before top_start(). */
bool top_borrow(Instance *top, const TopSettings *settings, TopNeeds needs, bool *parks, Error *error);
bool top_start(Instance *top, bool parks, Error *error);
bool top_has_session(Instance *top); /* someone has turned on events or a tracer */
/* It now holds someone else's session, trace or snapshot, which top_give_back() would wipe. */
bool top_has_new_user(Instance *top, const TopSettings *settings);
/* Drops the loan's unread markers. It may be repeated, and takes up a loan at whichever step that stopped. */
bool top_give_back(Instance *top, const TopSettings *settings, Error *error);
/* For a new user, who may have wiped the parked markers. False if they are still in the snapshot. */
bool top_free_empty_snapshot(Instance *top);

#endif
