/* Where a window opens. */
#ifndef GPUGANTT_UI_STATE_OPENING_H
#define GPUGANTT_UI_STATE_OPENING_H

#include "view.h"

/* Selects something where single things can be told apart, there is most to see, and no data is lost. What
 * it selects does not depend on the size of the terminal. */
void view_choose_opening(View *view);
void view_open_on_frame(View *view, uint32_t index);
bool view_open_on_late_frame(View *view);    /* the worst of the foremost series; false when none is late */
void view_open_on_frames(View *view);        /* that, or else a training step */
ItemKind opening_kind(const Window *window); /* the first that it has rows of */
/* The part of the window with complete data; all of it where none has. */
Interval complete_part(const Trace *trace);

#endif
