#include "windows.h"

#include "ui/app/screen.h"
#include "ui/state/matching.h"
#include "ui/state/opening.h"

#include "gpugantt/analysis/compute.h"
#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stage_rows.h"

/* False when the trace has nothing to warn of. */
static bool warn(View *view, const Trace *trace)
{
    VEC_EACH(const Note, note, trace->notes)
        if (note->kind == NOTE_WARNING || (note->kind == NOTE_MISSING && trace->jobs.count)) {
            say_error(view, "%s (2 shows all notes)%s", note->text,
                      trace_is_window(trace) ? ". ( and ) load the previous and the next." : "");
            return true;
        }
    return false;
}

/* Where the summary is open, it says all this. */
static void greet(View *view)
{
    if (view->window.is_head || view->arrangement.lower == PANE_REPORT || warn(view, view->window.trace))
        return;
    if (view->window.is_part)
        say(view, "( and ) go to the previous and the next window.");
    else if (view->window.trace->jobs.count == 0 && view->choices.listed != ITEM_JOB &&
             view->window.late_frames.count == 0)
        say(view, "The trace has no GPU jobs; press 2 to see why.");
}

static void open_window(App *app)
{
    View *view = &app->view;
    window_open(&view->window, app->inputs, &view->choices);
    view->choices.viewport.bounds = view->window.trace->range;
    view->stamps.matches++;
}

/* A kernel's wait is only the depth of its queue, so the table opens on which kernels take the GPU's time. */
static void choose_for_streams(App *app)
{
    Choices *choices = &app->view.choices;
    choices->measures[ITEM_JOB] = COLUMN_EXEC;
    choices->measures[ITEM_FRAME] = FRAME_COLUMN_DURATION;
    choices->groupings[ITEM_JOB] = stable_key(choices, "type");
    app->table.orders[ITEM_JOB] = (TableOrder){COLUMN_EXEC, .descending = true};
}

/* For a trace that has nothing to do with what was chosen in time. */
static void start_afresh(App *app, ItemKind listed)
{
    View *view = &app->view;
    const Trace *trace = view->window.trace;
    Rows jobs = window_rows(&view->window, ITEM_JOB);
    bool has_only_exec = !rows_filled_columns(jobs, UINT64_C(1) << COLUMN_TOTAL) &&
                         rows_filled_columns(jobs, UINT64_C(1) << COLUMN_EXEC);
    view->choices.measures[ITEM_JOB] = has_only_exec ? COLUMN_EXEC : COLUMN_TOTAL;
    app->histogram.data.checkpoint =
        trace->profiles.count ? trace->profiles.items[0].checkpoints.count - 1 : 0;
    Error error;
    for (ItemKind kind = ITEM_SPAN; kind < ITEM_RESULT; kind++)
        view->choices.measures[kind] = schema_of(kind)->main_measure;
    view->choices.measures[ITEM_FRAME] = FRAME_COLUMN_INTERVAL;
    view->choices.measures[ITEM_STAGE] = STAGE_COLUMN_SELF;
    if (has_streams(trace))
        choose_for_streams(app);
    if (frames_come_at_once(&view->window) && !view_find_frames(view, &error))
        say_failure(view, &error);
    if (!view_list(view, listed == ITEM_JOB ? opening_kind(&view->window) : listed, &error))
        say_failure(view, &error);
    view_go_home(view);
    screen_lay_out(app);
    view_choose_opening(view);
    if (listed != ITEM_JOB || view->window.is_part)
        view_keep_to_matches(view);
}

bool choose_panes(App *app, const RowSchema *listed)
{
    ItemKind kind = LISTED_KINDS - 1;
    while (kind > ITEM_JOB && schema_of(kind) != listed)
        kind--;
    start_afresh(app, kind);
    return window_has_rows(&app->view.window, kind);
}

void enter_first_window(App *app, const RowSchema *listed)
{
    open_window(app);
    app->view.choices.page = interval_length(app->view.window.own);
    choose_panes(app, listed);
    greet(&app->view);
}

void forget_times(Choices *choices)
{
    choices->range = ALL_TIME;
    choices->marks.count = choices->trail.count = 0;
    choices->stretch = STRETCH_NONE;
    choices->bucket.active = false;
}

/* The zoom stays. So do the view and the selection if this window has them; else it starts at the near end.
 */
static void find_place(App *app, const Choices *before)
{
    View *view = &app->view;
    Choices *choices = &view->choices;
    Interval own = view->window.own;
    Interval visible = viewport_visible(&before->viewport);
    bool stays = before->point.begin >= own.begin && before->point.begin <= own.end;
    screen_lay_out(app);
    if (!stays)
        visible = before->point.begin < own.begin
                      ? (Interval){own.begin, own.begin + interval_length(visible)}
                      : (Interval){own.end - interval_length(visible), own.end};
    Item selected =
        stays || before->selected.kind == ITEM_THREAD ? find_item(&view->window, before->selected) : NO_ITEM;
    if (selected.kind == ITEM_NONE && before->selected.kind != ITEM_NONE)
        VEC_PUSH(choices->trail, before->selected);
    view_select(view, selected);
    viewport_show(&choices->viewport, visible);
    Nanos middle = viewport_cell(&choices->viewport, choices->viewport.cells / 2).begin;
    choices->point = stays ? before->point : (Interval){middle, middle};
    if (selected.kind == ITEM_NONE || selected_row(view) != NONE)
        view_keep_to_matches(view);
}

