#include "option_table.h"

#define IN(command) (1U << COMMAND_##command)
#define EVERYWHERE ((1U << COMMAND_COUNT) - 1)
#define READERS (EVERYWHERE & ~(IN(RECORD) | IN(LIVE)))
#define TABLES (IN(JOBS) | IN(SPANS) | IN(STAGES) | IN(COUNTERS) | IN(EVENTS))
#define ANSWERS (READERS & ~(TABLES | IN(STACKS) | IN(EXPORT) | IN(CUT)))
#define FRAME_USERS                                                                                          \
    (IN(VIEW) | IN(SUMMARY) | IN(FRAMES) | IN(WHY) | IN(STATS) | IN(DIFF) | IN(CHECK) | IN(LIVE) | IN(SQL) | \
     IN(STACKS) | IN(EXPORT))

const OptionSpec option_specs[OPTION_COUNT] = {
    [OPTION_FILTER] = {"filter", "EXPR", "only matching rows: 'camera exec>2ms' (events: a regex)",
                       (READERS & ~IN(CUT)) | IN(LIVE), 0},
    [OPTION_FROM] = {"from", "TIME", "from this long after the trace starts: 1.5s, 200ms", READERS, 0},
    [OPTION_TO] = {"to", "TIME", "up to this long after the trace starts", READERS, 0},
    [OPTION_WINDOW] = {"window", "FROM,TO", "load only this range of a big trace: 10s,20s", READERS, 0},
    [OPTION_OUTPUT] = {"output", "FILE", "write to FILE", EVERYWHERE, 'o'},
    [OPTION_JSON] = {"json", NULL, "write JSON", ANSWERS, 0},
    [OPTION_CSV] = {"csv", NULL, "write CSV", IN(STATS) | IN(SQL) | IN(THREADS) | IN(FRAMES) | TABLES, 0},
    [OPTION_SLICES] = {"slices", NULL, "one row per slice", IN(JOBS), 0},
    [OPTION_OF] = {"of", "ROWS", "jobs (default), frames, spans, threads, stages or counters",
                   IN(STATS) | IN(DIFF) | IN(CHECK) | IN(VIEW) | IN(LIVE), 0},
    [OPTION_BY] = {"by", "FIELDS", "group by these, or by time: comm  ctx,1s",
                   IN(STATS) | IN(VIEW) | IN(LIVE), 0},
    [OPTION_TABLE] = {"table", "NAME", "percentiles (default), basic, raw or histogram", IN(STATS), 0},
    [OPTION_MEASURE] = {"measure", "NAME", "wait, exec, total, queue, ring, a cause or a checkpoint",
                        IN(STATS) | IN(VIEW), 0},
    [OPTION_LOG] = {"log", NULL, "logarithmic histogram buckets", IN(STATS) | IN(VIEW), 0},
    [OPTION_STAGES] = {"stages", NULL, "a profile's checkpoints per stage, not cumulative",
                       IN(STATS) | IN(VIEW), 0},
    [OPTION_JOB] = {"job", "ID", "the job with this id", IN(WHY) | IN(EVENTS) | IN(VIEW), 0},
    [OPTION_FRAME] = {"frame", "ID", "the frame with this id", IN(WHY) | IN(STACKS) | IN(VIEW), 0},
    [OPTION_SPAN] = {"span", "ID", "the span with this id", IN(WHY) | IN(STACKS), 0},
    [OPTION_LATE] = {"late", NULL, "all the late frames", IN(STACKS), 0},
    [OPTION_TID] = {"tid", "TID", "this thread, between --from and --to", IN(WHY), 0},
    [OPTION_ASLEEP] = {"asleep", NULL, "count microseconds asleep, not CPU samples", IN(STACKS), 0},
    [OPTION_SVG] = {"svg", NULL, "write a flame graph", IN(STACKS), 0},
    [OPTION_BUDGET] = {"budget", "LIMIT", "such as 'p99(total)<16ms' or 'fps>58'; may be repeated", IN(CHECK),
                       0},
    [OPTION_REQUIRE_MEASURED] = {"require-measured", NULL,
                                 "miss a budget when most of its jobs are unmeasured", IN(CHECK), 0},
    [OPTION_MARKER] = {"marker", "REGEX", "frames start at this span or marker", FRAME_USERS, 0},
    [OPTION_SERIES] = {"series", "REGEX", "only the frames of these series",
                       IN(VIEW) | IN(FRAMES) | IN(STATS) | IN(STACKS) | IN(DIFF) | IN(CHECK) | IN(LIVE), 0},
    [OPTION_TARGET] = {"target", "RATE", "the frame budget, if not the display's: 11.1ms, 90Hz", FRAME_USERS,
                       0},
    [OPTION_BASELINE] = {"baseline", "OLD", "overlay the histograms of another trace", IN(VIEW), 0},
    [OPTION_ZOOM] = {"zoom", "FROM,TO", "open the timeline on this range", IN(VIEW), 0},
    [OPTION_SORT] = {"sort", "FIELD", "sort the table; -FIELD for descending", IN(VIEW), 0},
    [OPTION_FLAT] = {"flat", NULL, "do not group the table's rows", IN(VIEW), 0},
    [OPTION_BY_CONTEXT] = {"by-context", NULL, "a lane per context, not per block", IN(VIEW) | IN(LIVE), 0},
    [OPTION_RUN] = {"run", "COMMAND", "start with a command of the : prompt; may be repeated", IN(VIEW), 0},
    [OPTION_COLOR] = {"color", "WHEN", "auto (default; obeys NO_COLOR), always or never",
                      IN(VIEW) | IN(RECORD) | IN(LIVE), 0},
    [OPTION_ASCII] = {"ascii", NULL, "draw with ASCII only", IN(VIEW) | IN(RECORD) | IN(LIVE), 0},
    [OPTION_MOUSE] = {"mouse", NULL, "start with the mouse on", IN(VIEW) | IN(RECORD) | IN(LIVE), 0},
    [OPTION_DURATION] = {"duration", "TIME", "stop after this long: 5, 500ms; else at Ctrl-C", IN(RECORD),
                         'd'},
    [OPTION_EVENT] = {"event", "EVENT", "record this too: irq, block:block_rq_*; may be repeated",
                      IN(RECORD) | IN(LIVE), 'e'},
    [OPTION_NO_CPU] = {"no-cpu", NULL, "leave out the scheduler and the CPUs' power states",
                       IN(RECORD) | IN(LIVE), 0},
    [OPTION_BUFFER] = {"buffer", "KB", "the kernel's buffer for each CPU; default up to " RECORD_BUFFER_KB,
                       IN(RECORD) | IN(LIVE), 'b'},
    [OPTION_PROFILE] = {"profile", NULL, "sample call chains too", IN(RECORD) | IN(LIVE), 0},
    [OPTION_PROFILE_RATE] = {"profile-rate", "HZ", "sample this often on each CPU; implies --profile",
                             IN(RECORD) | IN(LIVE), 0},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "print a trace-cmd line, and record nothing", IN(RECORD), 0},
    [OPTION_NO_OPEN] = {"no-open", NULL, "do not open the result", IN(RECORD), 0},
    [OPTION_TRACEFS] = {"tracefs", "DIR", "where tracefs is mounted", IN(RECORD) | IN(LIVE), 0},
    [OPTION_TRIGGER] = {"trigger", "EXPR", "catch 'late' frames, or a filter's matches: 'total>20ms'",
                        IN(LIVE), 0},
    [OPTION_KEEP] = {"keep", "TIME", "how much of the past to keep; default 10s", IN(LIVE), 0},
    [OPTION_CATCHES] = {"count", "N", "with no screen, end after N catches; default 10", IN(LIVE), 0},
    [OPTION_REPLAY] = {"replay", "FILE", "play a trace.dat at its own pace, in place of the kernel", IN(LIVE),
                       0},
    [OPTION_CLOCK_OFFSET] = {"clock-offset", "TIME", "add this to device times, instead of an estimate",
                             READERS | IN(LIVE), 0},
    [OPTION_CLOCK_RATE] = {"clock-rate", "HZ", "rate of a trace clock that counts ticks: 19.2MHz",
                           READERS | IN(LIVE), 0},
    [OPTION_KALLSYMS] = {"kallsyms", "FILE", "the kernel's symbols, for a trace from another machine",
                         READERS, 0},
    [OPTION_SYMFS] = {"symfs", "DIR", "look for programs and their debug files under DIR", READERS, 0},
    [OPTION_THREADS] = {"threads", "N", "decode with N threads; default one per CPU", READERS, 0},
    [OPTION_HELP] = {"help", NULL, "show this help", EVERYWHERE, 'h'},
    [OPTION_VERSION] = {"version", NULL, "show the version", EVERYWHERE, 'V'},
};

