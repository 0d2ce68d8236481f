#include "commands.h"

#include "command_line.h"
#include "naming.h"
#include "ui/app/export.h"
#include "ui/app/screen.h"
#include "ui/navigate/actions.h"
#include "ui/sources/windows.h"
#include "ui/state/matching.h"
#include "ui/term/terminal.h"

#include "gpugantt/ui/commands.h"

static bool parse_time(const View *view, const char *text, Nanos *time, Error *error)
{
    Nanos length = interval_length(view->window.trace->whole);
    if (!parse_duration(text, SECOND, time) || *time < 0 || *time > length)
        return FAIL(error, "'%s' is not a time within the trace, which lasts %s", text,
                    duration_label(length).text);
    *time += view->window.origin;
    return true;
}

static bool go_to_time(App *app, const char *argument, Error *error)
{
    Nanos time;
    if (!parse_time(&app->view, argument, &time, error))
        return false;
    if (go_to_window_with(app, time))
        view_go_to_time(&app->view, time);
    return true;
}

static bool go_to_job(App *app, const char *argument, Error *error)
{
    size_t count = app->view.window.trace->jobs.count;
    char *end;
    unsigned long long id = strtoull(argument, &end, 10);
    if (*end || id < 1 || id > count)
        return FAIL(error, "there is no job '%s'; the %s has %s", argument,
                    app->view.window.is_part ? "window" : "trace", count_label(count).text);
    view_jump(&app->view, job_item((uint32_t)id - 1));
    return true;
}

/* Nothing stands for ALL_TIME. */
static bool parse_stretch(const View *view, const char *argument, Interval *stretch, Error *error)
{
    size_t length = strcspn(argument, " ,");
    Text from = {0};
    text_append(&from, argument, length);
    *stretch = ALL_TIME;
    bool parsed = !*argument || (parse_time(view, text_string(&from), &stretch->begin, error) &&
                                 parse_time(view, argument + length + strspn(argument + length, " ,"),
                                            &stretch->end, error));
    VEC_FREE(from);
    return parsed && (stretch->end > stretch->begin || FAIL(error, "a range must end after it starts"));
}

static bool set_range(App *app, const char *argument, Error *error)
{
    Interval range;
    return parse_stretch(&app->view, argument, &range, error) && view_set_range(&app->view, range, error);
}

static bool set_window(App *app, const char *argument, Error *error)
{
    Interval window;
    if (!parse_stretch(&app->view, argument, &window, error))
        return false;
    if (go_to_window(app, window))
        app->view.choices.page = interval_length(app->view.window.own);
    return true;
}

static bool export(App *app, const char *argument, Error *error)
{
    if (!*argument)
        return FAIL(error, "export needs a file name");
    export_to(app, argument, false);
    return true;
}

static bool set_measure(App *app, const char *argument, Error *error)
{
    return data_choose(&app->histogram.data, &app->view, argument) ||
           FAIL(error, "there is no measure '%s'; Tab lists them", argument);
}

static bool sort(App *app, const char *argument, Error *error)
{
    bool descending = *argument == '-';
    const char *name = argument + descending;
    ColumnIndex column;
    if (!find_column(listed_rows(&app->view).kind, str_of(name), &column))
        return FAIL(error, "there is no field '%s'; Tab lists them", argument);
    table_sort(&app->table, &app->view, column, descending);
    return true;
}

static bool group(App *app, const char *argument, Error *error)
{
    if (!view_set_grouping(&app->view, argument, error))
        return false;
    app->table.orders[app->view.choices.listed].flat = !*argument && app->view.choices.listed == ITEM_RESULT;
    view_go_home(&app->view);
    return true;
}

static bool set_columns(App *app, const char *argument, Error *error)
{
    view_go_home(&app->view);
    screen_prepare(app);
    return choose_columns(&app->view, &app->table.shown, argument, error);
}

static bool ask(App *app, const char *argument, Error *error)
{
    if (!view_ask(&app->view, argument, error))
        return false;
    app->table.orders[ITEM_RESULT] = (TableOrder){NONE, .flat = true};
    return true;
}

