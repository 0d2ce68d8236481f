/* The columns before an event's fields, in every layout that the kernel, trace-cmd and perf print. */
#ifndef GPUGANTT_INPUT_TEXT_LINE_H
#define GPUGANTT_INPUT_TEXT_LINE_H

#include "scan.h"

#include "gpugantt/nanos.h"

typedef struct {
    Span task; /* with its padding and any buffer name: see line_comm() */
    int32_t pid;
    uint32_t cpu;
    Nanos time;
    bool in_ticks;   /* the timestamp is a bare integer */
    bool short_comm; /* this layout cuts task names */
    Span name;
    const char *name_prefix; /* for a system call, whose line names only the call; else NULL */
    Span fields;
} EventLine;

/* In all of these, the line must be followed in memory by a line end or a NUL, and by 16 more bytes. */
bool parse_event_line(Span text, EventLine *line);
Span line_comm(const EventLine *line); /* empty when unknown */

typedef enum {
    LINE_UNREADABLE,
    LINE_IGNORED,
    LINE_HEADER, /* proves that the file is a trace */
    LINE_TOTALS, /* `count` events were overwritten */
    LINE_LOST,   /* `cpu` lost `count` events here */
    LINE_BUFFER_STARTED,
} LineKind;

typedef struct {
    LineKind kind;
    uint32_t cpu;
    int64_t count; /* may be UNKNOWN */
} OtherLine;

OtherLine classify_line(Span text);

/* Seconds with a fraction. NULL when it is not that, or is out of range. */
const char *scan_seconds(const char *at, Nanos *time);

#endif
