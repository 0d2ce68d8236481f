/* What Tab does at a prompt. */
#ifndef GPUGANTT_UI_PROMPT_COMPLETION_H
#define GPUGANTT_UI_PROMPT_COMPLETION_H

#include "ui/app/app.h"

void complete(App *app);

#endif
