/* Which process each thread is in, from beside the events: a recorder's notes, or the output of ps. */
#ifndef GPUGANTT_INPUT_TASK_ROWS_H
#define GPUGANTT_INPUT_TASK_ROWS_H

#include "gpugantt/base/memory.h"
#include "gpugantt/base/nanos.h"

/* Its strings are interned, or NULL. */
typedef struct {
    int32_t tid, tgid;
    Interval when;       /* it holds for the id; an exit, an exec or the id's next holder ends that */
    bool is_undated;     /* `when` is ALL_TIME, for want of anything better */
    const char *comm;    /* the thread's name */
    const char *program; /* of a main thread: its process's name in full, and never an argument */
    const char *cgroup;  /* of a main thread: its path in cgroup2 */
} TaskRow;

typedef VEC(TaskRow) TaskTable;

#endif
