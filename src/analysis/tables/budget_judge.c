/* Holding a trace to a budget. */
#include "gpugantt/analysis/budget.h"
#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/loads.h"
#include "gpugantt/analysis/stats.h"

#include <math.h>

static bool is_within(const Budget *budget, Nanos value)
{
    return comparison_holds(budget->comparison, COMPARE(value, budget->limit));
}

/* A row's measure; or where that is unknown and already past an upper limit, how far it has got. */
static void judge_row(const Budget *budget, Rows rows, uint32_t row, Int64Vec *values, Verdict *verdict)
{
    bool is_ceiling = budget->comparison <= COMPARE_AT_MOST;
    Nanos value = row_value(rows, row, budget->measure);
    if (!known(value)) {
        value = is_ceiling && rows.kind->at_least ? rows.kind->at_least(rows.analysis, row, budget->measure)
                                                  : UNKNOWN;
        if (!known(value) || is_within(budget, value)) {
            verdict->unmeasured++;
            return;
        }
        verdict->overdue++;
        verdict->hung += rows.kind->hangs && rows.kind->hangs(rows.analysis, row);
    }
    VEC_PUSH(*values, value);
    if (!is_within(budget, value))
        VEC_PUSH(verdict->offenders, (Keyed){is_ceiling ? -value : value, row});
}

static bool is_worse(const Budget *budget, int64_t value, const Verdict *verdict)
{
    return !known(verdict->value) ||
           (budget->comparison <= COMPARE_AT_MOST ? value > verdict->value : value < verdict->value);
}

static void judge_times(const Budget *budget, const Selection *selection, Verdict *verdict)
{
    Int64Vec values = {0};
    VEC_EACH(const uint32_t, row, selection->chosen)
        judge_row(budget, rows_of(selection), *row, &values, verdict);
    verdict->rows = values.count;
    verdict->value = budget->is_mean ? mean_of_kind(budget_unit(budget), &values)
                                     : unsorted_percentile(&values, budget->percentile);
    verdict->is_thin = verdict->unmeasured > verdict->rows;
    verdict->at_least = verdict->overdue > 0;
    VEC_FREE(values);
}

/* Taking each gap that may be a stall for one, which the next frame then lasted through. */
static size_t gaps_that_miss_times(const Budget *budget, const Selection *selection)
{
    const Frames *frames = analysis_frames(selection->analysis);
    Int64Vec values = {0};
    size_t gaps = 0;
    VEC_EACH(const uint32_t, row, selection->chosen) {
        const Frame *frame = &frames->frames.items[*row];
        bool is_gap = follows_gap(frames, frame) && budget->measure != FRAME_COLUMN_GPU;
        Nanos value = row_value(rows_of(selection), *row, budget->measure);
        value = is_gap ? MAX(value, MAX(frame->interval, interval_length(frame->when))) : value;
        gaps += is_gap;
        if (known(value))
            VEC_PUSH(values, value);
    }
    Nanos worst = budget->is_mean ? mean_of(&values) : unsorted_percentile(&values, budget->percentile);
    VEC_FREE(values);
    return gaps && !is_within(budget, worst) ? gaps : 0;
}

static int64_t value_of_series(const Budget *budget, const Frames *frames, const SeriesSummary *summary,
                               bool at_worst)
{
    if (budget->kind == BUDGET_LATE)
        return scale((int64_t)(summary->late + (at_worst ? summary->unjudged : 0)),
                     100 * (uint64_t)BUDGET_UNIT, summary->frames);
    int64_t intervals = (int64_t)summary->intervals;
    Nanos time = summary->time;
    for (size_t i = 0; at_worst && i < summary->gaps.count; i++) {
        const Frame *frame = &frames->frames.items[summary->gaps.items[i]];
        intervals += frame->follows_pause;
        time += frame->follows_pause ? frame->interval : 0;
    }
    return scale(intervals * BUDGET_UNIT, SECOND, (uint64_t)time);
}

static void judge_series(const Budget *budget, const Selection *selection, Verdict *verdict)
{
    const Frames *frames = analysis_frames(selection->analysis);
    SeriesSummaries summaries = summarise_series(selection);
    const SeriesSummary *worst = NULL;
    VEC_EACH(const SeriesSummary, summary, summaries) {
        if (budget->kind == BUDGET_RATE && summary->time == 0)
            continue;
        int64_t value = value_of_series(budget, frames, summary, false);
        if (!is_within(budget, value_of_series(budget, frames, summary, true)))
            verdict->gaps += budget->kind == BUDGET_LATE ? summary->unjudged : summary->gaps.count;
        if (is_worse(budget, value, verdict)) {
            verdict->value = value;
            worst = summary;
        }
    }
    IndexVec chosen = worst ? frames_of_series(selection, worst->series) : (IndexVec){0};
    VEC_EACH(const uint32_t, index, chosen)
        if (frames->frames.items[*index].late)
            VEC_PUSH(verdict->offenders, (Keyed){-MAX(frames->frames.items[*index].interval, 0), *index});
    verdict->rows = chosen.count;
    verdict->subject = worst ? worst->series->name : NULL;
    series_summaries_free(&summaries);
}

