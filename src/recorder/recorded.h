/* What every trace.dat of the running kernel says in its header, whether `record` or `live` made it. */
#ifndef GPUGANTT_RECORDER_RECORDED_H
#define GPUGANTT_RECORDER_RECORDED_H

#include "input/formats/dat/writer.h"

#include "gpugantt/input/source.h"
#include "gpugantt/recorder/tracing.h"

/* The outline borrows from the facts. */
static inline void dat_outline_recording(DatOutline *outline, const TracingFacts *facts)
{
    static const char recorder[] = OUR_RECORDER GPUGANTT_VERSION;
    VEC_EACH(const TracedEvent, event, facts->choice.events)
        VEC_PUSH(outline->formats, (WrittenFormat){event->system, str_of(event->format)});
    text_add(&outline->printk_formats, facts->printk_formats);
    if (facts->stacks.count)
        text_append(&outline->printk_formats, facts->stacks.items, facts->stacks.count);
    VEC_PUSH(outline->options, (DatOption){OPTION_UNAME, {facts->uname, strlen(facts->uname) + 1}});
    VEC_PUSH(outline->options, (DatOption){OPTION_RECORDER, {recorder, sizeof recorder}});
}

#endif
