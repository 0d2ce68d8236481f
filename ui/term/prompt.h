/* The line at the bottom, and how it is edited. What its text means is for dialog.c. */
#ifndef GPUGANTT_UI_TERM_PROMPT_H
#define GPUGANTT_UI_TERM_PROMPT_H

#include "layout.h"

#include "gpugantt/base/error.h"
#include "gpugantt/base/text.h"

enum { MAX_LINE_BYTES = 900 };

typedef enum {
    PROMPT_CLOSED,
    PROMPT_FILTER,
    PROMPT_SEARCH,
    PROMPT_COMMAND,
    PROMPT_EXPORT,
    PROMPT_REPLACE,
    PROMPT_MEASURE, /* one key answers it */
    PROMPT_COUNT
} PromptKind;

typedef struct {
    PromptKind kind;
    const char *label, *advice; /* before the line, and above it; they must outlive the prompt */
    const char *text;
} Question;

typedef struct {
    PromptKind kind;
    const char *label, *advice;
    Text line, original;
    size_t cursor; /* in bytes */
    bool changed, has_error;
    bool is_suggestion; /* typing replaces the line */
    Error error;
    Text choices; /* shown in place of the advice */
    VEC(char *) history[PROMPT_COUNT];
    size_t recalled;
    bool keeps_history; /* in a file as well */
} Prompt;

void prompt_open(Prompt *prompt, Question question);
void prompt_edit(Prompt *prompt, int key);
bool prompt_remember(Prompt *prompt, PromptKind kind, const char *line); /* for Up; false for a repeat */
void prompt_draw(Prompt *prompt, Rect line, Rect above);
void prompt_free(Prompt *prompt);

#endif
