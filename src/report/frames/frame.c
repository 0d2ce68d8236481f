/* One frame: what it took, and its path. */
#include "gpugantt/report/reports.h"

#include <inttypes.h>

static void describe_step(Text *out, const FrameSeries *series, const Frame *step)
{
    Nanos duration = interval_length(step->when);
    text_format(out, step->is_open ? "is unfinished after %s when the trace ends" : "took %s",
                duration_label(duration).text);
    if (is_slower(step_length(step), duration) || is_slower(duration, step_length(step)))
        text_format(out, ", and ended %s after the previous step", duration_label(step->interval).text);
    if (step->is_slow)
        text_format(out, ", and is slow (median %s)", duration_label(series->period).text);
}

void describe_frame(Text *out, Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    Label target = duration_label(target_of(frames, frame));
    Label length = duration_label(interval_length(frame->when));
    text_format(out, "%s %lu of %s ", frame_noun(series), (unsigned long)index + 1, series->name);
    if (series->evidence == EVIDENCE_REPORTED)
        describe_reported_frame(out, analysis, frame);
    else if (series->is_steps)
        describe_step(out, series, frame);
    else if (frame->is_open)
        text_format(out, "is unfinished after %s when the trace ends (budget %s)", length.text, target.text);
    else if (frame->late && known(frame->interval))
        text_format(out, "is late, with a frame time of %s (budget %s)", duration_label(frame->interval).text,
                    target.text);
    else if (frame->late)
        text_format(out, "is late, and took %s (budget %s)", length.text, target.text);
    else if (is_discarded(frames, frame))
        text_format(out, "took %s, and was discarded for a newer one", length.text);
    else if (frame->is_slow && !series->is_iterative)
        text_format(out, "took %s, which is slow, but the queue absorbed it and no frame was repeated",
                    length.text);
    else if (series->is_iterative)
        text_format(out, "took %s%s", length.text, frame->is_slow ? ", and is slow" : "");
    else if (frame->may_be_late && known(frame->interval))
        text_format(out, "has a frame time of %s, which may be a pause or a stall",
                    duration_label(frame->interval).text);
    else
        text_format(out, "took %s, and %s", length.text,
                    known(frame->interval) ? "is not late" : "the previous frame is not in the trace");
    if (frame_facts(frames, frame)->waited_for != NONE)
        text_format(
            out, "; it waited for frame %lu of %s", (unsigned long)frame_facts(frames, frame)->waited_for + 1,
            frame_series(frames, &frames->frames.items[frame_facts(frames, frame)->waited_for])->name);
    const Blame *blame = frame_blame(frames, frame);
    if (blame && blame->own.time && blame->own.step.type != &unreported_wait)
        text_format(out, ": %s", blame_sentence(analysis->trace, blame));
}

static const char *frame_named(Document *document, const Frames *frames, uint32_t index)
{
    return DOCUMENT_FORMAT(document, "frame %lu of %s", (unsigned long)index + 1,
                           frame_series(frames, &frames->frames.items[index])->name);
}

static void add_presentation(Document *document, const Frames *frames, const Frame *frame)
{
    const FrameFacts *facts = frame_facts(frames, frame);
    bool has_compositor = facts->partner != NONE && !frame_series(frames, frame)->is_compositor;
    document_field(document, "shown_by", ID_CELL(has_compositor ? (int64_t)facts->partner + 1 : UNKNOWN));
    if (!known(facts->presented) ||
        (facts->presented <= frame->when.end && !known(facts->input) && !has_compositor))
        return;
    document_say(document, "It was presented %s after it began%s%s%s.",
                 duration_label(facts->presented - frame->when.begin).text,
                 known(facts->input) ? DOCUMENT_FORMAT(document, " and %s after its first input",
                                                       duration_label(facts->presented - facts->input).text)
                                     : "",
                 has_compositor ? ", by " : "",
                 has_compositor ? frame_named(document, frames, facts->partner) : "");
}

