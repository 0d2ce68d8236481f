/*
 * Entries can only be given their times and tracks once the whole file is read. They wait in runs of a few
 * megabytes, all but the last on disk. Each run is then sorted and becomes a stream, and the merge does the
 * rest.
 */
#include "cut.h"

enum { RUN_WORDS = 1 << 19, PIECE_WORDS = 1 << 12 };

static void set_run_aside(Scan *scan)
{
    Spool *runs = &scan->earlier_runs;
    if (scan->run_sizes.count == 0)
        *runs =
            spool_open(scan->source->name, expansion_limit(scan->source->size), scan->options, scan->error);
    text_append(&runs->pending, (const char *)scan->run.items, scan->run.count * sizeof *scan->run.items);
    scan->is_refused |= !spool_drain(runs);
    VEC_PUSH(scan->run_sizes, (int64_t)scan->run.count);
    scan->run.count = 0;
}

static void add_entry(Scan *scan, const Packet *packet, Entry entry, const uint64_t *values)
{
    if (scan->run.count >= RUN_WORDS)
        set_run_aside(scan);
    entry.time = packet->time;
    entry.clock = packet->clock;
    VEC_RESERVE(scan->run, scan->run.count + entry_words(&entry));
    memcpy(scan->run.items + scan->run.count, &entry, sizeof entry);
    scan->run.count += ENTRY_HEADER_WORDS;
    for (unsigned left = entry.present; left; left &= left - 1)
        scan->run.items[scan->run.count++] = values[__builtin_ctz(left)];
}

/* It stands at the writer's first event after the loss, and reaches back to its last before. */
static void add_loss(Scan *scan, const Packet *packet)
{
    const Sequence *sequence = packet->sequence;
    const Track *track = scan_find_track(scan, sequence->default_track);
    bool has_gap = sequence->last_clock == packet->clock && sequence->last_time < packet->time;
    add_entry(
        scan, packet,
        (Entry){.claim = track && track->claim != NONE ? track->claim : scan_claim(scan, NO_PID, NO_PID),
                .kind = ENTRY_PACKETS_LOST,
                .present = 0x7},
        (const uint64_t[]){has_gap ? (uint64_t)(packet->time - sequence->last_time) : 0, sequence->has_stages,
                           sequence->has_task_states});
}

void scan_add_entry(Scan *scan, const Packet *packet, Entry entry, const uint64_t *values)
{
    Sequence *sequence = packet->sequence;
    scan->untimed_events += !known(packet->time);
    if (scan->cutting && entry.kind <= ENTRY_PACKETS_LOST)
        scan->cutting->claim = entry.claim;
    if (!known(packet->time) || scan->is_refused || scan->cutting)
        return;
    if (scan->run.count == 0 && scan->run_sizes.count == 0)
        scan->usual_clock = packet->clock;
    if (sequence) {
        if (sequence->owes_loss && known(sequence->last_time))
            add_loss(scan, packet);
        sequence->owes_loss = false;
        sequence->last_time = packet->time;
        sequence->last_clock = packet->clock;
    }
    add_entry(scan, packet, entry, values);
}

static void resolve_entry(Scan *scan, Entry *entry)
{
    entry->time = clock_convert(&scan->index->clocks, entry->clock, entry->time);
    if (entry->kind == ENTRY_TASK_STATE)
        resolve_task_state(scan, entry);
    if (entry->kind > ENTRY_PACKETS_LOST)
        return;
    const Claim *claim = &scan->claims.items[entry->claim];
    entry->tid = claim->host_tid;
    entry->tgid = claim->host_pid;
    if (entry->kind <= ENTRY_TRACK_COUNTER)
        resolve_track(scan, entry, claim->writer);
    else if (entry->kind != ENTRY_PACKETS_LOST && entry->tid == NO_PID)
        entry->tid = entry->tgid;
    if (entry->kind == ENTRY_RENDER_STAGE)
        resolve_stage(scan, entry);
}

static void sort_run(Scan *scan, Words *run, KeyedVec *order)
{
    order->count = 0;
    for (size_t at = 0; at < run->count;) {
        Entry *entry = (Entry *)(run->items + at);
        resolve_entry(scan, entry);
        if (known(entry->time))
            VEC_PUSH(*order, (Keyed){entry->time, (uint32_t)at});
        scan->untimed_events += !known(entry->time);
        at += entry_words(entry);
    }
    sort_keyed(order->items, order->count);
}

static void add_stream(Scan *scan, Words *run, KeyedVec *order)
{
    PieceList list = {.writer = NONE};
    sort_run(scan, run, order);
    VEC_EACH(const Keyed, next, *order) {
        const Entry *entry = (const Entry *)(run->items + next->index);
        size_t size = entry_words(entry) * sizeof *run->items;
        uint64_t offset = scan_keep(scan, entry, size);
        if (list.pieces.count == 0 || VEC_LAST(list.pieces).size >= PIECE_WORDS * sizeof *run->items)
            list_add_piece(&list, (Piece){.offset = offset, .time = entry->time, .in_scratch = true});
        VEC_LAST(list.pieces).size += (uint32_t)size;
    }
    if (list.pieces.count)
        VEC_PUSH(scan->index->lists, list);
}

void scan_finish_runs(Scan *scan)
{
    KeyedVec order = {0};
    Words run = {0};
    Source *earlier = &scan->earlier_runs.result;
    scan->earlier_runs.failed |= scan->is_refused;
    bool has_earlier = scan->run_sizes.count && spool_close(&scan->earlier_runs);
    scan->is_refused |= scan->run_sizes.count && !has_earlier;
    uint64_t offset = 0;
    for (size_t i = 0; i < scan->run_sizes.count && !scan->is_refused; i++) {
        run.count = (size_t)scan->run_sizes.items[i];
        VEC_RESERVE(run, run.count);
        size_t size = run.count * sizeof *run.items;
        if (source_read(earlier, offset, run.items, size) == size) {
            add_stream(scan, &run, &order);
        } else {
            error_set(scan->error, "%s: cannot read its temporary copy", scan->source->name);
            scan->is_refused = true;
        }
        offset += size;
    }
    if (has_earlier)
        source_close(earlier);
    if (!scan->is_refused)
        add_stream(scan, &scan->run, &order);
    VEC_FREE(run);
    VEC_FREE(order);
}
