/* Reads the command line. */
#include "option_table.h"

#include <getopt.h>
#include <unistd.h>

#define DEFAULT_KEPT (10 * SECOND)
#define MOST_KEPT (600 * SECOND)

enum { MAX_THREADS = 256, MAX_PROFILE_HZ = 10000, FIRST_LONG_VALUE = 256 };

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
    for (const RowSchema *const *kind = option_kinds; *kind; kind++)
        if (starts_with(plural, (*kind)->noun) && strcmp(plural + strlen((*kind)->noun), "s") == 0)
            return *kind;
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
        valid = parse_choice(argument, option_choices[id], &number);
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
        valid = kind_named(argument) != NULL;
        options->kind = valid ? kind_named(argument) : options->kind;
        return valid ? NULL : "jobs, frames, spans, threads, stages or counters";
    case OPTION_COLOR:
        valid = parse_choice(argument, option_choices[id], &number);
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
            return FAIL(error, "--%s does not apply to --replay", option_specs[option].name);
    if (options->replay && options->operands.count)
        return FAIL(error, "--replay takes one file, and runs no command");
    return !options->output || strcmp(options->output, "-") != 0 ||
           FAIL(error, "-o -: live writes to files, one for each catch");
}

static bool check_combination(const Options *options, const bool *given, Error *error)
{
    CommandId id = options->command;
    for (OptionId option = 0; option < OPTION_COUNT; option++)
        if (given[option] && !option_applies(option, id))
            return FAIL(error, "--%s does not apply to %s", option_specs[option].name,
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
                return FAIL(error, "--%s and --%s cannot be used together", option_specs[one].name,
                            option_specs[other].name);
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
        return FAIL(error, "--csv and --json cannot be used together");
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
        long_options[id] = (struct option){option_specs[id].name,
                                           option_specs[id].argument ? required_argument : no_argument, NULL,
                                           FIRST_LONG_VALUE + id};
    bool given[OPTION_COUNT] = {false};
    /* A leading '-' hands over operands in order; ':' leaves the complaints to us. */
    for (int value; (value = getopt_long(argc, argv, "-:o:d:e:b:hV", long_options, NULL)) != -1;) {
        OptionId id = 0;
        while (id < OPTION_COUNT && value != FIRST_LONG_VALUE + (int)id && value != option_specs[id].letter)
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
                return FAIL(error, "--%s '%s': needs %s", option_specs[id].name, optarg, wanted);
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

void options_free(Options *options)
{
    VEC_FREE(options->operands);
    VEC_FREE(options->budgets);
    VEC_FREE(options->commands);
    VEC_FREE(options->tracing.added);
}
