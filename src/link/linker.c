#include "gpugantt/link/driver.h"

#include <assert.h>
#include <inttypes.h>

/* A thread may be preempted between two tracepoints; an interrupt may not. */
#define THREAD_ADJACENCY (100 * MILLISECOND)
#define INTERRUPT_ADJACENCY (2 * MILLISECOND)

uint32_t link_new_job(Linker *linker, JobFlag flags)
{
    uint32_t job = trace_add_job(linker->trace, trace_source(linker->trace, linker->driver->name));
    link_job(linker, job)->flags = (uint16_t)flags;
    if (linker->record && linker->record->maybe_cut)
        trace_discard_job(linker->trace, job);
    return job;
}

uint32_t link_keyed_job(Linker *linker, Map *map, uint64_t a, uint64_t b, JobFlag flags)
{
    uint32_t *job = map_slot(map, a, b);
    if (*job == NONE)
        *job = link_new_job(linker, flags);
    return *job;
}

void link_touch_at(Linker *linker, uint32_t job, EventPlace place)
{
    if (linker->keep_origins)
        VEC_PUSH(linker->trace->origins, (Origin){job, place});
}

void link_touch(Linker *linker, uint32_t job)
{
    link_touch_at(linker, job, link_place(linker));
}

uint32_t link_named_thread(Linker *linker, int32_t pid, const char *comm)
{
    uint32_t thread = thread_seen(linker->trace, pid, comm, linker->record->time);
    linker->trace->threads.items[thread].is_linked = true;
    return thread;
}

uint32_t link_thread(Linker *linker)
{
    const Record *record = linker->record;
    if (record->pid < 0)
        return NONE;
    uint32_t thread = link_named_thread(linker, record->pid, record->comm);
    if (record->tgid)
        thread_set_process(linker->trace, thread, record->tgid, PROCESS_CERTAIN);
    return thread;
}

uint32_t link_thread_of(Linker *linker, int32_t pid)
{
    return pid >= 0 && pid == linker->record->pid ? link_thread(linker)
                                                  : link_named_thread(linker, pid, NULL);
}

uint32_t link_main_thread(Linker *linker, int32_t process)
{
    uint32_t thread = link_thread_of(linker, process);
    thread_set_process(linker->trace, thread, process, PROCESS_CLAIMED);
    return thread;
}

void link_enqueued(Linker *linker, uint32_t job)
{
    Job *entry = link_job(linker, job);
    if (!known(entry->enqueue)) {
        entry->enqueue = linker->record->time;
        entry->thread = link_thread(linker);
    }
    link_touch(linker, job);
}

void link_submitted(Linker *linker, uint32_t job)
{
    Job *entry = link_job(linker, job);
    if (!known(entry->submit)) {
        entry->submit = linker->record->time;
        if (elapsed(entry->enqueue, entry->submit) >= SLOW_SUBMIT && linker->record->pid > 0)
            trace_set_submitter(linker->trace, job, linker->record->pid);
    }
    linker->saw_submit = true;
    link_touch(linker, job);
}

void link_ended(Linker *linker, uint32_t job, Nanos time)
{
    Job *entry = link_job(linker, job);
    link_touch(linker, job);
    if (known(entry->end) || job_end_is_untraced(entry))
        return;
    entry->end = time;
    if (entry->flags & JOB_ON_RING)
        VEC_PUSH(linker->ring_ends, (RingEnd){time, job, NONE});
}

void link_never_ends(Linker *linker, uint32_t job)
{
    link_job(linker, job)->end = UNKNOWN;
    link_job(linker, job)->flags |= JOB_LATENCY | JOB_CLIPPED;
}

void link_ran(Linker *linker, uint32_t job, Interval when)
{
    Job *entry = link_job(linker, job);
    entry->flags &= (uint16_t) ~(JOB_ON_RING | JOB_LATENCY);
    entry->end = when.end;
    trace_add_slice(linker->trace, job, entry->block, when);
}

void link_absorb(Linker *linker, uint32_t job, uint32_t duplicate)
{
    Job *kept = link_job(linker, job);
    const Job *dropped = link_job(linker, duplicate);
    assert(job != duplicate);
    if (known(dropped->enqueue) && (!known(kept->enqueue) || dropped->enqueue < kept->enqueue)) {
        kept->enqueue = dropped->enqueue;
        kept->thread = dropped->thread;
    }
    trace_discard_job(linker->trace, duplicate);
}

void link_keep_for_late_submit(Linker *linker, uint32_t job, uint64_t a, uint64_t b)
{
    if (known(link_job(linker, job)->submit))
        return;
    if (linker->record->time - linker->last_early_end > TOLERATED_SKEW)
        map_free(&linker->early_ends);
    linker->last_early_end = linker->record->time;
    map_put(&linker->early_ends, a, b, job);
}

uint32_t link_late_submit(Linker *linker, uint64_t a, uint64_t b)
{
    uint32_t job = map_get(&linker->early_ends, a, b);
    Nanos end = job == NONE ? UNKNOWN : link_job(linker, job)->end;
    return known(end) && linker->record->time - end <= TOLERATED_SKEW ? job : NONE;
}

