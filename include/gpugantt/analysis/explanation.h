/* A path set against its baseline: its parts, their sums, and who is to blame. Names are interned, or NULL.
 */
#ifndef GPUGANTT_ANALYSIS_EXPLANATION_H
#define GPUGANTT_ANALYSIS_EXPLANATION_H

#include "gpugantt/analysis/path.h"

typedef struct Analysis Analysis;

/*
 * A leaf of the path, or the piece of it within one span. Going down from depth 0, `held` is the first step
 * that waits on a thread that is not the subject's own, or else the leaf. `root` is the last with a known
 * cause.
 */
typedef struct {
    Interval when;
    uint32_t leaf, held, root; /* places in the path */
    uint32_t waiter;           /* the subject's thread whose work it is part of, often the leaf's; or NONE */
    PathCause cause, root_cause;
    uint32_t span, waiter_span; /* the innermost of the leaf's thread and of the waiter's; or NONE */
    Nanos usual;                /* of all parts like it together, if it is nearly all of them; else UNKNOWN */
    Nanos interrupted;          /* of a part that is shown: the brief interrupts within it */
    bool is_blamed;
} Part;

typedef VEC(Part) Parts;

/* One level of blame: all the parts with one cause and culprit. */
typedef struct {
    PathCause cause;
    Step step;         /* one of them */
    Nanos time, usual; /* the second is UNKNOWN where it was not compared with peers */
    const char *culprit;
    bool has_others; /* threads or interrupts like the culprit share the time */
    /* Of a wait for a CPU. */
    uint32_t crowd;     /* how many threads the culprit stands for, if several */
    bool is_group;      /* it is their process or their cgroup, and not their name */
    uint32_t busy_cpus; /* how many there are, if all were busy meanwhile; else 0 */
    /* The call, the lock or the like that has most of the time. */
    const char *about, *before_about;
    Nanos about_time;
} Link;

typedef enum { CLOCK_EXPLAINS_NOTHING, CLOCK_WAS_LOW, CLOCK_WAS_LITTLE_CORE } ClockVerdict;

/* Of time that went to computing. Frequencies are means over time, in MHz, and 0 where unknown. */
typedef struct {
    int64_t mean, usual;
    int32_t cpu; /* that had most of it: */
    Nanos time_there;
    int64_t mean_there;
    ClockVerdict verdict;
} Clock;

typedef enum {
    SAMPLES_ABSENT, /* the trace has none, or the time did not go to a CPU */
    SAMPLES_TOO_FEW,
    SAMPLES_SCATTERED, /* no function has the main part of them */
    SAMPLES_LARGEST,   /* one has, and none has more than its usual share */
    SAMPLES_GREW,
} SampleVerdict;

/* What the CPU samples say of the root. A function's samples include those of what it calls. */
typedef struct {
    SampleVerdict verdict;
    const char *function;            /* after its callers in other modules, with " > " between */
    uint32_t in_it, all;             /* of the innermost, and of the thread */
    uint32_t usual_in_it, usual_all; /* in the peers together */
} Sampled;

typedef struct {
    Link own, root; /* what held up the subject's own threads, and where that leads; often the same */
    Link via; /* a call or a lock between those, with most of the time; its time is 0 where there is none */
    Clock clock;     /* of the root */
    Sampled sampled; /* likewise */

    const char *thread;       /* that was held up */
    const char *place;        /* the spans that hold most of it and where it slept, with " > " between */
    const char *detail;       /* the same, with the calls, locks and the like that the links name */
    bool is_partly_elsewhere; /* than in those spans */
    bool is_one_of_many;      /* other delays together are longer */
    /* Where the root is a wait for a thread, and the trace does not explain what that did meanwhile; else
     * NULL. */
    const WaitType *dead_end;
} Blame;

typedef struct {
    uint32_t span;           /* of its type: the one with the longest part */
    uint32_t count;          /* of such spans */
    Nanos time, self, usual; /* `self` leaves out the spans within */
} SpanTotal;

typedef VEC(Link) Links;

typedef struct {
    Path path;
    Parts exact; /* in order of time; they tile the path */
    Parts parts; /* the same to show, with a run that only brief interrupts divide as one */
    /* These are of the whole path, the longest first. */
    Links causes, culprits;
    VEC(SpanTotal) spans;
    Blame blame;  /* its time is 0 where there is none */
    size_t peers; /* how many the baseline was drawn from; 0 for none */
    Nanos usual;  /* their median length; UNKNOWN for none */
} Explanation;

const AppStart *start_of_span(Analysis *analysis, uint32_t span); /* whose thread is known; else NULL */
Explanation explain_span(Analysis *analysis, uint32_t span); /* a start's by its application's main thread */
Explanation explain_stretch(Analysis *analysis, Actor actor, Interval range); /* with no baseline */
void explanation_free(Explanation *explanation);

static inline const Step *step_of_part(const Explanation *explanation, const Part *part)
{
    return &explanation->path.items[part->leaf];
}

static inline Interval explained_time(const Explanation *explanation)
{
    const Parts *parts = &explanation->parts;
    return parts->count ? (Interval){parts->items[0].when.begin, VEC_LAST(*parts).when.end}
                        : (Interval){0, 0};
}

/* "slow_path (55 of 57 samples; usually 0 of 120)", or that they are too few. NULL where there are none. */
const char *sampled_detail(const Trace *trace, const Sampled *sampled);
bool cpu_is_little(const Schedule *schedule, int32_t cpu); /* it never gets near the clock of the fastest */

static inline bool has_deeper_root(const Blame *blame)
{
    return blame->root.step.depth > blame->own.step.depth;
}

/* Whether its root says more than that the culprit was at work. */
static inline bool root_adds_to(const Blame *blame)
{
    return has_deeper_root(blame) &&
           (blame->root.cause != PATH_CPU || blame->root.culprit != blame->own.culprit);
}

#endif
