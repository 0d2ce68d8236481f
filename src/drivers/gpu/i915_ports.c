/*
 * An engine runs the context in its first port, then the one in its second. A port holds any number of
 * consecutive requests of its context, and only the last of them gets an _out:
 *
 *   in A     in B (same context)        out B
 *   A =======|B ========================|         busy throughout; where A ended is a guess, unless it
 * signals
 *
 * Up to Linux 5.2 every request gets an _in, and a preemption logs its _out first. Later kernels log an _in
 * only for each port's last request, but again at every update of the ports, and then an unfinished _out for
 * the old contents. So a request leaves only when it has had as many _out as _in, and none after it is left.
 */
#include "i915_ports.h"

#include "gpugantt/base/sort.h"
#include "gpugantt/link/driver.h"

#include <assert.h>

enum { MOST_PORTS = 4 }; /* two in use, and two being loaded */

typedef enum { REQUEST_NEW, REQUEST_IN_PORT, REQUEST_UNLOADED, REQUEST_GONE } RequestState;

typedef struct {
    Nanos entered;
    uint32_t previous; /* in its context */
    uint32_t next;     /* in its port */
    int32_t loads;     /* _in less _out */
    uint32_t update;   /* the engine's, at its last _in */
    RequestState state;
} Request;

typedef struct {
    uint32_t context, first, last;
} Port;

typedef struct {
    Port ports[MOST_PORTS]; /* oldest first */
    size_t port_count;
    uint32_t running, promoted; /* contexts; the second was the last to be put in the first port */
    Nanos since;                /* of the last change */
    Nanos blind_from;           /* UNKNOWN once no request from before the trace, or a loss, can be left */
    uint32_t updates;
} Engine;

typedef struct {
    Trace *trace;
    Request *requests; /* by job */
    Engine *engines;   /* by block */
    bool has_enqueues, preempts, reloads, signals;
} Replay;

static Job *job_at(const Replay *replay, uint32_t job)
{
    return &replay->trace->jobs.items[job];
}

static bool has_own_end(const Job *job)
{
    return known(job->end) && !(job->flags & JOB_LATE_END);
}

static bool is_later(uint64_t seqno, uint64_t than)
{
    return unwrap(0, seqno - than, 32) > 0;
}

static Port *port_of(Engine *engine, uint32_t context)
{
    for (size_t i = 0; i < engine->port_count; i++)
        if (engine->ports[i].context == context)
            return &engine->ports[i];
    return NULL;
}

static uint32_t block_of(const Replay *replay, const Engine *engine)
{
    return (uint32_t)(engine - replay->engines);
}

static void mark_unseen(Replay *replay, const Engine *engine, Nanos from, Nanos to)
{
    trace_add_unseen(replay->trace, block_of(replay, engine), (Interval){from, to});
}

/* Shares out the time since the last change among the running port's requests, up to `finished` if any. */
static void charge(Replay *replay, Engine *engine, Nanos until, uint32_t finished)
{
    const Port *port = port_of(engine, engine->running);
    Nanos at = engine->since;
    engine->since = until;
    for (uint32_t index = port ? port->first : NONE; index != NONE;) {
        Job *job = job_at(replay, index);
        uint32_t next = replay->requests[index].next;
        bool takes_rest = index == finished || next == NONE || (finished == NONE && has_own_end(job));
        Nanos end = takes_rest ? until : CLAMP(replay->requests[next].entered, at, until);
        if (end > at || index == finished) {
            trace_add_slice(replay->trace, index, block_of(replay, engine), (Interval){at, end});
            job->flags |= JOB_INFERRED;
        }
        if (takes_rest)
            break;
        job->flags |= JOB_MERGED | JOB_GUESSED | JOB_CLIPPED;
        job_at(replay, next)->flags |= JOB_MERGED | JOB_GUESSED;
        at = end;
        index = next;
    }
}

/* Takes the port's requests out, up to and including `last`. */
static void unload(Replay *replay, Engine *engine, Port *port, uint32_t last, RequestState state)
{
    for (uint32_t index = NONE; index != last;) {
        assert(port->first != NONE);
        index = port->first;
        port->first = replay->requests[index].next;
        replay->requests[index].state = state;
        replay->requests[index].loads = 0;
    }
    if (port->first != NONE)
        return;
    engine->running = engine->running == port->context ? NONE : engine->running;
    engine->promoted = engine->promoted == port->context ? NONE : engine->promoted;
    engine->port_count--;
    memmove(port, port + 1, (size_t)(engine->ports + engine->port_count - port) * sizeof *port);
}

