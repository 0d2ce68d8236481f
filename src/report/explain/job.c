/* One job's facts: its instants, slices, fences, counters and flags. */
#include "gpugantt/report/reports.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_ROWS = 50 };

static void add_identity(Document *document, uint32_t index)
{
    const Trace *trace = document->trace;
    const Job *job = &trace->jobs.items[index];
    Text line = {0};
    if (type_name(trace, job->type) != block_name(trace, job->block))
        text_format(&line, "%s ", type_name(trace, job->type));
    text_format(&line, "%sn %s, from %s", line.count ? "o" : "O",
                job->block == NONE ? "no known block" : block_name(trace, job->block),
                context_label(trace, job->context));
    if (job->thread != NONE)
        text_format(&line, "; pid %" PRId32, trace->threads.items[job->thread].pid);
    if (job->flags & JOB_HAS_ID)
        text_format(&line, "; %s id %" PRIu64, trace->sources.items[job->source], job_driver_id(trace, job));
    if (job_priority(trace, job) != NO_PRIORITY)
        text_format(&line, "; priority %" PRId32, job_priority(trace, job));
    document_say(document, "%s", text_string(&line));
    for (unsigned bit = 0; bit < JOB_FLAG_COUNT; bit++) {
        line.count = 0;
        describe_flags(&line, (uint16_t)(job->flags & 1U << bit));
        if (line.count)
            document_say(document, "%s: %s", text_string(&line), flag_meaning((JobFlag)(1U << bit)));
    }
    VEC_FREE(line);
}

static void add_instants(Document *document, Analysis *analysis, uint32_t index)
{
    static const Heading headings[] = {
        {"name", ""}, {NULL, "from start"}, {NULL, "trace clock"}, {NULL, "after"}, {"time_ns", NULL}};
    DOCUMENT_SECTION(document, SECTION_TABLE, "instants", "Timestamps", headings, 0);
    Nanos previous = UNKNOWN;
    for (Column column = COLUMN_ENQUEUE; column <= COLUMN_END; column++) {
        Nanos time = column_value(analysis, index, column);
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(columns[column].name), INSTANT_CELL(time),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s", seconds_label(time, 9).text)),
                     DURATION_CELL(elapsed(previous, time)), INSTANT_CELL(time));
        previous = known(time) ? time : previous;
    }
}

static void add_slices(Document *document, uint32_t index)
{
    static const Heading headings[] = {
        {"block", "block"}, {"begin_ns", "begin"}, {"end_ns", "end"}, {"length_ns", "length"}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_TABLE, "slices", "Slices", headings, MOST_ROWS);
    EACH_SLICE(slice, trace, &trace->jobs.items[index]) {
        Nanos end = slice->open ? UNKNOWN : slice->end;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(block_name(trace, slice->block)),
                     INSTANT_CELL(slice->begin), INSTANT_CELL(end),
                     DURATION_CELL(elapsed(slice->begin, end)));
    }
}

static void add_fence(Document *document, const Fence *fence, const char *relation, uint32_t other,
                      const char *nobody)
{
    Text name = {0};
    describe_fence(&name, document->trace, fence);
    DOCUMENT_ROW(document, JOB_TARGET(other), TEXT_CELL(relation),
                 TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&name))),
                 TEXT_CELL(other == NONE ? nobody : job_label(document->trace, other)), JOB_CELL(other));
    VEC_FREE(name);
}

static void add_fences(Document *document, uint32_t index)
{
    static const Heading headings[] = {{"relation", ""}, {"fence", ""}, {NULL, ""}, {"job", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_TABLE, "fences", "Fences", headings, MOST_ROWS);
    EACH_FENCE(fence, trace, &trace->jobs.items[index])
        if (fence->role != FENCE_SIGNALS)
            add_fence(document, fence, fence->role == FENCE_WAITS ? "waits for" : "waits for the submit of",
                      fence->producer, "producer not traced");
    EACH_FENCE(fence, trace, &trace->jobs.items[index])
        if (fence->role == FENCE_SIGNALS)
            add_fence(document, fence, "signals", NONE, "");
    VEC_EACH(const Fence, fence, trace->fences)
        if (fence->producer == index)
            add_fence(document, fence, "is waited on by", fence->job, "");
}

static void add_metrics(Document *document, uint32_t index)
{
    static const Heading headings[] = {{"name", ""}, {"value", ""}, {"unit", ""}};
    const Trace *trace = document->trace;
    bool measured = false;
    for (size_t metric = 0; metric < metric_count(trace); metric++)
        measured |= !isnan(job_metric(trace, index, metric));
    DOCUMENT_SECTION(document, SECTION_TABLE, "counters", "Counters", headings, 0);
    for (size_t metric = 0; measured && metric < metric_count(trace); metric++)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(metric_name(trace, metric)->label),
                     REAL_CELL(job_metric(trace, index, metric)),
                     TEXT_CELL(metric_name(trace, metric)->unit));
}

void report_job(Document *document, Analysis *analysis, uint32_t job)
{
    add_identity(document, job);
    report_kernel(document, job);
    add_fences(document, job);
    add_metrics(document, job);
    add_instants(document, analysis, job);
    add_slices(document, job);
}
