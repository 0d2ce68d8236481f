/*
 * Looking at a recording that goes on. Each look is an ordinary Recording of a stretch that ends now.
 *
 *   kept     |--------------------------------------------------|
 *   recent                                             |--------|   several a second, as long as is cheap
 *   all      |--------------------------------------------------|   to freeze, to confirm a catch, to save
 */
#ifndef GPUGANTT_SESSION_LIVE_H
#define GPUGANTT_SESSION_LIVE_H

#include "gpugantt/input/live_buffer.h"
#include "gpugantt/session/load.h"

typedef struct {
    uint64_t events;             /* that a recent load takes, unless it needs more */
    Nanos least_length;          /* of a recent load */
    Nanos least_rest, most_rest; /* between two */
    bool with_threads;           /* a look at all always has their states */
} RecentOptions;

/* Zeroed but for its first two members, it has not been looked at. */
typedef struct {
    LiveBuffer *kept;
    RecentOptions recent;

    Calibration calibration; /* of the recent loads */
    Nanos calibrated_until;
    Nanos last_look, time_spent; /* when it began, and the process's CPU time by then */
} Live;

typedef struct {
    Recording *recording; /* NULL on failure */
    LiveState state;      /* whose stretch is the look's */
} LiveLook;

/* Reaches back to `from` at least, if that is still kept. */
LiveLook live_load_recent(Live *live, Nanos from, const LoadOptions *options, Error *error);
/* It inherits nothing, so it reads exactly as the file does that capture_cut() makes of it. */
LiveLook live_load_all(Live *live, const LoadOptions *options, Error *error);
/* How long until the next look, for the whole process to stay within its share of a CPU; 0 when it is due. */
Nanos live_rest(const Live *live);
void live_look_free(LiveLook *look);
void live_free(Live *live);

#endif
