/* The bottom line: the few keys that matter where the user is. */
#ifndef GPUGANTT_UI_APP_BAR_H
#define GPUGANTT_UI_APP_BAR_H

#include "app.h"

void bar_draw(const App *app, Rect line);

#endif
