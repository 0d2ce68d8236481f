/*
 * Both versions start with: magic | version\0 | u8 big-endian | u8 long size | u32 page size
 *
 *   6   page and entry headers | ftrace formats | event formats | kallsyms | printk | cmdlines | u32 CPUs
 *       | ["options  \0" options] | "flyrecord\0" (u64 offset, u64 size) per CPU, or "latency  \0" text
 *   7   compression\0 | its version\0 | u64 offset of the first options section
 *       Each section is u16 id | u16 flags | u32 name | u64 size | data. Options point to the other
 *       sections, which hold what version 6 has in line, and to the next options section.
 */
#include "dat.h"
#include "spool.h"

#include "text_stream.h"

#include <inttypes.h>

enum { MAX_TEXT_BYTES = 64 << 20, MAX_OPTION_SECTIONS = 1024, SECTION_HEADER_BYTES = 16, TAG_BYTES = 10 };

typedef enum {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_CPU_STATS = 2,
    OPTION_BUFFER = 3,
    OPTION_TRACE_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_TSC_TO_NS = 14,
    OPTION_HEADER_INFO = 16,
    OPTION_FTRACE_FORMATS = 17,
    OPTION_EVENT_FORMATS = 18,
    OPTION_KALLSYMS = 19,
    OPTION_PRINTK = 20,
    OPTION_CMDLINES = 21,
    OPTION_BUFFER_TEXT = 22,
    OPTION_COUNT,
} OptionId;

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

static bool broken(const Header *header, uint64_t offset, const char *part)
{
    const Source *source = header->dat->source;
    return FAIL(header->error, "%s: offset %" PRIu64 ": the file is cut short or damaged in %s", source->name,
                MIN(offset, source->size), part);
}

static Reader file_reader(const Header *header, uint64_t offset)
{
    Reader reader = reader_at(header->dat->source, offset);
    reader.big_endian = header->dat->layout.big_endian;
    return reader;
}

static Span sized_text(Reader *reader, size_t size_bytes)
{
    uint64_t size = reader_number(reader, size_bytes);
    reader->failed |= size > MAX_TEXT_BYTES;
    const char *text = (const char *)reader_take(reader, size);
    return text ? (Span){text, (size_t)size} : (Span){"", 0};
}

static bool take_tag(Reader *reader, const char *tag)
{
    const uint8_t *bytes = reader_take(reader, strlen(tag) + 1);
    return bytes && memcmp(bytes, tag, strlen(tag) + 1) == 0;
}

static void read_header_info(DatFile *dat, Reader *reader)
{
    bool valid = take_tag(reader, "header_page") && dat_read_page_layout(dat, sized_text(reader, 8)) &&
                 take_tag(reader, "header_event");
    reader_skip(reader, reader_number(reader, 8));
    reader->failed |= !valid;
}

static void read_formats(DatFile *dat, Reader *reader)
{
    for (uint64_t count = reader_number(reader, 4); count > 0 && !reader->failed; count--)
        dat_add_format(dat, sized_text(reader, 8));
}

static void read_systems(DatFile *dat, Reader *reader)
{
    for (uint64_t count = reader_number(reader, 4); count > 0 && !reader->failed; count--) {
        char system[1];
        reader_string(reader, system, sizeof system);
        read_formats(dat, reader);
    }
}

static void skip_kallsyms(DatFile *dat, Reader *reader)
{
    (void)dat;
    reader_skip(reader, reader_number(reader, 4));
}

static void read_printk(DatFile *dat, Reader *reader)
{
    dat_add_strings(dat, sized_text(reader, 4));
}

static void read_cmdlines(DatFile *dat, Reader *reader)
{
    dat_add_comms(dat, sized_text(reader, 8));
}