/* By task, the commonest first. */
static void list_commands(Text *out)
{
    static const struct {
        const char *task; /* NULL where it goes on */
        CommandId id;
    } listed[] = {{"Start with", COMMAND_VIEW},
                  {NULL, COMMAND_SUMMARY},
                  {NULL, COMMAND_WHY},
                  {NULL, COMMAND_RECORD},
                  {"Find a cause", COMMAND_FRAMES},
                  {NULL, COMMAND_DELAYS},
                  {NULL, COMMAND_GAPS},
                  {NULL, COMMAND_THREADS},
                  {NULL, COMMAND_STACKS},
                  {NULL, COMMAND_LIVE},
                  {"Measure and compare", COMMAND_STATS},
                  {NULL, COMMAND_SQL},
                  {NULL, COMMAND_DIFF},
                  {NULL, COMMAND_CHECK},
                  {"Export", COMMAND_JOBS},
                  {NULL, COMMAND_SPANS},
                  {NULL, COMMAND_STAGES},
                  {NULL, COMMAND_COUNTERS},
                  {NULL, COMMAND_EVENTS},
                  {NULL, COMMAND_EXPORT},
                  {NULL, COMMAND_CUT}};
    _Static_assert(COUNT_OF(listed) == COMMAND_COUNT, "every command is listed");
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        const Command *command = &commands[listed[i].id];
        if (listed[i].task)
            text_format(out, "\n%s:\n", listed[i].task);
        text_format(out, "  %-9s %s\n", *command->name ? command->name : "(none)", command->purpose);
    }
}

