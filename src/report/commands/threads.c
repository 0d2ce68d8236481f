/* Each thread's time by state, and who kept whom from a CPU. */
#include "gpugantt/report/reports.h"

enum { MOST_THREADS = 30, MOST_WAITS = 20 };

static void add_times(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{"comm", "thread"},          {"tid", "tid"},
                                       {"process", "process"},      {"tgid", NULL},
                                       {"running_ns", "running"},   {"runnable_ns", "runnable"},
                                       {"sleeping_ns", "sleeping"}, {"blocked_ns", "blocked"},
                                       {"unknown_ns", "unknown"},   {"interrupted_ns", "interrupted"}};
    Analysis *analysis = selection->analysis;
    const ThreadTable *table = thread_table(analysis);
    KeyedVec busiest = {0};
    VEC_EACH(const uint32_t, thread, selection->chosen) {
        const Nanos *in = table->times.items[*thread].in;
        VEC_PUSH(busiest, (Keyed){-(in[THREAD_RUNNING] + in[THREAD_RUNNABLE]), *thread});
    }
    sort_keyed(busiest.items, busiest.count);
    DOCUMENT_SECTION(document, SECTION_TABLE, "threads", "Time by state", headings, MOST_THREADS);
    VEC_EACH(const Keyed, entry, busiest) {
        const Thread *thread = &analysis->trace->threads.items[entry->index];
        const Nanos *in = table->times.items[entry->index].in;
        uint32_t process = table->process_of.items[entry->index];
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(thread->comm), ID_CELL(thread->pid),
                     TEXT_CELL(process == NONE ? NULL : table->processes.items[process].name),
                     ID_CELL(thread->tgid == NO_PID ? UNKNOWN : thread->tgid),
                     DURATION_CELL(in[THREAD_RUNNING]), DURATION_CELL(in[THREAD_RUNNABLE]),
                     DURATION_CELL(in[THREAD_SLEEPING]), DURATION_CELL(in[THREAD_BLOCKED]),
                     DURATION_CELL(in[THREAD_UNKNOWN]),
                     DURATION_CELL(thread_interrupted(analysis, entry->index)));
    }
    VEC_FREE(busiest);
}

typedef struct {
    uint32_t thread;
    StateSlice slice;
} CpuWait;

static int compare_waits(const void *a, const void *b)
{
    const CpuWait *left = a;
    const CpuWait *right = b;
    int order = COMPARE(interval_length(right->slice.when), interval_length(left->slice.when));
    order = order ? order : COMPARE(left->slice.when.begin, right->slice.when.begin);
    return order ? order : COMPARE(left->thread, right->thread);
}

static void add_waits(Document *document, Analysis *analysis, const IndexVec *threads, Interval range)
{
    static const Heading headings[] = {
        {"comm", "thread"},   {"tid", "tid"},      {"begin_ns", "from"}, {"wait_ns", "waited"},
        {"preempted", NULL},  {NULL, "after"},     {"cpu", NULL},        {"behind_comm", NULL},
        {"behind_tid", NULL}, {"behind_ns", NULL}, {"idle_ns", NULL},    {"meanwhile", "meanwhile"}};
    const Schedule *schedule = &analysis->trace->schedule;
    VEC(CpuWait) waits = {0};
    VEC_EACH(const uint32_t, thread, *threads) {
        StateSlice longest[LONGEST_WAITS];
        size_t count = longest_cpu_waits(schedule, *thread, range, longest);
        for (size_t i = 0; i < count; i++)
            VEC_PUSH(waits, (CpuWait){*thread, longest[i]});
    }
    VEC_SORT(waits, compare_waits);
    DOCUMENT_SECTION(document, SECTION_TABLE, "waits", "Longest waits for a CPU, up to three per thread",
                     headings, MOST_WAITS);
    StateSlice *slices = allocate(waits.count, sizeof *slices);
    for (size_t i = 0; i < waits.count; i++)
        slices[i] = waits.items[i].slice;
    CpuHolders *all_holders = cpu_holders_of_each(schedule, slices, waits.count);
    VEC_EACH(const CpuWait, wait, waits) {
        const Thread *thread = &analysis->trace->threads.items[wait->thread];
        Nanos waited = interval_length(wait->slice.when);
        CpuHolders holders = all_holders[wait - waits.items];
        const Thread *holder =
            holders.thread == NONE ? NULL : &analysis->trace->threads.items[holders.thread];
        DOCUMENT_ROW(
            document, ((Target){NONE, wait->slice.when}), TEXT_CELL(thread->comm), ID_CELL(thread->pid),
            INSTANT_CELL(wait->slice.when.begin), DURATION_CELL(waited), FLAG_CELL(wait->slice.preempted),
            TEXT_CELL(wait->slice.preempted ? "preemption" : "wake-up"),
            ID_CELL(holders.cpu == NO_CPU ? UNKNOWN : holders.cpu), TEXT_CELL(holder ? holder->comm : NULL),
            ID_CELL(holder ? holder->pid : UNKNOWN), DURATION_CELL(holder ? holders.time : UNKNOWN),
            DURATION_CELL(holders.idle), TEXT_CELL(runqueue_phrase(analysis, holders, waited)));
    }
    free(all_holders);
    free(slices);
    VEC_FREE(waits);
}

void report_threads(Document *document, const Selection *selection)
{
    const Schedule *schedule = &selection->analysis->trace->schedule;
    const char *caveat = schedule_caveat(selection->analysis);
    size_t cpus = 0;
    VEC_EACH(const StateLog, cpu, schedule->cpus)
        cpus += cpu->count > 0;
    document_field(document, "cpus", COUNT_CELL(cpus));
    document_field(document, "runnable_is_lower_bound", FLAG_CELL(!schedule->has_wakeups));
    if (schedule->threads.count)
        document_say(
            document, "%s thread%s on %s CPU%s, over %s.", count_label(selection->chosen.count).text,
            plural(selection->chosen.count), count_label(cpus).text, plural(cpus),
            duration_label(interval_length(interval_overlap(selection->range, schedule->range))).text);
    if (caveat)
        document_say(document, "Note: %s.", caveat);
    add_times(document, selection);
    add_waits(document, selection->analysis, &selection->chosen, selection->range);
}

void describe_thread(Text *out, Analysis *analysis, uint32_t thread)
{
    text_format(out, "%s: ", thread_with_tid(analysis, thread));
    add_state_times(out, thread_table(analysis)->times.items[thread]);
}

void report_thread(Document *document, Analysis *analysis, uint32_t thread)
{
    Text sentence = {0};
    describe_thread(&sentence, analysis, thread);
    document_say(document, "%s.", text_string(&sentence));
    VEC_FREE(sentence);
    Interval range = thread_table(analysis)->range;
    Interval seen = interval_overlap(range, thread_known(&analysis->trace->schedule, thread));
    if ((range.begin > analysis->trace->range.begin || range.end < analysis->trace->range.end) &&
        interval_length(seen) > 0)
        report_stretch(document, analysis, thread, seen);
    else if (schedule_caveat(analysis))
        document_say(document, "Note: %s.", schedule_caveat(analysis));
    add_waits(document, analysis, &(IndexVec){&thread, 1, 1}, range);
}
