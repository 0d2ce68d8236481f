/* Version 6: one part after another, then a table of CPUs for each buffer. */
#include "header.h"

#include "input/formats/text/lines.h"

#include <inttypes.h>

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
    StrView text = header_text(reader, 8);
    memcpy(list, text.start, MIN(text.length, sizeof list - 1));
    if (strchr(list, '['))
        header_read_clock(buffer->clock, sizeof buffer->clock, list);
    reader->failed = false;
}

static void read_kallsyms(const void *context, Text *out)
{
    const DatFile *dat = context;
    Reader reader = header_reader(dat, dat->kallsyms_offset);
    header_add_kallsyms(&reader, out);
}

bool header_read_version_6(Header *header, Reader *reader)
{
    DatFile *dat = header->dat;
    for (size_t i = 0; i < HEADER_PART_COUNT; i++) {
        if (header_parts[i].option == OPTION_KALLSYMS) {
            dat->kallsyms_offset = reader->offset;
            dat->formats.kallsyms = kallsyms_new(read_kallsyms, dat);
        }
        header_parts[i].read(&dat->formats, reader);
        if (reader->failed)
            return header_broken(header, reader->offset, header_parts[i].name);
    }
    /* Sub-buffers can be larger than the machine's page, which is what the file's header gives. */
    uint32_t sub_buffer = dat->formats.page_size;
    if (sub_buffer > dat->page_size && (sub_buffer & (sub_buffer - 1)) == 0)
        dat->page_size = sub_buffer;
    uint64_t cpus = reader_number(reader, 4);
    if (cpus > MAX_CPUS)
        return FAIL(header->error, "%s: offset %" PRIu64 ": claims %" PRIu64 " CPUs; the limit is %d",
                    dat->source->name, reader->offset - 4, cpus, MAX_CPUS);
    char tag[TAG_BYTES + 1];
    reader_string(reader, tag, sizeof tag);
    if (starts_with(tag, "options")) {
        header_read_options(header, reader);
        reader_string(reader, tag, sizeof tag);
    }
    if (starts_with(tag, "latency")) {
        text_add_lines(dat->capture, dat->source, reader->offset, dat->source->size);
        return true;
    }
    if (strcmp(tag, "flyrecord") != 0)
        return header_broken(header, reader->offset, "the options");
    size_t named = header->buffers.count;
    VEC_PUSH(header->buffers, (DatBuffer){.page_size = dat->page_size});
    memmove(header->buffers.items + 1, header->buffers.items, named * sizeof(DatBuffer));
    header->buffers.items[0] = (DatBuffer){.page_size = dat->page_size};
    read_cpu_table(header, reader, (uint32_t)cpus, header->buffers.items);
    if (reader->failed)
        return header_broken(header, reader->offset, "the table of CPUs");
    for (size_t i = 0; i < named; i++) {
        DatBuffer *buffer = &header->buffers.items[i + 1];
        reader->offset = (uint64_t)header->buffer_tables.items[i];
        reader->failed = false;
        reader->failed = !header_take_tag(reader, "flyrecord");
        read_cpu_table(header, reader, (uint32_t)cpus, buffer);
        if (reader->failed) {
            buffer->cpus.count = 0;
            trace_note(&dat->capture->findings, NOTE_WARNING,
                       "%s: offset %" PRIu64 ": buffer '%s' is truncated or damaged, and was skipped",
                       dat->source->name, MIN(reader->offset, dat->source->size), buffer->name);
        }
    }
    return true;
}
