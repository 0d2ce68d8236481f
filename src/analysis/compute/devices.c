/* A device's time: the work that its streams overlap, and why it is idle. */
#include "analysis/indexes.h"
#include "host.h"

static void build_uses(const Trace *trace, DeviceUses *uses)
{
    VEC_COVER(*uses, trace->compute.devices.count - 1);
    VEC_EACH(DeviceUse, use, *uses)
        use->first_launched = UNKNOWN;
    KeyedVec order = {0};
    for (uint32_t i = 0; i < trace->jobs.count; i++)
        if (is_stream_job(trace, i) && job_has_exec(&trace->jobs.items[i]))
            VEC_PUSH(order, (Keyed){trace->jobs.items[i].begin, i});
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order) {
        const Job *job = &trace->jobs.items[entry->index];
        DeviceUse *use = &uses->items[trace->blocks.items[job->block].device];
        for (Activity kind = activity_of_job(trace, entry->index); kind <= ACTIVITY_COPY; kind++)
            coverage_add(&use->busy[kind], (Interval){job->begin, job->end});
        if (use->openers.count < use->busy[ACTIVITY_COPY].count)
            VEC_PUSH(use->openers, entry->index);
        if (!known(use->first_launched) && known(job->enqueue))
            use->first_launched = job->begin;
    }
    VEC_FREE(order);
}

static const DeviceUse *use_of(Analysis *analysis, uint32_t device)
{
    if (analysis->indexes->devices.count == 0)
        build_uses(analysis->trace, &analysis->indexes->devices);
    return &analysis->indexes->devices.items[device];
}

void device_uses_free(DeviceUses *uses)
{
    VEC_EACH(DeviceUse, use, *uses) {
        for (size_t i = 0; i < COUNT_OF(use->busy); i++)
            VEC_FREE(use->busy[i]);
        VEC_FREE(use->openers);
    }
    VEC_FREE(*uses);
}

Interval device_life(Analysis *analysis, uint32_t device)
{
    const Coverage *busy = &use_of(analysis, device)->busy[ACTIVITY_COPY];
    return busy->count ? (Interval){busy->items[0].begin, coverage_stretch(busy, busy->count - 1).end}
                       : (Interval){0, 0};
}

/* The one before a busy stretch, or after the last. */
static DeviceGap gap_before(const DeviceUse *use, size_t stretch)
{
    const Coverage *busy = &use->busy[ACTIVITY_COPY];
    return (DeviceGap){{stretch ? coverage_stretch(busy, stretch - 1).end : ALL_TIME.begin,
                        stretch < busy->count ? busy->items[stretch].begin : ALL_TIME.end},
                       stretch < busy->count ? use->openers.items[stretch] : NONE};
}

typedef struct {
    Breakdown *spent;
    Host host;
    const DeviceUse *use;
    uint32_t last_thread;
    BreakdownDepth depth;
} IdleSurvey;

static void add_host_time(IdleSurvey *survey, uint32_t thread, Interval rest)
{
    if (thread == NONE || survey->depth == WITH_SHARES) {
        breakdown_add(survey->spent, thread == NONE ? ACTIVITY_UNKNOWN : ACTIVITY_UNTRACED,
                      interval_length(rest));
        return;
    }
    while (rest.begin < rest.end) {
        HostTurn turn = host_turn(&survey->host, thread, rest.begin);
        break_down_thread(survey->spent, &survey->host, turn.thread, interval_overlap(turn.when, rest));
        rest.begin = turn.when.end;
    }
}

/* The whole gap decides what a part of it is. Jobs that precede all launched ones were queued before the
 * capture. */
static void add_gap(IdleSurvey *survey, DeviceGap gap, Interval part)
{
    const Trace *trace = survey->host.trace;
    if (gap.job == NONE) {
        add_host_time(survey, survey->last_thread, part);
        return;
    }
    Nanos launched = job_launched(trace, gap.job);
    if (!known(launched) &&
        (gap.when.begin == ALL_TIME.begin || gap.when.end > survey->use->first_launched)) {
        bool is_brief = interval_length(gap.when) <= LONGEST_DISPATCH;
        breakdown_add(survey->spent, is_brief ? ACTIVITY_BETWEEN : ACTIVITY_UNKNOWN, interval_length(part));
        return;
    }
    bool is_late = launched > gap.when.begin;
    Nanos ready = is_late ? job_handed_over(trace, gap.job) : gap.when.begin;
    add_host_time(survey, trace->jobs.items[gap.job].thread, (Interval){part.begin, MIN(ready, part.end)});
    breakdown_add(survey->spent,
                  gap.when.end - ready > LONGEST_DISPATCH ? ACTIVITY_QUEUED
                  : is_late                               ? ACTIVITY_LATENCY
                                                          : ACTIVITY_BETWEEN,
                  interval_length((Interval){MAX(ready, part.begin), part.end}));
}

