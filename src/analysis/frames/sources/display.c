/* A display's own frames: its page flips, or where nothing else shows frames, its vblanks. */
#include "sources.h"

/* A flip shows what the last job to end before it drew, if one ended since the flip before. */
static void add_flipped_jobs(Search *search, const Lane *lane, DraftFrames *frames)
{
    const Trace *trace = search->trace;
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        size_t before = known(job_duration(job)) && !(job->flags & JOB_LATE_END)
                            ? VEC_COUNT_BELOW(lane->marks, job->end)
                            : 0;
        if (before == 0 || before > frames->count || job_is_non_rendering(trace, job))
            continue;
        Frame *frame = &frames->items[before - 1];
        frame_add_job(search, frame, i);
        if (frame->last_job == i) {
            frame->mark = frame->when.begin = job_start(job);
            frame->thread = thread_of_job(trace, job);
        }
    }
}

/* Returns whether they are a compositor's. */
static bool add_commits(Search *search, const Lane *lane, DraftFrames *frames)
{
    const Commit *commits = search->frames->commits.items;
    uint32_t first = 0;
    while (first < search->frames->commits.count && commits[first].flips != lane)
        first += (uint32_t)commits[first].flips->marks.count;
    bool has_clients = false;
    for (uint32_t i = 0; i < frames->count; i++) {
        FrameFacts *facts = draft_facts(frames, i);
        facts->presented = lane->marks.items[i + 1].begin;
        const Commit *commit = first < search->frames->commits.count ? &commits[first + i + 1] : NULL;
        if (!commit || commit->thread == NONE)
            continue;
        facts->commit = first + i + 1;
        facts->handed_over = frames->items[i].mark = commit->time;
        frames->items[i].thread = commit->thread;
        has_clients |= client_of(search, owner_of_thread(search->trace, commit->thread))->has_clients;
    }
    return has_clients;
}

static void add_display(Search *search, const Lane *lane, Evidence evidence)
{
    Int64Vec marks = {0};
    VEC_EACH(const Mark, mark, lane->marks)
        VEC_PUSH(marks, mark->begin);
    DraftFrames frames = open_frames(search, &marks, NONE);
    frames.count--;
    for (size_t i = 0; i < frames.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        bool is_unlogged = evidence == EVIDENCE_VBLANKS && periods_between(mark, mark + 1) > 1;
        frames.handoffs[i] = mark[1].begin;
        frames.items[i].when.end = is_unlogged ? UNKNOWN : mark[1].begin;
    }
    FrameSeries series = {.name = lane->name,
                          .source = lane->name,
                          .comm = "",
                          .tgid = NO_PID,
                          .owner = NO_OWNER,
                          .evidence = evidence,
                          .thread = NONE,
                          .render_thread = NONE};
    if (evidence == EVIDENCE_FLIPS) {
        add_flipped_jobs(search, lane, &frames);
        series.is_compositor = add_commits(search, lane, &frames);
    }
    add_series(search, series, &marks, frames);
    VEC_FREE(marks);
}

void add_flips(Search *search)
{
    VEC_EACH(const Lane, lane, search->trace->lanes)
        if (lane->kind == LANE_FLIP && lane->marks.count > 2)
            add_display(search, lane, EVIDENCE_FLIPS);
}

void add_vblanks(Search *search)
{
    if (search->drafts.count == 0 && search->displays.count &&
        search->displays.items[0].lane->kind == LANE_VBLANK)
        add_display(search, search->displays.items[0].lane, EVIDENCE_VBLANKS);
}
