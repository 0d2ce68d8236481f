#include "following.h"

#include "ui/app/screen.h"
#include "ui/state/matching.h"
#include "ui/state/opening.h"
#include "ui/term/terminal.h"
#include "windows.h"

#include "gpugantt/report/frame_reports.h"

#define FIRST_SHOWN (400 * MILLISECOND)
#define LEAST_SHOWN MILLISECOND

static LiveInput *input_of(const App *app)
{
    return app->inputs->live;
}

static void add_pace(Text *out, Analysis *analysis, const SeriesSummary *summary)
{
    static const char *const paces[] = {[PACE_KEEPS_UP] = "keeps up",
                                        [PACE_STUTTERS] = "stutters",
                                        [PACE_OFTEN_LATE] = "stutters",
                                        [PACE_IDLES] = "idles between frames",
                                        [PACE_UNSEEN] = "busy or idle between frames"};
    PathCause limit = summary->limit.own.cause;
    text_format(out, "%s %s %s, %s", summary->series->name, rate_label(series_rate(summary)).text,
                rate_unit(summary->series),
                summary->pace != PACE_BEHIND ? paces[summary->pace]
                : limit == PATH_GPU          ? "GPU-bound"
                : limit == PATH_CPU          ? "CPU-bound"
                : limit == PATH_UNKNOWN      ? "behind"
                                             : "held up");
    if (summary->late)
        text_format(out, ": %s late, the worst %s", count_label(summary->late).text,
                    lateness_phrase(analysis, summary->groups.items));
    text_add_char(out, '.');
}

/* In place of the selection's sentence: a few words on each application. */
static void describe_paces(View *view)
{
    const Selection *frames = view_matches(view, ITEM_FRAME);
    SeriesSummaries summaries = frames->kind ? summarise_series(frames) : (SeriesSummaries){0};
    view->sentence.count = 0;
    VEC_EACH(const SeriesSummary, summary, summaries)
        if (!summary->series->is_minor && summary->series->evidence != EVIDENCE_VBLANKS &&
            summary->time > 0) {
            text_separate(&view->sentence, "  ");
            add_pace(&view->sentence, frames->analysis, summary);
        }
    if (view->sentence.count == 0)
        text_add(&view->sentence, "No frames found yet.");
    series_summaries_free(&summaries);
}

static void show_present(App *app)
{
    Choices *choices = &app->view.choices;
    Nanos end = app->following.state.stretch.end;
    screen_lay_out(app);
    viewport_show(&choices->viewport, (Interval){end - app->following.shown, end});
    Nanos middle = viewport_cell(&choices->viewport, choices->viewport.cells / 2).begin;
    choices->point = (Interval){middle, middle};
}

static void enter_look(App *app, LiveLook look)
{
    View *view = &app->view;
    Error error;
    app->following.state = look.state;
    view->is_fleeting = false;
    replace_recording(app, look.recording);
    view->choices.viewport.bounds = look.state.stretch;
    if (!view_find_frames(view, &error))
        say_failure(view, &error);
}

typedef struct {
    Live *live;
    LoadOptions options;
    LiveLook look;
    Error error;
} Looking;

static void look_at_all(Task *task, void *work)
{
    Looking *looking = work;
    looking->options.capture.progress = report_to_task;
    looking->options.capture.progress_context = task;
    looking->look = live_load_all(looking->live, &looking->options, &looking->error);
}

/* False, having said why, when the window stays as it was. */
static bool enter_all(App *app)
{
    static const TaskType type = {"Reading the whole buffer", look_at_all, NULL};
    View *view = &app->view;
    Looking looking = {.live = input_of(app)->live, .options = app->inputs->load};
    looking.options.keep_origins = true;
    if (!tasks_await_abandoned(&view->tasks) || !task_run(&view->tasks, &type, &looking)) {
        live_look_free(&looking.look);
        return false;
    }
    if (looking.look.recording)
        enter_look(app, looking.look);
    else
        say_failure(view, &looking.error);
    return looking.look.recording != NULL;
}

/* Where the user was looking, or as near to that as is still kept. */
static void hold_still(App *app, Interval seen)
{
    View *view = &app->view;
    app->following.mode = FROZEN;
    screen_lay_out(app);
    viewport_show(&view->choices.viewport, seen);
    Viewport viewport = view->choices.viewport;
    Nanos middle = viewport_cell(&viewport, viewport.cells / 2).begin;
    view->choices.point = (Interval){middle, middle};
    view_select(view, NO_ITEM);
    view_keep_to_matches(view);
    view->choices.viewport = viewport;
}

