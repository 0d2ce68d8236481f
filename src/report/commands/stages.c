/* Render stages: one, those of a job, and those of many by type. */
#include "gpugantt/analysis/stage_rows.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/report/reports.h"

enum { MOST_OF_A_JOB = 40, MOST_TYPES = 12, MOST_INDENTED = 8, TIME_COLUMN = 2 };

void describe_stage(Text *out, Analysis *analysis, uint32_t row)
{
    const RenderStage *stage = &analysis->trace->stages.rows.items[row];
    text_format(out, "%s took %s on %s", stage->name, duration_label(interval_length(stage->when)).text,
                stage->engine);
    Nanos self = row_value((Rows){&stage_kind, analysis}, row, STAGE_COLUMN_SELF);
    if (self < interval_length(stage->when))
        text_format(out, " (self %s)", duration_label(self).text);
    if (stage->job != NONE)
        text_format(out, ", in %s", job_label(analysis->trace, stage->job));
}

void report_stages_of_job(Document *document, Analysis *analysis, uint32_t job)
{
    static const Heading headings[] = {{NULL, "stage"},   {NULL, "at"},      {"duration_ns", "for"},
                                       {"p50_ns", "p50"}, {"p99_ns", "p99"}, {"name", NULL},
                                       {"depth", NULL},   {"begin_ns", NULL}};
    const RenderStage *rows = document->trace->stages.rows.items;
    KeyedVec own = job_stages(document->trace, job);
    Rows all = {&stage_kind, analysis};
    if (own.count)
        DOCUMENT_SECTION(document, SECTION_TABLE, "stages", "Render stages, against all with that name",
                         headings, MOST_OF_A_JOB);
    VEC_EACH(const Keyed, entry, own) {
        const RenderStage *stage = &rows[entry->index];
        DOCUMENT_ROW(document, ((Target){job, stage->when}),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%*s%s", 2 * (int)MIN(stage->depth, MOST_INDENTED),
                                               "", stage->name)),
                     DURATION_CELL(stage->when.begin - rows[own.items[0].index].when.begin),
                     DURATION_CELL(interval_length(stage->when)),
                     DURATION_CELL(rows_percentile(all, stage->type, STAGE_COLUMN_DURATION, 50 * PERCENT)),
                     DURATION_CELL(rows_percentile(all, stage->type, STAGE_COLUMN_DURATION, 99 * PERCENT)),
                     TEXT_CELL(stage->name), COUNT_CELL(stage->depth), INSTANT_CELL(stage->when.begin));
    }
}

void report_stage(Document *document, Analysis *analysis, uint32_t row)
{
    Text sentence = {0};
    describe_stage(&sentence, analysis, row);
    document_say(document, "%s.", text_string(&sentence));
    VEC_FREE(sentence);
    report_stages_of_job(document, analysis, analysis->trace->stages.rows.items[row].job);
}

void report_stage_types(Document *document, const Selection *jobs)
{
    static const Heading headings[] = {{"name", "stage"},  {"stages", "count"}, {"time_ns", "time"},
                                       {"p50_ns", "p50"},  {"p99_ns", "p99"},   {"max_ns", "max"},
                                       {"self_ns", "self"}};
    if (document->trace->stages.rows.count == 0)
        return;
    Selection stages = stages_of_jobs(jobs);
    TypeGroups groups = group_by_type(rows_of(&stages), &stages.chosen);
    Int64Vec lengths = {0};
    DOCUMENT_SECTION(document, SECTION_TABLE, "stages",
                     "Render stages within jobs; durations include nested stages", headings, MOST_TYPES);
    for (uint32_t type = 0; type < document->trace->stages.types.count; type++) {
        gather_type(rows_of(&stages), &groups, type, STAGE_COLUMN_SELF, &lengths);
        Nanos self = figures_of(KIND_DURATION, &lengths).sum;
        gather_type(rows_of(&stages), &groups, type, STAGE_COLUMN_DURATION, &lengths);
        Figures whole = figures_of(KIND_DURATION, &lengths);
        if (whole.count)
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(document->trace->stages.types.items[type]),
                         COUNT_CELL(whole.count), DURATION_CELL(whole.sum), DURATION_CELL(whole.p50),
                         DURATION_CELL(whole.p99), DURATION_CELL(whole.max), DURATION_CELL(self));
    }
    document_rank_rows(document, TIME_COLUMN);
    VEC_FREE(lengths);
    type_groups_free(&groups);
    selection_free(&stages);
}
