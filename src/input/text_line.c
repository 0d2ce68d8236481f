/*
 *   kernel, trace-cmd   [buffer:] comm-pid [(tgid)] [cpu] [flags] seconds: event: fields
 *   perf script                   comm pid[/tid]    [cpu]         seconds: [period] system:event: fields
 *   latency             [buffer:] comm-pid cpuflags microseconds[mark]: event: fields
 *   function_graph      seconds | cpu) comm-pid | [flags |] [duration |] call, or an event in a comment
 *
 * A task's name may hold anything, so each layout is found by its CPU column and read backwards from there.
 */
#include "text_line.h"

#include "gpugantt/record.h"

enum { COMM_LENGTH = 15, SHORT_COMM_LENGTH = 8, LAST_CPU_COLUMN = 160, MOST_PID_DIGITS = 9 };

const char *scan_seconds(const char *at, Nanos *time)
{
    static const uint32_t nanos_per_unit[] = {0,     100000000, 10000000, 1000000, 100000,
                                              10000, 1000,      100,      10,      1};
    uint64_t seconds;
    uint64_t fraction;
    const char *point = scan_decimal(at, &seconds);
    if (point == at || point - at > 10 || *point != '.' || seconds >= TIME_LIMIT / SECOND)
        return NULL;
    const char *end = scan_decimal(point + 1, &fraction);
    ptrdiff_t digits = end - point - 1;
    if (digits < 1 || digits > 9)
        return NULL;
    *time = (Nanos)(seconds * SECOND + fraction * nanos_per_unit[digits]);
    return end;
}

/* Returns what follows the timestamp's colon, or NULL. */
static const char *scan_timestamp(const char *at, EventLine *line)
{
    const char *end = scan_seconds(at, &line->time);
    line->in_ticks = false;
    if (!end) {
        uint64_t count;
        end = scan_decimal(at, &count);
        if (end == at || end - at > 19 || count > TIME_LIMIT)
            return NULL;
        line->time = (Nanos)count;
        line->in_ticks = !(end[0] == 'u' && end[1] == 's');
        if (!line->in_ticks) {
            line->time = scale(line->time, MICROSECOND, 1);
            end += 2;
            end += *end && strchr(" +!#*@$", *end); /* how long until the next event */
        }
    }
    return *end == ':' ? end + 1 : NULL;
}

/* Lines of tracers and system calls, which have no "event:" column. */
static bool parse_bare_event(const char *at, const char *end, EventLine *line)
{
    static const char function[] = "function\0\0\0\0\0\0\0";
    static const char stack[] = "kernel_stack\0\0\0\0\0\0\0";
    const char *stop = skip_name(at);
    Span rest = span_between(stop, end);
    bool entry = *stop == '(';
    if (span_starts_with(span_between(at, stop), "sys_") && (entry || span_starts_with(rest, " -> "))) {
        line->name_prefix = entry ? "sys_enter_" : "sys_exit_";
        line->name = span_between(at + strlen("sys_"), stop);
        line->fields = span_between(entry ? stop : stop + strlen(" -> "), end);
        return true;
    }
    line->fields = span_between(at, end);
    bool is_stack = span_find(line->fields, "stack trace>") != NULL;
    line->name = is_stack ? (Span){stack, strlen(stack)} : (Span){function, strlen(function)};
    return is_stack || span_find(line->fields, " <-");
}

static bool parse_event(const char *at, const char *end, EventLine *line)
{
    at = skip_blanks(at);
    if (*at == '(') /* trace-cmd report --ts-diff */
        at = skip_blanks(skip_word(at));
    if (at >= end)
        return false;
    const char *stop = skip_name(at);
    if (is_digit(*at) && is_blank(*stop)) { /* perf's sample period */
        at = skip_blanks(stop);
        stop = skip_name(at);
    }
    if ((stop[0] == ':' || stop[0] == '-') && is_identifier_char(stop[1])) { /* perf's system */
        const char *colon = memchr(stop, ':', (size_t)(skip_word(stop) - stop));
        if (colon && is_identifier_char(colon[1])) {
            at = colon + 1;
            stop = skip_name(at);
        }
    }
    line->name_prefix = NULL;
    if (*stop != ':' || stop == at || stop >= end)
        return at < end && parse_bare_event(at, end, line);
    line->name = span_between(at, stop);
    const char *fields = skip_blanks(stop + 1);
    line->fields = span_between(MIN(fields, end), end);
    return true;
}