static void judge_load(const Budget *budget, const Selection *selection, Verdict *verdict)
{
    const Trace *trace = selection->analysis->trace;
    Loads loads = measure_loads(selection);
    for (uint32_t block = 0; block < trace->blocks.count && loads.observed > 0; block++) {
        const Load *load = &loads.blocks[block];
        int64_t value = scale(MAX(load->busy, 0), 100 * (uint64_t)BUDGET_UNIT, (uint64_t)loads.observed);
        verdict->rows += known(load->busy) ? load->jobs : 0;
        verdict->unmeasured += known(load->busy) ? 0 : load->jobs;
        if (!load->jobs || !known(load->busy) || !is_worse(budget, value, verdict))
            continue;
        verdict->value = value;
        verdict->subject = block_name(trace, block);
        verdict->at_least = load_is_lower_bound(&loads, load);
        verdict->is_thin = 2 * load->unseen > loads.observed;
    }
    verdict->is_thin |= verdict->unmeasured > verdict->rows;
    loads_free(&loads);
}

/* One frame that hangs is only a small share of them. */
static size_t hung_jobs(const Selection *frames)
{
    size_t hung = 0;
    VEC_EACH(const FrameSeries, series, analysis_frames(frames->analysis)->series) {
        bool is_chosen = frames_of_series(frames, series).count > 0;
        for (size_t i = 0; is_chosen && i < series->jobs.count; i++) {
            const UnfinishedJob *unfinished = unfinished_job(frames->analysis, series->jobs.items[i]);
            hung += unfinished && unfinished->hangs &&
                    unfinished_since(frames->analysis->trace, unfinished) < frames->range.end;
        }
    }
    return hung;
}

/* Work that may draw nothing is judged only where nothing else is chosen, and a bare display never. */
static bool counts(const Selection *selection, uint32_t row, bool any_draws)
{
    const Frames *frames = analysis_frames(selection->analysis);
    const FrameSeries *series = &frames->series.items[frames->frames.items[row].series];
    return series->evidence != EVIDENCE_VBLANKS && !(any_draws && series->is_minor);
}

/* The rows that both the command's filter and the budget's choose. */
static bool select_own(const Budget *budget, BudgetScope scope, Selection *own, Error *error)
{
    bool of_frames = budget->rows == &frame_kind;
    const Selection *outer = of_frames ? scope.frames : scope.rows;
    Filter *filter = of_frames ? NULL : filter_compile(budget->rows, budget->filter_text, error);
    bool selected =
        of_frames ? select_frames(outer->analysis, budget->filter_text, NULL, outer->range, own, error)
                  : select_rows((Rows){budget->rows, outer->analysis}, filter, outer->range, own, error);
    filter_free(filter);
    if (!selected || outer->kind != budget->rows)
        return selected;
    bool any_draws = false;
    VEC_EACH(const uint32_t, row, own->chosen)
        any_draws = any_draws || (of_frames && outer->member.items[*row] && counts(own, *row, true));
    size_t kept = 0;
    VEC_EACH(const uint32_t, row, own->chosen) {
        own->member.items[*row] = outer->member.items[*row] && (!of_frames || counts(own, *row, any_draws));
        if (own->member.items[*row])
            own->chosen.items[kept++] = *row;
    }
    own->chosen.count = kept;
    own->filtered |= outer->filtered;
    return true;
}

bool budget_judge(const Budget *budget, BudgetScope scope, Verdict *verdict, Error *error)
{
    Selection own = {0};
    *verdict = (Verdict){.value = UNKNOWN};
    if (!select_own(budget, scope, &own, error))
        return false;
    if (budget->kind == BUDGET_TIME)
        judge_times(budget, &own, verdict);
    else if (budget->kind == BUDGET_LOAD)
        judge_load(budget, &own, verdict);
    else
        judge_series(budget, &own, verdict);
    if (budget->rows == &frame_kind)
        verdict->hung = hung_jobs(&own);
    if (budget->rows == &frame_kind && budget->kind == BUDGET_TIME)
        verdict->gaps = gaps_that_miss_times(budget, &own);
    selection_free(&own);
    sort_keyed(verdict->offenders.items, verdict->offenders.count);
    bool is_too_thin = scope.require_measured && verdict->is_thin;
    verdict->is_within = known(verdict->value) && is_within(budget, verdict->value);
    verdict->gaps = verdict->is_within && !verdict->hung ? verdict->gaps : 0;
    verdict->is_undecided = verdict->gaps || (scope.rows->analysis->trace->lacks_surroundings &&
                                              (verdict->is_within || !known(verdict->value)));
    verdict->met = verdict->is_within && !verdict->hung && !is_too_thin && !verdict->is_undecided;
    if (known(verdict->value) || is_too_thin || verdict->is_undecided)
        return true;
    if (budget->kind == BUDGET_TIME)
        return FAIL(error, "matches no %s whose %s is known", budget->rows->noun,
                    budget->rows->columns[budget->measure].name);
    return FAIL(error, budget->kind == BUDGET_LOAD ? "matches no job whose GPU time is known"
                                                   : "matches no frames; see 'gpugantt frames'");
}
