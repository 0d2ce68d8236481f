/* Shows the same documents as the commands print. Enter on a line goes to what it is about. */
#include "app.h"

static void report_legend(Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, ""}};
    static const struct {
        Glyph glyph;
        const char *meaning;
    } shapes[] = {{GLYPH_BAR, "a job running, in its context's colour; zoomed out, the height is load"},
                  {GLYPH_SELECTED, "the selected job, in the text's colour"},
                  {GLYPH_CULPRIT, "a job that held the selected one up"},
                  {GLYPH_DIMMED, "a job that does not match"},
                  {GLYPH_WAIT, "in the job's own row: waiting or preempted"},
                  {GLYPH_LATENCY, "latency only: the driver cannot tell when it ran"},
                  {GLYPH_LOST, "data was lost here"}};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Symbols", headings, 0);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(glyph(shapes[i].glyph)), TEXT_CELL(shapes[i].meaning));
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL("~ ? !"),
                 TEXT_CELL("after a job's row: inferred; partial or guessed; events lost"));
}

static void build(App *app, Action kind, Document *document)
{
    switch (kind) {
    case ACTION_OPEN:
        if (app->job != NONE) {
            report_why(document, app->analysis, app->job);
            report_job(document, app->analysis, app->job);
        }
        break;
    case ACTION_FINDINGS:
        if (report_findings(document, &app->selection) == 0)
            document_say(document, "Nothing stands out.");
        break;
    case ACTION_SUMMARY:
        report_summary(document, &app->selection);
        break;
    case ACTION_OUTLIERS:
        report_outliers(document, &app->selection);
        break;
    case ACTION_DELAYS:
        report_delays(document, &app->selection);
        break;
    case ACTION_GAPS:
        report_gaps(document, &app->selection);
        break;
    case ACTION_FRAMES:
        report_frames(document, &app->frames);
        break;
    case ACTION_DIFF:
        if (app->baseline.analysis)
            report_diff(document, &app->baseline, &app->selection);
        else
            document_say(document, "There is no baseline: start with --baseline OLD.");
        break;
    default:
        report_keys(document);
        report_commands(document);
        report_legend(document);
    }
}

static bool leads_somewhere(const Line *line)
{
    return line->target.job != NONE || interval_length(line->target.when) > 0;
}

static void refresh_pager(App *app, Pager *pager, int width)
{
    bool moved = pager->kind == ACTION_OPEN && pager->job != app->job;
    if (!pager->stale && !moved && pager->width == width)
        return;
    Document document = {.trace = app->trace};
    build(app, pager->kind, &document);
    /* The sentence that a job's explanation opens with is always on the screen. */
    VEC_EACH(Section, section, document.sections)
        if (pager->kind == ACTION_OPEN && section->kind == SECTION_PROSE && section->targets.count) {
            memmove(section->cells.items, section->cells.items + 1, --section->cells.count * sizeof(Cell));
            section->targets.count--;
            break;
        }
    layout_free(&pager->layout);
    pager->layout = document_layout(&document, width - 1);
    document_free(&document);
    if (moved)
        pager->scroll = (Scroll){0};
    while (pager->is_new && pager->kind == ACTION_FINDINGS &&
           pager->scroll.cursor + 1 < pager->layout.lines.count &&
           !leads_somewhere(&pager->layout.lines.items[pager->scroll.cursor]))
        pager->scroll.cursor++;
    pager->stale = pager->is_new = false;
    pager->width = width;
    pager->job = app->job;
}

