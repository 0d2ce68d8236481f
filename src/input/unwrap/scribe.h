/* Writes to a descriptor on a thread of its own, since the kernel takes as long to store bytes as we to
 * unpack them. */
#ifndef GPUGANTT_INPUT_UNWRAP_SCRIBE_H
#define GPUGANTT_INPUT_UNWRAP_SCRIBE_H

#include "gpugantt/base/text.h"

typedef struct Scribe Scribe;

Scribe *scribe_start(int fd); /* NULL when no thread can be had */
/* Takes the bytes, and leaves an empty text in their place. Both return the errno of the first failed write,
 * or 0. */
int scribe_write(Scribe *scribe, Text *bytes);
int scribe_finish(Scribe *scribe);

#endif
