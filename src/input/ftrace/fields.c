#include "fields.h"

#include <inttypes.h>

enum { MOST_ELEMENTS = 64 };

static void add_elements(const Formats *formats, const Field *field, StrView bytes, Text *out)
{
    size_t count = bytes.length / field->element_size;
    text_add_char(out, '{');
    for (size_t i = 0; i < MIN(count, MOST_ELEMENTS); i++)
        text_format(out, "%s0x%" PRIx64, i ? " " : "",
                    load_number((const uint8_t *)bytes.start + i * field->element_size, field->element_size,
                                formats->layout.big_endian));
    text_add(out, count > MOST_ELEMENTS ? " ...}" : "}");
}

static void add_scalar(const Formats *formats, const Field *field, uint64_t value, Text *out)
{
    const char *string =
        field->shape == SHAPE_ADDRESS ? formats_lookup(formats, &formats->string_of_address, value) : NULL;
    if (string)
        text_add(out, string);
    else if (field->shape == SHAPE_ADDRESS || strcmp(field->name, "ip") == 0 ||
             strcmp(field->name, "parent_ip") == 0)
        text_format(out, "0x%" PRIx64, value);
    else if (field->is_signed)
        text_add_signed(out, (int64_t)value);
    else
        text_add_unsigned(out, value);
}

static void add_value(const Formats *formats, const Field *field, StrView event, Text *out)
{
    if (field_is_scalar(field)) {
        add_scalar(formats, field, field_number(formats, field, event), out);
    } else if (field->shape == SHAPE_CHARS || field->shape == SHAPE_LOCATED_CHARS) {
        StrView chars = field_chars(formats, field, event);
        text_append(out, chars.start, chars.length - (chars.length && chars.start[chars.length - 1] == '\n'));
    } else {
        add_elements(formats, field, field_bytes(formats, field, event), out);
    }
}

void describe_fields(Printer *printer, const Formats *formats, const Format *format, StrView event, Text *out)
{
    Text message = {0};
    bool is_printk = print_printk(printer, formats, format, event, true, &message);
    const char *separator = "";
    VEC_EACH(const Field, field, format->fields) {
        if (starts_with(field->name, "common_") || field->offset + field->size > event.length ||
            (is_printk && strcmp(field->name, "fmt") == 0))
            continue;
        text_add(out, separator);
        text_add(out, field->name);
        text_add_char(out, '=');
        separator = " ";
        if (is_printk && strcmp(field->name, "buf") == 0)
            text_add(out, text_string(&message));
        else
            add_value(formats, field, event, out);
    }
    VEC_FREE(message);
}
