/* Names the kernel's addresses, from symbols that may be those of another boot of the same kernel. */
#ifndef GPUGANTT_INPUT_SYMBOLS_KERNEL_H
#define GPUGANTT_INPUT_SYMBOLS_KERNEL_H

#include "programs.h"

#include "input/ftrace/kallsyms.h"

/* What a trace says of its kernel. Any string may be NULL. */
typedef struct {
    const char *build_id, *release, *host;
    const char *anchor; /* a symbol, such as _text */
    uint64_t anchor_address;
} KernelIdentity;

typedef struct {
    Kallsyms *table; /* borrowed; may be NULL */
    uint64_t shift;  /* from the trace's addresses to the table's */
} KernelSymbols;

bool kernel_symbols_fit(KernelSymbols *symbols, Kallsyms *table,
                        const KernelIdentity *kernel); /* if it has the anchor */
/* Those in perf's build-id cache, or this machine's if it runs that kernel. The caller frees them. May be
 * NULL. */
Kallsyms *kernel_symbols_find(const KernelIdentity *kernel, const char *symfs, StringPool *strings);
/* `mapping` is the kernel's or a module's, or NULL. The function's address is as the trace has it. */
KernelFunction kernel_function(KernelSymbols symbols, const Mapping *mapping, uint64_t address);
/* A return address is named by the call before it. */
const char *kernel_label(StringPool *strings, KernelSymbols symbols, const Mapping *mapping, uint64_t address,
                         bool is_return);

#endif
