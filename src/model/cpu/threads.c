#include "renames.h"

#include "gpugantt/base/sort.h"

#include <inttypes.h>

/* How long after its exit a thread may still be closing its files, and so log events. */
#define LONGEST_EXIT SECOND

static uint32_t add_thread(Threads *threads, int32_t pid, Nanos begin)
{
    uint32_t *latest = map_slot(&threads->latest, (uint32_t)pid, 0);
    uint32_t index = (uint32_t)threads->count;
    if (*latest != NONE) {
        threads->items[*latest].life.end = MIN(threads->items[*latest].life.end, begin);
        threads->items[*latest].later = index;
    }
    uint32_t generation = *latest == NONE ? 0 : threads->items[*latest].generation + 1;
    uint32_t far = *latest;
    while (far != NONE && threads->items[far].generation > (generation & (generation - 1)))
        far = threads->items[far].far;
    VEC_PUSH(*threads, (Thread){.pid = pid,
                                .generation = generation,
                                .far = far,
                                .tgid = NO_PID,
                                .life = {begin, ALL_TIME.end},
                                .earlier = *latest,
                                .later = NONE,
                                .creator = NONE,
                                .forker = NONE,
                                .kin = index});
    *latest = index;
    return index;
}

static void add_name(Thread *thread, ThreadName name)
{
    if (!name.comm || name.comm == thread->comm)
        return;
    if (thread->names.count)
        name.since = MAX(name.since, VEC_LAST(thread->names).since);
    VEC_PUSH(thread->names, name);
    thread->comm = name.comm;
}

/* Whether an event under its id must be a successor's, whose birth the trace does not show. */
static bool is_over(const Thread *thread, const char *comm, Nanos time)
{
    if (time <= thread->life.end)
        return false;
    bool other_name = comm && thread->comm && comm != thread->comm && !thread->renamed;
    return thread->gone || other_name || time - thread->life.end > LONGEST_EXIT;
}

uint32_t thread_seen(Trace *trace, int32_t pid, const char *comm, Nanos time)
{
    Threads *threads = &trace->threads;
    uint32_t index = map_get(&threads->latest, (uint32_t)pid, 0);
    if (index == NONE)
        index = add_thread(threads, pid, ALL_TIME.begin);
    else if (is_over(&threads->items[index], comm, time))
        index = add_thread(threads, pid, time);
    if (!threads->items[index].renamed)
        add_name(&threads->items[index], (ThreadName){time, comm});
    return index;
}

uint32_t thread_born(Trace *trace, int32_t pid, const char *comm, Nanos time)
{
    uint32_t index = add_thread(&trace->threads, pid, time);
    add_name(&trace->threads.items[index], (ThreadName){time, comm});
    return index;
}

uint32_t thread_holding(Trace *trace, int32_t pid, Nanos time)
{
    Threads *threads = &trace->threads;
    uint32_t index = thread_find(trace, pid, time);
    if (index != NONE)
        return threads->items[index].later == NONE && time > threads->items[index].life.end
                   ? thread_seen(trace, pid, NULL, time)
                   : index;
    uint32_t last = map_take(&threads->latest, (uint32_t)pid, 0);
    index = add_thread(threads, pid, ALL_TIME.begin);
    if (last == NONE)
        return index;
    /* It had the id before the first thread that other events name. */
    map_put(&threads->latest, (uint32_t)pid, 0, last);
    while (threads->items[last].earlier != NONE)
        last = threads->items[last].far != NONE ? threads->items[last].far : threads->items[last].earlier;
    threads->items[last].earlier = index;
    threads->items[index].later = last;
    threads->items[index].life.end = threads->items[last].life.begin;
    return index;
}

/* Where births are not logged, other events show an id's next holder later than the scheduler's do. */
uint32_t thread_succeeded(Trace *trace, uint32_t thread, Nanos time)
{
    Thread *entry = &trace->threads.items[thread];
    if (entry->later == NONE)
        return add_thread(&trace->threads, entry->pid, time);
    entry->life.end = MIN(entry->life.end, time);
    trace->threads.items[entry->later].life.begin = time;
    return entry->later;
}

/* The kernel's cache of names has only that of each id's last holder. */
void thread_named(Trace *trace, uint32_t thread, const char *comm, bool is_final)
{
    Thread *entry = &trace->threads.items[thread];
    if (!*comm || (entry->comm && (entry->renamed || (entry->later == NONE && !is_final))))
        return;
    entry->names.count = 0;
    entry->comm = NULL;
    add_name(entry, (ThreadName){entry->life.begin, comm});
}

