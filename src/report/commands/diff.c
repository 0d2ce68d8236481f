/* Did it get worse: two traces side by side. Their JSON says "jobs" for rows of any kind. */
#include "gpugantt/analysis/diff.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/report/compute_reports.h"
#include "gpugantt/report/reports.h"

#include <math.h>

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
    DOCUMENT_SECTION(document, SECTION_TABLE, "types",
                     diff->is_by_operator     ? "Operators, and their calls"
                     : old->kind == &job_kind ? "Job types"
                                              : "Types",
                     headings, 0);
    VEC_EACH(const TypeDiff, type, diff->types)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(type->type), COUNT_CELL(type->old_rows),
                     COUNT_CELL(type->new_rows), SHARE_CELL(type->old_busy, old_time),
                     SHARE_CELL(type->new_busy, new_time),
                     TEXT_CELL(!type->old_rows   ? "only in new"
                               : !type->new_rows ? "only in old"
                                                 : ""));
}

static const char *noun_of(const RowSchema *kind, const Diff *diff)
{
    return diff->is_by_operator ? "call" : row_noun(kind);
}

/* "p50 2.00 ms to 4.00 ms" */
static const char *movement(Document *document, const MeasureDiff *row)
{
    return DOCUMENT_FORMAT(document, "p%u %s to %s", (unsigned)row->percent,
                           value_label(row->kind, row->old_value).text,
                           value_label(row->kind, row->new_value).text);
}

static const char *change_name(Document *document, const char *noun, const MeasureDiff *row)
{
    static const char *const names[][2] = {[CHANGE_NONE] = {"none", "none"},
                                           [CHANGE_SLOWER] = {"slower", "higher"},
                                           [CHANGE_FASTER] = {"faster", "lower"},
                                           [CHANGE_TAIL_SLOWER] = {"slower tail", "higher tail"},
                                           [CHANGE_TAIL_FASTER] = {"faster tail", "lower tail"}};
    const char *name = names[row->change][row->kind != KIND_DURATION];
    return name ? name
                : DOCUMENT_FORMAT(document, "too few %ss%s", noun,
                                  row->change == CHANGE_UNPROVEN ? " to tell" : "");
}

/* The JSON has its figures under keys that end in _ns, or for a counter under keys that do not. */
static void add_measures(Document *document, const RowSchema *kind, const Diff *diff, bool basic)
{
#define SIDE_BY_SIDE(unit)                                                                                   \
    {                                                                                                        \
        {"type", "type"}, {"measure", ""}, {"old_n", NULL}, {"new_n", NULL}, {"old_p50" unit, "old p50"},    \
            {"new_p50" unit, "new p50"}, {"old_mean" unit, NULL}, {"new_mean" unit, NULL},                   \
            {"old_p95" unit, NULL}, {"new_p95" unit, NULL}, {"old_p99" unit, "old p99"},                     \
            {"new_p99" unit, "new p99"}, {"shift_p", NULL}, {"tail_p", NULL}, {"significant", NULL},         \
            {"change", NULL}, {"far_tail_p", NULL}, {"percentile", NULL}, {NULL, "change"},                  \
    }
    static const Heading headings[][19] = {SIDE_BY_SIDE("_ns"), SIDE_BY_SIDE("")};
    bool is_time = kind->columns[kind->main_measure].kind == KIND_DURATION;
    DOCUMENT_SECTION(document, SECTION_TABLE, basic ? "measures" : "causes", basic ? "Measures" : "Causes",
                     headings[!is_time], 0);
    VEC_EACH(const MeasureDiff, row, diff->measures) {
        const char *change = change_name(document, noun_of(kind, diff), row);
        /* The table has the other two. */
        const char *shown =
            row->percent == 95 ? DOCUMENT_FORMAT(document, "%s: %s", change, movement(document, row))
            : row->percent     ? DOCUMENT_FORMAT(document, "%s: p%u", change, (unsigned)row->percent)
            : row->change && row->old.count && row->new.count ? change
                                                              : "";
        if (row->is_basic == basic)
            DOCUMENT_ROW(
                document, NO_TARGET, TEXT_CELL(row->type), TEXT_CELL(kind->columns[row->measure].name),
                COUNT_CELL(row->old.count), COUNT_CELL(row->new.count), value_cell(row->kind, row->old.p50),
                value_cell(row->kind, row->new.p50), value_cell(row->kind, row->old.mean),
                value_cell(row->kind, row->new.mean), value_cell(row->kind, row->old.p95),
                value_cell(row->kind, row->new.p95), value_cell(row->kind, row->old.p99),
                value_cell(row->kind, row->new.p99), REAL_CELL(row->shift_p), REAL_CELL(row->tail_p),
                FLAG_CELL(row->change >= CHANGE_SLOWER), TEXT_CELL(change), REAL_CELL(row->far_tail_p),
                ID_CELL(row->percent ? (int64_t)row->percent : UNKNOWN), TEXT_CELL(shown));
    }
}

/* A time goes by how much of it all the rows together gained or lost, and a counter by its ratio. */
static int64_t weight_of(const MeasureDiff *row)
{
    long double old = number_of(row->kind, row->old_value);
    long double moved = fabsl(number_of(row->kind, row->new_value) - old);
    long double rows = (long double)row->new.count *(row->percent == 50 ? 1 : (100 - row->percent) / 100.0L);
    return key_of_real((double)(row->kind == KIND_DURATION ? moved * rows : moved / (fabsl(old) + moved)));
}

