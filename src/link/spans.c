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

static Marks *marks_at(Trace *trace, const SpanStack *stack, uint32_t depth)
{
    return &trace->lanes.items[stack->lanes.items[depth]].marks;
}

static Mark *open_span(Trace *trace, const SpanStack *stack, uint32_t depth)
{
    return &VEC_LAST(*marks_at(trace, stack, depth));
}

static void add_lane_below(Trace *trace, SpanStack *stack, uint32_t thread)
{
    const Lane *added = trace_lane(trace, marker_lane(thread, LAYER_NESTED, (uint32_t)stack->lanes.count));
    VEC_PUSH(stack->lanes, (uint32_t)(added - trace->lanes.items));
}

static void push_span(Trace *trace, SpanStack *stack, uint32_t thread, Mark mark)
{
    if (stack->open == stack->lanes.count)
        add_lane_below(trace, stack, thread);
    Marks *marks = marks_at(trace, stack, stack->open++);
    VEC_PUSH(*marks, mark);
}

static void close_spans_ended_by(Trace *trace, SpanStack *stack, Nanos time)
{
    while (stack->open) {
        Nanos end = open_span(trace, stack, stack->open - 1)->end;
        if (!known(end) || end > time)
            return;
        stack->open--;
    }
}

/* Makes an open span async. Those within it move up by one lane. */
static void lift_out(Linker *linker, SpanStack *stack, uint32_t thread, uint32_t depth)
{
    Trace *trace = linker->trace;
    Marks *above = marks_at(trace, stack, depth);
    Mark lifted = above->items[--above->count];
    link_async_span(linker, (AsyncSpan){{lifted.begin, lifted.end}, lifted.label, thread, false});
    stack->open--;
    for (depth++; depth < stack->lanes.count; depth++) {
        Marks *marks = marks_at(trace, stack, depth);
        size_t kept = VEC_COUNT_BELOW(*marks, lifted.begin);
        if (kept == marks->count)
            return;
        for (size_t i = kept; i < marks->count; i++)
            VEC_PUSH(*above, marks->items[i]);
        marks->count = kept;
        above = marks;
    }
}

/* Puts a span around the open ones from `depth` on, which began with it. */
static void wrap_around(Trace *trace, SpanStack *stack, uint32_t thread, uint32_t depth, Mark outer)
{
    for (; depth < stack->open; depth++) {
        Mark inner = *open_span(trace, stack, depth);
        *open_span(trace, stack, depth) = outer;
        outer = inner;
    }
    push_span(trace, stack, thread, outer);
}

void link_whole_span(Linker *linker, uint32_t thread, Interval when, const char *label, bool is_unfinished)
{
    enum { MOST_DEPTH = 1 << 10 }; /* which bounds what one span can cost */
    Trace *trace = linker->trace;
    SpanStack *stack = stack_of(linker, thread);
    AsyncSpan span = {when, label, thread, false};
    if (is_unfinished)
        VEC_PUSH(linker->marks.unfinished, span);
    stack->has_whole_spans = true;
    close_spans_ended_by(trace, stack, when.begin);
    uint32_t depth = stack->open;
    bool is_outlasted = depth >= MOST_DEPTH;
    for (; depth > 0 && !is_outlasted; depth--) {
        const Mark *open = open_span(trace, stack, depth - 1);
        if (!known(open->end) || open->end >= when.end)
            break;
        is_outlasted = open->begin < when.begin && open->end - open->begin >= when.end - when.begin;
    }
    if (is_outlasted) {
        link_async_span(linker, span);
        return;
    }
    while (depth < stack->open && open_span(trace, stack, depth)->begin < when.begin)
        lift_out(linker, stack, thread, depth);
    wrap_around(trace, stack, thread, depth, (Mark){.begin = when.begin, .end = when.end, .label = label});
}

