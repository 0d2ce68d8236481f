#include "window.h"

#include "ui/term/draw.h"

#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/analysis/filter.h"
#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stage_rows.h"
#include "gpugantt/base/async.h"

#include <assert.h>

const RowSchema *schema_of(ItemKind kind)
{
    static const RowSchema *const schemas[LISTED_KINDS] = {
        [ITEM_JOB] = &job_kind,         [ITEM_FRAME] = &frame_kind, [ITEM_SPAN] = &span_kind,
        [ITEM_THREAD] = &thread_kind,   [ITEM_STAGE] = &stage_kind, [ITEM_COUNTER] = &counter_kind,
        [ITEM_RESULT] = &no_result_kind};
    assert((size_t)kind < LISTED_KINDS);
    return schemas[kind];
}

Interval window_from_start(const Trace *trace)
{
    Interval window = trace->window;
    return (Interval){window.begin > ALL_TIME.begin ? window.begin - trace_origin(trace) : UNKNOWN,
                      window.end < ALL_TIME.end ? window.end - trace_origin(trace) : UNKNOWN};
}

bool window_has_rows(const Window *window, ItemKind kind)
{
    const bool has_rows[LISTED_KINDS] = {[ITEM_JOB] = window->trace->jobs.count > 0,
                                         [ITEM_FRAME] = window_frames(window)->frames.count > 0,
                                         [ITEM_SPAN] = window->has_spans,
                                         [ITEM_THREAD] = window->has_switches,
                                         [ITEM_STAGE] = window->trace->stages.rows.count > 0,
                                         [ITEM_COUNTER] = window->has_counters,
                                         [ITEM_RESULT] = window->result != NULL};
    return has_rows[kind];
}

bool window_shows_profile(const Window *window)
{
    return window->trace->profiles.count && window->trace->jobs.count == 0;
}

static Workspace *workspace_new(const Trace *trace, const Trace *baseline)
{
    Workspace *workspace = allocate(1, sizeof *workspace);
    workspace->analysis = analysis_new(trace);
    workspace->baseline = baseline ? analysis_new(baseline) : NULL;
    return workspace;
}

bool workspace_use_frames(Workspace *workspace, Frames *frames, FrameChoices choices, Error *error)
{
    pattern_free(workspace->marker);
    workspace->marker = *choices.marker ? pattern_compile(choices.marker, error) : NULL;
    FrameOptions options = {workspace->marker, choices.target};
    analysis_use_frames(workspace->analysis, options, frames);
    if (workspace->baseline)
        analysis_use_frames(workspace->baseline, options, NULL);
    if (frames && workspace->old_matches[ITEM_FRAME].kind)
        analysis_frames(workspace->baseline); /* which those matches are of */
    return workspace->marker || !*choices.marker;
}

const Frames *window_frames(const Window *window)
{
    static const Frames none;
    return window->frames ? window->frames : &none;
}

void chosen_groups_free(ChosenGroups *groups)
{
    VEC_FREE(groups->group_of);
    VEC_FREE(groups->examples);
    groups->fields = NULL;
}

static void workspace_free(Workspace *workspace)
{
    chosen_groups_free(&workspace->groups);
    pattern_free(workspace->marker);
    for (size_t kind = 0; kind < LISTED_KINDS; kind++) {
        selection_free(&workspace->matches[kind]);
        selection_free(&workspace->old_matches[kind]);
    }
    VEC_FREE(workspace->job_order.jobs);
    analysis_free(workspace->analysis);
    analysis_free(workspace->baseline);
    free(workspace);
}

static Selection copy_selection(const Selection *original, Analysis *analysis)
{
    if (!original->kind)
        return (Selection){0};
    Selection copy = {.kind = original->kind,
                      .analysis = analysis,
                      .range = original->range,
                      .filtered = original->filtered};
    VEC_EACH(const uint32_t, row, original->chosen)
        VEC_PUSH(copy.chosen, *row);
    VEC_EACH(const uint8_t, is_member, original->member)
        VEC_PUSH(copy.member, *is_member);
    if (copy.kind->prepare)
        copy.kind->prepare(analysis, copy.range);
    return copy;
}

