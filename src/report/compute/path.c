/* A path through threads and streams. It has thousands of steps, so the text gives their sums and its phases.
 */
#include "gpugantt/report/reports.h"

#include <inttypes.h>

/* The text leaves out what is under these shares of the whole. */
enum { SHORTEST_PHASE = 33, SHORTEST_TOTAL = 200 };
enum { MOST_NAMES = 10, MOST_SLOW = 10 };

static bool is_job(const Step *step)
{
    return step->who.job != NONE;
}

static const char *place_of(const Trace *trace, const Step *step)
{
    if (is_job(step))
        return block_name(trace, trace->jobs.items[step->who.job].block);
    /* A process's threads often share its name. */
    return step->who.thread == NONE
               ? NULL
               : intern_format(trace->strings, "%s (%" PRId32 ")", thread_label(trace, step->who.thread),
                               trace->threads.items[step->who.thread].pid);
}

static bool is_same_place(const Trace *trace, const Step *a, const Step *b)
{
    if (is_job(a) != is_job(b))
        return false;
    return is_job(a) ? trace->jobs.items[a->who.job].block == trace->jobs.items[b->who.job].block
                     : a->who.thread == b->who.thread;
}

/* "70% compute, 20% on the host", with the names that have most of it. */
static const char *phase_phrase(Document *document, const Breakdown *spent, size_t jobs)
{
    enum { LEAST_PERCENT = 10 };
    const Trace *trace = document->trace;
    Nanos host = time_of_limit(spent, LIMIT_HOST);
    if (jobs == 0 && host)
        return host_phrase(trace, spent);
    Text text = {0};
    if (jobs)
        text_format(&text, "%s job%s", count_label(jobs).text, plural(jobs));
    for (Activity activity = 0; activity <= ACTIVITY_DATA; activity++) {
        Nanos time = activity == ACTIVITY_DATA ? host - spent->of[ACTIVITY_LATENCY] : spent->of[activity];
        if (time <= scale(spent->time, LEAST_PERCENT, 100))
            continue;
        text_separate(&text, "; ");
        if (activity <= ACTIVITY_COPY)
            text_add(&text, kernels_phrase(trace, spent, activity, 2));
        else
            text_format(&text, "%s %s", percent_label(time, spent->time).text,
                        activity == ACTIVITY_DATA ? "on the host" : activity_names[activity]);
    }
    const char *phrase = DOCUMENT_FORMAT(document, "%s", text_string(&text));
    VEC_FREE(text);
    return phrase;
}

/* The steps are the latest first. */
static void add_phase(Document *document, const Step *steps, size_t count, Nanos origin)
{
    const Trace *trace = document->trace;
    Breakdown spent = {0};
    break_down_steps(&spent, trace, steps, count);
    breakdown_sort(&spent);
    size_t jobs = 0;
    bool is_one_place = true;
    for (size_t i = 0; i < count; i++) {
        jobs += is_job(&steps[i]) && (i == 0 || steps[i].who.job != steps[i - 1].who.job);
        is_one_place &= is_same_place(trace, steps, &steps[i]);
    }
    Interval when = {steps[count - 1].when.begin, steps->when.end};
    DOCUMENT_ROW(document, ((Target){jobs == 1 ? steps->who.job : NONE, when}),
                 DURATION_CELL(when.begin - origin),
                 TEXT_CELL(is_one_place ? place_of(trace, steps) : "several"), DURATION_CELL(spent.time),
                 TEXT_CELL(phase_phrase(document, &spent, jobs)));
    breakdown_free(&spent);
}

/* A phase is one thread's or one stream's, or a run of such that are each too short to list. */
static void add_phases(Document *document, const Path *path, Interval whole)
{
    static const Heading headings[] = {{NULL, "at"}, {NULL, "where"}, {NULL, "for"}, {NULL, ""}};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Critical path", headings, 0);
    const Step *steps = path->items;
    size_t unlisted = path->count;
    for (size_t end = path->count, first; end > 0; end = first) {
        for (first = end - 1; first > 0 && is_same_place(document->trace, &steps[first - 1], &steps[first]);)
            first--;
        bool is_long =
            steps[first].when.end - steps[end - 1].when.begin >= interval_length(whole) / SHORTEST_PHASE;
        size_t last_short = is_long ? end : first;
        if (!is_long && first > 0)
            continue;
        if (last_short < unlisted && steps[last_short].when.end - steps[unlisted - 1].when.begin >=
                                         interval_length(whole) / SHORTEST_TOTAL)
            add_phase(document, steps + last_short, unlisted - last_short, whole.begin);
        if (is_long)
            add_phase(document, steps + first, end - first, whole.begin);
        unlisted = first;
    }
}

