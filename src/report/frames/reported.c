/* What is said of frames that the platform reports, which have deadlines in place of a pace. */
#include "gpugantt/report/reports.h"

enum { MOST_KINDS = 3 };

void describe_reported_frame(Text *out, Analysis *analysis, const Frame *frame)
{
    const Frames *frames = analysis_frames(analysis);
    const FrameFacts *report = frame_facts(frames, frame);
    Label duration = duration_label(interval_length(frame->when));
    Nanos delay = elapsed(report->reported->due, frame->when.begin);
    if (!known(report->reported->when.end)) {
        text_add(out, "has no end in the trace");
    } else if (!frame->late) {
        text_format(out, "took %s, and %s", duration.text,
                    report->reported->is_discarded ? "was never shown" : "is not late");
    } else if (!known(report->deadline)) {
        text_format(out, "took %s, and %s reports it as late", duration.text,
                    report->reported->reporter->name);
        if (report->reported->jank)
            text_format(out, " (%s)", report->reported->jank);
    } else {
        text_format(out, "missed its deadline by %s", duration_label(frame_overrun(frames, frame)).text);
        if (delay > LEAST_DELAY)
            text_format(out, ", after starting %s late", duration_label(delay).text);
    }
}

const char *reported_remark(Analysis *analysis, const Frame *frame)
{
    const FrameFacts *report = frame_facts(analysis_frames(analysis), frame);
    const char *platform = report->reported->reporter->name;
    Text text = {0};
    if (known(report->deadline))
        text_format(&text, "Its budget was %s, with the deadline at %s.", duration_label(report->target).text,
                    instant_label(report->deadline, trace_origin(analysis->trace)).text);
    else if (report->reported->lacks_begin)
        text_format(&text,
                    "%s's prediction for it had expired, so its start is unknown and its duration of %s is a "
                    "placeholder.",
                    platform, duration_label(interval_length(frame->when)).text);
    else if (report->reported->stage && !(frame->late && frame->thread == NONE))
        text_format(&text, "Its longest stage is %s, at %s.", report->reported->stage,
                    duration_label(interval_length(report->reported->stage_time)).text);
    text_separate(&text, " ");
    if (report->reported->jank)
        text_format(&text, "%s reports: %s.", platform, report->reported->jank);
    else
        text_format(&text, "%s reports no jank.", platform);
    const char *remark = intern(analysis->trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return remark;
}

void add_reported_jank(Text *out, const SeriesSummary *summary)
{
    size_t count = 0;
    VEC_EACH(const JankCount, kind, summary->janks)
        count += kind->frames;
    if (count == 0)
        return;
    text_format(out,
                " %s reports jank in %s frame%s: ", summary->series->facts.items[0].reported->reporter->name,
                count_label(count).text, plural(count));
    size_t shown = summary->janks.count > MOST_KINDS + 1 ? MOST_KINDS : summary->janks.count;
    for (size_t i = 0; i < shown; i++) {
        const JankCount *kind = &summary->janks.items[i];
        text_format(out, "%s%s", i ? "; " : "", kind->jank);
        if (summary->janks.count > 1)
            text_format(out, " (%s)", count_label(kind->frames).text);
        count -= kind->frames;
    }
    if (count)
        text_format(out, "; other kinds (%s)", count_label(count).text);
    text_add_char(out, '.');
}