/* With empty caches, since the original's are being filled by another thread. */
static Workspace *workspace_copy(const Window *window)
{
    const Workspace *original = window->workspace;
    Workspace *copy =
        workspace_new(original->analysis->trace, original->baseline ? original->baseline->trace : NULL);
    copy->analysis->job_classes = &window->job_classes;
    analysis_use_result(copy->analysis, window->result);
    workspace_use_frames(copy, window->frames, window->frame_choices, &(Error){0});
    for (size_t kind = 0; kind < LISTED_KINDS; kind++) {
        copy->matches[kind] = copy_selection(&original->matches[kind], copy->analysis);
        copy->old_matches[kind] = copy_selection(&original->old_matches[kind], copy->baseline);
    }
    return copy;
}

typedef struct {
    TaskType task_type;
    const WorkType *type;
    Workspace *workspace;
    void *work;
} Loan;

static void run_loan(Task *task, void *context)
{
    (void)task;
    Loan *loan = context;
    loan->type->run(loan->workspace, loan->work);
}

static void discard_loan(void *context)
{
    Loan *loan = context;
    loan->type->discard(loan->work);
    workspace_free(loan->workspace);
    free(loan);
}

bool window_work(Window *window, Tasks *tasks, const WorkType *type, void *work)
{
    if (tasks->stopped) {
        type->discard(work);
        return false;
    }
    Loan *loan = allocate(1, sizeof *loan);
    *loan = (Loan){{type->doing, run_loan, discard_loan}, type, window->workspace, work};
    bool finished = task_run(tasks, &loan->task_type, loan);
    if (finished)
        free(loan);
    else
        window->workspace = workspace_copy(window);
    return finished;
}

/* The busiest contexts get the colours that are easiest to tell apart, and keep them in later windows. */
static void assign_inks(Window *window, Choices *choices)
{
    size_t contexts = window->trace->contexts.count;
    const Load *loads = window->loads.contexts;
    KeyedVec order = {0};
    for (uint32_t i = 0; i <= contexts; i++)
        VEC_PUSH(order, (Keyed){-MAX(loads[i].busy, (int64_t)loads[i].jobs), i < contexts ? i : NONE});
    sort_keyed(order.items, order.count);
    VEC_COVER(window->inks, contexts);
    VEC_EACH(const Keyed, entry, order) {
        const char *key = stable_key(choices, context_label(window->trace, entry->index));
        uint32_t *rank = map_slot(&choices->context_order, key_of_address(key), 0);
        *rank = MIN(*rank, (uint32_t)choices->context_order.count - 1);
        window->inks.items[entry->index + 1] = (uint8_t)(INK_FIRST_CONTEXT + *rank % CONTEXT_INKS);
    }
    VEC_FREE(order);
}

static void *index_blocks(void *argument)
{
    Window *window = argument;
    window->tracks[0] = tracks_build(window->trace, false);
    return NULL;
}

void window_take_frames(Window *window, Frames *frames, FrameChoices choices)
{
    frames_release(window->frames);
    window->frames = frames;
    window->frame_choices = choices;
    window->late_frames.count = 0;
    for (uint32_t i = 0; i < frames->frames.count; i++)
        if (frames->frames.items[i].late)
            VEC_PUSH(window->late_frames, i);
    window->columns[ITEM_FRAME] = (ColumnUse){0};
    window->own_rows[ITEM_FRAME] = 0;
    thread_list_free(&window->thread_list);
    add_frames_to_roles(&window->roles, window->trace, frames);
    window->thread_list = thread_list_build(window->trace, &window->roles);
}

void window_take_result(Window *window, SqlResult *result)
{
    Workspace *workspace = window->workspace;
    selection_free(&workspace->matches[ITEM_RESULT]);
    workspace->matches[ITEM_RESULT] = (Selection){0};
    chosen_groups_free(&workspace->groups);
    analysis_use_result(workspace->analysis, result);
    sql_result_release(window->result);
    window->result = result;
    window->own_rows[ITEM_RESULT] = 0;
}

