/*
 * perf's records, as perf_event_open(2) and perf.data-file-format.txt describe them.
 *
 *   record   u32 type | u16 misc | u16 size, with these eight bytes | body
 *   sample   a body of those fields that its event's attribute asks for, in a fixed order:
 *            identifier, ip, pid and tid, time, addr, id, stream, cpu, period, counts, call chain, raw, ...
 *
 * A tracepoint's raw field is the event as ftrace has it. The kernel's other records end in a trailer, which
 * repeats some of a sample's fields.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_RECORDS_H
#define GPUGANTT_INPUT_FORMATS_PERF_RECORDS_H

#include "input/ftrace/formats.h"
#include "input/symbols/chain.h"

#include <linux/perf_event.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BIG_ENDIAN "2ELIFREP"

enum { WORD = 8, PIPE_HEADER_BYTES = 2 * WORD };

/* Those that perf adds to the kernel's. */
enum {
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66, /* which follows it, outside its size */
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_ID_INDEX = 69,
    RECORD_AUXTRACE = 71, /* likewise */
    RECORD_THREAD_MAP = 73,
    RECORD_FEATURE = 80, /* u64 feature | its data */
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
    RECORD_TYPE_LIMIT = 256,
};

/* A cut gives each fact that it carries as a command line of one word: perf refuses records that it does not
 * know. */
enum { FEATURE_CPU_COUNT = 7, FEATURE_COMMAND_LINE = 11 };
enum { FIRST_ARGUMENT_AT = 2 * WORD + 8 }; /* after u32 count | u32 length */

/* Bits of an attribute's flags, as a little-endian compiler numbers them. */
enum { FLAG_FREQUENCY = 10, FLAG_TRAILERS = 18, FLAG_OWN_CLOCK = 25, FLAG_BACKWARD = 27 };
enum { ATTRIBUTE_FLAGS_AT = 40 };

typedef struct {
    uint32_t type;
    uint16_t misc;
    const uint8_t *start; /* of its header */
    size_t size;
} PerfRecord;

/* One recorded event. Places count from the start of a sample's record, and are 0 for what it lacks. */
typedef struct {
    uint64_t sample_type, read_format, config;
    uint8_t id_at, address_at, task_at, time_at, cpu_at;
    uint8_t fixed_bytes;
    uint8_t trailer_bytes, id_from_end;
    bool is_tracepoint;
    bool is_thinned;    /* only some of its firings were sampled */
    bool is_readable;   /* a tracepoint whose samples have a time and their raw field */
    bool is_plain;      /* readable, with no list before its raw field */
    ChainKind chain;    /* what its samples' call chains are kept as */
    uint32_t ids;       /* one for each CPU, or thread, that it was opened on */
    uint32_t format;    /* in the formats' `events` */
    uint32_t least_raw; /* that covers every field which is read */
} Attribute;

typedef struct {
    bool big_endian;
    VEC(Attribute) all;
    Map of_id;                             /* -> index in `all` */
    bool has_tracepoints, has_cpu_samples; /* that can be read */
    bool has_chains;
    bool needs_unwinding; /* the callers in programs are not in the chains */
    bool is_backward, has_own_clock;
    int32_t clock;
} Attributes;

typedef struct {
    const Attribute *attribute;
    Nanos time;
    int32_t tgid, tid; /* as perf's pid namespace has them; -1 when unknown */
    uint32_t cpu;      /* 0 when unknown */
    uint16_t mode;     /* of the chain's first address, unless the chain says */
    StrView raw;
    StrView chain; /* u64 addresses from the innermost, and marks of their mode; empty unless it is kept */
} Sample;

/* `bytes` hold a perf_event_attr of PERF_ATTR_SIZE_VER0 or more. */
void attributes_add(Attributes *attributes, StrView bytes);
void attributes_add_ids(Attributes *attributes, StrView ids);           /* of the last one added */
uint32_t format_of(const Attribute *attribute, const Formats *formats); /* 0 when they lack it */
void attributes_bind(Attributes *attributes, const Formats *formats);
void attributes_free(Attributes *attributes);
/* What a record of the kernel's that is no sample says in its trailer. `body_bytes` precede that at least. */
Sample trailer_of(const Attributes *attributes, PerfRecord record, size_t body_bytes);
uint64_t trailer_id(const Attributes *attributes, PerfRecord record); /* 0 when it has none */
/* Finds a sample's call chain, and returns where its raw field would start. That may be past its end. */
uint64_t read_lists(const Attribute *attribute, PerfRecord record, bool big_endian, StrView *chain);

static inline uint64_t flag_bit(unsigned flag, bool big_endian)
{
    return UINT64_C(1) << (big_endian ? 63 - flag : flag);
}

