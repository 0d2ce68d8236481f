/* Undoing what shells and viewers do to text. Line numbers are kept, so that messages match the file. */
#include "spool.h"

#include <errno.h>
#include <iconv.h>

enum { UNIT_BYTES = 2, PAIR_BYTES = 4 };

static bool is_utf16(StrView head)
{
    return has_magic(head, 0, "\xff\xfe", 2) || has_magic(head, 0, "\xfe\xff", 2);
}

/* Returns how many bytes it took: a surrogate pair's, or a broken one's first half. */
static size_t add_surrogates(Text *out, const char *bytes, size_t length, bool big_endian)
{
    enum {
        HIGH = 0xd800,
        LOW = 0xdc00,
        BITS = 10,
        MASK = (1 << BITS) - 1,
        FIRST = 0x10000,
        REPLACEMENT = 0xfffd
    };
    const uint8_t *units = (const uint8_t *)bytes;
    uint32_t high = (uint32_t)load_number(units, UNIT_BYTES, big_endian) - HIGH;
    uint32_t low =
        length < PAIR_BYTES ? NONE : (uint32_t)load_number(units + UNIT_BYTES, UNIT_BYTES, big_endian) - LOW;
    bool is_pair = high <= MASK && low <= MASK;
    text_add_code_point(out, is_pair ? FIRST + (high << BITS | low) : REPLACEMENT);
    return is_pair ? PAIR_BYTES : UNIT_BYTES;
}

/*
 * UCS-2 is built into glibc, while UTF-16 is a module, which a static binary cannot load on a board. They
 * differ only in the surrogate pairs, at which iconv() stops.
 */
static void unwrap_utf16(Spool *spool, Reader *input, StrView head)
{
    bool big_endian = head.start[0] == '\xfe';
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UCS-2BE" : "UCS-2LE");
    if ((intptr_t)converter == -1) {
        spool->failed = true;
        error_set(spool->error, "%s: cannot recode UTF-16: %s", spool->result.name, strerror(errno));
        return;
    }
    input->offset = UNIT_BYTES;
    for (StrView bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length >= UNIT_BYTES;) {
        char *from = (char *)input->window.items + (bytes.start - (const char *)input->window.items);
        size_t left = bytes.length;
        size_t least = input->offset < input->end ? PAIR_BYTES : UNIT_BYTES;
        while (left >= least) {
            size_t room = 2 * left;
            char *to = spool_room(spool, room);
            iconv(converter, &from, &left, &to, &room);
            spool->pending.count = (size_t)(to - spool->pending.items);
            size_t taken = left >= least ? add_surrogates(&spool->pending, from, left, big_endian) : 0;
            from += taken;
            left -= taken;
        }
        input->offset -= left;
    }
    iconv_close(converter);
}

const Container utf16_container = {.name = "UTF-16", .recognises = is_utf16, .unwrap = unwrap_utf16};

static bool has_lone_returns(StrView head)
{
    return str_find(head, "\r") && !str_find(head, "\n") && !memchr(head.start, '\0', head.length);
}

static void unwrap_lone_returns(Spool *spool, Reader *input, StrView head)
{
    (void)head;
    for (StrView bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length;)
        for (size_t at = 0; at < bytes.length; at++)
            text_append(&spool->pending, bytes.start[at] == '\r' ? "\n" : &bytes.start[at], 1);
}

const Container lone_returns_container = {
    .name = "text", .recognises = has_lone_returns, .unwrap = unwrap_lone_returns};

#define NO_BREAK_SPACE "\xc2\xa0"

/* A mail or a web page keeps columns aligned with them. Those after the timestamp may be an event's own. */
static bool has_no_break_spaces(StrView head)
{
    const char *end = head.start + head.length;
    for (const char *at = head.start; (at = str_find(str_between(at, end), NO_BREAK_SPACE)) != NULL; at++) {
        const char *newline = memrchr(head.start, '\n', (size_t)(at - head.start));
        if (!str_find(str_between(newline ? newline : head.start, at), ": "))
            return !memchr(head.start, '\0', head.length);
    }
    return false;
}

static void unwrap_no_break_spaces(Spool *spool, Reader *input, StrView head)
{
    (void)head;
    bool whole;
    for (StrView line; spool_drain(spool) && reader_line(input, &line, &whole);) {
        for (const char *space; (space = str_find(line, NO_BREAK_SPACE)) != NULL;) {
            text_append(&spool->pending, line.start, (size_t)(space - line.start));
            text_add_char(&spool->pending, ' ');
            line = str_between(space + strlen(NO_BREAK_SPACE), line.start + line.length);
        }
        text_append(&spool->pending, line.start, line.length);
        text_add(&spool->pending, whole ? "\n" : "");
    }
}

const Container no_break_spaces_container = {
    .name = "text", .recognises = has_no_break_spaces, .unwrap = unwrap_no_break_spaces};
