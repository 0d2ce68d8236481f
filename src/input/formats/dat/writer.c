/* header.c has the layout. The named buffers' tables of CPUs follow the top one's. */
#include "writer.h"

#include "tasks.h"

#include "input/ftrace/page_writer.h"

#include <assert.h>

typedef struct {
    const DatOutline *outline;
    Text *out;
    size_t cpus;
} Writer;

static void add_number(const Writer *writer, uint64_t value, size_t size)
{
    store_number(writer->out, value, size, writer->outline->big_endian);
}

static void add_string(const Writer *writer, const char *string)
{
    text_append(writer->out, string, strlen(string) + 1);
}

static void add_sized(const Writer *writer, StrView bytes, size_t size_bytes)
{
    add_number(writer, bytes.length, size_bytes);
    if (bytes.length)
        text_append(writer->out, bytes.start, bytes.length);
}

static void add_text(const Writer *writer, const Text *text, size_t size_bytes)
{
    add_sized(writer, (StrView){text->items, text->count}, size_bytes);
}

static void add_page_headers(const Writer *writer)
{
    Text text = {0};
    page_describe_header(&text, writer->outline->long_bytes, writer->outline->page_size);
    add_string(writer, "header_page");
    add_text(writer, &text, 8);
    text.count = 0;
    page_describe_entry(&text);
    add_string(writer, "header_event");
    add_text(writer, &text, 8);
    VEC_FREE(text);
}

static bool is_tracers(const WrittenFormat *format)
{
    return strcmp(format->system, "ftrace") == 0;
}

static void add_tracer_formats(const Writer *writer)
{
    size_t count = 0;
    VEC_EACH(const WrittenFormat, format, writer->outline->formats)
        count += is_tracers(format);
    add_number(writer, count, 4);
    VEC_EACH(const WrittenFormat, format, writer->outline->formats)
        if (is_tracers(format))
            add_sized(writer, format->text, 8);
}

/* Where the formats of the system at `first` end. */
static size_t system_end(const DatOutline *outline, size_t first)
{
    size_t end = first + 1;
    while (end < outline->formats.count &&
           strcmp(outline->formats.items[end].system, outline->formats.items[first].system) == 0)
        end++;
    return end;
}

static void add_systems(const Writer *writer)
{
    const DatOutline *outline = writer->outline;
    const WrittenFormat *formats = outline->formats.items;
    size_t systems = 0;
    for (size_t first = 0; first < outline->formats.count; first = system_end(outline, first))
        systems += !is_tracers(&formats[first]);
    add_number(writer, systems, 4);
    for (size_t first = 0, end; first < outline->formats.count; first = end) {
        end = system_end(outline, first);
        if (is_tracers(&formats[first]))
            continue;
        add_string(writer, formats[first].system);
        add_number(writer, end - first, 4);
        for (size_t i = first; i < end; i++)
            add_sized(writer, formats[i].text, 8);
    }
}

static void add_option(const Writer *writer, OptionId id, StrView data)
{
    add_number(writer, id, 2);
    add_sized(writer, data, 4);
}

static void add_text_option(const Writer *writer, OptionId id, Text *text)
{
    add_option(writer, id, (StrView){text_string(text), text->count + 1});
    text->count = 0;
}

static void add_stats(const Writer *writer, const WrittenBuffer *buffer)
{
    Text text = {0};
    if (*buffer->name) {
        text_format(&text, "\nBuffer: %s\n\n", buffer->name);
        add_text_option(writer, OPTION_CPU_STATS, &text);
    }
    for (size_t cpu = 0; cpu < buffer->cpus.count; cpu++)
        if (buffer->cpus.items[cpu].stats) {
            text_format(&text, "CPU: %zu\n%s", cpu, buffer->cpus.items[cpu].stats);
            add_text_option(writer, OPTION_CPU_STATS, &text);
        }
    VEC_FREE(text);
}

static bool names_clocks(const DatOutline *outline)
{
    VEC_EACH(const WrittenBuffer, buffer, outline->buffers)
        if (*buffer->clock)
            return true;
    return false;
}

