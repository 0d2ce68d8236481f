/* Where live events come from: ring-buffer pages, in one stream for each CPU of each buffer. */
#ifndef GPUGANTT_INPUT_LIVE_FEED_H
#define GPUGANTT_INPUT_LIVE_FEED_H

#include "input/formats/dat/writer.h"
#include "input/ftrace/clock.h"
#include "input/ftrace/page.h"

#include "gpugantt/input/live_buffer.h"

typedef struct {
    uint32_t buffer, cpu; /* the first is a place in the outline */
    PageClock clock;
} FeedStream;

/* No two of these are called at once. */
typedef struct {
    Nanos (*now)(Feed *feed);                      /* on the events' clock */
    void (*begin_round)(Feed *feed, bool is_last); /* of reading all streams. May be NULL. */
    /* False when the stream has no page yet. A page lasts until the stream's next. */
    bool (*next_page)(Feed *feed, uint32_t stream, PageWalk *page);
    /* Adds the formats, the tables of names, the options and the buffers, but not their CPUs. Nothing before
     * `from` is kept. */
    void (*describe)(Feed *feed, Nanos from, DatOutline *outline);
    const char *(*next_warning)(Feed *feed); /* may be NULL */
    void (*free)(Feed *feed);
} FeedType;

struct Feed {
    const FeedType *type;
    const char *name;
    bool big_endian;
    uint32_t long_bytes, page_size;
    VEC(FeedStream) streams; /* by buffer, then by CPU */
    Interval range;          /* its end is ALL_TIME's where there is none in sight */
    Nanos patience;          /* what is read later than this is lost; 0 where a kernel sees to that */
    Error failure;           /* empty unless it cannot go on */
};

#endif
