/* What the kernel shows of why threads waited. A schedule holds these. Strings are interned or static, or
 * NULL. */
#ifndef GPUGANTT_MODEL_REASONS_H
#define GPUGANTT_MODEL_REASONS_H

#include "gpugantt/base/nanos.h"

typedef enum {
    SLEEP_UNEXPLAINED,
    SLEEP_IN_KERNEL, /* for none of the following, as far as the kernel says */
    SLEEP_ON_LOCK,
    SLEEP_ON_STORAGE,
    SLEEP_ON_JOURNAL, /* for a file system's thread to commit it */
    SLEEP_ON_MEMORY,
    SLEEP_ON_PAGE, /* that comes from a device */
    SLEEP_ON_TIMER,
    SLEEP_ON_FENCE,
    SLEEP_FROZEN,
} SleepKind;

typedef struct {
    SleepKind kind;
    const char *function; /* where it slept, after the caller that says most about why: "a > b" */
    const char *what;     /* for memory: "a major page fault" */
} SleepReason;

typedef enum {
    SOURCE_UNKNOWN,
    SOURCE_OWN_TIMER, /* one that the woken thread set */
    SOURCE_ANY_TIMER, /* the CPU's timer, for a function that the trace does not name */
    SOURCE_STORAGE,
    SOURCE_OTHER,
    INTERRUPT_SOURCE_COUNT,
} InterruptSource;

typedef struct {
    InterruptSource source;
    const char *name;
} WakingInterrupt;

/* What a workqueue's thread was given to do. */
typedef struct {
    Nanos queued;
    const char *function;
    uint32_t queuer; /* NONE for an interrupt */
    bool serves_gpu; /* it commits a flip, or submits a job */
} WorkItem;

/* A binder call that waits for its reply. */
typedef struct {
    Nanos received, replied; /* either may be UNKNOWN */
    uint32_t server;         /* the thread; NONE until one has received it */
    int32_t process;         /* the server's */
    uint32_t code;
    uint32_t outer; /* the client's call within which it made this one, or NONE */
} Call;

#endif
