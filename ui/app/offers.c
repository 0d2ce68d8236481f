#include "offers.h"

#include "ui/state/matching.h"

enum { LONGEST_LIST = 5 };

const OfferSpec offer_specs[OFFER_COUNT] = {
    [OFFER_LATE] = {"late", .action = ACTION_PREVIOUS_LATE, .partner = ACTION_NEXT_LATE},
    [OFFER_WHY] = {"why", .action = ACTION_OPEN},
    [OFFER_PATH] = {"walk path", .action = ACTION_STEP_PATH},
    [OFFER_INTO_STEP] = {"into step", .action = ACTION_PRODUCER},
    [OFFER_WAKER] = {"waker", .action = ACTION_PRODUCER},
    [OFFER_SLOWEST] = {"slowest", .action = ACTION_SLOWEST},
    [OFFER_LONGEST] = {"longest", .action = ACTION_SLOWEST},
    [OFFER_NEIGHBOURS] = {"prev/next", .action = ACTION_PREVIOUS_JOB, .partner = ACTION_NEXT_JOB},
    [OFFER_BACK] = {"back", .action = ACTION_GO_BACK},
    [OFFER_ZOOM] = {"zoom", .action = ACTION_ZOOM_IN, .partner = ACTION_ZOOM_OUT},
    [OFFER_PAN] = {"pan", .action = ACTION_PAN_LEFT, .partner = ACTION_PAN_RIGHT},
    [OFFER_RANGE] = {"range", .action = ACTION_RANGE},
    [OFFER_WINDOW] = {"window", .action = ACTION_PREVIOUS_WINDOW, .partner = ACTION_NEXT_WINDOW},
    [OFFER_FILTER] = {"filter", .action = ACTION_FILTER},
    [OFFER_CLEAR] = {"clear", .action = ACTION_CANCEL},
    [OFFER_EXPORT] = {"export", .action = ACTION_EXPORT},
    [OFFER_SORT] = {"sort", .action = ACTION_SORT_PREVIOUS, .partner = ACTION_SORT_NEXT},
    [OFFER_LIST_BUCKET] = {"list bucket", .action = ACTION_OPEN, .is_local = true},
    [OFFER_MEASURE] = {"next measure", .action = ACTION_MEASURE},
    [OFFER_CHECKPOINT] = {"checkpoint", .action = ACTION_MEASURE},
    [OFFER_PER_STAGE] = {"stage/cumulative", .action = ACTION_FLAT, .is_local = true},
    [OFFER_LOGARITHMIC] = {"log", .action = ACTION_LOGARITHMIC},
    [OFFER_PERCENTILES] = {"percentiles", .action = ACTION_PERCENTILES},
    [OFFER_PICK_MEASURE] = {"measure", .action = ACTION_PICK_MEASURE},
    [OFFER_OVERLAY] = {"overlay", .action = ACTION_OVERLAY},
    [OFFER_UNPIN] = {"unpin", .action = ACTION_OVERLAY},
    [OFFER_PLOT] = {"plot", .action = ACTION_PLOT},
    [OFFER_HISTOGRAM] = {"histogram", .action = ACTION_PLOT},
    [OFFER_WIDEN] = {"whole type", .action = ACTION_WIDEN},
    [OFFER_NARROW] = {"this group", .action = ACTION_WIDEN},
    [OFFER_STEP] = {"move", .action = ACTION_DOWN, .partner = ACTION_UP, .is_local = true},
    [OFFER_GROUP] = {"group", .action = ACTION_GROUP},
    [OFFER_UNFOLD] = {"fold", .action = ACTION_OPEN, .is_local = true},
    [OFFER_COLUMNS] = {"columns", .action = ACTION_COLUMNS},
    [OFFER_QUERY] = {"sql", .action = ACTION_QUERY},
    [OFFER_WIDTH] = {"width", .action = ACTION_RESIZE_SIDE},
    [OFFER_HEIGHT] = {"height", .action = ACTION_RESIZE_TIMELINE},
    [OFFER_FLAMES] = {"flames", .action = ACTION_FLAMES},
    [OFFER_FLAME_ZOOM] = {"zoom", .action = ACTION_ZOOM_IN, .partner = ACTION_ZOOM_OUT, .is_local = true},
    [OFFER_FLAME_OPEN] = {"zoom in", .action = ACTION_OPEN, .is_local = true},
    [OFFER_FLAME_ROOT] = {"zoom to all", .action = ACTION_FIT_ALL, .is_local = true},
    [OFFER_FLAME_ASIDE] = {"left/right", .action = ACTION_PAN_LEFT, .partner = ACTION_PAN_RIGHT,
                           .is_local = true},
    [OFFER_OTHER_STACKS] = {"mode", .action = ACTION_MEASURE, .is_local = true},
    [OFFER_ASLEEP] = {"off-CPU", .action = ACTION_FLAT, .is_local = true},
    [OFFER_RUNNING] = {"on-CPU", .action = ACTION_FLAT, .is_local = true},
    [OFFER_GO_THERE] = {"go there", .action = ACTION_OPEN, .is_local = true},
    [OFFER_SCROLL] = {"scroll", .action = ACTION_DOWN, .partner = ACTION_UP, .is_local = true},
    [OFFER_PAGE] = {"page", .action = ACTION_PAGE_DOWN},
    [OFFER_COPY] = {"copy all", .action = ACTION_COPY_ALL},
    [OFFER_MAXIMISE] = {"maximise", .action = ACTION_MAXIMISE},
    [OFFER_RESTORE] = {"restore", .action = ACTION_MAXIMISE},
    [OFFER_SUMMARY] = {"summary", .action = ACTION_SUMMARY},
    [OFFER_FRAMES] = {"frames", .action = ACTION_FRAMES},
    [OFFER_ALL_EVENTS] = {"all events", .action = ACTION_EVENTS},
    [OFFER_FREEZE] = {"freeze", .action = ACTION_FREEZE},
    [OFFER_FOLLOW] = {"follow", .action = ACTION_FREEZE},
    [OFFER_SAVE] = {"save", .action = ACTION_EXPORT},
    [OFFER_PANE] = {"pane", .action = ACTION_NEXT_PANE},
    [OFFER_HELP] = {"help", .action = ACTION_HELP},
    [OFFER_CLOSE] = {"close", .action = ACTION_BACK},
    [OFFER_QUIT] = {"quit", .action = ACTION_BACK},
    [OFFER_CONSUMER] = {"waiter", .action = ACTION_CONSUMER},
    [OFFER_PRODUCER] = {"producer", .action = ACTION_PRODUCER},
    [OFFER_JOB_EVENTS] = {"job's events", .action = ACTION_JOB_EVENTS},
    [OFFER_FINDINGS] = {"findings", .action = ACTION_FINDINGS},
    [OFFER_OUTLIERS] = {"outliers", .action = ACTION_OUTLIERS},
    [OFFER_DELAYS] = {"delays", .action = ACTION_DELAYS},
    [OFFER_GAPS] = {"gaps", .action = ACTION_GAPS},
    [OFFER_EVENTS] = {"events", .action = ACTION_EVENTS},
    [OFFER_DIFF] = {"diff", .action = ACTION_DIFF},
    [OFFER_MATCHES] = {"next/prev match", .action = ACTION_NEXT_MATCH, .partner = ACTION_PREVIOUS_MATCH},
    [OFFER_MARK] = {"mark", .action = ACTION_MARK},
    [OFFER_NEXT_TABLE] = {"list", .action = ACTION_NEXT_TABLE},
    [OFFER_REVERSE] = {"reverse", .action = ACTION_SORT_REVERSE},
    [OFFER_FLAT] = {"flat/grouped", .action = ACTION_FLAT},
    [OFFER_FOLD_ALL] = {"fold all", .action = ACTION_COLLAPSE},
    [OFFER_FIT] = {"fit", .action = ACTION_FIT},
    [OFFER_FIT_ALL] = {"fit all", .action = ACTION_FIT_ALL},
    [OFFER_RULER] = {"ruler", .action = ACTION_RULER},
    [OFFER_LANES] = {"contexts/blocks", .action = ACTION_LANES},
    [OFFER_PIN_LANE] = {"pin lane", .action = ACTION_PIN_LANE},
    [OFFER_HIDE_LANE] = {"hide lane", .action = ACTION_HIDE_LANE},
    [OFFER_SHOW_LANES] = {"show lanes", .action = ACTION_SHOW_LANES},
    [OFFER_COPY_SELECTION] = {"copy selection", .action = ACTION_COPY},
    [OFFER_COMMAND] = {"command", .action = ACTION_COMMAND},
    [OFFER_RELOAD] = {"reload", .action = ACTION_RELOAD},
    [OFFER_MOUSE] = {"mouse", .action = ACTION_MOUSE},
    [OFFER_MENU] = {"more", .action = ACTION_MENU},
    [OFFER_CLOSE_MENU] = {"close", .action = ACTION_CANCEL},
};

