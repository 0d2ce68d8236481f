/* One series in a few sentences that can be pasted into a bug report. */
#include "gpugantt/analysis/contention.h"
#include "gpugantt/report/reports.h"

#include <math.h>
#include <stdio.h>

enum { MOST_CAUSES = 4, MOST_VERDICTS = 3 };

Label rate_label(double per_second)
{
    Label label = {"-"};
    if (isfinite(per_second))
        snprintf(label.text, sizeof label.text, per_second < 9.95 ? "%.1f" : "%.0f", fmin(per_second, 1e9));
    return label;
}

static const Blame *worst_blame(Analysis *analysis, const LateGroup *group)
{
    const Frames *frames = analysis_frames(analysis);
    return frame_blame(frames, &frames->frames.items[group->worst]);
}

const char *lateness_phrase(Analysis *analysis, const LateGroup *group)
{
    return blame_phrase(analysis->trace, worst_blame(analysis, group));
}

/* Displays run a little off the rate that they are sold with, and that is the one which people know. */
static Label refresh_label(Nanos period)
{
    static const double usual[] = {24, 25, 30, 48, 50, 60, 72, 75, 80, 90, 100, 120, 144, 165, 240};
    double rate = (double)SECOND / (double)period;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (fabs(rate / usual[i] - 1) < 0.012)
            return rate_label(usual[i]);
    return rate_label(rate);
}

static void add_sentence(Text *out, const char *sentence)
{
    if (sentence && !strstr(text_string(out), sentence))
        text_format(out, " %s", sentence);
}

/* Only a job or a wake-up leads from a flip to a thread. */
static const char *advice_for(const Trace *trace, const FrameSeries *series)
{
    Step unseen = {
        .type = &unseen_wait, .who = {series->owner == NO_OWNER ? NONE : 0, NONE}, .state = THREAD_UNKNOWN};
    return missing_for(trace, &unseen);
}

/* Bursts that come a little oftener than the display refreshes may include the parts of one frame. */
static bool may_count_parts(const SeriesSummary *summary)
{
    const FrameSeries *series = summary->series;
    double per_refresh = series_rate(summary) * (double)series->target / (double)SECOND;
    return series->evidence == EVIDENCE_RHYTHM && series->target_kind == TARGET_DISPLAY &&
           per_refresh > 1.02 && per_refresh < 1.25;
}

static void add_display(Text *out, const SeriesSummary *summary)
{
    bool is_display = summary->series->evidence == EVIDENCE_FLIPS;
    Label fastest = refresh_label(summary->shortest_target);
    Label slowest = refresh_label(summary->longest_target);
    if (summary->series->target_kind == TARGET_VARIABLE)
        text_add(out, is_display ? ", with a variable refresh rate"
                                 : " on a display with a variable refresh rate");
    else if (strcmp(fastest.text, slowest.text) != 0)
        text_format(out, "%s switches between %s and %s Hz", is_display ? ", and" : " on a display that",
                    slowest.text, fastest.text);
    else
        text_format(out, is_display ? ", and refreshes at %s Hz" : " on a %s Hz display", fastest.text);
}

static void add_rate(Text *out, const SeriesSummary *summary)
{
    const FrameSeries *series = summary->series;
    Label rate = rate_label(series_rate(summary));
    if (series->is_minor) {
        text_format(out, "%s submits work %s times a second, and may draw nothing.", series->name, rate.text);
        return;
    }
    if (series->is_bare_loop) {
        text_format(
            out,
            "%s repeats '%s' %s times a second. Nothing shows that it draws; each repeat counts as a frame.",
            series->name, series->source, rate.text);
        return;
    }
    text_format(out,
                series->evidence == EVIDENCE_FLIPS ? "The display (%s) shows %s fps"
                : may_count_parts(summary)         ? "%s runs at up to %s fps"
                                                   : "%s runs at %s fps",
                series->name, rate.text);
    if (series->target_kind == TARGET_DISPLAY || series->target_kind == TARGET_VARIABLE)
        add_display(out, summary);
    else if (series->target_kind == TARGET_GIVEN)
        text_format(out, ", against a target of %s fps", refresh_label(series->target).text);
    text_add(out, series->is_slow ? ", counting each burst of its jobs as a frame." : ".");
}

