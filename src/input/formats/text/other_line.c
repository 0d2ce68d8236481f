/* Lines that are no events: headers, losses and chatter. */
#include "line.h"
#include "prefix.h"
#include "process_dump.h"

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
    const char *totals = starts_with(at, "# latency:") ? str_find(str_between(at, end), ", #") : NULL;
    if (totals ? scan_after(&totals, ", #", &first) && scan_after(&totals, "/", &second)
               : scan_after(&at, "# entries-in-buffer/entries-written: ", &first) &&
                     scan_after(&at, "/", &second))
        return about_cpu(LINE_TOTALS, 0, true, second - MIN(first, second));
    return (OtherLine){.kind = starts_with(at, "# tracer:") ? LINE_HEADER : LINE_IGNORED};
}

/* perf script's frame: a tab, which an editor may have turned into blanks, an address, and a symbol or
 * module. */
bool is_call_chain_frame(StrView text)
{
    const char *address = skip_blanks(text.start);
    const char *after = address + strspn(address, "0123456789abcdef");
    const char *end = text.start + text.length;
    return address > text.start && after > address && (after == end || *after == ' ') &&
           (*text.start == '\t' || end[-1] == ')');
}

OtherLine classify_line(StrView text)
{
    static const char *const chatter[] = {
        "TRACE:", "capturing trace",       "version = ",           "=> ", "-----",
        "done",   "Dumping ftrace buffer", "(ftrace buffer empty)"};
    const char *end = text.start + text.length;
    LinePrefix prefix = scan_prefix(text);
    const char *at = skip_blanks(prefix.end);
    uint64_t number;
    if (at >= end || scan_decimal(at, &number) == end) /* an editor numbers empty lines too */
        return (OtherLine){.kind = LINE_IGNORED};
    if (*at == '#')
        return classify_comment(at, end);
    uint64_t cpu = 0;
    uint64_t count = 0;
    const char *lost = str_find(text, "CPU:");
    if (lost && scan_after(&lost, "CPU:", &cpu) && (str_find(text, "[LOST ") || str_find(text, "DROPPED]"))) {
        bool counted = starts_with(lost, " [LOST ") ? scan_after(&lost, " [LOST ", &count)
                                                    : scan_after(&lost, " [", &count);
        return about_cpu(LINE_LOST, cpu, counted, count);
    }
    lost = str_find(text, "PERF_RECORD_LOST lost ");
    const char *bracket = str_find(text, " [");
    if (lost && bracket && scan_after(&bracket, " [", &cpu)) {
        bool counted = scan_after(&lost, "PERF_RECORD_LOST lost ", &count);
        return about_cpu(LINE_LOST, cpu, counted, count);
    }
    if (is_call_chain_frame(text) || str_find(text, " PERF_RECORD_") || starts_with(at, "PERF_RECORD_"))
        return (OtherLine){.kind = LINE_IGNORED};
    if (starts_with(at, "cpus="))
        return (OtherLine){.kind = LINE_HEADER};
    for (size_t i = 0; i < COUNT_OF(chatter); i++)
        if (starts_with(at, chatter[i]))
            return (OtherLine){.kind = LINE_IGNORED};
    const char *colon = skip_name(at);
    if (prefix.is_log && !known(prefix.log_time) && starts_with(colon, ": ") && is_key(colon + 2))
        return (OtherLine){.kind = LINE_UNTIMED};
    bool graph_switch = is_digit(*at) && str_find(text, ") ") && str_find(text, " => ");
    bool empty_cpu = str_find(text, "CPU ") && str_find(text, " is empty");
    return (OtherLine){.kind = graph_switch || empty_cpu || is_process_dump_line(text) ? LINE_IGNORED
                                                                                       : LINE_UNREADABLE};
}
