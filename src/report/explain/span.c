/* One span, or one stretch of a thread: how long it took, and its path. */
#include "gpugantt/report/reports.h"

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

/* What follows the first sentence, for a span or a stretch. Takes the explanation. */
static void add_explanation(Document *document, Analysis *analysis, Explanation explanation, Interval when,
                            const char *name)
{
    const Blame *blame = explanation.blame.own.time ? &explanation.blame : NULL;
    bool is_seen = blame && (blame->own.step.type != &unseen_wait || trace_has_switches(document->trace));
    document_field(document, "begin_ns", INSTANT_CELL(when.begin));
    document_field(document, "end_ns", INSTANT_CELL(when.end));
    document_field(document, "usual_ns", DURATION_CELL(explanation.usual));
    report_blame_fields(document, blame);
    if (explanation.blame.place == name)
        explanation.blame.place = NULL;
    bool is_on_host = has_streams(document->trace) && !trace_has_switches(document->trace);
    if (is_seen && (!is_on_host || known(blame->own.usual)))
        document_say(document, "%s: %s.",
                     known(blame->own.usual) ? "Largest increase"
                     : explanation.peers     ? "It is not slow. Its largest part"
                                             : "There is no baseline. Its largest part",
                     blame_sentence(document->trace, blame));
    if (is_on_host) {
        report_launch_path(document, explanation.path, &(Baseline){0}, false, "path");
        explanation.path = (Path){0};
        explanation_free(&explanation);
        return;
    }
    const char *remark = blame && (blame->root.step.type != &sleep_wait || document->trace->jobs.count ||
                                   !document->trace->schedule.has_wakeups)
                             ? blame_remark(document->trace, blame)
                             : NULL;
    if (remark)
        document_say(document, "%s", remark);
    else if (document->trace->schedule.threads.count && schedule_caveat(analysis))
        document_say(document, "Note: %s.", schedule_caveat(analysis));
    report_totals(document, analysis, &explanation);
    report_steps(document, analysis, &explanation, when, "path", "Path");
    explanation_free(&explanation);
}

static void add_sentence(Document *document, Text sentence)
{
    const char *kept = DOCUMENT_FORMAT(document, "%s.", text_string(&sentence));
    document_field(document, "sentence", TEXT_CELL(kept));
    document_say(document, "%s", kept);
    VEC_FREE(sentence);
}

void report_span(Document *document, Analysis *analysis, uint32_t row)
{
    const Spans *spans = analysis_spans(analysis);
    const Span *span = &spans->rows.items[row];
    Explanation explanation = explain_span(analysis, row);
    Text sentence = {0};
    describe_span(&sentence, analysis, row);
    document_field(document, "span", ID_CELL((int64_t)row + 1));
    document_field(document, "name", TEXT_CELL(span->name));
    add_sentence(document, sentence);
    if (explanation.peers)
        document_say(document, "The median of the %s other spans named %s in its program is %s.",
                     count_label(explanation.peers).text, spans->types.items[span->type].name,
                     duration_label(explanation.usual).text);
    if (span->parent != NONE)
        document_say(document, "It is nested in %s.", spans->rows.items[span->parent].name);
    const AppStart *start = start_of_span(analysis, row);
    if (start)
        document_say(document, "%s. The path is that of its main thread.",
                     start_sentence(document->trace, start));
    else if (span->flags & SPAN_ASYNC && span->thread != NONE)
        document_say(document,
                     "It is asynchronous, so %s, whose path this is, may have been doing other work.",
                     thread_label(document->trace, span->thread));
    add_explanation(document, analysis, explanation, span->when, span->name);
}

void report_stretch(Document *document, Analysis *analysis, uint32_t thread, Interval range)
{
    Nanos origin = trace_origin(document->trace);
    Text sentence = {0};
    bool has_states = !has_streams(document->trace) || trace_has_switches(document->trace);
    text_format(&sentence, has_states ? "In the %s from %s, %s spent " : "This is the %s from %s, for %s",
                duration_label(interval_length(range)).text, instant_label(range.begin, origin).text,
                thread_with_tid(analysis, thread));
    if (has_states)
        add_state_times(&sentence, thread_times(&document->trace->schedule, thread, range));
    document_field(document, "tid", ID_CELL(document->trace->threads.items[thread].pid));
    add_sentence(document, sentence);
    add_explanation(document, analysis, explain_stretch(analysis, THREAD_ACTOR(thread), range), range, NULL);
}
