/* Arm gator's gpu_activity_start and _stop: a two-deep slot for each unit and core. */
#include "gpugantt/link/driver.h"
#include "gpugantt/link/job_slot.h"

enum { UNIT, CORE, COMM, PID };

static uint32_t block_of(Linker *linker, const Record *record)
{
    static const char *const units[] = {NULL, "vertex", "fragment", "compute"};
    uint32_t unit = record_u32(record, UNIT);
    int core = record_i32(record, CORE);
    uint64_t key = key_of_pair(unit, (uint32_t)core);
    if (unit < COUNT_OF(units) && units[unit])
        return link_block(linker, key, "%s %d", units[unit], core);
    return link_block(linker, key, "unit %d core %d", (int)record_i32(record, UNIT), core);
}

static void on_start(Linker *linker, void *state, const Record *record)
{
    uint32_t owner = link_named_thread(linker, record_i32(record, PID), record_name(record, COMM));
    job_slot_start(linker, state, block_of(linker, record), owner);
}

static void on_stop(Linker *linker, void *state, const Record *record)
{
    job_slot_stop(linker, state, block_of(linker, record));
}

#define SLOT_FIELDS                                                                                          \
    [UNIT] = {.name = "gpu_unit", .spellings = "unit=%u"}, [CORE] = {.name = "gpu_core",                     \
                                                                     .spellings = "core=%u"}

static const EventSpec events[] = {
    {"gpu_activity_start",
     "gpu|gator",
     ROLE_JOB,
     on_start,
     {
         SLOT_FIELDS,
         [COMM] = {.name = "comm", .type = FIELD_NAME, .spellings = "comm=%c"},
         [PID] = {.name = "pid"},
     }},
    {"gpu_activity_stop", "gpu|gator", ROLE_JOB, on_stop, {SLOT_FIELDS}},
};

const Driver gator_driver = {
    .name = "gator",
    DRIVER_EVENTS(events),
    .needs = {{"gpu_activity_start", "when jobs started"}, {"gpu_activity_stop", "when jobs ended"}},
    .state_size = sizeof(JobSlots),
    .on_loss = job_slots_on_loss,
    .finish = job_slots_finish,
    .release = job_slots_release,
};
