#include "bar.h"

#include "ui/state/matching.h"

/* Besides those that end every bar. */
enum { MOST_OFFERED = 14, LONGEST_LIST = 5 };

typedef enum {
    OFFER_NOTHING,
    OFFER_LATE,
    OFFER_WHY,
    OFFER_PATH,
    OFFER_INTO_STEP,
    OFFER_WAKER,
    OFFER_SLOWEST,
    OFFER_LONGEST,
    OFFER_NEIGHBOURS,
    OFFER_BACK,
    OFFER_ZOOM,
    OFFER_PAN,
    OFFER_RANGE,
    OFFER_WINDOW,
    OFFER_FILTER,
    OFFER_CLEAR,
    OFFER_EXPORT,
    OFFER_SORT,
    OFFER_LIST_BUCKET,
    OFFER_MEASURE,
    OFFER_CHECKPOINT,
    OFFER_PER_STAGE,
    OFFER_LOGARITHMIC,
    OFFER_PERCENTILES,
    OFFER_PICK_MEASURE,
    OFFER_OVERLAY,
    OFFER_UNPIN,
    OFFER_PLOT,
    OFFER_HISTOGRAM,
    OFFER_WIDEN,
    OFFER_NARROW,
    OFFER_STEP,
    OFFER_GROUP,
    OFFER_UNFOLD,
    OFFER_COLUMNS,
    OFFER_QUERY,
    OFFER_WIDTH,
    OFFER_HEIGHT,
    OFFER_FLAMES,
    OFFER_OTHER_STACKS,
    OFFER_ASLEEP,
    OFFER_RUNNING,
    OFFER_GO_THERE,
    OFFER_SCROLL,
    OFFER_PAGE,
    OFFER_COPY,
    OFFER_MAXIMISE,
    OFFER_RESTORE,
    OFFER_SUMMARY,
    OFFER_FRAMES,
    OFFER_ALL_EVENTS,
    OFFER_FREEZE,
    OFFER_FOLLOW,
    OFFER_SAVE,
    OFFER_PANE,
    OFFER_HELP,
    OFFER_CLOSE,
    OFFER_QUIT,
    OFFER_COUNT,
} Offer;