/* In the order that version 6 has them. */
static const struct {
    void (*read)(DatFile *dat, Reader *reader);
    const char *name;
    OptionId option;
    bool needed;
} parts[] = {
    {read_header_info, "the page header's description", OPTION_HEADER_INFO, true},
    {read_formats, "the ftrace event formats", OPTION_FTRACE_FORMATS, true},
    {read_systems, "the event formats", OPTION_EVENT_FORMATS, true},
    {skip_kallsyms, "the kernel symbols", OPTION_KALLSYMS, false},
    {read_printk, "the printk formats", OPTION_PRINTK, false},
    {read_cmdlines, "the task names", OPTION_CMDLINES, false},
};

/* The clock in use is the one in brackets. */
static void read_clock(char *clock, size_t capacity, const char *list)
{
    const char *open = strchr(list, '[');
    const char *name = open ? open + 1 : list;
    size_t length = MIN(strcspn(name, "] \n"), capacity - 1);
    memcpy(clock, name, length);
    clock[length] = '\0';
}

static uint64_t stat_value(const char *stats, const char *key)
{
    const char *at = strstr(stats, key);
    return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static void read_cpu_stats(Header *header, const char *stats)
{
    const char *buffer = strstr(stats, "Buffer: ");
    if (buffer) {
        buffer += strlen("Buffer: ");
        header->claimed_buffer = intern(header->dat->capture->strings, buffer, strcspn(buffer, "\n"));
    }
    uint64_t cpu = stat_value(stats, "CPU: ");
    CpuClaim claim = {true, stat_value(stats, "\noverrun: "), stat_value(stats, "\ndropped events: "),
                      stat_value(stats, "\nread events: ")};
    if (strstr(stats, "CPU: ") && cpu < MAX_CPUS)
        VEC_PUSH(header->claims, (NamedClaim){header->claimed_buffer, (uint32_t)cpu, claim});
}

static void read_buffer_option(Header *header, Reader *option)
{
    DatBuffer buffer = {.page_size = header->dat->page_size};
    uint64_t offset = reader_number(option, 8);
    reader_string(option, buffer.name, sizeof buffer.name);
    if (header->version == 6) {
        VEC_PUSH(header->buffer_tables, (int64_t)offset);
    } else {
        reader_string(option, buffer.clock, sizeof buffer.clock);
        buffer.page_size = (uint32_t)reader_number(option, 4);
        buffer.section = offset;
        for (uint64_t count = reader_number(option, 4); count > 0 && !option->failed; count--) {
            CpuData data = {.cpu = (uint32_t)reader_number(option, 4)};
            data.offset = reader_number(option, 8);
            data.size = reader_number(option, 8);
            option->failed |= data.cpu >= MAX_CPUS;
            VEC_PUSH(buffer.cpus, data);
        }
    }
    VEC_PUSH(header->buffers, buffer);
}

static void read_option(Header *header, uint64_t id, Reader *option)
{
    DatFile *dat = header->dat;
    Trace *findings = &dat->capture->findings;
    const char *text = (const char *)option->window.items;
    switch (id) {
    case OPTION_DATE:
    case OPTION_OFFSET:
        dat->time_offset = time_shifted(
            dat->time_offset, scale(strtoll(text, NULL, 0), id == OPTION_DATE ? MICROSECOND : 1, 1));
        break;
    case OPTION_CPU_STATS:
        read_cpu_stats(header, text);
        break;
    case OPTION_BUFFER:
        read_buffer_option(header, option);
        break;
    case OPTION_TRACE_CLOCK:
        header->has_clock_option = true;
        read_clock(header->clock, sizeof header->clock, text);
        break;
    case OPTION_UNAME:
        trace_note(findings, NOTE_INFO, "%s: recorded on %.200s", dat->source->name, text);
        break;
    case OPTION_TSC_TO_NS:
        dat->tick_multiplier = reader_number(option, 4);
        dat->tick_divisor = UINT64_C(1) << (reader_number(option, 4) & 63);
        break;
    case OPTION_DONE:
        header->next_options = reader_number(option, 8);
        break;
    default:
        /* That includes the CPU count, whose number some recorders use for their list of tgids. */
        if (header->version == 7 && id >= OPTION_HEADER_INFO && id < OPTION_COUNT)
            header->sections[id] = reader_number(option, 8);
    }
}

static void read_options(Header *header, Reader *reader)
{
    for (uint64_t id = 1; id != OPTION_DONE && !reader->failed;) {
        id = reader_number(reader, 2);
        if (id == OPTION_DONE && header->version == 6)
            return;
        Span data = sized_text(reader, 4);
        Reader option = {.end = data.length, .big_endian = reader->big_endian};
        VEC_COVER(option.window, data.length);
        memcpy(option.window.items, data.start, data.length);
        size_t buffers = header->buffers.count;
        if (!reader->failed)
            read_option(header, id, &option);
        reader->failed |= option.failed;
        if (option.failed && header->buffers.count > buffers)
            VEC_FREE(VEC_LAST(header->buffers).cpus);
        reader_free(&option);
    }
}

static void read_cpu_table(const Header *header, Reader *reader, uint32_t cpus, DatBuffer *buffer)
{
    for (uint32_t cpu = 0; cpu < cpus && !reader->failed; cpu++) {
        CpuData data = {.cpu = cpu, .offset = reader_number(reader, 8)};
        data.size = reader_number(reader, 8);
        if (data.size)
            VEC_PUSH(buffer->cpus, data);
    }
    memcpy(buffer->clock, header->clock, sizeof buffer->clock);
    if (!header->has_clock_option || reader->failed)
        return;
    char list[256] = "";
    Span text = sized_text(reader, 8);
    memcpy(list, text.start, MIN(text.length, sizeof list - 1));
    if (strchr(list, '['))
        read_clock(buffer->clock, sizeof buffer->clock, list);
    reader->failed = false;
}

static bool read_version_6(Header *header, Reader *reader)
{
    DatFile *dat = header->dat;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i].read(dat, reader);
        if (reader->failed)
            return broken(header, reader->offset, parts[i].name);
    }
    uint64_t cpus = reader_number(reader, 4);
    if (cpus > MAX_CPUS)
        return FAIL(header->error, "%s: offset %" PRIu64 ": claims %" PRIu64 " CPUs; the limit is %d",
                    dat->source->name, reader->offset - 4, cpus, MAX_CPUS);
    char tag[TAG_BYTES + 1];
    reader_string(reader, tag, sizeof tag);
    if (starts_with(tag, "options")) {
        read_options(header, reader);
        reader_string(reader, tag, sizeof tag);
    }
    if (starts_with(tag, "latency")) {
        text_open(dat->capture, dat->source, reader->offset, dat->source->size);
        return true;
    }
    if (strcmp(tag, "flyrecord") != 0)
        return broken(header, reader->offset, "the options");
    size_t named = header->buffers.count;
    VEC_PUSH(header->buffers, (DatBuffer){.page_size = dat->page_size});
    memmove(header->buffers.items + 1, header->buffers.items, named * sizeof(DatBuffer));
    header->buffers.items[0] = (DatBuffer){.page_size = dat->page_size};
    read_cpu_table(header, reader, (uint32_t)cpus, header->buffers.items);
    if (reader->failed)
        return broken(header, reader->offset, "the table of CPUs");
    for (size_t i = 0; i < named; i++) {
        DatBuffer *buffer = &header->buffers.items[i + 1];
        reader->offset = (uint64_t)header->buffer_tables.items[i];
        reader->failed = false;
        reader->failed = !take_tag(reader, "flyrecord");
        read_cpu_table(header, reader, (uint32_t)cpus, buffer);
        if (reader->failed) {
            buffer->cpus.count = 0;
            trace_note(&dat->capture->findings, NOTE_WARNING,
                       "%s: offset %" PRIu64 ": buffer '%s' is cut off or damaged, and was left out",
                       dat->source->name, MIN(reader->offset, dat->source->size), buffer->name);
        }
    }
    return true;
}

