/* The frame around the panes: the title bar, their titles, the sentence and the hints. */
#include "app.h"

const View *const views[PANE_COUNT] = {
    [PANE_TIMELINE] = &timeline_view, [PANE_TABLE] = &table_view,   [PANE_HISTOGRAM] = &histogram_view,
    [PANE_REPORT] = &report_view,     [PANE_EVENTS] = &events_view, [PANE_DETAILS] = &details_view};

void screen_lay_out(App *app)
{
    timeline_resize(app, COLS);
    timeline_list_rows(app, INT32_MAX);
    bool has_lanes = app->timeline.rows.count || app->timeline.hidden.count;
    if (!has_lanes && app->focus == PANE_TIMELINE)
        app->focus = app->lower;
    bool is_help = app->focus == PANE_REPORT && app->report.kind == ACTION_HELP;
    LayoutRequest request = {LINES,      COLS,       has_lanes ? (int)MAX(app->timeline.rows.count, 1) : 0,
                             app->lower, app->focus, app->maximised || is_help};
    app->layout = lay_out_screen(request);
    if (app->focus == PANE_DETAILS && app->layout.panes[PANE_DETAILS].height == 0) {
        request.focus = app->focus = app->lower;
        app->layout = lay_out_screen(request);
    }
    if (app->layout.panes[PANE_TIMELINE].height)
        timeline_list_rows(app, app->layout.panes[PANE_TIMELINE].height - TIMELINE_FIXED_ROWS);
}

static void describe_selection(App *app, Text *out)
{
    const Trace *trace = app->trace;
    Interval range = interval_overlap(app->selection.range, trace->span);
    if (app->marked_count)
        text_format(out, "%s marked  ", count_label(app->marked_count).text);
    if (app_has_range(app))
        text_format(out, "%s-%s s  ", seconds_label(range.begin - trace->span.begin, 3).text,
                    seconds_label(range.end - trace->span.begin, 3).text);
    if (app->filter.count)
        text_format(out, "/%s  ", text_string(&app->filter));
}

static void draw_title_bar(App *app, Rect line)
{
    const Trace *trace = app->trace;
    const char *path = trace->files.items[0].path;
    const char *slash = strrchr(path, '/');
    Text right = {0};
    describe_selection(app, &right);
    draw_repeated(line, 0, line.width, A_REVERSE, " ");
    int x = draw_fitted(line, 1, MIN(string_columns(slash ? slash + 1 : path), line.width / 3),
                        A_REVERSE | A_BOLD, slash ? slash + 1 : path);
    if (trace->files.count > 1)
        x = draw_format(line, x, A_REVERSE, " +%zu", trace->files.count - 1);
    if (!app_shows_profile(app))
        x = draw_format(line, x, A_REVERSE, "  %s  %s job%s",
                        duration_label(interval_length(trace->span)).text,
                        count_label(trace->jobs.count).text, plural(trace->jobs.count));
    if (right.count == 0 && app->findings)
        text_format(&right, "%s%zu finding%s: press !", trace->lost.count ? "data loss, " : "", app->findings,
                    plural(app->findings));
    /* The count is kept when the filter is too long to show. */
    const char *count =
        app->filter.count || app_has_range(app)
            ? intern_format(trace->strings, "%s match", count_label(app->selection.jobs.count).text)
            : "";
    int end = line.width - 1 - string_columns(count);
    draw_fitted(line, x + 2, -MAX(end - x - 2, 0), A_REVERSE, text_string(&right));
    draw_text(line, end, A_REVERSE | A_BOLD, count);
    VEC_FREE(right);
}

static void draw_pane(App *app, PaneId pane)
{
    Rect area = app->layout.panes[pane];
    if (area.height <= 0)
        return;
    if (pane != PANE_DETAILS || app->is_settled)
        views[pane]->draw(app, area);
    if (!views[pane]->title)
        return;
    Rect line = {area.y - 1, area.x, 1, area.width};
    Text title = {0};
    text_add_char(&title, ' ');
    views[pane]->title(app, &title);
    text_add_char(&title, ' ');
    draw_repeated(line, 0, line.width, ink(INK_DIM), glyph(GLYPH_RULE));
    draw_fitted(line, 1, MIN(string_columns(text_string(&title)), line.width - 1),
                pane == app->focus ? A_BOLD | A_REVERSE : A_NORMAL, title.items);
    VEC_FREE(title);
    for (int row = -1; area.x > 0 && row < area.height; row++)
        draw_text((Rect){area.y + row, area.x - 1, 1, 1}, 0, ink(INK_DIM),
                  glyph(row < 0 ? GLYPH_JOINT : GLYPH_DIVIDER));
}

void draw_paragraph(Rect area, attr_t style, const char *text)
{
    for (int row = 0; row < area.height; row++) {
        Rect line = rect_row(area, row);
        Span part = wrap_line(text, area.width - 2);
        draw_repeated(line, 0, line.width, A_NORMAL, " ");
        if (row + 1 == area.height)
            draw_fitted(line, 1, area.width - 2, style, text);
        else
            draw_format(line, 1, style, "%.*s", (int)part.length, part.start);
        text += part.length + (text[part.length] == ' ');
    }
}

