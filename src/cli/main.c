#include "cli.h"

#include <locale.h>
#include <unistd.h>

const Command commands[COMMAND_COUNT] = {
    [COMMAND_VIEW] = {"", "FILE...", "explore on the screen; the summary when piped", run_view},
    [COMMAND_SUMMARY] = {"summary", "FILE...", "verdicts, findings, load, data loss, clocks, what is missing",
                         run_summary},
    [COMMAND_JOBS] = {"jobs", "FILE...", "CSV, one row per job", run_jobs},
    [COMMAND_STATS] = {"stats", "FILE...", "percentiles and histograms, per job type or by any field",
                       run_stats},
    [COMMAND_SQL] = {"sql", "QUERY FILE...", "any question, in SQL: jobs, frames, states, events and more",
                     run_sql},
    [COMMAND_EVENTS] = {"events", "FILE...", "CSV of every event", run_events},
    [COMMAND_WHY] = {"why", "FILE...", "explain a frame, job, span or thread, or all that are slow", run_why},
    [COMMAND_DELAYS] = {"delays", "FILE...", "which context waits behind which", run_delays},
    [COMMAND_GAPS] = {"gaps", "FILE...", "when the GPU was idle, and why", run_gaps},
    [COMMAND_FRAMES] = {"frames", "FILE...", "frame rates or training steps, and why frames were late",
                        run_frames},
    [COMMAND_THREADS] = {"threads", "FILE...", "time by thread state, and the longest waits for a CPU",
                         run_threads},
    [COMMAND_SPANS] = {"spans", "FILE...", "CSV, one row per span of an application's markers", run_spans},
    [COMMAND_STAGES] = {"stages", "FILE...", "CSV, one row per GPU render stage", run_spans},
    [COMMAND_COUNTERS] = {"counters", "FILE...", "CSV, one row per sample of a counter", run_spans},
    [COMMAND_STACKS] = {"stacks", "FILE...", "folded stacks of the CPU samples, or a flame graph",
                        run_stacks},
    [COMMAND_DIFF] = {"diff", "OLD NEW", "what changed, per series of frames and per job type", run_diff},
    [COMMAND_CHECK] = {"check", "FILE...", "test a trace against budgets, for CI; exit 1 on a miss",
                       run_check},
    [COMMAND_EXPORT] = {"export", "FILE...", "Trace Event JSON, for Perfetto; -o NAME.sqlite, the tables",
                        run_export},
    [COMMAND_CUT] = {"cut", "-o SMALL FILE", "write a time range as a small trace, for a bug report",
                     run_cut},
    [COMMAND_RECORD] = {"record", "[-- COMMAND...]",
                        "record this machine's GPU and CPU events, and open them", run_record},
    [COMMAND_LIVE] = {"live", "[-- COMMAND...]", "follow this machine's GPU, and catch late frames",
                      run_live},
};

static ExitStatus print_about(const Options *options)
{
    Error error;
    Output output = output_to_descriptor(STDOUT_FILENO, "standard output");
    if (options->help)
        write_help(options->command, &output.text);
    else
        text_add(&output.text, "gpugantt " GPUGANTT_VERSION "\n");
    if (output_finish(&output, &error))
        return EXIT_OK;
    complain("%s", error.message);
    return EXIT_INPUT_OUTPUT;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers have a decimal point in every locale. */
    setlocale(LC_CTYPE, "");
    console_start();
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
    VEC_FREE(options.operands);
    VEC_FREE(options.budgets);
    VEC_FREE(options.commands);
    VEC_FREE(options.tracing.added);
    return (int)status;
}
