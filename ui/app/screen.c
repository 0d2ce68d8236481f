#include "screen.h"

#include "bar.h"

static int rows_needed(const char *text, int width, int most)
{
    int rows = 0;
    for (; *text && rows < most; rows++)
        text += wrap_line(text + (*text == ' '), width - 2).length + (*text == ' ');
    return rows;
}

/* A frame's sentence ends with who is to blame, so it may take a line more. The histogram keeps its height,
 * and so its buckets. */
static void make_room_for_sentence(View *view)
{
    static const PaneId lists[] = {PANE_TABLE, PANE_REPORT, PANE_DETAILS, PANE_EVENTS, PANE_FLAMES};
    Rect *area = &view->layout.sentence;
    if (view->selected.kind != ITEM_FRAME || view->layout.too_small ||
        rows_needed(text_string(&view->sentence), area->width, area->height + 1) <= area->height)
        return;
    *area = (Rect){area->y - 1, 0, area->height + 1, area->width};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        view->layout.panes[lists[i]].height -= view->layout.panes[lists[i]].height > 1;
}

void screen_lay_out(App *app)
{
    View *view = &app->view;
    Arrangement *arrangement = &view->arrangement;
    int lanes = timeline_measure(&app->timeline, view, COLS);
    if (!lanes && arrangement->focus == PANE_TIMELINE)
        arrangement->focus = arrangement->lower;
    bool is_help = arrangement->focus == PANE_REPORT && arrangement->report == ACTION_HELP;
    LayoutRequest request = {LINES,
                             COLS,
                             lanes,
                             arrangement->lower,
                             arrangement->focus,
                             arrangement->maximised || is_help,
                             arrangement->has_plot,
                             view->choices.sizes};
    view->layout = lay_out_screen(request);
    if (arrangement->focus == PANE_DETAILS && view->layout.panes[PANE_DETAILS].height == 0) {
        request.focus = arrangement->focus = arrangement->lower;
        view->layout = lay_out_screen(request);
    }
    make_room_for_sentence(view);
}

void screen_prepare(App *app)
{
    screen_lay_out(app);
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        Pane pane = pane_of(app, id);
        if (app->view.layout.panes[id].height > 0)
            pane.type->prepare(pane.state, &app->view, app->view.layout.panes[id]);
    }
}

/* To the millisecond, or to the second where that is exact. */
static void add_stretch(const View *view, Interval when, Text *out)
{
    Nanos from = when.begin - view->window.origin;
    Nanos to = when.end - view->window.origin;
    int decimals = from % SECOND || to % SECOND ? 3 : 0;
    text_format(out, "%s-%s s", seconds_label(from, decimals).text, seconds_label(to, decimals).text);
}

static void describe_choices(View *view, Text *out)
{
    Choices *choices = &view->choices;
    size_t elsewhere = choices->marks.count - view->window.marked.count;
    if (choices->marks.count)
        text_format(out, "%s marked", count_label(choices->marks.count).text);
    if (elsewhere)
        text_format(out, " (%s elsewhere)", count_label(elsewhere).text);
    text_add(out, out->count ? "  " : "");
    if (choices_have_range(choices)) {
        Interval span = view->window.trace->range;
        add_stretch(view,
                    (Interval){choices->range.begin > ALL_TIME.begin ? choices->range.begin : span.begin,
                               choices->range.end < ALL_TIME.end ? choices->range.end : span.end},
                    out);
        text_add(out, "  ");
    }
    /* The jobs' filter dims the timeline whatever the table lists. */
    if (choices->listed != ITEM_JOB && choices->filters[ITEM_JOB].count)
        text_format(out, "jobs /%s  ", text_string(&choices->filters[ITEM_JOB]));
    if (choices->filters[choices->listed].count)
        text_format(out, "/%s  ", text_string(&choices->filters[choices->listed]));
}

static void describe_window(const View *view, Text *out)
{
    const Trace *trace = view->window.trace;
    Rows rows = listed_rows(view);
    size_t count = view->window.own_rows[view->choices.listed];
    if (trace->files.count > 1)
        text_format(out, " +%zu", trace->files.count - 1);
    if (window_shows_profile(&view->window))
        return;
    text_add(out, out->count && VEC_LAST(*out) == ' ' ? "" : "  ");
    if (view->window.is_part) {
        text_add(out, "window ");
        add_stretch(view, view->window.own, out);
        text_add(out, " of ");
    }
    text_format(out, "%s  %s %s%s", duration_label(interval_length(trace->whole)).text,
                count_label(count).text, row_noun(rows.kind), plural(count));
}

static void describe_following(const App *app, Text *out)
{
    const Following *following = &app->following;
    if (!app->inputs->live)
        return;
    long long seconds = (following->state.stretch.end - following->state.start) / SECOND;
    text_format(out, "  %s %lld:%02lld, last ",
                following->mode == FOLLOWING ? (app->inputs->live->trigger ? "WATCHING" : "LIVE")
                : following->mode == CAUGHT  ? "CAUGHT at"
                : following->state.has_ended ? "ENDED at"
                                             : "FROZEN at",
                seconds / 60, seconds % 60);
}

static void describe_preview(const App *app, Text *out)
{
    int percent = app->preview.task ? task_percent(app->preview.task) : UNKNOWN_PERCENT;
    text_add(out, "  LOADING");
    if (percent != UNKNOWN_PERCENT)
        text_format(out, " %2d%%", MIN(percent, 99));
    text_format(out, "  showing only the first %s",
                duration_label(interval_length(app->view.window.own)).text);
}

