/* Each series' verdict, its frame times, and its late frames by cause. */
#include "gpugantt/analysis/stats.h"
#include "gpugantt/report/reports.h"

#include <math.h>

enum { MOST_GROUPS = 12, MOST_OF_A_GROUP = 5, MOST_SERIES = 12 };

static Int64Vec sorted_values(const Selection *selection, const FrameSeries *series, FrameColumn column)
{
    IndexVec chosen = frames_of_series(selection, series);
    Int64Vec values = {0};
    gather(rows_of(selection), chosen.items, chosen.count, column, &values);
    sort_values(values.items, values.count);
    return values;
}

/* The rate of the slowest hundredth of the intervals, as benchmarks of games give it. */
static double one_percent_low(const Int64Vec *sorted)
{
    size_t count = (sorted->count + 99) / 100;
    Nanos mean = count ? mean_of(&(Int64Vec){sorted->items + sorted->count - count, count, 0}) : 0;
    return mean > 0 ? (double)SECOND / (double)mean : NAN;
}

typedef struct {
    const SeriesSummary *summary;
    const char *verdict;
    Int64Vec intervals, durations, gpu_times, latencies, input_latencies; /* sorted */
    bool shows_latency;                                                   /* it is not just the duration */
} Sheet;

static void add_latencies(const Selection *selection, Sheet *sheet)
{
    const Frames *frames = analysis_frames(selection->analysis);
    IndexVec chosen = frames_of_series(selection, sheet->summary->series);
    bool ends_earlier = false;
    for (size_t i = 0; sheet->summary->series->facts.count && i < chosen.count; i++) {
        const Frame *frame = &frames->frames.items[chosen.items[i]];
        const FrameFacts *facts = frame_facts(frames, frame);
        ends_earlier |= facts->presented > frame->when.end;
        if (known(facts->presented))
            VEC_PUSH(sheet->latencies, facts->presented - frame->when.begin);
        if (known(facts->presented) && known(facts->input))
            VEC_PUSH(sheet->input_latencies, facts->presented - facts->input);
    }
    sheet->shows_latency = ends_earlier;
    sort_values(sheet->latencies.items, sheet->latencies.count);
    sort_values(sheet->input_latencies.items, sheet->input_latencies.count);
}

static void add_percentiles(Document *document, const char *title, const Int64Vec *sorted)
{
    if (sorted->count)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(title), COUNT_CELL(sorted->count),
                     DURATION_CELL(sorted->items[0]), DURATION_CELL(sorted_percentile(sorted, 50 * PERCENT)),
                     DURATION_CELL(sorted_percentile(sorted, 95 * PERCENT)),
                     DURATION_CELL(sorted_percentile(sorted, 99 * PERCENT)),
                     DURATION_CELL(VEC_LAST(*sorted)));
}

static void add_times(Document *document, const Sheet *sheet)
{
    static const Heading headings[] = {{NULL, ""},    {NULL, "frames"}, {NULL, "min"}, {NULL, "p50"},
                                       {NULL, "p95"}, {NULL, "p99"},    {NULL, "max"}};
    static const Heading of_steps[] = {{NULL, ""},    {NULL, "steps"}, {NULL, "min"}, {NULL, "p50"},
                                       {NULL, "p95"}, {NULL, "p99"},   {NULL, "max"}};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "", headings, 0);
    if (sheet->summary->series->is_steps)
        VEC_LAST(document->sections).headings = of_steps;
    add_percentiles(document, "interval", &sheet->intervals);
    add_percentiles(document, "duration", &sheet->durations);
    add_percentiles(document, "GPU time", &sheet->gpu_times);
    if (sheet->shows_latency)
        add_percentiles(document, "start to display", &sheet->latencies);
    add_percentiles(document, "input to display", &sheet->input_latencies);
}

static const Heading gap_headings[] = {
    {"frame", "before frame"}, {"begin_ns", "from"}, {"gap_ns", "for"}, {"series", NULL}};

static void add_gaps(Document *document, const Selection *selection, const SeriesSummary *summary)
{
    const Frames *frames = analysis_frames(selection->analysis);
    KeyedVec longest = {0};
    VEC_EACH(const uint32_t, index, summary->gaps)
        VEC_PUSH(longest, (Keyed){-frame_overrun(frames, &frames->frames.items[*index]), *index});
    sort_keyed(longest.items, longest.count);
    VEC_EACH(const Keyed, entry, longest) {
        const Frame *frame = &frames->frames.items[entry->index];
        Nanos length = known(frame->interval) ? frame->interval : interval_length(frame->when);
        DOCUMENT_ROW(document, frame_target(frame), ID_CELL((int64_t)entry->index + 1),
                     INSTANT_CELL(frame->when.end - length), DURATION_CELL(length),
                     TEXT_CELL(summary->series->name));
    }
    VEC_FREE(longest);
}