/* The other application that waits longest behind this one's jobs. */
static void add_victim(Text *out, Analysis *analysis, const FrameSeries *series, Interval range)
{
    const Trace *trace = analysis->trace;
    const Frames *frames = analysis_frames(analysis);
    bool *is_culprit = allocate(trace->contexts.count + 1, sizeof *is_culprit);
    VEC_EACH(const uint32_t, job, series->jobs)
        is_culprit[MIN(trace->jobs.items[*job].context, trace->contexts.count)] = true;
    Delay worst = {0};
    const FrameSeries *victim = NULL;
    for (const FrameSeries *other = frames->series.items;
         other < frames->series.items + MIN(frames->series.count, MOST_VERDICTS); other++) {
        if (other == series || other->is_slow)
            continue;
        Delays delays = find_delays(
            &(Selection){.kind = &job_kind, .analysis = analysis, .jobs = other->jobs, .range = range});
        VEC_EACH(const Delay, delay, delays)
            if (delay->running < trace->contexts.count && is_culprit[delay->running] &&
                delay->worst_time > worst.worst_time + worst.worst_time / 10) {
                worst = *delay;
                victim = other;
            }
        VEC_FREE(delays);
    }
    if (victim && worst.worst_time > victim->target / 2)
        text_format(out, " %s shares %s with it, and waits up to %s behind it.", victim->name,
                    block_name(trace, worst.block), duration_label(worst.worst_time).text);
    free(is_culprit);
}

static void add_limit(Text *out, Analysis *analysis, const SeriesSummary *summary, Interval range)
{
    const Link *limit = &summary->limit.own;
    Label target = duration_label(summary->series->target_kind == TARGET_MEDIAN
                                      ? summary->time / (Nanos)summary->intervals
                                      : summary->target);
    if (limit->cause == PATH_GPU) {
        text_format(out, " It is GPU-bound: it needs about %s of GPU time for each %s frame.",
                    duration_label(known(summary->gpu) ? summary->gpu : limit->time).text, target.text);
        add_victim(out, analysis, summary->series, range);
    } else if (limit->cause == PATH_CPU) {
        text_format(out, " It is CPU-bound: %s runs for about %s for each %s %s.", summary->limit.thread,
                    duration_label(limit->time).text, target.text, frame_noun(summary->series));
    } else if (limit->cause == PATH_UNKNOWN) {
        text_add(out, " The trace does not show its bottleneck.");
    } else {
        text_format(out, " It is held up%s: in a typical %s, %s.",
                    limit->cause == PATH_IO || limit->cause >= PATH_SLEEP ? "" : " by others",
                    frame_noun(summary->series), blame_sentence(analysis->trace, &summary->limit));
    }
    add_sentence(out, limit->time ? blame_remark(analysis->trace, &summary->limit)
                                  : advice_for(analysis->trace, summary->series));
}

static void add_causes(Text *out, Analysis *analysis, const SeriesSummary *summary)
{
    size_t shown = summary->groups.count > MOST_CAUSES + 1 ? MOST_CAUSES : summary->groups.count;
    size_t rest = summary->late;
    const char *remark = NULL;
    for (const LateGroup *group = summary->groups.items; group < summary->groups.items + shown; group++) {
        text_add(out,
                 group == summary->groups.items && (summary->groups.count > 1 || group->cause != PATH_UNKNOWN)
                     ? ": "
                     : ", ");
        if (summary->groups.count > 1)
            text_format(out, "%s ", count_label(group->frames).text);
        text_add(out, lateness_phrase(analysis, group));
        rest -= group->frames;
        remark = remark ? remark : blame_remark(analysis->trace, worst_blame(analysis, group));
    }
    if (rest)
        text_format(out, ", and %s for other reasons", count_label(rest).text);
    text_add_char(out, '.');
    add_sentence(out, remark);
}

static void add_late(Text *out, Analysis *analysis, const SeriesSummary *summary, const char *lead)
{
    text_format(out, " %s%s%s of its %s frames %s late", lead,
                !summary->gaps.count ? ""
                : *lead              ? "at least "
                                     : "At least ",
                count_label(summary->late).text, count_label(summary->frames).text,
                summary->late == 1 ? "is" : "are");
    if (summary->pace == PACE_BEHIND && summary->groups.items[0].cause == summary->limit.own.cause &&
        4 * summary->groups.items[0].frames >= 3 * summary->late)
        text_add_char(out, '.');
    else
        add_causes(out, analysis, summary);
}

