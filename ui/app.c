/* The state that all panes share: the trace, the filter, the range and the one selection. */
#include "app.h"

#include "gpugantt/beside.h"
#include "gpugantt/sort.h"

enum { MOST_PROBED_JOBS = 4096, LONGEST_TRAIL = 256 };

static void set_message(App *app, bool is_error, const char *format, va_list arguments) PRINTF_LIKE(3, 0);

static void set_message(App *app, bool is_error, const char *format, va_list arguments)
{
    app->message.count = 0;
    app->message_is_error = is_error;
    text_vformat(&app->message, format, arguments);
}

void say(App *app, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(app, false, format, arguments);
    va_end(arguments);
}

void say_error(App *app, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(app, true, format, arguments);
    va_end(arguments);
}

bool app_has_range(const App *app)
{
    return app->selection.range.begin > ALL_TIME.begin || app->selection.range.end < ALL_TIME.end;
}

bool app_shows_profile(const App *app)
{
    return app->trace->profiles.count && app->trace->jobs.count == 0;
}

Ink ink_of_context(const App *app, uint32_t context)
{
    return (Ink)app->inks.items[context + 1];
}

/* The busiest contexts get the colours that are easiest to tell apart. */
static void assign_inks(App *app)
{
    size_t contexts = app->trace->contexts.count;
    KeyedVec order = {0};
    for (uint32_t i = 0; i <= contexts; i++)
        VEC_PUSH(order, (Keyed){-MAX(app->loads.contexts[i].busy, (int64_t)app->loads.contexts[i].jobs),
                                i < contexts ? i + 1 : 0});
    sort_keyed(order.items, order.count);
    VEC_COVER(app->inks, contexts);
    for (size_t rank = 0; rank < order.count; rank++)
        app->inks.items[order.items[rank].index] = (uint8_t)(INK_FIRST_CONTEXT + rank % CONTEXT_INKS);
    VEC_FREE(order);
}

/* Columns that a driver never fills are not offered. Causes count only where they take time. */
static void find_columns(App *app)
{
    size_t count = app->trace->jobs.count;
    Text text = {0};
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        bool found = false;
        for (size_t job = 0; job < count && !found; job += (count / MOST_PROBED_JOBS) | 1) {
            text.count = 0;
            column_text(app->analysis, (uint32_t)job, column, &text);
            found = text.count && (column < COLUMN_FENCE || strcmp(text_string(&text), "0") != 0);
        }
        app->has_column[column] = found;
    }
    VEC_FREE(text);
}

void app_select(App *app, uint32_t job)
{
    app->job = job;
    app->sentence.count = 0;
    map_free(&app->culprits);
    if (job == NONE)
        return;
    app->point = job_life(&app->trace->jobs.items[job]);
    describe_job(&app->sentence, app->analysis, job);
    Culprits culprits = culprits_of(app->analysis, job);
    VEC_EACH(const Culprit, culprit, culprits)
        map_put(&app->culprits, culprit->job, 0, culprit->cause);
    VEC_FREE(culprits);
    timeline_follow_job(app);
}

void app_jump(App *app, uint32_t job)
{
    if (app->trail.count == LONGEST_TRAIL)
        memmove(app->trail.items, app->trail.items + 1, --app->trail.count * sizeof *app->trail.items);
    if (app->job != NONE && app->job != job)
        VEC_PUSH(app->trail, app->job);
    app_select(app, job);
}

void app_go_to(App *app, Target target)
{
    if (target.job != NONE)
        app_jump(app, target.job);
    if (interval_length(target.when) > 0) {
        Interval life = target.job == NONE ? target.when : app->point;
        timeline_fit(app, (Interval){MIN(life.begin, target.when.begin), MAX(life.end, target.when.end)});
        app->point = target.job == NONE ? target.when : app->point;
    }
}

static bool select_baseline(App *app, Filter *filter, Interval range, Error *error)
{
    if (!app->baseline.analysis)
        return true;
    Nanos origin = app->trace->span.begin;
    Interval from_start = {range.begin > ALL_TIME.begin ? range.begin - origin : UNKNOWN,
                           range.end < ALL_TIME.end ? range.end - origin : UNKNOWN};
    return select_jobs(app->baseline.analysis, filter,
                       range_in_trace(app->baseline.analysis->trace, from_start), &app->baseline, error);
}

