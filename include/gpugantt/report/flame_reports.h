/* A finished flame graph, for other programs and for the eye. */
#ifndef GPUGANTT_REPORT_FLAME_REPORTS_H
#define GPUGANTT_REPORT_FLAME_REPORTS_H

#include "gpugantt/analysis/flames.h"
#include "gpugantt/base/output.h"

typedef struct {
    const char *title;
    const char *compared; /* the other side, as in "good frames"; NULL for none */
} FlameWords;

/* A flame stands out where its share differs by this much, in tenths of a percent; and more so by the second.
 */
enum { NOTABLE_SHIFT = 20, GREAT_SHIFT = 100 };

void write_folded(Output *output, const FlameGraph *graph); /* "comm;outer;inner COUNT", in order of name */
void write_flame_svg(Output *output, const FlameGraph *graph, FlameWords words);
/* "memcpy (libc.so.6): 55 samples, 12%, 3 in itself; 0.4% in good frames" */
void describe_flame(Text *out, const FlameGraph *graph, const Flame *flame, const char *compared);
const char *lack_of_stacks(const Trace *trace,
                           bool is_asleep); /* and how to get some; NULL where it has any */

#endif
