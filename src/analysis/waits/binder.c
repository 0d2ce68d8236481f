/* A thread waits for the reply to its binder call. */
#include "waits.h"

#include "gpugantt/model/spans.h"

#include <inttypes.h>

/* Until the server takes the call, it is at whatever keeps it from that. */
static bool at(const Moment *moment, Step *step)
{
    const Call *call = moment->slice.state == THREAD_SLEEPING
                           ? call_awaited(&moment->trace->schedule, moment->thread, &moment->slice)
                           : NULL;
    if (!call ||
        (known(call->replied) && moment->slice.wake == WAKE_UNSEEN && is_since(moment, step, call->replied)))
        return false;
    step->on = THREAD_ACTOR(call->server);
    return true;
}

/* Generated code begins a span as soon as it has the call. */
static const char *name_in_server(const Trace *trace, const Call *call)
{
    const Lane *lane;
    for (uint32_t depth = 0;
         (lane = thread_marker_lane(trace, call->server, depth)) != NULL && lane->layer == LAYER_NESTED;
         depth++) {
        size_t next = VEC_COUNT_BELOW(lane->marks, call->received);
        if (next == lane->marks.count ||
            (known(call->replied) && lane->marks.items[next].begin >= call->replied))
            continue;
        const SpanMeaning *meaning = span_meaning(trace, lane->marks.items[next].label);
        return meaning && meaning->kind == SPAN_SERVES_CALL ? meaning->what : NULL;
    }
    return NULL;
}

static const char *about(const Trace *trace, const Step *step)
{
    StateSlice sleep = slice_of_step(trace, step);
    const Call *call = call_awaited(&trace->schedule, step->who.thread, &sleep);
    if (!call)
        return NULL;
    const char *name = name_in_server(trace, call);
    const SpanMeaning *own =
        name ? NULL : span_meaning_at(trace, step->who.thread, middle_of(&sleep), SPAN_MAKES_CALL);
    name = own ? own->what : name;
    uint32_t main = thread_find(trace, call->process, step->when.begin);
    const char *server = main != NONE && (*thread_comm(trace, main) || trace->threads.items[main].command)
                             ? owner_name(trace, main)
                             : intern_format(trace->strings, "process %" PRId32, call->process);
    return name ? intern_format(trace->strings, "binder call %s to %s", name, server)
                : intern_format(trace->strings, "a binder call to %s (code %" PRIu32 ")", server, call->code);
}

const WaitType binder_wait = {"binder",
                              PATH_BLOCKED,
                              .at = at,
                              .culprit = name_of_awaited_thread,
                              .verb = "was blocked for",
                              .before_culprit = " by ",
                              .about = about,
                              .before_about = " in "};