/* From a compositor's frame, the path goes on to the application. */
static void add_shown_frame(Document *document, Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    Text text = {0};
    describe_frame(&text, analysis, index);
    document_field(document, "shows", ID_CELL((int64_t)index + 1));
    document_say(document, "Of the frames that it shows, %s.", text_string(&text));
    Explanation explanation = explain_frame(analysis, index);
    report_steps(document, analysis, &explanation, frame->when, "shown_path",
                 DOCUMENT_FORMAT(document, "Path of %s", frame_named(document, frames, index)));
    explanation_free(&explanation);
    VEC_FREE(text);
}

void report_frame(Document *document, Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    const Blame *blame = frame_blame(frames, frame);
    const FrameFacts *report = frame_facts(frames, frame)->reported ? frame_facts(frames, frame) : NULL;
    Text text = {0};
    describe_frame(&text, analysis, index);
    const char *sentence = DOCUMENT_FORMAT(document, "%s.", text_string(&text));
    VEC_FREE(text);
    document_field(document, "frame", ID_CELL((int64_t)index + 1));
    int64_t number = frame_number(document->trace, frames, frame);
    document_field(document, "number", ID_CELL(number));
    document_field(document, "series", TEXT_CELL(series->name));
    document_field(document, "sentence", TEXT_CELL(sentence));
    document_field(document, "begin_ns", INSTANT_CELL(frame->when.begin));
    document_field(document, "end_ns", INSTANT_CELL(frame->is_open ? UNKNOWN : frame->when.end));
    document_field(document, "presented_ns", INSTANT_CELL(frame_facts(frames, frame)->presented));
    document_field(document, "interval_ns", DURATION_CELL(frame->is_open ? UNKNOWN : frame->interval));
    document_field(document, "target_ns",
                   DURATION_CELL(series->is_steps ? UNKNOWN : target_of(frames, frame)));
    document_field(document, "late", FLAG_CELL(frame->late));
    report_blame_fields(document, blame);
    document_field(document, "reported", TEXT_CELL(frame_report(frames, frame)));
    document_say(document, "%s", sentence);
    if (blame && blame->own.time && !known(blame->own.usual) && blame->own.step.type != &unreported_wait)
        document_say(document, "%s, so this names only its largest part.",
                     series->good_frames ? "Nothing took much longer than in good frames"
                                         : "There are too few good frames for a baseline");
    const char *remark = blame ? blame_remark(document->trace, blame) : NULL;
    if (remark)
        document_say(document, "%s", remark);
    if (report)
        document_say(document, "%s", reported_remark(analysis, frame));
    if (report && !known(report->reported->when.end))
        return;
    const char *jobs =
        DOCUMENT_FORMAT(document, ", with %s job%s", count_label(frame->jobs).text, plural(frame->jobs));
    document_say(document, "It%s began at %s and lasted %s%s%s.",
                 known(number) ? DOCUMENT_FORMAT(document, " is the application's %s #%" PRId64 ". It",
                                                 frame_noun(series), number)
                               : "",
                 instant_label(frame->when.begin, trace_origin(document->trace)).text,
                 frame->is_open ? "at least " : "", duration_label(interval_length(frame->when)).text,
                 frame->jobs ? jobs : "");
    if (series->is_steps) {
        report_step_path(document, analysis, index);
        return;
    }
    add_presentation(document, frames, frame);
    Explanation explanation = explain_frame(analysis, index);
    report_totals(document, analysis, &explanation);
    if (report && frame->floor < frame->when.begin)
        report_steps(document, analysis, &explanation, (Interval){frame->floor, frame->when.begin}, "prelude",
                     "Path from its expected start to its actual start");
    report_steps(document, analysis, &explanation,
                 (Interval){frame->when.begin, MAX(frame->when.end, explained_time(&explanation).end)},
                 "path", "Path");
    explanation_free(&explanation);
    if (series->is_compositor && frame_facts(frames, frame)->partner != NONE)
        add_shown_frame(document, analysis, frame_facts(frames, frame)->partner);
}
