#include "matching.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/ui/ui.h"

#include <assert.h>

/* What to match, and then the result. A kind whose filter is NULL is left as it is. */
typedef struct {
    const char *filters[LISTED_KINDS]; /* stable keys */
    FrameChoices frame_choices;
    bool builds_frames;
    Interval range, old_range;

    bool succeeded;
    Error error;
    Selection matches[LISTED_KINDS], old_matches[LISTED_KINDS];
    size_t own_rows[LISTED_KINDS]; /* of the kinds that were not listed before */
    Frames *frames;
} Matching;

static bool select_kind(Rows rows, const Matching *matching, ItemKind kind, Interval range,
                        Selection *selection, Error *error)
{
    const char *text = matching->filters[kind];
    if (kind != ITEM_FRAME) {
        Filter *filter = filter_compile(rows.kind, text, error);
        bool selected = filter && select_rows(rows, filter, range, selection, error);
        filter_free(filter);
        return selected;
    }
    const char *names = matching->frame_choices.series;
    Pattern *series = *names ? pattern_compile(names, error) : NULL;
    bool selected = (series || !*names) &&
                    select_frames(rows.analysis, *text ? text : NULL, series, range, selection, error) &&
                    pattern_check(series, error);
    pattern_free(series);
    return selected;
}

static bool match_kind(Workspace *workspace, Matching *matching, ItemKind kind)
{
    Rows rows = rows_in(workspace->analysis, kind);
    Error *error = &matching->error;
    if (!workspace->matches[kind].kind || (kind == ITEM_FRAME && matching->builds_frames)) {
        select_rows(rows, NULL, ALL_TIME, &matching->matches[kind], error);
        matching->own_rows[kind] = matching->matches[kind].chosen.count;
    }
    return (!workspace->baseline || kind == ITEM_RESULT ||
            select_kind((Rows){rows.kind, workspace->baseline}, matching, kind, matching->old_range,
                        &matching->old_matches[kind], error)) &&
           select_kind(rows, matching, kind, matching->range, &matching->matches[kind], error);
}

static void run_matching(Workspace *workspace, void *work)
{
    Matching *matching = work;
    if (matching->builds_frames) {
        if (!workspace_use_frames(workspace, NULL, matching->frame_choices, &matching->error))
            return;
        analysis_frames(workspace->analysis);
        matching->frames = frames_retain(workspace->analysis->frames);
        if (!pattern_check(workspace->marker, &matching->error))
            return;
    }
    for (ItemKind kind = 0; (size_t)kind < LISTED_KINDS; kind++)
        if (matching->filters[kind] && !match_kind(workspace, matching, kind))
            return;
    matching->succeeded = true;
}

static void discard_matching(void *work)
{
    Matching *matching = work;
    for (size_t kind = 0; kind < LISTED_KINDS; kind++) {
        selection_free(&matching->matches[kind]);
        selection_free(&matching->old_matches[kind]);
    }
    frames_release(matching->frames);
    free(matching);
}

/* The baseline gets the same stretch, counted from its own start. */
static Interval range_in_baseline(const View *view, Interval range)
{
    const Analysis *baseline = view->window.workspace->baseline;
    Nanos origin = view->window.origin;
    Interval from_start = {range.begin > ALL_TIME.begin ? range.begin - origin : UNKNOWN,
                           range.end < ALL_TIME.end ? range.end - origin : UNKNOWN};
    return baseline ? range_in_trace(baseline->trace, from_start) : ALL_TIME;
}

static Matching *new_matching(View *view, Interval range)
{
    Matching *matching = allocate(1, sizeof *matching);
    matching->frame_choices = view->choices.frames;
    matching->range = range;
    matching->old_range = range_in_baseline(view, range);
    return matching;
}

static void include_kind(View *view, Matching *matching, ItemKind kind)
{
    matching->filters[kind] = stable_key(&view->choices, text_string(&view->choices.filters[kind]));
}

static void take_selection(Selection *to, Selection *from)
{
    selection_free(to);
    *to = *from;
    *from = (Selection){0};
}

static void take_results(View *view, Matching *matching)
{
    Window *window = &view->window;
    if (matching->builds_frames) {
        window_take_frames(window, matching->frames, matching->frame_choices);
        matching->frames = NULL;
        view->stamps.lanes++;
        view_find_marks(view);
    }
    for (size_t kind = 0; kind < LISTED_KINDS; kind++)
        if (matching->filters[kind]) {
            window->own_rows[kind] = MAX(window->own_rows[kind], matching->own_rows[kind]);
            text_set(&view->choices.filters[kind], matching->filters[kind]);
            take_selection(&window->workspace->matches[kind], &matching->matches[kind]);
            take_selection(&window->workspace->old_matches[kind], &matching->old_matches[kind]);
        }
    chosen_groups_free(&window->workspace->groups);
    view->is_on_heading = false;
    view->choices.range = matching->range;
    view->choices.frames = matching->frame_choices;
    view->stamps.matches++;
    view_refresh_selection(view); /* a thread's times are those within the range */
    if (matching->filters[ITEM_JOB])
        window_take_jobs(window);
}

