/*
 * From the ids that programs claim to the host's. In a PID namespace getpid() and gettid() give the
 * namespace's ids, so every Flatpak calls itself 2. Two things are the host's for sure:
 *
 *   trusted_pid    the process that wrote a packet, which the service takes from its socket
 *   nspid, nstid   in the process tree, beside the host's id of the same task
 *
 * The tree often comes last, so claims are settled once the file is read. A pid that is not its writer's need
 * not be a namespace's: a browser or a system's GPU service writes for other processes, with the host's ids.
 */
#include "scan.h"

/* Linux gives out the ids below this once, while it boots. A new namespace starts from 1 again. */
enum { RESERVED_PIDS = 300, KTHREADD = 2 };

/* In place of an id, where a key has had more than one. */
#define SEVERAL (NONE - 1)

/* The keys of Scan.ids are (kind and process, id). */
typedef enum {
    HOST_TID,      /* of a process's innermost tid */
    HAS_INNER_PID, /* whether a process has this id at any level */
    HOST_PID,      /* of any namespace's pid; no process */
    IN_NAMESPACE,  /* no id */
    IS_PROGRAM,    /* no id: see scan_writer_is_program() */
    CLAIMED_PID,   /* by a writer; no id */
    CLAIMANT,      /* the process that claims a tid; no process */
} IdKind;

static uint32_t id_get(const Scan *scan, IdKind kind, int32_t process, int32_t id)
{
    return map_get(&scan->ids, key_of_pair(kind, (uint32_t)process), (uint32_t)id);
}

static void id_add(Scan *scan, IdKind kind, int32_t process, int32_t id, int32_t value)
{
    uint32_t *slot = map_slot(&scan->ids, key_of_pair(kind, (uint32_t)process), (uint32_t)id);
    *slot = *slot == NONE || *slot == (uint32_t)value ? (uint32_t)value : SEVERAL;
}

void scan_inner_pid(Scan *scan, int32_t pid, int32_t inner)
{
    id_add(scan, HAS_INNER_PID, pid, inner, true);
    id_add(scan, HOST_PID, 0, inner, pid);
    scan_allows(scan, scan->ids.count, (size_t)MOST_INTERNED * 4, "ids in PID namespaces");
}

void scan_inner_tid(Scan *scan, int32_t pid, int32_t tid, int32_t inner)
{
    id_add(scan, HOST_TID, pid, inner, tid);
    id_add(scan, IN_NAMESPACE, pid, 0, true);
    scan_allows(scan, scan->ids.count, (size_t)MOST_INTERNED * 4, "ids in PID namespaces");
}

void scan_writer_is_program(Scan *scan)
{
    id_add(scan, IS_PROGRAM, scan->writer, 0, true);
}

uint32_t scan_new_claim(Scan *scan, int32_t pid, int32_t tid)
{
    VEC_PUSH(scan->claims, (Claim){.writer = scan->writer, .pid = pid, .tid = tid});
    scan_allows(scan, scan->claims.count, MOST_INTERNED, "threads");
    return (uint32_t)scan->claims.count - 1;
}

uint32_t scan_claim(Scan *scan, int32_t pid, int32_t tid)
{
    uint32_t *claim =
        map_slot(&scan->claim_of_ids, (uint32_t)scan->writer, key_of_pair((uint32_t)pid, (uint32_t)tid));
    if (*claim == NONE)
        *claim = scan_new_claim(scan, pid, tid);
    return *claim;
}

static bool is_kthreadd(const PerfettoIndex *index)
{
    const KnownTask *task = index_task(index, KTHREADD);
    NameId name = !task ? 0 : task->command ? task->command : task->comm;
    return name ? strcmp(index->names.items[name], "kthreadd") == 0 : index->writers.count > 0;
}

static bool is_kernel_thread(const PerfettoIndex *index, int32_t pid)
{
    const KnownTask *task = index_task(index, pid);
    return (pid == KTHREADD || (task && task->parent == KTHREADD)) && is_kthreadd(index);
}

/* Whether the one pid that a writer gives is its own, where the tree puts the writer in no namespace. */
static bool seems_own_pid(const Scan *scan, int32_t writer, int32_t pid)
{
    if (id_get(scan, CLAIMED_PID, writer, 0) == SEVERAL)
        return false;
    if (is_kernel_thread(scan->index, pid))
        return true;
    bool writer_is_listed = index_task(scan->index, writer) != NULL;
    bool pid_is_hosts = index_task(scan->index, pid) || id_get(scan, CLAIMED_PID, pid, 0) == (uint32_t)pid;
    if (pid < RESERVED_PIDS)
        return !writer_is_listed || !pid_is_hosts;
    return !writer_is_listed && !pid_is_hosts && id_get(scan, IS_PROGRAM, writer, 0) != NONE;
}

