/* What lanes of every kind draw with. */
#ifndef GPUGANTT_UI_TIMELINE_CELLS_H
#define GPUGANTT_UI_TIMELINE_CELLS_H

#include "ui/state/view.h"
#include "ui/term/draw.h"

enum { LEAST_LABEL_CELLS = 3, LOAD_COLUMNS = 5 };

void draw_coverage(const View *view, Rect line, const Coverage *coverage, attr_t style, Glyph fill);
void draw_stretch(const View *view, Rect line, Interval when, attr_t style, const char *fill);
void highlight_stretch(const View *view, Rect line, Interval when); /* its end included */
/* A stretch of one colour with a label in it, whose start shows beside its like, and without colour. */
void draw_bar(Rect line, int from, int width, Ink colour, const char *label);
int eighths_of(Nanos part, Nanos whole);                           /* to the nearest */
Label load_label(Nanos busy, Nanos observed, bool is_lower_bound); /* within LOAD_COLUMNS */

#endif
