#include "distribution.h"

#include "gpugantt/base/sort.h"

#include <math.h>
#include <stdio.h>

enum { EDGE_WIDTH = 8, STATISTIC_ENTRIES = 6 }; /* the other entries are every fifth percentile */

void distribution_settle(Distribution *distribution)
{
    sort_values(distribution->values.items, distribution->values.count);
    sort_values(distribution->old_values.items, distribution->old_values.count);
    distribution->mean = mean_of(&distribution->values);
    distribution->variance = variance_of(&distribution->values);
    distribution->is_ready = true;
}

void distribution_free(Distribution *distribution)
{
    VEC_FREE(distribution->values);
    VEC_FREE(distribution->old_values);
}

static double share_in(const Buckets *buckets, size_t bucket, const Int64Vec *values)
{
    return values->count ? (double)bucket_size(buckets, bucket, values) / (double)values->count : 0;
}

static void draw_bucket(Rect line, const Distribution *distribution, const Buckets *buckets, size_t bucket,
                        double fullest, BarCursor cursor)
{
    bool is_cursor = bucket == cursor.bucket;
    Label marks = percentiles_in_bucket(buckets, bucket, &distribution->values);
    /* Marks that share a bucket always include the middle one, so its bucket needs the most room. */
    size_t most_marked = bucket_of(buckets, sorted_percentile(&distribution->values, 95 * PERCENT));
    int after = (int)(strlen(count_label(distribution->values.count).text) +
                      strlen(percentiles_in_bucket(buckets, most_marked, &distribution->values).text));
    int room = MAX(line.width - EDGE_WIDTH - 2 - after, 1);
    int eighths =
        (int)ceil(share_in(buckets, bucket, &distribution->values) / fullest * room * EIGHTHS - 1e-9);
    Ink colour = is_cursor ? cursor.ink : INK_ACCENT;
    attr_t style = ink(colour);
    int start = 1 + draw_fitted(line, 0, -EDGE_WIDTH, is_cursor ? cursor.edge_style : A_NORMAL,
                                duration_label(buckets->edges[bucket]).text);
    int x = draw_repeated(line, start, eighths / EIGHTHS, style, glyph_wide(EIGHTHS));
    x = eighths % EIGHTHS ? draw_text(line, x, style, glyph_wide(eighths % EIGHTHS)) : x;
    double old_share = share_in(buckets, bucket, &distribution->old_values);
    if (old_share > 0) {
        int old_x = start + MIN((int)(old_share / fullest * room), room - 1);
        x = MAX(x, draw_text(line, old_x, old_x < x ? label_on(colour) : A_BOLD, glyph(GLYPH_INSTANT)));
    }
    if (eighths)
        x = draw_format(line, x, ink(INK_DIM), " %s",
                        count_label(bucket_size(buckets, bucket, &distribution->values)).text);
    draw_text(line, MAX(x, line.width - (int)strlen(marks.text)), A_BOLD, marks.text);
}

void draw_buckets(Rect area, const Distribution *distribution, const Buckets *buckets, BarCursor cursor)
{
    double fullest = 0;
    for (size_t i = 0; i < buckets->count; i++)
        fullest = fmax(fullest, fmax(share_in(buckets, i, &distribution->values),
                                     share_in(buckets, i, &distribution->old_values)));
    for (size_t i = 0; area.height && i < buckets->count; i++)
        draw_bucket(rect_row(area, (int)i), distribution, buckets, i, fullest, cursor);
}

static Label variance_label(long double variance)
{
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

static void draw_entry(Rect line, int x, const Distribution *distribution, size_t entry)
{
    static const char *const names[STATISTIC_ENTRIES] = {"min", "max", "mean", "median", "var", "99pc"};
    static const unsigned percents[STATISTIC_ENTRIES] = {0, 100, 0, 50, 0, 99};
    bool named = entry < STATISTIC_ENTRIES;
    unsigned percent = named ? percents[entry] : (unsigned)(entry - STATISTIC_ENTRIES + 1) * 5;
    Label value = duration_label(entry == 2 ? distribution->mean
                                            : sorted_percentile(&distribution->values, percent * PERCENT));
    int after = named ? draw_text(line, x + 1, ink(INK_DIM), names[entry])
                      : draw_format(line, x + 1, ink(INK_DIM), "%3upc", percent);
    draw_fitted(line, after, -(x + ENTRY_COLUMNS - after), A_NORMAL,
                entry == 4 ? variance_label(distribution->variance).text : value.text);
}

void draw_entries(Rect area, const Distribution *distribution, size_t rows, size_t top)
{
    for (size_t entry = 0; area.height && entry < ENTRY_COUNT; entry++)
        draw_entry(rect_row(area, (int)(entry % rows) - (int)top), (int)(entry / rows) * ENTRY_COLUMNS,
                   distribution, entry);
}
