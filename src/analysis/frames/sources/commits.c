/*
 * Who committed each page flip. The kernel carries an atomic commit out in a worker that the compositor
 * wakes, or in the compositor's own call, and either sleeps uninterruptibly until the interrupt of the flip.
 * A driver that leaves nobody waiting still wakes the compositor there, to read the flip's event.
 */
#include "sources.h"

typedef struct {
    Commit *items;
    size_t count;
} Commits;

/* A commit's own place, and what one thread that woke at its flip says of it. */
typedef struct {
    uint32_t place;
    Commit commit;
    bool is_loose; /* the wake-up came a while after the flip, so this only counts for a known compositor */
} Claim;

typedef VEC(Claim) Claims;

static Nanos flip_before(const Trace *trace, Commits commits, size_t place)
{
    return place ? commits.items[place - 1].flip : trace->range.begin;
}

/* The commit before is pending until its flip, so this one's worker was woken after that. */
static bool take_waiter(const Trace *trace, uint32_t thread, StateSlice wait, Nanos earliest, Commit *commit)
{
    commit->time = commit->ready = wait.when.begin;
    commit->thread = thread;
    if (!thread_serves_interrupts(trace, thread))
        return true;
    const WorkItem *item = work_item_at(&trace->schedule, thread, wait.when.begin);
    StateSlice idle =
        thread_last_sleep(&trace->schedule, thread, (Interval){earliest - WAKE_LATENCY, wait.when.begin});
    bool is_logged = item && item->queued >= earliest - WAKE_LATENCY;
    commit->worker = thread;
    commit->thread = is_logged ? item->queuer : idle.waker;
    commit->time = is_logged ? item->queued : idle.when.end;
    return commit->thread != NONE && !thread_serves_interrupts(trace, commit->thread);
}

static Claims find_claims(const Trace *trace, const Lane *flips, Commits commits)
{
    Claims claims = {0};
    for (uint32_t thread = 0; thread < trace->schedule.threads.count; thread++) {
        ScheduleWalk walk = thread_walk(&trace->schedule, thread, trace->range);
        for (StateSlice wait; thread_walk_next_long(&walk, THREAD_BLOCKED, 0, &wait);) {
            size_t place = VEC_COUNT_BELOW(flips->marks, MAX(wait.when.end - WAKE_LATENCY, wait.when.begin));
            bool is_loose =
                place == commits.count || commits.items[place].flip > wait.when.end + WAKE_LATENCY;
            if (is_loose && (place-- == 0 || commits.items[place].flip <= wait.when.begin ||
                             wait.when.end - commits.items[place].flip > LONGEST_IDLE_EXIT))
                continue;
            if (wait.reason.kind == SLEEP_ON_STORAGE || wait.reason.kind == SLEEP_ON_PAGE)
                continue;
            Claim claim = {(uint32_t)place, commits.items[place], is_loose};
            Nanos earliest = flip_before(trace, commits, place);
            if (wait.when.begin >= earliest - WAKE_LATENCY &&
                take_waiter(trace, thread, wait, earliest, &claim.commit))
                VEC_PUSH(claims, claim);
        }
    }
    return claims;
}

typedef struct {
    uint32_t votes, first, last;
} Tally;

/* Other waits end at a flip by chance. A compositor's end at most flips for as long as it has the display. */
static void settle_claims(const Trace *trace, const Claims *claims, Commits commits)
{
    Map places = {0};
    VEC(Tally) tallies = {0};
    IndexVec tally_of_claim = {0};
    VEC_EACH(const Claim, claim, *claims) {
        uint32_t *place = map_slot(&places, (uint64_t)owner_of_thread(trace, claim->commit.thread), 0);
        *place = MIN(*place, (uint32_t)tallies.count);
        VEC_COVER(tallies, *place);
        Tally *tally = &tallies.items[*place];
        if (!claim->is_loose)
            *tally = (Tally){tally->votes + 1, tally->votes ? MIN(tally->first, claim->place) : claim->place,
                             MAX(tally->last, claim->place)};
        VEC_PUSH(tally_of_claim, *place);
    }
    uint32_t *votes = allocate(commits.count, sizeof *votes);
    for (size_t i = 0; i < tally_of_claim.count; i++) {
        const Claim *claim = &claims->items[i];
        const Tally *tally = &tallies.items[tally_of_claim.items[i]];
        uint32_t weight = claim->is_loose ? 1 : tally->votes;
        if (tally->votes >= LEAST_PEERS && 2 * tally->votes > tally->last - tally->first &&
            weight > votes[claim->place]) {
            commits.items[claim->place] = claim->commit;
            votes[claim->place] = weight;
        }
    }
    free(votes);
    VEC_FREE(tally_of_claim);
    VEC_FREE(tallies);
    map_free(&places);
}

