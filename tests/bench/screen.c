/*
 * Times the view at 200x60, drawing to /dev/null. Prints a "kind milliseconds" line for each key.
 *
 *   screen FILE               the load, and among the jobs: zoom, pan, selection, sort and filter
 *   screen --others FILE      the other keys, panes and tables
 *   screen --flames FILE      the flame graph alone, for a trace of CPU samples
 *   screen --threads SCRATCH  writes a trace of 10,000 threads there, and times their lanes, all unfolded
 */
#include "cli/allocator.h"
#include "ui/loop.h"
#include "ui/state/matching.h"
#include "ui/term/terminal.h"

#include <locale.h>
#include <stdio.h>
#include <time.h>

_Noreturn void out_of_memory(void)
{
    abort();
}

static double lap(void)
{
    static double last;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double before = last;
    last = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    return last - before;
}

static void press(App *app, const char *what, const char *keys)
{
    for (lap(); *keys; keys++) {
        app_take_key(app, *keys);
        app_draw(app);
        printf("%s %.2f\n", what, lap());
        if (app_settle(app))
            app_draw(app);
        lap();
    }
}

/* Typing it is of one kind, and Enter of the kind that it asks for. */
static void command(App *app, const char *what, const char *line)
{
    press(app, "prompt", ":");
    press(app, "prompt", line);
    press(app, what, "\n");
    if (app->view.message.count ? app->view.message_is_error : app->prompt.kind != PROMPT_CLOSED)
        abort();
}

/* A million switches on 16 CPUs. Every tenth run holds two nested spans, and a process has 100 threads. */
static void write_threads(const char *path)
{
    enum {
        THREADS = 10000,
        PROCESS_SIZE = 100,
        CPUS = 16,
        SWITCHES = 1000000,
        FIRST_TID = 1000,
        STRIDE = 7919
    };
    FILE *file = fopen(path, "we");
    int running[CPUS] = {0};
    for (long step = 0; file && step < SWITCHES; step++) {
        int cpu = (int)(step % CPUS);
        int from = running[cpu];
        int to = running[cpu] = FIRST_TID + (int)(step * STRIDE % THREADS);
        int process = from - from % PROCESS_SIZE;
        long time = 1000000 + step * 5;
        char start[80];
        snprintf(start, sizeof start, "t%d-%d (%5d) [%03d] d... %ld.%06ld:", from, from, process, cpu,
                 time / 1000000, time % 1000000);
        for (int depth = 0; from && step / THREADS % 10 == 5 && depth < 2; depth++)
            fprintf(file, "%s tracing_mark_write: B|%d|pass %d\n", start, process, depth);
        for (int depth = 0; from && step / THREADS % 10 == 7 && depth < 2; depth++)
            fprintf(file, "%s tracing_mark_write: E|%d\n", start, process);
        fprintf(file,
                "%s sched_switch: prev_comm=t%d prev_pid=%d prev_prio=120 prev_state=%c ==> next_comm=t%d "
                "next_pid=%d "
                "next_prio=120\n",
                start, from, from, "SRD"[step / THREADS % 3], to, to);
    }
    if (!file || fclose(file) != 0)
        abort();
}

static void use_jobs(App *app)
{
    for (int level = 0; level < 16; level++) {
        press(app, "zoom", "s");
        press(app, "pan", "dda");
        press(app, "selection", "j.nn,k");
    }
    press(app, "zoom", "wwwwwwwwwwwwwwwwwwwwwwwwwwwwww");
    press(app, "sort", ">>>>>>>>>>Itt");
    press(app, "filter", "/gfx|vk exec>1ms total>p50\n");
    press(app, "filter", "\033t/gfx|vk exec>1ms total>p90\n");
}

static void use_paths(App *app)
{
    for (int frame = 0; frame < 8; frame++)
        press(app, "path", "}rr");
    press(app, "path", "{\nq[r[]uu");
}

/* Each zoom, from the whole trace down to single interrupts. */
static void use_lanes(App *app, const char *lane)
{
    command(app, "lanes", lane);
    app->view.arrangement.focus = PANE_TIMELINE;
    press(app, "layout", "z");
    press(app, "zoom", "F");
    for (int level = 0; level < 28; level++) {
        press(app, "zoom", "w");
        press(app, "pan", "da");
        press(app, "selection", "jj.,kk");
    }
    press(app, "path", "\nqr[u");
    press(app, "layout", "\033");
}

static void use_timeline(App *app)
{
    app->view.arrangement.focus = PANE_TIMELINE;
    press(app, "lanes", "FCCHU**ccxjxmm");
    command(app, "lanes", "unfold");
    use_lanes(app, "lane CPU");
    command(app, "lanes", "fold");
    press(app, "layout", "\t\t\t\tzz||||||______?q");
    app->view.arrangement.focus = PANE_TABLE;
}

