/* A job, and a trace's losses, put into words. */
#include "gpugantt/report/reports.h"

#include "gpugantt/base/sort.h"

enum { MOST_CLAUSES = 3, LEAST_SHARE_PERCENT = 2 };

const char *job_label(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    bool owned = job->thread != NONE || job->context != NONE;
    return intern_format(trace->strings, "job %lu (%s%s%s%s)", (unsigned long)index + 1,
                         name_in_prose(trace, type_name(trace, job->type)), owned ? ", " : "",
                         owned ? job_owner(trace, job) : "",
                         job_moves_memory(trace, index) ? ", a memory move" : "");
}

const char *flag_meaning(JobFlag flag)
{
    switch (flag) {
    case JOB_PARTIAL:
        return "a timestamp is missing, so statistics that need it skip the job";
    case JOB_INFERRED:
        return "the driver logs no start time, so it is inferred from the queue's order";
    case JOB_GUESSED:
        return "its timestamps are guessed from the jobs' order or timing, or from before the trace";
    case JOB_LOSS:
        return "events were lost during the job's life, so its times may be wrong";
    case JOB_LATENCY:
        return "the driver logs no start time, so only latency is known, not GPU time";
    case JOB_LATE_END:
        return "the end is when the driver cleaned up, so the total is an upper bound";
    case JOB_ADJUSTED:
        return "its timestamps were out of order, and one was moved or dropped";
    case JOB_MERGED:
        return "it ran back to back with other jobs of its context, with no event between them";
    default:
        return "the driver handles the job itself: it never reaches the hardware";
    }
}

static const char *pending_state(const Job *job, const UnfinishedJob *unfinished)
{
    if (known(unfinished->running_since))
        return "running";
    return job->flags & JOB_LATENCY ? "queued or running" : "waiting";
}

static void describe_unfinished(Text *out, Analysis *analysis, uint32_t index)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    const UnfinishedJob *unfinished = unfinished_job(analysis, index);
    if (known(job->end))
        text_add(out, "ended, but nothing earlier about it is in the trace");
    else if (job_end_is_untraced(job) && !(job->flags & JOB_SOFTWARE))
        text_add(out, "has no end in the trace: its driver does not report when such work is done");
    else if (job->flags & JOB_SOFTWARE)
        text_add(out, "is handled by the driver, and never reaches the hardware");
    else if (job->flags & JOB_LOSS)
        text_add(out, "has no end in the trace: events were lost during its life");
    else if (unfinished)
        text_format(out, "has no end in the trace: it has been %s for %s when the trace ends",
                    pending_state(job, unfinished),
                    duration_label(trace->range.end - unfinished_since(trace, unfinished)).text);
    else
        text_format(out, "has no end in the trace: it was %s %s before the trace ends",
                    known(job->begin)    ? "started"
                    : known(job->submit) ? "submitted"
                                         : "enqueued",
                    duration_label(trace->range.end - job_life(job).end).text);
}

/* Names the job that took most of the time, and says if there were more. */
static void name_culprits(Text *out, const Trace *trace, const Culprits *culprits, Cause cause)
{
    const Culprit *first = NULL;
    size_t more = 0;
    VEC_EACH(const Culprit, culprit, *culprits) {
        more += first && culprit->cause == cause;
        first = !first && culprit->cause == cause ? culprit : first;
    }
    if (!first)
        text_add(out, cause == CAUSE_FENCE ? "a dependency that the driver does not name" : "other work");
    else if (cause == CAUSE_OWN)
        text_format(out, "its own job %lu", (unsigned long)first->job + 1);
    else
        text_format(out, "%s (job %lu%s)", job_owner(trace, &trace->jobs.items[first->job]),
                    (unsigned long)first->job + 1,
                    job_moves_memory(trace, first->job) ? ", a memory move" : "");
    if (more)
        text_format(out, " and %s more job%s", count_label(more).text, plural(more));
}

