#include "distribution.h"

#include "gpugantt/base/sort.h"

#include <math.h>
#include <stdio.h>

enum { STATISTIC_ENTRIES = 6 }; /* the other entries are every fifth percentile */
enum { NAME_WIDTH = 6, VALUE_WIDTH = 9 };

void distribution_settle(Distribution *distribution)
{
    Int64Vec *values = &distribution->values;
    VEC_FIT(*values);
    sort_values(values->items, values->count);
    distribution->mean = mean_of_kind(distribution->kind, values);
    distribution->sum = sum_of_kind(distribution->kind, values);
    distribution->variance = variance_of_kind(distribution->kind, values);
}

static size_t size_in(const Buckets *buckets, size_t bucket, const Distribution *distribution)
{
    return distribution ? bucket_size(buckets, bucket, &distribution->values) : 0;
}

/* Samples differ in size, so bars are shares. */
static double share_in(const Buckets *buckets, size_t bucket, const Distribution *distribution)
{
    size_t size = size_in(buckets, bucket, distribution);
    return size ? (double)size / (double)distribution->values.count : 0;
}

/* Its lower edge. A bar at either end that holds all that is beyond it says so. */
static Label bucket_label(const Buckets *buckets, size_t bucket)
{
    bool is_low = bucket == 0 && buckets->has_low_rest && buckets->count > 1;
    bool is_high = buckets->tail && bucket + 1 == buckets->count;
    Label label;
    snprintf(label.text, sizeof label.text, "%.4s%.30s",
             is_low    ? "<"
             : is_high ? glyph(GLYPH_AT_LEAST)
                       : "",
             edge_label(buckets->kind, buckets->edges[bucket + is_low]).text);
    return label;
}

static Label sizes_label(const Buckets *buckets, size_t bucket, Pair pair)
{
    size_t upper = size_in(buckets, bucket, pair.upper);
    size_t lower = size_in(buckets, bucket, pair.lower);
    Label label = {""};
    if (upper + lower)
        snprintf(label.text, sizeof label.text, " %.16s%s%.16s", count_label(upper).text,
                 pair.lower ? "/" : "", pair.lower ? count_label(lower).text : "");
    return label;
}

/* Two samples have theirs in the figures below. */
static Label marks_label(const Buckets *buckets, size_t bucket, Pair pair)
{
    return pair.lower ? (Label){""} : percentiles_in_bucket(buckets, bucket, &pair.upper->values);
}

static int draw_one_bar(Rect line, int x, double length, Ink colour)
{
    int eighths = (int)ceil(length * EIGHTHS - 1e-9);
    x = draw_repeated(line, x, eighths / EIGHTHS, ink(colour), glyph_wide(EIGHTHS));
    return eighths % EIGHTHS ? draw_text(line, x, ink(colour), glyph_wide(eighths % EIGHTHS)) : x;
}

/* One in the upper half of the row and one in the lower, so that they differ without colour too. */
static int draw_two_bars(Rect line, int x, double upper, double lower)
{
    int both = (int)ceil(fmin(upper, lower) - 1e-9);
    bool has_halves = theme_has_color() && theme_has_unicode();
    x = draw_repeated(line, x, both, has_halves ? ink_on(INK_ACCENT, INK_OVERLAY) : A_NORMAL,
                      has_halves ? glyph(GLYPH_UPPER) : glyph_wide(EIGHTHS));
    return draw_repeated(line, x, (int)ceil(fmax(upper, lower) - 1e-9) - both,
                         ink(upper > lower ? INK_ACCENT : INK_OVERLAY),
                         glyph(upper > lower ? GLYPH_UPPER : GLYPH_LOWER));
}

void draw_buckets(Rect area, Pair pair, const Buckets *buckets, BarCursor cursor)
{
    int edge_width = 0;
    for (size_t i = 0; i < buckets->count; i++)
        edge_width = MAX(edge_width, 1 + string_columns(bucket_label(buckets, i).text));
    /* The columns that a whole sample would take, so that each bar leaves room for what follows it. */
    double scale = INFINITY;
    for (size_t i = 0; i < buckets->count; i++) {
        double share = fmax(share_in(buckets, i, pair.upper), share_in(buckets, i, pair.lower));
        size_t after =
            strlen(sizes_label(buckets, i, pair).text) + strlen(marks_label(buckets, i, pair).text);
        scale = share > 0 ? fmin(scale, MAX(area.width - edge_width - 1 - (int)after, 1) / share) : scale;
    }
    for (size_t i = 0; i < buckets->count; i++) {
        Rect line = rect_row(area, (int)i);
        bool is_cursor = i == cursor.bucket;
        int x = 1 + draw_fitted(line, 0, -edge_width, is_cursor ? cursor.edge_style : A_NORMAL,
                                bucket_label(buckets, i).text);
        double upper = scale * share_in(buckets, i, pair.upper);
        x = pair.lower ? draw_two_bars(line, x, upper, scale * share_in(buckets, i, pair.lower))
                       : draw_one_bar(line, x, upper, is_cursor ? cursor.ink : INK_ACCENT);
        x = draw_text(line, x, ink(INK_DIM), sizes_label(buckets, i, pair).text);
        Label marks = marks_label(buckets, i, pair);
        draw_text(line, MAX(x, line.width - (int)strlen(marks.text)), A_BOLD, marks.text);
    }
}

