#include "gpugantt/analysis/ranks.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stats.h"
#include "host.h"

#include <inttypes.h>

Breakdown breakdown_of_steps(Analysis *analysis, const FrameSeries *series, const IndexVec *chosen,
                             Interval range, BreakdownDepth depth)
{
    const Frame *steps = analysis_frames(analysis)->frames.items;
    Coverage active = {0};
    for (size_t i = 0; i < chosen->count; i++) {
        const Frame *step = &steps[chosen->items[i]];
        bool follows = i && chosen->items[i - 1] + 1 == chosen->items[i] && known(step->interval);
        coverage_add(&active,
                     (Interval){follows ? MIN(step[-1].when.end, step->when.begin) : step->when.begin,
                                step->when.end});
    }
    uint32_t device = device_of_series(analysis->trace, series);
    Breakdown spent = {0};
    Host host = host_new(analysis->trace);
    for (size_t i = 0; i < active.count; i++) {
        Interval part = interval_overlap(coverage_stretch(&active, i), range);
        if (device == NONE)
            break_down_thread(&spent, &host, series->thread, part);
        else
            break_down_device(&spent, analysis, device, part, series->thread, depth);
    }
    host_free(&host);
    VEC_FREE(active);
    breakdown_sort(&spent);
    return spent;
}

Nanos median_step(const Frames *frames, const IndexVec *chosen)
{
    Int64Vec lengths = {0};
    VEC_EACH(const uint32_t, index, *chosen)
        if (!frames->frames.items[*index].is_open)
            VEC_PUSH(lengths, step_length(&frames->frames.items[*index]));
    Nanos median = unsorted_percentile(&lengths, 50 * PERCENT);
    VEC_FREE(lengths);
    return median;
}

Bytes selected_devices(const Selection *jobs)
{
    const Trace *trace = jobs->analysis->trace;
    size_t count = trace->compute.devices.count + 1;
    Bytes selected = {allocate(count, 1), count, count};
    VEC_EACH(const uint32_t, job, jobs->jobs)
        if (is_stream_job(trace, *job))
            selected.items[trace->blocks.items[trace->jobs.items[*job].block].device] = true;
    return selected;
}

static const char *kept(Ranks *ranks, const char *text)
{
    return text ? intern(ranks->strings, text, strlen(text)) : NULL;
}

static bool has_rank(const Device *device)
{
    return device->rank != NO_RANK && device->ranks != 1;
}

/* A file that is read alone does not know that others have a gpu0 too. */
static const char *label_of(Ranks *ranks, const Trace *trace, const Device *device)
{
    if (!ranks->is_of_folder || strchr(device->label, '/'))
        return kept(ranks, device->label);
    if (has_rank(device))
        return intern_format(ranks->strings, "rank%" PRId32 "/%s", device->rank, device->label);
    const char *slash = strrchr(trace->files.items[0].path, '/');
    return intern_format(ranks->strings, "%s/%s", slash ? slash + 1 : trace->files.items[0].path,
                         device->label);
}

static const char *member_name(Ranks *ranks, const Trace *trace, const Device *device)
{
    return has_rank(device) ? intern_format(ranks->strings, "rank %" PRId32, device->rank)
                            : label_of(ranks, trace, device);
}

static void add_row(Ranks *ranks, const Selection *steps, uint32_t index, const FrameSeries *series)
{
    Analysis *analysis = steps->analysis;
    const Trace *trace = analysis->trace;
    const Device *device = &trace->compute.devices.items[index];
    DeviceRow row = {label_of(ranks, trace, device),
                     kept(ranks, device->model),
                     trace->files.count == 1 ? kept(ranks, trace->files.items[0].path) : NULL,
                     member_name(ranks, trace, device),
                     {.number = device->number, .rank = device->rank, .ranks = device->ranks, .thread = NONE},
                     .step = UNKNOWN};
    break_down_device(&row.spent, analysis, index,
                      interval_overlap(device_life(analysis, index), steps->range), NONE, WITH_SHARES);
    row.limit = main_limit(&row.spent);
    if (series) {
        IndexVec chosen = frames_of_series(steps, series);
        Breakdown spent = breakdown_of_steps(analysis, series, &chosen, steps->range, WITH_SHARES);
        row.steps = chosen.count;
        row.step = median_step(analysis->frames, &chosen);
        row.limit = main_limit(&spent);
        breakdown_free(&spent);
    }
    VEC_PUSH(ranks->rows, row);
}

static uint32_t member_of(Ranks *ranks, const Trace *trace, const Device *device)
{
    const char *name = member_name(ranks, trace, device);
    uint32_t *place = map_slot(&ranks->member_places, key_of_address(name), 0);
    if (*place == NONE) {
        *place = (uint32_t)ranks->members.count;
        VEC_PUSH(ranks->members, (RankWait){.name = name});
    }
    return *place;
}

static void join(Collective *collective, uint32_t member, Nanos exec)
{
    if (collective->members && collective->latest_added == member)
        return;
    if (collective->members++ == 0 || exec < collective->shortest) {
        collective->shortest = exec;
        collective->last = member;
    }
    collective->sum = saturating_add(collective->sum, exec);
    collective->latest_added = member;
}

