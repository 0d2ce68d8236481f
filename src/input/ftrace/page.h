/*
 * Walks one page of the kernel's ring buffer. Unlike libtraceevent's kbuffer, it checks every length, and
 * it inlines into the decoder. The tests hold it to kbuffer's results.
 *
 *   page    u64 timestamp | long commit: size, and two flags for missed events | entries | [long missed]
 *   entry   u32 of a 5-bit type and a 27-bit time delta, then by type:
 *             1-28  that many words of data       29  padding, with its length in the next word
 *             0     a length, then the data       30  more bits of delta     31  an absolute time
 */
#ifndef GPUGANTT_INPUT_FTRACE_PAGE_H
#define GPUGANTT_INPUT_FTRACE_PAGE_H

#include "gpugantt/base/nanos.h"
#include "gpugantt/input/source.h"

enum { MIN_PAGE_BYTES = 256, MAX_PAGE_BYTES = 16 << 20 };
enum { ENTRY_DELTA_BITS = 27, ENTRY_TYPE_BITS = 5, ENTRY_STAMP_BITS = 59 };
enum { ENTRY_LONG_DATA = 0, ENTRY_PADDING = 29, ENTRY_EXTEND = 30, ENTRY_STAMP = 31 };

#define PAGE_MISSED (UINT64_C(1) << 31)
#define PAGE_MISSED_STORED (UINT64_C(1) << 30)

typedef struct {
    bool big_endian;
    uint32_t commit_offset, commit_size, data_offset;
} PageLayout;

typedef struct {
    const uint8_t *at, *end;
    uint64_t time;
    bool big_endian;
    bool damaged;
    int64_t missed; /* events lost before this page: 0, a count, or UNKNOWN */
} PageWalk;

/* `size` must cover the layout's header. */
static inline PageWalk page_open(const PageLayout *layout, const uint8_t *page, size_t size)
{
    uint64_t commit = load_number(page + layout->commit_offset, layout->commit_size, layout->big_endian);
    size_t used = (size_t)(commit & (PAGE_MISSED_STORED - 1));
    size_t room = size - layout->data_offset;
    PageWalk walk = {.at = page + layout->data_offset,
                     .time = load_number(page, 8, layout->big_endian),
                     .big_endian = layout->big_endian,
                     .damaged = used > room};
    walk.end = walk.at + (walk.damaged ? 0 : used);
    if (commit & PAGE_MISSED && !walk.damaged) {
        bool stored = commit & PAGE_MISSED_STORED && room - used >= layout->commit_size;
        uint64_t count = stored ? load_number(walk.end, layout->commit_size, layout->big_endian) : 0;
        walk.missed = count && count <= INT64_MAX ? (int64_t)count : UNKNOWN;
    }
    return walk;
}

/* The next event's bytes, its time then being `walk->time`. NULL at the page's end, or at damage. */
static ALWAYS_INLINE const uint8_t *page_next(PageWalk *walk, size_t *size)
{
    while (walk->end - walk->at >= 4) {
        uint32_t word = (uint32_t)load_number(walk->at, 4, walk->big_endian);
        uint32_t type = walk->big_endian ? word >> ENTRY_DELTA_BITS : word & ENTRY_STAMP;
        uint32_t delta = walk->big_endian ? word & ((1U << ENTRY_DELTA_BITS) - 1) : word >> ENTRY_TYPE_BITS;
        const uint8_t *data = walk->at + 4;
        size_t left = (size_t)(walk->end - data);
        uint64_t length = (uint64_t)type * 4;
        if (type == ENTRY_LONG_DATA || type >= ENTRY_PADDING) {
            if (type == ENTRY_PADDING && delta == 0)
                return NULL;
            if (left < 4)
                break;
            uint64_t extra = load_number(data, 4, walk->big_endian);
            if (type >= ENTRY_EXTEND) {
                uint64_t time = extra << ENTRY_DELTA_BITS | delta;
                walk->time = type == ENTRY_EXTEND
                                 ? walk->time + time
                                 : (walk->time >> ENTRY_STAMP_BITS << ENTRY_STAMP_BITS) | time;
                walk->at = data + 4;
                continue;
            }
            if (extra < 4)
                break;
            data += 4;
            left -= 4;
            length = (extra - 1) & ~UINT64_C(3); /* less its own four bytes, rounded up */
        }
        if (length > left)
            break;
        walk->time += delta;
        walk->at = data + length;
        *size = (size_t)length;
        if (type != ENTRY_PADDING)
            return data;
    }
    walk->damaged |= walk->at != walk->end;
    return NULL;
}

#endif
