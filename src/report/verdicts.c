/* Did it get worse: two traces side by side, and budgets. */
#include "gpugantt/diff.h"
#include "gpugantt/reports.h"

enum { MOST_OFFENDERS = 10 };

static void add_types(Document *document, const Diff *diff, const Selection *old, const Selection *new)
{
    static const Heading headings[] = {{"type", "type"},
                                       {"old_jobs", "old jobs"},
                                       {"new_jobs", "new jobs"},
                                       {"old_load_percent", "old load"},
                                       {"new_load_percent", "new load"},
                                       {"note", ""}};
    DOCUMENT_SECTION(document, SECTION_TABLE, "types", "Job types", headings, 0);
    VEC_EACH(const TypeDiff, type, diff->types)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(type->type), COUNT_CELL(type->old_jobs),
                     COUNT_CELL(type->new_jobs),
                     SHARE_CELL(type->old_busy, trace_observed(old->analysis->trace, old->range)),
                     SHARE_CELL(type->new_busy, trace_observed(new->analysis->trace, new->range)),
                     TEXT_CELL(!type->old_jobs   ? "only in new"
                               : !type->new_jobs ? "only in old"
                                                 : ""));
}

static void add_measures(Document *document, const Diff *diff, bool causes)
{
#define SIDE_BY_SIDE(p50, p99, mean, new_p50, new_p99, new_mean)                                             \
    {                                                                                                        \
        {"type", "type"}, {"measure", ""}, {"old_n", NULL}, {"new_n", NULL}, {"old_p50_ns", p50},            \
            {"new_p50_ns", new_p50}, {"old_mean_ns", mean}, {"new_mean_ns", new_mean}, {"old_p95_ns", NULL}, \
            {"new_p95_ns", NULL}, {"old_p99_ns", p99}, {"new_p99_ns", new_p99}, {"shift_p", NULL},           \
            {"tail_p", NULL}, {"significant", NULL}, {"change", NULL},                                       \
        {                                                                                                    \
            NULL, "change"                                                                                   \
        }                                                                                                    \
    }
    static const Heading measure_headings[] =
        SIDE_BY_SIDE("old p50", "old p99", NULL, "new p50", "new p99", NULL);
    static const Heading cause_headings[] =
        SIDE_BY_SIDE(NULL, "old p99", "old mean", NULL, "new p99", "new mean");
    static const char *const changes[] = {[CHANGE_NONE] = "none",
                                          [CHANGE_TOO_FEW] = "too few jobs",
                                          [CHANGE_SLOWER] = "slower",
                                          [CHANGE_FASTER] = "faster",
                                          [CHANGE_TAIL_SLOWER] = "slower tail",
                                          [CHANGE_TAIL_FASTER] = "faster tail"};
    if (causes)
        DOCUMENT_SECTION(document, SECTION_TABLE, "causes", "Causes", cause_headings, 0);
    else
        DOCUMENT_SECTION(document, SECTION_TABLE, "measures", "Measures", measure_headings, 0);
    VEC_EACH(const MeasureDiff, row, diff->measures)
        if (causes == (row->measure >= COLUMN_FENCE && row->measure <= COLUMN_UNKNOWN))
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(row->type), TEXT_CELL(columns[row->measure].name),
                         COUNT_CELL(row->old.count), COUNT_CELL(row->new.count), DURATION_CELL(row->old.p50),
                         DURATION_CELL(row->new.p50), DURATION_CELL(row->old.mean),
                         DURATION_CELL(row->new.mean), DURATION_CELL(row->old.p95),
                         DURATION_CELL(row->new.p95), DURATION_CELL(row->old.p99),
                         DURATION_CELL(row->new.p99), REAL_CELL(row->shift_p), REAL_CELL(row->tail_p),
                         FLAG_CELL(row->change >= CHANGE_SLOWER), TEXT_CELL(changes[row->change]),
                         TEXT_CELL(row->change == CHANGE_NONE ? "" : changes[row->change]));
}

void report_diff(Document *document, const Selection *old, const Selection *new)
{
    Diff diff = diff_selections(old, new);
    const char *method = DOCUMENT_FORMAT(document,
                                         "A change is real when a Mann-Whitney U test, or for the tail "
                                         "Fisher's exact test on the share of jobs above the pooled "
                                         "p95, gives p < %g after Bonferroni's correction, and p50 or p95 "
                                         "has moved by over %d%%. Both tests take jobs as independent.",
                                         SIGNIFICANCE, LEAST_CHANGE_PERCENT);
    document_field(document, "changes", COUNT_CELL(diff.changes));
    document_field(document, "method", TEXT_CELL(method));
    if (diff.changes)
        document_say(document, "%s real change%s.", count_label(diff.changes).text, plural(diff.changes));
    else
        document_say(document, "No real change.");
    add_types(document, &diff, old, new);
    add_measures(document, &diff, false);
    add_measures(document, &diff, true);
    document_say(document, "%s", method);
    diff_free(&diff);
}

static void add_offenders(Document *document, Analysis *analysis, const Budget *budget,
                          const Verdict *verdict)
{
    for (size_t i = 0; !verdict->met && i < MIN(verdict->offenders.count, MOST_OFFENDERS); i++) {
        uint32_t index = verdict->offenders.items[i];
        const Job *job = &document->trace->jobs.items[index];
        Text text = {0};
        describe_job(&text, analysis, index);
        DOCUMENT_ROW(
            document, JOB_TARGET(index),
            TEXT_CELL(DOCUMENT_FORMAT(document, "%s %s (%s): %s", columns[budget->measure].name,
                                      duration_label(column_value(analysis, index, budget->measure)).text,
                                      type_name(document->trace, job->type), text_string(&text))),
            TEXT_CELL(budget->text), JOB_CELL(index), TEXT_CELL(type_name(document->trace, job->type)),
            DURATION_CELL(column_value(analysis, index, budget->measure)));
        VEC_FREE(text);
    }
}

void report_verdicts(Document *document, Analysis *analysis, const Budget *budgets, const Verdict *verdicts,
                     size_t count)
{
    static const Heading headings[] = {{NULL, "verdict"},
                                       {"budget", "budget"},
                                       {"met", NULL},
                                       {"value_ns", "value"},
                                       {"limit_ns", NULL},
                                       {"jobs", "jobs"},
                                       {"beyond_limit", "beyond limit"},
                                       {"unmeasured", "unmeasured"}};
    static const Heading offender_headings[] = {
        {"text", ""}, {"budget", NULL}, {"job", NULL}, {"type", NULL}, {"value_ns", NULL}};
    bool all_met = true;
    DOCUMENT_SECTION(document, SECTION_TABLE, "budgets", "", headings, 0);
    for (size_t i = 0; i < count; i++) {
        const Verdict *verdict = &verdicts[i];
        all_met &= verdict->met;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(verdict->met ? "PASS" : "FAIL"),
                     TEXT_CELL(budgets[i].text), FLAG_CELL(verdict->met), DURATION_CELL(verdict->value),
                     DURATION_CELL(budgets[i].limit), COUNT_CELL(verdict->jobs),
                     COUNT_CELL(verdict->offenders.count), COUNT_CELL(verdict->unmeasured));
    }
    DOCUMENT_SECTION(document, SECTION_PROSE, "offenders", "The worst jobs of each missed budget",
                     offender_headings, 0);
    for (size_t i = 0; i < count; i++)
        add_offenders(document, analysis, &budgets[i], &verdicts[i]);
    document_field(document, "met", FLAG_CELL(all_met));
}
