/*
 * Protobuf's wire format. A message is a run of fields, each a varint `number << 3 | type` and a value. Every
 * message lies in memory that CHUNK_PADDING more bytes follow, so a varint is read first and checked after.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_WIRE_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_WIRE_H

#include "gpugantt/input/source.h"

enum { WIRE_VARINT = 0, WIRE_EIGHT_BYTES = 1, WIRE_BYTES = 2, WIRE_FOUR_BYTES = 5 };
enum { LONGEST_VARINT = 10 };

typedef struct {
    const uint8_t *at, *end;
    bool is_damaged;
} Wire;

/* A field of an unexpected type reads as 0, or as no bytes. */
typedef struct {
    uint32_t number;
    uint8_t type;
    uint64_t value;
    StrView bytes;
} WireField;

static ALWAYS_INLINE Wire wire_of(StrView message)
{
    const uint8_t *start = (const uint8_t *)message.start;
    return (Wire){start, start ? start + message.length : start, false};
}

/* May leave `at` past the end, which the caller then checks. */
static ALWAYS_INLINE uint64_t wire_varint(Wire *wire)
{
    const uint8_t *at = wire->at;
    if (at[0] < 0x80) {
        wire->at++;
        return at[0];
    }
    uint64_t word = load_number(at, 8, false);
    uint64_t stops = ~word & UINT64_C(0x8080808080808080);
    word &= (stops ^ (stops - 1)) & UINT64_C(0x7f7f7f7f7f7f7f7f);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    word = (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
    if (stops) {
        wire->at += __builtin_ctzll(stops) / 8 + 1;
        return word;
    }
    word |= (uint64_t)(at[8] & 0x7f) << 56;
    wire->at += at[8] < 0x80 ? LONGEST_VARINT - 1 : LONGEST_VARINT;
    wire->is_damaged |= at[8] >= 0x80 && at[9] >= 0x80;
    return at[8] < 0x80 ? word : word | (uint64_t)at[9] << 63;
}

static ALWAYS_INLINE bool wire_fail(Wire *wire)
{
    wire->is_damaged = true;
    wire->at = wire->end;
    return false;
}

/* The next number of a packed array. False at its end, and on damage. */
static ALWAYS_INLINE bool wire_next_number(Wire *wire, uint64_t *number)
{
    if (wire->at >= wire->end)
        return false;
    *number = wire_varint(wire);
    return (wire->at <= wire->end && !wire->is_damaged) || wire_fail(wire);
}

/* False at the message's end, and on damage. */
static ALWAYS_INLINE bool wire_next(Wire *wire, WireField *field)
{
    if (wire->at >= wire->end)
        return false;
    uint64_t tag = wire_varint(wire);
    *field = (WireField){.number = (uint32_t)(tag >> 3), .type = tag & 7, .bytes = {"", 0}};
    if (field->type == WIRE_VARINT) {
        field->value = wire_varint(wire);
    } else if (field->type == WIRE_BYTES) {
        uint64_t length = wire_varint(wire);
        if (wire->at > wire->end || length > (uint64_t)(wire->end - wire->at))
            return wire_fail(wire);
        field->bytes = (StrView){(const char *)wire->at, (size_t)length};
        wire->at += length;
    } else if (field->type == WIRE_EIGHT_BYTES || field->type == WIRE_FOUR_BYTES) {
        size_t size = field->type == WIRE_EIGHT_BYTES ? 8 : 4;
        field->value = load_number(wire->at, size, false);
        wire->at += size;
    } else {
        return wire_fail(wire);
    }
    return (wire->at <= wire->end && tag >= 8 && tag <= UINT32_MAX && !wire->is_damaged) || wire_fail(wire);
}

/* A small message, by field number. Of a field that repeats, the last stands. */
enum { MESSAGE_FIELDS = 64 };

typedef struct {
    uint64_t present;
    struct {
        uint64_t value;
        StrView bytes;
    } fields[MESSAGE_FIELDS];
} Message;

/* False on damage. */
static inline bool message_read(Message *message, StrView bytes)
{
    Wire wire = wire_of(bytes);
    message->present = 0;
    for (WireField field; wire_next(&wire, &field);)
        if (field.number < MESSAGE_FIELDS) {
            message->present |= UINT64_C(1) << field.number;
            message->fields[field.number].value = field.value;
            message->fields[field.number].bytes = field.bytes;
        }
    return !wire.is_damaged;
}

static inline bool message_has(const Message *message, unsigned number)
{
    return message->present >> number & 1;
}

static inline uint64_t message_number(const Message *message, unsigned number)
{
    return message_has(message, number) ? message->fields[number].value : 0;
}

static inline StrView message_bytes(const Message *message, unsigned number)
{
    return message_has(message, number) ? message->fields[number].bytes : (StrView){"", 0};
}

/* Steps to the next field with this number. */
static inline bool wire_find(Wire *wire, uint32_t number, WireField *field)
{
    while (wire_next(wire, field))
        if (field->number == number)
            return true;
    return false;
}

/* wire.c: the other way. A field is written as its type says. */
void wire_put_varint(Text *out, uint64_t value);
void wire_put(Text *out, WireField field);
void wire_put_number(Text *out, uint32_t number, uint64_t value);
void wire_put_bytes(Text *out, uint32_t number, StrView bytes);
void wire_put_message(Text *out, uint32_t number, const Text *message);

/* These copy only the fields whose bits are set: in `numbers` if they hold a number, else in `texts`. */
#define FIELD(number) (UINT64_C(1) << (number))
#define ALL_FIELDS UINT64_MAX
void wire_copy_fields(Text *out, StrView message, uint64_t numbers, uint64_t texts);
void wire_copy_message(Text *out, WireField message, uint64_t numbers, uint64_t texts);

#endif
