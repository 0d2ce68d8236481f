/*
 * A driver reads the GPU's clock before and after its work, and knows nothing of others'. So the stages of
 * two jobs overlap where one was preempted, or was timed from when it was queued. Each instant goes to the
 * job that ends first:
 *
 *   stages   [A          ]       [C     ]         slices   [A ][B ][A  ]       [C     ][D ]
 *                [B ]                [D     ]
 */
#include "stage_slices.h"

/* A job's stages that follow each other within this are one slice. */
#define SEAMLESS_GAP (200 * MICROSECOND)

typedef VEC(Interval) Intervals;

void stage_slices_add(StageSlices *slices, StageSlice slice)
{
    uint64_t engine = key_of_address(slice.engine);
    uint32_t place = map_get(&slices->latest, engine, slice.job);
    StageSlice *last = place == NONE ? NULL : &slices->slices.items[place];
    Nanos reach = place == map_get(&slices->latest, engine, NONE) ? SEAMLESS_GAP : 0;
    if (last && slice.when.begin - last->when.end <= reach) {
        last->when.end = MAX(last->when.end, slice.when.end);
        return;
    }
    map_put(&slices->latest, engine, slice.job, (uint32_t)slices->slices.count);
    map_put(&slices->latest, engine, NONE, (uint32_t)slices->slices.count);
    VEC_PUSH(slices->slices, slice);
}

static int compare_slices(const void *a, const void *b)
{
    const StageSlice *left = a;
    const StageSlice *right = b;
    int order = left->engine == right->engine ? 0 : strcmp(left->engine, right->engine);
    order = order ? order : COMPARE(left->when.end, right->when.end);
    order = order ? order : COMPARE(right->when.begin, left->when.begin);
    return order ? order : COMPARE(left->job, right->job);
}

/* `taken` is sorted, disjoint and ends no later than the slice, which joins it. Returns the time that was
 * free. */
static Nanos add_free_parts(Trace *trace, Intervals *taken, const StageSlice *slice)
{
    Nanos free_time = 0;
    Nanos until = slice->when.end;
    while (until > slice->when.begin) {
        bool is_met = taken->count && VEC_LAST(*taken).end > slice->when.begin;
        Interval other =
            is_met ? taken->items[--taken->count] : (Interval){slice->when.begin, slice->when.begin};
        if (other.end < until)
            trace_add_slice(trace, slice->job, slice->block, (Interval){other.end, until});
        free_time += until - other.end;
        until = other.begin;
    }
    VEC_PUSH(*taken, (Interval){until, slice->when.end});
    return free_time;
}

void stage_slices_finish(StageSlices *slices, Trace *trace)
{
    /* Two processes' readings of one clock differ a little, which is no doubt about a job. */
    enum { LENGTH_PER_DOUBT = 100 };
    Intervals taken = {0};
    uint64_t shared = 0;
    VEC_SORT(slices->slices, compare_slices);
    VEC_EACH(const StageSlice, slice, slices->slices) {
        Nanos length = interval_length(slice->when);
        if (slice > slices->slices.items && slice[-1].engine != slice->engine)
            taken.count = 0;
        if (length == 0) {
            trace_add_slice(trace, slice->job, slice->block, slice->when);
        } else if (length - add_free_parts(trace, &taken, slice) > length / LENGTH_PER_DOUBT) {
            trace->jobs.items[slice->job].flags |= JOB_GUESSED;
            shared++;
        }
    }
    VEC_FREE(taken);
    if (shared)
        trace_note(trace, NOTE_INFO,
                   "jobs' render stages overlap on one engine in %s place%s; that time counts for the job "
                   "that ended first, and the other is flagged 'guessed'",
                   count_label(shared).text, plural(shared));
}

void stage_slices_free(StageSlices *slices)
{
    VEC_FREE(slices->slices);
    map_free(&slices->latest);
}
