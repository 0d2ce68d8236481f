#include "selection_row.h"

#include "cells.h"
#include "state_row.h"
#include "ui/state/inks.h"

#include "gpugantt/analysis/compute.h"
#include "gpugantt/report/reports.h"

/* Or where it is out of sight, an arrow towards it. */
static void draw_brackets(const Viewport *viewport, Rect line, Interval life, bool has_end)
{
    int first = viewport_cell_of(viewport, life.begin);
    int last = viewport_cell_of(viewport, MAX(life.end - 1, life.begin));
    draw_text(line, last < 0 ? 0 : first - 1, A_BOLD, glyph(last < 0 ? GLYPH_LEFT : GLYPH_STARTS));
    if (first >= viewport->cells)
        draw_text(line, viewport->cells - 1, A_BOLD, glyph(GLYPH_CLOSED));
    else if (last >= 0)
        draw_text(line, last + 1, A_BOLD, has_end ? glyph(GLYPH_ENDS) : "?");
}

static void draw_job(const View *view, Rect labels, Rect line, uint32_t index)
{
    const Viewport *viewport = &view->choices.viewport;
    const Job *job = &view->window.trace->jobs.items[index];
    Interval life = job_life(job);
    attr_t style = ink(ink_of_job(view, index));
    draw_format(labels, 1, A_BOLD, "job %lu", (unsigned long)index + 1);
    draw_stretch(view, line, life, style, glyph(job->flags & JOB_LATENCY ? GLYPH_LATENCY : GLYPH_WAIT));
    EACH_SLICE(slice, view->window.trace, job) {
        if (slice->end >= viewport->start)
            draw_stretch(view, line, (Interval){slice->begin, slice->end}, style, glyph_wide(EIGHTHS));
        life.end = MAX(life.end, slice->end);
    }
    draw_brackets(viewport, line, life, known(job->end));
}

/* What its thread did meanwhile. */
static void draw_on_thread(const View *view, Rect labels, Rect line, Item item)
{
    static const char *const nouns[] = {
        [ITEM_SPAN] = "span",  [ITEM_THREAD] = "thread", [ITEM_STAGE] = "stage", [ITEM_COUNTER] = "sample",
        [ITEM_RESULT] = "row", [ITEM_STATE] = "state",   [ITEM_MARK] = "marker"};
    const Window *window = &view->window;
    Interval extent = item_extent(window, item);
    const Span *span =
        item.kind == ITEM_SPAN ? &analysis_spans(window->workspace->analysis)->rows.items[item.index] : NULL;
    bool is_wait = item.kind == ITEM_MARK && window->trace->lanes.items[item.index].kind == LANE_FENCE_WAIT;
    int x = draw_text(labels, 1, A_BOLD, is_wait ? "wait" : nouns[item.kind]);
    if (span || item.kind == ITEM_STAGE || item.kind == ITEM_RESULT)
        draw_format(labels, x, A_BOLD, " %lu", (unsigned long)item.index + 1);
    if (item.kind == ITEM_RESULT && !item_has_place(window, item))
        return;
    bool is_of_thread = item.kind < ITEM_STAGE || item.kind > ITEM_RESULT;
    draw_stretch(view, line, extent, ink(INK_DIM), glyph(is_of_thread ? GLYPH_UNSEEN : GLYPH_RULE));
    if (is_of_thread)
        draw_states(view, line, item_thread(window, item), extent);
    if (item.kind != ITEM_THREAD)
        draw_brackets(&view->choices.viewport, line, extent, !span || known(span_end(span)));
}

