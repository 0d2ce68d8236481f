#include "export.h"

#include "snapshot.h"
#include "ui/state/matching.h"

#include "gpugantt/analysis/cut.h"
#include "gpugantt/report/reports.h"

#include <sys/stat.h>

bool choose_rows(View *view, Chosen *chosen)
{
    Rows rows = listed_rows(view);
    uint32_t count = view->window.marked.count ? rows.kind->count(rows.analysis) : 0;
    *chosen = (Chosen){0};
    for (uint32_t row = 0; row < count; row++)
        if (is_marked(view, (Item){.kind = view->choices.listed, .index = row}))
            VEC_PUSH(chosen->rows, row);
    chosen->are_marked = chosen->rows.count > 0;
    return chosen->are_marked || view_query(view, query_of_table(view), &chosen->rows);
}

/* Of a live input, whose window goes into a .dat whole. */
static bool saves_all(const App *app)
{
    return app->inputs->live && !choices_have_range(&app->view.choices);
}

static void ask_save(App *app)
{
    const LiveInput *live = app->inputs->live;
    StringPool *keys = app->view.choices.keys;
    Label length = duration_label(interval_length(app->view.window.trace->whole));
    prompt_open(
        &app->prompt,
        (Question){PROMPT_EXPORT, intern_format(keys, "Save these %s to: ", length.text),
                   "A .dat name gives them as a trace, .json a trace for Perfetto, and .svg a picture "
                   "of the timeline. Any other gives the table as CSV.",
                   live->file_name(live->context)});
}

static bool exports_events(const View *view)
{
    return view->arrangement.focus == PANE_EVENTS;
}

static bool exports_flames(const View *view)
{
    return view->arrangement.focus == PANE_FLAMES;
}

void ask_export(App *app)
{
    View *view = &app->view;
    if (exports_flames(view)) {
        prompt_open(&app->prompt,
                    (Question){PROMPT_EXPORT, "Export the flame graph to: ",
                               "A .svg name gives a picture, and one such as flames.txt folded stacks.",
                               "flames.svg"});
        return;
    }
    if (saves_all(app) && !exports_events(view)) {
        ask_save(app);
        return;
    }
    if (exports_events(view)) {
        prompt_open(
            &app->prompt,
            (Question){
                PROMPT_EXPORT,
                app->events.search.count ? "Export the matching events to: " : "Export these events to: ",
                "A .dat name gives the range, or else what is in view, as a trace. Any other gives CSV.",
                "events.csv"});
        return;
    }
    const char *noun = row_noun(listed_rows(view).kind);
    Chosen chosen;
    if (!choose_rows(view, &chosen))
        return;
    size_t count = chosen.rows.count;
    VEC_FREE(chosen.rows);
    prompt_open(&app->prompt,
                (Question){PROMPT_EXPORT,
                           intern_format(view->choices.keys, "Export %s %s%s%s to: ", count_label(count).text,
                                         chosen.are_marked ? "marked " : "", noun, plural(count)),
                           "CSV; or by its name .json for Perfetto, .sqlite the tables, .svg the timeline, "
                           "or .dat the range or what is in view as a trace.",
                           intern_format(view->choices.keys, "%ss.csv", noun)});
}

typedef enum { AS_CSV, AS_JSON, AS_CUT, AS_PICTURE, AS_COPY, AS_EVENTS, AS_DATABASE, AS_FLAMES } ExportFormat;

