/* What a cut keeps of the process tree: the tasks that its events involve, and their programs without
 * arguments. */
#include "cut.h"

enum { PROCESSES = 1, THREADS = 2, ID = 1, COMMAND_LINE = 3, KTHREADD = 2 };

/* A thread's fields, in Linux's tree and in that of other kernels. */
typedef struct {
    unsigned name, process;
} ThreadFields;

void use_task(Cutting *cutting, int32_t tid)
{
    if (cutting->output || tid <= 0 || is_used(cutting, USE_TASK_NAME, 0, (uint32_t)tid))
        return;
    note_use(cutting, USE_TASK, 0, (uint32_t)tid);
    note_use(cutting, USE_TASK_NAME, 0, (uint32_t)tid);
    VEC_PUSH(cutting->uses->named_tasks, (uint32_t)tid);
}

static TreeEntry *entry_of_task(const Uses *uses, int32_t id, bool is_thread)
{
    uint32_t place = map_get(&uses->entry_of_task, (uint32_t)id, is_thread);
    return place == NONE ? NULL : &uses->entries.items[place];
}

/* A claimed id may be a namespace's, and then the host's task of that id is a stranger: it gives no name. */
void settle_task_uses(Scan *scan)
{
    Cutting *cutting = scan->cutting;
    for (uint32_t i = 0; i < scan->claims.count; i++) {
        const Claim *claim = &scan->claims.items[i];
        if (!is_used(cutting, USE_CLAIM, 0, i))
            continue;
        use_task(cutting, claim->host_pid);
        use_task(cutting, claim->host_tid);
        const KnownTask *claimed = index_task(scan->index, claim->pid);
        const int32_t ids[] = {claim->writer, claim->pid, claim->tid,
                               claimed && claimed->parent == KTHREADD ? KTHREADD : NO_PID};
        for (size_t k = 0; k < COUNT_OF(ids); k++)
            note_use(cutting, USE_TASK, 0, (uint32_t)ids[k]);
    }
    const Uses *uses = cutting->uses;
    for (size_t i = 0; i < uses->named_tasks.count; i++) {
        const TreeEntry *thread = entry_of_task(uses, (int32_t)uses->named_tasks.items[i], true);
        use_task(cutting, thread ? thread->tgid : NO_PID);
    }
}

/* The last that the recorder listed by the stretch's end, or else the first after it. */
static void choose_entry(Cutting *cutting, int32_t id, bool is_thread, TreeEntry entry)
{
    Uses *uses = cutting->uses;
    TreeEntry *chosen = entry_of_task(uses, id, is_thread);
    Nanos end = cutting->capture->stretch.end;
    if (!chosen) {
        map_put(&uses->entry_of_task, (uint32_t)id, is_thread, (uint32_t)uses->entries.count);
        VEC_PUSH(uses->entries, entry);
    } else if (chosen->time > end ? entry.time < chosen->time
                                  : entry.time >= chosen->time && entry.time <= end) {
        *chosen = entry;
    }
}

/* A program that the events' name for the process contradicts is one that it ran at another time. */
static StrView program_to_keep(const Cutting *cutting, int32_t pid, StrView process)
{
    Wire wire = wire_of(process);
    WireField first;
    StrView program = wire_find(&wire, COMMAND_LINE, &first) ? program_of(first.bytes) : str_of("");
    const char *comm = is_used(cutting, USE_OWN_NAME, 0, (uint32_t)pid)
                           ? capture_thread_name(cutting->capture, pid, NULL, cutting->capture->stretch.end)
                           : NULL;
    bool is_wanted = is_used(cutting, USE_TASK_NAME, 0, (uint32_t)pid) && (!comm || str_find(program, comm));
    return is_wanted || (pid == KTHREADD && str_is(program, "kthreadd")) ? program : str_of("");
}

static void keep_task(Cutting *cutting, WireField field, int32_t id, ThreadFields thread)
{
    enum { INNER_PIDS = 6, INNER_TIDS = 4 };
    bool is_thread = field.number == THREADS;
    bool has_name = is_thread && is_used(cutting, USE_TASK_NAME, 0, (uint32_t)id) &&
                    !is_used(cutting, USE_OWN_NAME, 0, (uint32_t)id);
    Text kept = {0};
    wire_copy_fields(&kept, field.bytes, ALL_FIELDS, has_name ? FIELD(thread.name) : 0);
    StrView program = is_thread ? str_of("") : program_to_keep(cutting, id, field.bytes);
    if (program.length)
        wire_put_bytes(&kept, COMMAND_LINE, program);
    Wire wire = wire_of(field.bytes);
    for (WireField ids; wire_find(&wire, is_thread ? INNER_TIDS : INNER_PIDS, &ids);) {
        Wire packed = wire_of(ids.bytes);
        for (uint64_t inner; wire_next_number(&packed, &inner);)
            wire_put_number(&kept, ids.number, inner);
    }
    wire_put_message(&cutting->payload, field.number, &kept);
    VEC_FREE(kept);
}

void keep_process_tree(Scan *scan, WireField tree, Nanos time)
{
    Cutting *cutting = scan->cutting;
    ThreadFields fields = tree.number == PACKET_KERNEL_TREE ? (ThreadFields){3, 2} : (ThreadFields){2, 3};
    Wire wire = wire_of(tree.bytes);
    for (WireField field; wire_next(&wire, &field);) {
        Message task;
        if (field.number > THREADS || !message_read(&task, field.bytes))
            continue;
        bool is_thread = field.number == THREADS;
        int32_t id = scan_tid(scan, message_number(&task, ID));
        /* Nothing says which of a reused id's owners had it during the stretch. */
        const KnownTask *known_task = index_task(cutting->file->index, id);
        if (!known_task || known_task->is_reused)
            continue;
        const TreeEntry *chosen = entry_of_task(cutting->uses, id, is_thread);
        if (!cutting->output)
            choose_entry(cutting, id, is_thread,
                         (TreeEntry){cutting->packets, known(time) ? time : -TIME_LIMIT,
                                     is_thread ? as_pid(message_number(&task, fields.process)) : id});
        else if (chosen && chosen->packet == cutting->packets && is_used(cutting, USE_TASK, 0, (uint32_t)id))
            keep_task(cutting, field, id, fields);
    }
}