static void find_frames_again(App *app, Pattern *marker)
{
    frames_free(&app->frames);
    app->frames = find_frames(&app->selection, marker);
    app->report.stale = true;
}

bool app_set_marker(App *app, const char *marker, Error *error)
{
    Pattern *pattern = *marker ? pattern_compile(marker, error) : NULL;
    if (*marker && !pattern)
        return false;
    find_frames_again(app, pattern);
    bool matched = pattern_check(pattern, error);
    pattern_free(pattern);
    if (marker != app->marker.items)
        text_set(&app->marker, marker);
    return matched;
}

bool app_filter(App *app, const char *text, Interval range, Error *error)
{
    Filter *filter = filter_parse(text, error);
    bool applied = filter && select_baseline(app, filter, range, error) &&
                   select_jobs(app->analysis, filter, range, &app->selection, error);
    filter_free(filter);
    if (!applied)
        return false;
    if (text != app->filter.items)
        text_set(&app->filter, text);
    loads_free(&app->loads);
    app->loads = measure_loads(&app->selection);
    for (size_t i = 0; i < COUNT_OF(app->timeline.tracks); i++)
        tracks_match(&app->timeline.tracks[i], &app->selection);
    app_set_marker(app, text_string(&app->marker), error);
    app->table.stale = app->histogram.stale = app->events.stale = true;
    app->bucket.active = false;
    app->tour.action = ACTION_NONE;
    /* Keep the user's place: the first match from here on, else the last. */
    const IndexVec *matches = &app->selection.jobs;
    if (app->job != NONE && !app->selection.member.items[app->job] && matches->count) {
        size_t at = 0;
        while (at + 1 < matches->count && matches->items[at] < app->job)
            at++;
        app_select(app, matches->items[at]);
    }
    return true;
}

void app_set_range(App *app, Interval range)
{
    Error error;
    if (!app_filter(app, text_string(&app->filter), range, &error))
        say_error(app, "%s", error.message);
}

void app_open(App *app, PaneId pane)
{
    app->lower = app->focus = pane;
    app->maximised = false;
}

void app_close_view(App *app)
{
    app_open(app, app_shows_profile(app) ? PANE_HISTOGRAM : PANE_TABLE);
}

typedef struct {
    const Trace *trace;
    Tracks tracks;
} Indexing;

static void *index_timeline(void *argument)
{
    Indexing *indexing = argument;
    indexing->tracks = tracks_build(indexing->trace, false);
    return NULL;
}

void app_settle(App *app)
{
    Document findings = {.trace = app->trace};
    app->findings = report_findings(&findings, &app->selection);
    document_free(&findings);
    app->is_settled = true;
}

static void attach_trace(App *app)
{
    Error error;
    app->trace = &app->inputs->recording->trace;
    app->analysis = analysis_new(app->trace);
    app->job = app->table.followed = app->histogram.followed = NONE;
    app->point = (Interval){app->trace->span.begin, app->trace->span.begin};
    VEC_COVER(app->marked, app->trace->jobs.count);
    VEC_COVER(app->table.folded, app->trace->contexts.count);
    Indexing indexing = {.trace = app->trace};
    Beside beside = beside_start(index_timeline, &indexing);
    app_filter(app, "", ALL_TIME, &error);
    assign_inks(app);
    find_columns(app);
    table_refresh(app);
    beside_wait(beside);
    timeline_start(app, indexing.tracks);
    app->findings = 0;
    app->is_settled = false;
    app->report.stale = app->details.stale = true;
}

static void detach_trace(App *app)
{
    timeline_stop(&app->timeline);
    table_stop(&app->table);
    events_stop(&app->events);
    frames_free(&app->frames);
    loads_free(&app->loads);
    selection_free(&app->selection);
    analysis_free(app->analysis);
    map_free(&app->culprits);
    VEC_FREE(app->inks);
    VEC_FREE(app->marked);
    VEC_FREE(app->trail);
    VEC_FREE(app->tour.jobs);
    app->marked_count = app->sentence.count = 0;
    app->choosing_range = app->measuring = false;
}

