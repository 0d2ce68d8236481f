#include "chain.h"

#include "input/core/state.h"

static const char *const event_names[CHAIN_KIND_COUNT] = {[CHAIN_OF_CPU_CLOCK] = CPU_CLOCK_EVENT,
                                                          [CHAIN_OF_TASK_CLOCK] = TASK_CLOCK_EVENT,
                                                          [CHAIN_OF_CYCLES] = CYCLES_EVENT,
                                                          [CHAIN_OF_SWITCH] = SWITCH_CHAIN_EVENT};

FrameCache *chain_cache(Worker *worker)
{
    if (worker->frames)
        return worker->frames;
    FrameCache *cache = worker->frames = allocate(1, sizeof *cache);
    for (ChainKind kind = NO_CHAIN + 1; kind < CHAIN_KIND_COUNT; kind++) {
        const char *name = intern(worker->strings, event_names[kind], strlen(event_names[kind]));
        cache->events[kind] = capture_event_named(worker->capture, name);
        cache->counters[kind] = worker_counter(worker, name);
    }
    return cache;
}

bool chain_count_sample(Worker *worker, Batch *batch, CpuRange *cpu, ChainKind kind, Nanos time)
{
    const FrameCache *cache = chain_cache(worker);
    if (!batch_count_event(batch, cpu, time))
        return false;
    worker->counts.items[cache->counters[kind]].count++;
    return (batch->listing || worker->demand.records[cache->events[kind]]) &&
           interval_holds_time(worker->demand.when, time);
}

bool chain_of_switch_is_wanted(Worker *worker, const Batch *batch, Nanos time)
{
    return !batch->listing && worker->demand.records[chain_cache(worker)->events[CHAIN_OF_SWITCH]] &&
           interval_holds_time(batch->stretch, time) && interval_holds_time(worker->demand.when, time);
}

static void list_sample(Worker *worker, Batch *batch, const ChainHead *head, const Chain *chain)
{
    const char *name = worker->counts.items[chain_cache(worker)->counters[head->kind]].name;
    batch_list(
        batch,
        (Event){.time = head->time, .cpu = head->cpu, .pid = head->tid, .comm = head->comm, .name = name});
    text_add(&batch->listing_text, "function=");
    text_add(&batch->listing_text, chain->count ? chain->labels[0] : UNKNOWN_FUNCTION);
}

void chain_keep(Worker *worker, Batch *batch, const ChainHead *head, const Chain *chain)
{
    if (batch->listing) {
        list_sample(worker, batch, head, chain);
        return;
    }
    VEC_RESERVE(batch->records, batch->records.count + sizeof(Record) / sizeof(Value) + chain->count);
    Record *record = batch_begin_record(batch, head->time, (uint32_t)MAX(head->cpu, 0),
                                        chain_cache(worker)->events[head->kind], chain->count);
    record->pid = head->tid;
    record->tgid = MAX(head->tgid, 0);
    record->comm = head->comm;
    record->no_cpu = head->cpu < 0;
    for (size_t i = 0; i < chain->count; i++)
        record->values[i].name = chain->labels[i];
    batch_keep_record(batch, record);
}
