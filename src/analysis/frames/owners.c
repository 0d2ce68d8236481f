/* Whose jobs and markers belong together: a process's, or a thread's where its process is unknown. */
#include "finding.h"

#include "gpugantt/base/sort.h"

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

const char *owner_name(const Analysis *analysis, uint32_t thread)
{
    const Trace *trace = analysis->trace;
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

typedef struct {
    const Trace *trace;
    Clients clients;
    Map places;          /* owner -> client */
    uint32_t *by_thread; /* the same, plus one */
} Census;

static Client *client_of(Census *census, uint32_t thread)
{
    uint32_t *known_place = thread == NONE ? NULL : &census->by_thread[thread];
    if (known_place && *known_place)
        return &census->clients.items[*known_place - 1];
    Owner owner = owner_of_thread(census->trace, thread);
    uint32_t *place = map_slot(&census->places, (uint64_t)owner, 0);
    if (*place == NONE)
        *place = (uint32_t)census->clients.count;
    VEC_COVER(census->clients, *place);
    census->clients.items[*place].owner = owner;
    if (known_place)
        *known_place = *place + 1;
    return &census->clients.items[*place];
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

Clients find_clients(const Trace *trace)
{
    Census census = {.trace = trace, .by_thread = allocate(trace->threads.count, sizeof(uint32_t))};
    Nanos latest = UNKNOWN;
    bool in_order = true;
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        uint32_t thread = thread_of_job(trace, job);
        Nanos start = job_start(job);
        if (thread == NONE || !known(start) || job->flags & JOB_SOFTWARE || job_is_non_rendering(trace, job))
            continue;
        Client *client = client_of(&census, thread);
        VEC_PUSH(client->jobs, i);
        in_order &= start >= latest;
        latest = start;
    }
    for (uint32_t i = 0; i < trace->lanes.count; i++)
        if (trace->lanes.items[i].kind == LANE_MARKER) {
            Client *client = client_of(&census, trace->lanes.items[i].thread);
            VEC_PUSH(client->lanes, i);
        }
    for (uint32_t i = 0; i < trace->reported_frames.count; i++) {
        Client *client = client_of(&census, trace->reported_frames.items[i].thread);
        VEC_PUSH(client->reported, i);
    }
    for (uint32_t i = 0; i < trace->gpu_fences.count; i++) {
        Client *client = client_of(&census, trace->gpu_fences.items[i].thread);
        VEC_PUSH(client->gpu_fences, i);
    }
    for (size_t i = 0; !in_order && i < census.clients.count; i++)
        order_jobs(trace, &census.clients.items[i].jobs);
    map_free(&census.places);
    free(census.by_thread);
    return census.clients;
}
