/* What is learned of a chunk, or of a whole buffer, beyond its records. */
#ifndef GPUGANTT_INPUT_CORE_FACTS_H
#define GPUGANTT_INPUT_CORE_FACTS_H

#include "gpugantt/input/capture.h"

#define NO_TIME ((Interval){TIME_LIMIT, -TIME_LIMIT})

typedef struct {
    uint32_t cpu;
    uint32_t open_loss; /* index of a loss that lasts until this CPU's next event, or NONE */
    uint64_t events;
    Nanos first, last, longest_gap;
} CpuRange;

typedef struct {
    uint64_t count, first; /* line numbers count from 1 */
} LineFaults;

/* Only `events` leaves out what was read beside the capture's stretch: losses are bounded by those events. */
typedef struct {
    uint64_t events, lines;
    Interval range; /* from the first event to the last, or NO_TIME */
    VEC(CpuRange) cpus;
    Losses losses; /* an end is UNKNOWN when it lies outside what was read */
    LineFaults unread;
    const char *unknown_variant; /* a declared event that lacks a field */
    const char *damage;          /* the first thing found wrong */
    uint64_t damage_offset, damage_count;
    uint64_t cut_line;
    bool has_header, counts_ticks, has_job_events;
    bool has_log_times;      /* some events have only the kernel log's timestamp */
    bool has_untimed_events; /* and some not even that, so they were not read */
    bool has_totals;         /* the header says how many events were kept and written */
    uint64_t overwritten;
} Facts;

static inline bool range_has_events(Interval span)
{
    return span.begin <= span.end;
}

static inline Interval range_joined(Interval a, Interval b)
{
    return (Interval){MIN(a.begin, b.begin), MAX(a.end, b.end)};
}

/* Keeps the vectors' room. */
static inline void facts_clear(Facts *facts)
{
    *facts = (Facts){.range = NO_TIME,
                     .cpus = {facts->cpus.items, 0, facts->cpus.capacity},
                     .losses = {facts->losses.items, 0, facts->losses.capacity}};
}

static inline void facts_free(Facts *facts)
{
    VEC_FREE(facts->cpus);
    VEC_FREE(facts->losses);
}

#endif
