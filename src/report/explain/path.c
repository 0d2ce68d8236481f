/* A path as tables: its totals by cause and by span, and its steps. */
#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/report/reports.h"

/* The text leaves out steps and totals under these shares of the whole. */
enum { SHORTEST_STEP = 100, SHORTEST_TOTAL = 50, SHORTEST_RUN_SPAN = 12 };
enum { MOST_NAMED = 3, MOST_SPANS = 20, DEEPEST_INDENT = 4 };

void report_blame_fields(Document *document, const Blame *blame)
{
    document_field(document, "cause", TEXT_CELL(blame ? path_cause_names[blame->own.cause] : NULL));
    document_field(document, "culprit", TEXT_CELL(blame ? blame->own.culprit : NULL));
    document_field(document, "root_cause", TEXT_CELL(blame ? path_cause_names[blame->root.cause] : NULL));
    document_field(document, "root_culprit", TEXT_CELL(blame ? blame->root.culprit : NULL));
    document_field(document, "detail", TEXT_CELL(blame ? blame->detail : NULL));
}

static const char *who_took(Document *document, const Step *step)
{
    if (step->type->place == PLACE_JOB)
        return DOCUMENT_FORMAT(document, "job %lu, %s", (unsigned long)step->who.job + 1,
                               job_owner(document->trace, &document->trace->jobs.items[step->who.job]));
    if (step->type->place == PLACE_ELSEWHERE && step->type->cause != PATH_UNKNOWN)
        return step->type->cause == PATH_GPU ? "GPU" : "display";
    return thread_name_at(document->trace, step->who.thread, step->when.begin);
}

static const char *whose(Document *document, const Link *link)
{
    const Trace *trace = document->trace;
    const char *about =
        link->about && !is_slower(link->time, link->about_time) ? about_link(trace, link) : "";
    if (link->step.type->place == PLACE_JOB)
        return link->culprit ? DOCUMENT_FORMAT(document, "jobs of %s%s", link->culprit, about) : "jobs";
    const char *culprit = culprit_of_link(trace, link);
    if (link->cause == PATH_CPU || link->cause == PATH_BLOCKED)
        return DOCUMENT_FORMAT(document, "%s%s%s", link->cause == PATH_BLOCKED ? "by " : "",
                               culprit ? culprit : "-", about);
    const char *who = who_took(document, &link->step);
    bool is_named = culprit && link->step.type->before_culprit && link->step.type != &journal_wait;
    return DOCUMENT_FORMAT(document, "%s%s%s%s", who ? who : "-",
                           is_named ? link->step.type->before_culprit : "", is_named ? culprit : "", about);
}

static void add_cause(Document *document, const Explanation *explanation, const Link *cause, Nanos whole)
{
    Text who = {0};
    size_t named = 0;
    bool is_idle = cause->step.type == &idle_wait;
    VEC_EACH(const Link, link, explanation->culprits) {
        if (link->cause != cause->cause || (link->step.type == &idle_wait) != is_idle ||
            (named && link->time < whole / SHORTEST_TOTAL) || named++ >= MOST_NAMED)
            continue;
        text_separate(&who, ", ");
        text_add(&who, whose(document, link));
        if (cause->time - link->time >= whole / SHORTEST_TOTAL)
            text_format(&who, " %s", duration_label(link->time).text);
    }
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(is_idle ? "idle" : path_cause_names[cause->cause]),
                 DURATION_CELL(cause->time), SHARE_CELL(cause->time, whole), DURATION_CELL(cause->usual),
                 TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&who))));
    VEC_FREE(who);
}

static void add_span(Document *document, const Spans *spans, const SpanTotal *total, Nanos whole)
{
    const Span *span = &spans->rows.items[total->span];
    DOCUMENT_ROW(document, ((Target){NONE, span->when}),
                 TEXT_CELL(total->count > 1 ? spans->types.items[span->type].name : span->name),
                 TEXT_CELL(thread_name_at(document->trace, span->thread, span->when.end)),
                 COUNT_CELL(total->count), DURATION_CELL(total->time), SHARE_CELL(total->time, whole),
                 DURATION_CELL(total->self), DURATION_CELL(total->usual));
}