/* A key keeps the first meaning that it is offered with. */
static void offer_if(Offers *offers, bool applies, Offer offer)
{
    for (size_t i = 0; i < offers->count; i++)
        applies &= offer_specs[offers->items[i]].action != offer_specs[offer].action;
    if (applies && offer != OFFER_NOTHING)
        offers->items[offers->count++] = offer;
}

static void offer_each(Offers *offers, const Offer list[LONGEST_LIST])
{
    for (size_t i = 0; i < LONGEST_LIST; i++)
        offer_if(offers, true, list[i]);
}

#define OFFER(offers, ...) offer_each(offers, (const Offer[LONGEST_LIST]){__VA_ARGS__})

static bool has_late_frames(const View *view)
{
    const Frames *frames = window_frames(&view->window);
    VEC_EACH(const int64_t, index, view->window.late_frames)
        if (!frames->series.items[frames->frames.items[*index].series].is_minor)
            return true;
    return false;
}

/* The next steps towards why the selection took as long as it did. */
static void offer_for_selection(Offers *offers, const View *view, bool is_explained)
{
    ItemKind kind = view->selected.kind;
    offer_if(offers, kind == ITEM_FRAME && has_late_frames(view), OFFER_LATE);
    offer_if(offers, kind == ITEM_RESULT && !is_explained && item_has_place(&view->window, view->selected),
             OFFER_GO_THERE);
    offer_if(offers, kind != ITEM_NONE && kind != ITEM_RESULT && !is_explained, OFFER_WHY);
    offer_if(offers, view->window.trace->samples.running.count > 0, OFFER_FLAMES);
    offer_if(offers, kind <= ITEM_THREAD || kind == ITEM_STATE, OFFER_PATH);
    offer_if(offers, kind == ITEM_FRAME && view->selected.at, OFFER_INTO_STEP);
    offer_if(offers, kind == ITEM_STATE, OFFER_WAKER);
    offer_if(offers,
             kind == ITEM_JOB || kind == ITEM_SPAN || kind == ITEM_STAGE ||
                 (kind == ITEM_FRAME && !has_late_frames(view)),
             OFFER_SLOWEST);
    offer_if(offers, kind == ITEM_MARK, OFFER_LONGEST);
}

