/* --help: the commands and their options, by task. */
#include "option_table.h"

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

typedef enum {
    GROUP_OWN,
    GROUP_SELECT,
    GROUP_FRAMES,
    GROUP_SCREEN,
    GROUP_LOADING,
    GROUP_GENERAL,
    GROUP_COUNT
} OptionGroup;

static OptionGroup group_of(OptionId option, CommandId command)
{
    static const OptionGroup groups[OPTION_COUNT] = {
        [OPTION_FILTER] = GROUP_SELECT,      [OPTION_FROM] = GROUP_SELECT,
        [OPTION_TO] = GROUP_SELECT,          [OPTION_WINDOW] = GROUP_SELECT,
        [OPTION_MARKER] = GROUP_FRAMES,      [OPTION_SERIES] = GROUP_FRAMES,
        [OPTION_TARGET] = GROUP_FRAMES,      [OPTION_BY_CONTEXT] = GROUP_SCREEN,
        [OPTION_COLOR] = GROUP_SCREEN,       [OPTION_ASCII] = GROUP_SCREEN,
        [OPTION_MOUSE] = GROUP_SCREEN,       [OPTION_CLOCK_OFFSET] = GROUP_LOADING,
        [OPTION_CLOCK_RATE] = GROUP_LOADING, [OPTION_KALLSYMS] = GROUP_LOADING,
        [OPTION_SYMFS] = GROUP_LOADING,      [OPTION_THREADS] = GROUP_LOADING,
        [OPTION_HELP] = GROUP_GENERAL,       [OPTION_VERSION] = GROUP_GENERAL};
    if (groups[option] != GROUP_OWN)
        return groups[option];
    if (command == COMMAND_VIEW)
        return option == OPTION_OUTPUT || option == OPTION_JSON ? GROUP_GENERAL : GROUP_SCREEN;
    return command == COMMAND_LIVE && (option == OPTION_OF || option == OPTION_BY) ? GROUP_SCREEN : GROUP_OWN;
}

static void add_option(Text *out, const OptionSpec *spec)
{
    enum { PURPOSE_COLUMN = 22 };
    size_t start = out->count;
    if (spec->letter)
        text_format(out, "  -%c,", spec->letter);
    text_format(out, "%s--%s %s", spec->letter ? " " : "  ", spec->name,
                spec->argument ? spec->argument : "");
    text_format(out, "%*s %s\n", MAX(PURPOSE_COLUMN - (int)(out->count - start), 0), "", spec->purpose);
}

static void list_options(CommandId command, Text *out)
{
    static const char *const titles[GROUP_COUNT] = {
        [GROUP_OWN] = "Options",           [GROUP_SELECT] = "Selection options",
        [GROUP_FRAMES] = "Frame options",  [GROUP_SCREEN] = "Screen options",
        [GROUP_LOADING] = "Input options", [GROUP_GENERAL] = "General options"};
    for (OptionGroup group = 0; group < GROUP_COUNT; group++) {
        size_t start = out->count;
        for (OptionId option = 0; option < OPTION_COUNT; option++) {
            if (!option_applies(option, command) || group_of(option, command) != group)
                continue;
            if (out->count == start)
                text_format(out, "\n%s:\n", titles[group]);
            add_option(out, &option_specs[option]);
        }
    }
}

void write_help(CommandId id, Text *out)
{
    const Command *command = &commands[id];
    text_format(out, "Usage: gpugantt %s [OPTIONS] %s\n\n", id == COMMAND_VIEW ? "[COMMAND]" : command->name,
                command->operands);
    if (id == COMMAND_VIEW) {
        text_add(out, "Finds why a frame was late, a GPU job slow, or what limits a training step.\n"
                      "FILE is a trace.dat, a Perfetto trace, a perf.data, ftrace text, a PyTorch or\n"
                      "other JSON trace, an Nsight Systems export, or an Intel or nvgpu recording;\n"
                      "- is standard input.\n");
        list_commands(out);
    } else {
        text_format(out, "%s: %s\n\nExample: gpugantt %s %s\n", command->name, command->purpose,
                    command->name, command->example);
    }
    list_options(id, out);
    if (id == COMMAND_VIEW)
        text_add(out, "\n'gpugantt COMMAND --help' has its options and an example; see 'man gpugantt'.\n");
}
