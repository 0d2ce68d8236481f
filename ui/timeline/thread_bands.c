/* A lane for each thread: its states, and below them its spans and instants. Processes are folders. */
#include "band.h"
#include "mark_rows.h"
#include "state_row.h"

#include "gpugantt/model/waits.h"

static const Member *member_of(const View *view, const Band *band)
{
    return &view->window.thread_list.members.items[band->index];
}

static const Lane *waits_of(const View *view, const Member *member)
{
    return thread_wait_lane(view->window.trace, member->thread);
}

static bool has_state_row(const View *view, const Member *member)
{
    return view->window.has_switches || waits_of(view, member);
}

/* NULL for the row of states, and below the last. */
static const Lane *lane_at(const View *view, const Member *member, uint32_t part)
{
    uint32_t first = has_state_row(view, member);
    return part < first ? NULL : thread_marker_lane(view->window.trace, member->thread, part - first);
}

static uint32_t add_folder(View *view, const ListedProcess *process, Bands *bands)
{
    StringPool *keys = view->choices.keys;
    if (process->leads && process->size == 1)
        return NONE;
    const char *name =
        process->tgid != NO_PID
            ? intern_format(keys, "%s %d", process->name ? process->name : "process", process->tgid)
            : "other threads";
    VEC_PUSH(bands->folders,
             (Folder){intern_format(keys, "process %d", process->tgid), name, "thread", process->size});
    return (uint32_t)bands->folders.count - 1;
}

static void list(View *view, Bands *bands)
{
    const ThreadList *thread_list = &view->window.thread_list;
    uint32_t folder = NONE;
    for (uint32_t i = 0; i < thread_list->members.count; i++) {
        const Member *member = &thread_list->members.items[i];
        const ListedProcess *process = &thread_list->processes.items[member->process];
        uint32_t parts = has_state_row(view, member);
        while (lane_at(view, member, parts))
            parts++;
        if (i == 0 || member->process != member[-1].process)
            folder = add_folder(view, process, bands);
        VEC_PUSH(bands->all,
                 (Band){.type = &thread_bands,
                        .index = i,
                        .parts = parts,
                        .main_parts = MIN(parts, has_state_row(view, member) + 1U), /* its outermost spans */
                        .key = intern_format(view->choices.keys, "thread %d %u", member->tid,
                                             (unsigned)member->namesakes),
                        .name = member->name,
                        .alias = intern_format(view->choices.keys, "%d", member->tid),
                        .family = "threads",
                        .name_room = 1,
                        .tier = process->leads ? TIER_LEADING_THREADS : TIER_OTHER_THREADS,
                        .folder = folder,
                        .tgid = member->tgid,
                        .leads = member->leads});
    }
}

/* A thread that sleeps throughout has nothing to show, unless it is waiting on a fence. */
static Sighting look_for_states(const View *view, const Member *member, Interval visible)
{
    const Schedule *schedule = view->window.schedule;
    Nanos middle = MIN(visible.begin + interval_length(visible) / 2, schedule->range.end - 1);
    StateSlice slice = thread_state_at(schedule, member->thread, middle);
    if (slice.state != THREAD_SLEEPING && slice.state != THREAD_UNKNOWN)
        return (Sighting){true, slice.when};
    slice.when.end = slice.when.end >= schedule->range.end ? ALL_TIME.end : slice.when.end;
    if (slice.when.begin > visible.begin)
        return (Sighting){true, {slice.when.begin - 1, slice.when.begin}};
    if (slice.when.end < visible.end)
        return (Sighting){true, {slice.when.end, slice.when.end + 1}};
    Sighting waits = waits_of(view, member) ? look_for_marks(waits_of(view, member), visible)
                                            : (Sighting){false, ALL_TIME};
    return waits.has_any ? waits : (Sighting){false, interval_overlap(slice.when, waits.proof)};
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    const Member *member = member_of(view, band);
    const Lane *lane = lane_at(view, member, part);
    if (lane)
        return look_for_marks(lane, visible);
    return look_for_states(view, member, visible);
}

static bool has_step(View *view, const Band *band, const Step *step)
{
    return step_is_on_thread(step) && step->who.thread == member_of(view, band)->thread;
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    const Member *member = member_of(view, band);
    const Lane *lane = lane_at(view, member, part);
    if (lane)
        draw_marks(view, line, lane);
    else
        draw_states(view, line, member->thread, ALL_TIME);
    return (Caption){0};
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    const Member *member = member_of(view, band);
    if (item.kind == ITEM_STATE || item.kind == ITEM_THREAD)
        return item.index == member->thread ? 0 : NONE;
    if ((item.kind != ITEM_SPAN && item.kind != ITEM_MARK) ||
        member->thread != thread_that_marked(&view->window, item))
        return NONE;
    for (uint32_t part = 0; part < band->parts; part++) {
        const Lane *lane = lane_at(view, member, part);
        lane = lane ? lane : waits_of(view, member);
        if (lane && mark_of_item(&view->window, lane, item))
            return part;
    }
    return NONE;
}

/* Of a cell with several states, the one that it is drawn as is more wanted than the sleep around it. */
static Item state_in_cell(const View *view, uint32_t thread, Nanos time)
{
    enum { MOST_LOOKED_AT = 64 };
    const Viewport *viewport = &view->choices.viewport;
    StateSlice best = thread_state_at(view->window.schedule, thread, time);
    if (thread == NONE || (best.state != THREAD_SLEEPING && best.state != THREAD_UNKNOWN))
        return state_item(&view->window, thread, time);
    ScheduleWalk walk =
        thread_walk(view->window.schedule, thread, viewport_cell(viewport, viewport_cell_of(viewport, time)));
    Nanos longest = 0;
    StateSlice slice;
    for (int i = 0; i < MOST_LOOKED_AT && thread_walk_next(&walk, &slice); i++)
        if (slice.state != THREAD_SLEEPING && slice.state != THREAD_UNKNOWN &&
            interval_length(slice.when) > longest) {
            longest = interval_length(slice.when);
            time = slice.when.begin;
        }
    return state_item(&view->window, thread, time);
}

static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    const Member *member = member_of(view, band);
    const Lane *lane = lane_at(view, member, part);
    Item state = lane ? NO_ITEM : state_in_cell(view, member->thread, time);
    lane = lane ? lane : waits_of(view, member);
    return state.kind != ITEM_NONE || !lane ? state : nearest_mark(view, lane, time);
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    const Member *member = member_of(view, band);
    const Window *window = &view->window;
    if (item.kind == ITEM_SPAN || item.kind == ITEM_MARK) {
        const Lane *lane = lane_at(view, member, part_holding(view, band, item));
        return neighbouring_mark(view, lane ? lane : waits_of(view, member), item, forwards);
    }
    StateSlice slice = thread_state_at(window->schedule, item.index,
                                       item.kind == ITEM_STATE ? item.at : view->choices.point.begin);
    do {
        if (forwards ? slice.when.end >= window->schedule->range.end
                     : slice.when.begin <= window->schedule->range.begin)
            return NO_ITEM;
        slice =
            thread_state_at(window->schedule, item.index, forwards ? slice.when.end : slice.when.begin - 1);
    } while (slice.state == THREAD_UNKNOWN);
    return state_item(window, item.index, slice.when.begin);
}

const BandType thread_bands = {.list = list,
                               .look = look,
                               .draw = draw,
                               .part_holding = part_holding,
                               .visit = visit,
                               .neighbour = neighbour,
                               .has_step = has_step};
