/*
 * dma_fence makes no jobs: its signals end other drivers' jobs, and its waits show blocked threads. A
 * scheduler job signals three fences: "scheduled" (context - 1) at submit; then, at its end, the hardware's
 * and "finished".
 */
#include "amdgpu.h"

#include "gpugantt/link/driver.h"

enum { DRIVER, TIMELINE, CONTEXT, SEQNO };

typedef struct {
    const char *scheduler_names[2]; /* interned: today's, and that before Linux 4.16 */
    Map scheduled; /* (context, seqno) -> place in times; only for kernels with no submit event */
    Int64Vec times;
    IndexVec strays; /* ends that only a signal reports */
} Fences;

static bool is_schedulers(Linker *linker, Fences *fences, const char *driver)
{
    if (!fences->scheduler_names[0]) {
        fences->scheduler_names[0] = intern_format(linker->trace->strings, "drm_sched");
        fences->scheduler_names[1] = intern_format(linker->trace->strings, "amd_sched");
    }
    return driver == fences->scheduler_names[0] || driver == fences->scheduler_names[1];
}

/* A scheduler's fence that ends no known job is a "scheduled" one, or the end of a job from before the trace.
 */
static void take_lone_signal(Linker *linker, Fences *fences, const Signal *signal)
{
    if (!linker->saw_submit && linker->trace->jobs.count) {
        map_put(&fences->scheduled, signal->context, signal->seqno, (uint32_t)fences->times.count);
        VEC_PUSH(fences->times, signal->time);
    }
    if (!linker->saw_scheduler_end &&
        link_fence_job_to_submit(linker, signal->context + 1U, signal->seqno) == NONE)
        VEC_PUSH(fences->strays, ring_stray_end(linker, trace_block(linker->trace, signal->timeline)));
}

static Signal signal_in(const Record *record)
{
    return (Signal){record->time, record_name(record, TIMELINE), record_u32(record, CONTEXT),
                    record_u32(record, SEQNO), UNKNOWN};
}

static void take_hardware_signal(Linker *linker, CpuState *cpu, const Record *record)
{
    cpu->hardware = signal_in(record);
    link_announce_signal(linker, record_name(record, DRIVER), &cpu->hardware);
    link_fence_unblocks(linker, cpu->hardware.context, cpu->hardware.seqno);
    if (linker->wants_lone_signals &&
        trace_find_timeline(linker->trace, FENCE_DMA, cpu->hardware.context) != NONE)
        VEC_PUSH(linker->lone_signals, cpu->hardware);
}

static INLINE_CALLS void on_signal(Linker *linker, void *state, const Record *record)
{
    Fences *fences = state;
    CpuState *cpu = link_cpu(linker);
    SignalWatch *watch = &cpu->watch;
    bool schedulers = is_schedulers(linker, fences, record_name(record, DRIVER));
    bool is_watched = schedulers && watch->notify && link_is_back_to_back(linker, watch->time);
    linker->saw_signal = true;
    uint32_t job = link_fence_signalled(linker, record_u32(record, CONTEXT), record_u32(record, SEQNO));
    if (job != NONE) {
        ring_hardware_signal(linker, job);
        /* The scheduler has just reported the same end, without knowing the job. */
        bool reported = is_watched && watch->job == NONE;
        if (reported)
            ring_forget_stray_end(linker, watch->stray);
        amdgpu_check_end(linker, job);
        link_ended(linker, job, reported ? watch->time : record->time);
    } else if (!schedulers) {
        take_hardware_signal(linker, cpu, record);
    } else if (is_watched) {
        Signal signal = signal_in(record);
        uint32_t scheduled = map_take(&fences->scheduled, signal.context - 1U, signal.seqno);
        signal.scheduled = scheduled == NONE ? UNKNOWN : fences->times.items[scheduled];
        if (!record->maybe_cut || watch->job == NONE)
            watch->notify(linker, watch, &signal);
    } else {
        Signal signal = signal_in(record);
        take_lone_signal(linker, fences, &signal);
    }
    if (schedulers)
        watch->notify = NULL;
}

static void on_wait_start(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_wait_for(linker, FENCE_DMA, record_u32(record, CONTEXT), record_u32(record, SEQNO));
}

/* Where the scheduler logs its ends, those are the ones that count, and lone signals are all "scheduled". */
static void finish(Linker *linker, void *state)
{
    const Fences *fences = state;
    for (size_t i = 0; linker->saw_scheduler_end && i < fences->strays.count; i++)
        ring_forget_stray_end(linker, fences->strays.items[i]);
}

static void release(void *state)
{
    Fences *fences = state;
    map_free(&fences->scheduled);
    VEC_FREE(fences->times);
    VEC_FREE(fences->strays);
}

#define FIELDS                                                                                               \
    [DRIVER] = {.name = "driver", .type = FIELD_NAME},                                                       \
    [TIMELINE] = {.name = "timeline", .type = FIELD_NAME}, [CONTEXT] = {.name = "context"},                  \
    [SEQNO] = {.name = "seqno"}

static const EventSpec events[] = {
    {"dma_fence_signaled", "dma_fence", ROLE_BYSTANDER, on_signal, {FIELDS}},
    {"dma_fence_wait_start", "dma_fence", ROLE_BACKGROUND, on_wait_start, {FIELDS}},
    {"dma_fence_wait_end", "dma_fence", ROLE_BACKGROUND, link_on_wait_end, {FIELDS}},
    /* Their names up to Linux 4.9. */
    {"fence_signaled", "fence", ROLE_BYSTANDER, on_signal, {FIELDS}},
    {"fence_wait_start", "fence", ROLE_BACKGROUND, on_wait_start, {FIELDS}},
    {"fence_wait_end", "fence", ROLE_BACKGROUND, link_on_wait_end, {FIELDS}},
};

const Driver dma_fence_driver = {
    .name = "dma_fence",
    DRIVER_EVENTS(events),
    .state_size = sizeof(Fences),
    .finish = finish,
    .release = release,
};
