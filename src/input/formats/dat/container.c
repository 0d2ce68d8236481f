/* trace.dat as a container: opening a file of either version, and closing it. */
#include "header.h"
#include "tasks.h"

#include <inttypes.h>

static bool add_buffers(Header *header)
{
    DatFile *dat = header->dat;
    Trace *findings = &dat->capture->findings;
    bool has_formats = formats_bind(&dat->formats, dat->capture);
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
    if (dat->guest_cpus.count)
        trace_note(
            findings, NOTE_CLOCK,
            "%s: guest timestamps were converted to the host's clock, using the file's time-shift samples",
            dat->source->name);
    if (dat->clock.multiplier)
        trace_note(findings, NOTE_CLOCK,
                   "%s: ticks were converted to nanoseconds by the file's factor %" PRIu64 "/%" PRIu64,
                   dat->source->name, dat->clock.multiplier, dat->clock.divisor);
    if (dat->clock.offset)
        trace_note(findings, NOTE_CLOCK, "%s: the file's offset of %s s was added to every timestamp",
                   dat->source->name, seconds_label(dat->clock.offset, 9).text);
    return true;
}

static bool open_dat(Capture *capture, OpenFile *file, Error *error)
{
    static const char *const formats[] = {"trace.dat 7", "trace.dat 7, zstd", "trace.dat 7, zlib"};
    DatFile *dat = file->state = allocate(1, sizeof *dat);
    *dat = (DatFile){.capture = capture, .source = &file->source};
    Header header = {.dat = dat, .error = error, .claimed_buffer = ""};
    Reader reader = reader_at(dat->source, TAG_BYTES);
    char version[8];
    reader_string(&reader, version, sizeof version);
    header.version = strcmp(version, "6") == 0 ? 6 : strcmp(version, "7") == 0 ? 7 : 0;
    reader.big_endian = reader_number(&reader, 1) != 0;
    formats_init(&dat->formats, capture->strings, reader.big_endian);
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
    if (capture->options.kallsyms) {
        kallsyms_free(dat->formats.kallsyms);
        dat->formats.kallsyms = kallsyms_of_file(capture->options.kallsyms);
    }
    file->format = header.version == 6 ? "trace.dat 6" : formats[dat->compression];

    reader_free(&reader);
    VEC_EACH(DatBuffer, buffer, header.buffers)
        VEC_FREE(buffer->cpus);
    VEC_FREE(header.buffers);
    VEC_FREE(header.buffer_tables);
    VEC_FREE(header.claims);
    return opened;
}

static void close_dat(OpenFile *file)
{
    DatFile *dat = file->state;
    formats_free(&dat->formats);
    VEC_EACH(GuestSamples, samples, dat->guest_cpus)
        VEC_FREE(*samples);
    VEC_EACH(DatCpu *, cpu, dat->cpus)
        free(*cpu);
    VEC_FREE(dat->guest_cpus);
    VEC_FREE(dat->cpus);
    VEC_FREE(dat->options);
    VEC_FREE(dat->tasks);
    free(dat);
}

static void describe_dat(Capture *capture, const OpenFile *file, Trace *trace)
{
    const DatFile *dat = file->state;
    task_table_describe(&dat->tasks, capture, trace);
}

static bool is_dat(StrView head)
{
    return str_starts_with(head, DAT_MAGIC);
}

const Container dat_container = {
    .name = "trace.dat",
    .recognises = is_dat,
    .open = open_dat,
    .close = close_dat,
    .seek = dat_seek,
    .next_chunk = dat_next_chunk,
    .decode = dat_decode,
    .describe = describe_dat,
    .cut = dat_cut,
    .cut_format = "trace.dat 6",
};