static ExportFormat format_of(const char *path)
{
    static const struct {
        const char *extension;
        ExportFormat format;
    } formats[] = {{".json", AS_JSON}, {".svg", AS_PICTURE}, {".dat", AS_CUT},
                   {".data", AS_CUT},  {".pftrace", AS_CUT}, {".perfetto-trace", AS_CUT}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return formats[i].format;
    return names_sql_database(path) ? AS_DATABASE : AS_CSV;
}

typedef struct {
    const Inputs *inputs;
    const char *path;
    ExportFormat format;
    Rows rows;
    IndexVec indexes;
    bool is_filtered; /* by more than the range */
    Interval range;
    Text picture;
    const Window *window;
    EventFilter events;
    uint32_t job; /* whose events they are; or NONE */

    bool is_written;
    Text outcome;      /* what was written */
    const char *doubt; /* or NULL */
    Error error;
} Exporting;

static bool open_output(Exporting *exporting, Output *output)
{
    const Inputs *inputs = exporting->inputs;
    VEC(const char *) protected = {0};
    for (size_t i = 0; i < inputs->path_count; i++)
        VEC_PUSH(protected, inputs->paths[i]);
    if (inputs->baseline_path)
        VEC_PUSH(protected, inputs->baseline_path);
    bool opened =
        output_to_file(output, exporting->path, protected.items, protected.count, &exporting->error);
    VEC_FREE(protected);
    return opened;
}

static bool output_goes_on(void *task, uint64_t written)
{
    return task_goes_on(task, written, 0);
}

static bool write_cut(Task *task, Exporting *exporting, Output *output)
{
    const Recording *recording = exporting->inputs->recording;
    Nanos origin = trace_origin(&recording->trace);
    LoadOptions options = exporting->inputs->load;
    options.capture.progress = report_to_task;
    options.capture.progress_context = task;
    options.shrink_to_fit = false;
    Cut cut;
    if (!cut_range(recording, exporting->range, &options, output, &cut, &exporting->error))
        return false;
    text_format(&exporting->outcome, "%s-%s s (%s event%s, %s job%s; %s)",
                seconds_label(cut.stretch.begin - origin, 3).text,
                seconds_label(cut.stretch.end - origin, 3).text, count_label(cut.events).text,
                plural(cut.events), count_label(cut.jobs).text, plural(cut.jobs), cut.format);
    exporting->doubt = cut.may_lack ? " Anything that spans its edges may be missing."
                       : cut.times_differ
                           ? " Some jobs' times depend on data that is left out, and will differ in it."
                           : NULL;
    return true;
}

static bool write_event_rows(Task *task, Exporting *exporting, Output *output)
{
    const Window *window = exporting->window;
    JobEvents events = exporting->job == NONE
                           ? (JobEvents){.cursor = events_open(window->recording->capture, exporting->range)}
                           : open_job_events(window, exporting->job, task, &exporting->error);
    bool is_whole = events.cursor != NULL;
    if (is_whole) {
        size_t count = write_events(output, events.cursor, &exporting->events);
        const char *changed = events_changed_file(events.cursor);
        text_format(&exporting->outcome, "%s event%s", count_label(count).text, plural(count));
        is_whole =
            changed ? FAIL(&exporting->error, "%s has changed since it was read. R reads it again.", changed)
                    : pattern_check(exporting->events.pattern, &exporting->error);
        events_close(events.cursor);
    }
    job_events_free(&events);
    return is_whole;
}

static bool database_goes_on(void *task)
{
    return task_goes_on(task, 0, 0);
}

static bool write_database(Task *task, Exporting *exporting, Output *output)
{
    const Window *window = exporting->window;
    text_format(&exporting->outcome, "the tables, with %s job%s,", count_label(exporting->indexes.count).text,
                plural(exporting->indexes.count));
    return sql_export((SqlScope){window->trace, window->frames, .range = exporting->range,
                                 &exporting->indexes, database_goes_on, task},
                      output, &exporting->error);
}

static bool write_copy(Exporting *exporting, Output *output)
{
    const Recording *recording = exporting->inputs->recording;
    const char *format;
    text_format(&exporting->outcome, "%s of events",
                duration_label(interval_length(recording->trace.whole)).text);
    return capture_cut(recording->capture, &(CarriedList){0}, output, &format, &exporting->error);
}

static void write_file(Task *task, void *work)
{
    Exporting *exporting = work;
    Output output;
    if (!open_output(exporting, &output))
        return;
    output.goes_on = output_goes_on;
    output.context = task;
    if (exporting->format == AS_JSON) {
        size_t count = write_export(&output, exporting->rows.analysis, &exporting->indexes, exporting->range,
                                    exporting->is_filtered);
        text_format(&exporting->outcome, "a trace with %s job%s", count_label(count).text, plural(count));
    } else if (exporting->format == AS_CSV) {
        size_t count = write_rows_csv(&output, exporting->rows, &exporting->indexes);
        text_format(&exporting->outcome, "%s row%s", count_label(count).text, plural(count));
    } else if (exporting->format == AS_PICTURE || exporting->format == AS_FLAMES) {
        text_add(&output.text, text_string(&exporting->picture));
        text_add(&exporting->outcome, exporting->format == AS_PICTURE ? "the timeline" : "the flame graph");
    } else if (!(exporting->format == AS_COPY       ? write_copy(exporting, &output)
                 : exporting->format == AS_EVENTS   ? write_event_rows(task, exporting, &output)
                 : exporting->format == AS_DATABASE ? write_database(task, exporting, &output)
                                                    : write_cut(task, exporting, &output))) {
        output_abandon(&output);
        return;
    }
    exporting->is_written = output_finish(&output, &exporting->error);
}

static Interval stretch_to_cut(const View *view)
{
    Interval whole = {view->window.origin, view->window.trace->whole.end + 1};
    return choices_have_range(&view->choices) ? interval_overlap(view->choices.range, whole)
                                              : viewport_visible(&view->choices.viewport);
}

/* False when it was stopped. A trace for Perfetto holds jobs whatever is listed, as the command's does. */
static bool choose_contents(View *view, Exporting *exporting)
{
    const Choices *choices = &view->choices;
    Chosen chosen = {0};
    if (exporting->format == AS_CUT) {
        exporting->range = stretch_to_cut(view);
        return true;
    }
    if (exporting->format == AS_EVENTS) {
        exporting->range = events_range(view);
        exporting->job = job_shown(view);
    }
    if (exporting->format == AS_COPY || exporting->format == AS_EVENTS)
        return true;
    if (exporting->format == AS_DATABASE && !view_find_frames(view, &exporting->error)) {
        say_failure(view, &exporting->error);
        return false;
    }
    if (exporting->format != AS_CSV && choices->listed != ITEM_JOB) {
        VEC_EACH(const uint32_t, job, view_matches(view, ITEM_JOB)->chosen)
            VEC_PUSH(chosen.rows, *job);
    } else if (!choose_rows(view, &chosen)) {
        return false;
    }
    exporting->rows = listed_rows(view);
    exporting->indexes = chosen.rows;
    exporting->range = view_matches(view, ITEM_JOB)->range;
    exporting->is_filtered = chosen.are_marked || view_matches(view, ITEM_JOB)->filtered ||
                             (choices->listed == ITEM_JOB && choices->bucket.active);
    return true;
}

static void export_file(App *app, const char *path)
{
    static const TaskType type = {"Exporting", write_file, NULL};
    View *view = &app->view;
    Exporting exporting = {
        .inputs = app->inputs, .path = path, .format = format_of(path), .window = &view->window};
    if (exporting.format == AS_CSV && exports_events(view))
        exporting.format = AS_EVENTS;
    if (exporting.format == AS_CUT && saves_all(app))
        exporting.format = AS_COPY;
    if (exports_flames(view) && (exporting.format == AS_PICTURE || exporting.format == AS_CSV)) {
        if (!flames_export(&app->flames, view, exporting.format == AS_PICTURE, &exporting.picture))
            return;
        exporting.format = AS_FLAMES;
    } else if (exporting.format == AS_PICTURE ? !take_snapshot(app, &exporting.picture)
                                              : !choose_contents(view, &exporting)) {
        return;
    }
    exporting.events = events_filter(&app->events.search, view);
    if (exporting.format == AS_CSV && exporting.indexes.count == 0)
        say_error(view, "There is no %s to export.", row_noun(exporting.rows.kind));
    else if (!task_run(&view->tasks, &type, &exporting) && !exporting.is_written)
        say(view, "Exporting was stopped, and nothing was written.");
    else if (exporting.is_written)
        say(view, "Wrote %s to %s.%s", text_string(&exporting.outcome), path,
            exporting.doubt ? exporting.doubt : "");
    else
        say_failure(view, &exporting.error);
    event_filter_free(&exporting.events);
    VEC_FREE(exporting.picture);
    VEC_FREE(exporting.outcome);
    VEC_FREE(exporting.indexes);
}

void export_to(App *app, const char *name, bool may_replace)
{
    const char *home = starts_with(name, "~/") ? getenv("HOME") : NULL;
    Text path = {0};
    text_format(&path, "%s%s", home ? home : "", name + (home != NULL));
    struct stat status;
    bool exists = lstat(text_string(&path), &status) == 0 && !S_ISDIR(status.st_mode);
    /* With nobody at its other end, a pipe would hold the screen up for ever. */
    if (stat(path.items, &status) == 0 && S_ISFIFO(status.st_mode))
        say_error(&app->view, "%s: is a pipe; the jobs command can write to one", path.items);
    else if (exists && !may_replace)
        prompt_open(&app->prompt, (Question){PROMPT_REPLACE, "", "", path.items});
    else
        export_file(app, path.items);
    VEC_FREE(path);
}
