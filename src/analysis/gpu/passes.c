#include "gpugantt/analysis/passes.h"

#include "gpugantt/analysis/causes.h"
#include "gpugantt/analysis/thresholds.h"

#include <math.h>

/* Durations are counted in steps of a quarter octave. Those under 65 us, which hold nothing up, share the
 * first. */
enum { STEPS_PER_OCTAVE = 4, LEAST_BITS = 16, STEPS = 96 };
enum { VALLEY_STEPS = 2, MOST_CLUSTERS = STEPS };

#define STRAY UINT8_MAX

static uint8_t step_of(Nanos duration)
{
    if (duration >> LEAST_BITS <= 0)
        return 0;
    int top = 63 - __builtin_clzll((uint64_t)duration);
    int step = 1 + (top - LEAST_BITS) * STEPS_PER_OCTAVE + (int)(duration >> (top - 2) & 3);
    return (uint8_t)MIN(step, STEPS - 1);
}

/* To the next power of two. */
static Nanos usual_gap(const JobSamples *samples)
{
    size_t by_bits[33] = {0};
    VEC_EACH(const JobSample, sample, *samples)
        by_bits[sample->gap_us ? 32 - __builtin_clz(sample->gap_us) : 0]++;
    int bits = 0;
    for (size_t below = by_bits[0]; 2 * below < samples->count; below += by_bits[bits])
        bits++;
    return MICROSECOND << bits;
}

static void take_samples(const Trace *trace, const uint32_t *jobs, size_t count, JobSamples *samples)
{
    VEC_RESERVE(*samples, count);
    samples->count = count;
    uint32_t *idle_us = reallocate(NULL, count, sizeof *idle_us);
    Nanos started = job_start(&trace->jobs.items[jobs[0]]);
    Nanos ended = started;
    for (size_t i = 0; i < count; i++) {
        const Job *job = &trace->jobs.items[jobs[i]];
        job_prefetch(&trace->jobs.items[jobs[MIN(i + JOBS_AHEAD, count - 1)]]);
        Nanos start = MAX(job_start(job), started);
        Nanos duration = job_duration(job);
        Nanos cost = job_has_exec(job) ? job_exec(trace, job) : duration;
        samples->items[i] = (JobSample){.cost = cost,
                                        .duration = duration,
                                        .gap_us = (uint32_t)MIN((start - started) / MICROSECOND, UINT32_MAX),
                                        .cost_step = step_of(cost),
                                        .duration_step = step_of(duration)};
        idle_us[i] = (uint32_t)CLAMP((start - ended) / MICROSECOND, 0, UINT32_MAX);
        started = start;
        ended = MAX(ended, job->end);
    }
    Nanos pause = PAUSE_FACTOR * usual_gap(samples);
    for (size_t i = 0; i < count; i++)
        samples->items[i].opens_burst = idle_us[i] * MICROSECOND > pause;
    free(idle_us);
}

typedef struct {
    size_t place, burst;
    uint64_t time_us;
} Moment;

static Moment advance(Moment moment, const JobSample *sample)
{
    return (Moment){moment.place + 1, moment.burst + sample->opens_burst, moment.time_us + sample->gap_us};
}

/* Counts the context's jobs that come between two chosen ones in neighbouring frames. */
typedef struct {
    Moment last; /* its place is 0 before the first */
    size_t covered;
    bool is_most_of_the_work;
} Recurrence;

static void recur(Recurrence *recurrence, Moment now)
{
    Moment last = recurrence->last;
    uint64_t apart = now.time_us - last.time_us;
    bool in_next_burst =
        now.burst == last.burst + 1 && (apart <= PAUSED_FRAME_US || now.place - last.place <= SHORT_BURST);
    if (last.place &&
        (in_next_burst || apart <= (recurrence->is_most_of_the_work ? BUSY_FRAME_US : FRAME_US)))
        recurrence->covered += now.place - last.place;
    recurrence->last = now;
}

bool comes_with_most_frames(const JobSamples *samples)
{
    Recurrence recurrence = {0};
    Moment now = {0};
    VEC_EACH(const JobSample, sample, *samples) {
        now = advance(now, sample);
        if (sample->chosen)
            recur(&recurrence, now);
    }
    return 2 * recurrence.covered > samples->count;
}

typedef struct {
    size_t jobs;
    double work;
    uint8_t least, most; /* steps */
    Recurrence recurrence;
} Cluster;

/* One division of some of the samples. */
typedef struct {
    JobSamples *samples;
    bool by_cost; /* then of all samples; else of one family's, by duration */
    uint8_t family;
    size_t jobs, counts[STEPS];
    uint8_t cluster_of[STEPS];
    Cluster clusters[MOST_CLUSTERS];
    size_t cluster_count;
    uint8_t nearest_part[STEPS], distances[STEPS];
    uint8_t parts;
    uint8_t highest_step; /* of the ordinary clusters */
} Division;

