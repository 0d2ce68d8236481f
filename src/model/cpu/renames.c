/*
 * From Linux 6.14 until early 2026 task_rename has no pid. Its writer may have renamed itself, by prctl() or
 * exec, or another thread of its process, as pthread_setname_np() does. The names that the threads are last
 * seen with tell which: going backwards, each rename belongs to a thread that has its new name by then.
 */
#include "renames.h"

/* Threads of one process that have one name, the youngest first. */
typedef struct {
    Map first;      /* (process, name) -> place in `links` */
    KeyedVec links; /* a thread, and the place of the next */
} Namesakes;

static uint64_t process_key(const Trace *trace, uint32_t thread)
{
    int32_t tgid = thread_process(trace, thread);
    return tgid == NO_PID ? key_of_pair(1, trace->threads.items[thread].kin) : (uint32_t)tgid;
}

static void add_namesake(const Trace *trace, Namesakes *namesakes, uint32_t thread, const char *name)
{
    uint32_t *first = map_slot(&namesakes->first, process_key(trace, thread), key_of_address(name));
    VEC_PUSH(namesakes->links, (Keyed){thread, *first});
    *first = (uint32_t)namesakes->links.count - 1;
}

static uint32_t take_namesake(const Trace *trace, Namesakes *namesakes, const char *const *names,
                              const BlindRename *rename)
{
    uint32_t *first =
        map_slot(&namesakes->first, process_key(trace, rename->writer), key_of_address(rename->name.comm));
    while (*first < namesakes->links.count) {
        uint32_t thread = (uint32_t)namesakes->links.items[*first].key;
        *first = namesakes->links.items[*first].index;
        if (names[thread] == rename->name.comm &&
            trace->threads.items[thread].life.begin <= rename->name.since)
            return thread;
    }
    return NONE;
}

void renames_place(Trace *trace, const char **names)
{
    Threads *threads = &trace->threads;
    Namesakes namesakes = {0};
    for (uint32_t thread = 0; thread < threads->count; thread++)
        add_namesake(trace, &namesakes, thread, names[thread]);
    uint32_t *targets = allocate(threads->blind_renames.count, sizeof *targets);
    for (size_t i = threads->blind_renames.count; i-- > 0;) {
        const BlindRename *rename = &threads->blind_renames.items[i];
        uint32_t target = names[rename->writer] == rename->name.comm
                              ? rename->writer
                              : take_namesake(trace, &namesakes, names, rename);
        targets[i] = target == NONE && !names[rename->writer] ? rename->writer : target;
        if (targets[i] != NONE) {
            names[targets[i]] = rename->old_comm;
            add_namesake(trace, &namesakes, targets[i], rename->old_comm);
        }
    }
    for (size_t i = 0; i < threads->blind_renames.count; i++)
        if (targets[i] != NONE)
            thread_renamed(trace, targets[i], threads->blind_renames.items[i].old_comm,
                           threads->blind_renames.items[i].name);
    free(targets);
    map_free(&namesakes.first);
    VEC_FREE(namesakes.links);
}
