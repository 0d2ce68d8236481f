/*
 * Compressed data. One CPU's is
 *   u32 count | count x (u32 stored size | u32 size | a block of whole pages)
 */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_BLOCKS_H
#define GPUGANTT_INPUT_FORMATS_DAT_BLOCKS_H

#include "dat.h"

enum { MAX_BLOCK_BYTES = 64 << 20, BLOCK_COUNT_BYTES = 4, BLOCK_HEADER_BYTES = 8 };

typedef struct {
    uint64_t offset, end; /* in the source, with its header */
    uint64_t size;        /* once unpacked */
} PackedBlock;

/* Leaves the block's `size` bytes in the worker's `plain`, with padding. */
bool block_unpack(const DatFile *dat, Worker *worker, const uint8_t *stored, size_t stored_size, size_t size);
/* False when its header is damaged, or it runs past `limit`. */
bool block_at(const DatFile *dat, uint64_t offset, uint64_t limit, PackedBlock *block);
/* The stream's first block at or after `offset`, known by its looks and its successor's. */
bool block_find(const Stream *stream, uint64_t offset, Bytes *room, PackedBlock *block);

typedef struct {
    uint64_t end;            /* of the last one that is whole */
    uint64_t unpacked_bytes; /* roughly */
    bool whole;
} BlockRun;

/* Follows the blocks whose count stands at `offset`, one by one. */
BlockRun blocks_walk(const DatFile *dat, uint64_t offset);
/* The same, but skips to the last few where the stream's `end`, from the header, proves right. */
BlockRun blocks_measure(const Stream *stream);

#endif
