/* The kernel's task and process events: when threads begin and end, their names and their processes. */
#include "tasks.h"

#include "gpugantt/link/driver.h"

enum { PID, COMM, CLONE_FLAGS };
enum { RENAME_PID, RENAME_OLD, RENAME_NEW };

typedef struct {
    Map announced; /* the pids of task_newtask, until the sched_process_fork that repeats it */
} Tasks;

/* What a number that was read as hexadecimal is when read as decimal; 0 when it has a letter. */
static uint64_t as_decimal(uint64_t hexadecimal)
{
    uint64_t decimal = 0;
    for (uint64_t weight = 1; hexadecimal; hexadecimal /= 16, weight *= 10) {
        if (hexadecimal % 16 > 9)
            return 0;
        decimal += hexadecimal % 16 * weight;
    }
    return decimal;
}

/*
 * The kernel prints the flags in hexadecimal, and trace-cmd report -R and Perfetto's converter in decimal.
 * Neither says so, but only one reading gives a thread's flags: all of SHARED, and no more than threading
 * libraries and io_uring add to that.
 */
static bool clones_thread(uint64_t flags)
{
    enum {
        EXIT_SIGNAL = 0xff,
        NEEDED = 0x10900 /* THREAD, SIGHAND, VM */,
        SHARED = NEEDED | 0x600 /* FILES, FS */
    };
    /* IO, CHILD_SETTID, UNTRACED, DETACHED, CHILD_CLEARTID, PARENT_SETTID, SETTLS and SYSVSEM */
    const uint64_t optional = 0x81fc0000;
    return (flags & (NEEDED | EXIT_SIGNAL)) == NEEDED || (as_decimal(flags) & ~optional) == SHARED;
}

static void on_new_task(Linker *linker, void *state, const Record *record)
{
    Tasks *tasks = state;
    int32_t pid = record_i32(record, PID);
    if (record->maybe_cut)
        return;
    uint32_t creator = link_thread(linker);
    uint32_t thread = thread_born(linker->trace, pid, record_name(record, COMM), record->time);
    map_put(&tasks->announced, (uint32_t)pid, 0, thread);
    const uint64_t into_cgroup = UINT64_C(0x200000000);
    uint64_t flags = record_u64(record, CLONE_FLAGS);
    if (!clones_thread(flags)) {
        thread_set_process(linker->trace, thread, pid, PROCESS_CERTAIN);
        linker->trace->threads.items[thread].forker = creator;
        linker->trace->threads.items[thread].is_placed = (flags | as_decimal(flags)) & into_cgroup;
    } else if (creator != NONE) {
        thread_share_process(linker->trace, thread, creator);
    }
}

/* It fires for threads too, and so says nothing of the process. */
static void on_fork(Linker *linker, void *state, const Record *record)
{
    Tasks *tasks = state;
    int32_t pid = record_i32(record, PID);
    if (!record->maybe_cut && map_take(&tasks->announced, (uint32_t)pid, 0) == NONE)
        thread_born(linker->trace, pid, record_name(record, COMM), record->time);
}

static void on_rename(Linker *linker, void *state, const Record *record)
{
    (void)state;
    if (record->maybe_cut)
        return;
    const char *old_comm = record_name(record, RENAME_OLD);
    ThreadName name = {record->time, record_name(record, RENAME_NEW)};
    if (record_has(record, RENAME_PID))
        thread_renamed(linker->trace, link_thread_of(linker, record_i32(record, RENAME_PID)), old_comm, name);
    else if (record->pid >= 0)
        VEC_PUSH(linker->trace->threads.blind_renames, (BlindRename){link_thread(linker), old_comm, name});
}

/* A thread that calls exec becomes its process's main thread, and takes over that one's id. */
void task_executed(Linker *linker, int32_t old_pid, int32_t pid)
{
    Trace *trace = linker->trace;
    if (old_pid != pid) {
        thread_exited(trace, link_thread_of(linker, old_pid), linker->record->time, true);
        uint32_t holder = link_thread_of(linker, pid);
        if (!trace->threads.items[holder].took_id)
            thread_born(trace, pid, NULL, linker->record->time);
        trace->threads.items[holder].took_id = false;
    }
    thread_set_process(trace, link_thread_of(linker, pid), pid, PROCESS_CERTAIN);
}

static void on_task_exit(Linker *linker, void *state, const Record *record)
{
    (void)state;
    if (!record->maybe_cut)
        thread_exited(linker->trace, link_thread_of(linker, record_i32(record, PID)), record->time, false);
}

/* It is logged long after the id was given up, so only a thread that is known to have exited is meant. */
static void on_task_free(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint32_t thread = thread_find(linker->trace, record_i32(record, PID), record->time);
    if (thread != NONE && linker->trace->threads.items[thread].life.end <= record->time)
        thread_exited(linker->trace, thread, record->time, true);
}

static void release(void *state)
{
    Tasks *tasks = state;
    map_free(&tasks->announced);
}

static const EventSpec events[] = {
    {.names = "task_newtask",
     .systems = "task",
     .role = ROLE_BACKGROUND,
     .handle = on_new_task,
     .fields = {[PID] = {.name = "pid"},
                [COMM] = {.name = "comm", .type = FIELD_NAME},
                [CLONE_FLAGS] = {.name = "clone_flags", .spellings = "clone_flags=%x"}}},
    {.names = "task_rename",
     .systems = "task",
     .role = ROLE_BACKGROUND,
     .handle = on_rename,
     .fields = {[RENAME_PID] = {.name = "pid", .optional = true},
                [RENAME_OLD] = {.name = "oldcomm", .type = FIELD_NAME},
                [RENAME_NEW] = {.name = "newcomm", .type = FIELD_NAME}}},
    {.names = "sched_process_fork",
     .systems = "sched",
     .role = ROLE_BACKGROUND,
     .handle = on_fork,
     .fields = {[PID] = {.name = "child_pid"}, [COMM] = {.name = "child_comm", .type = FIELD_NAME}}},
    {.names = "sched_process_exit",
     .systems = "sched",
     .role = ROLE_BACKGROUND,
     .handle = on_task_exit,
     .fields = {[PID] = {.name = "pid"}}},
    {.names = "sched_process_free",
     .systems = "sched",
     .role = ROLE_BACKGROUND,
     .handle = on_task_free,
     .fields = {[PID] = {.name = "pid"}}},
};

const Driver task_driver = {
    .name = "tasks", DRIVER_EVENTS(events), .state_size = sizeof(Tasks), .release = release};
