/*
 * The GPU drivers' render stages and submits. A stage names its queue, its kind and its context by ids. A
 * ring buffer may have overwritten the table of those, so one that is missing is looked for in the rest of
 * the file.
 */
#include "scan.h"

/* The words of a stage's entry. */
enum {
    VALUE_QUEUE,
    VALUE_STAGE,
    VALUE_DURATION,
    VALUE_CONTEXT,
    VALUE_SUBMISSION,
    VALUE_GPU_ID,
    VALUE_GPU,
    VALUE_SEQUENCE,
    VALUE_COUNT
};

/* Marks a word that is a place in `missing_ids`, and no name yet. */
#define MISSING (UINT64_C(1) << 32)
/* A driver fixes its own ids when it starts. Applications' labels, from here up, are renumbered at each
 * clearing. */
#define FIRST_LABEL_ID (UINT64_C(1) << 32)

/* The older form lists its queues and stages once, and one writer's list serves all that have none. */
static bool take_specifications(Scan *scan, Sequence *sequence, StrView bytes)
{
    enum { CONTEXT = 1, QUEUE = 2, STAGE = 3, NAME = 1, CONTEXT_ID = 1, CONTEXT_PID = 2 };
    uint32_t counts[2] = {0, 0};
    Wire wire = wire_of(bytes);
    for (WireField field; !scan->is_refused && wire_next(&wire, &field);) {
        Message entry;
        if (field.number > STAGE)
            continue;
        if (!message_read(&entry, field.bytes))
            return false;
        Table table = field.number == CONTEXT ? TABLE_OLD_CONTEXT_PIDS
                      : field.number == QUEUE ? TABLE_OLD_QUEUES
                                              : TABLE_OLD_STAGES;
        uint64_t id =
            field.number == CONTEXT ? message_number(&entry, CONTEXT_ID) : counts[field.number - QUEUE]++;
        uint32_t value = field.number == CONTEXT ? (uint32_t)message_number(&entry, CONTEXT_PID)
                                                 : scan_name(scan, message_bytes(&entry, NAME));
        map_put(&scan->specifications, key_of_pair(sequence->id, table), id, value);
        map_put(&scan->specifications, table, id, value);
        scan_allows(scan, scan->specifications.count, MOST_INTERNED, "interned entries");
    }
    return !wire.is_damaged;
}

static uint32_t missing_id(Scan *scan, const Sequence *sequence, Table table, uint64_t id)
{
    uint32_t *place = map_slot(&scan->missing_of_id, key_of_pair(sequence->id, table), id);
    if (*place == NONE) {
        *place = (uint32_t)scan->missing_ids.count;
        VEC_PUSH(
            scan->missing_ids,
            (MissingId){.id = id, .sequence = sequence->id, .table = table, .value = NONE, .claim = NONE});
        scan_allows(scan, scan->missing_ids.count, MOST_INTERNED, "interned entries");
    }
    return *place;
}

void scan_find_missing(Scan *scan, const Sequence *sequence, Table table, uint64_t id, uint32_t value,
                       bool is_ahead)
{
    uint32_t place = map_get(&scan->missing_of_id, key_of_pair(sequence->id, table), id);
    if (place == NONE)
        return;
    MissingId *missing = &scan->missing_ids.items[place];
    missing->is_unstable |= !is_ahead || (table == TABLE_GPU_NAMES && id >= FIRST_LABEL_ID) ||
                            (missing->value != NONE && missing->value != value);
    missing->value = value;
}

static uint32_t own_specification(const Scan *scan, uint32_t sequence, Table table, uint64_t id)
{
    return map_get(&scan->specifications, key_of_pair(sequence, table), id);
}

