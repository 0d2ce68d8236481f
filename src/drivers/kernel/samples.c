/* CPU samples, and the stacks of threads that leave their CPUs. */
#include "gpugantt/link/driver.h"

const Driver sample_driver = {.name = "samples"};
