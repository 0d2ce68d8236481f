/* Packs events into ring-buffer pages, as page.h reads them. */
#ifndef GPUGANTT_INPUT_FTRACE_PAGE_WRITER_H
#define GPUGANTT_INPUT_FTRACE_PAGE_WRITER_H

#include "page.h"

typedef struct {
    bool big_endian;
    uint32_t long_bytes, page_size;
    Text *out;      /* gets each page once it is full; NULL only counts them */
    uint64_t pages; /* so far */

    Text entries;
    bool is_open;
    uint64_t first_time, last_time;
    int64_t missed;
} PageWriter;

/* Each is 0, a count, or UNKNOWN. */
static inline int64_t both_losses(int64_t a, int64_t b)
{
    return known(a) && known(b) ? saturating_add(a, b) : UNKNOWN;
}

/* `missed` events were lost before it: 0, a count, or UNKNOWN. False when it fits in no page. */
bool page_add_event(PageWriter *writer, uint64_t time, StrView event, int64_t missed);
/* Ends the last page, and marks what was lost after its events. */
void page_writer_finish(PageWriter *writer, int64_t missed);
/* tracefs's events/header_page and events/header_event, for such pages. */
void page_describe_header(Text *out, uint32_t long_bytes, uint32_t page_size);
void page_describe_entry(Text *out);

#endif