static bool set_size(App *app, const char *argument, Error *error)
{
    enum { MOST_CELLS = 1000 };
    PaneSizes *sizes = &app->view.choices.sizes;
    StrView name = {argument, strcspn(argument, " ")};
    int *size = str_is(name, "timeline")                            ? &sizes->timeline
                : str_is(name, "histogram") || str_is(name, "plot") ? &sizes->side
                : str_is(name, "graph")                             ? &sizes->graph
                                                                    : NULL;
    char *end;
    long cells = strtol(argument + name.length, &end, 10);
    if (!size || end[strspn(end, " ")] || cells < 0 || cells > MOST_CELLS)
        return FAIL(error,
                    "size needs timeline, histogram, plot or graph, and its rows or columns: size graph 4");
    *size = (int)cells;
    return true;
}

static bool show_plot(App *app, const char *argument, Error *error)
{
    (void)argument;
    (void)error;
    if (!app->view.arrangement.has_plot)
        perform(app, ACTION_PLOT);
    return true;
}

static bool set_filter(App *app, const char *argument, Error *error)
{
    return view_set_filter(&app->view, argument, error);
}

static bool choose_frames(View *view, FrameChoices choices, Error *error)
{
    if (!view_choose_frames(view, choices, error))
        return false;
    view_open_report(view, ACTION_FRAMES);
    return true;
}

static bool set_marker(App *app, const char *argument, Error *error)
{
    FrameChoices choices = app->view.choices.frames;
    choices.marker = stable_key(&app->view.choices, argument);
    return choose_frames(&app->view, choices, error);
}

static bool set_target(App *app, const char *argument, Error *error)
{
    FrameChoices choices = app->view.choices.frames;
    choices.target = 0;
    if (*argument && !parse_frame_target(argument, &choices.target))
        return FAIL(error, "a target is a time or a rate, such as 11.1ms or 90Hz");
    return choose_frames(&app->view, choices, error);
}

static bool list(App *app, const char *argument, Error *error)
{
    ItemKind kind;
    if (!parse_listed_kind(argument, &kind, error) || !view_list(&app->view, kind, error))
        return false;
    view_go_home(&app->view);
    return true;
}

static bool select_item(App *app, const char *argument, Error *error)
{
    return select_named(&app->view, argument, error);
}

static bool mark(App *app, const char *argument, Error *error)
{
    return mark_named(&app->view, argument, error);
}

/* A group of the table is named by its key, which starts with its rows' noun. */
static bool set_fold(App *app, const char *argument, Fold fold, Error *error)
{
    Choices *choices = &app->view.choices;
    const char *noun = listed_rows(&app->view).kind->noun;
    if (!starts_with(argument, noun) || argument[strlen(noun)] != ' ')
        return timeline_fold(&app->timeline, &app->view, argument, fold, error);
    fold_group(choices, stable_key(choices, argument), fold == FOLD_SHUT);
    app->view.stamps.bucket++;
    return true;
}

static bool fold(App *app, const char *argument, Error *error)
{
    return set_fold(app, argument, FOLD_SHUT, error);
}

static bool unfold(App *app, const char *argument, Error *error)
{
    return set_fold(app, argument, FOLD_OPEN, error);
}

static bool hide(App *app, const char *argument, Error *error)
{
    if (!*argument)
        perform(app, ACTION_HIDE_LANE);
    return !*argument || timeline_hide(&app->timeline, &app->view, argument, true, error);
}

static bool show(App *app, const char *argument, Error *error)
{
    return timeline_hide(&app->timeline, &app->view, argument, false, error);
}

static bool pin(App *app, const char *argument, Error *error)
{
    return timeline_pin(&app->timeline, &app->view, argument, *argument != '\0', error);
}

static bool find_lane(App *app, const char *argument, Error *error)
{
    return timeline_find(&app->timeline, &app->view, argument, error);
}

static bool show_command_line(App *app, const char *argument, Error *error)
{
    (void)argument;
    if (app->inputs->live)
        return FAIL(error, "live has no file to open again; e saves one");
    Text line = {0};
    describe_command_line(app, &line);
    say(&app->view, "%s", text_string(&line));
    terminal_copy((StrView){line.items, line.count});
    VEC_FREE(line);
    return true;
}