/* The one of that type that runs at the same time and ends nearest; NULL for none. */
static Collective *timed_match(Ranks *ranks, const Job *job, const char *type)
{
    size_t next = VEC_COUNT_BELOW(ranks->timed, job->end);
    Collective *best = NULL;
    for (size_t i = next ? next - 1 : 0; i < MIN(next + 1, ranks->timed.count); i++) {
        Collective *other = &ranks->timed.items[i];
        if (other->type == type && other->begin < job->end && job->begin < other->end &&
            (!best || llabs(other->end - job->end) < llabs(best->end - job->end)))
            best = other;
    }
    return best;
}

static int compare_ends(const void *a, const void *b)
{
    return COMPARE(((const Collective *)a)->end, ((const Collective *)b)->end);
}

/* Ranks launch their collectives in the same order, unless they have other numbers of them, as stages do. */
static void add_collectives(Ranks *ranks, const Selection *selection, uint32_t member, const IndexVec *jobs)
{
    const Trace *trace = selection->analysis->trace;
    const Frames *frames = analysis_frames(selection->analysis);
    Map totals = {0};
    Map places = {0};
    VEC_EACH(const uint32_t, index, *jobs)
        count_up(&totals, frames->frame_of_job.items[*index], trace->jobs.items[*index].type);
    bool is_first = ranks->timed.count == 0;
    VEC_EACH(const uint32_t, index, *jobs) {
        const Job *job = &trace->jobs.items[*index];
        uint32_t step = frames->frame_of_job.items[*index];
        uint64_t place = key_of_pair(map_get(&totals, step, job->type), count_up(&places, step, job->type));
        if (!selection->member.items[*index])
            continue;
        const char *type = kept(ranks, type_name(trace, job->type));
        int64_t number = step == NONE ? UNKNOWN : frame_number(trace, frames, &frames->frames.items[step]);
        if (known(number)) {
            const char *name = intern_format(ranks->strings, "%" PRId64 " %s", number, type);
            uint32_t *slot = map_slot(&ranks->numbered_places, key_of_address(name), place);
            *slot = MIN(*slot, (uint32_t)ranks->numbered.count);
            VEC_COVER(ranks->numbered, *slot);
            join(&ranks->numbered.items[*slot], member, job->end - job->begin);
            continue;
        }
        if (is_first)
            VEC_PUSH(ranks->timed, (Collective){job->end, job->begin, type, .members = 0});
        Collective *match = is_first ? &VEC_LAST(ranks->timed) : timed_match(ranks, job, type);
        if (match)
            join(match, member, job->end - job->begin);
    }
    if (is_first)
        VEC_SORT(ranks->timed, compare_ends);
    map_free(&totals);
    map_free(&places);
}

void ranks_add(Ranks *ranks, const Selection *jobs)
{
    const Trace *trace = jobs->analysis->trace;
    size_t count = trace->compute.devices.count;
    if (count == 0)
        return;
    Selection steps = frames_of_jobs(jobs);
    Bytes selected = selected_devices(jobs);
    struct {
        IndexVec collectives;
        const FrameSeries *series;
    } *of = allocate(count, sizeof *of);
    VEC_EACH(const FrameSeries, series, jobs->analysis->frames->series) {
        uint32_t device = series->is_steps && frames_of_series(&steps, series).count
                              ? device_of_series(trace, series)
                              : NONE;
        if (device != NONE && !of[device].series)
            of[device].series = series;
    }
    for (uint32_t i = 0; i < trace->jobs.count; i++)
        if (job_detail(trace, i)->kind == WORK_COMMUNICATION && is_stream_job(trace, i) &&
            job_has_exec(&trace->jobs.items[i]))
            VEC_PUSH(of[trace->blocks.items[trace->jobs.items[i].block].device].collectives, i);
    for (uint32_t i = 0; i < count; i++) {
        if (selected.items[i]) {
            add_row(ranks, &steps, i, of[i].series);
            add_collectives(ranks, jobs, member_of(ranks, trace, &trace->compute.devices.items[i]),
                            &of[i].collectives);
        }
        VEC_FREE(of[i].collectives);
    }
    free(of);
    VEC_FREE(selected);
    selection_free(&steps);
}

static void blame_last(Ranks *ranks, const Collective *collective)
{
    if (collective->members < 2)
        return;
    RankWait *last = &ranks->members.items[collective->last];
    Nanos others = (collective->sum - collective->shortest) / (collective->members - 1);
    ranks->compared++;
    last->came_last += others > collective->shortest;
    last->awaited = saturating_add(last->awaited, others - collective->shortest);
}

static int compare_members(const void *a, const void *b)
{
    const RankWait *left = a;
    const RankWait *right = b;
    return left->awaited != right->awaited ? COMPARE(right->awaited, left->awaited)
                                           : strcmp(left->name, right->name);
}

void ranks_finish(Ranks *ranks)
{
    VEC_EACH(const Collective, collective, ranks->numbered)
        blame_last(ranks, collective);
    VEC_EACH(const Collective, collective, ranks->timed)
        blame_last(ranks, collective);
    VEC_SORT(ranks->members, compare_members);
}

const RankWait *straggler(const Ranks *ranks)
{
    const RankWait *members = ranks->members.items;
    return ranks->compared && members[0].awaited >= LEAST_EXCESS &&
                   members[0].awaited >= scale(members[1].awaited, STRAGGLER_PERCENT, 100)
               ? members
               : NULL;
}

void ranks_free(Ranks *ranks)
{
    VEC_FREE(ranks->rows);
    VEC_FREE(ranks->members);
    VEC_FREE(ranks->numbered);
    VEC_FREE(ranks->timed);
    map_free(&ranks->member_places);
    map_free(&ranks->numbered_places);
}