void freeze(App *app)
{
    Interval seen = viewport_visible(&app->view.choices.viewport);
    enter_all(app);
    hold_still(app, seen);
}

static void show_catch(App *app, Catch caught)
{
    View *view = &app->view;
    app->following.mode = CAUGHT;
    view->message.count = 0;
    screen_lay_out(app);
    if (trigger_kind(input_of(app)->trigger) == &frame_kind) {
        view_open_on_frame(view, caught.row);
        return;
    }
    Interval life = job_life(&view->window.trace->jobs.items[caught.row]);
    Nanos margin = MAX(interval_length(life), LEAST_SHOWN);
    viewport_show(&view->choices.viewport, (Interval){life.begin - margin, life.end + margin});
    view_select(view, job_item(caught.row));
}

static Watched watched(App *app)
{
    const LiveState *state = &app->following.state;
    return (Watched){app->view.window.workspace->analysis, state->stretch, state->has_ended};
}

static TriggerResult told(App *app, TriggerResult result, const Error *error)
{
    Nanos unwatched = trigger_take_unwatched(input_of(app)->trigger);
    if (unwatched)
        say_error(&app->view, "The trigger fell behind, and missed %s.", duration_label(unwatched).text);
    if (result == TRIGGER_FAILED) {
        say_error(&app->view, "The trigger is cleared. %s", error->message);
        input_of(app)->trigger = NULL;
    }
    return result;
}

/* In all that is kept. */
static bool find_catch(App *app)
{
    Trigger *trigger = input_of(app)->trigger;
    Error error;
    Catch caught;
    if (!trigger || !app->view.window.frames ||
        told(app, trigger_catch(trigger, watched(app), &caught, &error), &error) != TRIGGER_FIRED)
        return false;
    show_catch(app, caught);
    return true;
}

static void tell_of_end(App *app)
{
    Text cause = {0};
    input_of(app)->describe_end(input_of(app)->context, &cause);
    if (app->following.state.failure)
        say_error(&app->view, "Recording has stopped: %s", app->following.state.failure);
    else
        say(&app->view, "This is the whole buffer: %s.", text_string(&cause));
    VEC_FREE(cause);
}

static void show_end(App *app)
{
    View *view = &app->view;
    if (enter_all(app) && find_catch(app))
        return;
    show_present(app);
    hold_still(app, viewport_visible(&view->choices.viewport));
    /* A message would cover the frame's explanation. */
    if (!view_open_on_late_frame(view) || app->following.state.failure)
        tell_of_end(app);
}

static void recent(App *app)
{
    View *view = &app->view;
    Following *following = &app->following;
    LiveInput *input = input_of(app);
    Error error;
    Nanos from = live_buffer_state(input->live->kept).stretch.end - following->shown;
    LiveLook look =
        live_load_recent(input->live, input->trigger ? MIN(from, trigger_needs_from(input->trigger)) : from,
                         &app->inputs->load, &error);
    if (!look.recording) {
        following->mode = FROZEN;
        say_failure(view, &error);
        return;
    }
    enter_look(app, look);
    if (!following->has_opened)
        following->has_opened = choose_panes(app, following->listed);
    if (input->trigger && view->window.frames &&
        told(app, trigger_suspect(input->trigger, watched(app), &error), &error) == TRIGGER_FIRED &&
        enter_all(app) && find_catch(app))
        return;
    view_select(view, NO_ITEM);
    show_present(app);
    describe_paces(view);
    view->is_settled = view->is_fleeting = true;
}

int following_rest(const App *app)
{
    /* A prompt holds on to the selection, and abandoned work to the trace. */
    if (!is_following(app) || app->prompt.kind != PROMPT_CLOSED || app->view.tasks.abandoned.count)
        return WAIT_FOR_EVER;
    return (int)((live_rest(input_of(app)->live) + MILLISECOND - 1) / MILLISECOND);
}

