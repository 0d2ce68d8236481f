/* Which stacks the flame graph holds, and where its cursor starts. */
#include "flames.h"

#include "ui/state/matching.h"

#include "gpugantt/analysis/frame_rows.h"

typedef struct {
    FlameMode mode;
    Interval range;
    Item item;
    Actor actor;     /* of a selection that is no frame or span */
    Interval extent; /* likewise */
    FlameGraph graph;
} Making;

bool flame_mode_applies(const View *view, FlameMode mode)
{
    if (mode == FLAMES_OF_SELECTION)
        return view->selected.kind != ITEM_NONE &&
               (view_job(view) != NONE || view->selected.kind == ITEM_FRAME ||
                item_thread(&view->window, view->selected) != NONE);
    return mode != FLAMES_BASELINE || view->window.workspace->baseline;
}

static void add_selection(Making *making, Analysis *analysis, Error *error)
{
    ThreadStretches stretches = {0};
    if (making->item.kind == ITEM_FRAME) {
        stretches_add_frame(&stretches, analysis, making->item.index);
    } else if (making->item.kind == ITEM_SPAN) {
        stretches_add_span(&stretches, analysis, making->item.index);
    } else if (making->actor.job == NONE) {
        VEC_PUSH(stretches, (ThreadStretch){making->actor.thread, making->extent});
    } else {
        Path path = critical_path(analysis->trace, making->actor, making->extent);
        stretches_add_path(&stretches, &path);
        VEC_FREE(path);
    }
    Interval range = making->item.kind == ITEM_THREAD ? making->range : ALL_TIME;
    flames_add(&making->graph, analysis, (FlameScope){.range = range, .within = &stretches}, SIDE_SHOWN,
               error);
    VEC_FREE(stretches);
}

/* The table's filter may leave out the good frames, so it is not heeded. A selected frame chooses its series.
 */
static void add_late_frames(Making *making, Analysis *analysis, Error *error)
{
    if (lack_of_stacks(analysis->trace, making->graph.is_asleep)) /* so no frame's path need be walked */
        return;
    const Frames *frames = analysis_frames(analysis);
    Selection chosen = {0};
    select_rows(frame_rows(analysis), NULL, making->range, &chosen, error);
    Selection of_series = chosen;
    if (making->item.kind == ITEM_FRAME)
        of_series.chosen =
            frames_of_series(&chosen, frame_series(frames, &frames->frames.items[making->item.index]));
    flames_add_late(&making->graph, &of_series, (FlameScope){.range = making->range}, error);
    selection_free(&chosen);
}

/* With no filter, nothing here can fail. */
static void add_stacks(Workspace *workspace, void *work)
{
    Making *making = work;
    Error error;
    if (making->mode == FLAMES_OF_SELECTION)
        add_selection(making, workspace->analysis, &error);
    else if (making->mode == FLAMES_LATE)
        add_late_frames(making, workspace->analysis, &error);
    else
        flames_add(&making->graph, workspace->analysis,
                   (FlameScope){.range = making->range, .without_idle = true}, SIDE_SHOWN, &error);
    if (making->mode == FLAMES_BASELINE)
        flames_add(&making->graph, workspace->baseline, (FlameScope){.range = ALL_TIME, .without_idle = true},
                   SIDE_COMPARED, &error);
    flames_finish(&making->graph);
}

static void discard(void *work)
{
    flames_free(&((Making *)work)->graph);
    free(work);
}

/* The function with most time in itself; in a comparison, the one whose own share grew most. */
static uint32_t most_telling(const FlameGraph *graph)
{
    const Flame *flames = graph->flames.items;
    int64_t *others = allocate(graph->flames.count, sizeof *others); /* each one's own, on the other side */
    for (uint32_t i = 0; i < graph->flames.count; i++) {
        others[i] += flames[i].total[SIDE_COMPARED];
        if (i != FLAME_ROOT)
            others[flames[i].parent] -= flames[i].total[SIDE_COMPARED];
    }
    uint32_t best = FLAME_ROOT;
    int64_t most = INT64_MIN;
    for (uint32_t i = 0; i < graph->flames.count; i++) {
        int64_t grown = flames[i].own - scale(others[i], (uint64_t)flames_total(graph, SIDE_SHOWN),
                                              (uint64_t)MAX(flames_total(graph, SIDE_COMPARED), 1));
        if (flames[i].own && grown > most) {
            best = i;
            most = grown;
        }
    }
    free(others);
    return best;
}

