/* What the text at a prompt means. */
#ifndef GPUGANTT_UI_PROMPT_DIALOG_H
#define GPUGANTT_UI_PROMPT_DIALOG_H

#include "ui/app/app.h"

void dialog_take_key(App *app, int key);
void dialog_settle(App *app); /* applies what was typed, once no more keys are waiting */
void dialog_cancel(App *app);

#endif
