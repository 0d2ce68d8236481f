/* How a decoder adds CPU samples, and the call chains of switches, to its batch. */
#ifndef GPUGANTT_INPUT_SYMBOLS_CHAIN_H
#define GPUGANTT_INPUT_SYMBOLS_CHAIN_H

#include "labels.h"

#include "input/core/batch.h"

enum { LONGEST_CHAIN = 1024 }; /* the kernel's own limit is 127 unless it was raised */

typedef struct {
    const char *labels[LONGEST_CHAIN]; /* from the innermost */
    size_t count;
} Chain;

static inline void chain_add(Chain *chain, const char *label)
{
    if (chain->count < LONGEST_CHAIN)
        chain->labels[chain->count++] = label;
}

/* Only what counts time makes a CPU sample. */
typedef enum {
    NO_CHAIN,
    CHAIN_OF_CPU_CLOCK,
    CHAIN_OF_TASK_CLOCK,
    CHAIN_OF_CYCLES,
    CHAIN_OF_SWITCH,
    CHAIN_KIND_COUNT
} ChainKind;

typedef struct {
    ChainKind kind;
    Nanos time;
    int32_t cpu, tid, tgid; /* -1 when unknown */
    const char *comm;       /* interned; NULL when unknown */
} ChainHead;

/* Counts a sample as an event of that CPU, and says whether the read wants its chain. */
bool chain_count_sample(Worker *worker, Batch *batch, CpuRange *cpu, ChainKind kind, Nanos time);
bool chain_of_switch_is_wanted(Worker *worker, const Batch *batch, Nanos time); /* once that is counted */
void chain_keep(Worker *worker, Batch *batch, const ChainHead *head, const Chain *chain);

enum { CACHED_LABEL_BITS = 16 };

typedef struct {
    uint64_t address, space;
    const void *file;
    const char *label;
} CachedLabel;

/* A worker's. */
typedef struct FrameCache {
    uint8_t events[CHAIN_KIND_COUNT];    /* in the catalog */
    uint32_t counters[CHAIN_KIND_COUNT]; /* among the worker's */
    CachedLabel labels[1 << CACHED_LABEL_BITS];
} FrameCache;

FrameCache *chain_cache(Worker *worker);

/* Its label is NULL when it is new, and is then the caller's to set. */
static ALWAYS_INLINE CachedLabel *cached_label(FrameCache *cache, const void *file, uint64_t space,
                                               uint64_t address)
{
    uint64_t hash = (address + space * 31) * UINT64_C(0x9e3779b97f4a7c15);
    CachedLabel *slot = &cache->labels[hash >> (64 - CACHED_LABEL_BITS)];
    if (slot->address != address || slot->space != space || slot->file != file)
        *slot = (CachedLabel){address, space, file, NULL};
    return slot;
}

#endif
