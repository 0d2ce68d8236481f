/*
 * The pages of a recording while it lasts. A trace.dat needs each CPU's size before its data, so they wait in
 * a file with no name, and memory does not grow with them.
 */
#ifndef GPUGANTT_RECORDER_PAGE_SPOOL_H
#define GPUGANTT_RECORDER_PAGE_SPOOL_H

#include "gpugantt/recorder/tracing.h"

typedef struct PageSpool PageSpool;

/* It takes its room where the output will be, if that is a file. Both arguments must outlive it. NULL on
 * failure. */
PageSpool *page_spool_new(const TracingFacts *facts, Output *output, Error *error);
bool page_spool_add(PageSpool *spool, size_t reader, const Bytes *pages, Error *error);
/*
 * Appends the trace.dat to the output, once. `lost` has a count for each reader; `task_names` is
 * saved_cmdlines. Of those and of `tasks`, it keeps what the events name. The caller finishes the output.
 */
bool page_spool_save(PageSpool *spool, const uint64_t *lost, StrView task_names, const TaskTable *tasks,
                     uint64_t *events, Error *error);
void page_spool_free(PageSpool *spool);

#endif
