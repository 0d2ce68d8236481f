/* trace.dat: its header, options, formats and pages. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (is_container(data, size))
        exercise(data, size);
    return 0;
}
