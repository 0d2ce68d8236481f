/* What a chunk decodes to, and what every decoder needs to make it. */
#ifndef GPUGANTT_INPUT_CORE_BATCH_H
#define GPUGANTT_INPUT_CORE_BATCH_H

#include "worker.h"

typedef struct {
    Event event;
    size_t fields_at, text_at; /* in the batch's listing_text */
} ListedEvent;

/* What a scheduler event called a thread. */
typedef struct {
    Nanos time;
    int32_t pid;
    const char *comm;
} TaskName;

typedef struct {
    Interval stretch; /* the capture's */
    VEC(uint64_t) records;
    Nanos latest_record;
    bool unsorted;
    Facts facts;
    VEC(TaskName) names;
    PageStarts page_starts; /* for a container to add to, in order */
    bool listing; /* describe every event in the worker's demand, instead of decoding the declared ones */
    VEC(ListedEvent) listed;
    Text listing_text;
} Batch;

void batch_decode(Batch *batch, Worker *worker, const Chunk *chunk);
void batch_free(Batch *batch);
CpuRange *batch_add_cpu(Batch *batch, Worker *worker, uint32_t cpu); /* the rare part of batch_cpu() */
void batch_open_loss(Batch *batch, CpuRange *cpu, LossKind kind, int64_t events);
void batch_note_gap(Batch *batch, CpuRange *cpu, Nanos time); /* the rare part of batch_count_event() */
void batch_close_loss(Batch *batch, CpuRange *cpu, Nanos time);
void batch_damage(Batch *batch, uint64_t offset, const char *cause);
void batch_add_message(Batch *batch, Record *record, unsigned field, StrView message);
void batch_name_thread(Batch *batch, Worker *worker, TaskName name, StrView comm);
void batch_list(Batch *batch, Event event); /* its fields are what is then added to listing_text */
void batch_list_text(Batch *batch); /* ends them: what is added next is its text, where that differs */

/* Valid until another CPU is added. */
static inline CpuRange *batch_cpu(Batch *batch, Worker *worker, uint32_t cpu)
{
    uint32_t place = cpu < worker->cpu_spans.count ? worker->cpu_spans.items[cpu] : 0;
    return place ? &batch->facts.cpus.items[place - 1] : batch_add_cpu(batch, worker, cpu);
}

/* Whether the batch has yet to learn this name. `comm` is where it starts, with COMM_BYTES to read. */
static ALWAYS_INLINE bool worker_meets_name(Worker *worker, int32_t pid, const char *comm)
{
    SeenName *seen = &worker->seen_names[(uint32_t)pid % PID_CACHE_SIZE];
    if (pid <= 0 || (seen->pid == pid && memcmp(seen->comm, comm, COMM_BYTES) == 0))
        return false;
    seen->pid = pid;
    memcpy(seen->comm, comm, COMM_BYTES);
    return true;
}

/* Every event goes through this. False for one that lies outside the stretch, and is to be stepped over. */
static ALWAYS_INLINE bool batch_count_event(Batch *batch, CpuRange *cpu, Nanos time)
{
    /* As unsigned, a step back is longer than any gap. */
    if ((uint64_t)time - (uint64_t)cpu->last >= (uint64_t)cpu->longest_gap || cpu->open_loss != NONE)
        batch_note_gap(batch, cpu, time);
    else
        cpu->last = time;
    cpu->events++;
    if (!interval_holds_time(batch->stretch, time))
        return false;
    batch->facts.events++;
    return true;
}

/* Two cache lines. On x86 the builtin only fetches them to be read, unless the build names a CPU. */
static ALWAYS_INLINE void prefetch_to_write(const char *at)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0); prefetchw 64(%0)" : : "r"(at));
#else
    __builtin_prefetch(at, 1);
    __builtin_prefetch(at + 64, 1);
#endif
}

/* Room for a record of the event just counted. It joins the batch only with batch_keep_record(). */
static ALWAYS_INLINE Record *batch_begin_record(Batch *batch, Nanos time, uint32_t cpu, uint32_t event,
                                                size_t fields)
{
    enum { MOST_WORDS = (sizeof(Record) + MAX_FIELDS * sizeof(Value) + MAX_MESSAGE_BYTES + 8) / 8 };
    VEC_RESERVE(batch->records, batch->records.count + MOST_WORDS);
    Record *record = (Record *)(batch->records.items + batch->records.count);
    prefetch_to_write((char *)record + 512); /* the merge, on another core, read it last */
    batch->unsorted |= time < batch->latest_record;
    batch->latest_record = time;
    *record = (Record){.time = time,
                       .ordinal = (uint32_t)batch->facts.events - 1,
                       .words = (uint16_t)(sizeof(Record) / 8 + fields),
                       .cpu = (uint16_t)cpu,
                       .event = (uint8_t)event};
    return record;
}

static inline void batch_keep_record(Batch *batch, const Record *record)
{
    batch->records.count += record->words;
}

static inline size_t spec_field_count(const EventSpec *spec)
{
    size_t count = 0;
    while (count < MAX_FIELDS && spec->fields[count].name)
        count++;
    return count;
}

#endif
