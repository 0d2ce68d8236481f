/*
 * Lays a thread's spans out in lanes, so that none overlaps another in its lane:
 *
 *   depth 0   [ frame            ]  [ frame     ]     spans that nest, a lane for each depth
 *         1     [ draw ] [ swap ]     [ draw ]
 *         2          *          *                     instants
 *         3   [ upload          ]     [ upload   ]    async spans, each in the first lane with room
 *         4          [ decode             ]
 */
#include "gpugantt/base/sort.h"
#include "gpugantt/link/linker.h"

/* Where instants wait until their thread's stack has its final height. */
enum { PROVISIONAL_DEPTH = 1 << 29 };

static Lane marker_lane(uint32_t thread, MarkerLayer layer, uint32_t depth)
{
    return (Lane){.kind = LANE_MARKER, .layer = layer, .thread = thread, .depth = depth};
}

static SpanStack *stack_of(Linker *linker, uint32_t thread)
{
    VEC_COVER(linker->marks.stacks, thread);
    SpanStack *stack = &linker->marks.stacks.items[thread];
    if (stack->losses != linker->marks.losses)
        stack->open = 0;
    stack->losses = linker->marks.losses;
    return stack;
}

void link_span_begins(Linker *linker, uint32_t thread, const char *label)
{
    Trace *trace = linker->trace;
    SpanStack *stack = stack_of(linker, thread);
    if (stack->open == stack->lanes.count) {
        const Lane *added = trace_lane(trace, marker_lane(thread, LAYER_NESTED, stack->open));
        VEC_PUSH(stack->lanes, (uint32_t)(added - trace->lanes.items));
    }
    Lane *lane = &trace->lanes.items[stack->lanes.items[stack->open++]];
    VEC_PUSH(lane->marks, (Mark){.begin = linker->record->time, .end = UNKNOWN, .label = label});
}

void link_span_ends(Linker *linker, uint32_t thread)
{
    SpanStack *stack = stack_of(linker, thread);
    if (stack->open == 0)
        return;
    Mark *mark = &VEC_LAST(linker->trace->lanes.items[stack->lanes.items[stack->open - 1]].marks);
    mark->end = MAX(linker->record->time, mark->begin);
    stack->open--;
}

void link_abandon_spans(Linker *linker)
{
    linker->marks.losses++;
}

void link_abandon_spans_of(Linker *linker, uint32_t thread)
{
    stack_of(linker, thread)->open = 0;
}

uint32_t link_async_span(Linker *linker, AsyncSpan span)
{
    VEC_PUSH(linker->marks.async, span);
    return (uint32_t)linker->marks.async.count - 1;
}

uint32_t link_async_begins(Linker *linker, uint32_t *open, AsyncSpan span)
{
    if (*open != NONE) {
        linker->marks.async.items[*open].when.end = span.when.begin;
        linker->marks.async.items[*open].unfinished = true;
    }
    return *open = link_async_span(linker, span);
}

void link_async_ends(Linker *linker, uint32_t place, Nanos time, const char *label)
{
    AsyncSpan *span = &linker->marks.async.items[place];
    span->when = (Interval){MIN(span->when.begin, time), MAX(span->when.begin, time)};
    if (!*span->label)
        span->label = label;
}

void link_instant(Linker *linker, uint32_t thread, Nanos time, const char *label)
{
    link_mark(linker, marker_lane(thread, LAYER_INSTANTS, PROVISIONAL_DEPTH),
              (Mark){.begin = time, .end = time, .label = label});
}

/* When each of `lanes` lanes is next free, as a binary tree whose every node holds the earliest below it. */
typedef struct {
    Nanos *free_at; /* node 1 is the root, and the lanes are the nodes from `lanes` on */
    size_t lanes;   /* a power of two */
} Shelves;

static Shelves shelves_for(size_t spans)
{
    Shelves shelves = {.lanes = 1};
    while (shelves.lanes < spans)
        shelves.lanes *= 2;
    shelves.free_at = allocate(2 * shelves.lanes, sizeof *shelves.free_at);
    for (size_t node = 0; node < 2 * shelves.lanes; node++)
        shelves.free_at[node] = ALL_TIME.begin;
    return shelves;
}

static uint32_t take_first_free(Shelves *shelves, Interval when)
{
    Nanos *free_at = shelves->free_at;
    size_t leaf = 1;
    while (leaf < shelves->lanes)
        leaf = free_at[2 * leaf] <= when.begin ? 2 * leaf : 2 * leaf + 1;
    free_at[leaf] = when.end;
    for (size_t node = leaf / 2; node > 0; node /= 2)
        free_at[node] = MIN(free_at[2 * node], free_at[2 * node + 1]);
    return (uint32_t)(leaf - shelves->lanes);
}

/* `order` holds one thread's spans, by begin. */
static void lay_out_async(Linker *linker, const Keyed *order, size_t count, uint32_t first_depth)
{
    Trace *trace = linker->trace;
    Shelves shelves = shelves_for(count);
    for (size_t i = 0; i < count; i++) {
        const AsyncSpan *span = &linker->marks.async.items[order[i].index];
        Interval when = {span->when.begin, known(span->when.end) ? span->when.end : trace->range.end};
        when.end = MAX(when.end, when.begin);
        uint32_t depth = first_depth + take_first_free(&shelves, when);
        Lane *lane = trace_lane(trace, marker_lane(span->thread, LAYER_ASYNC, depth));
        if (span->unfinished || !known(span->when.end))
            VEC_PUSH(lane->unfinished, (int64_t)lane->marks.count);
        VEC_PUSH(lane->marks, (Mark){.begin = when.begin, .end = when.end, .label = span->label});
    }
    free(shelves.free_at);
}

static KeyedVec async_by_thread(const MarkState *marks)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < marks->async.count; i++)
        VEC_PUSH(order, (Keyed){marks->async.items[i].when.begin, i});
    sort_keyed(order.items, order.count);
    VEC_EACH(Keyed, entry, order)
        entry->key = marks->async.items[entry->index].thread;
    sort_keyed(order.items, order.count);
    return order;
}

void link_finish_marks(Linker *linker)
{
    Trace *trace = linker->trace;
    KeyedVec order = async_by_thread(&linker->marks);
    size_t first = 0;
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        uint32_t depth = (uint32_t)stack_of(linker, thread)->lanes.count;
        Lane *instants = trace_find_lane(trace, marker_lane(thread, LAYER_INSTANTS, PROVISIONAL_DEPTH));
        if (instants)
            lane_set_depth(trace, instants, depth++);
        size_t end = VEC_COUNT_BELOW(order, (int64_t)thread + 1);
        if (end > first)
            lay_out_async(linker, order.items + first, end - first, depth);
        first = end;
    }
    VEC_FREE(order);
}

void link_release_marks(Linker *linker)
{
    VEC_EACH(SpanStack, stack, linker->marks.stacks)
        VEC_FREE(stack->lanes);
    VEC_FREE(linker->marks.stacks);
    VEC_FREE(linker->marks.async);
}
