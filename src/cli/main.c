#include "cli.h"

#include <locale.h>
#include <unistd.h>

const Command commands[COMMAND_COUNT] = {
    [COMMAND_VIEW] = {"", "FILE...", "open the interactive screen; when piped, print the summary", NULL,
                      run_view},
    [COMMAND_SUMMARY] = {"summary", "FILE...", "verdicts, findings, GPU load, data loss and missing events",
                         "trace.dat", run_summary},
    [COMMAND_JOBS] = {"jobs", "FILE...", "CSV, one row per GPU job",
                      "trace.dat --filter 'total>p95' -o slow.csv", run_jobs},
    [COMMAND_STATS] = {"stats", "FILE...", "percentiles and histograms, per job type or by any field",
                       "trace.dat --by comm,1s --measure wait", run_stats},
    [COMMAND_SQL] = {"sql", "QUERY FILE...", "query jobs, frames, thread states, events and more in SQL",
                     "'select comm, sum(exec_ns) from jobs group by 1' trace.dat", run_sql},
    [COMMAND_EVENTS] = {"events", "FILE...", "CSV, one row per trace event",
                        "trace.dat --filter vblank --from 1s --to 1.1s", run_events},
    [COMMAND_WHY] = {"why", "FILE...", "root causes of all that is slow, or of one frame, job or span",
                     "trace.dat --frame 136", run_why},
    [COMMAND_DELAYS] = {"delays", "FILE...", "which GPU context waits behind which", "trace.dat", run_delays},
    [COMMAND_GAPS] = {"gaps", "FILE...", "when the GPU was idle, and why", "trace.dat", run_gaps},
    [COMMAND_FRAMES] = {"frames", "FILE...", "frame rates or training steps, and why frames were late",
                        "trace.dat --target 90Hz", run_frames},
    [COMMAND_THREADS] = {"threads", "FILE...", "time per thread state, and the worst scheduling latencies",
                         "trace.dat --filter 'runnable>5ms'", run_threads},
    [COMMAND_SPANS] = {"spans", "FILE...", "CSV, one row per application span (atrace, track event, NVTX)",
                       "trace.dat --filter 'duration>16ms'", run_spans},
    [COMMAND_STAGES] = {"stages", "FILE...", "CSV, one row per GPU render stage",
                        "trace.pftrace -o stages.csv", run_spans},
    [COMMAND_COUNTERS] = {"counters", "FILE...", "CSV, one row per counter sample",
                          "trace.pftrace --filter freq", run_spans},
    [COMMAND_STACKS] = {"stacks", "FILE...", "folded stacks of the CPU samples, or a flame graph",
                        "trace.dat --late --svg -o late.svg", run_stacks},
    [COMMAND_DIFF] = {"diff", "OLD NEW", "compare two traces, per frame series and per job type",
                      "before.dat after.dat", run_diff},
    [COMMAND_CHECK] = {"check", "FILE...", "test a trace against budgets, for CI; exits 1 on failure",
                       "trace.dat --budget 'late(frames)<1%'", run_check},
    [COMMAND_EXPORT] = {"export", "FILE...", "Trace Event JSON for Perfetto, or SQLite with -o NAME.sqlite",
                        "trace.dat -o trace.json", run_export},
    [COMMAND_CUT] = {"cut", "-o SMALL FILE", "write a time range as a small trace, for a bug report",
                     "trace.dat --from 2s --to 2.5s -o small.dat", run_cut},
    [COMMAND_RECORD] = {"record", "[-- COMMAND...]",
                        "record this machine's GPU and CPU events, and open them", "-d 5 -- ./game",
                        run_record},
    [COMMAND_LIVE] = {"live", "[-- COMMAND...]",
                      "watch this machine's GPU, and catch late frames as they happen",
                      "--trigger late -- ./game", run_live},
};

static ExitStatus finish_printing(Output *output)
{
    Error error;
    if (output_finish(output, &error))
        return EXIT_OK;
    complain("%s", error.message);
    return EXIT_INPUT_OUTPUT;
}

static ExitStatus print_about(const Options *options)
{
    Output output = output_to_descriptor(STDOUT_FILENO, "standard output");
    if (options->help)
        write_help(options->command, &output.text);
    else
        text_add(&output.text, "gpugantt " GPUGANTT_VERSION "\n");
    return finish_printing(&output);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers have a decimal point in every locale. */
    setlocale(LC_CTYPE, "");
    console_start();
    if (argc > 2 && strcmp(argv[1], "--complete") == 0) {
        Output output = output_to_descriptor(STDOUT_FILENO, "standard output");
        write_completions(argc - 2, argv + 2, &output.text);
        return (int)finish_printing(&output);
    }
    Options options;
    Error error;
    ExitStatus status = EXIT_USAGE;
    if (!parse_options(argc, argv, &options, &error)) {
        const char *command = commands[options.command].name;
        complain("%s (see 'gpugantt %s%s--help')", error.message, command, *command ? " " : "");
    } else {
        status =
            options.help || options.version ? print_about(&options) : commands[options.command].run(&options);
    }
    options_free(&options);
    return (int)status;
}
