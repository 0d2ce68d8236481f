#include "gpugantt/base/json.h"

#include <assert.h>

enum { DEEPEST_BROKEN = 2, REPLACEMENT_CHARACTER = 0xfffd };

static void break_line(const Json *json)
{
    text_add_char(json->out, '\n');
    text_repeat(json->out, "  ", json->compact ? 0 : json->depth);
}

static void add_quoted(Text *out, const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    text_add_char(out, '"');
    text_append(out, text, plain);
    for (text += plain; *text;) {
        uint32_t code_point = utf8_next(&text);
        if (code_point == '"' || code_point == '\\')
            text_add_char(out, '\\');
        if (code_point_is_safe(code_point))
            text_add_code_point(out, code_point);
        else
            text_format(out, "\\u%04x",
                        (unsigned)(code_point == INVALID_CODE_POINT ? REPLACEMENT_CHARACTER : code_point));
    }
    text_add_char(out, '"');
}

Text *json_member(Json *json, const char *key)
{
    bool own_line = json->depth > 0 && json->depth <= DEEPEST_BROKEN;
    if (json->has_members)
        text_add(json->out, own_line || json->compact ? "," : ", ");
    if (own_line)
        break_line(json);
    if (key) {
        add_quoted(json->out, key);
        text_add(json->out, json->compact ? ":" : ": ");
    }
    json->has_members = true;
    return json->out;
}

static void open_bracket(Json *json, const char *key, char bracket)
{
    text_add_char(json_member(json, key), bracket);
    json->depth++;
    json->has_members = false;
}

static void close_bracket(Json *json, char bracket)
{
    assert(json->depth > 0);
    if (json->depth-- <= DEEPEST_BROKEN && json->has_members)
        break_line(json);
    text_add_char(json->out, bracket);
    json->has_members = true;
    if (json->depth == 0)
        text_add_char(json->out, '\n');
}

void json_open_object(Json *json, const char *key)
{
    open_bracket(json, key, '{');
}

void json_close_object(Json *json)
{
    close_bracket(json, '}');
}

void json_open_array(Json *json, const char *key)
{
    open_bracket(json, key, '[');
}

void json_close_array(Json *json)
{
    close_bracket(json, ']');
}

void json_integer(Json *json, const char *key, int64_t number)
{
    if (known(number))
        text_add_signed(json_member(json, key), number);
    else
        text_add(json_member(json, key), "null");
}

void json_string(Json *json, const char *key, const char *text)
{
    Text *out = json_member(json, key);
    if (!text) {
        text_add(out, "null");
        return;
    }
    add_quoted(out, text);
}
