#include "decoder.h"

#include "fields.h"
#include "stack.h"

#include "input/core/state.h"

#include <inttypes.h>
#include <stdio.h>

Decoder decoder_start(Formats *formats, PageClock clock, uint32_t cpu, Worker *worker, Batch *batch)
{
    if (worker->capture->format_names.count)
        VEC_COVER(worker->format_counts, worker->capture->format_names.count - 1);
    return (Decoder){formats, clock, worker, batch, batch_cpu(batch, worker, cpu)};
}

void decode_damage(const Decoder *decoder, uint64_t offset, const char *cause)
{
    batch_damage(decoder->batch, offset, cause);
    batch_open_loss(decoder->batch, decoder->cpu, LOSS_DAMAGE, UNKNOWN);
}

static const char *comm_of(const Decoder *decoder, int32_t pid)
{
    const Formats *formats = decoder->formats;
    return pid ? formats_lookup(formats, &formats->comm_of_pid, (uint32_t)pid) : NULL;
}

/* A number in place of a name stands for a string or a function. Where the file has neither, it is the name.
 */
static const char *name_from_number(const Decoder *decoder, const Field *field, uint64_t number)
{
    const char *string = formats_lookup(decoder->formats, &decoder->formats->string_of_address, number);
    char text[CHUNK_PADDING] = "";
    if (string)
        return string;
    const char *function =
        field->shape == SHAPE_ADDRESS ? kallsyms_function(decoder->formats->kallsyms, number).name : NULL;
    if (function)
        return intern(decoder->worker->strings, function, strnlen(function, MAX_NAME_BYTES));
    int length = snprintf(text, sizeof text, field->shape == SHAPE_ADDRESS ? "%" PRIx64 : "%" PRIu64, number);
    return worker_name(decoder->worker, (StrView){text, (size_t)length})->text;
}

static const char *name_from_symbols(const Decoder *decoder, const BoundText *bound, uint64_t number)
{
    char joined[MAX_NAME_BYTES + CHUNK_PADDING];
    size_t length = 0;
    uint64_t left = number;
    VEC_EACH(const Symbol, symbol, bound->symbols.names) {
        if (symbol->value == number && left == number)
            return symbol->name;
        if (!bound->symbols.are_bits || symbol->value == 0 || (left & symbol->value) != symbol->value)
            continue;
        left &= ~symbol->value;
        snprintf(joined + length, MAX_NAME_BYTES + 1 - length, "%s%s", length ? "|" : "", symbol->name);
        length += strlen(joined + length);
    }
    if (!bound->symbols.are_bits)
        return name_from_number(decoder, &bound->field, number);
    memset(joined + length, 0, sizeof(uint64_t));
    return worker_name(decoder->worker, (StrView){joined, length})->text;
}

static const char *decode_name(const Decoder *decoder, const BoundText *bound, StrView event)
{
    const Field *field = &bound->field;
    if (!field_is_scalar(field))
        return worker_name(decoder->worker, field_chars(decoder->formats, field, event))->text;
    uint64_t number = field_number(decoder->formats, field, event);
    return bound->symbols.names.count ? name_from_symbols(decoder, bound, number)
                                      : name_from_number(decoder, field, number);
}

static void decode_stack(const Decoder *decoder, const BoundText *bound, StrView event, Record *record)
{
    const Formats *formats = decoder->formats;
    uint32_t format = formats_index_of(formats, (const uint8_t *)event.start, formats->layout.big_endian);
    StackWalk walk = stack_walk(formats, &formats->events.items[format], event);
    Text *lines = &decoder->worker->stack;
    lines->count = 0;
    uint64_t caller;
    for (int count = 0; count < MOST_CALLERS && (caller = stack_next(&walk)) != 0; count++) {
        const char *name = kallsyms_function(formats->kallsyms, caller).name;
        text_add(lines, "=> ");
        text_add(lines, name ? name : "0x");
        text_add_char(lines, '\n');
    }
    batch_add_message(decoder->batch, record, bound->index, str_of(text_string(lines)));
}

static __attribute__((noinline)) void decode_text(const Decoder *decoder, const BoundText *bound,
                                                  StrView event, Record *record, NamedValue *to_remember)
{
    if (bound->is_stack) {
        decode_stack(decoder, bound, event, record);
        return;
    }
    if (bound->type == FIELD_MESSAGE) {
        const Formats *formats = decoder->formats;
        const char *kept = bound->field.shape == SHAPE_ADDRESS
                               ? formats_lookup(formats, &formats->string_of_address,
                                                field_number(formats, &bound->field, event))
                               : NULL;
        batch_add_message(decoder->batch, record, bound->index,
                          kept                                  ? str_of(kept)
                          : bound->field.shape == SHAPE_ADDRESS ? str_of("")
                                                                : field_chars(formats, &bound->field, event));
        return;
    }
    record->values[bound->index].name = decode_name(decoder, bound, event);
    if (to_remember)
        to_remember->text = record->values[bound->index].name;
}

