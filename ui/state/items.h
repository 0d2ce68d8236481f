/* The things that can be selected, within one window. A new kind is an ItemType and a row in items.c. */
#ifndef GPUGANTT_UI_STATE_ITEMS_H
#define GPUGANTT_UI_STATE_ITEMS_H

#include "window.h"

#include "gpugantt/report/document.h"

typedef struct {
    ItemKind kind;
    uint32_t index; /* its row; a state's thread; a mark's lane */
    int64_t at; /* when a state begins; a mark's place in its lane; 1 + the step of a frame's path in hand */
} Item;

typedef VEC(Item) Items;

#define NO_ITEM ((Item){.kind = ITEM_NONE, .index = NONE})

static inline Item job_item(uint32_t job)
{
    return job == NONE ? NO_ITEM : (Item){.kind = ITEM_JOB, .index = job};
}

static inline bool same_item(Item a, Item b)
{
    return a.kind == b.kind && a.index == b.index && a.at == b.at;
}

typedef struct {
    Interval (*when)(const Window *window, Item item);   /* to its last instant, inclusive */
    Interval (*extent)(const Window *window, Item item); /* what it stands for; NULL where that is the same */
    uint32_t (*thread)(const Window *window, Item item); /* may be NONE */
    ItemKey (*key)(const Window *window, Item item);     /* whose name is still the trace's */
    Item (*find)(const Window *window, ItemKey key);
    const char *(*label)(const Window *window, Item item); /* a few words */
    void (*describe)(const Window *window, Item item, Text *sentence);
    void (*explain)(const Window *window, Item item, Document *document);
} ItemType;

extern const ItemType job_items, frame_items, span_items, thread_items, stage_items, counter_items,
    result_items, state_items, mark_items;

const ItemType *item_type(ItemKind kind);
ItemKey key_of_item(const Window *window, Choices *choices, Item item);
Item find_item(const Window *window, ItemKey key); /* NO_ITEM when this window does not have it */

Interval item_extent(const Window *window, Item item);
uint32_t item_thread(const Window *window, Item item);
void explain_item(const Window *window, Item item, Document *document); /* beyond its sentence */

/* A thread is everywhere, and so is a result's row that has no time. */
bool item_has_place(const Window *window, Item item);

/* row_items.c */
Item subject_of_result(const Window *window, uint32_t row); /* NO_ITEM where it has no id */

/* job_items.c */
uint32_t find_job_in(const Trace *trace, ItemKey key); /* NONE when it has none such */

/* frame_items.c */
const Frame *frame_of(const Window *window, Item item);
uint32_t frame_lasting(const Window *window, Interval when); /* exactly; else NONE */

/* thread_items.c */
Item state_item(const Window *window, uint32_t thread, Nanos time); /* NO_ITEM where it is unknown */
StateSlice state_slice_of(const Window *window, Item state);

/* mark_items.c */
Item item_of_mark(const Window *window, const Lane *lane, size_t mark);      /* a row, or else a mark */
const Mark *mark_of_item(const Window *window, const Lane *lane, Item item); /* NULL when not in that lane */
uint32_t thread_that_marked(const Window *window, Item item);                /* of a span or a mark */
/* Adds the places of the marks like this one that have complete data, the longest extent first. */
void rank_marks_like(const Window *window, Item item, Interval range, IndexVec *places);

#endif
