/*
 * Android's gpu_job_enqueue and gpu_sched_switch. A switch names what a block runs from its own timestamp
 * on, so each stretch between two is a slice, and a job has ended once it does not come back. Switches can
 * be logged late and out of order: they are gathered per block, and sorted at the end.
 */
#include "gpugantt/link/device_clock.h"
#include "gpugantt/link/driver.h"

#include "gpugantt/base/sort.h"

enum { ENQUEUE_CONTEXT, ENQUEUE_JOB, ENQUEUE_TYPE };
enum { SWITCH_BLOCK, SWITCH_TIME, SWITCH_CONTEXT, SWITCH_PRIORITY, SWITCH_JOB };

/* A job's first switch can be logged on another CPU just before its enqueue. */
#define LOGGING_RACE (50 * MICROSECOND)

typedef struct {
    KeyedVec switches; /* time, the device's until the end -> job, or NONE for idle */
    bool is_mali_slot;
} Timetable;

typedef struct {
    Map jobs; /* (context, job id) -> the latest job with them */
    VEC(Timetable) blocks;
    DeviceClock clock;
    uint32_t last_unqueued; /* 1 + the last job that a switch made */
    Nanos last_unqueued_at;
    bool saw_enqueue, jobs_change_blocks;
} Android;

static void describe_job(Linker *linker, uint32_t job, uint32_t context, uint32_t id)
{
    link_job(linker, job)->context = link_context(linker, 0, context);
    link_set_id(linker, job, id);
}

static void on_enqueue(Linker *linker, void *state, const Record *record)
{
    Android *android = state;
    uint32_t context = record_u32(record, ENQUEUE_CONTEXT);
    uint32_t id = record_u32(record, ENQUEUE_JOB);
    const char *type = record_name(record, ENQUEUE_TYPE);
    uint32_t *job = map_slot(&android->jobs, context, id);
    bool raced = *job != NONE && *job + 1 == android->last_unqueued &&
                 record->time - android->last_unqueued_at <= LOGGING_RACE;
    if (!raced) {
        bool software = strcmp(type, "Soft Job") == 0 || strcmp(type, "Dependency Only Job") == 0;
        *job = link_new_job(linker, software ? JOB_SOFTWARE : 0);
    }
    describe_job(linker, *job, context, id);
    link_job(linker, *job)->type = *type ? trace_type(linker->trace, type) : NONE;
    link_enqueued(linker, *job);
    android->saw_enqueue = true;
}

static void on_switch(Linker *linker, void *state, const Record *record)
{
    Android *android = state;
    const char *name = record_name(record, SWITCH_BLOCK);
    uint32_t block = trace_block(linker->trace, name);
    uint32_t context = record_u32(record, SWITCH_CONTEXT);
    uint32_t id = record_u32(record, SWITCH_JOB);
    Nanos time = record_time(record, SWITCH_TIME);
    VEC_COVER(android->blocks, block);
    Timetable *table = &android->blocks.items[block];
    if (table->switches.count == 0)
        table->is_mali_slot = starts_with(name, "job_slot_");
    clock_logged_at(&android->clock, time, record->time);

    /* Mali counts contexts from 0 and jobs from 1. PowerVR's idle names the job that just ended. */
    uint32_t job = NONE;
    if (context != 0 || (id != 0 && table->is_mali_slot)) {
        size_t jobs_before = linker->trace->jobs.count;
        job = link_keyed_job(linker, &android->jobs, context, id, 0);
        if (linker->trace->jobs.count > jobs_before) {
            describe_job(linker, job, context, id);
            android->last_unqueued = job + 1;
            android->last_unqueued_at = record->time;
        }
        Job *entry = link_job(linker, job);
        if (job_priority(linker->trace, entry) == NO_PRIORITY)
            trace_set_priority(linker->trace, job, record_i32(record, SWITCH_PRIORITY));
        clock_enqueued_at(&android->clock, time, entry->enqueue);
        link_touch(linker, job);
    }
    uint32_t leaving = table->switches.count ? VEC_LAST(table->switches).index : NONE;
    if (leaving != NONE && leaving != job)
        link_touch(linker, leaving);
    if (job == NONE || !record->maybe_cut || link_job(linker, job)->flags & JOB_DISCARDED)
        VEC_PUSH(table->switches, (Keyed){time, job});
    else
        VEC_PUSH(table->switches, (Keyed){time, NONE});
}

