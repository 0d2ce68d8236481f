#include "snapshot.h"

#include "ui/state/matching.h"
#include "ui/term/picture.h"

#include "gpugantt/report/frame_reports.h"

typedef struct {
    uint32_t series; /* NONE for the foremost that matches */
    const char *verdict;
} Judging;

static void find_verdict(Workspace *workspace, void *work)
{
    Judging *judging = work;
    const Selection *frames = &workspace->matches[ITEM_FRAME];
    SeriesSummaries summaries = summarise_series(frames);
    const SeriesSummary *chosen = summaries.count ? summaries.items : NULL;
    VEC_EACH(const SeriesSummary, summary, summaries)
        if ((size_t)(summary->series - analysis_frames(workspace->analysis)->series.items) == judging->series)
            chosen = summary;
    judging->verdict = chosen ? series_verdict(workspace->analysis, chosen, frames->range) : "";
    series_summaries_free(&summaries);
}

/* NULL, having said why, when it failed or was stopped. */
static const char *verdict_of(View *view)
{
    static const WorkType type = {"Working out the verdict", find_verdict, free};
    Error error;
    if (!view_find_frames(view, &error)) {
        say_failure(view, &error);
        return NULL;
    }
    Judging *judging = allocate(1, sizeof *judging);
    judging->series =
        view->selected.kind == ITEM_FRAME ? frame_of(&view->window, view->selected)->series : NONE;
    if (!window_work(&view->window, &view->tasks, &type, judging))
        return NULL;
    const char *verdict = judging->verdict;
    free(judging);
    return verdict;
}

/* It is drawn as if maximised, where the terminal never sees it. */
bool take_snapshot(App *app, Text *svg)
{
    View *view = &app->view;
    const char *verdict = verdict_of(view);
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
    area.height = MIN(area.height, (int)MIN(app->timeline.rows.count, INT16_MAX) + TIMELINE_FIXED_ROWS);
    timeline_pane.draw(&app->timeline, view, area);
    view->arrangement.focus = focus;
    app->timeline.scroll = scroll;
    const char *path = view->window.trace->files.items[0].path;
    add_picture(svg, area,
                (PictureText){strrchr(path, '/') ? strrchr(path, '/') + 1 : path, verdict,
                              text_string(&view->sentence)});
    return true;
}
