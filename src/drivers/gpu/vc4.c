/*
 * vc4, on the Raspberry Pi 0 to 3. A submission is binned and then rendered, as two jobs with one seqno; a
 * blit is only rendered. Each block runs one job at a time, so a submit is a true begin.
 *
 * The ioctl has no seqno. A submission that finds the GPU free is started in its own ioctl, which anchors it.
 * The others are started by interrupts, and are counted off from the anchors:
 *
 *   ioctls     a     b     c     d
 *   seqnos    40    41    42    43
 *              ^ anchor          ^ anchor        3 ioctls on, and 3 seqnos: none failed between them
 */
#include "gpugantt/link/driver.h"
#include "gpugantt/link/serial_queue.h"
#include "ioctls.h"

enum { SEQNO, IS_RENDER };
typedef enum { BIN, RENDER, PHASE_COUNT } Phase;

/* An interrupt starts the next job within this long of logging an end. */
#define INTERRUPT_LENGTH (100 * MICROSECOND)
/* Two threads' ioctls that begin as close as this may have taken their seqnos in either order. */
#define IOCTL_LENGTH MILLISECOND

typedef struct {
    uint32_t jobs[PHASE_COUNT];
    uint32_t seqno, epoch;
    uint32_t starter; /* the thread that started it, unless an interrupt did */
} Submission;

typedef struct {
    Ioctl ioctl;     /* its detail is the size of the binner's list */
    uint32_t anchor; /* the submission that it started */
} Request;

typedef struct {
    SerialQueue queues[PHASE_COUNT];
    bool saw_end;
    VEC(Submission) submissions;
    VEC(Request) requests;
    Map by_seqno;     /* (epoch, seqno) -> submission */
    Map last_request; /* thread -> request */
    uint32_t epoch;   /* how often seqnos have started over */
    struct {
        Nanos time;
        int32_t pid;
        uint16_t cpu;
    } last_end;
} Vc4;

static SerialQueue *queue_of(Linker *linker, Vc4 *vc4, Phase phase)
{
    vc4->queues[phase].block = link_block(linker, phase, phase == BIN ? "vc4_bin" : "vc4_render");
    return &vc4->queues[phase];
}

static Submission *find_submission(const Vc4 *vc4, uint32_t epoch, uint32_t seqno)
{
    uint32_t index = map_get(&vc4->by_seqno, epoch, seqno);
    return index == NONE ? NULL : &vc4->submissions.items[index];
}

static void on_signal(Linker *linker, void *state, const Signal *signal)
{
    const Vc4 *vc4 = state;
    const Submission *submission = find_submission(vc4, vc4->epoch, signal->seqno);
    if (submission)
        link_signalled_by(linker, submission->jobs[RENDER], signal);
}

static void on_ioctl(Linker *linker, void *state, const Record *record)
{
    Vc4 *vc4 = state;
    Request request = {ioctl_of_record(linker, record_u32(record, 0)), NONE};
    map_put(&vc4->last_request, request.ioctl.thread, 0, (uint32_t)vc4->requests.count);
    VEC_PUSH(vc4->requests, request);
}

/* Not every form of trace has the flags that tell. */
static bool is_in_interrupt(const Vc4 *vc4, const Record *record)
{
    return record_in_interrupt(record) || record->pid <= 0 ||
           (vc4->last_end.pid == record->pid && vc4->last_end.cpu == record->cpu &&
            record->time - vc4->last_end.time <= INTERRUPT_LENGTH);
}

static void add_fence(Linker *linker, uint32_t job, FenceRole role, Phase phase)
{
    link_add_fence(linker, FENCE_SEQNO, phase,
                   (FenceUse){.value = link_id(linker, job), .role = role, .job = job, .producer = NONE});
}

static bool fits(const Request *request, const Submission *submission)
{
    return request->ioctl.open && (request->ioctl.detail != 0) == (submission->jobs[BIN] != NONE);
}

