/* A pipe, a device or a file of tracefs, as a byte stream. */
#include "byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The most that any user may ask for. With the usual 64 KiB, reader and writer mostly wake each other. */
enum { PIPE_BYTES = 1 << 20 };

typedef struct {
    ByteStream stream;
    int fd;
    bool has_ended; /* a terminal would go on after its end */
} PipeStream;

static size_t draw_from_pipe(ByteStream *stream, void *room)
{
    PipeStream *pipe = (PipeStream *)stream;
    while (!pipe->has_ended) {
        ssize_t got = read(pipe->fd, room, STREAM_READ_BYTES);
        if (got > 0)
            return (size_t)got;
        stream->fault = got < 0 && errno != EINTR ? errno : 0;
        pipe->has_ended = got == 0 || stream->fault;
    }
    return 0;
}

static void close_pipe(ByteStream *stream)
{
    free(stream);
}

ByteStream *pipe_stream(const Source *source)
{
    PipeStream *pipe = allocate(1, sizeof *pipe);
    *pipe = (PipeStream){.stream = {.draw = draw_from_pipe, .close = close_pipe}, .fd = source->fd};
    fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES);
    return &pipe->stream;
}
