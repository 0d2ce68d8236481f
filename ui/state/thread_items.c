/* Threads, and the stints in which they are in one state. Both are numbered by the window's schedule. */
#include "items.h"

#include "gpugantt/report/reports.h"

static const ScheduledThread *thread_of(const Window *window, Item item)
{
    return &window->schedule->threads.items[item.index];
}

static ItemThread both_threads(const Window *window, Item item)
{
    return (ItemThread){thread_of(window, item)->in_trace, item.index};
}

static Interval life_of_thread(const Window *window, Item item)
{
    return thread_of(window, item)->seen;
}

static ItemKey key_of_thread(const Window *window, Item item)
{
    const ScheduledThread *thread = thread_of(window, item);
    return (ItemKey){ITEM_THREAD, thread->seen, (uint32_t)thread->tid, "", .hint = item.index};
}

static Item find_thread(const Window *window, ItemKey key)
{
    uint32_t thread = schedule_find(window->schedule, (int32_t)key.id, key.when.begin);
    return thread == NONE ? NO_ITEM : (Item){.kind = ITEM_THREAD, .index = thread};
}

static const char *label_thread(const Window *window, Item item)
{
    return scheduled_label(window->workspace->analysis, item.index);
}

static void describe_thread_item(const Window *window, Item item, Text *sentence)
{
    describe_row(sentence, thread_rows(window->workspace->analysis), item.index);
}

static void explain_thread(const Window *window, Item item, Document *document)
{
    report_row(document, thread_rows(window->workspace->analysis), item.index);
}

const ItemType thread_items = {.when = life_of_thread,
                               .thread = both_threads,
                               .key = key_of_thread,
                               .find = find_thread,
                               .label = label_thread,
                               .describe = describe_thread_item,
                               .explain = explain_thread};

Item state_item(const Window *window, uint32_t thread, Nanos time)
{
    Stint stint = thread_stint_at(window->schedule, thread, time);
    return stint.state == THREAD_UNKNOWN ? NO_ITEM : (Item){ITEM_STATE, thread, stint.when.begin};
}

Stint stint_of(const Window *window, Item state)
{
    return thread_stint_at(window->schedule, state.index, state.at);
}

static Interval when_of_state(const Window *window, Item item)
{
    return stint_of(window, item).when;
}

static ItemKey key_of_state(const Window *window, Item item)
{
    return (ItemKey){ITEM_STATE, when_of_state(window, item), (uint32_t)thread_of(window, item)->tid, "",
                     .hint = NONE};
}

static Item find_state(const Window *window, ItemKey key)
{
    return state_item(window, schedule_find(window->schedule, (int32_t)key.id, key.when.begin),
                      key.when.begin);
}

static const char *label_state(const Window *window, Item item)
{
    return intern_format(window->trace->strings, "%s, %s", label_thread(window, item),
                         thread_state_names[stint_of(window, item).state]);
}

static void describe_state(const Window *window, Item item, Text *sentence)
{
    describe_stint(sentence, window->workspace->analysis, item.index, item.at);
}

static void add_stint(const Window *window, uint32_t thread, const char *place, Stint stint,
                      Document *document)
{
    Analysis *analysis = window->workspace->analysis;
    if (stint.state == THREAD_UNKNOWN)
        return;
    Text detail = {0};
    add_stint_detail(&detail, analysis, thread, &stint);
    DOCUMENT_ROW(document, ((Target){NONE, stint.when}), TEXT_CELL(place),
                 TEXT_CELL(thread_state_names[stint.state]), DURATION_CELL(interval_length(stint.when)),
                 TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&detail))));
    VEC_FREE(detail);
}

static void add_rivals(const Window *window, const Stint *stint, Document *document)
{
    enum { MOST_SHOWN = 10 };
    static const Heading headings[] = {{NULL, "thread"}, {NULL, "for"}, {NULL, "share"}};
    int32_t cpu = rivals_of(window->schedule, stint, ALL_TIME).cpu;
    CpuShares shares = cpu_shares(window->schedule, cpu, stint->when);
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, DOCUMENT_FORMAT(document, "Who had CPU %d", (int)cpu),
                     headings, MOST_SHOWN);
    VEC_EACH(const CpuShare, share, shares)
        DOCUMENT_ROW(document, NO_TARGET,
                     TEXT_CELL(scheduled_label(window->workspace->analysis, share->thread)),
                     DURATION_CELL(share->time), SHARE_CELL(share->time, interval_length(stint->when)));
    VEC_FREE(shares);
}

static void explain_state(const Window *window, Item item, Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, "state"}, {NULL, "for"}, {NULL, ""}};
    Analysis *analysis = window->workspace->analysis;
    Stint stint = stint_of(window, item);
    uint32_t in_trace = thread_of(window, item)->in_trace;
    const Spans *spans = analysis_spans(analysis);
    uint32_t span = in_trace == NONE ? NONE
                                     : innermost_span_at(spans, in_trace,
                                                         stint.when.begin + interval_length(stint.when) / 2);
    document_say(document, "From %s to %s%s%s.", instant_label(stint.when.begin, window->origin).text,
                 instant_label(stint.when.end, window->origin).text,
                 span == NONE ? "" : "; half way, it is in ",
                 span == NONE ? "" : spans->rows.items[span].name);
    if (schedule_caveat(analysis))
        document_say(document, "Note: %s.", schedule_caveat(analysis));
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Its thread", headings, 0);
    add_stint(window, item.index, "before",
              thread_stint_at(window->schedule, item.index, stint.when.begin - 1), document);
    add_stint(window, item.index, "here", stint, document);
    add_stint(window, item.index, "after", thread_stint_at(window->schedule, item.index, stint.when.end),
              document);
    if (stint.state == THREAD_RUNNABLE)
        add_rivals(window, &stint, document);
}

const ItemType state_items = {.when = when_of_state,
                              .thread = both_threads,
                              .key = key_of_state,
                              .find = find_state,
                              .label = label_state,
                              .describe = describe_state,
                              .explain = explain_state};
