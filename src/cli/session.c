#include "cli.h"

#include "gpugantt/session/states.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Piped text does not depend on the terminal, and is wide enough that names are rarely cut. */
enum { PIPED_WIDTH = 120, LEAST_WIDTH = 60 };

Recording *load_files(const char *const *paths, size_t count, const LoadOptions *options)
{
    Error error;
    Recording *recording = recording_load(paths, count, options, &error);
    clear_progress();
    if (!recording)
        complain("%s", error.message);
    return recording;
}

static bool has_late_frame(Analysis *analysis)
{
    const Frames *frames = analysis_frames(analysis);
    VEC_EACH(const Frame, frame, frames->frames)
        if (frame->late)
            return true;
    return false;
}

/* What is missing for jobs is no news to someone who asks about threads, or gets an answer that needs no GPU.
 */
static bool asks_about_jobs(const Options *options, Analysis *analysis)
{
    if (options->kind != &job_kind || options->command == COMMAND_SQL)
        return false;
    return options->command != COMMAND_WHY || options->view.job != NONE || analysis->trace->jobs.count > 0 ||
           !has_late_frame(analysis);
}

static void show_warnings(const Trace *trace, bool is_about_jobs)
{
    VEC_EACH(const Note, note, trace->notes)
        if (note->kind == NOTE_WARNING || (note->kind == NOTE_MISSING && is_about_jobs))
            complain("%s%s", note->kind == NOTE_WARNING ? "warning: " : "", note->text);
    if (loss_sentence(trace))
        complain("warning: %s", loss_sentence(trace));
}

/* Mistakes in expressions are reported before a long load. */
static ExitStatus compile_expressions(Session *session, Filter **filter)
{
    const Options *options = session->options;
    const char *expression = options->command == COMMAND_EVENTS ? NULL : options->view.filter;
    Error error;
    *filter =
        expression && options->kind != &frame_kind ? filter_compile(options->kind, expression, &error) : NULL;
    if (options->kind == &frame_kind ? !frame_filter_is_valid(expression, &error) : expression && !*filter)
        return complain_about_expression("--filter", expression, &error);
    ExitStatus status = compile_pattern("--marker", options->view.marker, &session->marker);
    return status == EXIT_OK ? compile_pattern("--series", options->series, &session->series) : status;
}

static bool needs_all_states(const Session *session)
{
    const Options *options = session->options;
    /* Which frames a range holds depends on where they begin. */
    bool is_of_part = known(options->view.range.begin) || known(options->view.range.end) ||
                      known(options->load.window.begin) || known(options->load.window.end);
    return session->needs_states || (options->command == COMMAND_SUMMARY && is_of_part) ||
           (options->kind != &job_kind && options->kind != &stage_kind && options->kind != &counter_kind) ||
           options->command == COMMAND_EXPORT || options->command == COMMAND_DIFF ||
           options->command == COMMAND_CUT || options->command == COMMAND_WHY;
}

/* A copy is cheaper than unpacking twice. A summary does without a large one, and reads all states at once.
 */
static uint64_t uncopied_from_bytes(const Session *session)
{
    const Options *options = session->options;
    enum { NEVER = 0, ALWAYS = 1, LARGE_BYTES = 48 << 20 };
    if (session->needs_events || options->command == COMMAND_EVENTS || options->command == COMMAND_CUT ||
        options->view.marker)
        return NEVER;
    return options->command == COMMAND_SUMMARY ? LARGE_BYTES : ALWAYS;
}

static ExitStatus check_patterns(const Session *session)
{
    Error error;
    if (!pattern_check(session->marker, &error))
        return complain_about_expression("--marker", session->options->view.marker, &error);
    return pattern_check(session->series, &error)
               ? EXIT_OK
               : complain_about_expression("--series", session->options->series, &error);
}

ExitStatus session_select_frames(Session *session, Selection *frames)
{
    const Options *options = session->options;
    const char *expression =
        options->kind == &job_kind || options->kind == &frame_kind ? options->view.filter : NULL;
    Error error;
    if (!select_frames(session->selection.analysis, expression, session->series,
                       range_in_trace(&session->recording->trace, options->view.range), frames, &error))
        return complain_about_expression("--filter", expression, &error);
    return check_patterns(session);
}

static ExitStatus analyse(Session *session, Filter *filter)
{
    const Options *options = session->options;
    const Trace *trace = &session->recording->trace;
    Analysis *analysis = session->selection.analysis = analysis_new(trace);
    analysis_use_frames(analysis, (FrameOptions){session->marker, options->target}, NULL);
    /* A summary has the warnings and the advice itself. Only the warnings must also reach whoever ran it. */
    bool is_summary = options->command <= COMMAND_SUMMARY;
    if (!is_summary || options->output || !isatty(STDOUT_FILENO))
        show_warnings(trace, !is_summary && asks_about_jobs(options, analysis));
    if (options->view.range.begin > interval_length(trace->whole))
        complain("warning: --from is past the end of the trace, which lasts %s",
                 duration_label(interval_length(trace->whole)).text);
    if (options->kind == &frame_kind)
        return session_select_frames(session, &session->selection);
    Error error;
    if (!select_rows((Rows){options->kind, analysis}, filter, range_in_trace(trace, options->view.range),
                     &session->selection, &error))
        return complain_about_expression("--filter", options->view.filter, &error);
    return EXIT_OK;
}

