/* Jumps along the CPU side: to a waker, a rival, the job behind a wait, or the thread behind a job. */
#ifndef GPUGANTT_UI_NAVIGATE_THREAD_JUMPS_H
#define GPUGANTT_UI_NAVIGATE_THREAD_JUMPS_H

#include "ui/state/view.h"

/* Each says why where it has nowhere to go. These two start from any selection but a job. */
void go_to_waker(View *view);
void go_to_hindrance(View *view); /* a span's longest wait; then what that one waited for */

/* These start from a job, and are false, saying nothing, where the trace has no such thread. */
bool go_to_owner(View *view);
bool go_to_waiter(View *view);

#endif
