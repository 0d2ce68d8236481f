#include "buffers.h"

/* Of a total: these samples were not lost, but turned away by the user's filter. */
enum { MISC_FILTERED = 1 << 15 };

CpuBuffer *buffers_add(CpuBuffers *buffers, uint32_t cpu)
{
    VEC_COVER(buffers->of_cpu, cpu);
    buffers->of_cpu.items[cpu] = (CpuBuffer){.exists = true, .range = NO_TIME, .piece = NONE};
    return &buffers->of_cpu.items[cpu];
}

/* u64 count | count x (u64 id | u64 buffer | u64 cpu | u64 tid) */
void buffers_take_id_index(CpuBuffers *buffers, PerfRecord record, bool big_endian)
{
    enum { ENTRY_BYTES = 4 * WORD, CPU_AT = 2 * WORD, FIRST_AT = 2 * WORD };
    uint64_t count = record_number(record, WORD, WORD, big_endian);
    for (size_t at = FIRST_AT; count > 0 && at + ENTRY_BYTES <= record.size; count--, at += ENTRY_BYTES) {
        uint64_t cpu = record_number(record, at + CPU_AT, WORD, big_endian);
        buffers->follow_threads |= cpu == UINT64_MAX;
        if (cpu >= MAX_CPUS)
            continue;
        buffer_of(buffers, (uint32_t)cpu);
        map_put(&buffers->cpu_of_id, record_number(record, at, WORD, big_endian), 0, (uint32_t)cpu);
    }
}

static int64_t count_at(PerfRecord record, size_t at, bool big_endian)
{
    uint64_t count = record_number(record, at, WORD, big_endian);
    return (int64_t)MIN(count, (uint64_t)INT64_MAX);
}

static Nanos last_time(const CpuBuffer *buffer)
{
    return range_has_events(buffer->range) ? buffer->range.end : -TIME_LIMIT;
}

static void add_missed(CpuBuffer *buffer, int64_t events, Nanos since)
{
    buffer->missed_since = buffer->missed ? MIN(buffer->missed_since, since) : since;
    buffer->missed = known(buffer->missed) && events > 0 ? saturating_add(buffer->missed, events) : UNKNOWN;
}

/* u64 id | u64 count. The kernel writes it once the buffer has room again. */
void buffers_take_loss(CpuBuffers *buffers, const Attributes *attributes, PerfRecord record)
{
    enum { BODY_BYTES = 2 * WORD, COUNT_AT = 2 * WORD };
    Sample trailer = trailer_of(attributes, record, BODY_BYTES);
    uint32_t cpu = map_get(&buffers->cpu_of_id, record_number(record, WORD, WORD, attributes->big_endian), 0);
    CpuBuffer *buffer = buffer_of(buffers, cpu == NONE ? MIN(trailer.cpu, MAX_CPUS - 1) : cpu);
    Nanos since = last_time(buffer);
    if (buffers->follow_threads) {
        uint32_t slot = map_get(&buffers->thread_slots, (uint32_t)trailer.tid, 0);
        since = slot == NONE ? -TIME_LIMIT : buffers->thread_times.items[slot];
    }
    int64_t events = count_at(record, COUNT_AT, attributes->big_endian);
    buffer->reported = saturating_add(buffer->reported, events);
    add_missed(buffer, events, since);
}

/* u64 count. Only these show what a buffer lost at the very end, with no room left to say so. */
void buffers_take_total(CpuBuffers *buffers, const Attributes *attributes, PerfRecord record)
{
    bool is_kernels = trailer_of(attributes, record, WORD).time != 0; /* of a hardware counter's own buffer */
    if (is_kernels || record.misc & MISC_FILTERED)
        return;
    uint32_t cpu = map_get(&buffers->cpu_of_id, trailer_id(attributes, record), 0);
    int64_t events = count_at(record, WORD, attributes->big_endian);
    int64_t *total = cpu == NONE ? &buffers->counted_anywhere : &buffer_of(buffers, cpu)->counted;
    *total = saturating_add(*total, events);
}

void buffers_follow_thread(CpuBuffers *buffers, const Sample *sample)
{
    uint32_t *slot = map_slot(&buffers->thread_slots, (uint32_t)sample->tid, 0);
    *slot = MIN(*slot, (uint32_t)buffers->thread_times.count);
    VEC_COVER(buffers->thread_times, *slot);
    buffers->thread_times.items[*slot] = sample->time;
}

void buffers_end_loss(CpuBuffers *buffers, uint32_t cpu, Nanos time)
{
    CpuBuffer *buffer = &buffers->of_cpu.items[cpu];
    bool is_damage = buffer->damages != buffers->damages;
    if (is_damage)
        add_missed(buffer, UNKNOWN, last_time(buffer));
    LossKind kind = is_damage ? LOSS_DAMAGE : LOSS_DROPPED;
    Interval when = {MIN(buffer->missed_since, time), MAX(buffer->missed_since + 1, time)};
    VEC_PUSH(buffers->losses, (Loss){when, kind, (int32_t)cpu, buffer->missed});
    buffer->missed = 0;
    buffer->damages = buffers->damages;
}

/* With --overwrite a buffer keeps its latest samples. Nothing says which buffers wrapped, but those are the
 * fullest. */
static void add_late_starts(CpuBuffers *buffers, Interval span)
{
    uint64_t fullest = 0;
    VEC_EACH(const CpuBuffer, buffer, buffers->of_cpu)
        fullest = MAX(fullest, buffer->bytes);
    for (uint32_t cpu = 0; cpu < buffers->of_cpu.count; cpu++) {
        const CpuBuffer *buffer = &buffers->of_cpu.items[cpu];
        if (buffer->bytes > fullest / 2 && buffer->range.begin > span.begin)
            VEC_PUSH(buffers->losses,
                     (Loss){{span.begin, buffer->range.begin}, LOSS_LATE_START, (int32_t)cpu, UNKNOWN});
    }
}

/* Totals that name no CPU go to the one that fell silent first, so that all which they may stand for is
 * covered. */
static void add_unreported(CpuBuffers *buffers)
{
    int64_t spare = buffers->counted_anywhere;
    CpuBuffer *quietest = NULL;
    VEC_EACH(CpuBuffer, buffer, buffers->of_cpu) {
        if (buffer->counted > buffer->reported)
            add_missed(buffer, buffer->counted - buffer->reported, last_time(buffer));
        spare -= MIN(spare, buffer->reported);
        if (buffer->bytes && (!quietest || buffer->range.end < quietest->range.end))
            quietest = buffer;
    }
    if (spare > 0 && quietest)
        add_missed(quietest, spare, last_time(quietest));
}

Losses buffers_finish(CpuBuffers *buffers, const Attributes *attributes, Interval span)
{
    add_unreported(buffers);
    if (attributes->is_backward)
        add_late_starts(buffers, span);
    for (uint32_t cpu = 0; cpu < buffers->of_cpu.count; cpu++)
        if (buffers->of_cpu.items[cpu].exists && buffer_is_in_loss(buffers, &buffers->of_cpu.items[cpu]))
            buffers_end_loss(buffers, cpu, span.end);
    Losses losses = buffers->losses;
    losses.count = range_has_events(span) ? losses.count : 0;
    VEC_EACH(Loss, loss, losses)
        loss->when = interval_overlap(loss->when, span);
    VEC_FREE(buffers->of_cpu);
    VEC_FREE(buffers->thread_times);
    map_free(&buffers->cpu_of_id);
    map_free(&buffers->thread_slots);
    return losses;
}
