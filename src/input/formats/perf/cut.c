/*
 * A stretch's samples in time order, in perf's pipe format. They keep their task, time, CPU and raw field,
 * and lose any copy of a stack or of registers. CPU samples and switches keep their call chains. Of the
 * formats, the names, the mappings and the kernel's symbols, only those that they use are written.
 */
#include "cut_chains.h"

#include "input/core/cut.h"
#include "input/core/runs.h"
#include "input/formats/dat/used.h"
#include "input/ftrace/scrub.h"

#include "gpugantt/base/sort.h"

#include <stddef.h>

enum { MOST_IDS = 8000 };         /* that fit in a record */
enum { USUAL_PAGE_BYTES = 4096 }; /* for a file of CPU samples alone, which describes none */

/* A chunk's samples within the stretch. */
typedef struct {
    Bytes room;
    VEC(Sample) samples;
    KeyedVec order;
} OpenChunk;

typedef struct {
    const Capture *capture;
    PerfFile *file;
    Text *out;
    bool big_endian;
    bool *used;                /* by attribute; an attribute's id is its place, from 1 */
    Map strings;               /* the addresses of those that are used */
    Map name_of_tid;           /* as last written: its place in the index's names */
    VEC(PendingLosses) losses; /* by CPU */
    Scrubber scrubber;
    ChainCut chains;
    Text part; /* of a record */
    Sample last;
    uint64_t events;
} Cutting;

static void add_number(const Cutting *cutting, uint64_t value, size_t size)
{
    store_number(cutting->out, value, size, cutting->big_endian);
}

static void add_padded(const Cutting *cutting, StrView bytes, size_t size)
{
    text_append(cutting->out, bytes.start, bytes.length);
    for (size_t i = bytes.length; i < size; i++)
        text_add_char(cutting->out, '\0');
}

static size_t in_whole_words(size_t bytes)
{
    return (bytes + WORD - 1) / WORD * WORD;
}

static void add_marked_header(const Cutting *cutting, uint32_t type, uint16_t misc, size_t body_bytes)
{
    add_number(cutting, type, 4);
    add_number(cutting, misc, 2);
    add_number(cutting, WORD + body_bytes, 2);
}

static void add_header(const Cutting *cutting, uint32_t type, size_t body_bytes)
{
    add_marked_header(cutting, type, 0, body_bytes);
}

enum { CONTEXT_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU };

static uint64_t kept_fields(const Cutting *cutting, const Attribute *attribute)
{
    return (attribute->sample_type & CONTEXT_FIELDS) | (attribute->is_readable ? PERF_SAMPLE_RAW : 0) |
           (attribute->chain != NO_CHAIN ? PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN : 0) |
           (cutting->file->index->attributes.all.count > 1 ? PERF_SAMPLE_IDENTIFIER : 0);
}

static size_t context_bytes(const Cutting *cutting, const Sample *sample)
{
    return WORD * (size_t)__builtin_popcountll(kept_fields(cutting, sample->attribute) &
                                               (CONTEXT_FIELDS | PERF_SAMPLE_IDENTIFIER));
}

static void add_id(const Cutting *cutting, const Attribute *attribute)
{
    if (kept_fields(cutting, attribute) & PERF_SAMPLE_IDENTIFIER)
        add_number(cutting, (uint64_t)(attribute - cutting->file->index->attributes.all.items) + 1, WORD);
}

static void add_context(const Cutting *cutting, const Sample *sample)
{
    if (sample->attribute->task_at) {
        add_number(cutting, (uint32_t)sample->tgid, 4);
        add_number(cutting, (uint32_t)sample->tid, 4);
    }
    add_number(cutting, (uint64_t)sample->time, WORD);
    if (sample->attribute->cpu_at) {
        add_number(cutting, sample->cpu, 4);
        add_number(cutting, 0, 4);
    }
}

