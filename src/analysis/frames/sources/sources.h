/* A frame source divides time into a series of frames, and judges none. table.c lists them. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SOURCES_SOURCES_H
#define GPUGANTT_ANALYSIS_FRAMES_SOURCES_SOURCES_H

#include "analysis/frames/series.h"
#include "cadence.h"
#include "clocks.h"

/* A frame that a process gave to the compositor, or as the compositor to the kernel. */
typedef struct {
    Nanos time;
    uint32_t thread;
    uint32_t commit;   /* that shows it */
    uint32_t receiver; /* the compositor's thread that it woke, or NONE */
} Handover;

typedef VEC(Handover) Handovers;

/* What one owner has that may show frames. */
typedef struct {
    Owner owner;
    IndexVec jobs;  /* borrowed; in order of start */
    IndexVec lanes; /* of its markers */
    IndexVec reported, buffers;
    KeyedVec gpu_fences; /* begin -> place among the trace's */
    Handovers handovers; /* each display's stand together, in order */
    bool has_clients;
} Client;

/* A series before it has its place among the others. */
typedef struct {
    FrameSeries series;
    bool leads;   /* iterations do where the trace has no display */
    Nanos weight; /* how much work it is, or with a chosen marker how many frames */
} Draft;

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    FrameOptions options;
    Displays displays;
    Frames *frames;
    VEC(Client) clients;
    Map client_places; /* by owner */
    VEC(Draft) drafts;
    IndexVec dealt; /* the jobs that the series in the making was the first to count */
} Search;

/* table.c */
Client *client_of(Search *search, Owner owner); /* valid until the next is added */
/* Whether the stretch's thread states are read. If they could be, the frames are found again once they are.
 */
bool search_has_states(Search *search, Interval range);

/* These fill in the commits, and then the clients' handovers. */
void find_commits(Search *search);
void find_handovers(Search *search);

/* Each adds a client's series, and is false where it leaves the client to the next. */
bool add_matching(Search *search, const Client *client);
bool add_steps(Search *search, const Client *client);
bool add_reported(Search *search, const Client *client);
bool add_buffers(Search *search, const Client *client);
bool add_marked(Search *search, const Client *client);
bool add_committed(Search *search, const Client *client);
bool add_submitted(Search *search, const Client *client);
void add_matching_events(Search *search); /* with a chosen marker, once the clients have had their turn */
/* These add the displays' own. */
void add_flips(Search *search);
void add_vblanks(Search *search);

/* marks.c makes a series of the times at which its frames are marked. */
typedef struct {
    Interval when; /* an unfinished one's end is how long it is known to last */
    uint32_t thread;
    bool is_unfinished;
} MarkedSpan;

typedef VEC(MarkedSpan) MarkedSpans; /* in order; an instant is one of no length */

typedef struct {
    Evidence evidence;
    uint32_t thread;
    const char *source;
    const char *output; /* that tells it from the client's other series; else NULL */
    Int64Vec marks;     /* in order */
    MarkedSpans spans;  /* by mark; empty where jobs are the marks */
    MarkedSpans render; /* of the one other thread that carries the frames on */
    bool is_irregular;  /* so it may draw nothing */
} FrameMarks;

void frame_marks_free(FrameMarks *found);
const char *type_of_label(StringPool *strings, const char *label, Text *scratch);
MarkedSpan span_of_lane(const Lane *lane, size_t place);
void keep_outermost(MarkedSpans *spans); /* and puts them in order */
/* The client's, less those within another span of their type. The caller frees them. */
IndexVec jobs_of_spans(const Trace *trace, const Client *client, const FrameMarks *found);
void take_marks_of_spans(FrameMarks *found);
/* Takes the marks. The jobs are those of the client's that are the series'. */
bool add_client_series(Search *search, const Client *client, const IndexVec *jobs, FrameMarks found);

/* drafts.c. A series' frames while it is made stand after all that are counted, and an UNKNOWN end withdraws
 * one. */
typedef struct {
    Frame *items;
    size_t count;
    Nanos *handoffs;   /* when each left the CPU, which is the next one's floor */
    FrameFacts *facts; /* NULL until draft_facts() */
} DraftFrames;

DraftFrames open_frames(Search *search, const Int64Vec *marks, uint32_t thread);
FrameFacts *draft_facts(DraftFrames *frames, size_t place);
void frame_add_job(Search *search, Frame *frame, uint32_t index); /* the frame stands among the search's */
void draft_add_job(Search *search, DraftFrames *frames, size_t place,
                   uint32_t index);                           /* and lasts until its end */
uint32_t last_gpu_fence(const Client *client, Interval made); /* NONE when none was made then */
void add_gpu_fences(const Trace *trace, const Client *client, DraftFrames *frames);
FrameSeries series_of_client(const Trace *trace, const Client *client, Evidence evidence, uint32_t thread);
/* Gives the series its targets and takes the frames. `times` are what keeps step with its display. */
void add_series(Search *search, FrameSeries series, const Int64Vec *times, DraftFrames frames);

/* open.c. Of the frames that never end, this keeps the one that is overdue when the trace ends. */
void settle_open_frames(Search *search, const FrameSeries *series, DraftFrames *frames);

/* targets.c. Graphics, unless the jobs are those of inference or of encoding. */
EngineKind main_engine(const Trace *trace, const IndexVec *jobs);
/* Before its frames are chained, and after. */
const Display *choose_target(const Search *search, FrameSeries *series, const Int64Vec *times);
void set_frame_targets(const Display *display, FrameSeries *series, const Frame *frames);

/* layers.c sorts a client's frames by layer. */
typedef struct {
    const char *name; /* may be NULL */
    IndexVec members;
} LayerMembers;

typedef struct {
    VEC(LayerMembers) list;
    Map places;
} Layers;

IndexVec *layer_members(Layers *layers, const char *name); /* valid until the next is added */
/* An application's name has its layer's added where it has several series. */
const char *series_named(StringPool *strings, const char *process, const char *layer, Layers *layers);
void layers_free(Layers *layers);

static inline bool holds_spans(const Lane *lane)
{
    return !lane->unit && lane->layer != LAYER_INSTANTS;
}

#endif
