/* The ':' commands. */
#ifndef GPUGANTT_UI_PROMPT_COMMANDS_H
#define GPUGANTT_UI_PROMPT_COMMANDS_H

#include "ui/app/app.h"

typedef enum {
    TAKES_NOTHING,
    TAKES_TEXT,
    TAKES_FILE,
    TAKES_MEASURE,
    TAKES_FIELD,
    TAKES_FIELDS,
    TAKES_QUERY,
    TAKES_LANES
} Argument;

typedef struct {
    const char *name, *usage, *purpose; /* a NULL name ends the table */
    bool (*run)(App *app, const char *argument, Error *error);
    Argument argument;
    Action action; /* where there is no function */
} PromptCommand;

extern const PromptCommand prompt_commands[];

const PromptCommand *
command_of(const char *line); /* its first word, else the first that starts so, or NULL */
bool run_command(App *app, const char *line, Error *error);

#endif