ExitStatus session_load(Session *session, const char *const *paths, size_t count)
{
    const Options *options = session->options;
    Filter *filter;
    ExitStatus status = compile_expressions(session, &filter);
    LoadOptions load = options->load;
    load.needs_whole = options->command == COMMAND_CHECK || options->command == COMMAND_CUT;
    load.keep_origins = options->command == COMMAND_EVENTS && options->view.job != NONE;
    load.capture.uncopied_from_bytes = uncopied_from_bytes(session);
    load.with_states = needs_all_states(session);
    load.rereads_states = options->command == COMMAND_SUMMARY;
    if (status == EXIT_OK) {
        session->recording = load_files(paths, count, &load);
        status = session->recording ? analyse(session, filter) : EXIT_INPUT_OUTPUT;
    }
    filter_free(filter);
    return status;
}

ExitStatus session_read_states(Session *session, const Coverage *stretches)
{
    Error error;
    bool is_read = recording_read_states(session->recording, stretches, &error);
    clear_progress();
    if (!is_read)
        complain("%s", error.message);
    return is_read ? EXIT_OK : EXIT_INPUT_OUTPUT;
}

ExitStatus session_open_output(Session *session)
{
    const Options *options = session->options;
    if (!options->output || strcmp(options->output, "-") == 0) {
        session->output = output_to_descriptor(STDOUT_FILENO, "standard output");
        return EXIT_OK;
    }
    Strings inputs = {0};
    VEC_EACH(const char *const, path, options->operands)
        VEC_PUSH(inputs, *path);
    if (options->view.baseline)
        VEC_PUSH(inputs, options->view.baseline);
    Error error;
    bool opened = output_to_file(&session->output, options->output, inputs.items, inputs.count, &error);
    VEC_FREE(inputs);
    if (!opened) {
        complain("%s", error.message);
        return EXIT_INPUT_OUTPUT;
    }
    remove_if_interrupted(session->output.temporary);
    return EXIT_OK;
}

ExitStatus session_close(Session *session, ExitStatus status)
{
    Error error;
    remove_if_interrupted(NULL);
    if (status <= EXIT_BUDGET_MISSED && check_patterns(session) != EXIT_OK)
        status = EXIT_USAGE;
    if (status > EXIT_BUDGET_MISSED) {
        output_abandon(&session->output);
    } else if (session->output.name && !output_finish(&session->output, &error) &&
               session->output.fault != EPIPE) {
        complain("%s", error.message);
        status = EXIT_INPUT_OUTPUT;
    }
    selection_free(&session->selection);
    analysis_free(session->selection.analysis);
    pattern_free(session->marker);
    pattern_free(session->series);
    recording_free(session->recording);
    return status;
}

ExitStatus run_session(Session session, ExitStatus (*write)(Session *session, void *context), void *context)
{
    const Strings *files = &session.options->operands;
    ExitStatus status = session_open_output(&session);
    if (status == EXIT_OK)
        status = session_load(&session, files->items, files->count);
    return session_close(&session, status == EXIT_OK ? write(&session, context) : status);
}

ExitStatus with_session(const Options *options, ExitStatus (*write)(Session *session, void *context),
                        void *context)
{
    return run_session((Session){.options = options}, write, context);
}

int session_width(const Session *session)
{
    struct winsize size;
    bool on_terminal = ioctl(session->output.fd, TIOCGWINSZ, &size) == 0 && size.ws_col >= LEAST_WIDTH;
    return on_terminal ? size.ws_col : PIPED_WIDTH;
}

void session_write(Session *session, Document *document)
{
    if (session->options->json)
        document_write_json(document, &session->output);
    else
        document_write_text(document, session_width(session), &session->output);
    document_free(document);
}

typedef struct {
    void (*report)(Document *document, const Selection *selection);
} Reporter;

static ExitStatus write_report(Session *session, void *context)
{
    Document document = {.trace = &session->recording->trace};
    ((const Reporter *)context)->report(&document, &session->selection);
    session_write(session, &document);
    return EXIT_OK;
}

ExitStatus with_report(const Options *options, void (*report)(Document *document, const Selection *selection))
{
    return with_session(options, write_report, &(Reporter){report});
}

ExitStatus check_job_exists(const Trace *trace, uint32_t job)
{
    if (job == NONE || job < trace->jobs.count)
        return EXIT_OK;
    complain("--job %lu: the trace has %s job%s", (unsigned long)job + 1, count_label(trace->jobs.count).text,
             plural(trace->jobs.count));
    return EXIT_USAGE;
}

ExitStatus compile_pattern(const char *option, const char *text, Pattern **pattern)
{
    Error error;
    *pattern = text ? pattern_compile(text, &error) : NULL;
    return !text || *pattern ? EXIT_OK : complain_about_expression(option, text, &error);
}

typedef struct {
    const char *option, *text;
    Pattern *pattern;
    PatternWriter write;
} Search;

static ExitStatus write_matches(Session *session, void *context)
{
    const Search *search = context;
    ExitStatus status = search->write(session, search->pattern);
    Error error;
    if (status == EXIT_OK && !pattern_check(search->pattern, &error))
        return complain_about_expression(search->option, search->text, &error);
    return status;
}

ExitStatus with_pattern(const Options *options, const char *option, const char *text, PatternWriter write)
{
    Search search = {option, text, NULL, write};
    ExitStatus status = compile_pattern(option, text, &search.pattern);
    if (status == EXIT_OK)
        status = with_session(options, write_matches, &search);
    pattern_free(search.pattern);
    return status;
}
