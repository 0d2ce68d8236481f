#include "completion.h"

#include "commands.h"

#include <dirent.h>
#include <strings.h>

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

static void offer_measures(View *view, Completion *completion)
{
    MeasureNames names = list_measures(view);
    VEC_EACH(const char *, name, names)
        offer(completion, *name, "");
    VEC_FREE(names);
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)) != NULL; at++)
        if ((at == text || !is_identifier_char(at[-1])) && !is_identifier_char(at[strlen(word)]))
            return true;
    return false;
}

static bool follows_word(const char *line, const char *at, const char *word)
{
    while (at > line && at[-1] == ' ')
        at--;
    return (size_t)(at - line) > strlen(word) && strncasecmp(at - strlen(word), word, strlen(word)) == 0;
}

static void offer_once(Completion *completion, Map *offered, const char *key)
{
    if (!key_is_in(offered, key))
        offer(completion, key, "");
    key_put_in(offered, key, true);
}

/* Tables where one must stand; else the columns of those that the query names, or of all while it names none.
 */
static void offer_sql(View *view, Completion *completion, const char *before, const char *line)
{
    bool wants_table =
        follows_word(before, completion->typed, "from") || follows_word(before, completion->typed, "join");
    bool names_any = false;
    for (size_t i = 0; sql_table_name(i); i++)
        names_any |= has_word(line, sql_table_name(i));
    Sql *sql = sql_open((SqlScope){.trace = view->window.trace, .range = ALL_TIME});
    Map offered = {0};
    for (size_t i = 0; sql_table_name(i); i++) {
        if (wants_table)
            offer(completion, sql_table_name(i), " ");
        const SqlColumns *own = sql_table_columns(sql, i);
        for (size_t at = 0;
             !wants_table && (!names_any || has_word(line, sql_table_name(i))) && at < own->count; at++)
            offer_once(completion, &offered, stable_key(&view->choices, own->items[at].name));
    }
    if (!wants_table)
        offer(completion, "percentile", "(");
    for (size_t i = 0; completion->count == 0 && !wants_table && sql_table_name(i); i++)
        offer(completion, sql_table_name(i), "");
    map_free(&offered);
    sql_close(sql);
}

/* The kinds of lane first, and then the lanes' own names. */
static void offer_lanes(const Bands *bands, Completion *completion)
{
    Map offered = {0};
    for (int round = 0; round < 2; round++)
        VEC_EACH(const Band, band, bands->all)
            offer_once(completion, &offered, round == 0 ? band->family : band->name);
    map_free(&offered);
}

static void offer_arguments(App *app, Completion *completion, Argument argument)
{
    const RowSchema *kind = listed_rows(&app->view).kind;
    for (ColumnIndex column = 0;
         (argument == TAKES_FIELD || argument == TAKES_FIELDS) && column < kind->column_count; column++)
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
    Text before = {0}; /* the cursor */
    text_append(&before, text_string(&prompt->line), prompt->cursor);
    const char *text = text_string(&before);
    const char *first_space = strchr(text, ' ');
    const char *last_space = strrchr(text, ' ');
    Completion completion = {.typed = last_space ? last_space + 1 : text, .choices = &prompt->choices};
    const PromptCommand *command = kind == PROMPT_COMMAND && first_space ? command_of(text) : NULL;
    if (kind == PROMPT_FILTER ||
        (command && command->argument >= TAKES_FIELD && command->argument <= TAKES_QUERY))
        for (completion.typed = text + before.count;
             completion.typed > text && is_identifier_char(completion.typed[-1]);)
            completion.typed--;
    if (command && command->argument == TAKES_QUERY)
        offer_sql(&app->view, &completion, text, text_string(&prompt->line));
    if (kind == PROMPT_EXPORT || (command && command->argument == TAKES_FILE))
        offer_files(&completion, command ? first_space + 1 : text);
    else if (kind == PROMPT_FILTER || command)
        offer_arguments(app, &completion, command ? command->argument : TAKES_FIELD);
    for (command = prompt_commands; kind == PROMPT_COMMAND && !first_space && command->name; command++)
        offer(&completion, command->name, command->argument == TAKES_NOTHING ? "" : " ");
    if (completion.count) {
        before.count = (size_t)(completion.typed - text);
        text_add(&before, text_string(&completion.common));
    }
    size_t cursor = before.count;
    text_add(&before, text_string(&prompt->line) + prompt->cursor);
    VEC_FREE(prompt->line);
    prompt->line = before;
    if (completion.count > MOST_LISTED)
        text_format(&prompt->choices, "and %s more", count_label(completion.count - MOST_LISTED).text);
    prompt->choices.count = completion.count > 1 ? prompt->choices.count : 0;
    prompt->cursor = cursor;
    prompt->changed = true;
    VEC_FREE(completion.common);
}
