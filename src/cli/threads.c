/* Rows beside jobs and frames: threads, spans, render stages and counters. */
#include "cli.h"

void warn_about_states(const Session *session)
{
    const Selection *selection = &session->selection;
    const char *caveat = selection->kind == &thread_kind || selection->kind == &span_kind
                             ? schedule_caveat(selection->analysis)
                             : NULL;
    if (selection->kind == &span_kind && span_kind.count(selection->analysis) == 0)
        complain("the trace has no spans: applications write them to trace_marker (ftrace:print)");
    else if (selection->kind == &stage_kind && stage_kind.count(selection->analysis) == 0)
        complain(
            "the trace has no render stages: GPU drivers write them to Perfetto traces (gpu.renderstages)");
    else if (selection->kind == &counter_kind && counter_kind.count(selection->analysis) == 0)
        complain("the trace has no counters");
    else if (caveat)
        complain("%s", caveat);
}

static ExitStatus write_rows(Session *session, void *context)
{
    (void)context;
    warn_about_states(session);
    write_rows_csv(&session->output, rows_of(&session->selection), &session->selection.chosen);
    return EXIT_OK;
}

ExitStatus run_threads(const Options *options)
{
    return options->csv ? with_session(options, write_rows, NULL) : with_report(options, report_threads);
}

ExitStatus run_spans(const Options *options)
{
    return with_session(options, write_rows, NULL);
}
