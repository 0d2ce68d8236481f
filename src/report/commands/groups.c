/* Groups of rows as one table, to be read down its columns. */
#include "gpugantt/report/reports.h"

Heading group_key_heading(Rows rows, GroupKey key)
{
    if (key.column == NONE)
        return (Heading){"time_ns", "from"};
    Text name = {0};
    add_column_heading(&name, &rows.kind->columns[key.column]);
    Heading heading = {intern(rows.analysis->trace->strings, text_string(&name), name.count),
                       rows.kind->columns[key.column].name};
    VEC_FREE(name);
    return heading;
}

Cell group_key_cell(Rows rows, GroupKey key, uint32_t row)
{
    return key.column == NONE ? INSTANT_CELL(group_start(rows, row, key.step))
                              : row_cell(rows, row, key.column);
}

/* Unasked, it has the first few measures, which fit a terminal. */
static IndexVec choose_measures(const RowSchema *kind, const char *wanted)
{
    enum { MOST_UNASKED = 3 };
    IndexVec chosen = {0};
    for (size_t i = 0; i < kind->measure_count && (wanted || i < MOST_UNASKED); i++)
        if (wanted ? stats_show_measure(kind, i, wanted)
                   : kind->columns[kind->measures[i]].kind == kind->columns[kind->main_measure].kind)
            VEC_PUSH(chosen, kind->measures[i]);
    return chosen;
}

typedef VEC(Heading) Headings;

/* One measure alone has room for more of its figures. */
static Headings list_headings(Rows rows, const Grouping *grouping, const IndexVec *shown)
{
    static const char *const further[] = {"p95", "max", "sum"};
    StringPool *strings = rows.analysis->trace->strings;
    Headings headings = {0};
    for (size_t i = 0; i < grouping->count; i++)
        VEC_PUSH(headings, group_key_heading(rows, grouping->keys[i]));
    VEC_PUSH(headings, (Heading){NULL, intern_format(strings, "%ss", row_noun(rows.kind))});
    VEC_EACH(const uint32_t, measure, *shown) {
        const char *name = rows.kind->columns[*measure].name;
        VEC_PUSH(headings, (Heading){NULL, intern_format(strings, "%s p50", name)});
        if (shown->count == 1)
            VEC_PUSH(headings, (Heading){NULL, further[0]});
        VEC_PUSH(headings, (Heading){NULL, "p99"});
    }
    for (size_t i = 1; shown->count == 1 && i < COUNT_OF(further); i++)
        VEC_PUSH(headings, (Heading){NULL, further[i]});
    return headings;
}

static void add_group(Document *document, Rows rows, const Grouping *grouping, const IndexVec *shown,
                      IndexVec members)
{
    VEC(Cell) cells = {0};
    Int64Vec values = {0};
    for (size_t i = 0; i < grouping->count; i++)
        VEC_PUSH(cells, group_key_cell(rows, grouping->keys[i], members.items[0]));
    VEC_PUSH(cells, COUNT_CELL(members.count));
    VEC_EACH(const uint32_t, measure, *shown) {
        ColumnKind kind = rows.kind->columns[*measure].kind;
        gather(rows, members.items, members.count, *measure, &values);
        Figures figures = figures_of(kind, &values);
        const int64_t all[] = {figures.p50, figures.p95, figures.p99, figures.max, figures.sum};
        for (size_t i = 0; i < COUNT_OF(all); i++)
            if (shown->count == 1 || i == 0 || i == 2)
                VEC_PUSH(cells, value_cell(kind, all[i]));
    }
    document_add_row(document, NO_TARGET, cells.items, cells.count);
    VEC_FREE(values);
    VEC_FREE(cells);
}

size_t write_group_table(Output *output, const Selection *selection, StatsOptions options)
{
    Rows rows = rows_of(selection);
    IndexVec shown = choose_measures(rows.kind, options.measure);
    Headings headings = list_headings(rows, &options.grouping, &shown);
    Groups groups = group_rows(rows, &selection->chosen, &options.grouping);
    size_t count = groups.count;
    Document document = {.trace = rows.analysis->trace};
    document_add_section(&document,
                         (Section){SECTION_TABLE, NULL, "", headings.items, .width = headings.count});
    for (uint32_t i = 0; i < count; i++)
        add_group(&document, rows, &options.grouping, &shown, group_members(&groups, i));
    document_write_text(&document, options.width ? options.width : INT16_MAX, output);
    document_free(&document);
    groups_free(&groups);
    VEC_FREE(headings);
    VEC_FREE(shown);
    return count;
}
