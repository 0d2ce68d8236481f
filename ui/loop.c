#include "loop.h"

#include "ui/app/key_menu.h"
#include "ui/app/screen.h"
#include "ui/navigate/actions.h"
#include "ui/navigate/mouse.h"
#include "ui/prompt/commands.h"
#include "ui/prompt/dialog.h"
#include "ui/prompt/help.h"
#include "ui/prompt/history.h"
#include "ui/prompt/naming.h"
#include "ui/sources/following.h"
#include "ui/sources/preview.h"
#include "ui/sources/windows.h"
#include "ui/state/matching.h"
#include "ui/state/opening.h"
#include "ui/term/terminal.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stage_rows.h"
#include "gpugantt/report/reports.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

static void apply_options(App *app, const ViewOptions *options)
{
    View *view = &app->view;
    const Trace *trace = view->window.trace;
    Error error;
    TableOrder *order = &app->table.orders[view->choices.listed];
    ColumnIndex column;
    if (options->sort && find_column(listed_rows(view).kind, str_of(options->sort), &column)) {
        order->sort = column;
        order->descending = options->descending;
    }
    order->flat |= options->flat;
    if (options->measure)
        data_choose(&app->histogram.data, view, options->measure);
    if (options->group && view_set_grouping(view, options->group, &error))
        order->flat = options->flat;
    bool has_range = known(options->range.begin) || known(options->range.end);
    if ((has_range && !view_set_range(view, range_in_trace(trace, options->range), &error)) ||
        (options->filter && !view_set_filter(view, options->filter, &error)))
        say_failure(view, &error);
    if (options->job != NONE) {
        view_select(view, job_item(options->job));
        view->stamps.jumps++;
    }
    if (options->frame && !select_numbered(view, ITEM_FRAME, options->frame, &error))
        say_failure(view, &error);
    else if (options->frame && view->selected.kind == ITEM_FRAME)
        view_open_on_frame(view, view->selected.index);
    for (size_t i = 0; i < options->command_count; i++) {
        screen_lay_out(app);
        if (!run_command(app, options->commands[i], &error))
            say_failure(view, &error);
    }
    screen_lay_out(app);
    if (known(options->zoom.begin))
        viewport_show(&view->choices.viewport, range_in_trace(trace, options->zoom));
    /* Unless the user has said what to look at. */
    view->awaits_frames = options->job == NONE && !options->frame && !options->command_count &&
                          !options->group && !known(options->zoom.begin) &&
                          (options->listed == &frame_kind ||
                           (!options->filter && (!options->listed || options->listed == &job_kind)));
    if (view->awaits_frames && view->window.frames) {
        view_open_on_frames(view);
        view->awaits_frames = false;
    }
}

void app_start(App *app, Inputs *inputs, const ViewOptions *options)
{
    *app = (App){.inputs = inputs,
                 .preview.options = *options,
                 .view = {.choices = choices_new(), .selected = NO_ITEM},
                 .table.orders[ITEM_THREAD] = {THREAD_COLUMN_RUNNING, .descending = true, .flat = true},
                 .table.orders[ITEM_STAGE] = {STAGE_COLUMN_SELF, .descending = true},
                 .table.orders[ITEM_COUNTER].sort = NONE,
                 .table.orders[ITEM_RESULT] = {NONE, .flat = true},
                 .histogram.data.per_stage = options->per_stage,
                 .report = {.pane = PANE_REPORT, .write_help = write_screen_help},
                 .details.pane = PANE_DETAILS,
                 .mouse = options->mouse};
    Choices *choices = &app->view.choices;
    choices->by_context = options->by_context;
    choices->scale = options->logarithmic ? SCALE_LOGARITHMIC : SCALE_AUTOMATIC;
    choices->frames =
        (FrameChoices){stable_key(choices, options->marker ? options->marker : ""),
                       stable_key(choices, options->series ? options->series : ""), options->target};
    enter_first_window(app, options->listed);
    apply_options(app, options);
    following_start(app, options->listed);
}

/* Only the prompt's history is kept. */
static void start_again(App *app, Recording *whole)
{
    Inputs *inputs = app->inputs;
    ViewOptions options = app->preview.options;
    Prompt prompt = app->prompt;
    app->prompt = (Prompt){0};
    app_free(app);
    recording_free(inputs->recording);
    inputs->recording = whole;
    app_start(app, inputs, &options);
    app->prompt = prompt;
}

static void leave_preview(App *app)
{
    Recording *whole = preview_take(app);
    if (!whole)
        app->quitting = true;
    else if (app->is_touched)
        enter_whole(app, whole);
    else
        start_again(app, whole);
}

void app_update(App *app)
{
    if (preview_is_over(app))
        leave_preview(app);
    else
        following_update(app);
}

/* Whether the key asks what only the whole of a file that is still loading can answer. */
static bool preview_lacks(App *app, int key)
{
    Action action = action_of_key(key);
    Prompt *prompt = &app->prompt;
    if (!app->inputs->is_head)
        return false;
    if (prompt->kind == PROMPT_CLOSED)
        return !preview_answers(action);
    if (prompt->kind != PROMPT_COMMAND || action != ACTION_OPEN)
        return false;
    const PromptCommand *command = command_of(text_string(&prompt->line));
    return !command || command->run || !preview_answers(command->action);
}

