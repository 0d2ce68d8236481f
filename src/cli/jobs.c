/* The selected jobs themselves: jobs and export. */
#include "cli.h"

static ExitStatus write_rows(Session *session, void *context)
{
    (void)context;
    Selection *selection = &session->selection;
    if (session->options->command == COMMAND_EXPORT)
        write_trace_events(&session->output, &session->recording->trace, &selection->jobs);
    else
        (session->options->slices ? write_slices : write_jobs)(&session->output, selection->analysis,
                                                               &selection->jobs);
    return EXIT_OK;
}

ExitStatus run_jobs(const Options *options)
{
    return with_session(options, write_rows, NULL);
}
