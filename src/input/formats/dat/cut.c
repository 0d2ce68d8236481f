/*
 * A stretch's events in new pages, for a public bug report. This is all that it holds:
 *
 *   the values of the events' fields, their times and CPUs, and where events were lost
 *   the formats of those events, and the kernel's strings and functions that they point to
 *   the names of the threads that logged them; the tgid and the program of each thread that they name
 *   the spans and the threads that it carries
 *   the clock's name and conversions, the kernel's release and machine, and our version if we recorded it
 *
 * The events are gone through twice: once to learn all that for the header, and once to write them.
 */
#include "dat.h"
#include "used.h"

#include "input/core/cut.h"
#include "input/ftrace/page_writer.h"
#include "input/ftrace/scrub.h"

#include "gpugantt/base/sort.h"

#include <inttypes.h>

typedef struct {
    const Capture *capture;
    DatFile *dat;
    Worker *worker;
    DatOutline outline;
    bool *used_formats;
    Map used_pids, used_strings;
    NamedTasks named;
    UsedSymbols symbols;
    Scrubber scrubber;
    Arena texts;
    KeyedVec order; /* of the streams in the file: by buffer, then by CPU */

    const Stream *stream;
    PageWriter pages;
    PendingLosses losses;
    uint64_t events;
} Cutting;

/* The file has each id's last name, which may be from after the stretch. Its switches know better. */
static const char *name_in_stretch(const Cutting *cutting, int32_t pid)
{
    const Formats *formats = &cutting->dat->formats;
    const char *last = formats_lookup(formats, &formats->comm_of_pid, (uint32_t)pid);
    if (!last || map_get(&cutting->capture->name_index, (uint32_t)pid, key_of_address(last)) != NONE)
        return last;
    const char *switched = capture_thread_name(cutting->capture, pid, NULL, TIME_LIMIT);
    return switched ? switched : last;
}

static void note_uses(Cutting *cutting, Format *format, StrView event)
{
    const Formats *formats = &cutting->dat->formats;
    int32_t pid = formats_pid_of(formats, (const uint8_t *)event.start, formats->layout.big_endian);
    if (pid > 0 && is_first_use(&cutting->used_pids, (uint32_t)pid)) {
        const char *comm = name_in_stretch(cutting, pid);
        if (comm)
            text_format(&cutting->outline.cmdlines, "%" PRId32 " %s\n", pid, comm);
    }
    cutting->used_formats[format - formats->events.items] = true;
    named_tasks_add(&cutting->named, formats, format, event);
    used_symbols_add(&cutting->symbols, formats, format, event);
    dat_outline_strings(&cutting->outline, &cutting->used_strings, formats, format, event);
}

/* It stops where the decoder does, so that it takes the same events. */
static void take_page(void *context, const uint8_t *page, size_t size, uint64_t offset)
{
    (void)offset;
    Cutting *cutting = context;
    const DatCpu *cpu = cutting->stream->state;
    Formats *formats = &cutting->dat->formats;
    PageWalk walk = page_open(&formats->layout, page, size);
    size_t length;
    for (const uint8_t *bytes; (bytes = page_next(&walk, &length)) != NULL;) {
        if (length < formats->common_size || walk.time > TIME_LIMIT)
            return;
        Format *format = &formats->events.items[formats_index_of(formats, bytes, walk.big_endian)];
        if (length < format->fixed_size)
            return;
        StrView event = {(const char *)bytes, length};
        Nanos time = clock_time(&cpu->clock, (Nanos)walk.time);
        if (!interval_holds_time(cutting->capture->stretch, time))
            continue;
        if (cutting->pages.out)
            event = scrub_event(&cutting->scrubber, format, event);
        else
            note_uses(cutting, format, event);
        cutting->events +=
            page_add_event(&cutting->pages, walk.time, event, take_losses_before(&cutting->losses, time));
    }
}

static void skip_damage(void *context, uint64_t offset, const char *cause)
{
    (void)context, (void)offset, (void)cause; /* it is among the losses */
}

/* Leaves the count in `cutting->pages`. Without `writes`, it only notes what the events use. */
static bool copy_stream(Cutting *cutting, const Stream *stream, bool writes, Output *output, Error *error)
{
    const Capture *capture = cutting->capture;
    const DatOutline *outline = &cutting->outline;
    cutting->stream = stream;
    cutting->losses = pending_losses(stream->buffer, stream->cpu);
    cutting->pages = (PageWriter){.big_endian = outline->big_endian,
                                  .long_bytes = outline->long_bytes,
                                  .page_size = outline->page_size,
                                  .out = writes ? &output->text : NULL};
    bool going = true;
    for (uint32_t i = stream->first_chunk; i < stream->first_chunk + stream->chunk_count && going; i++) {
        dat_read_pages(stream, &capture->chunks.items[i], cutting->worker,
                       (PageSink){take_page, skip_damage, cutting});
        going = cut_goes_on(capture, output, i, error);
    }
    page_writer_finish(&cutting->pages, take_losses_before(&cutting->losses, ALL_TIME.end));
    VEC_FREE(cutting->losses.losses);
    return going;
}