/* Nearly all names are short, and are known again by their raw bytes. NULL for one that is not. */
static ALWAYS_INLINE NamedValue *remembered_name(Worker *worker, const BoundText *bound, StrView event,
                                                 bool big_endian)
{
    static const char of_size[COMM_BYTES + 1];
    const uint8_t *bytes = (const uint8_t *)event.start + bound->field.offset;
    size_t size = bound->type == FIELD_MESSAGE ? 0 : bound->field.size;
    if (size && bound->field.shape >= SHAPE_LOCATED_CHARS) {
        uint64_t place = load_number(bytes, 4, big_endian);
        size_t offset = (size_t)(place & UINT16_MAX) + (bound->field.relative ? bound->field.offset + 4 : 0);
        size = offset + (place >> 16) <= event.length ? (size_t)(place >> 16) : 0;
        bytes = (const uint8_t *)event.start + offset;
    }
    if (size == 0 || size > COMM_BYTES)
        return NULL;
    /* Its first and its last eight bytes, and its size, are all there is to it. */
    unsigned spare_bits = 8 * (unsigned)(8 - MIN(size, 8));
    return worker_value(worker, field_is_scalar(&bound->field) ? (const void *)bound : &of_size[size],
                        load_number(bytes, 8, false) << spare_bits,
                        load_number(bytes + MAX(size, 8) - 8, 8, false) << spare_bits);
}

typedef struct {
    StrView bytes;
    Nanos time, raw_time;
} RawEvent;

static ALWAYS_INLINE FiredIn fired_in(const Formats *formats, StrView event)
{
    if (formats->flags_offset == NONE)
        return FIRED_UNKNOWN;
    return fired_in_by_flags((uint8_t)event.start[formats->flags_offset]);
}

static ALWAYS_INLINE void decode_record(const Decoder *decoder, const Format *format, RawEvent event,
                                        bool big_endian)
{
    Batch *batch = decoder->batch;
    Record *record =
        batch_begin_record(batch, event.time, decoder->cpu->cpu, format->event, format->declared_fields);
    record->pid = formats_pid_of(decoder->formats, (const uint8_t *)event.bytes.start, big_endian);
    record->present = format->present_fields;
    record->fired_in = (uint8_t)fired_in(decoder->formats, event.bytes);
    const BoundNumber *bound = format->numbers.items;
    for (size_t left = format->numbers.count; left > 0; left--, bound++) {
        uint64_t word = load_number((const uint8_t *)event.bytes.start + bound->offset, 8, big_endian);
        word = (big_endian ? word >> bound->spare_bits : word) & bound->mask;
        record->values[bound->index].number = (word ^ bound->sign) - bound->sign;
    }
    /* A time in a field is in nanoseconds, whatever the trace clock counts. */
    for (unsigned times = format->time_fields; times; times &= times - 1)
        record->values[__builtin_ctz(times)].number +=
            (uint64_t)(decoder->clock.multiplier ? decoder->clock.offset : event.time - event.raw_time);
    const BoundText *text = format->texts.items;
    for (size_t left = format->texts.count; left > 0; left--, text++) {
        NamedValue *name = remembered_name(decoder->worker, text, event.bytes, big_endian);
        if (name && name->text)
            record->values[text->index].name = name->text;
        else
            decode_text(decoder, text, event.bytes, record, name);
    }
    if (format->needs_comm)
        record->comm = comm_of(decoder, record->pid);
    batch_keep_record(batch, record);
}

/* Out of line, so that the loop over the events that are stepped over keeps its registers. */
static __attribute__((noinline)) void decode_wanted(const Decoder *decoder, const Format *format,
                                                    StrView bytes, Nanos time, Nanos raw_time)
{
    if (!interval_holds_time(decoder->worker->demand.when, time))
        return;
    if (decoder->formats->layout.big_endian)
        decode_record(decoder, format, (RawEvent){bytes, time, raw_time}, true);
    else
        decode_record(decoder, format, (RawEvent){bytes, time, raw_time}, false);
}

