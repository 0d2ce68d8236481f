/*
 * GPU render stages, which user-space drivers write to Perfetto traces.
 *
 *   vk_queue_submit      [ Command Buffer                    ]    outermost stages are a job's slices
 *         |                [ Render Pass      ]  [ Compute ]      the rest nest by time
 *      enqueue               [ Binning ][ GMEM ]
 *
 * The outermost stages of one submission are one job, unless the kernel has a job for the same work: that one
 * then gets the stages, and their times too if it has none as good.
 */
#include "stage_hosts.h"
#include "stage_nesting.h"
#include "stage_slices.h"
#include "stage_submits.h"

#include "gpugantt/link/driver.h"

enum { QUEUE, STAGE, DURATION, CONTEXT, SUBMISSION, GPU, SEQUENCE };
enum { SUBMIT_ID, SUBMIT_QUEUE };

/* The parts of a submission follow each other within this. */
#define SUBMISSION_GAP SECOND

typedef struct {
    Drafts drafts;
    VEC(StageQueue) queues;
    Map queue_of_name; /* (name, GPU) */
    Submits submits;
    Nestings nestings;
    StageSlices slices;
    Map timelines;         /* (context, block) -> a number */
    Map job_of_submission; /* (context and block or NONE, id), of the jobs made here */
    Map helped_jobs;       /* (owner, id), of any job */
    Map typed_by_parts;    /* job */
    Map measured_hosts;    /* job */
    Map engines_with_blocks;
    uint64_t hosted, nameless, blockless;
    Interval nameless_time; /* from the first such stage to the last */
} Stages;

static StageQueue queue_of(Stages *stages, StringPool *strings, const Record *record)
{
    const char *name = record_name(record, QUEUE);
    uint32_t *place = map_slot(&stages->queue_of_name, key_of_address(name), record_u32(record, GPU));
    if (*place == NONE) {
        *place = (uint32_t)stages->queues.count;
        VEC_PUSH(stages->queues, stage_queue_named(strings, name, record_u32(record, GPU)));
    }
    return stages->queues.items[*place];
}

/* Every process numbers its contexts alike. Where the process is unknown, its writer stands for it. */
static uint64_t owner_of(const Record *record)
{
    uint64_t context = record_u64(record, CONTEXT);
    return key_of_pair(record->pid > 0 ? (uint32_t)record->pid : ~record_u32(record, SEQUENCE),
                       context ^ context >> 32);
}

static void on_stage(Linker *linker, void *state, const Record *record)
{
    Stages *stages = state;
    Draft draft = {
        .stage = {.when = {record->time, time_shifted(record->time, MAX(record_time(record, DURATION), 0))},
                  .name = record_name(record, STAGE),
                  .job = NONE,
                  .thread = link_thread(linker)},
        .queue = queue_of(stages, linker->trace->strings, record),
        .submission = record_u32(record, SUBMISSION),
        .owner = owner_of(record),
        .process = record->pid,
        .place = link_place(linker)};
    if (!record_has(record, SUBMISSION) || (draft.submission == 0 && !draft.queue.counts_alone))
        draft.submission = NO_SUBMISSION;
    if (is_helper_stage(draft.stage.name))
        draft.queue.role = QUEUE_HELPER;
    else if (draft_is_work(&draft) && interval_length(draft.stage.when) == 0)
        draft.queue.role = draft.queue.counts_alone ? QUEUE_LABELS : QUEUE_COMMENTS;
    VEC_PUSH(stages->drafts, draft);
}

static void on_submit(Linker *linker, void *state, const Record *record)
{
    Stages *stages = state;
    submits_add(&stages->submits, linker, record_u32(record, SUBMIT_ID), record_u64(record, SUBMIT_QUEUE));
}

static void add_enqueue(Linker *linker, Stages *stages, const Draft *draft, uint32_t index)
{
    Job *job = link_job(linker, index);
    if (draft->submission == NO_SUBMISSION || !submits_are_traced(&stages->submits, draft->process)) {
        job->flags |= JOB_NO_ENQUEUE;
        return;
    }
    uint32_t *timeline =
        map_slot(&stages->timelines, job->context, draft->queue.counts_alone ? job->block : NONE);
    *timeline = MIN(*timeline, (uint32_t)stages->timelines.count);
    const Submit *submit = submits_take(&stages->submits, draft->process, (uint32_t)draft->submission,
                                        *timeline, draft->stage.when.begin);
    if (!submit)
        return;
    job->enqueue = submit->time;
    job->thread = submit->thread;
    job->flags |= submit->is_guessed ? JOB_GUESSED : 0;
    link_touch_at(linker, index, submit->place);
}