void app_take_key(App *app, int key)
{
    Action action = action_of_key(key);
    if (key == FUNCTION_KEY(KEY_RESIZE)) {
        screen_lay_out(app);
        return;
    }
    if (menu_takes(app, action))
        return;
    app->view.tasks.stopped = NULL;
    app->view.awaits_frames &= action == ACTION_REPAINT;
    app->is_touched |= action != ACTION_REPAINT;
    if (preview_lacks(app, key)) {
        if (preview_await(app, key))
            leave_preview(app);
        if (app->inputs->is_head)
            return;
    }
    if (key == FUNCTION_KEY(KEY_MOUSE)) {
        if (is_following(app) && app->prompt.kind == PROMPT_CLOSED)
            freeze(app);
        take_mouse_event(app);
    } else if (app->prompt.kind != PROMPT_CLOSED && action != ACTION_SUSPEND && action != ACTION_REPAINT) {
        dialog_take_key(app, key);
    } else {
        if (app->is_touched) /* an opening's message outlasts a repaint */
            app->view.message.count = 0;
        screen_lay_out(app);
        perform(app, action);
    }
}

static bool is_typed(int key)
{
    return key != FUNCTION_KEY(KEY_RESIZE) && key != FUNCTION_KEY(KEY_MOUSE);
}

/* Enter waits for a filter's result, while a search simply starts again without its prompt. */
static bool edits_line(int key)
{
    return is_typed(key) && action_of_key(key) != ACTION_OPEN;
}

void app_draw(App *app)
{
    View *view = &app->view;
    bool is_typing = app->prompt.kind == PROMPT_FILTER || app->prompt.kind == PROMPT_SEARCH;
    view->tasks.supersedes = !is_typing ? NULL : app->prompt.kind == PROMPT_FILTER ? edits_line : is_typed;
    if (is_typing)
        screen_echo(app);
    dialog_settle(app);
    screen_prepare(app);
    view->tasks.supersedes = NULL;
    if (view->tasks.stopped && is_typing) {
        const char *stopped = view->tasks.stopped;
        view->tasks.stopped = NULL;
        dialog_cancel(app);
        screen_prepare(app);
        say(view, "%s was stopped.", stopped);
    } else if (view->tasks.stopped && view->message.count == 0) {
        say(view, "%s was stopped.", view->tasks.stopped);
    }
    screen_draw(app);
}

static void count_findings(Workspace *workspace, void *count)
{
    Document findings = {.trace = workspace->analysis->trace};
    *(size_t *)count = report_findings(&findings, &workspace->matches[ITEM_JOB]);
    /* The first job's details need every type's median, which no key should wait for. */
    if (findings.trace->jobs.count)
        report_row(&findings, job_rows(workspace->analysis), 0);
    document_free(&findings);
}

static void look_for_findings(View *view)
{
    static const WorkType type = {"Looking for findings", count_findings, free};
    size_t *count = allocate(1, sizeof *count);
    if (window_work(&view->window, &view->tasks, &type, count)) {
        view->window.findings = *count;
        free(count);
    }
}

/* Once for each window: what the user stops, or what fails, waits until it is asked for. */
static bool look_for_frames(View *view)
{
    Error error;
    Window *window = &view->window;
    if (window->is_head || window->frames || window->frames_were_sought)
        return false;
    window->frames_were_sought = true;
    if (!view_find_frames(view, &error))
        say_failure(view, &error);
    return true;
}

bool app_settle(App *app)
{
    View *view = &app->view;
    bool follows_load = !view->is_settled && !view->window.is_head && !app->inputs->live;
    if (follows_load)
        malloc_trim(0); /* the load's buffers */
    bool has_changed = look_for_frames(view) || !view->is_settled;
    if (view->awaits_frames && view->window.frames) {
        screen_lay_out(app);
        view_open_on_frames(view);
    }
    if (!view->is_settled && !view->window.is_head)
        look_for_findings(view);
    if (follows_load)
        malloc_trim(0); /* and those of the two searches */
    preview_start(app);
    view->is_settled = true;
    view->awaits_frames = false;
    return has_changed || events_count(&app->events.count, &app->events.search, view);
}

/* Reading the kernel puts off live's next look. A redraw meanwhile would show nothing new, and put it off
 * more. */
static void wait_for_news(const App *app)
{
    if (app->inputs->is_head)
        terminal_wait(PROGRESS_PERIOD_MS);
    else
        while (!terminal_wait(following_rest(app)) && following_rest(app) != 0)
            continue;
}

/* It draws only once no more keys are waiting, and settles only once it has drawn. */
void app_run(App *app)
{
    while (!app->quitting && !terminal_signal()) {
        app_draw(app);
        int key = app->view.is_settled ? terminal_key() : 0;
        if (!key && app_settle(app))
            app_draw(app);
        key = key ? key : terminal_key();
        if (!key) {
            wait_for_news(app);
            key = terminal_key();
        }
        for (; key; key = app->quitting ? 0 : terminal_key())
            app_take_key(app, key);
        if (!app->quitting)
            app_update(app);
    }
}

bool ui_run(Inputs *inputs, const ViewOptions *options, Error *error)
{
    if (!terminal_start(options, error))
        return false;
    App *app = allocate(1, sizeof *app);
    app_start(app, inputs, options);
    history_load(&app->prompt);
    if (app->mouse)
        terminal_set_mouse(true);
    app_run(app);
    following_finish(app);
    ui_restore_terminal();
    if (terminal_signal())
        raise(terminal_signal());
    /* Nobody wants their results, and what their threads read cannot be freed. */
    if (app->view.tasks.abandoned.count || app->preview.task)
        quick_exit(EXIT_SUCCESS);
    bool has_failed = app->preview.has_failed;
    *error = app->preview.error;
    app_free(app);
    free(app);
    return !has_failed;
}
