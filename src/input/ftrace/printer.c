/* libtraceevent is given an event of our own making: u16 type, padding | 8 bytes for each slot | strings. */
#include "printer.h"

#include "print_plan.h"
#include "stack.h"

#include <event-parse.h>
#include <inttypes.h>

enum { SLOT_BYTES = 8, EVENT_ID = 1, LOCATOR_BITS = 16, MEMO_COUNT = 1024, LONGEST_MEMO = 512 };

typedef struct {
    struct tep_handle *tep; /* NULL when the format cannot be evaluated */
    PrintPlan plan;
} Prepared;

/* The library takes microseconds for an event, and most, such as a trace's switches, have been seen before.
 */
typedef struct {
    const struct tep_handle *tep;
    Text record, text;
} Memo;

struct Printer {
    VEC(Prepared) prepared;
    Map index; /* (a format's or a printk format's address, which way) -> index in prepared */
    Text record;
    struct trace_seq output;
    Memo memos[MEMO_COUNT];
};

Printer *printer_new(void)
{
    Printer *printer = allocate(1, sizeof *printer);
    trace_seq_init(&printer->output);
    return printer;
}

void printer_free(Printer *printer)
{
    if (!printer)
        return;
    VEC_EACH(Prepared, prepared, printer->prepared) {
        if (prepared->tep)
            tep_free(prepared->tep);
        plan_free(&prepared->plan);
    }
    for (Memo *memo = printer->memos; memo < printer->memos + MEMO_COUNT; memo++) {
        VEC_FREE(memo->record);
        VEC_FREE(memo->text);
    }
    VEC_FREE(printer->prepared);
    VEC_FREE(printer->record);
    map_free(&printer->index);
    trace_seq_destroy(&printer->output);
    free(printer);
}

