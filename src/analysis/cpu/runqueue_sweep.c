/*
 * Who had the CPU during each of many waits. With a long run queue every wait covers nearly the same
 * switches, so one window slides from wait to wait, in the order of Mo's algorithm, and only its edges are
 * read.
 */
#include "gpugantt/analysis/runqueue.h"

#include "gpugantt/base/sort.h"

#include <math.h>

typedef struct {
    const Schedule *schedule;
    int32_t cpu;
    Interval when;
    Nanos *times; /* by thread, within `when` */
    uint32_t
        *winners; /* a tournament: node 1 has the thread that ran longest, and the leaves start at `leaves` */
    size_t leaves, running;
} Sweep;

static void add_time(Sweep *sweep, uint32_t thread, Nanos time)
{
    sweep->running -= sweep->times[thread] != 0;
    sweep->times[thread] += time;
    sweep->running += sweep->times[thread] != 0;
    for (size_t node = (sweep->leaves + thread) / 2; node > 0; node /= 2) {
        uint32_t left = sweep->winners[2 * node];
        uint32_t right = sweep->winners[2 * node + 1];
        sweep->winners[node] = sweep->times[right] > sweep->times[left] ? right : left;
    }
}

/* Adds what ran from `from` to `to`, or takes it away where `to` is the earlier. */
static void move_edge(Sweep *sweep, Nanos from, Nanos to)
{
    Interval range = {MIN(from, to), MAX(from, to)};
    ScheduleWalk walk = cpu_walk(sweep->schedule, sweep->cpu, range);
    for (CpuRun run; cpu_walk_next(&walk, &run);)
        if (run.activity == CPU_BUSY)
            add_time(sweep, run.thread,
                     (from < to ? 1 : -1) * interval_length(interval_overlap(run.when, range)));
}

static void slide_to(Sweep *sweep, int32_t cpu, Interval when)
{
    if (cpu != sweep->cpu || interval_length(interval_overlap(when, sweep->when)) == 0) {
        move_edge(sweep, sweep->when.end, sweep->when.begin);
        sweep->cpu = cpu;
        sweep->when = (Interval){when.begin, when.begin};
    }
    move_edge(sweep, sweep->when.end, when.end);
    move_edge(sweep, when.begin, sweep->when.begin);
    sweep->when = when;
}

/* By CPU, then in batches by begin, and within a batch by end. */
static KeyedVec sweep_order(const StateSlice *waits, const CpuHolders *holders, size_t count)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(order, (Keyed){waits[i].when.begin, i});
    sort_keyed(order.items, count);
    VEC_EACH(Keyed, entry, order)
        entry->key = holders[entry->index].cpu;
    sort_keyed(order.items, count);
    size_t batch = (size_t)sqrt((double)count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t cpu = order.items[first].key;
        for (; end < MIN(first + batch, count) && order.items[end].key == cpu; end++)
            order.items[end].key = waits[order.items[end].index].when.end;
        sort_keyed(order.items + first, end - first);
    }
    return order;
}

CpuHolders *cpu_holders_of_each(const Schedule *schedule, const StateSlice *waits, size_t count)
{
    CpuHolders *holders = allocate(count, sizeof *holders);
    for (size_t i = 0; i < count; i++)
        holders[i] = cpu_holders(schedule, &waits[i], (Interval){0, 0});
    Sweep sweep = {.schedule = schedule, .cpu = NO_CPU, .leaves = 2};
    while (sweep.leaves < schedule->threads.count)
        sweep.leaves *= 2;
    sweep.times = allocate(sweep.leaves, sizeof *sweep.times);
    sweep.winners = allocate(2 * sweep.leaves, sizeof *sweep.winners);
    for (size_t node = 2 * sweep.leaves; --node > 0;)
        sweep.winners[node] =
            node >= sweep.leaves ? (uint32_t)(node - sweep.leaves) : sweep.winners[2 * node];
    KeyedVec order = sweep_order(waits, holders, count);
    VEC_EACH(const Keyed, entry, order) {
        CpuHolders *found = &holders[entry->index];
        slide_to(&sweep, found->cpu, waits[entry->index].when);
        found->idle = cpu_times(schedule, found->cpu, sweep.when).idle;
        if (sweep.running)
            *found = (CpuHolders){found->cpu, sweep.winners[1], sweep.times[sweep.winners[1]],
                                  sweep.running - 1, found->idle};
    }
    VEC_FREE(order);
    free(sweep.times);
    free(sweep.winners);
    return holders;
}