bool link_is_late_enqueue(const Linker *linker, uint32_t job)
{
    const Job *entry = job == NONE ? NULL : link_job(linker, job);
    return entry && !known(entry->enqueue) && known(entry->submit) &&
           linker->record->time - entry->submit <= TOLERATED_SKEW;
}

uint32_t link_context(Linker *linker, uint32_t device, uint64_t id)
{
    return trace_context(linker->trace, device << 8 | linker->driver_index, id);
}

uint32_t link_anonymous_context(Linker *linker, uint64_t key)
{
    static const char prefix[] = "context/";
    Trace *trace = linker->trace;
    size_t known_before = trace->contexts.count;
    uint32_t context = trace_anonymous_context(trace, linker->driver_index, key);
    if (trace->contexts.count == known_before)
        return context;
    for (size_t i = 0, count = linker->highest_anonymous ? 0 : linker->calibration.entries.count; i < count;
         i++)
        if (starts_with(linker->calibration.entries.items[i].key, prefix))
            linker->highest_anonymous =
                MAX(linker->highest_anonymous, linker->calibration.entries.items[i].value);
    int64_t number = link_verdict(linker, MAX(linker->highest_anonymous, (int64_t)context) + 1,
                                  "%s%s/%" PRIx64, prefix, linker->driver->name, key);
    linker->highest_anonymous = MAX(linker->highest_anonymous, number);
    trace->contexts.items[context].id = intern_format(trace->strings, "%" PRId64, number);
    return context;
}

uint32_t link_block(Linker *linker, uint64_t key, const char *format, ...)
{
    uint32_t *block = map_slot(&linker->keyed_blocks, linker->driver_index, key);
    if (*block == NONE) {
        Text name = {0};
        va_list arguments;
        va_start(arguments, format);
        text_vformat(&name, format, arguments);
        va_end(arguments);
        *block = trace_block(linker->trace, intern(linker->trace->strings, text_string(&name), name.count));
        VEC_FREE(name);
    }
    return *block;
}

void link_offer(Linker *linker, Stage stage, uint32_t job)
{
    linker->saw_offered_submit |= stage == STAGE_SUBMIT;
    map_put(&linker->offers, (uint32_t)linker->record->pid, stage, job);
}

static Nanos stage_time(const Job *job, Stage stage)
{
    return stage == STAGE_ENQUEUE ? job->enqueue : job->submit;
}

uint32_t link_accept(Linker *linker, Stage stage)
{
    Nanos now = linker->record->time;
    uint32_t job = map_take(&linker->offers, (uint32_t)linker->record->pid, stage);
    Nanos offered = job == NONE ? UNKNOWN : stage_time(link_job(linker, job), stage);
    if (!known(offered) || now - offered > THREAD_ADJACENCY)
        return NONE;
    if (linker->early_accepts[stage].count == 0)
        linker->first_accept[stage] = offered;
    if (offered - linker->first_accept[stage] <= TOLERATED_SKEW)
        VEC_PUSH(linker->early_accepts[stage], job);
    return job;
}

/* Where two drivers report each stage, a capture may open between the two, and has only the later instant. */
void link_doubt_half_reports(Linker *linker)
{
    Trace *trace = linker->trace;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        /* The scheduler's ends show that its submits were being recorded too. */
        bool half_seen = stage == STAGE_SUBMIT && linker->saw_scheduler_end && !linker->saw_offered_submit;
        if (linker->early_accepts[stage].count == 0 && !half_seen)
            continue;
        Map whole = {0};
        VEC_EACH(const uint32_t, job, linker->early_accepts[stage])
            map_put(&whole, *job, 0, *job);
        for (uint32_t i = 0; i < trace->jobs.count; i++) {
            Job *job = link_job(linker, i);
            Nanos time = stage_time(job, stage);
            if (job_start(job) > trace->range.begin + TOLERATED_SKEW)
                break;
            if (!known(time) || time > trace->range.begin + TOLERATED_SKEW || map_get(&whole, i, 0) != NONE ||
                (half_seen && known(job->enqueue)))
                continue;
            job->flags |= JOB_GUESSED;
            if (stage == STAGE_SUBMIT && job->block != NONE)
                trace_add_unseen(trace, job->block, (Interval){ALL_TIME.begin, time});
        }
        map_free(&whole);
    }
}

void link_forget_neighbours(Linker *linker)
{
    map_free(&linker->offers);
    *link_cpu(linker) = (CpuState){.hardware.time = UNKNOWN, .gpu_interrupt = UNKNOWN};
}

uint32_t link_fence_job(const Linker *linker, uint64_t context, uint64_t seqno)
{
    return map_get(&linker->fence_jobs, (uint32_t)context, (uint32_t)seqno);
}

uint32_t link_fence_signalled(Linker *linker, uint64_t context, uint64_t seqno)
{
    uint32_t job = map_take(&linker->fence_jobs, (uint32_t)context, (uint32_t)seqno);
    if (job != NONE)
        link_keep_for_late_submit(linker, job, (uint32_t)context, (uint32_t)seqno);
    return job;
}

