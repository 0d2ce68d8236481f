#include "edges.h"

static bool is_within(const Trace *trace, const Job *job, Interval range)
{
    Interval life = job_life(job);
    if (job->flags & JOB_RUNNING && !(job->flags & JOB_LOSS))
        life.end = trace->range.end;
    return life.begin < range.end && life.end >= range.begin;
}

Interval jobs_reach(const Trace *trace, Interval range)
{
    Interval reach = range;
    VEC_EACH(const Job, job, trace->jobs)
        if (is_within(trace, job, range)) {
            Interval life = job_life(job);
            reach = (Interval){MIN(reach.begin, life.begin), MAX(reach.end, life.end + 1)};
        }
    return reach;
}

uint64_t window_job_count(const Trace *trace)
{
    uint64_t count = 0;
    VEC_EACH(const Job, job, trace->jobs)
        count += is_within(trace, job, trace->window);
    return count;
}

static bool lacks_start(const Job *job)
{
    return job->flags & JOB_PARTIAL && !known(job->flags & JOB_NO_ENQUEUE ? job_start(job) : job->enqueue);
}

static bool lacks_end(const Job *job)
{
    return job->flags & JOB_PARTIAL && !known(job->end) && !job_end_is_untraced(job);
}

/*
 * A queue's jobs mostly start and end in order. So the edge has cut a job if none further out in its queue
 * has what it lacks, provided that the trace reports such instants at all.
 */
static Edge edge_of_jobs(const Trace *trace, Interval reach, bool late)
{
    Map whole_queues = {0};
    bool any_whole = false;
    Edge edge = EDGE_CLEAR;
    for (size_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[late ? trace->jobs.count - 1 - i : i];
        Interval life = job_life(job);
        if (!(late ? lacks_end(job) : lacks_start(job))) {
            any_whole = true;
            map_put(&whole_queues, job->context, job->block, 0);
        } else if (late ? life.begin < reach.end : life.end >= reach.begin) {
            bool outermost =
                !(job->flags & JOB_LOSS) && map_get(&whole_queues, job->context, job->block) == NONE;
            edge = MAX(edge, outermost ? EDGE_CUT : EDGE_MAYBE_CUT);
        }
    }
    map_free(&whole_queues);
    return any_whole ? edge : MIN(edge, EDGE_MAYBE_CUT);
}

Edge early_edge(const Trace *trace, Interval reach, Nanos last_stray_end)
{
    /* Work from before the stretch that ends within it is no job, and shows as a block's unseen start. */
    VEC_EACH(const Block, block, trace->blocks) {
        if (block->unseen.count == 0 || block->opaque)
            continue;
        Interval first = coverage_stretch(&block->unseen, 0);
        if (first.begin <= trace->range.begin && first.end > reach.begin && first.end < trace->range.end)
            return EDGE_CUT;
    }
    Edge edge = edge_of_jobs(trace, reach, false);
    if (last_stray_end >= reach.begin)
        edge = MAX(edge, trace->lost.count ? EDGE_MAYBE_CUT : EDGE_LIKELY_CUT);
    return edge;
}

Edge late_edge(const Trace *trace, Interval reach)
{
    return edge_of_jobs(trace, reach, true);
}

static void add_numbers(Text *out, const int64_t *numbers, size_t count)
{
    text_append(out, (const char *)numbers, count * sizeof *numbers);
}

static void add_name(Text *out, const char *name)
{
    text_append(out, name, strlen(name) + 1);
}

static void add_job(JobDigest *digest, const Trace *trace, const Job *job)
{
    const int64_t identity[] = {(int64_t)job_driver_id(trace, job), known(job->enqueue), known(job->end)};
    add_numbers(&digest->levels[LIKE_JOBS - 1], identity, COUNT_OF(identity));

    Text *times = &digest->levels[LIKE_TIMES - 1];
    const int64_t instants[] = {job->enqueue, job->submit,          job->begin,
                                job->end,     job_exec(trace, job), job_ready(trace, job)};
    add_numbers(times, instants, COUNT_OF(instants));
    EACH_SLICE(slice, trace, job)
        add_numbers(times, (const int64_t[]){slice->begin, slice->open ? UNKNOWN : slice->end}, 2);

    Text *rest = &digest->levels[LIKE_ALL - 1];
    const int64_t traits[] = {
        job->flags, job_priority(trace, job),
        job->thread == NONE ? NO_PID : trace->threads.items[job->thread].pid,
        job->block == NONE ? 0 : block_unseen(trace, &trace->blocks.items[job->block], job_life(job))};
    add_numbers(rest, traits, COUNT_OF(traits));
    add_name(rest, block_name(trace, job->block));
    add_name(rest, type_name(trace, job->type));
    add_name(rest, job->thread == NONE ? "" : job_owner(trace, job));
    describe_fences(rest, trace, job, false);
    describe_fences(rest, trace, job, true);
}

JobDigest job_digest_of(const Trace *trace, Interval reach)
{
    JobDigest digest = {0};
    VEC_EACH(const Job, job, trace->jobs)
        if (is_within(trace, job, reach))
            add_job(&digest, trace, job);
    return digest;
}

Likeness job_digest_likeness(const JobDigest *a, const JobDigest *b)
{
    Likeness likeness = LIKE_NOTHING;
    for (; likeness < LIKE_ALL; likeness++) {
        const Text *left = &a->levels[likeness];
        const Text *right = &b->levels[likeness];
        if (left->count != right->count ||
            (left->count && memcmp(left->items, right->items, left->count) != 0))
            break;
    }
    return likeness;
}

void job_digest_free(JobDigest *digest)
{
    for (size_t i = 0; i < COUNT_OF(digest->levels); i++)
        VEC_FREE(digest->levels[i]);
}
