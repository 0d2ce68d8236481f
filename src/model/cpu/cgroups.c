/* A process moves between cgroups as a whole, and a new one starts in its parent's. */
#include "gpugantt/model/trace.h"

enum { MOST_ANCESTORS = 64 };

void thread_set_cgroup(Trace *trace, uint32_t thread, Nanos since, const char *path)
{
    VEC_PUSH(trace->threads.items[thread].cgroups, (ThreadName){since, path});
}

static void take_latest(const Trace *trace, uint32_t thread, Nanos time, ThreadName *latest)
{
    if (thread != NONE)
        VEC_EACH(const ThreadName, entry, trace->threads.items[thread].cgroups)
            if (entry->since <= time && (!latest->comm || entry->since > latest->since))
                *latest = *entry;
}

const char *thread_cgroup(const Trace *trace, uint32_t thread, Nanos time)
{
    ThreadName latest = {0};
    for (int depth = 0; thread != NONE && !latest.comm && depth < MOST_ANCESTORS; depth++) {
        int32_t tgid = thread_process(trace, thread);
        uint32_t main = tgid == NO_PID ? NONE : thread_find(trace, tgid, time);
        take_latest(trace, thread, time, &latest);
        take_latest(trace, main, time, &latest);
        const Thread *first = &trace->threads.items[main == NONE ? thread : main];
        thread = first->is_placed ? NONE : first->forker == NONE ? first->creator : first->forker;
        time = first->life.begin;
    }
    return latest.comm;
}
