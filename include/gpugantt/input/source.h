/*
 * Bytes that can be read at any offset, from any thread. They are read, never mapped: a file that shrinks
 * gives a short read instead of SIGBUS, and its pages do not count as our memory.
 */
#ifndef GPUGANTT_INPUT_SOURCE_H
#define GPUGANTT_INPUT_SOURCE_H

#include "gpugantt/base/error.h"
#include "gpugantt/base/text.h"

#include <stdatomic.h>

/* Bytes that stand in for a file. They never change, and the last source to close frees them. */
typedef struct HeldBytes HeldBytes;
struct HeldBytes {
    size_t (*read)(HeldBytes *held, uint64_t offset, void *buffer, size_t length); /* as source_read() */
    void (*free)(HeldBytes *held);
    atomic_uint sources;
};

/* The size of what has yet to be read to its end. */
#define OPEN_END UINT64_MAX

typedef struct {
    int fd;
    uint64_t size;
    const char *name; /* for messages */
    HeldBytes *held;  /* NULL for a file; else `fd` is -1 */
} Source;

/* Returns how many bytes there were. */
size_t source_read(const Source *source, uint64_t offset, void *buffer, size_t length);
bool source_share(const Source *source, Source *copy); /* sets errno */
void source_close(Source *source);

/* Reads a source, or bytes in memory, from front to back. After a read past `end`, all reads give zeros. */
typedef struct {
    const Source *source; /* NULL when `window` holds everything */
    Bytes window;
    uint64_t window_offset;
    uint64_t offset, end;
    bool big_endian, failed;
} Reader;

Reader reader_at(const Source *source, uint64_t offset);
/* The next `length` bytes, valid until the next call; NULL when they are not all there. */
const uint8_t *reader_take(Reader *reader, uint64_t length);
void reader_skip(Reader *reader, uint64_t length);
uint64_t reader_number(Reader *reader, size_t size);
/* Up to a NUL, which is stepped over. Cut to fit; "" when the input ends first. */
void reader_string(Reader *reader, char *string, size_t capacity);
/* The next line without its line end; a very long one comes in pieces. False at the end. */
bool reader_line(Reader *reader, StrView *line, bool *whole);
void reader_free(Reader *reader);

static inline StrView str_of(const char *string)
{
    return (StrView){string, strlen(string)};
}

static inline bool has_magic(StrView head, size_t offset, const char *magic, size_t length)
{
    return head.length >= offset + length && memcmp(head.start + offset, magic, length) == 0;
}

#define BIG_ENDIAN_HOST (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* `size` is 1, 2, 4 or 8. */
static ALWAYS_INLINE uint64_t load_number(const uint8_t *bytes, size_t size, bool big_endian)
{
    bool swap = big_endian != BIG_ENDIAN_HOST;
    if (size == 4) {
        uint32_t value;
        memcpy(&value, bytes, sizeof value);
        return swap ? __builtin_bswap32(value) : value;
    }
    if (size == 8) {
        uint64_t value;
        memcpy(&value, bytes, sizeof value);
        return swap ? __builtin_bswap64(value) : value;
    }
    if (size == 2) {
        uint16_t value;
        memcpy(&value, bytes, sizeof value);
        return swap ? __builtin_bswap16(value) : value;
    }
    return bytes[0];
}

static inline void store_number(Text *out, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        text_add_char(out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

#endif
