#include "fuzz.h"

#include "gpugantt/analysis/cut.h"
#include "gpugantt/analysis/stage_rows.h"
#include "gpugantt/analysis/tracks.h"
#include "gpugantt/report/frame_reports.h"
#include "gpugantt/report/reports.h"
#include "gpugantt/report/thread_reports.h"
#include "gpugantt/session/states.h"

#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

_Noreturn void out_of_memory(void)
{
    abort();
}

bool is_container(const uint8_t *data, size_t size)
{
    return str_starts_with((StrView){(const char *)data, size}, "\x17\x08\x44tracing");
}

Recording *load_bytes(const uint8_t *data, size_t size)
{
    char path[32];
    int fd = memfd_create("input", 0);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    LoadOptions options = DEFAULT_LOAD_OPTIONS;
    options.capture.threads = 1;
    options.capture.uncopied_from_bytes = size % 2;
    options.keep_origins = true;
    options.with_states = size % 4 < 2;
    Error error = {0};
    Recording *recording = recording_load(&(const char *){path}, 1, &options, &error);
    assert(recording ? capture_spool_to_file(recording->capture, &error) : starts_with(error.message, path));
    close(fd);
    return recording;
}

static void check_job(Analysis *analysis, uint32_t job)
{
    Nanos sum = 0;
    Causes causes;
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        Nanos value = column_value(analysis, job, measures[i]);
        assert(!known(value) || value >= 0);
    }
    if (!job_causes(analysis, job, &causes))
        return;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        sum += causes.time[cause];
    assert(sum == job_duration(&analysis->trace->jobs.items[job]));
}

static void check_tiling(Explanation explanation, Interval when)
{
    VEC_EACH(const Part, part, explanation.parts) {
        assert(part->when.begin == when.begin && part->when.end > when.begin);
        when.begin = part->when.end;
    }
    assert(when.begin == when.end);
    explanation_free(&explanation);
}

static void check_path(Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    check_tiling(
        explain_frame(analysis, index),
        (Interval){frame_facts(frames, frame)->reported ? frame->floor : frame->when.begin, frame->when.end});
}

static void report_on_frames(Document *document, Output *output, const Selection *jobs)
{
    Selection frames = frames_of_jobs(jobs);
    report_series(document, &frames);
    report_late_frames(document, &frames);
    report_series_diff(document, &frames, &frames);
    write_rows_csv(output, frame_rows(jobs->analysis), &frames.chosen);
    for (size_t i = 0; i < MIN(frames.chosen.count, 4); i++) {
        /* With only some of the states, as in the summary, a good frame is not walked and begins at its mark.
         */
        const Schedule *schedule = &jobs->analysis->trace->schedule;
        if (!schedule->lacked || analysis_frames(jobs->analysis)->frames.items[frames.chosen.items[i]].late)
            check_path(jobs->analysis, frames.chosen.items[i]);
        report_frame(document, jobs->analysis, frames.chosen.items[i]);
    }
    selection_free(&frames);
}

static void report_on_threads(Document *document, Output *output, Analysis *analysis)
{
    Selection selection = {0};
    Error error;
    select_rows(thread_rows(analysis), NULL, ALL_TIME, &selection, &error);
    report_threads(document, &selection);
    select_rows(span_rows(analysis), NULL, ALL_TIME, &selection, &error);
    write_rows_csv(output, span_rows(analysis), &selection.chosen);
    for (uint32_t span = 0; span < MIN(analysis_spans(analysis)->rows.count, 4); span++) {
        check_tiling(explain_span(analysis, span), analysis_spans(analysis)->rows.items[span].when);
        report_span(document, analysis, span);
    }
    Rows stages = {&stage_kind, analysis};
    select_rows(stages, NULL, ALL_TIME, &selection, &error);
    write_rows_csv(output, stages, &selection.chosen);
    selection_free(&selection);
}

static void write_reports(Output *output, const Selection *selection)
{
    Document document = {.trace = selection->analysis->trace};
    report_summary(&document, selection);
    report_outliers(&document, selection);
    report_delays(&document, selection);
    report_gaps(&document, selection);
    report_on_frames(&document, output, selection);
    report_on_threads(&document, output, selection->analysis);
    report_diff(&document, selection, selection);
    for (uint32_t job = 0; job < MIN(selection->jobs.count, 4); job++) {
        report_why(&document, selection->analysis, job);
        report_job(&document, selection->analysis, job);
    }
    document_write_text(&document, 80, output);
    document_write_json(&document, output);
    document_free(&document);
}

/*
 * Whatever is cut out must open, and hold the events that were counted for it. In Perfetto one packet may be
 * a span's two events, of which the stretch holds one. JSON also gets those that cross its edges.
 */
static void load_window_and_cut(const Recording *recording)
{
    Interval whole = recording->trace.whole;
    Nanos third = interval_length(whole) / 3;
    Interval middle = {whole.begin + third, whole.end - third + 1};
    LoadOptions options = DEFAULT_LOAD_OPTIONS;
    options.capture.threads = 1;
    Error error;
    Recording *window = recording_load_window(recording, middle, &options, &error);
    assert(!window || window->trace.events <= recording->trace.events);
    recording_free(window);
    Output output = output_to_descriptor(-1, "");
    Cut cut;
    if (cut_range(recording, middle, &options, &output, &cut, &error)) {
        Recording *small = load_bytes((const uint8_t *)output.text.items, output.text.count);
        assert(small &&
               (small->trace.events == cut.events || starts_with_any(cut.format, "Perfetto|Trace Event")));
        recording_free(small);
    }
    output_abandon(&output);
}

void exercise(const uint8_t *data, size_t size)
{
    Recording *recording = load_bytes(data, size);
    if (!recording)
        return;
    const Trace *trace = &recording->trace;
    Error error;
    Stretch later_half = {trace->range.begin + interval_length(trace->range) / 2,
                          interval_length(trace->range) / 2 + 1};
    if (size % 4 >= 2)
        recording_read_states(recording, &(Coverage){&later_half, 1, 1}, &error);
    Analysis *analysis = analysis_new(trace);
    Selection selection = {0};
    select_rows(job_rows(analysis), NULL, ALL_TIME, &selection, &error);
    for (uint32_t job = 0; job < trace->jobs.count; job++)
        check_job(analysis, job);

    Output output = output_to_descriptor(-1, "");
    write_reports(&output, &selection);
    write_rows_csv(&output, job_rows(analysis), &selection.jobs);
    write_export(&output, analysis, &selection.jobs, ALL_TIME, false);
    write_stats(&output, &selection,
                (StatsOptions){.table = TABLE_HISTOGRAM, .logarithmic = size % 2, .per_stage = true});
    EventCursor *events = events_open(recording->capture, ALL_TIME);
    size_t listed = write_events(&output, events, NULL);
    assert(listed == trace->events);
    events_close(events);
    VEC_EACH(const char, byte, output.text)
        assert((uint8_t)*byte >= ' ' || *byte == '\n');
    output_abandon(&output);

    Tracks tracks = tracks_build(trace, size % 2);
    tracks_match(&tracks, &selection);
    tracks_free(&tracks);
    selection_free(&selection);
    analysis_free(analysis);
    if (size % 4 == 0) /* it links the input a dozen times more */
        load_window_and_cut(recording);
    recording_free(recording);
}
