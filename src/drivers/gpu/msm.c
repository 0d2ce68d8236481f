/* msm, the mainline Adreno driver. Its rings are the priority levels of one GPU, and so of one block. */
#include "adreno.h"
#include "gpugantt/link/driver.h"

enum { ID, PID, RING, SEQNO, TICKS };
enum { ELAPSED = TICKS, START, END };

typedef struct {
    Map jobs;
    TickSpans ticks;
} Msm;

static void describe_job(Linker *linker, const Record *record, uint32_t job)
{
    Job *entry = link_job(linker, job);
    entry->block = link_block(linker, 0, "gpu");
    entry->context = link_context(linker, 0, record_u32(record, PID));
    trace_set_priority(linker->trace, job, (int32_t)(record_u32(record, RING) & 0xff));
    if (entry->thread == NONE)
        entry->thread = link_thread_of(linker, record_i32(record, PID));
    link_set_id(linker, job, record_u32(record, ID));
}

static void on_enqueue(Linker *linker, void *state, const Record *record)
{
    uint32_t *known_job = map_slot(&((Msm *)state)->jobs, record_u32(record, ID), 0);
    if (!link_is_late_enqueue(linker, *known_job))
        *known_job = link_new_job(linker, JOB_ON_RING);
    uint32_t job = *known_job;
    link_enqueued(linker, job);
    describe_job(linker, record, job);
    link_offer(linker, STAGE_ENQUEUE, job);
}

static void on_flush(Linker *linker, void *state, const Record *record)
{
    Msm *msm = state;
    uint32_t offered = link_accept(linker, STAGE_SUBMIT);
    uint32_t *job = map_slot(&msm->jobs, record_u32(record, ID), 0);
    if (*job == NONE)
        *job = link_late_submit(linker, record_u32(record, ID), 0);
    if (offered != NONE && *job != NONE && offered != *job)
        link_absorb(linker, offered, *job);
    if (offered != NONE || *job == NONE)
        *job = offered != NONE ? offered : link_new_job(linker, JOB_ON_RING);
    describe_job(linker, record, *job);
    link_submitted(linker, *job);
    ticks_anchor(&msm->ticks, *job, (TickPair){record_u64(record, TICKS), record->time});
}

static void on_retired(Linker *linker, void *state, const Record *record)
{
    Msm *msm = state;
    uint32_t job = map_take(&msm->jobs, record_u32(record, ID), 0);
    if (job == NONE)
        job = link_new_job(linker, JOB_ON_RING);
    describe_job(linker, record, job);
    link_keep_for_late_submit(linker, job, record_u32(record, ID), 0);
    ticks_retire(
        linker, &msm->ticks, job,
        (TickReport){record_u64(record, START), record_u64(record, END), 0, record_time(record, ELAPSED)});
}

static void finish(Linker *linker, void *state)
{
    ticks_finish(linker, &((Msm *)state)->ticks, ADRENO_COUNTER, ADRENO_HERTZ);
}

static void release(void *state)
{
    Msm *msm = state;
    map_free(&msm->jobs);
    ticks_release(&msm->ticks);
}

#define JOB_FIELDS                                                                                           \
    [ID] = {.name = "id"}, [PID] = {.name = "pid"},                                                          \
    [RING] = {.name = "ringid", .spellings = "ring=%u:%u|ring=%u"},                                          \
    [SEQNO] = {.name = "seqno", .optional = true}

static const EventSpec events[] = {
    {"msm_gpu_submit", "drm_msm_gpu", ROLE_JOB, on_enqueue, {JOB_FIELDS}},
    {"msm_gpu_submit_flush", "drm_msm_gpu", ROLE_JOB, on_flush, {JOB_FIELDS, [TICKS] = {.name = "ticks"}}},
    {"msm_gpu_submit_retired",
     "drm_msm_gpu",
     ROLE_JOB,
     on_retired,
     {
         JOB_FIELDS,
         [ELAPSED] = {.name = "elapsed"},
         [START] = {.name = "start_ticks", .spellings = "start=%u"},
         [END] = {.name = "end_ticks", .spellings = "end=%u"},
     }},
};

const Driver msm_driver = {
    .name = "msm",
    DRIVER_EVENTS(events),
    .needs = {{"msm_gpu_submit|drm_sched_job|drm_sched_job_queue", "each job's enqueue"},
              {"msm_gpu_submit_flush|drm_run_job|drm_sched_job_run", "when jobs reached the hardware"},
              {"msm_gpu_submit_retired", "when jobs ran"}},
    .clues = "msm_g",
    .state_size = sizeof(Msm),
    .finish = finish,
    .release = release,
};
