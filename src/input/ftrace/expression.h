/*
 * The arguments of a print format, which are C expressions from an untrusted file.
 *
 * libtraceevent trusts both a format and an event: it divides by zero, follows any offset, and recurses as
 * deep as it is led. So it sees neither. An expression is checked here and written out again in a small,
 * fully bracketed form, whose operands are slots that we fill from the event ourselves.
 */
#ifndef GPUGANTT_INPUT_FTRACE_EXPRESSION_H
#define GPUGANTT_INPUT_FTRACE_EXPRESSION_H

#include "formats.h"

typedef enum { AS_NUMBER, AS_STRING, AS_CHARACTER } Usage;

/* Slot N is the field "sN": 64 bits for a number, else a string. */
typedef struct {
    Field field;
    Usage usage;
} Slot;

typedef struct {
    const Formats *formats;
    const Format *format;
    const char *at;
    VEC(Slot) slots;
    bool failed;
    bool needs_non_negative; /* it divides or shifts a signed value, which libtraceevent does unsigned */

    Arena code;
    Usage usage;
    unsigned nesting;
    const Field *named_field; /* whose table is wanted in `symbols` */
    Symbols *symbols;
} Expressions;

/* Takes one argument. A number is cut to `bytes` bytes. The result lives until expressions_free(). */
const char *expression_next(Expressions *parser, Usage usage, uint32_t bytes, bool is_signed);
bool expression_take(Expressions *parser, const char *token);
const char *expression_slot(Expressions *parser, Slot slot);
void expressions_free(Expressions *parser);

const char *print_format_of(const Format *format); /* after "print fmt:"; NULL when absent or absurdly long */
/* What __print_flags() or __print_symbolic() calls this field's values. */
Symbols symbols_of_field(const Formats *formats, const Format *format, const Field *field);

#endif
