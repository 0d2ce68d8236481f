/*
 * Recordings of Intel's OA unit, by i915-perf-recorder and xe-perf-recorder: records of
 * u32 type | u16 pad | u16 size | payload. records.c decodes them; import.c makes jobs and counters.
 */
#ifndef GPUGANTT_INPUT_FORMATS_OA_OA_H
#define GPUGANTT_INPUT_FORMATS_OA_OA_H

#include "gpugantt/input/source.h"
#include "gpugantt/model/trace.h"

typedef enum { TOTAL_TICKS, TOTAL_CLOCKS, TOTAL_BUSY, TOTAL_EU_ACTIVE, TOTAL_EU_STALL, TOTAL_COUNT } OaTotal;

typedef struct {
    Nanos time;                   /* in GPU ticks until the whole file is read */
    uint64_t totals[TOTAL_COUNT]; /* summed over consecutive reports, so they do not wrap */
    uint32_t context;             /* running from here on; NONE for idle */
    bool after_loss, after_restart;
} OaSample;

typedef struct {
    VEC(OaSample) samples;
    uint64_t frequency; /* of TOTAL_TICKS */
    uint32_t engine_class, engine_instance;
    uint32_t eu_count;
    bool is_xe, has_contexts, has_busy, has_eu;
} OaRecording;

/* Notes the device, and anything wrong with the file, in the trace. The caller frees the samples. */
bool oa_read(const Source *source, bool is_xe, OaRecording *recording, Trace *trace, Error *error);

#endif
