#include "support.h"

#include "ui/term/layout.h"

#include "gpugantt/report/document.h"

static bool overlap(Rect a, Rect b)
{
    return a.height > 0 && b.height > 0 && a.y < b.y + b.height && b.y < a.y + a.height &&
           a.x < b.x + b.width && b.x < a.x + a.width;
}

static void check(LayoutRequest request)
{
    ScreenLayout layout = lay_out_screen(request);
    assert_int_equal(layout.too_small, request.rows < LEAST_ROWS || request.columns < LEAST_COLUMNS);
    if (layout.too_small)
        return;
    Rect all[PANE_COUNT + 3] = {layout.title, layout.sentence, layout.hints};
    memcpy(all + 3, layout.panes, sizeof layout.panes);
    assert_true(layout.panes[request.focus].height >
                (request.focus == PANE_TIMELINE ? TIMELINE_FIXED_ROWS : 1));
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_true(all[i].y >= 0 && all[i].x >= 0 && all[i].y + all[i].height <= request.rows &&
                    all[i].x + all[i].width <= request.columns);
        for (size_t other = 0; other < i; other++)
            assert_false(overlap(all[i], all[other]));
    }
}

TEST(panes_fit_every_size)
{
    for (int rows = 1; rows <= 75; rows++)
        for (int width = 1; width <= 260; width++)
            for (PaneId focus = PANE_TIMELINE; focus <= PANE_REPORT; focus++)
                check((LayoutRequest){rows,
                                      width,
                                      1 + (rows * width) % 40,
                                      focus == PANE_REPORT ? PANE_REPORT : PANE_TABLE,
                                      focus,
                                      width % 5 == 0,
                                      focus == PANE_PLOT || (focus != PANE_HISTOGRAM && width % 3 == 0),
                                      {rows * width % 7 * 13, (rows + width) % 9 * 35, 0}});
}

TEST(lines_do_not_break_before_a_unit)
{
    assert_true(str_is(wrap_line("it took 6.38 ms running", 14), "it took"));
    assert_true(str_is(wrap_line("it took 6.38 ms running", 15), "it took 6.38 ms"));
    assert_true(str_is(wrap_line("unbreakable", 4), "unbr"));
}

RUN_TESTS(cmocka_unit_test(panes_fit_every_size), cmocka_unit_test(lines_do_not_break_before_a_unit))