/* Jobs of one name on two engines are not alike. */
static uint32_t type_of(Trace *trace, const Stages *stages, const Draft *draft)
{
    const RenderStage *stage = &draft->stage;
    return trace_type(trace, is_outermost_on_many_engines(&stages->nestings, draft)
                                 ? intern_format(trace->strings, "%s %s", stage->engine, stage->name)
                                 : stage->name);
}

static uint32_t submission_job(Linker *linker, Stages *stages, const Draft *draft, uint32_t block)
{
    uint32_t context = link_anonymous_context(linker, draft->owner);
    uint64_t scope = key_of_pair(context, draft->queue.counts_alone ? block : NONE);
    uint32_t index = map_get(&stages->job_of_submission, scope, draft->submission);
    if (index != NONE && draft->stage.when.begin - link_job(linker, index)->end <= SUBMISSION_GAP) {
        /* The driver's own chores may come before a submission's first command buffer. */
        if (draft->queue.role == QUEUE_WORK && map_take(&stages->typed_by_parts, index, 0) != NONE)
            link_job(linker, index)->type = type_of(linker->trace, stages, draft);
        return index;
    }
    index = link_new_job(linker, 0);
    Job *job = link_job(linker, index);
    job->block = block;
    job->context = context;
    job->type = type_of(linker->trace, stages, draft);
    job->thread = draft->stage.thread;
    if (draft->queue.role == QUEUE_PARTS)
        map_put(&stages->typed_by_parts, index, 0, true);
    if (draft->submission != NO_SUBMISSION) {
        link_set_id(linker, index, draft->submission);
        map_put(&stages->job_of_submission, scope, draft->submission, index);
    }
    add_enqueue(linker, stages, draft, index);
    return index;
}

static void add_slice(Linker *linker, Stages *stages, const Draft *draft, uint32_t block, Interval when)
{
    Job *job = link_job(linker, draft->stage.job);
    job->end = MAX(job->end, when.end);
    stage_slices_add(&stages->slices, (StageSlice){when, draft->stage.engine, draft->stage.job, block});
}

static void measure_host(Linker *linker, Stages *stages, const Draft *draft, HostChoice choice)
{
    Job *job = link_job(linker, choice.host->job);
    Interval when = draft->stage.when;
    when.begin = CLAMP(when.begin, choice.host->start, choice.host->end);
    when.end = CLAMP(when.end, when.begin, choice.host->end);
    uint32_t *is_begun = map_slot(&stages->measured_hosts, choice.host->job, 0);
    if (*is_begun == NONE)
        job->end = when.end;
    *is_begun = 1;
    job->flags &= (uint16_t) ~(JOB_ON_RING | JOB_LATENCY | JOB_LATE_END | JOB_CLIPPED);
    job->flags |= choice.has_rival ? JOB_GUESSED : 0;
    add_slice(linker, stages, draft, job->block, when);
}

static void count_nameless(Stages *stages, Interval when)
{
    stages->nameless_time = stages->nameless ? interval_hull(stages->nameless_time, when) : when;
    stages->nameless++;
}

/* Whether the engine has a block, or can get one. */
static bool has_room(const Trace *trace, Map *engines, const char *engine)
{
    if (trace->blocks.count < MAX_BLOCKS)
        map_put(engines, key_of_address(engine), 0, true);
    return map_get(engines, key_of_address(engine), 0) != NONE;
}

static void give_job(Linker *linker, Stages *stages, const Hosts *hosts, Draft *draft)
{
    HostChoice choice = hosts_choose(hosts, draft->process, draft->stage.when);
    bool is_whole = !is_orphan(&stages->nestings, draft);
    if (choice.host) {
        stages->hosted++;
        draft->stage.job = choice.host->job;
        if (choice.holds_all && !choice.host->is_measured && is_whole)
            measure_host(linker, stages, draft, choice);
    } else if (has_room(linker->trace, &stages->engines_with_blocks, draft->stage.engine)) {
        uint32_t block = trace_block(linker->trace, draft->stage.engine);
        draft->stage.job = submission_job(linker, stages, draft, block);
        add_slice(linker, stages, draft, block, draft->stage.when);
        link_job(linker, draft->stage.job)->flags |= is_whole ? 0 : JOB_PARTIAL | JOB_CLIPPED;
    } else {
        stages->blockless++;
    }
    if (draft->submission != NO_SUBMISSION && !draft->queue.counts_alone)
        map_put(&stages->helped_jobs, draft->owner, draft->submission, draft->stage.job);
}