static void draw_title_bar(App *app, Rect line)
{
    View *view = &app->view;
    const Trace *trace = view->window.trace;
    const Choices *choices = &view->choices;
    const char *path = trace->files.items[0].path;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    Text left = {0};
    Text right = {0};
    Text count = {0};
    describe_following(app, &left);
    if (view->window.is_head)
        describe_preview(app, &left);
    else
        describe_window(view, &left);
    describe_choices(view, &right);
    size_t findings = view->window.findings;
    if (right.count == 0 && findings)
        text_format(&right, "%s%zu finding%s: press !", trace->lost.count ? "data loss, " : "", findings,
                    plural(findings));
    else if (right.count == 0 && is_following(app) && trace->lost.count)
        text_add(&right, "data loss");
    /* The count is kept when the filter is too long to show. */
    if (choices->filters[choices->listed].count || choices_have_range(choices))
        text_format(&count, "%s match%s", count_label(view_matches(view, choices->listed)->chosen.count).text,
                    so_far(view));
    draw_repeated(line, 0, line.width, A_REVERSE, " ");
    int x = draw_fitted(line, 1, MIN(string_columns(name), line.width / 3), A_REVERSE | A_BOLD, name);
    x = draw_text(line, x, A_REVERSE, text_string(&left));
    int end = line.width - 1 - (int)count.count;
    draw_fitted(line, x + 2, -MAX(end - x - 2, 0), A_REVERSE, text_string(&right));
    draw_text(line, end, A_REVERSE | A_BOLD, text_string(&count));
    VEC_FREE(left);
    VEC_FREE(right);
    VEC_FREE(count);
}

static void draw_pane(App *app, PaneId id)
{
    Pane pane = pane_of(app, id);
    Rect area = app->view.layout.panes[id];
    if (area.height <= 0)
        return;
    pane.type->draw(pane.state, &app->view, area);
    if (!pane.type->title)
        return;
    Rect line = {area.y - 1, area.x, 1, area.width};
    Text title = {0};
    bool is_help = id == PANE_REPORT && app->view.arrangement.report == ACTION_HELP;
    text_add(&title, app->view.window.is_head && !is_help ? " So far: " : " ");
    pane.type->title(pane.state, &app->view, area, &title);
    text_add_char(&title, ' ');
    draw_repeated(line, 0, line.width, ink(INK_DIM), glyph(GLYPH_RULE));
    draw_fitted(line, 1, MIN(string_columns(text_string(&title)), line.width - 1),
                id == app->view.arrangement.focus ? A_BOLD | A_REVERSE : A_NORMAL, title.items);
    VEC_FREE(title);
    for (int row = -1; area.x > 0 && row < area.height; row++)
        draw_text((Rect){area.y + row, area.x - 1, 1, 1}, 0, ink(INK_DIM),
                  glyph(row < 0 ? GLYPH_JOINT : GLYPH_DIVIDER));
}

static void describe_state(View *view, Text *text)
{
    const Choices *choices = &view->choices;
    Nanos origin = view->window.origin;
    Interval range = choices_stretch(choices);
    if (choices->stretch == STRETCH_RULER)
        text_format(text, "%s from %s to %s. Select or pan to move the far end; x stops.",
                    duration_label(choices->point.begin - choices->anchor.begin).text,
                    instant_label(choices->anchor.begin, origin).text,
                    instant_label(choices->point.begin, origin).text);
    else if (choices->stretch == STRETCH_RANGE)
        text_format(text, "Range %s to %s (%s). Select or pan; v ends it, Esc cancels.",
                    instant_label(range.begin, origin).text, instant_label(range.end, origin).text,
                    duration_label(interval_length(range)).text);
    else
        text_add(text, text_string(&view->sentence));
}

/* A message stands below the sentence, and the two may cover the panes above until the next key. */
static void draw_sentence(View *view, Rect area)
{
    Text text = {0};
    describe_state(view, &text);
    if (view->message.count) {
        int rows = rows_needed(text_string(&view->message), area.width, area.y / 2 + 1);
        Rect below = {area.y + area.height - rows, 0, rows, area.width};
        draw_paragraph(below, ink(view->message_is_error ? INK_ALERT : INK_ACCENT) | A_BOLD,
                       view->message.items);
        area = (Rect){below.y - 1, 0, 1, area.width};
    }
    draw_paragraph(area, A_BOLD, text_string(&text));
    VEC_FREE(text);
}

void screen_echo(App *app)
{
    const ScreenLayout *layout = &app->view.layout;
    if (layout->too_small)
        return;
    draw_repeated(layout->hints, 0, layout->hints.width, A_NORMAL, " ");
    prompt_draw(&app->prompt, layout->hints, layout->sentence);
    refresh();
}

void screen_draw(App *app)
{
    View *view = &app->view;
    erase();
    if (view->layout.too_small) {
        Rect all = {0, 0, LINES, COLS};
        draw_text(rect_row(all, 0), 0, A_BOLD, "Too small:");
        draw_format(rect_row(all, 1), 0, A_NORMAL, "needs %dx%d", LEAST_COLUMNS, LEAST_ROWS);
    } else {
        draw_title_bar(app, view->layout.title);
        for (PaneId pane = 0; pane < PANE_COUNT; pane++)
            draw_pane(app, pane);
        draw_sentence(view, view->layout.sentence);
        if (app->prompt.kind == PROMPT_CLOSED)
            bar_draw(app, view->layout.hints);
        else
            prompt_draw(&app->prompt, view->layout.hints, view->layout.sentence);
    }
    curs_set(app->prompt.kind != PROMPT_CLOSED);
    refresh();
}