static bool apply(View *view, Matching *matching, Error *error)
{
    static const WorkType types[] = {{"Filtering", run_matching, discard_matching},
                                     {"Finding the frames", run_matching, discard_matching}};
    Window *window = &view->window;
    *error = (Error){0};
    matching->builds_frames |= matching->filters[ITEM_FRAME] && !window->frames;
    if (!window_work(window, &view->tasks, &types[matching->builds_frames], matching))
        return false;
    bool succeeded = matching->succeeded;
    if (succeeded)
        take_results(view, matching);
    else
        *error = matching->error;
    if (!succeeded && matching->builds_frames)
        workspace_use_frames(window->workspace, window->frames, window->frame_choices, &(Error){0});
    discard_matching(matching);
    return succeeded;
}

static uint32_t longest_job(const Trace *trace, const IndexVec *jobs, const Frame *frame)
{
    Keyed longest = {0, frame->last_job};
    size_t end = jobs_started_by(trace, jobs, frame->when.end, 0);
    for (size_t i = jobs_started_by(trace, jobs, frame->when.begin - 1, end); i < end; i++) {
        Nanos exec = job_exec(trace, &trace->jobs.items[jobs->items[i]]);
        longest = exec > longest.key ? (Keyed){exec, jobs->items[i]} : longest;
    }
    return longest.index;
}

/* The job that is to blame; else a frame's last, or a training step's longest. */
static uint32_t job_of_frame(const View *view)
{
    const Step *step = step_in_hand(view);
    if (step && step->who.job != NONE)
        return step->who.job;
    const Frame *frame = frame_of(&view->window, view->selected);
    const FrameSeries *series = frame_series(window_frames(&view->window), frame);
    return series->is_steps ? longest_job(view->window.trace, &series->jobs, frame) : frame->last_job;
}

/* The one that holds the user's place, of the most prominent series that has one. */
static uint32_t frame_at(const Selection *matches, const Frames *frames, Nanos time)
{
    VEC_EACH(const uint32_t, index, matches->chosen)
        if (frames->frames.items[*index].when.begin <= time && time < frames->frames.items[*index].when.end)
            return *index;
    return NONE;
}

uint32_t related_row(const View *view)
{
    ItemKind listed = view->choices.listed;
    const Selection *matches = view_matches(view, listed);
    if (selected_row(view) != NONE)
        return selected_row(view);
    uint32_t thread = item_thread(&view->window, view->selected);
    Interval point = view->choices.point;
    uint32_t row = NONE;
    if (listed == ITEM_THREAD)
        row = thread;
    else if (listed == ITEM_FRAME)
        row = frame_at(matches, window_frames(&view->window), point.begin);
    else if (listed == ITEM_JOB && view->selected.kind == ITEM_STAGE)
        row = view->window.trace->stages.rows.items[view->selected.index].job;
    else if (listed == ITEM_STAGE && view_job(view) != NONE &&
             job_stages(view->window.trace, view_job(view)).count)
        row = job_stages(view->window.trace, view_job(view)).items[0].index;
    else if (listed == ITEM_JOB && view->selected.kind == ITEM_FRAME)
        row = job_of_frame(view);
    else if (listed == ITEM_SPAN && view->selected.kind == ITEM_FRAME && thread != NONE)
        row = span_at(analysis_spans(matches->analysis), thread, 0,
                      frame_of(&view->window, view->selected)->mark);
    else if (listed == ITEM_SPAN && thread != NONE)
        row = innermost_span_at(analysis_spans(matches->analysis), thread, point.begin);
    return row != NONE && matches->member.items[row] ? row : NONE;
}

static uint32_t next_match(const View *view, const Selection *matches)
{
    uint32_t row = selected_row(view);
    const uint32_t *at = matches->chosen.items;
    while (at < &VEC_LAST(matches->chosen) &&
           (row != NONE ? *at < row
                        : matches->kind->when(matches->analysis, *at).begin < view->choices.point.begin))
        at++;
    return *at;
}

void view_keep_to_matches(View *view)
{
    const Selection *matches = view_matches(view, view->choices.listed);
    uint32_t row = selected_row(view);
    if (matches->chosen.count == 0 || (row != NONE && matches->member.items[row]))
        return;
    uint32_t related = row == NONE ? related_row(view) : NONE;
    view_select(view, (Item){.kind = view->choices.listed,
                             .index = related == NONE ? next_match(view, matches) : related});
}

bool view_set_filter(View *view, const char *filter, Error *error)
{
    Matching *matching = new_matching(view, view->choices.range);
    matching->filters[view->choices.listed] = stable_key(&view->choices, filter);
    if (!apply(view, matching, error))
        return false;
    view_set_bucket(view, (Bucket){0});
    view_keep_to_matches(view);
    return true;
}

bool view_set_range(View *view, Interval range, Error *error)
{
    Matching *matching = new_matching(view, range);
    for (ItemKind kind = 0; (size_t)kind < LISTED_KINDS; kind++)
        if (view_matches(view, kind)->kind)
            include_kind(view, matching, kind);
    if (!apply(view, matching, error))
        return false;
    view_set_bucket(view, (Bucket){0});
    if (selected_row(view) != NONE)
        view_keep_to_matches(view);
    return true;
}

