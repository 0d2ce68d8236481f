/* Cells of RFC 4180 CSV. */
#ifndef GPUGANTT_REPORT_CSV_H
#define GPUGANTT_REPORT_CSV_H

#include "gpugantt/base/nanos.h"

/* Quoted where RFC 4180 needs it, free of control characters, and never the start of a formula. */
void csv_add_text(Text *out, const char *text);
/* A cell, empty when unknown, and its comma. */
static inline void csv_add_number(Text *out, int64_t value)
{
    if (known(value))
        text_add_signed(out, value);
    text_add_char(out, ',');
}

/* In place of the last cell's comma. */
static inline void csv_end_row(Text *out)
{
    VEC_LAST(*out) = '\n';
}

#endif
