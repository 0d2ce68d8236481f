/* The timeline pane: the axis, the lanes, the selection's own row and the overview. */
#ifndef GPUGANTT_UI_TIMELINE_TIMELINE_H
#define GPUGANTT_UI_TIMELINE_TIMELINE_H

#include "choosing.h"
#include "ui/panes/pane.h"

extern const PaneType timeline_pane;

Nanos timeline_time_at(const Timeline *timeline, const View *view, int column);

#endif
