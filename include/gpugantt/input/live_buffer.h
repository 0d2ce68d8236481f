/*
 * Events as they come, from a kernel or a replay, and the last stretch of them in bounded memory. A thread of
 * its own takes them in, whatever the caller is doing.
 */
#ifndef GPUGANTT_INPUT_LIVE_BUFFER_H
#define GPUGANTT_INPUT_LIVE_BUFFER_H

#include "gpugantt/input/capture.h"

typedef struct Feed Feed;

/* A trace.dat at its own pace. Like a kernel, it loses what is not read in time: here, within `patience`. */
Feed *replay_open(const char *path, CaptureOptions options, Nanos patience, Error *error);
void feed_free(Feed *feed);

typedef struct {
    Nanos start;      /* of the recording, on the events' clock */
    Interval stretch; /* that is kept */
    bool has_ended;
    const char *failure; /* what ended it; NULL when nothing went wrong */
} LiveState;

typedef struct LiveBuffer LiveBuffer;

LiveBuffer *live_buffer_start(Feed *feed, Nanos keep, Error *error); /* takes the feed, even on failure */
void live_buffer_stop(LiveBuffer *kept); /* ends the recording; what is kept stays */
void live_buffer_free(LiveBuffer *kept);
LiveState live_buffer_state(LiveBuffer *kept);
const char *live_buffer_next_warning(LiveBuffer *kept); /* each once; NULL when there is none */

/* How far back a copy reaches: to `from`, and beyond it for as long as it has under `events`. */
typedef struct {
    Nanos from;
    uint64_t events;
} Reach;

/* A trace.dat of what is kept, up to the present. It shares its pages, so it costs nearly nothing. */
Source live_buffer_copy(LiveBuffer *kept, Reach reach, LiveState *copied);

#endif
