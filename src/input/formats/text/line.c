/*
 *   kernel, trace-cmd   [buffer:] comm-pid [(tgid)] [cpu] [flags] seconds: event: fields
 *   perf script                   comm pid[/tid]    [cpu]         seconds: [period] system:event: fields
 *   latency             [buffer:] comm-pid cpuflags microseconds[mark]: event: fields
 *   function_graph      seconds | cpu) comm-pid | [flags |] [duration |] call, or an event in a comment
 *   with no CPU                   comm pid[/tid]                  seconds: [period] system:event: fields
 *   tp_printk           [seconds] event: fields
 *
 * A task's name may hold anything, so each layout is found by its CPU column and read backwards from there.
 */
#include "line.h"

#include "prefix.h"

enum { SHORT_COMM_LENGTH = 8, LAST_CPU_COLUMN = 160, MOST_PID_DIGITS = 9 };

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
    StrView rest = str_between(stop, end);
    bool entry = *stop == '(';
    if (str_starts_with(str_between(at, stop), "sys_") && (entry || str_starts_with(rest, " -> "))) {
        line->name_prefix = entry ? "sys_enter_" : "sys_exit_";
        line->name = str_between(at + strlen("sys_"), stop);
        line->fields = str_between(entry ? stop : stop + strlen(" -> "), end);
        return true;
    }
    line->fields = str_between(at, end);
    bool is_stack = str_find(line->fields, "stack trace>") != NULL;
    line->name = is_stack ? (StrView){stack, strlen(stack)} : (StrView){function, strlen(function)};
    return is_stack || str_find(line->fields, " <-");
}

/* As in cycles:ppp or sched:sched_switch:k. Only p may come twice. */
static bool is_modifiers(StrView word)
{
    for (size_t i = 0; i < word.length; i++)
        if (!strchr("ukhIGHpPSDWebR", word.start[i]) ||
            (word.start[i] != 'p' && memchr(word.start, word.start[i], i)))
            return false;
    return true;
}

/* [period] [system:]event[/terms/][:modifiers]: fields. With no system, it is a sample of a counter or a
 * clock. */
static bool parse_perf_event(const char *at, const char *end, EventLine *line)
{
    bool has_period = is_digit(*at) && is_blank(*skip_name(at));
    at = has_period ? skip_blanks(skip_name(at)) : at;
    const char *word_end = MIN(skip_word(at), end);
    const char *colon = at < word_end && is_identifier_char(*at) && *skip_name(at) != '('
                            ? memchr(at, ':', (size_t)(word_end - at))
                            : NULL;
    if (!colon)
        return false;
    const char *stop = skip_name(colon + 1);
    bool has_system = !memchr(at, '/', (size_t)(colon - at)) && stop < word_end &&
                      (*stop == ':' || *stop == '/') && !is_modifiers(str_between(colon + 1, stop));
    const char *fields = word_end;
    if (word_end[-1] != ':') { /* no blank before the fields */
        fields = (has_system ? stop : colon) + 1;
        if (fields[-1] != ':' || (!has_system && colon != skip_name(at)))
            return false;
    }
    line->is_perfs = true;
    line->is_sample = !has_system && word_end[-1] == ':' && (has_period || skip_name(at) + 1 != word_end);
    line->name = has_system ? str_between(colon + 1, stop) : str_between(at, colon);
    line->fields = str_between(MIN(skip_blanks(fields), end), end);
    return true;
}

static ALWAYS_INLINE bool parse_event(const char *at, const char *end, EventLine *line)
{
    at = at[0] == ' ' && at[1] > ' ' ? at + 1 : skip_blanks(at);
    if (*at == '(') /* trace-cmd report --ts-diff */
        at = skip_blanks(skip_word(at));
    if (at >= end)
        return false;
    const char *stop = skip_name(at);
    line->name_prefix = NULL;
    line->is_sample = line->is_perfs = false;
    if (stop[0] != ':' || stop[1] > ' ' || stop == at || stop >= end)
        return parse_perf_event(at, end, line) || parse_bare_event(at, end, line);
    line->name = str_between(at, stop);
    line->is_sample = line->is_perfs =
        line->name.length == strlen("cycles") && str_is(line->name, "cycles"); /* with no period */
    const char *fields = skip_blanks(stop + 1);
    line->fields = str_between(MIN(fields, end), end);
    return true;
}

static inline const char *back_over_blanks(const char *start, const char *at)
{
    if (at - start >= 16)
        at -= after_last_of(load_16(at - 16) != ' ');
    while (at > start && is_blank(at[-1]))
        at--;
    return at;
}

