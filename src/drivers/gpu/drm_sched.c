/*
 * The DRM scheduler. Up to Linux 6.16 a job is known by the address of its fence, which is recycled at once;
 * from 6.17 by that fence's context and seqno. Neither says when it began: see rings.c.
 */
#include "amdgpu.h"
#include "drm_sched_names.h"
#include "gpugantt/link/driver.h"

enum { OLD_ENTITY, OLD_ID, OLD_FENCE, OLD_RING };
enum { DEPENDENCY_RING, DEPENDENCY_ID, DEPENDENCY_FENCE, DEPENDENCY_CONTEXT, DEPENDENCY_SEQNO };
enum { CONTEXT, SEQNO, DEVICE, RING };
enum { AWAITED_CONTEXT = 2, AWAITED_SEQNO };

/* Beside an address, in a key: no seqno has this value. */
#define BY_ADDRESS UINT64_MAX
/* No job is run by firmware and reported within this. */
#define AT_ONCE (50 * MICROSECOND)

typedef struct {
    uint32_t block;
    JobFlag flags;   /* of its jobs */
    uint32_t queue;  /* on xe, the client's queue that the ring stands for; else NONE */
    IndexVec hidden; /* jobs in flight whose fence address the kernel hid, in order of submit */
    size_t first_hidden;
} Ring;

typedef struct {
    uint32_t job;
    int32_t pid; /* 0 when the last submit was no xe queue's */
} XeSubmit;

typedef struct {
    VEC(Ring) rings;
    Map ring_of_name;
    Map by_fence;  /* address -> job */
    Map by_id;     /* (ring name, id) -> job, until it is submitted */
    Map by_signal; /* (context, seqno) -> job whose fence address the kernel hid */
    XeSubmit last_xe_submit;
    bool pointers_hidden;
} Scheduler;

static Ring *ring_named(Linker *linker, Scheduler *scheduler, const char *name)
{
    uint32_t *index = map_slot(&scheduler->ring_of_name, key_of_address(name), 0);
    if (*index == NONE) {
        SchedulerName meaning = read_scheduler_name(name);
        Ring ring = {.block = trace_block(linker->trace, intern(linker->trace->strings, meaning.block.start,
                                                                meaning.block.length)),
                     .flags = meaning.is_ring ? JOB_ON_RING : JOB_LATENCY,
                     .queue = meaning.xe_queue};
        *index = (uint32_t)scheduler->rings.count;
        VEC_PUSH(scheduler->rings, ring);
    }
    return &scheduler->rings.items[*index];
}

/* What the job's own driver has said already stands. */
static Job *put_on_ring(Linker *linker, uint32_t job, const Ring *ring)
{
    Job *entry = link_job(linker, job);
    if (entry->block == NONE || ring->queue != NONE) {
        entry->block = ring->block;
        entry->flags = (uint16_t)((entry->flags & ~(JOB_ON_RING | JOB_LATENCY)) | (int)ring->flags);
    }
    return entry;
}

static uint32_t old_context(Linker *linker, const Record *record, const Ring *ring, bool in_owner)
{
    uint64_t entity = record_u64(record, OLD_ENTITY);
    if (entity)
        return link_anonymous_context(linker, entity);
    if (ring->queue != NONE)
        return link_context(linker, 0, ring->queue);
    return in_owner ? link_context(linker, 1 + ring->block, (uint32_t)record->pid) : NONE;
}

static void describe_old_job(Linker *linker, Scheduler *scheduler, const Record *record, uint32_t job,
                             bool in_owner)
{
    const Ring *ring = ring_named(linker, scheduler, record_name(record, OLD_RING));
    Job *entry = put_on_ring(linker, job, ring);
    if (entry->context == NONE)
        entry->context = old_context(linker, record, ring, in_owner);
    if (!(entry->flags & JOB_HAS_ID))
        link_set_id(linker, job, record_u64(record, OLD_ID));
    if (record_u64(record, OLD_FENCE))
        map_put(&scheduler->by_fence, record_u64(record, OLD_FENCE), 0, job);
    else
        scheduler->pointers_hidden = true;
}

