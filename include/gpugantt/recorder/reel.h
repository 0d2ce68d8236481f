/*
 * The pages of a recording while it lasts. A trace.dat needs each CPU's size before its data, so they wait in
 * a file with no name, and memory does not grow with them.
 */
#ifndef GPUGANTT_RECORDER_REEL_H
#define GPUGANTT_RECORDER_REEL_H

#include "gpugantt/recorder/tracing.h"

typedef struct Reel Reel;

/* It takes its room where the output will be, if that is a file. Both arguments must outlive it. NULL on
 * failure. */
Reel *reel_new(const TracingFacts *facts, Output *output, Error *error);
bool reel_add(Reel *reel, size_t reader, const Bytes *pages, Error *error);
/*
 * Appends the trace.dat to the output, once. `lost` has a count for each reader; `task_names` is
 * saved_cmdlines. Of those and of `tasks`, it keeps what the events name. The caller finishes the output.
 */
bool reel_save(Reel *reel, const uint64_t *lost, Span task_names, const TaskTable *tasks, uint64_t *events,
               Error *error);
void reel_free(Reel *reel);

#endif
