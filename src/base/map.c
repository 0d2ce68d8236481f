#include "gpugantt/base/map.h"

/* Small maps are kept nearly empty: they are the hot ones, and a collision costs a mispredicted branch. */
enum { FIRST_CAPACITY = 64, CLEARED_UP_TO = 256, ROOMY_UP_TO = 2048 };

MapEntry *map_grow(Map *map, uint64_t a, uint64_t b)
{
    Map old = *map;
    map->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
    map->limit = map->capacity < ROOMY_UP_TO ? map->capacity / 8 : map->capacity / 4 * 3;
    map->shift = (uint8_t)(__builtin_clzll(map->capacity) + 1);
    map->entries = allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *map_probe(map, old.entries[i].a, old.entries[i].b) = old.entries[i];
    free(old.entries);
    return map_probe(map, a, b);
}

void map_remove(Map *map, MapEntry *entry)
{
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    /* Pull back every entry that probed past the hole, so that no tombstones are needed. */
    for (size_t at = (hole + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
        size_t home = map_home(map, map->entries[at].a, map->entries[at].b);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

/* A large map gives its room back, since it would make every later clearing slow. */
void map_clear(Map *map)
{
    if (map->capacity > CLEARED_UP_TO)
        map_free(map);
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void map_free(Map *map)
{
    free(map->entries);
    *map = (Map){0};
}