static INLINE_CALLS void on_old_enqueue(Linker *linker, void *state, const Record *record)
{
    Scheduler *scheduler = state;
    uint32_t job = link_accept(linker, STAGE_ENQUEUE);
    uint32_t bound = map_get(&scheduler->by_fence, record_u64(record, OLD_FENCE), 0);
    if (link_is_late_enqueue(linker, bound) && link_id(linker, bound) == record_u64(record, OLD_ID)) {
        if (job != NONE && job != bound)
            link_absorb(linker, bound, job);
        link_enqueued(linker, bound);
        return;
    }
    if (job == NONE)
        job = link_new_job(linker, 0);
    describe_old_job(linker, scheduler, record, job, true);
    map_put(&scheduler->by_id, key_of_address(record_name(record, OLD_RING)), record_u64(record, OLD_ID),
            job);
    link_enqueued(linker, job);
}

static void submit(Linker *linker, Scheduler *scheduler, const Ring *ring, uint32_t job)
{
    link_submitted(linker, job);
    link_offer(linker, STAGE_SUBMIT, job);
    scheduler->last_xe_submit = (XeSubmit){job, ring->queue != NONE ? linker->record->pid : 0};
}

/* Order alone would give the end of a job from before the trace to the first one in it, and so on for ever.
 */
static void on_scheduled_fence(Linker *linker, const SignalWatch *watch, const Signal *signal)
{
    Scheduler *scheduler = watch->state;
    Ring *ring = ring_named(linker, scheduler, signal->timeline);
    if (ring->first_hidden == ring->hidden.count || VEC_LAST(ring->hidden) != watch->job)
        return;
    ring->hidden.count--;
    link_job(linker, watch->job)->flags |= JOB_GUESSED;
    map_put(&scheduler->by_signal, signal->context + 1U, signal->seqno, watch->job);
}

static INLINE_CALLS void on_old_submit(Linker *linker, void *state, const Record *record)
{
    Scheduler *scheduler = state;
    const char *name = record_name(record, OLD_RING);
    uint64_t id = record_u64(record, OLD_ID);
    uint64_t fence = record_u64(record, OLD_FENCE);
    uint32_t job = map_take(&scheduler->by_id, key_of_address(name), id);
    uint32_t bound = fence ? map_get(&scheduler->by_fence, fence, 0) : job;
    if (bound == NONE && fence)
        bound = link_late_submit(linker, fence, BY_ADDRESS);
    /* Ring and id can repeat across devices, and an address once its last job's end was lost: use both. */
    if (job != bound)
        job = bound != NONE && link_id(linker, bound) == id ? bound : NONE;
    if (job == NONE) {
        job = link_new_job(linker, 0);
        describe_old_job(linker, scheduler, record, job, false);
    }
    if (!fence) {
        VEC_PUSH(ring_named(linker, scheduler, name)->hidden, job);
        link_cpu(linker)->watch =
            (SignalWatch){on_scheduled_fence, scheduler, job, NONE, record->time, link_place(linker)};
    }
    /* Until 6.8 each scheduler has a thread of its own, named after the ring. */
    if (record->comm == name)
        ring_clue(linker, job, CLUE_THREAD, (uint32_t)record->pid, NULL);
    submit(linker, scheduler, ring_named(linker, scheduler, name), job);
}

/* Panfrost names all its job slots alike. Only the hardware fence says which one ran the job; else NONE. */
static uint32_t panfrost_slot(Linker *linker, const Signal *hardware)
{
    return link_is_back_to_back(linker, hardware->time) && starts_with(hardware->timeline, "panfrost-js-")
               ? trace_block(linker->trace, hardware->timeline)
               : NONE;
}

static void end_job(Linker *linker, const Scheduler *scheduler, uint32_t job, Nanos time)
{
    Job *entry = link_job(linker, job);
    uint32_t slot = entry->flags & JOB_LATENCY ? panfrost_slot(linker, &link_cpu(linker)->hardware) : NONE;
    ring_hardware_signal(linker, job);
    if (slot != NONE) {
        entry->block = slot;
        entry->flags = (uint16_t)((entry->flags & ~JOB_LATENCY) | JOB_ON_RING);
    }
    /* The thread that submits to a long-running xe queue reports the end itself, whatever the work takes. */
    const XeSubmit *last = &scheduler->last_xe_submit;
    if (last->pid > 0 && last->pid == linker->record->pid && last->job == job &&
        time - entry->submit <= AT_ONCE)
        link_never_ends(linker, job);
    amdgpu_check_end(linker, job);
    link_ended(linker, job, time);
}

