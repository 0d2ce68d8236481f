/* What an ELF file says about its functions. */
#ifndef GPUGANTT_INPUT_SYMBOLS_ELF_FILE_H
#define GPUGANTT_INPUT_SYMBOLS_ELF_FILE_H

#include "gpugantt/base/intern.h"
#include "gpugantt/base/sort.h"
#include "gpugantt/base/text.h"

typedef struct {
    uint64_t offset, address, size;
    bool is_code;
} Segment;

typedef struct {
    int64_t address; /* first, as the key */
    uint64_t size;
    const char *name;
    const char *label; /* for whoever names it; NULL at first */
    uint32_t rank;     /* the lowest of several names for one address stands */
} ElfSymbol;

/* Zeroed, it is empty. */
typedef struct {
    const char *build_id;   /* interned, in hex; NULL for none */
    const char *debug_link; /* likewise: the name of its separate debug file */
    uint32_t debug_checksum;
    uint64_t inode;
    VEC(Segment) segments;
    VEC(ElfSymbol) symbols;
    Arena names;
    bool has_all_symbols; /* and not only those that it exports */
    bool has_code;        /* a debug file has none, so its segments' offsets say nothing */
} ElfFile;

typedef enum { ELF_READ, ELF_ABSENT, ELF_DAMAGED } ElfResult;

/* Code of another kind, such as a Windows library, is absent. After any result, the file must be freed. */
ElfResult elf_file_read(ElfFile *file, const char *path, StringPool *strings);
void elf_file_free(ElfFile *file);
ElfSymbol *elf_file_symbol(const ElfFile *file, uint64_t address); /* NULL where there is none */

const char *build_id_in_hex(StringPool *strings, StrView bytes); /* NULL for none, and for all zeros */

void add_build_id_bytes(Text *out, const char *hex);

#endif
