#include "gpugantt/base/text.h"

#include <endian.h>
#include <stdio.h>
#include <wchar.h>

/* A number under 10^8 as eight digits, the most significant in the lowest byte. Each step halves all groups.
 */
static uint64_t eight_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

static void add_digits(Text *text, uint64_t digits, size_t count)
{
    uint64_t chars = htole64(digits | UINT64_C(0x3030303030303030));
    VEC_RESERVE(*text, text->count + sizeof chars + 1);
    memcpy(text->items + text->count, &chars, sizeof chars);
    text->count += count;
}

/* Eight digits at a time: this is most of what writing CSV costs. */
void text_add_unsigned(Text *text, uint64_t number)
{
    enum { GROUP = 100000000 };
    uint64_t digits = eight_digits(number % GROUP);
    size_t zeros = number >= GROUP ? 0 : (size_t)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    if (number >= GROUP)
        text_add_unsigned(text, number / GROUP);
    add_digits(text, digits >> 8 * zeros, 8 - zeros);
}

void text_add_signed(Text *text, int64_t number)
{
    if (number < 0)
        text_add_char(text, '-');
    text_add_unsigned(text, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

void text_add_code_point(Text *text, uint32_t code_point)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    text_add_char(text, (char)(lead[following] | code_point >> (6 * following)));
    while (following-- > 0)
        text_add_char(text, (char)(0x80 | (code_point >> (6 * following) & 0x3f)));
}

void text_repeat(Text *text, const char *string, int times)
{
    for (int i = 0; i < times; i++)
        text_add(text, string);
}

void text_vformat(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    VEC_RESERVE(*text, text->count + 64);
    size_t room = text->capacity - text->count;
    int printed = vsnprintf(text->items + text->count, room, format, arguments);
    size_t length = (size_t)MAX(printed, 0);
    if (length >= room) {
        VEC_RESERVE(*text, text->count + length + 1);
        vsnprintf(text->items + text->count, length + 1, format, again);
    }
    text->count += length;
    va_end(again);
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_separate(Text *text, const char *separator)
{
    if (text->count)
        text_add(text, separator);
}

void text_add_xml(Text *text, uint32_t code_point)
{
    enum { FIRST_FORBIDDEN = 0xfffe, LAST_FORBIDDEN = 0xffff }; /* by XML */
    if (code_point == '&' || code_point == '<' || code_point == '>')
        text_add(text, code_point == '&' ? "&amp;" : code_point == '<' ? "&lt;" : "&gt;");
    else if (!code_point_is_safe(code_point) ||
             (code_point >= FIRST_FORBIDDEN && code_point <= LAST_FORBIDDEN))
        text_add_char(text, '?');
    else
        text_add_code_point(text, code_point);
}

void text_add_clean(Text *text, const char *string)
{
    while (*string) {
        const char *start = string;
        while (*string >= ' ' && *string <= '~')
            string++;
        if (string > start || code_point_is_safe(utf8_next(&string)))
            text_append(text, start, (size_t)(string - start));
        else
            for (; start < string; start++)
                text_format(text, "\\x%02x", (uint8_t)*start);
    }
}

void text_add_argument(Text *text, const char *word)
{
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain &= is_identifier_char(*at) || strchr("-./:,+", *at);
    text_separate(text, " ");
    text_add(text, plain ? "" : "'");
    for (; *word; word++)
        if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_add_char(text, *word);
    text_add(text, plain ? "" : "'");
}

const char *text_string(Text *text)
{
    VEC_RESERVE(*text, text->count + 1);
    text->items[text->count] = '\0';
    return text->items;
}

uint32_t utf8_next(const char **cursor)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return INVALID_CODE_POINT;
    int following = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code_point = bytes[0] & (0x3fU >> following);
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return INVALID_CODE_POINT;
        code_point = code_point << 6 | (bytes[i] & 0x3fU);
    }
    if (code_point < smallest[following] || code_point > 0x10ffff || (code_point & ~0x7ffU) == 0xd800)
        return INVALID_CODE_POINT;
    *cursor += following;
    return code_point;
}

bool code_point_is_safe(uint32_t code_point)
{
    bool control = code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
    bool reorders =
        (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
    return !control && !reorders && code_point != INVALID_CODE_POINT;
}

int code_point_columns(uint32_t code_point)
{
    int columns = code_point < 0x7f || !code_point_is_safe(code_point) ? 1 : wcwidth((wchar_t)code_point);
    return columns < 0 ? 1 : columns;
}

int string_columns(const char *string)
{
    int columns = 0;
    while (*string)
        columns += code_point_columns(utf8_next(&string));
    return columns;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool str_is(StrView span, const char *string)
{
    return span.length == strlen(string) && str_starts_with(span, string);
}

bool str_starts_with(StrView span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.length >= length && (length == 0 || memcmp(span.start, prefix, length) == 0);
}

const char *str_find(StrView span, const char *needle)
{
    return span.length ? memmem(span.start, span.length, needle, strlen(needle)) : NULL;
}

bool next_alternative(const char **list, StrView *alternative)
{
    if (!*list)
        return false;
    const char *end = strchrnul(*list, '|');
    *alternative = str_between(*list, end);
    *list = *end ? end + 1 : NULL;
    return true;
}

bool starts_with_any(const char *string, const char *prefixes)
{
    for (StrView prefix; next_alternative(&prefixes, &prefix);)
        if (strncmp(string, prefix.start, prefix.length) == 0)
            return true;
    return false;
}
