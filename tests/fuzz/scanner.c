/* Our scanner of JSON against yajl: whatever that accepts, both must read as the same tokens. */
#include "fuzz.h"

#include "input/core/worker.h"
#include "input/formats/json/scan.h"

#include <assert.h>
#include <math.h>
#include <yajl/yajl_parse.h>

static int add_token(void *tokens, char type, const void *bytes, size_t length)
{
    text_format(tokens, "%c%zu:", type, length);
    text_append(tokens, bytes, length);
    return 1;
}

static int on_null(void *tokens)
{
    return add_token(tokens, 'w', "null", 4);
}

static int on_boolean(void *tokens, int is_true)
{
    return add_token(tokens, 'w', is_true ? "true" : "false", is_true ? 4 : 5);
}

static int on_number(void *tokens, const char *text, size_t length)
{
    return add_token(tokens, 'w', text, length);
}

static int on_string(void *tokens, const unsigned char *text, size_t length)
{
    return add_token(tokens, 's', text, length);
}

static int on_object(void *tokens)
{
    return add_token(tokens, '{', "", 0);
}

static int on_array(void *tokens)
{
    return add_token(tokens, '[', "", 0);
}

static int on_end(void *tokens)
{
    return add_token(tokens, '.', "", 0);
}

static void add_string(Text *tokens, JsonValue value)
{
    Text room = {0};
    StrView text = json_text(value, &room);
    add_token(tokens, 's', text.start, text.length);
    VEC_FREE(room);
}

/* The C library reads a number too, as nearly as a double allows. */
static void check_number(JsonValue value)
{
    double real;
    int64_t whole;
    Nanos time;
    bool is_real = json_read_real(value, &real);
    if (json_read_integer(value, &whole))
        assert(is_real && (double)whole == real);
    if (json_read_microseconds(value, &time))
        assert(!is_real || fabs((double)time - real * 1000) <= 0.5 + fabs(real) * 1e-12);
}

/* NOLINTNEXTLINE(misc-no-recursion): to JSON_MOST_DEPTH */
static bool add_value(Text *tokens, JsonValue value)
{
    if (value.type == JSON_STRING) {
        add_string(tokens, value);
        return true;
    }
    if (value.type == JSON_WORD) {
        check_number(value);
        return add_token(tokens, 'w', value.text.start, value.text.length);
    }
    JsonCursor cursor = json_enter(value, value.type);
    JsonValue key;
    JsonValue item;
    bool is_read = add_token(tokens, *value.text.start, "", 0);
    while (value.type == JSON_OBJECT && json_next_member(&cursor, &key, &item)) {
        add_string(tokens, key);
        is_read &= add_value(tokens, item);
    }
    while (value.type == JSON_ARRAY && json_next_item(&cursor, ']') && json_read_value(&cursor, &item))
        is_read &= add_value(tokens, item);
    return on_end(tokens) && is_read && !cursor.fault;
}

/* yajl takes two more kinds of blank than JSON has, and has its own idea of half a surrogate pair. */
static bool is_comparable(const char *text)
{
    return !strpbrk(text, "\v\f") && !strcasestr(text, "\\ud");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_string,  on_end, on_array, on_end};
    /* In brackets, since a bare number has no end to tell it from one that is cut short. */
    char *text = allocate(size + 2 + CHUNK_PADDING, 1);
    text[0] = '[';
    memcpy(text + 1, data, size);
    text[size + 1] = ']';
    Text theirs = {0};
    Text ours = {0};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &theirs);
    bool is_valid = yajl_parse(parser, (const unsigned char *)text, size + 2) == yajl_status_ok &&
                    yajl_get_bytes_consumed(parser) == size + 2 &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    JsonCursor cursor = json_cursor((StrView){text, size + 2});
    JsonValue value;
    bool is_read = json_read_value(&cursor, &value) && add_value(&ours, value);
    assert(cursor.at <= cursor.end);
    if (is_valid && is_comparable(text) && cursor.fault != JSON_TOO_DEEP)
        assert(is_read && !cursor.saw_control && ours.count == theirs.count &&
               memcmp(ours.items, theirs.items, ours.count) == 0);
    yajl_free(parser);
    VEC_FREE(theirs);
    VEC_FREE(ours);
    free(text);
    return 0;
}
