/*
 * How a file is divided for the threads and the merge.
 *
 *   file -> buffers -> streams -> chunks --(any thread)--> batches --(merge)--> records in time order
 *
 * A buffer is one ftrace instance, or a text file. A stream is a run of chunks that should be in time
 * order: one CPU's pages, or a text file's lines. A chunk can be decoded with no knowledge of any other.
 */
#ifndef GPUGANTT_INPUT_CORE_STREAM_H
#define GPUGANTT_INPUT_CORE_STREAM_H

#include "facts.h"

enum { CHUNK_BYTES = 256 << 10, MAX_STREAMS = 1 << 15 };

typedef struct Container Container;

/* What the recorder says about one CPU. */
typedef struct {
    bool known;
    uint64_t overwritten, refused, read;
} CpuClaim;

/* What holds for all of a buffer, whichever stretch is read. */
typedef struct {
    Interval range;
    Nanos last_end; /* where its events have durations: the latest; else UNKNOWN */
    bool has_job_events;
    bool never_wrapped;  /* its header says so */
    bool has_all_losses; /* every chunk was read once, and `losses` are theirs */
    Losses losses;
} Overview;

typedef struct {
    const Source *source;
    const char *name; /* of the instance; "" for the top one */
    bool is_text;
    VEC(CpuClaim) claims;
    Overview overview;
    Facts facts;   /* of the last read; its `cpus` are indexed by CPU */
    Losses losses; /* within the stretch, with both ends, once the read is described */
} Buffer;

/* From its first event to its last, or to the end of one that lasts longer. */
static inline Interval buffer_extent(const Buffer *buffer)
{
    Interval range = buffer->overview.range;
    return (Interval){range.begin,
                      range_has_events(range) ? MAX(range.end, buffer->overview.last_end) : range.end};
}

/* A place within a chunk from which it can be decoded too, so that a short stretch need not cost all of it.
 */
typedef struct {
    Nanos after;     /* the time of the last event before it */
    uint32_t offset; /* from the chunk's start */
    uint32_t events; /* before it */
} PageStart;

typedef VEC(PageStart) PageStarts;

typedef struct {
    uint64_t offset, size; /* in the source */
    uint32_t stream;
    Interval range; /* known after the first read */
    uint64_t events;
    uint32_t first_page, page_count; /* among the capture's page starts */
} Chunk;

/* A place where a chunk may start, and the time of the events there. */
typedef struct {
    uint64_t offset;
    Nanos time;
} Landmark;

typedef struct {
    /* Given by the container. */
    const Container *container;
    void *state; /* the container's own */
    Buffer *buffer;
    uint32_t cpu;
    uint64_t begin, end;     /* in the source */
    uint64_t unpacked_bytes; /* roughly */
    uint64_t slack;  /* by how many bytes events may be out of order, and the stream still count as sorted */
    bool ends_early; /* the file lacks its last events */

    uint64_t start, stop; /* what the capture's stretch needs of it */
    uint64_t position;    /* of its next chunk */
    uint32_t first_chunk, chunk_count;
    VEC(Landmark) landmarks; /* those found so far */
    bool is_unsorted;        /* so no part of it can be left out */
} Stream;

#endif
