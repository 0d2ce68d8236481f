#include "ioctls.h"

Ioctl ioctl_of_record(Linker *linker, uint64_t detail)
{
    return (Ioctl){linker->record->time, detail, link_place(linker), link_thread(linker), true};
}

void ioctl_begins(Linker *linker, Ioctls *ioctls, uint64_t detail)
{
    Ioctl ioctl = ioctl_of_record(linker, detail);
    if (ioctl.thread == NONE)
        return;
    VEC_COVER(*ioctls, ioctl.thread);
    ioctls->items[ioctl.thread] = ioctl;
}

Ioctl *ioctl_in_progress(Linker *linker, const Ioctls *ioctls)
{
    uint32_t thread = link_thread(linker);
    return thread < ioctls->count && ioctls->items[thread].open ? &ioctls->items[thread] : NULL;
}

void ioctl_enqueues(Linker *linker, Ioctl *ioctl, uint32_t job)
{
    link_job(linker, job)->enqueue = ioctl->time;
    link_job(linker, job)->thread = ioctl->thread;
    link_touch_at(linker, job, ioctl->place);
    ioctl->open = false;
}

static uint32_t pid_of(const Linker *linker, uint32_t thread)
{
    return (uint32_t)linker->trace->threads.items[thread].pid;
}

uint32_t context_of_thread(Linker *linker, uint32_t thread, uint64_t id)
{
    return link_context(linker, thread == NONE ? 0 : pid_of(linker, thread), id);
}

uint32_t thread_as_context(Linker *linker, uint32_t thread)
{
    return thread == NONE ? NONE : link_context(linker, 0, pid_of(linker, thread));
}