void report_totals(Document *document, Analysis *analysis, const Explanation *explanation)
{
    static const Heading cause_headings[] = {
        {"cause", "cause"}, {"time_ns", "for"}, {"percent", "share"}, {"usual_ns", "median"}, {"who", ""}};
    static const Heading span_headings[] = {{"span", "span"},      {"thread", "thread"}, {"count", "times"},
                                            {"time_ns", "for"},    {"percent", "share"}, {"self_ns", "self"},
                                            {"usual_ns", "median"}};
    Nanos whole = interval_length(explained_time(explanation));
    for (int is_text = 0; is_text <= 1; is_text++) {
        DOCUMENT_SECTION(document, SECTION_TABLE, is_text ? NULL : "by_cause", is_text ? "By cause" : NULL,
                         cause_headings, 0);
        VEC_EACH(const Link, cause, explanation->causes)
            if (!is_text || cause->time >= whole / SHORTEST_STEP)
                add_cause(document, explanation, cause, whole);
        DOCUMENT_SECTION(document, SECTION_TABLE, is_text ? NULL : "by_span",
                         is_text ? "By span; self excludes nested spans" : NULL, span_headings, MOST_SPANS);
        VEC_EACH(const SpanTotal, total, explanation->spans)
            if (!is_text || total->time >= whole / SHORTEST_TOTAL)
                add_span(document, analysis_spans(analysis), total, whole);
    }
}

static const char *detail_of(Document *document, Analysis *analysis, const Path *path, const Step *step,
                             Nanos interrupted)
{
    const Trace *trace = document->trace;
    const Step *above = step->parent == NONE ? NULL : &path->items[step->parent];
    if (step->type->place == PLACE_JOB) {
        const char *block = block_name(trace, trace->jobs.items[step->who.job].block);
        if (step->type == &untraced_fence_wait)
            return DOCUMENT_FORMAT(document, "on %s, perhaps for an untraced fence", block);
        if (!above || above->type->place != PLACE_JOB)
            return DOCUMENT_FORMAT(document, "on %s", block);
        return DOCUMENT_FORMAT(
            document, above->type == &block_wait ? "on %s, ahead of job %lu" : "on %s; job %lu depends on it",
            block, (unsigned long)above->who.job + 1);
    }
    if (step->type == &idle_wait)
        return "nothing to draw";
    if (step->type == &gpu_fence_wait || step->type == &handed_over_wait)
        return step->type == &gpu_fence_wait ? "until the GPU signals its fence" : "after its last span";
    if (step->on.job != NONE && step->state == THREAD_UNKNOWN)
        return DOCUMENT_FORMAT(document, "%swaiting for %s", step->is_inferred ? "probably " : "",
                               job_label(trace, step->on.job));
    if (step->state == THREAD_UNKNOWN)
        return "";
    Text text = {0};
    add_step_detail(&text, analysis, step);
    if (interrupted > interval_length(step->when) / SHORTEST_STEP)
        text_format(&text, ", with %s of %sinterrupts", duration_label(interrupted).text,
                    step->type == &irq_wait ? "other " : "");
    const char *detail = DOCUMENT_FORMAT(document, "%s", text_string(&text));
    VEC_FREE(text);
    return detail;
}

static const Heading step_headings[] = {
    {NULL, ""},         {NULL, "at"},           {NULL, "who"},    {"state", "state"}, {"span", "in span"},
    {"time_ns", "for"}, {"usual_ns", "median"}, {"detail", ""},   {"begin_ns", NULL}, {"end_ns", NULL},
    {"thread", NULL},   {"job", NULL},          {"cause", NULL},  {"blamed", NULL},   {"root_cause", NULL},
    {"wait", NULL},     {"depth", NULL},        {"waiter", NULL}, {"inferred", NULL}};

