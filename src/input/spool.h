/*
 * Input that cannot be read at an offset (a pipe, an archive, another encoding) is first written out as a
 * plain file with no name. Every reader then sees one kind of source, and memory does not grow with it.
 */
#ifndef GPUGANTT_INPUT_SPOOL_H
#define GPUGANTT_INPUT_SPOOL_H

#include "gpugantt/capture.h"

typedef struct {
    Source result;
    Text pending;   /* append here, then call spool_drain() */
    uint64_t limit; /* on the result's size */
    const CaptureOptions *options;
    Error *error;
    bool failed;
    const char *damage; /* why the input ended early; what came before it is kept */
    uint64_t damage_offset;
} Spool;

/* The most that `stored` bytes may unpack to. */
uint64_t expansion_limit(uint64_t stored);

Spool spool_open(const char *name, uint64_t limit, const CaptureOptions *options, Error *error);
bool spool_drain(Spool *spool); /* false once the spool has failed */
bool spool_close(Spool *spool); /* on success, the caller owns `result` */

/* Each of these writes one conversion of its input to the spool. */
void spool_pipe(Spool *spool, int fd);
void spool_gzip(Spool *spool, Reader *input);
void spool_zlib(Spool *spool, Reader *input);
void spool_zstd(Spool *spool, Reader *input);
void spool_zip_member(Spool *spool, Reader *input, char *name, size_t capacity);
void spool_utf16(Spool *spool, Reader *input);
void spool_lone_returns(Spool *spool, Reader *input);
void spool_without_returns(Spool *spool, Reader *input, size_t returns);
void spool_html(Spool *spool, Reader *input);

/* Moves to the next member of a zip archive. False when there is none. */
bool zip_find_member(Reader *input);

/* The input's next bytes, as many as is convenient. Empty at its end. */
Span spool_next_input(Reader *input);

#endif
