/* The screen on a file's first moments. It gives way to the whole only in app_update(), so no test races. */
#include "support.h"
#include "ui/loop.h"
#include "ui/term/terminal.h"

#include <stdio.h>
#include <sys/mman.h>

enum { JOBS = 5000, HEAD_BYTES = 64 << 10 };

static char path_text[32];
static const char *const path = path_text;
static Inputs inputs;
static App app;
static SCREEN *terminal;
static FILE *nowhere;

/* Two tasks take turns, and each job is queued before the last has ended. The longest is near the end. */
static void write_trace(void)
{
    static const char *const stages[] = {"queue", "done", "run"};
    if (*path)
        return;
    int fd = memfd_create("trace", MFD_CLOEXEC);
    snprintf(path_text, sizeof path_text, "/proc/self/fd/%d", fd);
    for (int step = 0; step <= JOBS; step++)
        for (int stage = 0; stage < 3; stage++) {
            int job = step - (stage == 1);
            int micros = step * 1000 + stage + (step * 3 + stage > JOBS * 3 - 300 ? 50000 : 0);
            if (job >= 0 && job < JOBS)
                dprintf(fd, "%s [0] %d.%06d: drm_sched_job_%s: name=gfx dev=0 fence=%d:%d\n",
                        job % 2 ? "vkcube-1" : "shell-2", 100 + micros / 1000000, micros % 1000000,
                        stages[stage], 2 + job % 2, job);
        }
}

static void settle(void)
{
    app_draw(&app);
    app_settle(&app);
    app_draw(&app);
}

static void open_view(bool on_head)
{
    Error error;
    write_trace();
    setenv("COLUMNS", "200", true);
    setenv("LINES", "55", true);
    nowhere = fopen("/dev/null", "r+e");
    terminal = newterm("xterm-256color", nowhere, nowhere);
    assert_non_null(terminal);
    theme_start(true, false);
    inputs = (Inputs){.paths = &path, .path_count = 1, .load = DEFAULT_LOAD_OPTIONS};
    if (on_head)
        assert_true(ui_load_head(&inputs, &DEFAULT_VIEW_OPTIONS, HEAD_BYTES));
    else
        inputs.recording = recording_load(&path, 1, &inputs.load, &error);
    app_start(&app, &inputs, &DEFAULT_VIEW_OPTIONS);
    settle();
}

static void close_view(void)
{
    app_free(&app);
    recording_free(inputs.recording);
    endwin();
    delscreen(terminal);
    fclose(nowhere);
}

static void await_whole(void)
{
    while (inputs.is_head) {
        terminal_wait(WAIT_FOR_EVER);
        app_update(&app);
        assert_false(app.quitting);
    }
    settle();
}

static void press(const char *keys)
{
    for (; *keys; keys++) {
        app_take_key(&app, *keys);
        settle();
    }
}

static bool shows(const char *text)
{
    char line[256];
    for (int y = 0; y < LINES; y++)
        if (mvinnstr(y, 0, line, COLS) != ERR && strstr(line, text))
            return true;
    return false;
}

typedef struct {
    chtype look;
    short foreground, background;
} Spot;

typedef struct {
    Spot spots[55][200];
} Picture;

static void take_picture(Picture *picture)
{
    for (int y = 0; y < LINES; y++)
        for (int x = 0; x < COLS; x++) {
            Spot *spot = &picture->spots[y][x];
            chtype cell = mvinch(y, x);
            spot->look = cell & ~A_COLOR;
            pair_content((short)PAIR_NUMBER((int)cell), &spot->foreground, &spot->background);
        }
}

TEST(untouched_it_ends_as_if_the_whole_had_been_loaded_first)
{
    static Picture direct;
    static Picture by_head;
    open_view(false);
    assert_true(shows("5,000 jobs") && shows("finding") && !shows("LOADING") && !shows("So far"));
    take_picture(&direct);
    close_view();
    open_view(true);
    assert_true(shows("LOADING") && shows("showing only the first") && shows("So far: Jobs"));
    assert_false(shows("finding") || app.view.window.frames);
    app_take_key(&app, FUNCTION_KEY(KEY_RESIZE));
    await_whole();
    take_picture(&by_head);
    close_view();
    assert_memory_equal(&direct, &by_head, sizeof direct);
}

