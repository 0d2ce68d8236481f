/* A display's own frames: its page flips, or where nothing else shows frames, its vblanks. */
#include "sources.h"

/* A flip shows what the last job to end before it drew, if one ended since the flip before. */
static void add_flipped_jobs(const Trace *trace, const Lane *lane, DraftFrames *frames)
{
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        size_t before = known(job_duration(job)) && !(job->flags & JOB_LATE_END)
                            ? VEC_COUNT_BELOW(lane->marks, job->end)
                            : 0;
        if (before == 0 || before > frames->count || job_is_non_rendering(trace, job))
            continue;
        Frame *frame = &frames->items[before - 1];
        frame_add_job(trace, frame, i);
        if (frame->last_job == i)
            frame->mark = frame->when.begin = job_start(job);
    }
}

static void add_display(Search *search, const Lane *lane, Evidence evidence)
{
    FrameMarks found = {0};
    VEC_EACH(const Mark, mark, lane->marks)
        VEC_PUSH(found.marks, mark->begin);
    DraftFrames frames = open_frames(search, &found);
    frames.count--;
    for (size_t i = 0; i < frames.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        bool is_unlogged = evidence == EVIDENCE_VBLANKS && periods_between(mark, mark + 1) > 1;
        frames.handoffs[i] = mark[1].begin;
        frames.items[i].when.end = is_unlogged ? UNKNOWN : mark[1].begin;
    }
    if (evidence == EVIDENCE_FLIPS)
        add_flipped_jobs(search->trace, lane, &frames);
    add_series(search,
               (FrameSeries){.name = lane->name,
                             .source = lane->name,
                             .comm = "",
                             .tgid = NO_PID,
                             .owner = NO_OWNER,
                             .evidence = evidence,
                             .thread = NONE,
                             .render_thread = NONE},
               &found.marks, frames);
    frame_marks_free(&found);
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
