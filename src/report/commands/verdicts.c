/* Budgets, and the rows that miss them. Their JSON says "job" for a row of any kind. */
#include "gpugantt/report/reports.h"

#include <math.h>

enum { MOST_OFFENDERS = 10 };

static void add_offenders(Document *document, Rows rows, const Budget *budget, const Verdict *verdict)
{
    for (size_t i = 0; !verdict->met && i < MIN(verdict->offenders.count, MOST_OFFENDERS); i++) {
        uint32_t row = verdict->offenders.items[i].index;
        int64_t key = verdict->offenders.items[i].key;
        int64_t value = budget->kind == BUDGET_TIME && budget->comparison > COMPARE_AT_MOST ? key : -key;
        const char *type = rows.kind->type_name(rows.analysis, rows.kind->type(rows.analysis, row));
        Text text = {0};
        if (budget->kind == BUDGET_TIME)
            text_format(&text, "%s %s%s (%s): ", rows.kind->columns[budget->measure].name,
                        known(row_value(rows, row, budget->measure)) ? "" : "at least ",
                        value_label(budget_unit(budget), value).text, type);
        describe_row(&text, rows, row);
        DOCUMENT_ROW(document, row_target(rows, row),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&text))), TEXT_CELL(budget->text),
                     JOB_CELL(row), TEXT_CELL(type),
                     DURATION_CELL(budget_unit(budget) == KIND_REAL ? UNKNOWN : value));
        VEC_FREE(text);
    }
}

static size_t count_upper_bounds(Rows rows, const Verdict *verdict)
{
    size_t count = 0;
    VEC_EACH(const Keyed, offender, verdict->offenders)
        count += rows.kind == &job_kind && offender->key < 0 &&
                 rows.analysis->trace->jobs.items[offender->index].flags &
                     (JOB_LATE_END | JOB_LOSS | JOB_GUESSED | JOB_MERGED);
    return count;
}

static void add_remark(Document *document, const Budget *budget, const char *remark)
{
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(DOCUMENT_FORMAT(document, "%s: %s.", budget->text, remark)),
                 TEXT_CELL(budget->text));
}

static void add_remarks(Document *document, Rows rows, const Budget *budget, const Verdict *verdict)
{
    const char *noun = rows.kind->noun;
    if (verdict->gaps)
        add_remark(document, budget,
                   DOCUMENT_FORMAT(document,
                                   "undecided: the trace does not show whether %s gap%s between frames %s, "
                                   "and the result depends on that; see 'gpugantt frames'",
                                   count_label(verdict->gaps).text, plural(verdict->gaps),
                                   verdict->gaps == 1 ? "is a pause or a stall" : "are pauses or stalls"));
    else if (verdict->is_undecided)
        add_remark(document, budget,
                   "undecided: the whole trace does not fit in memory, and work that spans the window may "
                   "miss the budget");
    if (verdict->hung && verdict->is_within)
        add_remark(document, budget,
                   DOCUMENT_FORMAT(document, "missed: %s job%s never finished",
                                   count_label(verdict->hung).text, plural(verdict->hung)));
    if (verdict->is_thin && budget->kind == BUDGET_LOAD)
        add_remark(document, budget,
                   "most of the GPU's time is unmeasured, so this pass is weak evidence; --require-measured "
                   "makes it fail");
    else if (verdict->is_thin)
        add_remark(
            document, budget,
            DOCUMENT_FORMAT(
                document, "most %ss are unmeasured: %s of %s have no known %s%s", noun,
                count_label(verdict->unmeasured).text, count_label(verdict->unmeasured + verdict->rows).text,
                rows.kind->columns[budget->measure].name,
                verdict->met ? ", so this pass is weak evidence; --require-measured makes it fail" : ""));
    size_t doubtful = verdict->met ? 0 : count_upper_bounds(rows, verdict);
    if (doubtful)
        add_remark(
            document, budget,
            DOCUMENT_FORMAT(
                document,
                "the times of %s of the %s beyond the limit are upper bounds or uncertain; see their flags",
                count_label(doubtful).text, count_label(verdict->offenders.count).text));
}

