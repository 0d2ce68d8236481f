/* Version 7: sections, which may be compressed, and which options point to. */
#include "blocks.h"
#include "header.h"

#include "input/formats/text/lines.h"
#include "input/unwrap/spool.h"

#include <inttypes.h>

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
    Worker *worker = worker_new(dat->capture);
    bool whole = stored && block_unpack(dat, worker, stored, (size_t)stored_size, (size_t)size);
    Reader block = {.window = worker->plain, .end = size, .big_endian = reader->big_endian, .failed = !whole};
    worker->plain = (Bytes){0};
    worker_free(worker);
    return block;
}

static Reader open_section(const DatFile *dat, uint64_t offset, OptionId id)
{
    bool compressed;
    Reader reader = header_reader(dat, offset);
    if (!enter_section(&reader, id, &compressed) || !compressed)
        return reader;
    Reader block = unpack_block(dat, &reader);
    reader_free(&reader);
    return block;
}

static void read_kallsyms(const void *context, Text *out)
{
    const DatFile *dat = context;
    Reader section = open_section(dat, dat->kallsyms_offset, OPTION_KALLSYMS);
    header_add_kallsyms(&section, out);
}

/* A latency tracer's output is kept as text. */
static bool open_text_section(const Header *header, uint64_t offset)
{
    DatFile *dat = header->dat;
    bool compressed;
    Reader reader = header_reader(header->dat, offset);
    bool valid = enter_section(&reader, OPTION_BUFFER_TEXT, &compressed);
    if (valid && !compressed)
        text_add_lines(dat->capture, dat->source, reader.offset, reader.end);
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
        text_add_lines(dat->capture, &capture_add_file(dat->capture, spool.result, NULL)->source, 0,
                       spool.result.size);
    }
    reader_free(&reader);
    return valid || header_broken(header, reader.offset, "the latency text");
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
        Reader reader = header_reader(header->dat, offset);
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
        BlockRun run = blocks_walk(dat, offset);
        offset = run.whole ? run.end : dat->source->size;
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
        Reader options = open_section(header->dat, offset, OPTION_DONE);
        options.failed |= *seen != NONE || visited.count > MAX_OPTION_SECTIONS;
        *seen = 0;
        header_read_options(header, &options);
        valid = !options.failed;
        offset = valid ? header->next_options : offset;
        reader_free(&options);
    }
    map_free(&visited);
    if (valid)
        return true;
    if (offset == first || (header->buffers.count == 0 && !recover_buffer(header, first)))
        return header_broken(header, offset, "the options section, which locates the events");
    const Source *source = header->dat->source;
    trace_note(&header->dat->capture->findings, NOTE_WARNING,
               "%s: offset %" PRIu64 ": the file is truncated or damaged; CPUs or buffers may be missing",
               source->name, MIN(offset, source->size));
    return true;
}

bool header_read_version_7(Header *header, Reader *reader)
{
    DatFile *dat = header->dat;
    char compression[16];
    char compression_version[1];
    reader_string(reader, compression, sizeof compression);
    reader_string(reader, compression_version, sizeof compression_version);
    uint64_t options = reader_number(reader, 8);
    if (reader->failed || options == 0)
        return header_broken(header, reader->offset, "the header");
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
    dat->kallsyms_offset = header->sections[OPTION_KALLSYMS];
    dat->formats.kallsyms = dat->kallsyms_offset ? kallsyms_new(read_kallsyms, dat) : NULL;
    for (size_t i = 0; i < HEADER_PART_COUNT; i++) {
        uint64_t offset = header->sections[header_parts[i].option];
        if (header_parts[i].option == OPTION_KALLSYMS ||
            (offset == 0 && header_parts[i].option != OPTION_HEADER_INFO))
            continue;
        Reader section = open_section(header->dat, offset, header_parts[i].option);
        header_parts[i].read(&dat->formats, &section);
        reader_free(&section);
        if (section.failed && header_parts[i].needed)
            return header_broken(header, offset, header_parts[i].name);
        if (section.failed)
            trace_note(&dat->capture->findings, NOTE_WARNING, "%s: offset %" PRIu64 ": %s are damaged",
                       dat->source->name, offset, header_parts[i].name);
    }
    VEC_EACH(DatBuffer, buffer, header->buffers) {
        Reader section = header_reader(header->dat, buffer->section);
        if (buffer->lacks_cpus || !enter_section(&section, OPTION_BUFFER, &buffer->compressed))
            buffer->compressed = true;
        buffer->compressed &= dat->compression != COMPRESSION_NONE;
        reader_free(&section);
    }
    return !header->sections[OPTION_BUFFER_TEXT] ||
           open_text_section(header, header->sections[OPTION_BUFFER_TEXT]);
}
