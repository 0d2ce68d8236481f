#include "spaces.h"

/* Of spaces and mappings, in any one search. Only a file that was made to be slow comes near it. */
enum { MOST_STEPS = 4096 };

/* Keeps the order of addresses. */
static int64_t key_of(uint64_t address)
{
    return (int64_t)(address ^ UINT64_C(1) << 63);
}

void spaces_begin(Spaces *spaces, Nanos time, int32_t process, int32_t parent)
{
    uint32_t from = parent > 0 ? map_get(&spaces->latest, (uint32_t)parent, 0) : NONE;
    uint32_t *latest = map_slot(&spaces->latest, (uint32_t)process, 0);
    Space space = {.since = time,
                   .earlier = *latest,
                   .parent = from,
                   .inherited = from == NONE ? 0 : (uint32_t)spaces->all.items[from].mappings.count};
    *latest = (uint32_t)spaces->all.count;
    VEC_PUSH(spaces->all, space);
}

void spaces_map(Spaces *spaces, Nanos time, int32_t process, Mapping mapping)
{
    if (map_get(&spaces->latest, (uint32_t)process, 0) == NONE)
        spaces_begin(spaces, -TIME_LIMIT, process, 0);
    uint32_t place = map_get(&spaces->latest, (uint32_t)process, 0);
    Space *space = &spaces->all.items[place];
    if (space->by_start.count == space->mappings.count)
        VEC_PUSH(spaces->unindexed, place);
    mapping.size = MIN(mapping.size, UINT64_MAX - mapping.start);
    VEC_PUSH(space->mappings, (TimedMapping){time, mapping});
}

static int compare_starts(const void *a, const void *b)
{
    const MappingOrder *left = a;
    const MappingOrder *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(left->place, right->place);
}

void spaces_index(Spaces *spaces)
{
    VEC_EACH(const uint32_t, place, spaces->unindexed) {
        Space *space = &spaces->all.items[*place];
        for (uint32_t i = (uint32_t)space->by_start.count; i < space->mappings.count; i++)
            VEC_PUSH(space->by_start, (MappingOrder){key_of(space->mappings.items[i].mapping.start), 0, i});
        VEC_SORT(space->by_start, compare_starts);
        uint64_t reach = 0;
        VEC_EACH(MappingOrder, entry, space->by_start) {
            const Mapping *mapping = &space->mappings.items[entry->place].mapping;
            entry->reach = reach = MAX(reach, mapping->start + mapping->size);
        }
    }
    spaces->unindexed.count = 0;
}

void spaces_free(Spaces *spaces)
{
    VEC_EACH(Space, space, spaces->all) {
        VEC_FREE(space->mappings);
        VEC_FREE(space->by_start);
    }
    VEC_FREE(spaces->all);
    VEC_FREE(spaces->unindexed);
    map_free(&spaces->latest);
}

SpaceAt space_at(const Spaces *spaces, int32_t process, Nanos time)
{
    uint32_t place = map_get(&spaces->latest, (uint32_t)process, 0);
    for (int steps = 0; place != NONE && steps < MOST_STEPS; steps++) {
        const Space *space = &spaces->all.items[place];
        if (space->since <= time)
            return (SpaceAt){place, (uint32_t)VEC_COUNT_BELOW(space->mappings, time + 1)};
        place = space->earlier;
    }
    return (SpaceAt){NONE, 0};
}

const Mapping *space_mapping(const Spaces *spaces, SpaceAt at, uint64_t address)
{
    for (int steps = 0; at.space != NONE && address != UINT64_MAX && steps < MOST_STEPS; steps++) {
        const Space *space = &spaces->all.items[at.space];
        const Mapping *latest = NULL;
        size_t next = VEC_COUNT_BELOW(space->by_start, key_of(address + 1));
        for (; next > 0 && space->by_start.items[next - 1].reach > address && steps < MOST_STEPS;
             next--, steps++) {
            uint32_t place = space->by_start.items[next - 1].place;
            const Mapping *mapping = &space->mappings.items[place].mapping;
            if (place < at.mappings && address - mapping->start < mapping->size &&
                (!latest || mapping > latest))
                latest = mapping;
        }
        if (latest)
            return latest;
        at = (SpaceAt){space->parent, space->inherited};
    }
    return NULL;
}