/* The one with the same callers in the new graph, or the nearest above it. */
static uint32_t find_again(const FlameGraph *graph, const FlamePane *pane, uint32_t old)
{
    uint32_t found = FLAME_ROOT;
    for (uint32_t depth = 1; depth <= pane_flame(pane, old)->depth; depth++) {
        const char *name = pane_flame(pane, flame_above(pane, old, depth))->name;
        uint32_t child = graph->flames.items[found].child;
        while (child != NONE && strcmp(graph->flames.items[child].name, name) != 0)
            child = graph->flames.items[child].next;
        if (child == NONE)
            break;
        found = child;
    }
    return found;
}

static void take_graph(FlamePane *pane, FlameGraph graph)
{
    bool keeps_place = pane->keeps_place && pane->graph.flames.count > 1;
    uint32_t cursor = keeps_place ? find_again(&graph, pane, pane->cursor) : most_telling(&graph);
    pane->zoom = keeps_place ? find_again(&graph, pane, pane->zoom) : FLAME_ROOT;
    pane->top = keeps_place ? pane->top : 0;
    pane->cursor = cursor;
    flames_free(&pane->graph);
    pane->graph = graph;
    pane->is_current = pane->keeps_place = true;
}

static void name_graph(FlamePane *pane, const View *view, FlameMode mode)
{
    const Window *window = &view->window;
    Item item = view->selected;
    text_set(&pane->title, pane->is_asleep ? "Time asleep" : "CPU samples");
    if (mode == FLAMES_OF_SELECTION)
        text_format(&pane->title, " of %s", item_type(item.kind)->label(window, item));
    else if (mode == FLAMES_LATE && item.kind == ITEM_FRAME)
        text_format(&pane->title, " of %s's late frames",
                    frame_series(window_frames(window), frame_of(window, item))->name);
    else if (mode == FLAMES_LATE)
        text_add(&pane->title, " of the late frames");
    else
        text_add(&pane->title, choices_have_range(&view->choices) ? " of the range" : " of all threads");
    pane->compared = mode == FLAMES_LATE ? "good frames" : mode == FLAMES_BASELINE ? "the baseline" : NULL;
}

void flames_make(FlamePane *pane, View *view)
{
    static const WorkType type = {"Aggregating the stacks", add_stacks, discard};
    FlameMode mode = flame_mode_applies(view, pane->mode) ? pane->mode : FLAMES_OF_RANGE;
    bool has_moved = pane->stamps.selection != view->stamps.selection &&
                     (pane->mode == FLAMES_OF_SELECTION || mode == FLAMES_LATE);
    if (pane->is_current && !has_moved && pane->stamps.matches == view->stamps.matches)
        return;
    pane->is_current = false;
    pane->keeps_place &= !has_moved || mode == FLAMES_LATE;
    name_graph(pane, view, mode);
    Error error;
    if (mode == FLAMES_LATE && !view_find_frames(view, &error)) {
        say_failure(view, &error);
        return;
    }
    Making *making = allocate(1, sizeof *making);
    *making = (Making){.mode = mode,
                       .range = view->choices.range,
                       .item = view->selected,
                       .graph = flames_new(pane->is_asleep)};
    if (mode == FLAMES_OF_SELECTION) {
        making->actor = (Actor){item_thread(&view->window, view->selected), view_job(view)};
        making->extent =
            view->selected.kind == ITEM_THREAD ? ALL_TIME : item_extent(&view->window, view->selected);
    }
    if (!window_work(&view->window, &view->tasks, &type, making))
        return;
    take_graph(pane, making->graph);
    pane->stamps = view->stamps;
    free(making);
}
