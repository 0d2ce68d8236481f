/* Jumps along a path: to its steps, to a waker, to the job behind a wait, or to the thread behind a job. */
#ifndef GPUGANTT_UI_NAVIGATE_PATH_JUMPS_H
#define GPUGANTT_UI_NAVIGATE_PATH_JUMPS_H

#include "ui/state/view.h"

/* Each of these says why where it has nowhere to go. The first two start from a frame. */
void walk_frame_path(View *view);
void go_into_step(View *view);
/* These start from a thread, or from a span, a marker or a state of one. */
void list_path_stops(View *view, Items *stops); /* the step to blame, who had its CPU, and then the others */
void go_to_waker(View *view);

/* These start from a job, and are false, saying nothing, where the trace has no such thread. */
bool go_to_owner(View *view);
bool go_to_waiter(View *view);

#endif
