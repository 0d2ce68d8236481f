/* The GPU drivers' render stages and counters, and Android's frame timeline. */
#include "scan.h"

#include <inttypes.h>
#include <stdio.h>

static Entry entry_of(EntryKind kind, int32_t pid, unsigned present)
{
    return (Entry){.tid = pid, .tgid = pid, .kind = (uint16_t)kind, .present = (uint16_t)present};
}

static NameId numbered_name(Scan *scan, const char *noun, uint64_t number)
{
    Label name;
    snprintf(name.text, sizeof name.text, "%s %" PRIu64, noun, number);
    return scan_name(scan, span_of(name.text));
}

/* The older form lists its queues and stages once, and one writer's list serves all that have none. */
static bool take_specifications(Scan *scan, Sequence *sequence, Span bytes)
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

static uint32_t specified(const Scan *scan, const Sequence *sequence, Table table, uint64_t id)
{
    uint32_t own = map_get(&scan->specifications, key_of_pair(sequence->id, table), id);
    return own != NONE ? own : map_get(&scan->specifications, table, id);
}

static NameId gpu_name(Scan *scan, const Packet *packet, const Message *event, Table table)
{
    enum { OLD_QUEUE = 3, OLD_STAGE = 4, QUEUE = 13, STAGE = 14 };
    bool is_queue = table == TABLE_OLD_QUEUES;
    bool is_interned = message_has(event, is_queue ? QUEUE : STAGE);
    uint64_t id =
        message_number(event, is_interned ? (is_queue ? QUEUE : STAGE) : (is_queue ? OLD_QUEUE : OLD_STAGE));
    uint32_t name = is_interned ? sequence_lookup(packet->sequence, TABLE_GPU_NAMES, id)
                                : specified(scan, packet->sequence, table, id);
    return name != NONE ? name : numbered_name(scan, is_queue ? "queue" : "stage", id);
}

bool scan_render_stage(Scan *scan, const Packet *packet, Span bytes)
{
    enum { EVENT_ID = 1, DURATION = 2, CONTEXT = 5, SPECIFICATIONS = 7, SUBMISSION = 10, GPU = 11 };
    Message event;
    if (!message_read(&event, bytes) ||
        !take_specifications(scan, packet->sequence, message_bytes(&event, SPECIFICATIONS)))
        return false;
    if (!message_has(&event, EVENT_ID) && !message_has(&event, DURATION))
        return true;
    uint64_t context = message_number(&event, CONTEXT);
    uint32_t pid = sequence_lookup(packet->sequence, TABLE_CONTEXT_PIDS, context);
    pid = pid != NONE ? pid : specified(scan, packet->sequence, TABLE_OLD_CONTEXT_PIDS, context);
    const uint64_t values[] = {gpu_name(scan, packet, &event, TABLE_OLD_QUEUES),
                               gpu_name(scan, packet, &event, TABLE_OLD_STAGES),
                               message_number(&event, DURATION),
                               context,
                               message_number(&event, SUBMISSION),
                               message_number(&event, GPU)};
    packet->sequence->has_stages = true;
    Entry entry = {
        .claim = scan_claim(scan, as_pid(pid), NO_PID), .kind = ENTRY_RENDER_STAGE, .present = 0x3f};
    scan_add_entry(scan, packet, entry, values);
    return true;
}

bool scan_vulkan_call(Scan *scan, const Packet *packet, Span bytes)
{
    enum { QUEUE_SUBMIT = 2, DURATION = 1, PID = 2, TID = 3, SUBMISSION = 6 };
    Message call;
    Message submit;
    if (!message_read(&call, bytes) || !message_read(&submit, message_bytes(&call, QUEUE_SUBMIT)))
        return false;
    if (!message_has(&call, QUEUE_SUBMIT))
        return true;
    scan_writer_is_program(scan);
    uint32_t claim =
        scan_claim(scan, as_pid(message_number(&submit, PID)), as_pid(message_number(&submit, TID)));
    scan_add_entry(
        scan, packet, (Entry){.claim = claim, .kind = ENTRY_QUEUE_SUBMIT, .present = 0x3},
        (const uint64_t[]){message_number(&submit, SUBMISSION), message_number(&submit, DURATION)});
    return true;
}

