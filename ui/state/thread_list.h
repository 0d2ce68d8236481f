/* The threads that have a lane, in the order that an expert would look at them. */
#ifndef GPUGANTT_UI_STATE_THREAD_LIST_H
#define GPUGANTT_UI_STATE_THREAD_LIST_H

#include "gpugantt/analysis/frames.h"

/* How much a thread of the trace has to do with what is drawn. */
typedef struct {
    uint32_t jobs;       /* that it enqueued */
    uint32_t context;    /* of the first of them; NONE when there is none */
    Nanos drawing;       /* the time in its outermost spans, as far as they are as short as frames */
    bool has_lanes;      /* of markers or waits */
    uint32_t prominence; /* of the series that it makes frames for; higher comes first, and 0 is none */
} Role;

typedef VEC(Role) Roles; /* by thread */

typedef struct {
    uint32_t thread;
    uint32_t namesakes; /* how many others had its id before */
    int32_t tid, tgid;
    const char *name;
    bool leads;       /* it feeds the GPU, waits for it, or draws frames */
    uint32_t process; /* among the list's */
} Member;

/* A run of members. Those whose process is unknown, or has no other thread, share the last. */
typedef struct {
    int32_t tgid;     /* NO_PID for a thread that stands alone, and for the last */
    const char *name; /* NULL when its main thread is not known */
    uint32_t size;
    bool leads;
} ListedProcess;

typedef struct {
    VEC(Member) members;
    VEC(ListedProcess) processes;
} ThreadList;

Roles find_roles(const Trace *trace);
void add_frames_to_roles(Roles *roles, const Trace *trace, const Frames *frames);
ThreadList thread_list_build(const Trace *trace, const Roles *roles);
void thread_list_free(ThreadList *thread_list);

#endif
