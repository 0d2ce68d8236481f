/* Jumps among late frames, and along a frame's path. Each says why where it has nowhere to go. */
#ifndef GPUGANTT_UI_NAVIGATE_FRAME_JUMPS_H
#define GPUGANTT_UI_NAVIGATE_FRAME_JUMPS_H

#include "ui/state/view.h"

void go_to_late_frame(View *view, bool forwards);
/* These start from a frame. */

#endif
