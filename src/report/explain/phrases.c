/* Steps and blame put into words. */
#include "gpugantt/report/reports.h"

enum { LEAST_USUAL_SHARE = 100 }; /* less of the blamed time is not worth a mention */

const char *step_state(const Step *step)
{
    return step->type->state ? step->type->state : thread_state_names[step->state];
}

static const char *subject_of(const Trace *trace, const Step *step)
{
    const char *subject = step->type->subject ? step->type->subject : "";
    if (*subject && subject[strlen(subject) - 1] != ' ')
        return subject;
    const char *name = step->type->place == PLACE_JOB
                           ? job_label(trace, step->who.job)
                           : thread_name_at(trace, step->who.thread, step->when.begin);
    return intern_format(trace->strings, "%s%s", subject, name ? name : "a thread");
}

const char *culprit_of_link(const Trace *trace, const Link *link)
{
    if (link->crowd)
        return intern_format(trace->strings, link->is_group ? "%lu threads of %s" : "%lu %s threads",
                             (unsigned long)link->crowd, link->culprit);
    return link->has_others && link->culprit
               ? intern_format(trace->strings, "%s and similar threads", link->culprit)
               : link->culprit;
}

const char *about_link(const Trace *trace, const Link *link)
{
    if (!link->about)
        return "";
    return is_slower(link->time, link->about_time)
               ? intern_format(trace->strings, ", %s of it%s%s", duration_label(link->about_time).text,
                               link->before_about, link->about)
               : intern_format(trace->strings, "%s%s", link->before_about, link->about);
}

static const char *sentence_of_type(const Trace *trace, const Link *link)
{
    const WaitType *type = link->step.type;
    const char *culprit = culprit_of_link(trace, link);
    Text text = {0};
    text_format(&text, "%s %s %s%s",
                link->cause == PATH_CPU && culprit ? culprit : subject_of(trace, &link->step), type->verb,
                duration_label(link->time).text,
                type == &timer_wait && link->step.is_inferred ? ", probably on its own timer"
                : type->object                                ? type->object
                                                              : "");
    if (culprit && type->before_culprit)
        text_format(&text, "%s%s", type->before_culprit, culprit);
    text_add(&text, about_link(trace, link));
    if (link->busy_cpus)
        text_format(&text, ", with all %lu CPUs busy", (unsigned long)link->busy_cpus);
    const char *sentence = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return sentence;
}

/* A link's time may be that of many jobs, so it speaks of their owner. */
const char *link_sentence(const Trace *trace, const Link *link)
{
    const Step *step = &link->step;
    Label time = duration_label(link->time);
    if (step->type != &executing_wait && (step->type != &latency_wait || link->cause == PATH_UNKNOWN))
        return sentence_of_type(trace, link);
    if (link->cause == PATH_GPU)
        return intern_format(trace->strings, "its own jobs ran on the GPU for %s%s", time.text,
                             about_link(trace, link));
    if (link->cause == PATH_OTHERS)
        return intern_format(trace->strings, "it waited %s for the jobs of %s%s", time.text,
                             link->culprit ? link->culprit : "another process", about_link(trace, link));
    return intern_format(trace->strings,
                         trace->jobs.items[step->who.job].flags & JOB_LATE_END
                             ? "jobs whose ends are logged late were in flight for up to %s"
                             : "jobs of an unknown process ran on the GPU for %s",
                         time.text);
}

const char *part_sentence(Analysis *analysis, const Explanation *explanation, const Part *part)
{
    const Trace *trace = analysis->trace;
    Link leaf = {.step = *step_of_part(explanation, part),
                 .time = interval_length(part->when) - part->interrupted};
    leaf.cause = leaf.step.type->cause;
    leaf.step.when = part->when;
    leaf.culprit = step_culprit(trace, &leaf.step);
    leaf.about = step_about(trace, &leaf.step);
    leaf.before_about = leaf.step.type->before_about;
    leaf.about_time = leaf.time;
    Text text = {0};
    text_add(&text, sentence_of_type(trace, &leaf));
    if (part->span != NONE)
        text_format(&text, ", in %s", analysis_spans(analysis)->rows.items[part->span].name);
    if (known(part->usual))
        text_format(&text, " (median %s)", duration_label(part->usual).text);
    if (leaf.step.parent != NONE && part->waiter != NONE)
        text_format(&text, ", while %s waited", thread_name_at(trace, part->waiter, part->when.begin));
    const char *sentence = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return sentence;
}

