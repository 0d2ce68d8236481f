#include "unpacker.h"

#include "input/core/worker.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { STEP_BYTES = 256 << 10 };

static bool make_room(Bytes *plain)
{
    VEC_RESERVE(*plain, plain->count + STEP_BYTES + CHUNK_PADDING);
    return plain->count <= (size_t)MOST_UNPACKED_MIB << 20;
}

static bool unpack_zlib(Bytes *plain, StrView packed)
{
    z_stream stream = {.next_in = (const Bytef *)packed.start, .avail_in = (uInt)packed.length};
    if (inflateInit(&stream) != Z_OK)
        out_of_memory();
    int status = Z_OK;
    while (status == Z_OK && make_room(plain)) {
        stream.next_out = plain->items + plain->count;
        stream.avail_out = STEP_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        plain->count += STEP_BYTES - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool unpack_zstd(Unpacker *unpacker, StrView packed)
{
    Bytes *plain = &unpacker->plain;
    if (!unpacker->zstd && !(unpacker->zstd = ZSTD_createDCtx()))
        out_of_memory();
    ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {packed.start, packed.length, 0};
    while (make_room(plain)) {
        ZSTD_outBuffer out = {plain->items + plain->count, STEP_BYTES, 0};
        size_t status = ZSTD_decompressStream(unpacker->zstd, &out, &in);
        plain->count += out.pos;
        if (ZSTD_isError(status) || (in.pos == in.size && (status == 0 || out.pos < out.size)))
            return status == 0;
    }
    return false;
}

bool unpack_packets(Unpacker *unpacker, StrView packed, bool is_zstd)
{
    unpacker->plain.count = 0;
    bool is_whole = is_zstd ? unpack_zstd(unpacker, packed) : unpack_zlib(&unpacker->plain, packed);
    memset(unpacker->plain.items + unpacker->plain.count, 0, CHUNK_PADDING);
    return is_whole;
}

void unpacker_free(Unpacker *unpacker)
{
    VEC_FREE(unpacker->plain);
    ZSTD_freeDCtx(unpacker->zstd);
}
