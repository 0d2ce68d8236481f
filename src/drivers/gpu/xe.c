/* xe. Firmware runs the queues side by side, unseen, so a job has a latency and no begin. */
#include "gpugantt/link/driver.h"

enum { DEVICE, TILE, QUEUE, FENCE, SEQNO, ERROR };
enum { ENGINE_CLASS = FENCE, ENGINE_MASK };
enum { LONG_RUNNING_ERROR = -95 }; /* EOPNOTSUPP */
enum { MEDIA_TILE = 1 };

static const struct {
    const char *name;
    bool media;
} classes[] = {{"rcs", false}, {"vcs", true},   {"vecs", true},
               {"bcs", false}, {"gsccs", true}, {"ccs", false}};

typedef struct {
    Map by_fence;       /* the hardware fence's address -> job */
    Map class_of_queue; /* (device and tile, queue) -> engine class */
    Map devices;        /* name -> number */
    Map just_run;       /* (thread, queue) -> job, until the queue's own event says what it is */
    bool jobs_name_tile;
} Xe;

static uint32_t scope_of(Xe *xe, const Record *record, uint32_t tile)
{
    uint32_t *number = map_slot(&xe->devices, key_of_address(record_name(record, DEVICE)), 0);
    if (*number == NONE)
        *number = (uint32_t)xe->devices.count - 1;
    return *number << 8 | (tile & 0xff);
}

static bool is_media(const char *block)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i].media && strcmp(classes[i].name, block) == 0)
            return true;
    return false;
}

/* Queues count per GT, which the job events of Linux 6.12 do not name: video engines may have their own. */
static uint32_t queue_class(Xe *xe, const Record *record)
{
    uint32_t queue = record_u32(record, QUEUE);
    uint32_t on_tile = map_get(&xe->class_of_queue, scope_of(xe, record, record_u32(record, TILE)), queue);
    if (record_has(record, TILE))
        return on_tile;
    uint32_t on_media = map_get(&xe->class_of_queue, scope_of(xe, record, MEDIA_TILE), queue);
    return on_tile == NONE ? on_media : on_media == NONE ? on_tile : NONE;
}

static void set_class(Linker *linker, Job *job, uint32_t engine_class)
{
    if (engine_class < COUNT_OF(classes))
        job->block = link_block(linker, engine_class, "%s", classes[engine_class].name);
}

static void set_context(Linker *linker, Xe *xe, const Record *record, uint32_t job, bool tile_named)
{
    Job *entry = link_job(linker, job);
    uint32_t tile = tile_named                                          ? record_u32(record, TILE)
                    : is_media(block_name(linker->trace, entry->block)) ? MEDIA_TILE
                                                                        : 0;
    entry->context = link_context(linker, scope_of(xe, record, tile), record_u32(record, QUEUE));
}

/* The scheduler's name for the queue is always right, so a block that it gave stands. */
static void describe_job(Linker *linker, Xe *xe, const Record *record, uint32_t job)
{
    Job *entry = link_job(linker, job);
    if (entry->block == NONE)
        set_class(linker, entry, queue_class(xe, record));
    set_context(linker, xe, record, job, record_has(record, TILE));
    link_set_id(linker, job, record_u32(record, SEQNO));
    if (record_u64(record, FENCE) && !known(entry->end))
        map_put(&xe->by_fence, record_u64(record, FENCE), 0, job);
}

static void note_device(Linker *linker, const Record *record, uint32_t job)
{
    if (record_name(record, DEVICE))
        ring_clue(linker, job, CLUE_DEVICE, 0, record_name(record, DEVICE));
}

/* Addresses are recycled, so the seqno must agree too. */
static uint32_t bound_job(Linker *linker, const Xe *xe, const Record *record)
{
    uint32_t job = map_get(&xe->by_fence, record_u64(record, FENCE), 0);
    if (job == NONE)
        job = link_late_submit(linker, record_u64(record, FENCE), 0);
    return job != NONE && link_id(linker, job) == record_u32(record, SEQNO) ? job : NONE;
}

static void on_enqueue(Linker *linker, void *state, const Record *record)
{
    uint32_t job = bound_job(linker, state, record);
    if (!link_is_late_enqueue(linker, job))
        job = link_new_job(linker, JOB_LATENCY);
    describe_job(linker, state, record, job);
    link_enqueued(linker, job);
    link_offer(linker, STAGE_ENQUEUE, job);
}

