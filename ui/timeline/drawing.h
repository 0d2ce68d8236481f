/* The timeline's lines, and the names beside them. */
#ifndef GPUGANTT_UI_TIMELINE_DRAWING_H
#define GPUGANTT_UI_TIMELINE_DRAWING_H

#include "lanes.h"

void draw_timeline(void *state, View *view, Rect area);

#endif