static const struct {
    const char *name;
    Action action, partner; /* shown together, as in "ws zoom" */
} offers[OFFER_COUNT] = {
    [OFFER_LATE] = {"late", ACTION_PREVIOUS_LATE, ACTION_NEXT_LATE},
    [OFFER_WHY] = {"why", ACTION_OPEN, 0},
    [OFFER_PATH] = {"walk path", ACTION_STEP_PATH, 0},
    [OFFER_INTO_STEP] = {"into step", ACTION_PRODUCER, 0},
    [OFFER_WAKER] = {"waker", ACTION_PRODUCER, 0},
    [OFFER_SLOWEST] = {"slowest", ACTION_SLOWEST, 0},
    [OFFER_LONGEST] = {"longest", ACTION_SLOWEST, 0},
    [OFFER_NEIGHBOURS] = {"prev/next", ACTION_PREVIOUS_JOB, ACTION_NEXT_JOB},
    [OFFER_BACK] = {"back", ACTION_GO_BACK, 0},
    [OFFER_ZOOM] = {"zoom", ACTION_ZOOM_IN, ACTION_ZOOM_OUT},
    [OFFER_PAN] = {"pan", ACTION_PAN_LEFT, ACTION_PAN_RIGHT},
    [OFFER_RANGE] = {"range", ACTION_RANGE, 0},
    [OFFER_WINDOW] = {"window", ACTION_PREVIOUS_WINDOW, ACTION_NEXT_WINDOW},
    [OFFER_FILTER] = {"filter", ACTION_FILTER, 0},
    [OFFER_CLEAR] = {"clear", ACTION_CANCEL, 0},
    [OFFER_EXPORT] = {"export", ACTION_EXPORT, 0},
    [OFFER_SORT] = {"sort", ACTION_SORT_PREVIOUS, ACTION_SORT_NEXT},
    [OFFER_LIST_BUCKET] = {"list", ACTION_OPEN, 0},
    [OFFER_MEASURE] = {"measure", ACTION_MEASURE, 0},
    [OFFER_CHECKPOINT] = {"checkpoint", ACTION_MEASURE, 0},
    [OFFER_PER_STAGE] = {"stage/cumulative", ACTION_FLAT, 0},
    [OFFER_LOGARITHMIC] = {"log", ACTION_LOGARITHMIC, 0},
    [OFFER_PERCENTILES] = {"percentiles", ACTION_PERCENTILES, 0},
    [OFFER_PICK_MEASURE] = {"measure", ACTION_PICK_MEASURE, 0},
    [OFFER_OVERLAY] = {"pin", ACTION_OVERLAY, 0},
    [OFFER_UNPIN] = {"unpin", ACTION_OVERLAY, 0},
    [OFFER_PLOT] = {"plot", ACTION_PLOT, 0},
    [OFFER_HISTOGRAM] = {"histogram", ACTION_PLOT, 0},
    [OFFER_WIDEN] = {"whole type", ACTION_WIDEN, 0},
    [OFFER_NARROW] = {"this group", ACTION_WIDEN, 0},
    [OFFER_STEP] = {"move", ACTION_DOWN, ACTION_UP},
    [OFFER_GROUP] = {"group", ACTION_GROUP, 0},
    [OFFER_UNFOLD] = {"fold", ACTION_OPEN, 0},
    [OFFER_COLUMNS] = {"columns", ACTION_COLUMNS, 0},
    [OFFER_QUERY] = {"sql", ACTION_QUERY, 0},
    [OFFER_WIDTH] = {"width", ACTION_RESIZE_SIDE, 0},
    [OFFER_HEIGHT] = {"height", ACTION_RESIZE_TIMELINE, 0},
    [OFFER_FLAMES] = {"flames", ACTION_FLAMES, 0},
    [OFFER_OTHER_STACKS] = {"mode", ACTION_MEASURE, 0},
    [OFFER_ASLEEP] = {"asleep", ACTION_FLAT, 0},
    [OFFER_RUNNING] = {"running", ACTION_FLAT, 0},
    [OFFER_GO_THERE] = {"go there", ACTION_OPEN, 0},
    [OFFER_SCROLL] = {"scroll", ACTION_DOWN, ACTION_UP},
    [OFFER_PAGE] = {"page", ACTION_PAGE_DOWN, 0},
    [OFFER_COPY] = {"copy", ACTION_COPY_ALL, 0},
    [OFFER_MAXIMISE] = {"maximise", ACTION_MAXIMISE, 0},
    [OFFER_RESTORE] = {"restore", ACTION_MAXIMISE, 0},
    [OFFER_SUMMARY] = {"summary", ACTION_SUMMARY, 0},
    [OFFER_FRAMES] = {"frames", ACTION_FRAMES, 0},
    [OFFER_ALL_EVENTS] = {"all events", ACTION_EVENTS, 0},
    [OFFER_FREEZE] = {"freeze", ACTION_FREEZE, 0},
    [OFFER_FOLLOW] = {"follow", ACTION_FREEZE, 0},
    [OFFER_SAVE] = {"save", ACTION_EXPORT, 0},
    [OFFER_PANE] = {"pane", ACTION_NEXT_PANE, 0},
    [OFFER_HELP] = {"help", ACTION_HELP, 0},
    [OFFER_CLOSE] = {"close", ACTION_BACK, 0},
    [OFFER_QUIT] = {"quit", ACTION_BACK, 0},
};

/* The most useful first, since a narrow terminal drops the last. */
typedef struct {
    Offer items[MOST_OFFERED];
    size_t count;
} KeyBar;

/* A key keeps the first meaning that it is offered with. */
static void offer_if(KeyBar *bar, bool applies, Offer offer)
{
    for (size_t i = 0; i < bar->count; i++)
        applies &= offers[bar->items[i]].action != offers[offer].action;
    if (applies && offer != OFFER_NOTHING && bar->count < MOST_OFFERED)
        bar->items[bar->count++] = offer;
}

static void offer_each(KeyBar *bar, const Offer list[LONGEST_LIST])
{
    for (size_t i = 0; i < LONGEST_LIST; i++)
        offer_if(bar, true, list[i]);
}

#define OFFER(bar, ...) offer_each(bar, (const Offer[LONGEST_LIST]){__VA_ARGS__})

static bool has_late_frames(const View *view)
{
    const Frames *frames = window_frames(&view->window);
    VEC_EACH(const int64_t, index, view->window.late_frames)
        if (!frames->series.items[frames->frames.items[*index].series].is_minor)
            return true;
    return false;
}

