/* trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) specify it. */
#ifndef GPUGANTT_INPUT_DAT_H
#define GPUGANTT_INPUT_DAT_H

#include "stream.h"

#include "gpugantt/page.h"

enum { MAX_BLOCK_BYTES = 64 << 20, MAX_PAGE_BYTES = 16 << 20, MIN_PAGE_BYTES = 256, MAX_STREAMS = 1 << 15 };

typedef enum { COMPRESSION_NONE, COMPRESSION_ZSTD, COMPRESSION_ZLIB } Compression;

typedef enum {
    SHAPE_NUMBER,
    SHAPE_ADDRESS,
    SHAPE_CHARS, /* in place; to the end of the event when its size is 0 */
    SHAPE_BYTES,
    SHAPE_LOCATED_CHARS, /* elsewhere in the event: the field holds an offset and a length */
    SHAPE_LOCATED_BYTES,
} FieldShape;

typedef struct {
    const char *name;
    uint32_t offset, size, element_size;
    FieldShape shape;
    bool is_signed;
    bool relative; /* a located field's offset counts from its own end */
} DatField;

typedef struct {
    DatField field;
    FieldType type;
    uint8_t index; /* in the declaration */
} BoundText;

/* Read as eight bytes, whatever its size, and cut down with no branch. */
typedef struct {
    uint32_t offset;
    uint8_t index, spare_bits;
    uint64_t sign, added;
} BoundNumber;

typedef struct {
    const char *name;
    const char *text;
    bool parsed;
    VEC(DatField) fields;
    uint32_t event; /* in the catalog; NONE unless declared and complete */
    EventRole role;
    bool is_unknown_variant;
    VEC(BoundNumber) numbers;
    VEC(BoundText) texts;
    uint16_t declared_fields, present_fields;
    uint32_t fixed_size;       /* covers every field that is read */
    const DatField *prev_comm; /* set for sched_switch */
} DatFormat;

typedef struct DatFile DatFile;

struct DatFile {
    Capture *capture;
    const Source *source;
    PageLayout layout;
    uint32_t page_size;
    Compression compression;
    Arena format_texts;
    VEC(DatFormat) formats;
    IndexVec format_of_id; /* index in formats, whose first stands for every unknown id */
    uint32_t first_format; /* among all the capture's */
    uint32_t type_offset, pid_offset;
    uint32_t common_size;               /* covers both; 0 until a format has given them */
    Map comm_of_pid, string_of_address; /* -> index in strings */
    VEC(const char *) strings;
    uint64_t tick_multiplier, tick_divisor; /* 0 unless the file converts its clock */
    int64_t time_offset;
    uint64_t page_bytes; /* of all buffers, once unpacked */
};

/* One CPU's data, or one buffer, as the header describes it. */
typedef struct {
    uint32_t cpu;
    uint64_t offset, size;
} CpuData;

typedef struct {
    char name[64], clock[32];
    uint32_t page_size;
    uint64_t section; /* version 7: where its data section starts */
    bool compressed;
    bool lacks_cpus; /* the file is cut, and the table that lists them is gone */
    VEC(CpuData) cpus;
} DatBuffer;

/* dat_container.c */
bool dat_open(Capture *capture, OpenFile *file, Error *error);
void dat_free(DatFile *dat);

/* dat_formats.c */
bool dat_read_page_layout(DatFile *dat, Span header_page);
void dat_add_format(DatFile *dat, Span text);
void dat_add_comms(DatFile *dat, Span text);
void dat_add_strings(DatFile *dat, Span text);
bool dat_bind_formats(DatFile *dat); /* false when no format says where an event keeps its id and pid */
void dat_parse_format(DatFile *dat, DatFormat *format); /* not thread-safe: libtraceevent is not */
const char *dat_lookup(const DatFile *dat, const Map *map, uint64_t key); /* NULL when absent */

/* dat_stream.c */
bool dat_add_buffer(DatFile *dat, const DatBuffer *described, Buffer **added, Error *error);
/* Appends the block's `size` bytes to `plain`, with padding. */
bool dat_decompress(const DatFile *dat, Worker *worker, const uint8_t *stored, size_t stored_size,
                    size_t size);
/* Where the compressed blocks that start at `offset` end; beyond the file when they are cut. */
uint64_t dat_blocks_end(const DatFile *dat, uint64_t offset);

/* dat_print.c */
void dat_describe_event(const DatFile *dat, const DatFormat *format, Span event, Text *out);

/* A field's bytes, cut to what lies within the event. */
static inline Span dat_field_bytes(const DatFile *dat, const DatField *field, Span event)
{
    size_t offset = field->offset;
    size_t size = field->size ? field->size : event.length;
    if (field->shape >= SHAPE_LOCATED_CHARS && offset + 4 <= event.length) {
        uint64_t place = load_number((const uint8_t *)event.start + offset, 4, dat->layout.big_endian);
        offset = (size_t)(place & 0xffff) + (field->relative ? offset + 4 : 0);
        size = (size_t)(place >> 16);
    }
    offset = MIN(offset, event.length);
    return (Span){event.start + offset, MIN(size, event.length - offset)};
}

static inline Span dat_field_chars(const DatFile *dat, const DatField *field, Span event)
{
    Span bytes = dat_field_bytes(dat, field, event);
    /* A located string's length is exact, and counts its terminator. */
    if (field->shape == SHAPE_LOCATED_CHARS && bytes.length > 1 && !bytes.start[bytes.length - 1] &&
        bytes.start[bytes.length - 2])
        return (Span){bytes.start, bytes.length - 1};
    return (Span){bytes.start, strnlen(bytes.start, bytes.length)};
}

static inline uint64_t dat_field_sign(const DatField *field)
{
    return field->is_signed ? UINT64_C(1) << (field->size * 8 - 1) : 0;
}

/* The field must lie within the event. */
static inline uint64_t dat_field_number(const DatFile *dat, const DatField *field, Span event)
{
    uint64_t value =
        load_number((const uint8_t *)event.start + field->offset, field->size, dat->layout.big_endian);
    return (value ^ dat_field_sign(field)) - dat_field_sign(field);
}

#endif
