#include "records.h"

#include <stddef.h>

#define FIELD_OF(bytes, name, big_endian)                                                                    \
    attribute_number(bytes, offsetof(struct perf_event_attr, name),                                          \
                     sizeof((struct perf_event_attr *)NULL)->name, big_endian)

/* Newer than some distributions' headers. */
enum { FORMAT_LOST = 1 << 4 };

/* An older kernel's attribute is shorter. */
static uint64_t attribute_number(StrView bytes, size_t at, size_t size, bool big_endian)
{
    return at + size <= bytes.length ? load_number((const uint8_t *)bytes.start + at, size, big_endian) : 0;
}

static uint8_t bytes_of(uint64_t fields)
{
    return (uint8_t)(WORD * __builtin_popcountll(fields));
}

/* Gives the field its place in the sample, if the sample has it. */
static uint8_t place_next(Attribute *attribute, uint64_t field)
{
    if (!(attribute->sample_type & field))
        return 0;
    attribute->fixed_bytes += WORD;
    return attribute->fixed_bytes - WORD;
}

static void lay_out(Attribute *attribute, bool has_trailers)
{
    attribute->fixed_bytes = WORD;
    uint8_t identifier_at = place_next(attribute, PERF_SAMPLE_IDENTIFIER);
    attribute->address_at = place_next(attribute, PERF_SAMPLE_IP);
    attribute->task_at = place_next(attribute, PERF_SAMPLE_TID);
    attribute->time_at = place_next(attribute, PERF_SAMPLE_TIME);
    place_next(attribute, PERF_SAMPLE_ADDR);
    uint8_t id_at = place_next(attribute, PERF_SAMPLE_ID);
    place_next(attribute, PERF_SAMPLE_STREAM_ID);
    attribute->cpu_at = place_next(attribute, PERF_SAMPLE_CPU);
    place_next(attribute, PERF_SAMPLE_PERIOD);
    attribute->id_at = identifier_at ? identifier_at : id_at;
    if (!has_trailers)
        return;
    /* A trailer has: pid and tid, time, id, stream, cpu, identifier. */
    uint64_t type = attribute->sample_type;
    uint8_t from_id =
        bytes_of(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));
    attribute->trailer_bytes = from_id + bytes_of(type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME));
    attribute->id_from_end = identifier_at ? WORD : id_at ? from_id : 0;
}

/* A CPU with two kinds of core has its unit's number in the upper half of a hardware event's. */
static ChainKind kind_of_counter(uint64_t type, uint64_t config)
{
    if (type == PERF_TYPE_SOFTWARE)
        return config == PERF_COUNT_SW_CPU_CLOCK    ? CHAIN_OF_CPU_CLOCK
               : config == PERF_COUNT_SW_TASK_CLOCK ? CHAIN_OF_TASK_CLOCK
                                                    : NO_CHAIN;
    bool counts_cycles =
        (uint32_t)config == PERF_COUNT_HW_CPU_CYCLES || (uint32_t)config == PERF_COUNT_HW_REF_CPU_CYCLES;
    return type == PERF_TYPE_HARDWARE && counts_cycles ? CHAIN_OF_CYCLES : NO_CHAIN;
}

void attributes_add(Attributes *attributes, StrView bytes)
{
    bool big_endian = attributes->big_endian;
    uint64_t flags = attribute_number(bytes, ATTRIBUTE_FLAGS_AT, WORD, big_endian);
    Attribute attribute = {.sample_type = FIELD_OF(bytes, sample_type, big_endian),
                           .read_format = FIELD_OF(bytes, read_format, big_endian),
                           .config = FIELD_OF(bytes, config, big_endian),
                           .is_tracepoint = FIELD_OF(bytes, type, big_endian) == PERF_TYPE_TRACEPOINT};
    lay_out(&attribute, (flags & flag_bit(FLAG_TRAILERS, big_endian)) != 0);
    /* The kernel samples every firing when it is asked for the period, unless it has a frequency to keep. */
    uint64_t period = FIELD_OF(bytes, sample_period, big_endian);
    attribute.is_thinned = flags & flag_bit(FLAG_FREQUENCY, big_endian) || period == 0 ||
                           (period > 1 && !(attribute.sample_type & PERF_SAMPLE_PERIOD));
    attribute.is_readable =
        attribute.is_tracepoint && attribute.time_at && attribute.sample_type & PERF_SAMPLE_RAW;
    attribute.is_plain =
        attribute.is_readable && !(attribute.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN));
    if (attribute.time_at && attribute.task_at)
        attribute.chain = kind_of_counter(FIELD_OF(bytes, type, big_endian), attribute.config);
    VEC_PUSH(attributes->all, attribute);
    if (!attribute.is_readable && attribute.chain == NO_CHAIN)
        return;
    attributes->has_tracepoints |= attribute.is_readable;
    attributes->has_cpu_samples |= attribute.chain != NO_CHAIN;
    attributes->needs_unwinding |=
        attribute.sample_type & PERF_SAMPLE_CALLCHAIN &&
        (attribute.sample_type & PERF_SAMPLE_STACK_USER ||
         FIELD_OF(bytes, branch_sample_type, big_endian) & PERF_SAMPLE_BRANCH_CALL_STACK);
    attributes->is_backward |= (flags & flag_bit(FLAG_BACKWARD, big_endian)) != 0;
    attributes->has_own_clock = (flags & flag_bit(FLAG_OWN_CLOCK, big_endian)) != 0;
    attributes->clock = (int32_t)FIELD_OF(bytes, clockid, big_endian);
}