/* The next steps towards why the selection took as long as it did. */
static void offer_for_selection(KeyBar *bar, const View *view, bool is_explained)
{
    ItemKind kind = view->selected.kind;
    offer_if(bar, kind == ITEM_FRAME && has_late_frames(view), OFFER_LATE);
    offer_if(bar, kind == ITEM_RESULT && !is_explained && item_has_place(&view->window, view->selected),
             OFFER_GO_THERE);
    offer_if(bar, kind != ITEM_NONE && kind != ITEM_RESULT && !is_explained, OFFER_WHY);
    offer_if(bar, view->window.trace->samples.running.count > 0, OFFER_FLAMES);
    offer_if(bar, kind <= ITEM_THREAD || kind == ITEM_STATE, OFFER_PATH);
    offer_if(bar, kind == ITEM_FRAME && view->selected.at, OFFER_INTO_STEP);
    offer_if(bar, kind == ITEM_STATE, OFFER_WAKER);
    offer_if(bar,
             kind == ITEM_JOB || kind == ITEM_SPAN || kind == ITEM_STAGE ||
                 (kind == ITEM_FRAME && !has_late_frames(view)),
             OFFER_SLOWEST);
    offer_if(bar, kind == ITEM_MARK, OFFER_LONGEST);
}

/* Ways out of where the user has got to. */
static void offer_for_state(KeyBar *bar, const View *view)
{
    const Choices *choices = &view->choices;
    bool is_narrowed = choices->bucket.active || choices_have_range(choices) ||
                       choices->filters[choices->listed].count || choices->marks.count;
    offer_if(bar, view->window.is_part && !view->window.is_head, OFFER_WINDOW);
    offer_if(bar, is_narrowed && !view_can_close(view), OFFER_CLEAR);
    offer_if(bar, choices->trail.count > 0, OFFER_BACK);
    offer_if(bar, has_late_frames(view), OFFER_LATE);
}

static void offer_scope(KeyBar *bar, const View *view, Scope scope)
{
    offer_if(bar, related_row(view) != NONE, scope.has_group ? OFFER_WIDEN : OFFER_NARROW);
}

static void offer_for_pane(KeyBar *bar, const App *app)
{
    const View *view = &app->view;
    const Arrangement *arrangement = &view->arrangement;
    PaneId focus = arrangement->focus;
    Offer size = arrangement->maximised ? OFFER_RESTORE : OFFER_MAXIMISE;
    Offer pin = app->histogram.data.pinned.name ? OFFER_UNPIN : OFFER_OVERLAY;
    Offer side = arrangement->has_plot ? OFFER_HISTOGRAM : OFFER_PLOT;
    if (focus == PANE_TIMELINE) {
        OFFER(bar, OFFER_ZOOM, OFFER_PAN);
        offer_for_selection(bar, view, false);
        offer_for_state(bar, view);
        OFFER(bar, OFFER_NEIGHBOURS, OFFER_RANGE, OFFER_HEIGHT);
    } else if (focus == PANE_TABLE && view->is_on_heading) {
        OFFER(bar, OFFER_UNFOLD, OFFER_PICK_MEASURE, pin, OFFER_GROUP, side);
        offer_for_state(bar, view);
        OFFER(bar, OFFER_FILTER, OFFER_SORT, OFFER_EXPORT, OFFER_QUERY);
    } else if (focus == PANE_TABLE && view->choices.listed == ITEM_RESULT) {
        offer_for_selection(bar, view, false);
        OFFER(bar, OFFER_QUERY, OFFER_SORT, OFFER_EXPORT);
        offer_for_state(bar, view);
        OFFER(bar, OFFER_FILTER, OFFER_PICK_MEASURE, OFFER_COLUMNS, side);
    } else if (focus == PANE_TABLE) {
        offer_if(bar, pin == OFFER_UNPIN, pin);
        offer_for_selection(bar, view, false);
        OFFER(bar, OFFER_FILTER);
        offer_for_state(bar, view);
        OFFER(bar, OFFER_EXPORT, OFFER_ZOOM, OFFER_SORT, OFFER_GROUP, OFFER_QUERY);
        OFFER(bar, OFFER_PICK_MEASURE, side, OFFER_COLUMNS);
    } else if (focus == PANE_HISTOGRAM && window_shows_profile(&view->window)) {
        OFFER(bar, OFFER_CHECKPOINT, OFFER_PER_STAGE, OFFER_PERCENTILES, OFFER_SUMMARY, OFFER_LOGARITHMIC);
    } else if (focus == PANE_HISTOGRAM) {
        OFFER(bar, OFFER_LIST_BUCKET, OFFER_PICK_MEASURE);
        offer_scope(bar, view, app->histogram.data.follower.scope);
        OFFER(bar, pin, side, OFFER_PERCENTILES);
        OFFER(bar, OFFER_LOGARITHMIC, size, OFFER_WIDTH);
    } else if (focus == PANE_PLOT) {
        OFFER(bar, OFFER_STEP, OFFER_WHY, OFFER_PICK_MEASURE, side, size);
        offer_scope(bar, view, app->plot.follower.scope);
        OFFER(bar, OFFER_LOGARITHMIC, OFFER_WIDTH);
    } else if (focus == PANE_FLAMES) {
        OFFER(bar, OFFER_ZOOM, OFFER_OTHER_STACKS, app->flames.is_asleep ? OFFER_RUNNING : OFFER_ASLEEP,
              OFFER_EXPORT, size);
        offer_if(bar, has_late_frames(view), OFFER_LATE);
    } else if (focus == PANE_EVENTS) {
        OFFER(bar, arrangement->events_of_selection ? OFFER_ALL_EVENTS : OFFER_FILTER, OFFER_GO_THERE,
              OFFER_EXPORT, OFFER_PAN, size);
    } else {
        bool is_details = focus == PANE_DETAILS || arrangement->report == ACTION_OPEN;
        offer_if(bar, pager_can_follow(focus == PANE_DETAILS ? &app->details : &app->report), OFFER_GO_THERE);
        OFFER(bar, OFFER_SCROLL);
        if (is_details)
            offer_for_selection(bar, view, true);
        OFFER(bar, size, OFFER_COPY);
    }
}

