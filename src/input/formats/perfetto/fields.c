/* From an event's values to its record, or to its line in a listing. */
#include "file.h"

#include <inttypes.h>

Record *record_begin(const PieceDecoder *decoder, const EventHead *head, uint8_t event, size_t fields)
{
    Record *record = batch_begin_record(decoder->batch, head->time, decoder->cpu->cpu, event, fields);
    record->pid = head->pid;
    record->tgid = MAX(head->tgid, 0);
    record->comm = head->comm;
    record->fired_in = (uint8_t)head->fired_in;
    record->no_cpu = decoder->list->writer == NONE;
    return record;
}

/* A number where a name is wanted, such as a task's state, is named by its digits. */
static const char *name_of_number(Worker *worker, uint64_t number)
{
    NamedValue *value = worker_value(worker, &worker->demand, number, 0);
    if (!value->text)
        value->text = intern_format(worker->strings, "%" PRIu64, number);
    return value->text;
}

void record_set(const PieceDecoder *decoder, Record *record, const EventSpec *spec, unsigned slot,
                FieldValue value)
{
    if (slot == NOT_DECLARED || record_has(record, slot))
        return;
    FieldType type = spec->fields[slot].type;
    bool is_text = value.name || value.text.start;
    if (type == FIELD_MESSAGE)
        batch_add_message(decoder->batch, record, slot, value.text.start ? value.text : str_of(""));
    else if (type == FIELD_NAME || type == FIELD_FLAGS)
        record->values[slot].name = value.name ? value.name
                                    : is_text  ? worker_name(decoder->worker, value.text)->text
                                               : name_of_number(decoder->worker, value.number);
    else if (is_text)
        return;
    else
        record->values[slot].number =
            value.number + (type == FIELD_TIME ? (uint64_t)decoder->file->index->ftrace_offset : 0);
    record->present |= (uint16_t)(1U << slot);
}

void record_end(const PieceDecoder *decoder, Record *record, const EventSpec *spec, unsigned needed)
{
    for (unsigned left = needed & ~(unsigned)record->present; left; left &= left - 1) {
        unsigned slot = (unsigned)__builtin_ctz(left);
        FieldValue nothing = {.name = spec->fields[slot].type == FIELD_NAME ? decoder->file->names[0] : NULL};
        record_set(decoder, record, spec, slot, nothing);
    }
    batch_keep_record(decoder->batch, record);
}

void listing_begin(const PieceDecoder *decoder, const EventHead *head, const char *name)
{
    batch_list(decoder->batch,
               (Event){.time = head->time,
                       .cpu = decoder->list->writer == NONE ? head->entry_cpu : (int32_t)decoder->cpu->cpu,
                       .pid = head->pid,
                       .comm = head->comm,
                       .name = name});
}

void listing_add(const PieceDecoder *decoder, StrView name, char kind, FieldValue value)
{
    Text *out = &decoder->batch->listing_text;
    StrView text = value.name ? str_of(value.name) : value.text;
    if (out->count > VEC_LAST(decoder->batch->listed).fields_at)
        text_add_char(out, ' ');
    text_append(out, name.start, strnlen(name.start, name.length));
    text_add_char(out, '=');
    if (text.start) {
        size_t length = strnlen(text.start, text.length);
        text_append(out, text.start, length - (length && text.start[length - 1] == '\n'));
    } else if (kind == '*') {
        text_format(out, "0x%" PRIx64, value.number);
    } else if (kind == '.') {
        text_format(out, "%.15g", real_of_bits(value.number));
    } else if (kind == '-') {
        text_add_signed(out, (int64_t)value.number);
    } else {
        text_add_unsigned(out, value.number);
    }
}

void take_values(const PieceDecoder *decoder, const EventHead *head, const EventType *type,
                 const FieldValue *values, unsigned present)
{
    const TypeField *fields = type->fields.items + 1;
    if (decoder->batch->listing) {
        listing_begin(decoder, head, type->name);
        for (; present; present &= present - 1) {
            int place = __builtin_ctz(present);
            listing_add(decoder, str_of(fields[place].name), fields[place].kind, values[place]);
        }
        return;
    }
    Record *record = record_begin(decoder, head, type->event, type->declared_fields);
    for (; present; present &= present - 1)
        record_set(decoder, record, type->spec, fields[__builtin_ctz(present)].slot,
                   values[__builtin_ctz(present)]);
    record_end(decoder, record, type->spec, type->needed);
}