static void draw_step(View *view, Rect line, const Part *entry, bool is_in_hand)
{
    const Viewport *viewport = &view->choices.viewport;
    const Step *step = step_of_part(&view->explanation, entry);
    /* Each cell goes to the step at its middle. */
    int from = MAX(viewport_cell_of(viewport, time_shifted(entry->when.begin, (viewport->step - 1) / 2)), 0);
    int width = viewport_cell_of(viewport, time_shifted(entry->when.end, (viewport->step - 1) / 2)) - from;
    bool is_job = step->type->place == PLACE_JOB;
    Ink colour = is_in_hand                      ? INK_DEFAULT
                 : entry->is_blamed              ? INK_ALERT
                 : step->type == &executing_wait ? ink_of_job(view, step->who.job)
                 : step->type == &running_wait   ? INK_ACCENT
                                                 : INK_DIM;
    const char *name = thread_name_at(view->window.trace, step->who.thread, step->when.begin);
    if (is_job && is_stream_job(view->window.trace, step->who.job))
        name = type_name(view->window.trace, view->window.trace->jobs.items[step->who.job].type);
    Text label = {0};
    text_add(&label, entry->is_blamed ? "!" : "");
    if (is_job)
        text_format(&label, "job %lu %s", (unsigned long)step->who.job + 1,
                    step->type == &executing_wait && name ? name : "waits");
    else if (step->type->cause == PATH_DISPLAY)
        text_add(&label, "display");
    else if (step->type->cause == PATH_SLEEP || step->type->cause == PATH_IO)
        text_format(&label, "%s %s", name ? name : "",
                    step->type->cause == PATH_IO ? "in I/O" : "on its timer");
    else if (step->state == THREAD_UNKNOWN && has_streams(view->window.trace))
        text_format(&label, "%s (host)", name ? name : "");
    else
        text_format(&label, "%s %s", name ? name : "",
                    step->state == THREAD_UNKNOWN ? thread_state_names[step->state] : step_state(step));
    /* A job's number is of no use in part. */
    bool fits = width > (is_job ? (int)strcspn(text_string(&label) + 5, " ") + 5 : LEAST_LABEL_CELLS);
    if (width > 0)
        draw_bar(line, from, width, colour, fits ? text_string(&label) : entry->is_blamed ? "!" : "");
    VEC_FREE(label);
}

static bool continues(const Step *step, const Step *next)
{
    return step->type == next->type && step->who.job == next->who.job && step->who.thread == next->who.thread;
}

/* Steps that differ only in their spans are one bar, unless the user has walked to one of them. */
static void draw_frame(View *view, Rect labels, Rect line, Item item)
{
    int x = draw_format(labels, 1, A_BOLD, "%s %lu",
                        frame_noun(frame_series(window_frames(&view->window), frame_of(&view->window, item))),
                        (unsigned long)item.index + 1);
    int64_t number =
        frame_number(view->window.trace, window_frames(&view->window), frame_of(&view->window, item));
    Rect nowhere = {.width = INT16_MAX};
    if (known(number) && draw_format(nowhere, x, A_NORMAL, " #%lld", (long long)number) < labels.width)
        draw_format(labels, x, A_NORMAL, " #%lld", (long long)number);
    const Explanation *explanation = &view->explanation;
    const Parts *parts = &explanation->parts;
    const Part *in_hand = part_in_hand(view);
    for (size_t at = 0; at < parts->count;) {
        Part joined = parts->items[at];
        bool is_in_hand = &parts->items[at] == in_hand;
        for (at++; at < parts->count && continues(step_of_part(explanation, &joined),
                                                  step_of_part(explanation, &parts->items[at]));
             at++) {
            if (item.at && (is_in_hand || &parts->items[at] == in_hand))
                break;
            joined.when.end = parts->items[at].when.end;
            joined.is_blamed |= parts->items[at].is_blamed;
            is_in_hand |= &parts->items[at] == in_hand;
        }
        draw_step(view, line, &joined, is_in_hand);
    }
    draw_brackets(&view->choices.viewport, line, frame_of(&view->window, item)->when, true);
}

void draw_selection_row(View *view, Rect labels, Rect line)
{
    if (view->selected.kind == ITEM_JOB)
        draw_job(view, labels, line, view->selected.index);
    else if (view->selected.kind == ITEM_FRAME)
        draw_frame(view, labels, line, view->selected);
    else if (view->selected.kind != ITEM_NONE)
        draw_on_thread(view, labels, line, view->selected);
}
