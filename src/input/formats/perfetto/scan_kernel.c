/* The generic kernel events, which stand for ftrace's on other kernels, such as QNX, and in converted traces.
 */
#include "scan.h"

int32_t scan_tid(Scan *scan, uint64_t tid)
{
    if (tid <= INT32_MAX || tid > INT64_MAX)
        return as_pid(tid);
    uint32_t *number = map_slot(&scan->wide_tids, tid, 0);
    *number = MIN(*number, (uint32_t)scan->wide_tids.count - 1);
    return scan_allows(scan, scan->wide_tids.count, MOST_INTERNED, "threads")
               ? FIRST_WIDE_TID + (int32_t)*number
               : NO_PID;
}

bool scan_task_state(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { CPU = 1, COMM = 2, TID = 3, STATE = 4, PRIORITY = 5 };
    static const char *const states[] = {"unknown", "created", "runnable", "running",  "sleeping",
                                         "blocked", "stopped", "dead",     "destroyed"};
    Message event;
    if (!message_read(&event, bytes))
        return false;
    uint64_t state = message_number(&event, STATE);
    uint64_t tid = message_number(&event, TID);
    const uint64_t values[] = {[STATE_CPU] = message_number(&event, CPU),
                               [STATE_TID] = tid,
                               [STATE_COMM] = scan_name(scan, message_bytes(&event, COMM)),
                               [STATE_NAME] =
                                   scan_name(scan, str_of(states[state < COUNT_OF(states) ? state : 0])),
                               [STATE_PRIORITY] = message_number(&event, PRIORITY),
                               [STATE_IS_IDLE] = false};
    Entry entry = {
        .tid = tid ? scan_tid(scan, tid) : 0, .tgid = NO_PID, .kind = ENTRY_TASK_STATE, .present = 0x3f};
    if (entry.tid > 0 && values[STATE_COMM])
        scan_task(scan, entry.tid, NO_PID)->comm = (NameId)values[STATE_COMM];
    packet->sequence->has_task_states = true;
    scan_add_entry(scan, packet, entry, values);
    return true;
}

void resolve_task_state(const Scan *scan, Entry *entry)
{
    const KnownTask *task = index_task(scan->index, entry->tid);
    *entry_value(entry, STATE_IS_IDLE) = entry->tid == 0 || (task && task->is_idle);
}

bool scan_task_rename(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { TID = 1, COMM = 2 };
    Message event;
    if (!message_read(&event, bytes))
        return false;
    Entry entry = {.tid = scan_tid(scan, message_number(&event, TID)),
                   .tgid = NO_PID,
                   .kind = ENTRY_TASK_RENAME,
                   .present = 0x3};
    scan_add_entry(
        scan, packet, entry,
        (const uint64_t[]){message_number(&event, TID), scan_name(scan, message_bytes(&event, COMM))});
    return true;
}

/* It becomes Linux's event, which counts in kHz. */
bool scan_cpu_frequency(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { CPU = 1, HERTZ = 2 };
    Message event;
    if (!message_read(&event, bytes))
        return false;
    scan_add_entry(scan, packet, entry_of(ENTRY_CPU_FREQUENCY, NO_PID, 0x3),
                   (const uint64_t[]){message_number(&event, HERTZ) / 1000, message_number(&event, CPU)});
    return true;
}

static void take_process(Scan *scan, const Message *process)
{
    enum { PID = 1, COMMAND_LINE = 3 };
    int32_t pid = as_pid(message_number(process, PID));
    StrView program = program_of(message_bytes(process, COMMAND_LINE));
    if (pid != NO_PID && program.length)
        scan_task(scan, pid, pid)->command = scan_name(scan, program);
}

static void take_thread(Scan *scan, const Message *thread)
{
    enum { TID = 1, PID = 2, COMM = 3, IS_MAIN = 4, IS_IDLE = 5 };
    int32_t tid = scan_tid(scan, message_number(thread, TID));
    if (tid == NO_PID)
        return;
    KnownTask *task = scan_task(scan, tid, as_pid(message_number(thread, PID)));
    if (message_bytes(thread, COMM).length)
        task->comm = scan_name(scan, message_bytes(thread, COMM));
    task->is_main |= message_number(thread, IS_MAIN) != 0;
    task->is_idle |= message_number(thread, IS_IDLE) != 0;
}

bool scan_kernel_tree(Scan *scan, StrView tree)
{
    enum { PROCESSES = 1, THREADS = 2 };
    Wire wire = wire_of(tree);
    for (WireField field; !scan->is_refused && wire_next(&wire, &field);) {
        Message task;
        if (field.number != PROCESSES && field.number != THREADS)
            continue;
        if (!message_read(&task, field.bytes))
            return false;
        (field.number == PROCESSES ? take_process : take_thread)(scan, &task);
    }
    return !wire.is_damaged;
}
