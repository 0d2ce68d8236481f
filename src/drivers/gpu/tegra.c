/*
 * NVDLA, PVA and the Tegra DRM engines: job_submit, job_prefence, job_timestamps and job_postfence.
 *
 * Only job_submit names the engine, and every engine counts its job ids from 1, so a completion can fit
 * several open jobs. Each DLA or PVA queue has a syncpoint of its own, though. A first pass over the
 * completions learns whose each syncpoint is from those that fit one job only; a second matches them all.
 */
#include "gpugantt/link/device_clock.h"
#include "gpugantt/link/driver.h"

#include <inttypes.h>

enum { SUBMIT_CLASS, SUBMIT_ID, SUBMIT_TICKS };
enum { FENCE_JOB, FENCE_SYNCPOINT_ID, FENCE_THRESHOLD };
enum { DONE_ID, DONE_BEGIN, DONE_END };

typedef struct {
    const char *name;
    uint8_t class_id;
    uint8_t queue_shift; /* where the job id keeps its queue; 0 on the DRM engines, which have none */
} Engine;

static const Engine engines[] = {
    {"host1x", 0x01, 0}, {"NVJPG1", 0x07, 0},  {"NVENC", 0x21, 0},  {"NVENC1", 0x22, 0},
    {"GR2D", 0x51, 0},   {"GR2D_SB", 0x52, 0}, {"VIC", 0x5d, 0},    {"GR3D", 0x60, 0},
    {"NVJPG", 0xc0, 0},  {"NVDEC", 0xf0, 0},   {"PVA0", 0xf1, 24},  {"PVA1", 0xf2, 24},
    {"DLA0", 0xf3, 16},  {"DLA1", 0xf4, 16},   {"NVDEC1", 0xf5, 0}, {"OFA", 0xf8, 0},
};

typedef struct {
    int64_t ticks;
    uint32_t job;
    uint32_t older; /* while matching: the next candidate with its id, on another engine */
    bool has_queue, matched;
} Submit;

typedef struct {
    uint32_t syncpoint, threshold;
    EventPlace place;
} Postfence;

typedef struct {
    int64_t begin, end;
    Nanos logged;
    uint32_t id;
    uint32_t submits_before;  /* how many were logged before it */
    uint32_t first_postfence; /* NONE when none followed */
    uint32_t submit;          /* its match */
    bool guessed;
    bool followed; /* by another completion in its thread, so no postfence of its own is yet to come */
    EventPlace place;
} Completion;

typedef struct {
    uint32_t completion;
    Postfence fence;
} CompletionFence;

typedef struct {
    uint32_t context, block, votes;
} SyncpointOwner;

typedef struct {
    VEC(Submit) submits;
    VEC(Completion) completions;
    VEC(CompletionFence) postfences;
    Map by_thread; /* (pid, 0) -> its last submit; (pid, 1) -> its last completion, if that came later */
    Map votes;     /* (syncpoint, context) -> matches that were certain */
    Map owner_of_syncpoint, syncpoint_of_context;
    VEC(SyncpointOwner) owners;
} Tegra;

static int64_t ticks_of(const Record *record, unsigned field)
{
    return (int64_t)MIN(record_u64(record, field), (uint64_t)TIME_LIMIT);
}

static void on_submit(Linker *linker, void *state, const Record *record)
{
    Tegra *tegra = state;
    uint32_t class_id = record_u32(record, SUBMIT_CLASS);
    uint32_t id = record_u32(record, SUBMIT_ID);
    const Engine *engine = NULL;
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        engine = engines[i].class_id == class_id ? &engines[i] : engine;
    bool has_queue = engine && engine->queue_shift;
    uint32_t job = link_new_job(linker, 0);
    Job *entry = link_job(linker, job);
    entry->block = engine ? link_block(linker, class_id, "%s", engine->name)
                          : link_block(linker, class_id, "class %" PRIx32, class_id);
    entry->context =
        link_context(linker, class_id, has_queue ? id >> engine->queue_shift : (uint32_t)record->pid);
    if (!engine || engine->name[0] != 'D')
        entry->source = trace_source(linker->trace, has_queue ? "pva" : "tegra");
    link_set_id(linker, job, id);
    link_enqueued(linker, job);

    map_put(&tegra->by_thread, (uint32_t)record->pid, 0, (uint32_t)tegra->submits.count);
    VEC_PUSH(tegra->submits, (Submit){ticks_of(record, SUBMIT_TICKS), job, NONE, has_queue, false});
    map_take(&tegra->by_thread, (uint32_t)record->pid, 1);
}

