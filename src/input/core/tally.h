/* Adds up what the batches say about their buffer. */
#ifndef GPUGANTT_INPUT_CORE_TALLY_H
#define GPUGANTT_INPUT_CORE_TALLY_H

#include "state.h"

void tally_batch(Capture *capture, uint32_t chunk, const Batch *batch); /* a stream's must come in order */
void tally_name(Capture *capture, TaskName name);
void tally_worker(Capture *capture, const Worker *worker);
void tally_order(Capture *capture); /* after a read: which streams cannot be bisected */
void tally_forget(Capture *capture);
CpuRange *tally_cpu(Facts *facts, uint32_t cpu);

#endif
