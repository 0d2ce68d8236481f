#include "cli.h"

static ExitStatus list_events(Session *session, void *pattern)
{
    Recording *recording = session->recording;
    uint32_t job = session->options->view.job;
    if (check_job_exists(&recording->trace, job) != EXIT_OK)
        return EXIT_USAGE;
    EventPlaces places = places_of_job(&recording->trace, job);
    EventCursor *events = job == NONE ? events_open(recording->capture, session->selection.range)
                                      : events_open_at(recording->capture, places.items, places.count);
    write_events(&session->output, events, pattern);
    const char *changed = events_changed_file(events);
    events_close(events);
    VEC_FREE(places);
    if (changed) {
        complain("%s: the file changed while it was being read", changed);
        return EXIT_INPUT_OUTPUT;
    }
    Error error;
    return pattern_check(pattern, &error)
               ? EXIT_OK
               : complain_about_expression("--filter", session->options->view.filter, &error);
}

ExitStatus run_events(const Options *options)
{
    Pattern *pattern;
    ExitStatus status = compile_pattern("--filter", options->view.filter, &pattern);
    if (status == EXIT_OK)
        status = with_session(options, list_events, pattern);
    pattern_free(pattern);
    return status;
}
