#include "gpugantt/base/sort.h"

#include "gpugantt/base/nanos.h"

#include <assert.h>

enum { FEW_VALUES = 64, WIDE_DIGIT_BITS = 13 };
enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, MOVES_PER_ITEM = 4, SPARE_MOVES = 4096 };

static size_t digit_of(int64_t key, int64_t least, unsigned shift)
{
    return (size_t)(((uint64_t)key - (uint64_t)least) >> shift) & (DIGIT_VALUES - 1);
}

/* By the bits from `shift` up. Gives up, leaving a stable permutation, on input that is far from sorted. */
static ALWAYS_INLINE bool insertion_sort(void *items, size_t count, size_t size, unsigned shift)
{
    char *bytes = items;
    size_t moves = 0;
    for (size_t i = 1; i < count; i++) {
        int64_t key = key_at(items, i, size) >> shift;
        if (key_at(items, i - 1, size) >> shift <= key)
            continue;
        Keyed item;
        memcpy(&item, bytes + size * i, size);
        size_t at = i;
        for (; at > 0 && key_at(items, at - 1, size) >> shift > key; at--)
            memcpy(bytes + size * at, bytes + size * (at - 1), size);
        memcpy(bytes + size * at, &item, size);
        moves += i - at;
        if (moves > i * MOVES_PER_ITEM + SPARE_MOVES)
            return false;
    }
    return true;
}

typedef struct {
    int64_t least;
    unsigned bits; /* that hold any key's distance from it */
} KeyRange;

static unsigned bits_of(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static ALWAYS_INLINE KeyRange range_of(const void *items, size_t count, size_t size)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, key_at(items, i, size));
        most = MAX(most, key_at(items, i, size));
    }
    return (KeyRange){least, bits_of((uint64_t)most - (uint64_t)least)};
}

/* An item starts with its key, or a narrow one with that key's distance in four bytes. */
static ALWAYS_INLINE uint64_t distance_at(const char *items, size_t index, size_t size, bool is_narrow,
                                          int64_t least)
{
    uint32_t narrow;
    memcpy(&narrow, items + index * size, sizeof narrow);
    return is_narrow ? narrow : (uint64_t)key_at(items, index, size) - (uint64_t)least;
}

/* By the range's bits from `shift` up. Returns which of the two has the result. Inlined for a constant size.
 */
