/*
 * host1x, which feeds Tegra's engines. A channel runs its jobs in order, and each job raises a syncpoint from
 * a base to a threshold. The interrupt at that threshold reads the syncpoint, which is logged:
 *
 *   submit: syncpt_id=12    submitted: syncpt_base=7, syncpt_max=10    load_min: id=12, val=10
 *
 * NVIDIA's own kernels report the same work with job_submit, and measure it. Those jobs are kept instead.
 */
#include "gpugantt/link/driver.h"
#include "ioctls.h"

enum { SUBMIT_SYNCPOINT };
enum { CHANNEL, BASE, THRESHOLD };
enum { COUNT = BASE };
enum { READ_SYNCPOINT, READ_VALUE };

/* An engine's timestamps are logged within this long of the interrupt. */
#define CLEAN_UP_DELAY (10 * MILLISECOND)

typedef struct {
    IndexVec jobs;       /* in order; their ids are their thresholds */
    size_t ended;        /* how many of them */
    uint32_t first_base; /* of its first job in the trace, or since a loss */
    uint32_t losses;     /* 1 + the count of them at that job */
    bool in_step;        /* it has passed first_base, so no job that the trace lacks is left on it */
    uint32_t value;
    Nanos read_at;
} Syncpoint;

typedef struct {
    KeyedVec jobs;   /* in order: place in syncpoints -> job */
    size_t passed;   /* how many of them are before the last that was reported complete */
    uint32_t losses; /* 1 + the count of them at its last job */
    bool is_reported_elsewhere;
} Channel;

typedef struct {
    Ioctls ioctls; /* their detail is the syncpoint */
    VEC(Syncpoint) syncpoints;
    Map syncpoint_of_id;
    VEC(Channel) channels; /* by block */
    Map block_of_name;
    Map first_jobs;  /* each channel's first in the trace or since a loss -> the count of losses by then */
    Int64Vec losses; /* their times */
    bool saw_reading, saw_stray;
    Nanos last_stray; /* when a job that the trace lacks may have ended, on any channel */
} Host1x;

static bool has_reached(uint32_t value, uint32_t threshold)
{
    return (int32_t)(value - threshold) >= 0;
}

/* trace.dat has only the name's address, and some kernels' text has "(address:name)[UNSAFE-MEMORY]". */
static const char *channel_name(StringPool *strings, const char *logged)
{
    enum { ADDRESS_DIGITS = 8 };
    const char *colon = strchr(logged, ':');
    if (logged[0] == '(' && colon)
        return intern_format(strings, "%.*s", (int)strcspn(colon + 1, ")"), colon + 1);
    size_t length = strlen(logged);
    if (length >= ADDRESS_DIGITS && strspn(logged, "0123456789abcdefx") == length)
        return intern_format(strings, "channel %s", logged + length - ADDRESS_DIGITS);
    return logged;
}

static uint32_t block_of(Linker *linker, Host1x *host, const Record *record)
{
    const char *logged = record_name(record, CHANNEL);
    uint32_t *block = map_slot(&host->block_of_name, key_of_address(logged), 0);
    if (*block == NONE)
        *block = trace_block(linker->trace, channel_name(linker->trace->strings, logged));
    VEC_COVER(host->channels, *block);
    return *block;
}

static Syncpoint *syncpoint_of(Host1x *host, uint32_t id)
{
    uint32_t *index = map_slot(&host->syncpoint_of_id, id, 0);
    if (*index == NONE) {
        *index = (uint32_t)host->syncpoints.count;
        VEC_PUSH(host->syncpoints, (Syncpoint){.read_at = UNKNOWN});
    }
    return &host->syncpoints.items[*index];
}

/* Nothing says how much of a channel's first job was a wait for work that the trace lacks. */
static void end_oldest(Linker *linker, Host1x *host, Syncpoint *syncpoint, Nanos time, JobFlag flags)
{
    uint32_t index = syncpoint->jobs.items[syncpoint->ended++];
    Job *job = link_job(linker, index);
    job->flags |= (uint16_t)flags;
    uint32_t losses = map_take(&host->first_jobs, index, 0);
    Nanos since = losses == NONE || losses == 0 ? ALL_TIME.begin : host->losses.items[losses - 1];
    if (losses != NONE && host->saw_stray && host->last_stray >= since) {
        trace_add_unseen(linker->trace, job->block, (Interval){since, host->last_stray});
        job->flags |= host->last_stray > job->submit ? JOB_GUESSED : 0;
    }
    link_ended(linker, index, time);
}

/* Jobs that one reading ends ran in one stretch, and nothing says where each of them ended. */
static void end_reached(Linker *linker, Host1x *host, Syncpoint *syncpoint, uint32_t value, Nanos time)
{
    size_t end = syncpoint->ended;
    while (end < syncpoint->jobs.count &&
           has_reached(value, (uint32_t)link_id(linker, syncpoint->jobs.items[end])))
        end++;
    JobFlag flags = end - syncpoint->ended > 1 ? JOB_GUESSED : 0;
    while (syncpoint->ended < end)
        end_oldest(linker, host, syncpoint, time, flags);
}

