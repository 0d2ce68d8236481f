#include "tally.h"

CpuRange *tally_cpu(Facts *facts, uint32_t cpu)
{
    while (facts->cpus.count <= cpu)
        VEC_PUSH(facts->cpus, (CpuRange){.cpu = (uint32_t)facts->cpus.count, .open_loss = NONE});
    return &facts->cpus.items[cpu];
}

static void tally_cpus(Facts *total, const Facts *part)
{
    size_t earlier_losses = total->losses.count;
    VEC_EACH(const Loss, loss, part->losses) {
        const CpuRange *cpu = tally_cpu(total, (uint32_t)loss->cpu);
        VEC_PUSH(total->losses, *loss);
        if (!known(loss->when.begin) && cpu->events)
            VEC_LAST(total->losses).when.begin = cpu->last;
    }
    VEC_EACH(const CpuRange, added, part->cpus) {
        CpuRange *cpu = tally_cpu(total, added->cpu);
        if (added->events) {
            for (size_t i = cpu->open_loss; cpu->open_loss != NONE && i < earlier_losses; i++) {
                Loss *loss = &total->losses.items[i];
                if (loss->cpu == (int32_t)cpu->cpu && !known(loss->when.end))
                    loss->when.end = added->first;
            }
            cpu->open_loss = NONE;
            if (cpu->events == 0)
                cpu->first = cpu->last = added->first;
            cpu->longest_gap = MAX(MAX(cpu->longest_gap, added->longest_gap), added->first - cpu->last);
            cpu->first = MIN(cpu->first, added->first);
            cpu->last = MAX(cpu->last, added->last);
            cpu->events += added->events;
        }
        if (added->open_loss != NONE && cpu->open_loss == NONE)
            cpu->open_loss = (uint32_t)earlier_losses + added->open_loss;
    }
}

void tally_name(Capture *capture, TaskName name)
{
    uint32_t *index = map_slot(&capture->name_index, (uint32_t)name.pid, key_of_address(name.comm));
    if (*index != NONE) {
        TaskName *kept = &capture->thread_names.items[*index].first_seen;
        kept->time = MIN(kept->time, name.time);
        return;
    }
    *index = (uint32_t)capture->thread_names.count;
    uint32_t *first = map_slot(&capture->name_index, (uint32_t)name.pid, 0);
    VEC_PUSH(capture->thread_names, (KnownName){name, *first});
    *first = (uint32_t)capture->thread_names.count - 1;
}

void tally_batch(Capture *capture, uint32_t chunk, const Batch *batch)
{
    const Facts *part = &batch->facts;
    Chunk *indexed = &capture->chunks.items[chunk];
    Buffer *buffer = capture->streams.items[indexed->stream].buffer;
    Facts *total = &buffer->facts;
    indexed->range = part->range;
    indexed->events = part->events;
    indexed->first_page = (uint32_t)capture->page_starts.count;
    Nanos reached = part->range.begin;
    bool in_order = true;
    VEC_EACH(const PageStart, page, batch->page_starts) {
        in_order &= page->after >= reached;
        reached = page->after;
        VEC_PUSH(capture->page_starts, *page);
    }
    indexed->page_count = in_order ? (uint32_t)batch->page_starts.count : 0;
    tally_cpus(total, part);
    if (total->unread.count == 0)
        total->unread.first = total->lines + part->unread.first;
    if (part->cut_line)
        total->cut_line = total->lines + part->cut_line;
    if (total->damage_count == 0) {
        total->damage = part->damage;
        total->damage_offset = part->damage_offset;
    }
    if (!total->unknown_variant)
        total->unknown_variant = part->unknown_variant;
    total->range = range_joined(total->range, part->range);
    total->events += part->events;
    total->lines += part->lines;
    total->unread.count += part->unread.count;
    total->damage_count += part->damage_count;
    total->overwritten += part->overwritten;
    total->has_header |= part->has_header;
    total->has_totals |= part->has_totals;
    total->counts_ticks |= part->counts_ticks;
    total->has_job_events |= part->has_job_events;
    total->has_log_times |= part->has_log_times;
    total->has_untimed_events |= part->has_untimed_events;
    buffer->overview.has_job_events |= part->has_job_events;
    buffer->overview.never_wrapped =
        total->has_totals ? total->overwritten == 0 : buffer->overview.never_wrapped;
    buffer->overview.range = range_joined(buffer->overview.range, part->range);
    VEC_EACH(const TaskName, name, batch->names)
        tally_name(capture, *name);
}

static void add_count(Capture *capture, const char *name, uint64_t count)
{
    if (count == 0)
        return;
    uint32_t *counter = map_slot(&capture->counter_of_name, key_of_address(name), 0);
    if (*counter == NONE) {
        *counter = (uint32_t)capture->counts.count;
        VEC_PUSH(capture->counts, (EventCount){name, 0});
    }
    capture->counts.items[*counter].count += count;
}

void tally_worker(Capture *capture, const Worker *worker)
{
    VEC_EACH(const EventCount, seen, worker->counts)
        add_count(capture, seen->name, seen->count);
    for (size_t i = 0; i < worker->format_counts.count; i++)
        add_count(capture, capture->format_names.items[i], worker->format_counts.items[i]);
}

void tally_forget(Capture *capture)
{
    VEC_EACH(Buffer *, buffer, capture->buffers)
        facts_clear(&(*buffer)->facts);
    capture->indexed = false;
    capture->counts.count = capture->thread_names.count = capture->page_starts.count = 0;
    map_free(&capture->counter_of_name);
    map_free(&capture->name_index);
}

/* A stream is as good as sorted while each chunk overlaps only its neighbours. */
void tally_order(Capture *capture)
{
    VEC_EACH(Stream, stream, capture->streams) {
        Nanos reached = -TIME_LIMIT;
        for (uint32_t i = 1, back = stream->slack ? 2 : 1; i < stream->chunk_count; i++) {
            reached = i >= back
                          ? MAX(reached, capture->chunks.items[stream->first_chunk + i - back].range.end)
                          : reached;
            stream->is_unsorted |= capture->chunks.items[stream->first_chunk + i].range.begin < reached;
        }
    }
}
