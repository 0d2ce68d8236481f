#include "stack_table.h"

#include <inttypes.h>

/* No address, and no count that a field is likely to hold. */
#define FIRST_KEY UINT64_C(0x6770000000000000)

enum { GENERATION_NODES = 1 << 19 };

uint64_t stack_table_key(StackTable *table, const Chain *chain, Nanos time)
{
    const StackGeneration *last = table->generations.count ? &VEC_LAST(table->generations) : NULL;
    if (!last || last->nodes.count >= GENERATION_NODES) {
        uint64_t key = last ? last->first_key + last->nodes.count : FIRST_KEY;
        VEC_PUSH(table->generations, (StackGeneration){.first_key = key});
        map_free(&table->of_label);
    }
    StackGeneration *generation = &VEC_LAST(table->generations);
    uint32_t node = NONE;
    for (size_t depth = MAX(chain->count, 1); depth-- > 0;) {
        const char *label = chain->count ? chain->labels[depth] : UNKNOWN_FUNCTION " ()";
        uint32_t *place = map_slot(&table->of_label, node, key_of_address(label));
        if (*place == NONE) {
            *place = (uint32_t)generation->nodes.count;
            VEC_PUSH(generation->nodes, (StackNode){label, node, UNKNOWN});
        }
        node = *place;
    }
    Nanos *used = &generation->nodes.items[node].used;
    *used = MAX(*used, time);
    generation->used = MAX(generation->used, time);
    return generation->first_key + node;
}

/* One that is too long for a record loses its outermost callers. */
static void add_line(Text *out, const StackGeneration *generation, uint32_t node)
{
    char line[MAX_MESSAGE_BYTES + 1];
    char *start = line + sizeof line;
    for (uint32_t at = node; at != NONE; at = generation->nodes.items[at].caller) {
        const char *label = generation->nodes.items[at].label;
        size_t length = strlen(label);
        if (length >= (size_t)(start - line))
            break;
        *--start = at == node ? '\0' : ';';
        start -= length;
        memcpy(start, label, length);
    }
    text_format(out, "0x%" PRIx64 " : \"%s\"\n", generation->first_key + node,
                start < line + sizeof line ? start : "");
}

void stack_table_list(StackTable *table, Nanos from, Text *out)
{
    size_t kept = 0;
    VEC_EACH(StackGeneration, generation, table->generations) {
        if (generation->used < from && generation != &VEC_LAST(table->generations)) {
            VEC_FREE(generation->nodes);
            continue;
        }
        for (uint32_t node = 0; node < generation->nodes.count; node++)
            if (generation->nodes.items[node].used >= from)
                add_line(out, generation, node);
        table->generations.items[kept++] = *generation;
    }
    table->generations.count = kept;
}

void stack_table_free(StackTable *table)
{
    VEC_EACH(StackGeneration, generation, table->generations)
        VEC_FREE(generation->nodes);
    VEC_FREE(table->generations);
    map_free(&table->of_label);
}
