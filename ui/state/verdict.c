#include "verdict.h"

#include "matching.h"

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

const char *view_verdict(View *view)
{
    static const WorkType type = {"Computing the verdict", find_verdict, free};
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
