/*
 * What a kernel says about its events: their formats, its page header, and its tables of names. trace.dat,
 * perf.data and tracefs hold the same texts, so nothing here knows where they came from.
 */
#ifndef GPUGANTT_INPUT_FTRACE_FORMATS_H
#define GPUGANTT_INPUT_FTRACE_FORMATS_H

#include "kallsyms.h"
#include "page.h"

#include "gpugantt/input/capture.h"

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
} Field;

typedef struct {
    uint64_t value;
    const char *name;
} Symbol;

typedef struct {
    VEC(Symbol) names;
    bool are_bits;
} Symbols;

typedef struct {
    Field field;
    FieldType type;
    uint8_t index; /* in the declaration */
    bool is_stack;
    Symbols symbols; /* of a FIELD_FLAGS */
} BoundText;

/* Read as eight bytes, whatever its size, and cut down with no branch. */
typedef struct {
    uint32_t offset;
    uint8_t index, spare_bits;
    uint64_t mask, sign;
} BoundNumber;

typedef struct {
    const char *name, *system;
    const char *text; /* its format file */
    uint16_t id;
    bool parsed;
    VEC(Field) fields;
    /* Bound to a driver's declaration. */
    uint8_t event; /* in the catalog; UNDECLARED unless declared and complete */
    bool makes_jobs, needs_comm, is_unknown_variant;
    VEC(BoundNumber) numbers;
    VEC(BoundText) texts;
    uint16_t declared_fields, present_fields, time_fields; /* a count; a bit for each */
    uint32_t fixed_size;                                   /* covers every field that is read */
    const Field *prev_comm;                                /* set for sched_switch */
} Format;

typedef struct {
    StringPool *pool;
    PageLayout layout;  /* whose `commit_size` is that of the kernel's long */
    uint32_t page_size; /* as the page header gives it */
    Arena texts;
    VEC(Format) events;    /* the first stands for every unknown id */
    IndexVec index_of_id;  /* in `events` */
    uint32_t first_format; /* among all the capture's */
    uint32_t type_offset, pid_offset;
    uint32_t flags_offset;              /* NONE when events have no common_flags */
    uint32_t common_size;               /* covers all three; 0 until a format has given them */
    uint32_t common_format;             /* that one, in `events` */
    Map comm_of_pid, string_of_address; /* -> index in strings */
    VEC(const char *) strings;
    Kallsyms *kallsyms; /* NULL where the file has none */
} Formats;

void formats_init(Formats *formats, StringPool *pool, bool big_endian);
void formats_free(Formats *formats);
bool formats_read_page_layout(Formats *formats, StrView header_page);
void formats_add(Formats *formats, const char *system, StrView text);
void formats_add_comms(Formats *formats, StrView text);                           /* saved_cmdlines */
void formats_add_strings(Formats *formats, StrView text);                         /* printk_formats */
const char *formats_lookup(const Formats *formats, const Map *map, uint64_t key); /* NULL when absent */
void format_parse(const Formats *formats, Format *format);     /* not thread-safe: libtraceevent is not */
const Field *format_field(const Format *format, StrView name); /* NULL when absent */
uint32_t type_bytes(const Formats *formats, StrView type);     /* of a C integer type; 8 when unknown */

/* bind.c: once all are added. False when no format says where an event keeps its id and pid. */
bool formats_bind(Formats *formats, Capture *capture);
bool format_agrees_on_common_fields(const Formats *formats, Format *format); /* on those two; it parses it */

/* The event must have `common_size` bytes. */
static ALWAYS_INLINE uint32_t formats_index_of(const Formats *formats, const uint8_t *event, bool big_endian)
{
    uint64_t id = load_number(event + formats->type_offset, 2, big_endian);
    return id < formats->index_of_id.count ? formats->index_of_id.items[id] : 0;
}

static ALWAYS_INLINE int32_t formats_pid_of(const Formats *formats, const uint8_t *event, bool big_endian)
{
    return (int32_t)load_number(event + formats->pid_offset, 4, big_endian);
}

static inline bool field_is_scalar(const Field *field)
{
    return field && field->shape <= SHAPE_ADDRESS;
}

/* A field's bytes, cut to what lies within the event. */
static inline StrView field_bytes(const Formats *formats, const Field *field, StrView event)
{
    size_t offset = field->offset;
    size_t size = field->size ? field->size : event.length;
    if (field->shape >= SHAPE_LOCATED_CHARS && offset + 4 <= event.length) {
        uint64_t place = load_number((const uint8_t *)event.start + offset, 4, formats->layout.big_endian);
        offset = (size_t)(place & 0xffff) + (field->relative ? offset + 4 : 0);
        size = (size_t)(place >> 16);
    }
    offset = MIN(offset, event.length);
    return (StrView){event.start + offset, MIN(size, event.length - offset)};
}

static inline StrView field_chars(const Formats *formats, const Field *field, StrView event)
{
    StrView bytes = field_bytes(formats, field, event);
    /* A located string's length is exact, and counts its terminator. */
    if (field->shape == SHAPE_LOCATED_CHARS && bytes.length > 1 && !bytes.start[bytes.length - 1] &&
        bytes.start[bytes.length - 2])
        return (StrView){bytes.start, bytes.length - 1};
    return (StrView){bytes.start, strnlen(bytes.start, bytes.length)};
}

static inline uint64_t field_sign(const Field *field)
{
    return field->is_signed ? UINT64_C(1) << (field->size * 8 - 1) : 0;
}

/* The field must lie within the event. */
static inline uint64_t field_number(const Formats *formats, const Field *field, StrView event)
{
    uint64_t value =
        load_number((const uint8_t *)event.start + field->offset, field->size, formats->layout.big_endian);
    return (value ^ field_sign(field)) - field_sign(field);
}

#endif