static void greet(App *app)
{
    VEC_EACH(const Note, note, app->trace->notes)
        if (note->kind == NOTE_WARNING || note->kind == NOTE_MISSING) {
            if (app->trace->jobs.count)
                say_error(app, "%s (2 shows all notes)", note->text);
            return;
        }
}

void app_start(App *app, Inputs *inputs, const ViewOptions *options)
{
    Error error;
    *app = (App){.inputs = inputs,
                 .mouse = options->mouse,
                 .details.kind = ACTION_OPEN,
                 .timeline.by_context = options->by_context,
                 .table = {.sort = options->sort == COLUMN_COUNT ? COLUMN_ID : options->sort,
                           .descending = options->descending,
                           .flat = options->flat},
                 .histogram = {.logarithmic = options->logarithmic, .per_stage = options->per_stage}};
    app->baseline.analysis = inputs->baseline ? analysis_new(&inputs->baseline->trace) : NULL;
    attach_trace(app);
    const Trace *trace = app->trace;
    app->histogram.measure =
        app->has_column[COLUMN_TOTAL] || !app->has_column[COLUMN_EXEC] ? COLUMN_TOTAL : COLUMN_EXEC;
    app->histogram.checkpoint = trace->profiles.count ? trace->profiles.items[0].checkpoints.count - 1 : 0;
    if (options->measure)
        histogram_choose(app, options->measure);
    app_close_view(app);
    if (trace->jobs.count == 0 && !app_shows_profile(app))
        pager_open(app, ACTION_SUMMARY);
    screen_lay_out(app);
    timeline_first_view(app);
    greet(app);
    Interval range = range_in_trace(trace, options->range);
    bool narrowed = options->filter || known(options->range.begin) || known(options->range.end);
    if ((narrowed && !app_filter(app, options->filter ? options->filter : "", range, &error)) ||
        (options->marker && !app_set_marker(app, options->marker, &error)))
        say_error(app, "%s", error.message);
    if (options->job != NONE)
        app_select(app, options->job);
    if (known(options->zoom.begin))
        timeline_show(app, range_in_trace(trace, options->zoom));
}

void app_reload(App *app)
{
    Inputs *inputs = app->inputs;
    for (size_t i = 0; i < inputs->path_count; i++)
        if (strcmp(inputs->paths[i], "-") == 0) {
            say_error(app, "Standard input cannot be read again.");
            return;
        }
    say(app, "Reading...");
    screen_draw(app);
    Error error;
    inputs->load.capture.progress = NULL;
    Recording *fresh = recording_load(inputs->paths, inputs->path_count, &inputs->load, &error);
    if (!fresh) {
        say_error(app, "%s", error.message);
        return;
    }
    bool same_start = fresh->trace.span.begin == app->trace->span.begin;
    uint32_t job = app->job;
    Interval visible = timeline_visible(&app->timeline);
    Interval range = same_start ? app->selection.range : ALL_TIME;
    Text filter = app->filter;
    app->filter = (Text){0};
    detach_trace(app);
    recording_free(inputs->recording);
    inputs->recording = fresh;
    attach_trace(app);
    if (app_shows_profile(app) || app->lower == PANE_HISTOGRAM)
        app_close_view(app);
    screen_lay_out(app);
    timeline_first_view(app);
    if (same_start && job < app->trace->jobs.count)
        app_select(app, job);
    if (same_start)
        timeline_show(app, visible);
    say(app, "Read again: %s job%s.", count_label(app->trace->jobs.count).text,
        plural(app->trace->jobs.count));
    if (!app_filter(app, text_string(&filter), range, &error))
        say_error(app, "%s", error.message);
    VEC_FREE(filter);
}

void app_stop(App *app)
{
    detach_trace(app);
    selection_free(&app->baseline);
    analysis_free(app->baseline.analysis);
    prompt_stop(&app->prompt);
    layout_free(&app->report.layout);
    layout_free(&app->details.layout);
    histogram_stop(&app->histogram);
    VEC_FREE(app->filter);
    VEC_FREE(app->marker);
    VEC_FREE(app->sentence);
    VEC_FREE(app->message);
}
