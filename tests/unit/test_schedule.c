#include "loading.h"

#include <stdio.h>

static uint32_t thread_at(const Loaded *loaded, int32_t tid, int64_t at)
{
    return thread_find(&loaded->recording->trace, tid, ms(at));
}

static StateSlice slice(const Loaded *loaded, int32_t tid, int64_t at)
{
    return thread_state_at(loaded->schedule, thread_at(loaded, tid, at), ms(at));
}

static void assert_state(StateSlice got, ThreadState state, int64_t begin, int64_t end)
{
    assert_int_equal(got.state, state);
    assert_int_equal(got.when.begin, ms(begin));
    assert_int_equal(got.when.end, ms(end));
}

#define SWITCH(cpu, time, from, state, to)                                                                   \
    " t" #from "-" #from " [00" #cpu "] d..2 1." #time "000: sched_switch: prev_comm=t" #from                \
    " prev_pid=" #from " prev_prio=120 prev_state=" state " ==> next_comm=t" #to " next_pid=" #to            \
    " next_prio=120\n"
#define WAKE(event, cpu, flags, time, by, whom, target)                                                      \
    " t" #by "-" #by " [00" #cpu "] " flags " 1." #time "000: " event ": comm=t" #whom " pid=" #whom         \
    " prio=120 target_cpu=00" #target "\n"

TEST(a_log_answers_as_a_plain_list_does)
{
    enum { CHANGES = 700 };
    uint64_t seed = 5;
    StateChange changes[CHANGES];
    StateLog log = {0};
    Nanos time = -3 * SECOND;
    for (size_t i = 0; i < CHANGES; i++) {
        time += i % 10 == 5 && i < 600 ? ((Nanos)1 << i / 10) - (Nanos)(i / 10 % 2) /* of every length */
                                       : (Nanos)roll(&seed, UINT64_C(1) << roll(&seed, 34));
        changes[i] = (StateChange){
            time, (uint32_t)roll(&seed, UINT64_C(1) << roll(&seed, 33)), (uint16_t)(roll(&seed, 3) * 4000),
            (uint8_t)(i + 1 < CHANGES ? roll(&seed, THREAD_STATE_COUNT) : THREAD_UNKNOWN)};
        state_log_add(&log, changes[i]);
    }
    for (int round = 0; round < 2000; round++) {
        Interval range = {changes[roll(&seed, CHANGES)].begin + (Nanos)roll(&seed, 3) - 1,
                          changes[roll(&seed, CHANGES)].begin + (Nanos)roll(&seed, 3) - 1};
        StateTimes wanted = {0};
        StateChange at = {.begin = ALL_TIME.begin, .state = THREAD_UNKNOWN};
        for (size_t i = 0; i < CHANGES; i++) {
            Interval held = {changes[i].begin, i + 1 < CHANGES ? changes[i + 1].begin : ALL_TIME.end};
            wanted.in[changes[i].state] += interval_length(interval_overlap(held, range));
            if (changes[i].begin <= range.begin)
                at = changes[i];
        }
        wanted.in[THREAD_UNKNOWN] +=
            interval_length((Interval){range.begin, MIN(range.end, changes[0].begin)});
        StateTimes got = state_log_times(&log, range);
        assert_memory_equal(&got, &wanted, sizeof got);
        StateChange found = state_log_at(&log, range.begin).now;
        assert_true(found.begin == at.begin && found.state == at.state && found.cpu == at.cpu &&
                    found.detail == at.detail);
    }
    state_log_free(&log);
}

/* The tables come from `trace-cmd report`, by a script that shares no code with ours. */
static void assert_matches_table(const Loaded *loaded, const char *table, Nanos slack_per_slice)
{
    const Trace *trace = &loaded->recording->trace;
    const Schedule *schedule = loaded->schedule;
    FILE *file = fopen(table, "r");
    assert_non_null(file);
    char line[256];
    size_t rows = 0;
    assert_non_null(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file); rows++) {
        char *cell;
        uint32_t thread = thread_find(trace, (int32_t)strtol(line, &cell, 10), TIME_LIMIT);
        assert_int_not_equal(thread, NONE);
        const char *comm = cell + 1;
        cell = strchr(comm, ',');
        assert_true(str_is(str_between(comm, cell), thread_comm(trace, thread)));
        StateTimes times = thread_times(schedule, thread, ALL_TIME);
        Nanos slack = slack_per_slice * (Nanos)schedule->threads.items[thread].count;
        for (ThreadState kind = 0; kind < THREAD_UNKNOWN; kind++)
            assert_in_range(llabs(times.in[kind] - strtoll(cell + 1, &cell, 10)), 0, slack);
    }
    assert_int_equal(rows, schedule->threads.count);
    fclose(file);
}