static inline const char *back_over_digits(const char *start, const char *at)
{
    if (at - start >= 16)
        at -= after_last_of(~IS_BETWEEN(load_16(at - 16), '0', '9'));
    while (at > start && is_digit(at[-1]))
        at--;
    return at;
}

/* Reads the task and its pid, which end at `at`. */
static ALWAYS_INLINE bool parse_task(const char *start, const char *at, EventLine *line)
{
    at = back_over_blanks(start, at);
    line->tgid = NULL;
    if (at > start && at[-1] == ')') {
        const char *open = memrchr(start, '(', (size_t)(at - start));
        if (!open)
            return false;
        line->tgid = open + 1;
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
        line->tgid = separator = back_over_digits(start, separator);
    else if (*separator != '-' && !is_blank(*separator))
        return false;
    line->task = str_between(start, separator);
    /* perf's id of a task that has all but ended is -1. */
    if (pid == 1 && *separator == '-' && separator > start &&
        (is_blank(separator[-1]) || separator[-1] == '/'))
        line->pid = -1;
    return true;
}

static const char *scan_cpu(const char *at, EventLine *line)
{
    uint64_t cpu;
    const char *end = scan_decimal(at, &cpu);
    line->cpu = (uint32_t)cpu;
    return end > at && end - at < 6 && cpu < MAX_CPUS ? end : NULL;
}

/* Returns what follows the timestamp's colon, or NULL. */
static const char *scan_from_flags(const char *at, const char *end, EventLine *line)
{
    at = skip_blanks(at);
    const char *event = is_digit(*at) ? scan_timestamp(at, line) : NULL;
    line->flags = event ? NULL : at;
    if (!event && at < end)
        event = scan_timestamp(skip_blanks(skip_word(at)), line);
    return event && event <= end ? event : NULL;
}

static ALWAYS_INLINE const char *scan_from_bracket(const char *open, const char *end, Columns *columns,
                                                   EventLine *line)
{
    if (columns_fit(columns, open)) {
        line->cpu = (uint32_t)decimal_value(open + 1, columns->cpu_digits);
        line->flags = columns->flags ? open + columns->flags : NULL;
        line->time = columns_time(columns, open);
        line->in_ticks = false;
        return open + columns->colon < end ? open + columns->colon + 1 : NULL;
    }
    const char *close = scan_cpu(open + 1, line);
    const char *event = close && *close == ']' ? scan_from_flags(close + 1, end, line) : NULL;
    if (event)
        columns_learn(columns, open, line->flags, event - 1);
    return event;
}

static ALWAYS_INLINE bool parse_bracketed(const char *start, const char *end, Columns *columns,
                                          EventLine *line)
{
    const char *limit = start + MIN(end - start, LAST_CPU_COLUMN);
    line->short_comm = false;
    for (const char *open = start; (open = skip_to_bracket(open)) < limit && *open == '['; open++) {
        const char *event = scan_from_bracket(open, end, columns, line);
        if (event && parse_task(start, open, line) && parse_event(event, end, line))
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
        const char *event = flags && flags < end ? scan_from_flags(skip_word(flags), end, line) : NULL;
        if (event && parse_task(start, after_pid, line) && parse_event(event, end, line)) {
            line->flags = flags;
            return true;
        }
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
    line->short_comm = line->is_graph = true;
    line->tgid = line->flags = NULL;
    line->name_prefix = NULL;
    const char *bar = memchr(at, '|', (size_t)(end - at));
    if (!bar || !parse_task(at + 1, bar, line)) {
        line->pid = -1;
        line->task = (StrView){at, 0};
    }
    const char *comment = str_find(str_between(at, end), "/* ");
    const char *last_bar = memrchr(at, '|', (size_t)((comment ? comment : end) - at));
    at = skip_blanks(last_bar ? last_bar + 1 : at + 1);
    line->name = (StrView){call, strlen(call)};
    line->fields = str_between(MIN(at, end), end);
    if (comment && at == comment && end - at > 6 && memcmp(end - 3, " */", 3) == 0 &&
        (!parse_event(at + 3, end - 3, line) || line->is_sample)) {
        line->is_sample = line->is_perfs = false;
        line->name = (StrView){marker, strlen(marker)};
        line->fields = str_between(at + 3, end - 3);
    }
    return true;
}

/* perf prints none for a recording of one program. The timestamp, which needs its fraction, stands in. */
static bool parse_without_cpu(const char *start, const char *end, EventLine *line)
{
    const char *limit = start + MIN(end - start, LAST_CPU_COLUMN);
    for (const char *at = skip_blanks(start); at < limit; at = skip_blanks(skip_word(at + 1))) {
        const char *colon = at > start ? scan_seconds(at, &line->time) : NULL;
        if (colon && *colon == ':' && colon < end && parse_task(start, at, line) &&
            parse_event(colon + 1, end, line)) {
            line->cpu = 0;
            line->no_cpu = true;
            line->in_ticks = line->short_comm = false;
            line->flags = NULL;
            return true;
        }
    }
    return false;
}

static bool parse_logged(const LinePrefix *prefix, const char *end, EventLine *line)
{
    const char *at = skip_blanks(prefix->end);
    const char *colon = skip_name(at);
    if (!known(prefix->log_time) || colon == at || colon >= end || !starts_with(colon, ": "))
        return false;
    *line = (EventLine){.task = {at, 0},
                        .pid = prefix->pid,
                        .cpu = (uint32_t)MAX(prefix->cpu, 0),
                        .no_cpu = prefix->cpu < 0,
                        .time = prefix->log_time,
                        .from_log = true,
                        .name = str_between(at, colon),
                        .fields = str_between(MIN(skip_blanks(colon + 1), end), end)};
    return true;
}

/* A comment has no task whose name starts with '#': names are padded, or followed by their pid. */
static bool is_comment(const char *start)
{
    return start[0] == '#' && start[1] == ' ';
}

static ALWAYS_INLINE bool parse_with_cpu(const char *start, const char *end, Columns *columns,
                                         EventLine *line)
{
    return parse_bracketed(start, end, columns, line) || parse_latency(start, end, line) ||
           parse_graph(start, end, line);
}

bool parse_event_line(StrView text, Columns *columns, EventLine *line)
{
    const char *end = text.start + text.length;
    line->no_cpu = line->from_log = line->is_graph = line->is_sample = line->is_perfs = false;
    if (is_comment(text.start))
        return false;
    if (parse_with_cpu(text.start, end, columns, line))
        return true;
    LinePrefix prefix = scan_prefix(text);
    if (prefix.end > text.start && is_comment(skip_blanks(prefix.end)))
        return false;
    return (prefix.end > text.start && parse_with_cpu(prefix.end, end, columns, line)) ||
           (prefix.is_log ? parse_logged(&prefix, end, line) : parse_without_cpu(text.start, end, line));
}

const char *line_start(const EventLine *line)
{
    const char *start = line->task.start;
    /* Nearly every line has just the name, right-aligned as the kernel prints it. */
    if (line->task.length == COMM_LENGTH + 1 && *start == ' ' && !memchr(start, '\t', COMM_LENGTH))
        return start;
    return scan_prefix(line->task).end;
}

int32_t line_tgid(const EventLine *line)
{
    uint64_t tgid = 0;
    if (line->tgid)
        scan_decimal(skip_blanks(line->tgid), &tgid);
    return tgid <= INT32_MAX ? (int32_t)tgid : 0;
}

/* irqs-off, need-resched, hardirq/softirq, preempt-depth. Converters that know none of them print dots. */
FiredIn line_fired_in(const EventLine *line)
{
    const char *flags = line->flags;
    if (!flags || skip_word(flags) - flags < 3 || memcmp(flags, "....", 4) == 0)
        return FIRED_UNKNOWN;
    return flags[2] == 's'           ? FIRED_IN_SOFTIRQ
           : flags[2] == 'H'         ? FIRED_IN_BOTH
           : strchr("hzZ", flags[2]) ? FIRED_IN_HARDIRQ
                                     : FIRED_IN_TASK;
}

/* trace-cmd puts the writer's symbol before a marker's text; with -R, its address. */
const char *marker_start(const EventLine *line, const char *at)
{
    StrView rest = str_between(at, line->fields.start + line->fields.length);
    if (!str_is(line->name, "print"))
        return at;
    const char *separator = str_starts_with(rest, "ip=") ? " buf=" : ": ";
    const char *found = str_find(rest, separator);
    return found ? found + strlen(separator) : at;
}

StrView line_comm(const EventLine *line)
{
    const char *end = line->task.start + line->task.length;
    const char *start = skip_blanks(line_start(line));
    start = MIN(start, end);
    end = back_over_blanks(start, end);
    /* Longer than any task's name: trace-cmd has put a buffer's or a file's name first. */
    for (const char *colon; end - start > (line->short_comm ? SHORT_COMM_LENGTH : COMM_LENGTH) &&
                            (colon = str_find(str_between(start, end), ": ")) != NULL;)
        start = skip_blanks(colon + 1);
    StrView comm = str_between(start, end);
    if (comm.length == 0 || (*start != '<' && *start != ':'))
        return comm;
    /* "<...>", systrace's "<123>" and perf's ":123" all stand for a name that was lost. */
    bool numbered = comm.length > 1 && is_digit(start[1]);
    return numbered || str_is(comm, "<...>") || str_is(comm, "<unknown>") ? (StrView){start, 0} : comm;
}
