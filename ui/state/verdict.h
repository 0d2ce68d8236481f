#ifndef GPUGANTT_UI_STATE_VERDICT_H
#define GPUGANTT_UI_STATE_VERDICT_H

#include "view.h"

/* Of the selected frame's series, else of the foremost. NULL, having said why, when it failed or was stopped.
 */
const char *view_verdict(View *view);

#endif