/* Units that count things, such as vertices, are left to the counter's name. */
static void add_units(Text *out, Span spec, uint32_t number, const char *separator)
{
    static const char *const units[] = {
        "",   "bit", "kbit", "Mbit", "Gbit", "Tbit", "Pbit", "B",  "kB", "MB", "GB",  "TB", "PB",
        "Hz", "kHz", "MHz",  "GHz",  "THz",  "PHz",  "ns",   "us", "ms", "s",  "min", "h",  "",
        "px", "",    "mW",   "W",    "kW",   "J",    "V",    "A",  "C",  "F",  "K",   "%"};
    Wire wire = wire_of(spec);
    for (WireField field; wire_find(&wire, number, &field) && out->count < MAX_NAME_BYTES;)
        if (field.value < COUNT_OF(units) && *units[field.value])
            text_format(out, "%s%s", out->count || *separator == '/' ? separator : "", units[field.value]);
}

bool scan_counter_set(Scan *scan, uint32_t set, Span descriptor)
{
    enum { SPECS = 1, ID = 1, NAME = 2, NUMERATOR = 7, DENOMINATOR = 8, DIRECTION = 11, FORWARD = 2 };
    Wire wire = wire_of(descriptor);
    for (WireField field; !scan->is_refused && wire_find(&wire, SPECS, &field);) {
        Message spec;
        if (!message_read(&spec, field.bytes))
            return false;
        Text unit = {0};
        add_units(&unit, field.bytes, NUMERATOR, " ");
        add_units(&unit, field.bytes, DENOMINATOR, "/");
        map_put(&scan->counter_of_id, set, message_number(&spec, ID), (uint32_t)scan->counters.count);
        VEC_PUSH(scan->counters, (CounterSpec){scan_name(scan, message_bytes(&spec, NAME)),
                                               scan_name(scan, span_of(text_string(&unit))),
                                               message_number(&spec, DIRECTION) == FORWARD});
        scan_allows(scan, scan->counters.count, MOST_INTERNED, "interned entries");
        VEC_FREE(unit);
    }
    return !wire.is_damaged;
}

bool scan_gpu_counters(Scan *scan, const Packet *packet, Span bytes)
{
    enum { DESCRIPTOR = 1, COUNTERS = 2, GPU = 3, DESCRIPTOR_ID = 4, ID = 1, INTEGER = 2, REAL = 3 };
    Message event;
    if (!message_read(&event, bytes) || !scan_counter_set(scan, 0, message_bytes(&event, DESCRIPTOR)))
        return false;
    uint32_t set = message_has(&event, DESCRIPTOR_ID) ? sequence_lookup(packet->sequence, TABLE_COUNTER_SETS,
                                                                        message_number(&event, DESCRIPTOR_ID))
                                                      : 0;
    Wire wire = wire_of(bytes);
    for (WireField field; !scan->is_refused && wire_find(&wire, COUNTERS, &field);) {
        Message sample;
        if (!message_read(&sample, field.bytes))
            return false;
        uint32_t place = map_get(&scan->counter_of_id, set, message_number(&sample, ID));
        CounterSpec spec = place != NONE ? scan->counters.items[place] : (CounterSpec){0};
        const uint64_t values[] = {
            spec.name ? spec.name : numbered_name(scan, "GPU counter", message_number(&sample, ID)),
            message_has(&sample, REAL) ? message_number(&sample, REAL)
                                       : bits_of_real((double)(int64_t)message_number(&sample, INTEGER)),
            spec.unit, message_number(&event, GPU), spec.looks_forward};
        scan_add_entry(scan, packet, entry_of(ENTRY_GPU_COUNTER, NO_PID, 0x1f), values);
    }
    return true;
}

/* These two have the fields of the kernel's events of the same names. */
bool scan_gpu_level(Scan *scan, const Packet *packet, EntryKind kind, Span bytes)
{
    Message event;
    if (!message_read(&event, bytes))
        return false;
    scan_add_entry(
        scan, packet, entry_of(kind, NO_PID, kind == ENTRY_GPU_MEMORY ? 0x7 : 0x3),
        (const uint64_t[]){message_number(&event, 1), message_number(&event, 2), message_number(&event, 3)});
    return true;
}

static uint64_t layer_key(const OpenFrame *frame)
{
    return key_of_pair(frame->layer, (uint32_t)frame->start.pid);
}

