/* A lane for each CPU: who ran on it, and below that its interrupts and its frequency. */
#include "band.h"
#include "cells.h"
#include "state_row.h"
#include "ui/term/labels.h"

#include "gpugantt/analysis/thresholds.h"

#include <stdio.h>

typedef enum { PART_RUNS, PART_INTERRUPTS, PART_FREQUENCY } PartKind;
enum { FREQUENCY_COLUMNS = 8, LEAST_SHARE = 20 /* of interrupts, one in so many */ };

static bool has_intervals(const View *view, IntervalKind kind, uint32_t cpu)
{
    return state_log_of(&view->window.schedule->intervals[kind], cpu)->count > 0;
}

/* Every CPU has its ticks. A row is for one whose interrupts could delay a frame, by their share or their
 * length. */
static bool has_heavy_interrupts(const View *view, uint32_t cpu)
{
    const Schedule *schedule = view->window.schedule;
    StateCursor cursor = state_log_at(state_log_of(&schedule->intervals[CPU_INTERRUPT], cpu), ALL_TIME.begin);
    return interval_time(schedule, CPU_INTERRUPT, cpu, schedule->range) >
               interval_length(schedule->range) / LEAST_SHARE ||
           state_log_find(&cursor, THREAD_RUNNING, NOTABLE_EXCESS, ALL_TIME.end);
}

static PartKind kind_of_part(const View *view, const Band *band, uint32_t part)
{
    return part && part + 1 == band->parts && has_intervals(view, CPU_FREQUENCY, band->index)
               ? PART_FREQUENCY
               : (PartKind)part;
}

static void list(View *view, Bands *bands)
{
    const Schedule *schedule = view->window.schedule;
    uint32_t size = 0;
    for (uint32_t cpu = 0; cpu < schedule->cpus.count; cpu++) {
        bool has_frequency = has_intervals(view, CPU_FREQUENCY, cpu);
        if (!schedule->cpus.items[cpu].count && !has_frequency)
            continue;
        const char *name = intern_format(view->choices.keys, "CPU %lu", (unsigned long)cpu);
        size++;
        VEC_PUSH(bands->all, (Band){.type = &cpu_bands,
                                    .index = cpu,
                                    .parts = 1U + has_heavy_interrupts(view, cpu) + has_frequency,
                                    .main_parts = 1,
                                    .key = name,
                                    .name = name,
                                    .family = "cpus",
                                    .name_room = LOAD_COLUMNS + (has_frequency ? FREQUENCY_COLUMNS : 1),
                                    .tier = TIER_CPUS,
                                    .folder = (uint32_t)bands->folders.count,
                                    .leads = true});
    }
    if (size)
        VEC_PUSH(bands->folders, (Folder){stable_key(&view->choices, "CPUs"), "CPUs", NULL, size});
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    const Schedule *schedule = view->window.schedule;
    const StateLogs *logs[] = {[PART_RUNS] = &schedule->cpus,
                               [PART_INTERRUPTS] = &schedule->intervals[CPU_INTERRUPT],
                               [PART_FREQUENCY] = &schedule->intervals[CPU_FREQUENCY]};
    StateTimes times =
        state_log_times(state_log_of(logs[kind_of_part(view, band, part)], band->index), visible);
    Nanos least =
        kind_of_part(view, band, part) == PART_INTERRUPTS ? interval_length(visible) / LEAST_SHARE : 0;
    return (Sighting){.has_any = times.in[THREAD_RUNNING] > least};
}

static int64_t frequency_at_point(const View *view, int32_t cpu)
{
    Interval point = view->choices.point;
    return interval_at(view->window.schedule, CPU_FREQUENCY, (uint32_t)cpu,
                       point.begin + interval_length(point) / 2)
        .value;
}

static Label frequency_label(int64_t kilohertz)
{
    Label label = {""};
    if (known(kilohertz))
        snprintf(label.text, sizeof label.text, "%lld MHz", (long long)(kilohertz + 500) / 1000);
    return label;
}

/* Each cell is as high as the frequency at its middle, against the highest of any CPU. */
static Caption draw_frequency(const View *view, int32_t cpu, Rect line)
{
    enum { TALLEST = EIGHTHS - 1 };
    const Viewport *viewport = &view->choices.viewport;
    const Schedule *schedule = view->window.schedule;
    int64_t peak = MAX(schedule_top_frequency(view->window.schedule), 1);
    for (int cell = 0; cell < viewport->cells; cell++) {
        int64_t value = interval_at(schedule, CPU_FREQUENCY, (uint32_t)cpu,
                                    viewport_cell(viewport, cell).begin + viewport->step / 2)
                            .value;
        if (known(value))
            draw_text(line, cell, ink(INK_DIM), glyph_high((int)((value * TALLEST + peak - 1) / peak)));
    }
    return (Caption){.name = "", .figure = frequency_label(frequency_at_point(view, cpu))};
}