const PromptCommand prompt_commands[] = {
    {"goto", "TIME", "go to a time from the start: 1.5s, 200ms", go_to_time, TAKES_TEXT, 0},
    {"job", "ID", "go to a job; a bare number does the same", go_to_job, TAKES_TEXT, 0},
    {"range", "[FROM TO]", "set the time range, or clear it", set_range, TAKES_TEXT, 0},
    {"filter", "[EXPR]", "set the filter, or clear it", set_filter, TAKES_FIELD, 0},
    {"measure", "NAME", "choose the histogram's measure", set_measure, TAKES_MEASURE, 0},
    {"sort", "[-]FIELD", "sort the table; - for descending", sort, TAKES_FIELD, 0},
    {"marker", "[REGEX]", "frames start at this span or marker; empty: detect", set_marker, TAKES_TEXT, 0},
    {"hide", "[LANES]", "hide lanes: a regex, or a kind such as counters", hide, TAKES_LANES, 0},
    {"show", "[LANES]", "show matching lanes, or all", show, TAKES_LANES, 0},
    {"pin", "[LANES]", "pin matching lanes to the top, or unpin all", pin, TAKES_LANES, 0},
    {"lane", "LANES", "go to the next matching lane, and unfold it", find_lane, TAKES_LANES, 0},
    {"window", "[FROM TO]", "load only this range, or the whole trace", set_window, TAKES_TEXT, 0},
    {"export", "FILE", "export, as e does", export, TAKES_FILE, 0},
    {"cmdline", "", "show and copy the command that opens this screen", show_command_line, TAKES_NOTHING, 0},
    {"reload", "", "reload the files", NULL, TAKES_NOTHING, ACTION_RELOAD},
    {"help", "", "this help", NULL, TAKES_NOTHING, ACTION_HELP},
    {"quit", "", "quit", NULL, TAKES_NOTHING, ACTION_QUIT},
    {"list", "ROWS", "list jobs, frames, spans, threads, stages or counters", list, TAKES_TEXT, 0},
    {"select", "KIND ID", "go to a frame, a span or a thread: frame 7", select_item, TAKES_TEXT, 0},
    {"mark", "KIND ID...", "mark these rows, as m does", mark, TAKES_TEXT, 0},
    {"target", "[RATE]", "set the frame budget: 11.1ms, 90Hz; empty: reset", set_target, TAKES_TEXT, 0},
    {"fold", "[NAME]", "fold matching processes, or all", fold, TAKES_TEXT, 0},
    {"unfold", "[NAME]", "unfold matching processes, or all", unfold, TAKES_TEXT, 0},
    {"sql", "QUERY", "run an SQL query; Tab completes tables and columns", ask, TAKES_QUERY, 0},
    {"group", "[FIELDS]", "group by fields or by time: ctx,1s; empty: reset", group, TAKES_FIELDS, 0},
    {"columns", "[FIELDS]", "set the columns, or +add or -remove; empty: reset", set_columns, TAKES_FIELDS,
     0},
    {"size", "PANE [N]", "resize the timeline, graph, histogram or plot", set_size, TAKES_TEXT, 0},
    {"plot", "", "plot the measure over time", show_plot, TAKES_NOTHING, 0},
    {0},
};

const char *ui_command_name(size_t index)
{
    return prompt_commands[index].name;
}

const PromptCommand *command_of(const char *line)
{
    size_t length = strcspn(line, " ");
    const PromptCommand *found = NULL;
    for (const PromptCommand *command = prompt_commands; command->name; command++)
        if (strncmp(command->name, line, length) == 0 && (!found || !command->name[length]))
            found = command;
    return found;
}

bool run_command(App *app, const char *line, Error *error)
{
    line += strspn(line, " ");
    if (!*line)
        return true;
    if (is_digit(*line))
        return (line[strspn(line, "0123456789")] ? go_to_time : go_to_job)(app, line, error);
    const PromptCommand *command = command_of(line);
    size_t length = strcspn(line, " ");
    if (!command)
        return FAIL(error, "there is no command '%.*s'; Tab lists them", (int)length, line);
    if (command->run)
        return command->run(app, line + length + strspn(line + length, " "), error);
    perform(app, command->action);
    return true;
}
