/*
 * Work that a host launches into a GPU's streams, as a compute profiler records it. Such a trace has no
 * thread states: a thread's spans say what it does. Streams run in order, and their queues are deep by
 * design.
 *
 *   thread  |- operator -|launch|------ loading data ------|launch|
 *   device                      |== compute ==|... idle ...........|.|== compute ==|
 *                                             the host's activity   latency
 */
#ifndef GPUGANTT_ANALYSIS_COMPUTE_H
#define GPUGANTT_ANALYSIS_COMPUTE_H

#include "gpugantt/analysis/analysis.h"

static inline bool has_streams(const Trace *trace)
{
    return trace->compute.devices.count > 0;
}

static inline bool is_stream_job(const Trace *trace, uint32_t job)
{
    return has_streams(trace) && block_device(trace, trace->jobs.items[job].block);
}

/* It has streams, or steps with no GPU work. */
static inline bool is_about_compute(Analysis *analysis)
{
    const Frames *frames = analysis_frames(analysis);
    return has_streams(analysis->trace) || (frames->series.count && frames->series.items[0].is_steps);
}

/* What an instant of a device, or of a path, goes to. */
typedef enum {
    ACTIVITY_COMPUTE, /* kernels and fills */
    ACTIVITY_COMMUNICATION,
    ACTIVITY_COPY,
    ACTIVITY_BETWEEN, /* from one job to the next that was queued: no longer than a dispatch takes */
    ACTIVITY_QUEUED,  /* longer, for a reason that the trace does not show */
    ACTIVITY_UNKNOWN,
    ACTIVITY_LATENCY, /* from a launch until its job begins. This and all that follow are the host's */
    ACTIVITY_DATA,
    ACTIVITY_LAUNCH,
    ACTIVITY_SYNC,
    ACTIVITY_ALLOCATION,
    ACTIVITY_RUNTIME,
    ACTIVITY_OPERATOR,
    ACTIVITY_PYTHON,
    ACTIVITY_UNTRACED,
    ACTIVITY_COUNT,
} Activity;

/* A kernel, the innermost span that says what a thread does, or an application's range around such spans. */
typedef struct {
    const char *name;
    Activity activity; /* ACTIVITY_COUNT for a range */
    Nanos time;
    uint32_t job; /* of a kernel: the one with most of the time; else NONE */
    Nanos longest;
} BreakdownItem;

/* Zeroed, it is empty. The activities tile its time. Jobs that overlap each count in full as items. */
typedef struct {
    Nanos time, of[ACTIVITY_COUNT];
    VEC(BreakdownItem) items; /* after breakdown_sort(), the longest first */
    Map places;
} Breakdown;

void breakdown_sort(Breakdown *spent); /* nothing more may then be added */
void breakdown_free(Breakdown *spent);

typedef enum { LIMIT_GPU, LIMIT_COMMUNICATION, LIMIT_COPY, LIMIT_UNKNOWN, LIMIT_HOST, LIMIT_COUNT } Limit;

Limit limit_of_activity(Activity activity);
Nanos time_of_limit(const Breakdown *spent, Limit limit);
Limit main_limit(const Breakdown *spent); /* the largest; unknown only where that is most of the time */

/* devices.c */

/* Where jobs overlap, the time goes to the first kind of these. */
typedef struct {
    Coverage busy[ACTIVITY_COPY + 1]; /* with that kind of work, or an earlier kind */
    IndexVec openers;                 /* the job that begins each stretch of the last */
    Nanos first_launched;             /* the first begin of a job whose launch is in the trace */
} DeviceUse;

typedef VEC(DeviceUse) DeviceUses;

void device_uses_free(DeviceUses *uses);
Interval device_life(Analysis *analysis, uint32_t device); /* from its first job to its last; may be empty */

typedef enum { WITH_SHARES, WITH_NAMES } BreakdownDepth; /* the first has no items, and one host activity */

/* Adds a stretch. Idle time is the thread's that launched the next job, and after the last job `thread`'s. */
void break_down_device(Breakdown *spent, Analysis *analysis, uint32_t device, Interval range, uint32_t thread,
                       BreakdownDepth depth);

typedef struct {
    Interval when;
    uint32_t job; /* that ends it */
} DeviceGap;

typedef VEC(DeviceGap) DeviceGaps;

DeviceGaps longest_device_gaps(Analysis *analysis, uint32_t device, Interval range, size_t most);
/* What the thread that launched a job did until then, within a stretch. */
Breakdown break_down_launcher(const Trace *trace, uint32_t job, Interval range);
uint32_t device_of_series(const Trace *trace, const FrameSeries *series); /* its busiest; or NONE */

/* launch_path.c */

extern const WaitType host_wait, dispatch_wait;

/* Only its leaves. A step that follows an inferred hand-off says so. */
Path launch_path(const Trace *trace, Actor last, Interval range);
Path path_of_step(const Trace *trace, const Frame *step);
void break_down_steps(Breakdown *spent, const Trace *trace, const Step *steps, size_t count);
Baseline usual_step(const Trace *trace, const Frames *frames, const FrameSeries *series);

static inline BaselineKey key_of_activity(Activity activity, const char *name)
{
    return (BaselineKey){activity, key_of_address(name)};
}

/* slow_kernels.c */

typedef struct {
    Nanos median; /* exec; UNKNOWN where too few jobs are like it */
    uint32_t peers;
    bool is_slow, is_by_step; /* the peers have its place in other steps, or else only its neighbours */
} KernelNorm;

typedef VEC(KernelNorm) KernelNorms;

const KernelNorm *kernel_norm(Analysis *analysis, uint32_t job);

#endif
