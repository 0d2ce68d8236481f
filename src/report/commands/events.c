/* Events as CSV. */
#include "gpugantt/report/csv.h"
#include "gpugantt/report/event_rows.h"

static void add_event_body(Text *out, const Event *event)
{
    if (event->pid >= 0)
        text_format(out, "%s-%d ", event->comm, (int)event->pid);
    text_add(out, event->name);
    text_add(out, ": ");
    text_add(out, event->text);
}

void add_event_line(Text *out, const Event *event, Nanos origin)
{
    text_add(out, seconds_label(event->time - origin, 6).text);
    text_format(out, event->cpu >= 0 ? " %2d " : " ", (int)event->cpu);
    add_event_body(out, event);
}

/* A bare number is meant for an id, and would be found in many times. */
static bool line_matches(const Event *event, EventFilter *filter)
{
    filter->line.count = 0;
    if (strpbrk(pattern_text(filter->pattern), ". ^"))
        add_event_line(&filter->line, event, filter->origin);
    else
        add_event_body(&filter->line, event);
    return pattern_matches(filter->pattern, text_string(&filter->line));
}

/* A marker is "print" in trace.dat, and is found by the name that the kernel's text gives it too. */
bool event_matches(const Event *event, EventFilter *filter)
{
    Pattern *pattern = filter->pattern;
    return !pattern || pattern_matches(pattern, event->name) || pattern_matches(pattern, event->comm) ||
           pattern_matches(pattern, event->fields) ||
           (event->text != event->fields && pattern_matches(pattern, event->text)) ||
           (strcmp(event->name, "print") == 0 && pattern_matches(pattern, "tracing_mark_write")) ||
           line_matches(event, filter);
}

size_t write_events(Output *output, EventCursor *events, EventFilter *filter)
{
    Text *out = &output->text;
    size_t rows = 0;
    text_add(out, "time_ns,cpu,pid,comm,event,fields,text\n");
    for (Event event; output_drain(output) && events_next(events, &event);) {
        if (filter && !event_matches(&event, filter))
            continue;
        csv_add_number(out, event.time);
        csv_add_number(out, event.cpu < 0 ? UNKNOWN : event.cpu);
        csv_add_number(out, tid_or_unknown(event.pid));
        const char *const texts[] = {event.comm, event.name, event.fields, event.text};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            csv_add_text(out, texts[i]);
            text_add_char(out, ',');
        }
        csv_end_row(out);
        rows++;
    }
    return rows;
}

EventPlaces places_of_job(const Trace *trace, uint32_t job)
{
    EventPlaces places = {0};
    VEC_EACH(const Origin, origin, trace->origins)
        if (origin->job == job &&
            (places.count == 0 || memcmp(&VEC_LAST(places), &origin->place, sizeof origin->place) != 0))
            VEC_PUSH(places, origin->place);
    return places;
}
