#include "command_line.h"

#include "naming.h"

#include "gpugantt/analysis/compute.h"

static void add_option(Text *out, const char *name, const char *value)
{
    text_add_argument(out, name);
    if (value)
        text_add_argument(out, value);
}

static void add_time_option(Text *out, const char *name, Nanos time)
{
    text_format(out, " %s ", name);
    add_exact_seconds(out, time);
}

static void add_stretch_option(Text *out, const char *name, Interval stretch, Nanos origin)
{
    add_time_option(out, name, stretch.begin - origin);
    text_add_char(out, ',');
    add_exact_seconds(out, stretch.end - origin);
}

static void add_place(View *view, Text *out)
{
    const Trace *trace = view->window.trace;
    Nanos origin = view->window.origin;
    Interval range = view->choices.range;
    if (view->window.is_part)
        add_stretch_option(out, "--window",
                           (Interval){view->window.own.begin, trace->window.end < ALL_TIME.end
                                                                  ? trace->window.end
                                                                  : trace->whole.end + 1},
                           origin);
    if (range.begin > ALL_TIME.begin)
        add_time_option(out, "--from", range.begin - origin);
    if (range.end < ALL_TIME.end)
        add_time_option(out, "--to", range.end - origin);
    if (view_job(view) != NONE)
        text_format(out, " --job %lu", (unsigned long)view_job(view) + 1);
    if (view->selected.kind == ITEM_FRAME)
        text_format(out, " --frame %lu", (unsigned long)view->selected.index + 1);
    if (view->selected.kind != ITEM_NONE)
        add_stretch_option(out, "--zoom", viewport_visible(&view->choices.viewport), origin);
}

static void add_command(Text *out, const char *command, const char *argument)
{
    Text line = {0};
    text_format(&line, "%s %s", command, argument);
    add_option(out, "--run", text_string(&line));
    VEC_FREE(line);
}

/* Those of the tables that are not listed. Each moves the selection, so they come before it. */
static void add_other_filters(Choices *choices, Text *out)
{
    bool has_any = false;
    for (ItemKind kind = 0; (size_t)kind < LISTED_KINDS; kind++)
        if (kind != choices->listed && kind != ITEM_RESULT && choices->filters[kind].count) {
            add_command(out, "list", schema_of(kind)->noun);
            add_command(out, "filter", text_string(&choices->filters[kind]));
            has_any = true;
        }
    if (has_any && choices->listed != ITEM_RESULT)
        add_command(out, "list", schema_of(choices->listed)->noun);
}

/* Rows have numbers only in their own window, so marks in others are left out. */
static void add_marks(const View *view, Text *out)
{
    Text names = {0};
    for (ItemKind kind = 0; (size_t)kind < LISTED_KINDS; kind++) {
        names.count = 0;
        VEC_EACH(const ItemKey, key, view->choices.marks) {
            Item item = key->kind == kind ? find_item(&view->window, *key) : NO_ITEM;
            if (item.kind != ITEM_NONE)
                add_item_name(view, item, names.count == 0, &names);
        }
        if (names.count)
            add_command(out, "mark", text_string(&names));
    }
    VEC_FREE(names);
}

static void add_lanes(const App *app, Text *out)
{
    const Choices *choices = &app->view.choices;
    VEC_EACH(const Band, band, app->timeline.bands.all)
        if (key_is_in(&choices->hidden_lanes, band->key) || key_is_in(&choices->pinned_lanes, band->key))
            add_command(out, key_is_in(&choices->hidden_lanes, band->key) ? "hide" : "pin", band->key);
    VEC_EACH(const Folder, folder, app->timeline.bands.folders)
        if (folder_fold(&app->view, folder) != FOLD_AS_OPENED)
            add_command(out, folder_fold(&app->view, folder) == FOLD_SHUT ? "fold" : "unfold", folder->key);
    VEC_EACH(const RowGroup, group, app->table.lines.groups)
        if (key_is_in(&choices->folded_groups, group->key))
            add_command(out, group->is_folded ? "fold" : "unfold", group->key);
}