/* An actual frame's four packets become one entry, so that no window holds only some of them. */
static void add_frame(Scan *scan, const OpenFrame *frame, Nanos end)
{
    enum { TOKEN, JANK, PRESENT_TYPE, ON_TIME, LAYER, DURATION, DUE, DEADLINE };
    Nanos begin = frame->start.time;
    uint64_t values[] = {
        frame->token, frame->jank, frame->present_type, frame->on_time, frame->layer, 0, 0, 0};
    unsigned present = 1U << TOKEN | 1U << JANK | 1U << PRESENT_TYPE | (frame->layer ? 1U << LAYER : 0) |
                       (frame->on_time != UINT64_MAX ? 1U << ON_TIME : 0);
    if (known(end) && end >= begin) {
        values[DURATION] = (uint64_t)(end - begin);
        present |= 1U << DURATION;
    }
    uint32_t place = map_take(&scan->expected_frames, frame->token, layer_key(frame));
    const OpenFrame *expected = place == NONE ? NULL : &scan->frames.items[place];
    if (expected && expected->start.clock == frame->start.clock) {
        values[DUE] = (uint64_t)(expected->start.time - begin);
        values[DEADLINE] = (uint64_t)(expected->end - begin);
        present |= 1U << DUE | 1U << DEADLINE;
    }
    if (expected)
        VEC_PUSH(scan->free_frames, place);
    scan_add_entry(scan, &frame->start, entry_of(ENTRY_FRAME, frame->start.pid, present), values);
}

static void end_frame(Scan *scan, uint64_t cookie, Nanos end)
{
    uint32_t place = map_take(&scan->frame_of_cookie, cookie, 0);
    if (place == NONE)
        return;
    OpenFrame *frame = &scan->frames.items[place];
    frame->is_open = false;
    frame->end = end;
    if (frame->is_expected && known(end)) {
        map_put(&scan->expected_frames, frame->token, layer_key(frame), place);
        return;
    }
    if (!frame->is_expected)
        add_frame(scan, frame, end);
    VEC_PUSH(scan->free_frames, place);
}

static void start_frame(Scan *scan, const Packet *packet, const Message *start, bool is_surface,
                        bool is_expected)
{
    enum { COOKIE = 1, TOKEN = 2, PID = 3, LAYER = 5, PRESENT_TYPE = 4, ON_TIME = 5, JANK = 7 };
    /* A surface has its display frame's token before the pid, and its layer after. */
    unsigned shift = is_surface ? 2 : 0;
    OpenFrame frame = {
        .start = {NULL, packet->time, packet->clock, as_pid(message_number(start, PID + is_surface))},
        .is_expected = is_expected,
        .is_open = true,
        .token = message_number(start, TOKEN),
        .jank = message_number(start, JANK + shift),
        .present_type = message_number(start, PRESENT_TYPE + shift),
        .on_time =
            message_has(start, ON_TIME + shift) ? message_number(start, ON_TIME + shift) != 0 : UINT64_MAX};
    Span layer = message_bytes(start, LAYER);
    if (is_surface)
        frame.layer = scan_name(scan, layer.length && *layer.start ? layer : span_of("layer"));
    end_frame(scan, message_number(start, COOKIE), UNKNOWN);
    uint32_t place = scan->free_frames.count ? scan->free_frames.items[--scan->free_frames.count]
                                             : (uint32_t)scan->frames.count;
    VEC_COVER(scan->frames, place);
    scan->frames.items[place] = frame;
    map_put(&scan->frame_of_cookie, message_number(start, COOKIE), 0, place);
    scan_allows(scan, scan->frames.count, MOST_INTERNED, "frames that never end");
}

bool scan_frame(Scan *scan, const Packet *packet, Span bytes)
{
    enum { EXPECTED_DISPLAY = 1, EXPECTED_SURFACE = 3, END = 5, COOKIE = 1 };
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);) {
        Message event;
        if (field.number > END)
            continue;
        if (!message_read(&event, field.bytes))
            return false;
        if (field.number == END)
            end_frame(scan, message_number(&event, COOKIE), packet->time);
        else if (known(packet->time))
            start_frame(scan, packet, &event, field.number >= EXPECTED_SURFACE,
                        field.number == EXPECTED_DISPLAY || field.number == EXPECTED_SURFACE);
    }
    return !wire.is_damaged;
}

void scan_finish_frames(Scan *scan)
{
    VEC_EACH(const OpenFrame, frame, scan->frames)
        if (frame->is_open && !frame->is_expected)
            add_frame(scan, frame, UNKNOWN);
}
