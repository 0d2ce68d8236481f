#ifndef GPUGANTT_UI_PANES_TABLE_DRAWING_H
#define GPUGANTT_UI_PANES_TABLE_DRAWING_H

#include "table.h"

void draw_table(void *state, View *view, Rect area);

#endif
