/*
 * kgsl, Qualcomm's Android driver. A job is its context and `timestamp`, which is a sequence number.
 *
 * A context's queue also holds sync commands, with timestamp 0, which keep back what is behind them until
 * their fences signal. Each command says how long the queue then was, and so whether a sync command was still
 * ahead.
 */
#include "adreno.h"
#include "gpugantt/link/driver.h"

enum { CONTEXT, PRIORITY, SEQUENCE, TICKS };
enum { QUEUE_LENGTH = TICKS, FLAG_BITS, FLAG_NAMES };
enum { END_OF_FRAME = 0x100 };
enum { START = TICKS, RETIRE, ACTIVE };
enum { AWAITED_CONTEXT = 1, AWAITED_SEQUENCE };

/* A clock pair that is logged within this of a submit belongs to it, and is more exact than its own. */
#define SYNC_REACH (10 * MILLISECOND)
/* The dispatcher submits, or retires, what it finds ready one after another, each within this of the last. */
#define ONE_PASS (100 * MICROSECOND)

typedef struct {
    uint32_t context, sequence;
} Timestamp;

typedef struct {
    uint64_t commands;  /* queued within the trace */
    uint64_t last_sync; /* the last sync command's number among those, from 1 */
    Nanos last_submit, last_expiry;
    Nanos released;         /* at the latest, when the last sync command let a job through */
    VEC(Timestamp) awaited; /* by sync commands that no job has yet been queued behind */
} Queue;

typedef enum { AHEAD_NOTHING, AHEAD_SYNC, AHEAD_SYNC_DIRECTLY } Ahead;

typedef struct {
    uint32_t job;
    Nanos released, expiry;
} Held;

typedef struct {
    Map jobs;
    Map behind_sync;   /* job -> Ahead, until it is submitted */
    VEC(Queue) queues; /* by context */
    VEC(Held) held;
    TickSpans ticks;
    TickPair last_sync;
    uint32_t first_unsynced; /* 1 + the first job with ticks, if it came before any clock pair */
    uint32_t last_retired;   /* 1 + a job without ticks */
    bool saw_expiry;
} Kgsl;

static Queue *queue_of(Linker *linker, Kgsl *kgsl, const Record *record)
{
    uint32_t context = link_context(linker, 0, record_u32(record, CONTEXT));
    while (kgsl->queues.count <= context)
        VEC_PUSH(kgsl->queues, (Queue){.last_submit = UNKNOWN, .last_expiry = UNKNOWN, .released = UNKNOWN});
    return &kgsl->queues.items[context];
}

static uint32_t find_job(const Kgsl *kgsl, const Record *record)
{
    return map_get(&kgsl->jobs, record_u32(record, CONTEXT), record_u32(record, SEQUENCE));
}

static uint32_t new_job(Linker *linker, Kgsl *kgsl, const Record *record)
{
    uint32_t job = link_new_job(linker, JOB_ON_RING);
    map_put(&kgsl->jobs, record_u32(record, CONTEXT), record_u32(record, SEQUENCE), job);
    Job *entry = link_job(linker, job);
    entry->block = link_block(linker, 0, "gpu");
    entry->context = link_context(linker, 0, record_u32(record, CONTEXT));
    if (record_has(record, PRIORITY))
        trace_set_priority(linker->trace, job, record_i32(record, PRIORITY));
    link_set_id(linker, job, record_u32(record, SEQUENCE));
    link_add_fence(
        linker, FENCE_TIMESTAMP, record_u32(record, CONTEXT),
        (FenceUse){
            .value = record_u32(record, SEQUENCE), .role = FENCE_SIGNALS, .job = job, .producer = NONE});
    return job;
}

static void note_what_is_ahead(Linker *linker, Kgsl *kgsl, Queue *queue, uint32_t job, uint32_t ahead)
{
    uint64_t since_sync = queue->commands - queue->last_sync;
    if (ahead > queue->commands)
        link_job(linker, job)->flags |= JOB_MAYBE_BLOCKED;
    else if (queue->last_sync && ahead > since_sync)
        map_put(&kgsl->behind_sync, job, 0, since_sync ? AHEAD_SYNC : AHEAD_SYNC_DIRECTLY);
    VEC_EACH(const Timestamp, awaited, queue->awaited)
        link_add_fence(
            linker, FENCE_TIMESTAMP, awaited->context,
            (FenceUse){.value = awaited->sequence, .role = FENCE_WAITS, .job = job, .producer = NONE});
    queue->awaited.count = 0;
}

/* The kernel's text names the flags; trace.dat and Perfetto's converter give their bits. */
static bool ends_frame(const Record *record)
{
    const char *names = record_name(record, FLAG_NAMES);
    return (record_u32(record, FLAG_BITS) | (names ? strtoul(names, NULL, 0) : 0)) & END_OF_FRAME ||
           (names && strstr(names, "EOF"));
}

