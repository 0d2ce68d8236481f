/* Whether computing took longer because the CPU was slower. It did if it took no more cycles than in its
 * peers. */
#include "judge.h"

#include "gpugantt/analysis/thresholds.h"

enum { KHZ_PER_MHZ = 1000, HIGHEST_MHZ = 1 << 14 };

bool cpu_is_little(const Schedule *schedule, int32_t cpu)
{
    int64_t own = (size_t)cpu < schedule->top_frequencies.count ? schedule->top_frequencies.items[cpu] : 0;
    VEC_EACH(const int64_t, top, schedule->top_frequencies)
        if (own && own < scale(*top, LOW_CLOCK_PERCENT, 100))
            return true;
    return false;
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

void add_clock_sums(Judge *judge, const Part *part)
{
    const Schedule *schedule = &judge->analysis->trace->schedule;
    int32_t cpu = schedule->top_frequencies.count ? cpu_of_part(judge, part) : NO_CPU;
    if (cpu == NO_CPU)
        return;
    Nanos clocked = 0;
    int64_t cycles = 0;
    for (Interval rest = {part->when.end - blamable_time(judge, part), part->when.end};
         rest.begin < rest.end;) {
        IntervalValue level = interval_at(schedule, CPU_FREQUENCY, (uint32_t)cpu, rest.begin);
        Nanos time =
            known(level.value) ? MIN(interval_length(interval_overlap(level.when, rest)), 1000 * SECOND) : 0;
        clocked += time;
        cycles = saturating_add(cycles, time ? time * MIN(level.value / KHZ_PER_MHZ, HIGHEST_MHZ) : 0);
        rest.begin = level.when.end;
    }
    SumKey key = key_of_part(judge, part, SUM_ROOT);
    Sum *sum = sum_for(judge, key_of_kind(key, SUM_CYCLES));
    sum->time = saturating_add(sum->time, cycles);
    sum_for(judge, key_of_kind(key, SUM_CLOCKED))->time += clocked;
    sum_for(judge, key_of_kind(key, SUM_LITTLE))->time += cpu_is_little(schedule, cpu) ? clocked : 0;
}

static int32_t main_cpu(const Judge *judge, const Sum *root)
{
    Int64Vec times = {0};
    int32_t main = NO_CPU;
    VEC_EACH(const Part, part, judge->parts) {
        int32_t cpu = part_adds_to(judge, part, root) ? cpu_of_part(judge, part) : NO_CPU;
        if (cpu == NO_CPU)
            continue;
        VEC_COVER(times, (size_t)cpu);
        times.items[cpu] += blamable_time(judge, part);
        main = main == NO_CPU || times.items[cpu] > times.items[main] ? cpu : main;
    }
    VEC_FREE(times);
    return main;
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
    Clock clock = {own[CYCLES] / own[CLOCKED], .cpu = main_cpu(judge, root)};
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
