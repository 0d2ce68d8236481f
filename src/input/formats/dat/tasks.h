/*
 * OPTION_TASKS, a task table with no threads' names. Each row is:
 *
 *   u32 tid | u32 tgid | s64 begin | s64 end | program\0 | cgroup\0     in nanoseconds, on the events' clock
 */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_TASKS_H
#define GPUGANTT_INPUT_FORMATS_DAT_TASKS_H

#include "input/core/task_table.h"

void dat_write_tasks(const TaskTable *table, bool big_endian, Text *out);
bool dat_read_tasks(Reader *option, StringPool *pool, TaskTable *table); /* adds nothing if it is damaged */

#endif
