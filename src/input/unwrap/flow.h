/*
 * A byte stream as a source, for threads that read it roughly from front to back. Whichever of them wants
 * bytes that have not come yet draws them, and the latest stay in a ring. No read may start before the ring.
 */
#ifndef GPUGANTT_INPUT_UNWRAP_FLOW_H
#define GPUGANTT_INPUT_UNWRAP_FLOW_H

#include "spool.h"

/* The ring holds this many consecutive chunks of text, with their last lines. */
enum { FLOW_CHUNKS = 12 };

Flow *flow_new(Source input, ByteStreamOpener *open_stream, uint64_t limit); /* takes the input */
Source flow_source(Flow *flow);              /* closing it frees the flow. Its size is OPEN_END. */
uint64_t flow_size(const Flow *flow);        /* OPEN_END until a read has reached it. Never waits. */
void flow_draw_to(Flow *flow, uint64_t end); /* as a read that ends there would */

/* For the rest, no thread may be reading. */

/* Spools its bytes as they pass. Once they have left the ring, only a file can give them again. */
void flow_start_copy(Flow *flow, const CaptureOptions *options);
bool flow_has_copy(const Flow *flow);

/* After either of these it cannot be read. */
bool flow_finish(Flow *flow, Damage *damage, Error *error); /* with no copy, and once its size is known */
Spool flow_spool_to_file(Flow *flow, const CaptureOptions *options,
                         Error *error); /* all of it, yet to be closed */

#endif