static void add_steps(Document *document, const Path *path, const char *key)
{
    static const Heading headings[] = {{"begin_ns", NULL}, {"end_ns", NULL},  {"time_ns", NULL},
                                       {"state", NULL},    {"where", NULL},   {"job", NULL},
                                       {"type", NULL},     {"inferred", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_TABLE, key, NULL, headings, 0);
    for (size_t i = path->count; i-- > 0;) {
        const Step *step = &path->items[i];
        DOCUMENT_ROW(document, NO_TARGET, INSTANT_CELL(step->when.begin), INSTANT_CELL(step->when.end),
                     DURATION_CELL(interval_length(step->when)), TEXT_CELL(step_state(step)),
                     TEXT_CELL(place_of(trace, step)), JOB_CELL(step->who.job),
                     TEXT_CELL(is_job(step) ? type_name(trace, trace->jobs.items[step->who.job].type) : NULL),
                     FLAG_CELL(step->is_inferred));
    }
}

static void add_totals(Document *document, const Breakdown *spent, const Baseline *usual)
{
    static const Heading headings[] = {
        {"activity", ""}, {"time_ns", "for"}, {"percent", "share"}, {"usual_ns", "median"}};
    static const Heading name_headings[] = {{"name", "kernel or span"},
                                            {"activity", "kind"},
                                            {"time_ns", "for"},
                                            {"percent", "share"},
                                            {"usual_ns", "median"}};
    Keyed order[ACTIVITY_COUNT];
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        order[activity] = (Keyed){-spent->of[activity], activity};
    sort_keyed(order, ACTIVITY_COUNT);
    DOCUMENT_SECTION(document, SECTION_TABLE, "by_activity", "The path, by activity", headings, 0);
    for (size_t i = 0; i < ACTIVITY_COUNT && order[i].key; i++)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(activity_names[order[i].index]),
                     DURATION_CELL(-order[i].key), SHARE_CELL(-order[i].key, spent->time),
                     DURATION_CELL(baseline_usual(usual, key_of_activity((Activity)order[i].index, NULL))));
    DOCUMENT_SECTION(document, SECTION_TABLE, "by_name", "Top kernels and spans on the path, by self time",
                     name_headings, 0);
    size_t shown = 0;
    VEC_EACH(const BreakdownItem, item, spent->items)
        if (item->activity != ACTIVITY_COUNT && item->time >= spent->time / SHORTEST_TOTAL &&
            shown++ < MOST_NAMES)
            DOCUMENT_ROW(document, JOB_TARGET(item->job), TEXT_CELL(item->name),
                         TEXT_CELL(activity_names[item->activity]), DURATION_CELL(item->time),
                         SHARE_CELL(item->time, spent->time),
                         DURATION_CELL(baseline_usual(usual, key_of_activity(item->activity, item->name))));
}

static Nanos growth_of(const Baseline *usual, Activity activity, const char *name, Nanos time)
{
    return time - baseline_usual(usual, key_of_activity(activity, name));
}

static void say_what_grew(Document *document, const Breakdown *spent, const Baseline *usual)
{
    Activity most = 0;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (growth_of(usual, activity, NULL, spent->of[activity]) >
            growth_of(usual, most, NULL, spent->of[most]))
            most = activity;
    Nanos growth = growth_of(usual, most, NULL, spent->of[most]);
    if (growth < LEAST_GROWTH)
        return;
    const BreakdownItem *named = NULL;
    Nanos least = scale(growth, MAIN_PART_PERCENT, 100);
    VEC_EACH(const BreakdownItem, item, spent->items)
        if (item->activity == (most == ACTIVITY_UNTRACED ? ACTIVITY_COUNT : most) &&
            growth_of(usual, item->activity, item->name, item->time) >= least) {
            named = item;
            least = growth_of(usual, item->activity, item->name, item->time) + 1;
        }
    document_field(document, "grew", TEXT_CELL(activity_names[most]));
    document_field(document, "detail", TEXT_CELL(named ? named->name : NULL));
    const char *where =
        !named
            ? ""
            : DOCUMENT_FORMAT(
                  document, ", with %s in %s (median %s)", duration_label(named->time).text,
                  name_in_prose(document->trace, named->name),
                  duration_label(baseline_usual(usual, key_of_activity(named->activity, named->name))).text);
    document_say(document, "The largest increase is in %s: %s (median %s)%s.", activity_names[most],
                 duration_label(spent->of[most]).text, duration_label(spent->of[most] - growth).text, where);
}

static void say_what_is_on_it(Document *document, const Path *path, const Breakdown *spent, Nanos begin)
{
    const Trace *trace = document->trace;
    Nanos earlier = 0;
    size_t inferred = 0;
    VEC_EACH(const Step, step, *path) {
        earlier += is_job(step) && trace->jobs.items[step->who.job].enqueue < begin
                       ? interval_length(step->when)
                       : 0;
        inferred += step->is_inferred;
    }
    Nanos host = time_of_limit(spent, LIMIT_HOST);
    Nanos unknown = time_of_limit(spent, LIMIT_UNKNOWN);
    Text text = {0};
    text_format(&text, "Its critical path is %s on the GPU and %s on the host",
                percent_label(spent->time - host - unknown, spent->time).text,
                percent_label(host, spent->time).text);
    if (unknown >= MAX(spent->time / SHORTEST_PHASE, 1))
        text_format(&text, "; %s is unexplained waiting", percent_label(unknown, spent->time).text);
    text_add_char(&text, '.');
    if (earlier >= MAX(spent->time / SHORTEST_PHASE, 1))
        text_format(&text, " %s of it goes to jobs that were launched before it began.",
                    duration_label(earlier).text);
    if (inferred)
        text_format(&text, " %s hand-off%s inferred from when a job ended.", count_label(inferred).text,
                    inferred == 1 ? " is" : "s are");
    document_say(document, "%s", text_string(&text));
    VEC_FREE(text);
}

