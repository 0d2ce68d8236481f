#include "snapshot.h"

#include "ui/state/verdict.h"
#include "ui/term/picture.h"

/* It is drawn as if maximised, where the terminal never sees it. */
bool take_snapshot(App *app, Text *svg)
{
    View *view = &app->view;
    const char *verdict = view_verdict(view);
    if (!verdict)
        return false;
    int lanes = timeline_measure(&app->timeline, view, COLS);
    if (!lanes || view->layout.too_small) {
        say_error(view, "There is no timeline to make a picture of.");
        return false;
    }
    Rect area = {0, 0, MIN(lanes + TIMELINE_FIXED_ROWS, LINES), COLS};
    PaneId focus = view->arrangement.focus;
    Scroll scroll = app->timeline.scroll;
    view->arrangement.focus = PANE_TABLE; /* so that it has no cursor */
    erase();
    timeline_pane.prepare(&app->timeline, view, area);
    area.height = MIN(area.height, (int)MIN(app->timeline.rows.count, INT16_MAX) + area.height -
                                       lane_lines(&app->timeline, area));
    timeline_pane.draw(&app->timeline, view, area);
    view->arrangement.focus = focus;
    app->timeline.scroll = scroll;
    const char *path = view->window.trace->files.items[0].path;
    add_picture(svg, area,
                (PictureText){strrchr(path, '/') ? strrchr(path, '/') + 1 : path, verdict,
                              text_string(&view->sentence)});
    return true;
}
