/*
 * ivpu, for Intel's NPU. Firmware runs the queues, so there is latency only.
 *
 * One event says "create", "submit" or "done". trace.dat holds only that word's address, so there the stages
 * are told by their order: a job has no id yet when it is created, and is submitted by the same thread.
 */
#include "gpugantt/link/driver.h"
#include "ioctls.h"

#include <inttypes.h>

enum { STAGE, CONTEXT, ENGINE, ID };
enum { CREATE, SUBMIT, DONE };

typedef struct {
    Ioctls ioctls; /* their detail is the context */
    Map open;      /* (context, id) -> job */
} Ivpu;

static uint32_t block_of(Linker *linker, uint32_t engine)
{
    static const char *const names[] = {"npu compute", "npu copy"};
    return engine < COUNT_OF(names) ? link_block(linker, engine, "%s", names[engine])
                                    : link_block(linker, engine, "npu engine %" PRIu32, engine);
}

static void submit(Linker *linker, Ivpu *ivpu, const Record *record, Ioctl *ioctl)
{
    uint32_t job = link_new_job(linker, JOB_LATENCY);
    Job *entry = link_job(linker, job);
    entry->block = block_of(linker, record_u32(record, ENGINE));
    entry->thread = link_thread(linker);
    entry->context = context_of_thread(linker, entry->thread, record_u32(record, CONTEXT));
    if (ioctl)
        ioctl_enqueues(linker, ioctl, job);
    link_set_id(linker, job, record_u32(record, ID));
    link_submitted(linker, job);
    map_put(&ivpu->open, record_u32(record, CONTEXT), record_u32(record, ID), job);
}

/* Its fence, the first and only one of a dma-fence context, is signalled just before. */
static void end(Linker *linker, uint32_t job)
{
    const Signal *signal = ring_hardware_signal(linker, NONE);
    link_ended(linker, job, linker->record->time);
    if (signal && signal->seqno == 1)
        link_signalled_by(linker, job, signal);
}

static void on_job(Linker *linker, void *state, const Record *record)
{
    Ivpu *ivpu = state;
    uint32_t context = record_u32(record, CONTEXT);
    uint64_t stage = record_u64(record, STAGE);
    if (record->maybe_cut)
        return;
    if (record_u32(record, ID) == 0) {
        ioctl_begins(linker, &ivpu->ioctls, context);
        return;
    }
    uint32_t job = map_take(&ivpu->open, context, record_u32(record, ID));
    Ioctl *ioctl = ioctl_in_progress(linker, &ivpu->ioctls);
    ioctl = ioctl && ioctl->detail == context ? ioctl : NULL;
    if (stage == SUBMIT || (stage != DONE && ioctl))
        submit(linker, ivpu, record, ioctl);
    else if (job != NONE)
        end(linker, job);
    else
        trace_add_stray_end(linker->trace, record->time);
}

/* Ids are used again at once, so after a loss an open job's may be another's. */
static void on_loss(Linker *linker, void *state)
{
    Ivpu *ivpu = state;
    (void)linker;
    ivpu->ioctls.count = 0;
    map_free(&ivpu->open);
}

static void release(void *state)
{
    Ivpu *ivpu = state;
    VEC_FREE(ivpu->ioctls);
    map_free(&ivpu->open);
}

static const EventSpec events[] = {
    {"job",
     "vpu",
     ROLE_JOB,
     on_job,
     {
         [STAGE] = {.name = "event", .spellings = "create%0|submit%1|done%2", .optional = true},
         [CONTEXT] = {.name = "ctx_id", .spellings = "context:%u"},
         [ENGINE] = {.name = "engine_id", .spellings = "engine:%u"},
         [ID] = {.name = "job_id", .spellings = "job:%u"},
     }},
};

const Driver ivpu_driver = {
    .name = "ivpu",
    DRIVER_EVENTS(events),
    .needs = {{"job", "the NPU's jobs (Linux 6.13 and later)"}},
    .clues = "jsm_|intel_vpu_",
    .state_size = sizeof(Ivpu),
    .on_loss = on_loss,
    .release = release,
};
