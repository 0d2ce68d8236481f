/* Why one job took as long as it did, and what the slowest jobs have in common. */
#include "gpugantt/report/reports.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

enum { BAR_WIDTH = 24, MOST_CULPRITS = 8, SLOWEST_SHOWN = 5, MOST_GROUPS = 10 };

static const char *bar(Document *document, Nanos part, Nanos whole)
{
    static const char full[] = "########################";
    int length = whole > 0 ? (int)scale(part, 2 * (uint64_t)BAR_WIDTH, (uint64_t)whole) : 0;
    return DOCUMENT_FORMAT(document, "%.*s", MAX((length + 1) / 2, part > 0), full);
}

static void add_comparison(Document *document, Analysis *analysis, uint32_t index)
{
    const Trace *trace = document->trace;
    const Job *job = &trace->jobs.items[index];
    const Norm *norm = norm_of(analysis, index);
    bool has_usual = norm && norm->count >= LEAST_PEERS && norm->median > 0;
    if (has_usual)
        document_say(document, "It took %.1f times the median (%s) of %s similar %s jobs from %s.",
                     (double)job_duration(job) / (double)norm->median, duration_label(norm->median).text,
                     count_label(norm->count).text, type_name(trace, job->type),
                     context_owner(trace, job->context));
    Column measure = known(job->enqueue) && !is_stream_job(trace, index) ? COLUMN_TOTAL : COLUMN_EXEC;
    document_field(document, "measure", TEXT_CELL(columns[measure].name));
    document_field(document, "type_median_ns",
                   DURATION_CELL(rows_percentile(job_rows(analysis), job->type, measure, 50 * PERCENT)));
    const KernelNorm *kernel = is_stream_job(trace, index) ? kernel_norm(analysis, index) : NULL;
    document_field(document, "usual_ns",
                   DURATION_CELL(kernel      ? kernel->median
                                 : has_usual ? norm->median
                                             : UNKNOWN));
    document_field(document, "outlier",
                   FLAG_CELL(kernel ? kernel->is_slow : abnormal_excess(analysis, index) > 0));
}

static void add_causes(Document *document, Analysis *analysis, uint32_t index)
{
    static const Heading headings[] = {{"cause", ""}, {"time_ns", ""}, {"percent", ""}, {NULL, ""}};
    Nanos duration = job_duration(&document->trace->jobs.items[index]);
    Causes causes;
    job_causes(analysis, index, &causes);
    DOCUMENT_SECTION(document, SECTION_TABLE, "causes", "Causes", headings, 0);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes.time[cause])
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(cause_names[cause]),
                         DURATION_CELL(causes.time[cause]), SHARE_CELL(causes.time[cause], duration),
                         TEXT_CELL(bar(document, causes.time[cause], duration)));
}

static void add_processes(Document *document, const Culprits *culprits, Nanos duration)
{
    static const Heading headings[] = {{"name", "process"}, {"time_ns", "for"}, {"percent", "share"}};
    const Trace *trace = document->trace;
    KeyedVec shares = {0}; /* minus the time -> its longest job */
    VEC_RESERVE(shares, culprits->count);
    Map places = {0};
    VEC_EACH(const Culprit, culprit, *culprits) {
        uint32_t *place =
            map_slot(&places, key_of_address(job_owner(trace, &trace->jobs.items[culprit->job])), 0);
        if (*place == NONE) {
            *place = (uint32_t)shares.count;
            VEC_PUSH(shares, (Keyed){0, culprit->job});
        }
        shares.items[*place].key -= culprit->time;
    }
    sort_keyed(shares.items, shares.count);
    DOCUMENT_SECTION(document, SECTION_TABLE, "processes",
                     shares.count < culprits->count ? "By process" : NULL, headings, MOST_CULPRITS);
    VEC_EACH(const Keyed, share, shares)
        DOCUMENT_ROW(document, JOB_TARGET(share->index),
                     TEXT_CELL(job_owner(trace, &trace->jobs.items[share->index])),
                     DURATION_CELL(-share->key), SHARE_CELL(-share->key, duration));
    VEC_FREE(shares);
    map_free(&places);
}

static void add_culprits(Document *document, Analysis *analysis, uint32_t index)
{
    static const Heading headings[] = {{"job", "job"},  {"type", "type"},   {"comm", "process"},
                                       {"cause", "as"}, {"time_ns", "for"}, {"percent", "share"}};
    const Trace *trace = document->trace;
    Nanos duration = job_duration(&trace->jobs.items[index]);
    Culprits culprits = culprits_of(analysis, index);
    DOCUMENT_SECTION(document, SECTION_TABLE, "culprits", "Delayed by", headings, MOST_CULPRITS);
    VEC_EACH(const Culprit, culprit, culprits) {
        const Job *job = &trace->jobs.items[culprit->job];
        DOCUMENT_ROW(document, JOB_TARGET(culprit->job), JOB_CELL(culprit->job),
                     TEXT_CELL(type_name(trace, job->type)), TEXT_CELL(job_owner(trace, job)),
                     TEXT_CELL(cause_names[culprit->cause]), DURATION_CELL(culprit->time),
                     SHARE_CELL(culprit->time, duration));
    }
    add_processes(document, &culprits, duration);
    VEC_FREE(culprits);
}