static void add_options(const Writer *writer, const uint64_t *tables)
{
    const DatOutline *outline = writer->outline;
    add_string(writer, "options  ");
    VEC_EACH(const DatOption, option, outline->options)
        add_option(writer, option->id, option->data);
    Text tasks = {0};
    dat_write_tasks(&outline->tasks, outline->big_endian, &tasks);
    if (tasks.count)
        add_option(writer, OPTION_TASKS, (StrView){tasks.items, tasks.count});
    VEC_FREE(tasks);
    if (names_clocks(outline))
        add_option(writer, OPTION_TRACE_CLOCK, (StrView){0});
    for (size_t i = 0; i < outline->buffers.count; i++) {
        const WrittenBuffer *buffer = &outline->buffers.items[i];
        add_stats(writer, buffer);
        if (i == 0)
            continue;
        add_number(writer, OPTION_BUFFER, 2);
        add_number(writer, 8 + strlen(buffer->name) + 1, 4);
        add_number(writer, tables[i], 8);
        add_string(writer, buffer->name);
    }
    add_number(writer, OPTION_DONE, 2);
}

static void add_table(const Writer *writer, const WrittenBuffer *buffer, uint64_t *data)
{
    add_string(writer, "flyrecord");
    for (size_t cpu = 0; cpu < writer->cpus; cpu++) {
        uint64_t size =
            cpu < buffer->cpus.count ? buffer->cpus.items[cpu].pages * writer->outline->page_size : 0;
        add_number(writer, *data, 8);
        add_number(writer, size, 8);
        *data += size;
    }
    if (names_clocks(writer->outline)) {
        Text list = {0};
        text_format(&list, "[%s]\n", *buffer->clock ? buffer->clock : "local");
        add_text(writer, &list, 8);
        VEC_FREE(list);
    }
}

void dat_write_tracing_data(const DatOutline *outline, const char *version, Text *out)
{
    Writer writer = {.outline = outline, .out = out};
    text_add(out, DAT_MAGIC);
    add_string(&writer, version);
    add_number(&writer, outline->big_endian, 1);
    add_number(&writer, outline->long_bytes, 1);
    add_number(&writer, outline->page_size, 4);
    add_page_headers(&writer);
    add_tracer_formats(&writer);
    add_systems(&writer);
    add_text(&writer, &outline->kallsyms, 4);
    add_text(&writer, &outline->printk_formats, 4);
    add_text(&writer, &outline->cmdlines, 8);
}

void dat_write_header(const DatOutline *outline, Text *out)
{
    assert(out->count == 0 && outline->buffers.count > 0 && !*outline->buffers.items[0].name);
    Writer writer = {outline, out, 1};
    VEC_EACH(const WrittenBuffer, buffer, outline->buffers)
        writer.cpus = MAX(writer.cpus, buffer->cpus.count);
    dat_write_tracing_data(outline, "6", out);
    add_number(&writer, writer.cpus, 4);

    /* The rest points forwards. Its length does not depend on where to, so a first pass finds that. */
    uint64_t *tables = allocate(outline->buffers.count, sizeof *tables);
    size_t start = out->count;
    uint64_t first_page = 0;
    for (int pass = 0; pass < 2; pass++) {
        uint64_t data = first_page;
        out->count = start;
        add_options(&writer, tables);
        for (size_t i = 0; i < outline->buffers.count; i++) {
            tables[i] = out->count;
            add_table(&writer, &outline->buffers.items[i], &data);
        }
        first_page = (out->count + outline->page_size - 1) / outline->page_size * outline->page_size;
    }
    VEC_COVER(*out, first_page - 1);
    free(tables);
}

void dat_outline_free(DatOutline *outline)
{
    VEC_EACH(WrittenBuffer, buffer, outline->buffers)
        VEC_FREE(buffer->cpus);
    VEC_FREE(outline->buffers);
    VEC_FREE(outline->formats);
    VEC_FREE(outline->tasks);
    VEC_FREE(outline->options);
    VEC_FREE(outline->printk_formats);
    VEC_FREE(outline->cmdlines);
    VEC_FREE(outline->kallsyms);
}
