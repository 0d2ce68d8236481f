/*
 * Watches a series of overlapping traces for late frames, or for the rows of a filter, and catches each once.
 * A short trace only raises a suspicion. All that is kept then decides, since that is what the user is shown.
 */
#ifndef GPUGANTT_ANALYSIS_TRIGGER_H
#define GPUGANTT_ANALYSIS_TRIGGER_H

#include "gpugantt/analysis/filter.h"

typedef struct Trigger Trigger;

/* "late", or a filter on jobs, else on frames. `series` is borrowed, and may be NULL. A hang is caught while
 * its start is still within `keep`. Sets error->column. */
Trigger *trigger_new(const char *text, Pattern *series, Nanos keep, Error *error);
void trigger_free(Trigger *trigger);
const RowSchema *trigger_kind(const Trigger *trigger);
void trigger_arm(Trigger *trigger, Nanos from);   /* for what ends after this */
Nanos trigger_needs_from(const Trigger *trigger); /* where the next trace should begin at the latest */
/* How much time went by unseen between traces, since this was last asked. */
Nanos trigger_take_unwatched(Trigger *trigger);

typedef struct {
    Analysis *analysis; /* with the whole schedule, where the trigger is on frames */
    Interval stretch;   /* that was recorded, whether or not anything happened at its ends */
    bool is_last;
} Watched;

typedef enum { TRIGGER_QUIET, TRIGGER_FIRED, TRIGGER_FAILED } TriggerResult;

TriggerResult trigger_suspect(Trigger *trigger, Watched watched, Error *error);

typedef struct {
    uint32_t row;
    size_t followers; /* matches that came right after it, and are no catches of their own */
} Catch;

/* The first that was not yet caught. Call it again for the next. */
TriggerResult trigger_catch(Trigger *trigger, Watched watched, Catch *caught, Error *error);

#endif
