/*
 * Which process each thread was in, and when. /proc tells the first, at the moment that it is asked, and the
 * recording's own births, execs and exits tell for how long that held:
 *
 *   events of id 7      birth        exec          exit        birth
 *   /proc is read            ^            ^                         ^
 *   rows                |---- sh ----|---- game ---|           |---- worker ...
 *
 * All of /proc is read at the start, and then only what an event points to. A thread that is gone before it
 * is looked up has no row; its birth is in the recording. Events come CPU by CPU, so in no set order.
 */
#ifndef GPUGANTT_RECORDER_CENSUS_H
#define GPUGANTT_RECORDER_CENSUS_H

#include "files.h"

#include "input/ftrace/page.h"

typedef struct Census Census;

/* Reads /proc, whose ids must be the kernel's. `own` gives the time. The pool must outlive the census. */
Census *census_new(Instance *own, const EventChoice *choice, StringPool *pool);
void census_free(Census *census);
void census_note_page(Census *census, PageWalk page);
void census_look_up(Census *census); /* what the pages point to; only while the recording runs */
/* Forgets the rows that ended before `from`, and adds the others. */
void census_list(Census *census, Nanos from, TaskTable *table);

#endif
