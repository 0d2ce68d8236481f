/* Jumps that answer a question: the slowest of a type, the critical path, fences, late frames. */
#ifndef GPUGANTT_UI_NAVIGATE_JUMPS_H
#define GPUGANTT_UI_NAVIGATE_JUMPS_H

#include "ui/app/app.h"

bool perform_jump(App *app, Action action); /* false for other actions */

#endif
