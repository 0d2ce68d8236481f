/*
 * Carried facts as text, which each container stores in a place of its own. A fact is one line:
 *
 *   # gpugantt-carried: KIND BEGIN_NS END_NS TID TGID CPU :COMM :NAME
 *
 * An unknown number is -1. In the two names, blanks, control characters and '%' are written as %XX.
 */
#include "cut.h"

#include <inttypes.h>

static const char *const kind_names[CARRIED_KIND_COUNT] = {"open-span", "span-end", "async-span", "running",
                                                           "runnable"};

static void add_name(Text *out, const char *name)
{
    text_add(out, " :");
    for (const char *at = name; *at; at++)
        if ((uint8_t)*at <= ' ' || *at == '%' || (uint8_t)*at >= 0x7f)
            text_format(out, "%%%02X", (uint8_t)*at);
        else
            text_add_char(out, *at);
}

void carried_write(Text *out, const CarriedList *facts)
{
    VEC_EACH(const Carried, fact, *facts) {
        text_format(out, CARRIED_PREFIX "%s %" PRId64 " %" PRId64 " %" PRId32 " %" PRId32 " %" PRId32,
                    kind_names[fact->kind], fact->when.begin, known(fact->when.end) ? fact->when.end : -1,
                    fact->tid, fact->tgid, fact->cpu);
        add_name(out, fact->comm);
        add_name(out, fact->name);
        text_add_char(out, '\n');
    }
}

void carried_name_tasks(const CarriedList *facts, Map *named)
{
    VEC_EACH(const Carried, fact, *facts) {
        map_put(named, (uint32_t)fact->tid, 0, 0);
        map_put(named, (uint32_t)fact->tgid, 0, 0);
    }
}

/* NULL when the word is none. It is decoded in place. */
static const char *name_in(StringPool *strings, char *word)
{
    if (!word || *word != ':')
        return NULL;
    size_t length = 0;
    for (const char *at = word + 1; *at; at++) {
        bool is_escape = *at == '%' && at[1] && at[2];
        word[length++] = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    return intern(strings, word, MIN(length, MAX_MESSAGE_BYTES));
}

static bool read_fact(StringPool *strings, char *line, Carried *fact)
{
    enum { BEGIN, END, TID, TGID, CPU, NUMBERS };
    static const int64_t limits[NUMBERS] = {TIME_LIMIT, TIME_LIMIT, INT32_MAX, INT32_MAX, MAX_CPUS - 1};
    const char *word = strsep(&line, " ");
    CarriedKind kind = 0;
    while (kind < CARRIED_KIND_COUNT && strcmp(word, kind_names[kind]) != 0)
        kind++;
    int64_t numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) {
        const char *end = (word = strsep(&line, " ")) ? parse_decimal(word, 1, &numbers[i]) : NULL;
        if (!end || *end || numbers[i] > limits[i] || numbers[i] < (i <= END ? -TIME_LIMIT : -1))
            return false;
    }
    *fact =
        (Carried){.kind = kind,
                  .when = {numbers[BEGIN], numbers[END] == -1 ? UNKNOWN : MAX(numbers[END], numbers[BEGIN])},
                  .tid = (int32_t)numbers[TID],
                  .tgid = (int32_t)numbers[TGID],
                  .cpu = (int32_t)numbers[CPU]};
    fact->comm = name_in(strings, strsep(&line, " "));
    fact->name = name_in(strings, strsep(&line, " \r"));
    return kind < CARRIED_KIND_COUNT && fact->comm && fact->name && fact->tid >= 0 &&
           (kind < CARRIED_RUNNING || (fact->tid > 0 && fact->cpu >= 0));
}

void carried_read(Capture *capture, const char *file, StrView lines)
{
    if (lines.length == 0)
        return;
    Text copy = {0};
    text_append(&copy, lines.start, lines.length);
    text_string(&copy);
    size_t damaged = 0;
    for (char *rest = copy.items, *line; (line = strsep(&rest, "\n")) != NULL;) {
        Carried fact;
        if (!starts_with(line, CARRIED_PREFIX))
            continue;
        if (read_fact(capture->strings, line + strlen(CARRIED_PREFIX), &fact))
            VEC_PUSH(capture->carried, fact);
        else
            damaged++;
    }
    if (damaged)
        trace_note(&capture->findings, NOTE_WARNING,
                   "%s: cannot read %zu of the span and thread records that 'gpugantt cut' added", file,
                   damaged);
    VEC_FREE(copy);
}

/* They say what held before this file's first event, which another file may contradict. */
CarriedList capture_carried(const Capture *capture)
{
    bool holds = capture->stretch.begin == ALL_TIME.begin && capture_file_count(capture) == 1;
    return holds ? capture->carried : (CarriedList){0};
}