/* Ways out of where the user has got to. */
static void offer_for_state(Offers *offers, const View *view)
{
    const Choices *choices = &view->choices;
    bool is_narrowed = choices->bucket.active || choices_have_range(choices) ||
                       choices->filters[choices->listed].count || choices->marks.count;
    offer_if(offers, view->window.is_part && !view->window.is_head, OFFER_WINDOW);
    offer_if(offers, is_narrowed && !view_can_close(view), OFFER_CLEAR);
    offer_if(offers, choices->trail.count > 0, OFFER_BACK);
    offer_if(offers, has_late_frames(view), OFFER_LATE);
}

static void offer_scope(Offers *offers, const View *view, Scope scope)
{
    offer_if(offers, related_row(view) != NONE, scope.has_group ? OFFER_WIDEN : OFFER_NARROW);
}

static Offer size_offer(const View *view)
{
    return view->arrangement.maximised ? OFFER_RESTORE : OFFER_MAXIMISE;
}

static Offer overlay_offer(const App *app)
{
    return app->histogram.data.pinned.name ? OFFER_UNPIN : OFFER_OVERLAY;
}

static Offer plot_offer(const View *view)
{
    const Arrangement *arrangement = &view->arrangement;
    return arrangement->has_plot && arrangement->lower == PANE_TABLE ? OFFER_HISTOGRAM : OFFER_PLOT;
}