static void on_queued(Linker *linker, void *state, const Record *record)
{
    Kgsl *kgsl = state;
    Queue *queue = queue_of(linker, kgsl, record);
    if (record_u32(record, SEQUENCE) == 0) {
        queue->last_sync = ++queue->commands;
        return;
    }
    uint32_t job = find_job(kgsl, record);
    if (!link_is_late_enqueue(linker, job))
        job = new_job(linker, kgsl, record);
    link_enqueued(linker, job);
    note_what_is_ahead(linker, kgsl, queue, job, MAX(record_u32(record, QUEUE_LENGTH), 1) - 1);
    queue->commands++;
    if (ends_frame(record))
        VEC_PUSH(linker->trace->frame_ends, (Keyed){job, 0});
}

static void on_awaits_timestamp(Linker *linker, void *state, const Record *record)
{
    Queue *queue = queue_of(linker, state, record);
    VEC_PUSH(queue->awaited,
             (Timestamp){record_u32(record, AWAITED_CONTEXT), record_u32(record, AWAITED_SEQUENCE)});
}

static void on_expiry(Linker *linker, void *state, const Record *record)
{
    queue_of(linker, state, record)->last_expiry = record->time;
    ((Kgsl *)state)->saw_expiry = true;
}

static void on_sync(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    ((Kgsl *)state)->last_sync = (TickPair){record_u64(record, 0), record->time};
}

/* A sync command that is passed in the same go as the job before it kept nothing back. */
static void note_release(Linker *linker, Kgsl *kgsl, Queue *queue, uint32_t job)
{
    Nanos now = linker->record->time;
    uint32_t ahead = map_take(&kgsl->behind_sync, job, 0);
    bool same_pass =
        queue->last_submit > link_job(linker, job)->enqueue && now - queue->last_submit <= ONE_PASS;
    if (ahead == AHEAD_SYNC_DIRECTLY && !same_pass)
        queue->released = now;
    if (ahead != NONE)
        VEC_PUSH(kgsl->held, (Held){job, queue->released, queue->last_expiry});
    queue->last_submit = now;
}

static void on_submitted(Linker *linker, void *state, const Record *record)
{
    Kgsl *kgsl = state;
    uint32_t job = find_job(kgsl, record);
    if (job == NONE)
        job = link_late_submit(linker, record_u32(record, CONTEXT), record_u32(record, SEQUENCE));
    if (job == NONE)
        job = new_job(linker, kgsl, record);
    TickPair own = {record_u64(record, TICKS), record->time};
    bool synced = kgsl->last_sync.ticks && (record->time - kgsl->last_sync.time <= SYNC_REACH || !own.ticks);
    link_submitted(linker, job);
    note_release(linker, kgsl, queue_of(linker, kgsl, record), job);
    ticks_anchor(&kgsl->ticks, job, synced ? kgsl->last_sync : own);
    if (!kgsl->last_sync.ticks && own.ticks && !kgsl->first_unsynced)
        kgsl->first_unsynced = job + 1;
}

/* Without ticks, jobs that one pass retires were all done by then, and nothing says when each ended. */
static void note_merged(Linker *linker, Kgsl *kgsl, uint32_t job)
{
    Job *entry = link_job(linker, job);
    Job *before = kgsl->last_retired ? link_job(linker, kgsl->last_retired - 1) : NULL;
    if (before && entry->end - before->end <= ONE_PASS && entry->submit < before->end) {
        before->flags |= JOB_MERGED;
        entry->flags |= JOB_MERGED;
    }
    kgsl->last_retired = job + 1;
}

static void on_retired(Linker *linker, void *state, const Record *record)
{
    Kgsl *kgsl = state;
    uint32_t job = find_job(kgsl, record);
    if (job == NONE)
        job = new_job(linker, kgsl, record);
    map_take(&kgsl->jobs, record_u32(record, CONTEXT), record_u32(record, SEQUENCE));
    link_keep_for_late_submit(linker, job, record_u32(record, CONTEXT), record_u32(record, SEQUENCE));
    ticks_retire(
        linker, &kgsl->ticks, job,
        (TickReport){record_u64(record, START), record_u64(record, RETIRE), record_u64(record, ACTIVE), 0});
    if (!record_u64(record, START))
        note_merged(linker, kgsl, job);
}

static void on_wait(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_wait_for(linker, FENCE_TIMESTAMP, record_u32(record, 0), record_u32(record, 1));
}