static void on_submit(Linker *linker, void *state, const Record *record)
{
    Xe *xe = state;
    uint32_t job = link_accept(linker, STAGE_SUBMIT);
    uint32_t bound = bound_job(linker, xe, record);
    if (job != NONE && bound != NONE && job != bound)
        link_absorb(linker, job, bound);
    if (job == NONE)
        job = bound != NONE ? bound : link_new_job(linker, JOB_LATENCY);
    describe_job(linker, xe, record, job);
    if (link_job(linker, job)->block == NONE)
        link_job(linker, job)->block = link_block(linker, key_of_pair(1, record_u32(record, TILE)), "gt%u",
                                                  (unsigned)record_u32(record, TILE));
    note_device(linker, record, job);
    link_submitted(linker, job);
    map_put(&xe->just_run, (uint32_t)record->pid, record_u32(record, QUEUE), job);
    xe->jobs_name_tile = record_has(record, TILE);
}

/* A long-running queue's fences are signalled as soon as it has the job, with this error. */
static void on_error(Linker *linker, void *state, const Record *record)
{
    uint32_t job = bound_job(linker, state, record);
    if (job == NONE)
        return;
    link_touch(linker, job);
    if (record_i32(record, ERROR) == LONG_RUNNING_ERROR)
        link_never_ends(linker, job);
}

static void on_signal(Linker *linker, void *state, const Record *record)
{
    uint32_t job = map_take(&((Xe *)state)->by_fence, record_u64(record, 0), 0);
    if (job == NONE)
        return;
    link_keep_for_late_submit(linker, job, record_u64(record, 0), 0);
    link_ended(linker, job, record->time);
}

static void on_queue_created(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    Xe *xe = state;
    map_put(&xe->class_of_queue, scope_of(xe, record, record_u32(record, TILE)), record_u32(record, QUEUE),
            record_u32(record, ENGINE_CLASS));
}

/* Follows the job's own submit, in the same thread. */
static void on_queue_submitted(Linker *linker, void *state, const Record *record)
{
    Xe *xe = state;
    on_queue_created(linker, state, record);
    uint32_t job = map_take(&xe->just_run, (uint32_t)record->pid, record_u32(record, QUEUE));
    if (job == NONE || !link_is_back_to_back(linker, link_job(linker, job)->submit))
        return;
    set_class(linker, link_job(linker, job), record_u32(record, ENGINE_CLASS));
    set_context(linker, xe, record, job, xe->jobs_name_tile);
    note_device(linker, record, job);
    link_touch(linker, job);
}

static void release(void *state)
{
    Xe *xe = state;
    map_free(&xe->by_fence);
    map_free(&xe->class_of_queue);
    map_free(&xe->devices);
    map_free(&xe->just_run);
}

#define QUEUE_FIELDS                                                                                         \
    [DEVICE] = {.name = "dev", .type = FIELD_NAME, .optional = true},                                        \
    [TILE] = {.name = "gt_id", .spellings = "gt=%u", .optional = true}, [QUEUE] = {.name = "guc_id"}
#define JOB_FIELDS                                                                                           \
    QUEUE_FIELDS, [FENCE] = {.name = "fence", .type = FIELD_POINTER}, [SEQNO] = {.name = "seqno"}
#define CLASS_FIELDS                                                                                         \
    QUEUE_FIELDS, [ENGINE_CLASS] = {.name = "class", .spellings = "%u:%u"},                                  \
                  [ENGINE_MASK] = {.name = "logical_mask", .optional = true}

static const EventSpec events[] = {
    {"xe_sched_job_exec", "xe", ROLE_JOB, on_enqueue, {JOB_FIELDS}},
    {"xe_sched_job_run", "xe", ROLE_JOB, on_submit, {JOB_FIELDS}},
    {"xe_hw_fence_signal", "xe", ROLE_JOB, on_signal, {{.name = "fence", .type = FIELD_POINTER}}},
    {"xe_sched_job_set_error", "xe", ROLE_JOB, on_error, {JOB_FIELDS, [ERROR] = {.name = "error"}}},
    {"xe_exec_queue_create", "xe", ROLE_JOB, on_queue_created, {CLASS_FIELDS}},
    {"xe_exec_queue_submit", "xe", ROLE_JOB, on_queue_submitted, {CLASS_FIELDS}},
};

const Driver xe_driver = {
    .name = "xe",
    DRIVER_EVENTS(events),
    .needs = {{"xe_sched_job_exec|drm_sched_job|drm_sched_job_queue", "each job's enqueue and owner"},
              {"xe_sched_job_run|drm_run_job|drm_sched_job_run", "when jobs reached the firmware"},
              {"xe_hw_fence_signal|drm_sched_process_job|drm_sched_job_done", "when jobs ended"}},
    .clues = "xe_",
    .state_size = sizeof(Xe),
    .release = release,
};
