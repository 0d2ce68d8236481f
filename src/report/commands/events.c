/* Events as CSV. */
#include "gpugantt/report/csv.h"
#include "gpugantt/report/event_rows.h"

/* A marker is "print" in trace.dat, and is found by the name that the kernel's text gives it too. */
bool event_matches(const Event *event, Pattern *pattern)
{
    return !pattern || pattern_matches(pattern, event->name) || pattern_matches(pattern, event->comm) ||
           pattern_matches(pattern, event->fields) ||
           (event->text != event->fields && pattern_matches(pattern, event->text)) ||
           (strcmp(event->name, "print") == 0 && pattern_matches(pattern, "tracing_mark_write"));
}

size_t write_events(Output *output, EventCursor *events, Pattern *pattern)
{
    Text *out = &output->text;
    size_t rows = 0;
    text_add(out, "time_ns,cpu,pid,comm,event,fields,text\n");
    for (Event event; output_drain(output) && events_next(events, &event);) {
        if (!event_matches(&event, pattern))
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
