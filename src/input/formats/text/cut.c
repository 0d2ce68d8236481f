/*
 * A stretch's lines, for a public bug report. This is all that it holds:
 *
 *   each event from its task's name on, since what comes before names a host, a file or an instance
 *   the frames of a stack that is such an event, or of a sample's or a switch's call chain, and where events
 * were lost the spans and the threads that it carries from a process dump, the name, the tgid and the program
 * of each thread that the events name
 */
#include "lines.h"
#include "prefix.h"
#include "process_dump.h"

#include "input/core/cut.h"

#include <inttypes.h>

typedef struct {
    const Capture *capture;
    Text *out;
    VEC(PendingLosses) cpus;
    bool in_stack;       /* of an event in the stretch */
    bool may_have_chain; /* likewise */
    Map named;           /* the threads that the events name */
    uint64_t events;
} Cutting;

static void add_losses(Cutting *cutting, uint32_t cpu, Nanos time)
{
    int64_t missed = cpu < cutting->cpus.count ? take_losses_before(&cutting->cpus.items[cpu], time) : 0;
    if (missed > 0)
        text_format(cutting->out, "CPU:%" PRIu32 " [LOST %" PRId64 " EVENTS]\n", cpu, missed);
    else if (missed)
        text_format(cutting->out, "CPU:%" PRIu32 " [LOST EVENTS]\n", cpu);
}

/* The name stays right-aligned, as the kernel prints it. */
static const char *past_instance(const EventLine *line, Text *out)
{
    const char *start = line_start(line);
    const char *comm = line_comm(line).start;
    if (comm <= skip_blanks(start))
        return start;
    text_repeat(out, " ", (int)MAX(COMM_LENGTH + 1 - (line->task.start + line->task.length - comm), 1));
    return comm;
}

/* A NUL ends what the reader sees of a line. */
static void add_rest(Text *out, const char *start, StrView text)
{
    text_append(out, start, strnlen(start, (size_t)(text.start + text.length - start)));
}

static void add_event(Cutting *cutting, StrView text, const EventLine *line)
{
    const char *start = line->task.start;
    if (is_call_chain_frame(text)) /* an empty line keeps it out of the chain before it */
        text_add_char(cutting->out, '\n');
    if (line->from_log) {
        text_format(cutting->out, "[%s]", seconds_label(line->time, line->time % MICROSECOND ? 9 : 6).text);
        if (line->pid >= 0)
            text_format(cutting->out, "[T%" PRId32 "]", line->pid);
        if (!line->no_cpu)
            text_format(cutting->out, "[C%" PRIu32 "]", line->cpu);
        text_add_char(cutting->out, ' ');
    } else {
        start = line->is_graph ? scan_prefix(text).end : past_instance(line, cutting->out);
    }
    /* The columns before the fields are read past a NUL, so they must all stay. */
    for (; start < line->fields.start; start++)
        text_add_char(cutting->out, (char)(*start ? *start : '?'));
    add_rest(cutting->out, start, text);
}

static void take_line(Cutting *cutting, StrView text, bool unterminated)
{
    for (uint32_t cpu = 0; unterminated && cpu < cutting->cpus.count; cpu++)
        add_losses(cutting, cpu, ALL_TIME.end);
    EventLine line;
    if (text_parse_event(cutting->capture, text, &line)) {
        bool in_stretch = interval_holds_time(cutting->capture->stretch, line.time);
        cutting->in_stack =
            in_stretch && (str_is(line.name, "kernel_stack") || str_is(line.name, "user_stack"));
        cutting->may_have_chain =
            in_stretch && line.is_perfs && (line.is_sample || str_is(line.name, "sched_switch"));
        if (!in_stretch)
            return;
        add_losses(cutting, line.cpu, line.time);
        add_event(cutting, text, &line);
        cutting->events++;
        /* A last line that may be cut must stay recognisable as such. */
        text_add(cutting->out, unterminated ? "" : "\n");
        return;
    }
    cutting->in_stack &= text.start && starts_with(skip_blanks(text.start), "=> ");
    cutting->may_have_chain &= text.start && is_call_chain_frame(text);
    if (cutting->in_stack || cutting->may_have_chain) {
        add_rest(cutting->out, text.start, text);
        text_add_char(cutting->out, '\n');
    }
}