/* A result's rows are there only once its query has run, so what is chosen of them follows that. */
static void add_result(App *app, Text *out)
{
    View *view = &app->view;
    Choices *choices = &view->choices;
    const TableOrder *order = &app->table.orders[ITEM_RESULT];
    add_command(out, "sql", choices->query);
    if (choices->filters[ITEM_RESULT].count)
        add_command(out, "filter", text_string(&choices->filters[ITEM_RESULT]));
    if (choices->groupings[ITEM_RESULT])
        add_command(out, "group", choices->groupings[ITEM_RESULT]);
    if (order->sort != NONE)
        add_command(out, "sort",
                    intern_format(choices->keys, "%s%s", order->descending ? "-" : "",
                                  listed_rows(view).kind->columns[order->sort].name));
    if (listed_measure(view) != NONE)
        add_command(out, "measure", data_measure_name(&app->histogram.data, view));
}

static void add_panes(App *app, Text *out)
{
    View *view = &app->view;
    PaneSizes sizes = view->choices.sizes;
    const struct {
        const char *name;
        int size;
    } sized[] = {{"timeline", sizes.timeline}, {"histogram", sizes.side}, {"graph", sizes.graph}};
    for (size_t i = 0; i < COUNT_OF(sized); i++)
        if (sized[i].size)
            add_command(out, "size",
                        intern_format(view->choices.keys, "%s %d", sized[i].name, sized[i].size));
    bool starts_grouped = view->choices.listed == ITEM_STAGE ||
                          (view->choices.listed == ITEM_JOB && has_streams(view->window.trace));
    if (starts_grouped && !view_listing(view).grouping)
        add_option(out, "--run", "group");
    if (view->arrangement.has_plot)
        add_option(out, "--run", "plot");
    Text names = {0};
    add_chosen_columns(view, &names);
    if (names.count)
        add_command(out, "columns", text_string(&names));
    VEC_FREE(names);
}

/* What has no option of its own. */
static void add_commands(App *app, Text *out)
{
    View *view = &app->view;
    size_t before = out->count;
    add_other_filters(&view->choices, out);
    if (view->choices.listed == ITEM_RESULT)
        add_result(app, out);
    if (view->selected.kind != ITEM_NONE && (view->selected.kind > ITEM_FRAME || out->count > before)) {
        Text name = {0};
        add_item_name(view, view->selected, true, &name);
        add_command(out, "select", text_string(&name));
        VEC_FREE(name);
    }
    add_marks(view, out);
    add_lanes(app, out);
    add_panes(app, out);
}

void describe_command_line(App *app, Text *out)
{
    const Inputs *inputs = app->inputs;
    View *view = &app->view;
    Choices *choices = &view->choices;
    const TableOrder *order = &app->table.orders[choices->listed];
    const RowSchema *kind = listed_rows(view).kind;
    text_add(out, "gpugantt");
    for (size_t i = 0; i < inputs->path_count; i++)
        text_add_argument(out, inputs->paths[i]);
    if (inputs->baseline_path)
        add_option(out, "--baseline", inputs->baseline_path);
    bool has_options = choices->listed != ITEM_RESULT;
    if (has_options && choices->listed != ITEM_JOB)
        text_format(out, " --of %ss", kind->noun);
    if (has_options && choices->groupings[choices->listed])
        add_option(out, "--by", choices->groupings[choices->listed]);
    if (has_options && choices->filters[choices->listed].count)
        add_option(out, "--filter", text_string(&choices->filters[choices->listed]));
    if (*choices->frames.marker)
        add_option(out, "--marker", choices->frames.marker);
    if (*choices->frames.series)
        add_option(out, "--series", choices->frames.series);
    if (choices->frames.target)
        add_time_option(out, "--target", choices->frames.target);
    add_place(view, out);
    if (has_options)
        add_option(out, "--measure", data_measure_name(&app->histogram.data, view));
    if (has_options && table_is_sorted(order, choices->listed))
        text_format(out, " --sort %s%s", order->descending ? "-" : "", kind->columns[order->sort].name);
    text_format(out, "%s%s%s%s", has_options && order->flat ? " --flat" : "",
                choices->by_context ? " --by-context" : "",
                choices->scale == SCALE_LOGARITHMIC ? " --log" : "",
                app->histogram.data.per_stage ? " --stages" : "");
    add_commands(app, out);
    if (known(inputs->load.clock_offset))
        add_time_option(out, "--clock-offset", inputs->load.clock_offset);
    if (inputs->load.capture.clock_rate)
        text_format(out, " --clock-rate %llu", (unsigned long long)inputs->load.capture.clock_rate);
}
