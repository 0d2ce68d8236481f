/* An open Perfetto trace: its index, bound to one capture's names and drivers. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_FILE_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_FILE_H

#include "schema.h"
#include "wire.h"

enum { NOT_DECLARED = MAX_FIELDS };

typedef struct {
    const char *name; /* NULL for a number that the event does not use */
    char kind;        /* schema.h's mark, or 0 */
    uint8_t slot;     /* among its driver's fields, or NOT_DECLARED */
} TypeField;

typedef struct {
    const char *name;
    VEC(TypeField) fields;            /* by number */
    const EventSpec *spec;            /* NULL when no driver reads it */
    uint8_t event;                    /* in the catalog, or UNDECLARED */
    uint16_t declared_fields, needed; /* a count, and a bit for each that is not optional */
    bool makes_jobs, is_unknown_variant;
} EventType;

typedef struct {
    PerfettoIndex *index;
    const Source *source;
    const char **names; /* the index's, in the capture's pool */
    EventType *types;   /* the typed by number, then the entries by kind, then the described */
    size_t type_count;
    uint32_t first_format; /* where their counts are */
    size_t first_buffer;   /* among the capture's: one for each ftrace writer, then one for the entries */
    struct PieceStream *streams;
} PerfettoFile;

enum { FIRST_ENTRY_TYPE = TYPED_NUMBERS, FIRST_DESCRIBED_TYPE = FIRST_ENTRY_TYPE + ENTRY_KIND_COUNT };

typedef struct PieceStream {
    const PerfettoFile *file;
    const PieceList *list;
} PieceStream;

/* types.c */
void types_bind(PerfettoFile *file, Capture *capture);
void types_free(PerfettoFile *file);
uint8_t spec_slot(const EventSpec *spec, const char *field); /* NOT_DECLARED when it has none such */
uint16_t spec_needed_fields(const EventSpec *spec);

/* Of a writer's ftrace event. Its name is NULL when it is unknown. */
static ALWAYS_INLINE const EventType *payload_type(const PerfettoFile *file, uint32_t writer, uint32_t number)
{
    if (number < TYPED_NUMBERS)
        return &file->types[number];
    uint32_t place = map_get(&file->index->described_of_number, writer, number);
    return &file->types[place == NONE ? 0 : FIRST_DESCRIBED_TYPE + place];
}

/* Makes the records, or the listing, of one chunk. */
typedef struct {
    const PerfettoFile *file;
    const PieceList *list;
    const Piece *piece;
    Worker *worker;
    Batch *batch;
    CpuRange *cpu;
    uint64_t *counts; /* by type */
} PieceDecoder;

typedef struct {
    Nanos time;
    int32_t pid, tgid;
    const char *comm;
    FiredIn fired_in;
    int32_t entry_cpu; /* of an entry, which is in no CPU's stream; -1 when it names none */
} EventHead;

/* A field's value. One that is no text has a NULL `text.start`; `name` is the text, if it is interned
 * already. */
typedef struct {
    uint64_t number;
    StrView text;
    const char *name;
} FieldValue;

/* fields.c. An event is a record_begin() and record_end() with a record_set() between for each field, or the
 * like. */
Record *record_begin(const PieceDecoder *decoder, const EventHead *head, uint8_t event, size_t fields);
void record_set(const PieceDecoder *decoder, Record *record, const EventSpec *spec, unsigned slot,
                FieldValue value);
/* A field that was left out is zero, or empty. */
void record_end(const PieceDecoder *decoder, Record *record, const EventSpec *spec, unsigned needed);
void listing_begin(const PieceDecoder *decoder, const EventHead *head, const char *name);
void listing_add(const PieceDecoder *decoder, StrView name, char kind, FieldValue value);
/* Either of the two, for an event whose values are at hand in the order of its fields. */
void take_values(const PieceDecoder *decoder, const EventHead *head, const EventType *type,
                 const FieldValue *values, unsigned present);

/* Counts an event, and says whether the read wants its fields. */
static ALWAYS_INLINE bool is_wanted(const PieceDecoder *decoder, Nanos time, uint8_t event, uint64_t *count)
{
    const Demand *demand = &decoder->worker->demand;
    if (!batch_count_event(decoder->batch, decoder->cpu, time))
        return false;
    ++*count;
    return (demand->records[event] || decoder->batch->listing) && interval_holds_time(demand->when, time);
}

/* decode_bundle.c and decode_entries.c. False on damage; what came before it is kept. */
bool decode_bundle(const PieceDecoder *decoder, StrView bytes);
bool decode_entries(const PieceDecoder *decoder, StrView bytes);
/* decode_payload.c: an event that is not in a bundle's packed arrays. */
bool decode_payload(const PieceDecoder *decoder, EventHead *head, WireField payload);

#endif
