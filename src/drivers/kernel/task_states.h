/* Perfetto's generic kernel events give each thread's changes of state, and no switches. */
#ifndef GPUGANTT_DRIVERS_KERNEL_TASK_STATES_H
#define GPUGANTT_DRIVERS_KERNEL_TASK_STATES_H

#include "gpugantt/input/record.h"

enum { TASK_CPU, TASK_COMM, TASK_STATE, TASK_IS_IDLE };

/* One of the scheduler driver's handlers, whose state is a ScheduleBuilder. */
void on_task_state(Linker *linker, void *unused, const Record *record);

#endif
