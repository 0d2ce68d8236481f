/* Whether computing took longer because the CPU was slower. It did if it took no more cycles than in its
 * peers. */
#include "judge.h"

#include "gpugantt/analysis/thresholds.h"

enum { KHZ_PER_MHZ = 1000, HIGHEST_MHZ = 1 << 14 };

bool cpu_is_little(const Schedule *schedule, int32_t cpu)
{
    int64_t own = (size_t)cpu < schedule->top_frequencies.count ? schedule->top_frequencies.items[cpu] : 0;
    return own && own < scale(schedule_top_frequency(schedule), LOW_CLOCK_PERCENT, 100);
}

static SumKey key_of_kind(SumKey key, SumKind kind)
{
    key.kind = (uint8_t)kind;
    return key;
}

static int32_t cpu_of_part(const Judge *judge, const Part *part)
{
    const Step *leaf = &judge->subject.path->items[part->leaf];
    return leaf->type == &running_wait
               ? thread_state_at(&judge->analysis->trace->schedule, leaf->who.thread, part->when.begin).cpu
               : NO_CPU;
}

typedef struct {
    Nanos time; /* whose clock is known */
    int64_t cycles;
} Cycles;

static void add_cycles(Cycles *sum, const Judge *judge, const Part *part, int32_t cpu)
{
    for (Interval rest = {part->when.end - blamable_time(judge, part), part->when.end};
         rest.begin < rest.end;) {
        IntervalValue level =
            interval_at(&judge->analysis->trace->schedule, CPU_FREQUENCY, (uint32_t)cpu, rest.begin);
        if (known(level.value)) {
            Nanos time = MIN(interval_length(interval_overlap(level.when, rest)), INT64_MAX / HIGHEST_MHZ);
            sum->time += time;
            sum->cycles = saturating_add(sum->cycles, time * MIN(level.value / KHZ_PER_MHZ, HIGHEST_MHZ));
        }
        rest.begin = level.when.end;
    }
}

void add_clock_sums(Judge *judge, const Part *part)
{
    const Schedule *schedule = &judge->analysis->trace->schedule;
    int32_t cpu = schedule->top_frequencies.count ? cpu_of_part(judge, part) : NO_CPU;
    if (cpu == NO_CPU)
        return;
    Cycles own = {0};
    add_cycles(&own, judge, part, cpu);
    SumKey key = key_of_part(judge, part, SUM_ROOT);
    Sum *sum = sum_for(judge, key_of_kind(key, SUM_CYCLES));
    sum->time = saturating_add(sum->time, own.cycles);
    sum_for(judge, key_of_kind(key, SUM_CLOCKED))->time += own.time;
    sum_for(judge, key_of_kind(key, SUM_LITTLE))->time += cpu_is_little(schedule, cpu) ? own.time : 0;
}

static void find_main_cpu(Clock *clock, const Judge *judge, const Sum *root)
{
    VEC(Cycles) by_cpu = {0};
    VEC_EACH(const Part, part, judge->parts) {
        int32_t cpu = part_adds_to(judge, part, root) ? cpu_of_part(judge, part) : NO_CPU;
        if (cpu == NO_CPU)
            continue;
        VEC_COVER(by_cpu, (size_t)cpu);
        Cycles *there = &by_cpu.items[cpu];
        add_cycles(there, judge, part, cpu);
        if (there->time > clock->time_there) {
            clock->cpu = cpu;
            clock->time_there = there->time;
            clock->mean_there = there->cycles / there->time;
        }
    }
    VEC_FREE(by_cpu);
}

Clock judge_clock(const Judge *judge, const Baseline *baseline, const Sum *root)
{
    const Trace *trace = judge->analysis->trace;
    if (root->key.root_cause != PATH_CPU || !trace_event_count(trace, "cpu_frequency") ||
        !schedule_has_frequencies(&trace->schedule))
        return (Clock){0};
    enum { CLOCKED, CYCLES, LITTLE, KINDS };
    int64_t own[KINDS];
    int64_t usual[KINDS];
    for (int i = 0; i < KINDS; i++) {
        SumKey key = key_of_kind(root->key, (SumKind)(SUM_CLOCKED + i));
        const Sum *sum = find_sum(judge, key);
        own[i] = sum ? sum->time : 0;
        usual[i] = baseline_usual(baseline, baseline_key(key));
    }
    if (own[CLOCKED] == 0 || is_slower(root->time, own[CLOCKED]))
        return (Clock){0};
    Clock clock = {own[CYCLES] / own[CLOCKED], .cpu = NO_CPU};
    find_main_cpu(&clock, judge, root);
    if (usual[CLOCKED] <= 0 || is_slower(baseline_usual(baseline, baseline_key(root->key)), usual[CLOCKED]))
        return clock;
    clock.usual = usual[CYCLES] / usual[CLOCKED];
    bool moved = own[LITTLE] >= scale(own[CLOCKED], MAIN_PART_PERCENT, 100) &&
                 usual[LITTLE] < scale(usual[CLOCKED], MAIN_PART_PERCENT, 100);
    if (moved && own[CYCLES] <= scale(usual[CYCLES], LITTLE_CORE_PERCENT, 100))
        clock.verdict = CLOCK_WAS_LITTLE_CORE;
    else if (clock.mean < scale(clock.usual, LOW_CLOCK_PERCENT, 100) &&
             !is_slower(own[CYCLES], usual[CYCLES]))
        clock.verdict = CLOCK_WAS_LOW;
    return clock;
}
