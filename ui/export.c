/* Taking things out of the view: to a file, to the clipboard, or as a command line. */
#include "app.h"

#include <sys/stat.h>

/* Terminals drop longer OSC 52 sequences, some without a word. */
enum { MOST_COPIED_BYTES = 72 << 10 };

size_t export_count(App *app)
{
    table_refresh(app);
    return app->marked_count ? app->marked_count : app->table.jobs.count;
}

/* In the order of their ids, as the jobs command writes them. */
static IndexVec jobs_to_export(App *app)
{
    IndexVec jobs = {0};
    table_refresh(app);
    for (uint32_t job = 0; app->marked_count && job < app->trace->jobs.count; job++)
        if (app->marked.items[job])
            VEC_PUSH(jobs, job);
    for (size_t i = 0; !app->marked_count && i < app->table.jobs.count; i++)
        VEC_PUSH(jobs, app->table.jobs.items[i]);
    sort_jobs(app->analysis, jobs.items, jobs.count, COLUMN_ID, false);
    return jobs;
}

static void write_file(App *app, const char *path)
{
    const Inputs *inputs = app->inputs;
    VEC(const char *) protected = {0};
    for (size_t i = 0; i < inputs->path_count; i++)
        VEC_PUSH(protected, inputs->paths[i]);
    if (inputs->baseline_path)
        VEC_PUSH(protected, inputs->baseline_path);
    Output output;
    Error error;
    bool written = output_to_file(&output, path, protected.items, protected.count, &error);
    VEC_FREE(protected);
    if (written) {
        const char *extension = strrchr(path, '.');
        bool json = extension && strcasecmp(extension, ".json") == 0;
        IndexVec jobs = jobs_to_export(app);
        size_t rows =
            json ? write_trace_events(&output, app->trace, &jobs) : write_jobs(&output, app->analysis, &jobs);
        VEC_FREE(jobs);
        written = output_finish(&output, &error);
        say(app, "Wrote %s %s%s to %s.", count_label(rows).text, json ? "job" : "row", plural(rows), path);
    }
    if (!written)
        say_error(app, "%s", error.message);
}

void export_to(App *app, const char *name, bool may_replace)
{
    const char *home = starts_with(name, "~/") ? getenv("HOME") : NULL;
    Text path = {0};
    text_format(&path, "%s%s", home ? home : "", name + (home != NULL));
    struct stat status;
    bool exists = lstat(text_string(&path), &status) == 0 && !S_ISDIR(status.st_mode);
    if (exists && !may_replace)
        prompt_open(app, PROMPT_REPLACE, path.items);
    else
        write_file(app, path.items);
    VEC_FREE(path);
}

static void send_text(App *app, Text *text, const char *what)
{
    if (text->count > MOST_COPIED_BYTES) {
        say_error(app,
                  "That is too much for a terminal's clipboard. Narrow the filter, or e saves it to a file.");
    } else {
        terminal_copy((Span){text_string(text), text->count});
        say(app, "Sent %s to the terminal's clipboard (tmux needs set-clipboard on). e saves jobs to a file.",
            what);
    }
    VEC_FREE(*text);
}

void copy_job(App *app)
{
    if (app->job == NONE)
        return;
    Output output = output_to_descriptor(-1, "");
    write_jobs(&output, app->analysis, &(IndexVec){&app->job, 1, 1});
    send_text(app, &output.text, "the job as CSV");
}

void copy_all(App *app)
{
    enum { LEAST_ROW_BYTES = 32 };
    Output output = output_to_descriptor(-1, "");
    bool is_report = app->focus == PANE_REPORT || app->focus == PANE_DETAILS;
    if (is_report) {
        VEC_EACH(const Line, line, (app->focus == PANE_REPORT ? &app->report : &app->details)->layout.lines)
            text_format(&output.text, "%s\n", line->text);
    } else if (app->focus == PANE_EVENTS) {
        size_t shown = app->events.scroll.top + (size_t)app->layout.panes[PANE_EVENTS].height;
        for (size_t i = app->events.scroll.top; i < MIN(shown, app->events.lines.count); i++) {
            text_add_clean(&output.text, app->events.lines.items[i].text);
            text_add_char(&output.text, '\n');
        }
    } else if (app->focus == PANE_HISTOGRAM) {
        write_stats(
            &output, &app->selection,
            (StatsOptions){.measure = histogram_measure_name(app), .per_stage = app->histogram.per_stage});
    } else {
        IndexVec jobs = jobs_to_export(app);
        jobs.count = MIN(jobs.count, MOST_COPIED_BYTES / LEAST_ROW_BYTES + 1);
        write_jobs(&output, app->analysis, &jobs);
        VEC_FREE(jobs);
    }
    send_text(app, &output.text, app->focus <= PANE_TABLE ? "the table as CSV" : "this view");
}

static void add_option(Text *out, const char *name, const char *value)
{
    text_add_argument(out, name);
    if (value)
        text_add_argument(out, value);
}

/* Exact, and no longer than it needs to be. */
static void add_seconds(Text *out, Nanos time)
{
    text_add(out, seconds_label(time, 9).text);
    while (VEC_LAST(*out) == '0')
        out->count--;
    out->count -= VEC_LAST(*out) == '.';
    text_add_char(out, 's');
}

static void add_time_option(Text *out, const char *name, Nanos time)
{
    text_format(out, " %s ", name);
    add_seconds(out, time);
}

void describe_command_line(App *app, Text *out)
{
    const Inputs *inputs = app->inputs;
    Nanos origin = app->trace->span.begin;
    Interval range = app->selection.range;
    text_add(out, "gpugantt");
    for (size_t i = 0; i < inputs->path_count; i++)
        text_add_argument(out, inputs->paths[i]);
    if (inputs->baseline_path)
        add_option(out, "--baseline", inputs->baseline_path);
    if (app->filter.count)
        add_option(out, "--filter", text_string(&app->filter));
    if (app->marker.count)
        add_option(out, "--marker", text_string(&app->marker));
    if (range.begin > ALL_TIME.begin)
        add_time_option(out, "--from", range.begin - origin);
    if (range.end < ALL_TIME.end)
        add_time_option(out, "--to", range.end - origin);
    if (app->job != NONE) {
        text_format(out, " --job %lu", (unsigned long)app->job + 1);
        add_time_option(out, "--zoom", timeline_visible(&app->timeline).begin - origin);
        text_add_char(out, ',');
        add_seconds(out, timeline_visible(&app->timeline).end - origin);
    }
    add_option(out, "--measure", histogram_measure_name(app));
    if (app->table.sort != COLUMN_ID || app->table.descending)
        text_format(out, " --sort %s%s", app->table.descending ? "-" : "", columns[app->table.sort].name);
    text_format(out, "%s%s%s%s", app->table.flat ? " --flat" : "",
                app->timeline.by_context ? " --by-context" : "", app->histogram.logarithmic ? " --log" : "",
                app->histogram.per_stage ? " --stages" : "");
    if (known(inputs->load.clock_offset))
        add_time_option(out, "--clock-offset", inputs->load.clock_offset);
    if (inputs->load.capture.clock_rate)
        text_format(out, " --clock-rate %llu", (unsigned long long)inputs->load.capture.clock_rate);
}
