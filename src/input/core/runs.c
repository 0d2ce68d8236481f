#include "runs.h"

/* It is later than any event, and adding one to it cannot overflow. */
#define NO_RUN ((RunKey){INT64_MAX - 1, 0})

/* All slots are in use. */
static void double_slots(Runs *runs)
{
    size_t before = runs->slots.count;
    size_t count = MAX(2 * before, 1);
    RunKey *old = runs->tree;
    VEC_COVER(runs->slots, count - 1);
    runs->tree = reallocate(NULL, 2 * count, sizeof *runs->tree);
    for (size_t node = 0; node < 2 * count; node++)
        runs->tree[node] = NO_RUN;
    for (uint32_t slot = 0; slot < before; slot++)
        runs_replay(runs, slot, old[before + slot]);
    for (size_t slot = count; slot-- > before;)
        VEC_PUSH(runs->free_slots, (uint32_t)slot);
    free(old);
}

void runs_add(Runs *runs, Nanos time, uint32_t chunk, void *owner)
{
    if (runs->free_slots.count == 0)
        double_slots(runs);
    uint32_t slot = runs->free_slots.items[--runs->free_slots.count];
    runs->slots.items[slot] = (Run){owner, chunk, 0};
    runs_replay(runs, slot, (RunKey){time, key_of_pair(chunk, slot)});
    runs->count++;
}

void runs_remove_first(Runs *runs)
{
    uint32_t slot = (uint32_t)runs->tree[1].rank;
    runs->slots.items[slot].owner = NULL;
    VEC_PUSH(runs->free_slots, slot);
    runs_replay(runs, slot, NO_RUN);
    runs->count--;
}

void runs_free(Runs *runs)
{
    VEC_FREE(runs->slots);
    VEC_FREE(runs->free_slots);
    free(runs->tree);
    *runs = (Runs){0};
}
