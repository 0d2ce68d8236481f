/* The commands whose answer is one document: summary, why, delays, gaps and frames. */
#include "folder.h"

#include "gpugantt/base/async.h"

#include <malloc.h>

typedef struct {
    const Selection *selection;
    Analysis *of_frames; /* whose spans are to be indexed; or NULL */
    JobSurvey survey;
} Measures;

/* This reads only jobs and marks, so it may go on while frames are found and thread states are read. */
static void *measure(void *argument)
{
    Measures *measured = argument;
    measured->survey = survey_jobs(measured->selection);
    if (measured->of_frames)
        analysis_spans(measured->of_frames);
    return NULL;
}

/*
 * Thread states are most of a trace, and a summary needs few of them. It reads those that it expects to need,
 * and starts again with all of them if an answer reached any other.
 */
static ExitStatus write_summary(Session *session, void *context)
{
    (void)context;
    const Trace *trace = &session->recording->trace;
    FrameOptions options = session->selection.analysis->frame_options;
    Analysis *of_frames = analysis_new(trace);
    analysis_use_frames(of_frames, options, NULL);
    bool lacks_states = trace_has_switches(trace) && !trace->schedule.is_whole;
    Measures measured = {&session->selection, lacks_states ? of_frames : NULL, {0}};
    AsyncCall beside = async_call(measure, &measured);
    Coverage stretches = lacks_states ? frames_wanted_states(of_frames) : (Coverage){0};
    ExitStatus status = lacks_states ? session_read_states(session, &stretches) : EXIT_OK;
    VEC_FREE(stretches);
    async_join(beside);
    malloc_trim(0); /* the reader's buffers lie among small tables that last */
    Document document = {.trace = trace};
    if (status == EXIT_OK)
        report_summary_beside(&document, &session->selection, of_frames, &measured.survey);
    job_survey_free(&measured.survey);
    analysis_free(of_frames);
    if (status == EXIT_OK && trace->schedule.lacked && *trace->schedule.lacked) {
        document_free(&document);
        Coverage all = {&(Stretch){trace->range.begin, interval_length(trace->range) + 1}, 1, 0};
        status = session_read_states(session, &all);
        return status == EXIT_OK ? write_summary(session, NULL) : status;
    }
    if (status == EXIT_OK)
        session_write(session, &document);
    return status;
}

ExitStatus run_summary(const Options *options)
{
    StringPool *strings = pool_new();
    Strings ranks =
        options->operands.count == 1 ? profiles_in_folder(strings, options->operands.items[0]) : (Strings){0};
    ExitStatus status =
        ranks.count ? summarise_folder(options, strings, &ranks) : with_session(options, write_summary, NULL);
    VEC_FREE(ranks);
    pool_free(strings);
    return status;
}

ExitStatus run_delays(const Options *options)
{
    return with_report(options, report_delays);
}

ExitStatus run_gaps(const Options *options)
{
    return with_report(options, report_gaps);
}

/* Of the frame, the span or the job that was asked for. */
static ExitStatus write_why(Session *session, void *context)
{
    (void)context;
    const Options *options = session->options;
    Rows rows = rows_of(&session->selection);
    uint32_t id = options->frame ? options->frame : options->span ? options->span : options->view.job + 1;
    uint32_t count = rows.kind->count(rows.analysis);
    if (id > count) {
        complain("--%s %lu: the trace has %s %s%s", rows.kind->noun, (unsigned long)id,
                 count_label(count).text, rows.kind->noun, plural(count));
        return EXIT_USAGE;
    }
    Document document = {.trace = &session->recording->trace};
    report_row(&document, rows, id - 1);
    session_write(session, &document);
    return EXIT_OK;
}

/* Where several threads had the id in turn, it is the one that had it for most of the range. */
static ExitStatus write_why_thread(Session *session, void *context)
{
    (void)context;
    const Trace *trace = &session->recording->trace;
    Interval range =
        interval_overlap(interval_overlap(session->selection.range, trace->window), trace->range);
    uint32_t last = thread_find(trace, (int32_t)session->options->tid, TIME_LIMIT);
    uint32_t thread = NONE;
    Interval within = {0, 0};
    for (uint32_t holder = last; holder != NONE; holder = trace->threads.items[holder].earlier) {
        Interval life = interval_overlap(trace->threads.items[holder].life, range);
        thread = interval_length(life) > interval_length(within) ? holder : thread;
        within = thread == holder ? life : within;
    }
    if (thread == NONE) {
        complain("--tid %lu: the trace has no such thread%s; 'gpugantt threads' lists them",
                 (unsigned long)session->options->tid, last == NONE ? "" : " within that range");
        return EXIT_USAGE;
    }
    Document document = {.trace = trace};
    report_stretch(&document, session->selection.analysis, thread, within);
    session_write(session, &document);
    return EXIT_OK;
}

ExitStatus run_why(const Options *options)
{
    if (options->tid)
        return with_session(options, write_why_thread, NULL);
    bool is_of_row = options->frame || options->span || options->view.job != NONE;
    return is_of_row ? with_session(options, write_why, NULL) : with_report(options, report_outliers);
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
