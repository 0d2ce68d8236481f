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
    bool is_blamed;
} Part;

typedef VEC(Part) Parts;

/* One level of blame: all the parts with one cause and culprit. */
typedef struct {
    PathCause cause;
    Step step;         /* one of them */
    Nanos time, usual; /* the second is UNKNOWN where it was not compared with peers */
    const char *culprit;
    bool has_others; /* threads like the culprit share the time */
} Link;

typedef struct {
    Link own, root;     /* what held up the subject's own threads, and where that leads; often the same */
    const char *thread; /* that was held up */
    const char
        *detail; /* where: the spans that hold most of it and the kernel's function, with " > " between */
    bool is_partly_elsewhere; /* than in those spans */
    bool is_one_of_many;      /* other delays together are longer */
    bool ends_in_sleep;       /* the root's culprit was itself asleep, for a reason that is unknown */
} Blame;

typedef struct {
    uint32_t span;           /* of its type: the one with the longest part */
    uint32_t count;          /* of such spans */
    Nanos time, self, usual; /* `self` leaves out the spans within */
} SpanTotal;

typedef VEC(Link) Links;

typedef struct {
    Path path;
    Parts parts; /* in order of time; they tile the path */
    /* These are of the whole path, the longest first. */
    Links causes, culprits;
    VEC(SpanTotal) spans;
    Blame blame;  /* its time is 0 where there is none */
    size_t peers; /* how many the baseline was drawn from; 0 for none */
    Nanos usual;  /* their median length; UNKNOWN for none */
} Explanation;

Explanation explain_span(Analysis *analysis, uint32_t span);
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