TEST(recorded_schedules_match_their_tables)
{
    static const struct {
        const char *trace, *table;
        Nanos slack;
    } cases[] = {{"traces/stutter.dat", "tests/expected/stutter.threads.csv", 0},
                 {"traces/stutter.txt.gz", "tests/expected/stutter.threads.csv", MICROSECOND},
                 {"traces/stutter-smp.dat", "tests/expected/stutter-smp.threads.csv", 0},
                 {"traces/stutter-smp.txt.gz", "tests/expected/stutter-smp.threads.csv", MICROSECOND}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Loaded loaded = load_file(cases[i].trace);
        assert_true(trace_has_switches(&loaded.recording->trace) && loaded.schedule->has_wakeups);
        assert_matches_table(&loaded, cases[i].table, cases[i].slack);
        unload(&loaded);
        Loaded later = load_with(cases[i].trace, false);
        Error error;
        assert_int_equal(later.schedule->threads.count, 0);
        assert_true(
            recording_read_states(later.recording, &(Coverage){&(Stretch){0, TIME_LIMIT}, 1, 1}, &error));
        assert_matches_table(&later, cases[i].table, cases[i].slack);
        unload(&later);
    }
}

typedef struct {
    size_t by_thread, by_interrupt;
} WakeCounts;

static WakeCounts count_wakeups(const Schedule *schedule, uint32_t thread)
{
    WakeCounts counts = {0};
    ScheduleWalk walk = thread_walk(schedule, thread, schedule->range);
    for (StateSlice each; thread_walk_next(&walk, &each);) {
        assert_int_not_equal(each.wake, WAKE_PERHAPS_BY_THREAD);
        counts.by_thread += each.state == THREAD_RUNNABLE && each.wake == WAKE_BY_THREAD;
        counts.by_interrupt += each.state == THREAD_RUNNABLE && each.wake == WAKE_BY_INTERRUPT;
    }
    return counts;
}

/* perf recorded the same run for a little longer, and prints no flags: its interrupts are told by their
 * events. */
