#include "lanes.h"

#include "gpugantt/analysis/runqueue.h"

void lanes_forget(void *state)
{
    Timeline *timeline = state;
    bands_free(&timeline->bands);
    VEC_FREE(timeline->rows);
    timeline->has_bands = false;
    VEC_FREE(timeline->overview.cells);
}

void timeline_free(Timeline *timeline)
{
    lanes_forget(timeline);
    map_free(&timeline->visited);
    map_free(&timeline->on_path);
}

const char *key_of_row(const Timeline *timeline, const LaneRow *row)
{
    return row->band == NONE ? timeline->bands.folders.items[row->part].key
                             : timeline->bands.all.items[row->band].key;
}

static void make_bands(Timeline *timeline, View *view)
{
    enum { LEAST_WIDTH = 12 };
    lanes_forget(timeline);
    timeline->bands = bands_list(view);
    timeline->has_bands = true;
    timeline->detailed = timeline->kept = NONE;
    timeline->widest_name = LEAST_WIDTH;
    VEC_EACH(const Band, band, timeline->bands.all)
        timeline->widest_name = MAX(timeline->widest_name, string_columns(band->name) + band->name_room);
}

void show_part(Timeline *timeline, View *view, uint32_t index, uint32_t part)
{
    const Band *band = &timeline->bands.all.items[index];
    const Folder *folder = band->folder == NONE ? NULL : &timeline->bands.folders.items[band->folder];
    if (folder && folder_fold(view, folder) == FOLD_SHUT)
        map_take(&view->choices.lane_folds, key_of_address(folder->key), 0);
    key_put_in(&timeline->visited, band->key, true);
    timeline->current_key = band->key;
    timeline->current_part = part;
    timeline->detailed = timeline->kept = index;
}

uint32_t band_holding(const Timeline *timeline, View *view, bool may_stay, uint32_t *part)
{
    uint32_t found = NONE;
    for (uint32_t i = 0; view->selected.kind != ITEM_NONE && i < timeline->bands.all.count; i++) {
        const Band *band = &timeline->bands.all.items[i];
        bool is_current = may_stay && band->key == timeline->current_key;
        /* A CPU only shows a thread's state in passing. */
        if (!is_current && (found != NONE || band->tier == TIER_CPUS))
            continue;
        uint32_t holding =
            band->type->part_holding ? band->type->part_holding(view, band, view->selected) : NONE;
        if (holding != NONE) {
            found = i;
            *part = holding;
        }
    }
    return found;
}

static void find_path(Timeline *timeline, View *view, uint32_t frame_band)
{
    enum { SHORTEST_SHARE = 50 };
    const Step *in_hand = step_in_hand(view);
    Step culprit = {.type = &running_wait,
                    .who = THREAD_ACTOR(in_hand ? step_cpu_holder(view->window.trace, in_hand) : NONE)};
    const Path *path = &view->explanation.path;
    Nanos shortest = interval_length(view->choices.selected.when) / SHORTEST_SHARE;
    key_put_in(&timeline->on_path, timeline->bands.all.items[frame_band].key, true);
    for (uint32_t i = 0; i < timeline->bands.all.count; i++) {
        const Band *band = &timeline->bands.all.items[i];
        if (!band->type->has_step)
            continue;
        bool is_on_path = band->type->has_step(view, band, &culprit);
        for (size_t at = 0; at < path->count && !is_on_path; at++)
            is_on_path = interval_length(path->items[at].when) >= shortest &&
                         band->type->has_step(view, band, &path->items[at]);
        if (in_hand && band->type->has_step(view, band, in_hand)) {
            timeline->detailed = timeline->kept = i;
            is_on_path = true;
        }
        key_put_in(&timeline->on_path, band->key, is_on_path);
    }
}

void lanes_keep_up(Timeline *timeline, View *view)
{
    bool is_new = !timeline->has_bands || timeline->stamps.lanes != view->stamps.lanes;
    if (is_new)
        make_bands(timeline, view);
    uint32_t part = 0;
    bool has_jumped = timeline->stamps.jumps != view->stamps.jumps;
    bool has_moved = timeline->stamps.selection != view->stamps.selection;
    uint32_t band = is_new || has_moved ? band_holding(timeline, view, !has_jumped, &part) : NONE;
    if (band != NONE && has_jumped)
        key_put_in(&view->choices.hidden_lanes, timeline->bands.all.items[band].key, false);
    if (band != NONE && has_moved)
        show_part(timeline, view, band, part);
    else if (band != NONE)
        timeline->detailed = timeline->kept = band;
    /* The lanes stay where they are while the selection moves among them. */
    if (band != NONE && view->selected.kind == ITEM_FRAME) {
        map_free(&timeline->on_path);
        find_path(timeline, view, band);
    } else if (has_moved &&
               (band == NONE || !key_is_in(&timeline->on_path, timeline->bands.all.items[band].key))) {
        map_free(&timeline->on_path);
    }
    timeline->stamps = view->stamps;
}

static RowRequest row_request(const Timeline *timeline, int room)
{
    return (RowRequest){(size_t)room, timeline->detailed, timeline->kept, &timeline->visited,
                        &timeline->on_path};
}

int timeline_measure(Timeline *timeline, View *view, int width)
{
    lanes_keep_up(timeline, view);
    size_t rows = count_rows(view, &timeline->bands, row_request(timeline, LINES));
    timeline->label_width = MIN(timeline->widest_name + 2, CLAMP(width / 4, 10, 26));
    if (width >= LEAST_COLUMNS)
        viewport_resize(&view->choices.viewport, width - timeline->label_width);
    timeline->graph_rows = graph_rows_wanted(view);
    return timeline->bands.all.count ? (int)MAX(rows, 1) + timeline->graph_rows - 1 : 0;
}

/* The graph's further rows give way to the first lane. */
int lane_lines(const Timeline *timeline, Rect area)
{
    int rows = MAX(area.height - TIMELINE_FIXED_ROWS, 0);
    return MAX(rows - MAX(timeline->graph_rows - 1, 0), MIN(rows, 1));
}

/* Pinned rows stay on top while the rest scroll, in up to half of the room. */
static size_t fixed_rows(const Timeline *timeline, Rect area)
{
    return MIN(timeline->rows.pinned, (size_t)lane_lines(timeline, area) / 2);
}

static void scroll_to_cursor(Timeline *timeline, Rect area)
{
    Scroll *scroll = &timeline->scroll;
    size_t fixed = fixed_rows(timeline, area);
    scroll->cursor = MIN(scroll->cursor, MAX(timeline->rows.count, 1) - 1);
    Scroll rest = {scroll->cursor < fixed ? scroll->top : scroll->cursor - fixed, scroll->top};
    scroll_into_view(&rest, timeline->rows.count - fixed, lane_lines(timeline, area) - (int)fixed);
    scroll->top = rest.top;
}

size_t row_on_line(const Timeline *timeline, Rect area, int line)
{
    return (size_t)line + ((size_t)line < fixed_rows(timeline, area) ? 0 : timeline->scroll.top);
}

void lanes_prepare(void *state, View *view, Rect area)
{
    Timeline *timeline = state;
    lanes_keep_up(timeline, view);
    list_rows(view, &timeline->bands, row_request(timeline, lane_lines(timeline, area)), &timeline->rows);
    for (size_t i = 0; i < timeline->rows.count; i++) {
        const LaneRow *row = &timeline->rows.items[i];
        if (key_of_row(timeline, row) == timeline->current_key &&
            (row->band == NONE || row->part <= timeline->current_part))
            timeline->scroll.cursor = i;
    }
    scroll_to_cursor(timeline, area);
}
