/* Paths, outliers and hangs put into words. */
#include "gpugantt/report/reports.h"

static void add_action(Text *out, const Job *job, Culprit step)
{
    static const char *const verbs[CAUSE_COUNT] = {
        [CAUSE_EXEC] = "ran for",
        [CAUSE_FENCE] = "waited on a fence for",
        [CAUSE_PREEMPTED] = "was preempted for",
        [CAUSE_OWN] = "queued behind its own context for",
        [CAUSE_OTHERS] = "queued behind other contexts for",
        [CAUSE_IDLE] = "waited on an idle block (driver, firmware or an untraced fence) for",
        [CAUSE_UNKNOWN] = "waited, for an unknown reason, for"};
    bool is_bound = job->flags & (JOB_LATE_END | JOB_MERGED | JOB_GUESSED | JOB_LOSS);
    text_format(out, "%s %s%s",
                step.cause == CAUSE_UNKNOWN && job->first_slice == NONE
                    ? "was queued or running (the driver does not say which) for"
                    : verbs[step.cause],
                is_bound && (step.cause == CAUSE_EXEC || job->first_slice == NONE) ? "at most " : "",
                duration_label(step.time).text);
}

const char *starvation_phrase(const Trace *trace, uint32_t job, Nanos idle)
{
    Link starved = idle < LEAST_EXCESS ? (Link){0} : starvation_of(trace, job);
    if (starved.time == 0 || starved.time < scale(idle, MAIN_PART_PERCENT, 100))
        return NULL;
    return intern_format(trace->strings, "the driver's thread %s was starved of a CPU%s%s",
                         thread_label(trace, starved.step.who.thread), starved.culprit ? " by " : "",
                         starved.culprit ? starved.culprit : "");
}

const char *untraced_fence_phrase(const Trace *trace, uint32_t index, Nanos idle)
{
    const Job *job = &trace->jobs.items[index];
    const Fence *fence = untraced_fence(trace, job);
    if (!fence)
        return NULL;
    Nanos time = 0;
    Path steps = own_steps(trace, JOB_ACTOR(index), (Interval){job_start(job), job_released_by(job)});
    VEC_EACH(const Step, step, steps)
        time += step->type == &untraced_fence_wait ? interval_length(step->when) : 0;
    VEC_FREE(steps);
    if (time == 0 || time < scale(idle, MAIN_PART_PERCENT, 100))
        return NULL;
    Text name = {0};
    describe_fence(&name, trace, fence);
    const char *phrase =
        intern_format(trace->strings, "perhaps for %s, whose producer is not traced", text_string(&name));
    VEC_FREE(name);
    return phrase;
}

const char *culprit_phrase(Analysis *analysis, Culprit step)
{
    const Trace *trace = analysis->trace;
    if (!known(step.time))
        return intern_format(trace->strings, "%s is only partly in the trace", job_label(trace, step.job));
    Text text = {0};
    text_format(&text, "%s ", job_label(trace, step.job));
    const char *starved =
        step.cause == CAUSE_IDLE ? starvation_phrase(analysis->trace, step.job, step.time) : NULL;
    const char *fence = step.cause == CAUSE_IDLE ? untraced_fence_phrase(trace, step.job, step.time) : NULL;
    if (fence)
        text_format(&text, "waited %s (%s)", duration_label(step.time).text, fence);
    else if (starved)
        text_format(&text, "waited %s on an idle block while %s", duration_label(step.time).text, starved);
    else
        add_action(&text, &trace->jobs.items[step.job], step);
    Norm *norm = norm_of(analysis, step.job);
    if (norm && norm->count >= LEAST_PEERS) {
        Nanos usual = norm_causes(analysis, norm)->time[step.cause];
        if (!is_slower(step.time, usual))
            text_add(&text, is_slower(usual, step.time) ? ", which is less than usual" : ", as usual");
        else if (usual == 0)
            text_add(&text, ", which is unusual for it");
        else
            text_format(&text,
                        abnormal_excess(analysis, step.job) ? " (median %s)"
                                                            : " (median %s; within its normal range)",
                        duration_label(usual).text);
    }
    const char *phrase = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return phrase;
}

bool is_root_cause(Analysis *analysis, uint32_t job, Culprit last)
{
    Standing standing = standing_of(analysis, last);
    return standing == STANDING_ABNORMAL ||
           (standing == STANDING_ALONE && abnormal_excess(analysis, job) > 0);
}

const char *chain_conclusion(Analysis *analysis, uint32_t job, Culprit last)
{
    StringPool *strings = analysis->trace->strings;
    const char *phrase = culprit_phrase(analysis, last);
    Standing standing = standing_of(analysis, last);
    if (is_root_cause(analysis, job, last))
        return intern_format(strings, "root cause: %s", phrase);
    if (standing == STANDING_ORDINARY)
        return intern_format(strings, "%s: %s", phrase,
                             abnormal_excess(analysis, job) > 0 ? "normal work that was ahead of it"
                                                                : "the workload's normal cost");
    if (!known(last.time))
        return phrase;
    return intern_format(strings, "%s; %s for a baseline", phrase,
                         standing == STANDING_ALONE ? "there are too few similar jobs"
                                                    : "there is too little data");
}

static void add_group(Text *out, Analysis *analysis, const OutlierGroup *group)
{
    const Trace *trace = analysis->trace;
    const Job *root = &trace->jobs.items[group->root.job];
    Standing standing = standing_of(analysis, group->root);
    const char *quality = standing == STANDING_ORDINARY                                      ? "normal "
                          : standing == STANDING_ABNORMAL && group->root.cause == CAUSE_EXEC ? "long "
                                                                                             : "";
    if (group->roots == group->jobs && group->worst == group->root.job)
        text_format(out, "%s %s jobs of %s were slow. Worst: ", count_label(group->jobs).text,
                    type_name(trace, root->type), job_owner(trace, root));
    else
        text_format(out,
                    "%s slow jobs trace back to %s %s%s job%s of %s. Worst: ", count_label(group->jobs).text,
                    count_label(group->roots).text, quality, type_name(trace, root->type),
                    plural(group->roots), job_owner(trace, root));
}

const char *outlier_sentence(Analysis *analysis, const OutlierGroup *group)
{
    const Trace *trace = analysis->trace;
    Text text = {0};
    if (group->jobs > 1)
        add_group(&text, analysis, group);
    if (group->worst != group->root.job)
        text_format(&text, "%s took %s: it %s %s ", job_label(trace, group->worst),
                    duration_label(job_duration(&trace->jobs.items[group->worst])).text,
                    group->through == CAUSE_FENCE       ? "waited on a fence"
                    : group->through == CAUSE_PREEMPTED ? "was preempted"
                                                        : "was queued",
                    is_root_cause(analysis, group->worst, group->root) ? "because" : "while");
    text_format(&text, "%s.", culprit_phrase(analysis, group->root));
    const char *sentence = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return sentence;
}

const char *hang_sentence(Analysis *analysis, uint32_t job)
{
    const Trace *trace = analysis->trace;
    const UnfinishedJob *unfinished = unfinished_job(analysis, job);
    return intern_format(trace->strings, "%s %s %s before the trace ends, and has not finished.",
                         job_label(trace, job),
                         known(unfinished->running_since) ? "began to run" : "was handed to the driver",
                         duration_label(trace->range.end - unfinished_since(trace, unfinished)).text);
}
