/* A thread runs. */
#include "waits.h"

const char *name_of_thread(const Trace *trace, const Step *step)
{
    return thread_name_at(trace, step->who.thread, step->when.begin);
}

static const char *about(const Trace *trace, const Step *step)
{
    return garbage_collection_at(trace, step->who.thread, step->when.begin);
}

const WaitType running_wait = {"running",
                               PATH_CPU,
                               .culprit = name_of_thread,
                               .verb = "ran on the CPU for",
                               .about = about,
                               .before_about = " in "};
