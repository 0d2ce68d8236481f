/* The two passes, and which packets and envelopes a cut keeps. */
#include "cut.h"

static void keep_frame_start(Scan *scan, WireField start, bool is_inside)
{
    enum { EXPECTED_DISPLAY = 1, EXPECTED_SURFACE = 3, COOKIE = 1, TOKEN = 2, PID = 3, LAYER = 5 };
    Cutting *cutting = scan->cutting;
    Message frame;
    message_read(&frame, start.bytes);
    bool is_surface = start.number >= EXPECTED_SURFACE;
    NameId layer = is_surface ? scan_name(scan, message_bytes(&frame, LAYER)) : NONE;
    uint64_t token = message_number(&frame, TOKEN);
    /* A frame needs its expected twin, which may be from well before the stretch. */
    if (start.number == EXPECTED_DISPLAY || start.number == EXPECTED_SURFACE)
        is_inside = is_used(cutting, USE_EXPECTED, layer, token);
    else if (is_inside)
        note_use(cutting, USE_EXPECTED, layer, token);
    if (!is_inside) {
        map_take(&cutting->kept_frames, message_number(&frame, COOKIE), 0);
        return;
    }
    map_put(&cutting->kept_frames, message_number(&frame, COOKIE), 0, true);
    use_task(cutting, as_pid(message_number(&frame, PID + is_surface)));
    wire_copy_message(&cutting->payload, start, ALL_FIELDS, is_surface ? FIELD(LAYER) : 0);
}

static void keep_frames(Scan *scan, StrView event, bool is_inside)
{
    enum { END = 5, COOKIE = 1 };
    Cutting *cutting = scan->cutting;
    Wire wire = wire_of(event);
    for (WireField field; wire_next(&wire, &field);) {
        Message end;
        if (field.number < END)
            keep_frame_start(scan, field, is_inside);
        else if (field.number == END && message_read(&end, field.bytes) &&
                 map_take(&cutting->kept_frames, message_number(&end, COOKIE), 0) != NONE)
            wire_copy_message(&cutting->payload, field, FIELD(COOKIE), 0);
    }
}

static void keep_vulkan_call(Cutting *cutting, StrView event)
{
    enum { QUEUE_SUBMIT = 2, DURATION = 1, PID = 2, TID = 3, QUEUE = 4, SUBMISSION = 6 };
    Wire wire = wire_of(event);
    for (WireField field; wire_find(&wire, QUEUE_SUBMIT, &field);)
        wire_copy_message(&cutting->payload, field,
                          FIELD(DURATION) | FIELD(PID) | FIELD(TID) | FIELD(QUEUE) | FIELD(SUBMISSION), 0);
}

/* An event of numbers, and at most a task's name. A field's number is 0 where it has no such field. */
static void keep_flat_event(Scan *scan, StrView bytes, unsigned task, unsigned comm)
{
    Cutting *cutting = scan->cutting;
    Message event;
    message_read(&event, bytes);
    int32_t tid = scan_tid(scan, message_number(&event, task));
    use_task(cutting, tid);
    if (message_bytes(&event, comm).length)
        note_use(cutting, USE_OWN_NAME, 0, (uint32_t)tid);
    wire_copy_fields(&cutting->payload, bytes, ALL_FIELDS, FIELD(comm));
}

static void keep_event(Scan *scan, const Sequence *sequence, WireField payload)
{
    enum { MEMORY_PID = 2, STATE_TASK = 3, RENAMED_TASK = 1, COMM = 2 };
    if (payload.number == PACKET_TRACK_EVENT)
        keep_track_event(scan, sequence, payload.bytes);
    else if (payload.number == PACKET_PERF_SAMPLE)
        keep_sample(scan, sequence, payload.bytes);
    else if (payload.number == PACKET_VULKAN_CALL)
        keep_vulkan_call(scan->cutting, payload.bytes);
    else if (payload.number == PACKET_GPU_MEMORY)
        keep_flat_event(scan, payload.bytes, MEMORY_PID, 0);
    else if (payload.number == PACKET_TASK_STATE)
        keep_flat_event(scan, payload.bytes, STATE_TASK, COMM);
    else if (payload.number == PACKET_TASK_RENAME)
        keep_flat_event(scan, payload.bytes, RENAMED_TASK, COMM);
    else if (payload.number == PACKET_GPU_FREQUENCY || payload.number == PACKET_CPU_FREQUENCY)
        keep_flat_event(scan, payload.bytes, 0, 0);
}

