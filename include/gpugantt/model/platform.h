/* What a platform's documented spans say of calls, locks and application starts. Strings are interned, or
 * NULL. */
#ifndef GPUGANTT_MODEL_PLATFORM_H
#define GPUGANTT_MODEL_PLATFORM_H

#include "gpugantt/model/thread.h"

typedef enum {
    SPAN_MAKES_CALL,
    SPAN_SERVES_CALL,
    SPAN_AWAITS_MONITOR,
    SPAN_AWAITS_LOCK,
    SPAN_COLLECTS_GARBAGE,
    SPAN_MAY_AWAIT_GPU,
    /* A compute profiler's. The first four are calls of the GPU's runtime. */
    SPAN_LAUNCHES,
    SPAN_SYNCHRONISES,
    SPAN_ALLOCATES,
    SPAN_CALLS_RUNTIME,
    SPAN_STEP,
    SPAN_OPERATOR,
    SPAN_RUNS_BACKWARD, /* an operator too: one node of a backward pass, maybe on a thread that the caller
                           waits for */
    SPAN_PYTHON,
    SPAN_LOADS_DATA,
} SpanMeaningKind;

typedef struct {
    SpanMeaningKind kind;
    const char *what;       /* the call, the lock, or the method that holds the monitor */
    const char *owner_name; /* of the thread that holds it */
    int32_t owner_tid;      /* 0 when unknown. It may be the runtime's own number for the thread */
} SpanMeaning;

typedef enum { START_UNKNOWN, START_COLD, START_WARM, START_HOT } StartKind;

typedef struct {
    const char *name;
    Interval when;
} StartPhase;

enum { MOST_START_PHASES = 6 };

/* From the request until the application's first frame is drawn. */
typedef struct {
    Interval when;
    const char *application;
    const char *span; /* the name of the platform's span for it */
    StartKind kind;
    bool is_unfinished;
    uint32_t thread; /* the application's main one, or NONE */
    size_t phase_count;
    StartPhase phases[MOST_START_PHASES]; /* in order, perhaps with gaps */
} AppStart;

typedef struct {
    VEC(SpanMeaning) meanings;
    Map meaning_of_name;  /* by address */
    VEC(AppStart) starts; /* in order */
    bool marks_gpu_waits; /* a wait for the GPU or the display is always within a span that says so */
} Platform;

void platform_free(Platform *platform);
void platform_add_meaning(Platform *platform, const char *name, SpanMeaning meaning); /* the first stands */
const SpanMeaning *span_meaning(const Trace *trace, const char *name);                /* NULL for none */
/* Of the outermost span of that kind that the thread is in; NULL for none. */
const SpanMeaning *span_meaning_at(const Trace *trace, uint32_t thread, Nanos time, SpanMeaningKind kind);

#endif