static void name_jobs(Breakdown *spent, const Trace *trace, uint32_t device, Interval range)
{
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const Block *block = &trace->blocks.items[i];
        SliceRange places = block->device == device ? slices_around(trace, i, range) : (SliceRange){0, 0};
        for (size_t place = places.first; place < places.end; place++) {
            Slice slice = block_slice(trace, block, place);
            breakdown_name(
                spent, activity_of_job(trace, slice.job), type_name(trace, trace->jobs.items[slice.job].type),
                interval_length(interval_overlap(range, (Interval){slice.begin, slice.end})), slice.job);
        }
    }
}

void break_down_device(Breakdown *spent, Analysis *analysis, uint32_t device, Interval range, uint32_t thread,
                       BreakdownDepth depth)
{
    const Trace *trace = analysis->trace;
    if (interval_length(range) == 0)
        return;
    IdleSurvey survey = {spent, host_new(trace), use_of(analysis, device), thread, depth};
    const Coverage *busy = survey.use->busy;
    for (Activity kind = 0; kind <= ACTIVITY_COPY; kind++)
        breakdown_add(spent, kind,
                      coverage_within(&busy[kind], range) -
                          (kind ? coverage_within(&busy[kind - 1], range) : 0));
    for (size_t i = coverage_first_after(&busy[ACTIVITY_COPY], range.begin); i <= busy[ACTIVITY_COPY].count;
         i++) {
        DeviceGap gap = gap_before(survey.use, i);
        if (gap.when.begin >= range.end)
            break;
        Interval rest = interval_overlap(gap.when, range);
        if (interval_length(rest) == 0)
            continue;
        breakdown_add(spent, ACTIVITY_UNKNOWN, coverage_within(&trace->lost, rest));
        for (Interval seen; coverage_next_hole(&trace->lost, &rest, &seen);)
            add_gap(&survey, gap, seen);
    }
    if (depth == WITH_NAMES)
        name_jobs(spent, trace, device, range);
    host_free(&survey.host);
}

Breakdown break_down_launcher(const Trace *trace, uint32_t job, Interval range)
{
    Breakdown spent = {0};
    IdleSurvey survey = {&spent, host_new(trace), NULL, NONE, WITH_NAMES};
    if (job_launched(trace, job) > range.begin)
        add_host_time(&survey, trace->jobs.items[job].thread,
                      (Interval){range.begin, MIN(job_handed_over(trace, job), range.end)});
    host_free(&survey.host);
    breakdown_sort(&spent);
    return spent;
}

DeviceGaps longest_device_gaps(Analysis *analysis, uint32_t device, Interval range, size_t most)
{
    const DeviceUse *use = use_of(analysis, device);
    KeyedVec order = {0};
    for (uint32_t i = 1; i < use->openers.count; i++) {
        Nanos length = interval_length(interval_overlap(gap_before(use, i).when, range));
        if (length)
            VEC_PUSH(order, (Keyed){-length, i});
    }
    sort_keyed(order.items, order.count);
    DeviceGaps gaps = {0};
    for (size_t i = 0; i < MIN(order.count, most); i++) {
        DeviceGap gap = gap_before(use, order.items[i].index);
        VEC_PUSH(gaps, (DeviceGap){interval_overlap(gap.when, range), gap.job});
    }
    VEC_FREE(order);
    return gaps;
}

uint32_t device_of_series(const Trace *trace, const FrameSeries *series)
{
    Nanos *busy = allocate(trace->compute.devices.count + 1, sizeof *busy);
    uint32_t busiest = NONE;
    VEC_EACH(const uint32_t, index, series->jobs) {
        if (!is_stream_job(trace, *index))
            continue;
        const Job *job = &trace->jobs.items[*index];
        uint32_t device = trace->blocks.items[job->block].device;
        busy[device] = saturating_add(busy[device], MAX(job_exec(trace, job), 0));
        busiest = busiest == NONE || busy[device] > busy[busiest] ? device : busiest;
    }
    free(busy);
    return busiest;
}
