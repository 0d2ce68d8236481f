/* Writes to a descriptor on a thread of its own, since the kernel takes as long to store bytes as we to
 * unpack them. */
#ifndef GPUGANTT_INPUT_UNWRAP_ASYNC_WRITER_H
#define GPUGANTT_INPUT_UNWRAP_ASYNC_WRITER_H

#include "gpugantt/base/text.h"

typedef struct AsyncWriter AsyncWriter;

AsyncWriter *async_writer_start(int fd); /* NULL when no thread can be had */
/* Takes the bytes, and leaves an empty text in their place. Both return the errno of the first failed write,
 * or 0. */
int async_writer_write(AsyncWriter *writer, Text *bytes);
int async_writer_finish(AsyncWriter *writer);

#endif
