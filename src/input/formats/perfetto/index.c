/* Frames the file's packets, and finds its footing again after damage. */
#include "cut.h"

#include <inttypes.h>
#include <stdio.h>

enum { PACKET_TAG = 1 << 3 | WIRE_BYTES, LONGEST_FRAMING = 1 + LONGEST_VARINT };
enum { WINDOW_BYTES = 256 << 10, MOST_PACKET_BYTES = 256 << 20 };

NameId scan_name(Scan *scan, StrView text)
{
    PerfettoIndex *index = scan->index;
    const char *name = intern(index->strings, text.start, MIN(text.length, MAX_MESSAGE_BYTES));
    uint32_t *id = map_slot(&scan->name_ids, key_of_address(name), 0);
    if (*id == NONE) {
        *id = (NameId)index->names.count;
        VEC_PUSH(index->names, name);
        scan_allows(scan, index->names.count, MOST_INTERNED, "different names");
    }
    return *id;
}

NameId scan_numbered_name(Scan *scan, const char *noun, uint64_t number)
{
    Label name;
    snprintf(name.text, sizeof name.text, "%s %" PRIu64, noun, number);
    return scan_name(scan, str_of(name.text));
}

void scan_note(Scan *scan, NoteKind kind, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    VEC_PUSH(scan->index->notes, (Note){kind, intern(scan->index->strings, text_string(&text), text.count)});
    VEC_FREE(text);
}

bool scan_allows(Scan *scan, size_t count, size_t most, const char *what)
{
    if (count > most && !scan->is_refused) {
        error_set(scan->error, "%s: offset %" PRIu64 ": has over %s %s", scan->source->name, scan->offset,
                  count_label(most).text, what);
        scan->is_refused = true;
    }
    return count <= most;
}

uint64_t scan_keep(Scan *scan, const void *bytes, size_t size)
{
    Spool *scratch = &scan->scratch;
    if (scan->cutting)
        return 0;
    if (!scan->has_scratch)
        *scratch =
            spool_open(scan->source->name, expansion_limit(scan->source->size), scan->options, scan->error);
    scan->has_scratch = true;
    uint64_t offset = scratch->result.size + scratch->pending.count;
    if (!scan->is_refused)
        text_append(&scratch->pending, bytes, size);
    scan->is_refused |= !spool_drain(scratch);
    return offset;
}

void list_add_piece(PieceList *list, Piece piece)
{
    piece.position = list->pieces.count ? VEC_LAST(list->pieces).position + VEC_LAST(list->pieces).size : 0;
    VEC_PUSH(list->pieces, piece);
}

/* The lengths of a packet's tag and length together, and of what follows them. False when it is no packet. */
static bool read_framing(const char *start, size_t *framing, uint64_t *length)
{
    Wire wire = wire_of((StrView){start + 1, LONGEST_VARINT});
    *length = wire_varint(&wire);
    *framing = (size_t)((const char *)wire.at - start);
    return *start == PACKET_TAG && !wire.is_damaged && *length <= MOST_PACKET_BYTES;
}

static bool is_message(StrView bytes)
{
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);)
        continue;
    return !wire.is_damaged;
}

/* Text may start with a line feed too, but has no small bytes, and soon fails to frame. */
bool starts_with_packets(StrView head)
{
    enum { ENOUGH_PACKETS = 2, BINARY_WITHIN = 1024 };
    bool is_binary = false;
    for (size_t i = 0; i < MIN(head.length, BINARY_WITHIN); i++)
        is_binary |= (uint8_t)head.start[i] < '\t';
    if (*head.start == PACKET_TAG && memmem(head.start, head.length, SYNC_MARKER, sizeof SYNC_MARKER - 1))
        return true;
    size_t at = 0;
    for (int packets = 0; is_binary && packets < ENOUGH_PACKETS && at < head.length;) {
        size_t framing;
        uint64_t length;
        if (!read_framing(head.start + at, &framing, &length))
            return false;
        at += framing;
        if (at + length > head.length)
            return packets > 0 || (framing > 2 && at < head.length && (head.start[at] & 5) == 0);
        if (!is_message((StrView){head.start + at, (size_t)length}))
            return false;
        at += (size_t)length;
        packets += length > 0;
    }
    return is_binary;
}

typedef struct {
    const Source *source;
    Bytes room;
    StrView bytes;
    uint64_t offset;
} Window;

