/* Decompressing whole files: gzip, zlib, zstd and zip. */
#include "spool.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { OUTPUT_BYTES = 128 << 10, RAW_DEFLATE = -MAX_WBITS, GZIP_WRAPPER = MAX_WBITS + 16 };

static void mark_damage(Spool *spool, const Reader *input, const char *cause)
{
    spool->damage = cause;
    spool->damage_offset = input->offset;
}

static void *output_room(Spool *spool)
{
    VEC_RESERVE(spool->pending, spool->pending.count + OUTPUT_BYTES);
    return spool->pending.items + spool->pending.count;
}

/* Leaves the input just after the stream. Returns the CRC-32 of a raw stream's output. */
static uint32_t inflate_stream(Spool *spool, Reader *input, int window_bits)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, window_bits) != Z_OK)
        out_of_memory();
    uLong crc = 0;
    for (int status = Z_OK; status != Z_STREAM_END && !spool->damage && spool_drain(spool);) {
        if (stream.avail_in == 0) {
            Span bytes = spool_next_input(input);
            stream.next_in = (const Bytef *)bytes.start;
            stream.avail_in = (uInt)bytes.length;
        }
        Bytef *output = output_room(spool);
        stream.next_out = output;
        stream.avail_out = OUTPUT_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        spool->pending.count += OUTPUT_BYTES - stream.avail_out;
        if (window_bits == RAW_DEFLATE)
            crc = crc32(crc, output, OUTPUT_BYTES - stream.avail_out);
        if (status != Z_OK)
            input->offset -= stream.avail_in;
        if (status != Z_OK && status != Z_STREAM_END)
            mark_damage(spool, input, status == Z_BUF_ERROR ? "is cut short" : "is damaged");
    }
    inflateEnd(&stream);
    return (uint32_t)crc;
}

static bool next_bytes_are(Reader *input, const char *magic)
{
    size_t length = strlen(magic);
    const uint8_t *bytes = reader_take(input, length);
    if (bytes)
        input->offset -= length;
    return bytes && memcmp(bytes, magic, length) == 0;
}

void spool_gzip(Spool *spool, Reader *input)
{
    do
        inflate_stream(spool, input, GZIP_WRAPPER);
    while (!spool->damage && !spool->failed && next_bytes_are(input, "\x1f\x8b"));
}

void spool_zlib(Spool *spool, Reader *input)
{
    inflate_stream(spool, input, MAX_WBITS);
}

void spool_zstd(Spool *spool, Reader *input)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (!stream)
        out_of_memory();
    ZSTD_inBuffer in = {"", 0, 0};
    bool in_frame = false;
    while (spool_drain(spool)) {
        if (in.pos == in.size) {
            Span bytes = spool_next_input(input);
            in = (ZSTD_inBuffer){bytes.start, bytes.length, 0};
        }
        ZSTD_outBuffer out = {output_room(spool), OUTPUT_BYTES, 0};
        size_t status = ZSTD_decompressStream(stream, &out, &in);
        spool->pending.count += out.pos;
        if (ZSTD_isError(status)) {
            input->offset -= in.size - in.pos;
            mark_damage(spool, input, "is damaged");
            break;
        }
        if (in.size == 0 && out.pos == 0) {
            if (in_frame)
                mark_damage(spool, input, "is cut short");
            break;
        }
        in_frame = status != 0;
    }
    ZSTD_freeDStream(stream);
}

/* Members are found by their local headers, not the directory at the end, so a cut archive still opens. */
bool zip_find_member(Reader *input)
{
    enum { LONGEST_DATA_DESCRIPTOR = 24 };
    for (int skipped = 0; skipped <= LONGEST_DATA_DESCRIPTOR && !input->failed; skipped++) {
        if (next_bytes_are(input, "PK\3\4"))
            return true;
        reader_skip(input, 1);
    }
    return false;
}

static uint64_t zip64_size(Reader *input, uint64_t extra_end, uint64_t size)
{
    enum { ZIP64_FIELD = 1 };
    while (size == UINT32_MAX && input->offset + 4 <= extra_end && !input->failed) {
        uint64_t id = reader_number(input, 2);
        uint64_t length = reader_number(input, 2);
        if (id == ZIP64_FIELD)
            return reader_number(input, 8);
        reader_skip(input, length);
    }
    return size;
}

static uint32_t copy_stored(Spool *spool, Reader *input, uint64_t size)
{
    uint64_t end = input->end;
    uLong crc = 0;
    bool cut = input->offset > end || size > end - input->offset;
    input->end = cut ? end : input->offset + size;
    for (Span bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length;) {
        text_append(&spool->pending, bytes.start, bytes.length);
        crc = crc32(crc, (const Bytef *)bytes.start, (uInt)bytes.length);
    }
    input->end = end;
    if (cut)
        mark_damage(spool, input, "is cut short");
    return (uint32_t)crc;
}

void spool_zip_member(Spool *spool, Reader *input, char *name, size_t capacity)
{
    enum { ENCRYPTED = 1, SIZES_FOLLOW_DATA = 8, STORED = 0, DEFLATED = 8, DESCRIPTOR_MAGIC = 0x08074b50 };
    reader_skip(input, 6);
    uint64_t flags = reader_number(input, 2);
    uint64_t method = reader_number(input, 2);
    reader_skip(input, 4);
    uint64_t expected_crc = reader_number(input, 4);
    reader_skip(input, 4);
    uint64_t size = reader_number(input, 4);
    size_t name_length = (size_t)reader_number(input, 2);
    uint64_t extra_length = reader_number(input, 2);
    const uint8_t *stored_name = reader_take(input, name_length);
    name_length = stored_name ? MIN(name_length, capacity - 1) : 0;
    if (stored_name)
        memcpy(name, stored_name, name_length);
    name[name_length] = '\0';
    uint64_t data = input->offset + extra_length;
    size = zip64_size(input, data, size);
    input->offset = data;

    bool unsized = method == STORED && flags & SIZES_FOLLOW_DATA && size == 0 && name_length &&
                   name[name_length - 1] != '/';
    if (flags & ENCRYPTED || (method != STORED && method != DEFLATED) || unsized) {
        spool->failed = true;
        error_set(spool->error,
                  "%s: member %s is encrypted or packed in an unusual way; run unzip on it first",
                  spool->result.name, name);
        return;
    }
    uint32_t crc =
        method == STORED ? copy_stored(spool, input, size) : inflate_stream(spool, input, RAW_DEFLATE);
    if (flags & SIZES_FOLLOW_DATA && (expected_crc = reader_number(input, 4)) == DESCRIPTOR_MAGIC)
        expected_crc = reader_number(input, 4);
    if (!spool->damage && crc != expected_crc)
        mark_damage(spool, input, "fails its checksum");
}
