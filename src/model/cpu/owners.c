#include "gpugantt/model/trace.h"

Owner owner_of_thread(const Trace *trace, uint32_t thread)
{
    if (thread == NONE)
        return NO_OWNER;
    int32_t tgid = thread_process(trace, thread);
    return tgid == NO_PID ? -(Owner)thread - 1 : tgid;
}

uint32_t thread_of_job(const Trace *trace, const Job *job)
{
    return job->thread != NONE || job->context == NONE ? job->thread
                                                       : trace->contexts.items[job->context].thread;
}

const char *owner_name(const Trace *trace, uint32_t thread)
{
    if (thread == NONE)
        return NULL;
    int32_t tgid = thread_process(trace, thread);
    Nanos time = MAX(trace->threads.items[thread].life.begin, trace->range.begin);
    uint32_t main = tgid == NO_PID ? NONE : thread_find(trace, tgid, time);
    if (main != NONE && trace->threads.items[main].command)
        return trace->threads.items[main].command;
    const char *name = thread_comm(trace, main);
    return *name ? name : thread_label(trace, thread);
}

static bool has_started(const Trace *trace, const IndexVec *jobs, size_t place, Nanos time)
{
    return job_start(&trace->jobs.items[jobs->items[place]]) <= time;
}

size_t jobs_started_by(const Trace *trace, const IndexVec *jobs, Nanos time, size_t guess)
{
    size_t low = MIN(guess, jobs->count);
    size_t high = low;
    for (size_t step = 1; low > 0 && !has_started(trace, jobs, low - 1, time); step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < jobs->count && has_started(trace, jobs, high, time); step *= 2) {
        low = high + 1;
        high = MIN(high + step, jobs->count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (has_started(trace, jobs, middle, time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void order_jobs(const Trace *trace, IndexVec *jobs)
{
    Keyed *order = reallocate(NULL, jobs->count, sizeof *order);
    for (size_t i = 0; i < jobs->count; i++)
        order[i] = (Keyed){job_start(&trace->jobs.items[jobs->items[i]]), jobs->items[i]};
    sort_keyed(order, jobs->count);
    for (size_t i = 0; i < jobs->count; i++)
        jobs->items[i] = order[i].index;
    free(order);
}

static uint32_t place_of_owner(Owners *owners, Owner owner)
{
    uint32_t *place = map_slot(&owners->places, (uint64_t)owner, 0);
    if (*place == NONE) {
        *place = (uint32_t)owners->list.count;
        VEC_PUSH(owners->list, (OwnerJobs){.owner = owner});
    }
    return *place;
}

static void find_sole_users(Trace *trace)
{
    bool any_opaque = false;
    VEC_EACH(Block, block, trace->blocks) {
        any_opaque |= block->opaque;
        block->sole_user = NO_OWNER;
    }
    bool *is_used = allocate(trace->blocks.count, sizeof *is_used);
    for (size_t i = 0; any_opaque && i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (job->block == NONE)
            continue;
        Owner owner = owner_of_thread(trace, thread_of_job(trace, job));
        Owner *user = &trace->blocks.items[job->block].sole_user;
        *user = !is_used[job->block] || *user == owner ? owner : NO_OWNER;
        is_used[job->block] = true;
    }
    free(is_used);
}

void owners_index(Trace *trace)
{
    Owners *owners = &trace->owners;
    owners_free(owners);
    owners->version++;
    uint32_t *place_of = allocate(trace->threads.count, sizeof *place_of); /* by thread, plus one */
    Nanos latest = UNKNOWN;
    bool in_order = true;
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        uint32_t thread = thread_of_job(trace, job);
        Nanos start = job_start(job);
        if (thread == NONE || !known(start) || job->flags & JOB_SOFTWARE || job_is_non_rendering(trace, job))
            continue;
        if (!place_of[thread])
            place_of[thread] = place_of_owner(owners, owner_of_thread(trace, thread)) + 1;
        VEC_PUSH(owners->list.items[place_of[thread] - 1].jobs, i);
        in_order &= start >= latest;
        latest = start;
    }
    free(place_of);
    VEC_EACH(OwnerJobs, entry, owners->list) {
        VEC_FIT(entry->jobs);
        if (!in_order)
            order_jobs(trace, &entry->jobs);
    }
    find_sole_users(trace);
}

void owners_free(Owners *owners)
{
    VEC_EACH(OwnerJobs, entry, owners->list)
        VEC_FREE(entry->jobs);
    VEC_FREE(owners->list);
    map_free(&owners->places);
}

IndexVec owner_jobs(const Trace *trace, Owner owner)
{
    uint32_t place = map_get(&trace->owners.places, (uint64_t)owner, 0);
    return place == NONE ? (IndexVec){0} : trace->owners.list.items[place].jobs;
}
