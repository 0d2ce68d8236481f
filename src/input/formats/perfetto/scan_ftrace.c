/* Lists each CPU's bundles, with what decoding one needs of those before it. Their events are not read yet.
 */
#include "bundle.h"
#include "scan.h"

#include <inttypes.h>

static uint32_t writer_of(Scan *scan, Sequence *sequence)
{
    PerfettoIndex *index = scan->index;
    if (sequence->ftrace_writer == NONE &&
        scan_allows(scan, index->writers.count + 1, MOST_FTRACE_WRITERS, "ftrace sessions"))
        VEC_PUSH(index->writers, (FtraceWriter){0});
    if (sequence->ftrace_writer == NONE)
        sequence->ftrace_writer = (uint32_t)index->writers.count - 1;
    return sequence->ftrace_writer;
}

static PieceList *list_of(Scan *scan, uint32_t writer, uint32_t cpu)
{
    PerfettoIndex *index = scan->index;
    uint32_t *place = map_slot(&scan->list_of_cpu, writer, cpu);
    if (*place == NONE) {
        *place = (uint32_t)index->lists.count;
        VEC_PUSH(index->lists, (PieceList){.writer = writer, .cpu = cpu, .running.pid = NO_PID});
        scan_allows(scan, index->lists.count, MOST_CPU_STREAMS, "CPU buffers");
    }
    return &index->lists.items[*place];
}

/* From protobuf's own description of a message into schema.c's notation. */
static bool describe_fields(StrView descriptor, Text *out)
{
    enum { FIELDS = 2, NAME = 1, NUMBER = 3, TYPE = 5, TYPE_SIGNED = 3, TYPE_STRING = 9 };
    Wire wire = wire_of(descriptor);
    for (WireField entry; wire_find(&wire, FIELDS, &entry) && out->count < MAX_MESSAGE_BYTES;) {
        Message field;
        if (!message_read(&field, entry.bytes))
            return false;
        StrView name = message_bytes(&field, NAME);
        uint64_t type = message_number(&field, TYPE);
        text_format(out, "%" PRIu32 ":", (uint32_t)message_number(&field, NUMBER));
        for (size_t i = 0; i < MIN(name.length, MAX_NAME_BYTES); i++)
            text_append(out, is_identifier_char(name.start[i]) ? name.start + i : "_", 1);
        text_add(out, type == TYPE_SIGNED ? "- " : type == TYPE_STRING ? "$ " : " ");
    }
    return !wire.is_damaged;
}

/* Every bundle repeats the descriptions that it uses. */
static bool take_description(Scan *scan, uint32_t writer, StrView bytes)
{
    enum { NUMBER = 1, DESCRIPTOR = 2, NAME = 1 };
    PerfettoIndex *index = scan->index;
    Message entry;
    Message descriptor;
    if (!message_read(&entry, bytes))
        return false;
    uint64_t number = message_number(&entry, NUMBER);
    if (map_get(&index->described_of_number, writer, number) != NONE)
        return true;
    Text fields = {0};
    bool is_sound = message_read(&descriptor, message_bytes(&entry, DESCRIPTOR)) &&
                    describe_fields(message_bytes(&entry, DESCRIPTOR), &fields);
    if (is_sound &&
        scan_allows(scan, index->described.count + 1, MOST_DESCRIBED_EVENTS, "kinds of generic event")) {
        map_put(&index->described_of_number, writer, number, (uint32_t)index->described.count);
        VEC_PUSH(index->described, (DescribedEvent){scan_name(scan, message_bytes(&descriptor, NAME)),
                                                    scan_name(scan, str_of(text_string(&fields)))});
    }
    VEC_FREE(fields);
    return is_sound;
}

static uint64_t first_number(StrView array, uint64_t otherwise)
{
    Wire wire = wire_of(array);
    uint64_t number;
    return wire_next_number(&wire, &number) ? number : otherwise;
}

static uint64_t last_number(StrView array)
{
    size_t start = array.length ? array.length - 1 : 0;
    while (start > 0 && (uint8_t)array.start[start - 1] >= 0x80)
        start--;
    return first_number((StrView){array.start + start, array.length - start}, UINT64_MAX);
}

