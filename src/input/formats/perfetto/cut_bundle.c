/* An ftrace bundle, less its events outside a cut's stretch. */
#include "bundle.h"
#include "cut.h"

#include "input/core/task_table.h"

typedef struct {
    Cutting *cutting;
    const Sequence *sequence;
    Nanos first; /* of the events that are kept, on the trace's clock */
} Trimming;

/* Places in the arrays of a run of packed events. */
typedef struct {
    size_t first, end;
} Kept;

static bool keeps(Trimming *trimming, uint64_t ftrace_time)
{
    const Cutting *cutting = trimming->cutting;
    Nanos time =
        time_shifted((Nanos)MIN(ftrace_time, (uint64_t)TIME_LIMIT), cutting->file->index->ftrace_offset);
    bool is_inside = interval_holds_time(cutting->capture->stretch, time);
    trimming->first = is_inside ? MIN(trimming->first, time) : trimming->first;
    return is_inside;
}

static Kept trim_times(Trimming *trimming, const Message *compact, uint32_t number, Text *out)
{
    Kept kept = {0, 0};
    Text array = {0};
    Wire wire = wire_of(message_bytes(compact, number));
    uint64_t time = 0;
    for (uint64_t step; wire_next_number(&wire, &step); kept.end++) {
        time += step;
        if (keeps(trimming, time))
            wire_put_varint(&array, array.count ? step : time);
        else if (array.count)
            break;
        else
            kept.first++;
    }
    if (array.count)
        wire_put_message(out, number, &array);
    VEC_FREE(array);
    return kept;
}

static StrView trimmed_array(StrView array, Kept kept)
{
    Wire wire = wire_of(array);
    const uint8_t *start = wire.end;
    uint64_t number;
    for (size_t place = 0; place < kept.end; place++) {
        start = place == kept.first ? wire.at : start;
        if (!wire_next_number(&wire, &number))
            break;
    }
    return str_between((const char *)MIN(start, wire.at), (const char *)wire.at);
}

/* The table of names is the whole bundle's, so it is made anew of those that the kept events give. */
typedef struct {
    VEC(StrView) old;
    Map new_place;
    Text fields;
} Comms;

static void renumber_comms(Comms *comms, WireField array, Text *out)
{
    Text places = {0};
    Wire wire = wire_of(array.bytes);
    for (uint64_t old; wire_next_number(&wire, &old) && old < comms->old.count;) {
        uint32_t *place = map_slot(&comms->new_place, old, 0);
        if (*place == NONE) {
            *place = (uint32_t)comms->new_place.count - 1;
            wire_put_bytes(&comms->fields, COMPACT_COMMS, comms->old.items[old]);
        }
        wire_put_varint(&places, *place);
    }
    wire_put_message(out, array.number, &places);
    VEC_FREE(places);
}

static void use_named_task(Cutting *cutting, uint64_t tid)
{
    use_task(cutting, as_pid(tid));
    note_use(cutting, USE_OWN_NAME, 0, tid);
}

static void trim_compact(Trimming *trimming, StrView bytes, Text *out)
{
    Message compact;
    Text fields = {0};
    Comms comms = {0};
    message_read(&compact, bytes);
    Kept switches = trim_times(trimming, &compact, SWITCH_TIMES, &fields);
    Kept wakings = trim_times(trimming, &compact, WAKING_TIMES, &fields);
    Wire wire = wire_of(bytes);
    for (WireField field; fields.count && wire_find(&wire, COMPACT_COMMS, &field);)
        VEC_PUSH(comms.old, field.bytes);
    for (uint32_t number = SWITCH_STATES; fields.count && number <= WAKING_FLAGS; number++) {
        WireField array = {.number = number,
                           .type = WIRE_BYTES,
                           .bytes = trimmed_array(message_bytes(&compact, number),
                                                  number < WAKING_TIMES ? switches : wakings)};
        if (number == COMPACT_COMMS || number == WAKING_TIMES || array.bytes.length == 0)
            continue;
        if (number == SWITCH_COMMS || number == WAKING_COMMS)
            renumber_comms(&comms, array, &fields);
        else
            wire_put(&fields, array);
        wire = wire_of(array.bytes);
        for (uint64_t tid; (number == SWITCH_PIDS || number == WAKING_PIDS) && wire_next_number(&wire, &tid);)
            use_named_task(trimming->cutting, tid);
    }
    if (fields.count) {
        text_append(&comms.fields, fields.items, fields.count);
        wire_put_message(out, BUNDLE_COMPACT, &comms.fields);
    }
    VEC_FREE(fields);
    VEC_FREE(comms.fields);
    VEC_FREE(comms.old);
    map_free(&comms.new_place);
}

static void note_generic_uses(Cutting *cutting, StrView payload)
{
    enum { FIELDS = 2, NAME = 1, SIGNED = 4, UNSIGNED = 5 };
    Wire wire = wire_of(payload);
    for (WireField entry; wire_find(&wire, FIELDS, &entry);) {
        Message field;
        if (message_read(&field, entry.bytes) && is_task_field(message_bytes(&field, NAME)))
            use_task(cutting, as_pid(message_number(&field, SIGNED) | message_number(&field, UNSIGNED)));
    }
}