/* What the file has from `offset` on: `length` bytes or more, unless it ends first. */
static StrView window_at(Window *window, uint64_t offset, size_t length)
{
    length = (size_t)MIN(length, window->source->size - offset);
    if (!window->bytes.start || offset < window->offset ||
        offset + length > window->offset + window->bytes.length) {
        window->bytes = read_padded(window->source, offset, MAX(length, WINDOW_BYTES), &window->room);
        window->offset = offset;
    }
    size_t skipped = (size_t)(offset - window->offset);
    return (StrView){window->bytes.start + skipped, window->bytes.length - skipped};
}

/* Where the packet after the next marker starts; the file's size when there is none. */
static uint64_t find_footing(Window *window, uint64_t offset)
{
    enum { MARKER_BYTES = sizeof SYNC_MARKER - 1, TRAILER_BYTES = 64, AHEAD = MARKER_BYTES + TRAILER_BYTES };
    for (StrView rest; (rest = window_at(window, offset, (size_t)2 * AHEAD)).length > MARKER_BYTES;) {
        const char *marker = memmem(rest.start, rest.length, SYNC_MARKER, MARKER_BYTES);
        if (!marker) {
            offset += rest.length - MARKER_BYTES;
            continue;
        }
        offset += (size_t)(marker - rest.start) + MARKER_BYTES;
        rest = window_at(window, offset, AHEAD);
        /* Its packet may go on with the writer's ids. */
        Wire wire = wire_of((StrView){rest.start, MIN(rest.length, TRAILER_BYTES)});
        for (WireField field; wire.at < wire.end && *wire.at != PACKET_TAG;)
            wire_next(&wire, &field);
        if (wire.at < wire.end)
            return offset + (size_t)((const char *)wire.at - rest.start);
    }
    return window->source->size;
}

static void read_packets(Scan *scan)
{
    const Source *source = scan->source;
    Window window = {.source = source};
    uint64_t reported = 0;
    while (scan->offset < source->size && !scan->is_refused) {
        size_t framing;
        uint64_t length;
        bool is_framed =
            read_framing(window_at(&window, scan->offset, LONGEST_FRAMING).start, &framing, &length);
        bool fits = is_framed && framing + length <= source->size - scan->offset;
        StrView packet = fits ? window_at(&window, scan->offset, framing + (size_t)length) : (StrView){"", 0};
        if (fits && packet.length >= framing + length) {
            scan_packet(scan, (StrView){packet.start + framing, (size_t)length}, scan->offset + framing);
            scan->offset += framing + length;
        } else {
            uint64_t footing = find_footing(&window, scan->offset + 1);
            scan->index->ends_early = footing == source->size;
            if (scan->index->ends_early)
                scan_note(scan, NOTE_WARNING, "offset %" PRIu64 ": the file is %s; read up to that point",
                          scan->offset, is_framed ? "truncated" : "damaged");
            else
                scan_damage(scan);
            scan->offset = footing;
        }
        if (window.offset != reported && !scan->is_refused)
            scan->is_refused = !report_progress(scan->options, scan->cutting ? "cutting" : "indexing",
                                                scan->offset, source->size, scan->error);
        reported = window.offset;
    }
    VEC_FREE(window.room);
}

static void note_count(Scan *scan, uint64_t count, const char *noun, const char *fate)
{
    if (count)
        scan_note(scan, NOTE_WARNING, "%s %s%s %s", count_label(count).text, noun, plural(count), fate);
}

static void note_faults(Scan *scan)
{
    if (scan->damages)
        scan_note(scan, NOTE_WARNING, "offset %" PRIu64 ": a packet is damaged; skipped %s damaged part%s",
                  scan->first_damage, count_label(scan->damages).text, plural(scan->damages));
    if (scan->dropped_runs)
        scan_note(scan, NOTE_WARNING,
                  "Perfetto's buffer lost packets in %s place%s; record with a larger size_kb",
                  count_label(scan->dropped_runs).text, plural(scan->dropped_runs));
    note_count(scan, scan->stateless_packets, "packet", "could not be read: incremental state was lost");
    note_count(scan, scan->untimed_events, "event",
               "could not be read: no timestamp that converts to the trace clock");
    note_count(scan, scan->foreign_packets, "packet", "from other machines could not be read");
    if (scan->wide_tids.count)
        scan_note(scan, NOTE_INFO,
                  "threads whose ids need over 31 bits are numbered from %d; their events keep the real tid",
                  FIRST_WIDE_TID);
}