/* The submit that this thread has just logged, if the fence is that job's. */
static const Submit *own_submit(const Linker *linker, const Tegra *tegra, const Record *record)
{
    uint32_t index = map_get(&tegra->by_thread, (uint32_t)record->pid, 0);
    const Submit *submit = index == NONE ? NULL : &tegra->submits.items[index];
    return submit && link_id(linker, submit->job) == record_u32(record, FENCE_JOB) ? submit : NULL;
}

static Postfence fence_of(const Linker *linker, const Record *record)
{
    return (Postfence){record_u32(record, FENCE_SYNCPOINT_ID), record_u32(record, FENCE_THRESHOLD),
                       link_place(linker)};
}

static void add_fence(Linker *linker, uint32_t job, FenceRole role, Postfence fence)
{
    link_touch_at(linker, job, fence.place);
    link_add_fence(linker, FENCE_SYNCPOINT, fence.syncpoint,
                   (FenceUse){.value = fence.threshold, .role = role, .job = job, .producer = NONE});
}

static void on_prefence(Linker *linker, void *state, const Record *record)
{
    const Submit *submit = own_submit(linker, state, record);
    if (submit)
        add_fence(linker, submit->job, FENCE_WAITS, fence_of(linker, record));
}

/* The DRM engines log it with the submit; DLA and PVA after the timestamps. */
static void on_postfence(Linker *linker, void *state, const Record *record)
{
    Tegra *tegra = state;
    uint32_t done = map_get(&tegra->by_thread, (uint32_t)record->pid, 1);
    const Submit *submit = own_submit(linker, tegra, record);
    if (done != NONE && tegra->completions.items[done].id == record_u32(record, FENCE_JOB)) {
        Completion *completion = &tegra->completions.items[done];
        completion->first_postfence = MIN(completion->first_postfence, (uint32_t)tegra->postfences.count);
        VEC_PUSH(tegra->postfences, (CompletionFence){done, fence_of(linker, record)});
    } else if (submit && !submit->has_queue) {
        add_fence(linker, submit->job, FENCE_SIGNALS, fence_of(linker, record));
    }
}

static void on_timestamps(Linker *linker, void *state, const Record *record)
{
    Tegra *tegra = state;
    uint32_t id = record_u32(record, DONE_ID);
    Completion completion = {.begin = ticks_of(record, DONE_BEGIN),
                             .end = ticks_of(record, DONE_END),
                             .logged = record->time,
                             .id = id,
                             .submits_before = (uint32_t)tegra->submits.count,
                             .first_postfence = NONE,
                             .place = link_place(linker)};
    if (completion.begin == 0 || completion.end < completion.begin)
        return;
    uint32_t *last = map_slot(&tegra->by_thread, (uint32_t)record->pid, 1);
    if (*last != NONE)
        tegra->completions.items[*last].followed = true;
    *last = (uint32_t)tegra->completions.count;
    VEC_PUSH(tegra->completions, completion);
}

static const Postfence *postfence_of(const Tegra *tegra, const Completion *completion)
{
    return completion->first_postfence == NONE ? NULL
                                               : &tegra->postfences.items[completion->first_postfence].fence;
}

static const SyncpointOwner *owner_of(const Tegra *tegra, const Postfence *fence)
{
    uint32_t index = fence ? map_get(&tegra->owner_of_syncpoint, fence->syncpoint, 0) : NONE;
    return index == NONE ? NULL : &tegra->owners.items[index];
}

