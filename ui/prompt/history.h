/*
 * What was typed at the prompts, kept between runs in $XDG_STATE_HOME/gpugantt/history: a line for each
 * entry, after a word for its prompt. It is a convenience, so whatever goes wrong with the file is passed
 * over.
 */
#ifndef GPUGANTT_UI_PROMPT_HISTORY_H
#define GPUGANTT_UI_PROMPT_HISTORY_H

#include "ui/term/prompt.h"

void history_load(Prompt *prompt); /* after which it is also kept */
void history_add(Prompt *prompt);  /* its line */

#endif
