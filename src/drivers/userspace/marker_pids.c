#include "marker_pids.h"

/*
 * The kernel gives out the ids below RESERVED_PIDS only once, at boot, and mostly to its own threads. Each
 * new namespace starts among them again.
 */
enum { KTHREADD_PID = 2, RESERVED_PIDS = 300 };

static bool looks_namespaced(int32_t id, int32_t writer)
{
    return id <= KTHREADD_PID || (id < RESERVED_PIDS && writer >= RESERVED_PIDS);
}

static bool is_kernel_thread(const Trace *trace, uint32_t thread)
{
    return starts_with_any(
        thread_comm(trace, thread),
        "kworker/|ksoftirqd/|migration/|cpuhp/|idle_inject/|irq/|rcu_|rcuo|kswapd|kcompactd");
}

uint32_t marker_pid_use(Linker *linker, MarkerPids *pids, uint32_t writer, int32_t pid, uint8_t traits)
{
    uint32_t *place = map_slot(&pids->places, key_of_pair(writer, traits & PID_FROM_KERNEL), (uint32_t)pid);
    if (*place == NONE) {
        *place = (uint32_t)pids->uses.count;
        VEC_PUSH(pids->uses, (MarkerPid){.writer = writer, .pid = pid, .first_use = linker->record->time});
        /* Only threads that the trace holds by the end of the read are given their names. */
        link_thread_of(linker, pid);
        if (thread_process(linker->trace, writer) != NO_PID)
            link_thread_of(linker, thread_process(linker->trace, writer));
    }
    pids->uses.items[*place].traits |= traits;
    return *place;
}

/* What the uses say of a host's id. */
typedef enum {
    CALLS_ITSELF_SO, /* that process uses its own id, so it is in no namespace */
    CALLS_ITSELF,    /* that process begins spans under the pid in the key's high half */
    IS_NO_PROCESS,   /* that thread begins spans under another pid */
} Testimony;

static bool testifies(const Map *said, int32_t id, uint64_t testimony)
{
    return map_get(said, (uint32_t)id, testimony) != NONE;
}

static Map gather_testimony(const Trace *trace, MarkerPids *pids)
{
    Map said = {0};
    VEC_EACH(MarkerPid, use, pids->uses) {
        int32_t tid = trace->threads.items[use->writer].pid;
        use->writer_process = thread_process(trace, use->writer);
        if (use->pid == tid || use->pid == use->writer_process) {
            map_put(&said, (uint32_t)use->pid, CALLS_ITSELF_SO, 0);
        } else if (use->traits == PID_OF_WRITER) {
            map_put(&said, (uint32_t)use->writer_process, key_of_pair((uint32_t)use->pid, CALLS_ITSELF), 0);
            map_put(&said, (uint32_t)tid, IS_NO_PROCESS, 0);
        }
    }
    return said;
}

static bool is_hosts_pid(const Trace *trace, const Map *said, const MarkerPid *use)
{
    int32_t tid = trace->threads.items[use->writer].pid;
    bool is_vouched_for = testifies(said, use->pid, CALLS_ITSELF_SO);
    if (use->pid == 0 || use->pid == tid || use->traits & PID_FROM_KERNEL ||
        is_kernel_thread(trace, use->writer))
        return true;
    /* A process that is in no namespace may write a counter for another. */
    if (use->writer_process != NO_PID)
        return testifies(said, use->writer_process, CALLS_ITSELF_SO) ||
               (is_vouched_for &&
                !testifies(said, use->writer_process, key_of_pair((uint32_t)use->pid, CALLS_ITSELF)));
    uint32_t holder = thread_find(trace, use->pid, use->first_use);
    int32_t process = thread_process(trace, holder);
    return is_vouched_for ||
           (!looks_namespaced(use->pid, tid) && !is_kernel_thread(trace, holder) &&
            !testifies(said, use->pid, IS_NO_PROCESS) && (process == NO_PID || process == use->pid));
}

static uint32_t main_thread(Trace *trace, int32_t process, Nanos time)
{
    uint32_t thread = thread_find(trace, process, time);
    thread = thread == NONE ? thread_seen(trace, process, NULL, time) : thread;
    thread_set_process(trace, thread, process, PROCESS_CLAIMED);
    return thread;
}

void marker_pids_settle(Trace *trace, MarkerPids *pids)
{
    Map said = gather_testimony(trace, pids);
    VEC_EACH(MarkerPid, use, pids->uses) {
        bool is_hosts = is_hosts_pid(trace, &said, use);
        int32_t process = is_hosts ? use->pid : use->writer_process;
        use->is_unplaced = process == NO_PID;
        use->owner = use->is_unplaced ? use->writer : main_thread(trace, process, use->first_use);
        if (is_hosts && use->traits == PID_OF_WRITER)
            thread_set_process(trace, use->writer, process, PROCESS_CLAIMED);
    }
    map_free(&said);
}

void marker_pids_free(MarkerPids *pids)
{
    VEC_FREE(pids->uses);
    map_free(&pids->places);
}

uint32_t marker_thread(Linker *linker, uint32_t writer, int32_t tid)
{
    const Trace *trace = linker->trace;
    int32_t own = thread_process(trace, writer);
    int32_t named = thread_process(trace, thread_find(trace, tid, linker->record->time));
    bool is_foreign =
        own != NO_PID && named != NO_PID ? own != named : looks_namespaced(tid, linker->record->pid);
    return is_foreign ? writer : link_thread_of(linker, tid);
}