static const char *step_text(Analysis *analysis, const CulpritChain *path, const Culprit *step)
{
    return step == &VEC_LAST(*path) ? chain_conclusion(analysis, path->items[0].job, *step)
                                    : culprit_phrase(analysis, *step);
}

/* The text of a long path keeps its two ends. */
static void add_path(Document *document, Analysis *analysis, uint32_t index)
{
    enum { SHOWN_AT_EACH_END = 4 };
    static const Heading headings[] = {{"text", NULL},  {"job", NULL},     {"comm", NULL},
                                       {"cause", NULL}, {"time_ns", NULL}, {"root_cause", NULL}};
    static const Heading text_headings[] = {{NULL, ""}};
    const Trace *trace = document->trace;
    CulpritChain path = culprit_chain(analysis, index);
    DOCUMENT_SECTION(document, SECTION_PROSE, "path", NULL, headings, 0);
    VEC_EACH(const Culprit, step, path)
        DOCUMENT_ROW(document, JOB_TARGET(step->job), TEXT_CELL(step_text(analysis, &path, step)),
                     JOB_CELL(step->job), TEXT_CELL(job_owner(trace, &trace->jobs.items[step->job])),
                     TEXT_CELL(cause_names[step->cause]), DURATION_CELL(step->time),
                     FLAG_CELL(step == &VEC_LAST(path) && is_root_cause(analysis, index, *step)));
    DOCUMENT_SECTION(document, SECTION_PROSE, NULL, "Critical path", text_headings, 0);
    for (size_t i = 0; i < path.count; i++) {
        const Culprit *step = &path.items[i];
        const char *text = step_text(analysis, &path, step);
        if (i == SHOWN_AT_EACH_END && path.count > 2 * SHOWN_AT_EACH_END + 1) {
            size_t skipped = path.count - 2 * (size_t)SHOWN_AT_EACH_END;
            text = DOCUMENT_FORMAT(document, "%s more steps", count_label(skipped).text);
            i += skipped - 1;
        }
        DOCUMENT_ROW(document, JOB_TARGET(step->job), TEXT_CELL(text));
    }
    VEC_FREE(path);
}

static const char *sentence_about(Document *document, Analysis *analysis, uint32_t job)
{
    Text text = {0};
    describe_job(&text, analysis, job);
    const char *sentence = DOCUMENT_FORMAT(document, "%s.", text_string(&text));
    VEC_FREE(text);
    return sentence;
}

void report_why(Document *document, Analysis *analysis, uint32_t job)
{
    const char *sentence = sentence_about(document, analysis, job);
    document_field(document, "job", JOB_CELL(job));
    document_field(document, "sentence", TEXT_CELL(sentence));
    document_field(document, "total_ns", DURATION_CELL(column_value(analysis, job, COLUMN_TOTAL)));
    document_say(document, "%s", sentence);
    add_comparison(document, analysis, job);
    if (is_stream_job(document->trace, job))
        return; /* what it waited behind is on the path that report_owner() adds */
    add_causes(document, analysis, job);
    add_culprits(document, analysis, job);
    add_path(document, analysis, job);
    report_stages_of_job(document, analysis, job);
}

static void add_slowest(Document *document, const Selection *selection)
{
    static const Heading headings[] = {
        {"text", ""}, {"job", NULL}, {"type", NULL}, {"comm", NULL}, {"duration_ns", NULL}};
    const Trace *trace = document->trace;
    Keyed slowest[SLOWEST_SHOWN + 1];
    size_t count = 0;
    VEC_EACH(const uint32_t, index, selection->jobs) {
        Nanos duration = job_duration(&trace->jobs.items[*index]);
        if (!known(duration) || (count == SLOWEST_SHOWN && -duration >= slowest[count - 1].key))
            continue;
        slowest[count] = (Keyed){-duration, *index};
        sort_keyed(slowest, count + 1);
        count = MIN(count + 1, SLOWEST_SHOWN);
    }
    if (count == 0 && trace->jobs.count)
        document_say(document, "No selected job has both a start and an end.");
    DOCUMENT_SECTION(document, SECTION_PROSE, "slowest", "Slowest jobs", headings, 0);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = slowest[i].index;
        const Job *job = &trace->jobs.items[index];
        DOCUMENT_ROW(document, JOB_TARGET(index),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s, %s: %s", type_name(trace, job->type),
                                               job_owner(trace, job),
                                               sentence_about(document, selection->analysis, index))),
                     JOB_CELL(index), TEXT_CELL(type_name(trace, job->type)),
                     TEXT_CELL(job_owner(trace, job)), DURATION_CELL(-slowest[i].key));
    }
}

