#include "gpugantt/analysis/baseline.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/analysis/thresholds.h"

#include <assert.h>

IndexVec choose_peers(const Keyed *candidates, size_t count)
{
    IndexVec peers = {0};
    for (uint64_t i = 0; count && i < BASELINE_PEERS; i++) {
        int64_t length = candidates[(2 * i + 1) * count / (2 * (uint64_t)BASELINE_PEERS)].key;
        VEC_PUSH(peers, candidates[count_below(candidates, count, sizeof *candidates, length)].index);
    }
    return peers;
}

void baseline_add(Baseline *baseline, size_t peer, BaselineKey key, Nanos time)
{
    uint32_t *place = map_slot(&baseline->places, key.a, key.b);
    if (*place == NONE) {
        *place = (uint32_t)baseline->times.count;
        VEC_COVER(baseline->times, *place + baseline->peers - 1);
    }
    baseline->times.items[*place + peer] += time;
}

void baseline_close(Baseline *baseline)
{
    for (size_t first = 0; first < baseline->times.count; first += baseline->peers)
        sort_values(baseline->times.items + first, baseline->peers);
}

Nanos baseline_usual(const Baseline *baseline, BaselineKey key)
{
    uint32_t place = map_get(&baseline->places, key.a, key.b);
    if (place == NONE)
        return baseline->peers ? 0 : UNKNOWN;
    assert(place < baseline->times.count);
    return baseline->times.items[place + percentile_rank(baseline->peers, 50 * PERCENT)];
}

void baseline_free(Baseline *baseline)
{
    map_free(&baseline->places);
    map_free(&baseline->samples);
    VEC_FREE(baseline->times);
}

bool is_slower(Nanos time, Nanos usual)
{
    return time > scale(usual, SLOW_PERCENT, 100);
}

Nanos outlier_fence(Nanos lower, Nanos median, Nanos upper)
{
    Nanos least = MAX(scale(median, OUTLIER_PERCENT, 100), saturating_add(median, LEAST_EXCESS));
    return MAX(saturating_add(upper, scale(upper - lower, OUTER_FENCE, 1)), least);
}