static bool takes_part(const Division *division, const JobSample *sample)
{
    return division->by_cost || sample->pass == division->family;
}

static uint8_t step_in(const Division *division, const JobSample *sample)
{
    return division->by_cost ? sample->cost_step : sample->duration_step;
}

static bool follows_valley(const size_t *counts, size_t step, size_t peak_before)
{
    size_t peak_after = 0;
    for (size_t later = step; later < STEPS && counts[later]; later++)
        peak_after = MAX(peak_after, counts[later]);
    size_t valley = 0;
    for (size_t back = 1; back <= VALLEY_STEPS && back <= step; back++)
        valley += counts[step - back];
    return valley * VALLEY_DEPTH < MIN(peak_before, peak_after) && counts[step] > valley;
}

static void find_clusters(Division *division)
{
    size_t peak = 0;
    for (size_t step = 0; step < STEPS; step++) {
        size_t jobs = division->counts[step];
        if (jobs == 0)
            continue;
        if (division->cluster_count == 0 || follows_valley(division->counts, step, peak)) {
            division->clusters[division->cluster_count++] = (Cluster){.least = (uint8_t)step};
            peak = 0;
        }
        peak = MAX(peak, jobs);
        division->cluster_of[step] = (uint8_t)(division->cluster_count - 1);
        Cluster *cluster = &division->clusters[division->cluster_count - 1];
        cluster->most = (uint8_t)step;
        cluster->jobs += jobs;
        cluster->work += (double)jobs * exp2((double)step / STEPS_PER_OCTAVE);
    }
}

static bool is_large(const Division *division, size_t jobs)
{
    return (uint64_t)jobs * 100 >= (uint64_t)division->jobs * ORDINARY_PERCENT;
}

static void follow_rhythm(Division *division)
{
    double work = 0;
    bool any_small = false;
    for (size_t i = 0; i < division->cluster_count; i++) {
        work += division->clusters[i].work;
        any_small |= !is_large(division, division->clusters[i].jobs);
    }
    if (!any_small)
        return;
    for (size_t i = 0; i < division->cluster_count; i++)
        division->clusters[i].recurrence.is_most_of_the_work =
            division->by_cost && 2 * division->clusters[i].work > work;
    Moment now = {0};
    VEC_EACH(const JobSample, sample, *division->samples) {
        now = advance(now, sample);
        if (takes_part(division, sample))
            recur(&division->clusters[division->cluster_of[step_in(division, sample)]].recurrence, now);
    }
}

static size_t jobs_within(const Division *division, int least, int most)
{
    size_t jobs = 0;
    for (int step = least; step <= most; step++)
        jobs += division->counts[step];
    return jobs;
}

static int step_at(const Division *division, const Cluster *cluster, uint64_t percent)
{
    int step = cluster->least;
    for (uint64_t jobs = division->counts[step]; jobs * 100 < cluster->jobs * percent;
         jobs += division->counts[step])
        step++;
    return step;
}

static bool is_ordinary_range(const Division *division, int least, int most)
{
    size_t jobs = jobs_within(division, least, most);
    if (jobs == 0 || is_large(division, jobs))
        return jobs > 0;
    VEC_EACH(JobSample, sample, *division->samples)
        sample->chosen = takes_part(division, sample) && step_in(division, sample) >= least &&
                         step_in(division, sample) <= most;
    return comes_with_most_frames(division->samples);
}

static void add_part(Division *division, int least, int most)
{
    for (int step = 0; step < STEPS; step++) {
        uint8_t distance = (uint8_t)MAX(MAX(least - step, step - most), 0);
        if (distance <= division->distances[step]) {
            division->distances[step] = distance;
            division->nearest_part[step] = division->parts;
        }
    }
    division->highest_step = (uint8_t)most;
    division->parts++;
}

/* A wide cluster's longest pass is as much of its top as is ordinary, and half an octave more. The rest is
 * cut by octaves. */
static void add_cluster(Division *division, const Cluster *cluster)
{
    int median = step_at(division, cluster, 50);
    bool is_wide =
        division->by_cost && (step_at(division, cluster, 90) - step_at(division, cluster, 10) > WIDE_STEPS ||
                              is_ordinary_range(division, median + WIDE_STEPS, cluster->most));
    int top = cluster->least;
    for (int high = is_wide ? cluster->most : top; top < high;) {
        int middle = (top + high + 1) / 2;
        if (is_ordinary_range(division, middle, cluster->most))
            top = middle;
        else
            high = middle - 1;
    }
    top = MAX(top - STEPS_PER_OCTAVE / 2, cluster->least);
    for (int least = cluster->least; least < top; least += STEPS_PER_OCTAVE) {
        int most = MIN(least + STEPS_PER_OCTAVE, top) - 1;
        if (jobs_within(division, least, most))
            add_part(division, least, most);
    }
    add_part(division, top, cluster->most);
}

