/*
 * PowerVR Rogue. Each kind of work is a block, whose switches say "begin" or "end" with the firmware's time.
 * A render has two phases, geometry and then 3D, on two blocks. They share an id, but each has a firmware
 * context of its own. Newer drivers enqueue each; older ones enqueue one "TA3D" on the geometry's context,
 * for both or for a geometry phase whose 3D comes with a later kick.
 */
#include "gpugantt/link/device_clock.h"
#include "gpugantt/link/driver.h"

#include "gpugantt/base/sort.h"

enum { GPU, CONTEXT, ID, WORK, TIME, PRIORITY, EDGE };
enum { EDGE_END = 2 };
enum { LAST_ORDINAL, ORDINAL };

typedef struct {
    Nanos time; /* the device's */
    uint32_t job, block;
    bool begins, is_3d;
} Edge;

typedef struct {
    Map jobs;         /* (context and id, type or 0 for any) -> job */
    Map unrendered;   /* (GPU, id) -> the last TA3D job, until its 3D phase begins */
    Map last_enqueue; /* thread -> job */
    VEC(Edge) edges;
    DeviceClock clock;
    IndexVec made;          /* its jobs, in order */
    IndexVec first_renders; /* 3D jobs that are their thread's first, whose geometry the capture may lack */
    bool has_enqueues, has_geometry;
    Nanos last_logged;
} Rogue;

static uint64_t key_of(Linker *linker, const Record *record)
{
    return key_of_pair(link_context(linker, record_u32(record, GPU), record_u32(record, CONTEXT)),
                       record_u32(record, ID));
}

static uint32_t new_job(Linker *linker, Rogue *rogue, const Record *record, JobFlag flags)
{
    uint64_t key = key_of(linker, record);
    uint32_t job = link_new_job(linker, flags);
    link_job(linker, job)->context = (uint32_t)(key >> 32);
    link_job(linker, job)->type = trace_type(linker->trace, record_name(record, WORK));
    link_set_id(linker, job, record_u32(record, ID));
    map_put(&rogue->jobs, key, key_of_address(record_name(record, WORK)), job);
    if (strcmp(record_name(record, WORK), "3D") != 0) /* no other phase follows that one */
        map_put(&rogue->jobs, key, 0, job);
    VEC_PUSH(rogue->made, job);
    return job;
}

static bool is_of_type(const Linker *linker, uint32_t job, const char *type)
{
    return strcmp(type_name(linker->trace, link_job(linker, job)->type), type) == 0;
}

/* One call enqueues both phases. `before` is its thread's last job, which may be NONE. */
static void follow_geometry(Linker *linker, Rogue *rogue, const Record *record, uint32_t job, uint32_t before)
{
    uint64_t id = link_id(linker, job);
    if (before == NONE) {
        VEC_PUSH(rogue->first_renders, job);
    } else if (link_id(linker, before) == id &&
               (is_of_type(linker, before, "GEOM") || is_of_type(linker, before, "TA"))) {
        uint32_t timeline = record_u32(record, CONTEXT);
        link_add_fence(linker, FENCE_SEQNO, timeline,
                       (FenceUse){.value = id, .role = FENCE_SIGNALS, .job = before, .producer = NONE});
        link_add_fence(linker, FENCE_SEQNO, timeline,
                       (FenceUse){.value = id, .role = FENCE_WAITS, .job = job, .producer = before});
    }
}

