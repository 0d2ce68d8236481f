/* Why something failed, as one line that names the file, the place and the cause. */
#ifndef GPUGANTT_BASE_ERROR_H
#define GPUGANTT_BASE_ERROR_H

#include "gpugantt/base/memory.h"

typedef struct {
    char message[1024];
    size_t column; /* byte offset of the fault, for errors in an expression */
} Error;

void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the error and is false, for `return FAIL(error, ...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)

#endif
