/*
 * Merges a bundle's three runs of events by time. Its packed switches and wake-ups do not say which task
 * logged them: that is whoever the last switch on the CPU brought in.
 */
#include "bundle.h"
#include "file.h"

#define NO_MORE UINT64_MAX

typedef struct {
    const PieceDecoder *decoder;
    Wire events;
    Wire arrays[WAKING_FLAGS + 1];
    VEC(const char *) comms;
    /* Of the next of each run, on the ftrace clock. */
    uint64_t event_time, switch_time, waking_time;
    uint64_t event_pid, event_flags;
    WireField payload;
    /* The running task. */
    int32_t pid;
    const char *comm;
    uint64_t priority;   /* NO_MORE when unknown */
    StrView binder_call; /* its latest, until a wake-up follows */
    bool is_damaged;
} Bundle;

static ALWAYS_INLINE void next_event(Bundle *bundle)
{
    WireField field;
    while (wire_find(&bundle->events, BUNDLE_EVENT, &field)) {
        Wire wire = wire_of(field.bytes);
        bundle->event_time = bundle->event_pid = 0;
        bundle->event_flags = NO_MORE;
        bundle->payload.number = 0;
        while (wire_next(&wire, &field))
            if (field.type == WIRE_BYTES)
                bundle->payload = field;
            else if (field.number == EVENT_TIME)
                bundle->event_time = field.value;
            else if (field.number == EVENT_PID)
                bundle->event_pid = field.value;
            else if (field.number == EVENT_FLAGS)
                bundle->event_flags = field.value & UINT8_MAX;
        bundle->is_damaged |= wire.is_damaged || bundle->event_time > TIME_LIMIT;
        if (bundle->payload.number)
            return;
    }
    bundle->is_damaged |= bundle->events.is_damaged;
    bundle->event_time = NO_MORE;
}

static ALWAYS_INLINE void next_time(Bundle *bundle, unsigned array, uint64_t *time)
{
    uint64_t step;
    bool has_next = wire_next_number(&bundle->arrays[array], &step);
    *time = has_next ? *time + step : NO_MORE;
    bundle->is_damaged |= has_next ? *time > TIME_LIMIT : bundle->arrays[array].is_damaged;
}

/* The arrays of a run are of one length. */
static ALWAYS_INLINE uint64_t next_number(Bundle *bundle, unsigned array)
{
    uint64_t number = 0;
    bundle->is_damaged |= !wire_next_number(&bundle->arrays[array], &number);
    return number;
}

static ALWAYS_INLINE const char *next_comm(Bundle *bundle, unsigned array)
{
    uint64_t place = next_number(bundle, array);
    bundle->is_damaged |= place >= bundle->comms.count;
    return place < bundle->comms.count ? bundle->comms.items[place] : NULL;
}

static ALWAYS_INLINE EventHead head_at(const Bundle *bundle, uint64_t time, uint64_t flags)
{
    Nanos moved = (Nanos)time + bundle->decoder->file->index->ftrace_offset;
    return (EventHead){.time = MIN(moved, TIME_LIMIT),
                       .pid = bundle->pid,
                       .comm = bundle->pid > 0 ? bundle->comm : NULL,
                       .fired_in = flags == NO_MORE ? FIRED_UNKNOWN : fired_in_by_flags((uint8_t)flags)};
}

static void follow_rename(Bundle *bundle)
{
    enum { PID = 1, NEW_COMM = 3 };
    Message rename;
    if (message_read(&rename, bundle->payload.bytes) && message_bytes(&rename, NEW_COMM).length &&
        message_number(&rename, PID) == (uint64_t)bundle->pid)
        bundle->comm = worker_name(bundle->decoder->worker, message_bytes(&rename, NEW_COMM))->text;
}

static ALWAYS_INLINE void take_event(Bundle *bundle)
{
    EventHead head = head_at(bundle, bundle->event_time, bundle->event_flags);
    head.pid = bundle->event_pid <= INT32_MAX ? (int32_t)bundle->event_pid : NO_PID;
    head.comm = head.pid == bundle->pid ? head.comm : NULL;
    if (bundle->payload.number == PAYLOAD_BINDER_CALL)
        bundle->binder_call = bundle->payload.bytes;
    else if (bundle->payload.number == PAYLOAD_RENAME)
        follow_rename(bundle);
    bundle->is_damaged = !decode_payload(bundle->decoder, &head, bundle->payload);
    next_event(bundle);
}

static ALWAYS_INLINE void learn_name(const PieceDecoder *decoder, TaskName name)
{
    char key[COMM_BYTES] = {0};
    memcpy(key, (const void *)&name.comm, sizeof name.comm);
    if (interval_holds_time(decoder->batch->stretch, name.time) && *name.comm &&
        worker_meets_name(decoder->worker, name.pid, key))
        VEC_PUSH(decoder->batch->names, name);
}

