/* What the containers do with a file's table of tasks. */
#ifndef GPUGANTT_INPUT_CORE_TASK_TABLE_H
#define GPUGANTT_INPUT_CORE_TASK_TABLE_H

#include "gpugantt/input/capture.h"
#include "gpugantt/input/task_rows.h"

/* For a container's `describe`. What the events themselves say of a thread's process comes first. */
void task_table_describe(const TaskTable *table, Capture *capture, Trace *trace);
/*
 * The rows that a stretch needs: those of the `named` threads, keyed by (tid, 0), and the names of their
 * processes. They have no time from outside the stretch. The caller frees the vector.
 */
TaskTable task_table_select(const TaskTable *table, const Map *named, Interval stretch);
bool is_task_field(StrView name); /* an event's field of this name holds a thread's or a process's id */

#endif
