/* The CPUs' frequencies and idle states. */
#include "gpugantt/link/driver.h"

enum { STATE, CPU };

static void add_level(Linker *linker, const Record *record, IntervalKind kind, int64_t value)
{
    if (record_u64(record, CPU) < MAX_CPUS && !record->maybe_cut)
        schedule_add_interval(&linker->states, kind, record_u32(record, CPU), record->time, value);
}

static void on_frequency(Linker *linker, void *state, const Record *record)
{
    (void)state;
    add_level(linker, record, CPU_FREQUENCY, record_u32(record, STATE));
}

/* The state is -1 on waking. */
static void on_idle(Linker *linker, void *state, const Record *record)
{
    (void)state;
    add_level(linker, record, CPU_IDLE_STATE, MAX((int64_t)record_i32(record, STATE) + 1, 0));
}

#define FIELDS [STATE] = {.name = "state"}, [CPU] = {.name = "cpu_id"}

static const EventSpec events[] = {
    {"cpu_frequency", "power", ROLE_ON_DEMAND, on_frequency, {FIELDS}},
    {"cpu_idle", "power", ROLE_ON_DEMAND, on_idle, {FIELDS}},
};

const Driver cpu_power_driver = {.name = "cpu_power", DRIVER_EVENTS(events)};
