/* One track of jobs. */
#ifndef GPUGANTT_UI_TIMELINE_JOB_BARS_H
#define GPUGANTT_UI_TIMELINE_JOB_BARS_H

#include "ui/state/view.h"

void draw_track(const View *view, Rect line, const Track *track);

#endif
