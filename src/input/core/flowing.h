/*
 * A capture whose only file is text that is parsed as it is unpacked or piped in. Its stream has an OPEN_END
 * until it was read once. Anything but that read needs capture_settle() first.
 */
#ifndef GPUGANTT_INPUT_CORE_FLOWING_H
#define GPUGANTT_INPUT_CORE_FLOWING_H

#include "input/unwrap/flow.h"
#include "state.h"

/* Lists a chunk that may be there. False when it is known not to be, or the capture does not flow. */
bool flowing_add_chunk(Capture *capture);

/* After a read of all chunks: gives the stream its end, and settles a flow that has a copy. */
bool flowing_finish(Capture *capture, Error *error);

#endif