/* There must be a WORD to read. */
static ALWAYS_INLINE PerfRecord record_starting(const uint8_t *start, bool big_endian)
{
    return (PerfRecord){(uint32_t)load_number(start, 4, big_endian),
                        (uint16_t)load_number(start + 4, 2, big_endian), start,
                        (size_t)load_number(start + 6, 2, big_endian)};
}

/* 0 for what lies outside the record. */
static ALWAYS_INLINE uint64_t record_number(PerfRecord record, uint64_t at, size_t size, bool big_endian)
{
    return at + size <= record.size ? load_number(record.start + at, size, big_endian) : 0;
}

static inline bool record_is_compressed(PerfRecord record)
{
    return record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED_PADDED;
}

/* How many bytes belong to it after its size. */
static inline uint64_t record_payload(PerfRecord record, bool big_endian)
{
    size_t size = record.type == RECORD_TRACING_DATA ? 4 : record.type == RECORD_AUXTRACE ? WORD : 0;
    return size ? record_number(record, WORD, size, big_endian) : 0;
}

/* perf sees to it that all events keep their id in the same place. NULL for an id that none has. */
static ALWAYS_INLINE const Attribute *attribute_of(const Attributes *attributes, PerfRecord record,
                                                   bool big_endian)
{
    const Attribute *first = attributes->all.items;
    if (attributes->all.count == 1)
        return first;
    uint32_t index = map_get(&attributes->of_id, record_number(record, first->id_at, WORD, big_endian), 0);
    return index == NONE ? NULL : first + index;
}

typedef enum { SAMPLE_KEPT, SAMPLE_OF_OTHER, SAMPLE_DAMAGED } SampleKind;

static inline bool is_cpu_sample(const Attribute *attribute)
{
    return attribute->chain != NO_CHAIN && !attribute->is_tracepoint;
}

/* Inlined once more for the plain, which most are. */
static ALWAYS_INLINE SampleKind sample_fill(const Attribute *attribute, bool is_plain, const Formats *formats,
                                            PerfRecord record, bool big_endian, Sample *sample)
{
    const uint64_t after_raw = ~(uint64_t)(2 * PERF_SAMPLE_RAW - 1) & ~(uint64_t)PERF_SAMPLE_IDENTIFIER;
    bool is_readable = is_plain || attribute->is_readable;
    StrView chain = {"", 0};
    uint64_t at = is_plain ? attribute->fixed_bytes : read_lists(attribute, record, big_endian, &chain);
    bool has_raw = is_plain || attribute->sample_type & PERF_SAMPLE_RAW;
    uint64_t length = has_raw ? record_number(record, at, 4, big_endian) : 0;
    uint64_t end = at + (has_raw ? 4 : 0) + length;
    if (length < attribute->least_raw || end > record.size ||
        (record.size - end >= WORD && !(attribute->sample_type & after_raw)))
        return SAMPLE_DAMAGED;
    const uint8_t *raw = record.start + end - length;
    uint64_t time = load_number(record.start + attribute->time_at, WORD, big_endian);
    const uint8_t *task = record.start + attribute->task_at;
    *sample = (Sample){
        .attribute = attribute,
        .time = (Nanos)time,
        .tgid = attribute->task_at ? (int32_t)load_number(task, 4, big_endian) : -1,
        .tid = attribute->task_at ? (int32_t)load_number(task + 4, 4, big_endian) : -1,
        .cpu = attribute->cpu_at ? (uint32_t)load_number(record.start + attribute->cpu_at, 4, big_endian) : 0,
        .mode = is_plain ? 0 : record.misc & PERF_RECORD_MISC_CPUMODE_MASK,
        .raw = {(const char *)raw, is_readable ? (size_t)length : 0},
        .chain = chain};
    bool is_sound =
        time < TIME_LIMIT && sample->cpu < MAX_CPUS &&
        (!is_readable || load_number(raw + formats->type_offset, 2, big_endian) == attribute->config);
    return is_sound ? SAMPLE_KEPT : SAMPLE_DAMAGED;
}

/* Only a tracepoint's and a CPU's fill in more than the attribute. Formats are only used for the first. */
static ALWAYS_INLINE SampleKind sample_parse(const Attributes *attributes, const Formats *formats,
                                             PerfRecord record, bool big_endian, Sample *sample)
{
    const Attribute *attribute = sample->attribute = attribute_of(attributes, record, big_endian);
    if (!attribute || record.size < attribute->fixed_bytes)
        return SAMPLE_DAMAGED;
    if (attribute->is_plain)
        return sample_fill(attribute, true, formats, record, big_endian, sample);
    if (!attribute->is_readable && attribute->chain == NO_CHAIN)
        return SAMPLE_OF_OTHER;
    return sample_fill(attribute, false, formats, record, big_endian, sample);
}

#endif
