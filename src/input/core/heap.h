/* The open chunks of a merge, earliest first. Equal times keep the order of the chunks in the input. */
#ifndef GPUGANTT_INPUT_CORE_HEAP_H
#define GPUGANTT_INPUT_CORE_HEAP_H

#include "state.h"

typedef struct {
    Nanos time; /* of the item at `next` */
    uint32_t chunk;
    uint32_t next;
    void *owner;
} Run;

typedef VEC(Run) RunHeap;

static inline bool run_precedes(const Run *a, const Run *b)
{
    return a->time < b->time || (a->time == b->time && a->chunk < b->chunk);
}

static inline void heap_push(RunHeap *heap, Run run)
{
    size_t at = heap->count;
    VEC_PUSH(*heap, run);
    for (; at > 0 && run_precedes(&run, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = run;
}

/* Puts a run, which is no earlier, in the first one's place. */
static ALWAYS_INLINE void heap_replace_first(RunHeap *heap, Run run)
{
    Run *runs = heap->items;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && run_precedes(&runs[child + 1], &runs[child]);
        if (!run_precedes(&runs[child], &run))
            break;
        runs[at] = runs[child];
    }
    runs[at] = run;
}

static inline void heap_pop(RunHeap *heap)
{
    heap_replace_first(heap, heap->items[--heap->count]);
}

/* Up to when, exclusive, the first run is sure to stay first. */
static inline Nanos heap_second_time(const RunHeap *heap)
{
    Nanos left = heap->count > 1 ? heap->items[1].time : INT64_MAX;
    return heap->count > 2 ? MIN(left, heap->items[2].time) : left;
}

/* The chunks with events in `range`, in order of their first event. The caller frees the vector. */
IndexVec chunks_by_time(const Capture *capture, Interval range);
/* The chunk's file, if it no longer decodes to what it first did; else NULL. */
const char *changed_file(const Capture *capture, const Chunk *place, const Batch *batch);

#endif
