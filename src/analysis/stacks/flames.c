#include "gpugantt/analysis/flames.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/sample_rows.h"

void stretches_add_path(ThreadStretches *stretches, const Path *path)
{
    VEC_EACH(const Step, step, *path)
        if (step->who.job == NONE && step->who.thread != NONE)
            VEC_PUSH(*stretches, (ThreadStretch){step->who.thread, step->when});
}

void stretches_add_frame(ThreadStretches *stretches, Analysis *analysis, uint32_t frame)
{
    Path path = frame_path(analysis, frame);
    stretches_add_path(stretches, &path);
    VEC_FREE(path);
}

void stretches_add_span(ThreadStretches *stretches, Analysis *analysis, uint32_t span)
{
    Explanation explanation = explain_span(analysis, span);
    stretches_add_path(stretches, &explanation.path);
    explanation_free(&explanation);
}

static int compare_stretches(const void *a, const void *b)
{
    const ThreadStretch *left = a;
    const ThreadStretch *right = b;
    return left->thread != right->thread ? COMPARE(left->thread, right->thread)
                                         : COMPARE(left->when.begin, right->when.begin);
}

static void join_stretches(ThreadStretches *stretches)
{
    VEC_SORT(*stretches, compare_stretches);
    size_t kept = 0;
    VEC_EACH(const ThreadStretch, next, *stretches) {
        ThreadStretch *last = kept ? &stretches->items[kept - 1] : NULL;
        if (last && last->thread == next->thread && last->when.end >= next->when.begin)
            last->when = interval_hull(last->when, next->when);
        else
            stretches->items[kept++] = *next;
    }
    stretches->count = kept;
}

FlameGraph flames_new(bool is_asleep)
{
    FlameGraph graph = {.strings = pool_new(), .is_asleep = is_asleep};
    VEC_PUSH(
        graph.flames,
        (Flame){.name = "all", .module = "", .parent = NONE, .child = NONE, .next = NONE, .is_named = true});
    return graph;
}

const RowSchema *flames_kind(bool is_asleep)
{
    return is_asleep ? &switch_kind : &sample_kind;
}

typedef struct {
    FlameGraph *graph;
    const Trace *trace;
    FlameSide side;
    Selection rows;
    Map of_stack;        /* (comm, stack) -> flame; the stack is NONE for the thread's own */
    VEC(Function) names; /* the trace's, in the graph's pool once they are used */
    IndexVec unplaced;
} Adding;

static uint32_t child_named(FlameGraph *graph, uint32_t parent, const Function *function)
{
    uint32_t *child = map_slot(&graph->of_name, parent, key_of_address(function->name));
    if (*child == NONE) {
        *child = (uint32_t)graph->flames.count;
        uint32_t depth = graph->flames.items[parent].depth + 1;
        VEC_PUSH(graph->flames, (Flame){.name = function->name,
                                        .module = function->module,
                                        .parent = parent,
                                        .child = NONE,
                                        .next = NONE,
                                        .depth = depth,
                                        .is_kernel = function->is_kernel,
                                        .is_named = function->is_named});
    }
    return *child;
}

static Function own_copy(FlameGraph *graph, Function function)
{
    function.name = intern(graph->strings, function.name, strlen(function.name));
    function.module = intern(graph->strings, function.module, strlen(function.module));
    return function;
}

static uint32_t flame_of(Adding *adding, const StackSample *sample)
{
    const SampleSet *samples = &adding->trace->samples;
    const char *comm = sample_comm(adding->trace, sample);
    uint32_t stack = sample->stack;
    uint32_t flame;
    adding->unplaced.count = 0;
    for (; (flame = map_get(&adding->of_stack, key_of_address(comm), stack)) == NONE && stack != NONE;
         stack = stack_caller(samples, stack))
        VEC_PUSH(adding->unplaced, stack);
    if (flame == NONE) {
        Function thread = own_copy(adding->graph, (Function){comm, "", true, false});
        flame = child_named(adding->graph, FLAME_ROOT, &thread);
        map_put(&adding->of_stack, key_of_address(comm), NONE, flame);
    }
    while (adding->unplaced.count) {
        stack = adding->unplaced.items[--adding->unplaced.count];
        Function *function = &adding->names.items[samples->stacks.items[stack].function];
        if (!function->name)
            *function = own_copy(adding->graph, *stack_function(samples, stack));
        flame = child_named(adding->graph, flame, function);
        map_put(&adding->of_stack, key_of_address(comm), stack, flame);
    }
    return flame;
}

/* Totals go up the tree in flames_finish(). */
static void add_weight(Adding *adding, const StackSample *sample, int64_t weight)
{
    uint32_t place = flame_of(adding, sample);
    int64_t *total = &adding->graph->flames.items[place].total[adding->side];
    *total = saturating_add(*total, weight);
}

static void add_running(Adding *adding, ThreadStretch stretch)
{
    const SampleList *list = &adding->trace->samples.running;
    SampleRun run = thread_samples(list, stretch.thread, stretch.when);
    for (size_t i = 0; i < run.count; i++)
        if (adding->rows.member.items[run.items[i]])
            add_weight(adding, &list->items[run.items[i]], 1);
}

static void add_asleep(Adding *adding, ThreadStretch stretch)
{
    const Trace *trace = adding->trace;
    Interval range = interval_overlap(interval_overlap(stretch.when, adding->rows.range), trace->range);
    if (interval_length(range) == 0)
        return;
    ScheduleWalk walk = thread_walk(&trace->schedule, stretch.thread, range);
    for (StateSlice slice; thread_walk_next(&walk, &slice);) {
        bool is_asleep = slice.state == THREAD_SLEEPING || slice.state == THREAD_BLOCKED;
        uint32_t place = is_asleep ? sleep_switch(&trace->samples, stretch.thread, slice.when.begin) : NONE;
        if (place != NONE && adding->rows.member.items[place])
            add_weight(adding, &trace->samples.switches.items[place],
                       interval_length(interval_overlap(slice.when, range)));
    }
}

