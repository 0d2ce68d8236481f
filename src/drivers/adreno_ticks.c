#include "adreno_ticks.h"

/* The counter is read a little before its event is logged. */
#define PAIRING_ERROR (200 * MICROSECOND)

enum { TICK_RATE = 19200000 };

/* Some chips report only the low 32 bits. */
static Nanos ticks_between(uint64_t from, uint64_t to)
{
    bool cut = from <= UINT32_MAX || to <= UINT32_MAX;
    return scale(cut ? unwrap(0, to - from, 32) : (int64_t)(to - from), SECOND, TICK_RATE);
}

void adreno_anchor(AdrenoClock *clock, uint32_t job, TickPair pair)
{
    if (pair.ticks == 0)
        return;
    VEC_COVER(clock->pairs, job);
    clock->pairs.items[job] = pair;
}

void adreno_retire(Linker *linker, AdrenoClock *clock, uint32_t job, uint64_t start, uint64_t end,
                   Nanos length)
{
    Nanos retired = linker->record->time;
    Job *entry = link_job(linker, job);
    if (length <= 0 && start)
        length = ticks_between(start, end);
    if (length <= 0 || length > retired - MAX(entry->submit, -TIME_LIMIT) + PAIRING_ERROR) {
        link_ended(linker, job, retired);
        return;
    }
    TickPair pair = job < clock->pairs.count ? clock->pairs.items[job] : (TickPair){0};
    Nanos begin = pair.ticks && start ? time_shifted(pair.time, ticks_between(pair.ticks, start)) : UNKNOWN;
    if (!known(begin) || begin < pair.time - PAIRING_ERROR || begin + length > retired + PAIRING_ERROR) {
        /* Its length is measured, but not its place. The scheduler's end, if any, is the prompter. */
        begin = time_shifted(known(entry->end) ? entry->end : retired, -length);
        entry->flags |= JOB_INFERRED;
    }
    link_touch(linker, job);
    link_ran(linker, job, (Interval){begin, time_shifted(begin, length)});
    if (!clock->noted)
        trace_note(linker->trace, NOTE_CLOCK, "Adreno ticks at %s Hz, anchored at each job's submit",
                   count_label(TICK_RATE).text);
    clock->noted = true;
}
