/* Makes the labels of call_chain.h. */
#ifndef GPUGANTT_INPUT_SYMBOLS_LABELS_H
#define GPUGANTT_INPUT_SYMBOLS_LABELS_H

#include "gpugantt/input/call_chain.h"

#define KERNEL_IMAGE "[kernel.kallsyms]" /* what perf calls it */

typedef struct {
    StrView name; /* empty when unknown */
    bool is_kernel;
} Module;

/* From a path, or a name in brackets, as perf gives them. The name lies within the path, or is static. */
Module module_of_path(StrView path, bool is_kernel);

const char *label_of_name(StringPool *strings, StrView name, Module module);
const char *label_of_symbol(StringPool *strings, const char *symbol, Module module); /* which it demangles */
const char *label_of_offset(StringPool *strings, uint64_t offset, Module module);
const char *label_of_address(StringPool *strings, uint64_t address, Module module); /* its base is unknown */

#endif