void attributes_add_ids(Attributes *attributes, StrView ids)
{
    VEC_LAST(attributes->all).ids += (uint32_t)(ids.length / WORD);
    for (size_t at = 0; at + WORD <= ids.length; at += WORD)
        map_put(&attributes->of_id, attribute_number(ids, at, WORD, attributes->big_endian), 0,
                (uint32_t)attributes->all.count - 1);
}

uint32_t format_of(const Attribute *attribute, const Formats *formats)
{
    bool is_listed = attribute->is_tracepoint && attribute->config < formats->index_of_id.count;
    return is_listed ? formats->index_of_id.items[attribute->config] : 0;
}

void attributes_bind(Attributes *attributes, const Formats *formats)
{
    VEC_EACH(Attribute, attribute, attributes->all) {
        attribute->format = format_of(attribute, formats);
        const Format *format = &formats->events.items[attribute->format];
        if (attribute->is_readable)
            attribute->least_raw = MAX(formats->common_size, format->fixed_size);
        if (attribute->is_readable && format->prev_comm && attribute->sample_type & PERF_SAMPLE_CALLCHAIN)
            attribute->chain = CHAIN_OF_SWITCH;
        attributes->has_chains |= attribute->chain != NO_CHAIN;
    }
}

void attributes_free(Attributes *attributes)
{
    VEC_FREE(attributes->all);
    map_free(&attributes->of_id);
}

uint64_t trailer_id(const Attributes *attributes, PerfRecord record)
{
    size_t from_end = attributes->all.items[0].id_from_end;
    return from_end < record.size
               ? record_number(record, record.size - from_end, WORD, attributes->big_endian)
               : 0;
}

/* The records that perf makes up itself have the first event's trailer, and zeros in it. */
Sample trailer_of(const Attributes *attributes, PerfRecord record, size_t body_bytes)
{
    bool big_endian = attributes->big_endian;
    uint32_t index = map_get(&attributes->of_id, trailer_id(attributes, record), 0);
    const Attribute *attribute = &attributes->all.items[index == NONE ? 0 : index];
    Sample trailer = {.attribute = attribute, .tgid = -1, .tid = -1};
    if (attribute->trailer_bytes == 0 || WORD + body_bytes + attribute->trailer_bytes > record.size)
        return trailer;
    size_t at = record.size - attribute->trailer_bytes;
    if (attribute->task_at) {
        trailer.tgid = (int32_t)record_number(record, at, 4, big_endian);
        trailer.tid = (int32_t)record_number(record, at + 4, 4, big_endian);
        at += WORD;
    }
    uint64_t time = attribute->time_at ? record_number(record, at, WORD, big_endian) : 0;
    trailer.time = (Nanos)MIN(time, TIME_LIMIT);
    at += bytes_of(attribute->sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    trailer.cpu = attribute->cpu_at ? (uint32_t)record_number(record, at, 4, big_endian) : 0;
    return trailer;
}

/* The count that starts a list, cut down to what no record can hold, so that sums do not overflow. */
static uint64_t list_length(PerfRecord record, uint64_t at, bool big_endian)
{
    uint64_t count = record_number(record, at, WORD, big_endian);
    return MIN(count, UINT16_MAX);
}

uint64_t read_lists(const Attribute *attribute, PerfRecord record, bool big_endian, StrView *chain)
{
    uint64_t at = attribute->fixed_bytes;
    if (attribute->sample_type & PERF_SAMPLE_READ) {
        uint64_t format = attribute->read_format;
        uint64_t each = WORD + bytes_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
        at += format & PERF_FORMAT_GROUP ? WORD + each * list_length(record, at, big_endian) : each;
        at += bytes_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    }
    bool has_chain = attribute->sample_type & PERF_SAMPLE_CALLCHAIN;
    uint64_t bytes = has_chain ? WORD * list_length(record, at, big_endian) : 0;
    at += has_chain ? WORD + bytes : 0;
    if (attribute->chain == NO_CHAIN || at > record.size)
        return at;
    if (bytes)
        *chain = (StrView){(const char *)record.start + at - bytes, (size_t)bytes};
    else if (attribute->address_at && is_cpu_sample(attribute))
        *chain = (StrView){(const char *)record.start + attribute->address_at, WORD};
    return at;
}