static ALWAYS_INLINE void take_switch(Bundle *bundle)
{
    enum { PREVIOUS_COMM, PREVIOUS_PID, PREVIOUS_PRIORITY, ALL = 0x7f };
    const PieceDecoder *decoder = bundle->decoder;
    const EventType *type = &decoder->file->types[PAYLOAD_SWITCH];
    EventHead head = head_at(bundle, bundle->switch_time, NO_MORE);
    uint64_t state = next_number(bundle, SWITCH_STATES);
    uint64_t pid = next_number(bundle, SWITCH_PIDS);
    uint64_t priority = next_number(bundle, SWITCH_PRIORITIES);
    const char *comm = next_comm(bundle, SWITCH_COMMS);
    if (bundle->is_damaged)
        return;
    if (is_wanted(decoder, head.time, type->event, &decoder->counts[PAYLOAD_SWITCH])) {
        const FieldValue values[] = {{.name = bundle->comm},
                                     {.number = (uint64_t)bundle->pid},
                                     {.number = bundle->priority},
                                     {.number = state},
                                     {.name = comm},
                                     {.number = pid},
                                     {.number = priority}};
        take_values(decoder, &head, type, values,
                    bundle->priority == NO_MORE ? ALL & ~(1U << PREVIOUS_PRIORITY) : ALL);
    }
    bundle->pid = pid <= INT32_MAX ? (int32_t)pid : NO_PID;
    bundle->comm = comm;
    bundle->priority = priority;
    bundle->binder_call.length = 0;
    learn_name(decoder, (TaskName){head.time, bundle->pid, comm});
    next_time(bundle, SWITCH_TIMES, &bundle->switch_time);
}

/* Most recorders drop the flags. A task that has just sent this thread a binder reply is its waker all the
 * same. */
static bool has_just_replied_to(Bundle *bundle, uint64_t pid)
{
    enum { TO_THREAD = 4 };
    Wire wire = wire_of(bundle->binder_call);
    WireField field;
    bool has_replied = wire_find(&wire, TO_THREAD, &field) && field.value == pid;
    if (has_replied)
        bundle->binder_call.length = 0;
    return has_replied;
}

static ALWAYS_INLINE void take_waking(Bundle *bundle)
{
    enum { ALL_BUT_SUCCESS = 0x17 };
    const PieceDecoder *decoder = bundle->decoder;
    const EventType *type = &decoder->file->types[PAYLOAD_WAKING];
    uint64_t flags;
    bool has_flags = wire_next_number(&bundle->arrays[WAKING_FLAGS], &flags);
    EventHead head = head_at(bundle, bundle->waking_time, has_flags ? flags & UINT8_MAX : NO_MORE);
    uint64_t pid = next_number(bundle, WAKING_PIDS);
    uint64_t cpu = next_number(bundle, WAKING_CPUS);
    uint64_t priority = next_number(bundle, WAKING_PRIORITIES);
    const char *comm = next_comm(bundle, WAKING_COMMS);
    if (bundle->is_damaged)
        return;
    if (is_wanted(decoder, head.time, type->event, &decoder->counts[PAYLOAD_WAKING])) {
        const FieldValue values[] = {
            {.name = comm}, {.number = pid}, {.number = priority}, {0}, {.number = cpu}};
        if (!has_flags && has_just_replied_to(bundle, pid))
            head.fired_in = FIRED_IN_TASK;
        take_values(decoder, &head, type, values, ALL_BUT_SUCCESS);
    }
    next_time(bundle, WAKING_TIMES, &bundle->waking_time);
}

static void open_arrays(Bundle *bundle, StrView compact)
{
    Wire wire = wire_of(compact);
    for (WireField field; wire_next(&wire, &field);)
        if (field.type == WIRE_BYTES && field.number == COMPACT_COMMS)
            VEC_PUSH(bundle->comms, worker_name(bundle->decoder->worker, field.bytes)->text);
        else if (field.number < COUNT_OF(bundle->arrays))
            bundle->arrays[field.number] = wire_of(field.bytes);
    bundle->is_damaged = wire.is_damaged;
}

bool decode_bundle(const PieceDecoder *decoder, StrView bytes)
{
    const Piece *piece = decoder->piece;
    Bundle bundle = {.decoder = decoder,
                     .events = wire_of(bytes),
                     .pid = piece->running.pid,
                     .comm = decoder->file->names[piece->running.comm],
                     .priority = NO_MORE};
    if (piece->follows_loss)
        batch_open_loss(decoder->batch, decoder->cpu, (LossKind)piece->loss_kind, UNKNOWN);
    open_arrays(&bundle, (StrView){bytes.start + piece->compact_at, piece->compact_size});
    next_event(&bundle);
    next_time(&bundle, SWITCH_TIMES, &bundle.switch_time);
    next_time(&bundle, WAKING_TIMES, &bundle.waking_time);
    while (!bundle.is_damaged) {
        if (bundle.switch_time < MIN(bundle.event_time, bundle.waking_time))
            take_switch(&bundle);
        else if (bundle.waking_time < bundle.event_time)
            take_waking(&bundle);
        else if (bundle.event_time != NO_MORE)
            take_event(&bundle);
        else
            break;
    }
    VEC_FREE(bundle.comms);
    return !bundle.is_damaged;
}