static int32_t host_pid(const Scan *scan, const Claim *claim)
{
    int32_t pid = claim->pid;
    int32_t writer = claim->writer;
    if (pid == NO_PID || pid == writer || id_get(scan, HAS_INNER_PID, writer, pid) != NONE)
        return writer;
    bool writer_is_inside = id_get(scan, IN_NAMESPACE, writer, 0) != NONE;
    bool is_kernels = is_kernel_thread(scan->index, pid);
    if (writer != NO_PID && seems_own_pid(scan, writer, pid) && (!writer_is_inside || pid < RESERVED_PIDS))
        return writer;
    if (writer != NO_PID && !writer_is_inside && !is_kernels)
        return pid;
    /* Nothing says which namespace the id is of, so it must fit one process only. */
    uint32_t inside = id_get(scan, HOST_PID, 0, pid);
    if (inside == NONE)
        return is_kernels || writer_is_inside ? NO_PID : pid;
    bool fits_host = !is_kernels && !writer_is_inside && index_task(scan->index, pid);
    return inside == SEVERAL || fits_host ? NO_PID : (int32_t)inside;
}

/* Chrome's sandboxed processes are told their pid on the host, and still give their own tids. */
static int32_t host_tid(const Scan *scan, const Claim *claim)
{
    int32_t tid = claim->tid;
    int32_t process = claim->host_pid;
    if (tid == NO_PID || tid == claim->pid)
        return tid == NO_PID ? NO_PID : process;
    uint32_t listed = id_get(scan, HOST_TID, process, tid);
    if (listed != NONE)
        return listed == SEVERAL ? NO_PID : (int32_t)listed;
    const KnownTask *task = index_task(scan->index, tid);
    if (task && task->tgid == process && process != NO_PID)
        return tid;
    bool is_inside =
        id_get(scan, IN_NAMESPACE, process, 0) != NONE || (claim->pid != NO_PID && claim->pid != process);
    is_inside |= scan->index->writers.count && tid < RESERVED_PIDS && process >= RESERVED_PIDS;
    bool is_anothers = task ? task->tgid != NO_PID : id_get(scan, CLAIMANT, 0, tid) == SEVERAL;
    return is_inside || (is_anothers && process != NO_PID) ? NO_PID : tid;
}

static void name_tasks(Scan *scan, const Claim *claim)
{
    if (claim->host_tid != NO_PID && claim->is_described) {
        KnownTask *thread = scan_task(scan, claim->host_tid, claim->host_pid);
        thread->comm = claim->name ? claim->name : thread->comm;
    } else if (claim->tid == NO_PID && claim->host_pid != NO_PID && claim->is_described) {
        KnownTask *process = scan_task(scan, claim->host_pid, claim->host_pid);
        process->command = process->command ? process->command : claim->name;
    }
}

void scan_settle_claims(Scan *scan)
{
    VEC_EACH(const Claim, claim, scan->claims)
        if (claim->writer != NO_PID && claim->pid != NO_PID)
            id_add(scan, CLAIMED_PID, claim->writer, 0, claim->pid);
    VEC_EACH(Claim, claim, scan->claims) {
        claim->host_pid = host_pid(scan, claim);
        if (claim->pid != NO_PID && claim->host_pid == claim->pid) {
            id_add(scan, CLAIMANT, 0, claim->pid, claim->pid);
            id_add(scan, CLAIMANT, 0, claim->tid, claim->pid);
        }
    }
    uint64_t unknown = 0;
    VEC_EACH(Claim, claim, scan->claims) {
        claim->host_tid = host_tid(scan, claim);
        bool lacks_thread = claim->tid != NO_PID && claim->host_tid == NO_PID;
        /* A thread's own track is still one thread's, with a name and spans that nest. */
        if (lacks_thread && claim->is_described)
            claim->host_tid = FIRST_STAND_IN_TID + (int32_t)unknown;
        unknown += lacks_thread || (claim->pid != NO_PID && claim->host_pid == NO_PID);
    }
    VEC_EACH(const Claim, claim, scan->claims)
        name_tasks(scan, claim);
    if (unknown)
        scan_note(scan, NOTE_WARNING,
                  "the host tid is unknown for %s task%s in a PID namespace; record linux.process_stats with "
                  "ftrace's sched_switch",
                  count_label(unknown).text, plural(unknown));
}
