/* The drivers, and those whose events give no jobs. */
#ifndef GPUGANTT_DRIVERS_TABLE_H
#define GPUGANTT_DRIVERS_TABLE_H

#include "gpugantt/link/driver.h"

extern const Driver *const drivers[];
extern const size_t driver_count;

typedef struct {
    const char *clues; /* as a Driver's */
    const char *name;
    bool logs_jobs; /* which are then missing from a trace that has others */
    const char *reason;
} UnreadDriver;

extern const UnreadDriver unread_drivers[];
extern const size_t unread_driver_count;

#endif
