/*
 * Both versions start with: magic | version\0 | u8 big-endian | u8 long size | u32 page size
 *
 *   6   page and entry headers | ftrace formats | event formats | kallsyms | printk | cmdlines | u32 CPUs
 *       | ["options  \0" options] | "flyrecord\0" (u64 offset, u64 size) per CPU, or "latency  \0" text
 *   7   compression\0 | its version\0 | u64 offset of the first options section
 *       Each section is u16 id | u16 flags | u32 name | u64 size | data. Options point to the other
 *       sections, which hold what version 6 has in line, and to the next options section.
 */
#include "header.h"

#include <inttypes.h>

bool header_broken(const Header *header, uint64_t offset, const char *part)
{
    const Source *source = header->dat->source;
    return FAIL(header->error, "%s: offset %" PRIu64 ": the file is truncated or damaged in %s", source->name,
                MIN(offset, source->size), part);
}

Reader header_reader(const DatFile *dat, uint64_t offset)
{
    Reader reader = reader_at(dat->source, offset);
    reader.big_endian = dat->formats.layout.big_endian;
    return reader;
}

StrView header_text(Reader *reader, size_t size_bytes)
{
    uint64_t size = reader_number(reader, size_bytes);
    reader->failed |= size > MAX_TEXT_BYTES;
    const char *text = (const char *)reader_take(reader, size);
    return text ? (StrView){text, (size_t)size} : (StrView){"", 0};
}

bool header_take_tag(Reader *reader, const char *tag)
{
    const uint8_t *bytes = reader_take(reader, strlen(tag) + 1);
    return bytes && memcmp(bytes, tag, strlen(tag) + 1) == 0;
}

static void read_header_info(Formats *formats, Reader *reader)
{
    bool valid = header_take_tag(reader, "header_page") &&
                 formats_read_page_layout(formats, header_text(reader, 8)) &&
                 header_take_tag(reader, "header_event");
    reader_skip(reader, reader_number(reader, 8));
    reader->failed |= !valid;
}

static void read_formats(Formats *formats, Reader *reader, const char *system)
{
    for (uint64_t count = reader_number(reader, 4); count > 0 && !reader->failed; count--)
        formats_add(formats, system, header_text(reader, 8));
}

static void read_ftrace_formats(Formats *formats, Reader *reader)
{
    read_formats(formats, reader, intern_format(formats->pool, "ftrace"));
}

static void read_systems(Formats *formats, Reader *reader)
{
    for (uint64_t count = reader_number(reader, 4); count > 0 && !reader->failed; count--) {
        char system[MAX_NAME_BYTES + 1];
        reader_string(reader, system, sizeof system);
        read_formats(formats, reader, intern_format(formats->pool, "%s", system));
    }
}

static void skip_kallsyms(Formats *formats, Reader *reader)
{
    (void)formats;
    reader_skip(reader, reader_number(reader, 4));
}

void header_add_kallsyms(Reader *reader, Text *out)
{
    StrView text = header_text(reader, 4);
    text_append(out, text.start, text.length);
    reader_free(reader);
}

static void read_printk(Formats *formats, Reader *reader)
{
    formats_add_strings(formats, header_text(reader, 4));
}

static void read_cmdlines(Formats *formats, Reader *reader)
{
    formats_add_comms(formats, header_text(reader, 8));
}

const HeaderPart header_parts[HEADER_PART_COUNT] = {
    {read_header_info, "the header_page section", OPTION_HEADER_INFO, true},
    {read_ftrace_formats, "the ftrace event formats", OPTION_FTRACE_FORMATS, true},
    {read_systems, "the event formats", OPTION_EVENT_FORMATS, true},
    {skip_kallsyms, "the kernel symbols", OPTION_KALLSYMS, false},
    {read_printk, "the printk formats", OPTION_PRINTK, false},
    {read_cmdlines, "the task names", OPTION_CMDLINES, false},
};
