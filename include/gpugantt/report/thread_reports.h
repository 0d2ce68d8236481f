/* What is said about threads and spans. */
#ifndef GPUGANTT_REPORT_THREAD_REPORTS_H
#define GPUGANTT_REPORT_THREAD_REPORTS_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/runqueue.h"
#include "gpugantt/report/document.h"

/* states.c. Strings are interned. */
const char *thread_with_tid(const Analysis *analysis, uint32_t thread); /* "RenderThread (123)" */
const char *runqueue_phrase(const Analysis *analysis, CpuHolders holders,
                            Nanos waited); /* "irq-hog (97) had CPU 0" */
/* Adds why it was so, or where: "on CPU 1", "until an interrupt woke it". Nothing where that is unknown. */
void add_step_detail(Text *out, Analysis *analysis, const Step *step); /* of a thread's step */
void add_state_detail(Text *out, Analysis *analysis, uint32_t thread, const StateSlice *slice);
void describe_state(Text *out, Analysis *analysis, uint32_t thread,
                    Nanos time);                   /* one sentence, of its state then */
void add_state_times(Text *out, StateTimes times); /* "2 ms running, 1 ms asleep" */
/* What the trace lacks for thread states, and how to record it; NULL when nothing. */
const char *schedule_caveat(const Analysis *analysis);

/* threads.c */
void report_threads(Document *document, const Selection *selection);
void describe_thread(Text *out, Analysis *analysis, uint32_t thread);
void report_thread(Document *document, Analysis *analysis, uint32_t thread);

/* span.c */
void describe_span(Text *out, Analysis *analysis, uint32_t row);
void report_span(Document *document, Analysis *analysis, uint32_t row);
void report_stretch(Document *document, Analysis *analysis, uint32_t thread, Interval range);

/* unusual.c */
void report_starts(Document *document, Analysis *analysis, Interval range, bool explains);
const char *start_sentence(const Trace *trace, const AppStart *start);
void report_unusual(Document *document, Analysis *analysis, Interval range);

/* run_up.c */
/* What its owner did just before the enqueue, and who waited for it. */
void report_owner(Document *document, Analysis *analysis, uint32_t job);

#endif
