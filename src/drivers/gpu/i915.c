/*
 * i915 requests, known by their fence's context and seqno.
 *
 * A stock kernel shows only the enqueue and some bound on the end: latency. With the low-level tracepoints,
 * _in and _out show when a request sat in one of the engine's two ports, and i915_ports.c says when it ran.
 * Under GuC there is no _out, and again only latency.
 */
#include "gpugantt/link/driver.h"
#include "i915_ports.h"

#include "gpugantt/base/sort.h"

enum { DEVICE, CLASS, INSTANCE, OLD_RING, CONTEXT, SEQNO, GLOBAL, PRIORITY, PORT };
enum { COMPLETED = PRIORITY, REACHED = CONTEXT };

typedef struct {
    KeyedVec interrupts; /* up to Linux 5.0: the global seqno reached -> place in interrupt_times */
    bool reports_out;
} Engine;

typedef struct {
    Map requests;  /* (context, seqno) -> job, until it is retired */
    Map by_global; /* (block, global seqno) -> job */
    PortHistory ports;
    VEC(Engine) engines; /* by block */
    Int64Vec interrupt_times;
} I915;

static uint32_t block_of(Linker *linker, I915 *i915, const Record *record)
{
    static const char *const classes[] = {"rcs", "bcs", "vcs", "vecs", "ccs"};
    static const uint8_t old_rings[][2] = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {3, 0}};
    unsigned device = record_u32(record, DEVICE);
    unsigned engine_class = record_u32(record, CLASS) & 0xffff;
    unsigned instance = record_u32(record, INSTANCE) & 0xffff;
    if (!record_has(record, CLASS)) {
        uint32_t ring = record_u32(record, OLD_RING);
        engine_class = ring < COUNT_OF(old_rings) ? old_rings[ring][0] : COUNT_OF(classes);
        instance = ring < COUNT_OF(old_rings) ? old_rings[ring][1] : ring & 0xffff;
    }
    uint64_t key = key_of_pair(device, engine_class << 16 | instance);
    const char *name = engine_class < COUNT_OF(classes) ? classes[engine_class] : "engine";
    uint32_t block = engine_class == 0xffff ? link_block(linker, key, "virtual")
                     : device               ? link_block(linker, key, "%s%u card%u", name, instance, device)
                                            : link_block(linker, key, "%s%u", name, instance);
    VEC_COVER(i915->engines, block);
    return block;
}

static uint32_t find_request(const I915 *i915, const Record *record)
{
    return map_get(&i915->requests, record_u64(record, CONTEXT), record_u32(record, SEQNO));
}

static uint32_t new_request(Linker *linker, I915 *i915, const Record *record)
{
    uint32_t job = link_new_job(linker, JOB_LATENCY);
    link_job(linker, job)->block = block_of(linker, i915, record);
    link_job(linker, job)->context =
        trace_context(linker->trace, FENCE_CONTEXT_SCOPE, record_u64(record, CONTEXT));
    link_set_id(linker, job, record_u32(record, SEQNO));
    link_bind_fence(linker, job, record_u64(record, CONTEXT), record_u32(record, SEQNO));
    map_put(&i915->requests, record_u64(record, CONTEXT), record_u32(record, SEQNO), job);
    return job;
}

static void on_add(Linker *linker, void *state, const Record *record)
{
    uint32_t job = find_request(state, record);
    link_enqueued(linker, job != NONE && !known(link_job(linker, job)->enqueue)
                              ? job
                              : new_request(linker, state, record));
}

/* i915's "submit" is when a request's dependencies are met. It is not yet in the hardware. */
static void on_ready(Linker *linker, void *state, const Record *record)
{
    uint32_t job = find_request(state, record);
    if (job == NONE)
        return;
    link_touch(linker, job);
    trace_set_ready(linker->trace, job, record->time);
}

