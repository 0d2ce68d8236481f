#include "draw.h"

#include "gpugantt/report/document.h"

#include <stdio.h>

enum { MOST_PAIRS = 255, TERMINAL_DEFAULT = -1 };

/*
 * The terminal's own background is kept, so every colour must show on both black and white. Neighbours in the
 * contexts' list differ in lightness or along the blue-yellow axis, which colour-blind readers see too, and
 * the first six stay distinct when tmux maps them onto eight colours. Spans get paler ones than contexts.
 */
static const short inks_256[INK_COUNT] = {TERMINAL_DEFAULT,
                                          244,
                                          160,
                                          37,
                                          16,
                                          108,
                                          24,
                                          208,
                                          109,
                                          144,
                                          139,
                                          110,
                                          180,
                                          174,
                                          103,
                                          137,
                                          80,
                                          208,
                                          170,
                                          184,
                                          35,
                                          69,
                                          131,
                                          146};
static const short inks_8[INK_COUNT] = {
    TERMINAL_DEFAULT, TERMINAL_DEFAULT, COLOR_RED,   COLOR_CYAN,   COLOR_BLACK,   COLOR_GREEN,
    COLOR_BLUE,       COLOR_YELLOW,     COLOR_GREEN, COLOR_YELLOW, COLOR_MAGENTA, COLOR_GREEN,
    COLOR_YELLOW,     COLOR_MAGENTA,    COLOR_GREEN, COLOR_YELLOW, COLOR_CYAN,    COLOR_YELLOW,
    COLOR_MAGENTA,    COLOR_GREEN,      COLOR_BLUE,  COLOR_RED,    COLOR_CYAN,    COLOR_YELLOW};

static const char *const glyphs[GLYPH_COUNT][2] = {
    [GLYPH_BAR] = {"#", "█"},        [GLYPH_SELECTED] = {"@", "█"}, [GLYPH_CULPRIT] = {"!", "▁"},
    [GLYPH_DIMMED] = {".", "░"},     [GLYPH_LATENCY] = {"~", "▒"},  [GLYPH_SEAM] = {"|", "▉"},
    [GLYPH_WAIT] = {"-", "░"},       [GLYPH_LOST] = {"/", "╱"},     [GLYPH_TICK] = {"|", "▏"},
    [GLYPH_RULE] = {"-", "─"},       [GLYPH_DIVIDER] = {"|", "│"},  [GLYPH_JOINT] = {"+", "┬"},
    [GLYPH_STARTS] = {"[", "├"},     [GLYPH_ENDS] = {"]", "┤"},     [GLYPH_INSTANT] = {"*", "◆"},
    [GLYPH_OPEN] = {"v", "▾"},       [GLYPH_CLOSED] = {">", "▸"},   [GLYPH_ASCENDING] = {"+", "▴"},
    [GLYPH_DESCENDING] = {"-", "▾"}, [GLYPH_LEFT] = {"<", "◂"},     [GLYPH_SWATCH] = {"#", "■"},
    [GLYPH_ELLIPSIS] = {"~", "…"},   [GLYPH_SQUARED] = {"^2", "²"}, [GLYPH_UNSEEN] = {"?", "·"},
    [GLYPH_RUNNING] = {"#", "▆"},    [GLYPH_RUNNABLE] = {"+", "▒"}, [GLYPH_SLEEPING] = {"-", "─"},
    [GLYPH_BLOCKED] = {"x", "╳"},    [GLYPH_FENCE] = {"~", "≈"},    [GLYPH_AT_LEAST] = {">", "≥"},
    [GLYPH_UPPER] = {"^", "▀"},      [GLYPH_LOWER] = {"_", "▄"},    [GLYPH_DASH] = {"-", "╌"},
};

static struct {
    const short *inks; /* NULL without colour */
    bool unicode;
    short pairs[INK_COUNT][INK_COUNT];
    short pairs_used;
} theme;

void theme_start(bool use_color, bool use_unicode)
{
    memset(&theme, 0, sizeof theme);
    theme.unicode = use_unicode;
    if (use_color && has_colors() && start_color() == OK && use_default_colors() == OK && COLORS >= 8)
        theme.inks = COLORS == 256 ? inks_256 : inks_8;
}

bool theme_has_color(void)
{
    return theme.inks != NULL;
}

bool theme_has_unicode(void)
{
    return theme.unicode;
}

bool inks_look_alike(Ink a, Ink b)
{
    return theme.inks ? theme.inks[a] == theme.inks[b] : a == b;
}

attr_t ink_on(Ink foreground, Ink background)
{
    attr_t stand_in = foreground == INK_DIM && theme.inks != inks_256 ? A_DIM
                      : foreground == INK_ALERT && !theme.inks        ? A_BOLD
                                                                      : A_NORMAL;
    if (!theme.inks || (foreground == INK_DEFAULT && background == INK_DEFAULT))
        return stand_in;
    short *pair = &theme.pairs[foreground][background];
    if (*pair == 0 && theme.pairs_used + 1 < MIN(COLOR_PAIRS, MOST_PAIRS)) {
        *pair = ++theme.pairs_used;
        init_pair(*pair, theme.inks[foreground], theme.inks[background]);
    }
    return stand_in | (attr_t)COLOR_PAIR(*pair);
}

attr_t ink(Ink foreground)
{
    return ink_on(foreground, INK_DEFAULT);
}

attr_t label_on(Ink background)
{
    if (!theme.inks) /* reverse video is kept for the selection */
        return background == INK_DEFAULT ? A_REVERSE : A_NORMAL;
    return inks_look_alike(background, INK_DEFAULT) ? A_REVERSE : ink_on(INK_BLACK, background);
}

