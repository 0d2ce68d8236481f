/* Track events: what applications mark through Perfetto's SDK, as Mesa and Chrome do. */
#include "scan.h"

/* The words of these entries. `track` is a uuid, or an old async id where `is_legacy` is set. */
enum { VALUE_NAME, VALUE_TRACK, VALUE_IS_LEGACY, VALUE_IS_CHILD, VALUE_NUMBER = 2, VALUE_UNIT };
enum { VALUE_FRAME_STATE = 4, VALUE_AFFECTS_SMOOTHNESS, VALUE_LAYER_TREE, VALUE_COUNT };

/* Uuids are meant to be unique, but may be made of a pid, which two sandboxes share. A writer's own is first.
 */
uint32_t scan_track_place(const Scan *scan, uint64_t uuid, int32_t writer)
{
    uint32_t own = map_get(&scan->track_of_uuid, uuid, (uint32_t)writer);
    return own != NONE ? own : map_get(&scan->track_of_uuid, uuid, 0);
}

const Track *scan_find_track(const Scan *scan, uint64_t uuid)
{
    uint32_t place = scan_track_place(scan, uuid, scan->writer);
    return place == NONE ? NULL : &scan->tracks.items[place];
}

static bool take_counter(Scan *scan, Track *track, StrView bytes)
{
    enum { UNIT = 3, FACTOR = 4, IS_INCREMENTAL = 5, UNIT_NAME = 6 };
    static const char *const units[] = {"", "ns", "", "B"};
    Message counter;
    if (!message_read(&counter, bytes))
        return false;
    uint64_t unit = message_number(&counter, UNIT);
    track->unit =
        scan_name(scan, message_has(&counter, UNIT_NAME) ? message_bytes(&counter, UNIT_NAME)
                                                         : str_of(units[unit < COUNT_OF(units) ? unit : 0]));
    track->factor = message_number(&counter, FACTOR) ? (double)(int64_t)message_number(&counter, FACTOR) : 1;
    track->is_incremental = message_number(&counter, IS_INCREMENTAL) != 0;
    return true;
}

/* The SDK gives a command line's first string, which may hold all of it. Chrome gives a role: "GPU Process".
 */
StrView described_process_name(const Message *process)
{
    enum { COMMAND_LINE = 2, PROCESS_NAME = 6 };
    StrView name = message_bytes(process, PROCESS_NAME);
    bool is_command = message_has(process, COMMAND_LINE) || str_find(name, " -");
    for (const char *sign = "/\\=@"; *sign; sign++)
        is_command |= memchr(name.start, *sign, name.length) != NULL;
    return is_command ? program_of(name) : name;
}

static bool take_owner(Scan *scan, Track *track, StrView bytes, bool is_thread)
{
    enum { PID = 1, TID = 2, THREAD_NAME = 5 };
    Message owner;
    if (!message_read(&owner, bytes))
        return false;
    const Track *parent = track->parent ? scan_find_track(scan, track->parent) : NULL;
    track->tgid = parent && !message_has(&owner, PID) ? parent->tgid : as_pid(message_number(&owner, PID));
    track->tid = is_thread ? scan_tid(scan, message_number(&owner, TID)) : NO_PID;
    if (track->tgid == NO_PID && track->tid == NO_PID)
        return true;
    NameId name =
        scan_name(scan, is_thread ? message_bytes(&owner, THREAD_NAME) : described_process_name(&owner));
    /* Two tracks with equal ids may be two sandboxes', so they share no claim. */
    const Claim *earlier = track->claim == NONE ? NULL : &scan->claims.items[track->claim];
    if (!earlier || earlier->writer != scan->writer || earlier->pid != track->tgid ||
        earlier->tid != track->tid)
        track->claim = scan_new_claim(scan, track->tgid, track->tid);
    Claim *claim = &scan->claims.items[track->claim];
    claim->is_described = true;
    if (name && is_thread == (claim->tid != NO_PID))
        claim->name = name;
    return true;
}

