/* One span: how long it took, and what its thread did meanwhile. */
#include "gpugantt/analysis/stats.h"
#include "gpugantt/report/reports.h"

enum { MOST_CHILDREN = 12, LENGTH_COLUMN = 2 };

void describe_span(Text *out, Analysis *analysis, uint32_t row)
{
    const Span *span = &analysis_spans(analysis)->rows.items[row];
    text_format(out, "%s took %s%s", span->name, span->flags & SPAN_UNFINISHED ? "at least " : "",
                duration_label(interval_length(span->when)).text);
    if (span->thread != NONE)
        text_format(out, " %s %s", span->flags & SPAN_ASYNC ? "in" : "on",
                    thread_label(analysis->trace, span->thread));
    StateTimes times = span_times(analysis, row);
    if (times.in[THREAD_UNKNOWN] < interval_length(span->when)) {
        text_add(out, ": ");
        add_state_times(out, times);
    }
    text_add(out, span->flags & SPAN_LOSS ? " (events were lost meanwhile)" : "");
}

static void add_children(Document *document, const Spans *spans, uint32_t row)
{
    static const Heading headings[] = {
        {"name", "span"}, {"begin_ns", "from"}, {"duration_ns", "for"}, {"percent", "share"}};
    Interval when = spans->rows.items[row].when;
    DOCUMENT_SECTION(document, SECTION_TABLE, "children", "Spans within it", headings, MOST_CHILDREN);
    for (size_t i = row + 1; i < spans->rows.count && spans->rows.items[i].when.begin <= when.end; i++) {
        const Span *child = &spans->rows.items[i];
        if (child->parent == row)
            DOCUMENT_ROW(document, ((Target){NONE, child->when}), TEXT_CELL(child->name),
                         INSTANT_CELL(child->when.begin), DURATION_CELL(span_duration(child)),
                         SHARE_CELL(span_duration(child), interval_length(when)));
    }
    document_rank_rows(document, LENGTH_COLUMN);
}

void report_span(Document *document, Analysis *analysis, uint32_t row)
{
    const Spans *spans = analysis_spans(analysis);
    const Span *span = &spans->rows.items[row];
    const SpanType *type = &spans->types.items[span->type];
    Text sentence = {0};
    describe_span(&sentence, analysis, row);
    document_say(document, "%s.", text_string(&sentence));
    VEC_FREE(sentence);
    Nanos median = rows_percentile(span_rows(analysis), span->type, SPAN_COLUMN_DURATION, 50 * PERCENT);
    if (type->count >= LEAST_JOBS_FOR_USUAL && known(median))
        document_say(document, "The median of the %s spans named %s is %s.", count_label(type->count).text,
                     type->name, duration_label(median).text);
    if (span->parent != NONE)
        document_say(document, "It lies within %s.", spans->rows.items[span->parent].name);
    if (analysis->schedule->threads.count && schedule_caveat(analysis))
        document_say(document, "Note: %s.", schedule_caveat(analysis));
    report_states(document, analysis, span->flags & SPAN_ASYNC ? NONE : span->thread, span->when, "states",
                  "What its thread did");
    add_children(document, spans, row);
}