static void note_payload_uses(const Trimming *trimming, WireField payload, int32_t logger)
{
    enum { MARKER_TEXT = 2, MARKER_PID_AT = 2 };
    Cutting *cutting = trimming->cutting;
    const PerfettoFile *file = cutting->file;
    const EventType *type = payload_type(file, trimming->sequence->ftrace_writer, payload.number);
    const KnownTask *task = index_task(file->index, logger);
    bool names_tasks = payload.number == PAYLOAD_SWITCH || payload.number == PAYLOAD_WAKING;
    note_use(cutting, USE_EVENT_KIND, trimming->sequence->ftrace_writer, payload.number);
    if (payload.number == PAYLOAD_GENERIC)
        note_generic_uses(cutting, payload.bytes);
    Wire wire = wire_of(payload.bytes);
    for (WireField field; wire_next(&wire, &field);) {
        const TypeField *named = field.number < type->fields.count ? &type->fields.items[field.number] : NULL;
        int64_t pid;
        if (!named || !named->name)
            continue;
        if (named->kind == '@')
            note_use(cutting, TABLE_KERNEL_SYMBOLS, trimming->sequence->epoch, field.value);
        else if (is_task_field(str_of(named->name)) && names_tasks)
            use_named_task(cutting, field.value);
        else if (is_task_field(str_of(named->name)))
            use_task(cutting, as_pid(field.value));
        /* Where the tree does not give a marker's process, "B|pid|name" does. */
        else if (payload.number == PAYLOAD_PRINT && field.number == MARKER_TEXT &&
                 (!task || task->tgid == NO_PID) && has_magic(field.bytes, 1, "|", 1) &&
                 parse_decimal(field.bytes.start + MARKER_PID_AT, 1, &pid))
            use_task(cutting, as_pid((uint64_t)pid));
    }
}

static void keep_ftrace_event(Trimming *trimming, WireField field, Text *out)
{
    Message event;
    if (!message_read(&event, field.bytes) || !keeps(trimming, message_number(&event, EVENT_TIME)))
        return;
    wire_put(out, field);
    int32_t logger = as_pid(message_number(&event, EVENT_PID));
    use_task(trimming->cutting, logger);
    Wire wire = wire_of(field.bytes);
    for (WireField payload; !trimming->cutting->output && wire_next(&wire, &payload);)
        if (payload.type == WIRE_BYTES)
            note_payload_uses(trimming, payload, logger);
}

static CutCpu *cpu_of(Cutting *cutting, const Sequence *sequence, uint32_t cpu)
{
    uint32_t *place = map_slot(&cutting->cpu_of_key, sequence->ftrace_writer, cpu);
    if (*place == NONE) {
        size_t writer = MIN(sequence->ftrace_writer, cutting->file->index->writers.count);
        const Buffer *buffer = cutting->capture->buffers.items[cutting->file->first_buffer + writer];
        *place = (uint32_t)cutting->cpus.count;
        VEC_PUSH(cutting->cpus, (CutCpu){sequence->id, cpu, pending_losses(buffer, cpu), false});
    }
    return &cutting->cpus.items[*place];
}

/* Every bundle gets the one offset that served the whole file, so that no time moves. */
static void add_clock(const PerfettoIndex *index, Text *out)
{
    if (index->ftrace_clock)
        wire_put_number(out, BUNDLE_CLOCK, index->ftrace_clock);
    if (index->ftrace_clock && index->has_ftrace_offset) {
        Nanos reading = MAX(-index->ftrace_offset, 0) + 1;
        wire_put_number(out, BUNDLE_FTRACE_TIME, (uint64_t)reading);
        wire_put_number(out, BUNDLE_BOOT_TIME, (uint64_t)(reading + index->ftrace_offset));
    }
}

bool keep_bundle(Scan *scan, const Sequence *sequence, StrView bundle)
{
    enum { DESCRIBED_NUMBER = 1 };
    Cutting *cutting = scan->cutting;
    Trimming trimming = {cutting, sequence, TIME_LIMIT};
    Text *out = &cutting->payload;
    uint32_t number = 0;
    Wire wire = wire_of(bundle);
    for (WireField field; wire_next(&wire, &field);) {
        Message description;
        if (field.number == BUNDLE_CPU)
            number = (uint32_t)field.value;
        else if (field.number == BUNDLE_COMPACT)
            trim_compact(&trimming, field.bytes, out);
        else if (field.number == BUNDLE_EVENT)
            keep_ftrace_event(&trimming, field, out);
        else if (field.number == BUNDLE_DESCRIPTOR && message_read(&description, field.bytes) &&
                 is_used(cutting, USE_EVENT_KIND, sequence->ftrace_writer,
                         message_number(&description, DESCRIBED_NUMBER)))
            wire_put(out, field);
    }
    CutCpu *cpu = cpu_of(cutting, sequence, number);
    if (trimming.first == TIME_LIMIT) {
        out->count = 0;
        return false;
    }
    wire_put_number(out, BUNDLE_CPU, number);
    add_clock(cutting->file->index, out);
    if (take_losses_before(&cpu->losses, trimming.first))
        wire_put_number(out, BUNDLE_LOST, 1);
    /* This says that a CPU which starts late has lost nothing but what is marked. */
    if (!cpu->has_bundles)
        wire_put_number(out, BUNDLE_PREVIOUS_END, 0);
    cpu->has_bundles = true;
    return true;
}

bool keep_last_losses(Cutting *cutting, CutCpu *cpu)
{
    if (!take_losses_before(&cpu->losses, ALL_TIME.end))
        return false;
    wire_put_number(&cutting->payload, BUNDLE_CPU, cpu->cpu);
    wire_put_number(&cutting->payload, BUNDLE_LOST, 1);
    wire_put_number(&cutting->payload, BUNDLE_PREVIOUS_END, 0);
    return true;
}
