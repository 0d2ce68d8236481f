/*
 * Writes trace.dat version 6, which every reader knows. It needs nothing of our reader. The header holds
 * every CPU's size, so that the file can go down a pipe; it holds no kernel symbols but those given.
 */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_WRITER_H
#define GPUGANTT_INPUT_FORMATS_DAT_WRITER_H

#include "options.h"

#include "gpugantt/input/task_rows.h"

typedef struct {
    const char *system; /* "ftrace" for the tracer's own events */
    StrView text;       /* its format file */
} WrittenFormat;

typedef struct {
    uint64_t pages;
    const char *stats; /* lines of tracefs's per_cpu/cpuN/stats; NULL for none */
} WrittenCpu;

/* The stats of a CPU whose every loss is marked in its pages: if it starts late, it has lost nothing else. */
#define LOSSES_ARE_MARKED "overrun: 0\ndropped events: 0\n"

typedef struct {
    const char *name;     /* "" for the top one */
    const char *clock;    /* "" when unknown */
    VEC(WrittenCpu) cpus; /* by number */
} WrittenBuffer;

typedef struct {
    bool big_endian;
    uint32_t long_bytes, page_size;
    VEC(WrittenFormat) formats;    /* those of one system together */
    Text printk_formats, cmdlines; /* as in tracefs */
    Text kallsyms;                 /* as in /proc */
    TaskTable tasks;
    VEC(DatOption) options;
    VEC(WrittenBuffer) buffers; /* the top one first */
} DatOutline;

/* The caller then appends each buffer's pages, CPU after CPU. `out` must be at the start of the file. */
void dat_write_header(const DatOutline *outline, Text *out);
/* How that header starts: the formats and the tables of names, which a perf.data holds too. */
void dat_write_tracing_data(const DatOutline *outline, const char *version, Text *out);
void dat_outline_free(DatOutline *outline);

#endif