bool dat_outline_buffers(const Capture *capture, DatOutline *outline, KeyedVec *order, Error *error)
{
    VEC_PUSH(outline->buffers, (WrittenBuffer){.name = "", .clock = ""});
    size_t place = 0;
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        const Stream *stream = &capture->streams.items[i];
        const DatCpu *cpu = stream->state;
        if (stream->container != &dat_container)
            return FAIL(error, "%s: holds both events and a latency tracer's text, and cannot be cut",
                        capture_name(capture));
        if (i == 0 || stream->buffer != capture->streams.items[i - 1].buffer) {
            place = *stream->buffer->name ? outline->buffers.count : 0;
            VEC_COVER(outline->buffers, place);
            outline->buffers.items[place].name = stream->buffer->name;
            outline->buffers.items[place].clock = cpu->clock_name;
        }
        WrittenBuffer *buffer = &outline->buffers.items[place];
        VEC_COVER(buffer->cpus, stream->cpu);
        if (buffer->cpus.items[stream->cpu].stats)
            return FAIL(error, "%s: the header is damaged: it lists CPU %" PRIu32 " twice",
                        capture_name(capture), stream->cpu);
        buffer->cpus.items[stream->cpu].stats = LOSSES_ARE_MARKED;
        outline->page_size = MAX(outline->page_size, cpu->page_size);
        VEC_PUSH(*order, (Keyed){(int64_t)(place * MAX_CPUS + stream->cpu), i});
    }
    sort_keyed(order->items, order->count);
    return true;
}

static WrittenCpu *written_cpu(Cutting *cutting, const Keyed *entry)
{
    return &cutting->outline.buffers.items[entry->key / MAX_CPUS].cpus.items[entry->key % MAX_CPUS];
}

/* "" for any but the kernel's and trace-cmd's own. */
static const char *known_clock(const char *name)
{
    static const char *const clocks[] = {"local",  "global",   "counter", "uptime", "perf",
                                         "mono",   "mono_raw", "boot",    "tai",    "x86-tsc",
                                         "ppc-tb", "s390-tod", "tsc2nsec"};
    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        if (strcmp(name, clocks[i]) == 0)
            return clocks[i];
    return "";
}

static void outline_header(Cutting *cutting)
{
    const DatFile *dat = cutting->dat;
    DatOutline *outline = &cutting->outline;
    dat_outline_formats(outline, &dat->formats, cutting->used_formats);
    dat_outline_cut_options(outline, dat, &cutting->texts);
    text_add(&outline->kallsyms, used_symbols_list(&cutting->symbols, dat->formats.kallsyms));
    outline->tasks = task_table_select(&dat->tasks, &cutting->named.tids, cutting->capture->stretch);
    for (size_t i = 0; i < outline->buffers.count; i++) {
        WrittenBuffer *buffer = &outline->buffers.items[i];
        buffer->name = i ? intern_format(dat->formats.pool, "instance%zu", i) : "";
        buffer->clock = known_clock(buffer->clock);
    }
    if (outline->page_size == 0) /* no CPU has any data */
        outline->page_size = MIN_PAGE_BYTES;
}

static bool write_cut(Cutting *cutting, Output *output, Error *error)
{
    const Capture *capture = cutting->capture;
    if (!dat_outline_buffers(capture, &cutting->outline, &cutting->order, error))
        return false;
    VEC_EACH(const Keyed, entry, cutting->order) {
        if (!copy_stream(cutting, &capture->streams.items[entry->index], false, output, error))
            return false;
        written_cpu(cutting, entry)->pages = cutting->pages.pages;
    }
    outline_header(cutting);
    dat_write_header(&cutting->outline, &output->text);
    bool same = true;
    cutting->events = 0;
    VEC_EACH(const Keyed, entry, cutting->order) {
        if (!copy_stream(cutting, &capture->streams.items[entry->index], true, output, error))
            return false;
        same &= written_cpu(cutting, entry)->pages == cutting->pages.pages;
    }
    uint64_t expected = 0;
    VEC_EACH(Buffer *const, buffer, capture->buffers)
        expected += (*buffer)->facts.events;
    return (same && cutting->events == expected) ||
           FAIL(error, "%s: the file changed while it was being read", cutting->dat->source->name);
}

bool dat_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error)
{
    DatFile *dat = capture->files.items[0]->state;
    Cutting cutting = {.capture = capture,
                       .dat = dat,
                       .scrubber = {.formats = &dat->formats},
                       .worker = worker_new(capture),
                       .outline = {.big_endian = dat->formats.layout.big_endian,
                                   .long_bytes = dat->formats.layout.commit_size},
                       .used_formats = allocate(dat->formats.events.count, sizeof(bool))};
    Text facts = {0};
    carried_write(&facts, carried);
    carried_name_tasks(carried, &cutting.named.tids);
    if (facts.count)
        VEC_PUSH(cutting.outline.options, (DatOption){OPTION_CARRIED, {facts.items, facts.count}});
    bool written = write_cut(&cutting, output, error);
    VEC_FREE(facts);
    worker_free(cutting.worker);
    dat_outline_free(&cutting.outline);
    free(cutting.used_formats);
    map_free(&cutting.used_pids);
    map_free(&cutting.used_strings);
    named_tasks_free(&cutting.named);
    used_symbols_free(&cutting.symbols);
    scrubber_free(&cutting.scrubber);
    arena_free(&cutting.texts);
    VEC_FREE(cutting.order);
    return written;
}