static uint32_t take_oldest_hidden(Linker *linker, Ring *ring)
{
    if (ring->first_hidden == ring->hidden.count)
        return NONE;
    uint32_t job = ring->hidden.items[ring->first_hidden++];
    link_job(linker, job)->flags |= JOB_GUESSED;
    return job;
}

static bool is_address(const char *name)
{
    return strlen(name) >= 8 && !name[strspn(name, "0123456789abcdef")];
}

static INLINE_CALLS void on_finished_fence(Linker *linker, const SignalWatch *watch, const Signal *signal)
{
    Scheduler *scheduler = watch->state;
    uint32_t job = watch->job;
    if (job == NONE) {
        Ring *ring = ring_named(linker, scheduler, signal->timeline);
        job = map_take(&scheduler->by_signal, signal->context, signal->seqno);
        if (job == NONE && (job = take_oldest_hidden(linker, ring)) == NONE) {
            if (!starts_with(signal->timeline, "pan_js"))
                ring_place_stray_end(linker, watch->stray, ring->block);
            return;
        }
        ring_forget_stray_end(linker, watch->stray);
        link_touch_at(linker, job, watch->place);
        end_job(linker, scheduler, job, watch->time);
    } else {
        link_touch(linker, job);
    }
    /* Up to 5.18, trace.dat holds only the address of the ring's name. */
    Block *block = &linker->trace->blocks.items[link_job(linker, job)->block];
    if (block->name != signal->timeline && is_address(block->name))
        block->name = signal->timeline;
    link_add_fence(linker, FENCE_DMA, signal->context,
                   (FenceUse){.value = signal->seqno, .role = FENCE_SIGNALS, .job = job, .producer = NONE});
    if (!known(link_job(linker, job)->submit) && known(signal->scheduled))
        link_job(linker, job)->submit = signal->scheduled;
}

/* With neither addresses nor signals, all that is left is that older jobs tend to end first. */
static uint32_t guess_ended_job(Linker *linker, Scheduler *scheduler)
{
    Ring *oldest = NULL;
    VEC_EACH(Ring, ring, scheduler->rings)
        if (ring->first_hidden < ring->hidden.count &&
            (!oldest || link_job(linker, ring->hidden.items[ring->first_hidden])->submit <
                            link_job(linker, oldest->hidden.items[oldest->first_hidden])->submit))
            oldest = ring;
    return oldest ? take_oldest_hidden(linker, oldest) : NONE;
}

/* `job` is NONE when it is not known, as yet: the signal that follows names its ring. */
static void report_end(Linker *linker, Scheduler *scheduler, uint32_t job)
{
    CpuState *cpu = link_cpu(linker);
    uint32_t stray = job == NONE ? ring_stray_end(linker, panfrost_slot(linker, &cpu->hardware)) : NONE;
    if (job != NONE)
        end_job(linker, scheduler, job, linker->record->time);
    linker->saw_scheduler_end = true;
    cpu->watch =
        (SignalWatch){on_finished_fence, scheduler, job, stray, linker->record->time, link_place(linker)};
}

static INLINE_CALLS void on_old_end(Linker *linker, void *state, const Record *record)
{
    Scheduler *scheduler = state;
    uint64_t fence = record_u64(record, 0);
    uint32_t job = fence                ? map_take(&scheduler->by_fence, fence, 0)
                   : linker->saw_signal ? NONE
                                        : guess_ended_job(linker, scheduler);
    if (job != NONE && fence)
        link_keep_for_late_submit(linker, job, fence, BY_ADDRESS);
    report_end(linker, scheduler, job);
}

static void add_dependency(Linker *linker, uint32_t job, uint64_t context, uint64_t seqno, uint32_t producer)
{
    if (job == NONE)
        return;
    link_touch(linker, job);
    FenceUse wait = {
        .value = seqno, .role = FENCE_WAITS, .job = job, .producer = producer == job ? NONE : producer};
    if (wait.producer == NONE)
        wait.role = FENCE_WAITS_FOR_SUBMIT; /* or for its end: that is settled once all fences are known */
    link_add_fence(linker, FENCE_DMA, context, wait);
}