static Label percentile_label(const Distribution *distribution, uint32_t percent)
{
    return value_label(distribution->kind, sorted_percentile(&distribution->values, percent * PERCENT));
}

/* As many as have room, by their rank; they stand in columns, so that two samples' line up. */
static void draw_own_figures(Rect area, const Distribution *distribution, bool shows_count)
{
    enum { FIGURE_WIDTH = 13, LEAST_WITH_COUNT = 3 };
    const struct {
        const char *name;
        Label value;
        int rank;
    } figures[] = {{"n", count_label(distribution->values.count), shows_count ? LEAST_WITH_COUNT : INT16_MAX},
                   {"min", percentile_label(distribution, 0), 6},
                   {"p50", percentile_label(distribution, 50), 0},
                   {"p95", percentile_label(distribution, 95), 2},
                   {"p99", percentile_label(distribution, 99), 1},
                   {"max", percentile_label(distribution, 100), 4},
                   {"mean", value_label(distribution->kind, distribution->mean), 5},
                   {"sum", value_label(distribution->kind, distribution->sum), 7}};
    int beside = MAX((area.width + 1) / FIGURE_WIDTH, 1);
    int at = 0;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        int rank = figures[i].rank - (!shows_count && figures[i].rank > LEAST_WITH_COUNT);
        if (rank >= beside * area.height || rank >= (int)COUNT_OF(figures))
            continue;
        Rect line = rect_row(area, at / beside);
        int x = draw_text(line, at++ % beside * FIGURE_WIDTH, ink(INK_DIM), figures[i].name);
        draw_text(line, x + 1, A_NORMAL, figures[i].value.text);
    }
}

void draw_figures(Rect area, Pair pair)
{
    int indent = pair.lower ? 2 : 1;
    Rect own = {area.y, area.x + indent, pair.lower ? area.height / 2 : area.height, area.width - indent};
    draw_own_figures(own, pair.upper, pair.lower != NULL);
    if (!pair.lower)
        return;
    draw_text(rect_row(area, 0), 0, ink(INK_ACCENT), glyph(GLYPH_UPPER));
    draw_text(rect_row(area, own.height), 0, ink(INK_OVERLAY), glyph(GLYPH_LOWER));
    own.y += own.height;
    draw_own_figures(own, pair.lower, true);
}

void draw_lack_of_values(const View *view, Rect area, bool was_gathered)
{
    Text text = {0};
    if (!was_gathered)
        text_add(&text, STOPPED_NOTICE);
    else if (listed_measure(view) == NONE)
        text_add(&text, "These rows have no numbers to draw.");
    else
        text_format(&text, "No matching %s of this type has this measure%s. p tries the next.",
                    row_noun(listed_rows(view).kind), so_far(view));
    area.height = MIN(area.height, 3);
    draw_paragraph(area, A_NORMAL, text_string(&text));
    VEC_FREE(text);
}

static Label variance_label(const Distribution *distribution)
{
    long double variance = distribution->variance;
    if (distribution->kind != KIND_DURATION)
        return real_label((double)variance);
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; variance >= 1e4L && unit + 1 < COUNT_OF(units); unit++)
        variance /= 1e6L;
    Label label = {"-"};
    if (!isnan(variance))
        snprintf(label.text, sizeof label.text, variance >= 100 ? "%.0Lf %s%s" : "%.3Lg %s%s", variance,
                 units[unit], glyph(GLYPH_SQUARED));
    return label;
}

int entry_width(Pair pair)
{
    return NAME_WIDTH + VALUE_WIDTH * (pair.lower ? 2 : 1);
}

static void draw_entry(Rect line, int x, Pair pair, size_t entry)
{
    enum { MEAN = 2, VARIANCE = 4 };
    static const char *const names[STATISTIC_ENTRIES] = {"min", "max", "mean", "median", "var", "p99"};
    static const unsigned percents[STATISTIC_ENTRIES] = {0, 100, 0, 50, 0, 99};
    bool named = entry < STATISTIC_ENTRIES;
    unsigned percent = named ? percents[entry] : (unsigned)(entry - STATISTIC_ENTRIES + 1) * 5;
    int after = named ? draw_text(line, x + 1, ink(INK_DIM), names[entry])
                      : draw_format(line, x + 1, ink(INK_DIM), "%3upc", percent);
    const Distribution *const both[] = {pair.upper, pair.lower};
    for (int i = 0; i < (pair.lower ? 2 : 1); i++) {
        Label value = entry == MEAN       ? value_label(both[i]->kind, both[i]->mean)
                      : entry == VARIANCE ? variance_label(both[i])
                                          : percentile_label(both[i], percent);
        after = draw_fitted(line, after, after - (x + NAME_WIDTH + (i + 1) * VALUE_WIDTH),
                            ink(i ? INK_OVERLAY : INK_DEFAULT), value.text);
    }
}

void draw_entries(Rect area, Pair pair, size_t rows, size_t top)
{
    for (size_t entry = 0; area.height && entry < ENTRY_COUNT; entry++)
        draw_entry(rect_row(area, (int)(entry % rows) - (int)top), (int)(entry / rows) * entry_width(pair),
                   pair, entry);
}
