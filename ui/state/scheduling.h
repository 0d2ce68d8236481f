/*
 * How much of a window's scheduling is read. A small window has all of it from the start. In a large one it
 * can be half of the events, so only the stretch around the view is read until something needs the whole.
 */
#ifndef GPUGANTT_UI_STATE_SCHEDULING_H
#define GPUGANTT_UI_STATE_SCHEDULING_H

#include "view.h"

bool schedule_is_quick(const Window *window, Interval when); /* to read */
bool view_schedule_around(View *view, Interval when);        /* false when that is not needed, or not quick */
bool view_schedule_all(View *view);                          /* false when it failed, or was stopped */

#endif
