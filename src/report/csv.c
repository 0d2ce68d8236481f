/* Jobs, slices and events as CSV. */
#include "gpugantt/reports.h"

#include <math.h>

typedef struct {
    Analysis *analysis;
    Text scratch;
    Arena quoted;
    VEC(Span) cells[COLUMN_COUNT]; /* by entity: each name is checked and quoted once */
} RowWriter;

static void add_number(Text *out, int64_t value)
{
    if (known(value))
        text_add_signed(out, value);
    text_add_char(out, ',');
}

static void add_column(RowWriter *writer, Text *out, uint32_t job, Column column)
{
    uint32_t entity = column_entity(&writer->analysis->trace->jobs.items[job], column);
    if (entity == NONE) { /* numbers and fences, which need no quoting */
        column_text(writer->analysis, job, column, out);
    } else {
        VEC_COVER(writer->cells[column], entity);
        Span *cell = &writer->cells[column].items[entity];
        if (!cell->start) {
            size_t start = out->count;
            writer->scratch.count = 0;
            column_text(writer->analysis, job, column, &writer->scratch);
            csv_add_text(out, text_string(&writer->scratch));
            *cell = (Span){arena_copy(&writer->quoted, text_string(out) + start, out->count - start),
                           out->count - start};
            out->count = start;
        }
        text_append(out, cell->start, cell->length);
    }
    text_add_char(out, ',');
}

static void end_row(Text *out)
{
    VEC_LAST(*out) = '\n';
}

static void add_headings(Text *out, Column first, Column last)
{
    for (Column column = first; column <= last; column++)
        text_format(out, "%s%s,", columns[column].name, columns[column].kind >= KIND_INSTANT ? "_ns" : "");
}

static void release(RowWriter *writer)
{
    for (Column column = 0; column < COLUMN_COUNT; column++)
        VEC_FREE(writer->cells[column]);
    VEC_FREE(writer->scratch);
    arena_free(&writer->quoted);
}

static void add_metrics(Text *out, const JobMetrics *metrics)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metrics && !isnan(metrics->values[metric]))
            text_format(out, "%.6f", metrics->values[metric]);
        text_add_char(out, ',');
    }
}

size_t write_jobs(Output *output, Analysis *analysis, const IndexVec *jobs)
{
    const Trace *trace = analysis->trace;
    RowWriter writer = {.analysis = analysis};
    Text *out = &output->text;
    add_headings(out, COLUMN_ID, COLUMN_IDLE);
    for (Metric metric = 0; trace->metrics.count && metric < METRIC_COUNT; metric++)
        text_format(out, "%s,", metric_names[metric].column);
    end_row(out);
    for (size_t i = 0; i < jobs->count && output_drain(output); i++) {
        uint32_t job = jobs->items[i];
        for (Column column = COLUMN_ID; column < COLUMN_FENCE; column++)
            add_column(&writer, out, job, column);
        Causes causes;
        bool has_causes = job_causes(analysis, job, &causes);
        for (Column column = COLUMN_FENCE; column <= COLUMN_IDLE; column++)
            add_number(out,
                       has_causes ? cause_column_value(&trace->jobs.items[job], &causes, column) : UNKNOWN);
        if (trace->metrics.count)
            add_metrics(out, job_metrics(trace, job));
        end_row(out);
    }
    release(&writer);
    return jobs->count;
}

size_t write_slices(Output *output, Analysis *analysis, const IndexVec *jobs)
{
    const Trace *trace = analysis->trace;
    RowWriter writer = {.analysis = analysis};
    Text *out = &output->text;
    size_t rows = 0;
    add_headings(out, COLUMN_ID, COLUMN_PRIORITY);
    text_add(out, "slice,begin_ns,end_ns,exec_ns,flags\n");
    for (size_t i = 0; i < jobs->count && output_drain(output); i++) {
        uint32_t job = jobs->items[i];
        int64_t number = 0;
        EACH_SLICE(slice, trace, &trace->jobs.items[job]) {
            for (Column column = COLUMN_ID; column <= COLUMN_PRIORITY; column++)
                if (column == COLUMN_BLOCK) {
                    csv_add_text(out, block_name(trace, slice->block));
                    text_add_char(out, ',');
                } else {
                    add_column(&writer, out, job, column);
                }
            add_number(out, ++number);
            add_number(out, slice->begin);
            add_number(out, slice->open ? UNKNOWN : slice->end);
            add_number(out, slice->open ? UNKNOWN : slice->end - slice->begin);
            add_column(&writer, out, job, COLUMN_FLAGS);
            end_row(out);
            rows++;
        }
    }
    release(&writer);
    return rows;
}

bool event_matches(const Event *event, Pattern *pattern)
{
    return !pattern || pattern_matches(pattern, event->name) || pattern_matches(pattern, event->comm) ||
           pattern_matches(pattern, event->fields);
}

size_t write_events(Output *output, EventCursor *events, Pattern *pattern)
{
    Text *out = &output->text;
    size_t rows = 0;
    text_add(out, "time_ns,cpu,pid,comm,event,fields\n");
    for (Event event; output_drain(output) && events_next(events, &event);) {
        if (!event_matches(&event, pattern))
            continue;
        add_number(out, event.time);
        add_number(out, event.cpu);
        add_number(out, event.pid < 0 ? UNKNOWN : event.pid);
        const char *const texts[] = {event.comm, event.name, event.fields};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            csv_add_text(out, texts[i]);
            text_add_char(out, ',');
        }
        end_row(out);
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
