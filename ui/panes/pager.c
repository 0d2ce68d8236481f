#include "pager.h"

#include "ui/state/matching.h"
#include "ui/state/verdict.h"

#include "gpugantt/report/frame_reports.h"
#include "gpugantt/report/reports.h"

static const char *const titles[ACTION_COUNT] = {
    [ACTION_FINDINGS] = "Findings", [ACTION_SUMMARY] = "Summary", [ACTION_OUTLIERS] = "Outliers",
    [ACTION_DELAYS] = "Delays",     [ACTION_GAPS] = "Gaps",       [ACTION_FRAMES] = "Frames",
    [ACTION_DIFF] = "Diff",         [ACTION_HELP] = "Help"};

static Action kind_of(const Pager *pager, const View *view)
{
    return pager->pane == PANE_DETAILS ? ACTION_OPEN : view->arrangement.report;
}

static void forget(void *state)
{
    Pager *pager = state;
    document_free(&pager->document);
    layout_free(&pager->layout);
    pager->is_current = false;
    pager->width = 0;
}

typedef struct {
    Action kind;
    ItemKind listed;
    Document document;
} Reporting;

/* Late or not, so that there is always one to go to. */
static void add_longest_frames(Document *document, const Selection *chosen, const FrameSeries *series)
{
    enum { LONGEST = 5 };
    static const Heading headings[] = {
        {NULL, "frame"}, {NULL, "from"}, {NULL, "interval"}, {NULL, "duration"}};
    IndexVec own = frames_of_series(chosen, series);
    IndexVec order = {0};
    VEC_EACH(const uint32_t, index, own)
        VEC_PUSH(order, *index);
    sort_rows(rows_of(chosen), order.items, order.count, FRAME_COLUMN_INTERVAL, true);
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL,
                     DOCUMENT_FORMAT(document, "The longest frames of %s", series->name), headings, 0);
    for (size_t i = 0; i < MIN(order.count, LONGEST); i++) {
        const Frame *frame = &analysis_frames(chosen->analysis)->frames.items[order.items[i]];
        DOCUMENT_ROW(document, frame_target(frame), ID_CELL((int64_t)order.items[i] + 1),
                     INSTANT_CELL(frame->when.begin),
                     DURATION_CELL(row_value(rows_of(chosen), order.items[i], FRAME_COLUMN_INTERVAL)),
                     DURATION_CELL(interval_length(frame->when)));
    }
    VEC_FREE(order);
}

/* Those that the frames' own filter lets through, or where there is none, the series of the matching jobs. */
static void write_frames(Document *document, const Workspace *workspace)
{
    const Selection *own = &workspace->matches[ITEM_FRAME];
    Selection of_jobs = own->filtered ? (Selection){0} : frames_of_jobs(&workspace->matches[ITEM_JOB]);
    const Selection *chosen = own->filtered ? own : &of_jobs;
    const Frames *frames = analysis_frames(workspace->analysis);
    report_series(document, chosen);
    if (chosen->chosen.count)
        add_longest_frames(document, chosen,
                           &frames->series.items[frames->frames.items[chosen->chosen.items[0]].series]);
    selection_free(&of_jobs);
}

static void write_report(Workspace *workspace, void *work)
{
    static void (*const reports[ACTION_COUNT])(Document *,
                                               const Selection *) = {[ACTION_SUMMARY] = report_summary,
                                                                     [ACTION_OUTLIERS] = report_outliers,
                                                                     [ACTION_DELAYS] = report_delays,
                                                                     [ACTION_GAPS] = report_gaps};
    Reporting *reporting = work;
    Document *document = &reporting->document;
    const Selection *jobs = &workspace->matches[ITEM_JOB];
    if (reports[reporting->kind])
        reports[reporting->kind](document, jobs);
    else if (reporting->kind == ACTION_FRAMES)
        write_frames(document, workspace);
    else if (reporting->kind == ACTION_DIFF && workspace->baseline)
        report_diff(document, &workspace->old_matches[reporting->listed],
                    &workspace->matches[reporting->listed]);
    else if (reporting->kind == ACTION_DIFF)
        document_say(document, "There is no baseline: start with --baseline OLD.");
    else if (report_findings(document, jobs) == 0)
        document_say(document, "Nothing stands out.");
}