static void use_histogram(App *app)
{
    for (size_t i = 0; i < listed_rows(&app->view).kind->measure_count; i++)
        press(app, "measure", "p");
    press(app, "histogram", "AALLPP");
    press(app, "overlay", "O");
    press(app, "selection", "G");
    press(app, "overlay", "O");
    app->view.arrangement.focus = PANE_HISTOGRAM;
    press(app, "histogram", "gjjG");
    press(app, "filter", "\n\033");
    press(app, "plot", "TLL");
    app->view.arrangement.focus = PANE_PLOT;
    press(app, "plot", "gllGT");
    app->view.arrangement.focus = PANE_TABLE;
}

static void use_table(App *app, ItemKind kind, const char *fields, const char *filter)
{
    char line[80];
    if (!window_has_rows(&app->view.window, kind))
        return;
    snprintf(line, sizeof line, "list %ss", schema_of(kind)->noun);
    command(app, "list", line);
    press(app, "selection", "Ggj bjknN.,");
    press(app, "sort", "SS");
    press(app, "path", "\nqrr[]u");
    use_histogram(app);
    for (size_t i = 0; i < listed_rows(&app->view).kind->column_count; i++)
        press(app, "sort", ">");
    press(app, "sort", "IttCC");
    press(app, "filter", filter);
    press(app, "filter", "\033");
    snprintf(line, sizeof line, "group %s", fields);
    command(app, "group", line);
    press(app, "selection", "jjj\n");
    command(app, "group", "group");
    snprintf(line, sizeof line, "columns %s", listed_rows(&app->view).kind->columns[1].name);
    command(app, "columns", line);
    command(app, "columns", "columns");
}

static void use_flames(App *app)
{
    if (app->view.arrangement.lower != PANE_FLAMES)
        press(app, "flames", "9");
    press(app, "flames", "gjjlhwGsFppptpppq");
}

static void use_others(App *app)
{
    use_paths(app);
    use_timeline(app);
    use_table(app, ITEM_FRAME, "cause", "/e late=1\n");
    use_table(app, ITEM_SPAN, "name", "/e duration>p50\n");
    use_table(app, ITEM_THREAD, "comm", "/e running>1ms\n");
    use_table(app, ITEM_STAGE, "name", "/e self>p50\n");
    use_table(app, ITEM_COUNTER, "10s", "/e value>p50\n");
    use_table(app, ITEM_JOB, "ctx,10s", "/e total>p50\n");
    command(app, "filter", "range 1s 9s");
    press(app, "filter", "\033");
    press(app, "events", "7j  bGgqJjq");
    use_flames(app);
    press(app, "report", "1q2q3q4q5q6q1q");
}

static void use_threads(App *app)
{
    if (app->timeline.rows.count < 10000)
        abort();
    app->view.arrangement.focus = PANE_TIMELINE;
    app->view.arrangement.maximised = true;
    press(app, "threads:zoom", "F");
    for (int level = 0; level < 22; level++) {
        press(app, "threads:zoom", "w");
        press(app, "threads:pan", "dda");
        press(app, "threads:selection", "jj.. kk,");
    }
}

int main(int argc, char **argv)
{
    Error error;
    Inputs inputs = {.paths = &(const char *){argv[argc - 1]}, .path_count = 1, .load = DEFAULT_LOAD_OPTIONS};
    inputs.load.with_states = true;
    bool of_threads = strcmp(argv[1], "--threads") == 0;
    if (of_threads)
        write_threads(inputs.paths[0]);
    tune_allocator();
    setlocale(LC_CTYPE, "C.UTF-8");
    setenv("COLUMNS", "200", true);
    setenv("LINES", "60", true);
    lap();
    FILE *nowhere = fopen("/dev/null", "r+e");
    if (!ui_load_head(&inputs, &DEFAULT_VIEW_OPTIONS, USUAL_HEAD_BYTES))
        inputs.recording = recording_load(inputs.paths, 1, &inputs.load, &error);
    if (!nowhere || !inputs.recording || !newterm("xterm-256color", nowhere, nowhere))
        abort();
    theme_start(true, true);
    static App app;
    app_start(&app, &inputs, &DEFAULT_VIEW_OPTIONS);
    app_draw(&app);
    double first = lap();
    while (inputs.is_head) {
        app_settle(&app);
        terminal_wait(PROGRESS_PERIOD_MS);
        app_update(&app);
        if (app.quitting)
            abort();
        app_draw(&app);
    }
    if (argc == 2)
        printf("first-screen %.2f\nwhole-screen %.2f\n", first, first + lap());
    app_settle(&app);
    app_draw(&app);
    if (of_threads)
        use_threads(&app);
    else if (strcmp(argv[1], "--flames") == 0)
        use_flames(&app);
    else if (strcmp(argv[1], "--others") == 0)
        use_others(&app);
    else
        use_jobs(&app);
    app_free(&app);
    recording_free(inputs.recording);
    return 0;
}
