/*
 * The open chunks of a merge, as a tournament: each node holds the earlier of its two children. Equal times
 * keep the order of the chunks in the input. Which CPU logs next cannot be predicted, so unlike a heap, this
 * finds the next run without a branch.
 */
#ifndef GPUGANTT_INPUT_CORE_RUNS_H
#define GPUGANTT_INPUT_CORE_RUNS_H

#include "state.h"

typedef struct {
    void *owner; /* NULL in a free slot */
    uint32_t chunk;
    uint32_t next;
} Run;

typedef struct {
    Nanos time;    /* of its run's item at `next` */
    uint64_t rank; /* the chunk, above the slot */
} RunKey;

/* Zeroed, it has none. */
typedef struct {
    VEC(Run) slots; /* as many as a power of two */
    RunKey *tree;   /* the root is at 1, and the slots' own keys start at their count */
    IndexVec free_slots;
    size_t count;
} Runs;

void runs_add(Runs *runs, Nanos time, uint32_t chunk, void *owner);
void runs_remove_first(Runs *runs);
void runs_free(Runs *runs);

/* These need a run. */
static inline Nanos runs_first_time(const Runs *runs)
{
    return runs->tree[1].time;
}

static inline Run *runs_first(const Runs *runs)
{
    return &runs->slots.items[(uint32_t)runs->tree[1].rank];
}

/* Of the other runs, the earliest. */
static inline Nanos runs_second_time(const Runs *runs)
{
    Nanos time = INT64_MAX;
    for (size_t at = runs->slots.count + (uint32_t)runs->tree[1].rank; at > 1; at /= 2)
        time = MIN(time, runs->tree[at ^ 1].time);
    return time;
}

static ALWAYS_INLINE void runs_replay(Runs *runs, uint32_t slot, RunKey key)
{
    RunKey *tree = runs->tree;
    size_t at = runs->slots.count + slot;
    for (; at > 1; at /= 2) {
        RunKey other = tree[at ^ 1];
        tree[at] = key;
        bool loses = other.time < key.time + (other.rank < key.rank);
        key.time = MIN(key.time, other.time);
        key.rank = loses ? other.rank : key.rank;
    }
    tree[1] = key;
}

/* The first run has gone on to an item at this time. */
static ALWAYS_INLINE void runs_advance(Runs *runs, Nanos time)
{
    uint64_t rank = runs->tree[1].rank;
    runs_replay(runs, (uint32_t)rank, (RunKey){time, rank});
}

/* The chunks with events in `range`, in order of their first event. The caller frees the vector. */
IndexVec chunks_by_time(const Capture *capture, Interval range);
/* The chunk's file, if it no longer decodes to what it first did; else NULL. */
const char *changed_file(const Capture *capture, const Chunk *place, const Batch *batch);

#endif