static const Heading late_headings[] = {{"frame", "frame"},
                                        {"number", "number"},
                                        {"begin_ns", "from"},
                                        {"frame_ns", "interval"},
                                        {"done_ns", "duration"},
                                        {"cause_ns", "cause time"},
                                        {"usual_ns", "median"},
                                        {"thread", "thread"},
                                        {"jobs", NULL},
                                        {"last_job", NULL},
                                        {"series", NULL},
                                        {"cause", NULL},
                                        {"culprit", NULL},
                                        {"root_cause", NULL},
                                        {"root_culprit", NULL},
                                        {"detail", NULL},
                                        {NULL, "in"}};

static void add_group(Document *document, const Selection *selection, const SeriesSummary *summary,
                      const LateGroup *group)
{
    const Frames *frames = analysis_frames(selection->analysis);
    KeyedVec worst = {0};
    VEC_EACH(const uint32_t, index, group->members)
        VEC_PUSH(worst, (Keyed){-frame_overrun(frames, &frames->frames.items[*index]), *index});
    sort_keyed(worst.items, worst.count);
    for (size_t i = 0; i < worst.count; i++) {
        const Frame *frame = &frames->frames.items[worst.items[i].index];
        const Blame *blame = frame_blame(frames, frame);
        DOCUMENT_ROW(document, frame_target(frame), ID_CELL((int64_t)worst.items[i].index + 1),
                     ID_CELL(frame_number(document->trace, frames, frame)), INSTANT_CELL(frame->when.begin),
                     DURATION_CELL(frame->follows_pause ? UNKNOWN : frame->interval),
                     DURATION_CELL(interval_length(frame->when)), DURATION_CELL(blame->own.time),
                     DURATION_CELL(blame->own.usual), TEXT_CELL(blame->thread), COUNT_CELL(frame->jobs),
                     JOB_CELL(frame->last_job), TEXT_CELL(summary->series->name),
                     TEXT_CELL(path_cause_names[blame->own.cause]), TEXT_CELL(blame->own.culprit),
                     TEXT_CELL(path_cause_names[blame->root.cause]), TEXT_CELL(blame->root.culprit),
                     TEXT_CELL(blame->detail),
                     TEXT_CELL(!blame->sampled.function ? blame->place
                               : !blame->place          ? blame->sampled.function
                                                        : DOCUMENT_FORMAT(document, "%s > %s", blame->place,
                                                                          blame->sampled.function)));
    }
    VEC_FREE(worst);
}

/* All of a few, or else the longest. */
static void add_steps(Document *document, const Selection *selection, const SeriesSummary *summary)
{
    enum { MOST_STEPS = 10, LENGTH_COLUMN = 3 };
    static const Heading headings[] = {{NULL, "step"}, {NULL, "number"},   {NULL, "from"},
                                       {NULL, NULL},   {NULL, "interval"}, {NULL, "duration"},
                                       {NULL, "jobs"}, {NULL, "GPU time"}, {NULL, ""}};
    const Frames *frames = analysis_frames(selection->analysis);
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL,
                     summary->frames > MOST_STEPS + 1 ? "The longest steps" : "", headings, MOST_STEPS);
    VEC_EACH(const uint32_t, index, summary->chosen) {
        const Frame *step = &frames->frames.items[*index];
        DOCUMENT_ROW(document, frame_target(step), ID_CELL((int64_t)*index + 1),
                     ID_CELL(frame_number(document->trace, frames, step)), INSTANT_CELL(step->when.begin),
                     DURATION_CELL(step_length(step)), DURATION_CELL(step->interval),
                     DURATION_CELL(interval_length(step->when)), COUNT_CELL(step->jobs),
                     DURATION_CELL(step->gpu), TEXT_CELL(step->is_slow ? "slow" : ""));
    }
    document_rank_rows(document, LENGTH_COLUMN);
}

