/*
 * What drivers share while they link records into jobs.
 *
 *   enqueue ---- submit ---- begin ======== end
 *
 * Any of the four may be missing. One job can be reported by its own driver, by the DRM scheduler and by
 * dma_fence: they meet here, by the job's fence or because their events fire back to back. The first to
 * report an instant sets it.
 */
#ifndef GPUGANTT_LINK_LINKER_H
#define GPUGANTT_LINK_LINKER_H

#include "gpugantt/input/capture.h"
#include "gpugantt/link/calibration.h"
#include "gpugantt/link/marks.h"
#include "gpugantt/link/schedule_builder.h"

typedef struct Driver Driver;

typedef enum { STAGE_ENQUEUE, STAGE_SUBMIT, STAGE_COUNT } Stage;

/* Ways to tell apart two rings of one name, most trusted first. */
typedef enum { CLUE_DEVICE, CLUE_HARDWARE_FENCE, CLUE_RING_ADDRESS, CLUE_THREAD, CLUE_KIND_COUNT } ClueKind;

typedef struct {
    Nanos time; /* UNKNOWN when there is none */
    const char *timeline;
    uint32_t context, seqno;
    Nanos scheduled; /* of a finished fence, on kernels with no submit event: when that was */
} Signal;

typedef struct SignalWatch SignalWatch;

/* A scheduler job's end is followed, on the same CPU, by the signal that names its fence and its ring. */
struct SignalWatch {
    void (*notify)(Linker *linker, const SignalWatch *watch, const Signal *signal);
    void *state;
    uint32_t job;
    uint32_t stray; /* where the job is NONE: see ring_stray_end() */
    Nanos time;
    EventPlace place;
};

typedef void SignalListener(Linker *linker, void *state, const Signal *signal);

/* A driver, as dma_fence's events name it. */
typedef struct {
    const char *name;       /* interned */
    SignalListener *notify; /* may be NULL */
    void *state;
} FenceMaker;

typedef struct {
    Signal hardware; /* the last signal of a fence that is not the scheduler's */
    SignalWatch watch;
    Nanos gpu_interrupt; /* when the last was handled, where a driver logs that */
} CpuState;

typedef struct {
    Nanos time;
    uint32_t job, block; /* the block is used where the job is NONE */
} RingEnd;

typedef struct {
    uint32_t context, block;
    ClueKind kind;
    uint64_t value;
    const char *text;
    uint32_t device; /* its number among those with this ring, once they are counted */
} RingClue;

typedef struct {
    uint32_t job;
    uint32_t next; /* that is blocked on the same fence */
} BlockedJob;

struct Linker {
    Trace *trace;
    Nanos clock_offset;     /* added to device times; UNKNOWN to estimate it */
    bool keep_origins;      /* remember which events made each job */
    ScheduleBuilder states; /* for the handlers of on-demand events */
    bool rereads;           /* only those events come, and the trace is finished */
    const Record *record;   /* being handled; NULL while drivers finish */
    uint32_t chunk;
    const Driver *driver;
    uint32_t driver_index;
    Map fence_jobs; /* (context, seqno), low halves -> the job that has yet to signal it */
    Map offers;     /* (pid, stage) -> job */
    Nanos first_accept[STAGE_COUNT];
    IndexVec early_accepts[STAGE_COUNT]; /* the jobs accepted within TOLERATED_SKEW of the first */
    Map early_ends;                      /* a driver's key -> a job that has ended and lacks its submit */
    Nanos last_early_end;
    Map blocking_fences; /* (context, seqno), low halves -> first in blocked_jobs */
    VEC(BlockedJob) blocked_jobs;
    int64_t highest_anonymous; /* of the contexts' numbers; 0 before the first */
    Map keyed_blocks;
    VEC(CpuState) cpus;
    VEC(RingEnd) ring_ends;
    VEC(RingClue) clues;
    Map clue_index;
    VEC(Signal) lone_signals;     /* of no job, on timelines that have jobs; kept once a driver wants them */
    VEC(FenceMaker) fence_makers; /* those that listen, and the first few others that signalled */
    bool wants_lone_signals;
    bool saw_signal, saw_submit, saw_offered_submit, saw_scheduler_end;
    MarkState marks;
    Calibration calibration; /* what was given, and then what is judged */
};

/* Contexts that are named by their dma-fence context are the same whichever driver reports them. */
#define FENCE_CONTEXT_SCOPE UINT32_MAX

static inline Job *link_job(const Linker *linker, uint32_t job)
{
    return &linker->trace->jobs.items[job];
}

static inline uint64_t link_id(const Linker *linker, uint32_t job)
{
    return job_driver_id(linker->trace, link_job(linker, job));
}

static inline void link_set_id(Linker *linker, uint32_t job, uint64_t id)
{
    trace_set_driver_id(linker->trace, job, id);
}

static inline EventPlace link_place(const Linker *linker)
{
    return (EventPlace){linker->chunk, linker->record->ordinal};
}

