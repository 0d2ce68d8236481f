#include "dialog.h"

#include "commands.h"
#include "completion.h"
#include "history.h"
#include "ui/app/export.h"
#include "ui/app/measure_menu.h"
#include "ui/state/matching.h"

static bool apply(App *app, const char *text)
{
    Prompt *prompt = &app->prompt;
    View *view = &app->view;
    if (prompt->kind == PROMPT_FILTER)
        return strcmp(text, text_string(&view->choices.filters[view->choices.listed])) == 0 ||
               view_set_filter(view, text, &prompt->error);
    return prompt->kind != PROMPT_SEARCH || events_search(&app->events, text, &prompt->error);
}

/* A line whose work was stopped is still to be applied. */
void dialog_settle(App *app)
{
    Prompt *prompt = &app->prompt;
    if (prompt->kind == PROMPT_CLOSED || !prompt->changed)
        return;
    bool failed = !apply(app, text_string(&prompt->line));
    prompt->has_error = failed && *prompt->error.message;
    prompt->changed = failed && !prompt->has_error;
}

void dialog_cancel(App *app)
{
    Prompt *prompt = &app->prompt;
    apply(app, text_string(&prompt->original));
    if (!same_item(app->before_prompt, app->view.selected))
        view_select(&app->view, app->before_prompt);
    prompt->kind = PROMPT_CLOSED;
}

/* A fault in a query or a list of fields is shown in its place, on a line that can still be edited. */
static void report_failure(App *app, const char *line, const Error *error)
{
    Prompt *prompt = &app->prompt;
    const char *name = line + strspn(line, " ");
    const PromptCommand *command = command_of(name);
    if (!command || (command->argument != TAKES_QUERY && command->argument != TAKES_FIELDS) ||
        !*error->message) {
        say_failure(&app->view, error);
        return;
    }
    const char *argument = name + strcspn(name, " ");
    argument += strspn(argument, " ");
    prompt->kind = PROMPT_COMMAND;
    prompt->has_error = true;
    prompt->error = *error;
    prompt->error.column = (size_t)(argument - line) + MIN(error->column, strlen(argument));
    prompt->cursor = prompt->error.column;
    while (is_identifier_char(line[prompt->cursor]))
        prompt->cursor++;
    prompt->recalled = prompt->history[PROMPT_COMMAND].count;
    app->before_prompt = app->view.selected;
}

static void accept(App *app)
{
    Prompt *prompt = &app->prompt;
    PromptKind kind = prompt->kind;
    dialog_settle(app);
    if ((prompt->has_error && kind != PROMPT_COMMAND) || prompt->changed)
        return;
    history_add(prompt);
    prompt->kind = PROMPT_CLOSED;
    Text line = {0};
    Error error;
    text_set(&line, text_string(&prompt->line));
    if (kind == PROMPT_EXPORT && line.count)
        export_to(app, text_string(&line), false);
    else if (kind == PROMPT_COMMAND && !run_command(app, text_string(&line), &error))
        report_failure(app, text_string(&line), &error);
    VEC_FREE(line);
}

static void answer_replace(App *app, int key)
{
    app->prompt.kind = PROMPT_CLOSED;
    if (key == 'y' || key == 'Y')
        export_to(app, text_string(&app->prompt.original), true);
    else
        say(&app->view, "Nothing was written.");
}

void dialog_take_key(App *app, int key)
{
    Prompt *prompt = &app->prompt;
    prompt->choices.count = 0;
    if (prompt->kind == PROMPT_REPLACE)
        answer_replace(app, key);
    else if (prompt->kind == PROMPT_MEASURE)
        answer_measure(app, key);
    else if (key == ESCAPE_KEY || key == CONTROL('C') || key == CONTROL('G'))
        dialog_cancel(app);
    else if (action_of_key(key) == ACTION_OPEN)
        accept(app);
    else if (key == '\t')
        complete(app);
    else
        prompt_edit(prompt, key);
    prompt->is_suggestion = false;
}
