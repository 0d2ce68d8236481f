/* The ':' commands, and completion. */
#include "app.h"

#include <dirent.h>
#include <sys/stat.h>

typedef enum { TAKES_NOTHING, TAKES_TEXT, TAKES_FILE, TAKES_MEASURE, TAKES_FIELD, TAKES_LANES } Argument;

static bool parse_time(const App *app, const char *text, Nanos *time, Error *error)
{
    Nanos length = interval_length(app->trace->span);
    if (!parse_duration(text, SECOND, time) || *time < 0 || *time > length)
        return FAIL(error, "'%s' is not a time within the trace, which lasts %s", text,
                    duration_label(length).text);
    *time += app->trace->span.begin;
    return true;
}

static bool go_to_time(App *app, const char *argument, Error *error)
{
    Nanos time;
    if (!parse_time(app, argument, &time, error))
        return false;
    timeline_reveal(app, app->point = (Interval){time, time});
    return true;
}

static bool go_to_job(App *app, const char *argument, Error *error)
{
    char *end;
    unsigned long long id = strtoull(argument, &end, 10);
    if (*end || id < 1 || id > app->trace->jobs.count)
        return FAIL(error, "there is no job '%s'; the trace has %s", argument,
                    count_label(app->trace->jobs.count).text);
    app_jump(app, (uint32_t)id - 1);
    return true;
}

static bool set_range(App *app, const char *argument, Error *error)
{
    char from[32] = "";
    size_t length = strcspn(argument, " ,");
    memcpy(from, argument, MIN(length, sizeof from - 1));
    Interval range = ALL_TIME;
    if (*argument &&
        !(parse_time(app, from, &range.begin, error) &&
          parse_time(app, argument + length + strspn(argument + length, " ,"), &range.end, error)))
        return false;
    if (range.end <= range.begin)
        return FAIL(error, "a range must end after it starts");
    app_set_range(app, range);
    return true;
}

static bool export(App *app, const char *argument, Error *error)
{
    if (!*argument || export_count(app) == 0)
        return FAIL(error, *argument ? "there is no job to export" : "export needs a file name");
    export_to(app, argument, false);
    return true;
}

static bool set_measure(App *app, const char *argument, Error *error)
{
    return histogram_choose(app, argument) ||
           FAIL(error, "there is no measure '%s'; Tab lists them", argument);
}

static bool sort(App *app, const char *argument, Error *error)
{
    bool descending = *argument == '-';
    Column column;
    if (!column_named((Span){argument + descending, strlen(argument + descending)}, &column))
        return FAIL(error, "there is no field '%s'; Tab lists them", argument);
    table_sort(app, column, descending);
    return true;
}

static bool set_filter(App *app, const char *argument, Error *error)
{
    return app_filter(app, argument, app->selection.range, error);
}

static bool set_marker(App *app, const char *argument, Error *error)
{
    if (!app_set_marker(app, argument, error))
        return false;
    pager_open(app, ACTION_FRAMES);
    return true;
}

static bool hide(App *app, const char *argument, Error *error)
{
    return *argument ? timeline_hide(app, argument, true, error) : timeline_act(app, ACTION_HIDE_LANE);
}

static bool show(App *app, const char *argument, Error *error)
{
    return timeline_hide(app, argument, false, error);
}

static bool show_command_line(App *app, const char *argument, Error *error)
{
    (void)argument;
    (void)error;
    Text line = {0};
    describe_command_line(app, &line);
    say(app, "%s", text_string(&line));
    terminal_copy((Span){line.items, line.count});
    VEC_FREE(line);
    return true;
}

static const struct {
    const char *name, *usage, *purpose;
    bool (*run)(App *app, const char *argument, Error *error);
    Argument argument;
    Action action; /* where there is no function */
} commands[] = {
    {"goto", "TIME", "go to a time from the trace's start: 1.5s, 200ms", go_to_time, TAKES_TEXT, 0},
    {"job", "ID", "go to a job; a bare number does the same", go_to_job, TAKES_TEXT, 0},
    {"range", "[FROM TO]", "set the time range, or drop it", set_range, TAKES_TEXT, 0},
    {"filter", "[EXPR]", "set the filter, or drop it", set_filter, TAKES_FIELD, 0},
    {"measure", "NAME", "choose the histogram's measure", set_measure, TAKES_MEASURE, 0},
    {"sort", "[-]FIELD", "sort the table; - for descending", sort, TAKES_FIELD, 0},
    {"marker", "[REGEX]", "frames start at this marker, or at vblanks", set_marker, TAKES_TEXT, 0},
    {"hide", "[LANES]", "a regex, or vblanks, counters, markers or waits", hide, TAKES_LANES, 0},
    {"show", "[LANES]", "show those lanes again, or all", show, TAKES_LANES, 0},
    {"export", "FILE", "export, as e does", export, TAKES_FILE, 0},
    {"cmdline", "", "show and copy the command that opens this view", show_command_line, TAKES_NOTHING, 0},
    {"reload", "", "read the files again", NULL, TAKES_NOTHING, ACTION_RELOAD},
    {"help", "", "this help", NULL, TAKES_NOTHING, ACTION_HELP},
    {"quit", "", "quit", NULL, TAKES_NOTHING, ACTION_QUIT},
};

