/* What limits a run of steps, or a device that has none. */
#include "gpugantt/report/reports.h"

#include <math.h>

enum { MOST_KERNELS = 3, LEAST_PERCENT = 5 };

static void add_main_limit(Text *out, const Trace *trace, const Breakdown *spent, Limit limit,
                           const char *device)
{
    Nanos time = time_of_limit(spent, limit);
    if (limit == LIMIT_UNKNOWN) {
        text_format(out, " Its bottleneck is unknown: no traced job runs on %s for %s of that time, %s.",
                    device, percent_label(time, spent->time).text,
                    spent->of[ACTIVITY_QUEUED] >= spent->of[ACTIVITY_UNKNOWN]
                        ? "though the next has been launched. It may be waiting for an event, or running "
                          "another process's work or work from before the capture"
                        : "and the next one's launch is not in the trace");
        return;
    }
    text_format(out, " It is %s%s: ",
                time >= scale(spent->time, 100 - SPARE_PERCENT, 100) ? ""
                : time >= scale(spent->time, MAIN_PART_PERCENT, 100) ? "mostly "
                                                                     : "partly ",
                limit_names[limit]);
    Activity work = limit == LIMIT_GPU    ? ACTIVITY_COMPUTE
                    : limit == LIMIT_COPY ? ACTIVITY_COPY
                                          : ACTIVITY_COMMUNICATION;
    Label share = percent_label(limit == LIMIT_HOST ? time : spent->of[work], spent->time);
    if (limit == LIMIT_HOST)
        text_format(out, "%s is idle for %s of that time, waiting for launches. That wait is %s.", device,
                    share.text, host_phrase(trace, spent));
    else if (limit == LIMIT_GPU)
        text_format(out, "%s is computing for %s of that time. The top kernels are %s.", device, share.text,
                    kernels_phrase(trace, spent, work, MOST_KERNELS));
    else
        text_format(out, "%s spends %s of that time on exposed %s. The longest, overlapped or not, is %s.",
                    device, share.text, limit == LIMIT_COPY ? "copying" : "communication",
                    kernels_phrase(trace, spent, work, 1));
}

static void add_limits(Text *out, const Trace *trace, const Breakdown *spent, uint32_t device)
{
    static const struct {
        Activity activity;
        const char *words;
    } parts[] = {{ACTIVITY_COMPUTE, "computing"},
                 {ACTIVITY_COMMUNICATION, "exposed communication"},
                 {ACTIVITY_COPY, "exposed copies"},
                 {ACTIVITY_LATENCY, "waiting for launches"},
                 {ACTIVITY_BETWEEN, "brief gaps between queued jobs"},
                 {ACTIVITY_QUEUED, "unexplained waiting with a job queued"},
                 {ACTIVITY_UNKNOWN, "not traced"}};
    if (spent->time == 0)
        return;
    Limit main = main_limit(spent);
    add_main_limit(out, trace, spent, main, trace->compute.devices.items[device].label);
    Nanos host = time_of_limit(spent, LIMIT_HOST);
    size_t named = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Activity activity = parts[i].activity;
        Nanos time = activity == ACTIVITY_LATENCY ? host : spent->of[activity];
        if ((limit_of_activity(activity) != main || activity == ACTIVITY_BETWEEN) &&
            time > scale(spent->time, LEAST_PERCENT, 100))
            text_format(out, "%s %s %s", named++ ? "," : " The rest includes",
                        percent_label(time, spent->time).text, parts[i].words);
    }
    text_add(out, named ? "." : "");
    if (main != LIMIT_HOST && host >= scale(spent->time, SPARE_PERCENT, 100))
        text_format(out, " The wait for launches is %s.", host_phrase(trace, spent));
}

static void add_slow_steps(Text *out, const Frames *frames, const IndexVec *chosen, size_t slow)
{
    uint32_t worst = NONE;
    VEC_EACH(const uint32_t, index, *chosen)
        if (frames->frames.items[*index].is_slow &&
            (worst == NONE ||
             step_length(&frames->frames.items[*index]) > step_length(&frames->frames.items[worst])))
            worst = *index;
    if (worst != NONE)
        text_format(out, " %s step%s slow%s step %lu, at %s.", count_label(slow).text,
                    slow == 1 ? " is" : "s are", slow == 1 ? ":" : ", and the slowest is",
                    (unsigned long)worst + 1, duration_label(step_length(&frames->frames.items[worst])).text);
}

const char *steps_verdict(Analysis *analysis, const SeriesSummary *summary, Interval range)
{
    const Trace *trace = analysis->trace;
    const Frames *frames = analysis_frames(analysis);
    const IndexVec *chosen = &summary->chosen;
    Breakdown spent = breakdown_of_steps(analysis, summary->series, chosen, range, WITH_NAMES);
    uint32_t device = device_of_series(trace, summary->series);
    Nanos median = median_step(frames, chosen);
    Text text = {0};
    text_format(&text, "%s runs %s step%s", summary->series->name, count_label(chosen->count).text,
                plural(chosen->count));
    if (known(median))
        text_format(&text, chosen->count == 1 ? " of %s" : ", with a median step time of %s",
                    duration_label(median).text);
    if (frames->frames.items[chosen->items[0]].when.begin < range.begin ||
        frames->frames.items[VEC_LAST(*chosen)].when.end > range.end)
        text_format(&text, "; %s of that is within the range", duration_label(spent.time).text);
    text_add_char(&text, '.');
    if (device != NONE)
        add_limits(&text, trace, &spent, device);
    else if (spent.time)
        text_format(&text, " It has no GPU work in the trace. Its time is %s.", host_phrase(trace, &spent));
    add_slow_steps(&text, frames, chosen, summary->slow);
    breakdown_free(&spent);
    const char *verdict = intern(trace->strings, text_string(&text), text.count);
    VEC_FREE(text);
    return verdict;
}

void add_device_verdicts(Document *document, const Selection *jobs, const SeriesSummaries *summaries)
{
    const Trace *trace = document->trace;
    Bytes wanted = selected_devices(jobs);
    VEC_EACH(const SeriesSummary, summary, *summaries)
        if (summary->series->is_steps)
            wanted.items[MIN(device_of_series(trace, summary->series), trace->compute.devices.count)] = false;
    Text text = {0};
    for (uint32_t i = 0; i < trace->compute.devices.count; i++) {
        Interval life = wanted.items[i] ? device_life(jobs->analysis, i) : (Interval){0, 0};
        Interval when = interval_overlap(life, jobs->range);
        if (interval_length(when) == 0)
            continue;
        const char *label = trace->compute.devices.items[i].label;
        Breakdown spent = {0};
        break_down_device(&spent, jobs->analysis, i, when, NONE, WITH_NAMES);
        breakdown_sort(&spent);
        text.count = 0;
        text_format(&text, "The work on %s lasts %s%s.", label, duration_label(spent.time).text,
                    interval_length(when) < interval_length(life) ? " within the range"
                                                                  : " from its first job to its last");
        add_limits(&text, trace, &spent, i);
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&text))),
                     TEXT_CELL(label), REAL_CELL(NAN), COUNT_CELL(0), COUNT_CELL(0));
        breakdown_free(&spent);
    }
    VEC_FREE(text);
    VEC_FREE(wanted);
}