static bool is_selected(const View *view, const CpuRun *run)
{
    Item item = view->selected;
    return item.index == run->thread &&
           (item.kind == ITEM_THREAD || (item.kind == ITEM_STATE && item.at == run->when.begin));
}

static Ink ink_of_run(const View *view, const CpuRun *run)
{
    if (run->activity != CPU_BUSY)
        return INK_DIM;
    return is_selected(view, run) ? INK_DEFAULT : ink_of_thread(view, run->thread, INK_DIM);
}

typedef struct {
    CpuRun run;
    int from, to;
} WideRun;

static void draw_wide_runs(const View *view, Rect line, const WideRun *runs, size_t count)
{
    const Trace *trace = view->window.trace;
    Siblings names = {.numbers_differ = true};
    Text label = {0};
    for (const WideRun *wide = runs; wide < runs + count; wide++)
        siblings_add(&names, thread_label(trace, wide->run.thread));
    for (const WideRun *wide = runs; wide < runs + count; wide++) {
        label.count = 0;
        add_cut_label(&label, thread_label(trace, wide->run.thread), wide->to - wide->from - 1, &names,
                      glyph(GLYPH_ELLIPSIS));
        draw_bar(line, wide->from, wide->to - wide->from, ink_of_run(view, &wide->run), text_string(&label));
    }
    VEC_FREE(label);
    VEC_FREE(names.labels);
}

/* A run that fills a few cells is named. Elsewhere a cell shows load, in the colour of who runs at its
 * middle. */
static void draw_runs(const View *view, int32_t cpu, Rect line)
{
    const Viewport *viewport = &view->choices.viewport;
    const Schedule *schedule = view->window.schedule;
    WideRun *wide = allocate((size_t)viewport->cells, sizeof *wide);
    size_t wide_count = 0;
    StateSweep sweep = {0};
    for (int cell = 0, next; cell < viewport->cells; cell = MAX(next, cell + 1)) {
        CpuRun run;
        CpuTimes times = cpu_sweep(schedule, cpu, viewport_cell(viewport, cell), &sweep, &run);
        next = viewport_cell_of(viewport, time_shifted(run.when.end, (viewport->step - 1) / 2));
        if (run.activity == CPU_BUSY && next - cell >= LEAST_LABEL_CELLS) {
            wide[wide_count++] = (WideRun){run, cell, next};
            continue;
        }
        next = cell + 1;
        if (times.busy)
            draw_text(line, cell, ink(ink_of_run(view, &run)),
                      glyph_high(MAX(eighths_of(times.busy, viewport->step), 1)));
        else if (times.unknown)
            draw_text(line, cell, ink(INK_DIM), glyph(GLYPH_UNSEEN));
    }
    draw_wide_runs(view, line, wide, wide_count);
    free(wide);
}

/* One that fills a few cells is named. Elsewhere a cell shows their share, if that reaches `least_eighths`.
 */
