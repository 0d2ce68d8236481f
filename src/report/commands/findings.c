/* The few things most worth a look. A healthy trace has none. */
#include "findings.h"

#include "gpugantt/analysis/contention.h"

enum { MOST_OF_A_KIND = 3, SATURATED_PERCENT = 95 };
#define NOTABLE_INVERSION (2 * MILLISECOND)

typedef struct {
    const Selection *selection;
    const Trace *trace;
    FindingList list;
} Findings;

static void add(Findings *findings, const char *kind, Target target, const char *text)
{
    VEC_PUSH(findings->list, (Finding){kind, target, text});
}

static void add_loss(Findings *findings)
{
    const Trace *trace = findings->trace;
    Interval range = findings->selection->range;
    size_t first = coverage_first_after(&trace->lost, range.begin);
    if (first < trace->lost.count && trace->lost.items[first].begin < range.end) {
        Target target = {NONE, coverage_stretch(&trace->lost, first)};
        add(findings, "loss", target, intern_format(trace->strings, "Data loss: %s.", loss_sentence(trace)));
    }
}

static void add_outliers(Findings *findings, const Outliers *outliers)
{
    VEC_EACH(const OutlierGroup, group, outliers->groups)
        if (group->notable)
            add(findings, "outliers", JOB_TARGET(group->worst),
                outlier_sentence(findings->selection->analysis, group));
    SlowKernelList kernels = find_slow_kernels(findings->selection);
    VEC_EACH(const SlowKernels, slow, kernels)
        if (slow->is_notable)
            add(findings, "outliers", JOB_TARGET(slow->worst),
                slow_kernels_sentence(findings->selection->analysis, slow));
    VEC_FREE(kernels);
}

static void add_hangs(Findings *findings)
{
    KeyedVec hangs = selected_hangs(findings->selection);
    VEC_EACH(const Keyed, hang, hangs)
        add(findings, "unfinished", JOB_TARGET(hang->index),
            hang_sentence(findings->selection->analysis, hang->index));
    VEC_FREE(hangs);
}

static bool has_two_priorities(const Trace *trace)
{
    int32_t first = NO_PRIORITY;
    VEC_EACH(const int32_t, priority, trace->priorities) {
        if (first != NO_PRIORITY && *priority != NO_PRIORITY && *priority != first)
            return true;
        first = first == NO_PRIORITY ? *priority : first;
    }
    return false;
}

static void add_inversions(Findings *findings)
{
    const Trace *trace = findings->trace;
    Delays delays = has_two_priorities(trace) ? find_delays(findings->selection) : (Delays){0};
    KeyedVec worst = {0};
    for (uint32_t i = 0; i < delays.count; i++)
        if (delays.items[i].inverted && delays.items[i].worst_time >= NOTABLE_INVERSION)
            VEC_PUSH(worst, (Keyed){-delays.items[i].worst_time, i});
    sort_keyed(worst.items, worst.count);
    VEC_EACH(const Keyed, entry, worst) {
        const Delay *delay = &delays.items[entry->index];
        add(findings, "inversion", JOB_TARGET(delay->worst_job),
            intern_format(trace->strings,
                          "Priority inversion on %s: %s waited %s behind the lower-priority %s.",
                          block_name(trace, delay->block), job_label(trace, delay->worst_job),
                          duration_label(delay->worst_time).text, context_owner(trace, delay->running)));
    }
    VEC_FREE(worst);
    VEC_FREE(delays);
}

/* Each series' worst. */
static void add_late_frames(Findings *findings)
{
    Analysis *analysis = findings->selection->analysis;
    const Frames *frames = analysis_frames(analysis);
    Selection chosen = frames_of_jobs(findings->selection);
    Text text = {0};
    VEC_EACH(const FrameSeries, series, frames->series) {
        uint32_t worst = NONE;
        VEC_EACH(const uint32_t, index, series->suspects)
            if (chosen.member.items[*index] && frames->frames.items[*index].late &&
                (worst == NONE || frame_overrun(frames, &frames->frames.items[*index]) >
                                      frame_overrun(frames, &frames->frames.items[worst])))
                worst = *index;
        if (worst == NONE || series->is_minor)
            continue;
        text.count = 0;
        describe_frame(&text, analysis, worst);
        add(findings, "frames", frame_target(&frames->frames.items[worst]),
            intern_format(findings->trace->strings, "Late frames. Worst: %s.", text_string(&text)));
    }
    VEC_FREE(text);
    selection_free(&chosen);
}

