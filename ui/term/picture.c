/* Block characters become rectangles, so that bars join up whatever font the viewer has. */
#include "picture.h"

#include "draw.h"

#include "gpugantt/report/document.h"

enum {
    CELL_WIDTH = 8,
    CELL_HEIGHT = 16,
    BASELINE = 12,
    MARGIN = 8,
    GROUND = 0x101418,
    TEXT_COLOUR = 0xe4e4e4
};

/* The usual 256: sixteen named colours, a cube, and greys. */
static uint32_t rgb_of(int colour, uint32_t otherwise)
{
    static const uint32_t named[] = {0x000000, 0xd70000, 0x5faf5f, 0xd7af00,
                                     0x005f87, 0xd75fd7, 0x00afaf, 0xe4e4e4};
    static const uint32_t levels[] = {0x00, 0x5f, 0x87, 0xaf, 0xd7, 0xff};
    enum { CUBE = 16, GREYS = 232, SIDE = 6 };
    if (colour < 0)
        return otherwise;
    if (colour < CUBE)
        return named[(size_t)colour % COUNT_OF(named)];
    if (colour >= GREYS)
        return (uint32_t)(8 + 10 * (colour - GREYS)) * 0x010101;
    colour -= CUBE;
    return levels[colour / SIDE / SIDE] << 16 | levels[colour / SIDE % SIDE] << 8 | levels[colour % SIDE];
}

typedef struct {
    uint32_t code_point, ink, ground;
    bool is_bold, is_underlined;
} Spot;

static Spot spot_at(int y, int x)
{
    enum { DIM_COLOUR = 0x808080 };
    CellStyle cell = style_at(y, x);
    attr_t style = cell.attributes;
    short foreground = -1;
    short background = -1;
    if (cell.pair)
        pair_content(cell.pair, &foreground, &background);
    uint32_t front = rgb_of(foreground, style & A_DIM ? DIM_COLOUR : TEXT_COLOUR);
    uint32_t back = rgb_of(background, GROUND);
    return (Spot){cell.code_point, style & A_REVERSE ? back : front, style & A_REVERSE ? front : back,
                  (style & A_BOLD) != 0, (style & A_UNDERLINE) != 0};
}

static void add_rectangle(Text *out, Rect pixels, uint32_t colour, int opacity_percent)
{
    text_format(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"", pixels.x, pixels.y,
                pixels.width, pixels.height, (unsigned)colour);
    if (opacity_percent < 100)
        text_format(out, " opacity=\"0.%02d\"", opacity_percent);
    text_add(out, "/>\n");
}

static bool is_shape(uint32_t code_point)
{
    return (code_point >= U'▁' && code_point <= U'▏') || (code_point >= U'░' && code_point <= U'▓') ||
           code_point == U'─';
}

static void add_shape(Text *out, Rect cell, Spot spot)
{
    Rect part = cell;
    int opacity = 100;
    if (spot.code_point == U'─') {
        part = (Rect){cell.y + CELL_HEIGHT / 2, cell.x, 1, cell.width};
    } else if (spot.code_point <= U'█') {
        part.height = (int)(spot.code_point - U'▁' + 1) * CELL_HEIGHT / EIGHTHS;
        part.y += CELL_HEIGHT - part.height;
    } else if (spot.code_point <= U'▏') {
        part.width = (int)(U'▏' - spot.code_point + 1) * CELL_WIDTH / EIGHTHS;
    } else {
        opacity = (int)(spot.code_point - U'░' + 1) * 25;
    }
    add_rectangle(out, part, spot.ink, opacity);
}

static bool look_alike(Spot a, Spot b)
{
    bool fills_width = a.code_point <= U'█' || a.code_point >= U'░';
    return a.ink == b.ink && a.ground == b.ground && a.is_bold == b.is_bold &&
           a.is_underlined == b.is_underlined &&
           (is_shape(a.code_point) ? a.code_point == b.code_point && fills_width : !is_shape(b.code_point));
}

/* Each character has its own place, so that columns stay in line. Returns the next column. */
static int add_run(Text *out, Rect line, int from, int top)
{
    Spot first = spot_at(line.y, line.x + from);
    Text places = {0};
    Text words = {0};
    int x = from;
    do {
        uint32_t code_point = spot_at(line.y, line.x + x).code_point;
        text_format(&places, x > from ? " %d" : "%d", MARGIN + x * CELL_WIDTH);
        text_add_xml(&words, code_point);
        x += MAX(code_point_columns(code_point), 1);
    } while (x < line.width && look_alike(first, spot_at(line.y, line.x + x)));
    Rect pixels = {top, MARGIN + from * CELL_WIDTH, CELL_HEIGHT, (x - from) * CELL_WIDTH};
    if (first.ground != GROUND)
        add_rectangle(out, pixels, first.ground, 100);
    if (is_shape(first.code_point))
        add_shape(out, pixels, first);
    else if (strspn(text_string(&words), " ") < words.count)
        text_format(out, "<text x=\"%s\" y=\"%d\" fill=\"#%06x\"%s>%s</text>\n", text_string(&places),
                    top + BASELINE, (unsigned)first.ink, first.is_bold ? " font-weight=\"bold\"" : "",
                    words.items);
    if (first.is_underlined)
        add_rectangle(out, (Rect){top + CELL_HEIGHT - 2, pixels.x, 1, pixels.width}, first.ink, 100);
    VEC_FREE(places);
    VEC_FREE(words);
    return x;
}

/* Returns the top of what comes next. */
static int add_paragraph(Text *out, const char *text, int width, int top, bool is_bold)
{
    for (; *text; top += CELL_HEIGHT) {
        StrView part = wrap_line(text, width);
        text_format(out, "<text x=\"%d\" y=\"%d\" fill=\"#%06x\"%s>", MARGIN, top + BASELINE,
                    (unsigned)TEXT_COLOUR, is_bold ? " font-weight=\"bold\"" : "");
        while (text < part.start + part.length)
            text_add_xml(out, utf8_next(&text));
        text += *text == ' ';
        text_add(out, "</text>\n");
    }
    return top + MARGIN / 2;
}

void add_picture(Text *out, Rect area, PictureText text)
{
    Text body = {0};
    int top = add_paragraph(&body, text.title, area.width, MARGIN, true);
    for (int row = 0; row < area.height; row++, top += CELL_HEIGHT)
        for (int x = 0; x < area.width;)
            x = add_run(&body, rect_row(area, row), x, top);
    top = add_paragraph(&body, text.caption, area.width, top + MARGIN, true);
    top = add_paragraph(&body, text.remark, area.width, top, false);
    Rect whole = {0, 0, top + MARGIN / 2, 2 * MARGIN + area.width * CELL_WIDTH};
    text_format(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
                "font-family=\"DejaVu Sans Mono, monospace\" font-size=\"13\" xml:space=\"preserve\" "
                "shape-rendering=\"crispEdges\">\n",
                whole.width, whole.height, whole.width, whole.height);
    add_rectangle(out, whole, GROUND, 100);
    text_format(out, "%s</svg>\n", text_string(&body));
    VEC_FREE(body);
}