static bool is_ordinary(const Division *division, const Cluster *cluster)
{
    return is_large(division, cluster->jobs) || 2 * cluster->recurrence.covered > division->samples->count;
}

static void choose_parts(Division *division)
{
    const Cluster *first = division->clusters;
    const Cluster *last = first + division->cluster_count - 1;
    size_t strays = 0;
    for (const Cluster *cluster = first; cluster <= last; cluster++)
        strays += is_ordinary(division, cluster) ? 0 : cluster->jobs;
    memset(division->distances, UINT8_MAX, sizeof division->distances);
    if (is_large(division, strays)) { /* one spread, in which the clusters are chance */
        add_cluster(division, &(Cluster){.jobs = division->jobs, .least = first->least, .most = last->most});
        return;
    }
    for (const Cluster *cluster = first; cluster <= last; cluster++)
        if (is_ordinary(division, cluster))
            add_cluster(division, cluster);
}

static uint8_t part_at(const Division *division, uint8_t step)
{
    return division->distances[step] ? STRAY : division->nearest_part[step];
}

static void divide(Division *division)
{
    VEC_EACH(const JobSample, sample, *division->samples)
        if (takes_part(division, sample)) {
            division->counts[step_in(division, sample)]++;
            division->jobs++;
        }
    find_clusters(division);
    follow_rhythm(division);
    choose_parts(division);
}

/* Where a sample's neighbours are counted in a table of passes by neighbours; NONE when one is a stray. */
static size_t place_between(const Division *division, size_t i)
{
    const JobSamples *samples = division->samples;
    if (i == 0 || i + 1 == samples->count)
        return NONE;
    size_t before = part_at(division, samples->items[i - 1].cost_step);
    size_t after = part_at(division, samples->items[i + 1].cost_step);
    return before == STRAY || after == STRAY ? NONE : (before * division->parts + after) * division->parts;
}

static uint8_t expected_pass(const uint32_t *seen, uint8_t parts)
{
    uint64_t all = 0;
    uint8_t most = 0;
    for (uint8_t part = 0; part < parts; part++) {
        all += seen[part];
        most = seen[part] > seen[most] ? part : most;
    }
    return all && (uint64_t)seen[most] * 100 >= all * RELIABLE_PERCENT ? most : STRAY;
}

static void place_strays(const Division *division)
{
    JobSamples *samples = division->samples;
    uint32_t *seen = allocate((size_t)division->parts * division->parts * division->parts, sizeof *seen);
    for (size_t i = 0; i < samples->count; i++) {
        size_t place = place_between(division, i);
        if (place != NONE && samples->items[i].pass != STRAY)
            seen[place + samples->items[i].pass]++;
    }
    for (size_t i = 0; i < samples->count; i++) {
        JobSample *sample = &samples->items[i];
        size_t place = sample->pass == STRAY ? place_between(division, i) : NONE;
        if (place != NONE)
            sample->pass = expected_pass(seen + place, division->parts);
        if (sample->pass == STRAY) {
            sample->pass = division->nearest_part[sample->cost_step];
            sample->doubtful = sample->cost_step < division->highest_step;
        }
    }
    free(seen);
}

size_t find_passes(const Trace *trace, const uint32_t *jobs, size_t count, JobSamples *samples,
                   Bytes *families)
{
    take_samples(trace, jobs, count, samples);
    Division costs = {.samples = samples, .by_cost = true};
    divide(&costs);
    bool any_stray = false;
    VEC_EACH(JobSample, sample, *samples) {
        sample->pass = costs.parts == 1 ? 0 : part_at(&costs, sample->cost_step);
        any_stray |= sample->pass == STRAY;
    }
    if (any_stray)
        place_strays(&costs);

    families->count = 0;
    for (uint8_t family = 0; family < costs.parts; family++)
        VEC_PUSH(*families, family);
    for (uint8_t family = 0; family < costs.parts; family++) {
        Division waits = {.samples = samples, .family = family};
        divide(&waits);
        size_t first_new = families->count;
        if (waits.parts == 1 || first_new + waits.parts > STRAY)
            continue;
        VEC_EACH(JobSample, sample, *samples)
            if (sample->pass == family && waits.nearest_part[sample->duration_step] > 0)
                sample->pass = (uint8_t)(first_new + waits.nearest_part[sample->duration_step] - 1);
        for (uint8_t part = 1; part < waits.parts; part++)
            VEC_PUSH(*families, family);
    }
    return families->count;
}