TEST(what_the_user_chose_is_kept)
{
    open_view(true);
    press("/vkcube\njmjjw");
    assert_true(shows("match so far"));
    Choices before = app.view.choices;
    size_t matches = view_matches(&app.view, ITEM_JOB)->chosen.count;
    await_whole();
    const Choices *after = &app.view.choices;
    assert_int_equal(after->selected.kind, ITEM_JOB);
    assert_int_equal(after->selected.when.begin, before.selected.when.begin);
    assert_int_equal(after->viewport.start, before.viewport.start);
    /* Longer labels may leave it fewer cells. */
    Nanos end = viewport_visible(&before.viewport).end;
    assert_in_range(viewport_visible(&after->viewport).end, end, end + after->viewport.cells);
    assert_true(view_matches(&app.view, ITEM_JOB)->chosen.count > matches);
    assert_true(shows("5,000 jobs") && shows("1 marked  /vkcube") && !shows("so far"));
    close_view();
}

TEST(a_prompt_stays_open_and_can_be_cancelled)
{
    open_view(true);
    ItemKey selected = app.view.choices.selected;
    press("/id=1");
    await_whole();
    press("00");
    assert_int_equal(view_job(&app.view), 99);
    press("\033");
    assert_int_equal(app.view.choices.selected.when.begin, selected.when.begin);
    close_view();
}

TEST(a_question_about_the_whole_is_answered_from_the_whole)
{
    static const char *const questions[][2] = {
        {"2", "5,000 jobs (drm_sched)"}, {":job 5000\n", "job 5000 "}, {")", "This is the whole trace"}};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        open_view(true);
        press(questions[i][0]);
        assert_false(inputs.is_head);
        assert_true(shows(questions[i][1]));
        close_view();
    }
}

TEST(a_job_that_the_head_cuts_off_is_not_said_to_be_unfinished)
{
    open_view(true);
    const Trace *trace = app.view.window.trace;
    assert_false(known(VEC_LAST(trace->jobs).end));
    view_select(&app.view, job_item((uint32_t)trace->jobs.count - 1));
    press("f");
    assert_true(shows("has no end in what is loaded so far"));
    await_whole();
    assert_true(shows(" took "));
    close_view();
}

TEST(there_is_no_head_where_it_would_not_do)
{
    const char *const paths[] = {path, path, "-"};
    write_trace();
    ViewOptions of_job = DEFAULT_VIEW_OPTIONS;
    of_job.job = 500;
    inputs = (Inputs){.paths = paths, .path_count = 1, .load = DEFAULT_LOAD_OPTIONS};
    assert_false(ui_load_head(&inputs, &DEFAULT_VIEW_OPTIONS, USUAL_HEAD_BYTES));
    assert_false(ui_load_head(&inputs, &of_job, HEAD_BYTES));
    inputs.path_count = 2;
    assert_false(ui_load_head(&inputs, &DEFAULT_VIEW_OPTIONS, HEAD_BYTES));
    inputs = (Inputs){.paths = paths + 2, .path_count = 1, .load = DEFAULT_LOAD_OPTIONS};
    assert_false(ui_load_head(&inputs, &DEFAULT_VIEW_OPTIONS, HEAD_BYTES));
}

RUN_TESTS(cmocka_unit_test(untouched_it_ends_as_if_the_whole_had_been_loaded_first),
          cmocka_unit_test(what_the_user_chose_is_kept),
          cmocka_unit_test(a_prompt_stays_open_and_can_be_cancelled),
          cmocka_unit_test(a_question_about_the_whole_is_answered_from_the_whole),
          cmocka_unit_test(a_job_that_the_head_cuts_off_is_not_said_to_be_unfinished),
          cmocka_unit_test(there_is_no_head_where_it_would_not_do))