static INLINE_CALLS void on_old_dependency(Linker *linker, void *state, const Record *record)
{
    const Scheduler *scheduler = state;
    uint32_t job = map_get(&scheduler->by_id, key_of_address(record_name(record, DEPENDENCY_RING)),
                           record_u64(record, DEPENDENCY_ID));
    add_dependency(linker, job, record_u64(record, DEPENDENCY_CONTEXT), record_u32(record, DEPENDENCY_SEQNO),
                   map_get(&scheduler->by_fence, record_u64(record, DEPENDENCY_FENCE), 0));
}

static void describe_job(Linker *linker, Scheduler *scheduler, const Record *record, uint32_t job)
{
    const Ring *ring = ring_named(linker, scheduler, record_name(record, RING));
    Job *entry = put_on_ring(linker, job, ring);
    /* An entity can move to another ring between a job's enqueue and its submit. */
    if (entry->flags & JOB_ON_RING && entry->source == trace_source(linker->trace, linker->driver->name))
        entry->block = ring->block;
    if (entry->context == NONE)
        entry->context = trace_context(linker->trace, FENCE_CONTEXT_SCOPE, record_u64(record, CONTEXT));
    if (!(entry->flags & JOB_HAS_ID))
        link_set_id(linker, job, record_u64(record, SEQNO));
    link_bind_fence(linker, job, record_u64(record, CONTEXT), record_u64(record, SEQNO));
    const char *device = record_name(record, DEVICE);
    if (device)
        ring_clue(linker, job, CLUE_DEVICE, 0, device);
}

static uint32_t job_of(const Linker *linker, const Record *record)
{
    return link_fence_job(linker, record_u64(record, CONTEXT), record_u64(record, SEQNO));
}

static INLINE_CALLS void on_enqueue(Linker *linker, void *state, const Record *record)
{
    uint32_t offered = link_accept(linker, STAGE_ENQUEUE);
    uint32_t job = job_of(linker, record);
    /* A driver that knows the job's fence has bound it, so an offer that has one is another job. */
    if (job == NONE)
        job = offered != NONE && link_job(linker, offered)->first_fence == NONE ? offered
                                                                                : link_new_job(linker, 0);
    describe_job(linker, state, record, job);
    link_enqueued(linker, job);
}

static INLINE_CALLS void on_submit(Linker *linker, void *state, const Record *record)
{
    uint32_t job = link_fence_job_to_submit(linker, record_u64(record, CONTEXT), record_u64(record, SEQNO));
    if (job == NONE)
        job = link_new_job(linker, 0);
    describe_job(linker, state, record, job);
    submit(linker, state, ring_named(linker, state, record_name(record, RING)), job);
}

static INLINE_CALLS void on_end(Linker *linker, void *state, const Record *record)
{
    report_end(linker, state,
               link_fence_signalled(linker, record_u64(record, CONTEXT), record_u64(record, SEQNO)));
}

static void on_dependency(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint64_t context = record_u64(record, AWAITED_CONTEXT);
    uint64_t seqno = record_u64(record, AWAITED_SEQNO);
    add_dependency(linker, job_of(linker, record), context, seqno, link_fence_job(linker, context, seqno));
}

/* A fence that is no job's, such as a display's or another device's, holds the job until its signal. */
static void on_blocked(Linker *linker, void *state, const Record *record)
{
    on_dependency(linker, state, record);
    uint32_t job = job_of(linker, record);
    uint64_t context = record_u64(record, AWAITED_CONTEXT);
    uint64_t seqno = record_u64(record, AWAITED_SEQNO);
    if (job != NONE && link_fence_job(linker, context, seqno) == NONE &&
        link_fence_job(linker, context + 1, seqno) == NONE)
        link_blocked_on(linker, job, context, seqno);
}

/* Whether the jobs in flight ended during the loss is not known, so order no longer identifies them. */
static void on_loss(Linker *linker, void *state)
{
    (void)linker;
    VEC_EACH(Ring, ring, ((Scheduler *)state)->rings)
        ring->first_hidden = ring->hidden.count;
}

