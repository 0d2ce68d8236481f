/* Frames. One of the steps of a frame's path can be in hand; the name in a key is the series'. */
#include "items.h"

#include "gpugantt/report/frame_reports.h"
#include "gpugantt/report/reports.h"

const Frame *frame_of(const Window *window, Item item)
{
    return &window_frames(window)->frames.items[item.index];
}

static const FrameSeries *series_of(const Window *window, Item item)
{
    return &window_frames(window)->series.items[frame_of(window, item)->series];
}

static Interval when_of_frame(const Window *window, Item item)
{
    return frame_of(window, item)->when;
}

static uint32_t thread_of_frame(const Window *window, Item item)
{
    uint32_t thread = series_of(window, item)->thread;
    return thread;
}

/* A frame's begin depends on its target, and its mark does not. */
static ItemKey key_of_frame(const Window *window, Item item)
{
    const Frame *frame = frame_of(window, item);
    return (ItemKey){ITEM_FRAME, frame->when, (uint64_t)frame->mark, series_of(window, item)->name,
                     .step = (uint32_t)item.at};
}

static Item find_frame(const Window *window, ItemKey key)
{
    VEC_EACH(const FrameSeries, series, window_frames(window)->series) {
        uint32_t end = strcmp(series->name, key.name) == 0 ? series->first + series->count : 0;
        for (uint32_t i = series->first; i < end; i++) {
            const Frame *frame = &window_frames(window)->frames.items[i];
            if (frame->mark == (Nanos)key.id)
                return (Item){ITEM_FRAME, i, frame->when.begin == key.when.begin ? key.step : 0};
        }
    }
    return NO_ITEM;
}

static const char *label_frame(const Window *window, Item item)
{
    return intern_format(window->trace->strings, "%s %lu (%s)", frame_noun(series_of(window, item)),
                         (unsigned long)item.index + 1, series_of(window, item)->name);
}

static void describe_part(const Window *window, Item item, const Explanation *explanation, Text *sentence)
{
    const Part *part = &explanation->parts.items[item.at - 1];
    text_format(sentence, "%s %lu%s: %s", frame_noun(series_of(window, item)), (unsigned long)item.index + 1,
                part->is_blamed ? ", to blame" : "",
                part_sentence(window->workspace->analysis, explanation, part));
}

static void describe_frame_item(const Window *window, Item item, Text *sentence)
{
    Explanation explanation =
        item.at ? explain_frame(window->workspace->analysis, item.index) : (Explanation){0};
    if (item.at && (size_t)item.at <= explanation.parts.count)
        describe_part(window, item, &explanation, sentence);
    else
        describe_frame(sentence, window->workspace->analysis, item.index);
    explanation_free(&explanation);
}

static void explain_frame_item(const Window *window, Item item, Document *document)
{
    report_frame(document, window->workspace->analysis, item.index);
}

const ItemType frame_items = {.when = when_of_frame,
                              .thread = thread_of_frame,
                              .key = key_of_frame,
                              .find = find_frame,
                              .label = label_frame,
                              .describe = describe_frame_item,
                              .explain = explain_frame_item};

uint32_t frame_lasting(const Window *window, Interval when)
{
    VEC_EACH(const Frame, frame, window_frames(window)->frames)
        if (frame->when.begin == when.begin && frame->when.end == when.end)
            return (uint32_t)(frame - window_frames(window)->frames.items);
    return NONE;
}
