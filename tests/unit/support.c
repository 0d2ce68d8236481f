#include "support.h"

#include "gpugantt/base/memory.h"

_Noreturn void out_of_memory(void)
{
    abort();
}

uint64_t roll(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*seed ^ *seed >> 31) % bound;
}