static ALWAYS_INLINE void *radix_passes(void *items, void *spare, size_t count, size_t size, bool is_narrow,
                                        KeyRange range, unsigned shift)
{
    char *from = items;
    char *to = spare;
    unsigned widest = count >> WIDE_DIGIT_BITS ? WIDE_DIGIT_BITS : DIGIT_BITS;
    uint32_t *starts = reallocate(NULL, (UINT32_C(1) << widest) + 1, sizeof *starts);
    assert(count <= UINT32_MAX);
    for (unsigned passes = (range.bits - shift + widest - 1) / widest; passes > 0; passes--) {
        unsigned width = (range.bits - shift + passes - 1) / passes;
        uint64_t mask = (UINT64_C(1) << width) - 1;
        memset(starts, 0, (size_t)(mask + 2) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[(distance_at(from, i, size, is_narrow, range.least) >> shift & mask) + 1]++;
        for (size_t digit = 1; digit <= mask; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            memcpy(to + size * starts[distance_at(from, i, size, is_narrow, range.least) >> shift & mask]++,
                   from + size * i, size);
        char *sorted = to;
        to = from;
        from = sorted;
        shift += width;
    }
    free(starts);
    return from;
}

static ALWAYS_INLINE void radix_sort(void *items, size_t count, size_t size, KeyRange range, unsigned shift)
{
    void *spare = reallocate(NULL, count, size);
    if (radix_passes(items, spare, count, size, false, range, shift) == spare)
        memcpy(items, spare, count * size);
    free(spare);
}

typedef struct {
    uint32_t distance, index;
} NarrowKeyed;

/* Keys that lie close together need only half their items' room, and the other half is the scratch. */
static ALWAYS_INLINE void sort_narrow(char *items, size_t count, size_t size, KeyRange range)
{
    size_t half = size / 2;
    Keyed wide = {0};
    NarrowKeyed narrow = {0};
    for (size_t i = 0; i < count; i++) {
        memcpy(&wide, items + i * size, size);
        narrow = (NarrowKeyed){(uint32_t)(wide.key - range.least), wide.index};
        memcpy(items + i * half, &narrow, half);
    }
    char *sorted = radix_passes(items, items + count * half, count, half, true, range, 0);
    /* In the direction that overwrites only what has been read. */
    for (size_t step = 0; step < count; step++) {
        size_t i = sorted == items ? count - 1 - step : step;
        memcpy(&narrow, sorted + i * half, half);
        wide = (Keyed){range.least + narrow.distance, narrow.index};
        memcpy(items + i * size, &wide, size);
    }
}

static ALWAYS_INLINE void sort_items(void *items, size_t count, size_t size)
{
    if (insertion_sort(items, count, size, 0))
        return;
    KeyRange range = range_of(items, count, size);
    /* On i386 a Keyed has no padding, and is too small to halve. */
    if (range.bits <= 32 && size % sizeof(int64_t) == 0)
        sort_narrow(items, count, size, range);
    else
        radix_sort(items, count, size, range, 0);
}

void sort_keyed(Keyed *items, size_t count)
{
    sort_items(items, count, sizeof *items);
}

void sort_values(int64_t *values, size_t count)
{
    sort_items(values, count, sizeof *values);
}

/* Each index goes into the low bits of its key, where there is room. That halves the time and the memory. */
static void sort_by_known_keys(uint32_t *indexes, int64_t *keys, size_t count, unsigned index_bits)
{
    KeyRange range = range_of(keys, count, sizeof *keys);
    if (range.bits + index_bits >= 64) {
        Keyed *order = reallocate(NULL, count, sizeof *order);
        for (size_t i = 0; i < count; i++)
            order[i] = (Keyed){keys[i], indexes[i]};
        sort_keyed(order, count);
        for (size_t i = 0; i < count; i++)
            indexes[i] = order[i].index;
        free(order);
        return;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = (keys[i] - range.least) << index_bits | indexes[i];
    if (!insertion_sort(keys, count, sizeof *keys, index_bits))
        radix_sort(keys, count, sizeof *keys, (KeyRange){0, range.bits + index_bits}, index_bits);
    for (size_t i = 0; i < count; i++)
        indexes[i] = (uint32_t)(keys[i] & ((INT64_C(1) << index_bits) - 1));
}

void sort_indexes(uint32_t *indexes, int64_t *keys, size_t count, bool descending)
{
    VEC(uint32_t) unknown = {0};
    size_t valued = 0;
    uint32_t all_bits = 0;
    for (size_t i = 0; i < count; i++) {
        all_bits |= indexes[i];
        if (known(keys[i])) {
            keys[valued] = descending ? -keys[i] : keys[i];
            indexes[valued++] = indexes[i];
        } else {
            VEC_PUSH(unknown, indexes[i]);
        }
    }
    if (valued)
        sort_by_known_keys(indexes, keys, valued, bits_of(all_bits));
    VEC_EACH(const uint32_t, index, unknown)
        indexes[valued++] = *index;
    VEC_FREE(unknown);
}

/* Keeps only the values that share a wanted one's leading digit, and looks among those in turn. */
void select_ranks(const int64_t *values, size_t count, const size_t *ranks, int64_t *found, size_t wanted)
{
    assert(wanted <= MOST_RANKS);
    if (count <= FEW_VALUES) {
        int64_t sorted[FEW_VALUES];
        memcpy(sorted, values, count * sizeof *values);
        sort_values(sorted, count);
        for (size_t i = 0; i < wanted; i++)
            found[i] = sorted[ranks[i]];
        return;
    }
    KeyRange range = range_of(values, count, sizeof *values);
    int64_t least = range.least;
    if (range.bits == 0) {
        for (size_t i = 0; i < wanted; i++)
            found[i] = least;
        return;
    }
    unsigned shift = MAX(range.bits, DIGIT_BITS) - DIGIT_BITS;
    uint32_t counts[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        counts[digit_of(values[i], least, shift)]++;

    size_t digits[MOST_RANKS];
    size_t inner_ranks[MOST_RANKS];
    uint32_t next[DIGIT_VALUES]; /* where a wanted digit's values go */
    memset(next, UINT8_MAX, sizeof next);
    uint32_t kept_count = 0;
    for (size_t i = 0, digit = 0, below = 0; i < wanted; i++) {
        while (ranks[i] >= below + counts[digit])
            below += counts[digit++];
        digits[i] = digit;
        inner_ranks[i] = ranks[i] - below;
        if (next[digit] == NONE) {
            next[digit] = kept_count;
            kept_count += counts[digit];
        }
    }
    int64_t *kept = reallocate(NULL, kept_count, sizeof *kept);
    for (size_t i = 0; i < count; i++) {
        uint32_t *place = &next[digit_of(values[i], least, shift)];
        if (*place != NONE)
            kept[(*place)++] = values[i];
    }
    for (size_t i = 0, same = 0; i < wanted; i += same) {
        for (same = 1; i + same < wanted && digits[i + same] == digits[i];)
            same++;
        uint32_t size = counts[digits[i]];
        select_ranks(kept + next[digits[i]] - size, size, inner_ranks + i, found + i, same);
    }
    free(kept);
}

int64_t select_rank(const int64_t *values, size_t count, size_t rank)
{
    int64_t found;
    select_ranks(values, count, &rank, &found, 1);
    return found;
}