/* One that another writer has described starts as it was there, since descriptors add up. */
static Track *described_track(Scan *scan, uint64_t uuid)
{
    const Track *earlier = scan_find_track(scan, uuid);
    Track track = earlier ? *earlier : (Track){.tid = NO_PID, .tgid = NO_PID, .claim = NONE, .factor = 1};
    uint32_t place = map_get(&scan->track_of_uuid, uuid, (uint32_t)scan->writer);
    if (place == NONE) {
        place = (uint32_t)scan->tracks.count;
        track.writer = scan->writer;
        VEC_PUSH(scan->tracks, track);
        map_put(&scan->track_of_uuid, uuid, (uint32_t)scan->writer, place);
        scan_allows(scan, scan->tracks.count, MOST_INTERNED, "tracks");
    }
    map_put(&scan->track_of_uuid, uuid, 0, place);
    return &scan->tracks.items[place];
}

bool scan_track_descriptor(Scan *scan, StrView bytes)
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
    Message descriptor;
    if (!message_read(&descriptor, bytes))
        return false;
    Track *track = described_track(scan, message_number(&descriptor, UUID));
    track->parent = message_number(&descriptor, PARENT);
    static const unsigned names[] = {ATRACE_NAME, STATIC_NAME, NAME};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (message_has(&descriptor, names[i]))
            track->name = scan_name(scan, message_bytes(&descriptor, names[i]));
    return (!message_has(&descriptor, PROCESS) ||
            take_owner(scan, track, message_bytes(&descriptor, PROCESS), false)) &&
           (!message_has(&descriptor, THREAD) ||
            take_owner(scan, track, message_bytes(&descriptor, THREAD), true)) &&
           (!message_has(&descriptor, COUNTER) ||
            take_counter(scan, track, message_bytes(&descriptor, COUNTER)));
}

/* Until its track says otherwise, an event is its writer's process's. */
static void add_event(Scan *scan, const Packet *packet, EntryKind kind, const uint64_t *values)
{
    const Track *usual = scan_find_track(scan, packet->sequence->default_track);
    Entry entry = {.claim = usual && usual->claim != NONE ? usual->claim : scan_claim(scan, NO_PID, NO_PID),
                   .kind = (uint16_t)kind,
                   .present =
                       kind == ENTRY_SLICE_BEGIN && values[VALUE_FRAME_STATE] != UINT64_MAX ? 0x7f : 0xf};
    scan_add_entry(scan, packet, entry, values);
}

static double counter_value(Scan *scan, const Packet *packet, uint64_t uuid, double value)
{
    uint32_t place = scan_track_place(scan, uuid, scan->writer);
    if (place == NONE)
        return value;
    Track *track = &scan->tracks.items[place];
    bool adds = track->is_incremental && track->epoch == packet->sequence->epoch;
    track->total = value * track->factor + (adds ? track->total : 0);
    track->epoch = packet->sequence->epoch;
    return track->total;
}

/* Chrome's older macros give a phase of the JSON format in place of a type. */
static bool take_legacy_event(Scan *scan, const Packet *packet, StrView bytes, uint64_t *values)
{
    enum { PHASE = 2, MICROSECONDS = 3, UNSCOPED_ID = 6, LOCAL_ID = 10, GLOBAL_ID = 11 };
    Message event;
    if (!message_read(&event, bytes))
        return false;
    char phase = (char)(message_number(&event, PHASE) & 0x7f);
    bool is_async = phase && strchr("bSeF", phase);
    values[VALUE_IS_LEGACY] = is_async;
    values[VALUE_TRACK] = is_async ? message_number(&event, UNSCOPED_ID) | message_number(&event, LOCAL_ID) |
                                         message_number(&event, GLOBAL_ID)
                                   : packet->sequence->default_track;
    if (phase && strchr("BXbS", phase))
        add_event(scan, packet, ENTRY_SLICE_BEGIN, values);
    else if (phase && strchr("IiRn", phase))
        add_event(scan, packet, ENTRY_INSTANT, values);
    Packet end = *packet;
    if (phase == 'X')
        end.time = time_shifted(
            end.time, scale((int64_t)(message_number(&event, MICROSECONDS) & INT64_MAX), MICROSECOND, 1));
    if (phase && strchr("EXeF", phase))
        add_event(scan, &end, ENTRY_SLICE_END, values);
    return true;
}

/* Chrome's verdict on a frame was a field of the event, and is now an extension with the same numbers. */
WireField chrome_frame_report(StrView event)
{
    enum { REPORT = 32, NEWER_REPORT = 1075 };
    Wire wire = wire_of(event);
    for (WireField field; wire_next(&wire, &field);)
        if (field.number == REPORT || field.number == NEWER_REPORT)
            return field;
    return (WireField){0};
}

