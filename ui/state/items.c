#include "items.h"

#include <assert.h>

const ItemType *item_type(ItemKind kind)
{
    static const ItemType *const types[ITEM_NONE] = {
        [ITEM_JOB] = &job_items,       [ITEM_FRAME] = &frame_items, [ITEM_SPAN] = &span_items,
        [ITEM_THREAD] = &thread_items, [ITEM_STAGE] = &stage_items, [ITEM_COUNTER] = &counter_items,
        [ITEM_RESULT] = &result_items, [ITEM_STATE] = &state_items, [ITEM_MARK] = &mark_items};
    assert(kind < ITEM_NONE);
    return types[kind];
}

ItemKey key_of_item(const Window *window, Choices *choices, Item item)
{
    if (item.kind == ITEM_NONE)
        return (ItemKey){.kind = ITEM_NONE};
    ItemKey key = item_type(item.kind)->key(window, item);
    key.name = stable_key(choices, key.name);
    return key;
}

Item find_item(const Window *window, ItemKey key)
{
    Interval span = window->trace->range;
    if (key.kind == ITEM_NONE ||
        (key.kind != ITEM_THREAD && (key.when.end < span.begin || key.when.begin > span.end)))
        return NO_ITEM;
    return item_type(key.kind)->find(window, key);
}

bool item_has_place(const Window *window, Item item)
{
    return item.kind == ITEM_RESULT
               ? known(result_subject(window->workspace->analysis, item.index).when.begin)
               : item.kind != ITEM_NONE && item.kind != ITEM_THREAD;
}

Interval item_extent(const Window *window, Item item)
{
    const ItemType *type = item_type(item.kind);
    return (type->extent ? type->extent : type->when)(window, item);
}

uint32_t item_thread(const Window *window, Item item)
{
    return item.kind == ITEM_NONE ? NONE : item_type(item.kind)->thread(window, item);
}

void explain_item(const Window *window, Item item, Document *document)
{
    item_type(item.kind)->explain(window, item, document);
    /* The sentence that a row's explanation opens with is always on the screen. */
    VEC_EACH(Section, section, document->sections)
        if (item.kind < ITEM_RESULT && section->kind == SECTION_PROSE && section->targets.count) {
            section->cells.count -= section->width;
            section->targets.count--;
            memmove(section->cells.items, section->cells.items + section->width,
                    section->cells.count * sizeof(Cell));
            memmove(section->targets.items, section->targets.items + 1,
                    section->targets.count * sizeof(Target));
            return;
        }
}