static KeyBar choose_offers(const App *app, bool is_help)
{
    KeyBar bar = {0};
    if (is_help) {
        OFFER(&bar, OFFER_SCROLL, OFFER_PAGE);
    } else if (is_following(app)) {
        OFFER(&bar, OFFER_FREEZE, OFFER_SAVE, OFFER_ZOOM, OFFER_FRAMES, OFFER_FILTER);
    } else {
        offer_if(&bar, app->inputs->live && !app->following.state.has_ended, OFFER_FOLLOW);
        offer_if(&bar, app->inputs->live, OFFER_SAVE);
        offer_for_pane(&bar, app);
    }
    return bar;
}

/* Returns the next column; draws nothing when `line` has no height. */
static int draw_offer(Rect line, int x, Offer offer)
{
    if (offer == OFFER_NOTHING)
        return x;
    Text keys = {0};
    add_first_key(&keys, offers[offer].action);
    if (offers[offer].partner)
        add_first_key(&keys, offers[offer].partner);
    x = draw_text(line, x, ink(INK_ACCENT) | A_BOLD, text_string(&keys));
    VEC_FREE(keys);
    return draw_format(line, x, A_NORMAL, " %s", offers[offer].name) + 2;
}

void bar_draw(const App *app, Rect line)
{
    enum { COLUMNS_FOR_PANE_KEY = 72 };
    const View *view = &app->view;
    bool is_help = view->arrangement.focus == PANE_REPORT && view->arrangement.report == ACTION_HELP;
    const Offer last[] = {is_help || line.width < COLUMNS_FOR_PANE_KEY ? OFFER_NOTHING : OFFER_PANE,
                          OFFER_HELP, view_can_close(view) ? OFFER_CLOSE : OFFER_QUIT};
    Rect nowhere = {.width = INT16_MAX};
    int reserved = -2;
    for (size_t i = 0; i < COUNT_OF(last); i++)
        reserved += draw_offer(nowhere, 0, last[i]);
    KeyBar bar = choose_offers(app, is_help);
    int x = 0;
    for (size_t i = 0; i < bar.count; i++)
        if (draw_offer(nowhere, x, bar.items[i]) + reserved <= line.width)
            x = draw_offer(line, x, bar.items[i]);
    for (size_t i = 0; i < COUNT_OF(last); i++)
        x = draw_offer(line, x, last[i]);
}
