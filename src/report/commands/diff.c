/* Did it get worse: two traces side by side. Their JSON says "jobs" for rows of any kind. */
#include "gpugantt/analysis/diff.h"
#include "gpugantt/report/reports.h"

static void add_types(Document *document, const Diff *diff, const Selection *old, const Selection *new)
{
    static const Heading headings[] = {{"type", "type"},
                                       {"old_jobs", "old count"},
                                       {"new_jobs", "new count"},
                                       {"old_load_percent", "old load"},
                                       {"new_load_percent", "new load"},
                                       {"note", ""}};
    Nanos old_time = trace_observed(old->analysis->trace, old->range);
    Nanos new_time = trace_observed(new->analysis->trace, new->range);
    DOCUMENT_SECTION(document, SECTION_TABLE, "types", old->kind == &job_kind ? "Job types" : "Types",
                     headings, 0);
    VEC_EACH(const TypeDiff, type, diff->types)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(type->type), COUNT_CELL(type->old_rows),
                     COUNT_CELL(type->new_rows), SHARE_CELL(type->old_busy, old_time),
                     SHARE_CELL(type->new_busy, new_time),
                     TEXT_CELL(!type->old_rows   ? "only in new"
                               : !type->new_rows ? "only in old"
                                                 : ""));
}

static void add_measures(Document *document, const RowSchema *kind, const Diff *diff, bool basic)
{
#define SIDE_BY_SIDE(p50, p99, mean, new_p50, new_p99, new_mean)                                             \
    {                                                                                                        \
        {"type", "type"}, {"measure", ""}, {"old_n", NULL}, {"new_n", NULL}, {"old_p50_ns", p50},            \
            {"new_p50_ns", new_p50}, {"old_mean_ns", mean}, {"new_mean_ns", new_mean}, {"old_p95_ns", NULL}, \
            {"new_p95_ns", NULL}, {"old_p99_ns", p99}, {"new_p99_ns", new_p99}, {"shift_p", NULL},           \
            {"tail_p", NULL}, {"significant", NULL}, {"change", NULL}, {"far_tail_p", NULL},                 \
        {                                                                                                    \
            NULL, "change"                                                                                   \
        }                                                                                                    \
    }
    static const Heading measure_headings[] =
        SIDE_BY_SIDE("old p50", "old p99", NULL, "new p50", "new p99", NULL);
    static const Heading cause_headings[] =
        SIDE_BY_SIDE(NULL, "old p99", "old mean", NULL, "new p99", "new mean");
    const char *const changes[] = {[CHANGE_NONE] = "none",
                                   [CHANGE_TOO_FEW] = DOCUMENT_FORMAT(document, "too few %ss", kind->noun),
                                   [CHANGE_UNPROVEN] =
                                       DOCUMENT_FORMAT(document, "too few %ss to tell", kind->noun),
                                   [CHANGE_SLOWER] = "slower",
                                   [CHANGE_FASTER] = "faster",
                                   [CHANGE_TAIL_SLOWER] = "slower tail",
                                   [CHANGE_TAIL_FASTER] = "faster tail"};
    if (basic)
        DOCUMENT_SECTION(document, SECTION_TABLE, "measures", "Measures", measure_headings, 0);
    else
        DOCUMENT_SECTION(document, SECTION_TABLE, "causes", "Causes", cause_headings, 0);
    VEC_EACH(const MeasureDiff, row, diff->measures)
        if (row->is_basic == basic)
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(row->type),
                         TEXT_CELL(kind->columns[row->measure].name), COUNT_CELL(row->old.count),
                         COUNT_CELL(row->new.count), DURATION_CELL(row->old.p50), DURATION_CELL(row->new.p50),
                         DURATION_CELL(row->old.mean), DURATION_CELL(row->new.mean),
                         DURATION_CELL(row->old.p95), DURATION_CELL(row->new.p95),
                         DURATION_CELL(row->old.p99), DURATION_CELL(row->new.p99), REAL_CELL(row->shift_p),
                         REAL_CELL(row->tail_p), FLAG_CELL(row->change >= CHANGE_SLOWER),
                         TEXT_CELL(changes[row->change]), REAL_CELL(row->far_tail_p),
                         TEXT_CELL(row->change == CHANGE_NONE ? "" : changes[row->change]));
}

static const char *conclusion(Document *document, const char *noun, const Diff *diff)
{
    const char *unproven =
        DOCUMENT_FORMAT(document, "%s measure%s moved by over %d%%, on too few %ss to tell that from chance.",
                        count_label(diff->unproven).text, plural(diff->unproven), LARGE_CHANGE_PERCENT, noun);
    if (diff->changes)
        return DOCUMENT_FORMAT(document, "%s real change%s.%s%s", count_label(diff->changes).text,
                               plural(diff->changes), diff->unproven ? " Another " : "",
                               diff->unproven ? unproven : "");
    if (diff->unproven)
        return DOCUMENT_FORMAT(document, "No change is proven: %s", unproven);
    if (diff->shared_types == 0)
        return DOCUMENT_FORMAT(document, "Nothing to compare: no type of %s is in both traces.", noun);
    if (diff->tested == 0)
        return DOCUMENT_FORMAT(document, "There are too few %ss to tell.", noun);
    return diff->shared_types < diff->types.count ? "No real change in the types that both traces have."
                                                  : "No real change.";
}

/* A job with no end is in no percentile. */
static void add_hangs(Document *document, const Selection *selection, const char *side)
{
    KeyedVec hangs = selection->kind == &job_kind ? selected_hangs(selection) : (KeyedVec){0};
    document_field(document, DOCUMENT_FORMAT(document, "%s_unfinished", side), COUNT_CELL(hangs.count));
    if (hangs.count)
        document_say(document, "Left out of that: in the %s trace, %s", side,
                     hang_sentence(selection->analysis, hangs.items[0].index));
    VEC_FREE(hangs);
}

static void add_series(Document *document, const Selection *old, const Selection *new)
{
    if (old->kind == &frame_kind)
        report_series_diff(document, old, new);
    if (old->kind != &job_kind)
        return;
    Selection before = frames_of_jobs(old);
    Selection after = frames_of_jobs(new);
    report_series_diff(document, &before, &after);
    selection_free(&before);
    selection_free(&after);
}

void report_diff(Document *document, const Selection *old, const Selection *new)
{
    const char *noun = old->kind->noun;
    Diff diff = diff_selections(old, new);
    const char *method = DOCUMENT_FORMAT(document,
                                         "A change is real when a Mann-Whitney U test, or for the tail "
                                         "Fisher's exact test on the share of %ss above "
                                         "the pooled p95 or p99, gives p < %g after Bonferroni's correction, "
                                         "and that percentile has moved by over "
                                         "%d%%. The tests take %ss as independent.",
                                         noun, SIGNIFICANCE, LEAST_CHANGE_PERCENT, noun);
    document_field(document, "changes", COUNT_CELL(diff.changes));
    document_field(document, "unproven", COUNT_CELL(diff.unproven));
    document_field(document, "method", TEXT_CELL(method));
    document_say(document, "%s", conclusion(document, noun, &diff));
    add_hangs(document, old, "old");
    add_hangs(document, new, "new");
    add_series(document, old, new);
    add_types(document, &diff, old, new);
    add_measures(document, old->kind, &diff, true);
    add_measures(document, old->kind, &diff, false);
    document_say(document, "%s", method);
    diff_free(&diff);
}
