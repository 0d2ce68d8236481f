/* Sets a recording going, hands it to the screen or to the flight recorder, and ends it. */
#include "live.h"

#include "gpugantt/base/async.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Most of what a recent load costs is by the event. A screen's tables want more of them than a trigger does.
 */
static const RecentOptions screen_recent_options = {.events = 50000,
                                                    .least_length = 500 * MILLISECOND,
                                                    .least_rest = 200 * MILLISECOND,
                                                    .most_rest = 2 * SECOND};
static const RecentOptions flight_recent_options = {
    .events = 15000, .least_length = SECOND, .least_rest = 500 * MILLISECOND, .most_rest = 2 * SECOND};

/* The buffer is emptied ten times a second, and counts towards the memory that live takes. */
enum { MOST_BUFFER_KB = 2048, LEAST_BUFFER_KB = 256, ALL_BUFFERS_KB = 32768 };
enum { LOOKING_NICENESS = 10, LEAST_LOOKS_WHILE_KEPT = 5 };

static bool is_flight_recorder(const Options *options)
{
    return !isatty(STDOUT_FILENO) || options->count;
}

/* Only the name that the user gave may replace a file, and only a device is written twice. */
const char *name_next_file(LiveRun *run)
{
    const char *given = run->options->output;
    const char *name = given ? given : "live.dat";
    const char *base = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    const char *extension =
        strrchr(base, '.') && strrchr(base, '.') > base ? strrchr(base, '.') : strchr(base, 0);
    struct stat status;
    text_set(&run->file_name, name);
    bool is_device = given && stat(given, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_device || (given && run->catches == 0 && is_flight_recorder(run->options)))
        return given;
    for (unsigned number = 2; lstat(text_string(&run->file_name), &status) == 0; number++) {
        run->file_name.count = 0;
        text_format(&run->file_name, "%.*s-%u%s", (int)(extension - name), name, number, extension);
    }
    return text_string(&run->file_name);
}

bool attend_to_signals(LiveRun *run)
{
    bool is_told = signals_ended(&run->signals);
    if (is_told || (run->child.pid && child_ended(&run->child)))
        live_buffer_stop(run->live.kept);
    return !is_told;
}

static bool attend(void *run)
{
    return attend_to_signals(run);
}

static const char *offer_name(void *run)
{
    return name_next_file(run);
}

