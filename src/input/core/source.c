#include "gpugantt/input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { WINDOW_BYTES = 64 << 10, LINE_PIECE_BYTES = 32 << 10 };

size_t source_read(const Source *source, uint64_t offset, void *buffer, size_t length)
{
    length = offset < source->size ? (size_t)MIN(length, source->size - offset) : 0;
    if (source->held)
        return source->held->read(source->held, offset, buffer, length);
    size_t done = 0;
    while (done < length) {
        ssize_t got = pread(source->fd, (char *)buffer + done, length - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool source_share(const Source *source, Source *copy)
{
    *copy = *source;
    if (source->held)
        source->held->sources++;
    else
        copy->fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    return copy->held || copy->fd >= 0;
}

void source_close(Source *source)
{
    if (source->held && --source->held->sources == 0)
        source->held->free(source->held);
    source->held = NULL;
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}

Reader reader_at(const Source *source, uint64_t offset)
{
    return (Reader){.source = source, .offset = offset, .end = source->size};
}

static uint64_t remaining(const Reader *reader)
{
    return reader->failed || reader->offset > reader->end ? 0 : reader->end - reader->offset;
}

void reader_skip(Reader *reader, uint64_t length)
{
    if (length > remaining(reader))
        reader->failed = true;
    else
        reader->offset += length;
}

const uint8_t *reader_take(Reader *reader, uint64_t length)
{
    uint64_t start = reader->offset;
    reader_skip(reader, length);
    if (reader->failed || length > SIZE_MAX / 2) {
        reader->failed = true;
        return NULL;
    }
    bool in_window =
        start >= reader->window_offset && start + length <= reader->window_offset + reader->window.count;
    if (!in_window && reader->source) {
        size_t wanted = MAX((size_t)length, WINDOW_BYTES);
        VEC_RESERVE(reader->window, wanted);
        reader->window_offset = start;
        reader->window.count = source_read(reader->source, start, reader->window.items, wanted);
        in_window = reader->window.count >= length;
    }
    if (!in_window) {
        reader->offset = start;
        reader->failed = true;
        return NULL;
    }
    VEC_RESERVE(reader->window, 1);
    return reader->window.items + (start - reader->window_offset);
}

uint64_t reader_number(Reader *reader, size_t size)
{
    const uint8_t *bytes = reader_take(reader, size);
    return bytes ? load_number(bytes, size, reader->big_endian) : 0;
}

void reader_string(Reader *reader, char *string, size_t capacity)
{
    size_t length = 0;
    for (char c; (c = (char)reader_number(reader, 1)) != '\0';)
        if (length + 1 < capacity)
            string[length++] = c;
    string[reader->failed ? 0 : length] = '\0';
}

bool reader_line(Reader *reader, StrView *line, bool *whole)
{
    size_t length = (size_t)MIN(remaining(reader), LINE_PIECE_BYTES);
    const char *start = length ? (const char *)reader_take(reader, length) : NULL;
    if (!start)
        return false;
    const char *newline = memchr(start, '\n', length);
    *line = str_between(start, newline ? newline : start + length);
    *whole = newline != NULL;
    reader->offset -= length - line->length - *whole;
    while (*whole && line->length && start[line->length - 1] == '\r')
        line->length--;
    return true;
}

void reader_free(Reader *reader)
{
    VEC_FREE(reader->window);
}
