/* What threads mark: spans, which are rows, and instants and fence waits, which are places in a lane. */
#include "items.h"

#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/report/reports.h"

static const Spans *spans_of(const Window *window)
{
    return analysis_spans(window->workspace->analysis);
}

static const Span *span_row(const Window *window, Item item)
{
    return &spans_of(window)->rows.items[item.index];
}

static uint64_t id_of_thread(const Trace *trace, uint32_t thread)
{
    return (uint32_t)(thread == NONE ? NO_PID : trace->threads.items[thread].pid);
}

static Interval when_of_span(const Window *window, Item item)
{
    return span_row(window, item)->when;
}

static uint32_t thread_of_span(const Window *window, Item item)
{
    const Span *span = span_row(window, item);
    return span->thread;
}

static ItemKey key_of_span(const Window *window, Item item)
{
    const Span *span = span_row(window, item);
    return (ItemKey){ITEM_SPAN, span->when, id_of_thread(window->trace, span->thread), span->name,
                     .hint = item.index};
}

static bool is_span(const Window *window, size_t row, ItemKey key)
{
    const Spans *spans = spans_of(window);
    const Span *span = row < spans->rows.count ? &spans->rows.items[row] : NULL;
    return span && span->when.begin == key.when.begin &&
           id_of_thread(window->trace, span->thread) == key.id && strcmp(span->name, key.name) == 0;
}

static Item find_span(const Window *window, ItemKey key)
{
    const Spans *spans = spans_of(window);
    if (is_span(window, key.hint, key))
        return (Item){.kind = ITEM_SPAN, .index = key.hint};
    size_t end = VEC_COUNT_BELOW(spans->rows, key.when.begin + 1);
    for (size_t row = VEC_COUNT_BELOW(spans->rows, key.when.begin); row < end; row++)
        if (is_span(window, row, key))
            return (Item){.kind = ITEM_SPAN, .index = (uint32_t)row};
    return NO_ITEM;
}

static const char *label_span(const Window *window, Item item)
{
    return intern_format(window->trace->strings, "span %lu (%s)", (unsigned long)item.index + 1,
                         span_row(window, item)->name);
}

static void describe_span_item(const Window *window, Item item, Text *sentence)
{
    describe_row(sentence, span_rows(window->workspace->analysis), item.index);
}

static void explain_span_item(const Window *window, Item item, Document *document)
{
    report_row(document, span_rows(window->workspace->analysis), item.index);
}

const ItemType span_items = {.when = when_of_span,
                             .thread = thread_of_span,
                             .key = key_of_span,
                             .find = find_span,
                             .label = label_span,
                             .describe = describe_span_item,
                             .explain = explain_span_item};

Item item_of_mark(const Window *window, const Lane *lane, size_t mark)
{
    if (lane->kind == LANE_STAGE)
        return (Item){.kind = ITEM_STAGE, .index = lane->stages.items[mark]};
    if (lane->unit)
        return (Item){.kind = ITEM_COUNTER,
                      .index = counter_row(window->workspace->analysis,
                                           (CounterSample){lane, &lane->marks.items[mark]})};
    uint32_t row = lane_holds_spans(lane) ? span_of_mark(spans_of(window), lane, mark) : NONE;
    return row == NONE ? (Item){ITEM_MARK, (uint32_t)(lane - window->trace->lanes.items), (int64_t)mark}
                       : (Item){.kind = ITEM_SPAN, .index = row};
}

static const Mark *mark_of_stage(const Window *window, const Lane *lane, uint32_t row)
{
    Nanos begin = window->trace->stages.rows.items[row].when.begin;
    size_t end = lane->kind == LANE_STAGE ? VEC_COUNT_BELOW(lane->marks, begin + 1) : 0;
    for (size_t at = VEC_COUNT_BELOW(lane->marks, begin); at < end; at++)
        if (lane->stages.items[at] == row)
            return &lane->marks.items[at];
    return NULL;
}

const Mark *mark_of_item(const Window *window, const Lane *lane, Item item)
{
    if (item.kind == ITEM_STAGE)
        return mark_of_stage(window, lane, item.index);
    if (item.kind == ITEM_COUNTER) {
        CounterSample sample = counter_sample(window->workspace->analysis, item.index);
        return sample.lane == lane ? sample.mark : NULL;
    }
    if (item.kind == ITEM_MARK)
        return lane == &window->trace->lanes.items[item.index] ? &lane->marks.items[item.at] : NULL;
    if (item.kind != ITEM_SPAN || !lane_holds_spans(lane) || span_row(window, item)->thread != lane->thread)
        return NULL;
    Nanos begin = span_row(window, item)->when.begin;
    size_t end = VEC_COUNT_BELOW(lane->marks, begin + 1);
    for (size_t at = VEC_COUNT_BELOW(lane->marks, begin); at < end; at++)
        if (span_of_mark(spans_of(window), lane, at) == item.index)
            return &lane->marks.items[at];
    return NULL;
}

static const Lane *lane_of(const Window *window, Item item)
{
    return &window->trace->lanes.items[item.index];
}

uint32_t thread_that_marked(const Window *window, Item item)
{
    return item.kind == ITEM_SPAN ? span_row(window, item)->thread : lane_of(window, item)->thread;
}

static const Mark *mark_of(const Window *window, Item item)
{
    return &lane_of(window, item)->marks.items[item.at];
}

static bool is_wait(const Window *window, Item item)
{
    return lane_of(window, item)->kind == LANE_FENCE_WAIT;
}