void pager_open(App *app, Action kind)
{
    app->report.kind = kind;
    app->report.stale = app->report.is_new = true;
    app->report.scroll = (Scroll){0};
    app_open(app, PANE_REPORT);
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

static void draw_pager(App *app, Pager *pager, Rect area, bool focused)
{
    refresh_pager(app, pager, area.width);
    scroll_into_view(&pager->scroll, pager->layout.lines.count, area.height);
    for (int y = 0; y < area.height && pager->scroll.top + (size_t)y < pager->layout.lines.count; y++) {
        size_t index = pager->scroll.top + (size_t)y;
        const Line *line = &pager->layout.lines.items[index];
        bool is_cursor = focused && index == pager->scroll.cursor && pager->kind != ACTION_HELP;
        attr_t style = line->style == LINE_TITLE      ? A_BOLD
                       : line->style == LINE_HEADINGS ? ink(INK_DIM)
                                                      : A_NORMAL;
        draw_line(rect_row(area, y), is_cursor && leads_somewhere(line) ? A_REVERSE : style, line->text);
        if (is_cursor && !leads_somewhere(line))
            draw_text(rect_row(area, y), 0, ink(INK_DIM), glyph(GLYPH_CLOSED));
    }
}

static bool handle_pager(App *app, Pager *pager, Action action, Rect area)
{
    refresh_pager(app, pager, area.width);
    size_t count = pager->layout.lines.count;
    if (action == ACTION_OPEN) {
        const Line *line =
            pager->scroll.cursor < count ? &pager->layout.lines.items[pager->scroll.cursor] : NULL;
        if (line && leads_somewhere(line)) {
            app_go_to(app, line->target);
            if (pager->kind == ACTION_FINDINGS && app->trace->jobs.count)
                app_close_view(app);
            app->maximised &= pager->kind == ACTION_OPEN;
        }
        return true;
    }
    /* The help has no cursor, so every step scrolls. */
    if (pager->kind == ACTION_HELP && (action == ACTION_DOWN || action == ACTION_UP))
        pager->scroll.cursor =
            pager->scroll.top + (action == ACTION_DOWN ? (size_t)MAX(area.height, 1) - 1 : 0);
    return scroll_by_action(&pager->scroll, action, count, area.height);
}

static void click_pager(App *app, Pager *pager, Rect area, int row)
{
    pager->scroll.cursor = pager->scroll.top + (size_t)row;
    handle_pager(app, pager, ACTION_OPEN, area);
}

static void title_of(const App *app, const Pager *pager, Rect area, Text *out)
{
    static const char *const titles[ACTION_COUNT] = {
        [ACTION_FINDINGS] = "Findings", [ACTION_SUMMARY] = "Summary", [ACTION_OUTLIERS] = "Outliers",
        [ACTION_DELAYS] = "Delays",     [ACTION_GAPS] = "Gaps",       [ACTION_FRAMES] = "Frames",
        [ACTION_DIFF] = "Changes",      [ACTION_HELP] = "Help"};
    text_add(out, pager->kind != ACTION_OPEN ? titles[pager->kind]
                  : app->job == NONE         ? "No job"
                                             : job_label(app->trace, app->job));
    size_t last = pager->scroll.top + (size_t)area.height;
    if (pager->layout.lines.count > (size_t)area.height)
        text_format(out, "  %zu-%zu of %zu lines", pager->scroll.top + 1, last, pager->layout.lines.count);
}

#define PAGER_VIEW(name, member, pane)                                                                       \
    static void name##_title(App *app, Text *out)                                                            \
    {                                                                                                        \
        title_of(app, &app->member, app->layout.panes[pane], out);                                           \
    }                                                                                                        \
    static void name##_draw(App *app, Rect area)                                                             \
    {                                                                                                        \
        draw_pager(app, &app->member, area, app->focus == (pane));                                           \
    }                                                                                                        \
    static bool name##_handle(App *app, Action action, Rect area)                                            \
    {                                                                                                        \
        return handle_pager(app, &app->member, action, area);                                                \
    }                                                                                                        \
    static void name##_click(App *app, Rect area, int row, int column)                                       \
    {                                                                                                        \
        (void)column;                                                                                        \
        click_pager(app, &app->member, area, row);                                                           \
    }                                                                                                        \
    const View name##_view = {name##_title, name##_draw, name##_handle, name##_click, hints}

static const Hint hints[] = {{ACTION_DOWN, ACTION_UP, "scroll"},
                             {ACTION_OPEN, 0, "go there"},
                             {ACTION_STEP_PATH, 0, "root cause"},
                             {ACTION_PRODUCER, ACTION_CONSUMER, "fences"},
                             {ACTION_GO_BACK, 0, "undo"},
                             {ACTION_MAXIMISE, 0, "big"},
                             {ACTION_JOB_EVENTS, 0, "job's events"},
                             {ACTION_PREVIOUS_JOB, ACTION_NEXT_JOB, "prev/next"},
                             {ACTION_COPY_ALL, 0, "copy"},
                             {0}};

PAGER_VIEW(report, report, PANE_REPORT);
PAGER_VIEW(details, details, PANE_DETAILS);
