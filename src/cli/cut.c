#include "cli.h"

#include "gpugantt/analysis/cut.h"

#include <unistd.h>

static ExitStatus write_cut(Session *session, void *context)
{
    (void)context;
    const Recording *recording = session->recording;
    Cut cut;
    Error error;
    bool written = cut_range(recording, recording->trace.window, &session->options->load, &session->output,
                             &cut, &error);
    clear_progress();
    if (!written) {
        complain("%s", error.message);
        return EXIT_INPUT_OUTPUT;
    }
    if (cut.times_differ)
        complain("warning: some job times will differ in the cut: they depend on events outside it");
    Nanos origin = trace_origin(&recording->trace);
    if (isatty(STDERR_FILENO))
        complain("%s: %s with %s event%s and %s job%s, from %s to %s", session->output.name, cut.format,
                 count_label(cut.events).text, plural(cut.events), count_label(cut.jobs).text,
                 plural(cut.jobs), instant_label(cut.stretch.begin, origin).text,
                 instant_label(cut.stretch.end, origin).text);
    return EXIT_OK;
}

ExitStatus run_cut(const Options *options)
{
    if (strcmp(options->output, "-") == 0 && isatty(STDOUT_FILENO)) {
        complain("-o -: a trace is not written to a terminal");
        return EXIT_USAGE;
    }
    /* As a window, so that a file too big for the memory can be cut too. */
    Options ranged = *options;
    Interval range = options->view.range;
    Interval *window = &ranged.load.window;
    window->begin = MAX(window->begin, range.begin);
    if (known(range.end) && (!known(window->end) || range.end < window->end))
        window->end = range.end;
    if (known(window->end) && window->end <= window->begin) {
        complain("--from and --to select nothing within --window");
        return EXIT_USAGE;
    }
    return with_session(&ranged, write_cut, NULL);
}
