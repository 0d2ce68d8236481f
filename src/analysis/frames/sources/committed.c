/* The frames of a compositor and of its clients, each of which lasts until the flip that shows it. */
#include "sources.h"

static void add_output(Search *search, const Client *client, Handovers handovers, bool is_one_of_many)
{
    const Trace *trace = search->trace;
    const Commit *commits = search->frames->commits.items;
    const Commit *first = &commits[handovers.items[0].commit];
    bool commits_itself = owner_of_thread(trace, first->thread) == client->owner;
    Int64Vec times = {0};
    VEC_EACH(const Handover, handover, handovers)
        VEC_PUSH(times, handover->time);
    DraftFrames frames = open_frames(search, &times, NONE);
    for (size_t i = 0; i < handovers.count; i++) {
        const Handover *handover = &handovers.items[i];
        FrameFacts *facts = draft_facts(&frames, i);
        facts->commit = handover->commit;
        facts->handed_over = handover->time;
        facts->presented = times.items[i] = frames.items[i].when.end = commits[handover->commit].flip;
        frames.items[i].thread = handover->thread;
        /* A compositor can paint the next frame only once this one is shown. */
        frames.handoffs[i] = commits_itself ? facts->presented : handover->time;
    }
    VEC_EACH(const uint32_t, job, client->jobs) {
        size_t place = VEC_COUNT_BELOW(handovers, job_start(&trace->jobs.items[*job]));
        if (place && place < frames.count && !is_one_of_many)
            frame_add_job(search, &frames.items[place], *job);
    }
    FrameSeries series = series_of_client(trace, client, EVIDENCE_COMMITS, VEC_LAST(handovers).thread);
    series.source =
        commits_itself ? intern_format(trace->strings, "its commits to %s", first->flips->name)
                       : intern_format(trace->strings, "its commits to %s", owner_name(trace, first->thread));
    series.name = is_one_of_many ? intern_format(trace->strings, "%s: %s", series.name, first->flips->name)
                                 : series.name;
    series.is_compositor = client->has_clients;
    add_series(search, series, &times, frames);
    VEC_FREE(times);
}

bool add_committed(Search *search, const Client *client)
{
    const Commit *commits = search->frames->commits.items;
    const Handovers *all = &client->handovers;
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count &&
               commits[all->items[end].commit].flips == commits[all->items[first].commit].flips)
            end++;
        add_output(search, client, (Handovers){all->items + first, end - first, 0}, end - first < all->count);
    }
    return all->count > 0;
}
