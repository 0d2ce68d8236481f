/*
 * CUDA and ROCm, as their profilers report them. A call and what it starts on the GPU share a correlation id,
 * which counts up within a process:
 *
 *   thread     [launch 11] [record 12] [wait 13] [launch 14]  [synchronise 15 ...................]
 *   stream 7          [ kernel 11 ............................ ]
 *   stream 20                                                   [ kernel 14, after kernel 11 ]
 *
 * The GPU's clock is only fitted to the CPU's, so a job may be stamped before its call. All is therefore kept
 * until the last record, and matched then.
 */
#ifndef GPUGANTT_DRIVERS_COMPUTE_CUDA_H
#define GPUGANTT_DRIVERS_COMPUTE_CUDA_H

#include "names.h"

#include "gpugantt/link/driver.h"

typedef struct {
    Interval when;
    const char *name, *operator_name;
    int64_t correlation, bytes; /* the second may be UNKNOWN */
    EventPlace place;
    uint32_t thread, scope;
    uint32_t sync;         /* what the profiler says that it waited for, or NONE */
    uint8_t kind;          /* a CallKind */
    bool is_in_range_only; /* `operator_name` is that of a range that the application marked */
    bool lacks_end;
} ApiCall;

/* What becomes a job. */
typedef struct {
    Interval when;
    const char *name;
    int64_t correlation, bytes; /* either may be UNKNOWN */
    EventPlace place;
    uint32_t stream, call;
    uint8_t kind; /* a WorkKind */
    bool lacks_begin, lacks_end;
} Work;

/* Any of its numbers may be NONE or UNKNOWN. */
typedef struct {
    CallKind kind;
    int64_t correlation, record_correlation;
    uint32_t scope, device, stream, record_stream;
} Sync;

typedef struct {
    uint32_t scope, device, number;
    uint32_t block, context;
    IndexVec jobs; /* in order of begin, which is that of their calls */

} GpuStream;

/* A process, or a file that holds one. */
typedef struct {
    uint32_t id;
    KeyedVec calls; /* by correlation */
    IndexVec streams;
    bool is_rocm;
} Scope;

typedef struct {
    Nanos end;
    const char *name;
} OpenOperator;

typedef VEC(OpenOperator) OperatorStack;

typedef struct {
    VEC(ApiCall) calls; /* in order of begin */
    VEC(Work) work;     /* likewise */
    VEC(Sync) syncs;
    VEC(GpuStream) streams;
    VEC(Scope) scopes;
    VEC(KeyedVec) waits; /* of each stream that has some: correlation -> sync */
    Map stream_places, scope_places, wait_places;
    Map name_kinds;                       /* (name, what it names) -> what was made of it */
    VEC(OperatorStack) operators, ranges; /* by thread */
    bool has_operators;
} Cuda;

/* jobs.c */
uint32_t cuda_find_call(const Cuda *cuda, uint32_t scope, int64_t correlation); /* the outermost, or NONE */
void cuda_make_jobs(Linker *linker, Cuda *cuda);

/* waits.c, once the jobs are made. */
void cuda_link_waits(Linker *linker, Cuda *cuda);

#endif
