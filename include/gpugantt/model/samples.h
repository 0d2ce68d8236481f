/*
 * What the threads were computing, and where they went to sleep. Stacks form a tree: each is a function and
 * the stack that called it, so equal stacks are one index. A zeroed set is empty.
 */
#ifndef GPUGANTT_MODEL_SAMPLES_H
#define GPUGANTT_MODEL_SAMPLES_H

#include "gpugantt/base/map.h"
#include "gpugantt/base/nanos.h"
#include "gpugantt/base/text.h"

typedef struct {
    const char *name;   /* interned and demangled; "libc.so.6+0x2724a" unless it `is_named` */
    const char *module; /* interned: a file's last name, a kernel module's, "kernel", or "" */
    bool is_named, is_kernel;
} Function;

typedef struct {
    uint32_t function;
    uint32_t caller; /* an earlier stack; NONE for the outermost */
} CallStack;

typedef struct {
    Nanos time;
    uint32_t thread; /* NONE for the idle task, and for one that has all but ended */
    uint32_t stack;  /* never NONE: one that the trace lacks is the function "[unknown]" */
    int32_t cpu;     /* -1 when unknown */
    bool is_idle;
} StackSample;

typedef struct {
    StackSample *items; /* a vector, in order of time */
    size_t count, capacity;
    VEC(IndexVec) of_thread;
} SampleList;

typedef struct {
    VEC(Function) functions;
    VEC(CallStack) stacks;
    SampleList running;     /* CPU samples */
    SampleList switches;    /* where threads left their CPUs */
    bool is_on_other_clock; /* than the events, so the lists have no index by thread */
} SampleSet;

void sample_list_add(SampleList *list, StackSample sample); /* in order of time */
void sample_list_forget_threads(SampleList *list);
void sample_list_free(SampleList *list);
void samples_free(SampleSet *samples);

/* Places in a list, in order of time. */
typedef struct {
    const uint32_t *items;
    size_t count;
} SampleRun;

SampleRun thread_samples(const SampleList *list, uint32_t thread, Interval range); /* O(log n) */
/* Where the thread left its CPU for the sleep that began then; NONE when the trace does not say. */
uint32_t sleep_stack(const SampleSet *samples, uint32_t thread, Nanos begin);
uint32_t sleep_switch(const SampleSet *samples, uint32_t thread, Nanos begin); /* its place in `switches` */

static inline const Function *stack_function(const SampleSet *samples, uint32_t stack)
{
    return &samples->functions.items[samples->stacks.items[stack].function];
}

static inline uint32_t stack_caller(const SampleSet *samples, uint32_t stack)
{
    return samples->stacks.items[stack].caller;
}

void stack_add_folded(Text *out, const SampleSet *samples, uint32_t stack); /* "outer;inner" */

#endif
