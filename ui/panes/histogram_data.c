#include "histogram_data.h"

#include "ui/state/matching.h"

/* Leaves `checkpoint` counted within it. */
static const Profile *profile_of(const Trace *trace, size_t *checkpoint)
{
    VEC_EACH(const Profile, profile, trace->profiles) {
        if (*checkpoint < profile->checkpoints.count)
            return profile;
        *checkpoint -= profile->checkpoints.count;
    }
    return NULL;
}

static bool shows_profile(const View *view)
{
    return window_shows_profile(&view->window) && view->choices.listed == ITEM_JOB;
}

const Profile *shown_profile(const HistogramData *data, const View *view)
{
    size_t checkpoint = data->checkpoint;
    return shows_profile(view) ? profile_of(view->window.trace, &checkpoint) : NULL;
}

const char *data_measure_name(const HistogramData *data, const View *view)
{
    size_t checkpoint = data->checkpoint;
    const Profile *profile = shows_profile(view) ? profile_of(view->window.trace, &checkpoint) : NULL;
    return profile                        ? profile->checkpoints.items[checkpoint]
           : listed_measure(view) == NONE ? ""
                                          : listed_rows(view).kind->columns[listed_measure(view)].name;
}

MeasureNames list_measures(View *view)
{
    const RowSchema *kind = listed_rows(view).kind;
    MeasureNames names = {0};
    VEC_EACH(const Profile, profile, view->window.trace->profiles)
        for (size_t i = 0; shows_profile(view) && i < profile->checkpoints.count; i++)
            VEC_PUSH(names, profile->checkpoints.items[i]);
    for (size_t i = 0; !shows_profile(view) && i < kind->measure_count; i++)
        if (kind->measures[i] == listed_measure(view) || view_has_column(view, kind->measures[i]))
            VEC_PUSH(names, kind->columns[kind->measures[i]].name);
    return names;
}

bool data_choose(HistogramData *data, View *view, const char *measure)
{
    const RowSchema *kind = listed_rows(view).kind;
    size_t checkpoint = 0;
    data_forget(data);
    VEC_EACH(const Profile, profile, view->window.trace->profiles)
        for (size_t i = 0; shows_profile(view) && i < profile->checkpoints.count; i++, checkpoint++)
            if (strcmp(profile->checkpoints.items[i], measure) == 0) {
                data->checkpoint = checkpoint;
                return true;
            }
    for (size_t i = 0; !shows_profile(view) && i < kind->measure_count; i++)
        if (strcmp(kind->columns[kind->measures[i]].name, measure) == 0) {
            view->choices.measures[view->choices.listed] = kind->measures[i];
            return true;
        }
    return false;
}

static void gathered_free(Gathered *gathered)
{
    VEC_FREE(gathered->own.values);
    VEC_FREE(gathered->old.values);
}

void data_forget(HistogramData *data)
{
    VEC_EACH(Gathered, gathered, data->gathered)
        gathered_free(gathered);
    VEC_FREE(data->gathered);
    data->is_ready = data->follower.has_scope = false;
}

typedef struct {
    bool is_of_profile, per_stage;
    size_t checkpoint;
    ColumnIndex measure;
    Gathered gathered;
} Gathering;

static void gather_side(Workspace *workspace, const Gathering *gathering, bool is_old,
                        Distribution *distribution)
{
    Scope scope = gathering->gathered.scope;
    Rows rows = rows_in(is_old ? workspace->baseline : workspace->analysis, scope.listing.kind);
    size_t checkpoint = gathering->checkpoint;
    const Profile *profile = gathering->is_of_profile ? profile_of(rows.analysis->trace, &checkpoint) : NULL;
    distribution->kind = KIND_DURATION;
    if (profile) {
        gather_checkpoint(profile, checkpoint, gathering->per_stage, &distribution->values);
    } else if (gathering->measure != NONE) {
        IndexVec members = {0};
        (is_old ? old_rows_of_scope : rows_of_scope)(workspace, scope, &members);
        distribution->kind = rows.kind->columns[gathering->measure].kind;
        gather(rows, members.items, members.count, gathering->measure, &distribution->values);
        VEC_FREE(members);
    }
    distribution_settle(distribution);
}

static void run_gathering(Workspace *workspace, void *work)
{
    Gathering *gathering = work;
    gather_side(workspace, gathering, false, &gathering->gathered.own);
    if (workspace->baseline && gathering->gathered.scope.listing.kind != ITEM_RESULT)
        gather_side(workspace, gathering, true, &gathering->gathered.old);
}

static void discard_gathering(void *work)
{
    gathered_free(&((Gathering *)work)->gathered);
    free(work);
}

static bool gather_measure(const HistogramData *data, View *view, ColumnIndex measure, Gathered *gathered)
{
    static const WorkType type = {"Computing the histogram", run_gathering, discard_gathering};
    Gathering *gathering = allocate(1, sizeof *gathering);
    *gathering = (Gathering){
        shows_profile(view), data->per_stage, data->checkpoint, measure, {.scope = data->follower.scope}};
    if (!window_work(&view->window, &view->tasks, &type, gathering))
        return false;
    *gathered = gathering->gathered;
    free(gathering);
    return true;
}

