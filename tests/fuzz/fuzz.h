#ifndef GPUGANTT_TESTS_FUZZ_H
#define GPUGANTT_TESTS_FUZZ_H

#include "gpugantt/session/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Loads the bytes as a file. NULL when they are refused. */
Recording *load_bytes(const uint8_t *data, size_t size);
/* Loads them, checks the model's invariants, and runs every report. */
void exercise(const uint8_t *data, size_t size);
bool is_container(const uint8_t *data, size_t size);

#endif
