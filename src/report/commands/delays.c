/* Who delays whom. */
#include "gpugantt/analysis/contention.h"
#include "gpugantt/report/reports.h"

enum { MOST_DELAY_ROWS = 60 };

void report_delays(Document *document, const Selection *selection)
{
    static const Heading headings[] = {
        {"block", "block"}, {"waiting", "waiting"}, {"running", "behind"}, {"time_ns", "sum"},
        {"jobs", "jobs"},   {"worst_ns", "worst"},  {"worst_job", NULL},   {"priority_inversion", NULL},
        {NULL, ""}};
    const Trace *trace = document->trace;
    Delays delays = find_delays(selection);
    bool inverted = false;
    DOCUMENT_SECTION(document, SECTION_TABLE, "delays", "Who delays whom, summed over the waiting jobs",
                     headings, MOST_DELAY_ROWS);
    VEC_EACH(const Delay, delay, delays) {
        const char *running =
            delay->running == MINOR_CONTEXTS ? "minor contexts" : context_label(trace, delay->running);
        inverted |= delay->inverted;
        DOCUMENT_ROW(document, JOB_TARGET(delay->worst_job), TEXT_CELL(block_name(trace, delay->block)),
                     TEXT_CELL(context_label(trace, delay->waiting)), TEXT_CELL(running),
                     DURATION_CELL(delay->time), COUNT_CELL(delay->jobs), DURATION_CELL(delay->worst_time),
                     JOB_CELL(delay->worst_job), FLAG_CELL(delay->inverted),
                     TEXT_CELL(delay->inverted ? "!" : ""));
    }
    if (inverted)
        document_say(document, "! marks a priority inversion: the waiting context has the higher priority.");
    if (delays.count == 0)
        document_say(document, "In this trace, no selected job waits while its block runs another.");
    note_opaque_blocks(document);
    VEC_FREE(delays);
}