/* The event that took these requests out is missing. */
static void abandon(Replay *replay, Engine *engine, Port *port, Nanos now)
{
    for (uint32_t index = port->first; index != NONE; index = replay->requests[index].next)
        job_at(replay, index)->flags |= JOB_CLIPPED;
    mark_unseen(replay, engine, engine->since, now);
    unload(replay, engine, port, port->last, REQUEST_GONE);
}

static void switch_to(Replay *replay, Engine *engine, uint32_t context, Nanos now)
{
    if (context == engine->running)
        return;
    charge(replay, engine, now, NONE);
    engine->running = context;
}

static void run_next(Replay *replay, Engine *engine, Nanos now)
{
    if (engine->running == NONE && engine->port_count)
        switch_to(replay, engine, engine->promoted != NONE ? engine->promoted : engine->ports[0].context,
                  now);
}

static bool awaits_port(const Replay *replay, uint32_t index, Nanos now)
{
    const Job *job = job_at(replay, index);
    RequestState state = replay->requests[index].state;
    return (state == REQUEST_NEW || state == REQUEST_UNLOADED) && !(known(job->end) && job->end < now);
}

/* A request brings along the earlier ones of its context that have yet to run. */
static void load(Replay *replay, Engine *engine, uint32_t index, Nanos now)
{
    uint32_t context = job_at(replay, index)->context;
    if (!port_of(engine, context)) {
        if (engine->port_count == MOST_PORTS)
            abandon(replay, engine, engine->ports, now);
        engine->ports[engine->port_count++] = (Port){context, NONE, NONE};
    }
    uint32_t first = NONE;
    for (uint32_t at = index; at != NONE && (at == index || awaits_port(replay, at, now));
         at = replay->requests[at].previous) {
        replay->requests[at] = (Request){now, replay->requests[at].previous, first, 0, 0, REQUEST_IN_PORT};
        job_at(replay, at)->block = block_of(replay, engine);
        first = at;
    }
    Port *port = port_of(engine, context);
    if (port->first == NONE)
        port->first = first;
    else
        replay->requests[port->last].next = first;
    port->last = index;
}

static void on_in(Replay *replay, Engine *engine, const PortEvent *event)
{
    Job *job = job_at(replay, event->job);
    Request *request = &replay->requests[event->job];
    if (known(job->end) && job->end < event->time)
        return;
    if (request->state == REQUEST_NEW && !known(job->enqueue) && replay->has_enqueues) {
        /* It is from before the trace, and may have run then. */
        job->flags |= JOB_GUESSED | (replay->preempts ? JOB_CLIPPED : 0);
        if (known(engine->blind_from) && replay->preempts)
            mark_unseen(replay, engine, engine->blind_from, event->time);
    }
    if (request->state != REQUEST_IN_PORT)
        load(replay, engine, event->job, event->time);
    request->loads++;
    engine->updates += event->change == PORT_IN_FIRST;
    request->update = engine->updates;
    if (!port_of(engine, job->context))
        return;
    if (event->change == PORT_IN_FIRST)
        engine->promoted = job->context;
    if (event->change == PORT_IN_FIRST || !known(engine->blind_from))
        run_next(replay, engine, event->time);
}

/* Whatever was loaded meanwhile waited behind it. Its true end may have been an earlier signal. */
static void on_stray_out(Replay *replay, Engine *engine, Nanos now)
{
    if (!known(engine->blind_from))
        return;
    mark_unseen(replay, engine, engine->blind_from, now);
    bool seemed_to_run = engine->running != NONE;
    engine->since = now;
    run_next(replay, engine, now);
    const Port *port = port_of(engine, engine->running);
    if (port && (seemed_to_run || replay->signals))
        job_at(replay, port->first)->flags |= JOB_GUESSED;
}

static void on_out(Replay *replay, Engine *engine, Port *port, const PortEvent *event)
{
    Request *request = &replay->requests[event->job];
    /* The _in that this answers may be from before the trace. */
    bool reloaded =
        replay->reloads && !known(job_at(replay, event->job)->enqueue) && request->update == engine->updates;
    request->loads = MAX(request->loads - 1, reloaded ? 1 : 0);
    if (request->loads == 0 && request->next == NONE) {
        if (engine->running == port->context)
            charge(replay, engine, event->time, NONE);
        unload(replay, engine, port, port->last, REQUEST_UNLOADED);
    }
    /* With no context promoted, the engine is being emptied, and the second port does not get to run. */
    if (engine->promoted != NONE)
        switch_to(replay, engine, engine->promoted, event->time);
}

