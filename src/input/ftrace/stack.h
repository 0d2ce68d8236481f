/* The callers in a kernel_stack event. */
#ifndef GPUGANTT_INPUT_FTRACE_STACK_H
#define GPUGANTT_INPUT_FTRACE_STACK_H

#include "formats.h"

typedef struct {
    const Formats *formats;
    StrView rest;
} StackWalk;

/* A stack is declared with eight callers, however many it has. */
static inline StackWalk stack_walk(const Formats *formats, const Format *format, StrView event)
{
    const Field *callers =
        strcmp(format->name, "kernel_stack") == 0 ? format_field(format, str_of("caller")) : NULL;
    const Field *count = callers ? format_field(format, str_of("size")) : NULL;
    if (!callers || callers->offset > event.length || !formats->layout.commit_size)
        return (StackWalk){formats, {event.start, 0}};
    size_t room = event.length - callers->offset;
    if (field_is_scalar(count) && count->offset + count->size <= event.length)
        room = (size_t)MIN(room, (uint32_t)field_number(formats, count, event) *
                                     (uint64_t)formats->layout.commit_size);
    return (StackWalk){formats, {event.start + callers->offset, room}};
}

/* From the innermost; 0 after the last. It is an address within the call, since one that never returns ends
 * its function. */
static inline uint64_t stack_next(StackWalk *walk)
{
    size_t size = walk->formats->layout.commit_size;
    if (walk->rest.length == 0 || walk->rest.length < size)
        return 0;
    uint64_t returns_to =
        load_number((const uint8_t *)walk->rest.start, size, walk->formats->layout.big_endian);
    walk->rest = (StrView){walk->rest.start + size, walk->rest.length - size};
    return returns_to ? returns_to - 1 : 0;
}

#endif