uint32_t link_new_job(Linker *linker, JobFlag flags);
/* The job that a map holds under a key, or a new one that it then holds. */
uint32_t link_keyed_job(Linker *linker, Map *map, uint64_t a, uint64_t b, JobFlag flags);
/* Notes that an event helped to make the job. The three stage functions below do so themselves. */
void link_touch(Linker *linker, uint32_t job);
void link_touch_at(Linker *linker, uint32_t job, EventPlace place);
void link_enqueued(Linker *linker, uint32_t job); /* and makes the record's thread its owner */
void link_submitted(Linker *linker, uint32_t job);
void link_ended(Linker *linker, uint32_t job, Nanos time);
void link_never_ends(Linker *linker,
                     uint32_t job); /* whatever is reported as its end is not when its work was done */
void link_ran(Linker *linker, uint32_t job, Interval when); /* measured: replaces what was inferred */
void link_absorb(Linker *linker, uint32_t job, uint32_t duplicate);

/*
 * CPUs' clocks differ a little, so a job's events may come in the wrong order. A driver that has just ended a
 * job and dropped its key leaves the key here, where a submit that finds no job looks for it.
 */
void link_keep_for_late_submit(Linker *linker, uint32_t job, uint64_t a, uint64_t b);
uint32_t link_late_submit(Linker *linker, uint64_t a, uint64_t b); /* NONE when there is none */
/* Whether `job`, which may be NONE, was submitted a moment ago and lacks the enqueue that is being handled.
 */
bool link_is_late_enqueue(const Linker *linker, uint32_t job);

uint32_t link_context(Linker *linker, uint32_t device, uint64_t id);
/* For a key that means nothing to a user, such as a pointer. Windows number it as the whole does. */
uint32_t link_anonymous_context(Linker *linker, uint64_t key);
/* The driver's block with this key. The name is only formatted when the block is new. */
uint32_t link_block(Linker *linker, uint64_t key, const char *format, ...) PRINTF_LIKE(3, 4);

/* A job that this thread has just taken through a stage, for the next driver that reports the same. */
void link_offer(Linker *linker, Stage stage, uint32_t job);
uint32_t link_accept(Linker *linker, Stage stage); /* NONE when there is none */
void link_doubt_half_reports(Linker *linker);      /* once all records are in */
void link_forget_neighbours(Linker *linker);       /* after a loss, nothing is known to be back to back */

uint32_t link_fence_job(const Linker *linker, uint64_t context, uint64_t seqno); /* NONE when there is none */
uint32_t link_fence_job_to_submit(Linker *linker, uint64_t context, uint64_t seqno); /* or one just ended */
uint32_t link_fence_signalled(Linker *linker, uint64_t context,
                              uint64_t seqno); /* and unbinds it; the caller ends it */
void link_bind_fence(Linker *linker, uint32_t job, uint64_t context,
                     uint64_t seqno); /* its signal ends the job */
/* The job is known to be blocked on a fence that is no job's, until link_fence_unblocks() names it. */
void link_blocked_on(Linker *linker, uint32_t job, uint64_t context, uint64_t seqno);
void link_fence_unblocks(Linker *linker, uint64_t context, uint64_t seqno);
/*
 * For a driver whose own events lack the dma-fence context: `notify` gets each signal from the driver that
 * dma_fence calls `maker`. It runs as dma_fence, so it makes no jobs, blocks or contexts.
 */
void link_listen_for_signals(Linker *linker, const char *maker, SignalListener *notify, void *state);
void link_announce_signal(Linker *linker, const char *maker, const Signal *signal); /* `maker` is interned */
void link_signalled_by(Linker *linker, uint32_t job, const Signal *signal); /* waits for it lead to the job */
CpuState *link_cpu(Linker *linker);
bool link_is_back_to_back(const Linker *linker, Nanos earlier);

typedef struct {
    uint64_t value;
    FenceRole role;
    uint32_t job, producer;
} FenceUse;

static ALWAYS_INLINE void link_add_fence(Linker *linker, FenceKind kind, uint64_t timeline, FenceUse fence)
{
    if (!linker->record || !linker->record->maybe_cut || fence.role == FENCE_SIGNALS)
        trace_append_fence(linker->trace, fence.value, trace_timeline(linker->trace, kind, timeline),
                           fence.role, fence.job, fence.producer);
}

/*
 * The verdict that was given under a key; else `judged`, which is kept for later windows. Pass UNKNOWN when
 * there is too little data to judge: nothing is then kept.
 */
int64_t link_verdict(Linker *linker, int64_t judged, const char *key_format, ...) PRINTF_LIKE(3, 4);

uint32_t link_thread(Linker *linker);                 /* the record's; NONE when it has none */
uint32_t link_thread_of(Linker *linker, int32_t pid); /* named, if it is the record's */
uint32_t link_main_thread(Linker *linker, int32_t process);
uint32_t link_named_thread(Linker *linker, int32_t pid, const char *comm);

void link_release(Linker *linker);

/* The ring rule. A clue is a number, or else an interned text. */
void ring_clue(Linker *linker, uint32_t job, ClueKind kind, uint64_t value, const char *text);
/* The hardware fence that was signalled just before the current record, or NULL. It is then used up. */
const Signal *ring_hardware_signal(Linker *linker, uint32_t job);
/* The current record ends a job that the trace does not hold. `block` may be NONE, and be given later. */
uint32_t ring_stray_end(Linker *linker, uint32_t block);
void ring_place_stray_end(Linker *linker, uint32_t stray, uint32_t block);
void ring_forget_stray_end(Linker *linker, uint32_t stray);
void rings_finish(Linker *linker);

#endif
