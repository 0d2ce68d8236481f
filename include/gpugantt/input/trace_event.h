/* What `cut` and `export` share in writing Trace Event JSON. */
#ifndef GPUGANTT_INPUT_TRACE_EVENT_H
#define GPUGANTT_INPUT_TRACE_EVENT_H

#include "gpugantt/base/json.h"

#include <inttypes.h>

/* Exactly. */
static inline void json_microseconds(Json *json, const char *key, Nanos time)
{
    text_format(json_member(json, key), "%s%" PRId64 ".%03d", time < 0 ? "-" : "",
                (int64_t)llabs(time / MICROSECOND), (int)llabs(time % MICROSECOND));
}

#endif