static void on_submit(Linker *linker, void *state, const Record *record)
{
    ioctl_begins(linker, &((Host1x *)state)->ioctls, record_u32(record, SUBMIT_SYNCPOINT));
}

static void on_submitted(Linker *linker, void *state, const Record *record)
{
    Host1x *host = state;
    Ioctl *ioctl = ioctl_in_progress(linker, &host->ioctls);
    if (!ioctl)
        return;
    uint32_t threshold = record_u32(record, THRESHOLD);
    uint32_t block = block_of(linker, host, record);
    uint32_t job = link_new_job(linker, JOB_ON_RING);
    link_job(linker, job)->block = block;
    link_job(linker, job)->context = context_of_thread(linker, ioctl->thread, ioctl->detail);
    ioctl_enqueues(linker, ioctl, job);
    link_set_id(linker, job, threshold);
    link_submitted(linker, job);
    link_add_fence(linker, FENCE_SYNCPOINT, ioctl->detail,
                   (FenceUse){.value = threshold, .role = FENCE_SIGNALS, .job = job, .producer = NONE});

    Syncpoint *syncpoint = syncpoint_of(host, (uint32_t)ioctl->detail);
    Channel *channel = &host->channels.items[block];
    uint32_t losses = (uint32_t)host->losses.count;
    if (syncpoint->losses <= losses) {
        syncpoint->first_base = record_u32(record, BASE);
        syncpoint->in_step = false;
    }
    if (channel->losses <= losses)
        map_put(&host->first_jobs, job, 0, losses);
    syncpoint->losses = channel->losses = losses + 1;
    VEC_PUSH(syncpoint->jobs, job);
    VEC_PUSH(channel->jobs, (Keyed){syncpoint - host->syncpoints.items, job});
    /* It is logged after the hand-over, so a short job can end before its line. */
    if (syncpoint->read_at >= ioctl->time)
        end_reached(linker, host, syncpoint, syncpoint->value, syncpoint->read_at);
}

static void note_stray(const Linker *linker, Host1x *host)
{
    host->saw_stray = true;
    host->last_stray = linker->record->time;
}

static void on_reading(Linker *linker, void *state, const Record *record)
{
    Host1x *host = state;
    host->saw_reading = true;
    if (record->maybe_cut)
        return;
    Syncpoint *syncpoint = syncpoint_of(host, record_u32(record, READ_SYNCPOINT));
    uint32_t value = record_u32(record, READ_VALUE);
    bool has_moved = !known(syncpoint->read_at) || value != syncpoint->value;
    syncpoint->value = value;
    syncpoint->read_at = record->time;
    syncpoint->in_step = syncpoint->losses > host->losses.count &&
                         (syncpoint->in_step || !has_reached(syncpoint->first_base, value));
    if (has_moved && !syncpoint->in_step)
        note_stray(linker, host);
    end_reached(linker, host, syncpoint, value, record->time);
}

/* Two syncpoints may stand at one value, but a channel's jobs end in order. */
static Syncpoint *completed_syncpoint(const Linker *linker, Host1x *host, Channel *channel,
                                      uint32_t threshold)
{
    enum { DEEPEST_QUEUE = 512 };
    for (size_t i = channel->passed; i < MIN(channel->jobs.count, channel->passed + DEEPEST_QUEUE); i++) {
        const Job *job = link_job(linker, channel->jobs.items[i].index);
        if (!known(job->end) && job_driver_id(linker->trace, job) == threshold) {
            channel->passed = i;
            return &host->syncpoints.items[channel->jobs.items[i].key];
        }
    }
    return NULL;
}

/* Before Linux 6.4, after the reading: `count` jobs have ended, of which the first has this threshold. */
static void on_complete(Linker *linker, void *state, const Record *record)
{
    Host1x *host = state;
    if (host->saw_reading || record->maybe_cut)
        return;
    uint32_t block = block_of(linker, host, record);
    uint32_t threshold = record_u32(record, THRESHOLD);
    Syncpoint *syncpoint = completed_syncpoint(linker, host, &host->channels.items[block], threshold);
    if (!syncpoint) {
        note_stray(linker, host);
        return;
    }
    size_t last = MIN(syncpoint->ended + record_u32(record, COUNT), syncpoint->jobs.count);
    if (record_u32(record, COUNT) > 1 && last > syncpoint->ended)
        threshold = (uint32_t)link_id(linker, syncpoint->jobs.items[last - 1]);
    end_reached(linker, host, syncpoint, threshold, record->time);
}

