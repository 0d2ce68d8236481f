/*
 * radeon, for AMD's GPUs from before amdgpu. A job is a fence written to a ring. The kernel asks for an
 * interrupt only while someone waits, and otherwise notices a job's end whenever it next looks. So there is
 * latency only, and most ends are upper bounds:
 *
 *   a fence is signalled           its job has ended, just now if it was awaited; so have those before it
 *   radeon_cs counts N fences      all but the ring's last N jobs have ended
 */
#include "gpugantt/link/driver.h"
#include "ioctls.h"

#include <inttypes.h>

enum { RING, SEQNO, DEVICE };
enum { OUTSTANDING = SEQNO };

static const char *const ring_names[] = {"radeon.gfx",  "radeon.cp1", "radeon.cp2",  "radeon.dma",
                                         "radeon.dma1", "radeon.uvd", "radeon.vce1", "radeon.vce2"};

typedef struct {
    const char *timeline; /* dma_fence's name for it */
    IndexVec jobs;        /* in order */
    size_t ended;         /* how many of them */
} Ring;

typedef struct {
    VEC(Ring) rings;
    Map ring_of_timeline; /* (device and ring) -> place in rings */
    Map open;             /* (place in rings, seqno) -> place in its jobs */
    Ioctls ioctls;        /* their detail is (ring, fences outstanding) */
    struct {
        Nanos time;
        int32_t pid;
        uint32_t seqno;
    } last_woken;
} Radeon;

static uint64_t timeline_of(const Record *record)
{
    return (uint64_t)record_u32(record, DEVICE) * COUNT_OF(ring_names) + record_u32(record, RING);
}

static uint32_t seqno_of(const Linker *linker, uint32_t job)
{
    return (uint32_t)link_id(linker, job);
}

static uint32_t take_oldest(const Linker *linker, Radeon *radeon, Ring *ring)
{
    uint32_t job = ring->jobs.items[ring->ended++];
    map_take(&radeon->open, (uint64_t)(ring - radeon->rings.items), seqno_of(linker, job));
    return job;
}

static void end_by(Linker *linker, Radeon *radeon, Ring *ring, size_t count, Nanos time)
{
    while (ring->ended < count) {
        uint32_t job = take_oldest(linker, radeon, ring);
        link_job(linker, job)->flags |= JOB_LATE_END;
        link_ended(linker, job, time);
    }
}

static bool is_prompt(const Linker *linker, const Radeon *radeon, const Signal *signal)
{
    const Record *record = linker->record;
    return record_in_interrupt(record) || record->pid == 0 ||
           (radeon->last_woken.pid == record->pid && radeon->last_woken.seqno == signal->seqno &&
            link_is_back_to_back(linker, radeon->last_woken.time));
}

static void on_signal(Linker *linker, void *state, const Signal *signal)
{
    Radeon *radeon = state;
    for (size_t i = 0; i < radeon->rings.count; i++) {
        Ring *ring = &radeon->rings.items[i];
        uint32_t place = ring->timeline == signal->timeline ? map_get(&radeon->open, i, signal->seqno) : NONE;
        if (place == NONE)
            continue;
        end_by(linker, radeon, ring, place, signal->time);
        uint32_t job = take_oldest(linker, radeon, ring);
        link_job(linker, job)->flags |= is_prompt(linker, radeon, signal) ? 0 : JOB_LATE_END;
        link_ended(linker, job, signal->time);
        link_signalled_by(linker, job, signal);
        return;
    }
}

static void on_ioctl(Linker *linker, void *state, const Record *record)
{
    ioctl_begins(linker, &((Radeon *)state)->ioctls,
                 key_of_pair(record_u32(record, RING), record_u32(record, OUTSTANDING)));
}

/* The ioctl names no device, so its count is only used once its own fence has. */
static void take_count(Linker *linker, Radeon *radeon, Ring *ring, const Ioctl *ioctl)
{
    size_t count = ring->jobs.count;
    while (count > ring->ended && link_job(linker, ring->jobs.items[count - 1])->submit >= ioctl->time)
        count--;
    end_by(linker, radeon, ring, count - MIN(count, (uint32_t)ioctl->detail), ioctl->time);
}

static uint32_t ring_of(Linker *linker, Radeon *radeon, const Record *record)
{
    uint32_t *index = map_slot(&radeon->ring_of_timeline, timeline_of(record), 0);
    if (*index == NONE) {
        *index = (uint32_t)radeon->rings.count;
        const char *name = ring_names[record_u32(record, RING)];
        VEC_PUSH(radeon->rings, (Ring){.timeline = intern_format(linker->trace->strings, "%s", name)});
        link_listen_for_signals(linker, "radeon", on_signal, radeon);
    }
    return *index;
}

