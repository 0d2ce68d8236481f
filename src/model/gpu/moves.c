/* No event ties a move to its job. The thread that logs the one queues the other on a copy engine, at once.
 */
#include "gpugantt/model/trace.h"

/* Kernels differ in which comes first. */
#define LONGEST_GAP (200 * MICROSECOND)

bool job_moves_memory(const Trace *trace, uint32_t job)
{
    const Job *entry = &trace->jobs.items[job];
    if (trace->memory_moves.count == 0 || !known(entry->enqueue) || entry->block == NONE ||
        trace->blocks.items[entry->block].engine != ENGINE_COPY)
        return false;
    for (size_t i = VEC_COUNT_BELOW(trace->memory_moves, entry->enqueue - LONGEST_GAP);
         i < trace->memory_moves.count && trace->memory_moves.items[i].key <= entry->enqueue + LONGEST_GAP;
         i++)
        if (trace->memory_moves.items[i].index == entry->thread)
            return true;
    return false;
}