static void on_done(Replay *replay, Engine *engine, const PortEvent *event)
{
    Job *job = job_at(replay, event->job);
    if (engine->running == job->context) {
        charge(replay, engine, event->time, event->job);
    } else {
        job->flags |= JOB_CLIPPED;
        if (engine->running != NONE)
            abandon(replay, engine, port_of(engine, engine->running), event->time);
        mark_unseen(replay, engine, known(engine->blind_from) ? engine->blind_from : engine->since,
                    event->time);
        engine->since = event->time;
    }
    unload(replay, engine, port_of(engine, job->context), event->job, REQUEST_GONE);
    engine->blind_from = UNKNOWN;
    run_next(replay, engine, event->time);
}

/* It finished outside any port, as far as the trace shows. */
static void on_done_unseen(Replay *replay, Engine *engine, const PortEvent *event)
{
    Job *job = job_at(replay, event->job);
    Request *request = &replay->requests[event->job];
    if (request->state == REQUEST_GONE) {
        if (!(job->flags & JOB_MERGED))
            on_stray_out(replay, engine, event->time);
        return;
    }
    mark_unseen(replay, engine, request->state == REQUEST_NEW ? job_life(job).begin : request->entered,
                event->time);
    job->flags |= JOB_CLIPPED;
    request->state = REQUEST_GONE;
    const Port *port = port_of(engine, engine->running);
    if (port)
        job_at(replay, port->first)->flags |= JOB_GUESSED;
    run_next(replay, engine, event->time);
}

/* A context's requests finish in order, so one that shows no end, or a later one, had ended by now. */
static void bound_earlier_ends(Replay *replay, uint32_t index, Nanos now)
{
    for (uint32_t at = replay->requests[index].previous; at != NONE; at = replay->requests[at].previous) {
        Job *job = job_at(replay, at);
        if ((known(job->end) && job->end <= now) || job->enqueue > now)
            break;
        job->end = now;
        job->flags |=
            JOB_LATE_END | (replay->requests[at].state == REQUEST_UNLOADED ? JOB_GUESSED | JOB_CLIPPED : 0);
    }
}

/* The time that its context has had so far was that other request's. */
static void on_earlier_done(Replay *replay, Engine *engine, const PortEvent *event)
{
    Job *job = job_at(replay, event->job);
    if (replay->requests[event->job].state == REQUEST_GONE)
        return;
    /* It is inferred once it has been given a slice. */
    if (job->flags & JOB_INFERRED)
        job->flags |= JOB_GUESSED | JOB_CLIPPED;
    if (engine->running != job->context)
        return;
    mark_unseen(replay, engine, engine->since, event->time);
    engine->since = event->time;
}

static void take(Replay *replay, Engine *engine, const PortEvent *event)
{
    if (event->job == NONE) {
        on_stray_out(replay, engine, event->time);
        return;
    }
    const Job *job = job_at(replay, event->job);
    bool in_port = replay->requests[event->job].state == REQUEST_IN_PORT;
    if (event->change == PORT_IN_FIRST || event->change == PORT_IN_SECOND) {
        on_in(replay, engine, event);
    } else if (event->change == PORT_EARLIER_DONE) {
        on_earlier_done(replay, engine, event);
    } else if (!in_port) {
        if (event->change == PORT_DONE)
            on_done_unseen(replay, engine, event);
    } else {
        /* A load-balanced request may have moved since: it is in the port that it was last loaded into. */
        engine = &replay->engines[job->block];
        if (event->change == PORT_DONE)
            on_done(replay, engine, event);
        else
            on_out(replay, engine, port_of(engine, job->context), event);
    }
}

/* Merged requests ran at least until the last of them came. Returns that one; NONE when nothing runs. */
static uint32_t charge_up_to_last(Replay *replay, Engine *engine)
{
    const Port *port = port_of(engine, engine->running);
    if (!port)
        return NONE;
    charge(replay, engine, MAX(engine->since, replay->requests[port->last].entered), NONE);
    return port->last;
}

static void run_to_the_end(Replay *replay, Engine *engine)
{
    uint32_t running = charge_up_to_last(replay, engine);
    if (running != NONE) {
        trace_add_slice(replay->trace, running, block_of(replay, engine), (Interval){engine->since, UNKNOWN});
        job_at(replay, running)->flags |= JOB_INFERRED;
    } else if (engine->port_count) {
        mark_unseen(replay, engine, engine->since, ALL_TIME.end);
    }
}

static void go_blind(Replay *replay, Engine *engine, Nanos now)
{
    charge_up_to_last(replay, engine);
    while (engine->port_count)
        abandon(replay, engine, engine->ports, now);
    engine->blind_from = known(engine->blind_from) ? engine->blind_from : now;
}