static struct tep_handle *parse_plan(PrintPlan *plan)
{
    Text text = {0};
    text_format(
        &text,
        "name: event\nID: %d\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
        "\tfield:u16 padding;\toffset:2;\tsize:2;\tsigned:0;\n",
        EVENT_ID);
    for (size_t i = 0; i < plan->operands.slots.count; i++) {
        bool is_number = plan->operands.slots.items[i].usage == AS_NUMBER;
        text_format(&text, "\tfield:%s s%zu;\toffset:%zu;\tsize:%d;\tsigned:0;\n",
                    is_number ? "u64" : "__data_loc char[]", i, (i + 1) * SLOT_BYTES, is_number ? 8 : 4);
    }
    text_format(&text, "\nprint fmt: %s\n", text_string(&plan->code));
    struct tep_handle *tep = tep_alloc();
    if (!tep)
        out_of_memory();
    tep_set_file_bigendian(tep, BIG_ENDIAN_HOST ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(tep, SLOT_BYTES);
    struct tep_event *event = NULL;
    bool parsed = tep_parse_format(tep, &event, text.items, text.count, "trace") == 0 && event &&
                  !((unsigned)event->flags & TEP_EVENT_FL_FAILED);
    VEC_FREE(text);
    if (!parsed)
        tep_free(tep);
    return parsed ? tep : NULL;
}

static void add_string(const Formats *formats, const Slot *slot, StrView event, Text *out)
{
    if (!field_is_scalar(&slot->field)) {
        StrView chars = field_chars(formats, &slot->field, event);
        text_append(out, chars.start, chars.length);
        return;
    }
    uint64_t value = field_number(formats, &slot->field, event);
    const char *string = formats_lookup(formats, &formats->string_of_address, value);
    if (slot->usage == AS_CHARACTER)
        text_add_char(out, (char)((char)value ? value : ' '));
    else if (string)
        text_add(out, string);
    else
        text_format(out, "%" PRIx64, value);
}

static bool fill_slot(Text *record, size_t index, const Formats *formats, const Slot *slot, StrView event,
                      bool non_negative)
{
    size_t at = (index + 1) * SLOT_BYTES;
    if (slot->field.offset + slot->field.size > event.length)
        return false;
    if (slot->usage == AS_NUMBER) {
        uint64_t value = field_number(formats, &slot->field, event);
        memcpy(record->items + at, &value, sizeof value);
        return !(non_negative && slot->field.is_signed && (int64_t)value < 0);
    }
    size_t start = record->count;
    add_string(formats, slot, event, record);
    text_add_char(record, '\0');
    uint32_t locator = (uint32_t)((record->count - start) << LOCATOR_BITS | start);
    memcpy(record->items + at, &locator, sizeof locator);
    return record->count < 1U << LOCATOR_BITS;
}

/* trace_printk() packs numbers at their natural size, and strings in place. */
static void place_argument(Field *field, StrView arguments, size_t *at)
{
    size_t alignment = CLAMP(field->size, 1, 4);
    *at = (*at + alignment - 1) / alignment * alignment;
    field->offset = (uint32_t)*at;
    *at += field->size ? field->size
                       : 1 + strnlen(arguments.start + MIN(*at, arguments.length),
                                     arguments.length - MIN(*at, arguments.length));
}

static bool print_record(Printer *printer, struct tep_handle *tep, Text *out)
{
    Text *record = &printer->record;
    struct trace_seq *output = &printer->output;
    trace_seq_reset(output);
    tep_print_event(tep, output, &(struct tep_record){.data = record->items, .size = (int)record->count},
                    "%s", TEP_PRINT_INFO);
    if (output->state != TRACE_SEQ__GOOD || output->len == 0 ||
        output->buffer[output->len - 1] != PLAN_END_MARK)
        return false;
    size_t length = output->len - 1;
    text_append(out, output->buffer, length - (length && output->buffer[length - 1] == '\n'));
    return true;
}

static Memo *memo_for(Printer *printer, const Text *record)
{
    uint64_t hash = 0;
    for (size_t at = 0; at + SLOT_BYTES <= record->count; at += SLOT_BYTES)
        hash = (hash ^ load_number((const uint8_t *)record->items + at, SLOT_BYTES, false)) *
               UINT64_C(0x9e3779b97f4a7c15);
    return &printer->memos[(hash >> 40) % MEMO_COUNT];
}

static bool print_prepared(Printer *printer, const Prepared *prepared, StrView event, bool packed, Text *out)
{
    const Expressions *operands = &prepared->plan.operands;
    if (!prepared->tep)
        return false;
    Text *record = &printer->record;
    record->count = 0;
    VEC_COVER(*record, (operands->slots.count + 1) * SLOT_BYTES - 1);
    memcpy(record->items, &(uint16_t){EVENT_ID}, sizeof(uint16_t));
    size_t at = 0;
    for (size_t i = 0; i < operands->slots.count; i++) {
        Slot slot = operands->slots.items[i];
        if (packed)
            place_argument(&slot.field, event, &at);
        if (!fill_slot(record, i, operands->formats, &slot, event, operands->needs_non_negative))
            return false;
    }
    Memo *memo = memo_for(printer, record);
    if (memo->tep == prepared->tep && memo->record.count == record->count &&
        memcmp(memo->record.items, record->items, record->count) == 0) {
        text_append(out, memo->text.items, memo->text.count);
        return true;
    }
    size_t start = out->count;
    if (!print_record(printer, prepared->tep, out))
        return false;
    if (record->count + out->count - start <= LONGEST_MEMO) {
        memo->tep = prepared->tep;
        memo->record.count = memo->text.count = 0;
        text_append(&memo->record, record->items, record->count);
        text_append(&memo->text, out->items + start, out->count - start);
    }
    return true;
}

typedef enum { AS_EVENT, AS_PRINTK, AS_BARE_PRINTK } Way;

static const Prepared *prepare(Printer *printer, const Formats *formats, const void *format, Way way)
{
    uint32_t *index = map_slot(&printer->index, key_of_address(format), key_of_address(formats) + way);
    if (*index == NONE) {
        Prepared prepared = {0};
        if (way == AS_EVENT ? plan_event(formats, format, &prepared.plan)
                            : plan_printk(formats, format, way == AS_BARE_PRINTK, &prepared.plan))
            prepared.tep = parse_plan(&prepared.plan);
        *index = (uint32_t)printer->prepared.count;
        VEC_PUSH(printer->prepared, prepared);
    }
    return &printer->prepared.items[*index];
}

static const char *string_in_field(const Formats *formats, const Format *format, const char *name,
                                   StrView event)
{
    const Field *field = format_field(format, str_of(name));
    bool there = field_is_scalar(field) && field->offset + field->size <= event.length;
    return there ? formats_lookup(formats, &formats->string_of_address, field_number(formats, field, event))
                 : NULL;
}

bool print_printk(Printer *printer, const Formats *formats, const Format *format, StrView event, bool bare,
                  Text *out)
{
    const char *printk =
        strcmp(format->name, "bprint") == 0 ? string_in_field(formats, format, "fmt", event) : NULL;
    const Field *arguments = printk ? format_field(format, str_of("buf")) : NULL;
    return arguments &&
           print_prepared(printer, prepare(printer, formats, printk, bare ? AS_BARE_PRINTK : AS_PRINTK),
                          field_bytes(formats, arguments, event), true, out);
}

/* The kernel prints these three with code of its own, and puts their writer where an event's name goes. */
static bool print_message(Printer *printer, const Formats *formats, const Format *format, StrView event,
                          Text *out)
{
    if (strcmp(format->name, "bprint") == 0)
        return print_printk(printer, formats, format, event, false, out);
    const char *string = string_in_field(formats, format, "str", event);
    const Field *buffer = format_field(format, str_of("buf"));
    if (!string && !buffer)
        return false;
    StrView text = string ? str_of(string) : field_chars(formats, buffer, event);
    if (string && has_magic(text, text.length - MIN(text.length, 2), "\\n", 2))
        text.length -= 2;
    while (text.length && (uint8_t)text.start[text.length - 1] <= ' ')
        text.length--;
    text_append(out, text.start, text.length);
    return true;
}

static bool print_stack(const Formats *formats, const Format *format, StrView event, Text *out)
{
    StackWalk walk = stack_walk(formats, format, event);
    size_t start = out->count;
    for (uint64_t caller; (caller = stack_next(&walk)) != 0;) {
        const char *name = kallsyms_function(formats->kallsyms, caller).name;
        text_add(out, out->count > start ? " <- " : "");
        if (name)
            text_add(out, name);
        else
            text_format(out, "0x%" PRIx64, caller + 1);
    }
    return out->count > start;
}

bool print_event(Printer *printer, const Formats *formats, const Format *format, StrView event, Text *out)
{
    if (print_stack(formats, format, event, out))
        return true;
    if (strcmp(format->name, "print") == 0 || strcmp(format->name, "bprint") == 0 ||
        strcmp(format->name, "bputs") == 0)
        return print_message(printer, formats, format, event, out);
    return print_prepared(printer, prepare(printer, formats, format, AS_EVENT), event, false, out);
}
