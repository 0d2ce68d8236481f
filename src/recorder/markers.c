/* Gets applications' markers: as the kernel's copies from Linux 6.17, and before that by top.h's loan. */
#include "processes.h"
#include "state.h"

#define NO_MARKERS "applications' markers are not recorded: they go to the top-level trace buffer, and "

enum { MARKER_SHARE = 4 }; /* of our own buffer's size */

static bool borrow_top(Tracing *tracing, Error *reason)
{
    Claim *claim = &tracing->claim;
    const TracingFacts *facts = &tracing->facts;
    *reason = claim->refusal;
    if (!*claim->borrowed.clock)
        return false;
    if (!instance_setting_is(claim->top, "buffer_subbuf_size_kb",
                             instance_setting(claim->own, "buffer_subbuf_size_kb").text))
        return FAIL(reason, "its buffer_subbuf_size_kb has been changed");
    /* A new instance has every CPU, whatever the top level has. */
    Text all_cpus = {0};
    instance_add_text(claim->own, "tracing_cpumask", &all_cpus);
    TopNeeds needs = {facts->clock, text_string(&all_cpus), facts->buffer_kb / MARKER_SHARE};
    tracing->reads_top = top_borrow(claim->top, &claim->borrowed, needs, &tracing->parks, reason) &&
                         open_readers(tracing, true, reason);
    VEC_FREE(all_cpus);
    tracing->top_clock = instance_clock(claim->top);
    if (strcmp(tracing->top_clock.text, facts->clock) != 0)
        tracing->bridge = (ClockBridge){.from = claim->top, .to = claim->own};
    return tracing->reads_top;
}

static bool top_takes_markers(Tracing *tracing, Error *reason)
{
    Instance *top = tracing->claim.top;
    return !instance_setting_is(top, "options/markers", "0") ||
           FAIL(reason, "markers are disabled there; to enable them: echo 1 > %s/options/markers",
                tracefs_instance_get_trace_dir(top));
}

/* What cannot be put back now is tried again, and reported, by tracing_close(). */
static void end_loan(Tracing *tracing)
{
    Claim *claim = &tracing->claim;
    Error ignored;
    close_readers(tracing, true);
    if (*claim->borrowed.clock && top_give_back(claim->top, &claim->borrowed, &ignored))
        claim->borrowed = (TopSettings){0};
}

static void go_without_markers(Tracing *tracing, const Error *reason)
{
    tracing->gets_markers = false;
    end_loan(tracing);
    tracing_warn(tracing, intern_format(tracing->pool, NO_MARKERS "%s", reason->message));
}

void markers_set_up(Tracing *tracing)
{
    Error reason;
    tracing->gets_markers = top_takes_markers(tracing, &reason) &&
                            (tracing->claim.copies_markers || borrow_top(tracing, &reason));
    if (!tracing->gets_markers)
        go_without_markers(tracing, &reason);
}

void markers_start_loan(Tracing *tracing)
{
    if (!tracing->reads_top)
        return;
    Error reason;
    bridge_refresh(&tracing->bridge);
    if (!top_start(tracing->claim.top, tracing->parks, &reason))
        go_without_markers(tracing, &reason);
}

void markers_start_copy(Tracing *tracing)
{
    Instance *own = tracing->claim.own;
    if (!tracing->gets_markers || !tracing->claim.copies_markers || instance_set(own, COPY_MARKERS, "1"))
        return;
    Error reason;
    instance_fail(own, COPY_MARKERS, "write", &reason);
    go_without_markers(tracing, &reason);
}

static void yield_top(Tracing *tracing)
{
    Instance *top = tracing->claim.top;
    tracing->gets_markers = false;
    close_readers(tracing, true);
    tracing_warn(tracing, "another tracer has started to use the top-level trace buffer, which may keep "
                          "gpugantt's settings; applications' markers are no longer recorded");
    if (tracing->parks && !top_free_empty_snapshot(top))
        tracing_warn(
            tracing,
            intern_format(tracing->pool,
                          "if that tracer keeps running, the buffer's earlier markers are in %s/snapshot",
                          tracefs_instance_get_trace_dir(top)));
}

static bool is_top_as_we_set_it(Tracing *tracing)
{
    Instance *top = tracing->claim.top;
    return !top_has_session(top) && strcmp(instance_clock(top).text, tracing->top_clock.text) == 0 &&
           instance_setting_is(top, "tracing_on", "1") &&
           !instance_setting_is(top, "options/overwrite", "0") &&
           instance_setting_is(top, "tracing_cpumask",
                               instance_setting(tracing->claim.own, "tracing_cpumask").text);
}

void markers_check(Tracing *tracing)
{
    Error reason;
    if (tracing->gets_markers && !top_takes_markers(tracing, &reason)) {
        tracing->gets_markers = false;
        tracing_warn(tracing, intern_format(tracing->pool, "from now on, " NO_MARKERS "%s", reason.message));
    }
    if (tracing->reads_top && !is_top_as_we_set_it(tracing))
        yield_top(tracing);
}

/* The last markers wait in memory, so that applications have their buffer back while the file is saved. */
static void take_last_markers(Tracing *tracing)
{
    instance_set(tracing->claim.top, "tracing_on", "0");
    for (size_t i = 0; i < tracing->facts.readers.count; i++) {
        if (!tracing->facts.readers.items[i].of_markers)
            continue;
        Bytes rest = {0};
        Error error;
        if (!tracing_read(tracing, i, SIZE_MAX, &rest, &error))
            tracing_warn(tracing,
                         intern_format(tracing->pool, "the last markers are missing: %s", error.message));
        tracing->states.items[i].rest = rest;
        tracing->states.items[i].lost = tracing_lost(tracing, i);
    }
}

void markers_stop(Tracing *tracing)
{
    if (tracing->reads_top && top_has_new_user(tracing->claim.top, &tracing->claim.borrowed))
        yield_top(tracing);
    if (!tracing->reads_top)
        return;
    take_last_markers(tracing);
    end_loan(tracing);
    pid_t rival = top_buffer_reader();
    if (rival)
        tracing_warn(tracing,
                     intern_format(tracing->pool,
                                   "%s (pid %ld) has been reading the top-level trace buffer too, so some "
                                   "markers may be missing",
                                   task_name(rival).text, (long)rival));
}
