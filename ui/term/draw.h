/* Glyphs, colours and clipped drawing. All text reaches the terminal through here, and is made harmless. */
#ifndef GPUGANTT_UI_TERM_DRAW_H
#define GPUGANTT_UI_TERM_DRAW_H

#include "layout.h"

#include "gpugantt/base/text.h"

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>

enum { CONTEXT_INKS = 8, SPAN_INKS = 8, EIGHTHS = 8 };

typedef enum {
    INK_DEFAULT,
    INK_DIM,
    INK_ALERT,
    INK_ACCENT,
    INK_BLACK,
    INK_GOOD,
    INK_GLOW,    /* behind what is on a path */
    INK_OVERLAY, /* the second of two histograms */
    INK_FIRST_SPAN,
    INK_FIRST_CONTEXT = INK_FIRST_SPAN + SPAN_INKS,
    INK_COUNT = INK_FIRST_CONTEXT + CONTEXT_INKS
} Ink;

typedef enum {
    GLYPH_BAR,
    GLYPH_SELECTED,
    GLYPH_CULPRIT,
    GLYPH_DIMMED,
    GLYPH_LATENCY,
    GLYPH_SEAM,
    GLYPH_WAIT,
    GLYPH_RUNNING,
    GLYPH_RUNNABLE,
    GLYPH_SLEEPING,
    GLYPH_BLOCKED,
    GLYPH_FENCE,
    GLYPH_LOST,
    GLYPH_UNSEEN,
    GLYPH_AT_LEAST,
    GLYPH_TICK,
    GLYPH_RULE,
    GLYPH_DIVIDER,
    GLYPH_JOINT,
    GLYPH_STARTS,
    GLYPH_ENDS,
    GLYPH_INSTANT,
    GLYPH_OPEN,
    GLYPH_CLOSED,
    GLYPH_ASCENDING,
    GLYPH_DESCENDING,
    GLYPH_LEFT,
    GLYPH_SWATCH,
    GLYPH_ELLIPSIS,
    GLYPH_SQUARED,
    GLYPH_UPPER,
    GLYPH_LOWER,
    GLYPH_DASH,
    GLYPH_COUNT,
} Glyph;

void theme_start(bool use_color, bool use_unicode);
bool theme_has_color(void);
bool theme_has_unicode(void);
bool inks_look_alike(Ink a, Ink b);
attr_t ink_on(Ink foreground, Ink background);
attr_t ink(Ink foreground);
attr_t label_on(Ink background); /* readable text on a bar */
const char *glyph(Glyph which);
const char *glyph_fill(Ink colour);   /* of a bar; with no colour, a pattern stands for it */
const char *glyph_swatch(Ink colour); /* the same, beside a name */
const char *glyph_wide(int eighths);  /* from the left; 0 to 8 */
const char *glyph_high(int eighths);  /* from the bottom; 0 to 8 */

/* Each draws at a column of a one-line rectangle, clipped to it, and returns the next column. */
int draw_text(Rect line, int x, attr_t style, const char *text);
int draw_format(Rect line, int x, attr_t style, const char *format, ...) PRINTF_LIKE(4, 5);
int draw_repeated(Rect line, int x, int count, attr_t style, const char *text);
/* Within `width` columns, ending in an ellipsis if it does not fit. A negative width aligns it to the right.
 */
int draw_fitted(Rect line, int x, int width, attr_t style, const char *text);
void draw_paragraph(Rect area, attr_t style, const char *text); /* wrapped, and blanking the area */
void light_up(Rect line, int x, int width); /* with a background, or without colour an underline */
void restyle(Rect line, int x, int width, attr_t added); /* keeps the cells' colours */

typedef struct {
    uint32_t code_point;
    attr_t attributes;
    short pair;
} CellStyle;

CellStyle style_at(int y, int x); /* of what has been drawn */

#endif