static void add_name(Cutting *cutting, const Sample *sample)
{
    const Names *names = &cutting->file->index->names;
    const NameChange *name = names_at(names, sample->tid, sample->time);
    uint32_t *written = map_slot(&cutting->name_of_tid, (uint32_t)sample->tid, 0);
    uint32_t wanted = name ? (uint32_t)(name - names->changes.items) : NONE;
    if (*written == wanted)
        return;
    *written = wanted;
    add_header(cutting, PERF_RECORD_COMM, WORD + COMM_BYTES + context_bytes(cutting, sample));
    add_number(cutting, (uint32_t)sample->tgid, 4);
    add_number(cutting, (uint32_t)sample->tid, 4);
    add_padded(cutting, str_of(name ? name->comm : ""), COMM_BYTES);
    add_context(cutting, sample);
    add_id(cutting, sample->attribute);
}

static void add_losses_before(Cutting *cutting, const Sample *sample, Nanos time)
{
    int64_t missed = sample->cpu < cutting->losses.count
                         ? take_losses_before(&cutting->losses.items[sample->cpu], time)
                         : 0;
    if (!missed)
        return;
    add_header(cutting, PERF_RECORD_LOST, (size_t)2 * WORD + context_bytes(cutting, sample));
    add_number(cutting, 0, WORD);
    add_number(cutting, known(missed) ? (uint64_t)missed : 0, WORD);
    add_context(cutting, sample);
    add_id(cutting, sample->attribute);
}

static void add_mappings(Cutting *cutting, const Sample *sample)
{
    Text *body = &cutting->part;
    uint16_t misc;
    for (body->count = 0; chain_cut_add_mapping(&cutting->chains, sample, body, &misc); body->count = 0) {
        add_marked_header(cutting, PERF_RECORD_MMAP2, misc, body->count + context_bytes(cutting, sample));
        text_append(cutting->out, body->items, body->count);
        add_context(cutting, sample);
        add_id(cutting, sample->attribute);
    }
}

static void write_sample(Cutting *cutting, const Sample *sample)
{
    const Attribute *attribute = sample->attribute;
    add_losses_before(cutting, sample, sample->time);
    add_name(cutting, sample);
    add_mappings(cutting, sample);
    bool has_chain = attribute->chain != NO_CHAIN;
    Text *chain = &cutting->part;
    uint64_t innermost = has_chain ? chain_cut_add_chain(&cutting->chains, sample, chain) : 0;
    size_t raw_bytes = attribute->is_readable ? in_whole_words(4 + sample->raw.length) : 0;
    add_marked_header(cutting, PERF_RECORD_SAMPLE, has_chain ? sample->mode : 0,
                      context_bytes(cutting, sample) + (has_chain ? WORD + chain->count : 0) + raw_bytes);
    add_id(cutting, attribute);
    if (has_chain)
        add_number(cutting, innermost, WORD);
    add_context(cutting, sample);
    if (has_chain)
        text_append(cutting->out, chain->items, chain->count);
    if (raw_bytes) {
        add_number(cutting, raw_bytes - 4, 4);
        add_padded(cutting,
                   scrub_event(&cutting->scrubber, &cutting->file->formats.events.items[attribute->format],
                               sample->raw),
                   raw_bytes - 4);
    }
    cutting->last = *sample;
    cutting->events++;
}

static OpenChunk *open_chunk(const Cutting *cutting, uint32_t chunk)
{
    OpenChunk *open = allocate(1, sizeof *open);
    Samples samples =
        perf_read_chunk(cutting->file->index, &cutting->capture->chunks.items[chunk], &open->room);
    for (Sample sample; perf_next_sample(cutting->file, &samples, &sample);)
        if (interval_holds_time(cutting->capture->stretch, sample.time)) {
            VEC_PUSH(open->order, (Keyed){sample.time, (uint32_t)open->samples.count});
            VEC_PUSH(open->samples, sample);
        }
    sort_keyed(open->order.items, open->order.count);
    return open;
}

static void close_chunk(OpenChunk *open)
{
    VEC_FREE(open->room);
    VEC_FREE(open->samples);
    VEC_FREE(open->order);
    free(open);
}

static void write_samples_before(Cutting *cutting, Runs *runs, Nanos time)
{
    while (runs->count && runs_first_time(runs) < time) {
        Run *run = runs_first(runs);
        OpenChunk *open = run->owner;
        write_sample(cutting, &open->samples.items[open->order.items[run->next].index]);
        if (++run->next < open->order.count) {
            runs_advance(runs, open->order.items[run->next].key);
        } else {
            runs_remove_first(runs);
            close_chunk(open);
        }
    }
}

