/* The commands whose answer is one document: summary, why, delays, gaps and frames. */
#include "cli.h"

static ExitStatus write_summary(Session *session, void *context)
{
    (void)context;
    Document document = {.trace = &session->recording->trace};
    Coverage all = {&(Stretch){ALL_TIME.begin, interval_length(ALL_TIME)}, 1, 1};
    if (states_come_at_once(document.trace) && session_read_states(session, &all) != EXIT_OK)
        return EXIT_INPUT_OUTPUT;
    report_summary(&document, &session->selection);
    session_write(session, &document);
    return EXIT_OK;
}

ExitStatus run_summary(const Options *options)
{
    return with_session(options, write_summary, NULL);
}

ExitStatus run_delays(const Options *options)
{
    return with_report(options, report_delays);
}

ExitStatus run_gaps(const Options *options)
{
    return with_report(options, report_gaps);
}

static ExitStatus write_why(Session *session, void *context)
{
    (void)context;
    Document document = {.trace = &session->recording->trace};
    uint32_t job = session->options->view.job;
    if (check_job_exists(document.trace, job) != EXIT_OK)
        return EXIT_USAGE;
    report_row(&document, rows_of(&session->selection), job);
    session_write(session, &document);
    return EXIT_OK;
}

static ExitStatus write_why_frame(Session *session, void *context)
{
    (void)context;
    size_t count = analysis_frames(session->selection.analysis)->frames.count;
    if (session->options->frame > count) {
        complain("--frame %lu: the trace has %s frame%s", (unsigned long)session->options->frame,
                 count_label(count).text, plural(count));
        return EXIT_USAGE;
    }
    Document document = {.trace = &session->recording->trace};
    report_frame(&document, session->selection.analysis, session->options->frame - 1);
    session_write(session, &document);
    return EXIT_OK;
}

ExitStatus run_why(const Options *options)
{
    if (options->frame)
        return with_session(options, write_why_frame, NULL);
    return options->view.job == NONE ? with_report(options, report_outliers)
                                     : with_session(options, write_why, NULL);
}

static ExitStatus write_frame_rows(Session *session, void *context)
{
    (void)context;
    write_rows_csv(&session->output, rows_of(&session->selection), &session->selection.chosen);
    return EXIT_OK;
}

ExitStatus run_frames(const Options *options)
{
    return options->csv ? with_session(options, write_frame_rows, NULL) : with_report(options, report_series);
}
