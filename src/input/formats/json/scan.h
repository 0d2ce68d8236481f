/*
 * JSON's tokens, in place. yajl reads 310 MB/s with callbacks that do nothing, which is too slow for files of
 * gigabytes; this steps over what it is not asked for sixteen bytes at a time. It takes all valid JSON, as a
 * test against yajl shows, and what profilers write beside that: raw control characters in strings, bare
 * words such as NaN, and a comma too many or too few.
 *
 * The text ends in a NUL and CHUNK_PADDING more bytes that can be read.
 */
#ifndef GPUGANTT_INPUT_FORMATS_JSON_SCAN_H
#define GPUGANTT_INPUT_FORMATS_JSON_SCAN_H

#include "input/formats/text/scan.h"

enum { JSON_MOST_DEPTH = 256, JSON_MOST_BYTES = 16 << 20 /* of an event, or of a string outside one */ };

typedef enum { JSON_FINE, JSON_ENDS, JSON_MALFORMED, JSON_TOO_DEEP, JSON_TOO_LONG } JsonFault;

/* After a fault it stays where that was found, and every call fails. */
typedef struct {
    const char *at, *end;
    JsonFault fault;
    bool saw_control; /* raw, in a string */
} JsonCursor;

typedef enum { JSON_ABSENT, JSON_WORD, JSON_STRING, JSON_OBJECT, JSON_ARRAY } JsonType;

typedef struct {
    StrView text; /* of a string, without its quotes; else all of it */
    JsonType type;
    bool has_escapes;
} JsonValue;

SCANNER(json_skip_plain, (c == '"') | (c == '\\') | (c < ' '))
SCANNER(json_skip_word,
        (c <= ' ') | (c == ',') | (c == '"') | (c == ':') | ((c | 0x20) == '}') | ((c | 0x20) == '{'))
SCANNER(json_skip_blanks, (c != ' ') & (c != '\n') & (c != '\r') & (c != '\t'))

static inline JsonCursor json_cursor(StrView text)
{
    return (JsonCursor){text.start, text.start + text.length, JSON_FINE, false};
}

static inline bool json_fail(JsonCursor *cursor)
{
    if (!cursor->fault)
        cursor->fault = cursor->at >= cursor->end ? JSON_ENDS : JSON_MALFORMED;
    return false;
}

/* Steps to the next byte that is not blank. Most tokens have one blank before them, or none. */
static ALWAYS_INLINE char json_peek(JsonCursor *cursor)
{
    const char *at = cursor->at;
    at += *at == ' ';
    if ((uint8_t)*at <= ' ')
        at = json_skip_blanks(at);
    cursor->at = at;
    return *at;
}

void json_string_rest(JsonCursor *cursor, JsonValue *value); /* from an escape or a control character */
/*
 * Steps out of `*depth` brackets, and through none that it has not also left. Where the text ends first, the
 * cursor is at a place from which a longer text can go on with the same `depth`.
 */
void json_skip_nested(JsonCursor *cursor, uint32_t *depth);

/* From its opening quote. */
static ALWAYS_INLINE void json_read_string(JsonCursor *cursor, JsonValue *value)
{
    const char *start = cursor->at + 1;
    const char *stop = json_skip_plain(start);
    *value = (JsonValue){str_between(start, stop), JSON_STRING, false};
    cursor->at = stop + 1;
    if (*stop != '"') { /* on copies, so that the usual case can keep both in registers */
        JsonCursor own = *cursor;
        JsonValue string = *value;
        json_string_rest(&own, &string);
        *cursor = own;
        *value = string;
    }
}

static ALWAYS_INLINE bool json_read_value(JsonCursor *cursor, JsonValue *value)
{
    char first = json_peek(cursor);
    const char *start = cursor->at;
    if (first == '"') {
        json_read_string(cursor, value);
    } else if ((first | 0x20) == '{') {
        uint32_t depth = 1;
        JsonCursor own = *cursor;
        own.at++;
        json_skip_nested(&own, &depth);
        *cursor = own;
        *value = (JsonValue){str_between(start, cursor->at), first == '{' ? JSON_OBJECT : JSON_ARRAY, false};
    } else {
        cursor->at = json_skip_word(start);
        *value = (JsonValue){str_between(start, cursor->at), JSON_WORD, false};
        if (cursor->at == start || cursor->at >= cursor->end)
            return json_fail(cursor);
    }
    return !cursor->fault;
}

/* Steps to an array's or an object's next item. False after its closing bracket, and after a fault. */
static ALWAYS_INLINE bool json_next_item(JsonCursor *cursor, char closing)
{
    if (cursor->fault)
        return false;
    char next = json_peek(cursor);
    if (next == ',') {
        cursor->at++;
        next = json_peek(cursor);
    }
    cursor->at += next == closing;
    return next != closing && (cursor->at < cursor->end || json_fail(cursor));
}

/* The same for an object, as far as the member's value. */
static ALWAYS_INLINE bool json_next_key(JsonCursor *cursor, JsonValue *key)
{
    if (!cursor->fault && memcmp(cursor->at, ", \"", 3) == 0)
        cursor->at += 2;
    else if (!json_next_item(cursor, '}'))
        return false;
    if (*cursor->at != '"')
        return json_fail(cursor);
    json_read_string(cursor, key);
    if (cursor->fault || (*cursor->at != ':' && json_peek(cursor) != ':'))
        return json_fail(cursor);
    cursor->at++;
    return true;
}

static ALWAYS_INLINE bool json_next_member(JsonCursor *cursor, JsonValue *key, JsonValue *value)
{
    return json_next_key(cursor, key) && json_read_value(cursor, value);
}

/* Within an object or an array that was read whole. For any other value it has no items. */
static inline JsonCursor json_enter(JsonValue value, JsonType type)
{
    if (value.type != type)
        return (JsonCursor){.fault = JSON_MALFORMED};
    JsonCursor cursor = json_cursor(value.text);
    cursor.at++;
    return cursor;
}

/* A string's or a word's bytes. `word` is a literal, and needs no escapes. */
#define JSON_IS(value, word)                                                                                 \
    ((value).text.length == sizeof(word) - 1 && memcmp((value).text.start, word, sizeof(word) - 1) == 0)

JsonValue json_find(JsonValue object, const char *key); /* the last of that name */
/* Adds a string's bytes. Returns how many of `text` it took, which is all unless `goes_on` and they end in an
 * escape. */
size_t json_unescape(Text *out, StrView text, bool goes_on);
StrView json_text(JsonValue value, Text *room); /* unescaped; valid until `room` changes */

/* These take a number, or a string that holds one. False when it is none, or out of range. */
bool json_read_integer(JsonValue value, int64_t *number);
bool json_read_microseconds(JsonValue value, Nanos *time); /* to the nearest nanosecond */
bool json_read_real(JsonValue value, double *real);

#endif
