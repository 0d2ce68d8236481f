/* The model: what ran where and when. Drivers fill it in; after trace_finish() it is only read. */
#ifndef GPUGANTT_MODEL_TRACE_H
#define GPUGANTT_MODEL_TRACE_H

#include "gpugantt/base/intern.h"
#include "gpugantt/base/map.h"
#include "gpugantt/base/sort.h"
#include "gpugantt/model/carried.h"
#include "gpugantt/model/compute.h"
#include "gpugantt/model/coverage.h"
#include "gpugantt/model/drawing.h"
#include "gpugantt/model/lane.h"
#include "gpugantt/model/metrics.h"
#include "gpugantt/model/platform.h"
#include "gpugantt/model/samples.h"
#include "gpugantt/model/schedule.h"
#include "gpugantt/model/stages.h"
#include "gpugantt/model/thread.h"

#define NO_PRIORITY INT32_MIN
/* Two clocks may disagree by this much; an instant further out of order belongs to another job. */
#define TOLERATED_SKEW MILLISECOND
#define SLOW_SUBMIT (200 * MICROSECOND)

enum { MAX_BLOCKS = 4096, MAX_JOBS = 1 << 30, REACH_SLICES = 16 };

typedef enum {
    JOB_PARTIAL = 1 << 0,  /* an instant that its driver reports is not in the trace */
    JOB_INFERRED = 1 << 1, /* its begin follows from the order of a queue */
    JOB_GUESSED = 1 << 2,  /* its events were matched without a key that proves it */
    JOB_LOSS = 1 << 3,     /* events were lost during its life */
    JOB_LATENCY = 1 << 4,  /* its driver cannot tell when it began */
    JOB_LATE_END = 1 << 5, /* its end is when the driver cleaned up: an upper bound */
    JOB_ADJUSTED = 1 << 6, /* its instants were out of order, and one was moved */
    JOB_SOFTWARE = 1 << 7, /* it is not meant to reach the hardware */
    JOB_MERGED = 1 << 8,   /* it ran in one stretch with others of its context, with no event between them */
    JOB_FLAG_COUNT = 9,    /* the flags above are shown to users; those below are not */
    JOB_HAS_ID = 1 << 9,
    JOB_DISCARDED = 1 << 10,
    JOB_RUNNING = 1 << 11,       /* its last slice has no known end */
    JOB_NO_ENQUEUE = 1 << 12,    /* its driver has no enqueue event, so lacking one is not partial */
    JOB_ON_RING = 1 << 13,       /* the ring rule is to give its begin */
    JOB_CLIPPED = 1 << 14,       /* it may have run outside its slices too, so its exec is unknown */
    JOB_MAYBE_BLOCKED = 1 << 15, /* it may have waited for a dependency that the trace does not show */
} JobFlag;

/*
 * Most jobs run in one stretch, which the job itself describes: its id is SLICE_OF_JOB and the job's index.
 * Other slices are stored, and their id is their index.
 */
typedef uint32_t SliceId;

#define SLICE_OF_JOB (UINT32_C(1) << 31)

/*
 * Every index may be NONE and every instant UNKNOWN. A job's public id is its index plus one. Jobs are a
 * third of a trace's memory, so what few drivers report is in tables beside them.
 */
typedef struct {
    Nanos enqueue, submit, begin, end;
    uint32_t id_low; /* see job_driver_id() */
    uint32_t block, context, type, thread;
    SliceId first_slice; /* in order of begin */
    uint32_t first_fence;
    uint16_t flags;
    uint8_t source;
    uint8_t submitter; /* 1 + its place among the common submitters; else 0 */
} Job;

typedef struct {
    Nanos begin, end;
    uint32_t job, block;
    SliceId next; /* of the same job */
    bool open;    /* still running when the trace ends, which is where `end` stands */
} Slice;

typedef enum { FENCE_DMA, FENCE_SYNCPOINT, FENCE_TIMESTAMP, FENCE_SEQNO, FENCE_STREAM } FenceKind;