static void discard_report(void *work)
{
    document_free(&((Reporting *)work)->document);
    free(work);
}

/* False when it was stopped. */
static bool build(Pager *pager, View *view, Action kind)
{
    static const WorkType type = {"Computing the report", write_report, discard_report};
    Document *document = &pager->document;
    Error error;
    *document = (Document){.trace = view->window.trace};
    if (kind == ACTION_HELP) {
        pager->write_help(document);
    } else if (kind == ACTION_FRAMES && !view_find_frames(view, &error)) {
        say_failure(view, &error);
        return false;
    } else if (kind == ACTION_OPEN) {
        if (view->selected.kind != ITEM_NONE)
            explain_item(&view->window, view->selected, document);
    } else {
        Reporting *reporting = allocate(1, sizeof *reporting);
        *reporting = (Reporting){kind, view->choices.listed == ITEM_RESULT ? ITEM_JOB : view->choices.listed,
                                 *document};
        if (!window_work(&view->window, &view->tasks, &type, reporting))
            return false;
        *document = reporting->document;
        free(reporting);
    }
    return true;
}

static bool leads_somewhere(const Line *line)
{
    return line->target.job != NONE || interval_length(line->target.when) > 0;
}

bool pager_can_follow(const Pager *pager)
{
    return pager->scroll.cursor < pager->layout.lines.count &&
           leads_somewhere(&pager->layout.lines.items[pager->scroll.cursor]);
}

/* Without a first line that only repeats the pane's title. */
static Layout lay_out(const Document *document, int width, const char *title)
{
    Layout layout = document_layout(document, width);
    Line *lines = layout.lines.items;
    if (title && layout.lines.count && strcmp(lines[0].text, title) == 0)
        memmove(lines, lines + 1, --layout.lines.count * sizeof *lines);
    return layout;
}

static void prepare(void *state, View *view, Rect area)
{
    Pager *pager = state;
    Action kind = kind_of(pager, view);
    if (pager->pane == PANE_DETAILS && !view->is_settled)
        return;
    bool is_new = (pager->pane == PANE_REPORT && pager->stamps.openings != view->stamps.openings) ||
                  (kind == ACTION_OPEN && pager->stamps.selection != view->stamps.selection);
    if (is_new)
        pager->scroll = (Scroll){0};
    bool heeds_matches = kind != ACTION_OPEN || view_job(view) == NONE;
    if (is_new || !pager->is_current || (heeds_matches && pager->stamps.matches != view->stamps.matches) ||
        (kind == ACTION_OPEN && pager->stamps.lanes != view->stamps.lanes)) {
        forget(pager);
        pager->is_current = build(pager, view, kind);
    }
    pager->stamps = view->stamps;
    if (pager->width != area.width) {
        layout_free(&pager->layout);
        pager->layout = lay_out(&pager->document, area.width - 1, titles[kind]);
        pager->width = area.width;
    }
    while (is_new && kind == ACTION_FINDINGS && pager->scroll.cursor + 1 < pager->layout.lines.count &&
           !pager_can_follow(pager))
        pager->scroll.cursor++;
}

static void draw_line(Rect line, attr_t style, const char *text)
{
    const char *bar = strstr(text, "  #");
    draw_repeated(line, 0, line.width, style, " ");
    draw_fitted(line, 1, line.width - 1, style, text);
    if (bar && !bar[2 + strspn(bar + 2, "#")]) {
        int length = (int)strlen(bar + 2);
        draw_repeated(line, 1 + string_columns(text) - length, length, ink(INK_ACCENT),
                      theme_has_unicode() ? glyph_high(EIGHTHS - 2) : "#");
    }
}

static void draw(void *state, View *view, Rect area)
{
    Pager *pager = state;
    bool has_cursor = view->arrangement.focus == pager->pane && kind_of(pager, view) != ACTION_HELP;
    if (!pager->is_current && view->tasks.stopped)
        draw_text(rect_row(area, 0), 1, A_NORMAL, STOPPED_NOTICE);
    scroll_into_view(&pager->scroll, pager->layout.lines.count, area.height);
    for (int y = 0; y < area.height && pager->scroll.top + (size_t)y < pager->layout.lines.count; y++) {
        size_t index = pager->scroll.top + (size_t)y;
        const Line *line = &pager->layout.lines.items[index];
        bool is_cursor = has_cursor && index == pager->scroll.cursor;
        attr_t style = line->style == LINE_TITLE      ? A_BOLD
                       : line->style == LINE_HEADINGS ? ink(INK_DIM)
                                                      : A_NORMAL;
        draw_line(rect_row(area, y), is_cursor && leads_somewhere(line) ? A_REVERSE : style, line->text);
        if (is_cursor && !leads_somewhere(line))
            draw_text(rect_row(area, y), 0, ink(INK_DIM), glyph(GLYPH_CLOSED));
    }
}

