/* Shared by the two halves of the ring rule. */
#ifndef GPUGANTT_LINK_RINGS_H
#define GPUGANTT_LINK_RINGS_H

#include "gpugantt/link/linker.h"

/* Gives each device's ring a block of its own, where one name stands for several. */
void split_rings_by_device(Linker *linker);

#endif
