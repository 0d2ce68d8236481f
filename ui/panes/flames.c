/* The flame graph's keys, and its words. */
#include "flames.h"

static void forget(void *state)
{
    ((FlamePane *)state)->is_current = false;
}

void flames_pane_free(FlamePane *pane)
{
    flames_free(&pane->graph);
    VEC_FREE(pane->title);
}

static void prepare(void *state, View *view, Rect area)
{
    (void)area;
    flames_make(state, view);
}

static void add_lack(const FlamePane *pane, const View *view, Text *out)
{
    const char *lack = lack_of_stacks(view->window.trace, pane->is_asleep);
    if (!pane->is_current)
        text_add(out, STOPPED_NOTICE);
    else if (lack)
        text_format(out, "There are none: %s.", lack);
    else
        text_format(out, "There are none here. p shows other stacks, and t %s.",
                    pane->is_asleep ? "CPU samples" : "time asleep");
}

static void draw(void *state, View *view, Rect area)
{
    FlamePane *pane = state;
    Text lack = {0};
    if (has_flames(pane)) {
        flames_draw(pane, view, area);
        return;
    }
    add_lack(pane, view, &lack);
    draw_paragraph(area, A_NORMAL, text_string(&lack));
    VEC_FREE(lack);
}

static uint32_t widest_child(const FlamePane *pane, uint32_t flame)
{
    uint32_t widest = pane_flame(pane, flame)->child;
    for (uint32_t child = widest; child != NONE; child = pane_flame(pane, child)->next)
        if (pane_flame(pane, child)->total[SIDE_SHOWN] > pane_flame(pane, widest)->total[SIDE_SHOWN])
            widest = child;
    return widest;
}

/* Down, it follows the widest callees, or the way back to the zoomed flame. */
static void move_by_rows(FlamePane *pane, int rows)
{
    for (; rows < 0 && pane->cursor != FLAME_ROOT; rows++)
        pane->cursor = pane_flame(pane, pane->cursor)->parent;
    for (; rows > 0 && pane_flame(pane, pane->cursor)->child != NONE; rows--) {
        uint32_t depth = pane_flame(pane, pane->cursor)->depth;
        pane->cursor = depth < pane_flame(pane, pane->zoom)->depth ? flame_above(pane, pane->zoom, depth + 1)
                                                                   : widest_child(pane, pane->cursor);
    }
}

/* To the next in its row, whoever calls that. Beyond the edge of a zoom, the zoom goes along. */
static void move_aside(FlamePane *pane, bool to_the_right)
{
    uint32_t depth = pane_flame(pane, pane->cursor)->depth;
    uint32_t found = NONE;
    bool has_passed = false;
    for (uint32_t at = FLAME_ROOT; at != NONE;
         at = flame_after(&pane->graph, at, pane_flame(pane, at)->depth < depth)) {
        if (pane_flame(pane, at)->depth != depth)
            continue;
        if (at != pane->cursor && has_passed == to_the_right)
            found = at;
        has_passed |= at == pane->cursor;
        if (has_passed && (!to_the_right || found != NONE))
            break;
    }
    if (found == NONE)
        return;
    pane->cursor = found;
    pane->zoom = flame_above(pane, found, pane_flame(pane, pane->zoom)->depth);
}

/* To the first caller that is wider, since the others look the same. */
static void zoom_out(FlamePane *pane)
{
    int64_t total = pane_flame(pane, pane->zoom)->total[SIDE_SHOWN];
    while (pane->zoom != FLAME_ROOT && pane_flame(pane, pane->zoom)->total[SIDE_SHOWN] == total)
        pane->zoom = pane_flame(pane, pane->zoom)->parent;
    if (pane_flame(pane, pane->zoom)->total[SIDE_SHOWN] == flames_total(&pane->graph, SIDE_SHOWN))
        pane->zoom = FLAME_ROOT;
}

