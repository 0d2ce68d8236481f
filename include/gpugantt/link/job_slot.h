/*
 * A hardware slot that holds one running job and one waiting. A start means only that a job entered it:
 *
 *   start A   start B   stop   stop
 *   A ==================|
 *             B - - - - |======|
 *
 * A third start means that a stop was lost.
 *
 * Stops name no job, so one job from before the capture shifts every pairing after it. How many the slot held
 * is known once it has been both empty and full, and its events are held back until then.
 */
#ifndef GPUGANTT_LINK_JOB_SLOT_H
#define GPUGANTT_LINK_JOB_SLOT_H

#include "gpugantt/link/linker.h"

enum { SLOT_DEPTH = 2 };

typedef struct {
    Nanos time;
    uint32_t job; /* that starts; NONE for a stop */
    EventPlace place;
} SlotEvent;

typedef struct {
    uint32_t jobs[SLOT_DEPTH]; /* NONE for one whose start is not in the trace */
    unsigned depth;
    bool depth_known;
    VEC(SlotEvent) held;
    int balance, lowest, highest; /* of starts over stops, among the held events */
    bool after_loss;
    Nanos loss_time;
} JobSlot;

typedef VEC(JobSlot) JobSlots; /* by block; a driver's whole state */

uint32_t job_slot_start(Linker *linker, JobSlots *slots, uint32_t block, uint32_t thread); /* the new job */
void job_slot_stop(Linker *linker, JobSlots *slots, uint32_t block);

/* For the driver's table. */
void job_slots_on_loss(Linker *linker, void *state);
void job_slots_finish(Linker *linker, void *state);
void job_slots_release(void *state);

#endif
