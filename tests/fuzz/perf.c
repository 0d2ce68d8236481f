/* perf.data: its header, attributes and records, plain and compressed. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    StrView head = {(const char *)data, size};
    if (str_starts_with(head, "PERFILE2") || str_starts_with(head, "2ELIFREP"))
        exercise(data, size);
    return 0;
}
