#include "pieces.h"

#include "gpugantt/base/sort.h"

/* Without its entropy coder, zstd is twice as fast, and still leaves a fraction of these bytes. */
enum { PACKING_LEVEL = -5 };

Piece *piece_new(const Text *bytes)
{
    Piece *piece = reallocate(NULL, sizeof *piece + bytes->count, 1);
    atomic_init(&piece->users, 1);
    piece->size = piece->stored_size = bytes->count;
    memcpy(piece->stored, bytes->items, bytes->count);
    return piece;
}

Piece *piece_share(Piece *piece)
{
    piece->users++;
    return piece;
}

void piece_release(Piece *piece)
{
    if (--piece->users == 0)
        free(piece);
}

Piece *piece_pack(Piece *piece, ZSTD_CCtx *packer, Text *room)
{
    VEC_RESERVE(*room, piece->size);
    size_t size =
        ZSTD_compressCCtx(packer, room->items, piece->size - 1, piece->stored, piece->size, PACKING_LEVEL);
    if (ZSTD_isError(size))
        return piece;
    room->count = size;
    Piece *packed = piece_new(room);
    packed->size = piece->size;
    piece_release(piece);
    return packed;
}

typedef struct {
    HeldBytes held;
    Pieces pieces;
    Int64Vec ends; /* of each, in the file */
} Joined;

static void read_piece(const Piece *piece, size_t offset, char *buffer, size_t length)
{
    if (piece->stored_size == piece->size) {
        memcpy(buffer, piece->stored + offset, length);
        return;
    }
    char *whole = length == piece->size ? buffer : reallocate(NULL, piece->size, 1);
    /* We packed it ourselves, so nothing else can go wrong. */
    if (ZSTD_decompress(whole, piece->size, piece->stored, piece->stored_size) != piece->size)
        out_of_memory();
    if (whole != buffer) {
        memcpy(buffer, whole + offset, length);
        free(whole);
    }
}

static size_t read_joined(HeldBytes *held, uint64_t offset, void *buffer, size_t length)
{
    const Joined *joined = (const Joined *)held;
    for (size_t done = 0, i = VEC_COUNT_BELOW(joined->ends, (int64_t)offset + 1); done < length; i++) {
        const Piece *piece = joined->pieces.items[i];
        size_t left = (size_t)((uint64_t)joined->ends.items[i] - offset - done);
        size_t taken = MIN(left, length - done);
        read_piece(piece, piece->size - left, (char *)buffer + done, taken);
        done += taken;
    }
    return length;
}

static void free_joined(HeldBytes *held)
{
    Joined *joined = (Joined *)held;
    VEC_EACH(Piece *, piece, joined->pieces)
        piece_release(*piece);
    VEC_FREE(joined->pieces);
    VEC_FREE(joined->ends);
    free(joined);
}

Source source_of_pieces(Pieces pieces, const char *name)
{
    Joined *joined = allocate(1, sizeof *joined);
    *joined = (Joined){.held = {read_joined, free_joined, 1}, .pieces = pieces};
    uint64_t size = 0;
    VEC_EACH(Piece *, piece, pieces) {
        size += (*piece)->size;
        VEC_PUSH(joined->ends, (int64_t)size);
    }
    return (Source){.fd = -1, .size = size, .name = name, .held = &joined->held};
}