/* Not every engine keeps timestamps. Near the trace's end, they may only be yet to come. */
static void lend_end(const Trace *trace, const Job *own, Job *twin)
{
    if (known(twin->end) || !known(own->end) || own->flags & JOB_GUESSED)
        return;
    twin->end = own->end;
    twin->flags |= own->end + CLEAN_UP_DELAY > trace->range.end ? JOB_LATENCY | JOB_GUESSED : JOB_LATENCY;
}

/* Tegra DRM logs its job_submit in the same ioctl, before the thread can submit again. */
static void find_twins(Linker *linker, Host1x *host, uint8_t source)
{
    Trace *trace = linker->trace;
    Map last_of_thread = {0};
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        Job *job = link_job(linker, i);
        if (job->source == source) {
            map_put(&last_of_thread, job->thread, 0, i);
        } else if (known(job->enqueue) && strcmp(trace->sources.items[job->source], "tegra") == 0) {
            uint32_t own = map_take(&last_of_thread, job->thread, 0);
            if (own == NONE)
                continue;
            host->channels.items[link_job(linker, own)->block].is_reported_elsewhere = true;
            lend_end(trace, link_job(linker, own), job);
        }
    }
    map_free(&last_of_thread);
}

/* NVDLA and PVA can be fed through a channel too. Their jobs then signal its syncpoint. */
static void find_shared_syncpoints(Linker *linker, Host1x *host, uint8_t source)
{
    const Trace *trace = linker->trace;
    VEC_EACH(const Fence, fence, trace->fences) {
        const FenceTimeline *timeline = &trace->timelines.items[fence->timeline];
        if (timeline->kind != FENCE_SYNCPOINT || fence->role != FENCE_SIGNALS ||
            link_job(linker, fence->job)->source == source)
            continue;
        const IndexVec *jobs = &syncpoint_of(host, (uint32_t)timeline->id)->jobs;
        if (jobs->count)
            host->channels.items[link_job(linker, jobs->items[0])->block].is_reported_elsewhere = true;
    }
}

static void finish(Linker *linker, void *state)
{
    Host1x *host = state;
    if (host->channels.count == 0)
        return;
    uint8_t source = trace_source(linker->trace, linker->driver->name);
    find_twins(linker, host, source);
    find_shared_syncpoints(linker, host, source);
    VEC_EACH(const Syncpoint, syncpoint, host->syncpoints)
        VEC_EACH(const uint32_t, job, syncpoint->jobs)
            if (host->channels.items[link_job(linker, *job)->block].is_reported_elsewhere)
                trace_discard_job(linker->trace, *job);
}

static void on_loss(Linker *linker, void *state)
{
    Host1x *host = state;
    host->ioctls.count = 0;
    VEC_PUSH(host->losses, linker->record->time);
}

static void release(void *state)
{
    Host1x *host = state;
    VEC_EACH(Syncpoint, syncpoint, host->syncpoints)
        VEC_FREE(syncpoint->jobs);
    VEC_FREE(host->syncpoints);
    VEC_EACH(Channel, channel, host->channels)
        VEC_FREE(channel->jobs);
    VEC_FREE(host->channels);
    VEC_FREE(host->ioctls);
    VEC_FREE(host->losses);
    map_free(&host->first_jobs);
    map_free(&host->syncpoint_of_id);
    map_free(&host->block_of_name);
}

#define CHANNEL_FIELD [CHANNEL] = {.name = "name", .type = FIELD_NAME}

static const EventSpec events[] = {
    {"host1x_channel_submit", "host1x", ROLE_JOB, on_submit, {[SUBMIT_SYNCPOINT] = {.name = "syncpt_id"}}},
    {"host1x_channel_submitted",
     "host1x",
     ROLE_JOB,
     on_submitted,
     {CHANNEL_FIELD, [BASE] = {.name = "syncpt_base"}, [THRESHOLD] = {.name = "syncpt_max"}}},
    /* The GPU and the display use syncpoints too, so alone it is no sign of a channel at work. */
    {"host1x_syncpt_load_min",
     "host1x",
     ROLE_BACKGROUND,
     on_reading,
     {[READ_SYNCPOINT] = {.name = "id"}, [READ_VALUE] = {.name = "val"}}},
    {"host1x_channel_submit_complete",
     "host1x",
     ROLE_BYSTANDER,
     on_complete,
     {CHANNEL_FIELD, [COUNT] = {.name = "count"}, [THRESHOLD] = {.name = "thresh"}}},
};

const Driver host1x_driver = {
    .name = "host1x",
    DRIVER_EVENTS(events),
    .needs = {{"host1x_channel_submit", "each job's enqueue and owner"},
              {"host1x_channel_submitted", "when jobs reached the hardware"},
              {"host1x_syncpt_load_min|host1x_channel_submit_complete", "when jobs ended"}},
    .clues = "host1x_channel_|host1x_cdma_",
    .state_size = sizeof(Host1x),
    .on_loss = on_loss,
    .finish = finish,
    .release = release,
};