static void follow_line(Pager *pager, View *view)
{
    Action kind = kind_of(pager, view);
    const Line *line = &pager->layout.lines.items[pager->scroll.cursor];
    view_go_to(view, line->target);
    if (kind == ACTION_FINDINGS && window_has_rows(&view->window, view->choices.listed))
        view_go_home(view);
    view->arrangement.maximised &= kind == ACTION_OPEN;
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Pager *pager = state;
    if (action != ACTION_OPEN && !action_scrolls(action))
        return false;
    prepare(pager, view, area);
    if (action == ACTION_OPEN && pager_can_follow(pager))
        follow_line(pager, view);
    /* The help has no cursor, so every step scrolls. */
    if (kind_of(pager, view) == ACTION_HELP && (action == ACTION_DOWN || action == ACTION_UP))
        pager->scroll.cursor =
            pager->scroll.top + (action == ACTION_DOWN ? (size_t)MAX(area.height, 1) - 1 : 0);
    scroll_by_action(&pager->scroll, action, pager->layout.lines.count, area.height);
    return true;
}

static bool act(void *state, View *view, Action action)
{
    (void)state;
    bool is_open = view->arrangement.lower == PANE_REPORT && view->arrangement.report == action;
    if (!titles[action] && (action != ACTION_OPEN || view->selected.kind == ITEM_NONE))
        return false;
    if (is_open && action != ACTION_OPEN)
        view_close(view);
    else
        view_open_report(view, action);
    return true;
}

static void click(void *state, View *view, Rect area, int row, int column)
{
    (void)column;
    Pager *pager = state;
    pager->scroll.cursor = pager->scroll.top + (size_t)row;
    handle(pager, view, ACTION_OPEN, area);
}

static void copy(void *state, View *view, Rect area, Output *output)
{
    Pager *pager = state;
    enum { COPIED_WIDTH = 120 };
    prepare(pager, view, area);
    Document opening = {.trace = view->window.trace};
    VEC_EACH(const InputFile, file, view->window.trace->files)
        document_say(&opening, "%s", file->path);
    /* The screen has these in other places. */
    if (kind_of(pager, view) == ACTION_OPEN && view->selected.kind != ITEM_NONE) {
        Text sentence = {0};
        item_type(view->selected.kind)
            ->describe(&view->window,
                       (Item){view->selected.kind, view->selected.index,
                              view->selected.kind == ITEM_FRAME ? 0 : view->selected.at},
                       &sentence);
        const char *verdict = view->selected.kind == ITEM_FRAME ? view_verdict(view) : NULL;
        if (verdict && *verdict)
            document_say(&opening, "%s", verdict);
        document_say(&opening, "%s", text_string(&sentence));
        VEC_FREE(sentence);
    }
    document_write_text(&opening, COPIED_WIDTH, output);
    text_add_char(&output->text, '\n');
    document_write_text(&pager->document, COPIED_WIDTH, output);
    document_free(&opening);
}

static void title(void *state, View *view, Rect area, Text *out)
{
    const Pager *pager = state;
    Action kind = kind_of(pager, view);
    text_add(out, kind != ACTION_OPEN ? titles[kind]
                  : view->selected.kind == ITEM_NONE
                      ? "Nothing selected"
                      : item_type(view->selected.kind)->label(&view->window, view->selected));
    size_t last = pager->scroll.top + (size_t)area.height;
    if (pager->layout.lines.count > (size_t)area.height)
        text_format(out, "  %zu-%zu of %zu lines", pager->scroll.top + 1, last, pager->layout.lines.count);
}

const PaneType pager_pane = {.prepare = prepare,
                             .draw = draw,
                             .title = title,
                             .handle = handle,
                             .act = act,
                             .click = click,
                             .copy = copy,
                             .forget = forget};
