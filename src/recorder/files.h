/* The small files of a tracefs instance, through libtracefs. A failure leaves its cause in errno. */
#ifndef GPUGANTT_RECORDER_FILES_H
#define GPUGANTT_RECORDER_FILES_H

#include "gpugantt/recorder/tracing.h"

#include <tracefs.h>

typedef struct tracefs_instance Instance;

bool instance_add_text(Instance *instance, const char *file, Text *out); /* false when missing or empty */
Label instance_setting(Instance *instance, const char *file);            /* its first line; "" when missing */
bool instance_setting_is(Instance *instance, const char *file, const char *value);
bool instance_set(Instance *instance, const char *file, const char *value);
bool instance_set_number(Instance *instance, const char *file, uint32_t value);
Label instance_clock(Instance *instance);
Label cpu_file(uint32_t cpu, const char *name);
uint32_t instance_cpus(Instance *instance);
uint64_t instance_counter(Instance *instance, uint32_t cpu, const char *name); /* a line of its stats */
/* Its clock, to the microsecond; UNKNOWN for one that counts ticks. The second is cheaper to repeat. */
Nanos instance_now(Instance *instance);
Nanos now_in_stats(int stats_file);
int instance_open_stats(Instance *instance);
bool fail_for_group(const char *tracefs, Error *error); /* for a user who may read it, but not write */
/* Sets the error from errno, and is false. */
bool instance_fail(Instance *instance, const char *file, const char *verb, Error *error);

#endif
