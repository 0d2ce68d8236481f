#include "parts.h"

#include "gpugantt/base/sort.h"

/* A chunk with no page starts is its own only page. */
static ChunkPart part_of(const Capture *capture, uint32_t index, Interval wanted)
{
    const Chunk *chunk = &capture->chunks.items[index];
    const PageStarts pages = {chunk->page_count ? capture->page_starts.items + chunk->first_page : NULL,
                              chunk->page_count, 0};
    size_t first = VEC_COUNT_BELOW(pages, wanted.begin);
    size_t end = VEC_COUNT_BELOW(pages, wanted.end);
    PageStart from = first ? pages.items[first - 1] : (PageStart){chunk->range.begin, 0, 0};
    ChunkPart part = {*chunk, index, wanted};
    if (end < pages.count) {
        part.place.size = pages.items[end].offset;
        part.place.events = pages.items[end].events;
        part.place.range.end = pages.items[end].after;
    }
    part.place.offset += from.offset;
    part.place.size -= from.offset;
    part.place.events -= from.events;
    part.place.range.begin = MAX(from.after, wanted.begin);
    return part;
}

static void add_parts(const Capture *capture, uint32_t index, const Coverage *stretches, ChunkParts *parts)
{
    const Chunk *chunk = &capture->chunks.items[index];
    size_t before = parts->count;
    for (size_t i = coverage_first_after(stretches, chunk->range.begin);
         i < stretches->count && stretches->items[i].begin <= chunk->range.end; i++) {
        ChunkPart part = part_of(capture, index, coverage_stretch(stretches, i));
        ChunkPart *last = parts->count > before ? &VEC_LAST(*parts) : NULL;
        if (last && last->place.offset + last->place.size > part.place.offset)
            *last = part_of(capture, index, interval_hull(last->wanted, part.wanted));
        else
            VEC_PUSH(*parts, part);
    }
}

ChunkParts chunk_parts(const Capture *capture, const Coverage *stretches)
{
    ChunkParts found = {0};
    for (uint32_t i = 0; i < capture->chunks.count; i++)
        if (range_has_events(capture->chunks.items[i].range))
            add_parts(capture, i, stretches, &found);
    KeyedVec order = {0};
    for (uint32_t i = 0; i < found.count; i++)
        VEC_PUSH(order, (Keyed){found.items[i].place.range.begin, i});
    sort_keyed(order.items, order.count);
    ChunkParts parts = {0};
    VEC_EACH(const Keyed, entry, order)
        VEC_PUSH(parts, found.items[entry->index]);
    VEC_FREE(order);
    VEC_FREE(found);
    return parts;
}