/* After a loss, the switch that ended a slice may be gone: the job began, and that is all that is known. */
static void add_slice(Linker *linker, uint32_t job, uint32_t block, Interval when)
{
    Trace *trace = linker->trace;
    Job *entry = link_job(linker, job);
    size_t next_loss = coverage_first_after(&trace->lost, when.begin);
    bool loss_begins_within = next_loss < trace->lost.count &&
                              trace->lost.items[next_loss].begin >= when.begin &&
                              (!known(when.end) || trace->lost.items[next_loss].begin < when.end);
    if (loss_begins_within) {
        trace_add_slice(trace, job, block, (Interval){when.begin, trace->lost.items[next_loss].begin});
        entry->flags |= JOB_LOSS | JOB_RUNNING;
        return;
    }
    trace_add_slice(trace, job, block, when);
    entry->end = MAX(entry->end, when.end);
}

/*
 * At the trace's end, a job that gave way to more urgent work may only be preempted. It has surely ended once
 * the block has gone idle, or run something no more urgent.
 */
static void unend_preempted_jobs(Linker *linker, const KeyedVec *switches)
{
    int32_t least_urgent_since = INT32_MIN;
    for (size_t i = switches->count; i-- > 0 && switches->items[i].index != NONE;) {
        Job *job = link_job(linker, switches->items[i].index);
        if (i + 1 < switches->count && job_priority(linker->trace, job) > least_urgent_since &&
            job->end == switches->items[i + 1].key)
            job->end = UNKNOWN;
        least_urgent_since = MAX(least_urgent_since, job_priority(linker->trace, job));
    }
}

/* A job that was enqueued and never ran belongs to the block that ran its context's other jobs of that type.
 */
static void place_waiting_jobs(Linker *linker, uint8_t source)
{
    Trace *trace = linker->trace;
    Map usual_block = {0};
    VEC_EACH(const Slice, slice, trace->slices) {
        const Job *job = link_job(linker, slice->job);
        if (job->source != source)
            continue;
        uint32_t *block = map_slot(&usual_block, job->context, job->type);
        *block = *block == NONE || *block == slice->block ? slice->block : NONE - 1;
    }
    VEC_EACH(Job, job, trace->jobs) {
        uint32_t block = job->source == source ? map_get(&usual_block, job->context, job->type) : NONE;
        if (block < NONE - 1)
            job->block = block;
    }
    map_free(&usual_block);
}

/*
 * A job with no enqueue may have run before the capture, and been preempted. It has not if the block has been
 * idle since, or has run less urgent work; but where jobs go on from block to block, that proves nothing.
 */
static void clip_resumed_jobs(Linker *linker, const Android *android, const KeyedVec *switches)
{
    int32_t least_urgent_before = INT32_MIN;
    bool was_idle = false;
    VEC_EACH(const Keyed, entry, *switches) {
        if (entry->index == NONE) {
            was_idle = true;
            continue;
        }
        Job *job = link_job(linker, entry->index);
        bool fresh = !(android->jobs_change_blocks && android->saw_enqueue) &&
                     (was_idle || job_priority(linker->trace, job) < least_urgent_before);
        if (!known(job->enqueue) && !fresh)
            job->flags |= JOB_CLIPPED | JOB_GUESSED;
        least_urgent_before = MAX(least_urgent_before, job_priority(linker->trace, job));
    }
}

/* Where jobs of its kind go on to a second block, a context's last job may just not have got there yet. */
static void doubt_jobs_between_blocks(Linker *linker, uint8_t source, const bool *changed_block)
{
    Trace *trace = linker->trace;
    Map last_changed = {0}; /* (context, type) -> job */
    for (uint32_t i = 0; i < trace->jobs.count; i++)
        if (changed_block[i])
            map_put(&last_changed, trace->jobs.items[i].context, trace->jobs.items[i].type, i);
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        Job *job = &trace->jobs.items[i];
        uint32_t last = job->source == source ? map_get(&last_changed, job->context, job->type) : NONE;
        if (last != NONE && i > last)
            job->flags |= JOB_GUESSED;
    }
    map_free(&last_changed);
}

/* The longest that a job has taken to start on the idle block; UNKNOWN when none is seen to. */
static Nanos longest_start(const Linker *linker, const KeyedVec *switches)
{
    Nanos longest = UNKNOWN;
    for (size_t i = 1; i < switches->count; i++) {
        const Keyed *idle = &switches->items[i - 1];
        const Keyed *next = &switches->items[i];
        Nanos enqueue =
            idle->index == NONE && next->index != NONE ? link_job(linker, next->index)->enqueue : UNKNOWN;
        if (known(enqueue))
            longest = MAX(longest, next->key - MAX(enqueue, idle->key));
    }
    return longest;
}

/*
 * Nothing says what a block ran before its first switch. If that starts a new job as promptly as an idle
 * block does, the guess is that it ran nothing.
 */
