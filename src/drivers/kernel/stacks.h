#ifndef GPUGANTT_DRIVERS_KERNEL_STACKS_H
#define GPUGANTT_DRIVERS_KERNEL_STACKS_H

#include "gpugantt/link/driver.h"

/* Gives the sleep that has just begun its reason, where thread states are being read. */
void explain_sleep_by_chain(Linker *linker, const Record *chain);

#endif
