/* Trace Event JSON: its events, and the jobs and spans that are made of them. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && (data[0] == '{' || data[0] == '['))
        exercise(data, size);
    return 0;
}