bool view_choose_frames(View *view, FrameChoices choices, Error *error)
{
    Matching *matching = new_matching(view, view->choices.range);
    include_kind(view, matching, ITEM_FRAME);
    matching->frame_choices = choices;
    matching->builds_frames = strcmp(choices.marker, view->choices.frames.marker) != 0 ||
                              choices.target != view->choices.frames.target;
    return apply(view, matching, error);
}

bool view_find_frames(View *view, Error *error)
{
    return view->window.frames || view_choose_frames(view, view->choices.frames, error);
}

bool view_set_grouping(View *view, const char *fields, Error *error)
{
    Choices *choices = &view->choices;
    if (*fields && !grouping_parse(listed_rows(view).kind, fields, &(Grouping){0}, error))
        return false;
    choices->groupings[choices->listed] = *fields ? stable_key(choices, fields) : NULL;
    map_free(&choices->folded_groups);
    view->is_on_heading = false;
    view_set_bucket(view, (Bucket){0});
    view->stamps.matches++;
    return true;
}

bool view_list(View *view, ItemKind kind, Error *error)
{
    if (kind == ITEM_RESULT && !view->window.result)
        return view->choices.query ? view_ask_again(view, error)
                                   : FAIL(error, "there is no result yet; ; asks in SQL");
    if (kind == ITEM_FRAME && !view_find_frames(view, error))
        return false;
    if (!view_matches(view, kind)->kind) {
        Matching *matching = new_matching(view, view->choices.range);
        include_kind(view, matching, kind);
        if (!apply(view, matching, error))
            return false;
    }
    if (kind != view->choices.listed)
        view_set_bucket(view, (Bucket){0});
    view->choices.listed = kind;
    view->is_on_heading = false;
    view->stamps.matches++;
    return true;
}

bool view_match_again(View *view, Error *error)
{
    Choices *choices = &view->choices;
    *error = (Error){0};
    Matching *matching = new_matching(view, choices->range);
    bool lists_result = choices->listed == ITEM_RESULT;
    choices->listed = lists_result ? ITEM_JOB : choices->listed;
    if (choices->listed != ITEM_JOB)
        include_kind(view, matching, choices->listed);
    if (choices->filters[ITEM_JOB].count || choices_have_range(choices)) /* a window opens with all of them */
        include_kind(view, matching, ITEM_JOB);
    if (frames_come_at_once(&view->window))
        include_kind(view, matching, ITEM_FRAME);
    if (apply(view, matching, error) && (!lists_result || view_ask_again(view, error)))
        return true;
    choices->filters[ITEM_JOB].count = choices->filters[choices->listed].count = 0;
    choices->range = ALL_TIME;
    choices->listed = ITEM_JOB;
    view_set_bucket(view, (Bucket){0});
    return false;
}

void view_set_bucket(View *view, Bucket bucket)
{
    view->choices.bucket = bucket;
    view->stamps.bucket++;
}

typedef struct {
    const RowSchema *schema;
    uint64_t filled;
} ColumnSearch;

static void find_columns(Workspace *workspace, void *work)
{
    ColumnSearch *search = work;
    assert(search->schema->column_count < 64);
    uint64_t all = (UINT64_C(1) << search->schema->column_count) - 1;
    search->filled |= rows_filled_columns((Rows){search->schema, workspace->analysis}, all & ~search->filled);
}

static uint32_t count_first_jobs(const Analysis *analysis)
{
    enum { FIRST_JOBS = 4096 };
    return (uint32_t)MIN(analysis->trace->jobs.count, FIRST_JOBS);
}

/* Proving a column empty takes every row, which the first screen does not wait for. */
static void glance_at_columns(Window *window)
{
    RowSchema first_jobs = job_kind;
    first_jobs.count = count_first_jobs;
    ColumnSearch search = {&first_jobs, 0};
    find_columns(window->workspace, &search);
    window->columns[ITEM_JOB] = (ColumnUse){search.filled, count_first_jobs(window->workspace->analysis) ==
                                                               window->trace->jobs.count};
}

bool view_has_column(View *view, ColumnIndex column)
{
    static const WorkType type = {"Choosing the columns", find_columns, free};
    ItemKind kind = view->choices.listed;
    ColumnUse *use = &view->window.columns[kind];
    if (kind == ITEM_RESULT) /* it was asked for */
        return true;
    if (kind == ITEM_JOB && !use->is_known && !use->filled)
        glance_at_columns(&view->window);
    if (!use->is_known && (view->is_settled || kind != ITEM_JOB)) {
        ColumnSearch *search = allocate(1, sizeof *search);
        *search = (ColumnSearch){schema_of(kind), use->filled};
        if (window_work(&view->window, &view->tasks, &type, search)) {
            *use = (ColumnUse){search->filled, true};
            free(search);
        }
    }
    return use->filled >> column & 1;
}