void report_commands(Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, ""}};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Commands", headings, 0);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        DOCUMENT_ROW(document, NO_TARGET,
                     TEXT_CELL(DOCUMENT_FORMAT(document, ":%s %s", commands[i].name, commands[i].usage)),
                     TEXT_CELL(commands[i].purpose));
}

/* The first whose name starts with the line's first word; the count when there is none. */
static size_t command_of(const char *line)
{
    size_t index = 0;
    while (index < COUNT_OF(commands) && strncmp(commands[index].name, line, strcspn(line, " ")) != 0)
        index++;
    return index;
}

bool run_command(App *app, const char *line, Error *error)
{
    line += strspn(line, " ");
    if (!*line)
        return true;
    if (is_digit(*line))
        return (line[strspn(line, "0123456789")] ? go_to_time : go_to_job)(app, line, error);
    size_t index = command_of(line);
    size_t length = strcspn(line, " ");
    if (index == COUNT_OF(commands))
        return FAIL(error, "there is no command '%.*s'; Tab lists them", (int)length, line);
    if (commands[index].run)
        return commands[index].run(app, line + length + strspn(line + length, " "), error);
    perform(app, commands[index].action);
    return true;
}

typedef struct {
    const char *typed;
    Text common; /* what all candidates start with */
    Text *choices;
    size_t count;
} Completion;

static void offer(Completion *completion, const char *word, const char *ending)
{
    enum { MOST_LISTED = 40 };
    if (!starts_with(word, completion->typed))
        return;
    if (completion->count++ == 0)
        text_format(&completion->common, "%s%s", word, ending);
    size_t same = 0;
    while (completion->count > 1 && same < completion->common.count &&
           completion->common.items[same] == word[same])
        same++;
    completion->common.count = completion->count > 1 ? same : completion->common.count;
    if (completion->count <= MOST_LISTED)
        text_format(completion->choices, "%s  ", word);
}

static void offer_files(Completion *completion, const char *path)
{
    const char *slash = strrchr(path, '/');
    Text directory = {0};
    text_append(&directory, slash ? path : "./", slash ? (size_t)(slash + 1 - path) : 2);
    completion->typed = slash ? slash + 1 : path;
    DIR *listing = opendir(text_string(&directory));
    for (const struct dirent *entry; listing && (entry = readdir(listing)) != NULL;)
        if (entry->d_name[0] != '.')
            offer(completion, entry->d_name, entry->d_type == DT_DIR ? "/" : "");
    if (listing)
        closedir(listing);
    VEC_FREE(directory);
}

static void offer_arguments(App *app, Completion *completion, Argument argument)
{
    for (Column column = 0; argument == TAKES_FIELD && column < COLUMN_COUNT; column++)
        offer(completion, columns[column].name, "");
    for (size_t i = 0; argument == TAKES_MEASURE && !app_shows_profile(app) && i < MEASURE_COUNT; i++)
        offer(completion, columns[measures[i]].name, "");
    for (size_t i = 0; argument == TAKES_MEASURE && app_shows_profile(app) &&
                       i < app->trace->profiles.items[0].checkpoints.count;
         i++)
        offer(completion, app->trace->profiles.items[0].checkpoints.items[i], "");
    for (LaneKind kind = 0; argument == TAKES_LANES && kind < LANE_KIND_COUNT; kind++)
        offer(completion, lane_kind_names[kind], "");
}

void complete(App *app, PromptKind kind, Text *line, Text *choices)
{
    const char *text = text_string(line);
    const char *first_space = strchr(text, ' ');
    const char *last_space = strrchr(text, ' ');
    Completion completion = {.typed = last_space ? last_space + 1 : text, .choices = choices};
    completion.typed += *completion.typed == '-';
    size_t command = kind == PROMPT_COMMAND && first_space ? command_of(text) : COUNT_OF(commands);
    if (kind == PROMPT_EXPORT || (command < COUNT_OF(commands) && commands[command].argument == TAKES_FILE))
        offer_files(&completion, kind == PROMPT_EXPORT || !first_space ? text : first_space + 1);
    else if (kind == PROMPT_FILTER || command < COUNT_OF(commands))
        offer_arguments(app, &completion, kind == PROMPT_FILTER ? TAKES_FIELD : commands[command].argument);
    for (size_t i = 0; kind == PROMPT_COMMAND && !first_space && i < COUNT_OF(commands); i++)
        offer(&completion, commands[i].name, commands[i].argument == TAKES_NOTHING ? "" : " ");
    if (completion.count) {
        line->count = (size_t)(completion.typed - text);
        text_add(line, text_string(&completion.common));
    }
    choices->count = completion.count > 1 ? choices->count : 0;
    VEC_FREE(completion.common);
}
