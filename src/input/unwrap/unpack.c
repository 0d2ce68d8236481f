/* Decompressing whole files: gzip, zstd and zlib, bare or behind atrace's line. */
#include "spool.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WRAPPER = MAX_WBITS + 16 };

#define GZIP_MAGIC "\x1f\x8b"

typedef struct {
    ByteStream base;
    Reader input;
    z_stream stream;
    bool is_gzip, has_ended;
} Inflater;

static bool next_bytes_are(Reader *input, const char *magic)
{
    size_t length = strlen(magic);
    const uint8_t *bytes = reader_take(input, length);
    if (bytes)
        input->offset -= length;
    return bytes && memcmp(bytes, magic, length) == 0;
}

/* A gzip file may have several members, one after the other. */
static void end_member(Inflater *inflater, int status)
{
    Reader *input = &inflater->input;
    input->offset -= inflater->stream.avail_in;
    inflater->stream.avail_in = 0;
    if (status != Z_STREAM_END)
        inflater->base.damage =
            (Damage){status == Z_BUF_ERROR ? "is truncated" : "is damaged", input->offset};
    inflater->has_ended = status != Z_STREAM_END || !inflater->is_gzip || !next_bytes_are(input, GZIP_MAGIC);
    inflateReset(&inflater->stream);
}

static size_t draw_inflated(ByteStream *base, void *room)
{
    Inflater *inflater = (Inflater *)base;
    z_stream *stream = &inflater->stream;
    stream->next_out = room;
    stream->avail_out = STREAM_READ_BYTES;
    while (stream->avail_out == STREAM_READ_BYTES && !inflater->has_ended) {
        if (stream->avail_in == 0) {
            StrView bytes = spool_next_input(&inflater->input);
            stream->next_in = (const Bytef *)bytes.start;
            stream->avail_in = (uInt)bytes.length;
        }
        int status = inflate(stream, Z_NO_FLUSH);
        if (status != Z_OK)
            end_member(inflater, status);
    }
    return STREAM_READ_BYTES - stream->avail_out;
}

static void close_inflater(ByteStream *base)
{
    Inflater *inflater = (Inflater *)base;
    inflateEnd(&inflater->stream);
    reader_free(&inflater->input);
    free(inflater);
}

static ByteStream *deflated_stream(const Source *source, uint64_t offset, int window_bits)
{
    Inflater *inflater = allocate(1, sizeof *inflater);
    *inflater = (Inflater){.base = {.draw = draw_inflated, .close = close_inflater},
                           .input = reader_at(source, offset),
                           .is_gzip = window_bits == GZIP_WRAPPER};
    if (inflateInit2(&inflater->stream, window_bits) != Z_OK)
        out_of_memory();
    return &inflater->base;
}

static bool is_gzip(StrView head)
{
    return str_starts_with(head, GZIP_MAGIC);
}

static ByteStream *gzip_stream(const Source *source)
{
    return deflated_stream(source, 0, GZIP_WRAPPER);
}

const Container gzip_container = {.name = "gzip", .recognises = is_gzip, .open_stream = gzip_stream};

/* Its two-byte header is too weak a magic number, so its start must inflate too. hitrace -z writes these. */
static bool is_zlib(StrView head)
{
    enum { PROBE_BYTES = 256 };
    uint8_t room[PROBE_BYTES];
    uLongf length = sizeof room;
    return uncompress(room, &length, (const Bytef *)head.start, head.length) == Z_OK || length == sizeof room;
}

static ByteStream *zlib_stream(const Source *source)
{
    return deflated_stream(source, 0, MAX_WBITS);
}

const Container zlib_container = {.name = "zlib", .recognises = is_zlib, .open_stream = zlib_stream};

/* An old adb puts one or two carriage returns before every line feed, in binary data too. */
static void remove_returns(Spool *spool, Reader *input, size_t returns)
{
    int held = 0;
    for (StrView bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length;)
        for (size_t at = 0; at < bytes.length; at++) {
            char c = bytes.start[at];
            if (c == '\r' && held < (int)returns) {
                held++;
                continue;
            }
            if (c != '\r') {
                text_repeat(&spool->pending, "\r", c == '\n' ? 0 : held);
                held = 0;
            }
            text_add_char(&spool->pending, c);
        }
    text_repeat(&spool->pending, "\r", held);
}