static Submission *new_submission(Linker *linker, Vc4 *vc4, const Record *record, Phase first)
{
    Submission submission = {{NONE, NONE},
                             record_u32(record, SEQNO),
                             vc4->epoch,
                             is_in_interrupt(vc4, record) ? NONE : link_thread(linker)};
    for (Phase phase = first; phase < PHASE_COUNT; phase++) {
        uint32_t job = submission.jobs[phase] = link_new_job(linker, 0);
        link_job(linker, job)->block = queue_of(linker, vc4, phase)->block;
        link_set_id(linker, job, record_u64(record, SEQNO));
        add_fence(linker, job, FENCE_SIGNALS, phase);
    }
    if (first == BIN)
        add_fence(linker, submission.jobs[RENDER], FENCE_WAITS, BIN);
    uint32_t index = (uint32_t)vc4->submissions.count;
    uint32_t own = submission.starter == NONE ? NONE : map_take(&vc4->last_request, submission.starter, 0);
    if (own != NONE && fits(&vc4->requests.items[own], &submission))
        vc4->requests.items[own].anchor = index;
    map_put(&vc4->by_seqno, submission.epoch, submission.seqno, index);
    VEC_PUSH(vc4->submissions, submission);
    link_listen_for_signals(linker, "vc4", on_signal, vc4);
    return &VEC_LAST(vc4->submissions);
}

static void on_begin(Linker *linker, void *state, const Record *record)
{
    Vc4 *vc4 = state;
    Phase phase = record_u32(record, IS_RENDER) ? RENDER : BIN;
    Submission *submission = find_submission(vc4, vc4->epoch, record_u32(record, SEQNO));
    if (submission && (phase == BIN || known(link_job(linker, submission->jobs[RENDER])->begin))) {
        vc4->epoch++;
        submission = NULL;
    }
    if (!submission)
        submission = new_submission(linker, vc4, record, phase);
    serial_begin(linker, queue_of(linker, vc4, phase), submission->jobs[phase], record_u64(record, SEQNO));
}

static void end(Linker *linker, Vc4 *vc4, const Record *record, Phase phase)
{
    serial_end(linker, queue_of(linker, vc4, phase), record_u64(record, SEQNO));
    vc4->saw_end = true;
    vc4->last_end.time = record->time;
    vc4->last_end.pid = record->pid;
    vc4->last_end.cpu = record->cpu;
}

static void on_bin_done(Linker *linker, void *state, const Record *record)
{
    end(linker, state, record, BIN);
}

static void on_render_done(Linker *linker, void *state, const Record *record)
{
    end(linker, state, record, RENDER);
}

static void on_wait(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_wait_for(linker, FENCE_SEQNO, RENDER, record_u64(record, SEQNO));
}

static void give_request(Linker *linker, Request *request, const Submission *submission, JobFlag flags)
{
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        uint32_t job = submission->jobs[phase];
        if (job == NONE)
            continue;
        ioctl_enqueues(linker, &request->ioctl, job);
        link_job(linker, job)->context = thread_as_context(linker, request->ioctl.thread);
        link_job(linker, job)->flags |= (uint16_t)flags;
    }
}

static bool may_have_raced(const Vc4 *vc4, size_t index)
{
    const Ioctl *own = &vc4->requests.items[index].ioctl;
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < vc4->requests.count; i++) {
        const Ioctl *other = &vc4->requests.items[i].ioctl;
        if (other->thread != own->thread && llabs(other->time - own->time) < IOCTL_LENGTH)
            return true;
    }
    return false;
}

static const Submission *anchored_by(const Vc4 *vc4, size_t request)
{
    return &vc4->submissions.items[vc4->requests.items[request].anchor];
}

/* Pairs the requests from `first` up to `end` by their distance from the one that is `anchor`. */
static void count_off(Linker *linker, Vc4 *vc4, size_t first, size_t end, size_t anchor)
{
    const Submission *fixed = anchored_by(vc4, anchor);
    Nanos fixed_time = vc4->requests.items[anchor].ioctl.time;
    for (size_t i = first; i < end; i++) {
        Request *request = &vc4->requests.items[i];
        Nanos time = request->ioctl.time;
        const Submission *submission =
            find_submission(vc4, fixed->epoch, fixed->seqno + (uint32_t)i - (uint32_t)anchor);
        if (!submission || !fits(request, submission) ||
            coverage_touches(&linker->trace->lost, (Interval){MIN(time, fixed_time), MAX(time, fixed_time)}))
            continue;
        const Job *job = link_job(linker, submission->jobs[submission->jobs[BIN] == NONE ? RENDER : BIN]);
        if (!known(job->enqueue) && time <= job->begin)
            give_request(linker, request, submission, may_have_raced(vc4, i) ? JOB_GUESSED : 0);
    }
}

