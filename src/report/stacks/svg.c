/* A flame graph as a picture, callers below. It has no script; a viewer shows each flame's title on hovering.
 */
#include "gpugantt/report/flame_reports.h"

/* Across, in tenths of a pixel. */
enum { WIDTH = 12000, MARGIN = 100, LEAST_WIDTH = 2, LETTER_WIDTH = 73, TEXT_INSET = 30 };
/* Down, in pixels. */
enum { ROW_HEIGHT = 16, BASELINE = 12, HEAD_HEIGHT = 56 };

static void add_words(Text *out, const char *words, int64_t most_columns)
{
    bool is_cut = string_columns(words) > most_columns;
    for (int64_t room = most_columns - is_cut; *words;) {
        uint32_t code_point = utf8_next(&words);
        if ((room -= code_point_columns(code_point)) < 0)
            break;
        text_add_xml(out, code_point);
    }
    text_add(out, is_cut ? "…" : "");
}

static const char *colour_of(const FlameGraph *graph, const Flame *flame, bool compares)
{
    static const char *const programs[] = {"#f6c85f", "#f4b860", "#f9d67a"};
    static const char *const kernels[] = {"#f29e6d", "#ee8f62", "#f5ad80"};
    int excess = flame_excess(graph, flame);
    if (compares)
        return excess >= GREAT_SHIFT      ? "#f4766b"
               : excess >= NOTABLE_SHIFT  ? "#fbbdb5"
               : excess <= -GREAT_SHIFT   ? "#7fb2e8"
               : excess <= -NOTABLE_SHIFT ? "#c3dbf5"
                                          : "#e2e2e2";
    if (flame->depth <= 1 || !flame->is_named)
        return "#d5d5d5";
    return (flame->is_kernel ? kernels : programs)[strlen(flame->name) % COUNT_OF(programs)];
}

static int64_t width_of(const FlameGraph *graph, int64_t weight)
{
    return scale(weight, WIDTH - 2 * MARGIN, (uint64_t)MAX(flames_total(graph, SIDE_SHOWN), 1));
}

static bool is_drawn(const FlameGraph *graph, uint32_t flame)
{
    return width_of(graph, graph->flames.items[flame].total[SIDE_SHOWN]) >= LEAST_WIDTH;
}

static void add_length(Text *out, const char *attribute, int64_t tenths)
{
    text_format(out, " %s=\"%d.%d\"", attribute, (int)(tenths / 10), (int)(tenths % 10));
}

static void add_flame(Text *out, const FlameGraph *graph, const Flame *flame, int64_t before, uint32_t y,
                      const char *compared)
{
    int64_t x = MARGIN + width_of(graph, before);
    int64_t width = width_of(graph, flame->total[SIDE_SHOWN]);
    Text words = {0};
    describe_flame(&words, graph, flame, compared);
    text_add(out, "<g><title>");
    add_words(out, text_string(&words), INT32_MAX);
    text_add(out, "</title><rect");
    add_length(out, "x", x);
    add_length(out, "width", width);
    text_format(out, " y=\"%u\" height=\"%d\" fill=\"%s\"/>", (unsigned)y, ROW_HEIGHT - 1,
                colour_of(graph, flame, compared != NULL));
    int64_t letters = (width - TEXT_INSET) / LETTER_WIDTH;
    if (letters >= 3) {
        int excess = flame_excess(graph, flame);
        text_set(&words, excess >= NOTABLE_SHIFT ? "+" : excess <= -NOTABLE_SHIFT ? "-" : "");
        text_add(&words, flame->name);
        text_add(out, "<text");
        add_length(out, "x", x + TEXT_INSET);
        text_format(out, " y=\"%u\">", (unsigned)y + BASELINE);
        add_words(out, text_string(&words), letters);
        text_add(out, "</text>");
    }
    text_add(out, "</g>\n");
    VEC_FREE(words);
}

static void add_head(Text *out, const FlameGraph *graph, FlameWords words, uint32_t height)
{
    text_format(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
                "font-family=\"DejaVu Sans Mono, monospace\" font-size=\"12\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n<text x=\"%d\" y=\"22\" "
                "font-weight=\"bold\">",
                WIDTH / 10, (unsigned)height, WIDTH / 10, (unsigned)height, MARGIN / 10);
    add_words(out, words.title, (WIDTH - 2 * MARGIN) / LETTER_WIDTH);
    text_format(out, "</text>\n<text x=\"%d\" y=\"40\">Width is %s.", MARGIN / 10,
                graph->is_asleep ? "time asleep" : "CPU samples");
    if (words.compared) {
        text_add(out, " Red and + have a larger share than in ");
        add_words(out, words.compared, INT32_MAX);
        text_add(out, "; blue and - a smaller.");
    }
    text_add(out, "</text>\n");
}

void write_flame_svg(Output *output, const FlameGraph *graph, FlameWords words)
{
    uint32_t deepest = 0;
    for (uint32_t at = FLAME_ROOT; at != NONE; at = flame_after(graph, at, is_drawn(graph, at)))
        deepest = is_drawn(graph, at) ? MAX(deepest, graph->flames.items[at].depth) : deepest;
    add_head(&output->text, graph, words, HEAD_HEIGHT + (deepest + 2) * ROW_HEIGHT);
    Int64Vec before = {0}; /* the weight to the left of the next flame, at each depth */
    VEC_COVER(before, deepest + 2);
    for (uint32_t at = FLAME_ROOT; at != NONE && output_drain(output);
         at = flame_after(graph, at, is_drawn(graph, at))) {
        const Flame *flame = &graph->flames.items[at];
        int64_t *left = &before.items[flame->depth];
        if (is_drawn(graph, at))
            add_flame(&output->text, graph, flame, *left, HEAD_HEIGHT + (deepest - flame->depth) * ROW_HEIGHT,
                      words.compared);
        left[1] = left[0];
        left[0] = saturating_add(left[0], flame->total[SIDE_SHOWN]);
    }
    text_add(&output->text, "</svg>\n");
    VEC_FREE(before);
}
