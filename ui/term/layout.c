#include "layout.h"

#include "gpugantt/base/memory.h"

enum {
    ROWS_FOR_TWO_HALVES = 16,
    COLUMNS_FOR_TWO_PANES = 72,
    COLUMNS_FOR_THREE_PANES = 190,
    ROWS_FOR_DETAILS = 26,
    LEAST_PANE_COLUMNS = 24,
    LEAST_LOWER_ROWS = 4
};

static Rect below_title(Rect rect)
{
    return (Rect){rect.y + 1, rect.x, rect.height - 1, rect.width};
}

/* Cuts a pane off the right, and a column between for the divider. */
static Rect cut_right(Rect *rest, int width)
{
    rest->width -= width + 1;
    return (Rect){rest->y, rest->x + rest->width + 1, rest->height, width};
}

static void lay_out_lower(ScreenLayout *layout, LayoutRequest request, Rect lower)
{
    if (request.lower != PANE_TABLE || lower.width < COLUMNS_FOR_TWO_PANES) {
        layout->panes[request.focus == PANE_TIMELINE ? request.lower : request.focus] = below_title(lower);
        return;
    }
    int width = lower.width;
    bool leaves_room = !request.sizes.side && !request.has_plot;
    if (leaves_room && (width >= COLUMNS_FOR_THREE_PANES ||
                        (width >= COLUMNS_FOR_THREE_PANES - 30 && lower.height >= ROWS_FOR_DETAILS)))
        layout->panes[PANE_DETAILS] = below_title(cut_right(&lower, CLAMP(width * 3 / 10, 54, 72)));
    int side = request.sizes.side
                   ? CLAMP(request.sizes.side, LEAST_PANE_COLUMNS, width - 1 - LEAST_PANE_COLUMNS)
               : request.has_plot ? width / 2
                                  : CLAMP(lower.width * 36 / 100, 28, 64);
    layout->panes[request.has_plot ? PANE_PLOT : PANE_HISTOGRAM] = below_title(cut_right(&lower, side));
    layout->panes[PANE_TABLE] = below_title(lower);
}

ScreenLayout lay_out_screen(LayoutRequest request)
{
    ScreenLayout layout = {.too_small = request.columns < LEAST_COLUMNS || request.rows < LEAST_ROWS};
    if (layout.too_small)
        return layout;
    int sentence_rows =
        request.rows >= ROWS_FOR_TWO_HALVES && request.columns < COLUMNS_FOR_THREE_PANES ? 2 : 1;
    layout.title = (Rect){0, 0, 1, request.columns};
    layout.hints = (Rect){request.rows - 1, 0, 1, request.columns};
    layout.sentence = (Rect){layout.hints.y - sentence_rows, 0, sentence_rows, request.columns};
    Rect body = {1, 0, layout.sentence.y - 1, request.columns};
    if (request.maximised || request.rows < ROWS_FOR_TWO_HALVES) {
        layout.panes[request.focus] = request.focus == PANE_TIMELINE ? body : below_title(body);
        return layout;
    }
    if (request.lanes) {
        int height = request.sizes.timeline ? CLAMP(request.sizes.timeline, TIMELINE_FIXED_ROWS + 1,
                                                    body.height - LEAST_LOWER_ROWS)
                                            : MIN(request.lanes + TIMELINE_FIXED_ROWS, body.height / 2);
        layout.panes[PANE_TIMELINE] = (Rect){body.y, 0, height, body.width};
        body.y += height;
        body.height -= height;
    }
    lay_out_lower(&layout, request, body);
    return layout;
}