static bool write_samples(Cutting *cutting, const IndexVec *chunks, Output *output, Error *error)
{
    const Capture *capture = cutting->capture;
    Runs runs = {0};
    bool going = true;
    for (uint32_t i = 0; i < chunks->count && going; i++) {
        write_samples_before(cutting, &runs, capture->chunks.items[chunks->items[i]].range.begin);
        OpenChunk *open = open_chunk(cutting, chunks->items[i]);
        if (open->order.count)
            runs_add(&runs, open->order.items[0].key, chunks->items[i], open);
        else
            close_chunk(open);
        going = cut_goes_on(capture, output, i, error);
    }
    write_samples_before(cutting, &runs, ALL_TIME.end);
    runs_free(&runs);
    for (Sample end = cutting->last; end.attribute && cutting->losses.count; cutting->losses.count--) {
        end.cpu = (uint32_t)cutting->losses.count - 1;
        add_losses_before(cutting, &end, ALL_TIME.end);
        VEC_FREE(VEC_LAST(cutting->losses).losses);
    }
    return going;
}

static void write_attribute(const Cutting *cutting, const Attribute *attribute)
{
    const Attributes *attributes = &cutting->file->index->attributes;
    bool has_id = kept_fields(cutting, attribute) & PERF_SAMPLE_IDENTIFIER;
    /* A reader counts the ids to tell that CPUs were left out. */
    size_t ids = MAX(MIN(cutting->file->index->recorded_cpus, MOST_IDS), has_id);
    add_header(cutting, RECORD_ATTRIBUTE, PERF_ATTR_SIZE_VER3 + ids * WORD);
    add_number(cutting,
               attribute->is_tracepoint              ? PERF_TYPE_TRACEPOINT
               : attribute->chain == CHAIN_OF_CYCLES ? PERF_TYPE_HARDWARE
                                                     : PERF_TYPE_SOFTWARE,
               4);
    add_number(cutting, PERF_ATTR_SIZE_VER3, 4);
    add_number(cutting, attribute->config, WORD);
    add_number(cutting, !attribute->is_thinned || !attribute->is_tracepoint, WORD); /* the period */
    add_number(cutting, kept_fields(cutting, attribute), WORD);
    add_number(cutting, 0, WORD); /* the format of counts */
    add_number(cutting,
               flag_bit(FLAG_TRAILERS, cutting->big_endian) |
                   (attributes->has_own_clock ? flag_bit(FLAG_OWN_CLOCK, cutting->big_endian) : 0),
               WORD);
    add_padded(cutting, str_of(""), offsetof(struct perf_event_attr, clockid) - ATTRIBUTE_FLAGS_AT - WORD);
    add_number(cutting, (uint32_t)attributes->clock, 4);
    for (size_t i = 0; i < ids; i++)
        add_number(cutting, (uint64_t)(attribute - attributes->all.items) + 1 + i * attributes->all.count,
                   WORD);
}

/* That only some CPUs or tasks were recorded holds for the cut too. Which tasks is not its business. */
static void write_coverage(const Cutting *cutting)
{
    const PerfIndex *index = cutting->file->index;
    if (index->online_cpus) {
        add_header(cutting, RECORD_FEATURE, (size_t)2 * WORD);
        add_number(cutting, FEATURE_CPU_COUNT, WORD);
        add_number(cutting, index->online_cpus, 4);
        add_number(cutting, index->online_cpus, 4);
    }
    if (index->is_of_tasks) {
        add_header(cutting, RECORD_THREAD_MAP, 2 * WORD + COMM_BYTES);
        add_number(cutting, 1, WORD);
        add_number(cutting, INT32_MAX, WORD);
        add_padded(cutting, str_of(""), COMM_BYTES);
    }
}

