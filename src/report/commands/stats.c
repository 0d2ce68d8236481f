/* Statistics in the layouts of nvgpu's software profiler, and as CSV and JSON. The arithmetic is our own. */
#include "gpugantt/report/reports.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <inttypes.h>

enum { HISTOGRAM_BUCKETS = 16, HISTOGRAM_WIDTH = 40, PERCENTILE_STEP = 5, LABEL_WIDTH = 6, CELL_WIDTH = 16 };

typedef struct {
    const char *name;
    Int64Vec rows; /* in the order of the samples; UNKNOWN where one lacks this measure */
    Int64Vec sorted;
} Series;

/* One type of row, or one profile. */
typedef struct {
    const char *name;
    size_t samples;
    VEC(Series) series;
} Group;

static void add_series(Group *group, Series series)
{
    VEC_EACH(const int64_t, value, series.rows)
        if (known(*value))
            VEC_PUSH(series.sorted, *value);
    sort_values(series.sorted.items, series.sorted.count);
    if (series.sorted.count)
        VEC_PUSH(group->series, series);
    else
        VEC_FREE(series.rows);
}

static void add_value(Text *out, int64_t value)
{
    if (known(value))
        text_format(out, " %15" PRId64, value);
    else
        text_format(out, " %15s", "-");
}

static void add_name(Text *out, const char *name, int width)
{
    Text clean = {0};
    text_add_clean(&clean, name);
    text_format(out, "%*s", width, text_string(&clean));
    VEC_FREE(clean);
}

static void add_names(Text *out, const Group *group)
{
    VEC_EACH(const Series, series, group->series) {
        text_add_char(out, ' ');
        add_name(out, series->name, 15);
    }
    text_add_char(out, '\n');
}

static void add_percentile_table(Text *out, const Group *group)
{
    text_format(out, "%*s", LABEL_WIDTH, "Perc");
    add_names(out, group);
    text_format(out, "%*s", LABEL_WIDTH, "----");
    text_repeat(out, " ---------------", (int)group->series.count);
    for (unsigned percent = PERCENTILE_STEP; percent <= 100; percent += PERCENTILE_STEP) {
        text_format(out, "\n%3upc ", percent);
        VEC_EACH(const Series, series, group->series)
            add_value(out, sorted_percentile(&series->sorted, percent * PERCENT));
    }
    text_add_char(out, '\n');
}

/* The measures that a terminal has no room for go in further tables. */
static void write_percentiles(Text *out, const Group *group, int width)
{
    size_t beside = width ? (size_t)MAX((width - LABEL_WIDTH) / CELL_WIDTH, 1) : group->series.count;
    text_format(out, "Samples: %zu\n", group->samples);
    for (size_t first = 0; first < group->series.count; first += beside) {
        Group part = {.series = {.items = group->series.items + first,
                                 .count = MIN(beside, group->series.count - first)}};
        text_add(out, first ? "\n" : "");
        add_percentile_table(out, &part);
    }
}

static void write_basic(Text *out, const Group *group)
{
    static const char heading[] = "%-18s %15s %15s %15s %15s %15s\n";
    text_format(out, heading, "SubSample", "Min", "Max", "Mean", "Median", "Sigma^2");
    text_format(out, heading, "---------", "---", "---", "----", "------", "-------");
    VEC_EACH(const Series, series, group->series) {
        const Int64Vec *sorted = &series->sorted;
        add_name(out, series->name, -18);
        add_value(out, sorted_percentile(sorted, 0));
        add_value(out, sorted_percentile(sorted, 100 * PERCENT));
        add_value(out, mean_of(sorted));
        add_value(out, sorted_percentile(sorted, 50 * PERCENT));
        if (sorted->count > 1)
            text_format(out, " %15.0Lf", variance_of(sorted));
        else
            add_value(out, UNKNOWN);
        text_add_char(out, '\n');
    }
    text_format(out, "Number of samples: %zu\n", group->samples);
}

