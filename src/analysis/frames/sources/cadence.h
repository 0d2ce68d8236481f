/* Displays as clocks, and how regularly things recur. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SOURCES_CADENCE_H
#define GPUGANTT_ANALYSIS_FRAMES_SOURCES_CADENCE_H

#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/model/trace.h"

typedef struct {
    const Lane *lane;
    Nanos period;
} Display;

typedef VEC(Display) Displays; /* those with the most vblanks first */

Displays find_displays(const Trace *trace);

typedef struct {
    const Display *display; /* NULL if there is none */
    double score;           /* up to 100 for a fixed phase, and 75 for intervals of whole periods */
    bool keeps_step;        /* most intervals are whole periods */
} Fit;

/* The first display, unless another's fit is clearly better. */
Fit best_fit(const Displays *displays, const Int64Vec *times);
/* How many periods lie between two of a display's marks by its own count; 1 where it gives none. */
int64_t periods_between(const Mark *earlier, const Mark *later);

typedef struct {
    Nanos period; /* the median interval */
    size_t intervals, regular;
} Cadence;

Cadence cadence_of(const Int64Vec *times); /* which are in order */
bool is_frame_like(Cadence cadence);

#endif
