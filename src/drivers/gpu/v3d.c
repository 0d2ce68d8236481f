/* v3d, on the Raspberry Pi. Each queue runs one job at a time, so a submit is a true begin. */
#include "gpugantt/link/driver.h"
#include "gpugantt/link/serial_queue.h"
#include "ioctls.h"

enum { DEVICE, SEQNO, IS_RENDER };

typedef enum { QUEUE_BIN, QUEUE_RENDER, QUEUE_TFU, QUEUE_CSD, QUEUE_CACHE_CLEAN, QUEUE_CPU } QueueKind;

typedef struct {
    SerialQueue serial;
    uint32_t ioctls; /* since the last job began */
    Ioctl last_ioctl;
} Queue;

typedef struct {
    VEC(Queue) queues; /* by block */
    uint32_t first_device;
    bool saw_end;
} V3d;

static Queue *queue_of(Linker *linker, V3d *v3d, const Record *record, QueueKind kind)
{
    static const char *const names[] = {"v3d_bin", "v3d_render",      "v3d_tfu",
                                        "v3d_csd", "v3d_cache_clean", "v3d_cpu"};
    /* Named as the scheduler names it. Only a second device's queues carry its number. */
    uint32_t device = record_u32(record, DEVICE);
    if (v3d->queues.count == 0)
        v3d->first_device = (uint32_t)link_verdict(linker, device, "v3d/first-device");
    uint64_t key = key_of_pair(device, kind);
    uint32_t block = device == v3d->first_device
                         ? link_block(linker, key, "%s", names[kind])
                         : link_block(linker, key, "%s dev%u", names[kind], (unsigned)device);
    VEC_COVER(v3d->queues, block);
    v3d->queues.items[block].serial.block = block;
    return &v3d->queues.items[block];
}

static void note_ioctl(Linker *linker, V3d *v3d, const Record *record, QueueKind kind)
{
    Queue *queue = queue_of(linker, v3d, record, kind);
    queue->ioctls++;
    queue->last_ioctl = ioctl_of_record(linker, 0);
}

/* An ioctl has no seqno. Without the scheduler's events, it is the job's only if there was just one. */
static uint32_t job_without_scheduler(Linker *linker, Queue *queue)
{
    uint32_t job = link_new_job(linker, JOB_NO_ENQUEUE);
    if (queue->ioctls == 1) {
        ioctl_enqueues(linker, &queue->last_ioctl, job);
        link_job(linker, job)->flags |= JOB_GUESSED;
        link_job(linker, job)->context = thread_as_context(linker, queue->last_ioctl.thread);
    }
    return job;
}

static void begin(Linker *linker, V3d *v3d, const Record *record, QueueKind kind)
{
    Queue *queue = queue_of(linker, v3d, record, kind);
    uint32_t job = link_accept(linker, STAGE_SUBMIT);
    if (job == NONE)
        job = job_without_scheduler(linker, queue);
    queue->ioctls -= queue->ioctls > 0;
    if (record_has(record, SEQNO))
        link_set_id(linker, job, record_u64(record, SEQNO));
    serial_begin(linker, &queue->serial, job, record_u64(record, SEQNO));
}

static void end(Linker *linker, V3d *v3d, const Record *record, QueueKind kind)
{
    serial_end(linker, &queue_of(linker, v3d, record, kind)->serial, record_u64(record, SEQNO));
    v3d->saw_end = true;
}

static void finish(Linker *linker, void *state)
{
    const V3d *v3d = state;
    VEC_EACH(const Queue, queue, v3d->queues)
        serial_finish(linker, &queue->serial, v3d->saw_end);
}

static void on_list(Linker *linker, void *state, const Record *record)
{
    begin(linker, state, record, record_u32(record, IS_RENDER) ? QUEUE_RENDER : QUEUE_BIN);
}