static void on_enqueue(Linker *linker, void *state, const Record *record)
{
    Rogue *rogue = state;
    const char *work = record_name(record, WORK);
    rogue->has_enqueues = true;
    uint32_t job = new_job(linker, rogue, record, strcmp(work, "SYNC") == 0 ? JOB_SOFTWARE : 0);
    link_enqueued(linker, job);
    uint32_t *last = map_slot(&rogue->last_enqueue, link_job(linker, job)->thread, 0);
    if (strcmp(work, "3D") == 0)
        follow_geometry(linker, rogue, record, job, *last);
    *last = job;
    if (strcmp(work, "TA3D") != 0)
        return;
    /* Each render context counts its own ids, so a 3D phase may fit two kicks. */
    uint32_t *rival = map_slot(&rogue->unrendered, record_u32(record, GPU), record_u32(record, ID));
    if (*rival != NONE && link_job(linker, *rival)->context != link_job(linker, job)->context) {
        link_job(linker, *rival)->flags |= JOB_GUESSED;
        link_job(linker, job)->flags |= JOB_GUESSED;
    }
    *rival = job;
}

/* When its memory runs out, geometry pauses while a partial render frees some. */
static const char *hardware_of(Linker *linker, const char *work)
{
    const char *hardware = starts_with(work, "PMOOM_TA") ? "TA" : strcmp(work, "3DSPM") == 0 ? "3D" : NULL;
    return hardware ? intern(linker->trace->strings, hardware, strlen(hardware)) : work;
}

static uint32_t switched_job(Linker *linker, Rogue *rogue, const Record *record, const char *work)
{
    uint64_t key = key_of(linker, record);
    /* One kick can be enqueued once for each kind of work, or once for all of them. */
    uint32_t job = map_get(&rogue->jobs, key, key_of_address(work));
    if (job == NONE)
        job = map_get(&rogue->jobs, key, 0);
    if (strcmp(work, "3D") == 0) {
        uint32_t kick = map_get(&rogue->unrendered, record_u32(record, GPU), record_u32(record, ID));
        if (job == NONE && kick != NONE) {
            job = kick;
            map_put(&rogue->jobs, key, key_of_address(work), job);
        }
        if (job == kick)
            map_take(&rogue->unrendered, record_u32(record, GPU), record_u32(record, ID));
    }
    return job != NONE ? job : new_job(linker, rogue, record, 0);
}

static void on_switch(Linker *linker, void *state, const Record *record)
{
    Rogue *rogue = state;
    const char *work = hardware_of(linker, record_name(record, WORK));
    uint32_t gpu = record_u32(record, GPU);
    uint32_t job = switched_job(linker, rogue, record, work);
    Trace *trace = linker->trace;
    Edge edge = {
        record_time(record, TIME), job,
        trace_block(trace, gpu ? intern_format(trace->strings, "gpu%u %s", (unsigned)gpu, work) : work),
        record_u32(record, EDGE) != EDGE_END, strcmp(record_name(record, WORK), "3D") == 0};
    VEC_PUSH(rogue->edges, edge);
    rogue->has_geometry |= strcmp(work, "TA") == 0;
    trace_set_priority(linker->trace, job, record_i32(record, PRIORITY));
    link_job(linker, job)->block = edge.block;
    link_touch(linker, job);
    clock_logged_at(&rogue->clock, edge.time, record->time);
    clock_enqueued_at(&rogue->clock, edge.time, link_job(linker, job)->enqueue);
    rogue->last_logged = record->time;
}

static void on_lost(Linker *linker, void *state, const Record *record)
{
    const Rogue *rogue = state;
    uint32_t skipped = record_u32(record, ORDINAL) - record_u32(record, LAST_ORDINAL) - 1;
    Nanos since = rogue->edges.count ? MIN(rogue->last_logged, record->time - 1) : record->time - 1;
    VEC_PUSH(linker->trace->losses, (Loss){{since, record->time}, LOSS_REPORTS, -1, skipped});
    linker->trace->lost_events = saturating_add(linker->trace->lost_events, skipped);
}

/* What is known of a block while its edges are gone through in order. */
typedef struct {
    bool used;
    Nanos last_edge;
} BlockState;

typedef struct {
    Linker *linker;
    KeyedVec order;     /* time on the trace clock -> edge */
    BlockState *blocks; /* by block */
    Map begun;          /* (job, block) -> place in order */
    Map last_3d;        /* context -> its last job to begin a 3D phase */
    Map has_3d;         /* job */
} Timetable;

