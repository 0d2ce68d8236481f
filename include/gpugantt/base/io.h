/* Writing to a descriptor, and scratch files. */
#ifndef GPUGANTT_BASE_IO_H
#define GPUGANTT_BASE_IO_H

#include "gpugantt/base/text.h"

/* Goes on after short writes and signals. Returns 0, or the errno that stopped it. */
int write_all(int fd, const void *bytes, size_t length);
/* A file with no name, in the folder `preferred` (which may be NULL), a temporary one, or memory. -1 on
 * failure. */
int open_scratch_file(const char *preferred);
int open_named_scratch_file(Text *path); /* the caller unlinks it */

#endif
