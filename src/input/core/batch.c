/* What every decoder needs while it turns a chunk into a batch. */
#include "state.h"

#include "gpugantt/base/sort.h"

CpuRange *batch_add_cpu(Batch *batch, Worker *worker, uint32_t cpu)
{
    VEC_COVER(worker->cpu_spans, cpu);
    VEC_PUSH(batch->facts.cpus, (CpuRange){.cpu = cpu, .open_loss = NONE});
    worker->cpu_spans.items[cpu] = (uint32_t)batch->facts.cpus.count;
    return &VEC_LAST(batch->facts.cpus);
}

void batch_open_loss(Batch *batch, CpuRange *cpu, LossKind kind, int64_t events)
{
    if (cpu->open_loss != NONE) {
        Loss *open = &batch->facts.losses.items[cpu->open_loss];
        open->events = known(open->events) && known(events) ? saturating_add(open->events, events) : UNKNOWN;
        return;
    }
    cpu->open_loss = (uint32_t)batch->facts.losses.count;
    Interval when = {cpu->events ? cpu->last : UNKNOWN, UNKNOWN};
    VEC_PUSH(batch->facts.losses, (Loss){when, kind, (int32_t)cpu->cpu, events});
}

static void add_loss_record(Batch *batch, uint32_t cpu, Nanos time)
{
    batch_keep_record(batch, batch_begin_record(batch, time, cpu, LOSS_EVENT, 0));
}

void batch_close_loss(Batch *batch, CpuRange *cpu, Nanos time)
{
    batch->facts.losses.items[cpu->open_loss].when.end = time;
    cpu->open_loss = NONE;
    if (interval_holds_time(batch->stretch, time))
        add_loss_record(batch, cpu->cpu, time);
}

__attribute__((noinline)) void batch_note_gap(Batch *batch, CpuRange *cpu, Nanos time)
{
    if (cpu->open_loss != NONE)
        batch_close_loss(batch, cpu, time);
    if (cpu->events == 0)
        cpu->first = cpu->last = time;
    cpu->longest_gap = MAX(cpu->longest_gap, llabs(time - cpu->last));
    cpu->first = MIN(cpu->first, time);
    cpu->last = MAX(cpu->last, time);
}

void batch_damage(Batch *batch, uint64_t offset, const char *cause)
{
    if (batch->facts.damage_count++ == 0) {
        batch->facts.damage = cause;
        batch->facts.damage_offset = offset;
    }
}

void batch_add_message(Batch *batch, Record *record, unsigned field, StrView message)
{
    size_t length = MIN(message.length, MAX_MESSAGE_BYTES);
    while (length && (message.start[length - 1] == '\n' || message.start[length - 1] == ' '))
        length--;
    char *copy = (char *)(batch->records.items + batch->records.count + record->words);
    memcpy(copy, message.start, length);
    copy[length] = '\0';
    record->values[field].number = (uint64_t)record->words * 8;
    record->words = (uint16_t)(record->words + length / 8 + 1);
}

void batch_name_thread(Batch *batch, Worker *worker, TaskName name, StrView comm)
{
    if (comm.length == 0)
        return;
    name.comm = worker_name(worker, comm)->text;
    VEC_PUSH(batch->names, name);
}

void batch_list(Batch *batch, Event event)
{
    text_add_char(&batch->listing_text, '\0');
    event.place.ordinal = (uint32_t)batch->facts.events - 1;
    VEC_PUSH(batch->listed, (ListedEvent){event, batch->listing_text.count, batch->listing_text.count});
}

void batch_list_text(Batch *batch)
{
    text_add_char(&batch->listing_text, '\0');
    VEC_LAST(batch->listed).text_at = batch->listing_text.count;
}

static void sort_records(Batch *batch)
{
    KeyedVec order = {0};
    for (size_t at = 0; at < batch->records.count;) {
        const Record *record = (const Record *)(batch->records.items + at);
        VEC_PUSH(order, (Keyed){record->time, (uint32_t)at});
        at += record->words;
    }
    sort_keyed(order.items, order.count);
    uint64_t *sorted = reallocate(NULL, batch->records.capacity, sizeof *sorted);
    uint64_t *next = sorted;
    VEC_EACH(const Keyed, entry, order) {
        const Record *record = (const Record *)(batch->records.items + entry->index);
        memcpy(next, record, record->words * sizeof *next);
        next += record->words;
    }
    free(batch->records.items);
    batch->records.items = sorted;
    VEC_FREE(order);
}

static void reset(Batch *batch)
{
    batch->records.count = batch->names.count = batch->listed.count = batch->listing_text.count = 0;
    batch->latest_record = -TIME_LIMIT;
    batch->unsorted = false;
    facts_clear(&batch->facts);
}

void batch_decode(Batch *batch, Worker *worker, const Chunk *chunk)
{
    const Stream *stream = &worker->capture->streams.items[chunk->stream];
    reset(batch);
    batch->page_starts.count = 0;
    batch->stretch = worker->capture->stretch;
    if (!worker->demand.has_names)
        memset(worker->seen_names, 0, sizeof worker->seen_names);
    stream->container->decode(stream, chunk, worker, batch);

    Interval *span = &batch->facts.range;
    VEC_EACH(const CpuRange, cpu, batch->facts.cpus) {
        worker->cpu_spans.items[cpu->cpu] = 0;
        if (cpu->events)
            *span = range_joined(*span, (Interval){cpu->first, cpu->last});
    }
    VEC_EACH(const CpuRange, cpu, batch->facts.cpus)
        if (cpu->open_loss != NONE && range_has_events(*span) &&
            interval_holds_time(batch->stretch, span->end))
            add_loss_record(batch, cpu->cpu, span->end);
    if (batch->unsorted)
        sort_records(batch);
}

void batch_free(Batch *batch)
{
    VEC_FREE(batch->records);
    facts_free(&batch->facts);
    VEC_FREE(batch->names);
    VEC_FREE(batch->page_starts);
    VEC_FREE(batch->listed);
    VEC_FREE(batch->listing_text);
}
