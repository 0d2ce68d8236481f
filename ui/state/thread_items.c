/* Threads, and the slices in which they are in one state. */
#include "items.h"

#include "gpugantt/report/reports.h"

static uint32_t tid_of(const Window *window, Item item)
{
    return (uint32_t)window->trace->threads.items[item.index].pid;
}

static uint32_t own_thread(const Window *window, Item item)
{
    (void)window;
    return item.index;
}

static Interval life_of_thread(const Window *window, Item item)
{
    return thread_known(window->schedule, item.index);
}

static ItemKey key_of_thread(const Window *window, Item item)
{
    return (ItemKey){ITEM_THREAD, life_of_thread(window, item), tid_of(window, item), "", .hint = item.index};
}

static Item find_thread(const Window *window, ItemKey key)
{
    uint32_t thread = thread_find(window->trace, (int32_t)key.id, key.when.begin);
    return state_log_of(&window->schedule->threads, thread)->count == 0
               ? NO_ITEM
               : (Item){.kind = ITEM_THREAD, .index = thread};
}

static const char *label_thread(const Window *window, Item item)
{
    return thread_with_tid(window->workspace->analysis, item.index);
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
                               .thread = own_thread,
                               .key = key_of_thread,
                               .find = find_thread,
                               .label = label_thread,
                               .describe = describe_thread_item,
                               .explain = explain_thread};

Item state_item(const Window *window, uint32_t thread, Nanos time)
{
    StateSlice slice = thread_state_at(window->schedule, thread, time);
    return slice.state == THREAD_UNKNOWN ? NO_ITEM : (Item){ITEM_STATE, thread, slice.when.begin};
}

StateSlice state_slice_of(const Window *window, Item state)
{
    return thread_state_at(window->schedule, state.index, state.at);
}

static Interval when_of_state(const Window *window, Item item)
{
    return state_slice_of(window, item).when;
}

static ItemKey key_of_state(const Window *window, Item item)
{
    return (ItemKey){ITEM_STATE, when_of_state(window, item), tid_of(window, item), "", .hint = NONE};
}

static Item find_state(const Window *window, ItemKey key)
{
    return state_item(window, thread_find(window->trace, (int32_t)key.id, key.when.begin), key.when.begin);
}

static const char *label_state(const Window *window, Item item)
{
    return intern_format(window->trace->strings, "%s, %s", label_thread(window, item),
                         thread_state_names[state_slice_of(window, item).state]);
}

static void describe_state_item(const Window *window, Item item, Text *sentence)
{
    describe_state(sentence, window->workspace->analysis, item.index, item.at);
}

static void add_state(const Window *window, uint32_t thread, const char *place, StateSlice slice,
                      Document *document)
{
    Analysis *analysis = window->workspace->analysis;
    if (slice.state == THREAD_UNKNOWN)
        return;
    Text detail = {0};
    add_state_detail(&detail, analysis, thread, &slice);
    DOCUMENT_ROW(document, ((Target){NONE, slice.when}), TEXT_CELL(place),
                 TEXT_CELL(thread_state_names[slice.state]), DURATION_CELL(interval_length(slice.when)),
                 TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&detail))));
    VEC_FREE(detail);
}

static void add_holders(const Window *window, const StateSlice *slice, Document *document)
{
    enum { MOST_SHOWN = 10 };
    static const Heading headings[] = {{NULL, "thread"}, {NULL, "for"}, {NULL, "share"}};
    int32_t cpu = cpu_holders(window->schedule, slice, ALL_TIME).cpu;
    CpuShares shares = cpu_shares(window->schedule, cpu, slice->when);
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, DOCUMENT_FORMAT(document, "Who had CPU %d", (int)cpu),
                     headings, MOST_SHOWN);
    VEC_EACH(const CpuShare, share, shares)
        DOCUMENT_ROW(document, NO_TARGET,
                     TEXT_CELL(thread_with_tid(window->workspace->analysis, share->thread)),
                     DURATION_CELL(share->time), SHARE_CELL(share->time, interval_length(slice->when)));
    VEC_FREE(shares);
}

static void explain_state(const Window *window, Item item, Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, "state"}, {NULL, "for"}, {NULL, ""}};
    Analysis *analysis = window->workspace->analysis;
    StateSlice slice = state_slice_of(window, item);
    Step step = step_at(window->trace, THREAD_ACTOR(item.index), item.at);
    const Spans *spans = analysis_spans(analysis);
    uint32_t span = innermost_span_at(spans, item.index, slice.when.begin + interval_length(slice.when) / 2);
    document_say(document, "From %s to %s%s%s.", instant_label(slice.when.begin, window->origin).text,
                 instant_label(slice.when.end, window->origin).text,
                 span == NONE ? "" : "; half way, it is in ",
                 span == NONE ? "" : spans->rows.items[span].name);
    if (schedule_caveat(analysis))
        document_say(document, "Note: %s.", schedule_caveat(analysis));
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Its thread", headings, 0);
    add_state(window, item.index, "before",
              thread_state_at(window->schedule, item.index, slice.when.begin - 1), document);
    add_state(window, item.index, "here", slice, document);
    add_state(window, item.index, "after", thread_state_at(window->schedule, item.index, slice.when.end),
              document);
    if (slice.state == THREAD_RUNNABLE)
        add_holders(window, &slice, document);
    else if (slice.state != THREAD_RUNNING && !step_is_leaf(&step))
        report_stretch(document, analysis, item.index, slice.when);
}

const ItemType state_items = {.when = when_of_state,
                              .thread = own_thread,
                              .key = key_of_state,
                              .find = find_state,
                              .label = label_state,
                              .describe = describe_state_item,
                              .explain = explain_state};
