/* What a perf.data says of the code that its addresses lie in. */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_MAPPINGS_H
#define GPUGANTT_INPUT_FORMATS_PERF_MAPPINGS_H

#include "records.h"

#include "input/symbols/kernel.h"
#include "input/symbols/spaces.h"

/* Newer than some distributions' headers. */
enum { MISC_FORK_OF_RUNNING = 1 << 13, MISC_MAPPED_BUILD_ID = 1 << 14, MISC_BUILD_ID_SIZE = 1 << 15 };
enum { BUILD_ID_BYTES = 20 };

typedef struct {
    Nanos time;
    int32_t process, parent;
    Mapping mapping; /* with no path, a new address space begins */
} SpaceChange;

/* Zeroed but for its strings, it is empty. */
typedef struct {
    StringPool *strings;
    VEC(SpaceChange) changes; /* that are not yet in the spaces */
    Map build_id_of_path;     /* -> in `build_ids` */
    VEC(const char *) build_ids;
    Spaces spaces;
    KernelIdentity kernel;
} Mappings;

/* Any record of the kernel's but a sample. False when it is too short for what it is. */
bool mappings_take(Mappings *mappings, PerfRecord record, Nanos time, bool big_endian);
void mappings_take_build_id(Mappings *mappings, PerfRecord record);
void mappings_settle(Mappings *mappings); /* puts what was taken in order, and in the spaces */
void mappings_free(Mappings *mappings);

typedef struct {
    StringPool *strings;
    const Spaces *spaces;
    Programs *programs;
    KernelSymbols (*kernel_symbols)(void *context); /* they are slow to find, and may not be needed */
    void *context;
    FrameCache *cache;
    bool big_endian;
} ChainNamer;

void name_chain(const ChainNamer *namer, const Sample *sample, Chain *chain);

/* One address of a call chain after another. */
typedef struct {
    StrView rest;
    bool big_endian;
    uint64_t address;
    uint16_t mode;  /* PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_USER or another */
    bool is_return; /* all are but the first in each mode */
    bool has_begun;
} ChainWalk;

static inline ChainWalk chain_walk(const Sample *sample, bool big_endian)
{
    return (ChainWalk){.rest = sample->chain, .big_endian = big_endian, .mode = sample->mode};
}

static ALWAYS_INLINE bool chain_next(ChainWalk *walk)
{
    while (walk->rest.length >= WORD) {
        walk->address = load_number((const uint8_t *)walk->rest.start, WORD, walk->big_endian);
        walk->rest = (StrView){walk->rest.start + WORD, walk->rest.length - WORD};
        walk->is_return = walk->has_begun;
        walk->has_begun = walk->address < PERF_CONTEXT_MAX;
        if (walk->has_begun && walk->address)
            return true;
        if (!walk->has_begun)
            walk->mode = walk->address == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
                         : walk->address == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                              : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
    return false;
}

#endif
