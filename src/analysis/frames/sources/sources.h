/* A frame source divides time into a series of frames, and judges none. table.c lists them. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SOURCES_SOURCES_H
#define GPUGANTT_ANALYSIS_FRAMES_SOURCES_SOURCES_H

#include "analysis/frames/series.h"
#include "cadence.h"

/* What one owner has that may show frames. */
typedef struct {
    Owner owner;
    IndexVec jobs;  /* borrowed; in order of start */
    IndexVec lanes; /* of its markers */
    IndexVec reported;
    KeyedVec gpu_fences; /* begin -> place among the trace's */
} Client;

/* A series before it has its place among the others. */
typedef struct {
    FrameSeries series;
    Nanos weight; /* how much work it is, or with a chosen marker how many frames */
} Draft;

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    FrameOptions options;
    Displays displays;
    Frames *frames;
    VEC(Draft) drafts;
} Search;

/* Each adds a client's series, and is false where it leaves the client to the next. */
bool add_matching(Search *search, const Client *client);
bool add_reported(Search *search, const Client *client);
bool add_marked(Search *search, const Client *client);
bool add_submitted(Search *search, const Client *client);
/* These add the displays' own. */
void add_flips(Search *search);
void add_vblanks(Search *search);

/* marks.c makes a series of the times at which its frames are marked. */
typedef struct {
    Evidence evidence;
    const char *source;
    uint32_t thread, render_thread;
    Int64Vec marks; /* in order */
    Int64Vec ends;  /* of spans, by mark; UNKNOWN where one is unfinished */
    Int64Vec render_marks, render_ends;
} FrameMarks;

/* A series' frames while it is made. They stand after all that are counted, and an UNKNOWN end withdraws one.
 */
typedef struct {
    Frame *items;
    size_t count;
    Nanos *handoffs; /* when each left the CPU, which is the next one's floor */
} DraftFrames;

void frame_marks_free(FrameMarks *found);
bool add_client_series(Search *search, const Client *client, FrameMarks found); /* takes the marks */
DraftFrames open_frames(Search *search, const FrameMarks *found);
/* Gives the series its target and takes the frames. */
void add_series(Search *search, FrameSeries series, const Int64Vec *marks, DraftFrames frames);
uint32_t last_gpu_fence(const Client *client, Interval made); /* NONE when none was made then */
void frame_add_job(const Trace *trace, Frame *frame, uint32_t index);

static inline bool holds_spans(const Lane *lane)
{
    return !lane->unit && lane->layer != LAYER_INSTANTS;
}

#endif