#define HANDLER(name, action, kind)                                                                          \
    static void name(Linker *linker, void *state, const Record *record)                                      \
    {                                                                                                        \
        action(linker, state, record, kind);                                                                 \
    }

HANDLER(on_list_ioctl, note_ioctl, QUEUE_RENDER)
HANDLER(on_tfu_ioctl, note_ioctl, QUEUE_TFU)
HANDLER(on_csd_ioctl, note_ioctl, QUEUE_CSD)
HANDLER(on_tfu, begin, QUEUE_TFU)
HANDLER(on_csd, begin, QUEUE_CSD)
HANDLER(on_clean, begin, QUEUE_CACHE_CLEAN)
HANDLER(on_cpu, begin, QUEUE_CPU)
HANDLER(on_bin_done, end, QUEUE_BIN)
HANDLER(on_render_done, end, QUEUE_RENDER)
HANDLER(on_tfu_done, end, QUEUE_TFU)
HANDLER(on_csd_done, end, QUEUE_CSD)
HANDLER(on_clean_done, end, QUEUE_CACHE_CLEAN)
HANDLER(on_cpu_done, end, QUEUE_CPU)

static void release(void *state)
{
    VEC_FREE(((V3d *)state)->queues);
}

#define DEVICE_FIELD [DEVICE] = {.name = "dev"}
#define JOB_FIELDS DEVICE_FIELD, [SEQNO] = {.name = "seqno"}

static const EventSpec events[] = {
    {"v3d_submit_cl_ioctl", "v3d", ROLE_JOB, on_list_ioctl, {DEVICE_FIELD}},
    {"v3d_submit_tfu_ioctl", "v3d", ROLE_JOB, on_tfu_ioctl, {DEVICE_FIELD}},
    {"v3d_submit_csd_ioctl", "v3d", ROLE_JOB, on_csd_ioctl, {DEVICE_FIELD}},
    {"v3d_submit_cl",
     "v3d",
     ROLE_JOB,
     on_list,
     {JOB_FIELDS, [IS_RENDER] = {.name = "is_render", .spellings = "BCL%0|RCL%1"}}},
    {"v3d_submit_tfu", "v3d", ROLE_JOB, on_tfu, {JOB_FIELDS}},
    {"v3d_submit_csd", "v3d", ROLE_JOB, on_csd, {JOB_FIELDS}},
    {"v3d_cache_clean_begin", "v3d", ROLE_JOB, on_clean, {DEVICE_FIELD}},
    {"v3d_cpu_job_begin", "v3d", ROLE_JOB, on_cpu, {DEVICE_FIELD}},
    {"v3d_bcl_irq", "v3d", ROLE_JOB, on_bin_done, {JOB_FIELDS}},
    {"v3d_rcl_irq", "v3d", ROLE_JOB, on_render_done, {JOB_FIELDS}},
    {"v3d_tfu_irq", "v3d", ROLE_JOB, on_tfu_done, {JOB_FIELDS}},
    {"v3d_csd_irq", "v3d", ROLE_JOB, on_csd_done, {JOB_FIELDS}},
    {"v3d_cache_clean_end", "v3d", ROLE_JOB, on_clean_done, {DEVICE_FIELD}},
    {"v3d_cpu_job_end", "v3d", ROLE_JOB, on_cpu_done, {DEVICE_FIELD}},
};

const Driver v3d_driver = {
    .name = "v3d",
    DRIVER_EVENTS(events),
    .needs = {{"drm_sched_job|drm_sched_job_queue", "each job's enqueue and owner"},
              {"v3d_submit_cl|v3d_submit_tfu|v3d_submit_csd|drm_run_job|drm_sched_job_run",
               "when jobs began"},
              {"v3d_bcl_irq|v3d_rcl_irq|v3d_tfu_irq|v3d_csd_irq|drm_sched_process_job|drm_sched_job_done",
               "when jobs ended"}},
    .clues = "v3d_",
    .state_size = sizeof(V3d),
    .finish = finish,
    .release = release,
};
