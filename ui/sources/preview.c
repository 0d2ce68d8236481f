#include "preview.h"

#include "ui/app/screen.h"
#include "ui/term/terminal.h"

/* What these name may lie anywhere in the trace, or be a mistake that is reported before the view opens. */
static bool needs_whole(const Inputs *inputs, const ViewOptions *options)
{
    const Interval times[] = {inputs->load.window, options->range, options->zoom};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (known(times[i].begin) || known(times[i].end))
            return true;
    return options->job != NONE || options->frame || options->command_count || options->measure ||
           options->baseline || options->sort || options->group ||
           (options->listed && options->listed != &job_kind);
}

bool ui_load_head(Inputs *inputs, const ViewOptions *options, uint64_t bytes)
{
    if (inputs->path_count == 1 && !needs_whole(inputs, options))
        inputs->recording = recording_load_head(inputs->paths[0], bytes, &inputs->load);
    inputs->is_head = inputs->recording != NULL;
    return inputs->is_head;
}

static void load_whole(Task *task, void *work)
{
    App *app = work;
    const Inputs *inputs = app->inputs;
    LoadOptions options = inputs->load;
    options.capture.progress = report_to_task;
    options.capture.progress_context = task;
    app->preview.whole = recording_load(inputs->paths, inputs->path_count, &options, &app->preview.error);
}

void preview_start(App *app)
{
    static const TaskType type = {"Loading", load_whole, NULL};
    if (app->inputs->is_head && !app->preview.task)
        app->preview.task = task_start(&app->view.tasks, &type, app);
}

/* Abandoned work still reads the head. */
bool preview_is_over(const App *app)
{
    return app->preview.task && task_has_ended(app->preview.task) && !app->view.tasks.abandoned.count;
}

Recording *preview_take(App *app)
{
    task_finish(app->preview.task);
    app->preview.task = NULL;
    app->preview.has_failed = !app->preview.whole;
    app->inputs->is_head = app->preview.has_failed;
    return app->preview.whole;
}

bool preview_answers(Action action)
{
    static const bool has[ACTION_COUNT] = {
        [ACTION_NONE] = true,          [ACTION_OPEN] = true,         [ACTION_NEXT_PANE] = true,
        [ACTION_PREVIOUS_PANE] = true, [ACTION_MAXIMISE] = true,     [ACTION_ZOOM_IN] = true,
        [ACTION_ZOOM_OUT] = true,      [ACTION_PAN_LEFT] = true,     [ACTION_PAN_RIGHT] = true,
        [ACTION_FIT] = true,           [ACTION_PREVIOUS_JOB] = true, [ACTION_NEXT_JOB] = true,
        [ACTION_LANES] = true,         [ACTION_HIDE_LANE] = true,    [ACTION_SHOW_LANES] = true,
        [ACTION_PIN_LANE] = true,      [ACTION_RULER] = true,        [ACTION_GO_BACK] = true,
        [ACTION_FLAT] = true,          [ACTION_MEASURE] = true,      [ACTION_LOGARITHMIC] = true,
        [ACTION_PERCENTILES] = true,   [ACTION_FILTER] = true,       [ACTION_MARK] = true,
        [ACTION_RANGE] = true,         [ACTION_COMMAND] = true,      [ACTION_MOUSE] = true,
        [ACTION_REPAINT] = true,       [ACTION_SUSPEND] = true,      [ACTION_HELP] = true,
        [ACTION_CANCEL] = true,        [ACTION_BACK] = true,         [ACTION_QUIT] = true};
    return has[action] || (action_scrolls(action) && action != ACTION_LAST);
}

static bool opens_prompt(Action action)
{
    return action == ACTION_FILTER || action == ACTION_COMMAND || action == ACTION_EXPORT;
}

/* False for one that ends the wait. */
static bool hold_keys(App *app, bool *may_be_text)
{
    for (int key; (key = terminal_key_ahead()) != 0;) {
        Action action = action_of_key(key);
        *may_be_text |= opens_prompt(action);
        app->quitting =
            key == CONTROL('C') || (!*may_be_text && (action == ACTION_QUIT || action == ACTION_BACK));
        if (app->quitting || key == ESCAPE_KEY) {
            terminal_forget_keys();
            return false;
        }
    }
    return !terminal_signal();
}

bool preview_await(App *app, int key)
{
    bool may_be_text = opens_prompt(action_of_key(key));
    preview_start(app);
    say(&app->view, "That will run once the whole trace is loaded. Esc cancels.");
    while (!preview_is_over(app) && hold_keys(app, &may_be_text)) {
        screen_prepare(app);
        screen_draw(app);
        terminal_wait(PROGRESS_PERIOD_MS);
    }
    app->view.message.count = 0;
    return preview_is_over(app);
}