static RunningTask last_switched_to(Scan *scan, StrView bytes, const Message *compact)
{
    uint64_t pid = last_number(message_bytes(compact, SWITCH_PIDS));
    uint64_t comm = last_number(message_bytes(compact, SWITCH_COMMS));
    Wire wire = wire_of(bytes);
    for (WireField field; pid <= INT32_MAX && wire_find(&wire, COMPACT_COMMS, &field);)
        if (comm-- == 0)
            return (RunningTask){(int32_t)pid, scan_name(scan, field.bytes)};
    return (RunningTask){NO_PID, 0};
}

typedef struct {
    uint64_t numbers[BUNDLE_DESCRIPTOR];
    bool tells_previous_end;
    StrView compact;
    uint64_t first_time; /* UINT64_MAX when it has no events */
} Outline;

static bool read_outline(Scan *scan, uint32_t writer, StrView bundle, Outline *outline)
{
    Wire wire = wire_of(bundle);
    for (WireField field; wire_next(&wire, &field);) {
        if (field.number == BUNDLE_EVENT) {
            Message event;
            if (outline->first_time != UINT64_MAX || !message_read(&event, field.bytes))
                continue;
            outline->first_time = message_number(&event, EVENT_TIME);
        } else if (field.number == BUNDLE_COMPACT) {
            outline->compact = field.bytes;
        } else if (field.number == BUNDLE_DESCRIPTOR) {
            if (!take_description(scan, writer, field.bytes))
                return false;
        } else if (field.number < BUNDLE_DESCRIPTOR) {
            outline->numbers[field.number] = field.value;
            outline->tells_previous_end |= field.number >= BUNDLE_OLD_PREVIOUS_END;
        }
    }
    return !wire.is_damaged && outline->numbers[BUNDLE_CPU] < MAX_CPUS;
}

/* The offset jitters from bundle to bundle, so the first serves the file, and bundles that name no clock too.
 */
static void take_clock(Scan *scan, const Outline *outline)
{
    const uint64_t *numbers = outline->numbers;
    if (numbers[BUNDLE_CLOCK] == 0 || scan->index->has_ftrace_offset)
        return;
    scan->index->ftrace_clock = numbers[BUNDLE_CLOCK];
    scan->index->has_ftrace_offset = numbers[BUNDLE_BOOT_TIME] && numbers[BUNDLE_BOOT_TIME] <= TIME_LIMIT &&
                                     numbers[BUNDLE_FTRACE_TIME] <= TIME_LIMIT;
    if (scan->index->has_ftrace_offset)
        scan->index->ftrace_offset = (Nanos)numbers[BUNDLE_BOOT_TIME] - (Nanos)numbers[BUNDLE_FTRACE_TIME];
}

static void mark_loss(Piece *piece, PieceList *list, FtraceWriter *writer, const Outline *outline)
{
    const uint64_t *numbers = outline->numbers;
    bool is_first = list->pieces.count == 0;
    /* A CPU's first bundle tells of one before it only if Perfetto's own buffer has wrapped. */
    bool starts_late = is_first && (numbers[BUNDLE_PREVIOUS_END] || numbers[BUNDLE_OLD_PREVIOUS_END]);
    writer->may_have_wrapped |= starts_late || (is_first && !outline->tells_previous_end);
    piece->follows_loss = starts_late || numbers[BUNDLE_LOST] || list->losses != writer->losses;
    piece->loss_kind = starts_late ? LOSS_LATE_START : LOSS_DROPPED;
    list->has_marked_loss |= numbers[BUNDLE_LOST] != 0;
    list->losses = writer->losses;
    if (piece->follows_loss)
        list->running = (RunningTask){NO_PID, 0};
}

