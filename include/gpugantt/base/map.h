/* A hash map from a pair of integers to an index. Keys are compared whole. A zeroed map is empty. */
#ifndef GPUGANTT_BASE_MAP_H
#define GPUGANTT_BASE_MAP_H

#include "gpugantt/base/memory.h"

typedef struct {
    uint64_t a, b;
    uint32_t value;
    bool used;
} MapEntry;

typedef struct {
    MapEntry *entries;
    size_t count, capacity; /* capacity is 0 or a power of two */
    size_t limit;           /* the count at which it grows */
    uint8_t shift;          /* leaves of a hash the bits that name a place */
} Map;

/* For map_slot(): where the key then belongs. */
__attribute__((cold, noinline)) MapEntry *map_grow(Map *map, uint64_t a, uint64_t b);
void map_remove(Map *map, MapEntry *entry); /* for map_take() */
void map_clear(Map *map);
void map_free(Map *map);

static inline size_t map_home(const Map *map, uint64_t a, uint64_t b)
{
    return (size_t)(((a * UINT64_C(0x9e3779b97f4a7c15)) ^ (b * UINT64_C(0xd6e8feb86659fd93))) >> map->shift);
}

/* The entry that holds the key, or the free one where it belongs. The map must have a capacity. */
static ALWAYS_INLINE MapEntry *map_probe(const Map *map, uint64_t a, uint64_t b)
{
    size_t at = map_home(map, a, b);
    while (map->entries[at].used && (map->entries[at].a != a || map->entries[at].b != b))
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

/* NONE when absent. */
static ALWAYS_INLINE uint32_t map_get(const Map *map, uint64_t a, uint64_t b)
{
    const MapEntry *entry = map->count ? map_probe(map, a, b) : NULL;
    return entry && entry->used ? entry->value : NONE;
}

/* The key's value, added as NONE when absent. Valid until the map next changes. */
static ALWAYS_INLINE uint32_t *map_slot(Map *map, uint64_t a, uint64_t b)
{
    MapEntry *entry = map->capacity ? map_probe(map, a, b) : NULL;
    if (entry && entry->used)
        return &entry->value;
    if (!entry || map->count == map->limit)
        entry = map_grow(map, a, b);
    *entry = (MapEntry){a, b, NONE, true};
    map->count++;
    return &entry->value;
}

/* Removes; NONE when absent. */
static ALWAYS_INLINE uint32_t map_take(Map *map, uint64_t a, uint64_t b)
{
    MapEntry *entry = map->count ? map_probe(map, a, b) : NULL;
    if (!entry || !entry->used)
        return NONE;
    uint32_t value = entry->value;
    map_remove(map, entry);
    return value;
}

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
