/*
 *   file   magic | u64 size | u64 size of an attribute's entry | attributes | data | unused | 256 bits of
 * features Each section is u64 offset | u64 size. An entry is a perf_event_attr and the section of its ids.
 *          A section for each feature follows the data, once perf has ended.
 *   pipe   magic | u64 16 | records, the first of which hold the attributes and the features
 *
 * The formats are a feature, the tracing data, which is the start of a trace.dat of version 6.
 */
#include "perf.h"

#include "input/formats/dat/header.h"

#include <inttypes.h>

enum { FILE_HEADER_BYTES = 104, SECTION_BYTES = 2 * WORD };
enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_RELEASE = 4,
    FEATURE_DIRECTORY = 24
};

static bool broken(const Source *source, uint64_t offset, const char *part, Error *error)
{
    return FAIL(error, "%s: offset %" PRIu64 ": the file is truncated or damaged in %s", source->name,
                MIN(offset, source->size), part);
}

static Extent extent_of(uint64_t offset, uint64_t size)
{
    return (Extent){offset, offset + MIN(size, UINT64_MAX - offset)};
}

static Extent read_section(Reader *reader)
{
    uint64_t offset = reader_number(reader, WORD);
    return extent_of(offset, reader_number(reader, WORD));
}

static bool has_room(const Source *source, uint64_t attributes, uint64_t ids, Error *error)
{
    return (attributes <= MAX_ATTRIBUTES && ids <= MAX_ENTRIES) ||
           FAIL(error, "%s: claims over %d kinds of event, or over %d ids for them", source->name,
                MAX_ATTRIBUTES, MAX_ENTRIES);
}

static bool read_attributes(Reader *reader, Extent section, uint64_t entry_bytes, Attributes *attributes,
                            Error *error)
{
    const Source *source = reader->source;
    if (entry_bytes < PERF_ATTR_SIZE_VER0 + SECTION_BYTES || entry_bytes > UINT16_MAX ||
        section.end > source->size)
        return broken(source, section.begin, "the list of events", error);
    uint64_t count = (section.end - section.begin) / entry_bytes;
    uint64_t ids = 0;
    Bytes room = {0};
    bool read = has_room(source, count, 0, error);
    for (reader->offset = section.begin; read && count > 0; count--) {
        size_t length = (size_t)entry_bytes - SECTION_BYTES;
        const uint8_t *bytes = reader_take(reader, length);
        if (bytes)
            attributes_add(attributes, (StrView){(const char *)bytes, length});
        Extent list = read_section(reader);
        if (reader->failed || list.end > source->size)
            read = broken(source, reader->offset, "the list of events", error);
        ids += (list.end - list.begin) / WORD;
        read = read && has_room(source, 0, ids, error);
        if (read)
            attributes_add_ids(attributes,
                               read_padded(source, list.begin, (size_t)(list.end - list.begin), &room));
    }
    VEC_FREE(room);
    return read;
}

/* They are an array of the machine's longs, whose size the file does not give. Every file has a host name. */
static uint64_t read_features(Reader *reader)
{
    uint64_t bits = reader_number(reader, WORD);
    bool has_short_words =
        reader->big_endian && !(bits >> FEATURE_HOSTNAME & 1) && bits >> (32 + FEATURE_HOSTNAME) & 1;
    return has_short_words ? bits >> 32 | bits << 32 : bits;
}