static void note_tasks(Cutting *cutting, StrView text, bool unterminated)
{
    (void)unterminated;
    EventLine line;
    if (!text_parse_event(cutting->capture, text, &line) ||
        !interval_holds_time(cutting->capture->stretch, line.time))
        return;
    map_put(&cutting->named, (uint32_t)line.pid, 0, 0);
    /* What an application wrote has no fields. */
    if (str_is(line.name, "tracing_mark_write") || str_is(line.name, "print"))
        return;
    const char *end = line.fields.start + line.fields.length;
    for (const char *at = line.fields.start; (at = memchr(at, '=', (size_t)(end - at))) != NULL; at++) {
        const char *key = at;
        while (key > line.fields.start && is_identifier_char(key[-1]))
            key--;
        uint64_t tid;
        if (is_task_field(str_between(key, at)) && scan_decimal(at + 1, &tid) > at + 1)
            map_put(&cutting->named, tid, 0, 0);
    }
}

static bool each_line(Cutting *cutting, void (*take)(Cutting *, StrView, bool), Output *output, Error *error)
{
    const Capture *capture = cutting->capture;
    Bytes room = {0};
    bool going = true;
    for (uint32_t i = 0; i < capture->chunks.count && going; i++) {
        Lines lines = lines_of(capture->streams.items, &capture->chunks.items[i], &room);
        bool unterminated;
        for (StrView text; lines_next(&lines, &text, &unterminated);)
            take(cutting, text, unterminated);
        going = cut_goes_on(capture, output, i, error);
    }
    VEC_FREE(room);
    return going;
}

static bool add_process_dump(Cutting *cutting, Output *output, Error *error)
{
    const OpenFile *file = cutting->capture->files.items[0];
    const ProcessDump *dump = file->container == &text_container ? file->state : NULL;
    if (!dump || dump->tasks.count == 0)
        return true;
    bool going = each_line(cutting, note_tasks, output, error);
    TaskTable tasks = task_table_select(&dump->tasks, &cutting->named, cutting->capture->stretch);
    dump_write(&tasks, cutting->out);
    VEC_FREE(tasks);
    return going;
}

bool text_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error)
{
    const Buffer *buffer = capture->streams.items[0].buffer;
    Cutting cutting = {.capture = capture, .out = &output->text};
    VEC_EACH(const Loss, loss, buffer->losses)
        while (cutting.cpus.count <= (size_t)loss->cpu)
            VEC_PUSH(cutting.cpus, pending_losses(buffer, (uint32_t)cutting.cpus.count));
    /* The totals say that a CPU which starts late has lost nothing but what is marked. */
    text_format(cutting.out,
                "# tracer: nop\n#\n# entries-in-buffer/entries-written: %" PRIu64 "/%" PRIu64 "\n#\n",
                buffer->facts.events, buffer->facts.events);
    carried_write(cutting.out, carried);
    carried_name_tasks(carried, &cutting.named);
    bool written = add_process_dump(&cutting, output, error) && each_line(&cutting, take_line, output, error);
    for (uint32_t cpu = 0; cpu < cutting.cpus.count; cpu++)
        add_losses(&cutting, cpu, ALL_TIME.end);
    VEC_EACH(PendingLosses, pending, cutting.cpus)
        VEC_FREE(pending->losses);
    VEC_FREE(cutting.cpus);
    map_free(&cutting.named);
    return written && (cutting.events == buffer->facts.events ||
                       FAIL(error, "%s: the file changed while it was being read", buffer->source->name));
}
