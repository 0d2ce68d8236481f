/* A packet's envelope: its writer's state, its time, and which payload it has. */
#include "cut.h"

void scan_damage(Scan *scan)
{
    if (scan->damages == 0)
        scan->first_damage = scan->offset;
    scan->damages += scan->damages < UINT32_MAX;
}

uint32_t sequence_lookup(const Sequence *sequence, Table table, uint64_t id)
{
    return map_get(&sequence->interned, table, id);
}

void sequence_intern(Scan *scan, Sequence *sequence, Table table, uint64_t id, uint32_t value)
{
    scan->interned -= sequence->interned.count;
    map_put(&sequence->interned, table, id, value);
    scan->interned += sequence->interned.count;
    scan_allows(scan, scan->interned, MOST_INTERNED, "interned entries");
}

static bool scan_interned(Scan *scan, Sequence *sequence, StrView data, bool is_ahead)
{
    enum { ID = 1, CONTENT = 2 };
    Wire wire = wire_of(data);
    bool has_stacks = false;
    for (WireField field; !scan->is_refused && wire_next(&wire, &field);) {
        Message entry;
        has_stacks |= is_table_of_stacks(field.number);
        bool is_name = field.number == TABLE_EVENT_NAMES || field.number == TABLE_GPU_NAMES;
        if (!is_name && field.number != TABLE_CONTEXT_PIDS && field.number != TABLE_COUNTER_SETS &&
            field.number != TABLE_KERNEL_SYMBOLS)
            continue;
        if (!message_read(&entry, field.bytes))
            return false;
        uint64_t id = message_number(&entry, ID);
        StrView content = message_bytes(&entry, CONTENT);
        if (is_name || field.number == TABLE_CONTEXT_PIDS) {
            uint32_t value = is_name ? scan_name(scan, content) : (uint32_t)message_number(&entry, CONTENT);
            sequence_intern(scan, sequence, (Table)field.number, id, value);
            scan_find_missing(scan, sequence, (Table)field.number, id, value, is_ahead);
        } else if (field.number == TABLE_COUNTER_SETS) {
            if (!scan_counter_set(scan, sequence, &entry))
                return false;
        } else {
            map_put(&scan->index->symbols, sequence->epoch, id, scan_name(scan, content));
            scan_allows(scan, scan->index->symbols.count, MOST_INTERNED, "interned entries");
        }
    }
    return !wire.is_damaged && (!has_stacks || scan_stack_tables(scan, sequence, data));
}

static bool scan_defaults(Scan *scan, Sequence *sequence, StrView bytes)
{
    enum { TRACK_EVENT_DEFAULTS = 11, TRACK = 11 };
    Message defaults;
    Message of_tracks;
    if (!message_read(&defaults, bytes) ||
        !message_read(&of_tracks, message_bytes(&defaults, TRACK_EVENT_DEFAULTS)))
        return false;
    uint64_t clock = message_number(&defaults, PACKET_CLOCK_ID);
    sequence->default_clock = clock ? clock_named(&scan->index->clocks, sequence->id, clock) : NONE;
    sequence->default_track = message_number(&of_tracks, TRACK);
    if (sequence->default_track)
        scan_writer_is_program(scan);
    scan_sample_defaults(sequence, &defaults);
    return true;
}

static Sequence *sequence_of(Scan *scan, uint32_t id)
{
    uint32_t *place = map_slot(&scan->sequence_of_id, id, 0);
    if (*place == NONE) {
        *place = (uint32_t)scan->sequences.count;
        VEC_PUSH(scan->sequences, (Sequence){.id = id,
                                             .epoch = ++scan->epochs,
                                             .default_clock = NONE,
                                             .chain = CHAIN_OF_CPU_CLOCK,
                                             .ftrace_writer = NONE,
                                             .last_time = UNKNOWN});
        scan_allows(scan, scan->sequences.count, MOST_SEQUENCES, "packet sequences");
    }
    return &scan->sequences.items[*place];
}

