/*
 * `gpugantt --complete WORD...` answers the shells' completion scripts. The words are those after the
 * program's name, up to the one being typed. Each line is a candidate for that one, and may have a tab and a
 * description. The line
 * ":files" or ":directories" asks the shell to add those.
 */
#include "option_table.h"

#include "gpugantt/ui/commands.h"

typedef struct {
    Text *out;
    const char *word;
    int kept; /* bytes of the word that stand before the part being completed, as in "--by=ctx," */
} Completion;

static void offer(const Completion *completion, const char *before, const char *name, const char *after,
                  const char *purpose)
{
    Text word = {0};
    text_format(&word, "%.*s%s%s%s", completion->kept, completion->word, before, name, after);
    if (starts_with(text_string(&word), completion->word))
        text_format(completion->out, "%s%s%s\n", text_string(&word), *purpose ? "\t" : "", purpose);
    VEC_FREE(word);
}

static void offer_choices(const Completion *completion, const char *choices)
{
    Text name = {0};
    for (StrView choice; next_alternative(&choices, &choice); name.count = 0) {
        text_append(&name, choice.start, choice.length);
        offer(completion, "", text_string(&name), "", "");
    }
    VEC_FREE(name);
}

static void offer_fields(Completion completion, OptionId option, const RowSchema *kind)
{
    const char *value = completion.word + completion.kept;
    const char *comma = strrchr(value, ',');
    completion.kept += option == OPTION_SORT ? *value == '-' : comma ? (int)(comma + 1 - value) : 0;
    for (ColumnIndex column = 0; column < kind->column_count; column++)
        offer(&completion, "", kind->columns[column].name, "", "");
}

static void offer_values(const Completion *completion, OptionId option, const RowSchema *kind)
{
    const char *argument = option_specs[option].argument;
    if (option_choices[option]) {
        offer_choices(completion, option_choices[option]);
    } else if (option == OPTION_OF) {
        for (const RowSchema *const *each = option_kinds; *each; each++)
            offer(completion, "", (*each)->noun, "s", "");
    } else if (option == OPTION_MEASURE) {
        offer(completion, "", "all", "", "");
        for (size_t i = 0; i < kind->measure_count; i++)
            offer(completion, "", kind->columns[kind->measures[i]].name, "", "");
    } else if (option == OPTION_BY || option == OPTION_SORT) {
        offer_fields(*completion, option, kind);
    } else if (option == OPTION_RUN) {
        for (size_t i = 0; ui_command_name(i); i++)
            offer(completion, "", ui_command_name(i), "", "");
    } else if (strcmp(argument, "DIR") == 0) {
        text_add(completion->out, ":directories\n");
    } else if (strcmp(argument, "FILE") == 0 || option == OPTION_BASELINE) {
        text_add(completion->out, ":files\n");
    }
}

/* OPTION_COUNT unless the word is an option that takes a value. */
static OptionId valued_option(StrView word)
{
    for (OptionId option = 0; option < OPTION_COUNT; option++) {
        const OptionSpec *spec = &option_specs[option];
        bool is_short = word.length == 2 && word.start[0] == '-' && word.start[1] == spec->letter;
        bool is_long = word.length > 2 && starts_with(word.start, "--") &&
                       str_is((StrView){word.start + 2, word.length - 2}, spec->name);
        if (spec->argument && (is_short || is_long))
            return option;
    }
    return OPTION_COUNT;
}

static void offer_for(Completion completion, const Options *options, const char *previous,
                      bool options_have_ended)
{
    const char *word = completion.word;
    CommandId command = options->command;
    size_t name = strcspn(word, "=");
    OptionId option = valued_option(str_of(previous));
    if (option == OPTION_COUNT && word[name] &&
        (option = valued_option((StrView){word, name})) != OPTION_COUNT)
        completion.kept = (int)name + 1;
    if (options_have_ended) {
        text_add(completion.out, ":files\n");
    } else if (option != OPTION_COUNT) {
        offer_values(&completion, option, options->kind);
    } else if (*word == '-') {
        for (option = 0; option < OPTION_COUNT; option++)
            if (option_applies(option, command))
                offer(&completion, "--", option_specs[option].name, "", option_specs[option].purpose);
    } else if (command != COMMAND_SQL || options->query) {
        for (CommandId id = COMMAND_SUMMARY;
             id < COMMAND_COUNT && command == COMMAND_VIEW && !options->operands.count; id++)
            offer(&completion, "", commands[id].name, "", commands[id].purpose);
        text_add(completion.out, ":files\n");
    }
}

void write_completions(int count, char **words, Text *out)
{
    static char program[] = "gpugantt";
    VEC(char *) before = {0};
    VEC_PUSH(before, program);
    bool has_dashes = false;
    /* bash makes three words of --of=frames. */
    for (int i = 0; i + 1 < count; i++) {
        has_dashes |= strcmp(words[i], "--") == 0;
        if (strcmp(words[i], "=") != 0)
            VEC_PUSH(before, words[i]);
    }
    const char *word = strcmp(words[count - 1], "=") == 0 ? "" : words[count - 1];
    /* The line is unfinished, so it may well be refused. What was read until then is enough. */
    Options options;
    Error ignored;
    parse_options((int)before.count, before.items, &options, &ignored);
    bool runs_program =
        (options.command == COMMAND_RECORD || options.command == COMMAND_LIVE) && options.operands.count;
    offer_for((Completion){out, word, 0}, &options, VEC_LAST(before), has_dashes || runs_program);
    options_free(&options);
    VEC_FREE(before);
}
