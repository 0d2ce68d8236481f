/* Statistics in the layouts of nvgpu's software profiler, and as CSV and JSON. The arithmetic is our own. */
#include "gpugantt/report/reports.h"

#include "gpugantt/analysis/buckets.h"
#include "gpugantt/base/sort.h"

#include <inttypes.h>
#include <math.h>

enum { HISTOGRAM_BUCKETS = 16, HISTOGRAM_WIDTH = 40, PERCENTILE_STEP = 5, LABEL_WIDTH = 6, CELL_WIDTH = 16 };

typedef struct {
    const char *name;
    ColumnKind kind;
    Int64Vec rows; /* in the order of the samples; UNKNOWN where one lacks this measure */
    Int64Vec sorted;
} Series;

/* The rows of one type or with the same keys, or one profile. */
typedef struct {
    const char *name;
    Cell keys[MOST_GROUP_KEYS];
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

static void add_value(Text *out, ColumnKind kind, int64_t value)
{
    if (!known(value))
        text_format(out, " %15s", "-");
    else if (kind == KIND_REAL)
        text_format(out, " %15.9g", real_of_key(value));
    else
        text_format(out, " %15" PRId64, value);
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
            add_value(out, series->kind, sorted_percentile(&series->sorted, percent * PERCENT));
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
        add_value(out, series->kind, sorted_percentile(sorted, 0));
        add_value(out, series->kind, sorted_percentile(sorted, 100 * PERCENT));
        add_value(out, series->kind, mean_of_kind(series->kind, sorted));
        add_value(out, series->kind, sorted_percentile(sorted, 50 * PERCENT));
        if (sorted->count > 1)
            text_format(out, series->kind == KIND_REAL ? " %15.9Lg" : " %15.0Lf",
                        variance_of_kind(series->kind, sorted));
        else
            add_value(out, series->kind, UNKNOWN);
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
            add_value(&output->text, series->kind, series->rows.items[row]);
        text_add_char(&output->text, '\n');
    }
}

static void write_histogram(Text *out, const Series *series, bool logarithmic)
{
    const Int64Vec *sorted = &series->sorted;
    Buckets buckets = buckets_for(series->kind, sorted, NULL, HISTOGRAM_BUCKETS,
                                  logarithmic ? SCALE_LOGARITHMIC : SCALE_AUTOMATIC);
    size_t fullest = 1;
    for (size_t i = 0; i < buckets.count; i++)
        fullest = MAX(fullest, bucket_size(&buckets, i, sorted));
    add_name(out, series->name, 0);
    text_format(out, ", n=%zu%s\n", sorted->count, buckets.is_logarithmic ? ", log" : "");
    for (size_t i = 0; i < buckets.count; i++) {
        size_t size = bucket_size(&buckets, i, sorted);
        int length = (int)(((uint64_t)size * HISTOGRAM_WIDTH + fullest - 1) / fullest);
        bool is_low = i == 0 && buckets.has_low_rest;
        bool is_high = i + 1 == buckets.count && buckets.tail;
        text_format(out, "%9s - %-8s %8zu%s",
                    (is_low ? value_label : edge_label)(series->kind, buckets.edges[i]).text,
                    (is_high ? value_label : edge_label)(series->kind, buckets.edges[i + 1]).text, size,
                    size ? " " : "");
        text_repeat(out, "#", length);
        text_add(out, percentiles_in_bucket(&buckets, i, sorted).text);
        text_add_char(out, '\n');
    }
}

static const uint32_t recorded_percents[] = {5,  10, 15, 20, 25, 30, 35, 40, 45, 50, 55,
                                             60, 65, 70, 75, 80, 85, 90, 95, 99, 100};

enum {
    STATISTIC_COLUMNS = 6,
    MOST_RECORD_COLUMNS = MOST_GROUP_KEYS + STATISTIC_COLUMNS + COUNT_OF(recorded_percents)
};

typedef struct {
    Output *output;
    StatsOptions options;
    Json json;
    size_t written;
    size_t keys; /* that lead a record */
    Heading headings[MOST_RECORD_COLUMNS];
    size_t width;
} Writer;

/* Where the main measure is no time, as with counters, the columns have no unit. */
static void name_columns(Writer *writer, Rows rows)
{
    StringPool *strings = rows.analysis->trace->strings;
    const Grouping *grouping = &writer->options.grouping;
    bool is_time =
        rows.kind->main_measure != NONE && rows.kind->columns[rows.kind->main_measure].kind == KIND_DURATION;
    const char *unit = is_time ? "_ns" : "";
    Heading *next = writer->headings;
    for (size_t i = 0; i < writer->keys; i++)
        next++->key = grouping->count ? group_key_heading(rows, grouping->keys[i]).key : "type";
    next++->key = "measure";
    next++->key = "n";
    next++->key = intern_format(strings, "min%s", unit);
    next++->key = intern_format(strings, "max%s", unit);
    next++->key = intern_format(strings, "mean%s", unit);
    next++->key = is_time ? "variance_ns2" : "variance";
    for (size_t i = 0; i < COUNT_OF(recorded_percents); i++)
        next++->key = intern_format(strings, "p%u%s", (unsigned)recorded_percents[i], unit);
    writer->width = (size_t)(next - writer->headings);
}

