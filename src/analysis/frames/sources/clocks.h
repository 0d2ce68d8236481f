/* Displays as clocks: how fast each refreshes at any moment, and which one some events keep time with. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_SOURCES_CLOCKS_H
#define GPUGANTT_ANALYSIS_FRAMES_SOURCES_CLOCKS_H

#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/model/trace.h"

/* A stretch at one refresh rate. */
typedef struct {
    Nanos begin, end, period;
} Mode;

typedef struct {
    const Lane *lane;
    Nanos period;     /* the usual one */
    VEC(Mode) modes;  /* in order; empty unless it changes between a few rates */
    bool is_variable; /* it refreshes when a frame is ready */
} Display;

typedef VEC(Display) Displays; /* those with the most vblanks first */

Displays find_displays(const Trace *trace);
void displays_free(Displays *displays);
/* The longest that it may have had within a stretch. */
Nanos display_period(const Display *display, Interval when);
/* How many periods lie between two of a display's marks by its own count; 1 where it gives none. */
int64_t periods_between(const Mark *earlier, const Mark *later);

typedef struct {
    const Display *display; /* NULL if there is none */
    double score;           /* up to 100 for a fixed phase, and 75 for intervals of whole periods */
    bool keeps_step;        /* most intervals are whole periods */
    bool is_locked;         /* most times fall at one place between two refreshes */
    size_t every_refresh;   /* how many intervals are one period */
} Fit;

/* The first display, unless another's fit is clearly better. The times are in order. */
Fit best_fit(const Displays *displays, const Int64Vec *times);
Fit fit_to(const Display *display, const Int64Vec *times);

#endif