const char *blame_sentence(const Trace *trace, const Blame *blame)
{
    Text text = {0};
    text_format(&text, "%s%s", blame->is_one_of_many ? "among other delays, " : "",
                link_sentence(trace, &blame->own));
    bool has_median = blame->own.usual > blame->own.time / LEAST_USUAL_SHARE;
    if (blame->place)
        text_format(&text, " (%sin %s%s", blame->is_partly_elsewhere ? "mostly " : "", blame->place,
                    has_median ? "; " : ")");
    if (has_median)
        text_format(&text, "%smedian %s)", blame->place ? "" : " (", duration_label(blame->own.usual).text);
    if (blame->via.time)
        text_format(&text, "; meanwhile %s", link_sentence(trace, &blame->via));
    if (has_deeper_root(blame))
        text_format(&text, "%s%s", blame->via.time ? ", and " : "; meanwhile ",
                    link_sentence(trace, &blame->root));
    if (blame->dead_end == &sleep_wait)
        text_format(&text, "; %s was itself asleep", blame->root.culprit);
    else if (blame->dead_end && blame->root.culprit)
        text_format(&text, "; %s itself %s part of that time%s", blame->root.culprit, blame->dead_end->verb,
                    blame->dead_end->object ? blame->dead_end->object : "");
    if (blame->sampled.verdict != SAMPLES_ABSENT)
        text_format(&text, "; %s%s",
                    blame->sampled.verdict == SAMPLES_GREW      ? "the function that grew most is "
                    : blame->sampled.verdict == SAMPLES_LARGEST ? "most of that is in "
                                                                : "",
                    sampled_detail(trace, &blame->sampled));
    const char *sentence = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return sentence;
}

static const char *link_phrase(const Trace *trace, const Link *link)
{
    static const struct {
        const char *alone, *named;
    } phrases[PATH_CAUSE_COUNT] = {
        [PATH_CPU] = {"CPU-bound", "CPU-bound in "},
        [PATH_RUNNABLE] = {"waiting for a CPU", "waiting for a CPU behind "},
        [PATH_BLOCKED] = {"blocked by another thread", "blocked by "},
        [PATH_IO] = {"waiting for I/O", "waiting for I/O in "},
        [PATH_SLEEP] = {"asleep on its own timer", "delayed by a timed sleep in "},
        [PATH_IRQ] = {"interrupted", "interrupted by the "},
        [PATH_MEMORY] = {"stalled on memory", NULL},
        [PATH_THROTTLED] = {"throttled by a CPU quota", "throttled by a CPU quota in cgroup "},
        [PATH_STARVED] = {"with the driver's thread starved of a CPU",
                          "with the driver's thread starved by "},
        [PATH_GPU] = {"GPU-bound", NULL},
        [PATH_OTHERS] = {"behind another process's jobs", "behind the jobs of "},
        [PATH_DISPLAY] = {"held up by the display", NULL},
        [PATH_STOPPED] = {"stopped by a signal", "stopped by "},
        [PATH_PACING] = {"paced by a timer that is out of step with the display", NULL},
        [PATH_UNKNOWN] = {"with an unknown cause", NULL},
    };
    if (link->step.type == &gap_wait)
        return "after a gap that may be a stall";
    if (link->step.type == &frozen_wait)
        return link->culprit ? intern_format(trace->strings, "frozen by %s", link->culprit) : "frozen";
    if (link->cause == PATH_IO && link->culprit && link->step.type != &journal_wait &&
        (link->about || link->step.is_inferred))
        return intern_format(trace->strings, "waiting for I/O on %s", link->culprit);
    if (link->step.type == &gpu_fence_wait)
        return "waiting for the GPU";
    return link->culprit && phrases[link->cause].named
               ? intern_format(trace->strings, "%s%s", phrases[link->cause].named, link->culprit)
               : phrases[link->cause].alone;
}

const char *blame_phrase(const Trace *trace, const Blame *blame)
{
    const char *own = link_phrase(trace, &blame->own);
    return root_adds_to(blame)
               ? intern_format(trace->strings, "%s (%s)", own, link_phrase(trace, &blame->root))
               : own;
}
