/* Frames from an event that the user chose by its name, such as a uprobe, where no span or marker matches. */
#include "sources.h"

#include "gpugantt/input/capture.h"

/* One process's events of one name. */
typedef struct {
    const char *comm;
    uint32_t thread; /* its first; NONE where the trace knows no such thread */
    MarkedSpans spans;
} Logged;

typedef VEC(Logged) LoggedList;

/* The commonest that matches, so that a probe's entry and return do not both count. NULL when none does. */
static const char *chosen_event(const Trace *trace, Pattern *marker)
{
    VEC_EACH(const EventCount, event, trace->event_counts)
        if (event->count > 1 && pattern_matches(marker, event->name))
            return event->name;
    return NULL;
}

/* What an interrupt logs is no part of the task that it interrupted, and the idle task logs nothing else. */
static LoggedList read_logged(const Trace *trace, const char *name)
{
    LoggedList list = {0};
    Logged all = {NULL, NONE, {0}};
    Map places = {0};
    bool is_of_interrupts = false;
    EventCursor *events = events_open(trace->capture, trace->window);
    for (Event event; events_next(events, &event);) {
        if (strcmp(event.name, name) != 0)
            continue;
        uint32_t thread = event.pid > 0 ? thread_find(trace, event.pid, event.time) : NONE;
        uint32_t *place =
            map_slot(&places, thread == NONE,
                     thread == NONE ? (uint64_t)event.pid : (uint64_t)owner_of_thread(trace, thread));
        if (*place >= list.count) {
            *place = (uint32_t)list.count;
            VEC_PUSH(list, (Logged){intern_format(trace->strings, "%s", event.comm), thread, {0}});
        }
        VEC_PUSH(list.items[*place].spans, (MarkedSpan){{event.time, event.time}, thread, false});
        VEC_PUSH(all.spans, (MarkedSpan){{event.time, event.time}, NONE, false});
        is_of_interrupts |= event.pid <= 0;
    }
    events_close(events);
    map_free(&places);
    if (!is_of_interrupts) {
        VEC_FREE(all.spans);
        return list;
    }
    VEC_EACH(Logged, logged, list)
        VEC_FREE(logged->spans);
    list.count = 0;
    VEC_PUSH(list, all);
    return list;
}

void add_matching_events(Search *search)
{
    const Trace *trace = search->trace;
    const char *name = search->drafts.count ? NULL : chosen_event(trace, search->options.marker);
    LoggedList list = name ? read_logged(trace, name) : (LoggedList){0};
    VEC_EACH(Logged, logged, list) {
        Client nobody = {.owner = NO_OWNER};
        const Client *client =
            logged->thread == NONE ? &nobody : client_of(search, owner_of_thread(trace, logged->thread));
        FrameMarks found = {EVIDENCE_MARKER, logged->thread, name,
                            logged->thread == NONE ? logged->comm : NULL, .spans = logged->spans};
        if (found.spans.count > 1)
            take_marks_of_spans(&found);
        add_client_series(search, client, &client->jobs, found);
    }
    VEC_FREE(list);
}