static void take_frame_report(StrView event, uint64_t *values)
{
    WireField field = chrome_frame_report(event);
    Message report;
    if (!field.number || !message_read(&report, field.bytes))
        return;
    values[VALUE_FRAME_STATE] = message_number(&report, CHROME_STATE);
    values[VALUE_AFFECTS_SMOOTHNESS] = message_number(&report, CHROME_AFFECTS_SMOOTHNESS);
    values[VALUE_LAYER_TREE] = message_number(&report, CHROME_LAYER_TREE);
}

bool scan_track_event(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { LEGACY = 6, TYPE = 9, NAME_ID = 10, TRACK = 11, NAME = 23, INTEGER = 30, REAL = 44 };
    enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
    Message event;
    if (!message_read(&event, bytes))
        return false;
    uint32_t name = message_has(&event, NAME)      ? scan_name(scan, message_bytes(&event, NAME))
                    : message_has(&event, NAME_ID) ? sequence_lookup(packet->sequence, TABLE_EVENT_NAMES,
                                                                     message_number(&event, NAME_ID))
                                                   : NONE;
    uint64_t values[VALUE_COUNT] = {[VALUE_NAME] = name == NONE ? 0 : name,
                                    [VALUE_TRACK] = message_has(&event, TRACK)
                                                        ? message_number(&event, TRACK)
                                                        : packet->sequence->default_track,
                                    [VALUE_FRAME_STATE] = UINT64_MAX};
    uint64_t type = message_number(&event, TYPE);
    if (type == TYPE_BEGIN && message_has(&event, TRACK))
        take_frame_report(bytes, values);
    if (type == TYPE_COUNTER) {
        double value = message_has(&event, REAL) ? real_of_bits(message_number(&event, REAL))
                                                 : (double)(int64_t)message_number(&event, INTEGER);
        values[VALUE_NUMBER] = bits_of_real(counter_value(scan, packet, values[VALUE_TRACK], value));
    }
    if (type >= TYPE_BEGIN && type <= TYPE_COUNTER)
        add_event(scan, packet, (EntryKind)(ENTRY_SLICE_BEGIN + type - TYPE_BEGIN), values);
    return type != 0 || take_legacy_event(scan, packet, message_bytes(&event, LEGACY), values);
}

/* Each track is walked once: the walk leaves its answer on the way, and cuts the links that it has followed.
 */
void scan_finish_tracks(Scan *scan)
{
    IndexVec path = {0};
    for (uint32_t first = 0; first < scan->tracks.count; first++) {
        uint32_t claim = NONE;
        path.count = 0;
        for (uint32_t place = first; place != NONE && claim == NONE;) {
            Track *track = &scan->tracks.items[place];
            VEC_PUSH(path, place);
            claim = track->claim;
            place = track->parent ? scan_track_place(scan, track->parent, track->writer) : NONE;
            track->parent = 0;
        }
        VEC_EACH(const uint32_t, place, path)
            scan->tracks.items[*place].claim = claim;
    }
    VEC_FREE(path);
}

/* An event belongs to the thread, or else the process, whose track it is on or under. */
void resolve_track(const Scan *scan, Entry *entry, int32_t writer)
{
    uint64_t *values = (uint64_t *)(entry + 1);
    bool is_counter = entry->kind == ENTRY_TRACK_COUNTER;
    uint32_t place =
        is_counter || !values[VALUE_IS_LEGACY] ? scan_track_place(scan, values[VALUE_TRACK], writer) : NONE;
    entry->tid = NO_PID;
    if (place == NONE)
        return;
    const Track *track = &scan->tracks.items[place];
    if (entry->kind != ENTRY_SLICE_END && (!values[VALUE_NAME] || (is_counter && track->name)))
        values[VALUE_NAME] = track->name;
    if (is_counter)
        values[VALUE_UNIT] = track->unit;
    if (track->claim == NONE)
        return;
    entry->tid = scan->claims.items[track->claim].host_tid;
    entry->tgid = scan->claims.items[track->claim].host_pid;
    if (!is_counter)
        values[VALUE_IS_CHILD] = track->tid == NO_PID;
}