static void describe_end(void *context, Text *out)
{
    const LiveRun *run = context;
    int status = run->child.status;
    if (run->options->operands.count == 0)
        text_format(out, "the %s has ended", run->options->replay ? "replay" : "recording");
    else
        text_format(out, "%s ended with %s %d", run->options->operands.items[0],
                    WIFEXITED(status) ? "status" : "signal",
                    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

static ExitStatus show_on_screen(LiveRun *run)
{
    const Options *options = run->options;
    LiveInput live = {.live = &run->live,
                      .keep = options->keep,
                      .trigger = run->trigger,
                      .describe_end = describe_end,
                      .file_name = offer_name,
                      .attend = attend,
                      .fd = run->signals.fd,
                      .context = run};
    Inputs inputs = {
        .paths = &options->replay, .path_count = options->replay != NULL, .load = run->load, .live = &live};
    ViewOptions view = view_options_of(options);
    Error error;
    LiveLook first = live_load_all(&run->live, &inputs.load, &error);
    inputs.recording = first.recording;
    bool was_shown = inputs.recording && ui_run(&inputs, &view, &error);
    first.recording = inputs.recording;
    live_look_free(&first);
    if (!was_shown)
        complain("%s", error.message);
    return was_shown ? EXIT_OK : EXIT_INPUT_OUTPUT;
}

/* A match must still be kept, with what came before it, when a look gets to it. */
static RecentOptions recent_options_for(const LiveRun *run)
{
    bool is_flight = is_flight_recorder(run->options);
    RecentOptions recent = is_flight ? flight_recent_options : screen_recent_options;
    recent.most_rest = MIN(recent.most_rest, run->options->keep / LEAST_LOOKS_WHILE_KEPT);
    recent.least_rest = MIN(recent.least_rest, recent.most_rest);
    recent.with_threads = !is_flight || trigger_kind(run->trigger) == &frame_kind;
    return recent;
}

/* All threads that work descend from this one, and so explain themselves where they hold up a frame. */
static void *watch(void *argument)
{
    LiveRun *run = argument;
    const Options *options = run->options;
    Error error;
    prctl(PR_SET_NAME, "gpugantt itself");
    run->live = (Live){.kept = live_buffer_start(run->feed, options->keep, &error),
                       .recent = recent_options_for(run)};
    run->feed = NULL;
    if (!run->live.kept) {
        complain("%s", error.message);
        run->status = EXIT_INPUT_OUTPUT;
        return NULL;
    }
    /* On Linux this is the thread's alone: taking events in cannot wait, but looking at them can. */
    if (run->tracing)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + LOOKING_NICENESS);
    if (run->trigger)
        trigger_arm(run->trigger, live_buffer_state(run->live.kept).start);
    run->status = is_flight_recorder(options) ? run_flight_recorder(run) : show_on_screen(run);
    live_buffer_stop(run->live.kept);
    for (const char *warning; (warning = live_buffer_next_warning(run->live.kept)) != NULL;)
        complain("warning: %s", warning);
    live_free(&run->live);
    return NULL;
}

/* The first thread keeps the program's name, by which people and scripts find the process. */
static void watch_on_a_thread(LiveRun *run)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    AsyncCall watcher = async_call(watch, run);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    async_join(watcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The screen has the terminal, so the command gets none of it. */
static bool start_command(LiveRun *run, Error *error)
{
    bool is_flight = is_flight_recorder(run->options);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return FAIL(error, "/dev/null: %s", strerror(errno));
    ChildFiles files = {!is_flight && isatty(STDIN_FILENO) ? nothing : STDIN_FILENO,
                        is_flight ? STDOUT_FILENO : nothing,
                        !is_flight && isatty(STDERR_FILENO) ? nothing : STDERR_FILENO};
    bool started = child_start(&run->child, &run->options->operands, files, &run->signals, error);
    close(nothing);
    return started;
}

static bool start(LiveRun *run, Error *error)
{
    const Options *options = run->options;
    if (is_flight_recorder(options) && !check_flight_output(run, error))
        return false;
    if (options->replay) {
        run->feed = replay_open(options->replay, options->load.capture, options->keep / 2, error);
        clear_progress();
        return run->feed && signals_hold(&run->signals, error);
    }
    TracingOptions tracing = options->tracing;
    long share = ALL_BUFFERS_KB / MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
    if (!tracing.buffer_kb)
        tracing.buffer_kb = (uint32_t)CLAMP(share, LEAST_BUFFER_KB, MOST_BUFFER_KB);
    return signals_hold(&run->signals, error) && (run->tracing = tracing_open(&tracing, error)) &&
           (run->feed = kernel_feed_start(run->tracing, error)) &&
           (options->operands.count == 0 || start_command(run, error));
}

static void end_command(LiveRun *run)
{
    Child *child = &run->child;
    const char *name = run->options->operands.items[0];
    if (child_ended(child) && !run->signals.ending) {
        Text ending = {0};
        describe_end(run, &ending);
        if (child->status)
            complain("%s", text_string(&ending));
        VEC_FREE(ending);
        return;
    }
    child_interrupt(child, &run->signals);
    if (!child_wait(child))
        complain("%s (pid %ld) is still running after the signal to stop", name, (long)child->pid);
}

static void finish(LiveRun *run)
{
    Error error;
    feed_free(run->feed);
    if (run->tracing && !tracing_close(run->tracing, &error)) {
        complain("%s", error.message);
        run->status = EXIT_INPUT_OUTPUT;
    }
    if (run->options->operands.count)
        end_command(run);
    signals_release(&run->signals);
    trigger_free(run->trigger);
    pattern_free(run->marker);
    pattern_free(run->series);
    VEC_FREE(run->file_name);
}

static ExitStatus compile_expressions(LiveRun *run)
{
    const Options *options = run->options;
    ViewOptions view = view_options_of(options);
    ExitStatus status = check_view_expressions(&view);
    if (status != EXIT_OK)
        return status;
    if (view.filter && is_flight_recorder(options)) {
        complain("--filter is for the screen; --trigger says what to catch");
        return EXIT_USAGE;
    }
    compile_pattern("--marker", view.marker, &run->marker);
    compile_pattern("--series", view.series, &run->series);
    const char *text = options->trigger ? options->trigger : is_flight_recorder(options) ? "late" : NULL;
    Error error;
    run->trigger = text ? trigger_new(text, run->series, options->keep, &error) : NULL;
    return !text || run->trigger ? EXIT_OK : complain_about_expression("--trigger", text, &error);
}

ExitStatus run_live(const Options *options)
{
    LiveRun run = {.options = options, .load = options->load, .signals.fd = -1};
    run.load.capture.progress = NULL;
    run.load.capture.threads = 1; /* so that it disturbs one CPU at most */
    run.load.shrink_to_fit = true;
    Error error;
    run.status = compile_expressions(&run);
    if (run.status == EXIT_OK && start(&run, &error)) {
        watch_on_a_thread(&run);
    } else if (run.status == EXIT_OK) {
        complain("%s", error.message);
        run.status = EXIT_INPUT_OUTPUT;
    }
    finish(&run);
    return run.status;
}
