/*
 * Frames: each application's and each display's, how late they were, and who was to blame.
 *
 *   begin      mark          handoff             end
 *     |--CPU----|------CPU------|------GPU--------|
 *
 * The mark is the evidence for a frame: a span's begin, a marker, its first enqueue or its commit. The frame
 * ends with its last work, or with the flip that shows its commit. It begins where its path, followed
 * backwards from there, meets a thread that had nothing to do.
 */
#ifndef GPUGANTT_ANALYSIS_FRAMES_H
#define GPUGANTT_ANALYSIS_FRAMES_H

#include "gpugantt/analysis/baseline.h"
#include "gpugantt/analysis/explanation.h"
#include "gpugantt/analysis/pattern.h"
#include "gpugantt/analysis/rows.h"

extern const WaitType idle_wait; /* a sleep with nothing to draw */
extern const WaitType gap_wait;  /* the trace does not show whether there was anything to draw */
extern const WaitType refresh_wait, display_wait;    /* ready, for under a period and for longer */
extern const WaitType pacing_wait;                   /* ready just too late, with nothing slow */
extern const WaitType compositor_wait, repaint_wait; /* committed; the compositor is at work, or not yet */
extern const WaitType commit_starved_wait;           /* the kernel's thread for a flip has no CPU */
extern const WaitType held_asleep_wait;              /* another process has put it to sleep */
extern const WaitType gpu_fence_wait;                /* no job is in the trace, but the GPU's fence is */
/* The platform says that a frame goes on, and its threads are done with it, or were not found. */
extern const WaitType handed_over_wait, unreported_wait;

#define FRAME_SERIES_MASK ((UINT32_C(1) << 26) - 1)

typedef struct {
    Interval when;
    Nanos mark, floor; /* its path goes no further back than the floor, where the frame before left the CPU */
    Nanos interval;    /* since the frame before ended, or was latched; UNKNOWN for the first, and after lost
                          data */
    Nanos gpu;         /* the exec of its jobs; UNKNOWN when it has none, or one's is */
    uint32_t jobs, last_job; /* the last to end, or NONE */
    uint32_t thread;         /* that does its last work; or NONE */
    uint32_t series : 26;
    bool late : 1;
    bool may_be_late : 1;   /* it is, unless the application was idle in time that the trace does not show */
    bool follows_pause : 1; /* so its interval says nothing about the rate */
    bool catches_up : 1;    /* it was marked before a suspect frame ended, and so shares that one's delay */
    bool is_open : 1;       /* the trace ends within it, so its end and its interval are lower bounds */
    bool is_slow : 1;       /* it would be late, but it is an iteration, or a queued buffer absorbed it */
} Frame;

/* What only some sources know of a frame. Times may be UNKNOWN, and places NONE. */
typedef struct {
    const ReportedFrame *reported; /* if that is late, its floor is when it was due */
    const QueuedBuffer *buffer;
    Nanos target, deadline;
    Nanos input;       /* when its process got the first input that it answers */
    Nanos handed_over; /* to the compositor or the kernel */
    Nanos presented;
    uint32_t commit;
    uint32_t gpu_fence;  /* among the trace's, where one stands for its jobs */
    uint32_t waited_for; /* of a display's frame: the application's that made it late */
    uint32_t partner; /* the compositor's frame that showed it; of a compositor's, the one that it had last */
} FrameFacts;

extern const FrameFacts no_frame_facts;

/* How a page flip came about. */
typedef struct {
    const Lane *flips;
    Nanos taken; /* what clients sent by then is in it */
    Nanos time;  /* when the kernel was given it */
    Nanos ready; /* from when it only waited for the display */
    Nanos flip;
    uint32_t thread; /* that committed it; NONE when unknown, and the rest with it */
    uint32_t worker; /* the kernel's that carried it out; NONE if that thread did */
    uint32_t job;    /* the last to end between `time` and `ready`; or NONE */
} Commit;

typedef enum {
    EVIDENCE_SPAN,
    EVIDENCE_MARKER,
    EVIDENCE_BUFFERS,
    EVIDENCE_FLAG, /* the driver's, on a frame's last job */
    EVIDENCE_RHYTHM,
    EVIDENCE_COMMITS,
    EVIDENCE_FLIPS,
    EVIDENCE_VBLANKS, /* only where there is nothing else */
    EVIDENCE_REPORTED,
} Evidence;

typedef enum {
    TARGET_DISPLAY,
    TARGET_VARIABLE, /* its neighbours' intervals, on a display that refreshes when a frame is ready */
    TARGET_GIVEN,
    TARGET_MEDIAN,
    TARGET_DEADLINE
} TargetKind;

/* The first word of a key in the baselines that are learnt from all of a series' frames. */
typedef enum { HABIT_THREAD, HABIT_SLEEP } Habit;