static void draw_interrupts(const View *view, uint32_t cpu, Rect line, int least_eighths)
{
    const Viewport *viewport = &view->choices.viewport;
    const Schedule *schedule = view->window.schedule;
    for (int cell = 0, next; has_intervals(view, CPU_INTERRUPT, cpu) && cell < viewport->cells; cell = next) {
        Interval when = viewport_cell(viewport, cell);
        Nanos time = interval_time(schedule, CPU_INTERRUPT, cpu, when);
        next = cell + 1;
        if (time == 0 || eighths_of(time, viewport->step) < least_eighths)
            continue;
        /* Ticks divide a long softirq, so it goes on for as long as it has the cells' middles. */
        const char *name = label_at(schedule, CPU_INTERRUPT, cpu, when.begin + viewport->step / 2);
        while (name && eighths_of(time, viewport->step) > EIGHTHS / 2 && next < viewport->cells &&
               label_at(schedule, CPU_INTERRUPT, cpu,
                        viewport_cell(viewport, next).begin + viewport->step / 2) == name &&
               eighths_of(interval_time(schedule, CPU_INTERRUPT, cpu, viewport_cell(viewport, next)),
                          viewport->step) > EIGHTHS / 2)
            next++;
        if (next - cell >= LEAST_LABEL_CELLS) {
            draw_bar(line, cell, next - cell, INK_ALERT, name);
            continue;
        }
        next = cell + 1;
        int eighths = eighths_of(time, viewport->step);
        draw_text(line, cell, ink(eighths ? INK_ALERT : INK_DIM), glyph_high(MAX(eighths, 1)));
    }
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    enum { HALF_PERCENTS = 200 };
    int32_t cpu = (int32_t)band->index;
    Interval visible = interval_overlap(viewport_visible(&view->choices.viewport), view->window.trace->range);
    if (kind_of_part(view, band, part) == PART_FREQUENCY)
        return draw_frequency(view, cpu, line);
    if (part == PART_INTERRUPTS) {
        draw_interrupts(view, band->index, line, 0);
        Nanos time = interval_time(view->window.schedule, CPU_INTERRUPT, band->index, visible);
        return (Caption){.name = "  irq", .figure = load_label(time, interval_length(visible), false)};
    }
    draw_runs(view, cpu, line);
    /* Their own row is a detail, so they also cover the runs whose time they mostly took. */
    draw_interrupts(view, band->index, line, EIGHTHS / 2 + 1);
    CpuTimes times = cpu_times(view->window.schedule, cpu, visible);
    Nanos length = interval_length(visible);
    Label load = load_label(times.busy, length, times.unknown > length / HALF_PERCENTS);
    Caption caption = {.figure = load};
    int64_t kilohertz = frequency_at_point(view, cpu);
    if (known(kilohertz))
        snprintf(caption.figure.text, sizeof caption.figure.text, "%.1fGHz %*s%.8s", (double)kilohertz / 1e6,
                 MAX(LOAD_COLUMNS - 1 - string_columns(load.text), 0), "", load.text);
    return caption;
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    if (item.kind != ITEM_STATE)
        return NONE;
    StateSlice slice = state_slice_of(&view->window, item);
    return slice.state == THREAD_RUNNING && slice.cpu == (int32_t)band->index ? PART_RUNS : NONE;
}

/* The first run of a thread from that time on, or back. */
static Item busy_run_from(const Window *window, int32_t cpu, Nanos time, bool forwards)
{
    for (Interval read = window->schedule->range; time >= read.begin && time < read.end;) {
        CpuRun run = cpu_run_at(window->schedule, cpu, time);
        Item item = run.activity == CPU_BUSY ? state_item(window, run.thread, time) : NO_ITEM;
        if (item.kind != ITEM_NONE)
            return item;
        time = forwards ? run.when.end : run.when.begin - 1;
    }
    return NO_ITEM;
}

static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    const Window *window = &view->window;
    int32_t cpu = (int32_t)band->index;
    if (kind_of_part(view, band, part) == PART_INTERRUPTS) {
        IntervalValue interrupt = interval_at(window->schedule, CPU_INTERRUPT, band->index, time);
        if (known(interrupt.value))
            say(view, "%s: %s in the %s", band->name, duration_label(interval_length(interrupt.when)).text,
                window->schedule->labels.items[interrupt.value]);
        return NO_ITEM;
    }
    if (part != PART_RUNS) {
        IntervalValue level = interval_at(window->schedule, CPU_FREQUENCY, (uint32_t)cpu, time);
        if (known(level.value))
            say(view, "%s: %s since %s", band->name, frequency_label(level.value).text,
                instant_label(level.when.begin, window->origin).text);
        return NO_ITEM;
    }
    Item earlier = busy_run_from(window, cpu, time, false);
    Item later = busy_run_from(window, cpu, time, true);
    Interval visible = viewport_visible(&view->choices.viewport);
    Nanos ended = earlier.kind == ITEM_NONE ? UNKNOWN : state_slice_of(window, earlier).when.end;
    if (later.kind != ITEM_NONE && later.at < visible.end &&
        (ended < visible.begin || later.at - time < time - ended))
        return later;
    return ended >= visible.begin ? earlier : NO_ITEM;
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    Interval when = state_slice_of(&view->window, item).when;
    return busy_run_from(&view->window, (int32_t)band->index, forwards ? when.end : when.begin - 1, forwards);
}

const BandType cpu_bands = {.list = list,
                            .look = look,
                            .draw = draw,
                            .part_holding = part_holding,
                            .visit = visit,
                            .neighbour = neighbour};