static bool keep_payload(Scan *scan, const Packet *packet, WireField payload)
{
    Cutting *cutting = scan->cutting;
    /* Every pass numbers the clocks alike, unless the file has changed between them. */
    const Clocks *clocks = &cutting->file->index->clocks;
    bool is_timed = known(packet->time) && (packet->clock == NONE || packet->clock < clocks->clocks.count);
    Nanos time = is_timed ? clock_convert(clocks, packet->clock, packet->time) : UNKNOWN;
    bool is_inside = known(time) && interval_holds_time(cutting->capture->stretch, time);
    if (is_inside && cutting->claim != NONE)
        note_use(cutting, USE_CLAIM, 0, cutting->claim);
    if (payload.number == PACKET_FTRACE)
        return keep_bundle(scan, packet->sequence, payload.bytes);
    if (payload.number == PACKET_PROCESS_TREE || payload.number == PACKET_KERNEL_TREE)
        keep_process_tree(scan, payload, time);
    else if (payload.number == PACKET_TRACK_DESCRIPTOR)
        keep_track_descriptor(scan, payload.bytes);
    else if (payload.number == PACKET_FRAME_TIMELINE)
        keep_frames(scan, payload.bytes, is_inside);
    else if (payload.number == PACKET_RENDER_STAGE)
        keep_render_stage(scan, packet->sequence, payload.bytes, is_inside);
    else if (payload.number == PACKET_GPU_COUNTERS)
        keep_gpu_counters(scan, packet->sequence, payload.bytes, is_inside);
    else if (is_inside)
        keep_event(scan, packet->sequence, payload);
    return cutting->payload.count > 0;
}

/* The defaults and the snapshots hold numbers, some of them in messages under one field. */
static void keep_numbers(Text *out, uint32_t number, StrView message, uint64_t numbers, uint32_t inner,
                         uint64_t inner_numbers)
{
    Text kept = {0};
    wire_copy_fields(&kept, message, numbers, 0);
    Wire wire = wire_of(message);
    for (WireField field; wire_find(&wire, inner, &field);)
        wire_copy_message(&kept, field, inner_numbers, 0);
    if (message.start && number == PACKET_DEFAULTS)
        keep_sample_defaults(&kept, message);
    if (message.start)
        wire_put_message(out, number, &kept);
    VEC_FREE(kept);
}

static void keep_state(Scan *scan, const Packet *packet, const Envelope *envelope)
{
    enum { TRACK_EVENT_DEFAULTS = 11, TRACK = 11, CLOCKS = 1 };
    Text *out = &scan->cutting->packet;
    Text *interned = &scan->cutting->interned;
    keep_interned(scan, packet->sequence, envelope->interned, interned);
    if (interned->count)
        wire_put_message(out, PACKET_INTERNED_DATA, interned);
    interned->count = 0;
    keep_numbers(out, PACKET_DEFAULTS, envelope->defaults, FIELD(PACKET_CLOCK_ID), TRACK_EVENT_DEFAULTS,
                 FIELD(TRACK));
    keep_numbers(out, PACKET_CLOCK_SNAPSHOT, envelope->snapshot, ALL_FIELDS, CLOCKS, ALL_FIELDS);
    if (envelope->follows_loss)
        wire_put_number(out, PACKET_PREVIOUS_DROPPED, 1);
}