/* A sequence's first packet always claims to follow a drop. Damage may have been to any sequence's packet. */
static void follow_state(Scan *scan, Sequence *sequence, Envelope *envelope)
{
    bool follows_loss = envelope->follows_loss =
        sequence->has_packets && (envelope->follows_drop || sequence->damages != scan->damages);
    scan->dropped_runs += sequence->has_packets && envelope->follows_drop;
    sequence->lacks_state |= envelope->follows_drop || follows_loss;
    sequence->owes_loss |= follows_loss;
    if (follows_loss && sequence->ftrace_writer != NONE)
        scan->index->writers.items[sequence->ftrace_writer].losses++;
    sequence->has_packets = true;
    sequence->damages = scan->damages;
    if (envelope->flags & FLAG_CLEARS_STATE) {
        scan->interned -= sequence->interned.count;
        map_free(&sequence->interned);
        sequence->epoch = ++scan->epochs;
        sequence->default_clock = NONE;
        sequence->default_track = 0;
        sequence->lacks_state = false;
    }
}

static bool scan_compressed(Scan *scan, StrView packed, bool is_zstd)
{
    const Bytes *plain = &scan->unpacker.plain;
    bool is_whole = unpack_packets(&scan->unpacker, packed, is_zstd);
    scan->index->format = is_zstd ? "Perfetto, zstd" : "Perfetto, zlib";
    scan->unpacked_bytes += plain->count;
    scan_allows(scan, (plain->count + (1 << 20) - 1) >> 20, MOST_UNPACKED_MIB,
                "MiB in one compressed packet");
    scan_allows(scan, (size_t)(scan->unpacked_bytes >> 20),
                (size_t)(expansion_limit(scan->source->size) >> 20),
                "MiB once unpacked, which is far more than a trace of its size holds");
    /* Only the checksum at a stream's end tells that what came out of it is right. */
    Wire wire = wire_of((StrView){(const char *)plain->items, is_whole ? plain->count : 0});
    for (WireField field; !scan->is_refused && wire_find(&wire, 1, &field);)
        scan_packet(scan, field.bytes, UNPACKED);
    return is_whole && !wire.is_damaged;
}

static bool read_envelope(StrView bytes, Envelope *envelope)
{
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);)
        switch (field.number) {
        case PACKET_TIMESTAMP:
            envelope->timestamp = field.value;
            envelope->has_timestamp = true;
            break;
        case PACKET_CLOCK_ID:
            envelope->clock_id = field.value;
            break;
        case PACKET_SEQUENCE:
            envelope->sequence = field.value;
            break;
        case PACKET_SEQUENCE_FLAGS:
            envelope->flags |= field.value;
            break;
        case PACKET_STATE_CLEARED:
            envelope->flags |= field.value ? FLAG_CLEARS_STATE : 0;
            break;
        case PACKET_PREVIOUS_DROPPED:
            envelope->follows_drop = field.value != 0;
            break;
        case PACKET_WRITER_PID:
            envelope->pid = field.value;
            break;
        case PACKET_MACHINE:
            envelope->machine = field.value;
            break;
        case PACKET_INTERNED_DATA:
            envelope->interned = field.bytes;
            break;
        case PACKET_DEFAULTS:
            envelope->defaults = field.bytes;
            break;
        case PACKET_CLOCK_SNAPSHOT:
            envelope->snapshot = field.bytes;
            break;
        default:
            if (field.type == WIRE_BYTES)
                envelope->payload = field;
        }
    return !wire.is_damaged;
}