/* A NameId, or a word that is marked MISSING. */
static uint64_t gpu_name(Scan *scan, const Sequence *sequence, const Message *event, bool is_queue)
{
    enum { OLD_QUEUE = 3, OLD_STAGE = 4, QUEUE = 13, STAGE = 14 };
    unsigned interned = is_queue ? QUEUE : STAGE;
    Table table = message_has(event, interned) ? TABLE_GPU_NAMES
                  : is_queue                   ? TABLE_OLD_QUEUES
                                               : TABLE_OLD_STAGES;
    uint64_t id = message_number(event, table == TABLE_GPU_NAMES ? interned
                                        : is_queue               ? OLD_QUEUE
                                                                 : OLD_STAGE);
    uint32_t name = table == TABLE_GPU_NAMES ? sequence_lookup(sequence, table, id)
                                             : own_specification(scan, sequence->id, table, id);
    if (name != NONE)
        return name;
    uint32_t place = missing_id(scan, sequence, table, id);
    scan->missing_ids.items[place].is_queue_of_work |=
        is_queue && message_number(event, STAGE) < FIRST_LABEL_ID;
    return MISSING | place;
}

static uint64_t stage_name(Scan *scan, const Sequence *sequence, const Message *event)
{
    enum { NAME = 17, NAME_ID = 20 };
    uint32_t own = message_has(event, NAME_ID)
                       ? sequence_lookup(sequence, TABLE_EVENT_NAMES, message_number(event, NAME_ID))
                   : message_has(event, NAME) ? scan_name(scan, message_bytes(event, NAME))
                                              : NONE;
    return own && own != NONE ? own : gpu_name(scan, sequence, event, false);
}

static uint32_t context_claim(Scan *scan, const Sequence *sequence, uint64_t context)
{
    uint32_t pid = sequence_lookup(sequence, TABLE_CONTEXT_PIDS, context);
    pid = pid != NONE ? pid : own_specification(scan, sequence->id, TABLE_OLD_CONTEXT_PIDS, context);
    if (pid != NONE)
        return scan_claim(scan, as_pid(pid), NO_PID);
    uint32_t place = missing_id(scan, sequence, TABLE_CONTEXT_PIDS, context);
    MissingId *missing = &scan->missing_ids.items[place];
    if (missing->claim == NONE || scan->claims.items[missing->claim].writer != scan->writer)
        missing->claim = scan_new_claim(scan, NO_PID, NO_PID);
    return missing->claim;
}

static void add_gpu(Scan *scan, uint32_t id)
{
    uint32_t *is_listed = map_slot(&scan->listed_gpus, id, 0);
    if (*is_listed == NONE)
        VEC_PUSH(scan->gpu_ids, id);
    *is_listed = true;
    scan_allows(scan, scan->gpu_ids.count, MOST_INTERNED, "interned entries");
}

bool scan_render_stage(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { EVENT_ID = 1, DURATION = 2, CONTEXT = 5, SPECIFICATIONS = 7, SUBMISSION = 10, GPU = 11 };
    Sequence *sequence = packet->sequence;
    Message event;
    if (!message_read(&event, bytes) ||
        !take_specifications(scan, sequence, message_bytes(&event, SPECIFICATIONS)))
        return false;
    if (!message_has(&event, EVENT_ID) && !message_has(&event, DURATION))
        return true;
    uint64_t values[VALUE_COUNT] = {[VALUE_DURATION] = message_number(&event, DURATION),
                                    [VALUE_CONTEXT] = message_number(&event, CONTEXT),
                                    [VALUE_SUBMISSION] = message_number(&event, SUBMISSION),
                                    [VALUE_GPU_ID] = (uint32_t)message_number(&event, GPU),
                                    [VALUE_SEQUENCE] = sequence->id};
    values[VALUE_QUEUE] = gpu_name(scan, sequence, &event, true);
    values[VALUE_STAGE] = stage_name(scan, sequence, &event);
    add_gpu(scan, (uint32_t)values[VALUE_GPU_ID]);
    unsigned absent = message_has(&event, SUBMISSION) ? 0 : 1U << VALUE_SUBMISSION;
    sequence->has_stages = true;
    scan_add_entry(scan, packet,
                   (Entry){.claim = context_claim(scan, sequence, values[VALUE_CONTEXT]),
                           .kind = ENTRY_RENDER_STAGE,
                           .present = (uint16_t)(((1U << VALUE_COUNT) - 1) & ~absent)},
                   values);
    return true;
}

