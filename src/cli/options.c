/* The one table of options, from which both the parser and --help are made. */
#include "cli.h"

#include <getopt.h>
#include <unistd.h>

typedef enum {
    OPTION_FILTER,
    OPTION_FROM,
    OPTION_TO,
    OPTION_WINDOW,
    OPTION_OUTPUT,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_SLICES,
    OPTION_OF,
    OPTION_BY,
    OPTION_TABLE,
    OPTION_MEASURE,
    OPTION_LOG,
    OPTION_STAGES,
    OPTION_JOB,
    OPTION_FRAME,
    OPTION_SPAN,
    OPTION_LATE,
    OPTION_TID,
    OPTION_ASLEEP,
    OPTION_SVG,
    OPTION_BUDGET,
    OPTION_REQUIRE_MEASURED,
    OPTION_MARKER,
    OPTION_SERIES,
    OPTION_TARGET,
    OPTION_BASELINE,
    OPTION_ZOOM,
    OPTION_SORT,
    OPTION_FLAT,
    OPTION_BY_CONTEXT,
    OPTION_RUN,
    OPTION_COLOR,
    OPTION_ASCII,
    OPTION_MOUSE,
    OPTION_DURATION,
    OPTION_EVENT,
    OPTION_NO_CPU,
    OPTION_BUFFER,
    OPTION_PROFILE,
    OPTION_PROFILE_RATE,
    OPTION_DRY_RUN,
    OPTION_NO_OPEN,
    OPTION_TRACEFS,
    OPTION_TRIGGER,
    OPTION_KEEP,
    OPTION_CATCHES,
    OPTION_REPLAY,
    OPTION_CLOCK_OFFSET,
    OPTION_CLOCK_RATE,
    OPTION_KALLSYMS,
    OPTION_SYMFS,
    OPTION_THREADS,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

#define IN(command) (1U << COMMAND_##command)
#define EVERYWHERE ((1U << COMMAND_COUNT) - 1)
#define READERS (EVERYWHERE & ~(IN(RECORD) | IN(LIVE)))
#define TABLES (IN(JOBS) | IN(SPANS) | IN(STAGES) | IN(COUNTERS) | IN(EVENTS))
#define ANSWERS (READERS & ~(TABLES | IN(STACKS) | IN(EXPORT) | IN(CUT)))
#define FRAME_USERS                                                                                          \
    (IN(VIEW) | IN(SUMMARY) | IN(FRAMES) | IN(WHY) | IN(STATS) | IN(DIFF) | IN(CHECK) | IN(LIVE) | IN(SQL) | \
     IN(STACKS) | IN(EXPORT))

#define DEFAULT_KEPT (10 * SECOND)
#define MOST_KEPT (600 * SECOND)

enum { MAX_THREADS = 256, MAX_PROFILE_HZ = 10000, FIRST_LONG_VALUE = 256 };

static const struct {
    const char *name, *argument, *purpose;
    unsigned commands;
    char letter;
} specs[OPTION_COUNT] = {
    [OPTION_FILTER] = {"filter", "EXPR", "only matching rows: 'camera exec>2ms' (events: a regex)",
                       (READERS & ~IN(CUT)) | IN(LIVE), 0},
    [OPTION_FROM] = {"from", "TIME", "from this long after the trace starts: 1.5s, 200ms", READERS, 0},
    [OPTION_TO] = {"to", "TIME", "up to this long after the trace starts", READERS, 0},
    [OPTION_WINDOW] = {"window", "FROM,TO", "load only this stretch of a big trace: 10s,20s", READERS, 0},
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
    [OPTION_TARGET] = {"target", "RATE", "hold frames to this, not to the display: 11.1ms, 90Hz", FRAME_USERS,
                       0},
    [OPTION_BASELINE] = {"baseline", "OLD", "overlay the histograms of another trace", IN(VIEW), 0},
    [OPTION_ZOOM] = {"zoom", "FROM,TO", "open the timeline on this stretch", IN(VIEW), 0},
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

void write_help(CommandId id, Text *out)
{
    const Command *command = &commands[id];
    text_format(out, "Usage: gpugantt %s [OPTIONS] %s\n\n", id == COMMAND_VIEW ? "[COMMAND]" : command->name,
                command->operands);
    if (id == COMMAND_VIEW) {
        text_add(out, "Shows what ran on the GPU and the CPUs, and why a frame was late or a job slow.\n"
                      "FILE is a trace.dat, a Perfetto trace, a perf.data, ftrace text, a PyTorch or\n"
                      "other JSON trace, an Nsight Systems export, or an Intel or nvgpu recording;\n"
                      "- is standard input.\n\nCommands:\n");
        for (const Command *each = commands; each < commands + COMMAND_COUNT; each++)
            text_format(out, "  %-9s %s\n", *each->name ? each->name : "(none)", each->purpose);
    } else {
        text_format(out, "%s: %s\n", command->name, command->purpose);
    }
    text_add(out, "\nOptions:\n");
    for (OptionId option = 0; option < OPTION_COUNT; option++) {
        if (!(specs[option].commands >> id & 1))
            continue;
        size_t start = out->count;
        if (specs[option].letter)
            text_format(out, "  -%c,", specs[option].letter);
        text_format(out, "%s--%s %s", specs[option].letter ? " " : "  ", specs[option].name,
                    specs[option].argument ? specs[option].argument : "");
        text_format(out, "%*s %s\n", MAX(22 - (int)(out->count - start), 0), "", specs[option].purpose);
    }
    text_add(out, id == COMMAND_VIEW
                      ? "\n'gpugantt COMMAND --help' lists its options; 'man gpugantt' has the rest.\n"
                      : "");
}

static bool parse_choice(const char *text, const char *choices, unsigned *chosen)
{
    StrView choice;
    for (*chosen = 0; next_alternative(&choices, &choice); ++*chosen)
        if (str_is(choice, text))
            return true;
    return false;
}

static bool parse_count(const char *text, uint32_t most, uint32_t *count)
{
    int64_t value = 0;
    bool whole = !text[strspn(text, "0123456789")] && parse_decimal(text, 1, &value);
    *count = (uint32_t)value;
    return whole && value >= 1 && value <= most;
}

static bool parse_rate(const char *text, uint64_t *hertz)
{
    static const struct {
        const char *suffix;
        int64_t unit;
    } units[] = {{"", 1}, {"Hz", 1}, {"kHz", 1000}, {"MHz", 1000000}, {"GHz", 1000000000}};
    int64_t value = 0;
    const char *suffix = parse_decimal(text, 1, &value);
    for (size_t i = 0; suffix && i < COUNT_OF(units); i++)
        if (strcasecmp(suffix, units[i].suffix) == 0 && parse_decimal(text, units[i].unit, &value) &&
            value > 0) {
            *hertz = (uint64_t)value;
            return true;
        }
    return false;
}

static bool parse_stretch(const char *text, Interval *stretch)
{
    char from[32] = "";
    const char *comma = strchr(text, ',');
    if (!comma || comma - text >= (ptrdiff_t)sizeof from)
        return false;
    memcpy(from, text, (size_t)(comma - text));
    return parse_duration(from, SECOND, &stretch->begin) &&
           parse_duration(comma + 1, SECOND, &stretch->end) && stretch->begin < stretch->end;
}

static const RowSchema *kind_named(const char *plural)
{
    static const RowSchema *const kinds[] = {&job_kind,   &frame_kind,  &span_kind,
                                             &stage_kind, &thread_kind, &counter_kind};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(plural, kinds[i]->noun) && strcmp(plural + strlen(kinds[i]->noun), "s") == 0)
            return kinds[i];
    return NULL;
}

/* Returns what the argument should have been, or NULL. */
static const char *take_valued_option(Options *options, OptionId id, const char *argument)
{
    static const char time[] = "a time such as 1.5s or 200ms";
    ViewOptions *view = &options->view;
    uint32_t number = 0;
    bool valid;
    switch (id) {
    case OPTION_FROM:
    case OPTION_TO:
        valid = parse_duration(argument, SECOND, id == OPTION_FROM ? &view->range.begin : &view->range.end);
        return valid && *argument != '-' ? NULL : time;
    case OPTION_CLOCK_OFFSET:
        return parse_duration(argument, 0, &options->load.clock_offset) ? NULL : time;
    case OPTION_DURATION:
        return parse_duration(argument, SECOND, &options->duration) && options->duration > 0
                   ? NULL
                   : "a number of seconds";
    case OPTION_EVENT:
        VEC_PUSH(options->tracing.added, argument);
        return *argument ? NULL : "an event or a system, such as irq:softirq_entry or irq";
    case OPTION_BUFFER:
        valid = parse_count(argument, MAX_BUFFER_KB, &options->tracing.buffer_kb);
        return valid && options->tracing.buffer_kb >= MIN_BUFFER_KB ? NULL : "kilobytes, from 8 to 4194304";
    case OPTION_PROFILE_RATE:
        options->tracing.profiles = true;
        return parse_count(argument, MAX_PROFILE_HZ, &options->tracing.profile_hz)
                   ? NULL
                   : "a number from 1 to 10000";
    case OPTION_ZOOM:
        return parse_stretch(argument, &view->zoom) ? NULL : "two times such as 1.5s,1.6s";
    case OPTION_WINDOW:
        valid = parse_stretch(argument, &options->load.window) && options->load.window.begin >= 0;
        return valid ? NULL : "two times, the later one last, such as 10s,20s";
    case OPTION_KEEP:
        valid = parse_duration(argument, SECOND, &options->keep);
        return valid && options->keep >= SECOND && options->keep <= MOST_KEPT ? NULL
                                                                              : "a time from 1s to 10min";
    case OPTION_CATCHES:
        return parse_count(argument, MAX_JOBS, &options->count) ? NULL : "a number, from 1";
    case OPTION_CLOCK_RATE:
        return parse_rate(argument, &options->load.capture.clock_rate) ? NULL
                                                                       : "a rate such as 19200000 or 19.2MHz";
    case OPTION_THREADS:
        return parse_count(argument, MAX_THREADS, &options->load.capture.threads) ? NULL
                                                                                  : "a number from 1 to 256";
    case OPTION_JOB:
        valid = parse_count(argument, MAX_JOBS, &number);
        view->job = number - 1;
        return valid ? NULL : "a job's id, from 1";
    case OPTION_TABLE:
        valid = parse_choice(argument, "percentiles|basic|raw|histogram", &number);
        options->table = (StatsTable)number;
        options->has_table = true;
        return valid ? NULL : "percentiles, basic, raw or histogram";
    case OPTION_TARGET:
        return parse_frame_target(argument, &options->target) ? NULL
                                                              : "a time or a rate, such as 11.1ms or 90Hz";
    case OPTION_FRAME:
        return parse_count(argument, MAX_JOBS, &options->frame) ? NULL : "a frame's id, from 1";
    case OPTION_SPAN:
        return parse_count(argument, INT32_MAX, &options->span) ? NULL : "a span's id, from 1";
    case OPTION_TID:
        return parse_count(argument, INT32_MAX, &options->tid) ? NULL : "a thread's id";
    case OPTION_OF:
        options->kind = kind_named(argument);
        return options->kind ? NULL : "jobs, frames, spans, threads, stages or counters";
    case OPTION_COLOR:
        valid = parse_choice(argument, "auto|always|never", &number);
        view->color = (ColorChoice)number;
        return valid ? NULL : "auto, always or never";
    case OPTION_RUN:
        VEC_PUSH(options->commands, argument);
        return NULL;
    case OPTION_SORT:
        view->descending = *argument == '-';
        view->sort = argument + view->descending;
        return NULL;
    default:
        VEC_PUSH(options->budgets, argument);
        return NULL;
    }
}

static const char *take_option(Options *options, OptionId id, const char *argument)
{
    ViewOptions *view = &options->view;
    bool *const flags[OPTION_COUNT] = {[OPTION_JSON] = &options->json,
                                       [OPTION_LATE] = &options->late,
                                       [OPTION_ASLEEP] = &options->asleep,
                                       [OPTION_SVG] = &options->svg,
                                       [OPTION_CSV] = &options->csv,
                                       [OPTION_SLICES] = &options->slices,
                                       [OPTION_LOG] = &view->logarithmic,
                                       [OPTION_STAGES] = &view->per_stage,
                                       [OPTION_FLAT] = &view->flat,
                                       [OPTION_BY_CONTEXT] = &view->by_context,
                                       [OPTION_ASCII] = &view->ascii,
                                       [OPTION_MOUSE] = &view->mouse,
                                       [OPTION_DRY_RUN] = &options->dry_run,
                                       [OPTION_NO_OPEN] = &options->no_open,
                                       [OPTION_HELP] = &options->help,
                                       [OPTION_VERSION] = &options->version,
                                       [OPTION_REQUIRE_MEASURED] = &options->require_measured,
                                       [OPTION_PROFILE] = &options->tracing.profiles,
                                       [OPTION_NO_CPU] = &options->tracing.without_cpu};
    const char **const strings[OPTION_COUNT] = {[OPTION_FILTER] = &view->filter,
                                                [OPTION_OUTPUT] = &options->output,
                                                [OPTION_MEASURE] = &view->measure,
                                                [OPTION_MARKER] = &view->marker,
                                                [OPTION_BASELINE] = &view->baseline,
                                                [OPTION_TRACEFS] = &options->tracing.tracefs,
                                                [OPTION_SERIES] = &options->series,
                                                [OPTION_TRIGGER] = &options->trigger,
                                                [OPTION_REPLAY] = &options->replay,
                                                [OPTION_BY] = &view->group,
                                                [OPTION_KALLSYMS] = &options->load.capture.kallsyms,
                                                [OPTION_SYMFS] = &options->load.capture.symfs};
    if (flags[id])
        *flags[id] = true;
    else if (strings[id] && *strings[id])
        return "to be given only once";
    else if (strings[id])
        *strings[id] = argument;
    else
        return take_valued_option(options, id, argument);
    return NULL;
}

static void add_operand(Options *options, const char *word)
{
    if (options->command == COMMAND_SQL && !options->query)
        options->query = word;
    else
        VEC_PUSH(options->operands, word);
}

static void take_operand(Options *options, const char *word)
{
    bool is_first = options->command == COMMAND_VIEW && options->operands.count == 0;
    for (CommandId id = COMMAND_SUMMARY; id < COMMAND_COUNT; id++)
        if (is_first && strcmp(word, commands[id].name) == 0) {
            options->command = id;
            return;
        }
    if (is_first && strcmp(word, "help") == 0 && access(word, F_OK) != 0)
        options->help = true;
    else
        add_operand(options, word);
}

static bool check_live(const Options *options, const bool *given, Error *error)
{
    for (OptionId option = 0; option < OPTION_COUNT && options->replay; option++)
        if (given[option] && option > OPTION_DURATION && option <= OPTION_TRACEFS)
            return FAIL(error, "--%s is for a kernel, and does not apply to --replay", specs[option].name);
    if (options->replay && options->operands.count)
        return FAIL(error, "--replay takes one file, and runs no command");
    return !options->output || strcmp(options->output, "-") != 0 ||
           FAIL(error, "-o -: live writes to files, one for each catch");
}

static bool check_combination(const Options *options, const bool *given, Error *error)
{
    CommandId id = options->command;
    for (OptionId option = 0; option < OPTION_COUNT; option++)
        if (given[option] && !(specs[option].commands >> id & 1))
            return FAIL(error, "--%s does not apply to %s", specs[option].name,
                        id == COMMAND_VIEW ? "the screen" : commands[id].name);
    const Strings *files = &options->operands;
    if (id == COMMAND_LIVE && !check_live(options, given, error))
        return false;
    if (id == COMMAND_SQL && files->count == 0)
        return FAIL(error, "sql needs a query, and then a file");
    if (id != COMMAND_RECORD && id != COMMAND_LIVE && files->count == 0)
        return FAIL(error, "no file was given; - reads standard input");
    if (id == COMMAND_VIEW && files->count > 1 && !strpbrk(files->items[0], "./-") &&
        access(files->items[0], F_OK) != 0)
        return FAIL(error, "'%s' is neither a command nor a file", files->items[0]);
    if (id == COMMAND_DIFF && files->count != 2)
        return FAIL(error, "diff needs two files, OLD and NEW");
    if (id == COMMAND_CUT && files->count != 1)
        return FAIL(error, "cut takes one file");
    if (id == COMMAND_CUT && !options->output)
        return FAIL(error, "cut needs -o, to name the small trace; - is standard output");
    if (id == COMMAND_CHECK && options->budgets.count == 0)
        return FAIL(error, "check needs a --budget, such as 'p99(total)<16ms'");
    for (OptionId one = OPTION_JOB; one <= OPTION_TID; one++)
        for (OptionId other = OPTION_JOB; other < one; other++)
            if (given[one] && given[other])
                return FAIL(error, "--%s and --%s exclude each other", specs[one].name, specs[other].name);
    if (options->series && id == COMMAND_STACKS && !options->late)
        return FAIL(error, "--series needs --late");
    if (options->series && id != COMMAND_CHECK && id != COMMAND_VIEW && id != COMMAND_LIVE &&
        options->kind != &frame_kind)
        return FAIL(error, "--series needs --of frames");
    Grouping grouping;
    Error fault;
    if (options->view.group && !grouping_parse(options->kind, options->view.group, &grouping, &fault))
        return FAIL(error, "--by '%s': %s", options->view.group, fault.message);
    if (options->csv && options->json)
        return FAIL(error, "--csv and --json exclude each other");
    if ((options->csv || options->json) && options->table > TABLE_BASIC)
        return FAIL(error, "that table is text only; 'gpugantt jobs' has every sample as CSV");
    Interval range = options->view.range;
    const char *sort = options->view.sort;
    ColumnIndex column;
    if (sort && !find_column(options->kind, str_of(sort), &column))
        return FAIL(error, "--sort '%s%s': needs a field such as %s, with - for descending",
                    options->view.descending ? "-" : "", sort,
                    options->kind->columns[options->kind->main_measure].name);
    return !known(range.end) || range.end > MAX(range.begin, 0) ||
           FAIL(error, "--to must be later than --from");
}

bool parse_options(int argc, char **argv, Options *options, Error *error)
{
    *options = (Options){.duration = UNKNOWN,
                         .keep = DEFAULT_KEPT,
                         .kind = &job_kind,
                         .load = DEFAULT_LOAD_OPTIONS,
                         .view = DEFAULT_VIEW_OPTIONS};
    options->load.capture.progress = show_progress;
    struct option long_options[OPTION_COUNT + 1] = {{0}};
    for (int id = 0; id < OPTION_COUNT; id++)
        long_options[id] =
            (struct option){specs[id].name, specs[id].argument ? required_argument : no_argument, NULL,
                            FIRST_LONG_VALUE + id};
    bool given[OPTION_COUNT] = {false};
    /* A leading '-' hands over operands in order; ':' leaves the complaints to us. */
    for (int value; (value = getopt_long(argc, argv, "-:o:d:e:b:hV", long_options, NULL)) != -1;) {
        OptionId id = 0;
        while (id < OPTION_COUNT && value != FIRST_LONG_VALUE + (int)id && value != specs[id].letter)
            id++;
        if (value == 1) {
            take_operand(options, optarg);
            /* What follows the command that record or live runs is that command's own. */
            if ((options->command == COMMAND_RECORD || options->command == COMMAND_LIVE) &&
                options->operands.count)
                break;
        } else if (id == OPTION_COUNT) {
            return FAIL(error, value == ':' ? "%s needs a value" : "unknown option %s", argv[optind - 1]);
        } else {
            const char *wanted = take_option(options, id, optarg);
            if (wanted)
                return FAIL(error, "--%s '%s': needs %s", specs[id].name, optarg, wanted);
            given[id] = true;
        }
    }
    for (int i = optind; i < argc; i++)
        add_operand(options, argv[i]);
    if (options->command == COMMAND_FRAMES || options->frame || options->late)
        options->kind = &frame_kind;
    if (options->command == COMMAND_THREADS || options->tid)
        options->kind = &thread_kind;
    if (options->command == COMMAND_SPANS || options->span)
        options->kind = &span_kind;
    if (options->command == COMMAND_STAGES)
        options->kind = &stage_kind;
    if (options->command == COMMAND_COUNTERS)
        options->kind = &counter_kind;
    return options->help || options->version || check_combination(options, given, error);
}
