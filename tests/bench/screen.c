/*
 * Times the view at 200x60, drawing to /dev/null. Prints "what milliseconds" lines.
 *
 *   screen FILE               jobs: zooming, panning, selecting, sorting and filtering
 *   screen --frames FILE      going to late frames, and walking their paths
 *   screen --threads SCRATCH  writes a trace of 10,000 threads there, and times their lanes, all unfolded
 */
#include "cli/allocator.h"
#include "ui/loop.h"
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

/* The first late frame that is asked for reads all thread states, which is not what is timed. */
static void use_frames(App *app)
{
    app_take_key(app, '}');
    for (int frame = 0; frame < 8; frame++)
        press(app, "path", "}rr");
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
    bool of_frames = strcmp(argv[1], "--frames") == 0;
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
    if (!of_threads && !of_frames)
        printf("first-screen %.2f\nwhole-screen %.2f\n", first, first + lap());
    app_settle(&app);
    app_draw(&app);
    if (of_threads)
        use_threads(&app);
    else if (of_frames)
        use_frames(&app);
    else
        use_jobs(&app);
    app_free(&app);
    recording_free(inputs.recording);
    return 0;
}