const Loads *window_loads(Window *window)
{
    Selection jobs = window->workspace->matches[ITEM_JOB];
    jobs.filtered = false; /* which only the blocks' loads heed, at the price of a second pass */
    if (!window->loads.contexts)
        window->loads = measure_loads(&jobs);
    return &window->loads;
}

void window_take_jobs(Window *window)
{
    loads_free(&window->loads);
    for (size_t i = 0; i < COUNT_OF(window->tracks); i++)
        tracks_match(&window->tracks[i], &window->workspace->matches[ITEM_JOB]);
}

static void open_cpu_side(Window *window)
{
    const Trace *trace = window->trace;
    VEC_EACH(const Lane, lane, trace->lanes) {
        window->has_spans |= lane_holds_spans(lane) && lane->marks.count;
        window->has_counters |= lane->unit && lane->marks.count;
    }
    window->has_switches = trace_has_switches(trace);
    window->roles = find_roles(trace);
    window->schedule = &trace->schedule;
    window->thread_list = thread_list_build(trace, &window->roles);
}

void window_open(Window *window, const Inputs *inputs, Choices *choices)
{
    const Recording *recording = inputs->recording;
    const Recording *baseline = inputs->baseline;
    const Trace *trace = &recording->trace;
    Workspace *workspace = workspace_new(trace, baseline ? &baseline->trace : NULL);
    *window =
        (Window){.recording = recording,
                 .load = &inputs->load,
                 .frame_choices = choices->frames,
                 .trace = trace,
                 .origin = trace_origin(trace),
                 .is_part = trace->window.begin > trace->whole.begin || trace->window.end <= trace->whole.end,
                 .is_head = inputs->is_head,
                 .own = trace_is_window(trace) ? interval_overlap(trace->window, trace->whole) : trace->range,
                 .workspace = workspace};
    AsyncCall beside = async_call(index_blocks, window);
    Error error;
    Selection *jobs = &workspace->matches[ITEM_JOB];
    select_rows(job_rows(workspace->analysis), NULL, ALL_TIME, jobs, &error);
    if (baseline)
        select_rows(job_rows(workspace->baseline), NULL, ALL_TIME, &workspace->old_matches[ITEM_JOB], &error);
    window->own_rows[ITEM_JOB] = jobs->chosen.count;
    Loads loads = measure_loads(jobs);
    window->job_classes = job_classes_of(trace);
    workspace->analysis->job_classes = &window->job_classes;
    open_cpu_side(window);
    workspace_use_frames(workspace, NULL, window->frame_choices, &error);
    async_join(beside);
    window_take_jobs(window);
    window->loads = loads;
    assign_inks(window, choices);
}

const CounterPeaks *window_counter_peaks(Window *window, uint32_t lane)
{
    VEC_COVER(window->counter_peaks, lane);
    CounterPeaks *peaks = &window->counter_peaks.items[lane];
    if (!peaks->lane)
        *peaks = counter_peaks(&window->trace->lanes.items[lane]);
    return peaks;
}

const Tracks *window_tracks(Window *window, bool by_context)
{
    Tracks *tracks = &window->tracks[by_context];
    if (!tracks->group_of) {
        *tracks = tracks_build(window->trace, by_context);
        tracks_match(tracks, &window->workspace->matches[ITEM_JOB]);
    }
    return tracks;
}

void window_close(Window *window)
{
    workspace_free(window->workspace);
    loads_free(&window->loads);
    job_classes_free(&window->job_classes);
    frames_release(window->frames);
    for (size_t i = 0; i < COUNT_OF(window->tracks); i++)
        tracks_free(&window->tracks[i]);
    VEC_EACH(CounterPeaks, peaks, window->counter_peaks)
        VEC_FREE(peaks->tree);
    VEC_FREE(window->counter_peaks);
    sql_result_release(window->result);
    VEC_FREE(window->late_frames);
    thread_list_free(&window->thread_list);
    VEC_FREE(window->roles);
    VEC_FREE(window->inks);
    map_free(&window->marked);
    *window = (Window){0};
}
