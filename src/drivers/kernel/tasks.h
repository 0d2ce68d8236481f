#ifndef GPUGANTT_DRIVERS_KERNEL_TASKS_H
#define GPUGANTT_DRIVERS_KERNEL_TASKS_H

#include "gpugantt/link/linker.h"

/* sched_process_exec, which the scheduler's driver reads because it needs it too. */
void task_executed(Linker *linker, int32_t old_pid, int32_t pid);

#endif
