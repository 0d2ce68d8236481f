/* The kernel's symbols, as in /proc/kallsyms. A file may hold megabytes of them, so they are read on first
 * use. */
#ifndef GPUGANTT_INPUT_FTRACE_KALLSYMS_H
#define GPUGANTT_INPUT_FTRACE_KALLSYMS_H

#include "gpugantt/base/text.h"

typedef struct Kallsyms Kallsyms;

typedef struct {
    uint64_t address;
    const char *name; /* lives as long as the table; NULL for none */
} KernelFunction;

/* `read` adds the text. It is called at most once, from any thread. */
Kallsyms *kallsyms_new(void (*read)(const void *context, Text *out), const void *context);
void kallsyms_free(Kallsyms *table);
KernelFunction kallsyms_function(Kallsyms *table, uint64_t address); /* thread-safe; the table may be NULL */

#endif
