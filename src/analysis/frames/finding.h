/* The stages that find a trace's series, before any frame is judged. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_FINDING_H
#define GPUGANTT_ANALYSIS_FRAMES_FINDING_H

#include "gpugantt/analysis/analysis.h"

/* cadence.c */
typedef struct {
    const Lane *lane;
    Nanos period;
} Display;

typedef VEC(Display) Displays; /* those with the most vblanks first */

Displays find_displays(const Trace *trace);

typedef struct {
    const Display *display; /* NULL if there is none */
    double score;
    bool keeps_step; /* most intervals are whole periods */
} Fit;

#define CLEARLY_BETTER_FIT 0.15

Fit best_fit(const Displays *displays,
             const Int64Vec *times); /* the first display, unless another's is clearly better */
/* How many periods lie between two of a display's marks by its own count; 1 where it gives none. */
int64_t periods_between(const Mark *earlier, const Mark *later);

/* How regularly something recurs. */
typedef struct {
    Nanos period; /* the median interval */
    size_t intervals, regular;
} Cadence;

Cadence cadence_of(const Int64Vec *times); /* which are in order */
bool is_frame_like(Cadence cadence);

/* Where one owner's frames are. A series is made of the best that it has. */
typedef struct {
    Evidence evidence;
    const char *source;
    uint32_t thread, companion;
    Int64Vec marks; /* in order; none when there is no such evidence */
    Int64Vec ends;  /* of spans, by mark; UNKNOWN where one is unfinished */
    Int64Vec companion_marks, companion_ends;
} FrameMarks;

void frame_marks_free(FrameMarks *beginnings);

typedef struct {
    Owner owner;
    IndexVec jobs;                 /* in order of start */
    IndexVec lanes;                /* of its markers */
    IndexVec reported, gpu_fences; /* among the trace's */
} Client;

/* owners.c */
typedef VEC(Client) Clients;

Clients find_clients(const Trace *trace);
Owner owner_of_thread(const Trace *trace, uint32_t thread);
uint32_t thread_of_job(const Trace *trace, const Job *job); /* its own, else its context's */
const char *owner_name(const Analysis *analysis,
                       uint32_t thread); /* its process's, else its own; NULL if unknown */

/* How many of the jobs, which are in order, started by then. It searches outwards from a guess. */
size_t jobs_started_by(const Trace *trace, const IndexVec *jobs, Nanos time, size_t guess);

/* marked.c, matching.c and rhythm.c */
static inline bool holds_spans(const Lane *lane)
{
    return !lane->unit && lane->layer != LAYER_INSTANTS;
}

FrameMarks find_marked(const Trace *trace, const Client *client, const Displays *displays);
FrameMarks find_matching(const Trace *trace, const Client *client, Pattern *marker);
FrameMarks find_submitted(const Trace *trace, const Client *client, const Displays *displays);

/* android.c */
bool may_draw(const Trace *trace, const Client *client);
GpuFences find_gpu_fences(const Trace *trace, const Client *client); /* those that were signalled, in order */
const GpuFence *last_gpu_fence(const GpuFences *fences, Interval made); /* NULL when none was made then */

/* reported.c. Adds their frames and reports. */
typedef VEC(FrameSeries) SeriesList;
SeriesList find_reported(Analysis *analysis, Frames *frames, const Client *client);

static inline void frame_count_job(const Trace *trace, Frame *frame, const Job *job)
{
    frame->gpu = job_has_exec(job) && (frame->jobs == 0 || known(frame->gpu))
                     ? saturating_add(MAX(frame->gpu, 0), job_exec(trace, job))
                     : UNKNOWN;
    frame->jobs++;
}

/* series.c */
/* A steady series that submits nothing for longer than this has more likely paused than stalled. */
#define LONGEST_UNSEEN_STALL (100 * MILLISECOND)

void find_series(Analysis *analysis, Frames *frames);

#endif
