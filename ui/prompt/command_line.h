/* The command that opens the view as it is. */
#ifndef GPUGANTT_UI_PROMPT_COMMAND_LINE_H
#define GPUGANTT_UI_PROMPT_COMMAND_LINE_H

#include "ui/app/app.h"

void describe_command_line(App *app, Text *out);

#endif
