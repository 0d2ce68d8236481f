/* How long a series' frames may take: their display's period at the time, else the pace that they keep. */
#include "candidates.h"

#include "gpugantt/analysis/compute.h"
#include "gpugantt/analysis/stats.h"

/* A game has some compute jobs too. */
EngineKind main_engine(const Trace *trace, const IndexVec *jobs)
{
    uint64_t counts[ENGINE_KIND_COUNT] = {0};
    bool has_such_blocks = false;
    VEC_EACH(const Block, block, trace->blocks)
        has_such_blocks |= block->engine == ENGINE_VIDEO || block->engine == ENGINE_COMPUTE;
    for (size_t i = 0; has_such_blocks && i < jobs->count; i++) {
        uint32_t block = trace->jobs.items[jobs->items[i]].block;
        counts[block == NONE ? ENGINE_GRAPHICS : trace->blocks.items[block].engine]++;
    }
    if (counts[ENGINE_VIDEO] * 100 > (uint64_t)jobs->count * VIDEO_PERCENT)
        return ENGINE_VIDEO;
    return counts[ENGINE_COMPUTE] && counts[ENGINE_GRAPHICS] == 0 ? ENGINE_COMPUTE : ENGINE_GRAPHICS;
}

const Display *choose_target(const Search *search, FrameSeries *series, const Int64Vec *times)
{
    Fit fit = best_fit(&search->displays, times);
    Cadence cadence = cadence_of(times);
    Nanos given = search->options.target;
    bool follows_display = fit.keeps_step && fit.is_locked;
    series->is_steps =
        !given && (series->is_steps || (has_streams(search->trace) && series->evidence <= EVIDENCE_MARKER));
    series->is_iterative =
        series->is_steps ||
        (!given && !follows_display && series->evidence != EVIDENCE_BUFFERS &&
         series->evidence < EVIDENCE_COMMITS && main_engine(search->trace, &series->jobs) != ENGINE_GRAPHICS);
    const Display *display = given || series->is_iterative ? NULL : fit.display;
    series->is_bare_loop = series->evidence <= EVIDENCE_MARKER && !series->is_iterative && !given &&
                           !search->options.marker && !display && series->jobs.count == 0 &&
                           !search->trace->drawing.shows_drawers && !is_telling(series->source);
    series->period = cadence.period;
    series->target_kind = given                  ? TARGET_GIVEN
                          : !display             ? TARGET_MEDIAN
                          : display->is_variable ? TARGET_VARIABLE
                                                 : TARGET_DISPLAY;
    series->target = given                                   ? given
                     : series->target_kind == TARGET_DISPLAY ? display->period
                     : display             ? CLAMP(cadence.period, SHORTEST_REFRESH, LONGEST_REFRESH)
                     : known(cadence.base) ? MAX(cadence.base, 1)
                                           : USUAL_REFRESH;
    Nanos refresh = MAX(given, fit.display ? fit.display->period : SLOWEST_USUAL_REFRESH);
    /* A film is content on any display. */
    series->is_slow |= series->evidence == EVIDENCE_RHYTHM &&
                       cadence.base > MAX(scale(refresh, SLOW_SERIES_PERCENT, 100), FRAME_US * MICROSECOND);
    series->is_slow &= !series->is_iterative;
    return display;
}

static Nanos median_of_neighbours(const Frame *frames, size_t count, size_t place, Nanos otherwise)
{
    int64_t items[2 * NEIGHBOURS];
    Int64Vec intervals = {items, 0, 0};
    for (size_t i = place - MIN(place, NEIGHBOURS); i < MIN(place + NEIGHBOURS + 1, count); i++)
        if (i != place && known(frames[i].interval))
            items[intervals.count++] = frames[i].interval;
    return intervals.count
               ? CLAMP(unsorted_percentile(&intervals, 50 * PERCENT), SHORTEST_REFRESH, LONGEST_REFRESH)
               : otherwise;
}

void set_frame_targets(const Display *display, FrameSeries *series, const Frame *frames)
{
    if (!display || !(display->is_variable || display->modes.count) || series->count == 0)
        return;
    Int64Vec targets = {0};
    for (size_t i = 0; i < series->count; i++) {
        const Frame *frame = &frames[i];
        Interval when = {known(frame->interval) ? frame->when.end - frame->interval : frame->mark,
                         frame->when.end};
        if (i == series->facts.count)
            VEC_PUSH(series->facts, no_frame_facts);
        series->facts.items[i].target = display->is_variable
                                            ? median_of_neighbours(frames, series->count, i, series->target)
                                            : display_period(display, when);
        VEC_PUSH(targets, series->facts.items[i].target);
    }
    series->target = unsorted_percentile(&targets, 50 * PERCENT);
    VEC_FREE(targets);
}
