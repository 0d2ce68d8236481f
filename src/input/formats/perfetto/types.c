/* Binds the drivers' declarations to the numbers that Perfetto gives events and fields. */
#include "file.h"

enum { MOST_FIELD_NUMBER = 255 };

uint8_t spec_slot(const EventSpec *spec, const char *field)
{
    for (uint8_t slot = 0; slot < MAX_FIELDS && spec->fields[slot].name; slot++) {
        StrView name;
        for (const char *names = spec->fields[slot].name; next_alternative(&names, &name);)
            if (str_is(name, field))
                return slot;
    }
    return NOT_DECLARED;
}

uint16_t spec_needed_fields(const EventSpec *spec)
{
    unsigned needed = 0;
    for (size_t slot = spec_field_count(spec); slot-- > 0;)
        needed |= spec->fields[slot].optional ? 0 : 1U << slot;
    return (uint16_t)needed;
}

static void parse_fields(EventType *type, StringPool *strings, const char *list)
{
    for (unsigned long number = 1; *list; number++) {
        char *colon;
        if (is_digit(*list)) {
            number = strtoul(list, &colon, 10);
            list = colon + (*colon == ':');
        }
        size_t length = strcspn(list, " $-*@.");
        char kind = (char)(list[length] == ' ' ? '\0' : list[length]);
        if (number <= MOST_FIELD_NUMBER) {
            while (type->fields.count <= number)
                VEC_PUSH(type->fields, (TypeField){.slot = NOT_DECLARED});
            type->fields.items[number] = (TypeField){intern(strings, list, length), kind, NOT_DECLARED};
        }
        list += length + (kind != '\0');
        list += *list == ' ';
    }
}

static void define_type(EventType *type, Capture *capture, const char *name, const char *fields)
{
    type->name = intern(capture->strings, name, MIN(strlen(name), MAX_NAME_BYTES));
    parse_fields(type, capture->strings, fields);
    uint8_t event = capture_event_named(capture, type->name);
    if (event == UNDECLARED)
        return;
    const EventSpec *spec = capture->catalog->events.items[event];
    unsigned found = 0;
    VEC_EACH(TypeField, field, type->fields) {
        field->slot = field->name ? spec_slot(spec, field->name) : NOT_DECLARED;
        found |= 1U << field->slot;
    }
    type->needed = spec_needed_fields(spec);
    type->is_unknown_variant = (type->needed & ~found) != 0;
    if (type->is_unknown_variant)
        return;
    type->spec = spec;
    type->event = event;
    type->declared_fields = (uint16_t)spec_field_count(spec);
    type->makes_jobs = role_makes_jobs(spec->role);
}

static void name_types(PerfettoFile *file, Capture *capture, const NamedEvents *events)
{
    Text name = {0};
    EventType *type = &file->types[events->first_number];
    for (const char *list = events->names; *list; type++) {
        size_t length = strcspn(list, " ");
        text_set(&name, events->prefix);
        text_append(&name, list, length);
        define_type(type, capture, text_string(&name), "");
        list += length + (list[length] == ' ');
    }
    VEC_FREE(name);
}

void types_bind(PerfettoFile *file, Capture *capture)
{
    const PerfettoIndex *index = file->index;
    file->type_count = FIRST_DESCRIBED_TYPE + index->described.count;
    file->types = allocate(file->type_count, sizeof *file->types);
    for (size_t i = 0; i < file->type_count; i++)
        file->types[i].event = UNDECLARED;
    for (size_t i = 0; i < typed_event_count; i++)
        define_type(&file->types[typed_events[i].number], capture, typed_events[i].name,
                    typed_events[i].fields);
    for (size_t i = 0; i < named_event_count; i++)
        name_types(file, capture, &named_events[i]);
    for (size_t i = 0; i < ENTRY_KIND_COUNT; i++)
        define_type(&file->types[FIRST_ENTRY_TYPE + i], capture, entry_events[i].name,
                    entry_events[i].fields);
    for (size_t i = 0; i < index->described.count; i++)
        define_type(&file->types[FIRST_DESCRIBED_TYPE + i], capture,
                    file->names[index->described.items[i].name],
                    file->names[index->described.items[i].fields]);
    file->first_format = (uint32_t)capture->format_names.count;
    for (size_t i = 0; i < file->type_count; i++)
        VEC_PUSH(capture->format_names, file->types[i].name);
}

void types_free(PerfettoFile *file)
{
    for (size_t i = 0; i < file->type_count; i++)
        VEC_FREE(file->types[i].fields);
    free(file->types);
}