/* The event is logged before its reader is woken, and those that only wait for a vblank are woken earlier. */
static uint32_t usual_reader(const Trace *trace, Commits commits)
{
    size_t step = commits.count / BASELINE_PEERS + 1;
    size_t most = commits.count / step;
    uint32_t reader = NONE;
    for (uint32_t thread = 0; thread < trace->schedule.threads.count; thread++) {
        size_t score = 0;
        for (size_t i = 0; i < commits.count && !thread_serves_interrupts(trace, thread); i += step) {
            Nanos flip = commits.items[i].flip;
            StateSlice sleep = thread_state_at(&trace->schedule, thread, flip - WAKE_LATENCY);
            if (sleep.state == THREAD_SLEEPING && sleep.when.end <= flip + WAKE_LATENCY &&
                (sleep.wake != WAKE_BY_THREAD || thread_serves_interrupts(trace, sleep.waker)))
                score += sleep.when.end >= flip ? 3 : 2;
        }
        reader = score > most ? thread : reader;
        most = MAX(most, score);
    }
    return reader;
}

/* With no waiter, the commit is taken to end the thread's last run before the flip. */
static void take_last_run(const Trace *trace, uint32_t thread, Nanos earliest, Commit *commit)
{
    StateSlice last = thread_state_at(&trace->schedule, thread, commit->flip - WAKE_LATENCY);
    Nanos end = last.state == THREAD_SLEEPING ? last.when.begin : commit->flip - WAKE_LATENCY;
    if (last.state != THREAD_UNKNOWN && end > earliest) {
        commit->thread = thread;
        commit->time = commit->ready = end;
    }
}

/* A thread that commits for its process shows what that had painted when it was last given work. */
static Nanos taken_by(const Trace *trace, const Commit *commit, Nanos earliest)
{
    for (Interval rest = {earliest, commit->time}; rest.end > rest.begin;) {
        StateSlice sleep = thread_last_sleep(&trace->schedule, commit->thread, rest);
        if (sleep.waker != NONE &&
            owner_of_thread(trace, sleep.waker) == owner_of_thread(trace, commit->thread))
            return sleep.when.end;
        rest.end = sleep.when.begin;
    }
    return commit->time;
}

/* The kernel waits for the fences of what is committed, whoever drew it. */
static void add_awaited_jobs(const Trace *trace, const Lane *flips, Commits commits)
{
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        size_t place = known(job->end) ? VEC_COUNT_BELOW(flips->marks, job->end) : commits.count;
        Commit *commit = &commits.items[place];
        if (place == commits.count || commit->thread == NONE || job_start(job) > commit->time ||
            job->end <= commit->time || job->flags & JOB_LATE_END ||
            (commit->job != NONE && job->end < trace->jobs.items[commit->job].end))
            continue;
        bool is_own =
            owner_of_thread(trace, thread_of_job(trace, job)) == owner_of_thread(trace, commit->thread);
        if (commit->worker == NONE ? is_own : job->end <= commit->ready) {
            commit->job = i;
            commit->ready = MAX(commit->ready, job->end);
        }
    }
}

static void complete_commits(const Trace *trace, const Lane *flips, Commits commits)
{
    Claims claims = find_claims(trace, flips, commits);
    settle_claims(trace, &claims, commits);
    VEC_FREE(claims);
    uint32_t thread = NONE;
    for (size_t i = commits.count; i-- > 0;)
        thread = commits.items[i].thread == NONE ? thread : commits.items[i].thread;
    /* The first flip's waiter may have gone to sleep before the trace began, and then its commit is unknown.
     */
    size_t first = thread != NONE;
    /* Whoever passes a vblank on is woken with the flips too, so jobs are the surer way back from one. */
    if (thread == NONE && trace->jobs.count == 0)
        thread = usual_reader(trace, commits);
    for (size_t i = 0; thread != NONE && i < commits.count; i++) {
        Commit *commit = &commits.items[i];
        if (commit->thread == NONE && i >= first)
            take_last_run(trace, thread, flip_before(trace, commits, i), commit);
        if (commit->thread == NONE)
            continue;
        thread = commit->thread;
        commit->ready = MIN(commit->ready, commit->flip);
        commit->taken = taken_by(trace, commit, flip_before(trace, commits, i));
    }
    add_awaited_jobs(trace, flips, commits);
}

void find_commits(Search *search)
{
    const Trace *trace = search->trace;
    Frames *frames = search->frames;
    VEC_EACH(const Lane, lane, trace->lanes) {
        if (lane->kind != LANE_FLIP || lane->marks.count < LEAST_PEERS || trace->drawing.shows_drawers ||
            !search_has_states(search, trace->range) || !trace->schedule.has_wakeups)
            continue;
        size_t first = frames->commits.count;
        VEC_EACH(const Mark, mark, lane->marks)
            VEC_PUSH(frames->commits,
                     (Commit){lane, UNKNOWN, UNKNOWN, UNKNOWN, mark->begin, NONE, NONE, NONE});
        complete_commits(trace, lane, (Commits){frames->commits.items + first, lane->marks.count});
    }
}
