/* Which keys apply where the user is, and what they are called there. The bar and the menu show them. */
#ifndef GPUGANTT_UI_APP_OFFERS_H
#define GPUGANTT_UI_APP_OFFERS_H

#include "app.h"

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
    OFFER_FLAME_ZOOM,
    OFFER_FLAME_OPEN,
    OFFER_FLAME_ROOT,
    OFFER_FLAME_ASIDE,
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
    OFFER_CONSUMER,
    OFFER_PRODUCER,
    OFFER_JOB_EVENTS,
    OFFER_FINDINGS,
    OFFER_OUTLIERS,
    OFFER_DELAYS,
    OFFER_GAPS,
    OFFER_EVENTS,
    OFFER_DIFF,
    OFFER_MATCHES,
    OFFER_MARK,
    OFFER_NEXT_TABLE,
    OFFER_REVERSE,
    OFFER_FLAT,
    OFFER_FOLD_ALL,
    OFFER_FIT,
    OFFER_FIT_ALL,
    OFFER_RULER,
    OFFER_LANES,
    OFFER_PIN_LANE,
    OFFER_HIDE_LANE,
    OFFER_SHOW_LANES,
    OFFER_COPY_SELECTION,
    OFFER_COMMAND,
    OFFER_RELOAD,
    OFFER_MOUSE,
    OFFER_MENU,
    OFFER_CLOSE_MENU,
    OFFER_COUNT,
} Offer;

typedef struct {
    const char *name;
    Action action, partner; /* shown together, as in "ws zoom" */
    bool is_local;          /* the focused pane gives the key a meaning of its own */
} OfferSpec;

extern const OfferSpec offer_specs[OFFER_COUNT];

/* The most useful first, since a narrow bar drops the last. */
typedef struct {
    Offer items[ACTION_COUNT];
    size_t count;
} Offers;

Offers offers_for_bar(const App *app);
Offers offers_for_menu(const App *app); /* those, and all others that apply */

/* Returns the next column; draws nothing when `line` has no height. */
int draw_offer(Rect line, int x, Offer offer);

static inline bool shows_help(const View *view)
{
    return view->arrangement.focus == PANE_REPORT && view->arrangement.report == ACTION_HELP;
}

#endif