static void write_record(Writer *writer, const Group *group, const Series *series)
{
    const Int64Vec *sorted = &series->sorted;
    ColumnKind kind = series->kind;
    long double spread = variance_of_kind(kind, sorted);
    Text variance = {0};
    text_format(&variance, kind == KIND_REAL ? "%.9Lg" : "%.0Lf", spread);
    Cell cells[MOST_RECORD_COLUMNS];
    memcpy(cells, group->keys, writer->keys * sizeof *cells);
    Cell *next = cells + writer->keys;
    *next++ = TEXT_CELL(series->name);
    *next++ = COUNT_CELL(sorted->count);
    *next++ = value_cell(kind, sorted_percentile(sorted, 0));
    *next++ = value_cell(kind, sorted_percentile(sorted, 100 * PERCENT));
    *next++ = value_cell(kind, mean_of_kind(kind, sorted));
    *next++ = NUMERAL_CELL(isfinite(spread) ? text_string(&variance) : NULL);
    for (size_t i = 0; i < COUNT_OF(recorded_percents); i++)
        *next++ = value_cell(kind, sorted_percentile(sorted, recorded_percents[i] * PERCENT));
    if (writer->options.format == STATS_JSON)
        cells_as_json(&writer->json, writer->headings, cells, writer->width);
    else
        cells_as_csv(&writer->output->text, writer->headings, cells, writer->width);
    VEC_FREE(variance);
}

static void write_group(Writer *writer, Group *group)
{
    StatsOptions options = writer->options;
    Text *out = &writer->output->text;
    if (options.format == STATS_TEXT && group->series.count) {
        text_add(out, writer->written ? "\n== " : "== ");
        add_name(out, group->name, 0);
        text_add(out, options.table == TABLE_HISTOGRAM || group->series.items[0].kind != KIND_DURATION
                          ? " ==\n"
                          : " (ns) ==\n");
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

bool stats_show_measure(const RowSchema *kind, size_t place, const char *wanted)
{
    return wanted
               ? strcmp(wanted, kind->columns[kind->measures[place]].name) == 0 || strcmp(wanted, "all") == 0
               : place < kind->basic_measure_count;
}

static void write_rows(Writer *writer, Rows rows, IndexVec members, Group *group)
{
    group->samples = members.count;
    for (size_t i = 0; i < rows.kind->measure_count && members.count; i++) {
        ColumnIndex measure = rows.kind->measures[i];
        Series series = {rows.kind->columns[measure].name, .kind = rows.kind->columns[measure].kind};
        if (!stats_show_measure(rows.kind, i, writer->options.measure))
            continue;
        VEC_COVER(series.rows, members.count - 1);
        rows_read(rows, FACET_VALUE, measure, members.items, members.count, series.rows.items);
        add_series(group, series);
    }
    write_group(writer, group);
}

static void write_by_type(Writer *writer, const Selection *selection)
{
    Rows rows = rows_of(selection);
    TypeGroups groups = group_by_type(rows, &selection->chosen);
    for (uint32_t type = 0; type < rows.kind->type_count(rows.analysis); type++) {
        const char *name = rows.kind->type_name(rows.analysis, type);
        write_rows(
            writer, rows,
            (IndexVec){groups.rows + groups.starts[type], groups.starts[type + 1] - groups.starts[type], 0},
            &(Group){name, .keys = {TEXT_CELL(name)}});
    }
    type_groups_free(&groups);
}

static void write_by_keys(Writer *writer, const Selection *selection)
{
    Rows rows = rows_of(selection);
    const Grouping *grouping = &writer->options.grouping;
    Groups groups = group_rows(rows, &selection->chosen, grouping);
    Text name = {0};
    for (uint32_t i = 0; i < groups.count; i++) {
        IndexVec members = group_members(&groups, i);
        name.count = 0;
        add_group_label(&name, rows, grouping, members.items[0]);
        Group group = {.name = text_string(&name)};
        for (size_t key = 0; key < grouping->count; key++)
            group.keys[key] = group_key_cell(rows, grouping->keys[key], members.items[0]);
        write_rows(writer, rows, members, &group);
    }
    VEC_FREE(name);
    groups_free(&groups);
}

static Group group_of_profile(const Profile *profile, StatsOptions options)
{
    Group group = {profile->name,
                   {TEXT_CELL(profile->name)},
                   .samples = profile->samples.count / profile->checkpoints.count};
    for (size_t i = 0; i < profile->checkpoints.count; i++) {
        Series series = {profile->checkpoints.items[i], .kind = KIND_DURATION};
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
    Writer writer = {output, options, {.out = &output->text}, .keys = MAX(options.grouping.count, 1)};
    name_columns(&writer, rows_of(selection));
    if (options.format == STATS_CSV)
        headings_as_csv(&output->text, writer.headings, writer.width);
    if (options.format == STATS_JSON) {
        json_open_object(&writer.json, NULL);
        json_open_array(&writer.json, "stats");
    }
    (options.grouping.count ? write_by_keys : write_by_type)(&writer, selection);
    for (size_t i = 0; selection->kind == &job_kind && !options.grouping.count && i < trace->profiles.count;
         i++) {
        Group group = group_of_profile(&trace->profiles.items[i], options);
        write_group(&writer, &group);
    }
    if (options.format == STATS_JSON) {
        json_close_array(&writer.json);
        json_close_object(&writer.json);
    }
    return writer.written;
}