void data_keep_up(HistogramData *data, View *view)
{
    enum { MOST_KEPT = 16 };
    if (data->matches != view->stamps.matches || data->measure != listed_measure(view))
        data_forget(data);
    data->matches = view->stamps.matches;
    data->measure = listed_measure(view);
    data->is_ready = follow_cursor(view, &data->follower);
    size_t at = 0;
    while (at < data->gathered.count && !same_scope(data->gathered.items[at].scope, data->follower.scope))
        at++;
    Gathered shown = at < data->gathered.count ? data->gathered.items[at] : (Gathered){0};
    data->is_ready =
        data->is_ready && (at < data->gathered.count || gather_measure(data, view, data->measure, &shown));
    if (!data->is_ready)
        return;
    if (at == MOST_KEPT)
        gathered_free(&data->gathered.items[at = 0]);
    if (at < data->gathered.count)
        memmove(data->gathered.items + at, data->gathered.items + at + 1,
                (--data->gathered.count - at) * sizeof shown);
    VEC_PUSH(data->gathered, shown);
}

/* Its measure of the shown one's name; else the one that it was pinned with, if that fits the same axis. */
static const PinnedMeasure *pinned_measure(const HistogramData *data, const View *view)
{
    if (!data->pinned.name || !data->is_ready)
        return NULL;
    const PinnedMeasure *found = data->pinned.measures.items;
    VEC_EACH(const PinnedMeasure, each, data->pinned.measures)
        if (strcmp(each->measure, data_measure_name(data, view)) == 0)
            found = each;
    return found->distribution.kind == VEC_LAST(data->gathered).own.kind ? found : NULL;
}

Pair data_pair(const HistogramData *data, const View *view)
{
    static const Distribution nothing;
    if (!data->is_ready)
        return (Pair){&nothing, NULL};
    const Gathered *shown = &VEC_LAST(data->gathered);
    const PinnedMeasure *pinned = pinned_measure(data, view);
    bool has_old = view->window.workspace->baseline && view->choices.listed != ITEM_RESULT;
    return (Pair){&shown->own, pinned ? &pinned->distribution : has_old ? &shown->old : NULL};
}

void add_data_name(const HistogramData *data, View *view, Text *out)
{
    Choices *choices = &view->choices;
    Interval range = interval_overlap(choices->range, view->window.own);
    const Profile *profile = shown_profile(data, view);
    if (profile)
        text_add(out, profile->name);
    else if (data->is_ready)
        add_scope_name(view, data->follower.scope, out);
    if (choices->filters[choices->listed].count)
        text_format(out, " /%s", text_string(&choices->filters[choices->listed]));
    if (choices_have_range(choices) || view->window.is_part)
        text_format(out, " %s-%s s", seconds_label(range.begin - view->window.origin, 3).text,
                    seconds_label(range.end - view->window.origin, 3).text);
}

const char *overlay_name(const HistogramData *data, View *view)
{
    const PinnedMeasure *pinned = pinned_measure(data, view);
    if (!pinned || strcmp(pinned->measure, data_measure_name(data, view)) == 0)
        return pinned ? data->pinned.name : "old";
    return intern_format(view->choices.keys, "%s of %s", pinned->measure, data->pinned.name);
}

static bool pin_measure(HistogramData *data, View *view, const char *name, ColumnIndex measure)
{
    Gathered gathered;
    if (!gather_measure(data, view, measure, &gathered))
        return false;
    VEC_FREE(gathered.old.values);
    VEC_PUSH(data->pinned.measures, (PinnedMeasure){stable_key(&view->choices, name), gathered.own});
    return true;
}

/* With its other measures, so that both sides change together. Of very many rows, causes would take too long.
 */
void data_pin(HistogramData *data, View *view)
{
    enum { MANY_ROWS = 100000 };
    const RowSchema *kind = listed_rows(view).kind;
    data_unpin(data);
    bool is_whole = pin_measure(data, view, data_measure_name(data, view), data->measure);
    size_t others = shows_profile(view)                                     ? 0
                    : VEC_LAST(data->gathered).own.values.count > MANY_ROWS ? kind->basic_measure_count
                                                                            : kind->measure_count;
    for (size_t i = 0; i < others && is_whole; i++)
        if (kind->measures[i] != data->measure)
            is_whole = pin_measure(data, view, kind->columns[kind->measures[i]].name, kind->measures[i]);
    Text name = {0};
    add_data_name(data, view, &name);
    data->pinned.name = stable_key(&view->choices, text_string(&name));
    VEC_FREE(name);
    if (!is_whole)
        data_unpin(data);
}

void data_unpin(HistogramData *data)
{
    VEC_EACH(PinnedMeasure, each, data->pinned.measures)
        VEC_FREE(each->distribution.values);
    VEC_FREE(data->pinned.measures);
    data->pinned.name = NULL;
}