/* `atrace -z` writes a zlib stream after a line that says "TRACE:". Returns where it starts, or 0. */
static size_t find_atrace_stream(StrView head, size_t *returns)
{
    const char *mark = str_find(head, "TRACE:");
    if (!mark)
        return 0;
    size_t at = (size_t)(mark - head.start) + strlen("TRACE:");
    for (*returns = 0; at < head.length && head.start[at] == '\r'; at++)
        ++*returns;
    bool starts_stream = has_magic(head, at, "\nx", 2) && at + 2 < head.length &&
                         load_number((const uint8_t *)head.start + at + 1, 2, true) % 31 == 0;
    return starts_stream ? at + 1 : 0;
}

static bool is_atrace(StrView head)
{
    size_t returns;
    return find_atrace_stream(head, &returns) != 0;
}

static void unwrap_atrace(Spool *spool, Reader *input, StrView head)
{
    size_t returns = 0;
    size_t offset = find_atrace_stream(head, &returns);
    if (returns) {
        remove_returns(spool, input, MIN(returns, 2));
        return;
    }
    ByteStream *base = deflated_stream(input->source, offset, MAX_WBITS);
    spool_pour(spool, base);
    /* Android's System Tracing appends the output of ps. */
    Reader *rest = &((Inflater *)base)->input;
    if (!base->damage.cause && next_bytes_are(rest, "USER "))
        for (StrView bytes; spool_drain(spool) && (bytes = spool_next_input(rest)).length;)
            text_append(&spool->pending, bytes.start, bytes.length);
    base->close(base);
}

const Container atrace_container = {.name = "atrace", .recognises = is_atrace, .unwrap = unwrap_atrace};

static bool is_zstd(StrView head)
{
    return has_magic(head, 0, "\x28\xb5\x2f\xfd", 4) || has_magic(head, 1, "\x2a\x4d\x18", 3);
}

typedef struct {
    ByteStream base;
    Reader input;
    ZSTD_DStream *stream;
    ZSTD_inBuffer in;
    bool in_frame, has_ended;
} ZstdStream;

static size_t draw_zstd(ByteStream *base, void *room)
{
    ZstdStream *zstd = (ZstdStream *)base;
    ZSTD_inBuffer *in = &zstd->in;
    ZSTD_outBuffer out = {room, STREAM_READ_BYTES, 0};
    while (out.pos == 0 && !zstd->has_ended) {
        if (in->pos == in->size) {
            StrView bytes = spool_next_input(&zstd->input);
            *in = (ZSTD_inBuffer){bytes.start, bytes.length, 0};
        }
        size_t status = ZSTD_decompressStream(zstd->stream, &out, in);
        zstd->has_ended = ZSTD_isError(status) || (in->size == 0 && out.pos == 0);
        if (ZSTD_isError(status))
            base->damage = (Damage){"is damaged", zstd->input.offset - (in->size - in->pos)};
        else if (zstd->has_ended && zstd->in_frame)
            base->damage = (Damage){"is truncated", zstd->input.offset};
        zstd->in_frame = status != 0;
    }
    return out.pos;
}

static void close_zstd(ByteStream *base)
{
    ZstdStream *zstd = (ZstdStream *)base;
    ZSTD_freeDStream(zstd->stream);
    reader_free(&zstd->input);
    free(zstd);
}

static ByteStream *zstd_stream(const Source *source)
{
    ZstdStream *zstd = allocate(1, sizeof *zstd);
    *zstd = (ZstdStream){.base = {.draw = draw_zstd, .close = close_zstd},
                         .input = reader_at(source, 0),
                         .stream = ZSTD_createDStream()};
    if (!zstd->stream)
        out_of_memory();
    return &zstd->base;
}

const Container zstd_container = {.name = "zstd", .recognises = is_zstd, .open_stream = zstd_stream};
