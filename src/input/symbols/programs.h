/* Names the addresses in programs and libraries, from whichever files are known to be the ones that ran. */
#ifndef GPUGANTT_INPUT_SYMBOLS_PROGRAMS_H
#define GPUGANTT_INPUT_SYMBOLS_PROGRAMS_H

#include "labels.h"

#include "gpugantt/model/trace.h"

/* Its strings are interned, in any one pool. */
typedef struct {
    const char *path;
    const char *build_id; /* NULL when unknown */
    uint64_t inode;       /* 0 when unknown */
    int32_t process;      /* that has it mapped now, on this machine; else 0 */
} MappedFile;

typedef struct {
    uint64_t start, size, offset; /* the last is in the file */
    MappedFile file;
} Mapping;

typedef struct Programs Programs;

/* `symfs` may be NULL. Both must outlive it. It opens a file when one of its addresses is first named. */
Programs *programs_new(StringPool *strings, const char *symfs);
void programs_free(Programs *programs);

/* These two are thread-safe. A return address is named by the call before it. */
const char *programs_label(Programs *programs, const Mapping *mapping, uint64_t address, bool is_return);
/* This takes an address as the file's own symbols have it, and within the call. */
const char *programs_label_linked(Programs *programs, const MappedFile *file, uint64_t address);

void programs_describe(Programs *programs, Trace *trace); /* notes the files that could not be used */

/* Where perf's build-id cache would keep `entry`, such as "elf". False after the last `attempt`, from 0. */
bool build_id_cache_path(Text *path, const char *symfs, const char *build_id, const char *entry,
                         unsigned attempt);

#endif
