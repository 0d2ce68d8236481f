/* Sorting and searching by 64-bit keys, in linear time where that is possible. */
#ifndef GPUGANTT_BASE_SORT_H
#define GPUGANTT_BASE_SORT_H

#include "gpugantt/base/memory.h"

typedef struct {
    int64_t key;
    uint32_t index;
} Keyed;

typedef VEC(Keyed) KeyedVec;

/* Ascending and stable. Nearly sorted input, which traces mostly are, takes one pass. */
void sort_keyed(Keyed *items, size_t count);
void sort_values(int64_t *values, size_t count);
/* By their keys, which it spoils. Stable; UNKNOWN keys come last either way. */
void sort_indexes(uint32_t *indexes, int64_t *keys, size_t count, bool descending);
/* The value that sorting would put at `rank`, which must be below `count`. Leaves `values` alone. */
int64_t select_rank(const int64_t *values, size_t count, size_t rank);
/* The same for a few ascending ranks, at the price of one. */
enum { MOST_RANKS = 8 };
void select_ranks(const int64_t *values, size_t count, const size_t *ranks, int64_t *found, size_t wanted);

static inline int64_t key_at(const void *items, size_t index, size_t stride)
{
    int64_t key;
    memcpy(&key, (const char *)items + index * stride, sizeof key);
    return key;
}

/* How many of the sorted items, `stride` bytes apart and each starting with its key, are below `key`. */
static inline size_t count_below(const void *items, size_t count, size_t stride, int64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        low = key_at(items, low + half, stride) < key ? low + count - half : low;
        count = half;
    }
    return low;
}

#define VEC_COUNT_BELOW(vec, key) count_below((vec).items, (vec).count, sizeof *(vec).items, key)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