static void chain_requests(Replay *replay, uint8_t source, PortEvents *events)
{
    Trace *trace = replay->trace;
    uint32_t *latest = allocate(trace->contexts.count, sizeof *latest); /* 1 + its last job to be enqueued */
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = job_at(replay, i);
        if (job->source != source || job->flags & JOB_DISCARDED)
            continue;
        uint32_t previous = latest[job->context] - 1;
        bool follows = previous != NONE && is_later(job_driver_id(replay->trace, job),
                                                    job_driver_id(replay->trace, job_at(replay, previous)));
        replay->requests[i].previous = follows ? previous : NONE;
        if (known(job->enqueue) || previous == NONE)
            latest[job->context] = i + 1;
        replay->has_enqueues |= known(job->enqueue);
        if (has_own_end(job))
            VEC_PUSH(*events, (PortEvent){job->end, i, job->block, PORT_DONE});
    }
    free(latest);
}

/* A request from before the trace that shares a port with later ones shows only by its signal. */
static void add_earlier_ends(const Linker *linker, const Replay *replay, uint8_t source, PortEvents *events)
{
    const Trace *trace = replay->trace;
    Map oldest = {0}; /* fence context -> job */
    for (size_t i = 0; linker->lone_signals.count && i < trace->fences.count; i++) {
        const Fence *fence = &trace->fences.items[i];
        const Job *job = job_at(replay, fence->job);
        if (job->source != source)
            continue;
        uint32_t *first = map_slot(&oldest, (uint32_t)trace->timelines.items[fence->timeline].id, 0);
        if (*first == NONE ||
            (!known(job->enqueue) && is_later(job_driver_id(replay->trace, job_at(replay, *first)),
                                              job_driver_id(replay->trace, job))))
            *first = fence->job;
    }
    VEC_EACH(const Signal, signal, linker->lone_signals) {
        uint32_t job = map_get(&oldest, signal->context, 0);
        if (job != NONE && is_later(job_driver_id(replay->trace, job_at(replay, job)), signal->seqno))
            VEC_PUSH(*events, (PortEvent){signal->time, job, job_at(replay, job)->block, PORT_EARLIER_DONE});
    }
    map_free(&oldest);
}

/* Within one timestamp a request's end comes first, since the other changes follow from it. */
static KeyedVec order_events(const Replay *replay, const PortEvents *events)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < events->count; i++) {
        const PortEvent *event = &events->items[i];
        const Job *job = event->job == NONE ? NULL : job_at(replay, event->job);
        bool leads = job && (event->change == PORT_EARLIER_DONE ||
                             (event->change == PORT_DONE && job->submit != event->time));
        if (!job || !(job->flags & JOB_DISCARDED))
            VEC_PUSH(order, (Keyed){2 * event->time + !leads, i});
    }
    sort_keyed(order.items, order.count);
    return order;
}

void i915_replay_ports(Linker *linker, PortHistory *history, const bool *has_ports)
{
    PortEvents *events = &history->events;
    Trace *trace = linker->trace;
    uint8_t source = trace_source(trace, linker->driver->name);
    Replay replay = {.trace = trace,
                     .requests = allocate(trace->jobs.count, sizeof(Request)),
                     .engines = allocate(trace->blocks.count, sizeof(Engine)),
                     .reloads = history->reloads,
                     .signals = linker->saw_signal};
    for (size_t i = 0; i < trace->blocks.count; i++)
        replay.engines[i] = (Engine){
            .running = NONE, .promoted = NONE, .since = ALL_TIME.begin, .blind_from = ALL_TIME.begin};
    chain_requests(&replay, source, events);
    add_earlier_ends(linker, &replay, source, events);
    VEC_EACH(const PortEvent, event, *events)
        replay.preempts |= event->change == PORT_OUT;
    replay.preempts = link_verdict(linker, replay.preempts ? 1 : UNKNOWN, "i915/preempts") == 1;
    KeyedVec order = order_events(&replay, events);
    VEC_EACH(const Keyed, entry, order) {
        const PortEvent *event = &events->items[entry->index];
        for (size_t i = 0; event->change == PORT_LOSS && i < trace->blocks.count; i++)
            go_blind(&replay, &replay.engines[i], event->time);
        if (event->change != PORT_LOSS && has_ports[event->block])
            take(&replay, &replay.engines[event->block], event);
        if (event->change == PORT_DONE && event->job != NONE)
            bound_earlier_ends(&replay, event->job, event->time);
    }
    for (size_t i = 0; i < trace->blocks.count; i++)
        run_to_the_end(&replay, &replay.engines[i]);
    VEC_EACH(Job, job, trace->jobs)
        if (job->source == source && has_ports[job->block])
            job->flags &= (uint16_t)~JOB_LATENCY;
    VEC_FREE(order);
    free(replay.requests);
    free(replay.engines);
}
