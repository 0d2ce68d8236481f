/*
 * Call chains as they go from a reader to the drivers. Each function in one is a label, which is interned:
 *
 *   memcpy (libc.so.6)    libc.so.6+0x2724a (libc.so.6)    schedule [kernel]    drm_ioctl [drm]
 *
 * A label has no ';' and no control character, so a chain can also be written as one line, outermost first.
 */
#ifndef GPUGANTT_INPUT_CALL_CHAIN_H
#define GPUGANTT_INPUT_CALL_CHAIN_H

#include "gpugantt/base/error.h"
#include "gpugantt/base/intern.h"
#include "gpugantt/input/record.h"
#include "gpugantt/model/samples.h"

#define UNKNOWN_FUNCTION "[unknown]"

/* The events whose records have no fields, and hold a chain in their place. */
#define CPU_CLOCK_EVENT "cpu-clock"
#define TASK_CLOCK_EVENT "task-clock"
#define CYCLES_EVENT "cycles"
#define SWITCH_CHAIN_EVENT "callchain" /* follows a sched_switch */

/* Those that we record. Their field `stack` is a chain as one line. */
#define OWN_SAMPLE_EVENT "cpu_sample"
#define OWN_SLEEP_EVENT "sleep_stack"

/* The labels are the record's values, from the innermost. */
static inline size_t record_chain_length(const Record *record)
{
    return record->words - sizeof(Record) / sizeof(Value);
}

Function function_of_label(StringPool *strings, StrView label);
bool check_kallsyms(const char *path, Error *error); /* that the file can name any function */

#endif
