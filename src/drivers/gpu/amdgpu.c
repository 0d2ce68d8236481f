/* amdgpu. A job is its fence's context and seqno, and ends when that fence, or the scheduler, says so. */
#include "amdgpu.h"

#include "gpugantt/link/driver.h"

enum { ID, TIMELINE, CONTEXT, SEQNO, RING };

static void describe_job(Linker *linker, const Record *record, uint32_t job)
{
    Job *entry = link_job(linker, job);
    entry->block = trace_block(linker->trace, record_name(record, TIMELINE));
    entry->context = trace_context(linker->trace, FENCE_CONTEXT_SCOPE, record_u64(record, CONTEXT));
    link_set_id(linker, job, record_u64(record, record_has(record, ID) ? ID : SEQNO));
    link_bind_fence(linker, job, record_u64(record, CONTEXT), record_u64(record, SEQNO));
    /* Up to 5.4, trace.dat holds the address of the ring's name, which differs between GPUs. */
    if (record_name(record, RING) && starts_with(record_name(record, RING), "ffff"))
        ring_clue(linker, job, CLUE_RING_ADDRESS, 0, record_name(record, RING));
}

static void on_enqueue(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint32_t job = link_fence_job(linker, record_u64(record, CONTEXT), record_u64(record, SEQNO));
    if (!link_is_late_enqueue(linker, job))
        job = link_new_job(linker, JOB_ON_RING);
    describe_job(linker, record, job);
    link_enqueued(linker, job);
    link_offer(linker, STAGE_ENQUEUE, job);
}

static void on_submit(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint32_t job = link_fence_job_to_submit(linker, record_u64(record, CONTEXT), record_u64(record, SEQNO));
    uint32_t offered = link_accept(linker, STAGE_SUBMIT);
    if (offered != NONE && offered != job && record_has(record, ID) &&
        link_id(linker, offered) == record_u64(record, ID)) {
        if (job != NONE)
            link_absorb(linker, offered, job);
        job = offered;
    }
    if (job == NONE)
        job = link_new_job(linker, JOB_ON_RING);
    describe_job(linker, record, job);
    if (record->comm == record_name(record, TIMELINE))
        ring_clue(linker, job, CLUE_THREAD, (uint32_t)record->pid, NULL);
    link_submitted(linker, job);
}

static bool is_amdgpu_ring(const char *name)
{
    return starts_with_any(name, "gfx|comp_|sdma|page|uvd|vce|vcn_|jpeg_|vpe");
}

/*
 * amdgpu signals fences from its interrupt handler. If that interrupt is lost, a timer finds them half a
 * second after it was armed, plus the timer wheel's rounding. Only the timer runs as a softirq; a trace
 * without that flag leaves the delay to go by.
 */
void amdgpu_check_end(Linker *linker, uint32_t job)
{
    const Interval timer_delay = {490 * MILLISECOND, 580 * MILLISECOND};
    const Record *record = linker->record;
    Job *entry = link_job(linker, job);
    Nanos waited = elapsed(entry->submit, record->time);
    bool is_by_timer =
        record->fired_in == FIRED_IN_SOFTIRQ ||
        (record->fired_in == FIRED_UNKNOWN && waited >= timer_delay.begin && waited < timer_delay.end &&
         !link_is_back_to_back(linker, link_cpu(linker)->gpu_interrupt));
    if (is_by_timer && !known(entry->end) &&
        (strcmp(linker->trace->sources.items[entry->source], "amdgpu") == 0 ||
         is_amdgpu_ring(block_name(linker->trace, entry->block))))
        entry->flags |= JOB_LATE_END;
}

static void on_interrupt(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_cpu(linker)->gpu_interrupt = record->time;
}

#define FIELDS                                                                                               \
    [ID] = {.name = "sched_job_id", .spellings = "sched_job=%u", .optional = true},                          \
    [TIMELINE] = {.name = "timeline", .type = FIELD_NAME},                                                   \
    [CONTEXT] = {.name = "context", .spellings = "fence=%u:%u"}, [SEQNO] = {.name = "seqno"},                \
    [RING] = {.name = "ring_name", .type = FIELD_NAME, .optional = true}

static const EventSpec events[] = {
    {"amdgpu_cs_ioctl", "amdgpu", ROLE_JOB, on_enqueue, {FIELDS}},
    {"amdgpu_sched_run_job", "amdgpu", ROLE_JOB, on_submit, {FIELDS}},
    /* Only for traces with no interrupt flags, so it is not worth recording, and names no system. */
    {"amdgpu_iv", NULL, ROLE_BACKGROUND, on_interrupt, {{0}}},
};

const Driver amdgpu_driver = {
    .name = "amdgpu",
    DRIVER_EVENTS(events),
    .needs = {{"amdgpu_cs_ioctl|drm_sched_job|drm_sched_job_queue", "each job's enqueue and owner"},
              {"amdgpu_sched_run_job|drm_run_job|drm_sched_job_run", "when jobs reached the hardware"},
              {"dma_fence_signaled|drm_sched_process_job|drm_sched_job_done", "when jobs ended"}},
    .clues = "amdgpu_",
};