static void write_raw(Output *output, const Group *group)
{
    text_format(&output->text, "max samples: %zu, sample len: %zu\n", group->samples, group->series.count);
    add_names(&output->text, group);
    for (size_t row = 0; row < group->samples && output_drain(output); row++) {
        VEC_EACH(const Series, series, group->series)
            add_value(&output->text, series->rows.items[row]);
        text_add_char(&output->text, '\n');
    }
}

static void write_histogram(Text *out, const Series *series, bool logarithmic)
{
    const Int64Vec *sorted = &series->sorted;
    Buckets buckets = buckets_for(sorted_percentile(sorted, 0), sorted_percentile(sorted, 100 * PERCENT),
                                  HISTOGRAM_BUCKETS, logarithmic);
    size_t fullest = 1;
    for (size_t i = 0; i < buckets.count; i++)
        fullest = MAX(fullest, bucket_size(&buckets, i, sorted));
    add_name(out, series->name, 0);
    text_format(out, ", n=%zu\n", sorted->count);
    for (size_t i = 0; i < buckets.count; i++) {
        size_t size = bucket_size(&buckets, i, sorted);
        int length = (int)(((uint64_t)size * HISTOGRAM_WIDTH + fullest - 1) / fullest);
        text_format(out, "%9s - %-8s %8zu%s", duration_label(buckets.edges[i]).text,
                    duration_label(buckets.edges[i + 1]).text, size, size ? " " : "");
        text_repeat(out, "#", length);
        text_add(out, percentiles_in_bucket(&buckets, i, sorted).text);
        text_add_char(out, '\n');
    }
}

static const uint32_t recorded_percents[] = {5,  10, 15, 20, 25, 30, 35, 40, 45, 50, 55,
                                             60, 65, 70, 75, 80, 85, 90, 95, 99, 100};

#define P(percent)                                                                                           \
    {                                                                                                        \
        "p" #percent "_ns", NULL                                                                             \
    }
static const Heading record_headings[] = {{"type", NULL},
                                          {"measure", NULL},
                                          {"n", NULL},
                                          {"min_ns", NULL},
                                          {"max_ns", NULL},
                                          {"mean_ns", NULL},
                                          {"variance_ns2", NULL},
                                          P(5),
                                          P(10),
                                          P(15),
                                          P(20),
                                          P(25),
                                          P(30),
                                          P(35),
                                          P(40),
                                          P(45),
                                          P(50),
                                          P(55),
                                          P(60),
                                          P(65),
                                          P(70),
                                          P(75),
                                          P(80),
                                          P(85),
                                          P(90),
                                          P(95),
                                          P(99),
                                          P(100)};

typedef struct {
    Output *output;
    StatsOptions options;
    Json json;
    size_t written;
} Writer;

static void write_record(Writer *writer, const Group *group, const Series *series)
{
    enum { WIDTH = COUNT_OF(record_headings), FIRST_PERCENTILE = WIDTH - COUNT_OF(recorded_percents) };
    const Int64Vec *sorted = &series->sorted;
    Text variance = {0};
    text_format(&variance, "%.0Lf", variance_of(sorted));
    Cell cells[WIDTH] = {TEXT_CELL(group->name),
                         TEXT_CELL(series->name),
                         COUNT_CELL(sorted->count),
                         DURATION_CELL(sorted_percentile(sorted, 0)),
                         DURATION_CELL(sorted_percentile(sorted, 100 * PERCENT)),
                         DURATION_CELL(mean_of(sorted)),
                         NUMERAL_CELL(sorted->count > 1 ? text_string(&variance) : NULL)};
    for (size_t i = 0; i < COUNT_OF(recorded_percents); i++)
        cells[FIRST_PERCENTILE + i] =
            DURATION_CELL(sorted_percentile(sorted, recorded_percents[i] * PERCENT));
    if (writer->options.format == STATS_JSON)
        cells_as_json(&writer->json, record_headings, cells, WIDTH);
    else
        cells_as_csv(&writer->output->text, record_headings, cells, WIDTH);
    VEC_FREE(variance);
}

