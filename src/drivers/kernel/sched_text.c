/*
 *   kernel, perf, Perfetto   prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 ...
 *                            comm=b pid=2 prio=120 [success=1] target_cpu=003
 *   trace-cmd report -R      the same with a number for the state, and no arrow
 *   trace-cmd's plugin       a:1 [120] S ==> b:2 [120]
 *                            b:2 [120] [success=1] CPU:003
 */
#include "sched_text.h"

/* The bits that all kernels agree on. A preemption sets one bit above all states, whichever that is. */
static Leaving leaving_of_bits(uint64_t bits)
{
    enum {
        UNINTERRUPTIBLE = 2,
        STOPPED = 4 | 8,
        EXITED = 16 | 32,
        DEAD_OR_PARKED = 64,
        STATES = 255,
        NO_LOAD = 1024
    };
    if ((bits & STATES) == 0)
        return LEAVES_RUNNABLE;
    if (bits & UNINTERRUPTIBLE)
        return bits & NO_LOAD ? LEAVES_SLEEPING : LEAVES_BLOCKED;
    if (bits & EXITED)
        return LEAVES_DEAD;
    return bits & DEAD_OR_PARKED ? LEAVES_DEAD_OR_PARKED : bits & STOPPED ? LEAVES_STOPPED : LEAVES_SLEEPING;
}

Leaving leaving_of(const char *state)
{
    switch (state[0]) {
    case '\0': /* no bit that has a name is set */
    case 'R':
        return LEAVES_RUNNABLE;
    case 'D': /* "D|N" is an idle kernel thread, before it became "I" */
        return strchr(state, 'N') ? LEAVES_SLEEPING : LEAVES_BLOCKED;
    case 'T':
    case 't':
        return LEAVES_STOPPED;
    case 'X':
    case 'Z':
        return LEAVES_DEAD;
    case 'x': /* dead up to Linux 4.13; but trace-cmd's plugin also prints it for today's "P" */
        return LEAVES_DEAD_OR_PARKED;
    default:
        if (is_digit(state[0]))
            return leaving_of_bits(state[1] ? strtoull(state, NULL, 0) : (uint8_t)(state[0] - '0'));
        return is_identifier_char(state[0]) ? LEAVES_SLEEPING : LEAVES_UNKNOWN;
    }
}

/* Each of these takes something off the front of `rest`, or returns false. */

static ALWAYS_INLINE bool take(StrView *rest, const char *literal)
{
    size_t length = strlen(literal);
    if (rest->length < length || memcmp(rest->start, literal, length) != 0)
        return false;
    *rest = (StrView){rest->start + length, rest->length - length};
    return true;
}

static bool take_digits(StrView *rest, StrView *digits)
{
    size_t length = 0;
    while (length < rest->length && is_digit(rest->start[length]))
        length++;
    *digits = (StrView){rest->start, length};
    *rest = (StrView){rest->start + length, rest->length - length};
    return length > 0;
}

static StrView take_word(StrView *rest)
{
    StrView word = {rest->start, 0};
    while (word.length < rest->length && rest->start[word.length] != ' ')
        word.length++;
    *rest = (StrView){rest->start + word.length, rest->length - word.length};
    return word;
}

/* "NAME<key>ID<after>", and the priority that follows. */
static ALWAYS_INLINE bool take_task(StrView *rest, const char *key, const char *after, StrView *comm,
                                    StrView *id)
{
    for (size_t length = 0; length < rest->length; length++) {
        StrView tail = {rest->start + length, rest->length - length};
        if (*tail.start != *key || !take(&tail, key) || !take_digits(&tail, id) || !take(&tail, after))
            continue;
        StrView priority;
        take(&tail, "-");
        if (take_digits(&tail, &priority)) {
            *comm = (StrView){rest->start, length};
            *rest = tail;
            take_word(rest);
            return true;
        }
    }
    return false;
}

bool split_switch(StrView text, StrView values[MAX_FIELDS])
{
    if (take(&text, "prev_comm=")) {
        if (!take_task(&text, " prev_pid=", " prev_prio=", &values[PREVIOUS_COMM], &values[PREVIOUS_PID]) ||
            !take(&text, " prev_state="))
            return false;
        values[PREVIOUS_STATE] = take_word(&text);
        take(&text, " ==>");
        return take(&text, " next_comm=") &&
               take_task(&text, " next_pid=", " next_prio=", &values[NEXT_COMM], &values[NEXT_PID]);
    }
    if (!take_task(&text, ":", " [", &values[PREVIOUS_COMM], &values[PREVIOUS_PID]) || !take(&text, " "))
        return false;
    values[PREVIOUS_STATE] = take_word(&text);
    return take(&text, " ==> ") && take_task(&text, ":", " [", &values[NEXT_COMM], &values[NEXT_PID]);
}

bool split_wakeup(StrView text, StrView values[MAX_FIELDS])
{
    bool named = take(&text, "comm=")
                     ? take_task(&text, " pid=", " prio=", &values[WOKEN_COMM], &values[WOKEN_PID])
                     : take_task(&text, ":", " [", &values[WOKEN_COMM], &values[WOKEN_PID]);
    while (named && take(&text, " ")) {
        StrView word = take_word(&text);
        if (take(&word, "target_cpu=") || take(&word, "CPU:"))
            values[WOKEN_CPU] = word;
    }
    return named;
}
