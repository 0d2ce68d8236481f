/*
 * A compositor's clients, and the commit that shows each of their frames. A client sends its frame over a
 * socket, which wakes the compositor, and the compositor wakes it in turn to ask for the next or to give a
 * buffer back.
 */
#include "analysis/explain/judge.h"
#include "sources.h"

#include <assert.h>

/* An event thread may pass the compositor's word on to a main thread, and that to a render thread. */
enum { MOST_RELAYS = 3 };

/* One display's commits by one compositor. */
typedef struct {
    Search *search;
    const Trace *trace;
    Owner compositor;
    KeyedVec commits; /* taken -> place */
    Nanos period;
} Output;

typedef struct {
    Owner owner;
    Handovers handovers;
    size_t alone; /* how many of those commits had nobody else's */
} Sender;

typedef VEC(Sender) Senders;

static bool is_of_compositor(const Output *output, uint32_t thread)
{
    return thread != NONE && owner_of_thread(output->trace, thread) == output->compositor;
}

/* What it sent drew nothing if the compositor then slept for refreshes on end, unless that was stopped or
 * frozen. */
static bool leads_to_commit(const Output *output, uint32_t thread, Interval until_taken)
{
    const Schedule *schedule = &output->trace->schedule;
    ScheduleWalk walk = thread_walk(schedule, thread, until_taken);
    for (StateSlice sleep;
         thread_walk_next_long(&walk, THREAD_SLEEPING, MOST_IDLE_PERIODS * output->period, &sleep);)
        if (!sleep.is_stopped && sleep.when.begin >= until_taken.begin && sleep.when.end <= until_taken.end &&
            (sleep.waker == NONE ||
             thread_last_sleep(schedule, thread, (Interval){until_taken.begin + 1, sleep.when.begin}).waker !=
                 sleep.waker))
            return false;
    return true;
}

static void add_wakeups(const Output *output, uint32_t thread, Handovers *sent)
{
    ScheduleWalk walk = thread_walk(&output->trace->schedule, thread, output->trace->range);
    for (StateSlice sleep; thread_walk_next_long(&walk, THREAD_SLEEPING, 0, &sleep);) {
        if (sleep.waker == NONE || is_of_compositor(output, sleep.waker) ||
            thread_serves_interrupts(output->trace, sleep.waker))
            continue;
        size_t next = VEC_COUNT_BELOW(output->commits, sleep.when.end);
        if (next < output->commits.count &&
            leads_to_commit(output, thread, (Interval){sleep.when.end, output->commits.items[next].key}))
            VEC_PUSH(*sent,
                     (Handover){sleep.when.end, sleep.waker, output->commits.items[next].index, thread});
    }
}

static int compare_handovers(const void *a, const void *b)
{
    const Handover *left = a;
    const Handover *right = b;
    return left->time != right->time ? COMPARE(left->time, right->time)
                                     : COMPARE(left->thread, right->thread);
}

/* Of all that one process sends before a commit, the last is taken to be its frame. */
static Senders find_senders(const Output *output)
{
    Handovers sent = {0};
    for (uint32_t thread = 0; thread < output->trace->schedule.threads.count; thread++)
        if (is_of_compositor(output, thread))
            add_wakeups(output, thread, &sent);
    VEC_SORT(sent, compare_handovers);
    Senders senders = {0};
    Map places = {0};
    size_t of_commit = 0;
    uint32_t first_sender = NONE;
    VEC_EACH(const Handover, handover, sent) {
        Owner owner = owner_of_thread(output->trace, handover->thread);
        uint32_t *place = map_slot(&places, (uint64_t)owner, 0);
        *place = MIN(*place, (uint32_t)senders.count);
        VEC_COVER(senders, *place);
        Sender *sender = &senders.items[*place];
        sender->owner = owner;
        if (sender->handovers.count && VEC_LAST(sender->handovers).commit == handover->commit) {
            VEC_LAST(sender->handovers) = *handover;
            continue;
        }
        VEC_PUSH(sender->handovers, *handover);
        of_commit = handover > sent.items && handover[-1].commit == handover->commit ? of_commit + 1 : 1;
        first_sender = of_commit == 1 ? *place : first_sender;
        senders.items[first_sender].alone += of_commit == 1;
        senders.items[first_sender].alone -= of_commit == 2;
    }
    map_free(&places);
    VEC_FREE(sent);
    return senders;
}