static bool waits_for(const Trace *trace, const Job *job, const Postfence *postfence)
{
    EACH_FENCE(fence, trace, job)
        if (fence->role == FENCE_WAITS && fence->value == postfence->threshold &&
            trace->timelines.items[fence->timeline].id == postfence->syncpoint)
            return true;
    return false;
}

typedef enum { NO_FIT, POOR, POSSIBLE, LIKELY, OWNER } Fit;

/* A postfence is logged right after its timestamps, unless the capture stops or loses events between them. */
static bool surely_has_no_postfence(const Trace *trace, const Completion *completion)
{
    Interval after = {completion->logged, completion->logged + MILLISECOND};
    return (completion->followed || after.end < trace->range.end) && !coverage_touches(&trace->lost, after);
}

static Fit fit(const Linker *linker, const Tegra *tegra, const Completion *completion, const Submit *submit)
{
    enum { OUTVOTED = 4 };
    const Job *job = link_job(linker, submit->job);
    const Postfence *fence = postfence_of(tegra, completion);
    if (submit->matched || submit->ticks > completion->begin || (fence && !submit->has_queue))
        return NO_FIT;
    if (!fence)
        return submit->has_queue && tegra->postfences.count &&
                       surely_has_no_postfence(linker->trace, completion)
                   ? POOR
                   : LIKELY;
    const SyncpointOwner *owner = owner_of(tegra, fence);
    if (owner && owner->context == job->context)
        return OWNER;
    uint32_t usual = map_get(&tegra->syncpoint_of_context, job->context, 0);
    uint32_t votes = map_get(&tegra->votes, fence->syncpoint, job->context);
    if (owner && usual != NONE && (votes == NONE || votes * OUTVOTED < owner->votes))
        return NO_FIT;
    return waits_for(linker->trace, job, fence)         ? POOR
           : usual != NONE && usual != fence->syncpoint ? POSSIBLE
                                                        : LIKELY;
}

/* An engine only uses an id again once its last holder is gone, so an id has one candidate an engine. */
static void add_candidate(const Linker *linker, Tegra *tegra, Map *candidates, uint32_t index)
{
    Submit *submits = tegra->submits.items;
    const Job *job = link_job(linker, submits[index].job);
    uint32_t *newest = map_slot(candidates, job_driver_id(linker->trace, job), 0);
    submits[index].older = *newest;
    submits[index].matched = false;
    *newest = index;
    for (Submit *newer = &submits[index]; newer->older != NONE; newer = &submits[newer->older])
        if (link_job(linker, submits[newer->older].job)->block == job->block) {
            newer->older = submits[newer->older].older;
            return;
        }
}

static void match_completions(const Linker *linker, Tegra *tegra)
{
    Map candidates = {0}; /* id -> the newest */
    uint32_t added = 0;
    Map doubted = {0}; /* submits that a guess passed over: they are only left because of it */
    VEC_EACH(Completion, completion, tegra->completions) {
        Fit best = NO_FIT;
        completion->submit = NONE;
        while (added < completion->submits_before)
            add_candidate(linker, tegra, &candidates, added++);
        for (uint32_t index = map_get(&candidates, completion->id, 0); index != NONE;) {
            Fit score = fit(linker, tegra, completion, &tegra->submits.items[index]);
            if (score != NO_FIT && score >= best) {
                if (score == best)
                    map_put(&doubted, completion->submit, 0, 0);
                completion->guessed = score == best || score == POOR ||
                                      (map_get(&doubted, index, 0) != NONE &&
                                       !owner_of(tegra, postfence_of(tegra, completion)));
                completion->submit = index;
                best = score;
            }
            index = tegra->submits.items[index].older;
        }
        if (completion->submit != NONE)
            tegra->submits.items[completion->submit].matched = true;
    }
    map_free(&doubted);
    map_free(&candidates);
}