void report_launch_path(Document *document, Path path, const Baseline *usual, bool is_slow, const char *key)
{
    if (path.count) {
        Interval whole = {VEC_LAST(path).when.begin, path.items[0].when.end};
        Breakdown spent = {0};
        break_down_steps(&spent, document->trace, path.items, path.count);
        breakdown_sort(&spent);
        if (is_slow && usual->peers)
            say_what_grew(document, &spent, usual);
        else if (is_slow)
            document_say(document, "There are too few normal steps for a baseline.");
        say_what_is_on_it(document, &path, &spent, whole.begin);
        add_totals(document, &spent, usual);
        add_phases(document, &path, whole);
        breakdown_free(&spent);
    }
    add_steps(document, &path, key);
    VEC_FREE(path);
}

void report_step_path(Document *document, Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *step = &frames->frames.items[index];
    Baseline usual = usual_step(document->trace, frames, frame_series(frames, step));
    report_launch_path(document, path_of_step(document->trace, step), &usual, step->is_slow, "path");
    baseline_free(&usual);
}

/* The slowest of the slow ones; with none, the first series' median. NONE where none is chosen. */
static uint32_t step_to_explain(const Selection *jobs)
{
    Selection chosen = frames_of_jobs(jobs);
    const Frames *frames = jobs->analysis->frames;
    KeyedVec slow = {0};
    KeyedVec first = {0};
    VEC_EACH(const FrameSeries, series, frames->series) {
        IndexVec own = series->is_steps ? frames_of_series(&chosen, series) : (IndexVec){0};
        bool is_first = first.count == 0;
        VEC_EACH(const uint32_t, index, own) {
            const Frame *step = &frames->frames.items[*index];
            if (step->is_slow)
                VEC_PUSH(slow, (Keyed){-interval_length(step->when), *index});
            if (is_first)
                VEC_PUSH(first, (Keyed){step_length(step), *index});
        }
    }
    sort_keyed(slow.items, slow.count);
    sort_keyed(first.items, first.count);
    uint32_t step = slow.count    ? slow.items[0].index
                    : first.count ? first.items[(first.count - 1) / 2].index
                                  : NONE;
    VEC_FREE(slow);
    VEC_FREE(first);
    selection_free(&chosen);
    return step;
}

static void add_whole_path(Document *document, const Selection *jobs)
{
    const Job *all = document->trace->jobs.items;
    uint32_t last = NONE;
    Nanos begin = TIME_LIMIT;
    VEC_EACH(const uint32_t, job, jobs->jobs)
        if (is_stream_job(document->trace, *job) && job_has_exec(&all[*job])) {
            last = last == NONE || all[*job].end > all[last].end ? *job : last;
            begin = MIN(begin, all[*job].begin);
        }
    if (last == NONE)
        return;
    Interval when = interval_overlap((Interval){begin, all[last].end}, jobs->range);
    document_say(document,
                 "No steps were found, so this covers the %s from the first job to the last. --marker REGEX "
                 "chooses a span as the step.",
                 duration_label(interval_length(when)).text);
    report_launch_path(document, launch_path(document->trace, JOB_ACTOR(last), when), &(Baseline){0}, false,
                       "path");
}

void report_why_compute(Document *document, const Selection *jobs)
{
    static const Heading headings[] = {
        {"text", ""}, {"jobs", NULL}, {"worst_job", NULL}, {"root_type", NULL}, {"excess_ns", NULL}};
    const Trace *trace = document->trace;
    report_verdicts_of_series(document, jobs);
    SlowKernelList list = find_slow_kernels(jobs);
    DOCUMENT_SECTION(document, SECTION_PROSE, "outliers", "Slow kernels and copies", headings, MOST_SLOW);
    VEC_EACH(const SlowKernels, slow, list)
        DOCUMENT_ROW(document, JOB_TARGET(slow->worst),
                     TEXT_CELL(slow_kernels_sentence(jobs->analysis, slow)), COUNT_CELL(slow->jobs),
                     JOB_CELL(slow->worst), TEXT_CELL(type_name(trace, trace->jobs.items[slow->worst].type)),
                     DURATION_CELL(slow->excess));
    VEC_FREE(list);
    uint32_t step = step_to_explain(jobs);
    if (step == NONE)
        add_whole_path(document, jobs);
    else
        report_frame(document, jobs->analysis, step);
}
