/* The few things most worth a look. A healthy trace has none. */
#include "gpugantt/contention.h"
#include "gpugantt/reports.h"

enum { MOST_OUTLIER_GROUPS = 3, MOST_INVERSIONS = 2, SATURATED_PERCENT = 95, STUCK_FACTOR = 10 };
#define NOTABLE_EXCESS (2500 * MICROSECOND)
#define NOTABLE_INVERSION (2 * MILLISECOND)
#define NOTABLE_SILENCE (500 * MILLISECOND)

static void add(Document *document, const char *kind, Target target, const char *text)
{
    bool timed = interval_length(target.when) > 0;
    Nanos time = timed                ? target.when.begin
                 : target.job == NONE ? UNKNOWN
                                      : job_life(&document->trace->jobs.items[target.job]).begin;
    DOCUMENT_ROW(document, target, TEXT_CELL(text), TEXT_CELL(kind), JOB_CELL(target.job),
                 INSTANT_CELL(time));
}

static void add_loss(Document *document, const Selection *selection)
{
    const Trace *trace = document->trace;
    size_t first = coverage_first_after(&trace->lost, selection->range.begin);
    if (first < trace->lost.count && trace->lost.items[first].begin < selection->range.end) {
        Target target = {NONE, {trace->lost.items[first].begin, trace->lost.items[first].end}};
        add(document, "loss", target, DOCUMENT_FORMAT(document, "Data loss: %s.", loss_sentence(trace)));
    }
}

static void add_outliers(Document *document, const Selection *selection)
{
    Outliers outliers = find_outliers(selection);
    for (size_t i = 0; i < MIN(outliers.groups.count, MOST_OUTLIER_GROUPS); i++) {
        const OutlierGroup *group = &outliers.groups.items[i];
        const Job *worst = &document->trace->jobs.items[group->worst];
        const Norm *norm = norm_of(selection->analysis, worst);
        if (norm && job_duration(worst) - norm->median > MAX(norm->median, NOTABLE_EXCESS))
            add(document, "outliers", JOB_TARGET(group->worst), outlier_sentence(selection->analysis, group));
    }
    VEC_FREE(outliers.groups);
}

/* On the hardware for far longer than its kind ever takes, with no loss to blame. */
static void add_stuck_job(Document *document, const Selection *selection)
{
    const Trace *trace = document->trace;
    VEC_EACH(const uint32_t, index, selection->jobs) {
        const Job *job = &trace->jobs.items[*index];
        if (known(job->end) || !(job->flags & (JOB_RUNNING | JOB_ON_RING)) || job->flags & JOB_LOSS)
            continue;
        Interval since = {known(job->begin) ? job->begin : job->submit, trace->span.end};
        if (!known(since.begin) || interval_length(since) < NOTABLE_SILENCE ||
            coverage_touches(&trace->lost, since))
            continue;
        const Norm *norm = norm_of(selection->analysis, job);
        if (norm && interval_length(since) / STUCK_FACTOR > norm->median) {
            add(document, "unfinished", JOB_TARGET(*index),
                DOCUMENT_FORMAT(document,
                                "%s reached the hardware %s before the trace ends, and never finished.",
                                job_label(trace, *index), duration_label(interval_length(since)).text));
            return;
        }
    }
}

static bool has_two_priorities(const Trace *trace)
{
    int32_t first = NO_PRIORITY;
    VEC_EACH(const Job, job, trace->jobs) {
        if (first != NO_PRIORITY && job->priority != NO_PRIORITY && job->priority != first)
            return true;
        first = first == NO_PRIORITY ? job->priority : first;
    }
    return false;
}

static void add_inversions(Document *document, const Selection *selection)
{
    const Trace *trace = document->trace;
    Delays delays = has_two_priorities(trace) ? find_delays(selection) : (Delays){0};
    size_t added = 0;
    VEC_EACH(const Delay, delay, delays)
        if (delay->inverted && delay->worst_time >= NOTABLE_INVERSION && added++ < MOST_INVERSIONS)
            add(document, "inversion", JOB_TARGET(delay->worst_job),
                DOCUMENT_FORMAT(document, "Priority inversion on %s: %s waited %s behind the less urgent %s.",
                                block_name(trace, delay->block), job_label(trace, delay->worst_job),
                                duration_label(delay->worst_time).text,
                                context_owner(trace, delay->running)));
    VEC_FREE(delays);
}

static void add_late_frames(Document *document, const Selection *selection)
{
    Frames frames = find_frames(selection, NULL);
    /* Vblanks are not logged while the display is idle, so a long frame with no jobs is no finding. */
    const Frame *first = NULL;
    size_t late = 0;
    VEC_EACH(const Frame, frame, frames.frames)
        if (frame->late && frame->last_job != NONE &&
            frame->done > frames.lengths.items[frames.lengths.count / 2] && late++ == 0)
            first = frame;
    if (first)
        add(document, "frames", (Target){first->last_job, first->when},
            DOCUMENT_FORMAT(document, "The jobs of %s of %s frames (%s) finished late, first at %s.",
                            count_label(late).text, count_label(frames.frames.count).text, frames.source,
                            instant_label(first->when.begin, document->trace->span.begin).text));
    frames_free(&frames);
}

static void add_saturated_blocks(Document *document, const Selection *selection)
{
    enum { LEAST_SLICES = 50 };
    const Trace *trace = document->trace;
    Nanos observed = trace_observed(trace, selection->range);
    VEC_EACH(const Block, block, trace->blocks) {
        Nanos busy = trace_observed_busy(trace, &block->busy, selection->range);
        if (!selection->filtered && block->slices.count >= LEAST_SLICES &&
            busy > scale(observed, SATURATED_PERCENT, 100)) {
            add(document, "saturated", (Target){NONE, interval_overlap(selection->range, trace->span)},
                DOCUMENT_FORMAT(document, "%s is busy %s of the time: it is the bottleneck.", block->name,
                                percent_label(busy, observed).text));
            return;
        }
    }
}

size_t report_findings(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{"text", ""}, {"kind", NULL}, {"job", NULL}, {"time_ns", NULL}};
    DOCUMENT_SECTION(document, SECTION_PROSE, "findings", "Worth a look", headings, 0);
    add_stuck_job(document, selection);
    add_outliers(document, selection);
    add_inversions(document, selection);
    add_late_frames(document, selection);
    add_saturated_blocks(document, selection);
    add_loss(document, selection);
    return VEC_LAST(document->sections).targets.count;
}