static void scan_free(Scan *scan)
{
    VEC_EACH(Sequence, sequence, scan->sequences)
        map_free(&sequence->interned);
    Map *maps[] = {&scan->name_ids,        &scan->sequence_of_id,
                   &scan->list_of_cpu,     &scan->track_of_uuid,
                   &scan->counter_of_id,   &scan->frame_of_cookie,
                   &scan->expected_frames, &scan->specifications,
                   &scan->claim_of_ids,    &scan->ids,
                   &scan->missing_of_id,   &scan->listed_gpus,
                   &scan->wide_tids,       &scan->sampling.files,
                   &scan->sampling.frames, &scan->sampling.stacks};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    VEC_FREE(scan->sequences);
    VEC_FREE(scan->claims);
    VEC_FREE(scan->tracks);
    VEC_FREE(scan->missing_ids);
    VEC_FREE(scan->gpu_ids);
    VEC_FREE(scan->counters);
    VEC_FREE(scan->gpu_of_set);
    VEC_FREE(scan->frames);
    VEC_FREE(scan->free_frames);
    VEC_FREE(scan->sampling.numbers);
    VEC_FREE(scan->run);
    VEC_FREE(scan->run_sizes);
    unpacker_free(&scan->unpacker);
}

static Scan scan_begin(const Source *source, const CaptureOptions *options, Error *error)
{
    PerfettoIndex *index = allocate(1, sizeof *index);
    atomic_init(&index->users, 1);
    index->strings = pool_new();
    index->scratch.fd = -1;
    index->format = "Perfetto";
    Scan scan = {.index = index, .source = source, .options = options, .error = error, .usual_clock = NONE};
    scan_name(&scan, str_of(""));
    return scan;
}

bool scan_for_cut(const Source *source, const CaptureOptions *options, Cutting *cutting, Error *error)
{
    Scan scan = scan_begin(source, options, error);
    scan.cutting = cutting;
    read_packets(&scan);
    if (!cutting->output) {
        scan_finish_stages(&scan);
        forget_unresolved_ids(&scan);
        scan_settle_claims(&scan);
        settle_task_uses(&scan);
    }
    scan_free(&scan);
    index_release(scan.index);
    return !scan.is_refused;
}

PerfettoIndex *index_build(const Source *source, const CaptureOptions *options, Error *error)
{
    Scan scan = scan_begin(source, options, error);
    PerfettoIndex *index = scan.index;
    read_packets(&scan);
    scan_finish_frames(&scan);
    scan_finish_samples(&scan);
    scan_finish_tracks(&scan);
    scan_finish_stages(&scan);
    scan_settle_claims(&scan);
    clocks_settle(&index->clocks, index->writers.count > 0, scan.usual_clock);
    index->clock = clocks_target_name(&index->clocks);
    scan_finish_ftrace(&scan);
    scan_finish_runs(&scan);
    scan_finish_unread(&scan);
    note_faults(&scan);
    if (scan.has_scratch) {
        scan.scratch.failed |= scan.is_refused;
        scan.is_refused = !spool_close(&scan.scratch);
        index->scratch = (Source){scan.scratch.result.fd, scan.scratch.result.size, "", NULL};
    }
    scan_free(&scan);
    if (scan.is_refused)
        index_release(index);
    return scan.is_refused ? NULL : index;
}

void index_release(PerfettoIndex *index)
{
    if (atomic_fetch_sub(&index->users, 1) > 1)
        return;
    VEC_EACH(PieceList, list, index->lists)
        VEC_FREE(list->pieces);
    VEC_EACH(FtraceWriter, writer, index->writers) {
        VEC_FREE(writer->first_counts);
        VEC_FREE(writer->last_counts);
    }
    clocks_free(&index->clocks);
    VEC_FREE(index->names);
    VEC_FREE(index->lists);
    VEC_FREE(index->writers);
    VEC_FREE(index->described);
    VEC_FREE(index->sampled_files);
    VEC_FREE(index->sampled_frames);
    VEC_FREE(index->sampled_stacks);
    VEC_FREE(index->tasks);
    VEC_FREE(index->notes);
    VEC_FREE(index->carried);
    map_free(&index->described_of_number);
    map_free(&index->symbols);
    map_free(&index->task_of_tid);
    source_close(&index->scratch);
    pool_free(index->strings);
    free(index);
}
