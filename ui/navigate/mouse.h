/* A click selects, the wheel scrolls or zooms, and a drag across the timeline sets the range. */
#ifndef GPUGANTT_UI_NAVIGATE_MOUSE_H
#define GPUGANTT_UI_NAVIGATE_MOUSE_H

#include "ui/app/app.h"

void take_mouse_event(App *app);

#endif