const char *glyph(Glyph which)
{
    /* With no colour to tell them apart, the selected bar, its culprits and seams need shapes of their own.
     */
    static const char *const plain[GLYPH_COUNT] = {
        [GLYPH_BAR] = "▓", [GLYPH_CULPRIT] = "▚", [GLYPH_SEAM] = "│"};
    return theme.unicode && !theme.inks && plain[which] ? plain[which] : glyphs[which][theme.unicode];
}

const char *glyph_fill(Ink colour)
{
    static const char *const patterns[][CONTEXT_INKS] = {{"#", "=", "%", "+", "&", "x", "o", "$"},
                                                         {"▓", "═", "╬", "≡", "#", "x", "o", "%"}};
    return theme.inks || colour < INK_FIRST_CONTEXT ? glyph(GLYPH_BAR)
                                                    : patterns[theme.unicode][colour - INK_FIRST_CONTEXT];
}

const char *glyph_swatch(Ink colour)
{
    return theme.inks ? glyph(GLYPH_SWATCH) : glyph_fill(colour);
}

const char *glyph_wide(int eighths)
{
    static const char *const widths[][EIGHTHS + 1] = {{" ", "|", "|", "|", "#", "#", "#", "#", "#"},
                                                      {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"}};
    return widths[theme.unicode][CLAMP(eighths, 0, EIGHTHS)];
}

const char *glyph_high(int eighths)
{
    static const char *const heights[][EIGHTHS + 1] = {{" ", "_", ".", ":", "-", "=", "+", "*", "#"},
                                                       {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    return heights[theme.unicode][CLAMP(eighths, 0, EIGHTHS)];
}

static uint32_t shown_as(uint32_t code_point)
{
    return code_point_is_safe(code_point) && (theme.unicode || code_point < 0x80) ? code_point : '?';
}

static int shown_columns(const char *text)
{
    int columns = 0;
    while (*text)
        columns += code_point_columns(shown_as(utf8_next(&text)));
    return columns;
}

int draw_text(Rect line, int x, attr_t style, const char *text)
{
    attrset((int)style);
    for (int start = x; *text && x < line.width;) {
        uint32_t code_point = shown_as(utf8_next(&text));
        int columns = code_point_columns(code_point);
        const wchar_t character[] = {(wchar_t)code_point, 0};
        if (line.height > 0 && x >= 0 && x + columns <= line.width && (columns || x > start))
            mvaddwstr(line.y, line.x + x, character);
        x += columns;
    }
    return x;
}

int draw_format(Rect line, int x, attr_t style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return draw_text(line, x, style, text);
}

int draw_repeated(Rect line, int x, int count, attr_t style, const char *text)
{
    for (int i = 0; i < count; i++)
        x = draw_text(line, x, style, text);
    return x;
}

int draw_fitted(Rect line, int x, int width, attr_t style, const char *text)
{
    int room = abs(width);
    int columns = shown_columns(text);
    if (columns <= room) {
        draw_text(line, width < 0 ? x + room - columns : x, style, text);
    } else if (room > 0) {
        draw_text((Rect){line.y, line.x, line.height, MIN(line.width, x + room - 1)}, x, style, text);
        draw_text(line, x + room - 1, style, glyph(GLYPH_ELLIPSIS));
    }
    return x + room;
}

void draw_paragraph(Rect area, attr_t style, const char *text)
{
    for (int row = 0; row < area.height; row++) {
        Rect line = rect_row(area, row);
        StrView part = wrap_line(text, area.width - 2);
        draw_repeated(line, 0, line.width, A_NORMAL, " ");
        if (row + 1 == area.height)
            draw_fitted(line, 1, area.width - 2, style, text);
        else
            draw_format(line, 1, style, "%.*s", (int)part.length, part.start);
        text += part.length + (text[part.length] == ' ');
    }
}

CellStyle style_at(int y, int x)
{
    cchar_t cell;
    wchar_t characters[CCHARW_MAX + 1] = {0};
    CellStyle style = {0};
    mvin_wch(y, x, &cell);
    getcchar(&cell, characters, &style.attributes, &style.pair, NULL);
    style.attributes &= ~A_COLOR;
    style.code_point = (uint32_t)characters[0];
    return style;
}

void restyle(Rect line, int x, int width, attr_t added)
{
    for (int at = MAX(x, 0); line.height > 0 && at < MIN(x + width, line.width); at++) {
        CellStyle style = style_at(line.y, line.x + at);
        mvchgat(line.y, line.x + at, 1, style.attributes | added, style.pair, NULL);
    }
}

/* INK_COUNT for a pair that has a background of its own. */
static Ink foreground_of(short pair)
{
    Ink foreground = INK_DEFAULT;
    while (foreground < INK_COUNT && theme.pairs[foreground][INK_DEFAULT] != pair)
        foreground++;
    return foreground;
}

void light_up(Rect line, int x, int width)
{
    if (!theme.inks) {
        restyle(line, x, width, A_UNDERLINE);
        return;
    }
    for (int at = MAX(x, 0); line.height > 0 && at < MIN(x + width, line.width); at++) {
        CellStyle style = style_at(line.y, line.x + at);
        if (foreground_of(style.pair) != INK_COUNT && !(style.attributes & A_REVERSE))
            mvchgat(line.y, line.x + at, 1, style.attributes,
                    (short)PAIR_NUMBER((int)ink_on(foreground_of(style.pair), INK_GLOW)), NULL);
    }
}
