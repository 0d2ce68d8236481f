#include "analysis/indexes.h"
#include "gpugantt/base/sort.h"

enum { RUN_SLICES = 32 };

void slice_index_free(SliceIndexes *slice_index)
{
    VEC_EACH(SliceIndex, index, *slice_index)
        for (Weight weight = 0; weight < WEIGHT_COUNT; weight++)
            VEC_FREE(index->heaviest[weight]);
    VEC_FREE(*slice_index);
}

typedef struct {
    Analysis *analysis;
    const Block *block;
    Interval when;
    SliceRange range;
    Nanos *heaviest;
    SliceSearch *search;
} Walk;

typedef struct {
    size_t number;      /* its children are at twice that, and one more */
    size_t first, size; /* in slices */
} Node;

static Node child_of(Node node, size_t which)
{
    return (Node){2 * node.number + which, node.first + which * node.size / 2, node.size / 2};
}

static Nanos weight_of(const Walk *walk, Slice slice)
{
    return walk->search->weight == WEIGHT_LENGTH ? slice.end - slice.begin
                                                 : abnormal_cost(walk->analysis, slice.job);
}

/* Only for a node whose slices all exist. */
static Nanos heaviest_in(const Walk *walk, Node node)
{
    Nanos *heaviest = &walk->heaviest[node.number];
    if (known(*heaviest))
        return *heaviest;
    for (size_t i = 0; i < (node.size > RUN_SLICES ? 2 : RUN_SLICES); i++) {
        Nanos weight = node.size > RUN_SLICES
                           ? heaviest_in(walk, child_of(node, i))
                           : weight_of(walk, block_slice(walk->analysis->trace, walk->block, node.first + i));
        *heaviest = MAX(*heaviest, weight);
    }
    return *heaviest;
}

static void try_slices(const Walk *walk, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const Slice slice = block_slice(walk->analysis->trace, walk->block, i);
        Nanos weight = weight_of(walk, slice);
        weight =
            MIN(weight, interval_length(interval_overlap(walk->when, (Interval){slice.begin, slice.end})));
        if (weight > walk->search->floor)
            walk->search->found(walk->search, &slice, weight);
    }
}

static void visit(const Walk *walk, Node node)
{
    size_t first = MAX(node.first, walk->range.first);
    size_t end = MIN(node.first + node.size, walk->range.end);
    bool inside = first + node.size == end;
    if (first >= end || (inside && heaviest_in(walk, node) <= walk->search->floor))
        return;
    if (node.size <= RUN_SLICES) {
        try_slices(walk, first, end);
        return;
    }
    size_t heavier = inside && heaviest_in(walk, child_of(node, 1)) > heaviest_in(walk, child_of(node, 0));
    visit(walk, child_of(node, heavier));
    visit(walk, child_of(node, 1 - heavier));
}

void search_slices(Analysis *analysis, uint32_t block, Interval when, SliceSearch *search)
{
    Walk walk = {analysis, &analysis->trace->blocks.items[block],
                 when,     slices_around(analysis->trace, block, when),
                 NULL,     search};
    if (walk.range.end - walk.range.first <= RUN_SLICES) {
        try_slices(&walk, walk.range.first, walk.range.end);
        return;
    }
    VEC_COVER(analysis->indexes->slices, analysis->trace->blocks.count);
    SliceIndex *index = &analysis->indexes->slices.items[block];
    size_t leaves = 1;
    while (leaves * RUN_SLICES < walk.block->slices.count)
        leaves *= 2;
    Int64Vec *heaviest = &index->heaviest[search->weight];
    VEC_RESERVE(*heaviest, 2 * leaves);
    while (heaviest->count < 2 * leaves)
        VEC_PUSH(*heaviest, UNKNOWN);
    walk.heaviest = heaviest->items;
    visit(&walk, (Node){1, 0, leaves * RUN_SLICES});
}
