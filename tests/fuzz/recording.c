/* Intel's OA recordings, and nvgpu's profiler dumps. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && (data[0] == 0 || data[0] == 4 || data[0] == 'm'))
        exercise(data, size);
    return 0;
}
