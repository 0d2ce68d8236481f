#include "wire.h"

void wire_put_varint(Text *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        text_add_char(out, (char)(value | 0x80));
    text_add_char(out, (char)value);
}

void wire_put(Text *out, WireField field)
{
    wire_put_varint(out, (uint64_t)field.number << 3 | field.type);
    if (field.type == WIRE_VARINT) {
        wire_put_varint(out, field.value);
    } else if (field.type == WIRE_BYTES) {
        wire_put_varint(out, field.bytes.length);
        text_append(out, field.bytes.start, field.bytes.length);
    } else {
        for (int byte = 0; byte < (field.type == WIRE_EIGHT_BYTES ? 8 : 4); byte++)
            text_add_char(out, (char)(field.value >> 8 * byte));
    }
}

void wire_put_number(Text *out, uint32_t number, uint64_t value)
{
    wire_put(out, (WireField){.number = number, .type = WIRE_VARINT, .value = value});
}

void wire_put_bytes(Text *out, uint32_t number, StrView bytes)
{
    wire_put(out, (WireField){.number = number, .type = WIRE_BYTES, .bytes = bytes});
}

void wire_put_message(Text *out, uint32_t number, const Text *message)
{
    wire_put_bytes(out, number, (StrView){message->count ? message->items : "", message->count});
}

void wire_copy_fields(Text *out, StrView message, uint64_t numbers, uint64_t texts)
{
    Wire wire = wire_of(message);
    for (WireField field; wire_next(&wire, &field);)
        if (field.number < MESSAGE_FIELDS &&
            FIELD(field.number) & (field.type == WIRE_BYTES ? texts : numbers))
            wire_put(out, field);
}

void wire_copy_message(Text *out, WireField message, uint64_t numbers, uint64_t texts)
{
    Text kept = {0};
    wire_copy_fields(&kept, message.bytes, numbers, texts);
    wire_put_message(out, message.number, &kept);
    VEC_FREE(kept);
}
