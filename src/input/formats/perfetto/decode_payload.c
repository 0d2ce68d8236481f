/*
 * An event's payload comes in one of three forms:
 *
 *   typed       numbered fields, which schema.c names
 *   described   the same, named by a description in the file
 *   generic     the event's name, and each field's beside its value
 */
#include "bundle.h"
#include "file.h"

#include <inttypes.h>
#include <stdio.h>

static FieldValue value_of(const PieceDecoder *decoder, const WireField *field, char kind)
{
    const PerfettoFile *file = decoder->file;
    if (field->type == WIRE_BYTES)
        return (FieldValue){.text = field->bytes};
    uint32_t symbol =
        kind == '@' ? map_get(&file->index->symbols, decoder->piece->epoch, field->value) : NONE;
    return (FieldValue){.number = field->value, .name = symbol == NONE ? NULL : file->names[symbol]};
}

/* Only the drivers that make jobs ask for a process before the whole trace is read. */
static void find_process(const PieceDecoder *decoder, EventHead *head, const EventSpec *spec)
{
    const KnownTask *task = spec->role == ROLE_JOB ? index_task(decoder->file->index, head->pid) : NULL;
    head->tgid = task ? task->tgid : NO_PID;
}

static void list_numbered(const PieceDecoder *decoder, const EventHead *head, const EventType *type,
                          StrView bytes)
{
    Wire wire = wire_of(bytes);
    listing_begin(decoder, head, type->name);
    for (WireField field; wire_next(&wire, &field);) {
        const TypeField *named = field.number < type->fields.count ? &type->fields.items[field.number] : NULL;
        Label unnamed;
        if (named && named->name) {
            listing_add(decoder, str_of(named->name), named->kind, value_of(decoder, &field, named->kind));
        } else {
            snprintf(unnamed.text, sizeof unnamed.text, "field%" PRIu32, field.number);
            listing_add(decoder, str_of(unnamed.text), '-', value_of(decoder, &field, '-'));
        }
    }
}

/* A damaged payload is still an event, and leaves the rest of its bundle sound. */
static void take_damage(const PieceDecoder *decoder)
{
    batch_damage(decoder->batch, decoder->piece->file_offset, "an event is damaged");
    batch_open_loss(decoder->batch, decoder->cpu, LOSS_DAMAGE, 1);
}

static void decode_numbered(const PieceDecoder *decoder, EventHead *head, uint32_t place, StrView bytes)
{
    const EventType *type = &decoder->file->types[place];
    Batch *batch = decoder->batch;
    batch->facts.has_job_events |= type->makes_jobs;
    if (type->is_unknown_variant)
        batch->facts.unknown_variant = type->name;
    if (!is_wanted(decoder, head->time, type->event, &decoder->counts[place]))
        return;
    if (batch->listing) {
        list_numbered(decoder, head, type, bytes);
        return;
    }
    find_process(decoder, head, type->spec);
    Record *record = record_begin(decoder, head, type->event, type->declared_fields);
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);) {
        const TypeField *named = field.number < type->fields.count ? &type->fields.items[field.number] : NULL;
        if (named && named->slot != NOT_DECLARED)
            record_set(decoder, record, type->spec, named->slot, value_of(decoder, &field, named->kind));
    }
    if (wire.is_damaged)
        take_damage(decoder);
    else
        record_end(decoder, record, type->spec, type->needed);
}

static CachedName *event_named(Worker *worker, StrView name)
{
    CachedName *cached = worker_name(worker, name);
    if (cached->counter == NONE) {
        cached->counter = worker_counter(worker, cached->text);
        cached->event = capture_event_named(worker->capture, cached->text);
    }
    return cached;
}

/* One that is newer than schema.c, or whose description was lost. */
static void decode_unknown(const PieceDecoder *decoder, const EventHead *head, WireField payload)
{
    Worker *worker = decoder->worker;
    NamedValue *name = worker_value(worker, decoder->file, payload.number, 0);
    if (!name->text)
        name->text = intern_format(worker->strings, "ftrace_event_%" PRIu32, payload.number);
    uint32_t counter = worker_counter(worker, name->text);
    if (is_wanted(decoder, head->time, UNDECLARED, &worker->counts.items[counter].count))
        list_numbered(decoder, head, &(EventType){.name = name->text}, payload.bytes);
}

typedef struct {
    StrView name;
    char kind;
    FieldValue value;
} GenericField;

