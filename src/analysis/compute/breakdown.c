/* Time by activity and by name, and what limits it. */
#include "host.h"

void breakdown_add(Breakdown *spent, Activity activity, Nanos time)
{
    spent->time = saturating_add(spent->time, time);
    spent->of[activity] = saturating_add(spent->of[activity], time);
}

void breakdown_name(Breakdown *spent, Activity activity, const char *name, Nanos time, uint32_t job)
{
    if (!name || time <= 0)
        return;
    uint32_t *place = map_slot(&spent->places, key_of_address(name), activity);
    *place = MIN(*place, (uint32_t)spent->items.count);
    VEC_COVER(spent->items, *place);
    BreakdownItem *item = &spent->items.items[*place];
    *item = (BreakdownItem){name, activity, saturating_add(item->time, time),
                            time > item->longest ? job : item->job, MAX(item->longest, time)};
}

static int compare_items(const void *a, const void *b)
{
    const BreakdownItem *left = a;
    const BreakdownItem *right = b;
    int order = COMPARE(right->time, left->time);
    order = order ? order : COMPARE(left->activity, right->activity);
    return order ? order : strcmp(left->name, right->name);
}

void breakdown_sort(Breakdown *spent)
{
    map_free(&spent->places);
    VEC_SORT(spent->items, compare_items);
}

void breakdown_free(Breakdown *spent)
{
    map_free(&spent->places);
    VEC_FREE(spent->items);
}

Activity activity_of_job(const Trace *trace, uint32_t job)
{
    WorkKind kind = job_detail(trace, job)->kind;
    return kind == WORK_COMMUNICATION ? ACTIVITY_COMMUNICATION
           : kind == WORK_COPY        ? ACTIVITY_COPY
                                      : ACTIVITY_COMPUTE;
}

Limit limit_of_activity(Activity activity)
{
    switch (activity) {
    case ACTIVITY_COMPUTE:
    case ACTIVITY_BETWEEN:
        return LIMIT_GPU;
    case ACTIVITY_COMMUNICATION:
        return LIMIT_COMMUNICATION;
    case ACTIVITY_COPY:
        return LIMIT_COPY;
    case ACTIVITY_QUEUED:
    case ACTIVITY_UNKNOWN:
        return LIMIT_UNKNOWN;
    default:
        return LIMIT_HOST;
    }
}

Nanos time_of_limit(const Breakdown *spent, Limit limit)
{
    Nanos time = 0;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        time = saturating_add(time, limit_of_activity(activity) == limit ? spent->of[activity] : 0);
    return time;
}

Limit main_limit(const Breakdown *spent)
{
    if (time_of_limit(spent, LIMIT_UNKNOWN) >= scale(spent->time, MAIN_PART_PERCENT, 100))
        return LIMIT_UNKNOWN;
    Limit main = LIMIT_GPU;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (limit != LIMIT_UNKNOWN && time_of_limit(spent, limit) > time_of_limit(spent, main))
            main = limit;
    return main;
}
