#include "cli.h"

#include "gpugantt/report/flame_reports.h"

typedef struct {
    const char *expression;
    Filter *filter;
} SampleFilter;

static ExitStatus add_stacks(Session *session, const SampleFilter *filter, FlameGraph *graph, Text *title)
{
    const Options *options = session->options;
    Rows rows = rows_of(&session->selection);
    uint32_t id = options->frame ? options->frame : options->span;
    uint32_t count = rows.kind->count(rows.analysis);
    if (id > count) {
        complain("--%s %lu: the trace has %s %s%s", rows.kind->noun, (unsigned long)id,
                 count_label(count).text, rows.kind->noun, plural(count));
        return EXIT_USAGE;
    }
    ThreadStretches stretches = {0};
    FlameScope scope = {
        .filter = filter->filter, .range = session->selection.range, .within = id ? &stretches : NULL};
    if (id) {
        (options->frame ? stretches_add_frame : stretches_add_span)(&stretches, rows.analysis, id - 1);
        text_format(title, ": %s %lu", rows.kind->noun, (unsigned long)id);
    }
    text_add(title, options->late ? ": late frames" : "");
    Error error;
    bool added = options->late ? flames_add_late(graph, &session->selection, scope, &error)
                               : flames_add(graph, rows.analysis, scope, SIDE_SHOWN, &error);
    VEC_FREE(stretches);
    if (filter->expression)
        text_format(title, " (%s)", filter->expression);
    flames_finish(graph);
    return added ? EXIT_OK : complain_about_expression("--filter", filter->expression, &error);
}

/* Stripped programs leave some without a name whatever is given. */
static void advise_on_names(const FlameGraph *graph)
{
    enum { NOTABLE_SHARE = 10 };
    int64_t of_kernel = 0;
    int64_t of_programs = 0;
    VEC_EACH(const Flame, flame, graph->flames)
        if (!flame->is_named && *flame->module) {
            int64_t *sum = flame->is_kernel ? &of_kernel : &of_programs;
            *sum = saturating_add(*sum, flame->own);
        }
    int64_t notable = flames_total(graph, SIDE_SHOWN) / NOTABLE_SHARE;
    if (of_kernel > notable)
        complain("many kernel addresses have no symbol; give --kallsyms a copy of that boot's "
                 "/proc/kallsyms");
    if (of_programs > notable)
        complain("many user addresses have no symbol; give --symfs a directory with the binaries, or "
                 "install their debug files");
}

static ExitStatus write_stacks(Session *session, void *filter)
{
    const Options *options = session->options;
    const char *lack = lack_of_stacks(&session->recording->trace, options->asleep);
    FlameGraph graph = flames_new(options->asleep);
    Text title = {0};
    const char *slash = strrchr(options->operands.items[0], '/');
    text_add(&title, slash ? slash + 1 : options->operands.items[0]);
    ExitStatus status = add_stacks(session, filter, &graph, &title);
    if (status == EXIT_OK) {
        if (lack || !flames_total(&graph, SIDE_SHOWN))
            complain("%s", lack ? lack : "no stacks are in that selection");
        advise_on_names(&graph);
        if (options->svg)
            write_flame_svg(&session->output, &graph,
                            (FlameWords){text_string(&title), options->late ? "good frames" : NULL});
        else
            write_folded(&session->output, &graph);
    }
    VEC_FREE(title);
    flames_free(&graph);
    return status;
}

/* The filter is on samples, while the session's rows are the frames or the spans that bound them. */
ExitStatus run_stacks(const Options *options)
{
    Error error;
    SampleFilter filter = {options->view.filter, NULL};
    if (filter.expression &&
        !(filter.filter = filter_compile(flames_kind(options->asleep), filter.expression, &error)))
        return complain_about_expression("--filter", filter.expression, &error);
    Options own = *options;
    own.view.filter = NULL;
    /* The kind of stages asks for no thread states, and for no advice on jobs. */
    own.kind = options->kind == &job_kind ? &stage_kind : options->kind;
    ExitStatus status =
        run_session((Session){.options = &own, .needs_states = options->asleep}, write_stacks, &filter);
    filter_free(filter.filter);
    return status;
}
