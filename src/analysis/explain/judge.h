/* From a path to blame: parts.c cuts it into parts, sums.c adds those up, and blame.c compares the sums. */
#ifndef GPUGANTT_ANALYSIS_EXPLAIN_JUDGE_H
#define GPUGANTT_ANALYSIS_EXPLAIN_JUDGE_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/baseline.h"
#include "gpugantt/analysis/explanation.h"

/* A path, and whose it is. The actors at depth 0 are always its own. */
typedef struct {
    const Path *path;
    Owner owner;
    const Map *own_roles; /* (role, 0) of its other threads; may be NULL */
    Nanos counts_from;    /* what is earlier cannot be to blame */
    Nanos begin;          /* no part crosses it */
} Subject;

/* roles.c. Threads that do like work share a role: those of one program whose names differ only in numbers.
 * NONE for NONE. */
uint32_t thread_role(Analysis *analysis, uint32_t thread);
bool may_be_of_owner(const Trace *trace, Owner owner, uint32_t thread); /* it is not known to be another's */
bool subject_owns(Analysis *analysis, const Subject *subject, uint32_t thread);

/* Each part adds to a sum of each kind. The first five choose the blame, each among the parts of the one
 * before. */
typedef enum {
    SUM_CAUSE,
    SUM_CULPRIT,
    SUM_ROOT,
    SUM_ROOT_IN_WAITER_SPAN, /* for each span that the waiter is in */
    SUM_ROOT_IN_LEAF_SPAN,   /* likewise, where the leaf is another thread's */
    SUM_SHOWN_PART,          /* these five count the whole path, and are only made to be shown */
    SUM_SHOWN_CAUSE,
    SUM_SHOWN_CULPRIT,
    SUM_SHOWN_SPAN,
    SUM_SHOWN_SELF,
    SUM_CLOCKED, /* these three are of a root's computing: the time whose clock is known, */
    SUM_CYCLES,  /* that times the clock in MHz, */
    SUM_LITTLE,  /* and the time on little cores */
} SumKind;

typedef struct {
    uint8_t kind, cause, root_cause, state;
    uint32_t who, root_who, span_type;
} SumKey;

typedef struct {
    SumKey key;
    Nanos time, longest;
    uint32_t part, span; /* the longest part, and the span of this type that holds it */
    uint32_t last_part, last_span, spans;
} Sum;

/* It keeps its room from one subject to the next. Zeroed but for its analysis, it is ready. */
typedef struct {
    Analysis *analysis;
    bool is_shown;
    Nanos least_growth; /* of a cause, for it to be blamed against the baseline */
    bool blames_all;    /* a blameless wait with a known cause counts too */
    Subject subject;
    Parts parts;
    VEC(Sum) sums;
    Map places; /* key -> sum */
} Judge;

void cut_into_parts(Judge *judge);
void judge_sum(Judge *judge, Subject subject); /* replaces the parts and the sums */
Sum *sum_for(Judge *judge, SumKey key);        /* adds it if need be; valid until the next is added */
void judge_add_peer(const Judge *judge, Baseline *baseline, size_t peer);
SumKey key_of_part(const Judge *judge, const Part *part, SumKind kind);
bool part_adds_to(const Judge *judge, const Part *part, const Sum *sum); /* whose kind is not by span */
Nanos blamable_time(const Judge *judge, const Part *part);
const Sum *find_sum(const Judge *judge, SumKey key); /* NULL when there is none */
BaselineKey baseline_key(SumKey key);
void judge_free(Judge *judge);

/* What exceeds the baseline most; with no peers, or where nothing does, what takes longest. It marks one part
 * as blamed. */
Blame judge_blame(Judge *judge, const Baseline *baseline);
Link link_of(const Judge *judge, const Baseline *baseline, const Sum *sum, const Part *example);
Link link_between(const Judge *judge, const Sum *own); /* see Blame.via */
/* functions.c */
void judge_add_samples(const Judge *judge, Baseline *baseline); /* once for each different peer */
Sampled judge_samples(const Judge *judge, const Baseline *baseline, const Sum *root, const Part *blamed);
const char *sleeping_caller(const Trace *trace, const Step *step, Nanos time); /* or NULL */
/* clock.c */
void add_clock_sums(Judge *judge, const Part *part);
Clock judge_clock(const Judge *judge, const Baseline *baseline, const Sum *root);
/* Takes the path and frees the judge. The baseline is the one to show. */
Explanation judge_explain(Judge *judge, Path path, const Baseline *baseline, Blame blame);

#endif
