#include "choosing.h"

#include "ui/state/matching.h"

void turn_fold(View *view, const Folder *folder, const LaneRow *heading)
{
    Fold next = folder_fold(view, folder) == FOLD_OPEN || heading->members_listed == folder->size ? FOLD_SHUT
                                                                                                  : FOLD_OPEN;
    map_put(&view->choices.lane_folds, key_of_address(folder->key), 0, next);
}

/* Shuts every folder, or if none shows anything, puts them back as they opened. */
void fold_all_lanes(Timeline *timeline, View *view)
{
    bool any_open = false;
    VEC_EACH(const LaneRow, row, timeline->rows)
        any_open |= row->band == NONE && row->members_listed;
    map_free(&view->choices.lane_folds);
    VEC_EACH(const Folder, folder, timeline->bands.folders)
        if (any_open)
            map_put(&view->choices.lane_folds, key_of_address(folder->key), 0, FOLD_SHUT);
}

/* A hidden lane is not pinned, nor a pinned one hidden. */
static void set_lane(Choices *choices, const Band *band, Map *set, bool is_in)
{
    if (is_in) {
        key_put_in(&choices->hidden_lanes, band->key, false);
        key_put_in(&choices->pinned_lanes, band->key, false);
    }
    key_put_in(set, band->key, is_in);
}

/* On a heading, it goes for all of the folder. */
void hide_or_pin_current(Timeline *timeline, View *view, bool hides)
{
    Choices *choices = &view->choices;
    lanes_prepare(timeline, view, view->layout.panes[PANE_TIMELINE]);
    if (timeline->rows.count == 0)
        return;
    const LaneRow *row = &timeline->rows.items[timeline->scroll.cursor];
    const Bands *bands = &timeline->bands;
    bool is_in = hides || timeline->scroll.cursor >= timeline->rows.pinned;
    for (uint32_t i = 0; i < bands->all.count; i++)
        if (row->band == NONE ? bands->all.items[i].folder == row->part : i == row->band)
            set_lane(choices, &bands->all.items[i], hides ? &choices->hidden_lanes : &choices->pinned_lanes,
                     is_in);
    say(view, "%s is %s",
        row->band == NONE ? bands->folders.items[row->part].name : bands->all.items[row->band].name,
        hides   ? "hidden. U shows all lanes."
        : is_in ? "pinned to the top."
                : "back in its place.");
}

/* The bands that `what` names, or whose folder it does. The caller frees the vector, which is empty on
 * failure. */
static IndexVec match_bands(Timeline *timeline, View *view, const char *what, Error *error)
{
    IndexVec matches = {0};
    lanes_keep_up(timeline, view);
    for (uint32_t i = 0; i < timeline->bands.all.count; i++)
        if (strcmp(what, timeline->bands.all.items[i].key) == 0)
            VEC_PUSH(matches, i);
    Pattern *pattern = matches.count ? NULL : pattern_compile(what, error);
    if (!pattern)
        return matches;
    for (uint32_t i = 0; i < timeline->bands.all.count; i++) {
        const Band *band = &timeline->bands.all.items[i];
        if (strcmp(what, band->family) == 0 || (band->alias && strcmp(what, band->alias) == 0) ||
            pattern_matches(pattern, band->name) ||
            (band->folder != NONE &&
             pattern_matches(pattern, timeline->bands.folders.items[band->folder].name)))
            VEC_PUSH(matches, i);
    }
    if (!pattern_check(pattern, error))
        VEC_FREE(matches);
    else if (matches.count == 0)
        error_set(error, "no lane matches; try a name, or Tab for the kinds of lane");
    pattern_free(pattern);
    return matches;
}

/* Where none is at hand, among those of the frames and threads that are not yet read. */
static IndexVec match_any_bands(Timeline *timeline, View *view, const char *what, Error *error)
{
    Error unused;
    IndexVec matches = match_bands(timeline, view, what, error);
    bool knows_all = view->window.frames;
    return matches.count || knows_all || !view_find_frames(view, &unused)
               ? matches
               : match_bands(timeline, view, what, error);
}

static bool set_lanes(Timeline *timeline, View *view, const char *what, Map *set, bool is_in, Error *error)
{
    IndexVec matches = match_any_bands(timeline, view, what, error);
    bool found = matches.count > 0;
    VEC_EACH(const uint32_t, index, matches)
        set_lane(&view->choices, &timeline->bands.all.items[*index], set, is_in);
    VEC_FREE(matches);
    return found;
}

bool timeline_hide(Timeline *timeline, View *view, const char *what, bool hidden, Error *error)
{
    return set_lanes(timeline, view, what, &view->choices.hidden_lanes, hidden, error);
}

bool timeline_pin(Timeline *timeline, View *view, const char *what, bool pinned, Error *error)
{
    return set_lanes(timeline, view, what, &view->choices.pinned_lanes, pinned, error);
}

bool timeline_fold(Timeline *timeline, View *view, const char *what, Fold fold, Error *error)
{
    Pattern *pattern = pattern_compile(what, error);
    bool found = false;
    lanes_keep_up(timeline, view);
    VEC_EACH(const Folder, folder, timeline->bands.folders)
        if (pattern && (strcmp(what, folder->key) == 0 || pattern_matches(pattern, folder->name))) {
            map_put(&view->choices.lane_folds, key_of_address(folder->key), 0, fold);
            found = true;
        }
    if (pattern && !found)
        error_set(error, "no process or group of lanes matches");
    pattern_free(pattern);
    return found;
}

bool timeline_find(Timeline *timeline, View *view, const char *what, Error *error)
{
    IndexVec matches = match_any_bands(timeline, view, what, error);
    if (matches.count == 0)
        return false;
    size_t next = 0;
    for (size_t i = 0; i < matches.count; i++)
        if (timeline->bands.all.items[matches.items[i]].key == timeline->current_key)
            next = (i + 1) % matches.count;
    const Band *band = &timeline->bands.all.items[matches.items[next]];
    key_put_in(&view->choices.hidden_lanes, band->key, false);
    show_part(timeline, view, matches.items[next], 0);
    view->arrangement.focus = PANE_TIMELINE;
    if (matches.count > 1)
        say(view, "%s: match %zu of %s. The same command goes to the next.", band->name, next + 1,
            count_label(matches.count).text);
    VEC_FREE(matches);
    return true;
}
