#include "chrome_frames.h"

#include <inttypes.h>

enum { NO_UPDATE_DESIRED, PRESENTED_ALL, PRESENTED_PARTIAL, DROPPED };

static const FrameReporter chrome = {"Chrome", "Chrome's PipelineReporter"};

uint32_t chrome_frame_begins(Trace *trace, const AsyncSpan *slice, ChromeVerdict verdict)
{
    if (verdict.state == NO_UPDATE_DESIRED || verdict.state > DROPPED)
        return NONE;
    bool is_missed = verdict.affects_smoothness && verdict.state != PRESENTED_ALL;
    const char *jank = verdict.state == DROPPED ? "Dropped" : "Partially Presented";
    VEC_PUSH(
        trace->drawing.reported,
        (ReportedFrame){.reporter = &chrome,
                        .when = slice->when,
                        .due = UNKNOWN,
                        .deadline = UNKNOWN,
                        .input = UNKNOWN,
                        .presented = UNKNOWN,
                        .layer = intern_format(trace->strings, "layer tree %" PRIu64, verdict.layer_tree),
                        .jank = is_missed ? intern_format(trace->strings, "%s", jank) : NULL,
                        .thread = slice->thread,
                        .first_thread = NONE,
                        .last_thread = NONE,
                        .is_missed = is_missed,
                        .is_discarded = verdict.state == DROPPED});
    return (uint32_t)trace->drawing.reported.count - 1;
}

void chrome_stage_ends(ReportedFrame *frame, const AsyncSpan *stage)
{
    if (interval_length(stage->when) > interval_length(frame->stage_time)) {
        frame->stage = stage->label;
        frame->stage_time = stage->when;
    }
}

/* A main thread that is behind gets a report of its own, for the same refresh as the compositor thread's. */
static bool tells_more(const ReportedFrame *a, const ReportedFrame *b)
{
    if (a->is_missed != b->is_missed)
        return a->is_missed;
    if (a->is_discarded != b->is_discarded)
        return b->is_discarded;
    return known(a->when.end) && a->when.end < b->when.end;
}

static Map find_main_threads(const Trace *trace)
{
    Map threads = {0};
    for (uint32_t i = 0; i < trace->threads.count; i++)
        if (strcmp(thread_comm(trace, i), "CrRendererMain") == 0 ||
            strcmp(thread_comm(trace, i), "CrBrowserMain") == 0)
            map_put(&threads, (uint64_t)owner_of_thread(trace, i), 0, i);
    return threads;
}

static void complete_frame(const Trace *trace, const Map *main_threads, ReportedFrame *frame)
{
    frame->presented = frame->is_discarded ? UNKNOWN : frame->when.end;
    if (!frame->stage || strcmp(frame->stage, "SendBeginMainFrameToCommit") != 0)
        return;
    frame->first_thread = frame->last_thread =
        map_get(main_threads, (uint64_t)owner_of_thread(trace, frame->thread), 0);
    frame->last_span = frame->stage_time;
}

void chrome_frames_finish(Trace *trace)
{
    ReportedFrame *frames = trace->drawing.reported.items;
    Map main_threads = trace->drawing.reported.count ? find_main_threads(trace) : (Map){0};
    Map latest = {0}; /* by layer and process */
    size_t kept = 0;
    for (size_t i = 0; i < trace->drawing.reported.count; i++) {
        ReportedFrame frame = frames[i];
        if (frame.reporter != &chrome) {
            frames[kept++] = frame;
            continue;
        }
        trace->drawing.shows_drawers = true;
        complete_frame(trace, &main_threads, &frame);
        uint32_t *place = map_slot(&latest, key_of_address(frame.layer), frame.thread);
        if (*place == NONE || frames[*place].when.begin != frame.when.begin)
            frames[ *place = (uint32_t)kept++] = frame;
        else if (tells_more(&frame, &frames[*place]))
            frames[*place] = frame;
    }
    trace->drawing.reported.count = kept;
    map_free(&latest);
    map_free(&main_threads);
}
