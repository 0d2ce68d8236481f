/* A new thread is yet to be woken for the first time by the thread that makes it. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    const Trace *trace = moment->trace;
    if (moment->slice.state != THREAD_UNKNOWN || moment->thread == NONE)
        return false;
    const Thread *thread = &trace->threads.items[moment->thread];
    Nanos first_state = moment->slice.when.end;
    uint32_t maker = thread->creator == NONE ? thread->forker : thread->creator;
    if (maker == NONE || moment->slice.when.begin > thread->life.begin || first_state > trace->range.end ||
        coverage_touches(&trace->lost, (Interval){thread->life.begin, first_state}))
        return false;
    /* With no first wake-up in the trace, it waited for a CPU from its birth. */
    if (moment->slice.wake == WAKE_UNSEEN && is_since(moment, step, thread->life.begin)) {
        step->state = THREAD_RUNNABLE;
        step->is_inferred = true;
        return false;
    }
    step->on = THREAD_ACTOR(maker);
    return true;
}

const WaitType birth_wait = {"birth",
                             PATH_UNKNOWN,
                             .at = at,
                             .verb = "did not exist yet for",
                             .state = "not created",
                             .is_same_work = true};
