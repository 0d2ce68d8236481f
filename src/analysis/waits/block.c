/* A job could run, and its block runs another. */
#include "waits.h"

/* The latest end among a block's first slices. */
static Nanos reach_of(const Trace *trace, const Block *block, size_t count)
{
    size_t runs = MIN(count / REACH_SLICES, block->reach.count);
    Nanos reach = runs ? block->reach.items[runs - 1] : UNKNOWN;
    for (size_t i = runs * REACH_SLICES; i < count; i++)
        reach = MAX(reach, block_slice(trace, block, i).end);
    return reach;
}

/* Where slices overlap, the time goes to the one that began first. */
static bool at(const Moment *moment, Step *step)
{
    const Trace *trace = moment->trace;
    if (moment->job->first_slice == NONE || moment->job->block == NONE)
        return false;
    const Block *block = &trace->blocks.items[moment->job->block];
    SliceRange range = slices_around(trace, moment->job->block, (Interval){moment->time, moment->time + 1});
    begin_at(step, reach_of(trace, block, MIN(range.first, block->slices.count)));
    if (range.first >= range.end)
        return false;
    Slice slice = block_slice(trace, block, range.first);
    begin_at(step, slice.begin);
    step->on = JOB_ACTOR(slice.job);
    return true;
}

const WaitType block_wait = {
    "block", PATH_UNKNOWN, PLACE_JOB, at, .verb = "waited", .object = " for its block", .state = "queued"};
