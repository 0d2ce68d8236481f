/* The help: the keys, the commands and the symbols. */
#ifndef GPUGANTT_UI_PROMPT_HELP_H
#define GPUGANTT_UI_PROMPT_HELP_H

#include "gpugantt/report/document.h"

void write_screen_help(Document *document);

#endif