static __attribute__((noinline)) void list_event(const Decoder *decoder, Format *format, StrView event,
                                                 Nanos time)
{
    Batch *batch = decoder->batch;
    if (!interval_holds_time(decoder->worker->demand.when, time))
        return;
    int32_t pid =
        formats_pid_of(decoder->formats, (const uint8_t *)event.start, decoder->formats->layout.big_endian);
    batch_list(batch, (Event){.time = time,
                              .cpu = (int32_t)decoder->cpu->cpu,
                              .pid = pid,
                              .comm = comm_of(decoder, pid),
                              .name = format->name});
    format_parse(decoder->formats, format);
    Worker *worker = decoder->worker;
    if (!worker->printer)
        worker->printer = printer_new();
    describe_fields(worker->printer, decoder->formats, format, event, &batch->listing_text);
    batch_list_text(batch);
    if (!print_event(worker->printer, decoder->formats, format, event, &batch->listing_text))
        VEC_LAST(batch->listed).text_at = VEC_LAST(batch->listed).fields_at;
}

static __attribute__((noinline)) void name_thread(const Decoder *decoder, const Format *format, StrView event,
                                                  TaskName name)
{
    batch_name_thread(decoder->batch, decoder->worker, name,
                      field_chars(decoder->formats, format->prev_comm, event));
}

/* Every event goes through this. The decoder's parts are passed apart, so that a loop keeps them in
 * registers. */
static ALWAYS_INLINE void take_event(const Decoder *decoder, Batch *batch, Worker *worker, CpuRange *cpu,
                                     Format *format, uint64_t *count, RawEvent event, bool big_endian)
{
    batch->facts.has_job_events |= format->makes_jobs;
    if (!batch_count_event(batch, cpu, event.time))
        return;
    ++*count;
    if (format->prev_comm && !worker->demand.has_names) {
        int32_t pid = formats_pid_of(decoder->formats, (const uint8_t *)event.bytes.start, big_endian);
        if (worker_meets_name(worker, pid, event.bytes.start + format->prev_comm->offset))
            name_thread(decoder, format, event.bytes, (TaskName){event.time, pid, NULL});
    }
    if (worker->demand.records[format->event])
        decode_wanted(decoder, format, event.bytes, event.time, event.raw_time);
    else if (batch->listing)
        list_event(decoder, format, event.bytes, event.time);
    else if (format->is_unknown_variant)
        batch->facts.unknown_variant = format->name;
}

/*
 * It is inlined once for each byte order, and works on a copy of the formats' description,
 * which the compiler then knows that its stores leave alone. False on damage.
 */
static ALWAYS_INLINE bool take_events(const Decoder *decoder, PageWalk walk, bool big_endian)
{
    const Formats formats = *decoder->formats;
    Batch *batch = decoder->batch;
    Worker *worker = decoder->worker;
    CpuRange *cpu = decoder->cpu;
    uint64_t *counts = worker->format_counts.items + formats.first_format;
    bool converts = clock_converts(&decoder->clock);
    walk.big_endian = big_endian;
    size_t length;
    for (const uint8_t *bytes; (bytes = page_next(&walk, &length)) != NULL;) {
        if (length < formats.common_size || walk.time > TIME_LIMIT)
            return false;
        uint32_t index = formats_index_of(&formats, bytes, big_endian);
        Format *format = &formats.events.items[index];
        if (length < format->fixed_size)
            return false;
        RawEvent event = {{(const char *)bytes, length},
                          converts ? clock_time(&decoder->clock, (Nanos)walk.time) : (Nanos)walk.time,
                          (Nanos)walk.time};
        take_event(decoder, batch, worker, cpu, format, &counts[index], event, big_endian);
    }
    return !walk.damaged;
}

void decode_event(const Decoder *decoder, uint32_t format, StrView bytes, Nanos time)
{
    Formats *formats = decoder->formats;
    bool big_endian = formats->layout.big_endian;
    RawEvent event = {bytes, time, time};
    take_event(decoder, decoder->batch, decoder->worker, decoder->cpu, &formats->events.items[format],
               &decoder->worker->format_counts.items[formats->first_format + format], event, big_endian);
}

void decode_page(const Decoder *decoder, const uint8_t *page, size_t size, uint64_t offset)
{
    PageWalk walk = page_open(&decoder->formats->layout, page, size);
    if (walk.missed)
        batch_open_loss(decoder->batch, decoder->cpu, LOSS_DROPPED, walk.missed);
    if (!(walk.big_endian ? take_events(decoder, walk, true) : take_events(decoder, walk, false)))
        decode_damage(decoder, offset, "a page of events is damaged");
}