static bool is_woken_by_compositor(const Output *output, uint32_t thread, Interval range, int relays)
{
    enum { MOST_SLEEPS = 8 };
    for (int sleeps = 0; sleeps < MOST_SLEEPS && range.end > range.begin; sleeps++) {
        StateSlice sleep = thread_last_sleep(&output->trace->schedule, thread, range);
        if (is_of_compositor(output, sleep.waker))
            return true;
        bool may_be_kin = sleep.waker != NONE &&
                          may_be_of_owner(output->trace, owner_of_thread(output->trace, thread), sleep.waker);
        if (may_be_kin && relays &&
            is_woken_by_compositor(output, sleep.waker, (Interval){range.begin, sleep.when.end}, relays - 1))
            return true;
        range.end = sleep.when.begin;
    }
    return false;
}

/* A bus or a seat's manager talks with the compositor too, but seldom, and when that paints for others. */
static bool is_client(const Output *output, const Sender *sender)
{
    const Handovers *handovers = &sender->handovers;
    size_t step = handovers->count / BASELINE_PEERS + 1;
    size_t tried = 0;
    size_t answers = 0;
    size_t soon = 0;
    for (size_t i = 1; i < handovers->count; i += step, tried++) {
        Interval between = {handovers->items[i - 1].time, handovers->items[i].time};
        answers += is_woken_by_compositor(output, handovers->items[i].thread, between, MOST_RELAYS);
        soon += interval_length(between) <= LONGEST_FRAME;
    }
    return handovers->count >= LEAST_FRAMES && 2 * answers >= tried &&
           (2 * soon >= tried || 2 * sender->alone >= handovers->count);
}

/* A compositor that is held up is not asleep, so what a client sends then wakes nobody. The client's own
 * sleep shows it. */
static Nanos sent_while_held(const Output *output, Handover last, Interval range)
{
    const Schedule *schedule = &output->trace->schedule;
    StateSlice sleep = thread_state_at(schedule, last.thread, range.end);
    if (sleep.state != THREAD_SLEEPING || sleep.when.begin <= range.begin)
        return UNKNOWN;
    StateSlice held = thread_state_at(schedule, last.receiver, sleep.when.begin);
    bool is_held = held.state != THREAD_UNKNOWN && (held.state != THREAD_SLEEPING || held.is_stopped) &&
                   interval_length(held.when) > output->period / 2;
    return is_held ? sleep.when.begin : UNKNOWN;
}

/* Nor does it wake one that happens to be awake. That shows as a run like the client's last that sent
 * something. */
static Nanos sent_while_awake(const Output *output, Handover last, Interval range)
{
    const Schedule *schedule = &output->trace->schedule;
    StateSlice before =
        thread_last_sleep(schedule, last.thread, (Interval){last.time - output->period, last.time});
    Nanos usual_work =
        thread_times(schedule, last.thread, (Interval){before.when.end, last.time}).in[THREAD_RUNNING];
    ScheduleWalk walk = thread_walk(schedule, last.thread, range);
    for (StateSlice sleep, earlier = {0};
         before.state == THREAD_SLEEPING && thread_walk_next_long(&walk, THREAD_SLEEPING, 0, &sleep);
         earlier = sleep)
        if (earlier.state == THREAD_SLEEPING && earlier.waker == before.waker &&
            2 * thread_times(schedule, last.thread, (Interval){earlier.when.end, sleep.when.begin})
                        .in[THREAD_RUNNING] >=
                usual_work &&
            thread_state_at(schedule, last.receiver, sleep.when.begin).state <= THREAD_RUNNABLE)
            return sleep.when.begin;
    return UNKNOWN;
}