static Nanos sum_of(const Causes *causes)
{
    Nanos sum = 0;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        sum = saturating_add(sum, causes->time[cause]);
    return sum;
}

static void add_tails(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{"type", "type"},
                                       {"tail_jobs", "jobs"},
                                       {"tail_ns", "tail"},
                                       {"middle_ns", "middle"},
                                       {"cause", "main cause"},
                                       {"cause_tail_ns", "in tail"},
                                       {"cause_middle_ns", "in middle"}};
    Tails tails = compare_tails(selection);
    DOCUMENT_SECTION(
        document, SECTION_TABLE, "tails",
        "Mean time of each type's tail (above p95) and middle (p25 to p75), and the cause that grew most",
        headings, 0);
    VEC_EACH(const Tail, tail, tails) {
        Cause cause = tail->largest_difference;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(type_name(document->trace, tail->type)),
                     COUNT_CELL(tail->tail_jobs), DURATION_CELL(sum_of(&tail->tail)),
                     DURATION_CELL(sum_of(&tail->middle)), TEXT_CELL(cause_names[cause]),
                     DURATION_CELL(tail->tail.time[cause]), DURATION_CELL(tail->middle.time[cause]));
    }
    VEC_FREE(tails);
}

static void add_hangs(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{"text", ""}, {"job", NULL}};
    KeyedVec hangs = selected_hangs(selection);
    DOCUMENT_SECTION(document, SECTION_PROSE, "unfinished", "Unfinished", headings, MOST_GROUPS);
    VEC_EACH(const Keyed, hang, hangs)
        DOCUMENT_ROW(document, JOB_TARGET(hang->index),
                     TEXT_CELL(hang_sentence(selection->analysis, hang->index)), JOB_CELL(hang->index));
    VEC_FREE(hangs);
}

static void say_what_was_judged(Document *document, const Selection *selection, const Outliers *outliers)
{
    size_t unjudged = selection->jobs.count - outliers->judged;
    if (outliers->judged && outliers->count == 0)
        document_say(document, "No finished job stands out from the similar jobs in its context.");
    if (unjudged > selection->jobs.count / 10)
        document_say(
            document,
            "%s of %s job%s cannot be compared: times are missing or uncertain, or too few jobs are similar.",
            count_label(unjudged).text, count_label(selection->jobs.count).text,
            plural(selection->jobs.count));
}

void report_outliers(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{"text", ""},         {"jobs", NULL},      {"worst_job", NULL},
                                       {"root_job", NULL},   {"root_type", NULL}, {"root_comm", NULL},
                                       {"root_cause", NULL}, {"excess_ns", NULL}, {"abnormal", NULL}};
    const Trace *trace = document->trace;
    if (is_about_compute(selection->analysis)) {
        report_why_compute(document, selection);
        return;
    }
    Outliers outliers = find_outliers(selection);
    add_hangs(document, selection);
    report_starts(document, selection->analysis, selection->range, true);
    Selection frames = frames_of_jobs(selection);
    report_late_frames(document, &frames);
    selection_free(&frames);
    document_field(document, "outlier_count", COUNT_CELL(outliers.count));
    document_field(document, "compared", COUNT_CELL(outliers.judged));
    say_what_was_judged(document, selection, &outliers);
    DOCUMENT_SECTION(document, SECTION_PROSE, "outliers", "Outliers, by cause", headings, MOST_GROUPS);
    VEC_EACH(const OutlierGroup, group, outliers.groups) {
        const Job *root = &trace->jobs.items[group->root.job];
        DOCUMENT_ROW(document, JOB_TARGET(group->worst),
                     TEXT_CELL(outlier_sentence(selection->analysis, group)), COUNT_CELL(group->jobs),
                     JOB_CELL(group->worst), JOB_CELL(group->root.job),
                     TEXT_CELL(type_name(trace, root->type)), TEXT_CELL(job_owner(trace, root)),
                     TEXT_CELL(cause_names[group->root.cause]), DURATION_CELL(group->excess),
                     FLAG_CELL(is_root_cause(selection->analysis, group->worst, group->root)));
    }
    VEC_FREE(outliers.groups);
    add_slowest(document, selection);
    add_tails(document, selection);
    if (trace->jobs.count == 0)
        report_unusual(document, selection->analysis, selection->range);
}