void write_help(CommandId id, Text *out)
{
    const Command *command = &commands[id];
    text_format(out, "Usage: gpugantt %s [OPTIONS] %s\n\n", id == COMMAND_VIEW ? "[COMMAND]" : command->name,
                command->operands);
    if (id == COMMAND_VIEW) {
        text_add(out, "Shows what ran on the GPU and the CPUs, and why a frame was late or a job slow.\n"
                      "FILE is a trace.dat, a Perfetto trace, a perf.data, ftrace text, a PyTorch or\n"
                      "other JSON trace, an Nsight Systems export, or an Intel or nvgpu recording;\n"
                      "- is standard input.\n");
        list_commands(out);
    } else {
        text_format(out, "%s: %s\n", command->name, command->purpose);
    }
    text_add(out, "\nOptions:\n");
    for (OptionId option = 0; option < OPTION_COUNT; option++) {
        if (!(option_specs[option].commands >> id & 1))
            continue;
        size_t start = out->count;
        if (option_specs[option].letter)
            text_format(out, "  -%c,", option_specs[option].letter);
        text_format(out, "%s--%s %s", option_specs[option].letter ? " " : "  ", option_specs[option].name,
                    option_specs[option].argument ? option_specs[option].argument : "");
        text_format(out, "%*s %s\n", MAX(22 - (int)(out->count - start), 0), "",
                    option_specs[option].purpose);
    }
    text_add(out, id == COMMAND_VIEW
                      ? "\n'gpugantt COMMAND --help' lists its options; 'man gpugantt' has the rest.\n"
                      : "");
}