/* `before` and `after` are neighbouring anchors, or SIZE_MAX at either end of the trace. */
static void pair_between(Linker *linker, Vc4 *vc4, size_t before, size_t after)
{
    size_t first = before == SIZE_MAX ? 0 : before + 1;
    size_t end = MIN(after, vc4->requests.count);
    if (before != SIZE_MAX && after != SIZE_MAX) {
        const Submission *early = anchored_by(vc4, before);
        const Submission *late = anchored_by(vc4, after);
        Interval between = {vc4->requests.items[before].ioctl.time, vc4->requests.items[after].ioctl.time};
        if (early->epoch == late->epoch && late->seqno - early->seqno != after - before &&
            !coverage_touches(&linker->trace->lost, between))
            return;
    }
    if (before != SIZE_MAX)
        count_off(linker, vc4, first, end, before);
    if (after != SIZE_MAX)
        count_off(linker, vc4, first, end, after);
}

static void pair_requests(Linker *linker, Vc4 *vc4)
{
    VEC_EACH(Request, request, vc4->requests)
        if (request->anchor != NONE)
            give_request(linker, request, &vc4->submissions.items[request->anchor], 0);
    size_t before = SIZE_MAX;
    for (size_t i = 0; i < vc4->requests.count; i++)
        if (vc4->requests.items[i].anchor != NONE) {
            pair_between(linker, vc4, before, i);
            before = i;
        }
    pair_between(linker, vc4, before, SIZE_MAX);
}

static void finish(Linker *linker, void *state)
{
    Vc4 *vc4 = state;
    if (vc4->submissions.count == 0)
        return;
    pair_requests(linker, vc4);
    VEC_EACH(const Submission, submission, vc4->submissions)
        for (Phase phase = submission->jobs[BIN] == NONE ? RENDER : BIN; phase < PHASE_COUNT; phase++) {
            Job *job = link_job(linker, submission->jobs[phase]);
            if (!known(job_start(job)))
                trace_discard_job(linker->trace, submission->jobs[phase]);
            if (vc4->requests.count == 0) {
                job->thread = submission->starter;
                job->context = thread_as_context(linker, submission->starter);
            }
        }
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        serial_finish(linker, &vc4->queues[phase], vc4->saw_end);
    /* A render from before the capture may outlast it. */
    if (!vc4->queues[RENDER].is_seen)
        trace_add_unseen(linker->trace, vc4->queues[RENDER].block, ALL_TIME);
}

static void release(void *state)
{
    Vc4 *vc4 = state;
    VEC_FREE(vc4->submissions);
    VEC_FREE(vc4->requests);
    map_free(&vc4->by_seqno);
    map_free(&vc4->last_request);
}

#define SEQNO_FIELD [SEQNO] = {.name = "seqno"}

static const EventSpec events[] = {
    {"vc4_submit_cl_ioctl", "vc4", ROLE_JOB, on_ioctl, {{.name = "bin_cl_size"}}},
    {"vc4_submit_cl",
     "vc4",
     ROLE_JOB,
     on_begin,
     {SEQNO_FIELD, [IS_RENDER] = {.name = "is_render", .spellings = "BCL%0|RCL%1"}}},
    {"vc4_bcl_end_irq", "vc4", ROLE_BYSTANDER, on_bin_done, {SEQNO_FIELD}},
    {"vc4_rcl_end_irq", "vc4", ROLE_BYSTANDER, on_render_done, {SEQNO_FIELD}},
    {"vc4_wait_for_seqno_begin", "vc4", ROLE_BACKGROUND, on_wait, {SEQNO_FIELD}},
    {"vc4_wait_for_seqno_end", "vc4", ROLE_BACKGROUND, link_on_wait_end, {SEQNO_FIELD}},
};

const Driver vc4_driver = {
    .name = "vc4",
    DRIVER_EVENTS(events),
    .needs = {{"vc4_submit_cl_ioctl", "each job's enqueue and owner"},
              {"vc4_submit_cl", "when jobs began (Linux 5.18 and later)"},
              {"vc4_rcl_end_irq", "when jobs ended"}},
    .clues = "vc4_",
    .state_size = sizeof(Vc4),
    .finish = finish,
    .release = release,
};
