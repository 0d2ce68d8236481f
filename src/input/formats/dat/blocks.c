#include "blocks.h"

#include <zlib.h>
#include <zstd.h>

enum { MAGIC_BYTES = 4, SEARCH_PIECE_BYTES = 8 << 10, MOST_SEARCHED_BYTES = 4 << 20, TAIL_BYTES = 256 << 10 };

bool block_unpack(const DatFile *dat, Worker *worker, const uint8_t *stored, size_t stored_size, size_t size)
{
    VEC_RESERVE(worker->plain, size + CHUNK_PADDING);
    uint8_t *plain = worker->plain.items;
    memset(plain + size, 0, CHUNK_PADDING);
    bool whole;
    if (dat->compression == COMPRESSION_ZLIB) {
        uLongf got = size;
        whole = uncompress(plain, &got, stored, stored_size) == Z_OK && got == size;
    } else {
        if (!worker->zstd && !(worker->zstd = ZSTD_createDCtx()))
            out_of_memory();
        whole = ZSTD_decompressDCtx(worker->zstd, plain, size, stored, stored_size) == size;
    }
    worker->plain.count = whole ? size : 0;
    return whole;
}

static bool parse_header(const DatFile *dat, const uint8_t *header, uint64_t offset, uint64_t limit,
                         PackedBlock *block)
{
    uint64_t stored_size = load_number(header, 4, dat->formats.layout.big_endian);
    *block = (PackedBlock){offset, offset + BLOCK_HEADER_BYTES + stored_size,
                           load_number(header + 4, 4, dat->formats.layout.big_endian)};
    return stored_size > 0 && stored_size <= MAX_BLOCK_BYTES && block->size <= MAX_BLOCK_BYTES &&
           block->end <= limit;
}

bool block_at(const DatFile *dat, uint64_t offset, uint64_t limit, PackedBlock *block)
{
    uint8_t header[BLOCK_HEADER_BYTES];
    return source_read(dat->source, offset, header, sizeof header) == sizeof header &&
           parse_header(dat, header, offset, limit, block);
}

static bool looks_like_block(const Stream *stream, const uint8_t *bytes, uint64_t offset, PackedBlock *block)
{
    const DatCpu *cpu = stream->state;
    const uint8_t *data = bytes + BLOCK_HEADER_BYTES;
    bool has_signature = cpu->dat->compression == COMPRESSION_ZSTD
                             ? load_number(data, 4, false) == ZSTD_MAGICNUMBER
                             : (data[0] & 0x0f) == Z_DEFLATED && load_number(data, 2, true) % 31 == 0;
    return has_signature && parse_header(cpu->dat, bytes, offset, stream->end, block) && block->size > 0 &&
           block->size % cpu->page_size == 0;
}

static bool has_successor(const Stream *stream, const PackedBlock *block)
{
    uint8_t bytes[BLOCK_HEADER_BYTES + MAGIC_BYTES];
    PackedBlock next;
    return block->end == stream->end ||
           (source_read(stream->buffer->source, block->end, bytes, sizeof bytes) == sizeof bytes &&
            looks_like_block(stream, bytes, block->end, &next));
}

bool block_find(const Stream *stream, uint64_t offset, Bytes *room, PackedBlock *block)
{
    const size_t examined = BLOCK_HEADER_BYTES + MAGIC_BYTES;
    uint64_t limit = MIN(stream->end, offset + MOST_SEARCHED_BYTES);
    for (; offset < limit; offset += SEARCH_PIECE_BYTES) {
        StrView piece = read_padded(stream->buffer->source, offset, SEARCH_PIECE_BYTES + examined - 1, room);
        for (size_t at = 0; at + examined <= piece.length; at++)
            if (looks_like_block(stream, (const uint8_t *)piece.start + at, offset + at, block) &&
                has_successor(stream, block))
                return true;
    }
    return false;
}

static uint64_t block_count(const DatFile *dat, uint64_t offset)
{
    uint8_t count[BLOCK_COUNT_BYTES];
    bool there = source_read(dat->source, offset, count, sizeof count) == sizeof count;
    return there ? load_number(count, sizeof count, dat->formats.layout.big_endian) : 1;
}

BlockRun blocks_walk(const DatFile *dat, uint64_t offset)
{
    BlockRun run = {.end = offset + BLOCK_COUNT_BYTES};
    uint64_t count = block_count(dat, offset);
    for (PackedBlock block; count > 0 && block_at(dat, run.end, dat->source->size, &block); count--) {
        run.end = block.end;
        run.unpacked_bytes += block.size;
    }
    run.whole = count == 0;
    return run;
}

BlockRun blocks_measure(const Stream *stream)
{
    const DatFile *dat = ((const DatCpu *)stream->state)->dat;
    uint64_t counted_at = stream->begin - BLOCK_COUNT_BYTES;
    Bytes room = {0};
    PackedBlock block;
    bool found = stream->end - stream->begin > TAIL_BYTES &&
                 block_find(stream, stream->end - TAIL_BYTES, &room, &block);
    VEC_FREE(room);
    if (!found)
        return blocks_walk(dat, counted_at);
    BlockRun run = {stream->end, block_count(dat, counted_at) * block.size, true};
    while (found && block.end < stream->end)
        found = block_at(dat, block.end, stream->end, &block);
    return found ? run : blocks_walk(dat, counted_at);
}