void following_update(App *app)
{
    if (following_rest(app) != 0)
        return;
    LiveBuffer *kept = input_of(app)->live->kept;
    app->view.tasks.stopped = NULL;
    if (live_buffer_state(kept).has_ended)
        show_end(app);
    else
        recent(app);
    const char *warning =
        app->view.message.count || !is_following(app) ? NULL : live_buffer_next_warning(kept);
    if (warning)
        say_error(&app->view, "%s", warning);
}

static void resume(App *app)
{
    LiveInput *input = input_of(app);
    LiveState state = live_buffer_state(input->live->kept);
    if (state.has_ended && app->following.state.has_ended) {
        tell_of_end(app);
        return;
    }
    if (!tasks_await_abandoned(&app->view.tasks))
        return;
    if (input->trigger)
        trigger_arm(input->trigger, state.has_ended ? TIME_LIMIT : state.stretch.end);
    forget_times(&app->view.choices);
    view_close(&app->view);
    app->following.mode = FOLLOWING;
    if (state.has_ended)
        show_end(app);
    else
        recent(app);
}

static bool can_follow_with(const App *app, Action action)
{
    static const bool can[ACTION_COUNT] = {
        [ACTION_NONE] = true,         [ACTION_NEXT_PANE] = true,     [ACTION_PREVIOUS_PANE] = true,
        [ACTION_MAXIMISE] = true,     [ACTION_LANES] = true,         [ACTION_SHOW_LANES] = true,
        [ACTION_FINDINGS] = true,     [ACTION_SUMMARY] = true,       [ACTION_OUTLIERS] = true,
        [ACTION_DELAYS] = true,       [ACTION_GAPS] = true,          [ACTION_FRAMES] = true,
        [ACTION_NEXT_TABLE] = true,   [ACTION_SORT_PREVIOUS] = true, [ACTION_SORT_NEXT] = true,
        [ACTION_SORT_REVERSE] = true, [ACTION_FLAT] = true,          [ACTION_COLLAPSE] = true,
        [ACTION_MEASURE] = true,      [ACTION_LOGARITHMIC] = true,   [ACTION_PERCENTILES] = true,
        [ACTION_FILTER] = true,       [ACTION_MOUSE] = true,         [ACTION_REPAINT] = true,
        [ACTION_SUSPEND] = true,      [ACTION_HELP] = true,          [ACTION_CANCEL] = true,
        [ACTION_BACK] = true,         [ACTION_QUIT] = true,          [ACTION_DIFF] = true};
    return can[action] || (action_scrolls(action) && app->view.arrangement.focus == PANE_REPORT);
}

static bool zoom(App *app, Action action)
{
    Nanos keep = input_of(app)->keep;
    Nanos *shown = &app->following.shown;
    if (action != ACTION_ZOOM_IN && action != ACTION_ZOOM_OUT && action != ACTION_FIT_ALL)
        return false;
    *shown = action == ACTION_FIT_ALL ? keep : action == ACTION_ZOOM_IN ? *shown / 2 : *shown * 2;
    *shown = CLAMP(*shown, LEAST_SHOWN, keep);
    show_present(app);
    return true;
}

bool following_takes(App *app, Action action)
{
    if (!input_of(app)) {
        if (action == ACTION_FREEZE)
            say(&app->view, "This is a file. Z freezes and resumes 'gpugantt live'.");
        return false;
    }
    app->following.has_opened |= action != ACTION_NONE && action != ACTION_REPAINT;
    if (action == ACTION_FREEZE && !is_following(app))
        resume(app);
    else if (is_following(app) && zoom(app, action))
        return true;
    else if (action == ACTION_RELOAD || (is_following(app) && !can_follow_with(app, action)))
        freeze(app);
    return action == ACTION_FREEZE || action == ACTION_RELOAD;
}

static void attend(void *context)
{
    App *app = context;
    app->quitting |= !input_of(app)->attend(input_of(app)->context);
}

void following_start(App *app, const RowSchema *listed)
{
    LiveInput *input = input_of(app);
    if (!input)
        return;
    app->following = (Following){.shown = MIN(FIRST_SHOWN, input->keep), .listed = listed};
    app->view.awaits_frames = false;
    app->view.message.count = 0;
    terminal_watch((Watch){input->fd, attend, app});
    recent(app);
}

void following_finish(App *app)
{
    if (!input_of(app))
        return;
    terminal_unwatch(input_of(app)->fd);
    tasks_await_abandoned(&app->view.tasks); /* so that the caller gets to end the recording */
}
