/* The stretch of time that the timeline shows, cut into cells. Knows nothing of curses. */
#ifndef GPUGANTT_UI_STATE_VIEWPORT_H
#define GPUGANTT_UI_STATE_VIEWPORT_H

#include "gpugantt/base/nanos.h"

typedef struct {
    Interval bounds;   /* which it does not leave, the end included */
    Nanos start, step; /* of the first cell, and of each */
    int cells;
} Viewport;

Interval viewport_cell(const Viewport *viewport, int cell);
Interval viewport_visible(const Viewport *viewport);
int viewport_cell_of(const Viewport *viewport, Nanos time); /* held just outside the visible cells */
Viewport viewport_of_whole(const Viewport *viewport);

void viewport_place(Viewport *viewport, Nanos step, Nanos time, int cell); /* as far as its bounds allow */
void viewport_show(Viewport *viewport, Interval when);                     /* exactly */
void viewport_fit(Viewport *viewport, Interval when);                      /* with a margin */
void viewport_reveal(Viewport *viewport, Interval when); /* pans, and zooms out, no more than it must */
void viewport_resize(Viewport *viewport, int cells);
void viewport_zoom(Viewport *viewport, Nanos focus, bool out);
Nanos viewport_pan(Viewport *viewport, Nanos point, int direction); /* returns where the point goes */

#endif