static void finish(Linker *linker, void *state)
{
    Kgsl *kgsl = state;
    Trace *trace = linker->trace;
    bool logs_expiry = link_verdict(linker, kgsl->saw_expiry ? 1 : UNKNOWN, "kgsl/logs-expiry") == 1;
    VEC_EACH(const Held, held, kgsl->held)
        trace_set_ready(trace, held->job, logs_expiry ? MIN(held->released, held->expiry) : held->released);
    ticks_finish(linker, &kgsl->ticks, ADRENO_COUNTER, ADRENO_HERTZ);
    /* The capture opened between its clock pair and its submit, so it is placed less exactly than the rest.
     */
    if (kgsl->first_unsynced && kgsl->last_sync.ticks) {
        const Job *job = link_job(linker, kgsl->first_unsynced - 1);
        trace_add_unseen(trace, job->block, (Interval){job->submit, job_life(job).end + ONE_PASS});
    }
}

static void release(void *state)
{
    Kgsl *kgsl = state;
    map_free(&kgsl->jobs);
    map_free(&kgsl->behind_sync);
    VEC_EACH(Queue, queue, kgsl->queues)
        VEC_FREE(queue->awaited);
    VEC_FREE(kgsl->queues);
    VEC_FREE(kgsl->held);
    ticks_release(&kgsl->ticks);
}

#define JOB_FIELDS                                                                                           \
    [CONTEXT] = {.name = "id", .spellings = "ctx=%u"},                                                       \
    [PRIORITY] = {.name = "prio", .spellings = "ctx_prio=%u", .optional = true},                             \
    [SEQUENCE] = {.name = "timestamp", .spellings = "ts=%u"}
#define SYNC_FIELD [CONTEXT] = {.name = "syncobj_context_id|cmdbatch_context_id", .spellings = "ctx=%u"}
/* Perfetto's converter puts the system before an event's name. */
#define NAMES(name) name "|kgsl_" name

static const EventSpec events[] = {
    {NAMES("adreno_cmdbatch_queued"),
     "kgsl",
     ROLE_JOB,
     on_queued,
     {
         JOB_FIELDS,
         [QUEUE_LENGTH] = {.name = "queued", .optional = true},
         [FLAG_BITS] = {.name = "flags", .optional = true},
         [FLAG_NAMES] = {.name = "flag_names", .type = FIELD_NAME, .spellings = "flags=%s", .optional = true},
     }},
    {NAMES("adreno_cmdbatch_sync"), "kgsl", ROLE_JOB, on_sync, {{.name = "ticks"}}},
    {NAMES("adreno_cmdbatch_submitted"),
     "kgsl",
     ROLE_JOB,
     on_submitted,
     {JOB_FIELDS, [TICKS] = {.name = "ticks", .optional = true}}},
    {NAMES("adreno_cmdbatch_retired"),
     "kgsl",
     ROLE_JOB,
     on_retired,
     {
         JOB_FIELDS,
         [START] = {.name = "start", .optional = true},
         [RETIRE] = {.name = "retire", .optional = true},
         [ACTIVE] = {.name = "active", .optional = true},
     }},
    {"syncpoint_timestamp",
     "kgsl",
     ROLE_JOB,
     on_awaits_timestamp,
     {
         SYNC_FIELD,
         [AWAITED_CONTEXT] = {.name = "context_id", .spellings = "sync ctx=%u"},
         [AWAITED_SEQUENCE] = {.name = "timestamp", .spellings = "ts=%u"},
     }},
    {"syncpoint_timestamp_expire|syncpoint_fence_expire", "kgsl", ROLE_BYSTANDER, on_expiry, {SYNC_FIELD}},
    {"kgsl_waittimestamp_entry",
     "kgsl",
     ROLE_BACKGROUND,
     on_wait,
     {{.name = "context_id", .spellings = "ctx=%u"}, {.name = "wait_ts|timestamp", .spellings = "ts=%u"}}},
    {"kgsl_waittimestamp_exit", "kgsl", ROLE_BACKGROUND, link_on_wait_end, {{.name = "result"}}},
    {"adreno_drawctxt_wait_start",
     "kgsl",
     ROLE_BACKGROUND,
     on_wait,
     {{.name = "ctx_id|id", .spellings = "ctx=%u"}, {.name = "ts"}}},
    {"adreno_drawctxt_wait_done", "kgsl", ROLE_BACKGROUND, link_on_wait_end, {{.name = "ts"}}},
};

const Driver kgsl_driver = {
    .name = "kgsl",
    DRIVER_EVENTS(events),
    .needs = {{"adreno_cmdbatch_queued", "each job's enqueue and owner"},
              {"adreno_cmdbatch_submitted", "when jobs reached the hardware"},
              {"adreno_cmdbatch_retired", "when jobs ran"}},
    .clues = "kgsl_|adreno_",
    .state_size = sizeof(Kgsl),
    .finish = finish,
    .release = release,
};
