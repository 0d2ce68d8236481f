/* No id is common to a submission and the kernel's job for it, so they meet by process and time. */
#include "stage_hosts.h"

#include <assert.h>

static int compare_hosts(const void *a, const void *b)
{
    const Host *left = a;
    const Host *right = b;
    return left->end != right->end ? COMPARE(left->end, right->end) : COMPARE(left->job, right->job);
}

static int32_t process_of(const Trace *trace, const Job *job)
{
    int32_t process = thread_process(trace, job->thread);
    return process != NO_PID || job->thread == NONE ? process : trace->threads.items[job->thread].pid;
}

static void find_rivals(const Trace *trace, HostList *list)
{
    /* Among the later ones: the earliest start, its block, and the earliest on any other. */
    Nanos earliest = TIME_LIMIT;
    Nanos elsewhere = TIME_LIMIT;
    uint32_t earliest_block = NONE;
    for (size_t i = list->hosts.count; i-- > 0;) {
        Host *host = &list->hosts.items[i];
        uint32_t block = trace->jobs.items[host->job].block;
        host->rival_start = block == earliest_block ? elsewhere : earliest;
        if (block != earliest_block)
            elsewhere = MIN(elsewhere, MAX(earliest, host->start));
        if (host->start < earliest) {
            earliest = host->start;
            earliest_block = block;
        }
    }
}

static void index_starts(HostList *list)
{
    for (list->leaves = 1; list->leaves <= list->hosts.count;)
        list->leaves *= 2;
    list->starts = allocate(2 * list->leaves, sizeof *list->starts);
    for (size_t i = 0; i < list->leaves; i++)
        list->starts[list->leaves + i] = i < list->hosts.count ? list->hosts.items[i].start : INT64_MAX;
    for (size_t node = list->leaves - 1; node > 0; node--)
        list->starts[node] = MIN(list->starts[2 * node], list->starts[2 * node + 1]);
}

/* The first to end of those that were in flight from `start` to `end`; NULL when there is none. */
static const Host *first_around(const HostList *list, Nanos start, Nanos end)
{
    size_t node = list->leaves + VEC_COUNT_BELOW(list->hosts, end);
    for (; list->starts[node] > start; node++) {
        while (node % 2)
            node /= 2;
        if (node == 0)
            return NULL;
    }
    while (node < list->leaves)
        node = 2 * node + (list->starts[2 * node] > start);
    return &list->hosts.items[node - list->leaves];
}

Hosts hosts_index(const Linker *linker)
{
    const Trace *trace = linker->trace;
    Hosts hosts = {0};
    Int64Vec begins = {0};
    while (begins.count < trace->jobs.count)
        VEC_PUSH(begins, TIME_LIMIT);
    VEC_EACH(const Slice, slice, trace->slices) {
        assert(slice->job < begins.count);
        begins.items[slice->job] = MIN(begins.items[slice->job], slice->begin);
    }
    for (uint32_t i = 0; i < begins.count; i++) {
        const Job *job = &trace->jobs.items[i];
        int32_t process = process_of(trace, job);
        if (process == NO_PID || !known(job->end) || job->block == NONE ||
            job->flags & (JOB_DISCARDED | JOB_SOFTWARE))
            continue;
        uint32_t *list = map_slot(&hosts.list_of_process, (uint32_t)process, 0);
        *list = MIN(*list, (uint32_t)hosts.lists.count);
        VEC_COVER(hosts.lists, *list);
        bool is_measured = begins.items[i] != TIME_LIMIT;
        Nanos start = is_measured ? begins.items[i] : known(job->submit) ? job->submit : job_life(job).begin;
        VEC_PUSH(hosts.lists.items[*list].hosts, (Host){job->end, start, i, is_measured, TIME_LIMIT});
    }
    VEC_EACH(HostList, list, hosts.lists) {
        VEC_SORT(list->hosts, compare_hosts);
        find_rivals(trace, list);
        index_starts(list);
    }
    VEC_FREE(begins);
    return hosts;
}

/* Of the jobs in flight around the work, the first to end: those queued behind it end later. */
HostChoice hosts_choose(const Hosts *hosts, int32_t process, Interval work)
{
    uint32_t place = map_get(&hosts->list_of_process, (uint32_t)process, 0);
    if (place == NONE)
        return (HostChoice){0};
    const HostList *list = &hosts->lists.items[place];
    Nanos slack = MIN(interval_length(work) / 2, STAGE_CLOCK_ERROR);
    const Host *host = first_around(list, work.begin + slack, work.end - slack);
    if (host)
        return (HostChoice){host, true, host->rival_start <= work.begin + slack};
    return (HostChoice){first_around(list, work.end - slack, work.begin + slack), false, false};
}

void hosts_free(Hosts *hosts)
{
    VEC_EACH(HostList, list, hosts->lists) {
        VEC_FREE(list->hosts);
        free(list->starts);
    }
    VEC_FREE(hosts->lists);
    map_free(&hosts->list_of_process);
}
