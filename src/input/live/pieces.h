/* Runs of a few pages, which the kept stretch shares with its copies, and a file made of them. */
#ifndef GPUGANTT_INPUT_LIVE_PIECES_H
#define GPUGANTT_INPUT_LIVE_PIECES_H

#include "gpugantt/input/source.h"

#include <zstd.h>

/* Small enough to unpack for one page, and large enough to pack well. */
enum { PIECE_BYTES = 64 << 10 };

/* It never changes, so any thread may read it. */
typedef struct {
    atomic_uint users;
    size_t size, stored_size; /* they differ when it is packed */
    char stored[];
} Piece;

typedef VEC(Piece *) Pieces;

Piece *piece_new(const Text *bytes);
Piece *piece_share(Piece *piece);
void piece_release(Piece *piece);
/* Releases it, for one with the same bytes in less room. */
Piece *piece_pack(Piece *piece, ZSTD_CCtx *packer, Text *room);

Source source_of_pieces(Pieces pieces, const char *name); /* takes them */

#endif
