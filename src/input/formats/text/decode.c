/* Turns a chunk's lines into a batch. */
#include "lines.h"
#include "prefix.h"
#include "syntax.h"

#include "input/core/state.h"

static void count_unread(Batch *batch)
{
    if (batch->facts.unread.count++ == 0)
        batch->facts.unread.first = batch->facts.lines;
}

static void take_other_line(Worker *worker, Batch *batch, StrView text)
{
    OtherLine line = classify_line(text);
    switch (line.kind) {
    case LINE_UNREADABLE:
        count_unread(batch);
        break;
    case LINE_UNTIMED:
        batch->facts.has_untimed_events = true;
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
    bool keyed = memcmp(line->fields.start, "prev_comm=", strlen("prev_comm=")) == 0;
    if (!worker_meets_name(worker, line->pid, line->fields.start + (keyed ? strlen("prev_comm=") : 0)))
        return;
    const char *start = line->fields.start;
    const char *end = str_find(line->fields, " prev_pid=");
    if (end && keyed)
        start += strlen("prev_comm=");
    else if ((end = str_find(line->fields, " [")) != NULL) /* trace-cmd's "comm:pid [prio]" */
        end = memrchr(start, ':', (size_t)(end - start));
    if (end)
        batch_name_thread(batch, worker, (TaskName){line->time, line->pid, NULL}, str_between(start, end));
}

static const CachedName *event_name(Worker *worker, const EventLine *line)
{
    char joined[MAX_NAME_BYTES + 32];
    StrView text = line->name;
    if (line->name_prefix) {
        memset(joined, 0, sizeof joined);
        char *call = stpcpy(joined, line->name_prefix);
        text = str_between(joined, mempcpy(call, text.start, MIN(text.length, MAX_NAME_BYTES)));
    }
    CachedName *name = worker_name(worker, text);
    if (name->counter == NONE) {
        name->counter = worker_counter(worker, name->text);
        name->event = capture_event_named(worker->capture, name->text);
        name->makes_jobs = name->event != UNDECLARED &&
                           role_makes_jobs(worker->capture->catalog->events.items[name->event]->role);
    }
    return name;
}

static const char *interned_comm(Worker *worker, const EventLine *line)
{
    StrView comm = line->pid > 0 ? line_comm(line) : (StrView){0};
    return comm.length ? worker_name(worker, comm)->text : NULL;
}

static void list_event(Worker *worker, Batch *batch, const EventLine *line, const char *name)
{
    batch_list(batch, (Event){.time = line->time,
                              .cpu = line->no_cpu ? -1 : (int32_t)line->cpu,
                              .pid = line->pid,
                              .comm = interned_comm(worker, line),
                              .name = name});
    StrView fields = {line->fields.start, strnlen(line->fields.start, line->fields.length)};
    text_append(&batch->listing_text, fields.start, fields.length);
    const char *text = marker_start(line, fields.start);
    if (text <= fields.start + fields.length)
        VEC_LAST(batch->listed).text_at += (size_t)(text - fields.start);
}

static void decode_event(Worker *worker, Batch *batch, const EventLine *line, CachedName name,
                         bool unterminated)
{
    Record *record = text_decode_fields(worker, batch, name.event, line, unterminated);
    if (unterminated && (!record || record->maybe_cut))
        batch->facts.cut_line = batch->facts.lines;
    if (record) {
        EventRole role = worker->capture->catalog->events.items[name.event]->role;
        record->pid = line->pid;
        record->tgid = line_tgid(line);
        record->fired_in = (uint8_t)line_fired_in(line);
        record->no_cpu = line->no_cpu;
        record->comm = role == ROLE_BYSTANDER ? NULL : interned_comm(worker, line);
        batch_keep_record(batch, record);
    } else if (!unterminated) {
        count_unread(batch);
        batch->facts.unknown_variant =
            batch->facts.unknown_variant ? batch->facts.unknown_variant : name.text;
    }
}

/* A stack's callers follow it, a line each. They may lie beyond the chunk, within what is always read of
 * that. */
static __attribute__((noinline)) void take_callers(EventLine *line, Lines lines)
{
    const char *start = lines.at;
    const char *end = start;
    lines.end = lines.owned_end = start + MIN(lines.end - start, USUAL_OVERHANG / 2);
    bool is_cut;
    StrView text;
    for (int count = 0; count < MOST_CALLERS && lines_next(&lines, &text, &is_cut) && !is_cut && text.start &&
                        str_find(text, "=> ") == skip_blanks(scan_prefix(text).end);
         count++)
        end = text.start + text.length;
    line->fields = str_between(start, end);
}

/* A quick look at a line's start. Few tasks have names that are all hex digits. */
static bool may_be_frame(const char *start)
{
    const char *address = skip_blanks(start);
    return address > start && (uint8_t)*skip_hex(address) <= ' ';
}

/* A switch's chain comes after the switch itself. */
static __attribute__((noinline)) void take_chain(Worker *worker, Batch *batch, const EventLine *line,
                                                 Lines *lines, ChainKind kind)
{
    bool is_wanted =
        kind == CHAIN_OF_SWITCH
            ? chain_of_switch_is_wanted(worker, batch, line->time)
            : chain_count_sample(worker, batch, batch_cpu(batch, worker, line->cpu), kind, line->time);
    Chain chain;
    chain.count = 0;
    text_take_chain(worker, batch, line, lines, is_wanted ? &chain : NULL);
    if (is_wanted && (chain.count || kind != CHAIN_OF_SWITCH))
        chain_keep(worker, batch,
                   &(ChainHead){kind, line->time, line->no_cpu ? -1 : (int32_t)line->cpu, line->pid,
                                line_tgid(line), interned_comm(worker, line)},
                   &chain);
}

static void take_event(Worker *worker, Batch *batch, EventLine *line, Lines *lines, bool unterminated)
{
    const Capture *capture = worker->capture;
    const CachedName name = *event_name(worker, line); /* a copy: decoding may reuse its place in the cache */
    batch->facts.counts_ticks |= line->in_ticks;
    batch->facts.has_log_times |= line->from_log;
    batch->facts.has_job_events |= name.makes_jobs;
    if (!batch_count_event(batch, batch_cpu(batch, worker, line->cpu), line->time))
        return;
    worker->counts.items[name.counter].count++;
    if (name.text == capture->sched_switch)
        learn_name(worker, batch, line);
    if (!interval_holds_time(worker->demand.when, line->time))
        return;
    if (batch->listing) {
        list_event(worker, batch, line, name.text);
    } else if (worker->demand.records[name.event]) {
        if (capture->catalog->events.items[name.event]->fields[0].is_stack)
            take_callers(line, *lines);
        decode_event(worker, batch, line, name, unterminated);
    }
    if (line->is_perfs && name.text == capture->sched_switch && may_be_frame(lines->at))
        take_chain(worker, batch, line, lines, CHAIN_OF_SWITCH);
}

/* Of the kernel's log, only what looks like a tracepoint: any message may start with a word and a colon. */
static bool is_tracepoint(const Capture *capture, const EventLine *line)
{
    if (memchr(line->name.start, '_', line->name.length) && is_key(line->fields.start))
        return true;
    return pool_holds(capture->strings, line->name.start, line->name.length) &&
           memchr(line->name.start, '_', line->name.length) &&
           capture_event_named(capture, intern(capture->strings, line->name.start, line->name.length)) !=
               UNDECLARED;
}

static ALWAYS_INLINE bool parse_next_event(const Capture *capture, StrView text, Columns *columns,
                                           EventLine *line)
{
    if (!text.start || !parse_event_line(text, columns, line) ||
        (line->is_sample && text_sample_kind(line) == NO_CHAIN) ||
        (line->from_log && !is_tracepoint(capture, line)))
        return false;
    if (line->in_ticks && capture->options.clock_rate)
        line->time = scale(line->time, SECOND, capture->options.clock_rate);
    return true;
}

bool text_parse_event(const Capture *capture, StrView text, EventLine *line)
{
    return parse_next_event(capture, text, &(Columns){0}, line);
}

enum { PAGE_BYTES = 8 << 10 };

/* A later read may start or stop at this event's line, which begins so many bytes before the chunk's end. */
static void add_page_start(const Chunk *chunk, Batch *batch, ptrdiff_t bytes_left)
{
    Nanos latest = UNKNOWN;
    VEC_EACH(const CpuRange, cpu, batch->facts.cpus)
        latest = cpu->events ? MAX(latest, cpu->last) : latest;
    if (known(latest))
        VEC_PUSH(batch->page_starts, (PageStart){latest, (uint32_t)(chunk->size - (uint64_t)bytes_left),
                                                 (uint32_t)batch->facts.events});
}

void text_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch)
{
    Lines lines = lines_of(stream, chunk, &worker->stored);
    if (lines.is_short)
        batch_damage(batch, chunk->offset, "the file shrank or cannot be read");
    Columns columns = {0};
    const char *page = lines.at;
    Nanos reached = UNKNOWN;
    bool is_in_order = true;
    bool unterminated;
    for (StrView text; lines_next(&lines, &text, &unterminated);) {
        batch->facts.lines++;
        EventLine line;
        if (parse_next_event(worker->capture, text, &columns, &line)) {
            if (text.start - page >= PAGE_BYTES) {
                add_page_start(chunk, batch, lines.owned_end - text.start);
                page = text.start;
            }
            is_in_order &= line.time >= reached;
            reached = line.time;
            if (line.is_sample)
                take_chain(worker, batch, &line, &lines, text_sample_kind(&line));
            else
                take_event(worker, batch, &line, &lines, unterminated);
        } else if (!text.start) {
            count_unread(batch);
        } else if (!line.is_sample) {
            take_other_line(worker, batch, text);
        }
    }
    /* A loss is told on one line and ended by a later one. The last chunk may be shorter than it says. */
    if (!is_in_order || batch->facts.losses.count || lines.owned_end == lines.end)
        batch->page_starts.count = 0;
}