static void add_unseen_handovers(const Output *output, Handovers *handovers)
{
    size_t count = handovers->count;
    for (size_t i = 1; i < count; i++) {
        Handover last = handovers->items[i - 1];
        bool is_steady = i > 1 && handovers->items[i - 2].commit + 1 == last.commit;
        for (size_t next = VEC_COUNT_BELOW(output->commits, last.time) + 1;
             output->commits.items[MIN(next, output->commits.count - 1)].index < handovers->items[i].commit;
             next++) {
            Interval range = {output->commits.items[next - 1].key, output->commits.items[next].key};
            Nanos sent = sent_while_held(output, last, range);
            if (!known(sent) && is_steady)
                sent = sent_while_awake(output, last, range);
            if (!known(sent))
                break;
            VEC_PUSH(*handovers,
                     (Handover){sent, last.thread, output->commits.items[next].index, last.receiver});
        }
    }
    VEC_SORT(*handovers, compare_handovers);
}

static double fit_of(const Search *search, const Handovers *handovers)
{
    const Lane *flips = search->frames->commits.items[handovers->items[0].commit].flips;
    Int64Vec times = {0};
    VEC_EACH(const Mark, mark, flips->marks)
        VEC_PUSH(times, mark->begin);
    const Display *display = best_fit(&search->displays, &times).display;
    times.count = 0;
    VEC_EACH(const Handover, handover, *handovers)
        VEC_PUSH(times, handover->time);
    double score = display ? fit_to(display, &times).score : 0;
    VEC_FREE(times);
    return score;
}

/* A client's frames precede every display's commits. They are for the one that takes most of them, or that
 * they keep time with. */
static void offer_handovers(Search *search, Owner owner, Handovers handovers)
{
    Handovers *own = &client_of(search, owner)->handovers;
    bool is_better = !are_alike(own->count, handovers.count)
                         ? handovers.count > own->count
                         : fit_of(search, &handovers) > fit_of(search, own);
    VEC_FREE(*(is_better ? own : &handovers));
    *own = is_better ? handovers : *own;
    map_put(&search->frames->partners, (uint64_t)owner, 0, 0);
}

static void add_clients(Output *output)
{
    Senders senders = find_senders(output);
    VEC_EACH(Sender, sender, senders) {
        if (map_get(&output->search->frames->partners, (uint64_t)sender->owner, 1) != NONE ||
            !is_client(output, sender)) {
            VEC_FREE(sender->handovers);
            continue;
        }
        add_unseen_handovers(output, &sender->handovers);
        offer_handovers(output->search, sender->owner, sender->handovers);
        client_of(output->search, output->compositor)->has_clients = true;
    }
    VEC_FREE(senders);
}

static Nanos period_of(const Search *search, const KeyedVec *commits)
{
    Int64Vec flips = {0};
    VEC_EACH(const Keyed, entry, *commits)
        VEC_PUSH(flips, search->frames->commits.items[entry->index].flip);
    const Display *display = best_fit(&search->displays, &flips).display;
    VEC_FREE(flips);
    return MAX(display ? display->period : 0, USUAL_REFRESH);
}

void find_handovers(Search *search)
{
    const Trace *trace = search->trace;
    Frames *frames = search->frames;
    VEC(Output) outputs = {0};
    Map places = {0};
    for (uint32_t i = 0; i < frames->commits.count; i++) {
        const Commit *commit = &frames->commits.items[i];
        if (commit->thread == NONE)
            continue;
        Owner owner = owner_of_thread(trace, commit->thread);
        uint32_t *place = map_slot(&places, (uint64_t)owner, key_of_address(commit->flips));
        if (*place == NONE) {
            *place = (uint32_t)outputs.count;
            VEC_PUSH(outputs, (Output){search, trace, .compositor = owner});
            map_put(&frames->partners, (uint64_t)owner, 0, 0);
            map_put(&frames->partners, (uint64_t)owner, 1, 0);
        }
        assert(*place < outputs.count);
        VEC_PUSH(outputs.items[*place].commits, (Keyed){commit->taken, i});
        Client *client = client_of(search, owner);
        VEC_PUSH(client->handovers, (Handover){commit->time, commit->thread, i, NONE});
    }
    VEC_EACH(Output, output, outputs) {
        output->period = period_of(search, &output->commits);
        add_clients(output);
        VEC_FREE(output->commits);
    }
    VEC_FREE(outputs);
    map_free(&places);
}
