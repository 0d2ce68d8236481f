#include "cli.h"

#include "gpugantt/analysis/frame_rows.h"

#include <sys/stat.h>
#include <unistd.h>

/* Mistakes are reported before a long load, and on the ordinary screen. */
ExitStatus check_view_expressions(const ViewOptions *view)
{
    Error error;
    bool is_of_frames = view->listed == &frame_kind;
    Filter *filter =
        view->filter && !is_of_frames ? filter_compile(view->listed, view->filter, &error) : NULL;
    if (is_of_frames ? !frame_filter_is_valid(view->filter, &error) : view->filter && !filter)
        return complain_about_expression("--filter", view->filter, &error);
    filter_free(filter);
    Pattern *marker;
    Pattern *series = NULL;
    ExitStatus status = compile_pattern("--marker", view->marker, &marker);
    if (status == EXIT_OK)
        status = compile_pattern("--series", view->series, &series);
    pattern_free(marker);
    pattern_free(series);
    return status;
}

/* Where remembering which events made each job would take more memory than it is worth. */
static bool is_large(const Inputs *inputs)
{
    enum { LARGE_BYTES = 32 << 20 };
    off_t bytes = 0;
    for (size_t i = 0; i < inputs->path_count; i++) {
        struct stat status;
        bytes += stat(inputs->paths[i], &status) == 0 ? status.st_size : 0;
    }
    return bytes > LARGE_BYTES;
}

static ExitStatus load_inputs(Inputs *inputs, const ViewOptions *view)
{
    if (view->baseline && !(inputs->baseline = load_files(&view->baseline, 1, &inputs->load)))
        return EXIT_INPUT_OUTPUT;
    inputs->baseline_path = view->baseline;
    inputs->load.keep_origins = !is_large(inputs);
    if (ui_load_head(inputs, view, USUAL_HEAD_BYTES))
        return EXIT_OK;
    inputs->recording = load_files(inputs->paths, inputs->path_count, &inputs->load);
    if (!inputs->recording)
        return EXIT_INPUT_OUTPUT;
    const Trace *trace = &inputs->recording->trace;
    return check_job_exists(trace, view->job) == EXIT_OK
               ? check_measure_of(view->listed, trace, view->measure)
               : EXIT_USAGE;
}

ViewOptions view_options_of(const Options *options)
{
    ViewOptions view = options->view;
    view.listed = options->kind;
    view.frame = options->frame;
    view.series = options->series;
    view.target = options->target;
    view.commands = options->commands.items;
    view.command_count = options->commands.count;
    return view;
}

ExitStatus run_view(const Options *options)
{
    if (!isatty(STDOUT_FILENO) || options->output || options->json) {
        Options of_jobs = *options;
        of_jobs.command = COMMAND_SUMMARY;
        of_jobs.kind = &job_kind;
        return run_summary(&of_jobs);
    }
    Inputs inputs = {
        .paths = options->operands.items, .path_count = options->operands.count, .load = options->load};
    inputs.load.shrink_to_fit = inputs.load.with_states = true;
    ViewOptions view = view_options_of(options);
    ExitStatus status = check_view_expressions(&view);
    if (status == EXIT_OK)
        status = load_inputs(&inputs, &view);
    Error error;
    if (status == EXIT_OK && !ui_run(&inputs, &view, &error)) {
        complain("%s", error.message);
        status = EXIT_INPUT_OUTPUT;
    }
    recording_free(inputs.recording);
    recording_free(inputs.baseline);
    return status;
}
