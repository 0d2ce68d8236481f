/*
 * What each process had mapped, and when. An address space lasts from a fork or an exec to the next. The
 * kernel logs no unmapping, so the latest mapping of an address stands.
 */
#ifndef GPUGANTT_INPUT_SYMBOLS_SPACES_H
#define GPUGANTT_INPUT_SYMBOLS_SPACES_H

#include "programs.h"

#define KERNEL_PROCESS (-1) /* whose space holds the kernel and its modules */

typedef struct {
    Nanos since; /* first, as the key */
    Mapping mapping;
} TimedMapping;

typedef struct {
    int64_t start;  /* first, as the key */
    uint64_t reach; /* the furthest end, of it and of those before it */
    uint32_t place;
} MappingOrder;

typedef struct {
    Nanos since;
    uint32_t earlier; /* of the same process id, or NONE */
    uint32_t parent,
        inherited; /* the space that it was forked from, or NONE; and how many mappings that had */
    VEC(TimedMapping) mappings; /* in order of time */
    VEC(MappingOrder) by_start; /* as of spaces_index() */
} Space;

/* Zeroed, it is empty. */
typedef struct {
    VEC(Space) all;
    Map latest; /* by process id */
    IndexVec unindexed;
} Spaces;

/* Building, in order of time. */
void spaces_begin(Spaces *spaces, Nanos time, int32_t process, int32_t parent); /* which is 0 for an exec */
void spaces_map(Spaces *spaces, Nanos time, int32_t process, Mapping mapping);
void spaces_index(Spaces *spaces); /* before any reading */
void spaces_free(Spaces *spaces);

/* A space, with as many of its mappings as it had at some time. */
typedef struct {
    uint32_t space, mappings; /* the first is NONE when nothing is known */
} SpaceAt;

SpaceAt space_at(const Spaces *spaces, int32_t process, Nanos time);
const Mapping *space_mapping(const Spaces *spaces, SpaceAt at, uint64_t address); /* NULL for none */

#endif
