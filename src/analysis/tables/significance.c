/* Whether two samples differ by more than chance. */
#include "gpugantt/analysis/diff.h"

#include <math.h>

/* By the normal approximation, with corrections for ties and continuity. */
double mann_whitney_p(const Int64Vec *a, const Int64Vec *b)
{
    double wins = 0;
    double ties = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int64_t value =
            j == b->count || (i < a->count && a->items[i] < b->items[j]) ? a->items[i] : b->items[j];
        size_t from_a = i;
        size_t from_b = j;
        while (i < a->count && a->items[i] == value)
            i++;
        while (j < b->count && b->items[j] == value)
            j++;
        double tied = (double)(i - from_a + j - from_b);
        wins += (double)(i - from_a) * (double)(from_b + j) / 2;
        ties += tied * tied * tied - tied;
    }
    double pairs = (double)a->count * (double)b->count;
    double total = (double)(a->count + b->count);
    double variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)));
    return variance > 0 ? erfc(fmax(fabs(wins - pairs / 2) - 0.5, 0) / sqrt(2 * variance)) : 1;
}

static double log_choose(size_t n, size_t k)
{
    int sign;
    return lgamma_r((double)n + 1, &sign) - lgamma_r((double)k + 1, &sign) -
           lgamma_r((double)(n - k) + 1, &sign);
}

/* Twice the smaller tail of the hypergeometric distribution. */
double fisher_p(size_t hits_a, size_t count_a, size_t hits_b, size_t count_b)
{
    size_t hits = hits_a + hits_b;
    double all = log_choose(count_a + count_b, hits);
    double at_most = 0;
    double at_least = 0;
    for (size_t in_a = hits - MIN(hits, count_b); in_a <= MIN(hits, count_a); in_a++) {
        double chance = exp(log_choose(count_a, in_a) + log_choose(count_b, hits - in_a) - all);
        at_most += in_a <= hits_a ? chance : 0;
        at_least += in_a >= hits_a ? chance : 0;
    }
    return fmin(2 * fmin(at_most, at_least), 1);
}