bool scan_bundle(Scan *scan, const Packet *packet, StrView bundle, uint64_t offset)
{
    uint32_t writer = writer_of(scan, packet->sequence);
    Outline outline = {.first_time = UINT64_MAX};
    Message compact;
    if (!read_outline(scan, writer, bundle, &outline) || !message_read(&compact, outline.compact))
        return false;
    uint64_t first_switch = first_number(message_bytes(&compact, SWITCH_TIMES), UINT64_MAX);
    uint64_t first_waking = first_number(message_bytes(&compact, WAKING_TIMES), UINT64_MAX);
    uint64_t first = MIN(outline.first_time, MIN(first_switch, first_waking));
    take_clock(scan, &outline);
    if (bundle.length == 0 || (first == UINT64_MAX && !outline.numbers[BUNDLE_LOST]))
        return true;
    PieceList *list = list_of(scan, writer, (uint32_t)outline.numbers[BUNDLE_CPU]);
    Piece piece = {.offset = offset == UNPACKED ? scan_keep(scan, bundle.start, bundle.length) : offset,
                   .time = first <= TIME_LIMIT ? (Nanos)first : UNKNOWN,
                   .size = (uint32_t)bundle.length,
                   .in_scratch = offset == UNPACKED,
                   .epoch = packet->sequence->lacks_state ? 0 : packet->sequence->epoch};
    piece.file_offset = scan->offset;
    piece.compact_size = (uint32_t)outline.compact.length;
    piece.compact_at = piece.compact_size ? (uint32_t)(outline.compact.start - bundle.start) : 0;
    mark_loss(&piece, list, &scan->index->writers.items[writer], &outline);
    piece.running = list->running;
    list_add_piece(list, piece);
    if (first_switch != UINT64_MAX)
        list->running = last_switched_to(scan, outline.compact, &compact);
    return true;
}

bool scan_ftrace_counts(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { PHASE = 1, CPUS = 2, AT_START = 1, CPU = 1, OVERRUN = 3, DROPPED = 8 };
    Message stats;
    if (!message_read(&stats, bytes))
        return false;
    uint32_t place = writer_of(scan, packet->sequence);
    FtraceWriter *writer = &scan->index->writers.items[place];
    CpuClaims *counts =
        message_number(&stats, PHASE) == AT_START ? &writer->first_counts : &writer->last_counts;
    Wire wire = wire_of(bytes);
    for (WireField field; wire_find(&wire, CPUS, &field);) {
        Message cpu;
        if (!message_read(&cpu, field.bytes) || message_number(&cpu, CPU) >= MAX_CPUS)
            return false;
        VEC_COVER(*counts, message_number(&cpu, CPU));
        counts->items[message_number(&cpu, CPU)] = (CpuClaim){.known = true,
                                                              .overwritten = message_number(&cpu, OVERRUN),
                                                              .refused = message_number(&cpu, DROPPED)};
    }
    return true;
}

void scan_finish_ftrace(Scan *scan)
{
    enum { MONOTONIC_RAW = 4, CLOCK_ID_MONOTONIC_RAW = 5 };
    static const char *const names[] = {"boot", "unknown", "global", "local", "mono_raw"};
    PerfettoIndex *index = scan->index;
    if (index->ftrace_clock == 0 || index->lists.count == 0)
        return;
    const char *name = names[index->ftrace_clock < COUNT_OF(names) ? index->ftrace_clock : 1];
    Nanos first = MAX(index->lists.items[0].pieces.items[0].time, 0);
    if (!index->has_ftrace_offset && index->ftrace_clock == MONOTONIC_RAW) {
        Nanos moved =
            clock_convert(&index->clocks, clock_named(&index->clocks, 0, CLOCK_ID_MONOTONIC_RAW), first);
        index->has_ftrace_offset = known(moved);
        index->ftrace_offset = known(moved) ? moved - first : 0;
    }
    if (index->has_ftrace_offset) {
        scan_note(scan, NOTE_CLOCK, "ftrace's clock '%s' was shifted by %s s to the boot clock", name,
                  seconds_label(index->ftrace_offset, 9).text);
    } else {
        index->clock = name;
        scan_note(scan, NOTE_WARNING,
                  "no clock snapshot relates ftrace's clock '%s' to that of the other packets", name);
    }
}