static void on_in(Linker *linker, void *state, const Record *record)
{
    I915 *i915 = state;
    uint32_t job = find_request(i915, record);
    if (job == NONE)
        job = new_request(linker, i915, record);
    Job *entry = link_job(linker, job);
    entry->block = block_of(linker, i915, record);
    /* i915's higher number is the more urgent. */
    if (record_has(record, PRIORITY) && record_i32(record, PRIORITY) != INT32_MIN)
        trace_set_priority(linker->trace, job, -record_i32(record, PRIORITY));
    if (record_u32(record, GLOBAL))
        map_put(&i915->by_global, entry->block, record_u32(record, GLOBAL), job);
    link_submitted(linker, job);
    linker->wants_lone_signals = true;
    i915->ports.reloads = !record_has(record, GLOBAL);
    VEC_PUSH(i915->ports.events, (PortEvent){record->time, job, entry->block,
                                             record_u32(record, PORT) ? PORT_IN_SECOND : PORT_IN_FIRST});
}

static void on_out(Linker *linker, void *state, const Record *record)
{
    I915 *i915 = state;
    uint32_t job = find_request(i915, record);
    uint32_t block = block_of(linker, i915, record);
    bool completed = !record_has(record, COMPLETED) || record_u32(record, COMPLETED);
    i915->engines.items[block].reports_out = true;
    if (job != NONE && completed)
        link_ended(linker, job, record->time);
    else if (job != NONE)
        link_touch(linker, job);
    if (!completed || job == NONE)
        VEC_PUSH(i915->ports.events, (PortEvent){record->time, job, block, completed ? PORT_DONE : PORT_OUT});
}

static void on_interrupt(Linker *linker, void *state, const Record *record)
{
    I915 *i915 = state;
    uint32_t block = block_of(linker, i915, record);
    uint32_t reached = record_u32(record, REACHED);
    KeyedVec *interrupts = &i915->engines.items[block].interrupts;
    int64_t unwrapped = interrupts->count ? unwrap(VEC_LAST(*interrupts).key, reached, 32) : reached;
    if (interrupts->count == 0 || unwrapped > VEC_LAST(*interrupts).key) {
        VEC_PUSH(*interrupts, (Keyed){unwrapped, (uint32_t)i915->interrupt_times.count});
        VEC_PUSH(i915->interrupt_times, record->time);
    }
    uint32_t job = map_take(&i915->by_global, block, reached);
    if (job != NONE)
        link_ended(linker, job, record->time);
}

/* Retiring is lazy. On old kernels it at least tells which earlier interrupt was this request's. */
static void on_retire(Linker *linker, void *state, const Record *record)
{
    I915 *i915 = state;
    uint32_t job = map_take(&i915->requests, record_u64(record, CONTEXT), record_u32(record, SEQNO));
    if (job == NONE)
        return;
    map_take(&linker->fence_jobs, record_u32(record, CONTEXT), record_u32(record, SEQNO));
    uint32_t block = block_of(linker, i915, record);
    Job *entry = link_job(linker, job);
    if (!known(entry->submit))
        entry->block = block;
    Nanos end = record->time;
    bool exact = known(entry->end);
    const KeyedVec *interrupts = &i915->engines.items[block].interrupts;
    if (!exact && record_u32(record, GLOBAL) && interrupts->count) {
        int64_t global = unwrap(VEC_LAST(*interrupts).key, record_u32(record, GLOBAL), 32);
        size_t at = VEC_COUNT_BELOW(*interrupts, global);
        if (at < interrupts->count &&
            i915->interrupt_times.items[interrupts->items[at].index] >= job_life(entry).end) {
            end = i915->interrupt_times.items[interrupts->items[at].index];
            exact = interrupts->items[at].key == global;
        }
    }
    entry->flags |= exact ? 0 : JOB_LATE_END;
    link_ended(linker, job, end);
}

static void on_wait_begin(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_wait_for(linker, FENCE_DMA, record_u64(record, CONTEXT), record_u32(record, SEQNO));
}

