/* The commands of the screen's prompt, which --run takes too. */
#ifndef GPUGANTT_UI_COMMANDS_H
#define GPUGANTT_UI_COMMANDS_H

#include <stddef.h>

const char *ui_command_name(size_t index); /* NULL just after the last */

#endif