/* On an incremental clock, a packet also covers the time of those that were left out before it. */
static uint64_t timestamp_to_write(Scan *scan, const Packet *packet, const Envelope *envelope)
{
    Clock *clock = packet->clock == NONE ? NULL : &scan->index->clocks.clocks.items[packet->clock];
    if (!clock || !clock->is_incremental || envelope->snapshot.start)
        return envelope->timestamp;
    uint64_t step = clock->latest - clock->written;
    clock->written = clock->latest;
    return step;
}

static void write_packet(Cutting *cutting)
{
    if (cutting->output)
        wire_put_message(&cutting->output->text, 1, &cutting->packet);
    cutting->packet.count = cutting->payload.count = 0;
}

void cut_packet(Scan *scan, const Packet *packet, const Envelope *envelope)
{
    Cutting *cutting = scan->cutting;
    Text *out = &cutting->packet;
    cutting->packets++;
    bool has_payload = keep_payload(scan, packet, envelope->payload);
    cutting->claim = NONE;
    keep_state(scan, packet, envelope);
    if (!has_payload && out->count == 0 && !(envelope->flags & FLAG_CLEARS_STATE))
        return;
    wire_copy_fields(out, envelope->whole, FIELD(PACKET_SEQUENCE) | FIELD(PACKET_CLOCK_ID), 0);
    if (envelope->flags)
        wire_put_number(out, PACKET_SEQUENCE_FLAGS, envelope->flags);
    if (envelope->pid)
        wire_put_number(out, PACKET_WRITER_PID, envelope->pid);
    if (envelope->has_timestamp)
        wire_put_number(out, PACKET_TIMESTAMP, timestamp_to_write(scan, packet, envelope));
    if (has_payload)
        wire_put_message(out, envelope->payload.number, &cutting->payload);
    write_packet(cutting);
    scan->is_refused |= cutting->output && !cut_is_drained(cutting->output, scan->error);
}

static bool make_pass(Cutting cutting, Error *error)
{
    bool is_made = scan_for_cut(cutting.file->source, &cutting.capture->options, &cutting, error);
    VEC_EACH(CutCpu, cpu, cutting.cpus) {
        if (keep_last_losses(&cutting, cpu)) {
            wire_put_number(&cutting.packet, PACKET_SEQUENCE, cpu->sequence);
            wire_put_message(&cutting.packet, PACKET_FTRACE, &cutting.payload);
            write_packet(&cutting);
        }
        VEC_FREE(cpu->losses.losses);
    }
    VEC_FREE(cutting.cpus);
    VEC_FREE(cutting.packet);
    VEC_FREE(cutting.payload);
    map_free(&cutting.cpu_of_key);
    map_free(&cutting.kept_frames);
    map_free(&cutting.kept_counters);
    map_free(&cutting.kept_stacks);
    VEC_FREE(cutting.interned);
    return is_made;
}

static void write_own_packet(Output *output, uint32_t number, StrView bytes)
{
    Text packet = {0};
    wire_put_bytes(&packet, number, bytes);
    wire_put_message(&output->text, 1, &packet);
    VEC_FREE(packet);
}

bool perfetto_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error)
{
    Uses uses = {0};
    Cutting cutting = {.capture = capture,
                       .file = ((const PieceStream *)capture->streams.items[0].state)->file,
                       .uses = &uses,
                       .claim = NONE};
    VEC_EACH(const Carried, fact, *carried) {
        use_task(&cutting, fact->tid);
        use_task(&cutting, fact->tgid);
    }
    bool is_written = make_pass(cutting, error);
    /* By this it is known for a trace, however little else it holds. */
    write_own_packet(output, PACKET_SYNC_MARKER, str_of(SYNC_MARKER));
    Text facts = {0};
    carried_write(&facts, carried);
    if (facts.count)
        write_own_packet(output, PACKET_CARRIED, (StrView){facts.items, facts.count});
    VEC_FREE(facts);
    cutting.output = output;
    is_written = is_written && make_pass(cutting, error);
    map_free(&uses.used);
    map_free(&uses.entry_of_task);
    VEC_FREE(uses.named_tasks);
    VEC_FREE(uses.descriptor_of_track);
    VEC_FREE(uses.entries);
    return is_written && cut_is_drained(output, error);
}