static void write_for_people(Document *document, const Selection *selection, const Sheet *sheet)
{
    static const Heading paragraph[] = {{NULL, ""}};
    const SeriesSummary *summary = sheet->summary;
    const FrameSeries *series = summary->series;
    bool is_named = series->evidence == EVIDENCE_SPAN || series->evidence == EVIDENCE_MARKER;
    double low = one_percent_low(&sheet->intervals);
    DOCUMENT_SECTION(document, SECTION_PROSE, NULL, series->name, paragraph, 0);
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(sheet->verdict));
    const char *rest =
        series->is_iterative
            ? DOCUMENT_FORMAT(document, "%s slow", count_label(summary->slow).text)
            : DOCUMENT_FORMAT(document, "%s late%s", count_label(summary->late).text,
                              isnan(low) || series->is_minor || series->is_bare_loop
                                  ? ""
                                  : DOCUMENT_FORMAT(document, "; 1%% low %s fps", rate_label(low).text));
    DOCUMENT_ROW(
        document, NO_TARGET,
        TEXT_CELL(DOCUMENT_FORMAT(document, "%s %s%s, %sfrom %s%s%s; %s.", count_label(summary->frames).text,
                                  frame_noun(series), plural(summary->frames),
                                  series->evidence == EVIDENCE_RHYTHM ? "inferred " : "", is_named ? "'" : "",
                                  series->source, is_named ? "'" : "", rest)));
    if (!series->is_steps || summary->frames > 1)
        add_times(document, sheet);
    if (series->is_steps)
        add_steps(document, selection, summary);
    for (size_t i = 0; i < MIN(summary->groups.count, MOST_GROUPS); i++) {
        const LateGroup *group = &summary->groups.items[i];
        const char *title =
            DOCUMENT_FORMAT(document, "%s: %s late frame%s, %s", path_cause_names[group->cause],
                            count_label(group->frames).text, plural(group->frames),
                            lateness_phrase(selection->analysis, group));
        DOCUMENT_SECTION(document, SECTION_TABLE, NULL, title, late_headings, MOST_OF_A_GROUP);
        add_group(document, selection, summary, group);
    }
    if (summary->groups.count > MOST_GROUPS)
        document_say(document, "%s rarer causes are not shown; --csv has every frame.",
                     count_label(summary->groups.count - MOST_GROUPS).text);
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Gaps that may be pauses or stalls", gap_headings,
                     MOST_OF_A_GROUP);
    add_gaps(document, selection, summary);
}

static void write_for_programs(Document *document, const Selection *selection, const Sheet *sheets,
                               size_t count)
{
    static const Heading headings[] = {{"name", NULL},
                                       {"source", NULL},
                                       {"tgid", NULL},
                                       {"comm", NULL},
                                       {"verdict", NULL},
                                       {"frames", NULL},
                                       {"late", NULL},
                                       {"fps", NULL},
                                       {"low_fps", NULL},
                                       {"target_ns", NULL},
                                       {"p50_ns", NULL},
                                       {"p99_ns", NULL},
                                       {"gpu_ns", NULL},
                                       {"undecided", NULL},
                                       {"slow", NULL},
                                       {"discarded", NULL},
                                       {"longest_gap_ns", NULL},
                                       {"latency_p50_ns", NULL},
                                       {"input_latency_p50_ns", NULL},
                                       {"iterations", NULL}};
    DOCUMENT_SECTION(document, SECTION_TABLE, "series", NULL, headings, 0);
    for (const Sheet *sheet = sheets; sheet < sheets + count; sheet++) {
        const SeriesSummary *summary = sheet->summary;
        const FrameSeries *series = summary->series;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(series->name), TEXT_CELL(series->source),
                     ID_CELL(series->tgid == NO_PID ? UNKNOWN : series->tgid), TEXT_CELL(series->comm),
                     TEXT_CELL(sheet->verdict), COUNT_CELL(summary->frames), COUNT_CELL(summary->late),
                     REAL_CELL(series_rate(summary)), REAL_CELL(one_percent_low(&sheet->intervals)),
                     DURATION_CELL(series->is_steps ? UNKNOWN : series->target),
                     DURATION_CELL(sorted_percentile(&sheet->intervals, 50 * PERCENT)),
                     DURATION_CELL(sorted_percentile(&sheet->intervals, 99 * PERCENT)),
                     DURATION_CELL(summary->gpu), COUNT_CELL(summary->gaps.count), COUNT_CELL(summary->slow),
                     COUNT_CELL(summary->discarded),
                     DURATION_CELL(
                         summary->longest == NONE
                             ? UNKNOWN
                             : analysis_frames(selection->analysis)->frames.items[summary->longest].interval),
                     DURATION_CELL(sorted_percentile(&sheet->latencies, 50 * PERCENT)),
                     DURATION_CELL(sorted_percentile(&sheet->input_latencies, 50 * PERCENT)),
                     FLAG_CELL(series->is_iterative));
    }
    DOCUMENT_SECTION(document, SECTION_TABLE, "late_frames", NULL, late_headings, 0);
    for (const Sheet *sheet = sheets; sheet < sheets + count; sheet++)
        VEC_EACH(const LateGroup, group, sheet->summary->groups)
            add_group(document, selection, sheet->summary, group);
    DOCUMENT_SECTION(document, SECTION_TABLE, "gaps", NULL, gap_headings, 0);
    for (const Sheet *sheet = sheets; sheet < sheets + count; sheet++)
        add_gaps(document, selection, sheet->summary);
}

