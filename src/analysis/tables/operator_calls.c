#include "operator_calls.h"

static bool names_operators(const Trace *trace)
{
    VEC_EACH(const JobDetail, detail, trace->compute.details)
        if (detail->operator_name)
            return true;
    return false;
}

/* Whether most of its GPU time is in kernels that the other never runs. */
static bool runs_other_kernels(const Trace *trace, const Trace *other)
{
    Map names = {0};
    VEC_EACH(const char *, name, other->types)
        map_put(&names, key_of_address(intern(trace->strings, *name, strlen(*name))), 0, true);
    Nanos balance = 0;
    VEC_EACH(const Job, job, trace->jobs) {
        Nanos exec = MAX(job_exec(trace, job), 0);
        balance = saturating_add(
            balance, map_get(&names, key_of_address(type_name(trace, job->type)), 0) == NONE ? exec : -exec);
    }
    map_free(&names);
    return balance > 0;
}

bool compares_by_operator(const Trace *old, const Trace *new)
{
    if (!names_operators(old) || !names_operators(new))
        return false;
    const char *old_model = old->compute.devices.items[0].model;
    const char *new_model = new->compute.devices.items[0].model;
    return old_model && new_model ? strcmp(old_model, new_model) != 0
                                  : runs_other_kernels(old, new) && runs_other_kernels(new, old);
}

/* The innermost span of that name around the launch; NULL where there is none. */
static const Mark *call_of(const Trace *trace, const Job *job, const char *name)
{
    const Mark *call = NULL;
    const Lane *lane;
    for (uint32_t depth = 0;
         job->thread != NONE && (lane = thread_marker_lane(trace, job->thread, depth)) != NULL; depth++) {
        uint32_t at = lane_holds_spans(lane) ? lane_mark_at(lane, job->enqueue) : NONE;
        call = at != NONE && lane->marks.items[at].label == name ? &lane->marks.items[at] : call;
    }
    return call;
}

static Int64Vec *times_of(Operators *operators, StringPool *names, const char *name, bool is_new)
{
    name = intern(names, name, strlen(name));
    uint32_t *place = map_slot(&operators->places, key_of_address(name), 0);
    if (*place == NONE) {
        *place = (uint32_t)operators->all.count;
        VEC_PUSH(operators->all, (OperatorCalls){.name = name});
    }
    return &operators->all.items[*place].times[is_new];
}

/* A job outside any operator is a call of its own, under its own type. */
void add_operator_calls(Operators *operators, const Selection *jobs, StringPool *names, bool is_new)
{
    const Trace *trace = jobs->analysis->trace;
    Map calls = {0}; /* -> the place of its time */
    VEC_EACH(const uint32_t, index, jobs->chosen) {
        const Job *job = &trace->jobs.items[*index];
        const char *name = job_detail(trace, *index)->operator_name;
        const Mark *call = name && known(job->enqueue) ? call_of(trace, job, name) : NULL;
        if (!job_has_exec(job))
            continue;
        Int64Vec *times = times_of(operators, names, name ? name : type_name(trace, job->type), is_new);
        uint32_t *place = map_slot(&calls, key_of_address(call), call ? 0 : *index);
        *place = MIN(*place, (uint32_t)times->count);
        VEC_COVER(*times, *place);
        times->items[*place] = saturating_add(times->items[*place], job_exec(trace, job));
    }
    map_free(&calls);
}

void operators_free(Operators *operators)
{
    VEC_EACH(OperatorCalls, each, operators->all) {
        VEC_FREE(each->times[false]);
        VEC_FREE(each->times[true]);
    }
    VEC_FREE(operators->all);
    map_free(&operators->places);
}
