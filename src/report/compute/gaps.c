/* When a whole device stands idle, and what the host does meanwhile. */
#include "gpugantt/report/reports.h"

enum { GAPS_PER_DEVICE = 5, NAMES_PER_DEVICE = 8, MOST_ROWS = 40, SHORTEST_SHARE = 100 };

const char *launcher_phrase(const Trace *trace, uint32_t job, Interval idle)
{
    Breakdown spent = break_down_launcher(trace, job, idle);
    const char *phrase = time_of_limit(&spent, LIMIT_HOST) ? host_phrase(trace, &spent) : NULL;
    breakdown_free(&spent);
    return phrase;
}

static const char *gap_reason(Document *document, const Breakdown *spent, uint32_t index)
{
    const Trace *trace = document->trace;
    const Job *job = &trace->jobs.items[index];
    unsigned long id = (unsigned long)index + 1;
    if (main_limit(spent) == LIMIT_HOST)
        return DOCUMENT_FORMAT(document, "until %s launched job %lu: %s", thread_label(trace, job->thread),
                               id, host_phrase(trace, spent));
    if (spent->of[ACTIVITY_UNKNOWN] > spent->of[ACTIVITY_QUEUED] + spent->of[ACTIVITY_BETWEEN])
        return DOCUMENT_FORMAT(document,
                               known(job->enqueue) ? "unknown: data is missing before job %lu"
                                                   : "unknown: job %lu's launch is not traced",
                               id);
    const Fence *fence = last_awaited_fence(trace, job);
    if (fence && job->begin - fence_release(trace, fence) <= LONGEST_DISPATCH)
        return DOCUMENT_FORMAT(document, "job %lu waited for %s", id, job_label(trace, fence->producer));
    return DOCUMENT_FORMAT(document,
                           spent->of[ACTIVITY_QUEUED] ? "job %lu was queued; what it waited for is not traced"
                                                      : "job %lu was queued, and being dispatched",
                           id);
}

static void add_longest(Document *document, const Selection *jobs, uint32_t device)
{
    DeviceGaps gaps = longest_device_gaps(jobs->analysis, device, jobs->range, GAPS_PER_DEVICE);
    VEC_EACH(const DeviceGap, gap, gaps) {
        Breakdown spent = {0};
        break_down_device(&spent, jobs->analysis, device, gap->when, NONE, WITH_NAMES);
        breakdown_sort(&spent);
        Activity main = ACTIVITY_BETWEEN;
        for (Activity activity = main; activity < ACTIVITY_COUNT; activity++)
            main = spent.of[activity] > spent.of[main] ? activity : main;
        DOCUMENT_ROW(document, ((Target){gap->job, gap->when}),
                     TEXT_CELL(document->trace->compute.devices.items[device].label),
                     INSTANT_CELL(gap->when.begin), INSTANT_CELL(gap->when.end),
                     DURATION_CELL(interval_length(gap->when)), JOB_CELL(gap->job),
                     TEXT_CELL(activity_names[main]), TEXT_CELL(gap_reason(document, &spent, gap->job)));
        breakdown_free(&spent);
    }
    VEC_FREE(gaps);
}

static Nanos idle_time(const Breakdown *spent)
{
    return spent->time - spent->of[ACTIVITY_COMPUTE] - spent->of[ACTIVITY_COMMUNICATION] -
           spent->of[ACTIVITY_COPY];
}

static void add_activities(Document *document, const Breakdown *spent, const char *device)
{
    Keyed order[ACTIVITY_COUNT - ACTIVITY_BETWEEN];
    for (uint32_t i = 0; i < COUNT_OF(order); i++)
        order[i] = (Keyed){-spent->of[ACTIVITY_BETWEEN + i], ACTIVITY_BETWEEN + i};
    sort_keyed(order, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order) && order[i].key; i++)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(device), TEXT_CELL(activity_names[order[i].index]),
                     DURATION_CELL(-order[i].key), SHARE_CELL(-order[i].key, idle_time(spent)));
}

static void add_names(Document *document, const Breakdown *spent, const char *device)
{
    size_t shown = 0;
    VEC_EACH(const BreakdownItem, item, spent->items)
        if (item->activity > ACTIVITY_LATENCY && item->time >= idle_time(spent) / SHORTEST_SHARE &&
            shown++ < NAMES_PER_DEVICE)
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(device), TEXT_CELL(item->name),
                         TEXT_CELL(activity_names[item->activity]), DURATION_CELL(item->time),
                         SHARE_CELL(item->time, idle_time(spent)));
}

void report_device_gaps(Document *document, const Selection *jobs)
{
    static const Heading activity_headings[] = {
        {"device", "device"}, {"activity", "cause"}, {"time_ns", "for"}, {"percent", "share"}};
    static const Heading name_headings[] = {{"device", "device"},
                                            {"name", "span"},
                                            {"activity", "kind"},
                                            {"time_ns", "for"},
                                            {"percent", "share"}};
    static const Heading gap_headings[] = {{"device", "device"},  {"begin_ns", "from"}, {"end_ns", NULL},
                                           {"length_ns", "idle"}, {"job", NULL},        {"activity", NULL},
                                           {"reason", "why"}};
    const Device *devices = document->trace->compute.devices.items;
    size_t count = document->trace->compute.devices.count;
    Bytes selected = selected_devices(jobs);
    Breakdown *breakdowns = allocate(count, sizeof *breakdowns);
    DOCUMENT_SECTION(document, SECTION_TABLE, "device_idle",
                     "Device idle time, between its first and last job", activity_headings, MOST_ROWS);
    for (uint32_t i = 0; i < count; i++) {
        if (selected.items[i])
            break_down_device(&breakdowns[i], jobs->analysis, i,
                              interval_overlap(device_life(jobs->analysis, i), jobs->range), NONE,
                              WITH_NAMES);
        breakdown_sort(&breakdowns[i]);
        add_activities(document, &breakdowns[i], devices[i].label);
    }
    DOCUMENT_SECTION(document, SECTION_TABLE, "idle_spans", "What the launching thread was doing",
                     name_headings, MOST_ROWS);
    for (uint32_t i = 0; i < count; i++) {
        add_names(document, &breakdowns[i], devices[i].label);
        breakdown_free(&breakdowns[i]);
    }
    DOCUMENT_SECTION(document, SECTION_TABLE, "device_gaps", "Longest idle periods", gap_headings, MOST_ROWS);
    for (uint32_t i = 0; i < count; i++)
        if (selected.items[i])
            add_longest(document, jobs, i);
    free(breakdowns);
    VEC_FREE(selected);
}