static const char *why_none(const Selection *selection)
{
    const Frames *frames = analysis_frames(selection->analysis);
    if (frames->frames.count)
        return "No frame is selected.";
    if (selection->analysis->frame_options.marker)
        return "No thread has two spans, markers or events whose name matches.";
    if (has_streams(selection->analysis->trace))
        return "No steps were found: there is no ProfilerStep, and no range recurs around most launches. "
               "Choose a span with --marker REGEX (on the screen, :marker REGEX). 'gpugantt summary' says "
               "what limits each GPU without steps.";
    return "No frames were found: there are no page flips, and no span, marker or GPU submission repeats "
           "like a frame. Choose one with --marker REGEX (on the screen, :marker REGEX), or record "
           "drm:drm_vblank_event_delivered and ftrace:print.";
}

void report_series(Document *document, const Selection *selection)
{
    SeriesSummaries summaries = summarise_series(selection);
    Sheet *sheets = allocate(summaries.count, sizeof *sheets);
    for (size_t i = 0; i < summaries.count; i++) {
        const SeriesSummary *summary = &summaries.items[i];
        sheets[i] = (Sheet){summary,
                            series_verdict(selection->analysis, summary, selection->range),
                            sorted_values(selection, summary->series, FRAME_COLUMN_INTERVAL),
                            sorted_values(selection, summary->series, FRAME_COLUMN_DURATION),
                            sorted_values(selection, summary->series, FRAME_COLUMN_GPU),
                            .shows_latency = false};
        add_latencies(selection, &sheets[i]);
        if (i < MOST_SERIES)
            write_for_people(document, selection, &sheets[i]);
    }
    if (summaries.count > MOST_SERIES)
        document_say(document, "%s more series are not shown; choose with --series.",
                     count_label(summaries.count - MOST_SERIES).text);
    if (summaries.count == 0)
        document_say(document, "%s", why_none(selection));
    write_for_programs(document, selection, sheets, summaries.count);
    for (size_t i = 0; i < summaries.count; i++) {
        VEC_FREE(sheets[i].intervals);
        VEC_FREE(sheets[i].durations);
        VEC_FREE(sheets[i].gpu_times);
        VEC_FREE(sheets[i].latencies);
        VEC_FREE(sheets[i].input_latencies);
    }
    free(sheets);
    series_summaries_free(&summaries);
}

void report_late_frames(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{"text", ""},         {"series", NULL},       {"cause", NULL},
                                       {"culprit", NULL},    {"frames", NULL},       {"worst_frame", NULL},
                                       {"root_cause", NULL}, {"root_culprit", NULL}, {"detail", NULL}};
    Analysis *analysis = selection->analysis;
    SeriesSummaries summaries = summarise_series(selection);
    Text text = {0};
    DOCUMENT_SECTION(document, SECTION_PROSE, "late_frames", "Late frames, by cause", headings, MOST_GROUPS);
    VEC_EACH(const SeriesSummary, summary, summaries)
        for (size_t i = 0; !summary->series->is_minor && i < summary->groups.count; i++) {
            const LateGroup *group = &summary->groups.items[i];
            const Blame *blame = frame_blame(analysis->frames, &analysis->frames->frames.items[group->worst]);
            text.count = 0;
            if (group->frames > 1)
                text_format(&text, "%s late frames, %s. Worst: ", count_label(group->frames).text,
                            lateness_phrase(analysis, group));
            describe_frame(&text, analysis, group->worst);
            DOCUMENT_ROW(document, frame_target(&analysis_frames(analysis)->frames.items[group->worst]),
                         TEXT_CELL(DOCUMENT_FORMAT(document, "%s.", text_string(&text))),
                         TEXT_CELL(summary->series->name), TEXT_CELL(path_cause_names[group->cause]),
                         TEXT_CELL(group->culprit), COUNT_CELL(group->frames),
                         ID_CELL((int64_t)group->worst + 1), TEXT_CELL(path_cause_names[blame->root.cause]),
                         TEXT_CELL(blame->root.culprit), TEXT_CELL(blame->detail));
        }
    VEC_FREE(text);
    series_summaries_free(&summaries);
}
