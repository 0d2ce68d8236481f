/*
 * A container is a kind of file: one folder here, and one row in containers.c. It is one of three things.
 *
 *   a wrapping   has `open_stream`, `unwrap` or `unpack_members`, and holds other files
 *   a recording  has `import`, holds no events, and adds to the model once the events are linked
 *   a trace      has `open`, which adds streams, and the calls that are then made for each of those
 */
#ifndef GPUGANTT_INPUT_CORE_CONTAINER_H
#define GPUGANTT_INPUT_CORE_CONTAINER_H

#include "batch.h"
#include "input/unwrap/byte_stream.h"

typedef struct Flow Flow;
typedef struct Spool Spool;

typedef struct {
    Source source;
    const Container *container; /* NULL for a part that another file's container has unpacked */
    const char *format;
    void *state;         /* the container's own */
    const void *earlier; /* during `open`: the state of the same file in another capture, or NULL */
} OpenFile;

/* Takes an archive's members. Each is written to the spool that `begin` gives; false from `end` stops. */
typedef struct {
    Spool *(*begin)(void *context, const char *name);
    bool (*end)(void *context);
    void *context;
} MemberSink;

typedef enum {
    CHUNK_READY,
    CHUNK_NOT_YET, /* the stream is still being written: it is asked again after the next seek */
    CHUNK_END,
    CHUNK_FAILED,
} ChunkAnswer;

struct Container {
    const char *name;
    /* `head` is the file's first 64 KiB, with padding. */
    bool (*recognises)(StrView head);
    /* For a kind that files other than traces have too, which an archive may hold beside one. May be NULL. */
    bool (*holds_a_trace)(const Source *source);
    bool is_indexed_whole; /* opening it goes through all of it */
    bool is_chronological; /* the file's first bytes are by themselves a trace of its first moments */

    ByteStreamOpener *open_stream;
    void (*unwrap)(Spool *spool, Reader *input, StrView head);
    bool (*unpack_members)(const Source *source, MemberSink sink, Error *error);

    bool (*import)(const Source *source, Trace *trace, Error *error);

    bool (*open)(Capture *capture, OpenFile *file, Error *error);
    void (*close)(OpenFile *file); /* after a failed open too. May be NULL. */
    /* The first landmark at or after `offset`. False when there is none nearby. */
    bool (*seek)(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found);
    /* Gives the offset and size of the chunk at the stream's `position`, which is before its `stop`. */
    ChunkAnswer (*next_chunk)(Stream *stream, Chunk *chunk, Error *error);
    /* Runs on any thread. */
    void (*decode)(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch);
    /* After a read, and before the drivers finish: adds what the file says beside its events. May be NULL. */
    void (*describe)(Capture *capture, const OpenFile *file, Trace *trace);
    /* Writes the capture's stretch as a file of its own, in `cut_format`, with carried_write()'s lines for
     * `open` to give to carried_read(). May be NULL. */
    bool (*cut)(const Capture *capture, const CarriedList *carried, Output *output, Error *error);
    const char *cut_format;
    bool cut_clips; /* what crosses the stretch's edges, so that it needs nothing beyond them */
};

const Container *container_of(StrView head); /* NULL when none recognises it */

/* For `open`. */
OpenFile *capture_add_file(Capture *capture, Source source, const char *format); /* takes the source */
Buffer *capture_add_buffer(Capture *capture, const Source *source, const char *name);
void capture_add_stream(Capture *capture, Stream stream);

#endif
