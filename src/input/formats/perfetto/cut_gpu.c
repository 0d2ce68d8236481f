/* What a cut keeps of render stages and GPU counters, and of the interned tables. */
#include "cut.h"

enum {
    OLD_QUEUE = 3,
    OLD_STAGE = 4,
    CONTEXT = 5,
    SPECIFICATIONS = 7,
    QUEUE = 13,
    STAGE = 14,
    NAME = 17,
    NAME_ID = 20
};

static uint32_t missing_place(const Scan *scan, const Sequence *sequence, unsigned table, uint64_t id)
{
    return map_get(&scan->missing_of_id, key_of_pair(sequence->id, table), id);
}

static void use_interned(Scan *scan, const Sequence *sequence, Table table, uint64_t id)
{
    if (sequence_lookup(sequence, table, id) != NONE)
        note_use(scan->cutting, table, sequence->epoch, id);
    else
        note_use(scan->cutting, USE_MISSING_ID, 0, missing_place(scan, sequence, table, id));
}

void forget_unresolved_ids(Scan *scan)
{
    Map *used = &scan->cutting->uses->used;
    map_take(used, key_of_pair(USE_MISSING_ID, 0), NONE);
    for (uint32_t place = 0; place < scan->missing_ids.count; place++)
        if (scan->missing_ids.items[place].value == NONE)
            map_take(used, key_of_pair(USE_MISSING_ID, 0), place);
}

/* A writer that has no list of its own uses any other's. */
static void use_specification(Scan *scan, const Sequence *sequence, Table table, uint64_t id)
{
    bool is_own = map_get(&scan->specifications, key_of_pair(sequence->id, table), id) != NONE;
    note_use(scan->cutting, table, is_own ? sequence->id : NONE, id);
}

/* Queues and stages are known by their places, so one that is not used stays, without its name. */
static void keep_specifications(Cutting *cutting, const Sequence *sequence, StrView bytes)
{
    enum { CONTEXTS = 1, QUEUES = 2, STAGES = 3, FIRST = 1 };
    static const Table tables[] = {
        [CONTEXTS] = TABLE_OLD_CONTEXT_PIDS, [QUEUES] = TABLE_OLD_QUEUES, [STAGES] = TABLE_OLD_STAGES};
    uint64_t counts[COUNT_OF(tables)] = {0};
    bool any_is_used = false;
    Text kept = {0};
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);) {
        Message entry;
        if (field.number > STAGES || !message_read(&entry, field.bytes))
            continue;
        uint64_t id = field.number == CONTEXTS ? message_number(&entry, FIRST) : counts[field.number]++;
        Table table = tables[field.number];
        bool used = is_used(cutting, table, sequence->id, id) || is_used(cutting, table, NONE, id);
        any_is_used |= used;
        if (used || field.number != CONTEXTS)
            wire_copy_message(&kept, field, ALL_FIELDS, used ? FIELD(FIRST) : 0);
    }
    if (any_is_used)
        wire_put_message(&cutting->payload, SPECIFICATIONS, &kept);
    VEC_FREE(kept);
}

void keep_render_stage(Scan *scan, const Sequence *sequence, StrView bytes, bool is_inside)
{
    enum { EVENT_ID = 1, DURATION = 2, SUBMISSION = 10, GPU = 11 };
    Cutting *cutting = scan->cutting;
    Message event;
    message_read(&event, bytes);
    keep_specifications(cutting, sequence, message_bytes(&event, SPECIFICATIONS));
    if (!is_inside || !(event.present & (FIELD(EVENT_ID) | FIELD(DURATION))))
        return;
    wire_copy_fields(&cutting->payload, bytes,
                     FIELD(EVENT_ID) | FIELD(DURATION) | FIELD(OLD_QUEUE) | FIELD(OLD_STAGE) |
                         FIELD(CONTEXT) | FIELD(SUBMISSION) | FIELD(GPU) | FIELD(QUEUE) | FIELD(STAGE) |
                         FIELD(NAME_ID),
                     FIELD(NAME));
    if (message_has(&event, QUEUE))
        use_interned(scan, sequence, TABLE_GPU_NAMES, message_number(&event, QUEUE));
    else
        use_specification(scan, sequence, TABLE_OLD_QUEUES, message_number(&event, OLD_QUEUE));
    if (message_has(&event, STAGE))
        use_interned(scan, sequence, TABLE_GPU_NAMES, message_number(&event, STAGE));
    else
        use_specification(scan, sequence, TABLE_OLD_STAGES, message_number(&event, OLD_STAGE));
    if (message_has(&event, NAME_ID))
        use_interned(scan, sequence, TABLE_EVENT_NAMES, message_number(&event, NAME_ID));
    use_interned(scan, sequence, TABLE_CONTEXT_PIDS, message_number(&event, CONTEXT));
    use_specification(scan, sequence, TABLE_OLD_CONTEXT_PIDS, message_number(&event, CONTEXT));
}

