#include "completion.h"

#include "commands.h"

#include <dirent.h>

enum { MOST_LISTED = 40 };

typedef struct {
    const char *typed;
    Text common; /* what all candidates start with */
    Text *choices;
    size_t count;
} Completion;

static void offer(Completion *completion, const char *word, const char *ending)
{
    if (!starts_with(word, completion->typed))
        return;
    if (completion->count++ == 0)
        text_format(&completion->common, "%s%s", word, ending);
    size_t same = 0;
    while (completion->count > 1 && same < completion->common.count &&
           completion->common.items[same] == word[same])
        same++;
    completion->common.count = completion->count > 1 ? same : completion->common.count;
    if (completion->count <= MOST_LISTED)
        text_format(completion->choices, "%s  ", word);
}

static void offer_files(Completion *completion, const char *path)
{
    const char *slash = strrchr(path, '/');
    Text directory = {0};
    text_append(&directory, slash ? path : "./", slash ? (size_t)(slash + 1 - path) : 2);
    completion->typed = slash ? slash + 1 : path;
    DIR *listing = opendir(text_string(&directory));
    for (const struct dirent *entry; listing && (entry = readdir(listing)) != NULL;)
        if (entry->d_name[0] != '.')
            offer(completion, entry->d_name, entry->d_type == DT_DIR ? "/" : "");
    if (listing)
        closedir(listing);
    VEC_FREE(directory);
}

static void offer_measures(const View *view, Completion *completion)
{
    const RowSchema *kind = listed_rows(view).kind;
    bool is_profile = window_shows_profile(&view->window);
    for (size_t i = 0; !is_profile && i < kind->measure_count; i++)
        offer(completion, kind->columns[kind->measures[i]].name, "");
    VEC_EACH(const Profile, profile, view->window.trace->profiles)
        for (size_t i = 0; is_profile && i < profile->checkpoints.count; i++)
            offer(completion, profile->checkpoints.items[i], "");
}

/* The kinds of lane first, and then the lanes' own names. */
static void offer_lanes(const Bands *bands, Completion *completion)
{
    Map offered = {0};
    for (int round = 0; round < 2; round++)
        VEC_EACH(const Band, band, bands->all) {
            const char *word = round == 0 ? band->family : band->name;
            if (!key_is_in(&offered, word))
                offer(completion, word, "");
            key_put_in(&offered, word, true);
        }
    map_free(&offered);
}

static void offer_arguments(App *app, Completion *completion, Argument argument)
{
    const RowSchema *kind = listed_rows(&app->view).kind;
    for (ColumnIndex column = 0; argument == TAKES_FIELD && column < kind->column_count; column++)
        offer(completion, kind->columns[column].name, "");
    if (argument == TAKES_MEASURE)
        offer_measures(&app->view, completion);
    if (argument == TAKES_LANES)
        offer_lanes(&app->timeline.bands, completion);
}

void complete(App *app)
{
    Prompt *prompt = &app->prompt;
    PromptKind kind = prompt->kind;
    const char *text = text_string(&prompt->line);
    const char *first_space = strchr(text, ' ');
    const char *last_space = strrchr(text, ' ');
    Completion completion = {.typed = last_space ? last_space + 1 : text, .choices = &prompt->choices};
    completion.typed += *completion.typed == '-';
    const PromptCommand *command = kind == PROMPT_COMMAND && first_space ? command_of(text) : NULL;
    if (kind == PROMPT_EXPORT || (command && command->argument == TAKES_FILE))
        offer_files(&completion, command ? first_space + 1 : text);
    else if (kind == PROMPT_FILTER || command)
        offer_arguments(app, &completion, command ? command->argument : TAKES_FIELD);
    for (command = prompt_commands; kind == PROMPT_COMMAND && !first_space && command->name; command++)
        offer(&completion, command->name, command->argument == TAKES_NOTHING ? "" : " ");
    if (completion.count) {
        prompt->line.count = (size_t)(completion.typed - text);
        text_add(&prompt->line, text_string(&completion.common));
    }
    if (completion.count > MOST_LISTED)
        text_format(&prompt->choices, "and %s more", count_label(completion.count - MOST_LISTED).text);
    prompt->choices.count = completion.count > 1 ? prompt->choices.count : 0;
    prompt->cursor = prompt->line.count;
    prompt->changed = true;
    VEC_FREE(completion.common);
}
