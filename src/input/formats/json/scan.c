#include "scan.h"

#include <math.h>

SCANNER(skip_to_structure, (c == '"') | ((c | 0x20) == '{') | ((c | 0x20) == '}') | (c == 0))

void json_string_rest(JsonCursor *cursor, JsonValue *value)
{
    const char *at = cursor->at - 1;
    for (; at < cursor->end && *at != '"'; at = json_skip_plain(at)) {
        value->has_escapes |= *at == '\\';
        cursor->saw_control |= *at != '\\';
        at += *at == '\\' && at + 1 < cursor->end ? 2 : 1;
    }
    value->text = str_between(value->text.start, MIN(at, cursor->end));
    cursor->at = MIN(at + 1, cursor->end);
    if (at >= cursor->end)
        json_fail(cursor);
}

void json_skip_nested(JsonCursor *cursor, uint32_t *depth)
{
    JsonCursor own = *cursor;
    while (*depth && !own.fault) {
        const char *at = own.at = skip_to_structure(own.at);
        if (*at == '"') {
            JsonValue string;
            json_read_string(&own, &string);
            own.at = own.fault ? at : own.at;
        } else if (*at == '\0') {
            json_fail(&own);
        } else {
            own.at++;
            *depth = (*at | 0x20) == '{' ? *depth + 1 : *depth - 1;
            own.fault = *depth > JSON_MOST_DEPTH ? JSON_TOO_DEEP : JSON_FINE;
        }
    }
    *cursor = own;
}

JsonValue json_find(JsonValue object, const char *key)
{
    JsonCursor cursor = json_enter(object, JSON_OBJECT);
    JsonValue found = {0};
    for (JsonValue name, value; json_next_member(&cursor, &name, &value);)
        if (str_is(name.text, key))
            found = value;
    return found;
}

/* Of "\uXXXX"; NONE for anything else. */
static uint32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return NONE;
    uint32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        char letter = (char)(at[i] | 0x20);
        if (!is_digit(at[i]) && (letter < 'a' || letter > 'f'))
            return NONE;
        unit = unit << 4 | (uint32_t)(is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return unit;
}

/* Returns what follows it. One that JSON does not have, as in a Windows path, stands for itself. */
static const char *add_escape(Text *out, const char *at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    enum { HIGH = 0xd800, LOW = 0xdc00, SURROGATE_MASK = 0xfffffc00 & INT32_MAX, REPLACEMENT = 0xfffd };
    const char *letter = end - at > 1 && at[1] ? strchr(letters, at[1]) : NULL;
    uint32_t unit = escaped_unit(at, end);
    if (unit == NONE) {
        text_add_char(out, *(letter ? &meanings[letter - letters] : at));
        return at + (letter ? 2 : 1);
    }
    uint32_t next = escaped_unit(at + 6, end);
    if ((unit & SURROGATE_MASK) == HIGH && (next & SURROGATE_MASK) == LOW) {
        text_add_code_point(out, 0x10000 + ((unit - HIGH) << 10) + (next - LOW));
        return at + 12;
    }
    text_add_code_point(out, (unit & SURROGATE_MASK) == HIGH || (unit & SURROGATE_MASK) == LOW ? REPLACEMENT
                                                                                               : unit);
    return at + 6;
}

size_t json_unescape(Text *out, StrView text, bool goes_on)
{
    enum { LONGEST_ESCAPE = 12 };
    if (text.length == 0)
        return 0;
    const char *end = text.start + text.length;
    for (const char *at = text.start; at < end;) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        text_append(out, at, (size_t)((escape ? escape : end) - at));
        if (escape && goes_on && end - escape < LONGEST_ESCAPE)
            return (size_t)(escape - text.start);
        at = escape ? add_escape(out, escape, end) : end;
    }
    return text.length;
}

StrView json_text(JsonValue value, Text *room)
{
    if (!value.has_escapes)
        return value.text;
    room->count = 0;
    json_unescape(room, value.text, false);
    return (StrView){text_string(room), room->count};
}

bool json_read_integer(JsonValue value, int64_t *number)
{
    enum { MOST_DIGITS = 19 };
    if (value.text.length == 0)
        return false;
    const char *end = value.text.start + value.text.length;
    bool is_negative = *value.text.start == '-';
    const char *first = value.text.start + is_negative;
    uint64_t magnitude = 0;
    const char *at = first;
    for (; at < end && is_digit(*at); at++)
        magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    if (at == first || at - first > MOST_DIGITS || magnitude > INT64_MAX)
        return false;
    /* A tool that has only doubles writes 7 as 7.0. */
    if (at < end && *at == '.')
        for (at++; at < end && *at == '0';)
            at++;
    *number = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return at == end;
}

/* With an exponent, or with digits beyond the nanosecond. Halves go to the even neighbour. */
static bool read_any_decimal(const char *first, const char *end, int64_t *nanoseconds)
{
    const char *stop = first;
    const char *point = NULL;
    for (; stop < end && (is_digit(*stop) || (*stop == '.' && !point)); stop++)
        point = *stop == '.' ? stop : point;
    int64_t exponent = 0;
    const char *power = stop + 1 < end && stop[1] == '+' ? stop + 2 : stop + 1;
    if (stop < end && ((*stop | 0x20) != 'e' ||
                       !json_read_integer((JsonValue){.text = str_between(power, end)}, &exponent)))
        return false;
    int64_t whole_digits = ((point ? point : stop) - first) + 3 + CLAMP(exponent, -INT32_MAX, INT32_MAX);
    int64_t total = 0;
    int beyond = 0; /* twice the first digit that is left out, and one more if any other is not 0 */
    for (const char *at = first; at < stop || (whole_digits > 0 && total); at += at < stop) {
        if (at == point)
            continue;
        int digit = at < stop ? *at - '0' : 0;
        if (whole_digits > 0 && total > TIME_LIMIT / 10)
            return false;
        if (whole_digits > 0)
            total = total * 10 + digit;
        else
            beyond |= whole_digits == 0 ? 2 * digit : digit != 0;
        whole_digits--;
    }
    *nanoseconds = total + (beyond > 10 || (beyond == 10 && total % 2));
    return *nanoseconds <= TIME_LIMIT;
}

bool json_read_microseconds(JsonValue value, Nanos *time)
{
    enum { MOST_DIGITS = 16 };
    if (value.text.length == 0)
        return false;
    const char *end = value.text.start + value.text.length;
    bool is_negative = *value.text.start == '-';
    const char *first = value.text.start + is_negative;
    if (first == end || !is_digit(*first))
        return false;
    uint64_t total;
    const char *at = scan_decimal(first, &total);
    bool is_plain = at > first && at - first <= MOST_DIGITS && (at == end || (*at == '.' && end - at <= 4));
    for (int place = 1; is_plain && place <= 3; place++) {
        char digit = (char)(at + place < end ? at[place] : '0');
        is_plain = is_digit(digit);
        total = total * 10 + (uint64_t)(digit - '0');
    }
    int64_t magnitude = (int64_t)total;
    if (is_plain ? total > TIME_LIMIT : !read_any_decimal(first, end, &magnitude))
        return false;
    *time = is_negative ? -magnitude : magnitude;
    return true;
}

/* The program keeps the C locale's decimal point. */
bool json_read_real(JsonValue value, double *real)
{
    if (value.text.length == 0 || value.type >= JSON_OBJECT)
        return false;
    char *stop;
    *real = strtod(value.text.start, &stop);
    return stop == value.text.start + value.text.length && isfinite(*real);
}
