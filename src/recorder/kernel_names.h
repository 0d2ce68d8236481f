/* The names that a recording needs to explain itself on another machine: the kernel's functions, and its
 * disks. */
#ifndef GPUGANTT_RECORDER_KERNEL_NAMES_H
#define GPUGANTT_RECORDER_KERNEL_NAMES_H

#include "input/formats/dat/used.h"

#include "gpugantt/recorder/tracing.h"

typedef struct {
    Formats formats; /* with the running kernel's symbols */
    UsedSymbols used;
} KernelNames;

void kernel_names_init(KernelNames *names, const TracingFacts *facts, StringPool *pool);
void kernel_names_note(KernelNames *names, StrView event);
/* Adds those that the events so far use. The symbols are read the first time that any is needed. */
void kernel_names_outline(KernelNames *names, DatOutline *outline);
void kernel_names_free(KernelNames *names);

/* As printk_formats has strings, by the number that events have for each. */
void add_disk_names(Text *out);

#endif
