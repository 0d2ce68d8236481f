#include "thread_list.h"

#include "gpugantt/base/sort.h"
#include "gpugantt/model/waits.h"

#define LONGEST_FRAME (50 * MILLISECOND)

/* A thread draws frames if it spends at least this part of what the busiest does on them. */
enum { DRAWING_DIVISOR = 8 };

static Nanos drawing_time(const Lane *lane)
{
    Nanos sum = 0;
    VEC_EACH(const Mark, mark, lane->marks)
        sum += CLAMP(mark->end - mark->begin, 1, LONGEST_FRAME);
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

size_t life_at(const Lives *lives, Nanos time)
{
    size_t ended = VEC_COUNT_BELOW(*lives, time + 1);
    return MIN(ended, MAX(lives->count, 1) - 1);
}

uint32_t thread_living_at(const Lives *lives, Nanos time)
{
    return lives->count ? lives->items[life_at(lives, time)].thread : NONE;
}

/* `latest` leads from an id to the last member that has it. */
static uint32_t add_member(ThreadList *thread_list, Map *latest, Member member)
{
    uint32_t *place = map_slot(latest, (uint32_t)member.tid, 0);
    member.namesakes = *place == NONE ? 0 : thread_list->members.items[*place].namesakes + 1;
    *place = (uint32_t)thread_list->members.count;
    VEC_PUSH(thread_list->members, member);
    return *place;
}

static void add_trace_members(ThreadList *thread_list, Map *latest, const Trace *trace, const Roles *roles,
                              uint32_t *member_of)
{
    Nanos most_drawing = 0;
    VEC_EACH(const Role, role, *roles)
        most_drawing = MAX(most_drawing, role->drawing);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const Role *role = &roles->items[i];
        const Thread *thread = &trace->threads.items[i];
        bool leads =
            role->jobs || role->drawing > most_drawing / DRAWING_DIVISOR || thread_wait_lane(trace, i);
        member_of[i] = !role->jobs && !role->has_lanes ? NONE
                                                       : add_member(thread_list, latest,
                                                                    (Member){.in_trace = i,
                                                                             .tid = thread->pid,
                                                                             .tgid = thread->tgid,
                                                                             .name = thread_label(trace, i),
                                                                             .leads = leads});
    }
}

static void list_members(ThreadList *thread_list, const Trace *trace, const Roles *roles,
                         const Schedule *schedule)
{
    uint32_t *member_of = allocate(trace->threads.count, sizeof *member_of);
    Map latest = {0};
    add_trace_members(thread_list, &latest, trace, roles, member_of);
    for (uint32_t i = 0; i < schedule->threads.count; i++) {
        const ScheduledThread *thread = &schedule->threads.items[i];
        uint32_t place = thread->in_trace == NONE ? NONE : member_of[thread->in_trace];
        uint32_t namesake = map_get(&latest, (uint32_t)thread->tid, 0);
        if (place == NONE && namesake != NONE && thread_list->members.items[namesake].name == thread->comm)
            place = namesake;
        if (place == NONE)
            place = add_member(thread_list, &latest,
                               (Member){.in_trace = thread->in_trace,
                                        .tid = thread->tid,
                                        .tgid = thread->tgid,
                                        .name = thread->comm});
        Member *member = &thread_list->members.items[place];
        VEC_PUSH(member->lives, (Life){thread->seen.end, i});
        if (member->in_trace != NONE && !trace->threads.items[member->in_trace].comm)
            member->name = thread->comm;
    }
    map_free(&latest);
    free(member_of);
}

typedef struct {
    ListedProcess process;
    uint64_t jobs;
    Nanos drawing;
    uint32_t first_member;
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
        if (member->in_trace != NONE) {
            candidate->jobs += roles->items[member->in_trace].jobs;
            candidate->drawing += roles->items[member->in_trace].drawing;
        }
    }
    map_free(&places);
    return candidates;
}

/* Those that both feed the GPU and mark their work come first. */
static int compare_candidates(const void *a, const void *b)
{
    const Candidate *left = a;
    const Candidate *right = b;
    const int orders[] = {COMPARE(right->process.leads, left->process.leads),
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

ThreadList thread_list_build(const Trace *trace, const Roles *roles, const Schedule *schedule)
{
    ThreadList thread_list = {0};
    VEC_RESERVE(thread_list.members, schedule->threads.count);
    list_members(&thread_list, trace, roles, schedule);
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
    VEC_EACH(Member, member, thread_list->members)
        VEC_FREE(member->lives);
    VEC_FREE(thread_list->members);
    VEC_FREE(thread_list->processes);
}