static void doubt_head(Linker *linker, uint32_t block, const KeyedVec *switches)
{
    Nanos first = switches->items[0].key;
    uint32_t job = switches->items[0].index;
    Nanos wait = job == NONE ? UNKNOWN : elapsed(link_job(linker, job)->enqueue, first);
    Nanos usual = longest_start(linker, switches);
    if (!known(wait) || (known(usual) && wait / 2 > usual)) {
        trace_add_unseen(linker->trace, block, (Interval){ALL_TIME.begin, first});
        return;
    }
    VEC_EACH(const Keyed, entry, *switches) {
        Job *waiter = entry->index == NONE ? NULL : link_job(linker, entry->index);
        if (waiter && known(job_total(waiter)) && waiter->enqueue < first)
            waiter->flags |= JOB_GUESSED;
    }
}

static void doubt_edges(Linker *linker, Android *android, uint8_t source)
{
    Trace *trace = linker->trace;
    bool *changed_block = allocate(trace->jobs.count, sizeof *changed_block);
    bool any = false;
    VEC_EACH(const Slice, slice, trace->slices) {
        Job *job = link_job(linker, slice->job);
        if (job->source != source)
            continue;
        changed_block[slice->job] |= job->block != NONE && job->block != slice->block;
        any |= changed_block[slice->job];
        job->block = slice->block;
    }
    android->jobs_change_blocks = link_verdict(linker, any ? 1 : UNKNOWN, "android/jobs-change-blocks") == 1;
    if (any)
        doubt_jobs_between_blocks(linker, source, changed_block);
    free(changed_block);
    VEC_EACH(const Timetable, table, android->blocks)
        clip_resumed_jobs(linker, android, &table->switches);
}

static void finish(Linker *linker, void *state)
{
    Android *android = state;
    ClockMap map = clock_decide(linker, &android->clock, "gpu_sched_switch");
    for (uint32_t block = 0; block < android->blocks.count; block++) {
        KeyedVec *switches = &android->blocks.items[block].switches;
        VEC_EACH(Keyed, entry, *switches) {
            entry->key = clock_map_time(&map, entry->key);
            if (map.doubtful && entry->index != NONE)
                link_job(linker, entry->index)->flags |= JOB_GUESSED;
        }
        sort_keyed(switches->items, switches->count);
        for (size_t first = 0, next = 0; first < switches->count; first = next) {
            uint32_t job = switches->items[first].index;
            while (next < switches->count && switches->items[next].index == job)
                next++;
            Nanos end = next < switches->count ? switches->items[next].key : UNKNOWN;
            if (job != NONE)
                add_slice(linker, job, block, (Interval){switches->items[first].key, end});
        }
    }
    for (uint32_t block = 0; block < android->blocks.count; block++) {
        const KeyedVec *switches = &android->blocks.items[block].switches;
        unend_preempted_jobs(linker, switches);
        if (switches->count)
            doubt_head(linker, block, switches);
    }
    uint8_t source = trace_source(linker->trace, linker->driver->name);
    doubt_edges(linker, android, source);
    place_waiting_jobs(linker, source);
}

static void release(void *state)
{
    Android *android = state;
    VEC_EACH(Timetable, table, android->blocks)
        VEC_FREE(table->switches);
    VEC_FREE(android->blocks);
    map_free(&android->jobs);
    device_clock_free(&android->clock);
}

static const EventSpec events[] = {
    {"gpu_job_enqueue",
     "gpu",
     ROLE_JOB,
     on_enqueue,
     {
         [ENQUEUE_CONTEXT] = {.name = "ctx_id"},
         [ENQUEUE_JOB] = {.name = "job_id"},
         [ENQUEUE_TYPE] = {.name = "type", .type = FIELD_NAME, .spellings = "type=%r"},
     }},
    {"gpu_sched_switch",
     "gpu",
     ROLE_JOB,
     on_switch,
     {
         [SWITCH_BLOCK] = {.name = "gpu_name", .type = FIELD_NAME},
         [SWITCH_TIME] = {.name = "timestamp", .type = FIELD_TIME, .spellings = "ts=%t"},
         [SWITCH_CONTEXT] = {.name = "next_ctx_id"},
         [SWITCH_PRIORITY] = {.name = "next_prio"},
         [SWITCH_JOB] = {.name = "next_job_id"},
     }},
};

const Driver android_driver = {
    .name = "android",
    DRIVER_EVENTS(events),
    .needs = {{"gpu_job_enqueue", "each job's enqueue, type and owner"},
              {"gpu_sched_switch", "when jobs ran"}},
    .state_size = sizeof(Android),
    .finish = finish,
    .release = release,
};
