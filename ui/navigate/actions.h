/* What a key does: the focused pane may take it first. */
#ifndef GPUGANTT_UI_NAVIGATE_ACTIONS_H
#define GPUGANTT_UI_NAVIGATE_ACTIONS_H

#include "ui/app/app.h"

void perform(App *app, Action action);
void toggle_range(View *view);

#endif
