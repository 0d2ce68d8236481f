/* Opening only the start of a large file: see `head_bytes` in CaptureOptions. */
#ifndef GPUGANTT_INPUT_CORE_HEAD_H
#define GPUGANTT_INPUT_CORE_HEAD_H

#include "state.h"

/* Shortens the source where the container would go through all of it. False when it has no useful head. */
bool head_take(Capture *capture, const Container *container, Source *source, bool is_unpacked);

#endif
