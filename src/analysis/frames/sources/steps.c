/*
 * The steps of a compute job: those that its profiler marks, or else a range of its own that recurs around
 * most of its launches. A step has the jobs that were launched within it, and lasts until the last of them
 * ends.
 */
#include "sources.h"

#include "gpugantt/analysis/compute.h"

#include <inttypes.h>

/* The spans of one type on one thread. */
typedef struct {
    const char *type;
    bool is_marked; /* by the profiler */
    MarkedSpans spans;
} Range;

typedef VEC(Range) Ranges;

static Ranges find_ranges(const Trace *trace, const Client *client)
{
    Ranges ranges = {0};
    Map places = {0};
    Text scratch = {0};
    VEC_EACH(const uint32_t, index, client->lanes) {
        const Lane *lane = &trace->lanes.items[*index];
        for (size_t i = 0; holds_spans(lane) && i < lane->marks.count; i++) {
            const SpanMeaning *meaning = span_meaning(trace, lane->marks.items[i].label);
            if (meaning ? meaning->kind != SPAN_STEP : !has_streams(trace))
                continue;
            const char *type = type_of_label(trace->strings, lane->marks.items[i].label, &scratch);
            uint32_t *place = map_slot(&places, key_of_address(type), lane->thread);
            *place = MIN(*place, (uint32_t)ranges.count);
            VEC_COVER(ranges, *place);
            ranges.items[*place].type = type;
            ranges.items[*place].is_marked = meaning != NULL;
            VEC_PUSH(ranges.items[*place].spans, span_of_lane(lane, i));
        }
    }
    VEC_FREE(scratch);
    map_free(&places);
    return ranges;
}

static bool holds_most_launches(const Trace *trace, const IndexVec *jobs, const MarkedSpans *spans)
{
    size_t held = 0;
    size_t end = 0;
    VEC_EACH(const MarkedSpan, span, *spans) {
        size_t first = MAX(jobs_started_by(trace, jobs, span->when.begin - 1, end), end);
        end = MAX(jobs_started_by(trace, jobs, span->when.end - 1, first), first);
        held += end - first;
    }
    return held && (uint64_t)held * 100 >= (uint64_t)jobs->count * MAIN_PART_PERCENT;
}

/* Of nested ranges, as of a step and its layers, the outer recurs least. */
static Range *choose_range(const Trace *trace, const Client *client, Ranges *ranges)
{
    Range *best = NULL;
    VEC_EACH(Range, range, *ranges) {
        keep_outermost(&range->spans);
        if (range->is_marked)
            return range;
        if (range->spans.count > 1 && (!best || range->spans.count < best->spans.count) &&
            holds_most_launches(trace, &client->jobs, &range->spans))
            best = range;
    }
    return best;
}

static void add_range(Search *search, const Client *client, const Range *range)
{
    const Trace *trace = search->trace;
    const MarkedSpans *spans = &range->spans;
    Int64Vec marks = {0};
    VEC_EACH(const MarkedSpan, span, *spans)
        VEC_PUSH(marks, span->when.begin);
    DraftFrames steps = open_frames(search, &marks, spans->items[0].thread);
    for (size_t i = 0; i < steps.count; i++) {
        steps.handoffs[i] = steps.items[i].when.end = spans->items[i].when.end;
        steps.items[i].is_open = spans->items[i].is_unfinished;
    }
    VEC_EACH(const uint32_t, index, client->jobs) {
        Nanos launch = trace->jobs.items[*index].enqueue;
        size_t begun = known(launch) ? VEC_COUNT_BELOW(marks, launch + 1) : 0;
        if (begun && launch < spans->items[begun - 1].when.end)
            draft_add_job(search, &steps, begun - 1, *index);
    }
    /* A profiler opens one more step before it is stopped. */
    Frame *last = &steps.items[steps.count - 1];
    if (range->is_marked && steps.count > 1 && last->jobs == 0 &&
        (last[-1].jobs ||
         interval_length(last->when) < scale(interval_length(last[-1].when), STUB_STEP_PERCENT, 100)))
        last->when.end = UNKNOWN;
    FrameSeries series = series_of_client(trace, client, EVIDENCE_SPAN, spans->items[0].thread);
    uint32_t device = device_of_series(trace, &series);
    if (device != NONE && trace->compute.devices.items[device].ranks > 1)
        series.name =
            intern_format(trace->strings, "rank %" PRId32, trace->compute.devices.items[device].rank);
    series.name = series.name ? series.name : range->type;
    /* A number that follows a sign is shown as one sign. */
    const char *doubled = strstr(range->type, "##");
    series.source = range->is_marked && doubled
                        ? intern(trace->strings, range->type, (size_t)(doubled + 1 - range->type))
                        : range->type;
    series.is_steps = true;
    series.numbered_by = range->is_marked;
    add_series(search, series, &marks, steps);
    VEC_FREE(marks);
}

bool add_steps(Search *search, const Client *client)
{
    Ranges ranges = search->trace->platform.meanings.count ? find_ranges(search->trace, client) : (Ranges){0};
    const Range *chosen = choose_range(search->trace, client, &ranges);
    bool is_taken = chosen || has_streams(search->trace);
    if (chosen)
        add_range(search, client, chosen);
    VEC_EACH(Range, range, ranges)
        VEC_FREE(range->spans);
    VEC_FREE(ranges);
    return is_taken;
}
