/* What the reader and the writer of trace.dat must agree on. */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_OPTIONS_H
#define GPUGANTT_INPUT_FORMATS_DAT_OPTIONS_H

#include "gpugantt/base/text.h"

#define DAT_MAGIC "\x17\x08\x44tracing"
#define OUR_RECORDER "gpugantt "

typedef enum {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_CPU_STATS = 2,
    OPTION_BUFFER = 3,
    OPTION_TRACE_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_RECORDER = 9, /* its name and version */
    OPTION_TIME_SHIFT = 12,
    OPTION_TSC_TO_NS = 14,
    OPTION_HEADER_INFO = 16,
    OPTION_FTRACE_FORMATS = 17,
    OPTION_EVENT_FORMATS = 18,
    OPTION_KALLSYMS = 19,
    OPTION_PRINTK = 20,
    OPTION_CMDLINES = 21,
    OPTION_BUFFER_TEXT = 22,
    OPTION_COUNT,
    OPTION_TASKS = 0x6770, /* ours, far from trace-cmd's: see tasks.h */
    OPTION_CARRIED,        /* ours: a cut's lines for carried_read() */
} OptionId;

typedef struct {
    OptionId id;
    StrView data;
} DatOption;

#endif
