/* Buffers that move between the GPU's memory and the system's. */
#include "gpugantt/link/driver.h"

/* amdgpu logs a buffer that is freed as a move to placement -1. */
static void on_move(Linker *linker, void *state, const Record *record)
{
    (void)state;
    uint32_t thread = record_u32(record, 0) == UINT32_MAX ? NONE : link_thread(linker);
    if (thread != NONE)
        VEC_PUSH(linker->trace->memory_moves, (Keyed){record->time, thread});
}

static const EventSpec events[] = {
    {"amdgpu_bo_move|amdgpu_ttm_bo_move",
     "amdgpu",
     ROLE_BACKGROUND,
     on_move,
     {{.name = "new_placement", .spellings = "to=%u", .optional = true}}},
    {"xe_bo_move", "xe", ROLE_BACKGROUND, on_move, {{0}}},
};

const Driver move_driver = {.name = "moves", DRIVER_EVENTS(events)};
