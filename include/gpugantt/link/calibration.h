/*
 * Verdicts that only much data can give: whether a ring runs in order, which device is "#2", a clock's
 * offset. Loading a trace yields them. A window of the same file that is given them judges only what they
 * lack, and so agrees with the whole.
 */
#ifndef GPUGANTT_LINK_CALIBRATION_H
#define GPUGANTT_LINK_CALIBRATION_H

#include "gpugantt/base/intern.h"
#include "gpugantt/base/map.h"

typedef struct {
    const char *key; /* made of what the file says, never of an index or address in this process */
    int64_t value;
} CalibrationEntry;

/* Zeroed, it is empty. It owns its keys, so it outlives the trace that it came from. */
typedef struct {
    StringPool *keys;
    VEC(CalibrationEntry) entries; /* in order of arrival */
    Map index;
} Calibration;

/* False, leaving `*value` alone, when there is no such verdict. */
bool calibration_get(const Calibration *calibration, const char *key, int64_t *value);
/* The first verdict under a key stands. Returns the one that does. */
int64_t calibration_put(Calibration *calibration, const char *key, int64_t value);
/* Puts all of `from`, which may be NULL. */
void calibration_merge(Calibration *into, const Calibration *from);
void calibration_free(Calibration *calibration);

#endif