static void on_loss(Linker *linker, void *state)
{
    I915 *i915 = state;
    if (i915->ports.events.count && VEC_LAST(i915->ports.events).change != PORT_LOSS)
        VEC_PUSH(i915->ports.events, (PortEvent){linker->record->time, NONE, NONE, PORT_LOSS});
}

static void finish(Linker *linker, void *state)
{
    I915 *i915 = state;
    bool *has_ports = allocate(linker->trace->blocks.count, sizeof *has_ports);
    for (uint32_t i = 0; i < i915->engines.count; i++)
        has_ports[i] = link_verdict(linker, i915->engines.items[i].reports_out ? 1 : UNKNOWN, "i915/%s/ports",
                                    block_name(linker->trace, i)) == 1;
    i915_replay_ports(linker, &i915->ports, has_ports);
    /* Without signals a request is only known to have ended once it is retired, which may take seconds. */
    uint8_t source = trace_source(linker->trace, linker->driver->name);
    for (uint32_t i = 0; !linker->saw_signal && i < linker->trace->jobs.count; i++) {
        const Job *job = link_job(linker, i);
        if (job->source == source && !known(job->end) && !has_ports[job->block])
            link_never_ends(linker, i);
    }
    free(has_ports);
}

static void release(void *state)
{
    I915 *i915 = state;
    VEC_EACH(Engine, engine, i915->engines)
        VEC_FREE(engine->interrupts);
    VEC_FREE(i915->engines);
    VEC_FREE(i915->ports.events);
    VEC_FREE(i915->interrupt_times);
    map_free(&i915->requests);
    map_free(&i915->by_global);
}

#define ENGINE_FIELDS                                                                                        \
    [DEVICE] = {.name = "dev"}, [CLASS] = {.name = "class", .spellings = "engine=%u:%u", .optional = true},  \
    [INSTANCE] = {.name = "instance", .optional = true}, [OLD_RING] = {.name = "ring", .optional = true}
#define REQUEST_FIELDS                                                                                       \
    ENGINE_FIELDS, [CONTEXT] = {.name = "ctx"}, [SEQNO] = {.name = "seqno"},                                 \
                   [GLOBAL] = {.name = "global|global_seqno", .optional = true}
#define NAMES(suffix) "i915_request_" suffix "|i915_gem_request_" suffix

static const EventSpec events[] = {
    {NAMES("add"), "i915", ROLE_JOB, on_add, {REQUEST_FIELDS}},
    {NAMES("submit"), "i915", ROLE_JOB, on_ready, {REQUEST_FIELDS}},
    {NAMES("in"),
     "i915",
     ROLE_JOB,
     on_in,
     {
         REQUEST_FIELDS,
         [PRIORITY] = {.name = "prio", .optional = true},
         [PORT] = {.name = "port", .optional = true},
     }},
    {NAMES("out"),
     "i915",
     ROLE_JOB,
     on_out,
     {
         REQUEST_FIELDS,
         [COMPLETED] = {.name = "completed", .spellings = "completed?=%u", .optional = true},
     }},
    {NAMES("retire"), "i915", ROLE_JOB, on_retire, {REQUEST_FIELDS}},
    {"intel_engine_notify", "i915", ROLE_JOB, on_interrupt, {ENGINE_FIELDS, [REACHED] = {.name = "seqno"}}},
    {NAMES("wait_begin"), "i915", ROLE_BACKGROUND, on_wait_begin, {REQUEST_FIELDS}},
    {NAMES("wait_end"), "i915", ROLE_BACKGROUND, link_on_wait_end, {REQUEST_FIELDS}},
};

const Driver i915_driver = {
    .name = "i915",
    DRIVER_EVENTS(events),
    .needs = {{"i915_request_add", "each request's enqueue and owner"},
              {"dma_fence_signaled|i915_request_out|intel_engine_notify", "when requests ended"}},
    .clues = "i915_|intel_engine|intel_gpu|intel_update_plane",
    .state_size = sizeof(I915),
    .on_loss = on_loss,
    .finish = finish,
    .release = release,
};