static void offer_for_pane(Offers *offers, const App *app)
{
    const View *view = &app->view;
    const Arrangement *arrangement = &view->arrangement;
    PaneId focus = arrangement->focus;
    Offer size = size_offer(view);
    Offer pin = overlay_offer(app);
    Offer side = plot_offer(view);
    offer_if(offers, arrangement->maximised, OFFER_RESTORE);
    if (focus == PANE_TIMELINE) {
        OFFER(offers, OFFER_ZOOM, OFFER_PAN);
        offer_for_selection(offers, view, false);
        offer_for_state(offers, view);
        OFFER(offers, OFFER_NEIGHBOURS, OFFER_RANGE, OFFER_HEIGHT);
    } else if (focus == PANE_TABLE && view->is_on_heading) {
        OFFER(offers, OFFER_UNFOLD, OFFER_PICK_MEASURE, pin, OFFER_GROUP, side);
        offer_for_state(offers, view);
        OFFER(offers, OFFER_FILTER, OFFER_SORT, OFFER_EXPORT, OFFER_QUERY);
    } else if (focus == PANE_TABLE && view->choices.listed == ITEM_RESULT) {
        offer_for_selection(offers, view, false);
        OFFER(offers, OFFER_QUERY, OFFER_SORT, OFFER_EXPORT);
        offer_for_state(offers, view);
        OFFER(offers, OFFER_FILTER, OFFER_PICK_MEASURE, OFFER_COLUMNS, side);
    } else if (focus == PANE_TABLE) {
        offer_if(offers, pin == OFFER_UNPIN, pin);
        offer_for_selection(offers, view, false);
        offer_if(offers, view->choices.trail.count > 0, OFFER_BACK);
        OFFER(offers, OFFER_FILTER);
        offer_for_state(offers, view);
        OFFER(offers, OFFER_EXPORT, OFFER_ZOOM, OFFER_SORT, OFFER_GROUP, OFFER_QUERY);
        OFFER(offers, OFFER_PICK_MEASURE, side, OFFER_COLUMNS);
    } else if (focus == PANE_HISTOGRAM && window_shows_profile(&view->window)) {
        OFFER(offers, OFFER_CHECKPOINT, OFFER_PER_STAGE, OFFER_PERCENTILES, OFFER_SUMMARY, OFFER_LOGARITHMIC);
    } else if (focus == PANE_HISTOGRAM) {
        OFFER(offers, OFFER_LIST_BUCKET, OFFER_PICK_MEASURE);
        offer_scope(offers, view, app->histogram.data.follower.scope);
        OFFER(offers, pin, side, OFFER_PERCENTILES);
        OFFER(offers, OFFER_LOGARITHMIC, size, OFFER_WIDTH);
    } else if (focus == PANE_PLOT) {
        OFFER(offers, OFFER_STEP, OFFER_WHY, OFFER_PICK_MEASURE, side, size);
        offer_scope(offers, view, app->plot.follower.scope);
        OFFER(offers, OFFER_LOGARITHMIC, OFFER_WIDTH);
    } else if (focus == PANE_FLAMES) {
        OFFER(offers, OFFER_OTHER_STACKS, app->flames.is_asleep ? OFFER_RUNNING : OFFER_ASLEEP,
              OFFER_FLAME_ZOOM, OFFER_EXPORT, size);
        offer_if(offers, has_late_frames(view), OFFER_LATE);
    } else if (focus == PANE_EVENTS) {
        OFFER(offers, arrangement->events_of_selection ? OFFER_ALL_EVENTS : OFFER_FILTER, OFFER_GO_THERE,
              OFFER_EXPORT, OFFER_PAN, size);
    } else {
        bool is_details = focus == PANE_DETAILS || arrangement->report == ACTION_OPEN;
        offer_if(offers, pager_can_follow(focus == PANE_DETAILS ? &app->details : &app->report),
                 OFFER_GO_THERE);
        OFFER(offers, OFFER_SCROLL);
        if (is_details)
            offer_for_selection(offers, view, true);
        OFFER(offers, size, OFFER_COPY);
    }
}

Offers offers_for_bar(const App *app)
{
    Offers offers = {0};
    if (shows_help(&app->view)) {
        OFFER(&offers, OFFER_SCROLL, OFFER_PAGE);
    } else if (is_following(app)) {
        OFFER(&offers, OFFER_FREEZE, OFFER_SAVE, OFFER_ZOOM, OFFER_FRAMES, OFFER_FILTER);
    } else {
        offer_if(&offers, app->inputs->live && !app->following.state.has_ended, OFFER_FOLLOW);
        offer_if(&offers, app->inputs->live, OFFER_SAVE);
        offer_for_pane(&offers, app);
    }
    return offers;
}

