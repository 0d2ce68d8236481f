/* A sentence on each of the spans and stalls that stand out most. */
#include "gpugantt/analysis/unusual.h"
#include "gpugantt/report/reports.h"

enum { MOST_EXPLAINED = 5 };

static const Heading headings[] = {
    {"text", ""},    {"span", NULL},    {"tid", NULL},        {"begin_ns", NULL},     {"end_ns", NULL},
    {"cause", NULL}, {"culprit", NULL}, {"root_cause", NULL}, {"root_culprit", NULL}, {"detail", NULL}};

/* Takes the explanation. */
static void add_row(Document *document, const char *lead, int64_t span, uint32_t thread,
                    Explanation explanation)
{
    const Blame *blame = &explanation.blame;
    Interval when = explained_time(&explanation);
    bool is_seen = blame->own.step.type != &unseen_wait;
    DOCUMENT_ROW(
        document, ((Target){NONE, when}),
        TEXT_CELL(DOCUMENT_FORMAT(document, "%s%s%s.", lead, is_seen ? ": " : "",
                                  is_seen ? blame_sentence(document->trace, blame) : "")),
        ID_CELL(span), ID_CELL(thread == NONE ? UNKNOWN : document->trace->threads.items[thread].pid),
        INSTANT_CELL(when.begin), INSTANT_CELL(when.end), TEXT_CELL(path_cause_names[blame->own.cause]),
        TEXT_CELL(blame->own.culprit), TEXT_CELL(path_cause_names[blame->root.cause]),
        TEXT_CELL(blame->root.culprit), TEXT_CELL(blame->detail));
    explanation_free(&explanation);
}

static void say_the_rest(Document *document, size_t count, const char *advice)
{
    if (count > MOST_EXPLAINED)
        document_say(document, "%s smaller one%s not shown; %s.", count_label(count - MOST_EXPLAINED).text,
                     count == MOST_EXPLAINED + 1 ? " is" : "s are", advice);
}

static void add_span(Document *document, Analysis *analysis, const UnusualSpans *entry)
{
    const Span *span = &analysis_spans(analysis)->rows.items[entry->worst];
    Explanation explanation = explain_span(analysis, entry->worst);
    Text lead = {0};
    if (entry->has_peers && entry->count > 1)
        text_format(&lead, "%s spans named '%s' are slow. Worst: ", count_label(entry->count).text,
                    analysis_spans(analysis)->types.items[span->type].name);
    text_format(&lead, "span %lu (%s, %s) took %s%s", (unsigned long)entry->worst + 1, span->name,
                thread_label(document->trace, span->thread), span->flags & SPAN_UNFINISHED ? "at least " : "",
                duration_label(interval_length(span->when)).text);
    if (explanation.peers)
        text_format(&lead, " (median %s)", duration_label(explanation.usual).text);
    else
        text_add(&lead, ", with too few similar spans for a baseline");
    add_row(document, text_string(&lead), (int64_t)entry->worst + 1, span->thread, explanation);
    VEC_FREE(lead);
}

void report_unusual(Document *document, Analysis *analysis, Interval range)
{
    const Trace *trace = document->trace;
    UnusualSpanList spans = find_unusual_spans(analysis, range);
    DOCUMENT_SECTION(document, SECTION_PROSE, "spans", "Unusual spans; 'why --span ID' has each one's path",
                     headings, 0);
    for (size_t i = 0; i < MIN(spans.count, MOST_EXPLAINED); i++)
        add_span(document, analysis, &spans.items[i]);
    say_the_rest(document, spans.count, "'stats --of spans' has every type");
    StallList stalls = find_stalls(trace, range);
    DOCUMENT_SECTION(document, SECTION_PROSE, "stalls",
                     "Longest stalls; 'why --tid TID --from T --to T' has each one's path", headings, 0);
    for (const Stall *stall = stalls.items; stall && stall < stalls.items + MIN(stalls.count, MOST_EXPLAINED);
         stall++)
        add_row(document,
                DOCUMENT_FORMAT(document, "%s, from %s to %s", thread_with_tid(analysis, stall->thread),
                                instant_label(stall->slice.when.begin, trace_origin(trace)).text,
                                instant_label(stall->slice.when.end, trace_origin(trace)).text),
                UNKNOWN, stall->thread,
                explain_stretch(analysis, THREAD_ACTOR(stall->thread), stall->slice.when));
    say_the_rest(document, stalls.count, "'threads' has every thread");
    if (spans.count + stalls.count == 0)
        document_say(document, "The trace has no GPU jobs, and no span or wait in it stands out.");
    VEC_FREE(spans);
    VEC_FREE(stalls);
}
