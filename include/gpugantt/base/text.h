/* A growable string, and the rules that keep text from a trace harmless. A zeroed Text is empty. */
#ifndef GPUGANTT_BASE_TEXT_H
#define GPUGANTT_BASE_TEXT_H

#include "gpugantt/base/memory.h"

#include <stdarg.h>

typedef VEC(char) Text;

/* Bytes of someone else's text, with no terminator. */
typedef struct {
    const char *start;
    size_t length;
} StrView;

static inline void text_append(Text *text, const char *bytes, size_t length)
{
    VEC_RESERVE(*text, text->count + length + 1);
    memcpy(text->items + text->count, bytes, length);
    text->count += length;
}

static inline void text_add(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

static inline void text_add_char(Text *text, char c)
{
    text_append(text, &c, 1);
}

static inline void text_set(Text *text, const char *string)
{
    text->count = 0;
    text_add(text, string);
}

void text_add_unsigned(Text *text, uint64_t number);
void text_add_signed(Text *text, int64_t number);
void text_add_code_point(Text *text, uint32_t code_point);
void text_repeat(Text *text, const char *string, int times);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Adds `separator` unless the text is empty. */
void text_separate(Text *text, const char *separator);
/* Adds `string` with every control character and invalid byte spelled as \xNN. */
void text_add_clean(Text *text, const char *string);
void text_add_xml(Text *text, uint32_t code_point); /* as an element's content */
/* Adds a space and one word of a command line, quoted where a shell needs it. */
void text_add_argument(Text *text, const char *word);
/* The text, terminated. Valid until it next changes. */
const char *text_string(Text *text);

#define INVALID_CODE_POINT UINT32_MAX

/* Decodes one character of a terminated string and steps over it; over one byte if it is invalid. */
uint32_t utf8_next(const char **cursor);
/* False for invalid bytes, and for what moves the cursor or reorders the text around it. */
bool code_point_is_safe(uint32_t code_point);
int code_point_columns(uint32_t code_point);
int string_columns(const char *string);

bool starts_with(const char *string, const char *prefix);
bool str_is(StrView span, const char *string);
bool str_starts_with(StrView span, const char *prefix);
const char *str_find(StrView span, const char *needle); /* NULL when absent */

/* Takes the next of a list whose items are separated by '|'. False when there is none left. */
bool next_alternative(const char **list, StrView *alternative);
bool starts_with_any(const char *string, const char *prefixes); /* in such a list */

static inline StrView str_between(const char *start, const char *end)
{
    return (StrView){start, (size_t)(end - start)};
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_identifier_char(char c)
{
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
