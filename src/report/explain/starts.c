/* Application starts: how long each took, in which phases, and what held it up most. */
#include "gpugantt/report/reports.h"

enum { MOST_STARTS = 10 };

static const char *const kind_names[] = {
    [START_UNKNOWN] = NULL, [START_COLD] = "cold", [START_WARM] = "warm", [START_HOT] = "hot"};

const char *start_sentence(const Trace *trace, const AppStart *start)
{
    Text text = {0};
    const char *kind = kind_names[start->kind];
    text_format(&text, "A %s%sstart of %s took %s%s", kind ? kind : "", kind ? " " : "", start->application,
                start->is_unfinished ? "at least " : "", duration_label(interval_length(start->when)).text);
    for (size_t i = 0; i < start->phase_count; i++)
        text_format(&text, "%s %s %s", i ? "," : ":", start->phases[i].name,
                    duration_label(interval_length(start->phases[i].when)).text);
    const char *sentence = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return sentence;
}

static int64_t span_of_start(Analysis *analysis, const AppStart *start)
{
    const Spans *spans = analysis_spans(analysis);
    for (size_t row = VEC_COUNT_BELOW(spans->rows, start->when.begin);
         row < spans->rows.count && spans->rows.items[row].when.begin == start->when.begin; row++)
        if (spans->rows.items[row].name == start->span)
            return (int64_t)row + 1;
    return UNKNOWN;
}

static const char *explained(Document *document, Analysis *analysis, const AppStart *start)
{
    if (start->thread == NONE)
        return " The trace has no spans of its main thread: record the atrace category am, for the "
               "application too.";
    Explanation explanation = explain_stretch(analysis, THREAD_ACTOR(start->thread), start->when);
    const char *text = explanation.blame.own.step.type == &unseen_wait
                           ? ""
                           : DOCUMENT_FORMAT(document, " Its largest part: %s.",
                                             blame_sentence(document->trace, &explanation.blame));
    explanation_free(&explanation);
    return text;
}

void report_starts(Document *document, Analysis *analysis, Interval range, bool explains)
{
    static const Heading headings[] = {{"text", ""},       {"application", NULL}, {"kind", NULL},
                                       {"begin_ns", NULL}, {"duration_ns", NULL}, {"span", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_PROSE, "starts", "Application starts", headings, 0);
    size_t count = 0;
    VEC_EACH(const AppStart, start, trace->platform.starts) {
        if (start->when.end < range.begin || start->when.begin > range.end)
            continue;
        int64_t span = span_of_start(analysis, start);
        const char *more = explains && count++ < MOST_STARTS ? explained(document, analysis, start) : "";
        DOCUMENT_ROW(document, ((Target){NONE, start->when}),
                     TEXT_CELL(DOCUMENT_FORMAT(
                         document, "%s.%s%s", start_sentence(trace, start), more,
                         known(span) && start->thread != NONE
                             ? DOCUMENT_FORMAT(document, " 'why --span %lld' has its path.", (long long)span)
                             : "")),
                     TEXT_CELL(start->application), TEXT_CELL(kind_names[start->kind]),
                     INSTANT_CELL(start->when.begin),
                     at_least_if(start->is_unfinished, DURATION_CELL(interval_length(start->when))),
                     ID_CELL(span));
    }
}