static void add_saturated_blocks(Findings *findings)
{
    enum { LEAST_SLICES = 50 }; /* an excerpt of a few jobs is always busy */
    const Trace *trace = findings->trace;
    Interval range = interval_overlap(findings->selection->range, trace->range);
    Nanos observed = trace_observed(trace, range);
    KeyedVec busiest = {0};
    for (uint32_t i = 0; !findings->selection->filtered && i < trace->blocks.count; i++) {
        Nanos busy = trace_observed_busy(trace, &trace->blocks.items[i].busy, range);
        /* A stream is meant to be full. */
        if (trace->blocks.items[i].slices.count >= LEAST_SLICES && !block_device(trace, i) &&
            busy > scale(observed, SATURATED_PERCENT, 100))
            VEC_PUSH(busiest, (Keyed){-busy, i});
    }
    sort_keyed(busiest.items, busiest.count);
    VEC_EACH(const Keyed, block, busiest)
        add(findings, "saturated", (Target){NONE, range},
            intern_format(trace->strings, "%s is busy %s of the time: it is saturated.",
                          block_name(trace, block->index), percent_label(-block->key, observed).text));
    VEC_FREE(busiest);
}

static void write_for_programs(Document *document, const Findings *findings)
{
    static const Heading headings[] = {{"text", NULL}, {"kind", NULL}, {"job", NULL}, {"time_ns", NULL}};
    DOCUMENT_SECTION(document, SECTION_PROSE, "findings", NULL, headings, 0);
    VEC_EACH(const Finding, finding, findings->list) {
        Target target = finding->target;
        Nanos time = interval_length(target.when) > 0 ? target.when.begin
                     : target.job == NONE             ? UNKNOWN
                                          : job_life(&document->trace->jobs.items[target.job]).begin;
        DOCUMENT_ROW(document, target, TEXT_CELL(finding->text), TEXT_CELL(finding->kind),
                     JOB_CELL(target.job), INSTANT_CELL(time));
    }
}

static void write_for_people(Document *document, const Findings *findings)
{
    static const Heading headings[] = {{NULL, ""}};
    DOCUMENT_SECTION(document, SECTION_PROSE, NULL, "Findings", headings, 0);
    const Finding *list = findings->list.items;
    for (size_t first = 0, end = 0; first < findings->list.count; first = end) {
        while (end < findings->list.count && strcmp(list[end].kind, list[first].kind) == 0)
            end++;
        size_t shown = end - first > MOST_OF_A_KIND + 1 ? MOST_OF_A_KIND : end - first;
        for (size_t i = first; i < first + shown; i++)
            DOCUMENT_ROW(document, list[i].target, TEXT_CELL(list[i].text));
        if (first + shown < end)
            DOCUMENT_ROW(document, list[first + shown].target,
                         TEXT_CELL(DOCUMENT_FORMAT(
                             document, "And %s smaller findings of that kind; 'summary --json' lists them.",
                             count_label(end - first - shown).text)));
    }
}

FindingList findings_of_jobs(const Selection *selection, const Outliers *outliers)
{
    Findings findings = {.selection = selection, .trace = selection->analysis->trace};
    add_hangs(&findings);
    add_outliers(&findings, outliers);
    add_inversions(&findings);
    return findings.list;
}

FindingList findings_of_frames(const Selection *selection)
{
    Findings findings = {.selection = selection, .trace = selection->analysis->trace};
    add_late_frames(&findings);
    return findings.list;
}

size_t write_findings(Document *document, const Selection *selection, FindingList of_jobs,
                      FindingList of_frames)
{
    Findings findings = {selection, document->trace, of_jobs};
    VEC_EACH(const Finding, finding, of_frames)
        VEC_PUSH(findings.list, *finding);
    VEC_FREE(of_frames);
    add_saturated_blocks(&findings);
    add_loss(&findings);
    write_for_programs(document, &findings);
    write_for_people(document, &findings);
    size_t count = findings.list.count;
    VEC_FREE(findings.list);
    return count;
}

size_t report_findings(Document *document, const Selection *selection)
{
    size_t held_back = report_verdicts_of_series(document, selection);
    Outliers outliers = find_outliers(selection);
    size_t count = write_findings(document, selection, findings_of_jobs(selection, &outliers),
                                  findings_of_frames(selection));
    VEC_FREE(outliers.groups);
    return count ? count : held_back;
}