static void learn_syncpoint_owners(const Linker *linker, Tegra *tegra)
{
    VEC_EACH(const Completion, completion, tegra->completions) {
        const Postfence *fence = postfence_of(tegra, completion);
        if (!fence || completion->submit == NONE || completion->guessed)
            continue;
        const Job *job = link_job(linker, tegra->submits.items[completion->submit].job);
        uint32_t *votes = map_slot(&tegra->votes, fence->syncpoint, job->context);
        *votes = *votes == NONE ? 1 : *votes + 1;
        uint32_t *index = map_slot(&tegra->owner_of_syncpoint, fence->syncpoint, 0);
        if (*index == NONE) {
            *index = (uint32_t)tegra->owners.count;
            VEC_PUSH(tegra->owners, (SyncpointOwner){0});
        }
        if (*votes > tegra->owners.items[*index].votes) {
            tegra->owners.items[*index] = (SyncpointOwner){job->context, job->block, *votes};
            map_put(&tegra->syncpoint_of_context, job->context, 0, fence->syncpoint);
        }
    }
}

/* Submits are logged at once, and completions only when the driver cleans up. */
static TickClock settle_clock(Linker *linker, const Tegra *tegra)
{
    static const int64_t rates[] = {31250000, 19200000, 38400000, 1000000000};
    TickReadings prompt = {0};
    TickReadings late = {0};
    VEC_EACH(const Submit, submit, tegra->submits)
        VEC_PUSH(prompt, (TickReading){submit->ticks, link_job(linker, submit->job)->enqueue});
    VEC_EACH(const Completion, completion, tegra->completions)
        VEC_PUSH(late, (TickReading){completion->end, completion->logged});
    TickClock clock = tick_clock_decide(linker, &prompt, &late, rates, COUNT_OF(rates), "job_timestamps");
    VEC_FREE(prompt);
    VEC_FREE(late);
    return clock;
}

static uint32_t job_without_submit(Linker *linker, const Tegra *tegra, const Completion *completion)
{
    const SyncpointOwner *owner = owner_of(tegra, postfence_of(tegra, completion));
    uint32_t job = link_new_job(linker, 0);
    link_job(linker, job)->block = owner ? owner->block : link_block(linker, UINT64_MAX, "unknown engine");
    link_job(linker, job)->context = owner ? owner->context : NONE;
    link_set_id(linker, job, completion->id);
    return job;
}

/*
 * A job whose engine is unknown ran on one of them. One that was never reported may have started as soon as
 * the last that was had ended.
 */
static void add_unseen(Linker *linker, const Tegra *tegra, Interval on_unknown_engine, const uint32_t *jobs)
{
    Trace *trace = linker->trace;
    typedef struct {
        bool used, has_end, has_unreported;
        Nanos last_end, first_unreported;
    } EngineUse;
    EngineUse *uses = allocate(trace->blocks.count, sizeof *uses);
    for (size_t i = 0; i < tegra->completions.count; i++) {
        const Job *job = link_job(linker, jobs[i]);
        EngineUse *use = &uses[job->block];
        use->last_end = use->has_end ? MAX(use->last_end, job->end) : job->end;
        use->has_end = true;
    }
    VEC_EACH(const Submit, submit, tegra->submits) {
        const Job *job = link_job(linker, submit->job);
        EngineUse *use = &uses[job->block];
        use->used = true;
        if (!known(job->end) && !use->has_unreported) {
            use->has_unreported = true;
            use->first_unreported = job->enqueue;
        }
    }
    for (uint32_t block = 0; block < trace->blocks.count; block++) {
        const EngineUse *use = &uses[block];
        if (use->used && on_unknown_engine.begin < on_unknown_engine.end)
            trace_add_unseen(trace, block, on_unknown_engine);
        if (use->has_unreported)
            trace_add_unseen(
                trace, block,
                (Interval){use->has_end ? MAX(use->last_end, use->first_unreported) : use->first_unreported,
                           ALL_TIME.end});
    }
    free(uses);
}

