/* Which series, and which of their frames, a filter asks for. */
#include "series.h"

#include "gpugantt/analysis/frame_rows.h"

/* As a filter on jobs if it is one, so that one filter serves every command. */
static Filter *compile(const char *text, bool *is_on_jobs, Error *error)
{
    Error as_jobs;
    Filter *filter = filter_compile(&job_kind, text, &as_jobs);
    *is_on_jobs = filter != NULL;
    if (!filter && !(filter = filter_compile(&frame_kind, text, error)) && as_jobs.column > error->column)
        *error = as_jobs;
    return filter;
}

bool frame_filter_is_valid(const char *text, Error *error)
{
    bool is_on_jobs;
    Filter *filter = text ? compile(text, &is_on_jobs, error) : NULL;
    filter_free(filter);
    return !text || filter;
}

static void add_thread(const Trace *trace, uint32_t thread, Aliases *aliases)
{
    if (thread != NONE)
        VEC_PUSH(*aliases, (Alias){trace->threads.items[thread].pid, thread_comm(trace, thread)});
}

static Aliases aliases_of(const Analysis *analysis, const FrameSeries *series)
{
    const Trace *trace = analysis->trace;
    Aliases aliases = {0};
    VEC_PUSH(aliases, (Alias){series->tgid == NO_PID ? UNKNOWN : series->tgid,
                              *series->comm ? series->comm : series->name});
    add_thread(trace, series->thread, &aliases);
    for (uint32_t thread = 0; series->owner >= 0 && thread < trace->threads.count; thread++)
        if (owner_of_thread(trace, thread) == series->owner)
            add_thread(trace, thread, &aliases);
    return aliases;
}

static bool has_selected_job(const FrameSeries *series, const Selection *jobs)
{
    VEC_EACH(const uint32_t, job, series->jobs)
        if (jobs->member.items[*job])
            return true;
    return false;
}

static bool choose_series(Analysis *analysis, Filter *filter, bool *chosen, Error *error)
{
    const Frames *frames = analysis_frames(analysis);
    Filter *about_owner = filter_take_terms(filter, COLUMN_PID, COLUMN_COMM);
    Selection jobs = {0};
    bool selected = select_rows(job_rows(analysis), filter, ALL_TIME, &jobs, error);
    for (size_t i = 0; selected && i < frames->series.count; i++) {
        const FrameSeries *series = &frames->series.items[i];
        Aliases aliases = aliases_of(analysis, series);
        chosen[i] = filter_accepts(about_owner, &aliases) &&
                    (!jobs.filtered || has_selected_job(series, &jobs) || filter_accepts(filter, &aliases));
        VEC_FREE(aliases);
    }
    selection_free(&jobs);
    filter_free(about_owner);
    return selected;
}

static void keep_series(Selection *selection, const bool *chosen)
{
    const Frames *frames = analysis_frames(selection->analysis);
    size_t kept = 0;
    for (size_t i = 0; i < selection->chosen.count; i++) {
        uint32_t row = selection->chosen.items[i];
        selection->member.items[row] = chosen[frames->frames.items[row].series];
        selection->chosen.items[kept] = row;
        kept += selection->member.items[row];
    }
    selection->filtered |= kept < selection->chosen.count;
    selection->chosen.count = kept;
}

Selection frames_of_jobs(const Selection *jobs)
{
    const Frames *frames = analysis_frames(jobs->analysis);
    Selection selection = {0};
    Error never;
    select_rows(frame_rows(jobs->analysis), NULL, jobs->range, &selection, &never);
    bool *chosen = allocate(frames->series.count, sizeof *chosen);
    for (size_t i = 0; jobs->filtered && i < frames->series.count; i++)
        chosen[i] = has_selected_job(&frames->series.items[i], jobs);
    if (jobs->filtered)
        keep_series(&selection, chosen);
    free(chosen);
    return selection;
}

bool select_frames(Analysis *analysis, const char *text, Pattern *names, Interval range, Selection *selection,
                   Error *error)
{
    const Frames *frames = analysis_frames(analysis);
    bool is_on_jobs = false;
    Filter *filter = text ? compile(text, &is_on_jobs, error) : NULL;
    if (text && !filter)
        return false;
    bool *chosen = allocate(frames->series.count, sizeof *chosen);
    memset(chosen, !is_on_jobs, frames->series.count);
    bool selected = (!is_on_jobs || choose_series(analysis, filter, chosen, error)) &&
                    select_rows(frame_rows(analysis), is_on_jobs ? NULL : filter, range, selection, error);
    for (size_t i = 0; names && i < frames->series.count; i++)
        chosen[i] = chosen[i] &&
                    (pattern_matches(names, frames->series.items[i].name) ||
                     pattern_matches(names, frames->series.items[i].source) ||
                     pattern_matches(names, thread_comm(analysis->trace, frames->series.items[i].thread)));
    if (selected)
        keep_series(selection, chosen);
    free(chosen);
    filter_free(filter);
    return selected;
}
