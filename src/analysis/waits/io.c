/* A thread waits for storage. */
#include "waits.h"

static bool is_logged(const Moment *moment, Step *step)
{
    (void)step;
    return moment->reason.kind == SLEEP_ON_STORAGE;
}

static bool awaits_journal(const Moment *moment, Step *step)
{
    if (moment->reason.kind == SLEEP_ON_JOURNAL)
        step->on = THREAD_ACTOR(believed_waker(moment));
    return moment->reason.kind == SLEEP_ON_JOURNAL;
}

/*
 * A device ends its request with an interrupt, and a lock is released by a thread. The kernel's timeouts end
 * in a softirq. Where completions are recorded, or the interrupt is named, there is no need to guess.
 */
static bool is_likely(const Moment *moment, Step *step)
{
    const Schedule *schedule = &moment->trace->schedule;
    if (moment->slice.state != THREAD_BLOCKED || moment->reason.kind != SLEEP_UNEXPLAINED ||
        !is_woken_by_interrupt(moment))
        return false;
    InterruptSource source = waking_interrupt(schedule, moment->thread, &moment->slice).source;
    step->is_inferred =
        source == SOURCE_STORAGE ||
        (schedule->has_completions
             ? sleep_culprit(schedule, moment->thread, &moment->slice) && moment->slice.waker != NONE
             : source == SOURCE_UNKNOWN && !moment->slice.by_softirq);
    return step->is_inferred;
}

const char *name_of_sleep_culprit(const Trace *trace, const Step *step)
{
    StateSlice slice = slice_of_step(trace, step);
    return sleep_culprit(&trace->schedule, step->who.thread, &slice);
}

static const char *name_of_device_or_function(const Trace *trace, const Step *step)
{
    const char *device = name_of_sleep_culprit(trace, step);
    return device ? device : slice_of_step(trace, step).reason.function;
}

const WaitType io_wait = {"io",
                          PATH_IO,
                          .at = is_logged,
                          .culprit = name_of_device_or_function,
                          .verb = "waited",
                          .object = " for I/O",
                          .about = name_of_sleep_culprit,
                          .before_about = " on "};
const WaitType journal_wait = {"journal",
                               PATH_IO,
                               .at = awaits_journal,
                               .culprit = name_of_awaited_thread,
                               .verb = "waited",
                               .object = " for the file system's journal",
                               .before_culprit = " thread "};
const WaitType likely_io_wait = {"io",
                                 PATH_IO,
                                 .at = is_likely,
                                 .culprit = name_of_sleep_culprit,
                                 .verb = "slept uninterruptibly, probably for I/O, for",
                                 .before_culprit = " on "};
