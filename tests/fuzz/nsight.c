/* Nsight Systems' exports: whatever SQLite makes of the bytes, as rows. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (str_starts_with((StrView){(const char *)data, size}, "SQLite format 3"))
        exercise(data, size);
    return 0;
}