void thread_renamed(Trace *trace, uint32_t thread, const char *old_comm, ThreadName name)
{
    Thread *entry = &trace->threads.items[thread];
    /* The names so far came from the cache, which holds each id's last name only. */
    if (!entry->renamed && old_comm) {
        entry->names.count = 0;
        entry->comm = NULL;
        add_name(entry, (ThreadName){entry->life.begin, old_comm});
    }
    entry->renamed = true;
    add_name(entry, name);
}

void thread_exited(Trace *trace, uint32_t thread, Nanos time, bool gone)
{
    Thread *entry = &trace->threads.items[thread];
    entry->life.end = MIN(entry->life.end, time);
    entry->gone |= gone;
}

void thread_set_process(Trace *trace, uint32_t thread, int32_t tgid, ProcessEvidence evidence)
{
    Thread *kin = &trace->threads.items[trace->threads.items[thread].kin];
    if (tgid > 0 && evidence > kin->evidence) {
        kin->tgid = tgid;
        kin->evidence = evidence;
    }
}

void thread_share_process(Trace *trace, uint32_t newborn, uint32_t creator)
{
    trace->threads.items[newborn].creator = creator;
    trace->threads.items[newborn].kin = trace->threads.items[creator].kin;
}

/* `complete` knows no other. */
static bool is_last_holder(const Trace *trace, const Thread *thread)
{
    return thread == &trace->threads.items[map_get(&trace->threads.latest, (uint32_t)thread->pid, 0)];
}

void threads_complete_names(Trace *trace,
                            const char *(*complete)(const void *context, int32_t pid, const char *comm),
                            const void *context)
{
    if (trace->threads.blind_renames.count) {
        const char **names = allocate(trace->threads.count, sizeof *names);
        for (uint32_t i = 0; i < trace->threads.count; i++) {
            const Thread *thread = &trace->threads.items[i];
            const char *scheduled =
                is_last_holder(trace, thread) ? complete(context, thread->pid, NULL) : NULL;
            names[i] = scheduled ? scheduled : thread->comm;
        }
        renames_place(trace, names);
        free((void *)names);
    }
    VEC_EACH(Thread, thread, trace->threads) {
        if (!is_last_holder(trace, thread))
            continue;
        VEC_EACH(ThreadName, name, thread->names)
            thread->comm = name->comm = complete(context, thread->pid, name->comm);
        if (thread->names.count == 0)
            add_name(thread, (ThreadName){thread->life.begin, complete(context, thread->pid, NULL)});
    }
}

void threads_finish(Trace *trace)
{
    for (uint32_t i = 0; i < trace->threads.count; i++)
        trace->threads.items[i].tgid = thread_process(trace, i);
}

void threads_free(Threads *threads)
{
    VEC_EACH(Thread, thread, *threads) {
        VEC_FREE(thread->names);
        VEC_FREE(thread->cgroups);
    }
    VEC_FREE(*threads);
    VEC_FREE(threads->blind_renames);
    map_free(&threads->latest);
}

uint32_t thread_find(const Trace *trace, int32_t pid, Nanos time)
{
    uint32_t index = map_get(&trace->threads.latest, (uint32_t)pid, 0);
    const Thread *threads = trace->threads.items;
    while (index != NONE && threads[index].life.begin > time) {
        uint32_t far = threads[index].far;
        index = far != NONE && threads[far].life.begin > time ? far : threads[index].earlier;
    }
    return index;
}

int32_t thread_process(const Trace *trace, uint32_t thread)
{
    return thread == NONE ? NO_PID : trace->threads.items[trace->threads.items[thread].kin].tgid;
}

const char *thread_comm(const Trace *trace, uint32_t thread)
{
    const char *comm = thread == NONE ? NULL : trace->threads.items[thread].comm;
    return comm ? comm : "";
}

bool thread_serves_interrupts(const Trace *trace, uint32_t thread)
{
    const char *comm = thread_comm(trace, thread);
    return starts_with(comm, "kworker/") || starts_with(comm, "ksoftirqd/") || starts_with(comm, "irq/");
}

const char *thread_label(const Trace *trace, uint32_t thread)
{
    const char *comm = thread_comm(trace, thread);
    if (*comm || thread == NONE)
        return comm;
    return intern_format(trace->strings, "pid %" PRId32, trace->threads.items[thread].pid);
}

const char *thread_comm_at(const Trace *trace, uint32_t thread, Nanos time)
{
    if (thread == NONE || trace->threads.items[thread].names.count < 2)
        return thread_comm(trace, thread);
    const Thread *entry = &trace->threads.items[thread];
    size_t given = VEC_COUNT_BELOW(entry->names, time + 1);
    return entry->names.items[MAX(given, 1) - 1].comm;
}

const char *job_comm(const Trace *trace, uint32_t job)
{
    const Job *entry = &trace->jobs.items[job];
    return thread_comm_at(trace, entry->thread, job_life(entry).begin);
}
