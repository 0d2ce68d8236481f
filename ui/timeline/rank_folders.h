/* Where a trace has several ranks, each one's steps, streams and threads share a folder. */
#ifndef GPUGANTT_UI_TIMELINE_RANK_FOLDERS_H
#define GPUGANTT_UI_TIMELINE_RANK_FOLDERS_H

#include "band.h"

/* The ranks' folders are added last, in order. Returns the first of them; past all folders where there is
 * none. */
uint32_t gather_ranks(View *view, Bands *bands);

#endif
