/*
 * The stacks of a recording. An event holds only a stack's key, and the file lists each key's line among the
 * kernel's printk strings. So trace-cmd prints it, and a cut keeps just those that it uses.
 */
#ifndef GPUGANTT_RECORDER_STACK_TABLE_H
#define GPUGANTT_RECORDER_STACK_TABLE_H

#include "input/symbols/chain.h"

typedef struct {
    const char *label;
    uint32_t caller;
    Nanos used; /* last, by an event; UNKNOWN for never */
} StackNode;

/* One that is full is left for a new one, and goes once its events have. */
typedef struct {
    uint64_t first_key;
    VEC(StackNode) nodes;
    Nanos used;
} StackGeneration;

/* Zeroed, it is empty. */
typedef struct {
    VEC(StackGeneration) generations;
    Map of_label; /* (caller, label), in the last */
} StackTable;

uint64_t stack_table_key(StackTable *table, const Chain *chain, Nanos time);
/* Adds those that were used since `from`, as in printk_formats. It may forget the others. */
void stack_table_list(StackTable *table, Nanos from, Text *out);
void stack_table_free(StackTable *table);

#endif