TEST(perf_text_agrees_with_the_kernels_own_trace)
{
    static const char *const pairs[][2] = {{"traces/stutter.dat", "traces/stutter.perf.txt.gz"},
                                           {"traces/stutter-smp.dat", "traces/stutter-smp.perf.txt.gz"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        Loaded own = load_file(pairs[i][0]);
        Loaded perf = load_file(pairs[i][1]);
        size_t compared = 0;
        for (uint32_t thread = 0; thread < own.schedule->threads.count; thread++) {
            const Thread *entry = &own.recording->trace.threads.items[thread];
            Interval life = thread_known(own.schedule, thread);
            if (life.end == own.schedule->range.end || life.end < life.begin)
                continue;
            uint32_t twin = thread_find(&perf.recording->trace, entry->pid, life.begin);
            assert_string_equal(thread_comm(&perf.recording->trace, twin), entry->comm);
            assert_int_equal(thread_process(&perf.recording->trace, twin), entry->tgid);
            StateTimes wanted = thread_times(own.schedule, thread, ALL_TIME);
            StateTimes got = thread_times(perf.schedule, twin, ALL_TIME);
            for (ThreadState kind = 0; kind < THREAD_UNKNOWN; kind++)
                assert_in_range(llabs(got.in[kind] - wanted.in[kind]), 0,
                                20 * MICROSECOND * (Nanos)own.schedule->threads.items[thread].count);
            WakeCounts by_flags = count_wakeups(own.schedule, thread);
            WakeCounts by_events = count_wakeups(perf.schedule, twin);
            assert_memory_equal(&by_flags, &by_events, sizeof by_flags);
            compared++;
        }
        assert_true(compared >= 5);
        unload(&own);
        unload(&perf);
    }
}

TEST(reading_only_some_stretches_withdraws_states_and_changes_none)
{
    Loaded whole = load_file("traces/stutter-smp.dat");
    Loaded part = load_with("traces/stutter-smp.dat", false);
    Coverage stretches = {0};
    uint64_t seed = 9;
    for (Nanos time = whole.schedule->range.begin; stretches.count < 20; time += 120 * MILLISECOND)
        coverage_add(&stretches, (Interval){time + 10 * MILLISECOND,
                                            time + (Nanos)roll(&seed, 100 * MILLISECOND) + 11 * MILLISECOND});
    Error error;
    assert_true(recording_read_states(part.recording, &stretches, &error));
    size_t compared = 0;
    for (uint32_t thread = 0; thread < part.schedule->threads.count; thread++) {
        int32_t tid = part.recording->trace.threads.items[thread].pid;
        ScheduleWalk walk = thread_walk(part.schedule, thread, ALL_TIME);
        for (StateSlice each; thread_walk_next(&walk, &each);) {
            if (each.state == THREAD_UNKNOWN)
                continue;
            uint32_t same = thread_find(&whole.recording->trace, tid, each.when.begin);
            assert_int_equal(thread_times(whole.schedule, same, each.when).in[each.state],
                             interval_length(each.when));
            assert_int_equal(coverage_within(&stretches, each.when), interval_length(each.when));
            compared++;
        }
    }
    assert_true(compared > 1000);
    VEC_FREE(stretches);
    unload(&part);
    unload(&whole);
}

TEST(cpus_and_threads_tell_one_story)
{
    Loaded loaded = load_file("traces/stutter-smp.dat");
    const Schedule *schedule = loaded.schedule;
    Nanos *ran = allocate(schedule->threads.count, sizeof *ran);
    assert_int_equal(schedule->cpus.count, 3);
    for (int32_t cpu = 0; cpu < 3; cpu++) {
        CpuShares shares = cpu_shares(schedule, cpu, ALL_TIME);
        Nanos busy = 0;
        VEC_EACH(const CpuShare, share, shares) {
            assert_true(share == shares.items || share[-1].time >= share->time);
            ran[share->thread] += share->time;
            busy += share->time;
        }
        assert_int_equal(cpu_times(schedule, cpu, ALL_TIME).busy, busy);
        VEC_FREE(shares);
        for (Nanos step = 70 * MICROSECOND; step < SECOND; step *= 9) {
            StateSweep sweep = {0};
            CpuRun middle;
            for (Nanos at = loaded.recording->trace.range.begin - step;
                 at < loaded.recording->trace.range.end + step; at += step) {
                CpuTimes swept = cpu_sweep(schedule, cpu, (Interval){at, at + step}, &sweep, &middle);
                CpuTimes sought = cpu_times(schedule, cpu, (Interval){at, at + step});
                assert_memory_equal(&swept, &sought, sizeof swept);
                assert_true(middle.when.begin == cpu_run_at(schedule, cpu, at + step / 2).when.begin);
            }
        }
    }
    for (uint32_t thread = 0; thread < schedule->threads.count; thread++)
        assert_int_equal(thread_times(schedule, thread, ALL_TIME).in[THREAD_RUNNING], ran[thread]);
    free(ran);
    unload(&loaded);
}

TEST(a_waker_is_named_unless_it_was_interrupted)
{
    Loaded loaded = load_text(
        SWITCH(0, 000, 7, "S", 8) SWITCH(1, 000, 9, "D", 0) WAKE("sched_waking", 0, "d..3", 002, 8, 7, 0)
            WAKE("sched_wakeup", 1, "dNh2", 003, 0, 7, 1) WAKE("sched_waking", 0, "d.h3", 004, 8, 9, 1)
                EVENT(0, 004, 8, "sched_blocked_reason: pid=9 iowait=1 caller=io_schedule+0x10/0x40")
                    SWITCH(1, 005, 0, "R", 7) SWITCH(0, 006, 8, "R+", 9) END(010));
    StateSlice sleep = slice(&loaded, 7, 1);
    assert_state(sleep, THREAD_SLEEPING, 0, 2);
    assert_int_equal(sleep.wake, WAKE_BY_THREAD);
    assert_int_equal(loaded.recording->trace.threads.items[sleep.waker].pid, 8);
    StateSlice queued = slice(&loaded, 7, 2);
    assert_state(queued, THREAD_RUNNABLE, 2, 5);
    assert_true(queued.cpu == 1 && queued.next_cpu == 1 && !queued.preempted && queued.waker == sleep.waker);
    StateSlice blocked = slice(&loaded, 9, 3);
    assert_state(blocked, THREAD_BLOCKED, 0, 4);
    assert_true(blocked.wake == WAKE_BY_INTERRUPT && blocked.waker == NONE &&
                blocked.reason.kind == SLEEP_ON_STORAGE);
    assert_string_equal(blocked.reason.function, "io_schedule");
    assert_true(slice(&loaded, 9, 5).cpu == 1 && slice(&loaded, 9, 5).next_cpu == 0 &&
                slice(&loaded, 8, 7).preempted);
    assert_int_equal(cpu_run_at(loaded.schedule, 1, ms(4)).activity, CPU_IDLE);
    assert_int_equal(cpu_run_at(loaded.schedule, 2, ms(4)).activity, CPU_UNKNOWN);
    unload(&loaded);
}

TEST(a_wakeup_that_races_with_the_sleep_keeps_its_waker)
{
    Loaded loaded = load_text(SWITCH(0, 000, 0, "R", 7) SWITCH(1, 000, 0, "R", 8)
                                  WAKE("sched_waking", 1, "d..3", 001, 8, 7, 0) SWITCH(0, 002, 7, "S", 0)
                                      WAKE("sched_wakeup", 0, "dNh2", 003, 0, 7, 0) END(005));
    assert_state(slice(&loaded, 7, 2), THREAD_SLEEPING, 2, 3);
    assert_int_equal(slice(&loaded, 7, 2).waker, thread_at(&loaded, 8, 0));
    unload(&loaded);
}

TEST(a_waker_is_in_doubt_where_interrupts_do_not_show)
{
    static const char *const texts[] = {
        SWITCH(0, 000, 7, "S", 8) WAKE("sched_waking", 0, "", 002, 8, 7, 0) END(005),
        SWITCH(0, 000, 7, "S", 8) WAKE("sched_waking", 0, "....", 002, 8, 7, 0)
            END(005)}; /* Perfetto's converter */
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Loaded loaded = load_text(texts[i]);
        assert_int_equal(slice(&loaded, 7, 1).wake, WAKE_PERHAPS_BY_THREAD);
        unload(&loaded);
    }
}

