/*
 * Frames: each application's and each display's, how late they were, and who was to blame.
 *
 *   begin      mark          handoff             end
 *     |--CPU----|------CPU------|------GPU--------|
 *
 * The mark is the evidence for a frame: a span's begin, a marker, or its first enqueue. The frame ends with
 * its last work, and begins where its path, followed backwards from there, meets a thread that had nothing to
 * do.
 */
#ifndef GPUGANTT_ANALYSIS_FRAMES_H
#define GPUGANTT_ANALYSIS_FRAMES_H

#include "gpugantt/analysis/pattern.h"
#include "gpugantt/analysis/rows.h"
#include "gpugantt/base/map.h"
#include "gpugantt/model/trace.h"

typedef enum {
    FRAME_CPU,      /* one of its own threads computes */
    FRAME_RUNNABLE, /* or waits for a CPU */
    FRAME_BLOCKED,  /* or sleeps until a thread that is not usually on the path has finished */
    FRAME_IO,       /* or sleeps uninterruptibly */
    FRAME_STARVED,  /* a job is ready while the driver's thread cannot get a CPU */
    FRAME_GPU,      /* its process's jobs run */
    FRAME_OTHERS,   /* another process's do */
    FRAME_DISPLAY,  /* the compositor or the display has it */
    FRAME_UNKNOWN,
    FRAME_CAUSE_COUNT,
} FrameCause;

extern const char *const frame_cause_names[FRAME_CAUSE_COUNT];

/* A thread as the trace and the schedule number it. Either may be NONE. */
typedef struct {
    uint32_t in_trace, scheduled;
} Actor;

#define NO_ACTOR ((Actor){NONE, NONE})

typedef enum {
    STEP_THREAD,      /* a thread is in a state */
    STEP_JOB_RUNS,    /* the frame's own job, or one that holds it up */
    STEP_JOB_WAITS,   /* and no other is seen to run, or the driver cannot tell whether it runs */
    STEP_DISPLAY,     /* the frame is ready, and waits for a flip */
    STEP_GPU_FENCE,   /* no job is in the trace, but the fence that the GPU signals for its work is */
    STEP_HANDED_OVER, /* its threads are done with it, or were not found, and the platform says that it goes
                         on */
} StepKind;

typedef struct {
    Interval when;
    StepKind kind;
    FrameCause cause;
    ThreadState state; /* of `thread` */
    Actor thread;      /* whose time it is: for a job its owner, or the driver's thread if that is starved */
    uint32_t job;      /* or NONE */
    uint32_t waker;    /* in the schedule, where a thread is blocked; else NONE */
    bool paces;        /* a sleep that most frames have: the application has nothing to draw */
    bool may_be_idle;  /* the trace does not show whether it had */
    bool is_crowded;   /* of a blamed wait for a CPU: no one thread had it for most of the like waits */
} Step;

typedef VEC(Step) Steps;

/* What a late frame's time went to. Names are interned, and NULL where there is none. */
typedef struct {
    FrameCause cause;
    Nanos time, usual; /* since the frame before ended; `usual` is UNKNOWN where too few frames are good */
    Step step;         /* the longest with that cause and culprit */
    const char *thread, *culprit;
} FrameBlame;

typedef struct {
    Interval when;
    Nanos mark, floor; /* its path goes no further back than the floor, where the frame before left the CPU */
    Nanos interval;    /* since the frame before ended; UNKNOWN for the first, and after lost data */
    Nanos gpu;         /* the exec of its jobs; UNKNOWN when it has none, or one's is */
    uint32_t jobs, last_job; /* the last to end, or NONE */
    uint32_t blame;          /* NONE unless it is late */
    uint32_t series;
    bool late : 1;
    bool may_be_late : 1;   /* it is, unless the application was idle in time that the trace does not show */
    bool follows_pause : 1; /* so its interval says nothing about the rate */
    bool ends_on_companion : 1; /* with a span of the series' second thread */
    bool ends_on_fence : 1;     /* with one of the series' GPU fences */
} Frame;

/* A frame that begins within this of when it was due has not begun late. */
#define LEAST_DELAY (2 * MILLISECOND)

/* What is known of a frame that the platform reports. If it is late, its floor is when it was due. */
typedef struct {
    const ReportedFrame *reported;
    Nanos deadline, target;             /* may be UNKNOWN */
    uint32_t first_thread, last_thread; /* in the trace: of the spans that carry its token; or NONE */
    Interval last_span;                 /* within the frame */
    Interval gpu_wait;                  /* likewise; empty where no fence shows one */
} FrameReport;

