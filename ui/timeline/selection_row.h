/* The row below the lanes, which shows the whole life of whatever is selected. */
#ifndef GPUGANTT_UI_TIMELINE_SELECTION_ROW_H
#define GPUGANTT_UI_TIMELINE_SELECTION_ROW_H

#include "ui/state/view.h"

void draw_selection_row(View *view, Rect labels, Rect line);

#endif
