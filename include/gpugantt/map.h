/* A hash map from a pair of integers to an index. Keys are compared whole. A zeroed map is empty. */
#ifndef GPUGANTT_MAP_H
#define GPUGANTT_MAP_H

#include "gpugantt/memory.h"

typedef struct {
    uint64_t a, b;
    uint32_t value;
    bool used;
} MapEntry;

typedef struct {
    MapEntry *entries;
    size_t count, capacity; /* capacity is 0 or a power of two */
} Map;

uint32_t map_get(const Map *map, uint64_t a, uint64_t b); /* NONE when absent */
/* The key's value, added as NONE when absent. Valid until the map next changes. */
uint32_t *map_slot(Map *map, uint64_t a, uint64_t b);
uint32_t map_take(Map *map, uint64_t a, uint64_t b); /* removes; NONE when absent */
void map_free(Map *map);

static inline void map_put(Map *map, uint64_t a, uint64_t b, uint32_t value)
{
    *map_slot(map, a, b) = value;
}

/* Two 32-bit values as one key. */
static inline uint64_t key_of_pair(uint64_t high, uint64_t low)
{
    return high << 32 | (uint32_t)low;
}

/* An interned string, or any other address that never moves, as a key. */
static inline uint64_t key_of_address(const void *address)
{
    return (uintptr_t)address;
}

#endif