typedef struct {
    const char *name;   /* unique in the trace */
    const char *source; /* the span's or marker's type, else a few words */
    const char *comm;   /* "" for a display */
    int32_t tgid;       /* NO_PID when unknown */
    Owner owner;
    Evidence evidence;
    uint32_t thread, render_thread; /* who marks or submits its frames, and who carries on; or NONE */
    uint32_t first, count;          /* its frames */
    VEC(FrameFacts) facts;          /* of each, or empty */
    Nanos target, period;           /* its usual target, and its median interval or UNKNOWN */
    TargetKind target_kind;
    bool is_steady; /* it nearly always makes its target, so a short unseen gap is more likely a stall than a
                       pause */
    bool is_slow;   /* work that only recurs, at well under the display's rate: it may draw nothing */
    bool is_minor;  /* slow, and not for being busy; none of its frames is late */
    bool is_iterative;      /* it feeds no display, so its frames are iterations, and none is late */
    bool is_steps;          /* they are a compute job's, which compute.h explains */
    bool is_bare_loop;      /* its marks only recur: no job, display or name shows that it draws */
    bool is_compositor;     /* its frames show those of others */
    uint8_t numbered_by;    /* which number in its markers' names counts its frames, from 1; or 0 */
    IndexVec jobs;          /* borrowed: its process's, in order of start */
    IndexVec sample, peers; /* of all its frames, and of the good ones */
    IndexVec suspects;      /* the frames that may prove late */
    uint32_t good_frames;   /* that the peers were drawn from */
    /* Learnt from the sample. */
    Map own_roles;                  /* of the threads that hand its frames on */
    Baseline habits;                /* its sleeps */
    Nanos usual_busy, usual_unseen; /* the second is where the trace does not show whether it is idle */
    Nanos cadence;                  /* of a film or a cap, which idles for whole refreshes; else 0 */
} FrameSeries;

typedef struct {
    Pattern *marker; /* borrowed; NULL to find the evidence unasked */
    Nanos target;    /* 0 for each series' own */
} FrameOptions;

/* A thread that went on from its series' last frame, and that the trace outlasts. */
typedef struct {
    uint32_t thread;
    Nanos earliest; /* when it left that frame */
    Nanos due;      /* it is stuck within the next if it has had no rest since then */
    Nanos shown;    /* its states from this time on say so */
} LastRun;

/* A series' frames stand together, in order; a frame's public id is its index plus one. */
typedef struct {
    _Atomic uint32_t users;
    uint32_t owners_version; /* of the trace, when they were found */
    bool are_judged;         /* they never change after that */
    VEC(FrameSeries) series; /* the most prominent first */
    VEC(Frame) frames;
    IndexVec frame_of_job; /* the first that counts it, an application's before a display's; or NONE */
    VEC(Blame) blames;
    Map blame_places;    /* by late frame */
    VEC(Commit) commits; /* each display's stand together, one for each flip */
    Map partners;        /* (Owner, 0) of the compositors and their clients; (Owner, 1) of the compositors */
    Interval unread;     /* its thread states could change which frames there are; may be empty */
    VEC(LastRun) unchecked; /* whose states were not read; one that is stuck adds a frame */
} Frames;

const Frames *analysis_frames(Analysis *analysis); /* found on first use */
/* The stretches whose thread states the verdicts on whole series are likely to need. The caller frees them.
 */
Coverage frames_wanted_states(Analysis *analysis);
Frames *frames_retain(Frames *frames); /* these two take NULL too */
void frames_release(Frames *frames);
const FrameFacts *frame_facts(const Frames *frames, const Frame *frame); /* never NULL */
Nanos target_of(const Frames *frames, const Frame *frame);   /* UNKNOWN only where the platform gives none */
bool is_discarded(const Frames *frames, const Frame *frame); /* it was never shown */
const char *frame_report(const Frames *frames,
                         const Frame *frame); /* what the platform shows of it, or NULL */
/* The application's own, as in "Choreographer#doFrame 1234"; or UNKNOWN. */
int64_t frame_number(const Trace *trace, const Frames *frames, const Frame *frame);
/* Whether it follows a gap that may be a stall or a pause, and is not one that the whole series has. */
bool follows_gap(const Frames *frames, const Frame *frame);
/* Past its deadline, or its interval past the target. */
Nanos frame_overrun(const Frames *frames, const Frame *frame);
/* A reported frame's path starts when it was due, if it began late. Only a late frame has a blame. */
Explanation explain_frame(Analysis *analysis, uint32_t index);
Path frame_path(Analysis *analysis, uint32_t index); /* the same path alone, which the caller frees */

static inline const FrameSeries *frame_series(const Frames *frames, const Frame *frame)
{
    return &frames->series.items[frame->series];
}

/* What a step adds to a run's time. It may begin while the GPU is still at work on the one before. */
static inline Nanos step_length(const Frame *step)
{
    return known(step->interval) ? step->interval : interval_length(step->when);
}

static inline const Blame *frame_blame(const Frames *frames, const Frame *frame)
{
    return frame->late
               ? &frames->blames
                      .items[map_get(&frames->blame_places, (uint64_t)(frame - frames->frames.items), 0)]
               : NULL;
}

#endif