typedef enum {
    EVIDENCE_SPAN,
    EVIDENCE_MARKER,
    EVIDENCE_FLAG, /* the driver's, on a frame's last job */
    EVIDENCE_RHYTHM,
    EVIDENCE_FLIPS,
    EVIDENCE_VBLANKS, /* only where there is nothing else */
    EVIDENCE_REPORTED,
} Evidence;

typedef enum { TARGET_DISPLAY, TARGET_GIVEN, TARGET_MEDIAN, TARGET_DEADLINE } TargetKind;

/* A process, or a thread whose process is unknown; NO_OWNER for none. */
typedef int64_t Owner;

#define NO_OWNER INT64_MIN

typedef struct {
    const char *name;   /* unique in the trace */
    const char *source; /* the span's or marker's type, else a few words */
    const char *comm;   /* "" for a display */
    int32_t tgid;       /* NO_PID when unknown */
    Owner owner;
    Evidence evidence;
    uint32_t thread,
        companion;         /* in the trace: who marks or submits its frames, and who carries on; or NONE */
    uint32_t first, count; /* its frames */
    Nanos target, period;  /* the period is its median interval */
    TargetKind target_kind;
    bool is_steady; /* it nearly always makes its target, so a short unseen gap is more likely a stall than a
                       pause */
    bool is_slow;   /* work that only recurs, at well under the display's rate: it may draw nothing */
    bool is_minor;  /* slow, and not for being busy; none of its frames is late */
    bool is_compositor;    /* its reported frames are the display's */
    uint32_t first_report; /* of a reported one: its frames' reports stand together too */
    GpuFences gpu_fences;  /* of a marked one with no jobs, in order */
    IndexVec jobs;         /* its process's, in order of start */
    /* Learnt from its frames. */
    IndexVec by_interval;               /* those that have one, shortest first */
    size_t short_ones;                  /* how many of them are too short to be late */
    IndexVec usual_threads;             /* their ids */
    Map pacing;                         /* (thread id, span type) of the sleeps that most frames have */
    IndexVec sample, good_sample;       /* of all its frames, and of those that are not late */
    Nanos usual_duration, usual_unseen; /* the second is where the trace does not show whether it is idle */
} FrameSeries;

typedef struct {
    Pattern *marker; /* borrowed; NULL to find the evidence unasked */
    Nanos target;    /* 0 for each series' own */
} FrameOptions;

/* A series' frames stand together, in order; a frame's public id is its index plus one. */
typedef struct {
    bool is_built;
    bool lacks_states; /* the trace has thread states that were not read: only certainly late frames are late
                        */
    VEC(FrameSeries) series; /* the most prominent first */
    VEC(Frame) frames;
    VEC(FrameBlame) blames;
    VEC(FrameReport) reports;
    Int64Vec
        sole_users; /* by block: the one Owner whose jobs it runs, else NO_OWNER; only for an opaque block */
} Frames;

/* Built on first use, and anew after the options or the schedule change. Thread states count if they are
 * whole. */
const Frames *analysis_frames(Analysis *analysis);
void analysis_set_frame_options(Analysis *analysis, FrameOptions options);
void frames_free(Frames *frames);
const FrameReport *frame_report(const Frames *frames, const Frame *frame); /* NULL unless it is reported */
Nanos frame_overrun(const Frames *frames,
                    const Frame *frame); /* past its deadline, or its interval past the target */

/* Reading all thread states doubles a load. A first look does so only where nobody would notice. */
bool states_come_at_once(const Trace *trace);

/* A step as it is shown: a thread's is split by the spans that it was in. */
typedef struct {
    Step step;
    uint32_t span; /* or NONE */
    Nanos usual;   /* in good frames, of all steps like it together; UNKNOWN if there are too few, or another
                      has it */
    bool is_blamed;
} PathStep;

typedef VEC(PathStep) FramePath;

/* In order of time, covering the frame without gap or overlap. The caller frees it. */
FramePath frame_path(Analysis *analysis, uint32_t index);
FramePath frame_prelude(Analysis *analysis,
                        uint32_t index); /* likewise, from when it was due until it began */
const char *actor_name(const Analysis *analysis, Actor actor, Nanos time); /* NULL when unknown */
const char *step_culprit(Analysis *analysis, const Step *step);            /* likewise */

#endif