typedef enum {
    FENCE_SIGNALS,
    FENCE_WAITS,
    FENCE_WAITS_FOR_SUBMIT, /* only until its producer is handed to the hardware */
} FenceRole;

typedef struct {
    uint64_t id; /* of a FENCE_STREAM: its device's index, and the stream's number in the low half */
    FenceKind kind;
} FenceTimeline;

typedef struct {
    uint32_t value; /* its low half, by which it is matched: see fence_value() */
    unsigned timeline : 30;
    unsigned role : 2;
    uint32_t job;
    uint32_t producer; /* of a wait: the job that signals it */
    uint32_t next;     /* of the same job */
} Fence;

/* A block is taken to draw unless its driver says otherwise. */
typedef enum { ENGINE_GRAPHICS, ENGINE_COMPUTE, ENGINE_VIDEO, ENGINE_COPY, ENGINE_KIND_COUNT } EngineKind;

typedef struct {
    const char *name;
    IndexVec slices; /* their ids, in order of begin; until trace_finish(), none that is stored */
    Coverage busy;
    /* Where its slices may not be the whole truth, and their absence is not idleness. Losses come on top. */
    Coverage unseen;
    Int64Vec reach;  /* the latest end among its first REACH_SLICES slices, among twice as many, and so on */
    Owner sole_user; /* of an opaque block that runs only one owner's jobs; else NO_OWNER */
    uint32_t device; /* of a stream: among the compute devices; else NONE */
    EngineKind engine;
    bool opaque; /* some of its jobs run at times that the trace does not show */
} Block;

typedef struct {
    Interval when;
    uint32_t block;
} UnseenStretch;

typedef struct {
    const char *id;  /* the driver's, or a number in order of appearance where that is a pointer */
    uint32_t thread; /* the first that enqueued to it */
} Context;

typedef enum { LOSS_DROPPED, LOSS_LATE_START, LOSS_DAMAGE, LOSS_BETWEEN_FILES, LOSS_REPORTS } LossKind;

typedef struct {
    Interval when;
    LossKind kind;
    int32_t cpu;    /* -1 when it is not one CPU's */
    int64_t events; /* UNKNOWN when the trace does not say */
} Loss;

typedef enum {
    NOTE_WARNING, /* the numbers may be wrong or incomplete */
    NOTE_CLOCK,
    NOTE_MISSING,
    NOTE_INFO,
} NoteKind;

typedef struct {
    NoteKind kind;
    const char *text;
} Note;

typedef struct {
    const char *name;
    uint64_t count;
} EventCount;

typedef VEC(EventCount) EventCounts; /* most frequent first */

typedef struct {
    const char *path, *format;
} InputFile;

/* A software profile: rows of durations with no place on the timeline. */
typedef struct {
    const char *name;
    VEC(const char *) checkpoints;
    Int64Vec samples; /* row after row, cumulative along a row; UNKNOWN where not reached */
} Profile;

/* Where an event stands in the input. */
typedef struct {
    uint32_t chunk, ordinal;
} EventPlace;

typedef struct {
    uint32_t job;
    EventPlace place;
} Origin;