static const char *back_over_blanks(const char *start, const char *at)
{
    while (at > start && is_blank(at[-1]))
        at--;
    return at;
}

static const char *back_over_digits(const char *start, const char *at)
{
    while (at > start && is_digit(at[-1]))
        at--;
    return at;
}

/* Reads the task and its pid, which end at `at`. */
static bool parse_task(const char *start, const char *at, EventLine *line)
{
    at = back_over_blanks(start, at);
    if (at > start && at[-1] == ')') {
        const char *open = memrchr(start, '(', (size_t)(at - start));
        if (!open)
            return false;
        at = back_over_blanks(start, open);
    }
    const char *digits = back_over_digits(start, at);
    if (digits == at || digits == start || at - digits > MOST_PID_DIGITS)
        return false;
    uint64_t pid;
    scan_decimal(digits, &pid);
    line->pid = (int32_t)pid;
    const char *separator = digits - 1;
    if (*separator == '/')
        separator = back_over_digits(start, separator);
    else if (*separator != '-' && !is_blank(*separator))
        return false;
    line->task = span_between(start, separator);
    return true;
}

static const char *scan_cpu(const char *at, EventLine *line)
{
    uint64_t cpu;
    const char *end = scan_decimal(at, &cpu);
    line->cpu = (uint32_t)cpu;
    return end > at && end - at < 6 && cpu < MAX_CPUS ? end : NULL;
}

static bool parse_from_flags(const char *at, const char *end, EventLine *line)
{
    at = skip_blanks(at);
    const char *event = is_digit(*at) ? scan_timestamp(at, line) : NULL;
    if (!event && at < end)
        event = scan_timestamp(skip_blanks(skip_word(at)), line);
    return event && event <= end && parse_event(event, end, line);
}

static bool parse_bracketed(const char *start, const char *end, EventLine *line)
{
    const char *limit = start + MIN(end - start, LAST_CPU_COLUMN);
    line->short_comm = false;
    for (const char *open = start; (open = skip_to_bracket(open)) < limit && *open == '['; open++) {
        const char *close = scan_cpu(open + 1, line);
        if (close && *close == ']' && parse_task(start, open, line) && parse_from_flags(close + 1, end, line))
            return true;
    }
    return false;
}

static bool parse_latency(const char *start, const char *end, EventLine *line)
{
    const char *limit = start + MIN(end - start, LAST_CPU_COLUMN);
    line->short_comm = true;
    for (const char *dash = start; (dash = memchr(dash, '-', (size_t)(limit - dash))) != NULL; dash++) {
        uint64_t pid;
        const char *after_pid = scan_decimal(dash + 1, &pid);
        const char *flags = is_blank(*after_pid) ? scan_cpu(skip_blanks(after_pid), line) : NULL;
        if (flags && flags < end && parse_task(start, after_pid, line) &&
            parse_from_flags(skip_word(flags), end, line))
            return true;
    }
    return false;
}

static bool parse_graph(const char *start, const char *end, EventLine *line)
{
    static const char call[] = "funcgraph\0\0\0\0\0\0\0";
    static const char marker[] = "tracing_mark_write\0\0\0\0\0\0\0";
    const char *at = scan_seconds(skip_blanks(start), &line->time);
    if (!at || *(at = skip_blanks(at)) != '|' || !(at = scan_cpu(skip_blanks(at + 1), line)) || *at != ')' ||
        at >= end)
        return false;
    line->in_ticks = false;
    line->short_comm = true;
    line->name_prefix = NULL;
    const char *bar = memchr(at, '|', (size_t)(end - at));
    if (!bar || !parse_task(at + 1, bar, line)) {
        line->pid = -1;
        line->task = (Span){at, 0};
    }
    const char *comment = span_find(span_between(at, end), "/* ");
    const char *last_bar = memrchr(at, '|', (size_t)((comment ? comment : end) - at));
    at = skip_blanks(last_bar ? last_bar + 1 : at + 1);
    line->name = (Span){call, strlen(call)};
    line->fields = span_between(MIN(at, end), end);
    if (at == comment && end - at > 6 && memcmp(end - 3, " */", 3) == 0 &&
        !parse_event(at + 3, end - 3, line)) {
        line->name = (Span){marker, strlen(marker)};
        line->fields = span_between(at + 3, end - 3);
    }
    return true;
}

