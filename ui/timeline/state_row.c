/*
 * Each state has a shape of its own. A cell that holds several shows the busiest that the thread was awake
 * or blocked in, so that nothing short vanishes among sleep; running is then as high as its share.
 */
#include "state_row.h"

#include "cells.h"
#include "mark_rows.h"

#include "gpugantt/model/waits.h"

Ink ink_of_thread(const View *view, uint32_t thread, Ink otherwise)
{
    const Role *role = thread == NONE ? NULL : &view->window.roles.items[thread];
    return role && role->jobs      ? ink_of_context(view, role->context)
           : role && role->drawing ? INK_ACCENT
                                   : otherwise;
}

typedef struct {
    const View *view;
    Rect line;
    uint32_t thread;
    Ink own;
} Pen;

/* What a cell or a run of them is drawn as. */
typedef struct {
    ThreadState state;
    bool on_fence;
    uint32_t job; /* behind that fence */
} Phase;

static Phase phase_at(const Pen *pen, ThreadState state, Nanos time)
{
    FenceWait wait;
    bool on_fence = state != THREAD_RUNNING && state != THREAD_RUNNABLE && pen->thread != NONE &&
                    thread_wait_at(pen->view->window.trace, pen->thread, time, &wait);
    return (Phase){state, on_fence, on_fence ? wait.fence.job : NONE};
}

static attr_t style_of(const Pen *pen, Phase phase)
{
    return ink(phase.on_fence                   ? INK_ACCENT
               : phase.state == THREAD_RUNNING  ? pen->own
               : phase.state == THREAD_SLEEPING ? INK_DIM
                                                : INK_ALERT);
}

static const char *fill_of(Phase phase)
{
    static const Glyph glyphs[] = {[THREAD_RUNNING] = GLYPH_RUNNING,
                                   [THREAD_RUNNABLE] = GLYPH_RUNNABLE,
                                   [THREAD_SLEEPING] = GLYPH_SLEEPING,
                                   [THREAD_BLOCKED] = GLYPH_BLOCKED};
    return phase.on_fence                  ? glyph(GLYPH_FENCE)
           : phase.state == THREAD_UNKNOWN ? ""
                                           : glyph(glyphs[phase.state]);
}

static void add_state_label(Text *label, const StateSlice *slice, Phase phase)
{
    if (phase.on_fence && phase.job != NONE)
        text_format(label, "job %lu", (unsigned long)phase.job + 1);
    else if (phase.on_fence)
        text_add(label, "fence");
    else if (phase.state == THREAD_RUNNING)
        text_format(label, "CPU %d", (int)slice->cpu);
    else if (phase.state == THREAD_BLOCKED && slice->reason.function)
        text_add(label, slice->reason.function);
    else if (phase.state != THREAD_SLEEPING)
        text_add(label, thread_state_names[phase.state]);
}

static void draw_run(const Pen *pen, const StateSlice *slice, Phase phase, int from, int to)
{
    attr_t style = style_of(pen, phase);
    Text label = {0};
    add_state_label(&label, slice, phase);
    draw_repeated(pen->line, from, to - from, style, fill_of(phase));
    if (label.count && string_columns(text_string(&label)) + 4 <= to - from)
        draw_format(pen->line, from + 1, style, " %s ", label.items);
    VEC_FREE(label);
}

