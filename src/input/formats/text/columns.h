/*
 * Nearly every line has its CPU, flags and timestamp in the same columns as the line before. Checking that
 * at once, and then reading each where it must be, saves scanning for them one after the other.
 */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_COLUMNS_H
#define GPUGANTT_INPUT_FORMATS_TEXT_COLUMNS_H

#include "scan.h"

enum { COLUMN_VECTORS = 3, COLUMN_BYTES = 16 * COLUMN_VECTORS, WORD_DIGITS = 8 };

/* Offsets count from the CPU's bracket. Zeroed, it fits no line. */
typedef struct {
    uint8_t least[COLUMN_BYTES], spread[COLUMN_BYTES]; /* of the byte at each offset */
    uint8_t flags;                                     /* 0 when there are none */
    uint8_t cpu_digits, seconds, point, colon;
    uint32_t nanos_per_unit; /* of the fraction's first WORD_DIGITS, or fewer */
} Columns;

/* From a line that has been parsed. `flags` may be NULL. */
void columns_learn(Columns *columns, const char *bracket, const char *flags, const char *colon);

static ALWAYS_INLINE bool columns_fit(const Columns *columns, const char *bracket)
{
    Mask16 wrong = {0};
#pragma GCC unroll COLUMN_VECTORS
    for (size_t at = 0; at < COLUMN_BYTES; at += 16)
        wrong |= (Bytes16)(load_16(bracket + at) - load_16((const char *)columns->least + at)) >
                 load_16((const char *)columns->spread + at);
    return first_of(wrong) == 16 && !is_digit(bracket[columns->flags]);
}

static ALWAYS_INLINE Nanos columns_time(const Columns *columns, const char *bracket)
{
    unsigned digits = columns->colon - columns->point - 1U;
    uint64_t seconds = decimal_value(bracket + columns->seconds, columns->point - (unsigned)columns->seconds);
    uint64_t fraction = decimal_value(bracket + columns->point + 1, MIN(digits, WORD_DIGITS));
    uint64_t last = digits > WORD_DIGITS ? (uint64_t)(bracket[columns->colon - 1] - '0') : 0;
    return (Nanos)(seconds * SECOND + fraction * columns->nanos_per_unit + last);
}

#endif