static void add_clause(Text *out, const Trace *trace, const Job *job, const Culprits *culprits, Cause cause)
{
    bool has_culprit = false;
    VEC_EACH(const Culprit, culprit, *culprits)
        has_culprit |= culprit->cause == cause;
    if (cause == CAUSE_PREEMPTED && !has_culprit) {
        text_add(out, "between its slices, with no other job seen on its block");
        return;
    }
    static const char *const words[CAUSE_COUNT] = {"running",    "waiting for ", "preempted by ",
                                                   "behind ",    "behind ",      "waiting on an idle block",
                                                   "unexplained"};
    text_add(out, cause == CAUSE_UNKNOWN && job->flags & JOB_LATENCY
                      ? "queued or running (the driver does not say which)"
                      : words[cause]);
    if (cause >= CAUSE_FENCE && cause <= CAUSE_OTHERS)
        name_culprits(out, trace, culprits, cause);
    if (cause == CAUSE_EXEC && job->flags & JOB_MERGED)
        text_add(out, " with merged jobs");
}

void describe_job(Text *out, Analysis *analysis, uint32_t index)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    Causes causes;
    text_format(out, "job %lu ", (unsigned long)index + 1);
    if (is_stream_job(trace, index) && job_has_exec(job)) {
        describe_stream_job(out, analysis, index);
        return;
    }
    if (!job_causes(analysis, index, &causes)) {
        describe_unfinished(out, analysis, index);
        return;
    }
    Nanos duration = job_duration(job);
    text_format(out, "took %s%s%s", job->flags & JOB_LATE_END ? "at most " : "",
                duration_label(duration).text,
                known(job->enqueue)  ? ""
                : known(job->submit) ? " from its submit"
                                     : " from its begin");
    Keyed order[CAUSE_COUNT];
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        order[cause] = (Keyed){-causes.time[cause], cause};
    sort_keyed(order, CAUSE_COUNT);
    Culprits culprits = culprits_of(analysis, index);
    for (size_t i = 0; i < MOST_CLAUSES && -order[i].key > scale(duration, LEAST_SHARE_PERCENT, 100); i++) {
        text_format(out, "%s %s ", i ? "," : ":",
                    -order[i].key == duration ? "all of it" : duration_label(-order[i].key).text);
        const char *fence =
            order[i].index == CAUSE_IDLE ? untraced_fence_phrase(trace, index, -order[i].key) : NULL;
        if (fence) {
            text_format(out, "waiting (%s)", fence);
            continue;
        }
        add_clause(out, trace, job, &culprits, (Cause)order[i].index);
        const char *starved =
            order[i].index == CAUSE_IDLE ? starvation_phrase(trace, index, -order[i].key) : NULL;
        if (starved)
            text_format(out, " while %s", starved);
    }
    VEC_FREE(culprits);
    text_add(out, job->flags & JOB_LOSS      ? " (events were lost meanwhile)"
                  : job->flags & JOB_GUESSED ? " (guessed)"
                                             : "");
}

const char *loss_sentence(const Trace *trace)
{
    if (trace->losses.count == 0 && trace->lost_events == 0)
        return NULL;
    size_t flagged = 0;
    VEC_EACH(const Job, job, trace->jobs)
        flagged += (job->flags & JOB_LOSS) != 0;
    Nanos incomplete = coverage_within(&trace->lost, ALL_TIME);
    const char *counted = trace->lost_events ? intern_format(trace->strings, "%s event%s lost",
                                                             count_label((uint64_t)trace->lost_events).text,
                                                             trace->lost_events == 1 ? " was" : "s were")
                                             : "";
    if (incomplete == 0)
        return *counted ? intern_format(trace->strings, "%s before the trace starts", counted) : NULL;
    const char *effect =
        flagged ? intern_format(trace->strings, "; load excludes that time, and %s job%s flagged 'loss'",
                                count_label(flagged).text, flagged == 1 ? " is" : "s are")
        : trace->jobs.count ? "; load excludes that time"
                            : "";
    return intern_format(trace->strings, "%s%sthe data is incomplete for %s (%s of the trace)%s", counted,
                         *counted ? ", and " : "", duration_label(incomplete).text,
                         percent_label(incomplete, interval_length(trace->range)).text, effect);
}