static void take_edge(Timetable *table, const Edge *edge, uint32_t place)
{
    Trace *trace = table->linker->trace;
    Job *job = link_job(table->linker, edge->job);
    BlockState *block = &table->blocks[edge->block];
    Nanos time = table->order.items[place].key;
    job->end = edge->begins ? UNKNOWN : time;
    if (edge->is_3d) {
        map_put(&table->last_3d, job->context, 0, edge->job);
        map_put(&table->has_3d, edge->job, 0, true);
    }
    uint32_t begin = map_take(&table->begun, edge->job, edge->block);
    if (edge->begins) {
        job->begin = known(job->begin) ? job->begin : time;
        map_put(&table->begun, edge->job, edge->block, place);
    } else if (begin != NONE) {
        trace_add_slice(trace, edge->job, edge->block, (Interval){table->order.items[begin].key, time});
    } else {
        job->flags |= JOB_CLIPPED | JOB_GUESSED;
        trace_add_unseen(trace, edge->block,
                         (Interval){block->used ? block->last_edge : ALL_TIME.begin, time});
    }
    *block = (BlockState){true, time};
}

/* A begin with no end leaves its job unfinished. It is still running, unless its block went on to other work.
 */
static void take_unended(const Timetable *table, const Rogue *rogue)
{
    Trace *trace = table->linker->trace;
    Nanos *next_edge = allocate(trace->blocks.count, sizeof *next_edge);
    for (size_t block = 0; block < trace->blocks.count; block++)
        next_edge[block] = UNKNOWN;
    for (uint32_t place = (uint32_t)table->order.count; place-- > 0;) {
        const Edge *edge = &rogue->edges.items[table->order.items[place].index];
        Interval when = {table->order.items[place].key, next_edge[edge->block]};
        next_edge[edge->block] = when.begin;
        if (map_get(&table->begun, edge->job, edge->block) != place)
            continue;
        link_job(table->linker, edge->job)->end = UNKNOWN;
        if (known(when.end))
            trace_add_unseen(trace, edge->block, when);
        else
            trace_add_slice(trace, edge->job, edge->block, when);
    }
    free(next_edge);
}

/* A context's 3D phases run in order: a kick has none only if a later one's has begun. */
static bool may_await_3d(const Timetable *table, uint32_t index)
{
    const Job *job = link_job(table->linker, index);
    uint32_t last = map_get(&table->last_3d, job->context, 0);
    return is_of_type(table->linker, index, "TA3D") && map_get(&table->has_3d, index, 0) == NONE &&
           (last == NONE || last < index);
}

/*
 * Without its enqueue, nothing says how many phases a job has. Where enqueues are not recorded at all, that
 * is each context's first and last job, which the capture's edges may have cut.
 */
static void doubt_cut_jobs(Linker *linker, const Rogue *rogue)
{
    Map last_of_context = {0};
    VEC_EACH(const uint32_t, index, rogue->made) {
        Job *job = link_job(linker, *index);
        uint32_t *last = map_slot(&last_of_context, job->context, 0);
        if (!known(job->enqueue) && (rogue->has_enqueues || *last == NONE))
            job->flags |= JOB_GUESSED;
        *last = *index;
    }
    VEC_EACH(const uint32_t, index, rogue->made) {
        Job *job = link_job(linker, *index);
        if (!known(job->enqueue) && map_get(&last_of_context, job->context, 0) == *index)
            job->flags |= JOB_GUESSED;
    }
    map_free(&last_of_context);
}

/* The firmware reports in batches, so work that is outstanding may have run since the last report. */
static void add_unreported(const Timetable *table, Nanos since)
{
    Trace *trace = table->linker->trace;
    for (uint32_t block = 0; block < trace->blocks.count; block++)
        if (table->blocks[block].used)
            trace_add_unseen(trace, block, (Interval){MAX(since, VEC_LAST(table->order).key), ALL_TIME.end});
}