enum { SECTION_COMPRESSED = 1 };

/* Leaves the reader at the section's data. */
static bool enter_section(Reader *reader, OptionId id, bool *compressed)
{
    reader->failed |= reader_number(reader, 2) != id;
    *compressed = reader_number(reader, 2) & SECTION_COMPRESSED;
    reader_skip(reader, 4);
    uint64_t size = reader_number(reader, 8);
    if (!reader->failed && size <= reader->end - reader->offset)
        reader->end = reader->offset + size;
    return !reader->failed;
}

/* The next compressed block, as a reader of its own. */
static Reader unpack_block(const DatFile *dat, Reader *reader)
{
    uint64_t stored_size = reader_number(reader, 4);
    uint64_t size = reader_number(reader, 4);
    reader->failed |=
        stored_size > MAX_BLOCK_BYTES || size > MAX_BLOCK_BYTES || dat->compression == COMPRESSION_NONE;
    const uint8_t *stored = reader_take(reader, stored_size);
    Worker *worker = allocate(1, sizeof *worker);
    bool whole = stored && dat_decompress(dat, worker, stored, (size_t)stored_size, (size_t)size);
    Reader block = {.window = worker->plain, .end = size, .big_endian = reader->big_endian, .failed = !whole};
    worker->plain = (Bytes){0};
    worker_free(worker);
    free(worker);
    return block;
}