static const char *change_sentence(Document *document, const RowSchema *kind, const Diff *diff,
                                   const MeasureDiff *row)
{
    long double old = number_of(row->kind, row->old_value);
    long double ratio = number_of(row->kind, row->new_value) / old;
    const char *by = old <= 0     ? ""
                     : ratio >= 2 ? DOCUMENT_FORMAT(document, " (%.1Lfx)", ratio)
                                  : DOCUMENT_FORMAT(document, " (%+.0Lf%%)", 100 * (ratio - 1));
    return DOCUMENT_FORMAT(document, "%s %s, %s: %s%s", name_in_prose(document->trace, row->type),
                           kind->columns[row->measure].name, change_name(document, noun_of(kind, diff), row),
                           movement(document, row), by);
}

/* The real ones, the largest first; causes only say more of the measures, and follow them. */
static void say_changes(Document *document, const RowSchema *kind, const Diff *diff)
{
    enum { MOST_SAID = 8 };
    static const Heading headings[] = {{"text", ""}};
    DOCUMENT_SECTION(document, SECTION_PROSE, "real_changes", "", headings, MOST_SAID);
    for (int basic = 1; basic >= 0; basic--) {
        KeyedVec order = {0};
        for (uint32_t i = 0; i < diff->measures.count; i++)
            if (diff->measures.items[i].change >= CHANGE_SLOWER && diff->measures.items[i].is_basic == basic)
                VEC_PUSH(order, (Keyed){-weight_of(&diff->measures.items[i]), i});
        sort_keyed(order.items, order.count);
        VEC_EACH(const Keyed, entry, order)
            DOCUMENT_ROW(
                document, NO_TARGET,
                TEXT_CELL(change_sentence(document, kind, diff, &diff->measures.items[entry->index])));
        VEC_FREE(order);
    }
}

static const char *conclusion(Document *document, const char *noun, const Diff *diff)
{
    const char *unproven =
        DOCUMENT_FORMAT(document, "%s measure%s moved by over %d%%, on too few %ss to rule out chance.",
                        count_label(diff->unproven).text, plural(diff->unproven), LARGE_CHANGE_PERCENT, noun);
    if (diff->changes)
        return DOCUMENT_FORMAT(document, "%s significant change%s in all.%s%s",
                               count_label(diff->changes).text, plural(diff->changes),
                               diff->unproven ? " Another " : "", diff->unproven ? unproven : "");
    if (diff->unproven)
        return DOCUMENT_FORMAT(document, "No significant change, but %s", unproven);
    if (diff->shared_types == 0)
        return DOCUMENT_FORMAT(document, "Nothing to compare: no type of %s is in both traces.", noun);
    if (diff->tested == 0)
        return DOCUMENT_FORMAT(document, "There are too few %ss to tell.", noun);
    return diff->shared_types < diff->types.count
               ? "No significant change in the types that both traces have."
               : "No significant change.";
}

/* A job with no end is in no percentile. */
static void add_hangs(Document *document, const Selection *selection, const char *side)
{
    KeyedVec hangs = selection->kind == &job_kind ? selected_hangs(selection) : (KeyedVec){0};
    document_field(document, DOCUMENT_FORMAT(document, "%s_unfinished", side), COUNT_CELL(hangs.count));
    if (hangs.count)
        document_say(document, "Not compared: in the %s trace, %s", side,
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

static const char *what_differs(Document *document, const Trace *old)
{
    const char *old_model = old->compute.devices.items[0].model;
    const char *new_model = document->trace->compute.devices.items[0].model;
    return old_model && new_model
               ? DOCUMENT_FORMAT(document, "the GPUs differ (%s, %s)", old_model, new_model)
               : "the two runs mostly have different kernels";
}

void report_diff(Document *document, const Selection *old, const Selection *new)
{
    Diff diff = diff_selections(old, new);
    const char *noun = noun_of(old->kind, &diff);
    const char *method = DOCUMENT_FORMAT(
        document,
        "A change is significant when a Mann-Whitney U test, or for the tail Fisher's exact test on the "
        "share of %ss above the pooled p95 or p99, gives p < %g after Bonferroni's correction, and that "
        "percentile has moved by over %d%%. The tests assume that %ss are independent.",
        noun, SIGNIFICANCE, LEAST_CHANGE_PERCENT, noun);
    document_field(document, "changes", COUNT_CELL(diff.changes));
    document_field(document, "unproven", COUNT_CELL(diff.unproven));
    document_field(document, "method", TEXT_CELL(method));
    document_field(document, "by_operator", FLAG_CELL(diff.is_by_operator));
    say_changes(document, old->kind, &diff);
    document_say(document, "%s", conclusion(document, noun, &diff));
    if (diff.is_by_operator)
        document_say(document, "This compares the GPU time of each operator's calls, since %s.",
                     what_differs(document, old->analysis->trace));
    add_hangs(document, old, "old");
    add_hangs(document, new, "new");
    add_series(document, old, new);
    add_types(document, &diff, old, new);
    add_measures(document, old->kind, &diff, true);
    add_measures(document, old->kind, &diff, false);
    document_say(document, "%s", method);
    diff_free(&diff);
}