static void add_pace(Text *out, Analysis *analysis, const SeriesSummary *summary, Interval range)
{
    bool has_target = summary->series->target_kind != TARGET_MEDIAN;
    bool is_sure = summary->gaps.count == 0 && summary->long_first == NONE;
    Label frames = count_label(summary->frames);
    if (summary->pace == PACE_KEEPS_UP && is_sure) {
        text_format(out, " It %s: none of its %s frames is late.", has_target ? "keeps up" : "is steady",
                    frames.text);
    } else if (summary->pace == PACE_KEEPS_UP) {
        text_format(out, " None of its %s frames is known to be late.", frames.text);
    } else if (summary->pace == PACE_STUTTERS || summary->pace == PACE_OFTEN_LATE) {
        add_late(out, analysis, summary,
                 summary->pace == PACE_OFTEN_LATE ? "It stutters: "
                 : !is_sure                       ? ""
                 : has_target                     ? "It mostly keeps up, but "
                                                  : "It is mostly steady, but ");
        return;
    } else if (summary->pace == PACE_BEHIND) {
        add_limit(out, analysis, summary, range);
    } else if (summary->pace == PACE_IDLES) {
        text_add(out, is_sure && !summary->late ? " It keeps up, and is idle between frames."
                                                : " It is idle between most frames.");
    } else {
        text_format(out, " %she trace does not show whether it is busy or idle between frames.",
                    known(summary->gpu) ? "The GPU does not limit it, and t" : "T");
        add_sentence(out, advice_for(analysis->trace, summary->series));
    }
    if (summary->late)
        add_late(out, analysis, summary, "");
}

static void add_gaps(Text *out, Analysis *analysis, const SeriesSummary *summary)
{
    size_t gaps = summary->gaps.count;
    if (gaps) {
        text_format(out, " %s gap%s between its frames may be %s.", count_label(gaps).text, plural(gaps),
                    gaps == 1 ? "a pause or a stall" : "pauses or stalls");
        add_sentence(out, advice_for(analysis->trace, summary->series));
    }
    const Frames *frames = analysis_frames(analysis);
    if (summary->long_first != NONE)
        text_format(out, " Frame %lu takes %s, but the previous frame is not in the trace.",
                    (unsigned long)summary->long_first + 1,
                    duration_label(interval_length(frames->frames.items[summary->long_first].when)).text);
    if (summary->longest == NONE)
        return;
    const Frame *frame = &frames->frames.items[summary->longest];
    Label length = duration_label(frame->interval);
    if (frame->is_open)
        text_format(out, " It finishes no frame in the last %s of the trace.", length.text);
    else if (frame->late)
        text_format(out, " Its worst frame time is %s (frame %lu).", length.text,
                    (unsigned long)summary->longest + 1);
    else
        text_format(out, " Its longest gap is %s%s, before frame %lu.",
                    frame->may_be_late || !frame->follows_pause ? "" : "a pause of ", length.text,
                    (unsigned long)summary->longest + 1);
}

static void add_unseen_frames(Text *out, const SeriesSummary *summary)
{
    if (summary->slow)
        text_format(out, " %s frame%s slow, but the queue absorbed %s.", count_label(summary->slow).text,
                    summary->slow == 1 ? " was" : "s were", summary->slow == 1 ? "it" : "them");
    if (summary->discarded)
        text_format(out, " %s %s discarded, and never shown.", count_label(summary->discarded).text,
                    summary->discarded == 1 ? "frame was" : "frames were");
}

static void add_throughput(Text *out, Analysis *analysis, const SeriesSummary *summary, Interval range)
{
    const Trace *trace = analysis->trace;
    const Throughput *throughput = &summary->throughput;
    const char *block = block_name(trace, throughput->block);
    Label load = percent_label(throughput->busy, throughput->time);
    text_format(out, "%s runs %s iterations, %s per second", summary->series->name,
                count_label(summary->frames).text, rate_label(series_rate(summary)).text);
    if (summary->slow)
        text_format(out, ", of which %s %s slow", count_label(summary->slow).text,
                    summary->slow == 1 ? "is" : "are");
    if (throughput->is_full)
        text_format(out, ". %s is the bottleneck, at %s busy", block, load.text);
    else if (throughput->block == NONE)
        text_add(out, ". The trace does not show how busy its blocks are");
    else
        text_format(out, ". No block %s the bottleneck: the busiest, %s, is %s%s busy",
                    throughput->is_partial ? "is known to be" : "is", block,
                    throughput->is_partial ? "at least " : "", load.text);
    if (throughput->waiter != NONE)
        text_format(out, "; its jobs on %s mostly wait on fences", block_name(trace, throughput->waiter));
    text_add_char(out, '.');
    if (!throughput->is_full && summary->pace == PACE_BEHIND && summary->limit.own.cause != PATH_GPU)
        add_limit(out, analysis, summary, range);
}