static Reader open_section(const Header *header, uint64_t offset, OptionId id)
{
    bool compressed;
    Reader reader = file_reader(header, offset);
    if (!enter_section(&reader, id, &compressed) || !compressed)
        return reader;
    Reader block = unpack_block(header->dat, &reader);
    reader_free(&reader);
    return block;
}

/* A latency tracer's output is kept as text. */
static bool open_text_section(const Header *header, uint64_t offset)
{
    DatFile *dat = header->dat;
    bool compressed;
    Reader reader = file_reader(header, offset);
    bool valid = enter_section(&reader, OPTION_BUFFER_TEXT, &compressed);
    if (valid && !compressed)
        text_open(dat->capture, dat->source, reader.offset, reader.end);
    if (valid && compressed) {
        Spool spool = spool_open(dat->source->name, expansion_limit(dat->source->size),
                                 &dat->capture->options, header->error);
        for (uint64_t count = reader_number(&reader, 4); count > 0 && valid && spool_drain(&spool); count--) {
            Reader block = unpack_block(dat, &reader);
            valid = !block.failed;
            if (valid)
                text_append(&spool.pending, (const char *)block.window.items, block.window.count);
            reader_free(&block);
        }
        if (!spool_close(&spool)) {
            reader_free(&reader);
            return false;
        }
        text_open(dat->capture, &capture_add_file(dat->capture, spool.result, NULL)->source, 0,
                  spool.result.size);
    }
    reader_free(&reader);
    return valid || broken(header, reader.offset, "the latency text");
}

/*
 * The table of CPUs stands at the end, so a cut file lacks it. Compressed data can still be followed: it
 * comes after the first options, each CPU's on a page boundary.
 */
