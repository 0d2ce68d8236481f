/* A counter's least and greatest value within any stretch, in O(log samples). */
#ifndef GPUGANTT_ANALYSIS_COUNTER_PEAKS_H
#define GPUGANTT_ANALYSIS_COUNTER_PEAKS_H

#include "gpugantt/model/lane.h"

/* Where there is no value, the least is above the most. */
typedef struct {
    double least, most;
} ValueRange;

typedef struct {
    const Lane *lane;
    /* Its second half has the range of every few samples, and each place before that joins those at twice it.
     */
    VEC(ValueRange) tree;
} CounterPeaks;

CounterPeaks counter_peaks(const Lane *lane);
ValueRange counter_range(const CounterPeaks *peaks, Interval when); /* of the values that hold within it */

#endif