static const char *skip_number(const char *text)
{
    text += *text == '-' && is_digit(text[1]);
    while (is_digit(*text) || (*text == '.' && is_digit(text[1])))
        text++;
    return text;
}

/* Whether they differ only in numbers. */
static bool are_alike(const char *a, const char *b)
{
    while (a != b && (*a || *b)) {
        bool both_numbers = skip_number(a) > a && skip_number(b) > b;
        if (!both_numbers && *a != *b)
            return false;
        a = both_numbers ? skip_number(a) : a + 1;
        b = both_numbers ? skip_number(b) : b + 1;
    }
    return true;
}

/* NULL at the end. */
static const Mark *next_alike(const Lane *lane, const Mark *mark)
{
    for (const Mark *other = mark + 1; other <= &VEC_LAST(lane->marks); other++)
        if (are_alike(mark->label, other->label))
            return other;
    return NULL;
}

static Interval when_of_mark(const Window *window, Item item)
{
    return (Interval){mark_of(window, item)->begin, mark_of(window, item)->end};
}

/* An instant that comes again, such as one for each frame, stands for the time until then. */
static Interval extent_of_mark(const Window *window, Item item)
{
    const Mark *next =
        is_wait(window, item) ? NULL : next_alike(lane_of(window, item), mark_of(window, item));
    return next ? (Interval){mark_of(window, item)->begin, next->begin} : when_of_mark(window, item);
}

void rank_marks_like(const Window *window, Item item, Interval range, IndexVec *places)
{
    const Lane *lane = lane_of(window, item);
    KeyedVec order = {0};
    for (uint32_t i = 0; i < lane->marks.count; i++) {
        if (!is_wait(window, item) && !are_alike(mark_of(window, item)->label, lane->marks.items[i].label))
            continue;
        Interval when = extent_of_mark(window, (Item){ITEM_MARK, item.index, i});
        if (when.end > MAX(when.begin, range.begin) && when.begin < range.end &&
            !coverage_touches(&window->trace->lost, when))
            VEC_PUSH(order, (Keyed){-interval_length(when), i});
    }
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order)
        VEC_PUSH(*places, entry->index);
    VEC_FREE(order);
}

static uint32_t thread_of_mark(const Window *window, Item item)
{
    uint32_t thread = lane_of(window, item)->thread;
    return thread;
}

static const char *label_mark(const Window *window, Item item)
{
    return is_wait(window, item) ? "fence wait" : mark_of(window, item)->label;
}

static ItemKey key_of_mark(const Window *window, Item item)
{
    return (ItemKey){ITEM_MARK, when_of_mark(window, item),
                     id_of_thread(window->trace, lane_of(window, item)->thread), label_mark(window, item),
                     .hint = NONE};
}

static Item find_mark(const Window *window, ItemKey key)
{
    VEC_EACH(const Lane, lane, window->trace->lanes) {
        if (lane->unit || lane_is_display(lane) || id_of_thread(window->trace, lane->thread) != key.id)
            continue;
        size_t end = VEC_COUNT_BELOW(lane->marks, key.when.begin + 1);
        for (size_t at = VEC_COUNT_BELOW(lane->marks, key.when.begin); at < end; at++) {
            Item item = item_of_mark(window, lane, at);
            if (item.kind == ITEM_MARK && (!key.name || strcmp(label_mark(window, item), key.name) == 0))
                return item;
        }
    }
    return NO_ITEM;
}

static void describe_wait(const Window *window, Item item, Text *sentence)
{
    const Lane *lane = lane_of(window, item);
    uint32_t job = lane->fences.items[item.at].job;
    text_format(sentence, "%s waited %s%s for %s", thread_label(window->trace, lane->thread),
                lane_is_unfinished(lane, (size_t)item.at) ? "at least " : "",
                duration_label(interval_length(when_of_mark(window, item))).text,
                job == NONE ? "a fence that no job in the trace signals" : job_label(window->trace, job));
}

static void describe_mark(const Window *window, Item item, Text *sentence)
{
    if (is_wait(window, item)) {
        describe_wait(window, item, sentence);
        return;
    }
    Interval period = extent_of_mark(window, item);
    uint32_t thread = thread_of_mark(window, item);
    text_add(sentence, mark_of(window, item)->label);
    if (interval_length(period) == 0) {
        text_format(sentence, " at %s", instant_label(period.begin, window->origin).text);
        return;
    }
    text_format(sentence, ": %s to the next", duration_label(interval_length(period)).text);
    if (coverage_touches(&window->trace->lost, period)) {
        text_add(sentence, ", but events were lost meanwhile");
    } else if (thread != NONE) {
        text_format(sentence, "; %s: ", thread_label(window->trace, thread));
        add_state_times(sentence, thread_times(window->schedule, thread, period));
    }
}

static void explain_mark(const Window *window, Item item, Document *document)
{
    Analysis *analysis = window->workspace->analysis;
    Interval extent = extent_of_mark(window, item);
    document_say(document, "At %s, on %s.", instant_label(extent.begin, window->origin).text,
                 thread_label(window->trace, lane_of(window, item)->thread));
    if (interval_length(extent) > 0 && thread_of_mark(window, item) != NONE)
        report_stretch(document, analysis, thread_of_mark(window, item), extent);
}

const ItemType mark_items = {.when = when_of_mark,
                             .extent = extent_of_mark,
                             .thread = thread_of_mark,
                             .key = key_of_mark,
                             .find = find_mark,
                             .label = label_mark,
                             .describe = describe_mark,
                             .explain = explain_mark};