typedef struct {
    Document *document;
    Analysis *analysis;
    const Explanation *explanation;
    Nanos origin;
} StepTable;

/* A row for a part, or with that as NULL for a step that waits on others. */
static void add_row(const StepTable *table, const Step *whole, const Part *part, int indent)
{
    Document *document = table->document;
    const Path *path = &table->explanation->path;
    Step step = *whole;
    step.when = part ? part->when : step.when;
    const char *who = who_took(document, &step);
    uint32_t waiter = part && step.parent != NONE ? part->waiter : NONE;
    const Spans *spans = analysis_spans(table->analysis);
    uint32_t span = part ? part->span : innermost_span_at(spans, step.who.thread, step.when.begin);
    DOCUMENT_ROW(
        document, ((Target){step.type->place == PLACE_JOB ? step.who.job : NONE, step.when}),
        TEXT_CELL(part && part->is_blamed ? ">" : ""), DURATION_CELL(step.when.begin - table->origin),
        TEXT_CELL(who ? DOCUMENT_FORMAT(document, "%*s%s", 2 * MIN(indent, DEEPEST_INDENT), "", who) : NULL),
        TEXT_CELL(step_state(&step)), TEXT_CELL(span == NONE ? NULL : spans->rows.items[span].name),
        DURATION_CELL(interval_length(step.when)), DURATION_CELL(part ? part->usual : UNKNOWN),
        TEXT_CELL(detail_of(document, table->analysis, path, &step, part ? part->interrupted : 0)),
        INSTANT_CELL(step.when.begin), INSTANT_CELL(step.when.end),
        TEXT_CELL(thread_name_at(document->trace, step.who.thread, step.when.begin)), JOB_CELL(step.who.job),
        TEXT_CELL(part ? path_cause_names[part->cause] : NULL), FLAG_CELL(part && part->is_blamed),
        TEXT_CELL(part ? path_cause_names[part->root_cause] : NULL), TEXT_CELL(step.type->name),
        COUNT_CELL(step.depth), TEXT_CELL(thread_name_at(document->trace, waiter, step.when.begin)),
        FLAG_CELL(step.is_inferred || (step.parent != NONE && path->items[step.parent].is_inferred)));
}

/* Adds the threads that wait on a step, unless they have their rows. Returns how many there are. */
static int add_waiters(const StepTable *table, const Step *step, Bytes *has_row)
{
    if (step->parent == NONE)
        return 0;
    const Step *above = &table->explanation->path.items[step->parent];
    int indent = add_waiters(table, above, has_row);
    if (above->type->place != PLACE_THREAD)
        return indent;
    VEC_COVER(*has_row, step->parent);
    if (!has_row->items[step->parent])
        add_row(table, above, NULL, indent);
    has_row->items[step->parent] = true;
    return indent + 1;
}

/* The innermost of the subject's spans around a part that is long enough to stand for a run of short parts.
 */
static uint32_t long_span_around(Analysis *analysis, const Part *part, Interval whole)
{
    const Span *spans = analysis_spans(analysis)->rows.items;
    uint32_t span = part->waiter_span;
    while (span != NONE && interval_length(spans[span].when) < interval_length(whole) / SHORTEST_RUN_SPAN)
        span = spans[span].parent;
    return span;
}