static uint32_t block_of(Linker *linker, const Record *record)
{
    const char *name = ring_names[record_u32(record, RING)];
    uint32_t device = record_u32(record, DEVICE);
    return device ? link_block(linker, timeline_of(record), "%s card%" PRIu32, name, device)
                  : link_block(linker, timeline_of(record), "%s", name);
}

/* A fence with no ioctl is the kernel's own work for the thread: moving buffers, or updating page tables. */
static void on_emit(Linker *linker, void *state, const Record *record)
{
    Radeon *radeon = state;
    if (record_u32(record, RING) >= COUNT_OF(ring_names))
        return;
    uint32_t index = ring_of(linker, radeon, record);
    Ring *ring = &radeon->rings.items[index];
    uint32_t job = link_new_job(linker, JOB_LATENCY | JOB_NO_ENQUEUE);
    Job *entry = link_job(linker, job);
    entry->block = block_of(linker, record);
    entry->thread = link_thread(linker);
    entry->context = thread_as_context(linker, entry->thread);
    Ioctl *ioctl = ioctl_in_progress(linker, &radeon->ioctls);
    if (ioctl && ioctl->detail >> 32 == record_u32(record, RING)) {
        ioctl_enqueues(linker, ioctl, job);
        take_count(linker, radeon, ring, ioctl);
    }
    link_set_id(linker, job, record_u32(record, SEQNO));
    link_submitted(linker, job);
    link_add_fence(linker, FENCE_SEQNO, timeline_of(record),
                   (FenceUse){.value = job_driver_id(linker->trace, entry),
                              .role = FENCE_SIGNALS,
                              .job = job,
                              .producer = NONE});
    /* Where seqnos start over, what was open will not be heard of again. */
    if (ring->jobs.count && (int32_t)(seqno_of(linker, job) - seqno_of(linker, VEC_LAST(ring->jobs))) <= 0)
        while (ring->ended < ring->jobs.count)
            take_oldest(linker, radeon, ring);
    map_put(&radeon->open, index, record_u32(record, SEQNO), (uint32_t)ring->jobs.count);
    VEC_PUSH(ring->jobs, job);
}

static void on_wait(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_wait_for(linker, FENCE_SEQNO, timeline_of(record), record_u32(record, SEQNO));
}

/* Only a thread that had to sleep logs it. It then signals the fence at once, unless it gave up. */
static void on_woken(Linker *linker, void *state, const Record *record)
{
    Radeon *radeon = state;
    radeon->last_woken.time = record->time;
    radeon->last_woken.pid = record->pid;
    radeon->last_woken.seqno = record_u32(record, SEQNO);
    link_wait_ends(linker);
}

static void on_loss(Linker *linker, void *state)
{
    (void)linker;
    ((Radeon *)state)->ioctls.count = 0;
}

static void release(void *state)
{
    Radeon *radeon = state;
    VEC_EACH(Ring, ring, radeon->rings)
        VEC_FREE(ring->jobs);
    VEC_FREE(radeon->rings);
    VEC_FREE(radeon->ioctls);
    map_free(&radeon->ring_of_timeline);
    map_free(&radeon->open);
}

#define FENCE_FIELDS [RING] = {.name = "ring"}, [SEQNO] = {.name = "seqno"}, [DEVICE] = {.name = "dev"}

static const EventSpec events[] = {
    {"radeon_cs",
     "radeon",
     ROLE_JOB,
     on_ioctl,
     {[RING] = {.name = "ring"}, [OUTSTANDING] = {.name = "fences"}}},
    {"radeon_fence_emit", "radeon", ROLE_JOB, on_emit, {FENCE_FIELDS}},
    {"radeon_fence_wait_begin", "radeon", ROLE_BACKGROUND, on_wait, {FENCE_FIELDS}},
    {"radeon_fence_wait_end", "radeon", ROLE_BACKGROUND, on_woken, {FENCE_FIELDS}},
};

const Driver radeon_driver = {
    .name = "radeon",
    DRIVER_EVENTS(events),
    .needs = {{"radeon_cs", "each job's enqueue"},
              {"radeon_fence_emit", "when jobs reached the hardware"},
              {"dma_fence_signaled|fence_signaled", "when awaited jobs ended"}},
    .clues = "radeon_",
    .state_size = sizeof(Radeon),
    .on_loss = on_loss,
    .release = release,
};