bool scan_vulkan_call(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { QUEUE_SUBMIT = 2, DURATION = 1, PID = 2, TID = 3, QUEUE = 4, SUBMISSION = 6 };
    Message call;
    Message submit;
    if (!message_read(&call, bytes) || !message_read(&submit, message_bytes(&call, QUEUE_SUBMIT)))
        return false;
    if (!message_has(&call, QUEUE_SUBMIT))
        return true;
    scan_writer_is_program(scan);
    uint32_t claim =
        scan_claim(scan, as_pid(message_number(&submit, PID)), as_pid(message_number(&submit, TID)));
    scan_add_entry(scan, packet,
                   (Entry){.claim = claim,
                           .kind = ENTRY_QUEUE_SUBMIT,
                           .present = message_has(&submit, QUEUE) ? 0x7 : 0x3},
                   (const uint64_t[]){message_number(&submit, SUBMISSION), message_number(&submit, DURATION),
                                      message_number(&submit, QUEUE)});
    return true;
}

static uint32_t found_value(const Scan *scan, const MissingId *missing)
{
    if (missing->value != NONE)
        return missing->is_unstable ? NONE : missing->value;
    Table table = missing->table == TABLE_CONTEXT_PIDS ? TABLE_OLD_CONTEXT_PIDS : missing->table;
    uint32_t own = own_specification(scan, missing->sequence, table, missing->id);
    return own != NONE ? own : map_get(&scan->specifications, table, missing->id);
}

void scan_finish_stages(Scan *scan)
{
    Map nameless_queues = {0}; /* sequence -> how many */
    VEC_EACH(MissingId, missing, scan->missing_ids) {
        missing->value = found_value(scan, missing);
        if (missing->claim != NONE)
            scan->claims.items[missing->claim].pid = as_pid(missing->value);
        if (missing->value == NONE && missing->is_queue_of_work) {
            uint32_t *count = map_slot(&nameless_queues, missing->sequence, 0);
            *count = *count == NONE ? 1 : *count + 1;
        }
    }
    /* A driver may have a queue for each kind of stage, so only its name says that one holds work of its own.
     */
    VEC_EACH(MissingId, missing, scan->missing_ids)
        missing->is_queue_of_work &=
            missing->table == TABLE_OLD_QUEUES || map_get(&nameless_queues, missing->sequence, 0) == 1;
    map_free(&nameless_queues);
    sort_values(scan->gpu_ids.items, scan->gpu_ids.count);
}

static NameId resolved_name(Scan *scan, uint64_t word, bool is_queue)
{
    if (!(word & MISSING))
        return (NameId)word;
    const MissingId *missing = &scan->missing_ids.items[(uint32_t)word];
    if (missing->value != NONE)
        return missing->value;
    return is_queue && !missing->is_queue_of_work
               ? 0
               : scan_numbered_name(scan, is_queue ? "queue" : "stage", missing->id);
}

/* Some drivers' ids are no index, but a render node's minor number or a hash. The GPUs are then counted off.
 */
static uint64_t gpu_number(const Scan *scan, uint64_t id)
{
    enum { FIRST_RENDER_MINOR = 128 };
    return VEC_LAST(scan->gpu_ids) < FIRST_RENDER_MINOR ? id : VEC_COUNT_BELOW(scan->gpu_ids, (int64_t)id);
}

void resolve_stage(Scan *scan, Entry *entry)
{
    *entry_value(entry, VALUE_QUEUE) = resolved_name(scan, *entry_value(entry, VALUE_QUEUE), true);
    *entry_value(entry, VALUE_STAGE) = resolved_name(scan, *entry_value(entry, VALUE_STAGE), false);
    *entry_value(entry, VALUE_GPU) = gpu_number(scan, *entry_value(entry, VALUE_GPU_ID));
}
