/* What drivers say of CPUs and threads, beside their states. */
#include "gpugantt/model/schedule.h"

IntervalValue interval_at(const Schedule *schedule, IntervalKind kind, uint32_t owner, Nanos time)
{
    const StateLog *log = state_log_of(&schedule->intervals[kind], owner);
    if (log->count == 0)
        return (IntervalValue){ALL_TIME, UNKNOWN};
    StateCursor cursor = state_log_at(log, time);
    return (IntervalValue){{cursor.now.begin, cursor.next.begin},
                           cursor.now.state == THREAD_UNKNOWN ? UNKNOWN : (int64_t)cursor.now.detail};
}

const char *label_at(const Schedule *schedule, IntervalKind kind, uint32_t owner, Nanos time)
{
    int64_t label = interval_at(schedule, kind, owner, time).value;
    return known(label) ? schedule->labels.items[label] : NULL;
}

Nanos interval_time(const Schedule *schedule, IntervalKind kind, uint32_t owner, Interval range)
{
    const StateLog *log = state_log_of(&schedule->intervals[kind], owner);
    return log->count ? state_log_times(log, range).in[THREAD_RUNNING] : 0;
}

static int64_t value_for(const Schedule *schedule, IntervalKind kind, uint32_t thread,
                         const StateSlice *sleep)
{
    IntervalValue found = interval_at(schedule, kind, thread, sleep->when.begin);
    bool is_asleep = sleep->state == THREAD_SLEEPING || sleep->state == THREAD_BLOCKED;
    return is_asleep && found.when.begin == sleep->when.begin ? found.value : UNKNOWN;
}

SleepReason sleep_reason(const Schedule *schedule, uint32_t thread, const StateSlice *sleep)
{
    int64_t place = value_for(schedule, THREAD_SLEEP_REASON, thread, sleep);
    return known(place) ? schedule->reasons.items[place] : (SleepReason){0};
}

const char *sleep_culprit(const Schedule *schedule, uint32_t thread, const StateSlice *sleep)
{
    int64_t label = value_for(schedule, THREAD_SLEEP_CULPRIT, thread, sleep);
    return known(label) ? schedule->labels.items[label] : NULL;
}

WakingInterrupt waking_interrupt(const Schedule *schedule, uint32_t thread, const StateSlice *sleep)
{
    int64_t value = value_for(schedule, THREAD_SLEEP_END, thread, sleep);
    return known(value) ? (WakingInterrupt){(InterruptSource)(value % INTERRUPT_SOURCE_COUNT),
                                            schedule->labels.items[value / INTERRUPT_SOURCE_COUNT]}
                        : (WakingInterrupt){0};
}

const WorkItem *work_item_at(const Schedule *schedule, uint32_t worker, Nanos time)
{
    int64_t place = interval_at(schedule, THREAD_WORK_ITEM, worker, time).value;
    return known(place) ? &schedule->work_items.items[place] : NULL;
}

/* A call that fails gets no reply. So one without any is only believed of a sleep that never ends. */
const Call *call_awaited(const Schedule *schedule, uint32_t client, const StateSlice *sleep)
{
    int64_t place = interval_at(schedule, THREAD_CALL, client, sleep->when.begin).value;
    const Call *call = known(place) ? &schedule->calls.items[place] : NULL;
    if (!call || call->server == NONE)
        return NULL;
    bool is_awaited = known(call->replied) ? sleep->when.begin < call->replied
                                           : sleep->when.end >= thread_known(schedule, client).end;
    return is_awaited ? call : NULL;
}
