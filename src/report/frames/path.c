/* One frame: what it took, and its path. */
#include "gpugantt/report/reports.h"

/* The text leaves out steps under this share of the frame. */
enum { SHORTEST_SHARE = 100 };
/* It adds them up when together they are over this share. */
enum { SUMMED_SHARE = 8, MOST_SUMS = 6 };

void describe_frame(Text *out, Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    text_format(out, "frame %lu of %s ", (unsigned long)index + 1, series->name);
    if (series->evidence == EVIDENCE_REPORTED)
        describe_reported_frame(out, analysis, frame);
    else if (frame->late)
        text_format(out, "is late, %s after the one before for a target of %s",
                    duration_label(frame->interval).text, duration_label(series->target).text);
    else
        text_format(out, "took %s, and %s", duration_label(interval_length(frame->when)).text,
                    known(frame->interval) ? "is not late" : "the frame before it is not in the trace");
    if (!frame->late)
        return;
    const FrameBlame *blame = &frames->blames.items[frame->blame];
    if (blame->step.kind == STEP_HANDED_OVER && blame->step.thread.in_trace == NONE)
        return;
    text_format(out, ": %s", step_sentence(analysis, &blame->step, blame->time));
    if (blame->usual > blame->time / SHORTEST_SHARE)
        text_format(out, ", against a usual %s", duration_label(blame->usual).text);
}

static const char *state_of(const Trace *trace, const Step *step)
{
    if (step->kind == STEP_THREAD || step->cause == FRAME_STARVED)
        return thread_state_names[step->state];
    if (step->kind == STEP_DISPLAY)
        return "ready";
    if (step->kind == STEP_GPU_FENCE)
        return "in flight";
    if (step->kind == STEP_HANDED_OVER)
        return "unknown";
    if (step->kind == STEP_JOB_RUNS)
        return "executing";
    return trace->jobs.items[step->job].first_slice == NONE ? "in flight" : "queued";
}

static const char *detail_of(Document *document, Analysis *analysis, const PathStep *entry)
{
    const Step *step = &entry->step;
    if (step->paces)
        return "nothing to draw, as usual";
    if (step->kind == STEP_JOB_RUNS || (step->kind == STEP_JOB_WAITS && step->cause != FRAME_STARVED))
        return DOCUMENT_FORMAT(document, "on %s",
                               block_name(document->trace, document->trace->jobs.items[step->job].block));
    if (step->kind == STEP_GPU_FENCE)
        return "until the GPU signals its fence";
    if (step->kind == STEP_HANDED_OVER && step->thread.in_trace != NONE)
        return "after its last span";
    if (step->thread.scheduled == NONE)
        return "";
    Text text = {0};
    StateSlice slice = thread_state_at(analysis->schedule, step->thread.scheduled, step->when.begin);
    if (step->state == THREAD_RUNNABLE) {
        slice.when = interval_overlap(slice.when, step->when);
        text_add(&text, runqueue_phrase(analysis, runqueue_wait(analysis->schedule, &slice, step->when),
                                        interval_length(step->when)));
    } else {
        add_state_detail(&text, analysis, step->thread.scheduled, &slice);
    }
    const char *detail = DOCUMENT_FORMAT(document, "%s", text_string(&text));
    VEC_FREE(text);
    return detail;
}

static const char *who_took(Document *document, Analysis *analysis, const Step *step)
{
    if (step->job != NONE && step->cause != FRAME_STARVED)
        return DOCUMENT_FORMAT(document, "job %lu, %s", (unsigned long)step->job + 1,
                               job_owner(document->trace, &document->trace->jobs.items[step->job]));
    if (step->kind == STEP_GPU_FENCE || step->kind == STEP_DISPLAY)
        return step->kind == STEP_DISPLAY ? "display" : "GPU";
    return actor_name(analysis, step->thread, step->when.begin);
}

static void add_step(Document *document, Analysis *analysis, const Frame *frame, const PathStep *entry)
{
    const Trace *trace = document->trace;
    const Step *step = &entry->step;
    bool is_job = step->job != NONE && step->cause != FRAME_STARVED;
    const char *thread = actor_name(analysis, step->thread, step->when.begin);
    const char *who = who_took(document, analysis, step);
    DOCUMENT_ROW(
        document, ((Target){.job = is_job ? step->job : NONE, .when = step->when}),
        TEXT_CELL(entry->is_blamed ? ">" : ""), DURATION_CELL(step->when.begin - frame->when.begin),
        TEXT_CELL(who), TEXT_CELL(state_of(trace, step)),
        TEXT_CELL(entry->span == NONE ? NULL : analysis_spans(analysis)->rows.items[entry->span].name),
        DURATION_CELL(interval_length(step->when)), DURATION_CELL(entry->usual),
        TEXT_CELL(detail_of(document, analysis, entry)), INSTANT_CELL(step->when.begin),
        INSTANT_CELL(step->when.end), TEXT_CELL(thread), JOB_CELL(step->job),
        TEXT_CELL(frame_cause_names[step->cause]), FLAG_CELL(entry->is_blamed));
}

