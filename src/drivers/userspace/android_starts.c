/*
 * Application starts. system_server has an asynchronous span for each: "launching: PACKAGE", and from Android
 * 10 also "launchingActivity#ID", which begins earlier, at the request. From Android 13 an instant at its end
 * gives the package, and from 14 the kind. The phases are spans of the application's main thread.
 */
#include "android.h"

static const char by_package[] = "launching: ";
static const char by_id[] = "launchingActivity#";

/* The spans that end one start end within this of each other. */
#define SAME_END MILLISECOND

typedef enum { PHASE_BIND, PHASE_CREATE, PHASE_RESTART, PHASE_RESUME, PHASE_COUNT } Phase;
static const char *const phase_names[PHASE_COUNT] = {"bindApplication", "activityStart", "activityRestart",
                                                     "activityResume"};

/* "launchingActivity#7:completed-cold:PACKAGE", or with no kind. */
static void take_outcome(const Trace *trace, AppStart *start)
{
    static const char *const kinds[] = {
        [START_COLD] = "-cold:", [START_WARM] = "-warm:", [START_HOT] = "-hot:"};
    VEC_EACH(const Lane, lane, trace->lanes) {
        if (lane->kind != LANE_MARKER || lane->unit || lane->layer != LAYER_INSTANTS)
            continue;
        for (size_t i = VEC_COUNT_BELOW(lane->marks, start->when.end - SAME_END);
             i < lane->marks.count && lane->marks.items[i].begin <= start->when.end + SAME_END; i++) {
            const char *label = lane->marks.items[i].label;
            if (!starts_with(label, start->span) || !starts_with(label + strlen(start->span), ":completed"))
                continue;
            const char *rest = label + strlen(start->span) + strlen(":completed");
            for (StartKind kind = START_COLD; kind <= START_HOT; kind++)
                start->kind = starts_with(rest, kinds[kind]) ? kind : start->kind;
            if (strchr(rest, ':'))
                start->application = intern_format(trace->strings, "%s", strchr(rest, ':') + 1);
        }
    }
}

/* A thread's name is the end of its package's. */
static bool is_of_package(const Trace *trace, uint32_t thread, const char *package)
{
    const char *name = owner_name(trace, thread);
    size_t length = strlen(package);
    return (starts_with(name, package) && name[length] == ':') ||
           (strlen(name) <= length && strcmp(package + length - strlen(name), name) == 0);
}

/* The first of each within the start. Returns how many there are. */
static size_t find_phases(const Trace *trace, uint32_t thread, Interval when, Interval phases[PHASE_COUNT])
{
    enum { DEEPEST = 3 };
    size_t found = 0;
    const Lane *lane;
    for (uint32_t depth = 0; depth < DEEPEST && (lane = thread_marker_lane(trace, thread, depth)) != NULL &&
                             lane->layer == LAYER_NESTED;
         depth++)
        for (size_t i = VEC_COUNT_BELOW(lane->marks, when.begin);
             i < lane->marks.count && lane->marks.items[i].begin < when.end; i++)
            for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
                const Mark *mark = &lane->marks.items[i];
                if (interval_length(phases[phase]) == 0 && strcmp(mark->label, phase_names[phase]) == 0) {
                    phases[phase] = (Interval){mark->begin, MIN(mark->end, when.end)};
                    found++;
                }
            }
    return found;
}

static void add_phase(AppStart *start, const char *name, Interval when)
{
    if (start->phase_count)
        when.begin = MAX(when.begin, start->phases[start->phase_count - 1].when.end);
    if (interval_length(when) > 0)
        start->phases[start->phase_count++] = (StartPhase){name, when};
}

static void divide(const Trace *trace, AppStart *start)
{
    Interval phases[PHASE_COUNT] = {{0}};
    for (uint32_t thread = 0; thread < trace->threads.count && start->thread == NONE; thread++)
        if (thread_marker_lane(trace, thread, 0) && is_of_package(trace, thread, start->application) &&
            find_phases(trace, thread, start->when, phases))
            start->thread = thread;
    Phase first = 0;
    while (first < PHASE_COUNT && interval_length(phases[first]) == 0)
        first++;
    if (first == PHASE_COUNT)
        return;
    if (start->kind == START_UNKNOWN)
        start->kind = first == PHASE_BIND ? START_COLD : first == PHASE_CREATE ? START_WARM : START_HOT;
    add_phase(start, first == PHASE_BIND ? "process start" : "dispatch",
              (Interval){start->when.begin, phases[first].begin});
    for (Phase phase = first; phase < PHASE_COUNT; phase++)
        add_phase(start, phase_names[phase], phases[phase]);
    add_phase(start, "first frame", start->when);
}

static void add_starts(Trace *trace, const char *prefix)
{
    VEC_EACH(const Lane, lane, trace->lanes)
        for (size_t i = 0; lane_holds_spans(lane) && lane->layer == LAYER_ASYNC && i < lane->marks.count;
             i++) {
            const Mark *mark = &lane->marks.items[i];
            if (!starts_with(mark->label, prefix))
                continue;
            AppStart start = {{mark->begin, mark->end},
                              .span = mark->label,
                              .is_unfinished = lane_is_unfinished(lane, i),
                              .thread = NONE};
            if (prefix == by_id)
                take_outcome(trace, &start);
            else
                start.application = intern_format(trace->strings, "%s", mark->label + strlen(prefix));
            bool is_new = true;
            VEC_EACH(AppStart, whole, trace->platform.starts)
                if (prefix == by_package && starts_with(whole->span, by_id) &&
                    whole->when.begin <= mark->begin && mark->begin < whole->when.end) {
                    is_new = false;
                    if (!whole->application && mark->end >= whole->when.end - SAME_END)
                        whole->application = start.application;
                }
            if (is_new)
                VEC_PUSH(trace->platform.starts, start);
        }
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const AppStart *)a)->when.begin, ((const AppStart *)b)->when.begin);
}

/* A request that led to no launch has no package. */
static void annotate(Trace *trace)
{
    add_starts(trace, by_id);
    add_starts(trace, by_package);
    size_t kept = 0;
    VEC_EACH(AppStart, start, trace->platform.starts)
        if (start->application) {
            divide(trace, start);
            trace->platform.starts.items[kept++] = *start;
        }
    trace->platform.starts.count = kept;
    VEC_SORT(trace->platform.starts, compare_starts);
}

const Driver android_start_driver = {.name = "android_starts", .annotate = annotate};