uint32_t link_fence_job_to_submit(Linker *linker, uint64_t context, uint64_t seqno)
{
    uint32_t job = link_fence_job(linker, context, seqno);
    return job != NONE ? job : link_late_submit(linker, (uint32_t)context, (uint32_t)seqno);
}

void link_blocked_on(Linker *linker, uint32_t job, uint64_t context, uint64_t seqno)
{
    uint32_t *first = map_slot(&linker->blocking_fences, (uint32_t)context, (uint32_t)seqno);
    VEC_PUSH(linker->blocked_jobs, (BlockedJob){job, *first});
    *first = (uint32_t)linker->blocked_jobs.count - 1;
}

void link_fence_unblocks(Linker *linker, uint64_t context, uint64_t seqno)
{
    uint32_t first = linker->blocking_fences.count
                         ? map_take(&linker->blocking_fences, (uint32_t)context, (uint32_t)seqno)
                         : NONE;
    EACH_LINKED(BlockedJob, blocked, linker->blocked_jobs, first)
    trace_set_ready(linker->trace, blocked->job, linker->record->time);
}

void link_bind_fence(Linker *linker, uint32_t job, uint64_t context, uint64_t seqno)
{
    if (!known(link_job(linker, job)->end))
        map_put(&linker->fence_jobs, (uint32_t)context, (uint32_t)seqno, job);
    link_add_fence(linker, FENCE_DMA, context,
                   (FenceUse){.value = seqno, .role = FENCE_SIGNALS, .job = job, .producer = NONE});
}

static FenceMaker *find_fence_maker(const Linker *linker, const char *name)
{
    VEC_EACH(FenceMaker, maker, linker->fence_makers)
        if (maker->name == name)
            return maker;
    return NULL;
}

void link_listen_for_signals(Linker *linker, const char *maker, SignalListener *notify, void *state)
{
    VEC_EACH(const FenceMaker, known_maker, linker->fence_makers)
        if (known_maker->notify == notify)
            return;
    FenceMaker listener = {intern(linker->trace->strings, maker, strlen(maker)), notify, state};
    FenceMaker *seen = find_fence_maker(linker, listener.name);
    if (seen)
        *seen = listener;
    else
        VEC_PUSH(linker->fence_makers, listener);
}

void link_announce_signal(Linker *linker, const char *maker, const Signal *signal)
{
    enum { MOST_FENCE_MAKERS = 16 };
    const FenceMaker *seen = find_fence_maker(linker, maker);
    if (!seen && linker->fence_makers.count < MOST_FENCE_MAKERS)
        VEC_PUSH(linker->fence_makers, (FenceMaker){.name = maker});
    else if (seen && seen->notify && !linker->record->maybe_cut)
        seen->notify(linker, seen->state, signal);
}

void link_signalled_by(Linker *linker, uint32_t job, const Signal *signal)
{
    link_add_fence(linker, FENCE_DMA, signal->context,
                   (FenceUse){.value = signal->seqno, .role = FENCE_SIGNALS, .job = job, .producer = NONE});
}

static __attribute__((noinline)) void add_cpus(Linker *linker)
{
    while (linker->cpus.count <= linker->record->cpu)
        VEC_PUSH(linker->cpus, (CpuState){.hardware.time = UNKNOWN, .gpu_interrupt = UNKNOWN});
}

CpuState *link_cpu(Linker *linker)
{
    if (linker->cpus.count <= linker->record->cpu)
        add_cpus(linker);
    return &linker->cpus.items[linker->record->cpu];
}

bool link_is_back_to_back(const Linker *linker, Nanos earlier)
{
    return known(earlier) && linker->record->time - earlier <= INTERRUPT_ADJACENCY;
}

int64_t link_verdict(Linker *linker, int64_t judged, const char *key_format, ...)
{
    Text key = {0};
    va_list arguments;
    va_start(arguments, key_format);
    text_vformat(&key, key_format, arguments);
    va_end(arguments);
    int64_t verdict = judged;
    if (known(judged))
        verdict = calibration_put(&linker->calibration, text_string(&key), judged);
    else
        calibration_get(&linker->calibration, text_string(&key), &verdict);
    VEC_FREE(key);
    return verdict;
}

void link_release(Linker *linker)
{
    calibration_free(&linker->calibration);
    map_free(&linker->fence_jobs);
    map_free(&linker->offers);
    map_free(&linker->early_ends);
    map_free(&linker->blocking_fences);
    VEC_FREE(linker->blocked_jobs);
    map_free(&linker->keyed_blocks);
    map_free(&linker->clue_index);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        VEC_FREE(linker->early_accepts[stage]);
    VEC_FREE(linker->lone_signals);
    VEC_FREE(linker->fence_makers);
    VEC_FREE(linker->cpus);
    VEC_FREE(linker->ring_ends);
    VEC_FREE(linker->clues);
}