bool parse_event_line(Span text, EventLine *line)
{
    const char *end = text.start + text.length;
    /* A comment has no task whose name starts with '#': names are padded, or followed by their pid. */
    if (text.start[0] == '#' && text.start[1] == ' ')
        return false;
    return parse_bracketed(text.start, end, line) || parse_latency(text.start, end, line) ||
           parse_graph(text.start, end, line);
}

Span line_comm(const EventLine *line)
{
    const char *end = line->task.start + line->task.length;
    const char *start = skip_blanks(line->task.start);
    start = MIN(start, end);
    end = back_over_blanks(start, end);
    /* Longer than any task's name: trace-cmd has put a buffer's or a file's name first. */
    for (const char *colon; end - start > (line->short_comm ? SHORT_COMM_LENGTH : COMM_LENGTH) &&
                            (colon = span_find(span_between(start, end), ": ")) != NULL;)
        start = skip_blanks(colon + 1);
    Span comm = span_between(start, end);
    if (comm.length == 0 || (*start != '<' && *start != ':'))
        return comm;
    /* "<...>", systrace's "<123>" and perf's ":123" all stand for a name that was lost. */
    bool numbered = comm.length > 1 && is_digit(start[1]);
    return numbered || span_is(comm, "<...>") ? (Span){start, 0} : comm;
}

/* Steps over `literal`, and reads the number after it, if any. */
static bool scan_after(const char **at, const char *literal, uint64_t *number)
{
    if (!starts_with(*at, literal))
        return false;
    const char *digits = *at + strlen(literal);
    *at = scan_decimal(digits, number);
    return *at > digits;
}

static OtherLine about_cpu(LineKind kind, uint64_t cpu, bool counted, uint64_t count)
{
    if (cpu >= MAX_CPUS)
        return (OtherLine){.kind = LINE_UNREADABLE};
    return (OtherLine){kind, (uint32_t)cpu, counted && count <= INT64_MAX ? (int64_t)count : UNKNOWN};
}

static OtherLine classify_comment(const char *at, const char *end)
{
    uint64_t first;
    uint64_t second;
    if (scan_after(&at, "##### CPU ", &first))
        return about_cpu(LINE_BUFFER_STARTED, first, false, 0);
    const char *totals = starts_with(at, "# latency:") ? span_find(span_between(at, end), ", #") : NULL;
    if (totals ? scan_after(&totals, ", #", &first) && scan_after(&totals, "/", &second)
               : scan_after(&at, "# entries-in-buffer/entries-written: ", &first) &&
                     scan_after(&at, "/", &second))
        return about_cpu(LINE_TOTALS, 0, true, second - MIN(first, second));
    return (OtherLine){.kind = starts_with(at, "# tracer:") ? LINE_HEADER : LINE_IGNORED};
}

OtherLine classify_line(Span text)
{
    static const char *const chatter[] = {"TRACE:", "capturing trace", "version = ", "=> ", "-----", "done"};
    const char *end = text.start + text.length;
    const char *at = skip_blanks(text.start);
    if (at >= end)
        return (OtherLine){.kind = LINE_IGNORED};
    if (*at == '#')
        return classify_comment(at, end);
    uint64_t cpu = 0;
    uint64_t count = 0;
    const char *lost = span_find(text, "CPU:");
    if (lost && scan_after(&lost, "CPU:", &cpu) &&
        (span_find(text, "[LOST ") || span_find(text, "DROPPED]"))) {
        bool counted = starts_with(lost, " [LOST ") ? scan_after(&lost, " [LOST ", &count)
                                                    : scan_after(&lost, " [", &count);
        return about_cpu(LINE_LOST, cpu, counted, count);
    }
    lost = span_find(text, "PERF_RECORD_LOST lost ");
    const char *bracket = span_find(text, " [");
    if (lost && bracket && scan_after(&bracket, " [", &cpu)) {
        bool counted = scan_after(&lost, "PERF_RECORD_LOST lost ", &count);
        return about_cpu(LINE_LOST, cpu, counted, count);
    }
    if (starts_with(at, "cpus="))
        return (OtherLine){.kind = LINE_HEADER};
    for (size_t i = 0; i < COUNT_OF(chatter); i++)
        if (starts_with(at, chatter[i]))
            return (OtherLine){.kind = LINE_IGNORED};
    bool graph_switch = is_digit(*at) && span_find(text, ") ") && span_find(text, " => ");
    bool empty_cpu = span_find(text, "CPU ") && span_find(text, " is empty");
    return (OtherLine){.kind = graph_switch || empty_cpu ? LINE_IGNORED : LINE_UNREADABLE};
}