static void draw_mixed_cell(const Pen *pen, int index, Interval cell)
{
    StateTimes times = thread_times(pen->view->window.schedule, pen->thread, cell);
    ThreadState main =
        times.in[THREAD_RUNNABLE] > times.in[THREAD_RUNNING] ? THREAD_RUNNABLE : THREAD_RUNNING;
    main = times.in[THREAD_BLOCKED] > times.in[main] ? THREAD_BLOCKED : main;
    if (times.in[main] == 0)
        main = times.in[THREAD_SLEEPING] ? THREAD_SLEEPING : THREAD_UNKNOWN;
    /* A sliver of waiting is how every wake-up ends, and no reason for alarm. */
    bool is_sliver = main != THREAD_RUNNING && main != THREAD_SLEEPING && times.in[THREAD_RUNNING] &&
                     eighths_of(times.in[main], interval_length(cell)) < EIGHTHS / 4;
    Phase phase = phase_at(pen, is_sliver ? THREAD_RUNNING : main, cell.begin + interval_length(cell) / 2);
    int eighths = CLAMP(eighths_of(times.in[THREAD_RUNNING], interval_length(cell)), 1, EIGHTHS - 2);
    bool shows_share = phase.state == THREAD_RUNNING && (theme_has_unicode() || eighths < EIGHTHS / 2);
    draw_text(pen->line, index, style_of(pen, phase),
              !shows_share          ? fill_of(phase)
              : theme_has_unicode() ? glyph_high(eighths)
                                    : ":");
}

static const Lane *waits_of(const Pen *pen)
{
    return pen->thread == NONE ? NULL : thread_wait_lane(pen->view->window.trace, pen->thread);
}

/* Each draws from a cell on, no further than `end`, and returns the next cell. */
static int draw_known(const Pen *pen, const StateSlice *slice, int cell, int end)
{
    const Viewport *viewport = &pen->view->choices.viewport;
    int next = MIN(viewport_cell_of(viewport, slice->when.end), end);
    if (next > cell)
        draw_run(pen, slice,
                 phase_at(pen, slice->state, slice->when.begin + interval_length(slice->when) / 2), cell,
                 next);
    else
        draw_mixed_cell(pen, cell, viewport_cell(viewport, cell));
    return MAX(next, cell + 1);
}

/* A wait on a fence shows even where the trace has no switches. */
static int draw_unknown(const Pen *pen, const StateSlice *slice, int cell, int end)
{
    const Viewport *viewport = &pen->view->choices.viewport;
    const Lane *lane = waits_of(pen);
    MarkRange waits = lane ? marks_within(lane, viewport_cell(viewport, cell)) : (MarkRange){0};
    if (waits.first == waits.end) {
        draw_mixed_cell(pen, cell, viewport_cell(viewport, cell));
        return cell + 1;
    }
    size_t last = waits.end - 1;
    int next = viewport_cell_of(viewport, MIN(lane->marks.items[last].end, slice->when.end));
    next = CLAMP(next, cell + 1, end);
    draw_run(pen, slice, (Phase){THREAD_UNKNOWN, true, lane->fences.items[last].job}, cell, next);
    return next;
}

static bool holds_selection(const Pen *pen)
{
    const Window *window = &pen->view->window;
    Item item = pen->view->selected;
    const Lane *waits = waits_of(pen);
    return (item.kind == ITEM_STATE && item.index == pen->thread) ||
           (waits && item.kind == ITEM_MARK && mark_of_item(window, waits, item));
}

void draw_states(const View *view, Rect line, uint32_t thread, Interval within)
{
    const Viewport *viewport = &view->choices.viewport;
    Pen pen = {view, line, thread, ink_of_thread(view, thread, INK_ACCENT)};
    int end = MIN(viewport_cell_of(viewport, MAX(within.end - 1, within.begin)) + 1, viewport->cells);
    for (int cell = MAX(viewport_cell_of(viewport, within.begin), 0); cell < end;) {
        Nanos time = viewport_cell(viewport, cell).begin;
        StateSlice slice = thread_state_at(view->window.schedule, thread, time);
        cell = slice.state == THREAD_UNKNOWN ? draw_unknown(&pen, &slice, cell, end)
                                             : draw_known(&pen, &slice, cell, end);
    }
    Interval selected = view->choices.selected.when;
    if (holds_selection(&pen))
        highlight_stretch(view, line, (Interval){selected.begin, MAX(selected.end - 1, selected.begin)});
}
