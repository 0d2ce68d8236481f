/*
 * Scanning text sixteen bytes at a time. The compiler's vectors become SSE2 or NEON where the machine has
 * them. Every function may read that far past the byte it stops at, which a chunk's padding allows.
 */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_SCAN_H
#define GPUGANTT_INPUT_FORMATS_TEXT_SCAN_H

#include "gpugantt/base/nanos.h"
#include "gpugantt/input/source.h"

typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef int8_t Mask16 __attribute__((vector_size(16)));

static inline Bytes16 load_16(const char *at)
{
    Bytes16 bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* The first byte for which a comparison held; 16 when there is none. */
static inline unsigned first_of(Mask16 mask)
{
#if defined(__SSE2__) && !defined(GPUGANTT_PORTABLE)
    typedef char Chars16 __attribute__((vector_size(16)));
    return (unsigned)__builtin_ctz((unsigned)__builtin_ia32_pmovmskb128((Chars16)mask) | 1U << 16);
#else
    uint64_t low = load_number((const uint8_t *)&mask, 8, false);
    uint64_t high = load_number((const uint8_t *)&mask + 8, 8, false);
    return low ? (unsigned)__builtin_ctzll(low) / 8 : high ? 8 + (unsigned)__builtin_ctzll(high) / 8 : 16;
#endif
}

/* How many bytes follow the last one for which a comparison held; 16 when there is none. */
static inline unsigned after_last_of(Mask16 mask)
{
#if defined(__SSE2__) && !defined(GPUGANTT_PORTABLE)
    typedef char Chars16 __attribute__((vector_size(16)));
    return (unsigned)__builtin_clz((unsigned)__builtin_ia32_pmovmskb128((Chars16)mask) << 16 | 1U << 15);
#else
    uint64_t low = load_number((const uint8_t *)&mask, 8, false);
    uint64_t high = load_number((const uint8_t *)&mask + 8, 8, false);
    return high ? (unsigned)__builtin_clzll(high) / 8 : low ? 8 + (unsigned)__builtin_clzll(low) / 8 : 16;
#endif
}

/* Defines a function that steps to the first byte `c` for which the condition holds. It must hold for NUL. */
#define SCANNER(name, condition)                                                                             \
    static inline const char *name(const char *at)                                                           \
    {                                                                                                        \
        for (;; at += 16) {                                                                                  \
            Bytes16 c = load_16(at);                                                                         \
            unsigned found = first_of(condition);                                                            \
            if (found < 16)                                                                                  \
                return at + found;                                                                           \
        }                                                                                                    \
    }

#define IS_BETWEEN(c, low, high) ((Bytes16)((c) - (low)) <= (high) - (low))

SCANNER(skip_blanks, (c != ' ') & (c != '\t'))
SCANNER(skip_name, ~(IS_BETWEEN(c, '0', '9') | IS_BETWEEN(c | 0x20, 'a', 'z') | (c == '_')))
SCANNER(skip_word, c <= ' ')
SCANNER(skip_to_separator, (c <= ' ') | (c == ','))
SCANNER(skip_to_bracket, (c == '[') | (c == '\n') | (c == 0))
SCANNER(skip_hex, ~(IS_BETWEEN(c, '0', '9') | IS_BETWEEN(c | 0x20, 'a', 'f')))

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_key(const char *at)
{
    const char *stop = skip_name(at);
    return stop > at && *stop == '=';
}

/* One to eight digits as the low halves of bytes, the most significant in the lowest, zeros before them. */
static inline uint64_t digits_at(const char *at, unsigned count)
{
    return load_number((const uint8_t *)at, 8, false) << (64 - 8 * count);
}

static inline uint64_t join_digits(uint64_t digits, uint64_t base)
{
    digits = (digits * base + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (base * base) + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (digits * (base * base * base * base) + (digits >> 32)) & UINT32_MAX;
}

static inline uint64_t decimal_value(const char *at, unsigned count)
{
    return join_digits(digits_at(at, count) & UINT64_C(0x0f0f0f0f0f0f0f0f), 10);
}

/* Returns `at` itself when there is no digit. More than 19 digits may wrap. */
static inline const char *scan_decimal(const char *at, uint64_t *value)
{
    unsigned count = first_of(~IS_BETWEEN(load_16(at), '0', '9'));
    unsigned head = MIN(count, 8);
    uint64_t total = head ? decimal_value(at, head) : 0;
    for (at += head; count > 8 && is_digit(*at); at++)
        total = total * 10 + (uint64_t)(*at - '0');
    *value = total;
    return at;
}

/* Of a fraction of a second with one to nine digits. */
static inline uint32_t nanos_per_last_digit(unsigned digits)
{
    static const uint32_t nanos[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    return nanos[digits - 1];
}

/* Seconds with a fraction. NULL when it is not that, or is out of range. */
static inline const char *scan_seconds(const char *at, Nanos *time)
{
    uint64_t seconds;
    uint64_t fraction;
    const char *point = scan_decimal(at, &seconds);
    if (point == at || point - at > 10 || *point != '.' || seconds >= TIME_LIMIT / SECOND)
        return NULL;
    const char *end = scan_decimal(point + 1, &fraction);
    ptrdiff_t digits = end - point - 1;
    if (digits < 1 || digits > 9)
        return NULL;
    *time = (Nanos)(seconds * SECOND + fraction * nanos_per_last_digit((unsigned)digits));
    return end;
}

static inline uint64_t hex_value(const char *at, unsigned count)
{
    uint64_t text = digits_at(at, count);
    uint64_t letters = text >> 6 & UINT64_C(0x0101010101010101);
    return join_digits((text & UINT64_C(0x0f0f0f0f0f0f0f0f)) + letters * 9, 16);
}

/* With or without "0x". NULL when there is no digit, or more than 64 bits. */
static ALWAYS_INLINE const char *scan_hex(const char *at, uint64_t *value)
{
    at += at[0] == '0' && at[1] == 'x' ? 2 : 0;
    const char *end = skip_hex(at);
    if (end == at || end - at > 16)
        return NULL;
    unsigned count = (unsigned)(end - at);
    *value = count <= 8 ? hex_value(at, count) : hex_value(at, count - 8) << 32 | hex_value(end - 8, 8);
    return end;
}

#endif
