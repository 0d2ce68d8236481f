/* A lane for each block, or for each context: its tracks of bars, and below them how many jobs wait. */
#include "band.h"
#include "cells.h"
#include "job_bars.h"

static const Tracks *tracks_of(View *view)
{
    return window_tracks(&view->window, view->choices.by_context);
}

static const TrackGroup *group_of(View *view, const Band *band)
{
    return &tracks_of(view)->groups.items[band->index];
}

static uint32_t track_count(const TrackGroup *group)
{
    return (uint32_t)MAX(group->depth, 1);
}

static void list(View *view, Bands *bands)
{
    const Trace *trace = view->window.trace;
    const Tracks *tracks = tracks_of(view);
    for (uint32_t i = 0; i < tracks->groups.count; i++) {
        const TrackGroup *group = &tracks->groups.items[i];
        const char *name =
            tracks->by_context ? context_label(trace, group->owner) : block_name(trace, group->owner);
        const char *family = tracks->by_context ? "contexts" : "blocks";
        VEC_PUSH(bands->all, (Band){.type = &job_bands,
                                    .index = i,
                                    .parts = track_count(group) + (group->waits_begin.offsets.count > 0),
                                    .main_parts = (uint32_t)MAX(group->slice_depth, 1),
                                    .key = intern_format(view->choices.keys, "%s %s", family, name),
                                    .name = name,
                                    .family = family,
                                    .name_room = LOAD_COLUMNS,
                                    .tier = TIER_GPU,
                                    .device = tracks->by_context ? NULL : block_device(trace, group->owner),
                                    .folder = NONE});
    }
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    const TrackGroup *group = group_of(view, band);
    if (part == track_count(group))
        return (Sighting){.has_any = group_waiting(group, visible) > 0};
    const Track *track = &group->tracks[part];
    BarRange bars = track_within(track, visible);
    if (bars.first < bars.end)
        return (Sighting){true, {track_bar(track, bars.first).begin, track_bar(track, bars.first).end}};
    return (Sighting){false,
                      {bars.first ? track_bar(track, bars.first - 1).end + 1 : ALL_TIME.begin,
                       bars.end < track->slices.count ? track_bar(track, bars.end).begin : ALL_TIME.end}};
}

/* The mean number waiting in each cell, rounded up: an eighth for each job, until that would not fit. */
static Caption draw_waiting(const Viewport *viewport, Rect line, const TrackGroup *group)
{
    Nanos *depths = allocate((size_t)viewport->cells, sizeof *depths);
    Nanos deepest = 0;
    for (int cell = 0; cell < viewport->cells; cell++) {
        depths[cell] =
            (group_waiting(group, viewport_cell(viewport, cell)) + viewport->step - 1) / viewport->step;
        deepest = MAX(deepest, depths[cell]);
    }
    for (int cell = 0; cell < viewport->cells; cell++)
        if (depths[cell])
            draw_text(line, cell, ink(INK_DIM),
                      glyph_high((int)MAX(scale(depths[cell], EIGHTHS, (uint64_t)MAX(deepest, EIGHTHS)), 1)));
    free(depths);
    return (Caption){.name = "waiting", .figure = count_label((uint64_t)deepest)};
}

/* As `summary` gives it for the visible stretch. */
static Label visible_load(const View *view, const TrackGroup *group, const Block *block)
{
    const Trace *trace = view->window.trace;
    const Coverage *busy = block ? &block->busy : &group->context_busy;
    Interval visible = viewport_visible(&view->choices.viewport);
    if (!busy->count)
        return group->depth ? (Label){"lat."} : (Label){"-"};
    Loads loads = {.observed = trace_observed(trace, visible)};
    Load load = {.busy = trace_observed_busy(trace, busy, visible),
                 .unseen = block ? block_unseen(trace, block, visible) : 0};
    return load_label(load.busy, loads.observed, load_is_lower_bound(&loads, &load));
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    const Trace *trace = view->window.trace;
    const TrackGroup *group = group_of(view, band);
    const Block *block = view->choices.by_context ? NULL : &trace->blocks.items[group->owner];
    if (part == track_count(group))
        return draw_waiting(&view->choices.viewport, line, group);
    if (block && part == 0)
        draw_coverage(view, line, &block->unseen, ink(INK_DIM), GLYPH_UNSEEN);
    draw_coverage(view, line, &trace->lost, ink(INK_DIM), GLYPH_LOST);
    draw_track(view, line, &group->tracks[part]);
    Interval visible = viewport_visible(&view->choices.viewport);
    size_t covered =
        VEC_COUNT_BELOW(group->covered, visible.end) - VEC_COUNT_BELOW(group->covered, visible.begin);
    if (part > 0 && part + 1 == group->depth && covered)
        return (Caption){.name = "covered", .figure = count_label(covered)};
    return (Caption){.figure = part == 0 ? visible_load(view, group, block) : (Label){""},
                     .is_prominent = true};
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    if (item.kind != ITEM_JOB)
        return NONE;
    const Job *job = &view->window.trace->jobs.items[item.index];
    if (tracks_group_of(tracks_of(view), job) != band->index)
        return NONE;
    const TrackGroup *group = group_of(view, band);
    for (uint32_t part = 0; part < group->depth; part++) {
        const Track *track = &group->tracks[part];
        size_t at = track_begun(track, job_drawn_from(job));
        if (at < track->slices.count && track_bar(track, at).job == item.index)
            return part;
    }
    return 0;
}

#define NO_BAR ((Bar){.job = NONE})

static Bar nearest_bar(const Track *track, Nanos time)
{
    size_t next = track_begun(track, time + 1);
    Bar later = next < track->slices.count ? track_bar(track, next) : NO_BAR;
    if (next == 0)
        return later;
    Bar earlier = track_bar(track, next - 1);
    return later.job != NONE && later.begin - time < time - earlier.end ? later : earlier;
}

static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    const TrackGroup *group = group_of(view, band);
    Interval visible = viewport_visible(&view->choices.viewport);
    Bar bar = part < group->depth ? nearest_bar(&group->tracks[part], time) : NO_BAR;
    return job_item(bar.end >= visible.begin && bar.begin < visible.end ? bar.job : NONE);
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    return job_item(group_neighbour(group_of(view, band), view->window.trace, item.index, forwards));
}

static bool has_step(View *view, const Band *band, const Step *step)
{
    return !step_is_on_thread(step) && step->who.job != NONE &&
           tracks_group_of(tracks_of(view), &view->window.trace->jobs.items[step->who.job]) == band->index;
}

const BandType job_bands = {.list = list,
                            .look = look,
                            .draw = draw,
                            .part_holding = part_holding,
                            .visit = visit,
                            .neighbour = neighbour,
                            .has_step = has_step};