/* Build ids are records, the CPUs u32 available | u32 online, and a string u32 size | text. */
static void take_feature(PerfHeader *header, uint64_t feature, StrView data, bool big_endian)
{
    const uint8_t *bytes = (const uint8_t *)data.start;
    KernelIdentity *kernel = &header->mappings->kernel;
    if (data.length < WORD)
        return;
    if (feature == FEATURE_CPU_COUNT)
        header->online_cpus = (uint32_t)load_number(bytes + 4, 4, big_endian);
    if (feature == FEATURE_HOSTNAME || feature == FEATURE_RELEASE)
        *(feature == FEATURE_HOSTNAME ? &kernel->host : &kernel->release) =
            intern(header->mappings->strings, data.start + 4, data.length - 4);
    for (size_t at = 0; feature == FEATURE_BUILD_IDS && at + WORD <= data.length;) {
        PerfRecord record = record_starting(bytes + at, big_endian);
        if (record.size < WORD || record.size > data.length - at)
            break;
        mappings_take_build_id(header->mappings, record);
        at += record.size;
    }
}

/* The features' sections stand in the order of their bits. */
static void read_feature_sections(Reader *reader, PerfHeader *header, uint64_t features)
{
    enum { MOST_FEATURE_BYTES = 16 << 20 };
    const Source *source = reader->source;
    Bytes room = {0};
    reader->offset = header->data.end;
    for (unsigned feature = FEATURE_TRACING_DATA; feature <= FEATURE_CPU_COUNT; feature++) {
        if (!(features >> feature & 1))
            continue;
        Extent section = read_section(reader);
        bool is_there = !reader->failed && section.begin < source->size;
        if (feature == FEATURE_TRACING_DATA) {
            header->is_unfinished = !is_there;
            header->tracing_data = is_there ? section : header->tracing_data;
        } else if (is_there) {
            size_t length = (size_t)MIN(section.end - section.begin, MOST_FEATURE_BYTES);
            take_feature(header, feature, read_padded(source, section.begin, length, &room),
                         reader->big_endian);
        }
    }
    VEC_FREE(room);
}

static bool read_file_header(Reader *reader, PerfHeader *header, Attributes *attributes, Error *error)
{
    const Source *source = reader->source;
    uint64_t entry_bytes = reader_number(reader, WORD);
    Extent entries = read_section(reader);
    header->data = read_section(reader);
    reader_skip(reader, SECTION_BYTES);
    uint64_t features = read_features(reader);
    if (reader->failed || header->data.begin < FILE_HEADER_BYTES)
        return broken(source, reader->offset, "the header", error);
    if (!read_attributes(reader, entries, entry_bytes, attributes, error))
        return false;
    header->heads_directory = features >> FEATURE_DIRECTORY & 1;
    if (header->data.end == header->data.begin)
        header->data.end = UINT64_MAX;
    header->is_unfinished = header->data.end > source->size;
    if (!header->is_unfinished)
        read_feature_sections(reader, header, features);
    return true;
}

static bool take_attribute_record(PerfRecord record, Attributes *attributes)
{
    uint64_t size = record_number(record, WORD + 4, 4, attributes->big_endian);
    if (size < PERF_ATTR_SIZE_VER0 || WORD + size > record.size)
        return false;
    const char *body = (const char *)record.start + WORD;
    attributes_add(attributes, (StrView){body, (size_t)size});
    attributes_add_ids(attributes, str_between(body + size, (const char *)record.start + record.size));
    return true;
}

