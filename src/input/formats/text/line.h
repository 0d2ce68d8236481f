/* The columns before an event's fields, in every layout that the kernel, trace-cmd and perf print. */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_LINE_H
#define GPUGANTT_INPUT_FORMATS_TEXT_LINE_H

#include "columns.h"

#include "gpugantt/input/record.h"

typedef struct {
    StrView task; /* with its padding, and any prefix or buffer name: see line_comm() */
    int32_t pid;  /* -1 when unknown */
    uint32_t cpu;
    const char *tgid, *flags; /* where those columns start; NULL when absent */
    Nanos time;
    bool in_ticks;   /* the timestamp is a bare integer */
    bool no_cpu;     /* and `cpu` is 0 */
    bool from_log;   /* tp_printk, or any other message of the kernel: its time is the log's */
    bool is_graph;   /* function_graph's layout, in which the task does not come first */
    bool is_perfs;   /* perf script's layout, in which a call chain may follow */
    bool is_sample;  /* of one of perf's counters or clocks, which `name` gives with its terms */
    bool short_comm; /* this layout cuts task names */
    StrView name;
    const char *name_prefix; /* for a system call, whose line names only the call; else NULL */
    StrView fields;
} EventLine;

/* In all of these, the line must be followed in memory by a line end or a NUL, and by 16 more bytes. */
bool parse_event_line(StrView text, Columns *columns, EventLine *line);
StrView line_comm(const EventLine *line);      /* empty when unknown */
const char *line_start(const EventLine *line); /* past any prefix */
int32_t line_tgid(const EventLine *line);      /* 0 when unknown */
FiredIn line_fired_in(const EventLine *line);
/* Where a marker's text starts, looking from `at`; for other events, `at`. */
const char *marker_start(const EventLine *line, const char *at);

typedef enum {
    LINE_UNREADABLE,
    LINE_IGNORED,
    LINE_UNTIMED, /* may be an event in a kernel log that has lost its timestamps */
    LINE_HEADER,  /* proves that the file is a trace */
    LINE_TOTALS,  /* `count` events were overwritten */
    LINE_LOST,    /* `cpu` lost `count` events here */
    LINE_BUFFER_STARTED,
} LineKind;

typedef struct {
    LineKind kind;
    uint32_t cpu;
    int64_t count; /* may be UNKNOWN */
} OtherLine;

OtherLine classify_line(StrView text);
bool is_call_chain_frame(StrView text);

#endif