static const char *value_text(Document *document, const Budget *budget, const Verdict *verdict)
{
    if (!known(verdict->value))
        return NULL;
    const char *bound = verdict->at_least ? "at least " : "";
    if (budget->kind == BUDGET_TIME)
        return DOCUMENT_FORMAT(document, "%s%s", bound,
                               value_label(budget_unit(budget), verdict->value).text);
    return DOCUMENT_FORMAT(document, "%s%.1f%s", bound, (double)verdict->value / BUDGET_UNIT,
                           budget->kind == BUDGET_RATE ? " fps" : "%");
}

static void add_budget(Document *document, const Budget *budget, const Verdict *verdict)
{
    bool is_time = budget_unit(budget) == KIND_DURATION;
    DOCUMENT_ROW(document, NO_TARGET,
                 TEXT_CELL(verdict->met            ? "PASS"
                           : verdict->is_undecided ? "UNDECIDED"
                                                   : "FAIL"),
                 TEXT_CELL(budget->text), FLAG_CELL(verdict->met),
                 TEXT_CELL(value_text(document, budget, verdict)), TEXT_CELL(verdict->subject),
                 DURATION_CELL(is_time ? verdict->value : UNKNOWN),
                 DURATION_CELL(is_time ? budget->limit : UNKNOWN), COUNT_CELL(verdict->rows),
                 COUNT_CELL(budget->kind == BUDGET_LOAD ? UNKNOWN : (int64_t)verdict->offenders.count),
                 COUNT_CELL(verdict->unmeasured), COUNT_CELL(verdict->overdue), FLAG_CELL(verdict->is_thin),
                 REAL_CELL(is_time || !known(verdict->value)  ? NAN
                           : budget_unit(budget) == KIND_REAL ? real_of_key(verdict->value)
                                                              : (double)verdict->value / BUDGET_UNIT));
}

void report_verdicts(Document *document, Analysis *analysis, const Budget *budgets, const Verdict *verdicts,
                     size_t count)
{
    static const Heading headings[] = {{NULL, "verdict"},
                                       {"budget", "budget"},
                                       {"met", NULL},
                                       {NULL, "value"},
                                       {"subject", "of"},
                                       {"value_ns", NULL},
                                       {"limit_ns", NULL},
                                       {"jobs", "measured"},
                                       {"beyond_limit", "beyond limit"},
                                       {"unmeasured", "unmeasured"},
                                       {"overdue", NULL},
                                       {"mostly_unmeasured", NULL},
                                       {"value", NULL}};
    static const Heading remark_headings[] = {{"text", ""}, {"budget", NULL}};
    static const Heading offender_headings[] = {
        {"text", ""}, {"budget", NULL}, {"job", NULL}, {"type", NULL}, {"value_ns", NULL}};
    bool all_met = true;
    DOCUMENT_SECTION(document, SECTION_TABLE, "budgets", "", headings, 0);
    for (size_t i = 0; i < count; i++) {
        all_met &= verdicts[i].met;
        add_budget(document, &budgets[i], &verdicts[i]);
    }
    DOCUMENT_SECTION(document, SECTION_PROSE, "remarks", "", remark_headings, 0);
    for (size_t i = 0; i < count; i++)
        add_remarks(document, (Rows){budgets[i].rows, analysis}, &budgets[i], &verdicts[i]);
    DOCUMENT_SECTION(document, SECTION_PROSE, "offenders", "Worst offenders of each missed budget",
                     offender_headings, 0);
    for (size_t i = 0; i < count; i++)
        add_offenders(document, (Rows){budgets[i].rows, analysis}, &budgets[i], &verdicts[i]);
    document_field(document, "met", FLAG_CELL(all_met));
}
