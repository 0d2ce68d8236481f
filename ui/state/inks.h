#ifndef GPUGANTT_UI_STATE_INKS_H
#define GPUGANTT_UI_STATE_INKS_H

#include "view.h"

/* Its context's. A GPU's streams nearly all have one context, so there it tells the kind of work. */
static inline Ink ink_of_job(const View *view, uint32_t job)
{
    const Trace *trace = view->window.trace;
    WorkKind kind = job_detail(trace, job)->kind;
    return kind == WORK_UNKNOWN ? ink_of_context(view, trace->jobs.items[job].context)
                                : (Ink)(INK_FIRST_CONTEXT + (kind - WORK_COMPUTE));
}

#endif
