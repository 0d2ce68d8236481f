/* What the drivers that add to the schedule share. */
#ifndef GPUGANTT_DRIVERS_KERNEL_LOGGED_H
#define GPUGANTT_DRIVERS_KERNEL_LOGGED_H

#include "gpugantt/link/driver.h"

static inline LoggedAt logged_at(const Record *record)
{
    return (LoggedAt){.time = record->time,
                      .cpu = record->cpu,
                      .tid = record->pid,
                      .tgid = record->tgid,
                      .shows_interrupts = record->fired_in != FIRED_UNKNOWN,
                      .in_interrupt = record_in_interrupt(record),
                      .in_softirq = record->fired_in == FIRED_IN_SOFTIRQ};
}

/* "io_schedule+0x10/0x40" and "io_schedule.isra.0" are that function. An address that nothing resolved is
 * empty. */
static inline StrView function_named(const char *symbol)
{
    size_t length = 0;
    while (symbol && is_identifier_char(symbol[length]))
        length++;
    bool is_named = length && !is_digit(*symbol) && strspn(symbol, "0123456789abcdef") < length;
    return is_named ? (StrView){symbol, length} : (StrView){"", 0};
}

/* Whether it is in a list with '|' between. An item that ends in '*' stands for all that start so. */
static inline bool function_is_among(StrView function, const char *list)
{
    for (StrView item; next_alternative(&list, &item);) {
        size_t length = item.length - (item.start[item.length - 1] == '*');
        if ((length < item.length ? function.length >= length : function.length == length) &&
            memcmp(function.start, item.start, length) == 0)
            return true;
    }
    return false;
}

/* The first keys of the builder's `names`. */
enum {
    NAME_OF_HANDLER,
    NAME_OF_FUNCTION,
    NAME_OF_TASKLET,
    NAME_OF_DEVICE,
    REASON_OF_STACK,
    REASON_OF_CALLER,
    REASON_OF_CALLER_IN_IO
};

#endif
