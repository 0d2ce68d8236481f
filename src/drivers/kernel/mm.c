/* Reclaim and compaction, in the thread that has to do them. */
#include "logged.h"

static void note(Linker *linker, const Record *record, const char *what)
{
    LoggedAt at = logged_at(record);
    schedule_memory_stall(&linker->states, &at, what);
}

static void on_reclaim(Linker *linker, void *state, const Record *record)
{
    (void)state;
    note(linker, record, "direct reclaim");
}

static void on_cgroup_reclaim(Linker *linker, void *state, const Record *record)
{
    (void)state;
    note(linker, record, "reclaim at its cgroup's memory limit");
}

static void on_compaction(Linker *linker, void *state, const Record *record)
{
    (void)state;
    note(linker, record, "compaction");
}

static void on_end(Linker *linker, void *state, const Record *record)
{
    (void)state;
    note(linker, record, NULL);
}

static const EventSpec events[] = {
    {"mm_vmscan_direct_reclaim_begin|mm_vmscan_node_reclaim_begin",
     "vmscan",
     ROLE_ON_DEMAND,
     on_reclaim,
     {{0}}},
    {"mm_vmscan_memcg_reclaim_begin", "vmscan", ROLE_ON_DEMAND, on_cgroup_reclaim, {{0}}},
    {"mm_vmscan_direct_reclaim_end|mm_vmscan_node_reclaim_end|mm_vmscan_memcg_reclaim_end",
     "vmscan",
     ROLE_ON_DEMAND,
     on_end,
     {{0}}},
    {"mm_compaction_begin", "compaction", ROLE_ON_DEMAND, on_compaction, {{0}}},
    {"mm_compaction_end", "compaction", ROLE_ON_DEMAND, on_end, {{0}}},
};

const Driver mm_driver = {.name = "mm", DRIVER_EVENTS(events)};