static void write_group(Writer *writer, Group *group)
{
    StatsOptions options = writer->options;
    Text *out = &writer->output->text;
    if (options.format == STATS_TEXT && group->series.count) {
        text_add(out, writer->written ? "\n== " : "== ");
        add_name(out, group->name, 0);
        text_add(out, options.table == TABLE_HISTOGRAM ? " ==\n" : " (ns) ==\n");
        if (options.table == TABLE_PERCENTILES)
            write_percentiles(out, group, options.width);
        else if (options.table == TABLE_BASIC)
            write_basic(out, group);
        else if (options.table == TABLE_RAW)
            write_raw(writer->output, group);
    }
    VEC_EACH(Series, series, group->series) {
        if (options.format != STATS_TEXT)
            write_record(writer, group, series);
        else if (options.table == TABLE_HISTOGRAM)
            write_histogram(out, series, options.logarithmic);
        writer->written++;
        VEC_FREE(series->rows);
        VEC_FREE(series->sorted);
    }
    VEC_FREE(group->series);
    output_drain(writer->output);
}

static Group group_of_rows(Rows rows, const TypeGroups *groups, uint32_t type, const char *wanted)
{
    Group group = {.name = rows.kind->type_name(rows.analysis, type),
                   .samples = groups->starts[type + 1] - groups->starts[type]};
    for (size_t i = 0; i < rows.kind->measure_count; i++) {
        ColumnIndex measure = rows.kind->measures[i];
        Series series = {.name = rows.kind->columns[measure].name};
        if (wanted ? strcmp(wanted, series.name) != 0 && strcmp(wanted, "all") != 0
                   : i >= rows.kind->basic_measure_count)
            continue;
        for (size_t row = 0; row < group.samples; row++)
            VEC_PUSH(series.rows, row_value(rows, groups->rows[groups->starts[type] + row], measure));
        add_series(&group, series);
    }
    return group;
}

static Group group_of_profile(const Profile *profile, StatsOptions options)
{
    Group group = {.name = profile->name, .samples = profile->samples.count / profile->checkpoints.count};
    for (size_t i = 0; i < profile->checkpoints.count; i++) {
        Series series = {.name = profile->checkpoints.items[i]};
        if (options.measure && strcmp(options.measure, series.name) != 0 &&
            strcmp(options.measure, "all") != 0)
            continue;
        for (size_t row = 0; row < group.samples; row++)
            VEC_PUSH(series.rows, profile_value(profile, row, i, options.per_stage));
        add_series(&group, series);
    }
    return group;
}

size_t write_stats(Output *output, const Selection *selection, StatsOptions options)
{
    const Trace *trace = selection->analysis->trace;
    Writer writer = {output, options, {.out = &output->text}, 0};
    if (options.format == STATS_CSV)
        headings_as_csv(&output->text, record_headings, COUNT_OF(record_headings));
    if (options.format == STATS_JSON) {
        json_open_object(&writer.json, NULL);
        json_open_array(&writer.json, "stats");
    }
    Rows rows = rows_of(selection);
    TypeGroups groups = group_by_type(rows, &selection->chosen);
    for (uint32_t type = 0; type < rows.kind->type_count(rows.analysis); type++) {
        Group group = group_of_rows(rows, &groups, type, options.measure);
        write_group(&writer, &group);
    }
    type_groups_free(&groups);
    for (size_t i = 0; rows.kind == &job_kind && i < trace->profiles.count; i++) {
        Group group = group_of_profile(&trace->profiles.items[i], options);
        write_group(&writer, &group);
    }
    if (options.format == STATS_JSON) {
        json_close_array(&writer.json);
        json_close_object(&writer.json);
    }
    return writer.written;
}
