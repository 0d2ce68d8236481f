/* A thread waits for a lock, within a span that its runtime began for that. */
#include "waits.h"

#include "gpugantt/input/record.h"

static bool is_named(const Trace *trace, uint32_t thread, const char *name)
{
    return strcmp(name, "main") == 0 ? trace->threads.items[thread].pid == thread_process(trace, thread)
                                     : strncmp(name, thread_comm(trace, thread), COMM_LENGTH) == 0;
}

/* The number may be the runtime's own, so it must be of a thread of the same process, with that name. */
static uint32_t stated_owner(const Moment *moment, const SpanMeaning *lock)
{
    const Trace *trace = moment->trace;
    uint32_t owner = thread_find(trace, lock->owner_tid, moment->time);
    bool is_kin = owner != NONE && owner != moment->thread &&
                  owner_of_thread(trace, owner) == owner_of_thread(trace, moment->thread);
    return is_kin && (!lock->owner_name || is_named(trace, owner, lock->owner_name)) ? owner : NONE;
}

/* Whoever wakes it had the lock last, and may have waited for the owner that the span names. */
static bool awaits(const Moment *moment, Step *step, SpanMeaningKind kind)
{
    const SpanMeaning *lock =
        moment->slice.state == THREAD_SLEEPING
            ? span_meaning_at(moment->trace, moment->thread, middle_of(&moment->slice), kind)
            : NULL;
    if (!lock)
        return false;
    uint32_t waker = believed_waker(moment);
    step->on = THREAD_ACTOR(waker == NONE ? stated_owner(moment, lock) : waker);
    return true;
}

static bool awaits_monitor(const Moment *moment, Step *step)
{
    return awaits(moment, step, SPAN_AWAITS_MONITOR);
}

static bool awaits_lock(const Moment *moment, Step *step)
{
    return awaits(moment, step, SPAN_AWAITS_LOCK);
}

static const SpanMeaning *lock_of(const Trace *trace, const Step *step)
{
    StateSlice sleep = slice_of_step(trace, step);
    return span_meaning_at(trace, step->who.thread, middle_of(&sleep),
                           step->type == &monitor_wait ? SPAN_AWAITS_MONITOR : SPAN_AWAITS_LOCK);
}

static const char *name_of_owner(const Trace *trace, const Step *step)
{
    const SpanMeaning *lock = step->on.thread == NONE ? lock_of(trace, step) : NULL;
    return lock ? lock->owner_name : name_of_awaited_thread(trace, step);
}

static const char *about_monitor(const Trace *trace, const Step *step)
{
    const SpanMeaning *lock = lock_of(trace, step);
    if (!lock || !lock->what || !lock->owner_name)
        return "a monitor";
    return step->on.thread == NONE || is_named(trace, step->on.thread, lock->owner_name)
               ? intern_format(trace->strings, "a monitor held in %s", lock->what)
               : intern_format(trace->strings, "a monitor first held by %s in %s", lock->owner_name,
                               lock->what);
}

static const char *about_lock(const Trace *trace, const Step *step)
{
    const SpanMeaning *lock = lock_of(trace, step);
    return lock ? lock->what : NULL;
}

const WaitType monitor_wait = {"monitor",
                               PATH_BLOCKED,
                               .at = awaits_monitor,
                               .culprit = name_of_owner,
                               .verb = "was blocked for",
                               .before_culprit = " by ",
                               .about = about_monitor,
                               .before_about = " on "};
const WaitType lock_wait = {"lock",
                            PATH_BLOCKED,
                            .at = awaits_lock,
                            .culprit = name_of_owner,
                            .verb = "was blocked for",
                            .before_culprit = " by ",
                            .about = about_lock,
                            .before_about = " on the "};
