/*
 * Both versions start with: magic | version\0 | u8 big-endian | u8 long size | u32 page size
 *
 *   6   page and entry headers | ftrace formats | event formats | kallsyms | printk | cmdlines | u32 CPUs
 *       | ["options  \0" options] | "flyrecord\0" (u64 offset, u64 size) per CPU, or "latency  \0" text
 *   7   compression\0 | its version\0 | u64 offset of the first options section
 *       Each section is u16 id | u16 flags | u32 name | u64 size | data. Options point to the other
 *       sections, which hold what version 6 has in line, and to the next options section.
 */
#include "dat_header.h"

#include <inttypes.h>

bool header_broken(const Header *header, uint64_t offset, const char *part)
{
    const Source *source = header->dat->source;
    return FAIL(header->error, "%s: offset %" PRIu64 ": the file is cut short or damaged in %s", source->name,
                MIN(offset, source->size), part);
}

Reader header_reader(const Header *header, uint64_t offset)
{
    Reader reader = reader_at(header->dat->source, offset);
    reader.big_endian = header->dat->layout.big_endian;
    return reader;
}

Span header_text(Reader *reader, size_t size_bytes)
{
    uint64_t size = reader_number(reader, size_bytes);
    reader->failed |= size > MAX_TEXT_BYTES;
    const char *text = (const char *)reader_take(reader, size);
    return text ? (Span){text, (size_t)size} : (Span){"", 0};
}

bool header_take_tag(Reader *reader, const char *tag)
{
    const uint8_t *bytes = reader_take(reader, strlen(tag) + 1);
    return bytes && memcmp(bytes, tag, strlen(tag) + 1) == 0;
}

static void read_header_info(DatFile *dat, Reader *reader)
{
    bool valid = header_take_tag(reader, "header_page") &&
                 dat_read_page_layout(dat, header_text(reader, 8)) && header_take_tag(reader, "header_event");
    reader_skip(reader, reader_number(reader, 8));
    reader->failed |= !valid;
}

static void read_formats(DatFile *dat, Reader *reader)
{
    for (uint64_t count = reader_number(reader, 4); count > 0 && !reader->failed; count--)
        dat_add_format(dat, header_text(reader, 8));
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
    dat_add_strings(dat, header_text(reader, 4));
}

static void read_cmdlines(DatFile *dat, Reader *reader)
{
    dat_add_comms(dat, header_text(reader, 8));
}

const HeaderPart header_parts[HEADER_PART_COUNT] = {
    {read_header_info, "the page header's description", OPTION_HEADER_INFO, true},
    {read_formats, "the ftrace event formats", OPTION_FTRACE_FORMATS, true},
    {read_systems, "the event formats", OPTION_EVENT_FORMATS, true},
    {skip_kallsyms, "the kernel symbols", OPTION_KALLSYMS, false},
    {read_printk, "the printk formats", OPTION_PRINTK, false},
    {read_cmdlines, "the task names", OPTION_CMDLINES, false},
};

/* The clock in use is the one in brackets. */
void header_read_clock(char *clock, size_t capacity, const char *list)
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
        header_read_clock(header->clock, sizeof header->clock, text);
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

void header_read_options(Header *header, Reader *reader)
{
    for (uint64_t id = 1; id != OPTION_DONE && !reader->failed;) {
        id = reader_number(reader, 2);
        if (id == OPTION_DONE && header->version == 6)
            return;
        Span data = header_text(reader, 4);
        Reader option = {.end = data.length, .big_endian = reader->big_endian};
        option.window = (Bytes){memcpy(allocate(data.length + 1, 1), data.start, data.length), data.length,
                                data.length + 1};
        size_t buffers = header->buffers.count;
        if (!reader->failed)
            read_option(header, id, &option);
        reader->failed |= option.failed;
        if (option.failed && header->buffers.count > buffers)
            VEC_FREE(VEC_LAST(header->buffers).cpus);
        reader_free(&option);
    }
}

static bool add_buffers(Header *header)
{
    DatFile *dat = header->dat;
    Trace *findings = &dat->capture->findings;
    bool has_formats = dat_bind_formats(dat);
    VEC_EACH(const DatBuffer, described, header->buffers) {
        Buffer *buffer;
        if (described->cpus.count && !has_formats)
            return header_broken(header, described->cpus.items[0].offset,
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
        opened = header_broken(&header, reader.offset, "the header");
    else if (header.version == 0)
        opened =
            FAIL(error, "%s: trace.dat version '%s'; only 6 and 7 can be read", dat->source->name, version);
    else
        opened = (header.version == 6 ? header_read_version_6 : header_read_version_7)(&header, &reader) &&
                 add_buffers(&header);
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
