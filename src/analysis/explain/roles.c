#include "analysis/indexes.h"
#include "judge.h"

/* A thread that was never given a name has its process's, which says nothing of its work. */
static bool has_own_name(const Trace *trace, const Thread *thread)
{
    uint32_t main = thread_find(trace, thread->tgid, MAX(thread->life.begin, trace->range.begin));
    return thread->comm &&
           (main == NONE || thread->tgid == thread->pid || thread->comm != thread_comm(trace, main));
}

/* Pools number their threads, as in "worker3", and in hexadecimal in "binder:1286_1F". */
static const char *without_numbers(StringPool *strings, const char *comm, Text *name)
{
    name->count = 0;
    for (const char *at = comm; *at; at++) {
        if (at > comm && *at == '_' && is_digit(at[-1]) && !at[1 + strspn(at + 1, "0123456789ABCDEF")])
            break;
        if (!is_digit(*at))
            text_add_char(name, *at);
    }
    return intern(strings, text_string(name), name->count);
}

static void find_roles(const Trace *trace, IndexVec *roles)
{
    Map first = {0};
    Text name = {0};
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const Thread *thread = &trace->threads.items[i];
        const char *process =
            thread->tgid == NO_PID || thread->tgid == thread->pid ? NULL : owner_name(trace, i);
        process = process == thread->comm ? NULL : process;
        uint32_t *role =
            has_own_name(trace, thread)
                ? map_slot(&first, key_of_address(without_numbers(trace->strings, thread->comm, &name)),
                           key_of_address(process))
                : map_slot(&first, 0, (uint32_t)thread->pid);
        *role = MIN(*role, i);
        VEC_PUSH(*roles, *role);
    }
    VEC_FREE(name);
    map_free(&first);
}

uint32_t thread_role(Analysis *analysis, uint32_t thread)
{
    IndexVec *roles = &analysis->indexes->roles;
    if (roles->count == 0)
        find_roles(analysis->trace, roles);
    return thread < roles->count ? roles->items[thread] : NONE;
}

bool may_be_of_owner(const Trace *trace, Owner owner, uint32_t thread)
{
    int32_t tgid = thread_process(trace, thread);
    return owner < 0 || tgid == NO_PID || tgid == owner;
}

bool subject_owns(Analysis *analysis, const Subject *subject, uint32_t thread)
{
    return subject->own_roles && may_be_of_owner(analysis->trace, subject->owner, thread) &&
           map_get(subject->own_roles, thread_role(analysis, thread), 0) != NONE;
}