void link_span_begins(Linker *linker, uint32_t thread, const char *label)
{
    SpanStack *stack = stack_of(linker, thread);
    if (stack->has_whole_spans)
        close_spans_ended_by(linker->trace, stack, linker->record->time);
    push_span(linker->trace, stack, thread,
              (Mark){.begin = linker->record->time, .end = UNKNOWN, .label = label});
}

/* Whole spans that cross the one that ends now give way to it. False when none is open. */
static bool clear_way_to_end(Linker *linker, SpanStack *stack, uint32_t thread)
{
    Trace *trace = linker->trace;
    Nanos now = linker->record->time;
    close_spans_ended_by(trace, stack, now);
    uint32_t depth = stack->open;
    while (depth > 0 && known(open_span(trace, stack, depth - 1)->end))
        depth--;
    if (depth == 0)
        return false;
    while (stack->open > depth)
        lift_out(linker, stack, thread, stack->open - 1);
    while (stack->open > 1 && known(open_span(trace, stack, stack->open - 2)->end) &&
           open_span(trace, stack, stack->open - 2)->end < now)
        lift_out(linker, stack, thread, stack->open - 2);
    return true;
}

void link_span_ends(Linker *linker, uint32_t thread)
{
    SpanStack *stack = stack_of(linker, thread);
    if (stack->open == 0 || (stack->has_whole_spans && !clear_way_to_end(linker, stack, thread)))
        return;
    Mark *mark = open_span(linker->trace, stack, --stack->open);
    mark->end = MAX(linker->record->time, mark->begin);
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

/* A span's place is only settled once all have come. */
static void flag_unfinished(Trace *trace, const AsyncSpan *span)
{
    Lane *lane;
    for (uint32_t depth = 0;
         (lane = trace_find_lane(trace, marker_lane(span->thread, LAYER_NESTED, depth))) != NULL; depth++)
        for (size_t i = VEC_COUNT_BELOW(lane->marks, span->when.begin);
             lane->layer != LAYER_INSTANTS && i < lane->marks.count &&
             lane->marks.items[i].begin == span->when.begin;
             i++) {
            const Mark *mark = &lane->marks.items[i];
            bool is_flagged = lane->unfinished.count && VEC_LAST(lane->unfinished) == (int64_t)i;
            if (mark->end == span->when.end && mark->label == span->label && !is_flagged) {
                VEC_PUSH(lane->unfinished, (int64_t)i);
                return;
            }
        }
}

void link_finish_marks(Linker *linker)
{
    Trace *trace = linker->trace;
    KeyedVec order = async_by_thread(&linker->marks);
    size_t first = 0;
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        const SpanStack *stack = stack_of(linker, thread);
        uint32_t depth = (uint32_t)stack->lanes.count;
        /* Spans that were lifted out may leave the deepest lanes empty. Those make way, and are dropped. */
        uint32_t filled = depth;
        while (filled > 0 && marks_at(trace, stack, filled - 1)->count == 0)
            filled--;
        for (; depth > filled; depth--)
            lane_set_depth(trace, &trace->lanes.items[stack->lanes.items[depth - 1]],
                           PROVISIONAL_DEPTH + depth);
        Lane *instants = trace_find_lane(trace, marker_lane(thread, LAYER_INSTANTS, PROVISIONAL_DEPTH));
        if (instants)
            lane_set_depth(trace, instants, depth++);
        size_t end = VEC_COUNT_BELOW(order, (int64_t)thread + 1);
        if (end > first)
            lay_out_async(linker, order.items + first, end - first, depth);
        first = end;
    }
    VEC_FREE(order);
    lanes_drop_from_depth(trace, PROVISIONAL_DEPTH + 1);
    VEC_EACH(const AsyncSpan, span, linker->marks.unfinished)
        flag_unfinished(trace, span);
}

void link_release_marks(Linker *linker)
{
    VEC_EACH(SpanStack, stack, linker->marks.stacks)
        VEC_FREE(stack->lanes);
    VEC_FREE(linker->marks.stacks);
    VEC_FREE(linker->marks.async);
    VEC_FREE(linker->marks.unfinished);
}
