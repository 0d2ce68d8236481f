#include "gpugantt/link/job_slot.h"

#include <assert.h>

/* A driver refills a slot within this of a stop, when it has work. */
#define PROMPT_REFILL (200 * MICROSECOND)

/*
 * Starts and stops that only alternate fit a slot that is never full, and one that is never empty. But work
 * that comes this often by chance, and not as a refill, would at some time have let the second run dry.
 */
enum { CONVINCING_PAUSES = 16 };

static void end_running_job(Linker *linker, JobSlot *slot, uint32_t block, const SlotEvent *event,
                            JobFlag doubt)
{
    assert(slot->depth > 0);
    if (slot->jobs[0] == NONE) {
        trace_add_unseen(linker->trace, block,
                         (Interval){slot->after_loss ? slot->loss_time : ALL_TIME.begin, event->time});
    } else {
        Job *running = link_job(linker, slot->jobs[0]);
        running->flags |= (uint16_t)doubt;
        link_touch_at(linker, slot->jobs[0], event->place);
        link_ran(linker, slot->jobs[0], (Interval){running->begin, event->time});
    }
    slot->jobs[0] = slot->jobs[1];
    if (--slot->depth == 0 || slot->jobs[0] == NONE)
        return;
    link_job(linker, slot->jobs[0])->begin = event->time;
    link_job(linker, slot->jobs[0])->flags |= (uint16_t)(JOB_INFERRED | doubt);
}

static void apply(Linker *linker, JobSlot *slot, uint32_t block, const SlotEvent *event)
{
    if (event->job == NONE) {
        if (slot->depth)
            end_running_job(linker, slot, block, event, 0);
        return;
    }
    if (slot->depth == SLOT_DEPTH)
        end_running_job(linker, slot, block, event, JOB_GUESSED);
    if (slot->depth == 0)
        link_job(linker, event->job)->begin = event->time;
    slot->jobs[slot->depth++] = event->job;
}

static bool is_surely_never_full(const JobSlot *slot)
{
    size_t pauses = 0;
    for (size_t i = 1; i < slot->held.count; i++)
        pauses += slot->held.items[i].job != NONE &&
                  slot->held.items[i].time - slot->held.items[i - 1].time > PROMPT_REFILL;
    return pauses >= CONVINCING_PAUSES;
}

/* Takes the slot to have held as few jobs as its events allow. */
static void release_held(Linker *linker, JobSlot *slot, uint32_t block)
{
    bool sure = slot->highest - slot->lowest == SLOT_DEPTH || is_surely_never_full(slot);
    slot->depth = (unsigned)-slot->lowest;
    assert(slot->depth <= SLOT_DEPTH);
    slot->jobs[0] = slot->jobs[1] = NONE;
    VEC_EACH(const SlotEvent, event, slot->held) {
        if (event->job != NONE && !sure)
            link_job(linker, event->job)->flags |= JOB_GUESSED;
        apply(linker, slot, block, event);
    }
    VEC_FREE(slot->held);
    slot->depth_known = true;
}

static void take(Linker *linker, JobSlots *slots, uint32_t block, uint32_t job)
{
    VEC_COVER(*slots, block);
    JobSlot *slot = &slots->items[block];
    SlotEvent event = {linker->record->time, job, link_place(linker)};
    if (slot->depth_known) {
        apply(linker, slot, block, &event);
        return;
    }
    VEC_PUSH(slot->held, event);
    slot->balance += job == NONE ? -1 : 1;
    slot->lowest = MIN(slot->lowest, slot->balance);
    slot->highest = MAX(slot->highest, slot->balance);
    if (slot->highest - slot->lowest == SLOT_DEPTH)
        release_held(linker, slot, block);
}

uint32_t job_slot_start(Linker *linker, JobSlots *slots, uint32_t block, uint32_t thread)
{
    uint32_t job = link_new_job(linker, JOB_NO_ENQUEUE);
    Job *entry = link_job(linker, job);
    entry->block = block;
    entry->thread = thread;
    if (thread != NONE)
        entry->context = link_context(linker, 0, (uint32_t)linker->trace->threads.items[thread].pid);
    link_submitted(linker, job);
    take(linker, slots, block, job);
    return job;
}

void job_slot_stop(Linker *linker, JobSlots *slots, uint32_t block)
{
    take(linker, slots, block, NONE);
}

/* One lost stop would otherwise pair every later stop with the wrong start. */
void job_slots_on_loss(Linker *linker, void *state)
{
    JobSlots *slots = state;
    for (uint32_t block = 0; block < slots->count; block++) {
        JobSlot *slot = &slots->items[block];
        if (!slot->depth_known)
            release_held(linker, slot, block);
        for (unsigned i = 0; i < slot->depth; i++)
            if (slot->jobs[i] != NONE)
                link_job(linker, slot->jobs[i])->flags |= JOB_LOSS;
        *slot = (JobSlot){.after_loss = true, .loss_time = linker->record->time};
    }
}

void job_slots_finish(Linker *linker, void *state)
{
    JobSlots *slots = state;
    for (uint32_t block = 0; block < slots->count; block++) {
        JobSlot *slot = &slots->items[block];
        if (!slot->depth_known)
            release_held(linker, slot, block);
        if (slot->depth && slot->jobs[0] != NONE)
            link_ran(linker, slot->jobs[0], (Interval){link_job(linker, slot->jobs[0])->begin, UNKNOWN});
    }
}

void job_slots_release(void *state)
{
    JobSlots *slots = state;
    VEC_EACH(JobSlot, slot, *slots)
        VEC_FREE(slot->held);
    VEC_FREE(*slots);
}