static void describe_state(App *app, Text *text)
{
    Nanos origin = app->trace->span.begin;
    if (app->measuring) {
        text_format(text, "%s from %s to %s. Select a job or pan to move the far end; x stops.",
                    duration_label(app->point.begin - app->anchor.begin).text,
                    instant_label(app->anchor.begin, origin).text,
                    instant_label(app->point.begin, origin).text);
    } else if (app->choosing_range) {
        Interval range = pending_range(app);
        text_format(text, "Range %s to %s (%s). Select a job or pan; v ends it, Esc cancels.",
                    instant_label(range.begin, origin).text, instant_label(range.end, origin).text,
                    duration_label(interval_length(range)).text);
    } else if (app->job != NONE) {
        uint16_t flags = app->trace->jobs.items[app->job].flags % (1U << JOB_FLAG_COUNT);
        text_add(text, text_string(&app->sentence));
        text_add(text, flags ? " [" : "");
        describe_flags(text, flags);
        text_add(text, flags ? "]" : "");
    }
}

/* A message stands below the sentence, and the two may cover the panes above until the next key. */
static void draw_sentence(App *app, Rect area)
{
    if (app->message.count) {
        int rows = 0;
        for (const char *rest = text_string(&app->message); *rest && rows <= area.y / 2; rows++)
            rest += wrap_line(rest + (*rest == ' '), area.width - 2).length + (*rest == ' ');
        Rect below = {area.y + area.height - rows, 0, rows, area.width};
        draw_paragraph(below, ink(app->message_is_error ? INK_ALERT : INK_ACCENT) | A_BOLD,
                       app->message.items);
        area = (Rect){below.y - 1, 0, 1, area.width};
    }
    Text text = {0};
    describe_state(app, &text);
    draw_paragraph(area, A_BOLD, text_string(&text));
    VEC_FREE(text);
}

/* Returns the next column; draws nothing when `line` has no height. */
static int draw_hint(Rect line, int x, const Hint *hint)
{
    Text keys = {0};
    add_first_key(&keys, hint->action);
    if (hint->partner)
        add_first_key(&keys, hint->partner);
    x = draw_text(line, x, ink(INK_ACCENT) | A_BOLD, text_string(&keys));
    VEC_FREE(keys);
    return draw_format(line, x, A_NORMAL, " %s", hint->label) + 2;
}

static void draw_hints(App *app, Rect line)
{
    static const Hint reading_hints[] = {{ACTION_DOWN, ACTION_UP, "scroll"}, {ACTION_PAGE_DOWN, 0, "page"},
                                         {ACTION_EVENTS, 0, "events"},       {ACTION_NEXT_PANE, 0, "pane"},
                                         {ACTION_COPY_ALL, 0, "copy"},       {0}};
    static const Hint profile_hints[] = {{ACTION_MEASURE, 0, "checkpoint"},
                                         {ACTION_FLAT, 0, "stage/cumulative"},
                                         {ACTION_LOGARITHMIC, 0, "log"},
                                         {ACTION_SUMMARY, 0, "summary"},
                                         {0}};
    bool closes =
        (app->lower == PANE_REPORT || app->lower == PANE_EVENTS || app->maximised) && !is_home_view(app);
    const Hint always[] = {{ACTION_HELP, 0, "help"}, {ACTION_BACK, 0, closes ? "back" : "quit"}};
    Rect nowhere = {.width = INT16_MAX};
    int reserved = draw_hint(nowhere, draw_hint(nowhere, 0, &always[0]), &always[1]) - 2;
    int x = 0;
    bool of_profile = app_shows_profile(app) && app->focus == PANE_HISTOGRAM;
    bool is_reading = app->focus == PANE_REPORT && (app->report.kind == ACTION_HELP || app->job == NONE);
    for (const Hint *hint = of_profile   ? profile_hints
                            : is_reading ? reading_hints
                                         : views[app->focus]->hints;
         hint->label; hint++)
        if (draw_hint(nowhere, x, hint) + reserved <= line.width)
            x = draw_hint(line, x, hint);
    draw_hint(line, draw_hint(line, x, &always[0]), &always[1]);
}

void screen_draw(App *app)
{
    screen_lay_out(app);
    erase();
    if (app->layout.too_small) {
        Rect all = {0, 0, LINES, COLS};
        draw_text(rect_row(all, 0), 0, A_BOLD, "Too small:");
        draw_format(rect_row(all, 1), 0, A_NORMAL, "needs %dx%d", LEAST_COLUMNS, LEAST_ROWS);
    } else {
        draw_title_bar(app, app->layout.title);
        for (PaneId pane = 0; pane < PANE_COUNT; pane++)
            draw_pane(app, pane);
        draw_sentence(app, app->layout.sentence);
        if (app->prompt.kind == PROMPT_CLOSED)
            draw_hints(app, app->layout.hints);
        else
            prompt_draw(app);
    }
    curs_set(app->prompt.kind != PROMPT_CLOSED);
    refresh();
}
