/* The kernel's symbols, as in /proc/kallsyms. A file may hold megabytes of them, so they are read on first
 * use. */
#ifndef GPUGANTT_INPUT_FTRACE_KALLSYMS_H
#define GPUGANTT_INPUT_FTRACE_KALLSYMS_H

#include "gpugantt/base/text.h"

typedef struct Kallsyms Kallsyms;

typedef struct {
    uint64_t address;
    const char *name; /* lives as long as the table; NULL for none */
    StrView module;   /* empty for none */
} KernelFunction;

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* `read` adds the text. It is called at most once, from any thread. */
Kallsyms *kallsyms_new(void (*read)(const void *context, Text *out), const void *context);
Kallsyms *kallsyms_of_file(const char *path); /* which must outlive it, and may be gzipped */
void kallsyms_add_file(const char *path, Text *out);
void kallsyms_free(Kallsyms *table);
KernelFunction kallsyms_function(Kallsyms *table, uint64_t address); /* thread-safe; the table may be NULL */

bool kallsyms_is_empty(Kallsyms *table);
uint64_t kallsyms_address(Kallsyms *table, const char *name); /* likewise; 0 when it has no such function */

#endif