static void add_row(Linker *linker, const Stages *stages, Draft *draft)
{
    Trace *trace = linker->trace;
    if (draft->parent != NONE) {
        draft->stage.job = stages->drafts.items[draft->parent].stage.job;
    } else if (draft->queue.role == QUEUE_HELPER) {
        draft->stage.job = map_get(&stages->helped_jobs, draft->owner, draft->submission);
        draft->stage.depth = draft->stage.job != NONE;
    }
    if (draft->stage.job != NONE)
        link_touch_at(linker, draft->stage.job, draft->place);
    trace->range.end = MAX(trace->range.end, draft->stage.when.end);
    VEC_PUSH(trace->stages.rows, draft->stage);
}

static void add_notes(Trace *trace, const Stages *stages, bool made_jobs)
{
    if (stages->nameless)
        trace_note(trace, NOTE_WARNING,
                   "no job for %s render stage%s: the queue's name is not in the trace, as after a ring "
                   "buffer wraps; record with a larger size_kb, or with incremental_state_config",
                   count_label(stages->nameless).text, plural(stages->nameless));
    if (stages->blockless)
        trace_note(trace, NOTE_WARNING, "no job for %s render stage%s: a trace can have at most %d blocks",
                   count_label(stages->blockless).text, plural(stages->blockless), MAX_BLOCKS);
    if (stages->hosted)
        trace_note(trace, NOTE_INFO,
                   "matched %s outermost render stage%s to kernel jobs, by process and time",
                   count_label(stages->hosted).text, plural(stages->hosted));
    if (made_jobs)
        trace_note(trace, NOTE_INFO,
                   "render stages show only the processes whose driver was traced: others may have "
                   "used the GPU while it looks idle");
}

static void finish(Linker *linker, void *state)
{
    Stages *stages = state;
    Trace *trace = linker->trace;
    size_t kernel_jobs = trace->jobs.count;
    size_t kernel_blocks = trace->blocks.count;
    nest_stages(&stages->drafts, &stages->nestings);
    submits_index(&stages->submits);
    Hosts hosts = hosts_index(linker);
    VEC_EACH(Draft, draft, stages->drafts)
        if (draft->parent == NONE && draft_is_work(draft))
            give_job(linker, stages, &hosts, draft);
        else if (draft->queue.role == QUEUE_NAMELESS)
            count_nameless(stages, draft->stage.when);
    hosts_free(&hosts);
    stage_slices_finish(&stages->slices, trace);
    VEC_RESERVE(trace->stages.rows, stages->drafts.count);
    VEC_EACH(Draft, draft, stages->drafts)
        add_row(linker, stages, draft);
    for (size_t block = kernel_blocks; stages->nameless && block < trace->blocks.count; block++)
        trace_add_unseen(trace, (uint32_t)block, stages->nameless_time);
    add_notes(trace, stages, trace->jobs.count > kernel_jobs);
}

static void release(void *state)
{
    Stages *stages = state;
    VEC_FREE(stages->drafts);
    VEC_FREE(stages->queues);
    submits_free(&stages->submits);
    stage_slices_free(&stages->slices);
    Map *maps[] = {&stages->queue_of_name,     &stages->nestings.facts,     &stages->timelines,
                   &stages->job_of_submission, &stages->helped_jobs,        &stages->typed_by_parts,
                   &stages->measured_hosts,    &stages->engines_with_blocks};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}

static const EventSpec events[] = {
    {"gpu_render_stage",
     NULL,
     ROLE_JOB,
     on_stage,
     {
         [QUEUE] = {.name = "queue", .type = FIELD_NAME},
         [STAGE] = {.name = "stage", .type = FIELD_NAME},
         [DURATION] = {.name = "duration_ns"},
         [CONTEXT] = {.name = "context"},
         [SUBMISSION] = {.name = "submission_id", .optional = true},
         [GPU] = {.name = "gpu"},
         [SEQUENCE] = {.name = "sequence"},
     }},
    {"vk_queue_submit",
     NULL,
     ROLE_JOB,
     on_submit,
     {[SUBMIT_ID] = {.name = "submission_id"}, [SUBMIT_QUEUE] = {.name = "vk_queue", .optional = true}}},
};

const Driver render_stage_driver = {
    .name = "render_stages",
    DRIVER_EVENTS(events),
    .state_size = sizeof(Stages),
    .finish = finish,
    .release = release,
};