static bool scan_payload(Scan *scan, const Packet *packet, WireField payload, uint64_t offset)
{
    switch (payload.number) {
    case PACKET_FTRACE:
        return scan_bundle(scan, packet, payload.bytes, offset);
    case PACKET_FTRACE_STATS:
        return scan_ftrace_counts(scan, packet, payload.bytes);
    case PACKET_PROCESS_TREE:
        return scan_process_tree(scan, payload.bytes);
    case PACKET_TRACK_DESCRIPTOR:
        return scan_track_descriptor(scan, payload.bytes);
    case PACKET_TRACK_EVENT:
        return scan_track_event(scan, packet, payload.bytes);
    case PACKET_RENDER_STAGE:
        return scan_render_stage(scan, packet, payload.bytes);
    case PACKET_VULKAN_CALL:
        return scan_vulkan_call(scan, packet, payload.bytes);
    case PACKET_GPU_COUNTERS:
        return scan_gpu_counters(scan, packet, payload.bytes);
    case PACKET_GPU_MEMORY:
        return scan_gpu_level(scan, packet, ENTRY_GPU_MEMORY, payload.bytes);
    case PACKET_GPU_FREQUENCY:
        return scan_gpu_level(scan, packet, ENTRY_GPU_FREQUENCY, payload.bytes);
    case PACKET_FRAME_TIMELINE:
        return scan_frame(scan, packet, payload.bytes);
    case PACKET_TASK_STATE:
        return scan_task_state(scan, packet, payload.bytes);
    case PACKET_CPU_FREQUENCY:
        return scan_cpu_frequency(scan, packet, payload.bytes);
    case PACKET_TASK_RENAME:
        return scan_task_rename(scan, packet, payload.bytes);
    case PACKET_KERNEL_TREE:
        return scan_kernel_tree(scan, payload.bytes);
    case PACKET_PERF_SAMPLE:
        return scan_sample(scan, packet, payload.bytes);
    case PACKET_MODULE_SYMBOLS:
        return scan_module_symbols(scan, payload.bytes);
    case PACKET_CARRIED:
        text_append(&scan->index->carried, payload.bytes.start, payload.bytes.length);
        return true;
    default:
        scan_unread(scan, payload.number);
        return true;
    }
}

static bool scan_contents(Scan *scan, Envelope *envelope, uint64_t payload_offset)
{
    Sequence *sequence = sequence_of(scan, (uint32_t)envelope->sequence);
    uint32_t number = envelope->payload.number;
    scan->writer = as_pid(envelope->pid);
    follow_state(scan, sequence, envelope);
    /* A bundle needs the state only for its kernel symbols, and a descriptor for its time. */
    if (envelope->flags & FLAG_NEEDS_STATE && sequence->lacks_state && number != PACKET_FTRACE &&
        number != PACKET_TRACK_DESCRIPTOR) {
        scan->stateless_packets++;
        return true;
    }
    if ((envelope->defaults.start && !scan_defaults(scan, sequence, envelope->defaults)) ||
        (envelope->interned.start &&
         !scan_interned(scan, sequence, envelope->interned, number != PACKET_RENDER_STAGE)))
        return false;
    Packet packet = {sequence, UNKNOWN, sequence->default_clock, scan->writer};
    if (envelope->clock_id)
        packet.clock = clock_named(&scan->index->clocks, sequence->id, envelope->clock_id);
    if (envelope->has_timestamp)
        packet.time = packet.clock == NONE
                          ? (Nanos)MIN(envelope->timestamp, (uint64_t)TIME_LIMIT)
                          : clock_advance(&scan->index->clocks, packet.clock, envelope->timestamp);
    if (envelope->snapshot.start &&
        !clocks_take_snapshot(&scan->index->clocks, sequence->id, envelope->snapshot))
        return false;
    scan_allows(scan, scan->index->clocks.clocks.count, MOST_INTERNED, "clocks");
    scan_allows(scan, scan->index->clocks.readings.count, (size_t)MOST_INTERNED * 4, "clock readings");
    if (!scan_payload(scan, &packet, envelope->payload, payload_offset))
        return false;
    if (scan->cutting)
        cut_packet(scan, &packet, envelope);
    return true;
}

void scan_packet(Scan *scan, StrView bytes, uint64_t offset)
{
    Envelope envelope = {.whole = bytes};
    bool is_sound = read_envelope(bytes, &envelope);
    uint32_t number = envelope.payload.number;
    if (is_sound && (number == PACKET_ZLIB || number == PACKET_ZSTD)) {
        if (scan_allows(scan, offset == UNPACKED ? 2 : 1, 1, "level of compressed packets"))
            is_sound = scan_compressed(scan, envelope.payload.bytes, number == PACKET_ZSTD);
    } else if (is_sound && envelope.machine) {
        scan->foreign_packets++;
    } else if (is_sound) {
        bool is_in_file = offset != UNPACKED && number;
        is_sound = scan_contents(scan, &envelope,
                                 is_in_file ? offset + (size_t)(envelope.payload.bytes.start - bytes.start)
                                            : UNPACKED);
    }
    if (!is_sound)
        scan_damage(scan);
}
