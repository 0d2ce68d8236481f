/* Zip archives, through minizip. */
#include "spool.h"

#include <unzip.h>

enum { MOST_MEMBERS = 4096, PIECE_BYTES = 128 << 10, ENCRYPTED = 1, STORED = 0 };

/* minizip's file. It reads through the source, which may have no name and share its descriptor. */
typedef struct {
    const Source *source;
    uint64_t offset;
} Cursor;

static void *open_cursor(void *cursor, const void *name, int mode)
{
    (void)name, (void)mode;
    return cursor;
}

static uLong read_cursor(void *opaque, void *stream, void *bytes, uLong length)
{
    (void)opaque;
    Cursor *cursor = stream;
    size_t got = source_read(cursor->source, cursor->offset, bytes, length);
    cursor->offset += got;
    return got;
}

static ZPOS64_T tell_cursor(void *opaque, void *stream)
{
    (void)opaque;
    return ((const Cursor *)stream)->offset;
}

static long seek_cursor(void *opaque, void *stream, ZPOS64_T offset, int origin)
{
    (void)opaque;
    Cursor *cursor = stream;
    if (origin != ZLIB_FILEFUNC_SEEK_SET)
        offset += origin == ZLIB_FILEFUNC_SEEK_CUR ? cursor->offset : cursor->source->size;
    cursor->offset = offset;
    return 0;
}

static int no_fault(void *opaque, void *stream)
{
    (void)opaque, (void)stream;
    return 0;
}

static void copy_member(unzFile archive, const Cursor *cursor, Spool *spool)
{
    int got = unzOpenCurrentFile(archive) == UNZ_OK ? 1 : UNZ_BADZIPFILE;
    while (got > 0 && spool_drain(spool)) {
        got = unzReadCurrentFile(archive, spool_room(spool, PIECE_BYTES), PIECE_BYTES);
        spool->pending.count += (size_t)MAX(got, 0);
    }
    bool sums_up = unzCloseCurrentFile(archive) != UNZ_CRCERROR;
    if (got < 0 || !sums_up)
        spool->damage = (Damage){got < 0 ? "is damaged" : "fails its checksum",
                                 MIN(cursor->offset, cursor->source->size)};
}

static bool is_zip(StrView head)
{
    return has_magic(head, 0, "PK\3\4", 4);
}

static bool copy_members(unzFile archive, const Cursor *cursor, MemberSink sink, Error *error)
{
    const char *file = cursor->source->name;
    int status = unzGoToFirstFile(archive);
    for (int members = 0; status == UNZ_OK; members++) {
        char name[256] = "";
        unz_file_info64 member;
        if (members == MOST_MEMBERS)
            return FAIL(error, "%s: has over %d members; unpack the trace first", file, members);
        if (unzGetCurrentFileInfo64(archive, &member, name, sizeof name - 1, NULL, 0, NULL, 0) != UNZ_OK)
            break;
        if (member.flag & ENCRYPTED ||
            (member.compression_method != STORED && member.compression_method != Z_DEFLATED))
            return FAIL(
                error,
                "%s: member %s is encrypted or uses an unsupported compression method; run unzip on it first",
                file, name);
        copy_member(archive, cursor, sink.begin(sink.context, name));
        if (!sink.end(sink.context))
            return false;
        status = unzGoToNextFile(archive);
    }
    return status == UNZ_END_OF_LIST_OF_FILE ||
           FAIL(error,
                "%s: the zip archive's list of members is damaged; repair it with: zip -FF FILE --out NEW",
                file);
}

static bool unpack_members(const Source *source, MemberSink sink, Error *error)
{
    Cursor cursor = {source, 0};
    zlib_filefunc64_def calls = {.zopen64_file = open_cursor,
                                 .zread_file = read_cursor,
                                 .ztell64_file = tell_cursor,
                                 .zseek64_file = seek_cursor,
                                 .zclose_file = no_fault,
                                 .zerror_file = no_fault,
                                 .opaque = &cursor};
    unzFile archive = unzOpen2_64(source->name, &calls);
    if (!archive)
        return FAIL(error,
                    "%s: a zip archive that is truncated or damaged at its end; repair it with: zip -FF FILE "
                    "--out NEW",
                    source->name);
    bool unpacked = copy_members(archive, &cursor, sink, error);
    unzClose(archive);
    return unpacked;
}

const Container zip_container = {
    .name = "zip archive", .recognises = is_zip, .unpack_members = unpack_members};