static bool move_cursor(FlamePane *pane, Action action, int height)
{
    const int rows[ACTION_COUNT] = {[ACTION_UP] = -1,
                                    [ACTION_DOWN] = 1,
                                    [ACTION_PAGE_UP] = -height,
                                    [ACTION_PAGE_DOWN] = height,
                                    [ACTION_HALF_UP] = -(height + 1) / 2,
                                    [ACTION_HALF_DOWN] = (height + 1) / 2,
                                    [ACTION_FIRST] = -INT32_MAX,
                                    [ACTION_LAST] = INT32_MAX};
    if (action_scrolls(action))
        move_by_rows(pane, rows[action]);
    else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT)
        move_aside(pane, action == ACTION_PAN_RIGHT);
    else if (action == ACTION_ZOOM_IN || action == ACTION_OPEN || action == ACTION_FIT)
        pane->zoom = pane->cursor;
    else if (action == ACTION_ZOOM_OUT)
        zoom_out(pane);
    else if (action == ACTION_FIT_ALL)
        pane->zoom = FLAME_ROOT;
    else
        return false;
    return true;
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    FlamePane *pane = state;
    if (action != ACTION_MEASURE && action != ACTION_FLAT) {
        flames_make(pane, view);
        return has_flames(pane) && move_cursor(pane, action, area.height);
    }
    pane->is_asleep ^= action == ACTION_FLAT;
    if (action == ACTION_MEASURE && !flame_mode_applies(view, pane->mode))
        pane->mode = FLAMES_OF_RANGE; /* which stood in for it */
    while (action == ACTION_MEASURE &&
           !flame_mode_applies(view, pane->mode = (pane->mode + 1) % FLAME_MODE_COUNT))
        continue;
    pane->is_current = pane->keeps_place = false;
    return true;
}

/* A job is often selected unasked, and its path has few samples, so only the CPU's own items are opened on.
 */
static bool act(void *state, View *view, Action action)
{
    FlamePane *pane = state;
    if (action != ACTION_FLAMES)
        return false;
    if (view->arrangement.lower == PANE_FLAMES) {
        view_close(view);
        return true;
    }
    if (pane->mode <= FLAMES_OF_RANGE)
        pane->mode = view_job(view) == NONE ? FLAMES_OF_SELECTION : FLAMES_OF_RANGE;
    pane->is_current = pane->keeps_place = false;
    view_open(view, PANE_FLAMES);
    return true;
}

/* A second click zooms. */
static void click(void *state, View *view, Rect area, int row, int column)
{
    (void)view;
    FlamePane *pane = state;
    uint32_t flame = has_flames(pane) ? flame_at(pane, area, row, column) : NONE;
    if (flame == NONE)
        return;
    pane->zoom = flame == pane->cursor ? flame : pane->zoom;
    pane->cursor = flame;
}

static void copy(void *state, View *view, Rect area, Output *output)
{
    (void)area;
    FlamePane *pane = state;
    flames_make(pane, view);
    if (has_flames(pane))
        write_folded(output, &pane->graph);
}

bool flames_export(FlamePane *pane, View *view, bool as_picture, Text *out)
{
    flames_make(pane, view);
    if (!has_flames(pane)) {
        say_error(view, "There is no stack to export.");
        return false;
    }
    Output output = output_to_descriptor(-1, "");
    if (as_picture)
        write_flame_svg(&output, &pane->graph, (FlameWords){text_string(&pane->title), pane->compared});
    else
        write_folded(&output, &pane->graph);
    *out = output.text;
    return true;
}

static void title(void *state, View *view, Rect area, Text *out)
{
    (void)view, (void)area;
    FlamePane *pane = state;
    text_add(out, text_string(&pane->title));
    if (pane->compared)
        text_format(out, ": + more than in %s, - less", pane->compared);
    if (has_flames(pane) && pane->zoom != FLAME_ROOT)
        text_format(out, "; zoomed to %s", pane_flame(pane, pane->zoom)->name);
}

const PaneType flames_pane = {.prepare = prepare,
                              .draw = draw,
                              .title = title,
                              .handle = handle,
                              .act = act,
                              .click = click,
                              .copy = copy,
                              .forget = forget};
