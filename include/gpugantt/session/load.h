/* From files to a finished trace, through the table of drivers. */
#ifndef GPUGANTT_SESSION_LOAD_H
#define GPUGANTT_SESSION_LOAD_H

#include "gpugantt/input/capture.h"
#include "gpugantt/link/calibration.h"

typedef struct {
    CaptureOptions capture;
    Nanos clock_offset;  /* added to device times; UNKNOWN to estimate it */
    bool keep_origins;   /* remember which events made each job */
    bool with_states;    /* read the trace's schedule in the same pass */
    bool rereads_states; /* they are wanted later, so read them now if the input would be unpacked again */
    Interval window;     /* to load, counted from the start of the input; an end is UNKNOWN when not given */
    bool
        needs_whole; /* however large the input, a window is selected from all of it if that fits in memory */
    bool shrink_to_fit; /* what is too big for the free memory gives its first part, and a warning */
} LoadOptions;

#define DEFAULT_LOAD_OPTIONS ((LoadOptions){.clock_offset = UNKNOWN, .window = {UNKNOWN, UNKNOWN}})

typedef struct {
    StringPool *strings;
    Catalog catalog;
    Capture *capture;
    Trace trace;
    /* What is known of the whole input, and goes from window to window. */
    Calibration calibration;
    uint64_t seen_events[LOSS_EVENT]; /* by index in the catalog; only whether it is zero counts */
    bool was_read_whole, has_jobs;
    bool is_too_big; /* for the free memory */
} Recording;

Recording *recording_load(const char *const *paths, size_t count, const LoadOptions *options, Error *error);
/*
 * Another window of the same input, which is not opened or unpacked again. Its times are the trace's own,
 * and `options->window` is not used. The two recordings share nothing.
 */
Recording *recording_load_window(const Recording *from, Interval window, const LoadOptions *options,
                                 Error *error);
/*
 * A window of a large file's first moments, from about `bytes` of its events, to look at while the rest is
 * loaded. Its trace has no notes, and its `whole` may end early. NULL where that would be no quicker or shows
 * nothing, and after any failure, which loading the whole will meet too.
 */
Recording *recording_load_head(const char *path, uint64_t bytes, const LoadOptions *options);
enum { USUAL_HEAD_BYTES = 8 << 20 };
/* Takes the source. `calibration`, of a stretch of the same kernel's events, may be NULL. */
Recording *recording_load_source(Source source, const Calibration *calibration, const LoadOptions *options,
                                 Error *error);
void recording_free(Recording *recording);

/* An event that some driver reads. */
typedef struct {
    StrView system, name;
    bool makes_jobs, is_of_cpu;
} WantedEvent;

typedef VEC(WantedEvent) WantedEvents;

WantedEvents wanted_events(void); /* the caller frees the vector */

/* What `trace-cmd record` is given beside the events. */
#define RECORD_CLOCK "mono"
#define RECORD_BUFFER_KB "16384"

#endif
