/* Every frame source, and the order of the series that they find. A new one is a file and a row here. */
#include "sources.h"

#include <inttypes.h>

/* The most trusted first. */
static bool (*const client_sources[])(Search *search, const Client *client) = {
    add_matching,  /* the user's marker */
    add_steps,     /* a profiler's steps, or a range around launches */
    add_reported,  /* the platform's report */
    add_buffers,   /* what it queues for the compositor */
    add_marked,    /* a span or marker that recurs */
    add_committed, /* what page flips show */
    add_submitted  /* the driver's end-of-frame flag, or the rhythm of the jobs */
};

static void (*const display_sources[])(Search *search) = {add_flips, add_vblanks};

Client *client_of(Search *search, Owner owner)
{
    uint32_t *place = map_slot(&search->client_places, (uint64_t)owner, 0);
    *place = MIN(*place, (uint32_t)search->clients.count);
    VEC_COVER(search->clients, *place);
    search->clients.items[*place].owner = owner;
    return &search->clients.items[*place];
}

bool search_has_states(Search *search, Interval range)
{
    const Schedule *schedule = &search->trace->schedule;
    if (!trace_has_switches(search->trace))
        return false;
    if (schedule->is_whole || (schedule->lacked && !coverage_touches(&schedule->unread, range)))
        return true;
    Interval *unread = &search->frames->unread;
    *unread = interval_length(*unread) ? interval_hull(*unread, range) : range;
    if (schedule->lacked)
        *schedule->lacked = true;
    return false;
}

static void find_clients(Search *search)
{
    const Trace *trace = search->trace;
    const Drawing *drawing = &trace->drawing;
    VEC_EACH(const OwnerJobs, entry, trace->owners.list)
        client_of(search, entry->owner)->jobs = entry->jobs;
    for (uint32_t i = 0; i < trace->lanes.count; i++)
        if (trace->lanes.items[i].kind == LANE_MARKER) {
            Client *client = client_of(search, owner_of_thread(trace, trace->lanes.items[i].thread));
            VEC_PUSH(client->lanes, i);
        }
    for (uint32_t i = 0; i < drawing->reported.count; i++) {
        Client *client = client_of(search, owner_of_thread(trace, drawing->reported.items[i].thread));
        VEC_PUSH(client->reported, i);
    }
    for (uint32_t i = 0; i < drawing->buffers.count; i++) {
        Client *client = client_of(search, owner_of_thread(trace, drawing->buffers.items[i].last_thread));
        VEC_PUSH(client->buffers, i);
    }
    for (uint32_t i = 0; i < drawing->gpu_fences.count; i++) {
        Client *client = client_of(search, owner_of_thread(trace, drawing->gpu_fences.items[i].thread));
        VEC_PUSH(client->gpu_fences, (Keyed){drawing->gpu_fences.items[i].when.begin, i});
    }
}

static void client_free(Client *client)
{
    VEC_FREE(client->lanes);
    VEC_FREE(client->reported);
    VEC_FREE(client->buffers);
    VEC_FREE(client->gpu_fences);
    VEC_FREE(client->handovers);
}

static int compare_drafts(const void *a, const void *b)
{
    const Draft *left = a;
    const Draft *right = b;
    int order = COMPARE(left->series.is_slow, right->series.is_slow);
    order = order ? order : COMPARE(right->leads, left->leads);
    order = order ? order : COMPARE(left->series.owner == NO_OWNER, right->series.owner == NO_OWNER);
    order = order ? order : COMPARE(right->weight, left->weight);
    return order ? order : COMPARE(left->series.first, right->series.first);
}

static void make_names_unique(const Trace *trace, Frames *frames)
{
    Map uses = {0};
    VEC_EACH(const FrameSeries, series, frames->series) {
        uint32_t *count = map_slot(&uses, key_of_address(series->name), 0);
        *count = *count == NONE ? 1 : *count + 1;
    }
    VEC_EACH(FrameSeries, series, frames->series)
        if (map_get(&uses, key_of_address(series->name), 0) > 1 && series->thread != NONE)
            series->name = intern_format(trace->strings, "%s (%" PRId32 ")", series->name,
                                         series->tgid == NO_PID ? trace->threads.items[series->thread].pid
                                                                : series->tgid);
    map_free(&uses);
}

void find_series(Analysis *analysis, FrameOptions options, Frames *frames)
{
    const Trace *trace = analysis->trace;
    Search search = {analysis, trace, options, find_displays(trace), .frames = frames};
    VEC_RESERVE(frames->frame_of_job, trace->jobs.count);
    for (size_t i = 0; i < trace->jobs.count; i++)
        VEC_PUSH(frames->frame_of_job, NONE);
    find_clients(&search);
    find_commits(&search);
    find_handovers(&search);
    VEC_EACH(const Client, client, search.clients)
        for (size_t i = 0; i < COUNT_OF(client_sources) && !client_sources[i](&search, client);)
            i++;
    if (options.marker)
        add_matching_events(&search);
    for (size_t i = 0; i < COUNT_OF(display_sources) && !options.marker; i++)
        display_sources[i](&search);

    VEC_SORT(search.drafts, compare_drafts);
    VEC_EACH(const Draft, draft, search.drafts)
        VEC_PUSH(frames->series, draft->series);
    make_names_unique(trace, frames);
    VEC_FREE(search.drafts);
    VEC_FREE(search.dealt);
    displays_free(&search.displays);
    VEC_EACH(Client, client, search.clients)
        client_free(client);
    VEC_FREE(search.clients);
    map_free(&search.client_places);
}
