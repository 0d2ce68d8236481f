/*
 *   mail      "> > "                         editor, grep   "  12\t"  "12  "  "12: "  "trace.txt:12:"
 *   dmesg     "<6>[  310.200500][ T812] "    "kern  :info  : [Fri Dec 25 15:53:45 2026] "
 *   journal   "[  310.200500] host kernel: " syslog         "Dec 25 15:53:45 host kernel: [  310.200500] "
 *   /dev/kmsg "6,1234,310200500,-;"
 *
 * They may be stacked. A task can be named "[vkps] Update" or "12 x", so each form is matched closely.
 */
#include "prefix.h"

#include "line.h"

enum { LONGEST_LOG_HEADER = 128, LONGEST_BRACKET = 48, LONGEST_PATH = 256 };

/* Each of these returns where its form ends, or NULL. */
typedef const char *PrefixForm(const char *at, const char *end, LinePrefix *prefix);

static const char *skip_quote(const char *at, const char *end, LinePrefix *prefix)
{
    (void)end, (void)prefix;
    return *at == '>' || (*at == '|' && is_blank(at[1])) ? at + 1 : NULL;
}

static const char *skip_line_number(const char *at, const char *end, LinePrefix *prefix)
{
    (void)prefix;
    uint64_t number;
    const char *stop = scan_decimal(at, &number);
    if (stop == at)
        return NULL;
    if (*stop == ':' || *stop == '|' || *stop == '\t')
        return is_digit(stop[1]) ? NULL : stop + 1;
    /* The kernel pads a task's name, and with one blank only its length tells a number from a part of it. */
    return *stop == ' ' && (!is_identifier_char(stop[1]) || end - at > COMM_LENGTH) ? stop + 1 : NULL;
}

static const char *skip_path_and_number(const char *at, const char *end, LinePrefix *prefix)
{
    (void)prefix;
    uint64_t number;
    const char *colon = memchr(at, ':', (size_t)MIN(MIN(skip_word(at), end) - at, LONGEST_PATH));
    const char *stop = colon && colon > at && !is_digit(*at) ? scan_decimal(colon + 1, &number) : NULL;
    return stop && stop > colon + 1 && *stop == ':' && !is_digit(stop[1]) ? stop + 1 : NULL;
}

static const char *skip_level(const char *at, const char *end, LinePrefix *prefix)
{
    (void)prefix;
    if (at[0] == '<' && is_digit(at[1]) && at[2] == '>' && at[3] == '[')
        return at + 3;
    const size_t decoded = strlen("kern  :info  :");
    return starts_with(at, "kern  :") && (size_t)(end - at) > decoded && at[decoded - 1] == ':' ? at + decoded
                                                                                                : NULL;
}

static bool has_time_of_day(StrView text)
{
    for (const char *c = text.start; c + 3 < text.start + text.length; c++)
        if (is_digit(c[0]) && c[1] == ':' && is_digit(c[2]) && is_digit(c[3]))
            return true;
    return false;
}

static const char *skip_bracket(const char *at, const char *end, LinePrefix *prefix)
{
    const char *close = *at == '[' ? memchr(at, ']', (size_t)MIN(end - at, LONGEST_BRACKET)) : NULL;
    if (!close)
        return NULL;
    const char *inside = skip_blanks(at + 1);
    Nanos time;
    uint64_t number;
    if (scan_seconds(inside, &time)) {
        prefix->log_time = time;
    } else if (prefix->is_log && (*inside == 'T' || *inside == 'C') &&
               scan_decimal(inside + 1, &number) == close) {
        if (*inside == 'T' && number <= INT32_MAX)
            prefix->pid = (int32_t)number;
        else if (*inside == 'C' && number < MAX_CPUS)
            prefix->cpu = (int32_t)number;
    } else if (!has_time_of_day(str_between(at, close + 1))) {
        return NULL;
    }
    prefix->is_log = true;
    return close + 1;
}

static const char *skip_log_header(const char *at, const char *end, LinePrefix *prefix)
{
    StrView header = {at, (size_t)MIN(end - at, LONGEST_LOG_HEADER)};
    const char *tag = str_find(header, "kernel:");
    if (!tag || (tag > at && tag[-1] != ' '))
        return NULL;
    /* Before it stand a date and a host, or after a timestamp only the host. */
    StrView before = str_between(at, tag);
    bool only_host = prefix->is_log && skip_blanks(skip_word(at)) >= tag;
    if (!only_host && (!has_time_of_day(before) || str_find(before, ": ") || str_find(before, "[")))
        return NULL;
    prefix->is_log = true;
    return tag + strlen("kernel:");
}

static const char *skip_kmsg_header(const char *at, const char *end, LinePrefix *prefix)
{
    uint64_t number = 0;
    for (int i = 0; i < 3; i++) {
        const char *stop = scan_decimal(at, &number);
        if (stop == at || *stop != ',')
            return NULL;
        at = stop + 1;
    }
    const char *semicolon = at < end ? memchr(at, ';', (size_t)MIN(end - at, LONGEST_BRACKET)) : NULL;
    if (!semicolon || number > TIME_LIMIT / MICROSECOND)
        return NULL;
    prefix->is_log = true;
    prefix->log_time = (Nanos)number * MICROSECOND;
    return semicolon + 1;
}

LinePrefix scan_prefix(StrView text)
{
    enum { MOST_FORMS = 32, FIRST_LOG_FORM = 3 };
    static PrefixForm *const forms[] = {skip_quote,   skip_line_number, skip_path_and_number, skip_level,
                                        skip_bracket, skip_kmsg_header, skip_log_header};
    LinePrefix prefix = {text.start, false, UNKNOWN, -1, -1};
    const char *end = text.start + text.length;
    bool numbered = false;
    for (int found = 0; found < MOST_FORMS; found++) {
        const char *at = skip_blanks(prefix.end);
        const char *stop = NULL;
        /* What the log holds is the line itself, and a line has only one number. */
        for (size_t i = prefix.is_log ? FIRST_LOG_FORM : 0; i < COUNT_OF(forms) && at < end && !stop; i++) {
            bool is_number = forms[i] == skip_line_number || forms[i] == skip_path_and_number;
            stop = is_number && numbered ? NULL : forms[i](at, end, &prefix);
            numbered |= is_number && stop;
        }
        if (!stop || stop > end)
            break;
        prefix.end = stop;
    }
    return prefix;
}
