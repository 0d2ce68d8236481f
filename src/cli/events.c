#include "cli.h"

static ExitStatus list_events(Session *session, Pattern *pattern)
{
    Recording *recording = session->recording;
    uint32_t job = session->options->view.job;
    if (check_job_exists(&recording->trace, job) != EXIT_OK)
        return EXIT_USAGE;
    EventPlaces places = places_of_job(&recording->trace, job);
    EventCursor *events = job == NONE ? events_open(recording->capture, session->selection.range)
                                      : events_open_at(recording->capture, places.items, places.count);
    EventFilter filter = {pattern, .origin = trace_origin(&recording->trace)};
    write_events(&session->output, events, &filter);
    VEC_FREE(filter.line);
    const char *changed = events_changed_file(events);
    events_close(events);
    VEC_FREE(places);
    if (changed) {
        complain("%s: the file changed while it was being read", changed);
        return EXIT_INPUT_OUTPUT;
    }
    return EXIT_OK;
}

ExitStatus run_events(const Options *options)
{
    return with_pattern(options, "--filter", options->view.filter, list_events);
}
