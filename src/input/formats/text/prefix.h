/* What a mail, an editor, grep or the kernel's log has put before a line. */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_PREFIX_H
#define GPUGANTT_INPUT_FORMATS_TEXT_PREFIX_H

#include "gpugantt/base/nanos.h"

typedef struct {
    const char *end;  /* the line's start when there is none */
    bool is_log;      /* the line is from the kernel's log */
    Nanos log_time;   /* since boot; UNKNOWN when the log does not say */
    int32_t pid, cpu; /* of the log's caller; -1 when it does not say */
} LinePrefix;

/* The text needs the padding that scan.h does. A prefix never reaches past it. */
LinePrefix scan_prefix(StrView text);

#endif