static void offer_reports(Offers *offers, const Window *window)
{
    OFFER(offers, OFFER_FINDINGS, OFFER_SUMMARY, OFFER_FRAMES, OFFER_EVENTS);
    if (window_has_rows(window, ITEM_JOB))
        OFFER(offers, OFFER_OUTLIERS, OFFER_DELAYS, OFFER_GAPS);
    offer_if(offers, window->workspace->baseline != NULL, OFFER_DIFF);
    offer_if(offers, window->trace->samples.running.count || window->trace->samples.switches.count,
             OFFER_FLAMES);
}

/* Those that start a list or a query apply anywhere; the rest change what the table or the histogram shows.
 */
static void offer_tables(Offers *offers, const App *app)
{
    const View *view = &app->view;
    OFFER(offers, OFFER_QUERY, OFFER_FILTER, OFFER_EXPORT);
    if (!window_has_rows(&view->window, view->choices.listed))
        return;
    OFFER(offers, OFFER_NEXT_TABLE, OFFER_GROUP, OFFER_COLUMNS, plot_offer(view));
    if (view->arrangement.lower != PANE_TABLE)
        return;
    OFFER(offers, OFFER_SORT, OFFER_REVERSE, OFFER_FLAT, OFFER_FOLD_ALL, OFFER_MARK);
    OFFER(offers, OFFER_PICK_MEASURE, OFFER_MEASURE, overlay_offer(app), OFFER_LOGARITHMIC,
          OFFER_PERCENTILES);
    offer_scope(offers, view,
                view->arrangement.has_plot ? app->plot.follower.scope : app->histogram.data.follower.scope);
    offer_if(offers, view->choices.filters[view->choices.listed].count > 0, OFFER_MATCHES);
    offer_if(offers, !view->arrangement.maximised, OFFER_WIDTH);
}

static void offer_timeline(Offers *offers, const View *view)
{
    OFFER(offers, OFFER_ZOOM, OFFER_PAN, OFFER_FIT_ALL, OFFER_NEIGHBOURS);
    offer_if(offers, view->arrangement.focus != PANE_FLAMES, OFFER_FIT);
    OFFER(offers, OFFER_RANGE, OFFER_RULER, OFFER_PIN_LANE, OFFER_HIDE_LANE);
    offer_if(offers, view->choices.hidden_lanes.count > 0, OFFER_SHOW_LANES);
    offer_if(offers, window_has_rows(&view->window, ITEM_JOB), OFFER_LANES);
    offer_if(offers, !view->arrangement.maximised, OFFER_HEIGHT);
}

Offers offers_for_menu(const App *app)
{
    const View *view = &app->view;
    Offers offers = offers_for_bar(app);
    if (view->arrangement.focus == PANE_FLAMES)
        OFFER(&offers, OFFER_FLAME_OPEN, OFFER_FLAME_ROOT, OFFER_FLAME_ASIDE, OFFER_STEP);
    offer_for_selection(&offers, view, false);
    offer_for_state(&offers, view);
    if (view->selected.kind == ITEM_JOB)
        OFFER(&offers, OFFER_PRODUCER, OFFER_CONSUMER, OFFER_JOB_EVENTS);
    offer_if(&offers, view->selected.kind == ITEM_SPAN, OFFER_WAKER);
    offer_if(&offers, view->selected.kind != ITEM_NONE, OFFER_COPY_SELECTION);
    offer_reports(&offers, &view->window);
    offer_tables(&offers, app);
    if (app->timeline.bands.all.count)
        offer_timeline(&offers, view);
    OFFER(&offers, OFFER_COPY, OFFER_PANE, size_offer(view));
    OFFER(&offers, OFFER_COMMAND, OFFER_RELOAD, OFFER_MOUSE);
    return offers;
}

int draw_offer(Rect line, int x, Offer offer)
{
    if (offer == OFFER_NOTHING)
        return x;
    Text keys = {0};
    add_first_key(&keys, offer_specs[offer].action);
    if (offer_specs[offer].partner)
        add_first_key(&keys, offer_specs[offer].partner);
    x = draw_text(line, x, ink(INK_ACCENT) | A_BOLD, text_string(&keys));
    VEC_FREE(keys);
    return draw_format(line, x, A_NORMAL, " %s", offer_specs[offer].name) + 2;
}
