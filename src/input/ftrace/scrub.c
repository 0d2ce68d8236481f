#include "scrub.h"

static bool mentions(const char *text, const char *before, const char *name, const char *after)
{
    Text wanted = {0};
    text_format(&wanted, "%s%s%s", before, name, after);
    bool found = strstr(text, text_string(&wanted)) != NULL;
    VEC_FREE(wanted);
    return found;
}

/* Some arrays of char hold bytes, such as an address. Only the way that they are printed tells. */
static bool is_printed_as_bytes(const Format *format, const Field *field)
{
    static const char *const byte_printers[] = {"__print_hex", "__print_array", "%*ph", "%pI",
                                                "%pi",         "%pM",           "%pU"};
    const char *printed = strstr(format->text, "print fmt:");
    if (!printed || strstr(field->name, "comm"))
        return false;
    if (field->shape == SHAPE_LOCATED_CHARS)
        return mentions(printed, "dynamic_array(", field->name, ")");
    for (size_t i = 0; i < COUNT_OF(byte_printers); i++)
        if (strstr(printed, byte_printers[i]))
            return true;
    return mentions(printed, "REC->", field->name, "[");
}

static bool is_string(Scrubber *scrubber, const Format *format, const Field *field)
{
    if (field->shape != SHAPE_CHARS && field->shape != SHAPE_LOCATED_CHARS)
        return false;
    uint32_t *answer = map_slot(&scrubber->is_string, key_of_address(field), 0);
    if (*answer == NONE)
        *answer = !is_printed_as_bytes(format, field);
    return *answer;
}

static void keep(Scrubber *scrubber, StrView event, StrView part)
{
    memcpy(scrubber->room.items + (part.start - event.start), part.start, part.length);
}

static StrView part_of(StrView event, size_t offset, size_t size)
{
    offset = MIN(offset, event.length);
    return (StrView){event.start + offset, MIN(size, event.length - offset)};
}

StrView scrub_event(Scrubber *scrubber, Format *format, StrView event)
{
    const Formats *formats = scrubber->formats;
    format_parse(formats, format);
    scrubber->room.count = 0;
    VEC_COVER(scrubber->room, event.length);
    keep(scrubber, event, part_of(event, 0, formats->common_size));
    VEC_EACH(const Field, field, format->fields) {
        if (field->shape >= SHAPE_LOCATED_CHARS)
            keep(scrubber, event, part_of(event, field->offset, field->size));
        StrView value = field_bytes(formats, field, event);
        if (is_string(scrubber, format, field))
            value.length = strnlen(value.start, value.length);
        /* A stack is declared with eight callers, however many it has. */
        else if (field->shape == SHAPE_BYTES && strcmp(field->name, "caller") == 0)
            value = part_of(event, field->offset, event.length);
        keep(scrubber, event, value);
    }
    return (StrView){scrubber->room.items, event.length};
}

void scrubber_free(Scrubber *scrubber)
{
    map_free(&scrubber->is_string);
    VEC_FREE(scrubber->room);
}
