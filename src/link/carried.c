/* The spans that a cut carries: begun before its first event is linked, and ended after its last. */
#include "gpugantt/link/linker.h"

static uint32_t thread_of(Trace *trace, const Carried *fact)
{
    uint32_t thread = thread_find(trace, fact->tid, fact->when.begin);
    if (thread == NONE)
        thread = thread_seen(trace, fact->tid, *fact->comm ? fact->comm : NULL, fact->when.begin);
    thread_set_process(trace, thread, fact->tgid, PROCESS_CERTAIN);
    return thread;
}

void link_begin_carried(Linker *linker)
{
    VEC_EACH(const Carried, fact, linker->trace->carried) {
        uint32_t thread = thread_of(linker->trace, fact);
        linker->record = &(Record){.time = fact->when.begin};
        if (fact->kind == CARRIED_OPEN_SPAN)
            link_span_begins(linker, thread, fact->name);
    }
    linker->record = NULL;
}

/* A span is known by its name, its begin and its thread's id. `numbers` gives the first two a number. */
typedef struct {
    Map numbers, places;
} Facts;

static uint32_t *place_of(Facts *facts, const char *name, Nanos begin, int32_t tid)
{
    uint32_t *number = map_slot(&facts->numbers, key_of_address(name), (uint64_t)begin);
    *number = MIN(*number, (uint32_t)facts->numbers.count);
    return map_slot(&facts->places, *number, (uint32_t)tid);
}

static int32_t tid_of(const Trace *trace, uint32_t thread)
{
    return thread == NONE ? NO_PID : trace->threads.items[thread].pid;
}

void link_end_carried(Linker *linker)
{
    Trace *trace = linker->trace;
    const Carried *carried = trace->carried.items;
    if (trace->carried.count == 0)
        return;
    Facts facts = {0};
    IndexVec twins = {0}; /* by fact: the next that is known by the same */
    VEC_COVER(twins, trace->carried.count - 1);
    for (uint32_t i = (uint32_t)trace->carried.count; i-- > 0;) {
        uint32_t *first = place_of(&facts, carried[i].name, carried[i].when.begin, carried[i].tid);
        twins.items[i] = *first;
        *first = i;
    }
    VEC_EACH(Lane, lane, trace->lanes) {
        if (lane->kind != LANE_MARKER || lane->unit || lane->marks.count == 0 ||
            known(VEC_LAST(lane->marks).end))
            continue;
        Mark *open = &VEC_LAST(lane->marks);
        uint32_t place = *place_of(&facts, open->label, open->begin, tid_of(trace, lane->thread));
        open->end = place == NONE ? UNKNOWN : carried[place].when.end;
    }
    VEC_EACH(AsyncSpan, span, linker->marks.async) {
        uint32_t *place = place_of(&facts, span->label, span->when.begin, tid_of(trace, span->thread));
        if (*place != NONE && !known(span->when.end)) {
            span->when.end = carried[*place].when.end;
            *place = twins.items[*place];
        }
    }
    /* Those that no event of the cut begins. */
    for (uint32_t i = 0; i < trace->carried.count; i++) {
        const Carried *fact = &carried[i];
        if (fact->kind == CARRIED_ASYNC_SPAN &&
            *place_of(&facts, fact->name, fact->when.begin, fact->tid) <= i)
            link_async_span(
                linker,
                (AsyncSpan){.when = fact->when, .label = fact->name, .thread = thread_of(trace, fact)});
    }
    VEC_FREE(twins);
    map_free(&facts.numbers);
    map_free(&facts.places);
}
