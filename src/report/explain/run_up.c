/* The threads' side of one job: the path that leads up to it, and who waited for it. */
#include "gpugantt/model/waits.h"
#include "gpugantt/report/reports.h"

/* Jobs that are enqueued closer together than this are one burst, and share what led up to it. */
#define BURST_GAP MILLISECOND
#define LONGEST_RUN_UP (100 * MILLISECOND)

enum { MOST_WAITERS = 10 };

/* From the owner's last job before this one's burst. */
static Interval run_up_to(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    Nanos earliest = MAX(job->enqueue - LONGEST_RUN_UP, trace->range.begin);
    Nanos burst = job->enqueue;
    while (index-- > 0 && job_life(&trace->jobs.items[index]).begin > earliest) {
        const Job *earlier = &trace->jobs.items[index];
        if (earlier->thread != job->thread || !known(earlier->enqueue) || earlier->enqueue > burst)
            continue;
        if (burst - earlier->enqueue > BURST_GAP)
            return (Interval){earlier->enqueue, job->enqueue};
        burst = earlier->enqueue;
    }
    return (Interval){earliest, job->enqueue};
}

static void add_own_steps(Document *document, Analysis *analysis, uint32_t thread, Interval range)
{
    enum { SHORTEST_SHARE = 25 };
    static const Heading headings[] = {
        {"begin_ns", NULL}, {"state", NULL}, {"length_ns", NULL}, {"span", NULL}, {"detail", NULL}};
    const Spans *spans = analysis_spans(analysis);
    Path steps = own_steps(document->trace, THREAD_ACTOR(thread), range);
    Text detail = {0};
    DOCUMENT_SECTION(document, SECTION_TABLE, "before_enqueue", NULL, headings, 0);
    for (size_t i = steps.count; i-- > 0;) {
        /* Interrupts divide a run, and it is listed whole. */
        Step whole = steps.items[i];
        for (; i > 0 && whole.state == THREAD_RUNNING && steps.items[i - 1].state == THREAD_RUNNING; i--)
            whole.when.end = steps.items[i - 1].when.end;
        const Step *step = &whole;
        Nanos length = interval_length(step->when);
        if (length <= interval_length(range) / SHORTEST_SHARE || step->state == THREAD_UNKNOWN)
            continue;
        uint32_t span = innermost_span_at(spans, thread, step->when.begin + length / 2);
        StateSlice slice = thread_state_at(&document->trace->schedule, thread, step->when.begin);
        detail.count = 0;
        add_state_detail(&detail, analysis, thread, &slice);
        DOCUMENT_ROW(document, NO_TARGET, INSTANT_CELL(step->when.begin),
                     TEXT_CELL(thread_state_names[step->state]), DURATION_CELL(length),
                     TEXT_CELL(span == NONE ? NULL : spans->rows.items[span].name),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&detail))));
    }
    VEC_FREE(detail);
    VEC_FREE(steps);
}

static void add_run_up(Document *document, Analysis *analysis, uint32_t index)
{
    const Trace *trace = document->trace;
    const Job *job = &trace->jobs.items[index];
    bool has_owner = job->thread != NONE && known(job->enqueue);
    Interval run_up = has_owner ? run_up_to(trace, index) : (Interval){0, 0};
    uint32_t thread = has_owner ? job->thread : NONE;
    const Spans *spans = analysis_spans(analysis);
    uint32_t span = has_owner ? innermost_span_at(spans, job->thread, job->enqueue) : NONE;
    StateTimes times = thread == NONE ? (StateTimes){.in[THREAD_UNKNOWN] = interval_length(run_up)}
                                      : thread_times(&analysis->trace->schedule, thread, run_up);
    Text text = {0};
    if (times.in[THREAD_UNKNOWN] < interval_length(run_up)) {
        text_format(&text, "In the %s before the enqueue, %s spent ",
                    duration_label(interval_length(run_up)).text, thread_with_tid(analysis, thread));
        add_state_times(&text, times);
        text_add(&text, analysis->trace->schedule.has_wakeups
                            ? "."
                            : "; without wake-up events, some of the sleep may be waiting for a CPU.");
    }
    if (span != NONE) {
        text_separate(&text, " ");
        text_format(&text, "The job was enqueued within %s, %s after that began.",
                    spans->rows.items[span].name,
                    duration_label(job->enqueue - spans->rows.items[span].when.begin).text);
    }
    document_field(document, "owner",
                   TEXT_CELL(text.count ? DOCUMENT_FORMAT(document, "%s", text_string(&text)) : NULL));
    if (text.count)
        document_say(document, "%s", text_string(&text));
    VEC_FREE(text);
    add_own_steps(document, analysis, thread, run_up);
    Interval whole = {times.in[THREAD_UNKNOWN] < interval_length(run_up) ? run_up.begin : job_life(job).begin,
                      job_life(job).end};
    Explanation explanation = explain_stretch(analysis, JOB_ACTOR(index), whole);
    /* Its chain of culprits tells what is to blame, with a baseline. */
    VEC_EACH(Part, part, explanation.exact)
        part->is_blamed = false;
    VEC_EACH(Part, part, explanation.parts)
        part->is_blamed = false;
    report_steps(document, analysis, &explanation, whole, "steps",
                 whole.begin < job_life(job).begin ? "Path, from before the enqueue" : "Path");
    explanation_free(&explanation);
}

static void add_stream_run_up(Document *document, uint32_t job)
{
    Interval life = job_life(&document->trace->jobs.items[job]);
    report_launch_path(document, launch_path(document->trace, JOB_ACTOR(job), life), &(Baseline){0}, false,
                       "steps");
}

static void add_waiters(Document *document, uint32_t job)
{
    enum { WAIT_COLUMN = 3 };
    static const Heading headings[] = {
        {"comm", "thread"}, {"tid", "tid"}, {"begin_ns", "from"}, {"wait_ns", "for"}};
    const Trace *trace = document->trace;
    FenceWaits waits = job_waiters(trace, job);
    DOCUMENT_SECTION(document, SECTION_TABLE, "waiters", "Threads that waited for it", headings,
                     MOST_WAITERS);
    VEC_EACH(const FenceWait, wait, waits)
        DOCUMENT_ROW(document, ((Target){NONE, wait->when}),
                     TEXT_CELL(thread_comm_at(trace, wait->thread, wait->when.begin)),
                     ID_CELL(wait->thread == NONE ? UNKNOWN : trace->threads.items[wait->thread].pid),
                     INSTANT_CELL(wait->when.begin),
                     at_least_if(wait->unfinished, DURATION_CELL(interval_length(wait->when))));
    document_rank_rows(document, WAIT_COLUMN);
    VEC_FREE(waits);
}

void report_owner(Document *document, Analysis *analysis, uint32_t job)
{
    if (is_stream_job(document->trace, job))
        add_stream_run_up(document, job);
    else
        add_run_up(document, analysis, job);
    add_waiters(document, job);
}
