/* A union of intervals that says in O(log n) how much of any stretch it covers. Zeroed, it is empty. */
#ifndef GPUGANTT_MODEL_COVERAGE_H
#define GPUGANTT_MODEL_COVERAGE_H

#include "gpugantt/base/nanos.h"

typedef struct {
    Nanos begin;
    Nanos through; /* its length and that of all earlier stretches */
} Stretch;

typedef VEC(Stretch) Coverage; /* sorted and disjoint */

static inline Interval coverage_stretch(const Coverage *coverage, size_t index)
{
    const Stretch *stretch = &coverage->items[index];
    return (Interval){stretch->begin,
                      stretch->begin + (stretch->through - (index ? stretch[-1].through : 0))};
}

/* Intervals must come in order of their begin. Empty ones are ignored. */
void coverage_add(Coverage *coverage, Interval interval);
Nanos coverage_within(const Coverage *coverage, Interval range);
/* The same, in O(1) when each call is close in time to the last. `*hint` starts as 0. */
Nanos coverage_within_near(const Coverage *coverage, Interval range, size_t *hint);
/* How many stretches begin before `time`, searching outwards from a guess. */
size_t coverage_begun_near(const Coverage *coverage, Nanos time, size_t guess);
/* Index of the first stretch that ends after `time`; the count when there is none. */
size_t coverage_first_after(const Coverage *coverage, Nanos time);
/* Whether any stretch shares an instant with `range`, its end included. */
bool coverage_touches(const Coverage *coverage, Interval range);
/* The next part of `*rest` that is not covered, which is then taken off `*rest`. False at the end. */
bool coverage_next_hole(const Coverage *coverage, Interval *rest, Interval *hole);

#endif
