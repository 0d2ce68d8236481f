/* How far a cut must reach for what is in its range to be whole. */
#ifndef GPUGANTT_ANALYSIS_CUT_H
#define GPUGANTT_ANALYSIS_CUT_H

#include "gpugantt/session/cut.h"

/* `from` has its states. `range` is in the trace's own times, and may lie outside `from`'s window. The caller
 * finishes the output.
 */
bool cut_range(const Recording *from, Interval range, const LoadOptions *options, Output *output, Cut *result,
               Error *error);

#endif
