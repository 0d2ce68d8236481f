/* What a cut keeps of track events: no arguments, and only the descriptors that were current for them. */
#include "cut.h"

/* An event needs its own track's name, and of the tracks above it only whose they are. */
static void use_track(Scan *scan, uint64_t uuid, bool needs_name)
{
    Cutting *cutting = scan->cutting;
    for (int32_t writer = scan->writer; uuid && !cutting->output; needs_name = false) {
        uint32_t place = scan_track_place(scan, uuid, writer);
        if (place >= cutting->uses->descriptor_of_track.count) {
            note_use(cutting, USE_UNKNOWN_TRACK, needs_name, uuid);
            return;
        }
        uint64_t packet = (uint64_t)cutting->uses->descriptor_of_track.items[place];
        if (needs_name)
            note_use(cutting, USE_TRACK_NAME, 0, packet);
        if (is_used(cutting, USE_DESCRIPTOR, 0, packet))
            return;
        const Track *track = &scan->tracks.items[place];
        note_use(cutting, USE_DESCRIPTOR, 0, packet);
        note_use(cutting, USE_CLAIM, 0, track->claim);
        uuid = track->parent;
        writer = track->writer;
    }
}

void keep_track_event(Scan *scan, const Sequence *sequence, StrView bytes)
{
    enum {
        LEGACY = 6,
        TYPE = 9,
        NAME_ID = 10,
        TRACK = 11,
        NAME = 23,
        INTEGER = 30,
        REAL = 44,
        FLOWS = 47,
        LAST_FLOWS = 48
    };
    enum { PHASE = 2, MICROSECONDS = 3, UNSCOPED_ID = 6, LOCAL_ID = 10, GLOBAL_ID = 11 };
    Cutting *cutting = scan->cutting;
    Text *out = &cutting->payload;
    Message event;
    message_read(&event, bytes);
    wire_copy_fields(out, bytes,
                     FIELD(TYPE) | FIELD(NAME_ID) | FIELD(TRACK) | FIELD(INTEGER) | FIELD(REAL) |
                         FIELD(FLOWS) | FIELD(LAST_FLOWS),
                     FIELD(NAME));
    if (message_has(&event, LEGACY))
        wire_copy_message(
            out, (WireField){.number = LEGACY, .bytes = message_bytes(&event, LEGACY)},
            FIELD(PHASE) | FIELD(MICROSECONDS) | FIELD(UNSCOPED_ID) | FIELD(LOCAL_ID) | FIELD(GLOBAL_ID), 0);
    WireField report = chrome_frame_report(bytes);
    if (report.number)
        wire_copy_message(out, report,
                          FIELD(CHROME_STATE) | FIELD(CHROME_AFFECTS_SMOOTHNESS) | FIELD(CHROME_LAYER_TREE),
                          0);
    if (message_has(&event, NAME_ID))
        note_use(cutting, TABLE_EVENT_NAMES, sequence->epoch, message_number(&event, NAME_ID));
    uint64_t uuid = message_has(&event, TRACK) ? message_number(&event, TRACK) : sequence->default_track;
    use_track(scan, uuid, true);
    use_track(scan, sequence->default_track, false);
    /* A counter that is written as steps starts from its total. */
    const Track *track = scan_find_track(scan, uuid);
    if (track && track->is_incremental && map_get(&cutting->kept_counters, uuid, 0) == NONE) {
        map_put(&cutting->kept_counters, uuid, 0, true);
        wire_put(out, (WireField){.number = REAL,
                                  .type = WIRE_EIGHT_BYTES,
                                  .value = bits_of_real(track->total / track->factor)});
    }
}

static void note_descriptor(Scan *scan, uint64_t uuid)
{
    Uses *uses = scan->cutting->uses;
    uint32_t place = scan_track_place(scan, uuid, scan->writer);
    VEC_COVER(uses->descriptor_of_track, place);
    uses->descriptor_of_track.items[place] = (int64_t)scan->cutting->packets;
    for (unsigned needs_name = 0; needs_name < 2; needs_name++)
        if (map_take(&uses->used, key_of_pair(USE_UNKNOWN_TRACK, needs_name), uuid) != NONE)
            use_track(scan, uuid, needs_name);
}

static void keep_process(Text *out, WireField field)
{
    enum { PID = 1, PROCESS_NAME = 6 };
    Message process;
    Text kept = {0};
    message_read(&process, field.bytes);
    wire_copy_fields(&kept, field.bytes, FIELD(PID), 0);
    if (message_has(&process, PROCESS_NAME))
        wire_put_bytes(&kept, PROCESS_NAME, described_process_name(&process));
    wire_put_message(out, field.number, &kept);
    VEC_FREE(kept);
}

void keep_track_descriptor(Scan *scan, StrView bytes)
{
    enum {
        UUID = 1,
        NAME = 2,
        PROCESS = 3,
        THREAD = 4,
        PARENT = 5,
        COUNTER = 8,
        STATIC_NAME = 10,
        ATRACE_NAME = 13
    };
    enum { PID = 1, TID = 2, THREAD_NAME = 5, UNIT_NAME = 6 };
    Cutting *cutting = scan->cutting;
    Text *out = &cutting->payload;
    Message descriptor;
    if (!cutting->output && message_read(&descriptor, bytes))
        note_descriptor(scan, message_number(&descriptor, UUID));
    if (!is_used(cutting, USE_DESCRIPTOR, 0, cutting->packets))
        return;
    wire_copy_fields(out, bytes, FIELD(UUID) | FIELD(PARENT),
                     is_used(cutting, USE_TRACK_NAME, 0, cutting->packets)
                         ? FIELD(NAME) | FIELD(STATIC_NAME) | FIELD(ATRACE_NAME)
                         : 0);
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);)
        if (field.number == PROCESS)
            keep_process(out, field);
        else if (field.number == THREAD)
            wire_copy_message(out, field, FIELD(PID) | FIELD(TID), FIELD(THREAD_NAME));
        else if (field.number == COUNTER)
            wire_copy_message(out, field, ALL_FIELDS, FIELD(UNIT_NAME));
}