/* One row for a run of short parts, which names the thread and the state that have most of its time. */
static void add_run(const StepTable *table, const Part *first, const Part *end, uint32_t span, Bytes *has_row)
{
    Document *document = table->document;
    Map places = {0};
    Int64Vec times = {0};
    const Step *main = NULL;
    Nanos most = 0;
    for (const Part *part = first; part < end; part++) {
        const Step *step = step_of_part(table->explanation, part);
        uint32_t *place = map_slot(&places, step->who.thread, key_of_address(step_state(step)));
        *place = MIN(*place, (uint32_t)times.count);
        VEC_COVER(times, *place);
        times.items[*place] += interval_length(part->when);
        main = times.items[*place] > most ? step : main;
        most = MAX(most, times.items[*place]);
    }
    map_free(&places);
    VEC_FREE(times);
    has_row->count = 0; /* it ends what was listed below a waiter */
    Interval when = {first->when.begin, end[-1].when.end};
    const char *who = main ? thread_name_at(document->trace, main->who.thread, when.end) : NULL;
    Cell cells[COUNT_OF(step_headings)] = {
        TEXT_CELL(""),
        DURATION_CELL(when.begin - table->origin),
        TEXT_CELL(who),
        TEXT_CELL("..."),
        TEXT_CELL(span == NONE ? NULL : analysis_spans(table->analysis)->rows.items[span].name),
        DURATION_CELL(interval_length(when)),
        DURATION_CELL(UNKNOWN),
        TEXT_CELL(
            DOCUMENT_FORMAT(document, "%s short steps, %s %s", count_label((uint64_t)(end - first)).text,
                            percent_label(most, interval_length(when)).text, main ? step_state(main) : ""))};
    document_add_row(document, (Target){NONE, when}, cells, COUNT_OF(cells));
}

bool part_is_listed(const Part *part, Interval whole)
{
    return part->is_blamed || interval_length(part->when) >= interval_length(whole) / SHORTEST_STEP;
}

void report_steps(Document *document, Analysis *analysis, const Explanation *explanation, Interval range,
                  const char *key, const char *title)
{
    StepTable table = {document, analysis, explanation,
                       range.end < explained_time(explanation).end ? range.end : range.begin};
    const Part *parts = explanation->parts.items;
    const Part *first = parts ? parts + VEC_COUNT_BELOW(explanation->parts, range.begin) : NULL;
    const Part *end = parts ? parts + VEC_COUNT_BELOW(explanation->parts, range.end) : NULL;
    bool has_blamed = false;
    DOCUMENT_SECTION(document, SECTION_TABLE, key, NULL, step_headings, 0);
    for (size_t i = VEC_COUNT_BELOW(explanation->exact, range.begin);
         i < VEC_COUNT_BELOW(explanation->exact, range.end); i++) {
        const Part *part = &explanation->exact.items[i];
        add_row(&table, step_of_part(explanation, part), part, 0);
        has_blamed |= part->is_blamed;
    }
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL,
                     has_blamed ? DOCUMENT_FORMAT(document, "%s; > marks the step to blame", title) : title,
                     step_headings, 0);
    Bytes has_row = {0};
    Interval whole = explained_time(explanation);
    size_t hidden = 0;
    Nanos hidden_time = 0;
    for (const Part *part = first, *next; part < end; part = next) {
        const Step *step = step_of_part(explanation, part);
        uint32_t span = long_span_around(analysis, part, whole);
        for (next = part + 1; next < end && !part_is_listed(part, whole) && !part_is_listed(next, whole) &&
                              long_span_around(analysis, next, whole) == span;)
            next++;
        Part run = {.when = {part->when.begin, next[-1].when.end}};
        if (part_is_listed(part, whole)) {
            add_row(&table, step, part, add_waiters(&table, step, &has_row));
        } else if (part_is_listed(&run, whole)) {
            add_run(&table, part, next, span, &has_row);
        } else {
            hidden += (size_t)(next - part);
            hidden_time += interval_length(run.when);
        }
    }
    VEC_FREE(has_row);
    if (hidden && hidden < (size_t)(end - first))
        document_say(document, "%s shorter step%s, %s in all, %s not shown; 'why --json' lists them.",
                     count_label(hidden).text, plural(hidden), duration_label(hidden_time).text,
                     hidden == 1 ? "is" : "are");
}
