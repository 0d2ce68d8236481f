/*
 * A capture whose only file is text that is parsed as it is unpacked or piped in. Its stream has an OPEN_END
 * until it was read once. Anything but that read needs capture_spool_to_file() first.
 */
#ifndef GPUGANTT_INPUT_CORE_STREAMING_H
#define GPUGANTT_INPUT_CORE_STREAMING_H

#include "input/unwrap/flow.h"
#include "state.h"

/* Lists a chunk that may be there. False when it is known not to be, or the capture does not flow. */
bool streaming_add_chunk(Capture *capture);

/* After a read of all chunks: gives the stream its end, and settles a flow that has a copy. */
bool streaming_finish(Capture *capture, Error *error);

#endif
