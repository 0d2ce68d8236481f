/* What Mali drivers emit for gator. `event_id` packs a type (bits 24-27), a slot or channel (16-23) and a
 * reason. */
#include "gpugantt/link/driver.h"
#include "gpugantt/link/job_slot.h"

enum { EVENT, TGID, PID, ATOM };
enum { DATA_0 = 1, DATA_1 };
enum { TYPE_SINGLE, TYPE_START, TYPE_STOP };
enum { CHANNEL_VERTEX = 1, CHANNEL_FIRST_FRAGMENT = 5, CHANNEL_LAST_FRAGMENT = 12, CHANNEL_GPU = 21 };
enum { REASON_FREQUENCY = 1 };

static unsigned type_of(const Record *record)
{
    return record_u32(record, EVENT) >> 24 & 0xf;
}

static unsigned channel_of(const Record *record)
{
    return record_u32(record, EVENT) >> 16 & 0xff;
}

static uint32_t owner_of(Linker *linker, int32_t tgid, int32_t pid)
{
    return pid || tgid ? link_thread_of(linker, pid ? pid : tgid) : NONE;
}

/* Midgard and later. A soft stop ends the job too: what is left of it starts again as another. */
static void on_slot_event(Linker *linker, void *state, const Record *record)
{
    static const char *const slots[] = {"fragment", "vertex", "compute"};
    unsigned slot = channel_of(record);
    uint32_t block = slot < COUNT_OF(slots) ? link_block(linker, slot, "%s", slots[slot])
                                            : link_block(linker, slot, "slot %u", slot);
    if (type_of(record) != TYPE_START) {
        job_slot_stop(linker, state, block);
        return;
    }
    uint32_t owner = owner_of(linker, record_i32(record, TGID), record_i32(record, PID));
    uint32_t job = job_slot_start(linker, state, block, owner);
    if (record_has(record, ATOM))
        link_set_id(linker, job, record_u32(record, ATOM));
}

/* Mali-400 and 450. Text does not print the data words, so there jobs have no owner. */
static void on_timeline_event(Linker *linker, void *state, const Record *record)
{
    unsigned type = type_of(record);
    unsigned channel = channel_of(record);
    if (type == TYPE_SINGLE && channel == CHANNEL_GPU &&
        (record_u32(record, EVENT) & 0xffff) == REASON_FREQUENCY && record_has(record, DATA_0))
        link_counter(linker, intern_format(linker->trace->strings, "GPU freq"), "MHz", record->time,
                     record_u32(record, DATA_0));
    bool fragment = channel >= CHANNEL_FIRST_FRAGMENT && channel <= CHANNEL_LAST_FRAGMENT;
    if ((channel != CHANNEL_VERTEX && !fragment) || (type != TYPE_START && type != TYPE_STOP))
        return;
    uint32_t block = link_block(linker, key_of_pair(1, channel), "%s %u", fragment ? "fragment" : "vertex",
                                fragment ? channel - CHANNEL_FIRST_FRAGMENT : 0);
    if (type == TYPE_START)
        job_slot_start(linker, state, block,
                       owner_of(linker, record_i32(record, DATA_0), record_i32(record, DATA_1)));
    else
        job_slot_stop(linker, state, block);
}

static const EventSpec events[] = {
    {"mali_job_slots_event",
     "mali",
     ROLE_JOB,
     on_slot_event,
     {
         [EVENT] = {.name = "event_id", .spellings = "event=%u"},
         [TGID] = {.name = "tgid"},
         [PID] = {.name = "pid"},
         [ATOM] = {.name = "job_id", .optional = true},
     }},
    {"mali_timeline_event",
     "mali",
     ROLE_JOB,
     on_timeline_event,
     {
         [EVENT] = {.name = "event_id", .spellings = "event=%u"},
         [DATA_0] = {.name = "d0", .optional = true},
         [DATA_1] = {.name = "d1", .optional = true},
     }},
};

const Driver mali_driver = {
    .name = "mali",
    DRIVER_EVENTS(events),
    .needs = {{"mali_job_slots_event|mali_timeline_event", "when jobs ran (except with CSF firmware)"}},
    .clues = "mali_",
    .state_size = sizeof(JobSlots),
    .on_loss = job_slots_on_loss,
    .finish = job_slots_finish,
    .release = job_slots_release,
};
