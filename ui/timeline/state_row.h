/* A thread's states, and its waits on fences, as a row. */
#ifndef GPUGANTT_UI_TIMELINE_STATE_ROW_H
#define GPUGANTT_UI_TIMELINE_STATE_ROW_H

#include "ui/state/view.h"

/* Only the cells that `within` touches are drawn. */
void draw_states(const View *view, Rect line, uint32_t thread, Interval within);
Ink ink_of_thread(const View *view, uint32_t thread, Ink otherwise); /* by what it does for the GPU */

#endif