static bool next_generic_field(Wire *event, GenericField *generic)
{
    enum { FIELDS = 2, NAME = 1, TEXT = 3, SIGNED = 4, UNSIGNED = 5 };
    WireField entry;
    if (!wire_find(event, FIELDS, &entry))
        return false;
    *generic = (GenericField){.name = {entry.bytes.start, 0}};
    Wire wire = wire_of(entry.bytes);
    for (WireField field; wire_next(&wire, &field);) {
        if (field.number == NAME && field.type == WIRE_BYTES)
            generic->name = field.bytes;
        else if (field.number == TEXT && field.type == WIRE_BYTES)
            generic->value.text = field.bytes;
        else if (field.number == SIGNED || field.number == UNSIGNED)
            generic->value.number = field.value;
        if (field.number == SIGNED)
            generic->kind = '-';
    }
    return (!wire.is_damaged && entry.type == WIRE_BYTES) || wire_fail(event);
}

/* The worker's cache holds pointers, so a slot is kept as one into an array. */
static unsigned slot_named(Worker *worker, const EventSpec *spec, StrView name)
{
    static const char slots[NOT_DECLARED + 1];
    const char *text = worker_name(worker, name)->text;
    NamedValue *slot = worker_value(worker, spec, key_of_address(text), key_of_address(spec));
    if (!slot->text)
        slot->text = slots + spec_slot(spec, text);
    return (unsigned)(slot->text - slots);
}

static bool decode_generic(const PieceDecoder *decoder, EventHead *head, StrView bytes)
{
    enum { EVENT_NAME = 1 };
    Worker *worker = decoder->worker;
    Wire wire = wire_of(bytes);
    WireField name;
    if (!wire_find(&wire, EVENT_NAME, &name) || name.type != WIRE_BYTES)
        return false;
    const CachedName event = *event_named(worker, name.bytes);
    const EventSpec *spec =
        event.event == UNDECLARED ? NULL : worker->capture->catalog->events.items[event.event];
    decoder->batch->facts.has_job_events |= spec && role_makes_jobs(spec->role);
    if (!is_wanted(decoder, head->time, event.event, &worker->counts.items[event.counter].count))
        return true;
    wire = wire_of(bytes);
    GenericField field;
    if (decoder->batch->listing || !spec) {
        listing_begin(decoder, head, event.text);
        while (next_generic_field(&wire, &field))
            listing_add(decoder, field.name, field.kind, field.value);
        return true;
    }
    find_process(decoder, head, spec);
    Record *record = record_begin(decoder, head, event.event, spec_field_count(spec));
    while (next_generic_field(&wire, &field))
        record_set(decoder, record, spec, slot_named(worker, spec, field.name), field.value);
    if (wire.is_damaged)
        take_damage(decoder);
    else if (spec_needed_fields(spec) & ~record->present)
        decoder->batch->facts.unknown_variant = event.text;
    else
        batch_keep_record(decoder->batch, record);
    return true;
}

/* A switch names the task that leaves, whether or not the read wants the event. */
static void learn_name(const PieceDecoder *decoder, const EventHead *head, StrView bytes)
{
    enum { PREVIOUS_COMM = 1 };
    Wire wire = wire_of(bytes);
    WireField comm;
    char padded[COMM_BYTES] = {0};
    if (!interval_holds_time(decoder->batch->stretch, head->time) || !wire_find(&wire, PREVIOUS_COMM, &comm))
        return;
    memcpy(padded, comm.bytes.start, MIN(comm.bytes.length, sizeof padded));
    if (worker_meets_name(decoder->worker, head->pid, padded))
        batch_name_thread(decoder->batch, decoder->worker, (TaskName){head->time, head->pid, NULL},
                          comm.bytes);
}

bool decode_payload(const PieceDecoder *decoder, EventHead *head, WireField payload)
{
    const PerfettoFile *file = decoder->file;
    if (payload.number == PAYLOAD_GENERIC)
        return decode_generic(decoder, head, payload.bytes);
    if (payload.number == PAYLOAD_SWITCH)
        learn_name(decoder, head, payload.bytes);
    const EventType *type = payload_type(file, decoder->list->writer, payload.number);
    if (type->name)
        decode_numbered(decoder, head, (uint32_t)(type - file->types), payload.bytes);
    else
        decode_unknown(decoder, head, payload);
    return true;
}
