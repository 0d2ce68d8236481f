/* Bytes that can only be had from front to back: a pipe's, or what a compressed file holds. */
#ifndef GPUGANTT_INPUT_UNWRAP_BYTE_STREAM_H
#define GPUGANTT_INPUT_UNWRAP_BYTE_STREAM_H

#include "gpugantt/input/source.h"

enum { STREAM_READ_BYTES = 128 << 10 };

/* Why compressed data ended early. What came before it is kept. */
typedef struct {
    const char *cause; /* NULL when it is sound */
    uint64_t offset;
} Damage;

typedef struct ByteStream ByteStream;
struct ByteStream {
    size_t (*draw)(ByteStream *stream, void *room); /* up to STREAM_READ_BYTES, and none only at the end */
    void (*close)(ByteStream *stream);
    Damage damage;
    int fault; /* the errno of a failed read */
};

/* The source must outlive the stream. */
typedef ByteStream *ByteStreamOpener(const Source *source);

ByteStream *pipe_stream(const Source *source);

#endif
