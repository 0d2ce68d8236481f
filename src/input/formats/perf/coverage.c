/* What a recording leaves out: other CPUs, other tasks, and lost samples. */
#include "perf.h"

#include <inttypes.h>

/* Newer perfs follow tasks on every CPU whatever -C says, so only the tracepoints' own ids count. */
static void count_cpus(PerfIndex *index, const PerfHeader *header)
{
    uint32_t recorded = 0;
    VEC_EACH(const Attribute, attribute, index->attributes.all)
        recorded = attribute->is_tracepoint ? MAX(recorded, attribute->ids) : recorded;
    if (recorded && recorded < header->online_cpus && header->online_cpus <= MAX_CPUS &&
        !index->is_of_tasks) {
        index->recorded_cpus = recorded;
        index->online_cpus = header->online_cpus;
    }
}

/* Lost CPU samples leave the events of the capture's other files whole. */
static void forget_losses(PerfIndex *index)
{
    int64_t lost = 0;
    VEC_EACH(const Loss, loss, index->losses)
        lost = saturating_add(lost, known(loss->events) ? loss->events : 0);
    if (lost)
        PERF_NOTE(index, NOTE_WARNING, "%s: perf lost %s sample%s", index->sources.items[0].name,
                  count_label((uint64_t)lost).text, plural((uint64_t)lost));
    index->losses.count = 0;
}

void perf_note_coverage(PerfIndex *index, const PerfHeader *header)
{
    const char *name = index->sources.items[0].name;
    if (!index->attributes.has_tracepoints)
        forget_losses(index);
    count_cpus(index, header);
    if (index->online_cpus)
        PERF_NOTE(index, NOTE_WARNING,
                  "%s: only %" PRIu32 " of %" PRIu32
                  " CPUs %s recorded, so threads, wake-ups and interrupts on the other CPUs are missing; use "
                  "perf record -a, without -C",
                  name, index->recorded_cpus, index->online_cpus, index->recorded_cpus == 1 ? "was" : "were");
    if (index->is_of_tasks && index->attributes.has_tracepoints)
        PERF_NOTE(index, NOTE_WARNING,
                  "%s: only some tasks were recorded, so kernel threads and interrupts are missing; use perf "
                  "record -a",
                  name);
}
