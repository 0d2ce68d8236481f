/*
 * Input that cannot be read at an offset (a pipe, an archive, another encoding) is written out as a
 * plain file with no name. Every reader then sees one kind of source, and memory does not grow with it.
 */
#ifndef GPUGANTT_INPUT_UNWRAP_SPOOL_H
#define GPUGANTT_INPUT_UNWRAP_SPOOL_H

#include "async_writer.h"

#include "input/core/container.h"

struct Spool {
    Source result;
    Text pending;   /* append here, then call spool_drain() */
    uint64_t limit; /* on the result's size */
    const CaptureOptions *options;
    Error *error;
    AsyncWriter *writer; /* once the result is large; it can then only be read after spool_close() */
    bool failed;
    Damage damage;
};

/* The most that `stored` bytes may unpack to. */
uint64_t expansion_limit(uint64_t stored);

Spool spool_open(const char *name, uint64_t limit, const CaptureOptions *options, Error *error);
bool spool_drain(Spool *spool); /* false once the spool has failed */
bool spool_close(Spool *spool); /* on success, the caller owns `result` */

bool spool_allows(Spool *spool, uint64_t size);    /* fails it when that is over its limit */
void spool_pour(Spool *spool, ByteStream *stream); /* all that is left */
void *spool_room(Spool *spool, size_t bytes); /* at the end of `pending`, which the caller then lengthens */

/* The input's next bytes, as many as is convenient. Empty at its end. */
StrView spool_next_input(Reader *input);

#endif