bool flames_add(FlameGraph *graph, Analysis *analysis, FlameScope scope, FlameSide side, Error *error)
{
    const Trace *trace = analysis->trace;
    Adding adding = {.graph = graph, .trace = trace, .side = side};
    if (!select_rows((Rows){flames_kind(graph->is_asleep), analysis}, scope.filter, scope.range, &adding.rows,
                     error))
        return false;
    VEC_COVER(adding.names, trace->samples.functions.count);
    if (scope.within) {
        join_stretches(scope.within);
        VEC_EACH(const ThreadStretch, stretch, *scope.within)
            (graph->is_asleep ? add_asleep : add_running)(&adding, *stretch);
    } else if (graph->is_asleep) {
        for (uint32_t thread = 0; thread < trace->samples.switches.of_thread.count; thread++)
            add_asleep(&adding, (ThreadStretch){thread, ALL_TIME});
    } else {
        VEC_EACH(const uint32_t, row, adding.rows.chosen)
            if (!scope.without_idle || !trace->samples.running.items[*row].is_idle)
                add_weight(&adding, &trace->samples.running.items[*row], 1);
    }
    selection_free(&adding.rows);
    map_free(&adding.of_stack);
    VEC_FREE(adding.names);
    VEC_FREE(adding.unplaced);
    return true;
}

bool flames_add_late(FlameGraph *graph, const Selection *frames, FlameScope scope, Error *error)
{
    const Frames *all = analysis_frames(frames->analysis);
    ThreadStretches sides[SIDE_COUNT] = {0};
    bool *has_late = allocate(all->series.count, sizeof *has_late);
    VEC_EACH(const uint32_t, index, frames->chosen)
        has_late[all->frames.items[*index].series] |=
            all->frames.items[*index].late || all->frames.items[*index].is_slow;
    VEC_EACH(const uint32_t, index, frames->chosen) {
        const Frame *frame = &all->frames.items[*index];
        if (has_late[frame->series] && !frame->may_be_late)
            stretches_add_frame(&sides[frame->late || frame->is_slow ? SIDE_SHOWN : SIDE_COMPARED],
                                frames->analysis, *index);
    }
    bool added = true;
    for (FlameSide side = 0; side < SIDE_COUNT; side++) {
        scope.within = &sides[side];
        added = added && flames_add(graph, frames->analysis, scope, side, error);
        VEC_FREE(sides[side]);
    }
    free(has_late);
    return added;
}

static int compare_names(const void *a, const void *b, void *flames)
{
    return strcmp(((const Flame *)flames)[*(const uint32_t *)a].name,
                  ((const Flame *)flames)[*(const uint32_t *)b].name);
}

static void sort_children(Flame *flames, Flame *parent, IndexVec *children)
{
    children->count = 0;
    for (uint32_t child = parent->child; child != NONE; child = flames[child].next)
        VEC_PUSH(*children, child);
    if (children->count < 2)
        return;
    qsort_r(children->items, children->count, sizeof *children->items, compare_names, flames);
    parent->child = children->items[0];
    for (size_t i = 0; i < children->count; i++)
        flames[children->items[i]].next = i + 1 < children->count ? children->items[i + 1] : NONE;
}

/* What only the other side has is in no list of children. */
void flames_finish(FlameGraph *graph)
{
    Flame *flames = graph->flames.items;
    VEC_EACH(Flame, flame, graph->flames)
        flame->own = flame->total[SIDE_SHOWN];
    for (uint32_t i = (uint32_t)graph->flames.count - 1; i > FLAME_ROOT; i--) {
        Flame *parent = &flames[flames[i].parent];
        for (FlameSide side = 0; side < SIDE_COUNT; side++)
            parent->total[side] = saturating_add(parent->total[side], flames[i].total[side]);
        if (flames[i].total[SIDE_SHOWN] == 0)
            continue;
        flames[i].next = parent->child;
        parent->child = i;
    }
    IndexVec children = {0};
    VEC_EACH(Flame, flame, graph->flames)
        sort_children(flames, flame, &children);
    VEC_FREE(children);
    map_free(&graph->of_name);
}

void flames_free(FlameGraph *graph)
{
    pool_free(graph->strings);
    VEC_FREE(graph->flames);
    map_free(&graph->of_name);
    *graph = (FlameGraph){0};
}

int flame_excess(const FlameGraph *graph, const Flame *flame)
{
    enum { WHOLE = 1000 };
    if (!flames_total(graph, SIDE_SHOWN) || !flames_total(graph, SIDE_COMPARED))
        return 0;
    return (int)(scale(flame->total[SIDE_SHOWN], WHOLE, (uint64_t)flames_total(graph, SIDE_SHOWN)) -
                 scale(flame->total[SIDE_COMPARED], WHOLE, (uint64_t)flames_total(graph, SIDE_COMPARED)));
}

uint32_t flame_after(const FlameGraph *graph, uint32_t flame, bool enters)
{
    const Flame *flames = graph->flames.items;
    if (enters && flames[flame].child != NONE)
        return flames[flame].child;
    while (flame != NONE && flames[flame].next == NONE)
        flame = flames[flame].parent;
    return flame == NONE ? NONE : flames[flame].next;
}