struct Trace {
    StringPool *strings; /* borrowed; holds every string in the trace */
    Interval range;      /* of all events and jobs */
    Interval whole;      /* of all the input, of which the trace may be a window */
    Interval window;  /* what was asked for, to which `range` adds margins; ALL_TIME unless it is a window */
    Nanos kernel_end; /* when the kernel's events stop, where others go on after them; else ALL_TIME's end */
    VEC(Job) jobs;
    VEC(Slice) slices;   /* those that are stored */
    Nanos *stored_execs; /* by job, for those with stored slices; NULL where none has */
    VEC(Fence) fences;
    IndexVec fence_highs;           /* the high halves of their values, as far as the last that has one */
    Int64Vec ready;                 /* by job, as far as any has one: see job_ready() */
    IndexVec id_highs;              /* likewise: see job_driver_id() */
    VEC(int32_t) priorities;        /* likewise: see job_priority() */
    Int64Vec stray_ends;            /* when work ended whose fences are not known; until trace_finish() */
    VEC(UnseenStretch) unseen;      /* until trace_finish() gives them to the blocks */
    VEC(int32_t) common_submitters; /* the first few pids, so that most jobs need only a byte */
    KeyedVec submitters;            /* job -> pid, for the rest */
    KeyedVec frame_ends;            /* the jobs that their driver says end a frame */
    VEC(FenceTimeline) timelines;
    VEC(Block) blocks;
    VEC(Context) contexts;
    Threads threads;
    Owners owners;
    Schedule schedule;
    SampleSet samples;
    VEC(const char *) types;
    Map non_rendering_types;   /* of jobs that draw nothing, such as those that set up a display */
    VEC(const char *) sources; /* the drivers and formats that made jobs */
    Lanes lanes;
    RenderStages stages;
    Drawing drawing;
    Platform platform;
    Compute compute;
    KeyedVec held_cpus;    /* time -> CPU: a vblank showed that it had long been in an interrupt, or had those
                              masked */
    KeyedVec memory_moves; /* time -> the thread that had a GPU buffer moved */
    Metrics metrics;
    VEC(Profile) profiles;
    VEC(Origin) origins; /* which events made which job; kept only on request */
    VEC(Loss) losses;
    Coverage lost;       /* where the data is incomplete */
    CarriedList carried; /* borrowed from the capture */
    VEC(Note) notes;
    VEC(InputFile) files;
    struct Capture *capture;   /* borrowed, to read any of its events again */
    EventCounts event_counts;  /* of all that was read */
    EventCounts window_counts; /* of the window alone, where the whole was read for it */
    const char *clock;         /* the trace clock's name, where a file gives it */
    bool asked_for_all;        /* we recorded it, with every GPU event that its kernel had */
    uint64_t events;
    int64_t lost_events; /* as far as the trace counts them */
    uint64_t unread_lines;
    const char *unread_packets; /* what a file with no events holds instead; else NULL */
    bool lacks_surroundings;    /* only the window and its margins were read */
    bool has_discarded_jobs;
    Map many_fences; /* finds the fences of jobs that have too many to search */
    Map entities;    /* finds blocks, contexts and the like while the trace is built */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot be bracketed */
#define EACH_LINKED(type, item, vec, first)                                                                  \
    for (const type *item = (first) == NONE ? NULL : &(vec).items[first]; item;                              \
         item = item->next == NONE ? NULL : &(vec).items[item->next])
#define EACH_SLICE(slice, trace, job)                                                                        \
    for (Slice slice##_held, *slice = read_slice(trace, (job)->first_slice, &slice##_held); slice;           \
         slice = read_slice(trace, slice->next, slice))
/* NOLINTEND(bugprone-macro-parentheses) */
#define EACH_FENCE(fence, trace, job) EACH_LINKED(Fence, fence, (trace)->fences, (job)->first_fence)

bool job_moves_memory(const Trace *trace,
                      uint32_t job); /* it is the driver's, to migrate or evict a buffer */

/* Building. Names must be interned. Each call finds its entity or adds it, and returns the index. */
void trace_init(Trace *trace, StringPool *strings);
void trace_free(Trace *trace);
void block_free(Block *block);
uint8_t trace_source(Trace *trace, const char *name);
uint32_t trace_block(Trace *trace, const char *name);
uint32_t trace_type(Trace *trace, const char *name);
uint32_t trace_timeline(Trace *trace, FenceKind kind, uint64_t id);
uint32_t trace_find_timeline(const Trace *trace, FenceKind kind, uint64_t id); /* NONE when absent */
/* `scope` keeps equal ids apart, such as those of two drivers or devices. */
uint32_t trace_context(Trace *trace, uint32_t scope, uint64_t id);
/* The same for a key that means nothing to a user, such as a pointer. */
uint32_t trace_anonymous_context(Trace *trace, uint32_t scope, uint64_t key);
uint32_t trace_add_job(Trace *trace, uint8_t source);
void trace_discard_job(Trace *trace, uint32_t job); /* which goes in trace_finish() */
void trace_add_slice(Trace *trace, uint32_t job, uint32_t block, Interval when); /* an UNKNOWN end is open */
/* The same for a job that has ended on its block, and gets no further slice. This takes less memory. */
void trace_add_last_slice(Trace *trace, uint32_t job, Nanos begin);
/* Last among the job's fences, unless it repeats one. */
void trace_append_fence(Trace *trace, uint64_t value, uint32_t timeline, FenceRole role, uint32_t job,
                        uint32_t producer);
/* The trace does not show what the block did then. ALL_TIME's ends stand for the trace's. */
void trace_add_unseen(Trace *trace, uint32_t block, Interval when);
/* Something ended that is no job in the trace. It may be what a wait with no producer was for. */
void trace_add_stray_end(Trace *trace, Nanos time);
/* The driver says that the job's dependencies were not all met before `time`. The latest stands. */
void trace_set_ready(Trace *trace, uint32_t job, Nanos time);
void trace_set_driver_id(Trace *trace, uint32_t job, uint64_t id);
void trace_set_priority(Trace *trace, uint32_t job, int32_t priority);
void trace_set_submitter(Trace *trace, uint32_t job, int32_t pid);
void trace_note(Trace *trace, NoteKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void trace_note_unread(Trace *trace, const char *file, uint64_t lines, uint64_t first_line);
/* Orders the losses and indexes them as `lost`. May be called again after more were added. */
void trace_index_losses(Trace *trace);
/* Resolves fences, derives what follows from slices and losses, and builds the time index. */
void trace_finish(Trace *trace);

/* Reading. */
bool trace_has_switches(const Trace *trace);                       /* whether there is a schedule to be had */
uint64_t trace_event_count(const Trace *trace, const char *names); /* of those that '|' parts */
Interval job_life(const Job *job); /* from its first known instant to its last, inclusive */
uint64_t fence_value(const Trace *trace, const Fence *fence); /* whole; the fence is one of `fences` */
/* When the job stops holding up a waiter on this fence; UNKNOWN if the trace does not show it. */
Nanos fence_release(const Trace *trace, const Fence *wait);
Nanos job_start(const Job *job); /* the first that it is known to exist: enqueue, else submit, else begin */
Nanos job_released_by(const Job *job); /* its dependencies were met by then: submit, else begin, else end */
/* Until when the driver says that its dependencies were unmet, whoever was to meet them; else UNKNOWN. */
Nanos job_ready(const Trace *trace, const Job *job);
/* The thread that submitted it, kept only where that was SLOW_SUBMIT or more after its enqueue; else NO_PID.
 */
int32_t job_submitter(const Trace *trace, const Job *job);
uint32_t thread_of_job(const Trace *trace, const Job *job); /* its own, else its context's */
bool job_ends_frame(const Trace *trace, const Job *job);    /* by its driver's end-of-frame flag */
uint32_t job_slice_count(const Trace *trace, const Job *job);
/* How much of `range` has complete data, and how much of that `busy` covers. */
Nanos trace_observed(const Trace *trace, Interval range);
Nanos trace_observed_busy(const Trace *trace, const Coverage *busy, Interval range);
/* How much of `range` has complete data in which the block is neither seen busy nor known to be idle. */
Nanos block_unseen(const Trace *trace, const Block *block, Interval range);

static inline Slice slice_of(const Trace *trace, SliceId id)
{
    if (id < SLICE_OF_JOB)
        return trace->slices.items[id];
    const Job *job = &trace->jobs.items[id - SLICE_OF_JOB];
    return (Slice){job->begin, job->end, id - SLICE_OF_JOB, job->block, NONE, false};
}

static inline Slice block_slice(const Trace *trace, const Block *block, size_t place)
{
    return slice_of(trace, block->slices.items[place]);
}

/* Returns `slice`, or NULL for NONE. */
static inline Slice *read_slice(const Trace *trace, SliceId id, Slice *slice)
{
    if (id == NONE)
        return NULL;
    *slice = slice_of(trace, id);
    return slice;
}

/* Places in a block's `slices`. */
typedef struct {
    size_t first, end;
} SliceRange;

/* Holds every slice that overlaps `when`, and few others. */
SliceRange slices_around(const Trace *trace, uint32_t block, Interval when);

/* What times in options and reports count from. */
static inline Nanos trace_origin(const Trace *trace)
{
    return trace->whole.begin;
}

static inline bool trace_is_window(const Trace *trace)
{
    return trace->window.begin != ALL_TIME.begin || trace->window.end != ALL_TIME.end;
}

/* 0 unless it has JOB_HAS_ID. */
static inline uint64_t job_driver_id(const Trace *trace, const Job *job)
{
    size_t index = (size_t)(job - trace->jobs.items);
    return key_of_pair(index < trace->id_highs.count ? trace->id_highs.items[index] : 0, job->id_low);
}

/* Lower is more urgent. It may be NO_PRIORITY. */
static inline int32_t job_priority(const Trace *trace, const Job *job)
{
    size_t index = (size_t)(job - trace->jobs.items);
    return index < trace->priorities.count ? trace->priorities.items[index] : NO_PRIORITY;
}

/* It is part of no frame. */
static inline bool job_is_non_rendering(const Trace *trace, const Job *job)
{
    return trace->non_rendering_types.count && map_get(&trace->non_rendering_types, job->type, 0) != NONE;
}

/* Its driver does not report when its work is done, so that having no end is no sign of a hang. */
static inline bool job_end_is_untraced(const Job *job)
{
    return (job->flags & (JOB_LATENCY | JOB_CLIPPED)) == (JOB_LATENCY | JOB_CLIPPED);
}

static inline Nanos job_wait(const Job *job)
{
    return elapsed(job->enqueue, job->begin);
}

/* For a walk over jobs that lie too far apart for the hardware to guess. A job is in two cache lines. */
enum { JOBS_AHEAD = 16 };

static inline void job_prefetch(const Job *job)
{
    __builtin_prefetch(&job->enqueue);
    __builtin_prefetch(&job->flags);
}

static inline bool job_has_exec(const Job *job)
{
    return job->first_slice != NONE && known(job->end) && !(job->flags & JOB_CLIPPED);
}

/* The time that its slices cover. */
static inline Nanos job_exec(const Trace *trace, const Job *job)
{
    if (!job_has_exec(job))
        return UNKNOWN;
    return job->first_slice < SLICE_OF_JOB ? trace->stored_execs[job - trace->jobs.items]
                                           : job->end - job->begin;
}

static inline Nanos job_total(const Job *job)
{
    return elapsed(job->enqueue, job->end);
}

/* Names. Those that return a string give "" for NONE. */
const char *block_name(const Trace *trace, uint32_t block);
const char *type_name(const Trace *trace, uint32_t type);
const char *context_id(const Trace *trace, uint32_t context);
const char *context_owner(const Trace *trace, uint32_t context); /* "RenderThread", else "ctx 7" */
const char *context_label(const Trace *trace, uint32_t context); /* "RenderThread, ctx 7" */
const char *job_owner(const Trace *trace, const Job *job);       /* its thread's name, else its context's */
const char *loss_label(LossKind kind);
void describe_flags(Text *out, uint16_t flags);
void describe_fence(Text *out, const Trace *trace, const Fence *fence);
void describe_fences(Text *out, const Trace *trace, const Job *job, bool signalled);

#endif
