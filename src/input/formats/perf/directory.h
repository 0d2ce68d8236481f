/* `perf record --threads` writes a directory: the header is in "data", and the samples in "data.0" and on. */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_DIRECTORY_H
#define GPUGANTT_INPUT_FORMATS_PERF_DIRECTORY_H

#include <stdbool.h>

bool perf_heads_directory(const char *path);

#endif
