#include "cli.h"

ExitStatus run_diff(const Options *options)
{
    Session old = {.options = options};
    Session new = {.options = options};
    ExitStatus status = session_open_output(&new);
    if (status == EXIT_OK)
        status = session_load(&old, &options->operands.items[0], 1);
    if (status == EXIT_OK)
        status = session_load(&new, &options->operands.items[1], 1);
    if (status == EXIT_OK) {
        Document document = {.trace = &new.recording->trace};
        if (old.selection.jobs.count == 0 || new.selection.jobs.count == 0)
            complain("warning: %s has no selected jobs to compare",
                     options->operands.items[old.selection.jobs.count != 0]);
        report_diff(&document, &old.selection, &new.selection);
        session_write(&new, &document);
    }
    session_close(&old, status);
    return session_close(&new, status);
}