static void finish(Linker *linker, void *state)
{
    Tegra *tegra = state;
    if (tegra->completions.count == 0)
        return;
    match_completions(linker, tegra);
    learn_syncpoint_owners(linker, tegra);
    match_completions(linker, tegra);
    TickClock clock = settle_clock(linker, tegra);
    Interval on_unknown_engine = {TIME_LIMIT, -TIME_LIMIT};
    uint32_t *jobs = allocate(tegra->completions.count, sizeof *jobs);
    for (size_t i = 0; i < tegra->completions.count; i++) {
        const Completion *completion = &tegra->completions.items[i];
        const Submit *submit = completion->submit == NONE ? NULL : &tegra->submits.items[completion->submit];
        jobs[i] = submit ? submit->job : job_without_submit(linker, tegra, completion);
        Job *job = link_job(linker, jobs[i]);
        Interval ran = {tick_time(&clock, completion->begin), tick_time(&clock, completion->end)};
        if (!submit && job->context == NONE)
            on_unknown_engine =
                (Interval){MIN(on_unknown_engine.begin, ran.begin), MAX(on_unknown_engine.end, ran.end)};
        /* The submit is logged after the hand-over, so a job can begin before its line. */
        if (submit && job->enqueue > ran.begin) {
            job->enqueue = tick_time(&clock, submit->ticks);
            job->flags |= JOB_ADJUSTED;
        }
        job->flags |= (submit && completion->guessed) || clock.map.doubtful ? JOB_GUESSED : 0;
        link_touch_at(linker, jobs[i], completion->place);
        link_ran(linker, jobs[i], ran);
    }
    VEC_EACH(const CompletionFence, postfence, tegra->postfences)
        add_fence(linker, jobs[postfence->completion], FENCE_SIGNALS, postfence->fence);
    add_unseen(linker, tegra, on_unknown_engine, jobs);
    free(jobs);
}

static void release(void *state)
{
    Tegra *tegra = state;
    VEC_FREE(tegra->submits);
    VEC_FREE(tegra->completions);
    VEC_FREE(tegra->postfences);
    VEC_FREE(tegra->owners);
    map_free(&tegra->by_thread);
    map_free(&tegra->votes);
    map_free(&tegra->owner_of_syncpoint);
    map_free(&tegra->syncpoint_of_context);
}

#define SYSTEMS "nvdla_ftrace|tegra|tegra_pva"
#define FENCE_FIELDS                                                                                         \
    [FENCE_JOB] = {.name = "job_id"}, [FENCE_SYNCPOINT_ID] = {.name = "syncpt_id"},                          \
    [FENCE_THRESHOLD] = {.name = "threshold"}

static const EventSpec events[] = {
    {"job_submit",
     SYSTEMS,
     ROLE_JOB,
     on_submit,
     {
         [SUBMIT_CLASS] = {.name = "class_id", .spellings = "class=%x"},
         [SUBMIT_ID] = {.name = "job_id", .spellings = "id=%u"},
         [SUBMIT_TICKS] = {.name = "hw_timestamp", .spellings = "ts=%u"},
     }},
    {"job_prefence", SYSTEMS, ROLE_JOB, on_prefence, {FENCE_FIELDS}},
    {"job_postfence", SYSTEMS, ROLE_JOB, on_postfence, {FENCE_FIELDS}},
    {"job_timestamps",
     SYSTEMS,
     ROLE_JOB,
     on_timestamps,
     {
         [DONE_ID] = {.name = "job_id"},
         [DONE_BEGIN] = {.name = "begin"},
         [DONE_END] = {.name = "end"},
     }},
};

const Driver tegra_driver = {
    .name = "nvdla",
    DRIVER_EVENTS(events),
    .needs = {{"job_submit", "each job's engine, enqueue and owner"},
              {"job_timestamps", "when jobs ran"},
              {"job_postfence", "dependencies, and tell equal job ids apart"}},
    .clues = "pva_|nvdla_",
    .state_size = sizeof(Tegra),
    .finish = finish,
    .release = release,
};