static void finish(Linker *linker, void *state)
{
    if (((const Scheduler *)state)->pointers_hidden)
        trace_note(linker->trace, NOTE_WARNING,
                   "the kernel hides its pointers (____ptrval____): jobs are linked by ring, id and order, "
                   "and contexts are threads");
}

static void release(void *state)
{
    Scheduler *scheduler = state;
    VEC_EACH(Ring, ring, scheduler->rings)
        VEC_FREE(ring->hidden);
    VEC_FREE(scheduler->rings);
    map_free(&scheduler->ring_of_name);
    map_free(&scheduler->by_fence);
    map_free(&scheduler->by_id);
    map_free(&scheduler->by_signal);
}

#define RING_FIELD                                                                                           \
    {                                                                                                        \
        .name = "name", .type = FIELD_NAME, .spellings = "ring=%s"                                           \
    }
#define OLD_JOB_FIELDS                                                                                       \
    [OLD_ENTITY] = {.name = "entity", .type = FIELD_POINTER}, [OLD_ID] = {.name = "id"},                     \
    [OLD_FENCE] = {.name = "fence", .type = FIELD_POINTER}, [OLD_RING] = RING_FIELD
#define FENCE_FIELDS                                                                                         \
    [CONTEXT] = {.name = "fence_context", .spellings = "fence=%u:%u"}, [SEQNO] = {.name = "fence_seqno"}
#define JOB_FIELDS                                                                                           \
    FENCE_FIELDS, [DEVICE] = {.name = "dev", .type = FIELD_NAME, .optional = true}, [RING] = RING_FIELD
#define DEPENDENCY_FIELDS                                                                                    \
    FENCE_FIELDS, [AWAITED_CONTEXT] = {.name = "ctx", .spellings = "fence=%u:%u"},                           \
                  [AWAITED_SEQNO] = {.name = "seqno"}

static const EventSpec events[] = {
    {"drm_sched_job", "gpu_scheduler", ROLE_JOB, on_old_enqueue, {OLD_JOB_FIELDS}},
    {"drm_run_job", "gpu_scheduler", ROLE_JOB, on_old_submit, {OLD_JOB_FIELDS}},
    {"drm_sched_process_job",
     "gpu_scheduler",
     ROLE_BYSTANDER,
     on_old_end,
     {{.name = "fence", .type = FIELD_POINTER}}},
    {"drm_sched_job_wait_dep",
     "gpu_scheduler",
     ROLE_BYSTANDER,
     on_old_dependency,
     {
         [DEPENDENCY_RING] = RING_FIELD,
         [DEPENDENCY_ID] = {.name = "id"},
         [DEPENDENCY_FENCE] = {.name = "fence", .type = FIELD_POINTER},
         [DEPENDENCY_CONTEXT] = {.name = "ctx", .spellings = "context=%u"},
         [DEPENDENCY_SEQNO] = {.name = "seqno", .spellings = "seq=%u"},
     }},
    {"drm_sched_job_queue", "gpu_scheduler", ROLE_JOB, on_enqueue, {JOB_FIELDS}},
    {"drm_sched_job_run", "gpu_scheduler", ROLE_JOB, on_submit, {JOB_FIELDS}},
    {"drm_sched_job_done", "gpu_scheduler", ROLE_BYSTANDER, on_end, {FENCE_FIELDS}},
    {"drm_sched_job_add_dep", "gpu_scheduler", ROLE_JOB, on_dependency, {DEPENDENCY_FIELDS}},
    {"drm_sched_job_unschedulable", "gpu_scheduler", ROLE_JOB, on_blocked, {DEPENDENCY_FIELDS}},
};

const Driver drm_sched_driver = {
    .name = "drm_sched",
    DRIVER_EVENTS(events),
    .needs = {{"drm_sched_job|drm_sched_job_queue", "each job's enqueue and owner"},
              {"drm_run_job|drm_sched_job_run", "when jobs reached the hardware"},
              {"drm_sched_process_job|drm_sched_job_done", "when jobs ended"}},
    .clues = "panfrost_|panthor_|lima_|xdna_",
    .state_size = sizeof(Scheduler),
    .on_loss = on_loss,
    .finish = finish,
    .release = release,
};