/* Applications draw in bursts, so the rate is of the frames that follow another, where there are a few. */
static void add_reported(Text *out, Analysis *analysis, const SeriesSummary *summary)
{
    enum { LEAST_INTERVALS = 4 };
    const FrameSeries *series = summary->series;
    text_format(out, "%s %s %s frame%s", series->name, series->is_compositor ? "composes" : "draws",
                count_label(summary->frames).text, plural(summary->frames));
    if (summary->intervals >= LEAST_INTERVALS && summary->time > 0)
        text_format(out, ", at %s fps while active", rate_label(series_rate(summary)).text);
    if (summary->late == 0) {
        text_add(out, summary->frames == 1 ? ". It is not late." : ". None is late.");
    } else {
        if (summary->frames == 1)
            text_add(out, ". It is late");
        else
            text_format(out, ". %s %s late", count_label(summary->late).text,
                        summary->late == 1 ? "is" : "are");
        add_causes(out, analysis, summary);
    }
    add_reported_jank(out, summary);
}

const char *series_verdict(Analysis *analysis, const SeriesSummary *summary, Interval range)
{
    const FrameSeries *series = summary->series;
    if (series->is_steps)
        return steps_verdict(analysis, summary, range);
    Text text = {0};
    if (series->evidence == EVIDENCE_VBLANKS) {
        text_format(
            &text,
            "The display (%s) refreshes at %s Hz. Nothing in the trace shows frames being drawn for it.",
            series->name, refresh_label(series->target).text);
        if (summary->late)
            add_late(&text, analysis, summary, "");
    } else if (series->evidence == EVIDENCE_REPORTED) {
        add_reported(&text, analysis, summary);
    } else if (summary->time == 0) {
        text_format(&text, "%s has too few %ss here to give a rate.", series->name, frame_noun(series));
        if (summary->late)
            add_late(&text, analysis, summary, "");
    } else if (series->is_iterative) {
        add_throughput(&text, analysis, summary, range);
    } else {
        add_rate(&text, summary);
        if (!series->is_minor) {
            add_pace(&text, analysis, summary, range);
            add_unseen_frames(&text, summary);
            add_gaps(&text, analysis, summary);
        }
    }
    const char *verdict = intern(analysis->trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return verdict;
}

static bool is_worth_a_verdict(const SeriesSummary *summary)
{
    return !summary->series->is_minor && summary->series->evidence != EVIDENCE_VBLANKS &&
           (summary->time > 0 || summary->late || summary->series->is_steps ||
            summary->series->evidence == EVIDENCE_REPORTED);
}

static void add_ranks_verdict(Document *document, const Selection *jobs)
{
    Ranks ranks = {.strings = document->trace->strings};
    ranks_add(&ranks, jobs);
    ranks_finish(&ranks);
    if (ranks.compared)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(ranks_verdict(&ranks)), TEXT_CELL(NULL), REAL_CELL(NAN),
                     COUNT_CELL(0), COUNT_CELL(0));
    ranks_free(&ranks);
}

size_t report_verdicts_of_series(Document *document, const Selection *jobs)
{
    static const Heading headings[] = {
        {"text", ""}, {"series", NULL}, {"fps", NULL}, {"frames", NULL}, {"late", NULL}};
    const Frames *frames = analysis_frames(jobs->analysis);
    bool is_compute = is_about_compute(jobs->analysis);
    Selection chosen = frames_of_jobs(jobs);
    SeriesSummaries summaries = summarise_series(&chosen);
    bool has_frames = false;
    VEC_EACH(const SeriesSummary, summary, summaries)
        has_frames |= is_worth_a_verdict(summary) && !summary->series->is_iterative;
    DOCUMENT_SECTION(document, SECTION_PROSE, "verdicts", has_frames && !is_compute ? "Frames" : "Verdict",
                     headings, MOST_VERDICTS);
    if (document->trace->compute.devices.count > 1)
        add_ranks_verdict(document, jobs);
    size_t behind = 0;
    VEC_EACH(const SeriesSummary, summary, summaries) {
        if (!is_worth_a_verdict(summary))
            continue;
        behind += summary->pace == PACE_BEHIND;
        DOCUMENT_ROW(
            document,
            summary->late ? frame_target(&frames->frames.items[summary->groups.items[0].worst]) : NO_TARGET,
            TEXT_CELL(series_verdict(jobs->analysis, summary, jobs->range)), TEXT_CELL(summary->series->name),
            REAL_CELL(series_rate(summary)), COUNT_CELL(summary->frames), COUNT_CELL(summary->late));
    }
    if (has_streams(document->trace))
        add_device_verdicts(document, jobs, &summaries);
    series_summaries_free(&summaries);
    selection_free(&chosen);
    return is_compute ? VEC_LAST(document->sections).targets.count : behind;
}
