#include "thread_list.h"

#include "gpugantt/base/sort.h"
#include "gpugantt/model/waits.h"

#define HEAVIEST_MARK (50 * MILLISECOND)

/* A thread draws frames if it spends at least this part of what the busiest does on them. */
enum { DRAWING_DIVISOR = 8 };

static Nanos drawing_time(const Lane *lane)
{
    Nanos sum = 0;
    VEC_EACH(const Mark, mark, lane->marks)
        sum += CLAMP(mark->end - mark->begin, 1, HEAVIEST_MARK);
    return sum;
}

Roles find_roles(const Trace *trace)
{
    Roles roles = {0};
    VEC_RESERVE(roles, trace->threads.count);
    for (size_t i = 0; i < trace->threads.count; i++)
        VEC_PUSH(roles, (Role){.context = NONE});
    VEC_EACH(const Job, job, trace->jobs)
        if (job->thread != NONE && roles.items[job->thread].jobs++ == 0)
            roles.items[job->thread].context = job->context;
    VEC_EACH(const Lane, lane, trace->lanes) {
        if (lane->thread == NONE || lane->unit)
            continue;
        roles.items[lane->thread].has_lanes = true;
        if (lane->kind == LANE_MARKER && lane->depth == 0 && lane->layer != LAYER_ASYNC)
            roles.items[lane->thread].drawing = drawing_time(lane);
    }
    return roles;
}

static void give_prominence(Roles *roles, uint32_t thread, uint32_t prominence)
{
    if (thread != NONE)
        roles->items[thread].prominence = MAX(roles->items[thread].prominence, prominence);
}

/* Series with late frames come first, in their own order. An application's main thread handles its input. */
void add_frames_to_roles(Roles *roles, const Trace *trace, const Frames *frames)
{
    uint32_t count = (uint32_t)frames->series.count;
    VEC_EACH(Role, role, *roles)
        role->prominence = 0;
    for (uint32_t i = 0; i < count; i++) {
        const FrameSeries *series = &frames->series.items[i];
        if (series->is_minor || series->count == 0)
            continue;
        bool is_late = false;
        for (uint32_t frame = series->first; frame < series->first + series->count; frame++)
            is_late |= frames->frames.items[frame].late;
        uint32_t prominence = (is_late ? 2 * count : count) - i;
        give_prominence(roles, series->thread, prominence);
        give_prominence(roles, series->render_thread, prominence);
        uint32_t main_thread = series->tgid == NO_PID ? NONE
                                                      : thread_find(trace, series->tgid,
                                                                    frames->frames.items[series->first].mark);
        if (main_thread != NONE && roles->items[main_thread].has_lanes)
            give_prominence(roles, main_thread, prominence);
    }
}

static void list_members(ThreadList *thread_list, const Trace *trace, const Roles *roles)
{
    Nanos most_drawing = 0;
    bool has_frames = false;
    VEC_EACH(const Role, role, *roles) {
        most_drawing = MAX(most_drawing, role->drawing);
        has_frames |= role->prominence && role->drawing;
    }
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const Role *role = &roles->items[i];
        const Thread *thread = &trace->threads.items[i];
        /* Where marked frames are known, long spans elsewhere are no sign of drawing: a poll has them too. */
        bool draws = role->prominence || (!has_frames && role->drawing > most_drawing / DRAWING_DIVISOR);
        if (role->jobs || role->has_lanes || state_log_of(&trace->schedule.threads, i)->count)
            VEC_PUSH(thread_list->members,
                     (Member){.thread = i,
                              .namesakes = thread->generation,
                              .tid = thread->pid,
                              .tgid = thread->tgid,
                              .name = thread_label(trace, i),
                              .leads = role->jobs || draws || thread_wait_lane(trace, i)});
    }
}

typedef struct {
    ListedProcess process;
    uint64_t jobs;
    Nanos drawing;
    uint32_t first_member, prominence;
} Candidate;

