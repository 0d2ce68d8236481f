/* A text chunk is a fixed range of bytes, and owns the lines that start within it. */
#include "text_stream.h"

#include "text_syntax.h"

enum { USUAL_OVERHANG = 2 << 10, MAX_LINE_BYTES = 64 << 10 };

static void count_unread(Batch *batch)
{
    if (batch->facts.unread.count++ == 0)
        batch->facts.unread.first = batch->facts.lines;
}

static void take_other_line(Worker *worker, Batch *batch, Span text)
{
    OtherLine line = classify_line(text);
    switch (line.kind) {
    case LINE_UNREADABLE:
        count_unread(batch);
        break;
    case LINE_TOTALS:
        batch->facts.has_totals = true;
        batch->facts.overwritten += (uint64_t)MAX(line.count, 0);
        break;
    case LINE_HEADER:
        batch->facts.has_header = true;
        break;
    case LINE_LOST:
    case LINE_BUFFER_STARTED:
        batch_open_loss(batch, batch_cpu(batch, worker, line.cpu),
                        line.kind == LINE_LOST ? LOSS_DROPPED : LOSS_LATE_START, line.count);
        break;
    case LINE_IGNORED:
        break;
    }
}

/* A switch is logged by the task that leaves, whose whole name is its first field. */
static void learn_name(Worker *worker, Batch *batch, const EventLine *line)
{
    if (worker->named_pids[(uint32_t)line->pid % PID_CACHE_SIZE] == line->pid)
        return;
    const char *start = line->fields.start;
    const char *end = span_find(line->fields, " prev_pid=");
    if (end && span_starts_with(line->fields, "prev_comm="))
        start += strlen("prev_comm=");
    else if ((end = span_find(line->fields, " [")) != NULL) /* trace-cmd's "comm:pid [prio]" */
        end = memrchr(start, ':', (size_t)(end - start));
    if (end)
        batch_name_thread(batch, worker, line->pid, span_between(start, end));
}

static const CachedName *event_name(Worker *worker, const EventLine *line)
{
    char joined[MAX_NAME_BYTES + 32];
    Span text = line->name;
    if (line->name_prefix) {
        memset(joined, 0, sizeof joined);
        char *call = stpcpy(joined, line->name_prefix);
        text = span_between(joined, mempcpy(call, text.start, MIN(text.length, MAX_NAME_BYTES)));
    }
    CachedName *name = worker_name(worker, text);
    if (name->counter == NONE) {
        name->counter = worker_counter(worker, name->text);
        name->event = map_get(&worker->capture->event_of_name, key_of_address(name->text), 0);
    }
    return name;
}

static const char *interned_comm(Worker *worker, const EventLine *line)
{
    Span comm = line->pid ? line_comm(line) : (Span){0};
    return comm.length ? worker_name(worker, comm)->text : NULL;
}

static void take_event(Worker *worker, Batch *batch, EventLine *line, bool unterminated)
{
    const Capture *capture = worker->capture;
    const CachedName *cached = event_name(worker, line);
    const struct {
        const char *text;
        uint32_t counter, event;
    } name = {cached->text, cached->counter, cached->event};
    batch->facts.counts_ticks |= line->in_ticks;
    if (line->in_ticks && capture->options.clock_rate)
        line->time = scale(line->time, SECOND, capture->options.clock_rate);
    batch_count_event(batch, batch_cpu(batch, worker, line->cpu), line->time);
    worker->counts.items[name.counter].count++;
    if (batch->listing) {
        batch_list(batch, (Event){.time = line->time,
                                  .cpu = (int32_t)line->cpu,
                                  .pid = line->pid,
                                  .comm = interned_comm(worker, line),
                                  .name = name.text});
        text_append(&batch->listing_text, line->fields.start,
                    strnlen(line->fields.start, line->fields.length));
        return;
    }
    if (name.event == NONE) {
        if (name.text == capture->sched_switch)
            learn_name(worker, batch, line);
        return;
    }
    Record *record = text_decode_fields(worker, batch, name.event, line, unterminated);
    if (unterminated && (!record || record->maybe_cut))
        batch->facts.cut_line = batch->facts.lines;
    if (record) {
        record->pid = line->pid;
        EventRole role = capture->catalog->events.items[name.event]->role;
        record->comm = role == ROLE_BYSTANDER ? NULL : interned_comm(worker, line);
        batch->facts.has_job_events |= role != ROLE_CONTEXT;
        batch_keep_record(batch, record);
    } else if (!unterminated) {
        count_unread(batch);
        batch->facts.unknown_variant =
            batch->facts.unknown_variant ? batch->facts.unknown_variant : name.text;
    }
}

static void take_line(Worker *worker, Batch *batch, Span text, bool unterminated)
{
    batch->facts.lines++;
    if (text.length > MAX_LINE_BYTES) {
        count_unread(batch);
        return;
    }
    for (; text.length && (uint8_t)text.start[text.length - 1] <= ' '; text.length--)
        unterminated &= text.start[text.length - 1] != '\r';
    EventLine line;
    if (parse_event_line(text, &line))
        take_event(worker, batch, &line, unterminated);
    else
        take_other_line(worker, batch, text);
}

/* Reads from `first` to the end of the chunk's last line, or until that line has proved too long. */
static Span read_lines(const Stream *stream, const Chunk *chunk, uint64_t first, Worker *worker, Batch *batch)
{
    size_t owned = (size_t)(chunk->offset + chunk->size - first);
    for (size_t overhang = USUAL_OVERHANG;; overhang = MAX_LINE_BYTES + 2) {
        size_t wanted = (size_t)MIN(owned + overhang, stream->end - first);
        Span text = read_padded(stream->buffer->source, first, wanted, &worker->stored);
        size_t got = text.length;
        if (got < wanted)
            batch_damage(batch, first + got, "the file shrank or cannot be read");
        if (got < owned + overhang || overhang > USUAL_OVERHANG ||
            memchr(text.start + owned - 1, '\n', overhang + 1))
            return text;
    }
}

static void decode_text(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    /* The byte before the chunk says whether a line starts with it. */
    uint64_t first = chunk->offset - (chunk->offset > stream->begin);
    Span text = read_lines(stream, chunk, first, worker, batch);
    const char *end = text.start + text.length;
    const char *owned_end = text.start + MIN(text.length, chunk->offset + chunk->size - first);
    const char *at = text.start;
    if (first < chunk->offset) {
        at = memchr(at, '\n', text.length);
        at = at ? at + 1 : end;
    }
    while (at < owned_end) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        take_line(worker, batch, span_between(at, newline ? newline : end), !newline);
        at = newline ? newline + 1 : end;
    }
}

void text_open(Capture *capture, const Source *source, uint64_t begin, uint64_t end)
{
    Buffer *buffer = capture_add_buffer(capture, source, "");
    buffer->is_text = true;
    capture_add_stream(capture,
                       (Stream){.decode = decode_text, .buffer = buffer, .begin = begin, .end = end});
    for (uint64_t offset = begin; offset < end; offset += CHUNK_BYTES)
        capture_add_chunk(capture, offset, MIN(CHUNK_BYTES, end - offset));
}
