/* Where each flame lies on the screen, and how it looks. Brackets and signs say all that the colours do. */
#include "flames.h"

typedef struct {
    uint32_t flame;
    int x, width;
} Box;

typedef VEC(Box) Boxes;

/* The zoomed flame and those above it fill the width. One that is too thin to see is left out, unless it
 * leads to the cursor, which comes last. */
static Boxes lay_out(const FlamePane *pane, int columns_wide, uint32_t deepest)
{
    Boxes boxes = {0};
    const Flame *zoom = pane_flame(pane, pane->zoom);
    for (uint32_t above = zoom->parent; above != NONE; above = pane_flame(pane, above)->parent)
        VEC_PUSH(boxes, (Box){above, 0, columns_wide});
    Boxes to_cursor = {0};
    Int64Vec before = {0}; /* the weight to the left of the next flame, at each depth */
    uint32_t at = pane->zoom;
    do {
        const Flame *flame = pane_flame(pane, at);
        VEC_COVER(before, flame->depth + 1);
        int64_t *left = &before.items[flame->depth];
        left[1] = left[0];
        left[0] = saturating_add(left[0], flame->total[SIDE_SHOWN]);
        int x = (int)scale(left[1], (uint64_t)columns_wide, (uint64_t)zoom->total[SIDE_SHOWN]);
        int width = (int)scale(left[0], (uint64_t)columns_wide, (uint64_t)zoom->total[SIDE_SHOWN]) - x;
        bool is_kept = width == 0 && flame_above(pane, pane->cursor, flame->depth) == at;
        if (is_kept)
            VEC_PUSH(to_cursor, (Box){at, MIN(x, columns_wide - 1), 1});
        else if (width)
            VEC_PUSH(boxes, (Box){at, x, width});
        at = flame_after(&pane->graph, at, (width || is_kept) && flame->depth < deepest);
    } while (at != NONE && pane_flame(pane, at)->depth > zoom->depth);
    VEC_EACH(const Box, box, to_cursor)
        VEC_PUSH(boxes, *box);
    VEC_FREE(to_cursor);
    VEC_FREE(before);
    return boxes;
}

static int flame_rows(Rect area)
{
    return MAX(area.height - 1, 1);
}

uint32_t flame_at(const FlamePane *pane, Rect area, int row, int column)
{
    uint32_t depth = (uint32_t)(pane->top + row);
    uint32_t found = NONE;
    Boxes boxes = lay_out(pane, area.width, depth);
    VEC_EACH(const Box, box, boxes)
        if (row < flame_rows(area) && pane_flame(pane, box->flame)->depth == depth && column >= box->x &&
            column < box->x + box->width)
            found = box->flame;
    VEC_FREE(boxes);
    return found;
}

static attr_t style_of(const FlamePane *pane, const Flame *flame, int excess)
{
    if (!theme_has_color())
        return excess >= NOTABLE_SHIFT ? A_BOLD : A_NORMAL;
    if (pane->compared)
        return excess >= NOTABLE_SHIFT    ? label_on(INK_ALERT)
               : excess <= -NOTABLE_SHIFT ? label_on(INK_ACCENT)
                                          : A_NORMAL;
    return flame->depth <= 1 || !flame->is_named ? A_NORMAL
                                                 : label_on(flame->is_kernel ? INK_ACCENT : INK_GOOD);
}

static void draw_box(const FlamePane *pane, Rect line, Box box, attr_t cursor_style)
{
    const Flame *flame = pane_flame(pane, box.flame);
    int excess = flame_excess(&pane->graph, flame);
    const char *sign = excess >= NOTABLE_SHIFT ? "+" : excess <= -NOTABLE_SHIFT ? "-" : "";
    attr_t style = box.flame == pane->cursor ? cursor_style : style_of(pane, flame, excess);
    if (box.width == 1) {
        draw_text(line, box.x, style, *sign ? sign : "|");
        return;
    }
    Text label = {0};
    text_format(&label, "%s%s", sign, flame->name);
    draw_repeated(line, box.x, box.width, style, " ");
    draw_text(line, box.x, style, "[");
    if (box.width > 2)
        draw_fitted(line, box.x + 1, box.width - 2, style,
                    box.width == 3 && *sign ? sign : text_string(&label));
    draw_text(line, box.x + box.width - 1, style, "]");
    VEC_FREE(label);
}

/* A long name gives way to the figures after it. */
static void describe_cursor(const FlamePane *pane, Rect line)
{
    const Flame *flame = pane_flame(pane, pane->cursor);
    Text words = {0};
    describe_flame(&words, &pane->graph, flame, pane->compared);
    const char *figures = text_string(&words) + strlen(flame->name);
    int room = MAX(line.width - 1 - string_columns(figures), line.width / 3);
    int x = draw_fitted(line, 1, MIN(string_columns(flame->name), room), A_BOLD, flame->name);
    draw_fitted(line, x, line.width - x, A_NORMAL, figures);
    VEC_FREE(words);
}

void flames_draw(FlamePane *pane, const View *view, Rect area)
{
    int rows = flame_rows(area);
    const Flame *cursor = pane_flame(pane, pane->cursor);
    int depth = (int)cursor->depth;
    /* What the cursor calls, and what calls it, stay in sight where there is room. */
    pane->top = MAX(pane->top, depth + (cursor->child != NONE && rows > 2) - rows + 1);
    pane->top = CLAMP(pane->top, 0, MAX(depth - (rows > 2), 0));
    attr_t cursor_style = view->arrangement.focus == PANE_FLAMES ? A_REVERSE | A_BOLD : A_UNDERLINE | A_BOLD;
    Boxes boxes = lay_out(pane, area.width, (uint32_t)(pane->top + rows - 1));
    VEC_EACH(const Box, box, boxes) {
        int row = (int)pane_flame(pane, box->flame)->depth - pane->top;
        if (row >= 0 && row < rows)
            draw_box(pane, rect_row(area, row), *box, cursor_style);
    }
    VEC_FREE(boxes);
    describe_cursor(pane, rect_row(area, rows));
}