static bool recover_buffer(Header *header, uint64_t offset)
{
    const DatFile *dat = header->dat;
    bool compressed = false;
    for (int skipped = 0; skipped < MAX_OPTION_SECTIONS && !compressed; skipped++) {
        Reader reader = file_reader(header, offset);
        uint64_t id = reader_number(&reader, 2);
        compressed = reader_number(&reader, 2) & SECTION_COMPRESSED && id == OPTION_BUFFER;
        reader_skip(&reader, 4);
        uint64_t size = reader_number(&reader, 8);
        reader_skip(&reader, compressed ? 0 : size);
        offset = reader.offset;
        reader_free(&reader);
        if (reader.failed || dat->page_size < MIN_PAGE_BYTES)
            return false;
    }
    DatBuffer buffer = {.page_size = dat->page_size, .lacks_cpus = true};
    for (uint32_t cpu = 0; compressed && cpu < MAX_CPUS; cpu++) {
        offset = (offset + dat->page_size - 1) / dat->page_size * dat->page_size;
        if (offset >= dat->source->size)
            break;
        VEC_PUSH(buffer.cpus, (CpuData){cpu, offset, 1});
        offset = dat_blocks_end(dat, offset);
    }
    if (buffer.cpus.count == 0)
        return false;
    /* CPUs that recorded events, and whose data is not there at all. */
    size_t recording = 0;
    VEC_EACH(const NamedClaim, named, header->claims)
        if (!*named->buffer && named->claim.read && ++recording > buffer.cpus.count)
            VEC_PUSH(buffer.cpus, (CpuData){(uint32_t)buffer.cpus.count % MAX_CPUS, dat->source->size, 1});
    header->claims.count = 0;
    VEC_PUSH(header->buffers, buffer);
    return true;
}

static bool read_option_sections(Header *header, uint64_t first)
{
    Map visited = {0};
    uint64_t offset = first;
    bool valid = true;
    while (offset && valid) {
        uint32_t *seen = map_slot(&visited, offset, 0);
        Reader options = open_section(header, offset, OPTION_DONE);
        options.failed |= *seen != NONE || visited.count > MAX_OPTION_SECTIONS;
        *seen = 0;
        read_options(header, &options);
        valid = !options.failed;
        offset = valid ? header->next_options : offset;
        reader_free(&options);
    }
    map_free(&visited);
    if (valid)
        return true;
    if (offset == first || (header->buffers.count == 0 && !recover_buffer(header, first)))
        return broken(header, offset, "the options, which say where the events are");
    const Source *source = header->dat->source;
    trace_note(&header->dat->capture->findings, NOTE_WARNING,
               "%s: offset %" PRIu64 ": the file is cut short or damaged; CPUs or buffers may be missing",
               source->name, MIN(offset, source->size));
    return true;
}

static bool read_version_7(Header *header, Reader *reader)
{
    DatFile *dat = header->dat;
    char compression[16];
    char compression_version[1];
    reader_string(reader, compression, sizeof compression);
    reader_string(reader, compression_version, sizeof compression_version);
    uint64_t options = reader_number(reader, 8);
    if (reader->failed || options == 0)
        return broken(header, reader->offset, "the header");
    if (strcmp(compression, "zstd") == 0)
        dat->compression = COMPRESSION_ZSTD;
    else if (strcmp(compression, "zlib") == 0)
        dat->compression = COMPRESSION_ZLIB;
    else if (strcmp(compression, "none") != 0)
        return FAIL(header->error,
                    "%s: compressed with '%s'; convert it with: trace-cmd convert --compression zstd",
                    dat->source->name, compression);
    if (!read_option_sections(header, options))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t offset = header->sections[parts[i].option];
        if (parts[i].option == OPTION_KALLSYMS || (offset == 0 && parts[i].option != OPTION_HEADER_INFO))
            continue;
        Reader section = open_section(header, offset, parts[i].option);
        parts[i].read(dat, &section);
        reader_free(&section);
        if (section.failed && parts[i].needed)
            return broken(header, offset, parts[i].name);
        if (section.failed)
            trace_note(&dat->capture->findings, NOTE_WARNING, "%s: offset %" PRIu64 ": %s are damaged",
                       dat->source->name, offset, parts[i].name);
    }
    VEC_EACH(DatBuffer, buffer, header->buffers) {
        Reader section = file_reader(header, buffer->section);
        if (buffer->lacks_cpus || !enter_section(&section, OPTION_BUFFER, &buffer->compressed))
            buffer->compressed = true;
        buffer->compressed &= dat->compression != COMPRESSION_NONE;
        reader_free(&section);
    }
    return !header->sections[OPTION_BUFFER_TEXT] ||
           open_text_section(header, header->sections[OPTION_BUFFER_TEXT]);
}

