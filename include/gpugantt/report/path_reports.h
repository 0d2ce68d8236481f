/* What is said about a path, whatever it is the path of. Strings are interned. */
#ifndef GPUGANTT_REPORT_PATH_REPORTS_H
#define GPUGANTT_REPORT_PATH_REPORTS_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/report/document.h"

/* phrases.c */
const char *link_sentence(const Trace *trace, const Link *link);   /* "RenderThread computed for 35 ms" */
const char *culprit_of_link(const Trace *trace, const Link *link); /* "16 cc1 threads"; NULL when unknown */
const char *about_link(const Trace *trace, const Link *link);      /* " in direct reclaim", or "" */
const char *part_sentence(Analysis *analysis, const Explanation *explanation, const Part *part);
const char *blame_sentence(const Trace *trace,
                           const Blame *blame); /* with where, what is usual, and its root */
const char *blame_phrase(const Trace *trace, const Blame *blame); /* "waiting for a CPU behind irq-hog" */
const char *step_state(const Step *step);                         /* "runnable", "executing" */

/* remarks.c. Each is NULL where it has nothing to say. */
const char *missing_for(const Trace *trace, const Step *step);    /* what would explain an unknown step */
const char *blame_remark(const Trace *trace, const Blame *blame); /* that, or a low clock or a little core */

/* path.c */
void report_blame_fields(Document *document, const Blame *blame); /* which may be NULL */
void report_totals(Document *document, Analysis *analysis, const Explanation *explanation);
/* The parts that begin within the range, as a table. Where more follow, times count back from those. */
void report_steps(Document *document, Analysis *analysis, const Explanation *explanation, Interval range,
                  const char *key, const char *title);
bool part_is_listed(const Part *part, Interval whole); /* the text leaves out the shortest */

#endif
