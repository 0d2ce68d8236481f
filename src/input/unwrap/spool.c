#include "spool.h"

#include "input/core/state.h"

#include "gpugantt/base/io.h"

#include <errno.h>

enum { FLUSH_BYTES = 256 << 10, INPUT_BYTES = 64 << 10, EXPANSION_RATIO = 500, EXPANSION_FLOOR = 64 << 20 };
enum { SMALL_BYTES = 1 << 20 }; /* not worth a thread */

uint64_t expansion_limit(uint64_t stored)
{
    return EXPANSION_FLOOR + stored * EXPANSION_RATIO;
}

static void fail_writing(Spool *spool, int fault)
{
    spool->failed = true;
    error_set(spool->error, "%s: cannot write a temporary copy: %s; set TMPDIR to a directory with room",
              spool->result.name, strerror(fault));
}

Spool spool_open(const char *name, uint64_t limit, const CaptureOptions *options, Error *error)
{
    Spool spool = {.result = {.fd = open_scratch_file(NULL), .name = name},
                   .limit = limit,
                   .options = options,
                   .error = error};
    if (spool.result.fd < 0)
        fail_writing(&spool, errno);
    return spool;
}

static int write_pending(Spool *spool)
{
    if (!spool->writer && spool->result.size > SMALL_BYTES && spool->options->threads != 1)
        spool->writer = async_writer_start(spool->result.fd);
    return spool->writer ? async_writer_write(spool->writer, &spool->pending)
                         : write_all(spool->result.fd, spool->pending.items, spool->pending.count);
}

bool spool_allows(Spool *spool, uint64_t size)
{
    if (!spool->failed && size > spool->limit) {
        spool->failed = true;
        error_set(spool->error, "%s: unpacks to over %d times its size; if it is a trace, unpack it first",
                  spool->result.name, EXPANSION_RATIO);
    }
    return !spool->failed;
}

static void flush(Spool *spool)
{
    spool->result.size += spool->pending.count;
    int fault = spool_allows(spool, spool->result.size) ? write_pending(spool) : 0;
    if (fault)
        fail_writing(spool, fault);
    spool->pending.count = 0;
    spool->failed =
        spool->failed || !report_progress(spool->options, "unpacking", spool->result.size, 0, spool->error);
}

bool spool_drain(Spool *spool)
{
    if (spool->pending.count >= FLUSH_BYTES)
        flush(spool);
    return !spool->failed;
}

bool spool_close(Spool *spool)
{
    flush(spool);
    int fault = spool->writer ? async_writer_finish(spool->writer) : 0;
    if (fault && !spool->failed)
        fail_writing(spool, fault);
    VEC_FREE(spool->pending);
    if (spool->failed)
        source_close(&spool->result);
    return !spool->failed;
}

StrView spool_next_input(Reader *input)
{
    size_t length = input->offset < input->end ? (size_t)MIN(input->end - input->offset, INPUT_BYTES) : 0;
    const char *bytes = (const char *)reader_take(input, length);
    return bytes ? (StrView){bytes, length} : (StrView){"", 0};
}

void *spool_room(Spool *spool, size_t bytes)
{
    VEC_RESERVE(spool->pending, spool->pending.count + bytes);
    return spool->pending.items + spool->pending.count;
}

void spool_pour(Spool *spool, ByteStream *stream)
{
    for (size_t length = 1; length && spool_drain(spool); spool->pending.count += length)
        length = stream->draw(stream, spool_room(spool, STREAM_READ_BYTES));
    spool->damage = stream->damage;
    if (stream->fault && !spool->failed) {
        spool->failed = true;
        error_set(spool->error, "%s: cannot read: %s", spool->result.name, strerror(stream->fault));
    }
}