/* Where many short steps make up much of a frame, their sums say what the list cannot. */
static void add_sums(Document *document, Analysis *analysis, const FramePath *path)
{
    static const Heading headings[] = {
        {NULL, "who"}, {NULL, "tid"}, {NULL, "state"}, {NULL, "for"}, {NULL, "steps"}};
    typedef struct {
        const Step *step;
        Nanos time;
        size_t count;
    } Sum;
    VEC(Sum) sums = {0};
    Map places = {0};
    VEC_EACH(const PathStep, entry, *path) {
        const Step *step = &entry->step;
        uint32_t *place = map_slot(&places, key_of_pair(step->thread.in_trace, step->thread.scheduled),
                                   key_of_pair(step->job, (uint32_t)step->kind << 8 | step->state));
        *place = MIN(*place, (uint32_t)sums.count);
        VEC_COVER(sums, *place);
        Sum *sum = &sums.items[*place];
        *sum = (Sum){step, sum->time + interval_length(step->when), sum->count + 1};
    }
    KeyedVec order = {0};
    for (uint32_t i = 0; i < sums.count; i++)
        VEC_PUSH(order, (Keyed){-sums.items[i].time, i});
    sort_keyed(order.items, order.count);
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "In all", headings, MOST_SUMS);
    for (size_t i = 0; i < sums.count; i++) {
        const Sum *sum = &sums.items[order.items[i].index];
        uint32_t scheduled = sum->step->thread.scheduled;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(who_took(document, analysis, sum->step)),
                     ID_CELL(scheduled == NONE ? UNKNOWN : analysis->trace->threads.items[scheduled].pid),
                     TEXT_CELL(state_of(document->trace, sum->step)), DURATION_CELL(sum->time),
                     COUNT_CELL(sum->count));
    }
    VEC_FREE(order);
    VEC_FREE(sums);
    map_free(&places);
}

/* Takes the path. */
static void add_path(Document *document, Analysis *analysis, const Frame *frame, FramePath path,
                     const char *key, const char *title)
{
    static const Heading headings[] = {
        {NULL, ""},         {NULL, "at"},          {NULL, "who"},   {"state", "state"}, {"span", "in span"},
        {"time_ns", "for"}, {"usual_ns", "usual"}, {"detail", ""},  {"begin_ns", NULL}, {"end_ns", NULL},
        {"thread", NULL},   {"job", NULL},         {"cause", NULL}, {"blamed", NULL}};
    DOCUMENT_SECTION(document, SECTION_TABLE, key, NULL, headings, 0);
    VEC_EACH(const PathStep, entry, path)
        add_step(document, analysis, frame, entry);
    Nanos length = path.count ? VEC_LAST(path).step.when.end - path.items[0].step.when.begin : 0;
    size_t hidden = 0;
    Nanos hidden_time = 0;
    bool has_blamed = false;
    VEC_EACH(const PathStep, entry, path)
        has_blamed |= entry->is_blamed;
    title = has_blamed ? DOCUMENT_FORMAT(document, "%s; > marks the step to blame", title) : title;
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, title, headings, 0);
    VEC_EACH(const PathStep, entry, path) {
        Nanos time = interval_length(entry->step.when);
        if (entry->is_blamed || time >= length / SHORTEST_SHARE) {
            add_step(document, analysis, frame, entry);
        } else {
            hidden++;
            hidden_time += time;
        }
    }
    if (hidden)
        document_say(document, "%s shorter step%s, %s in all, %s left out; 'why --json' has every one.",
                     count_label(hidden).text, plural(hidden), duration_label(hidden_time).text,
                     hidden == 1 ? "is" : "are");
    if (hidden_time > length / SUMMED_SHARE)
        add_sums(document, analysis, &path);
    VEC_FREE(path);
}

void report_frame(Document *document, Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    const FrameBlame *blame = frame->late ? &frames->blames.items[frame->blame] : NULL;
    const FrameReport *report = frame_report(frames, frame);
    Text text = {0};
    describe_frame(&text, analysis, index);
    const char *sentence = DOCUMENT_FORMAT(document, "%s.", text_string(&text));
    VEC_FREE(text);
    document_field(document, "frame", ID_CELL((int64_t)index + 1));
    document_field(document, "series", TEXT_CELL(series->name));
    document_field(document, "sentence", TEXT_CELL(sentence));
    document_field(document, "begin_ns", INSTANT_CELL(frame->when.begin));
    document_field(document, "end_ns", INSTANT_CELL(frame->when.end));
    document_field(document, "interval_ns", DURATION_CELL(frame->interval));
    document_field(document, "target_ns", DURATION_CELL(report ? report->target : series->target));
    document_field(document, "late", FLAG_CELL(frame->late));
    document_field(document, "cause", TEXT_CELL(blame ? frame_cause_names[blame->cause] : NULL));
    document_field(document, "culprit", TEXT_CELL(blame ? blame->culprit : NULL));
    document_field(document, "reported", TEXT_CELL(report ? report->reported->jank : NULL));
    document_say(document, "%s", sentence);
    const char *remark = !blame                          ? NULL
                         : blame->cause == FRAME_UNKNOWN ? missing_for(analysis, &blame->step)
                                                         : clock_remark(analysis, &blame->step);
    if (remark)
        document_say(document, "%s", remark);
    if (report)
        document_say(document, "%s", reported_remark(analysis, frame));
    if (report && !known(report->reported->when.end))
        return;
    const char *jobs =
        DOCUMENT_FORMAT(document, ", with %s job%s", count_label(frame->jobs).text, plural(frame->jobs));
    document_say(document, "It began at %s and lasted %s%s.",
                 instant_label(frame->when.begin, trace_origin(document->trace)).text,
                 duration_label(interval_length(frame->when)).text, frame->jobs ? jobs : "");
    if (report && frame->floor < frame->when.begin)
        add_path(document, analysis, frame, frame_prelude(analysis, index), "prelude",
                 "From when it was due until it began");
    add_path(document, analysis, frame, frame_path(analysis, index), "path", "Path");
}
