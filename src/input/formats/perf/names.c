#include "names.h"

#include "gpugantt/base/sort.h"

void names_add(Names *names, Nanos time, int32_t tid, StrView comm)
{
    NameChange change = {.since = time, .tid = tid, .parent = -1};
    change.length = (uint8_t)strnlen(comm.start, MIN(comm.length, COMM_BYTES - 1));
    memcpy(change.comm, comm.start, change.length);
    VEC_PUSH(names->changes, change);
}

void names_add_fork(Names *names, Nanos time, int32_t tid, int32_t parent)
{
    VEC_PUSH(names->changes, (NameChange){.since = time, .tid = tid, .parent = parent});
}

/* The records are in each CPU's order only, so a parent's name is not known until all are in. */
static void inherit_names(Names *names, const KeyedVec *by_time)
{
    Map latest = {0};
    VEC_EACH(const Keyed, entry, *by_time) {
        NameChange *change = &names->changes.items[entry->index];
        uint32_t parents = change->parent > 0 ? map_get(&latest, (uint32_t)change->parent, 0) : NONE;
        if (parents != NONE) {
            change->length = names->changes.items[parents].length;
            memcpy(change->comm, names->changes.items[parents].comm, COMM_BYTES);
        }
        map_put(&latest, (uint32_t)change->tid, 0, entry->index);
    }
    map_free(&latest);
}

void names_finish(Names *names)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < names->changes.count; i++)
        VEC_PUSH(order, (Keyed){names->changes.items[i].since, i});
    sort_keyed(order.items, order.count);
    inherit_names(names, &order);
    VEC_EACH(Keyed, entry, order)
        entry->key = names->changes.items[entry->index].tid;
    sort_keyed(order.items, order.count);

    Names sorted = {0};
    VEC_EACH(const Keyed, entry, order) {
        uint32_t *first = map_slot(&sorted.first_of_tid, (uint32_t)entry->key, 0);
        *first = MIN(*first, (uint32_t)sorted.changes.count);
        VEC_PUSH(sorted.changes, names->changes.items[entry->index]);
        sorted.changes.items[*first].count++;
    }
    VEC_FREE(order);
    names_free(names);
    *names = sorted;
}

const NameChange *names_at(const Names *names, int32_t tid, Nanos time)
{
    uint32_t index = tid > 0 ? map_get(&names->first_of_tid, (uint32_t)tid, 0) : NONE;
    if (index == NONE)
        return NULL;
    const NameChange *first = &names->changes.items[index];
    size_t given = count_below(first, first->count, sizeof *first, time + 1);
    return given && first[given - 1].length ? &first[given - 1] : NULL;
}

void names_free(Names *names)
{
    VEC_FREE(names->changes);
    map_free(&names->first_of_tid);
}
