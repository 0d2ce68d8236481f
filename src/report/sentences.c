/* The analysis put into words. */
#include "gpugantt/reports.h"

#include "gpugantt/sort.h"

enum { MOST_CLAUSES = 3, LEAST_SHARE_PERCENT = 2 };

const char *job_label(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    bool owned = job->thread != NONE || job->context != NONE;
    return intern_format(trace->strings, "job %lu (%s%s%s)", (unsigned long)index + 1,
                         type_name(trace, job->type), owned ? ", " : "", owned ? job_owner(trace, job) : "");
}

const char *flag_meaning(JobFlag flag)
{
    switch (flag) {
    case JOB_PARTIAL:
        return "an instant is not in the trace, so statistics that need it leave the job out";
    case JOB_INFERRED:
        return "the begin is not reported: it follows from the order of a queue";
    case JOB_GUESSED:
        return "events were matched by order or by fit, with no key that proves it";
    case JOB_LOSS:
        return "events were lost during the job's life, so its times may be wrong";
    case JOB_LATENCY:
        return "the driver cannot tell when execution began: there is latency, and no GPU time";
    case JOB_LATE_END:
        return "the end is when the driver cleaned up, so the total is an upper bound";
    case JOB_ADJUSTED:
        return "two clocks disagreed about the order of instants, and the earlier one was moved or dropped";
    default:
        return "the driver handles the job itself: it never reaches the hardware";
    }
}

static void describe_unfinished(Text *out, const Trace *trace, const Job *job)
{
    if (known(job->end))
        text_add(out, "ended, but nothing earlier about it is in the trace");
    else if (job->flags & JOB_SOFTWARE)
        text_add(out, "is handled by the driver, and never reaches the hardware");
    else if (job->flags & JOB_LOSS)
        text_add(out, "has no end in the trace: events were lost during its life");
    else
        text_format(out, "has no end in the trace: it was %s %s before the trace ends",
                    known(job->begin)    ? "started"
                    : known(job->submit) ? "submitted"
                                         : "enqueued",
                    duration_label(trace->span.end - job_life(job).end).text);
}

/* Names the context that took most of the time, by its longest job, and says if there were more. */
static void name_culprits(Text *out, const Trace *trace, const Culprits *culprits, Cause cause)
{
    const Culprit *first = NULL;
    size_t more = 0;
    VEC_EACH(const Culprit, culprit, *culprits) {
        more += first && culprit->cause == cause;
        first = !first && culprit->cause == cause ? culprit : first;
    }
    if (!first)
        text_add(out, "other work");
    else if (cause == CAUSE_OWN)
        text_format(out, "its own job %lu", (unsigned long)first->job + 1);
    else
        text_format(out, "%s (job %lu)", job_owner(trace, &trace->jobs.items[first->job]),
                    (unsigned long)first->job + 1);
    if (more)
        text_format(out, " and %s more job%s", count_label(more).text, plural(more));
}

static void add_clause(Text *out, const Trace *trace, const Job *job, const Culprits *culprits, Cause cause)
{
    static const char *const words[CAUSE_COUNT] = {"running",    "waiting for ", "preempted by ",
                                                   "behind ",    "behind ",      "waiting on an idle block",
                                                   "unexplained"};
    text_add(out, cause == CAUSE_UNKNOWN && job->flags & JOB_LATENCY
                      ? "queued or running (the driver cannot tell)"
                      : words[cause]);
    if (cause >= CAUSE_FENCE && cause <= CAUSE_OTHERS)
        name_culprits(out, trace, culprits, cause);
}

void describe_job(Text *out, Analysis *analysis, uint32_t index)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    Causes causes;
    text_format(out, "job %lu ", (unsigned long)index + 1);
    if (!job_causes(analysis, index, &causes)) {
        describe_unfinished(out, trace, job);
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
        add_clause(out, trace, job, &culprits, (Cause)order[i].index);
    }
    VEC_FREE(culprits);
    text_add(out, job->flags & JOB_LOSS      ? " (events were lost meanwhile)"
                  : job->flags & JOB_GUESSED ? " (guessed)"
                                             : "");
}

const char *root_cause_phrase(Analysis *analysis, Culprit root)
{
    static const char *const verbs[CAUSE_COUNT] = {
        "ran for",
        "waited on a fence for",
        "was preempted for",
        "queued behind its own context for",
        "queued behind other contexts for",
        "waited on an idle block (driver, firmware or an unseen fence) for",
        "spent, in ways that the trace does not show,"};
    const Trace *trace = analysis->trace;
    if (!known(root.time))
        return intern_format(trace->strings, "%s is only partly in the trace", job_label(trace, root.job));
    Norm *norm = norm_of(analysis, &trace->jobs.items[root.job]);
    Nanos usual = norm && norm->count > 2 ? norm_causes(analysis, norm)->time[root.cause] : UNKNOWN;
    bool unusual = known(usual) && root.time - usual > usual / 5;
    return intern_format(trace->strings, "%s %s %s%s%s", job_label(trace, root.job), verbs[root.cause],
                         duration_label(root.time).text, unusual ? ", against a usual " : "",
                         unusual ? duration_label(usual).text : "");
}

const char *outlier_sentence(Analysis *analysis, const OutlierGroup *group)
{
    const Trace *trace = analysis->trace;
    const Job *root = &trace->jobs.items[group->root.job];
    const Norm *norm = norm_of(analysis, root);
    bool ran_long = group->root.cause == CAUSE_EXEC && norm && root->exec > norm->median;
    Text text = {0};
    if (group->jobs > 1 && group->roots == group->jobs && group->worst == group->root.job)
        text_format(&text, "%s %s jobs of %s were slow. At worst, ", count_label(group->jobs).text,
                    type_name(trace, root->type), job_owner(trace, root));
    else if (group->jobs > 1)
        text_format(&text, "%s slow jobs lead back to %s's %s %s%s job%s. At worst, ",
                    count_label(group->jobs).text, job_owner(trace, root), count_label(group->roots).text,
                    ran_long ? "long " : "", type_name(trace, root->type), plural(group->roots));
    if (group->worst != group->root.job)
        text_format(&text, "%s took %s, %s, because ", job_label(trace, group->worst),
                    duration_label(job_duration(&trace->jobs.items[group->worst])).text,
                    group->through == CAUSE_FENCE       ? "waiting on a fence"
                    : group->through == CAUSE_PREEMPTED ? "preempted"
                                                        : "queued");
    text_format(&text, "%s.", root_cause_phrase(analysis, group->root));
    const char *sentence = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return sentence;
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
    return intern_format(
        trace->strings,
        "%s%sthe data is incomplete for %s (%s of the trace), which load leaves out; %s job%s flagged 'loss'",
        counted, *counted ? ", and " : "", duration_label(incomplete).text,
        percent_label(incomplete, interval_length(trace->span)).text, count_label(flagged).text,
        flagged == 1 ? " is" : "s are");
}