/* Adds a descriptor under `number`, if any of its counters is used. */
static bool keep_counter_specs(const Cutting *cutting, uint32_t set, StrView descriptor, uint32_t number,
                               Text *out)
{
    enum { SPECS = 1, ID = 1, COUNTER_NAME = 2 };
    Text kept = {0};
    Wire wire = wire_of(descriptor);
    for (WireField field; wire_find(&wire, SPECS, &field);) {
        Message spec;
        if (message_read(&spec, field.bytes) && is_used(cutting, USE_COUNTER, set, message_number(&spec, ID)))
            wire_copy_message(&kept, field, ALL_FIELDS, FIELD(COUNTER_NAME));
    }
    bool has_any = kept.count > 0;
    if (has_any)
        wire_put_message(out, number, &kept);
    VEC_FREE(kept);
    return has_any;
}

void keep_gpu_counters(Scan *scan, const Sequence *sequence, StrView bytes, bool is_inside)
{
    enum { DESCRIPTOR = 1, COUNTERS = 2, GPU = 3, DESCRIPTOR_ID = 4, ID = 1 };
    Cutting *cutting = scan->cutting;
    Text *out = &cutting->payload;
    Message event;
    message_read(&event, bytes);
    if (keep_counter_specs(cutting, NONE, message_bytes(&event, DESCRIPTOR), DESCRIPTOR, out) || is_inside)
        wire_copy_fields(out, bytes, FIELD(GPU) | (is_inside ? FIELD(DESCRIPTOR_ID) : 0), 0);
    uint32_t set = message_has(&event, DESCRIPTOR_ID)
                       ? sequence_lookup(sequence, TABLE_COUNTER_SETS, message_number(&event, DESCRIPTOR_ID))
                       : NONE;
    if (is_inside)
        note_use(cutting, TABLE_COUNTER_SETS, 0, set);
    Wire wire = wire_of(bytes);
    for (WireField field; is_inside && wire_find(&wire, COUNTERS, &field);) {
        Message sample;
        message_read(&sample, field.bytes);
        note_use(cutting, USE_COUNTER, set, message_number(&sample, ID));
        wire_copy_message(out, field, ALL_FIELDS, 0);
    }
}

static void keep_counter_set(const Cutting *cutting, const Sequence *sequence, WireField field,
                             const Message *entry, Text *out)
{
    enum { ID = 1, DESCRIPTOR = 2 };
    uint32_t set = sequence_lookup(sequence, TABLE_COUNTER_SETS, message_number(entry, ID));
    if (!is_used(cutting, TABLE_COUNTER_SETS, 0, set))
        return;
    Text kept = {0};
    wire_copy_fields(&kept, field.bytes, ALL_FIELDS, 0);
    keep_counter_specs(cutting, set, message_bytes(entry, DESCRIPTOR), DESCRIPTOR, &kept);
    wire_put_message(out, field.number, &kept);
    VEC_FREE(kept);
}

/* An id that a stage lacked is kept where it comes later, if the whole file's reading took it from there. */
void keep_interned(Scan *scan, const Sequence *sequence, StrView data, Text *out)
{
    enum { ID = 1, CONTENT = 2 };
    const Cutting *cutting = scan->cutting;
    Wire wire = wire_of(data);
    for (WireField field; cutting->output && wire_next(&wire, &field);) {
        Message entry;
        if (field.number > TABLE_COUNTER_SETS || !message_read(&entry, field.bytes))
            continue;
        uint64_t id = message_number(&entry, ID);
        if (field.number == TABLE_COUNTER_SETS)
            keep_counter_set(cutting, sequence, field, &entry, out);
        else if (is_used(cutting, field.number, sequence->epoch, id) ||
                 is_used(cutting, USE_MISSING_ID, 0, missing_place(scan, sequence, field.number, id)))
            wire_copy_message(out, field, ALL_FIELDS, FIELD(CONTENT));
    }
}
