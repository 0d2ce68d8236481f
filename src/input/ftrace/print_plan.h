/* A print format that libtraceevent can be trusted with. expression.h says why. */
#ifndef GPUGANTT_INPUT_FTRACE_PRINT_PLAN_H
#define GPUGANTT_INPUT_FTRACE_PRINT_PLAN_H

#include "expression.h"

/* Ends every plan's output, which shows that libtraceevent got through it. */
#define PLAN_END_MARK '$'

typedef struct {
    Text code;            /* what follows "print fmt:" */
    Expressions operands; /* its slots */
} PrintPlan;

/* Both are false for what is damaged, or beyond libtraceevent. The plan must be freed either way. */
bool plan_event(const Formats *formats, const Format *format, PrintPlan *plan);
/* Its slots have a size and no offset. `bare` leaves out widths and prefixes. */
bool plan_printk(const Formats *formats, const char *format, bool bare, PrintPlan *plan);
void plan_free(PrintPlan *plan);

#endif
