/* One sample of a counter, beside all of that counter's. */
#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/report/reports.h"

void describe_counter(Text *out, Analysis *analysis, uint32_t row)
{
    Rows rows = counter_rows(analysis);
    CounterSample sample = counter_sample(analysis, row);
    Nanos held = row_value(rows, row, COUNTER_COLUMN_DURATION);
    text_format(out, "%s is %.9g%s from %s",
                counter_kind.type_name(analysis, counter_kind.type(analysis, row)), sample.mark->value,
                sample.lane->unit, instant_label(sample.mark->begin, trace_origin(analysis->trace)).text);
    text_format(out, known(held) ? ", for %s" : ", its last sample", duration_label(held).text);
}

void report_counter(Document *document, Analysis *analysis, uint32_t row)
{
    static const Heading headings[] = {
        {NULL, "samples"}, {NULL, "min"}, {NULL, "p50"}, {NULL, "p99"}, {NULL, "max"}};
    static const uint32_t percents[] = {0, 50, 99, 100};
    Rows rows = counter_rows(analysis);
    Text sentence = {0};
    describe_counter(&sentence, analysis, row);
    document_say(document, "%s.", text_string(&sentence));
    VEC_FREE(sentence);
    Cell cells[COUNT_OF(headings)] = {COUNT_CELL(counter_sample(analysis, row).lane->marks.count)};
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        cells[i + 1] = value_cell(KIND_REAL, rows_percentile(rows, counter_kind.type(analysis, row),
                                                             COUNTER_COLUMN_VALUE, percents[i] * PERCENT));
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "All of this counter", headings, 0);
    document_add_row(document, NO_TARGET, cells, COUNT_OF(cells));
}
