#include "support.h"

#include "ui/loop.h"
#include "ui/term/labels.h"
#include "ui/term/terminal.h"

#include "gpugantt/analysis/counter_peaks.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    App *app;
    int fd;
    Text received;
} KeyPipe;

static void read_keys(void *context)
{
    KeyPipe *keys = context;
    char byte;
    if (read(keys->fd, &byte, 1) == 1) {
        text_add_char(&keys->received, byte);
        app_take_key(keys->app, byte);
    } else {
        terminal_unwatch(keys->fd);
        keys->app->quitting = true;
    }
}

TEST(the_loop_serves_other_descriptors_than_the_keyboard)
{
    Error error;
    Inputs inputs = {
        .paths = &(const char *){"traces/android.dat"}, .path_count = 1, .load = DEFAULT_LOAD_OPTIONS};
    inputs.recording = recording_load(inputs.paths, 1, &inputs.load, &error);
    FILE *nowhere = fopen("/dev/null", "r+e");
    SCREEN *screen = newterm("vt100", nowhere, nowhere);
    int ends[2] = {-1, -1};
    assert_true(inputs.recording && screen && pipe(ends) == 0);
    App *app = allocate(1, sizeof *app);
    app_start(app, &inputs, &DEFAULT_VIEW_OPTIONS);
    KeyPipe keys = {app, ends[0], {0}};
    terminal_watch((Watch){ends[0], read_keys, &keys});
    assert_int_equal(write(ends[1], ":85\n", 4), 4);
    close(ends[1]);

    app_run(app);

    assert_string_equal(text_string(&keys.received), ":85\n");
    assert_int_equal(view_job(&app->view), 84);
    VEC_FREE(keys.received);
    app_free(app);
    free(app);
    recording_free(inputs.recording);
    close(ends[0]);
    delscreen(screen);
    fclose(nowhere);
}

static void check_cut(const char *label, const char *sibling, bool numbers_differ, int width,
                      const char *wanted)
{
    Siblings siblings = {.numbers_differ = numbers_differ};
    Text cut = {0};
    siblings_add(&siblings, label);
    siblings_add(&siblings, sibling);
    add_cut_name(&cut, label, width, &siblings, "~");
    assert_string_equal(text_string(&cut), wanted);
    VEC_FREE(cut);
    VEC_FREE(siblings.labels);
}

TEST(a_cut_label_keeps_what_differs)
{
    check_cut("RenderThread", "Xorg", true, 12, "RenderThread");
    check_cut("RenderThread", "Xorg", true, 7, "Render~");
    check_cut("[Compositor] Warp:L", "[Compositor] Present", false, 10, "[Co~Warp:L");
    check_cut("[Compositor] Begin Present", "[Compositor] Begin Running", false, 10, "~Begin Pre");
    check_cut("kworker/u16:1", "kworker/u16:2", true, 9, "kwo~u16:1");
    check_cut("NewFrame idx=1637", "NewFrame idx=1638", false, 9, "NewFrame~");
}

TEST(a_counter_cell_has_the_extremes_of_every_value_in_it)
{
    uint64_t seed = 1;
    Lane lane = {0};
    for (Nanos time = 0; lane.marks.count < 500; time = VEC_LAST(lane.marks).end)
        VEC_PUSH(lane.marks, (Mark){.begin = time,
                                    .end = time + 1 + (Nanos)roll(&seed, 9),
                                    .value = (double)roll(&seed, 10000) - 5000});
    CounterPeaks peaks = counter_peaks(&lane);
    for (int round = 0; round < 2000; round++) {
        Interval range = {(Nanos)roll(&seed, 2600) - 50, 0};
        range.end = range.begin + 1 + (Nanos)roll(&seed, 900);
        ValueRange expected = {INFINITY, -INFINITY};
        VEC_EACH(const Mark, mark, lane.marks)
            if (mark->begin < range.end && mark->end > range.begin)
                expected = (ValueRange){fmin(expected.least, mark->value), fmax(expected.most, mark->value)};
        ValueRange found = counter_range(&peaks, range);
        assert_true(found.least == expected.least && found.most == expected.most);
    }
    VEC_FREE(peaks.tree);
    VEC_FREE(lane.marks);
}

RUN_TESTS(cmocka_unit_test(the_loop_serves_other_descriptors_than_the_keyboard),
          cmocka_unit_test(a_cut_label_keeps_what_differs),
          cmocka_unit_test(a_counter_cell_has_the_extremes_of_every_value_in_it))