static void finish(Linker *linker, void *state)
{
    Rogue *rogue = state;
    if (rogue->edges.count == 0)
        return;
    ClockMap clock = clock_decide(linker, &rogue->clock, "rogue_sched_switch");
    Timetable table = {.linker = linker, .blocks = allocate(linker->trace->blocks.count, sizeof(BlockState))};
    for (uint32_t i = 0; i < rogue->edges.count; i++)
        VEC_PUSH(table.order, (Keyed){clock_map_time(&clock, rogue->edges.items[i].time), i});
    sort_keyed(table.order.items, table.order.count);
    for (uint32_t i = 0; i < table.order.count; i++)
        take_edge(&table, &rogue->edges.items[table.order.items[i].index], i);
    take_unended(&table, rogue);
    doubt_cut_jobs(linker, rogue);
    VEC_EACH(const uint32_t, index, rogue->first_renders)
        link_job(linker, *index)->flags |= rogue->has_geometry ? JOB_MAYBE_BLOCKED : 0;
    Nanos outstanding = UNKNOWN;
    VEC_EACH(const uint32_t, index, rogue->made) {
        Job *job = link_job(linker, *index);
        if (job->flags & JOB_SOFTWARE)
            continue;
        if (may_await_3d(&table, *index))
            job->end = UNKNOWN;
        if (clock.doubtful)
            job->flags |= JOB_GUESSED;
        if (!known(job->end) && !known(outstanding))
            outstanding = job->enqueue;
    }
    if (known(outstanding))
        add_unreported(&table, outstanding);
    VEC_FREE(table.order);
    free(table.blocks);
    map_free(&table.begun);
    map_free(&table.last_3d);
    map_free(&table.has_3d);
}

static void release(void *state)
{
    Rogue *rogue = state;
    map_free(&rogue->jobs);
    map_free(&rogue->unrendered);
    map_free(&rogue->last_enqueue);
    VEC_FREE(rogue->edges);
    VEC_FREE(rogue->made);
    VEC_FREE(rogue->first_renders);
    device_clock_free(&rogue->clock);
}

static const EventSpec events[] = {
    {"rogue_job_enqueue",
     "rogue",
     ROLE_JOB,
     on_enqueue,
     {
         [GPU] = {.name = "gpu_id|gpu", .optional = true},
         [CONTEXT] = {.name = "ctx_id"},
         [ID] = {.name = "int_id|job_id"},
         [WORK] = {.name = "kick_type", .type = FIELD_NAME},
     }},
    {"rogue_sched_switch",
     "rogue",
     ROLE_JOB,
     on_switch,
     {
         [GPU] = {.name = "gpu_id|gpu", .optional = true},
         [CONTEXT] = {.name = "next_ctx_id|ctx_id"},
         [ID] = {.name = "next_int_id|int_id|next_job_id"},
         [WORK] = {.name = "work_type", .type = FIELD_NAME},
         [TIME] = {.name = "timestamp", .type = FIELD_TIME, .spellings = "ts=%t"},
         [PRIORITY] = {.name = "next_prio"},
         [EDGE] = {.name = "switch_type", .spellings = "switch_type=begin%1|switch_type=end%2"},
     }},
    {"rogue_events_lost", "rogue", ROLE_JOB, on_lost, {{.name = "last_ordinal"}, {.name = "curr_ordinal"}}},
};

const Driver rogue_driver = {
    .name = "rogue",
    DRIVER_EVENTS(events),
    .needs = {{"rogue_job_enqueue", "each job's enqueue and owner"}, {"rogue_sched_switch", "when jobs ran"}},
    .clues = "rogue_|pvr_",
    .state_size = sizeof(Rogue),
    .finish = finish,
    .release = release,
};