/* What describes the samples comes before the first of them. */
static bool read_pipe_header(Reader *reader, PerfHeader *header, Attributes *attributes, Error *error)
{
    const Source *source = reader->source;
    bool big_endian = attributes->big_endian;
    header->is_pipe = true;
    header->data = (Extent){PIPE_HEADER_BYTES, source->size};
    for (const uint8_t *start; (start = reader_take(reader, WORD)) != NULL;) {
        PerfRecord record = record_starting(start, big_endian);
        if (record.type == PERF_RECORD_SAMPLE || record_is_compressed(record))
            return true;
        reader->offset -= WORD;
        record.start = record.size >= WORD ? reader_take(reader, record.size) : NULL;
        if (!record.start || (record.type == RECORD_ATTRIBUTE && !take_attribute_record(record, attributes)))
            break;
        if (!has_room(source, attributes->all.count, attributes->of_id.count, error))
            return false;
        uint64_t payload = record_payload(record, big_endian);
        if (record.type == RECORD_FEATURE && record.size >= (size_t)2 * WORD)
            take_feature(
                header, record_number(record, WORD, WORD, big_endian),
                (StrView){(const char *)record.start + (size_t)2 * WORD, record.size - (size_t)2 * WORD},
                big_endian);
        if (record.type == RECORD_FEATURE && record.size > FIRST_ARGUMENT_AT &&
            record_number(record, WORD, WORD, big_endian) == FEATURE_COMMAND_LINE) {
            const char *word = (const char *)record.start + FIRST_ARGUMENT_AT;
            text_append(header->carried, word, strnlen(word, record.size - FIRST_ARGUMENT_AT));
        }
        if (record.type == RECORD_TRACING_DATA)
            header->tracing_data = extent_of(reader->offset, payload);
        reader_skip(reader, payload);
    }
    return header->tracing_data.end || reader->offset == source->size ||
           broken(source, reader->offset, "the header", error);
}

bool perf_read_header(const Source *source, PerfHeader *header, Attributes *attributes, Error *error)
{
    Reader reader = reader_at(source, 0);
    reader.big_endian = attributes->big_endian =
        reader_number(&reader, 1) == (uint8_t)PERF_MAGIC_BIG_ENDIAN[0];
    reader_skip(&reader, WORD - 1);
    uint64_t size = reader_number(&reader, WORD);
    bool read = size == PIPE_HEADER_BYTES   ? read_pipe_header(&reader, header, attributes, error)
                : size >= FILE_HEADER_BYTES ? read_file_header(&reader, header, attributes, error)
                                            : broken(source, WORD, "the header", error);
    reader_free(&reader);
    if (read &&
        (attributes->all.count == 0 || (attributes->all.count > 1 && !attributes->all.items[0].id_at)))
        return broken(source, PIPE_HEADER_BYTES, "the list of events", error);
    return read;
}

static void read_kallsyms(const void *context, Text *out)
{
    const PerfFile *file = context;
    Reader reader = reader_at(&file->index->tracing_source, file->kallsyms.begin);
    reader.big_endian = file->index->attributes.big_endian;
    header_add_kallsyms(&reader, out);
}

bool perf_read_formats(PerfFile *file, Capture *capture, Error *error)
{
    const PerfIndex *index = file->index;
    Formats *formats = &file->formats;
    formats->layout.big_endian = index->attributes.big_endian;
    if (!index->tracing_data.end)
        return true;
    const Source *source = &index->tracing_source;
    Reader reader = reader_at(source, index->tracing_data.begin);
    reader.end = MIN(index->tracing_data.end, source->size);
    reader.big_endian = index->attributes.big_endian;
    char tag[sizeof DAT_MAGIC];
    reader_string(&reader, tag, sizeof tag); /* its version is cut off */
    reader_skip(&reader, 1 + 1 + 4);         /* byte order, size of a long, page size */
    const char *damaged = strcmp(tag, DAT_MAGIC) == 0 ? NULL : "the tracing data";
    /* The task names that follow are left over from whatever ftrace last recorded. */
    for (const HeaderPart *part = header_parts; !damaged && part->option != OPTION_CMDLINES; part++) {
        uint64_t begin = reader.offset;
        part->read(formats, &reader);
        if (part->option == OPTION_KALLSYMS && reader.offset > begin + sizeof(uint32_t)) {
            file->kallsyms = (Extent){begin, reader.offset};
            formats->kallsyms = kallsyms_new(read_kallsyms, file);
        }
        damaged = reader.failed && part->needed ? part->name : NULL;
    }
    reader_free(&reader);
    if (!formats_bind(formats, capture) && !damaged && index->attributes.has_tracepoints)
        damaged = "the event formats: none describes these events";
    return !damaged || broken(source, reader.offset, damaged, error);
}
