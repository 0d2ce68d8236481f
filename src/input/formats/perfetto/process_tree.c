/* What the recorder read from /proc: each thread's process, its names, and its ids in PID namespaces. */
#include "scan.h"

KnownTask *scan_task(Scan *scan, int32_t tid, int32_t tgid)
{
    PerfettoIndex *index = scan->index;
    uint32_t *place = map_slot(&index->task_of_tid, (uint32_t)tid, 0);
    if (*place == NONE) {
        *place = (uint32_t)index->tasks.count;
        VEC_PUSH(index->tasks, (KnownTask){.tid = tid, .tgid = tgid});
        scan_allows(scan, index->tasks.count, MOST_INTERNED, "threads");
    }
    KnownTask *task = &index->tasks.items[*place];
    /* An id that went to another process says nothing sure of either. */
    if (tgid != NO_PID && task->tgid == NO_PID && !task->is_reused)
        task->tgid = tgid;
    else if (tgid != NO_PID && task->tgid != tgid)
        *task = (KnownTask){.tid = tid, .tgid = NO_PID, .is_reused = true};
    return task;
}

static bool is_blank(char c)
{
    return (uint8_t)c <= ' ';
}

StrView program_of(StrView command)
{
    const char *start = command.start;
    const char *limit = start + command.length;
    while (start < limit && *start == ' ')
        start++;
    const char *end = start;
    while (end < limit && !is_blank(*end))
        end++;
    StrView word = str_between(start, end);
    /* A server that rewrites its title puts a colon after its name: "sshd: ann@pts/0". */
    if (end > start && end[-1] == ':')
        end--;
    /* Wine's programs have a drive letter. The slash of a kernel thread's "kworker/0:1" is no folder's. */
    bool has_drive = has_magic(word, 1, ":\\", 2);
    if (has_drive || str_starts_with(word, "/") || str_starts_with(word, ".")) {
        const char *slash = memrchr(word.start, has_drive ? '\\' : '/', word.length);
        start = slash ? slash + 1 : start;
    }
    return str_between(start, end);
}

/* The recorder lists an id for each namespace below the host's, the innermost last. */
static void take_inner_ids(Scan *scan, StrView task, uint32_t number, int32_t tid, int32_t tgid)
{
    Wire wire = wire_of(task);
    int32_t innermost = NO_PID;
    for (WireField field; !scan->is_refused && wire_find(&wire, number, &field);) {
        Wire packed = wire_of(field.bytes);
        bool is_single = field.type == WIRE_VARINT;
        for (uint64_t id = field.value; is_single || wire_next_number(&packed, &id); is_single = false) {
            innermost = as_pid(id);
            if (tid == tgid && innermost != NO_PID)
                scan_inner_pid(scan, tgid, innermost);
        }
    }
    if (innermost != NO_PID && tgid != NO_PID)
        scan_inner_tid(scan, tgid, tid, innermost);
}

static void take_process(Scan *scan, int32_t pid, const Message *process, StrView bytes)
{
    enum { PARENT = 2, COMMAND_LINE = 3, INNER_IDS = 6 };
    KnownTask *task = scan_task(scan, pid, pid);
    task->parent = as_pid(message_number(process, PARENT));
    Wire words = wire_of(bytes);
    WireField first;
    if (wire_find(&words, COMMAND_LINE, &first))
        task->command = scan_name(scan, program_of(first.bytes));
    take_inner_ids(scan, bytes, INNER_IDS, pid, pid);
}

static void take_thread(Scan *scan, int32_t tid, const Message *thread, StrView bytes)
{
    enum { NAME = 2, PROCESS = 3, INNER_IDS = 4 };
    int32_t tgid = as_pid(message_number(thread, PROCESS));
    KnownTask *task = scan_task(scan, tid, tgid);
    if (message_has(thread, NAME))
        task->comm = scan_name(scan, message_bytes(thread, NAME));
    take_inner_ids(scan, bytes, INNER_IDS, tid, tgid);
}

bool scan_process_tree(Scan *scan, StrView tree)
{
    enum { PROCESSES = 1, THREADS = 2, ID = 1 };
    Wire wire = wire_of(tree);
    for (WireField field; !scan->is_refused && wire_next(&wire, &field);) {
        Message task;
        if (field.number != PROCESSES && field.number != THREADS)
            continue;
        if (!message_read(&task, field.bytes))
            return false;
        int32_t id = as_pid(message_number(&task, ID));
        if (id != NO_PID)
            (field.number == PROCESSES ? take_process : take_thread)(scan, id, &task, field.bytes);
    }
    return !wire.is_damaged;
}