typedef VEC(Candidate) Candidates;

static Candidates gather_processes(ThreadList *thread_list, const Roles *roles)
{
    Candidates candidates = {0};
    VEC_RESERVE(candidates, thread_list->members.count);
    Map places = {0};
    for (uint32_t i = 0; i < thread_list->members.count; i++) {
        Member *member = &thread_list->members.items[i];
        uint32_t *place =
            map_slot(&places, member->tgid == NO_PID, member->tgid == NO_PID ? i : (uint32_t)member->tgid);
        if (*place == NONE) {
            *place = (uint32_t)candidates.count;
            VEC_PUSH(candidates, (Candidate){.process.tgid = member->tgid, .first_member = i});
        }
        Candidate *candidate = &candidates.items[member->process = *place];
        candidate->process.size++;
        candidate->process.leads |= member->leads;
        if (member->tid == member->tgid)
            candidate->process.name = member->name;
        candidate->prominence = MAX(candidate->prominence, roles->items[member->thread].prominence);
        candidate->jobs += roles->items[member->thread].jobs;
        candidate->drawing += roles->items[member->thread].drawing;
    }
    map_free(&places);
    return candidates;
}

/* Those that make frames come first, and then those that both feed the GPU and mark their work. */
static int compare_candidates(const void *a, const void *b)
{
    const Candidate *left = a;
    const Candidate *right = b;
    const int orders[] = {COMPARE(right->process.leads, left->process.leads),
                          COMPARE(right->prominence, left->prominence),
                          COMPARE(right->jobs > 0, left->jobs > 0),
                          COMPARE(right->drawing, left->drawing),
                          COMPARE(right->jobs, left->jobs),
                          COMPARE(left->process.tgid, right->process.tgid),
                          COMPARE(left->first_member, right->first_member)};
    size_t at = 0;
    while (at + 1 < COUNT_OF(orders) && orders[at] == 0)
        at++;
    return orders[at];
}

static int compare_members(const void *a, const void *b)
{
    const Member *left = a;
    const Member *right = b;
    return left->process != right->process ? COMPARE(left->process, right->process)
           : left->leads != right->leads   ? COMPARE(right->leads, left->leads)
           : left->tid != right->tid       ? COMPARE(left->tid, right->tid)
                                           : COMPARE(left->namesakes, right->namesakes);
}

ThreadList thread_list_build(const Trace *trace, const Roles *roles)
{
    ThreadList thread_list = {0};
    list_members(&thread_list, trace, roles);
    if (thread_list.members.count == 0)
        return thread_list;
    Candidates candidates = gather_processes(&thread_list, roles);
    VEC_SORT(candidates, compare_candidates);
    uint32_t *place_of = allocate(candidates.count, sizeof *place_of); /* by the order before sorting */
    ListedProcess rest = {.tgid = NO_PID};
    VEC_EACH(Candidate, candidate, candidates) {
        bool is_alone = candidate->process.size == 1;
        bool joins_rest = is_alone && !candidate->process.leads;
        place_of[thread_list.members.items[candidate->first_member].process] =
            joins_rest ? NONE : (uint32_t)thread_list.processes.count;
        candidate->process.tgid = is_alone ? NO_PID : candidate->process.tgid;
        rest.size += joins_rest;
        if (!joins_rest)
            VEC_PUSH(thread_list.processes, candidate->process);
    }
    VEC_EACH(Member, member, thread_list.members)
        member->process = MIN(place_of[member->process], (uint32_t)thread_list.processes.count);
    if (rest.size)
        VEC_PUSH(thread_list.processes, rest);
    VEC_SORT(thread_list.members, compare_members);
    free(place_of);
    VEC_FREE(candidates);
    return thread_list;
}

void thread_list_free(ThreadList *thread_list)
{
    VEC_FREE(thread_list->members);
    VEC_FREE(thread_list->processes);
}