static bool add_buffers(Header *header)
{
    DatFile *dat = header->dat;
    Trace *findings = &dat->capture->findings;
    bool has_formats = dat_bind_formats(dat);
    VEC_EACH(const DatBuffer, described, header->buffers) {
        Buffer *buffer;
        if (described->cpus.count && !has_formats)
            return broken(header, described->cpus.items[0].offset,
                          "the event formats: none describes these events");
        if (!dat_add_buffer(dat, described, &buffer, header->error))
            return false;
        VEC_EACH(const NamedClaim, named, header->claims)
            if (strcmp(named->buffer, described->name) == 0) {
                VEC_COVER(buffer->claims, named->cpu);
                buffer->claims.items[named->cpu] = named->claim;
            }
    }
    if (dat->tick_multiplier)
        trace_note(findings, NOTE_CLOCK,
                   "%s: ticks become nanoseconds by the file's factor %" PRIu64 "/%" PRIu64,
                   dat->source->name, dat->tick_multiplier, dat->tick_divisor);
    if (dat->time_offset)
        trace_note(findings, NOTE_CLOCK, "%s: the file's offset of %s s is added to every time",
                   dat->source->name, seconds_label(dat->time_offset, 9).text);
    return true;
}

bool dat_open(Capture *capture, OpenFile *file, Error *error)
{
    static const char *const formats[] = {"trace.dat 7", "trace.dat 7, zstd", "trace.dat 7, zlib"};
    DatFile *dat = file->dat = allocate(1, sizeof *dat);
    *dat = (DatFile){.capture = capture, .source = &file->source};
    VEC_PUSH(dat->formats,
             (DatFormat){.name = intern_format(capture->strings, "unknown"), .parsed = true, .event = NONE});
    Header header = {.dat = dat, .error = error, .claimed_buffer = ""};
    Reader reader = reader_at(dat->source, TAG_BYTES);
    char version[8];
    reader_string(&reader, version, sizeof version);
    header.version = strcmp(version, "6") == 0 ? 6 : strcmp(version, "7") == 0 ? 7 : 0;
    reader.big_endian = dat->layout.big_endian = reader_number(&reader, 1) != 0;
    reader_skip(&reader, 1); /* user space's long: the kernel's comes from the page header */
    dat->page_size = (uint32_t)reader_number(&reader, 4);

    bool opened;
    if (reader.failed)
        opened = broken(&header, reader.offset, "the header");
    else if (header.version == 0)
        opened =
            FAIL(error, "%s: trace.dat version '%s'; only 6 and 7 can be read", dat->source->name, version);
    else
        opened =
            (header.version == 6 ? read_version_6 : read_version_7)(&header, &reader) && add_buffers(&header);
    file->format = header.version == 6 ? "trace.dat 6" : formats[dat->compression];

    reader_free(&reader);
    VEC_EACH(DatBuffer, buffer, header.buffers)
        VEC_FREE(buffer->cpus);
    VEC_FREE(header.buffers);
    VEC_FREE(header.buffer_tables);
    VEC_FREE(header.claims);
    return opened;
}

void dat_free(DatFile *dat)
{
    if (!dat)
        return;
    VEC_EACH(DatFormat, format, dat->formats) {
        VEC_FREE(format->fields);
        VEC_FREE(format->numbers);
        VEC_FREE(format->texts);
    }
    VEC_FREE(dat->formats);
    VEC_FREE(dat->format_of_id);
    VEC_FREE(dat->strings);
    map_free(&dat->comm_of_pid);
    map_free(&dat->string_of_address);
    arena_free(&dat->format_texts);
    free(dat);
}