/* After app_leave_window(). With no fresh recording, it goes back into the old one. */
static void apply_choices_to(App *app, Recording *fresh)
{
    View *view = &app->view;
    if (fresh) {
        recording_free(app->inputs->recording);
        app->inputs->recording = fresh;
    }
    open_window(app);
    Error error;
    if (!view_match_again(view, &error))
        say_error(view, "The filter and the range are cleared. %s", error.message);
    view_find_marks(view);
}

void replace_recording(App *app, Recording *fresh)
{
    app_leave_window(app);
    apply_choices_to(app, fresh);
}

static void enter_recording(App *app, Recording *fresh)
{
    View *view = &app->view;
    const Trace *old = &app->inputs->recording->trace;
    bool is_related =
        !fresh || (fresh->trace.whole.begin <= old->whole.end && old->whole.begin <= fresh->trace.whole.end &&
                   (old->jobs.count || !old->profiles.count));
    Choices before = view->choices;
    if (!is_related)
        forget_times(&view->choices);
    apply_choices_to(app, fresh);
    if (is_related)
        find_place(app, &before);
    else
        start_afresh(app, ITEM_JOB);
}

void enter_whole(App *app, Recording *whole)
{
    View *view = &app->view;
    bool is_asking = app->prompt.kind != PROMPT_CLOSED;
    ItemKey before_prompt =
        key_of_item(&view->window, &view->choices, is_asking ? app->before_prompt : NO_ITEM);
    view->tasks.stopped = NULL;
    view->message.count = 0;
    app_leave_window(app);
    enter_recording(app, whole);
    app->before_prompt = find_item(&view->window, before_prompt);
    view->choices.page = interval_length(view->window.own);
    greet(view);
}

typedef struct {
    const Inputs *inputs;
    bool reopens; /* else it reads another window of the files that are open */
    Interval window;
    Recording *fresh;
    Error error;
} Loading;

static void load(Task *task, void *work)
{
    Loading *loading = work;
    const Inputs *inputs = loading->inputs;
    LoadOptions options = inputs->load;
    options.capture.progress = report_to_task;
    options.capture.progress_context = task;
    options.window = window_from_start(&inputs->recording->trace);
    loading->fresh =
        loading->reopens
            ? recording_load(inputs->paths, inputs->path_count, &options, &loading->error)
            : recording_load_window(inputs->recording, loading->window, &options, &loading->error);
}

/* NULL, having said why, when it failed or was stopped. */
static Recording *read_window(App *app, Loading loading)
{
    static const TaskType type = {"Reading", load, NULL};
    View *view = &app->view;
    loading.inputs = app->inputs;
    if (!tasks_await_abandoned(&view->tasks) || !task_run(&view->tasks, &type, &loading)) {
        recording_free(loading.fresh);
        return NULL;
    }
    if (!loading.fresh)
        say_failure(view, &loading.error);
    return loading.fresh;
}

void reload(App *app)
{
    View *view = &app->view;
    for (size_t i = 0; i < app->inputs->path_count; i++)
        if (strcmp(app->inputs->paths[i], "-") == 0) {
            say_error(view, "Standard input cannot be read again.");
            return;
        }
    Recording *fresh = read_window(app, (Loading){.reopens = true});
    if (!fresh)
        return;
    app_leave_window(app);
    enter_recording(app, fresh);
    size_t jobs = view->window.own_rows[ITEM_JOB];
    if (view->message.count == 0)
        say(view, "Read again: %s job%s.", count_label(jobs).text, plural(jobs));
}

/* Windows are for where memory is short, so what was derived from the old one goes before the next is read.
 */
bool go_to_window(App *app, Interval window)
{
    Tasks *tasks = &app->view.tasks;
    if (!tasks_await_abandoned(tasks))
        return false;
    app_leave_window(app);
    Recording *fresh = read_window(app, (Loading){.window = window});
    if (fresh)
        warn(&app->view, &fresh->trace);
    else if (tasks->stopped)
        say(&app->view, "%s was stopped.", tasks->stopped);
    tasks->stopped = NULL;
    enter_recording(app, fresh);
    return fresh != NULL;
}

void turn_page(App *app, bool forwards)
{
    View *view = &app->view;
    const Trace *trace = view->window.trace;
    Interval own = view->window.own;
    Nanos page = MAX(view->choices.page, 1);
    if (!view->window.is_part)
        say(view, "This is the whole trace. :window FROM TO loads a part of it.");
    else if (forwards ? trace->window.end > trace->whole.end : own.begin <= trace->whole.begin)
        say(view, "This is the %s window.", forwards ? "last" : "first");
    else if (forwards)
        go_to_window(app, (Interval){own.end, time_shifted(own.end, page)});
    else
        go_to_window(app, (Interval){MAX(own.begin - page, trace->whole.begin), own.begin});
}

/* Windows stay in step, so that paging on from there meets the same ones. */
bool go_to_window_with(App *app, Nanos time)
{
    const Window *window = &app->view.window;
    Nanos page = MAX(app->view.choices.page, 1);
    if (!window->is_part || (time >= window->own.begin && time < window->trace->window.end))
        return true;
    Nanos begin = time - ((time - window->own.begin) % page + page) % page;
    return go_to_window(app, (Interval){MAX(begin, window->origin), time_shifted(begin, page)});
}
