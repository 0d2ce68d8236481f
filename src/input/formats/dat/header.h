/* A trace.dat's header while it is read. header.c has the layout, and what both versions share. */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_HEADER_H
#define GPUGANTT_INPUT_FORMATS_DAT_HEADER_H

#include "dat.h"

enum { MAX_TEXT_BYTES = 64 << 20, MAX_OPTION_SECTIONS = 1024, TAG_BYTES = 10 };

typedef struct {
    const char *buffer;
    uint32_t cpu;
    CpuClaim claim;
} NamedClaim;

typedef struct {
    DatFile *dat;
    Error *error;
    int version;
    uint64_t sections[OPTION_COUNT]; /* by the option that points to them */
    uint64_t next_options;
    VEC(DatBuffer) buffers;
    Int64Vec buffer_tables; /* version 6: where each named buffer lists its CPUs */
    VEC(NamedClaim) claims;
    const char *claimed_buffer;
    char clock[32];
    bool has_clock_option;
} Header;

typedef struct {
    void (*read)(Formats *formats, Reader *reader);
    const char *name;
    OptionId option;
    bool needed;
} HeaderPart;

/* In the order that version 6 has them, as does the tracing data in a perf.data. */
enum { HEADER_PART_COUNT = 6 };
extern const HeaderPart header_parts[HEADER_PART_COUNT];

bool header_broken(const Header *header, uint64_t offset, const char *part); /* sets the error; is false */
Reader header_reader(const DatFile *dat, uint64_t offset);
StrView header_text(Reader *reader, size_t size_bytes); /* a size, and that many bytes */
void header_add_kallsyms(Reader *reader, Text *out);    /* frees the reader */
bool header_take_tag(Reader *reader, const char *tag);
void header_read_clock(char *clock, size_t capacity, const char *list);
void header_read_options(Header *header, Reader *reader);

bool header_read_version_6(Header *header, Reader *reader);
bool header_read_version_7(Header *header, Reader *reader);

#endif