TEST(every_spelling_of_a_switch_is_read)
{
    static const struct {
        const char *text, *comm;
        ThreadState state;
    } cases[] = {
        {"prev_comm=a pid=3 b prev_pid=7 prev_prio=-1 prev_state=D|K ==> next_comm=x ==> y next_pid=8 "
         "next_prio=9",
         "a pid=3 b", THREAD_BLOCKED},
        {"prev_comm=a prev_pid=7 prev_prio=120 prev_state=D|N ==> next_comm=b next_pid=8 next_prio=9", "a",
         THREAD_SLEEPING},
        {"prev_comm=a prev_pid=7 prev_prio=120 prev_state=I ==> next_comm=b next_pid=8 next_prio=9", "a",
         THREAD_SLEEPING},
        {"prev_comm=a prev_pid=7 prev_prio=120 prev_state=x ==> next_comm=b next_pid=8 next_prio=9", "a",
         THREAD_UNKNOWN},
        {"prev_comm=a prev_pid=7 prev_prio=120 prev_state=256 next_comm=b next_pid=8 next_prio=9", "a",
         THREAD_RUNNABLE},
        {"prev_comm=a prev_pid=7 prev_prio=120 prev_state=130 next_comm=b next_pid=8 next_prio=9", "a",
         THREAD_BLOCKED},
        {"prev_comm=a prev_pid=7 prev_prio=120 prev_state=1026 next_comm=b next_pid=8 next_prio=9", "a",
         THREAD_SLEEPING},
        {"kworker/u8:2:7 [120] W ==> Binder:1 [x:8 [-1]", "kworker/u8:2", THREAD_SLEEPING},
        {"my app:7 [120] R ==> b:8 [120]", "my app", THREAD_RUNNABLE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = {0};
        text_format(&text, EVENT(0, 000, 7, "sched_switch: %s") END(005), cases[i].text);
        Loaded loaded = load_text(text_string(&text));
        assert_int_equal(slice(&loaded, 7, 1).state, cases[i].state);
        assert_string_equal(thread_comm(&loaded.recording->trace, 0), cases[i].comm);
        assert_state(slice(&loaded, 8, 1), THREAD_RUNNING, 0, 5);
        assert_false(loaded.schedule->has_wakeups);
        unload(&loaded);
        VEC_FREE(text);
    }
}

TEST(lost_events_make_states_unknown)
{
    Loaded loaded =
        load_text(SWITCH(0, 000, 7, "S", 8) SWITCH(1, 000, 0, "R", 9)
                      EVENT(1, 002, 9, "other: x=1") "CPU:1 [LOST 40 EVENTS]\n" EVENT(1, 006, 5, "other: x=1")
                          SWITCH(1, 007, 5, "S", 7) SWITCH(0, 008, 8, "S", 0) END(010));
    assert_state(slice(&loaded, 8, 3), THREAD_RUNNING, 0, 8);
    assert_state(slice(&loaded, 7, 1), THREAD_SLEEPING, 0, 2);
    assert_state(slice(&loaded, 7, 3), THREAD_UNKNOWN, 2, 7);
    assert_state(slice(&loaded, 7, 8), THREAD_RUNNING, 7, 10);
    assert_state(slice(&loaded, 9, 1), THREAD_RUNNING, 0, 2);
    assert_int_equal(slice(&loaded, 9, 9).state, THREAD_UNKNOWN);
    CpuTimes times = cpu_times(loaded.schedule, 1, (Interval){ms(0), ms(10)});
    assert_true(times.busy == 5 * MILLISECOND && times.unknown == 5 * MILLISECOND);
    unload(&loaded);
}

TEST(a_missing_switch_withdraws_what_it_contradicts)
{
    Loaded loaded = load_text(SWITCH(0, 000, 7, "S", 8) SWITCH(0, 004, 7, "S", 0) END(010));
    assert_int_equal(slice(&loaded, 7, 1).state, THREAD_UNKNOWN);
    assert_int_equal(slice(&loaded, 8, 1).state, THREAD_UNKNOWN);
    assert_int_equal(cpu_run_at(loaded.schedule, 0, ms(1)).activity, CPU_UNKNOWN);
    assert_state(slice(&loaded, 7, 5), THREAD_SLEEPING, 4, 10);
    unload(&loaded);
    loaded = load_text(WAKE("sched_waking", 0, "d..3", 002, 8, 7, 0) END(010));
    assert_int_equal(loaded.schedule->threads.count, 0);
    unload(&loaded);
}

/* As with `trace-cmd record -P 7`: only the events that name thread 7. */
TEST(a_filter_by_pid_leaves_the_other_threads_unknown)
{
    Loaded loaded = load_text(SWITCH(0, 000, 0, "R", 7) WAKE("sched_waking", 0, "d..3", 001, 7, 9, 0)
                                  SWITCH(0, 002, 7, "S", 8) SWITCH(0, 006, 0, "R", 7) END(010));
    assert_state(slice(&loaded, 7, 3), THREAD_SLEEPING, 2, 6);
    assert_state(slice(&loaded, 9, 1), THREAD_RUNNABLE, 1, 2);
    assert_int_equal(slice(&loaded, 9, 3).state, THREAD_UNKNOWN);
    assert_int_equal(slice(&loaded, 9, 9).state, THREAD_UNKNOWN);
    unload(&loaded);
}

TEST(an_id_that_comes_back_from_the_dead_under_another_name_is_another_thread)
{
    Loaded loaded = load_text(SWITCH(0, 000, 0, "R", 7) SWITCH(0, 001, 7, "Z", 8) EVENT(
        0, 004, 8,
        "sched_switch: prev_comm=t8 prev_pid=8 prev_prio=120 prev_state=x ==> next_comm=new next_pid=7 "
        "next_prio=120") EVENT(0, 006, 7,
                               "sched_switch: prev_comm=new prev_pid=7 prev_prio=120 prev_state=S ==> "
                               "next_comm=t8 next_pid=8 next_prio=120") END(010));
    const Schedule *schedule = loaded.schedule;
    uint32_t first = thread_at(&loaded, 7, 0);
    uint32_t second = thread_at(&loaded, 7, 5);
    assert_string_equal(thread_comm(&loaded.recording->trace, first), "t7");
    assert_int_not_equal(first, second);
    assert_int_equal(thread_times(schedule, first, ALL_TIME).in[THREAD_RUNNING], MILLISECOND);
    assert_int_equal(thread_times(schedule, second, ALL_TIME).in[THREAD_RUNNING], 2 * MILLISECOND);
    /* One that comes back under its name after an "x" was only parked. */
    assert_state(slice(&loaded, 8, 5), THREAD_SLEEPING, 4, 6);
    unload(&loaded);
}

TEST(the_traces_threads_find_their_own_lifetimes)
{
    Loaded loaded =
        load_text(SWITCH(0, 000, 0, "R", 7) EVENT(0, 001, 7, "tracing_mark_write: B|3|old")
                      EVENT(0, 002, 7, "sched_process_exit: comm=t7 pid=7 prio=120") SWITCH(0, 003, 7, "X", 8)
                          EVENT(0, 004, 8, "task_newtask: pid=7 comm=t8 clone_flags=1200011")
                              WAKE("sched_wakeup_new", 0, "d..2", 005, 8, 7, 0) END(010));
    const Trace *trace = &loaded.recording->trace;
    static const struct {
        int64_t at;
        int32_t tgid;
        ThreadState state;
    } lives[] = {{1, 3, THREAD_RUNNING}, {6, 7, THREAD_RUNNABLE}};
    for (size_t i = 0; i < COUNT_OF(lives); i++) {
        uint32_t thread = thread_at(&loaded, 7, lives[i].at);
        assert_int_equal(thread_process(trace, thread), lives[i].tgid);
        assert_int_equal(thread_state_at(loaded.schedule, thread, ms(lives[i].at)).state, lives[i].state);
    }
    unload(&loaded);
}

TEST(frequency_and_idle_state_hold_until_they_change)
{
    Loaded loaded = load_text(EVENT(0, 001, 7, "cpu_frequency: state=300000 cpu_id=4")
                                  EVENT(4, 002, 0, "cpu_idle: state=2 cpu_id=4")
                                      EVENT(4, 003, 0, "cpu_idle: state=4294967295 cpu_id=4")
                                          EVENT(0, 005, 7, "cpu_frequency: state=2400000 cpu_id=4") END(010));
    const Schedule *schedule = loaded.schedule;
    assert_int_equal(interval_at(schedule, CPU_FREQUENCY, 4, ms(0)).value, UNKNOWN);
    assert_int_equal(interval_at(schedule, CPU_FREQUENCY, 4, ms(4)).value, 300000);
    assert_int_equal(interval_at(schedule, CPU_FREQUENCY, 4, ms(4)).when.end, ms(5));
    assert_int_equal(interval_at(schedule, CPU_FREQUENCY, 4, ms(5)).value, 2400000);
    assert_int_equal(interval_at(schedule, CPU_FREQUENCY, 0, ms(5)).value, UNKNOWN);
    assert_int_equal(interval_at(schedule, CPU_IDLE_STATE, 4, ms(2)).value, 3);
    assert_int_equal(interval_at(schedule, CPU_IDLE_STATE, 4, ms(3)).value, 0);
    unload(&loaded);
}

RUN_TESTS(cmocka_unit_test(a_log_answers_as_a_plain_list_does),
          cmocka_unit_test(recorded_schedules_match_their_tables),
          cmocka_unit_test(perf_text_agrees_with_the_kernels_own_trace),
          cmocka_unit_test(reading_only_some_stretches_withdraws_states_and_changes_none),
          cmocka_unit_test(cpus_and_threads_tell_one_story),
          cmocka_unit_test(a_waker_is_named_unless_it_was_interrupted),
          cmocka_unit_test(a_wakeup_that_races_with_the_sleep_keeps_its_waker),
          cmocka_unit_test(a_waker_is_in_doubt_where_interrupts_do_not_show),
          cmocka_unit_test(every_spelling_of_a_switch_is_read),
          cmocka_unit_test(lost_events_make_states_unknown),
          cmocka_unit_test(a_missing_switch_withdraws_what_it_contradicts),
          cmocka_unit_test(a_filter_by_pid_leaves_the_other_threads_unknown),
          cmocka_unit_test(an_id_that_comes_back_from_the_dead_under_another_name_is_another_thread),
          cmocka_unit_test(the_traces_threads_find_their_own_lifetimes),
          cmocka_unit_test(frequency_and_idle_state_hold_until_they_change))