static void write_carried(const Cutting *cutting, const CarriedList *carried)
{
    Text line = {0};
    VEC_EACH(Carried, fact, *carried) {
        line.count = 0;
        carried_write(&line, &(CarriedList){.items = fact, .count = 1});
        size_t length = in_whole_words(line.count + 1);
        add_header(cutting, RECORD_FEATURE, FIRST_ARGUMENT_AT - WORD + length);
        add_number(cutting, FEATURE_COMMAND_LINE, WORD);
        add_number(cutting, 1, 4);
        add_number(cutting, length, 4);
        add_padded(cutting, (StrView){line.items, line.count}, length);
    }
    VEC_FREE(line);
}

static void write_header(Cutting *cutting, const CarriedList *carried, const IndexVec *chunks)
{
    const Attributes *attributes = &cutting->file->index->attributes;
    Formats *formats = &cutting->file->formats;
    DatOutline outline = {.big_endian = cutting->big_endian,
                          .long_bytes = formats->page_size ? formats->layout.commit_size : WORD,
                          .page_size = formats->page_size ? formats->page_size : USUAL_PAGE_BYTES};
    VEC_EACH(const uint32_t, chunk, *chunks) {
        OpenChunk *open = open_chunk(cutting, *chunk);
        VEC_EACH(const Sample, sample, open->samples) {
            cutting->used[sample->attribute - attributes->all.items] = true;
            chain_cut_note_symbols(&cutting->chains, sample, &outline.kallsyms);
            if (sample->attribute->is_readable)
                dat_outline_strings(&outline, &cutting->strings, formats,
                                    &formats->events.items[sample->attribute->format], sample->raw);
        }
        close_chunk(open);
    }
    text_add(cutting->out, cutting->big_endian ? PERF_MAGIC_BIG_ENDIAN : PERF_MAGIC);
    add_number(cutting, PIPE_HEADER_BYTES, WORD);
    bool *used_formats = allocate(formats->events.count, sizeof(bool));
    for (size_t i = 0; i < attributes->all.count; i++)
        if (cutting->used[i]) {
            write_attribute(cutting, &attributes->all.items[i]);
            used_formats[attributes->all.items[i].format] = true;
        }
    write_coverage(cutting);
    write_carried(cutting, carried);
    dat_outline_formats(&outline, formats, used_formats);
    free(used_formats);

    Text tracing_data = {0};
    dat_write_tracing_data(&outline, "0.6", &tracing_data);
    add_header(cutting, RECORD_TRACING_DATA, WORD);
    add_number(cutting, in_whole_words(tracing_data.count), 4);
    add_number(cutting, 0, 4);
    add_padded(cutting, (StrView){tracing_data.items, tracing_data.count},
               in_whole_words(tracing_data.count));
    VEC_FREE(tracing_data);
    dat_outline_free(&outline);
}

bool perf_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error)
{
    PerfFile *file = capture->files.items[0]->state;
    const Buffer *buffer = capture->buffers.items[0];
    Cutting cutting = {.capture = capture,
                       .file = file,
                       .out = &output->text,
                       .scrubber = {.formats = &file->formats},
                       .chains = {.file = file},
                       .big_endian = file->index->attributes.big_endian,
                       .used = allocate(file->index->attributes.all.count, sizeof(bool))};
    VEC_EACH(const Loss, loss, buffer->losses) {
        VEC_COVER(cutting.losses, loss->cpu);
        if (!cutting.losses.items[loss->cpu].losses.items)
            cutting.losses.items[loss->cpu] = pending_losses(buffer, (uint32_t)loss->cpu);
    }
    IndexVec chunks = chunks_by_time(capture, capture->stretch);
    write_header(&cutting, carried, &chunks);
    bool written = write_samples(&cutting, &chunks, output, error) &&
                   (cutting.events == buffer->facts.events ||
                    FAIL(error, "%s: the file changed while it was being read", buffer->source->name));
    VEC_EACH(PendingLosses, pending, cutting.losses)
        VEC_FREE(pending->losses);
    VEC_FREE(cutting.losses);
    VEC_FREE(chunks);
    free(cutting.used);
    scrubber_free(&cutting.scrubber);
    chain_cut_free(&cutting.chains);
    VEC_FREE(cutting.part);
    map_free(&cutting.strings);
    map_free(&cutting.name_of_tid);
    return written;
}
