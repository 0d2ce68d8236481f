/* One of the model's lanes of labelled marks, as a row: spans, waits or instants. */
#ifndef GPUGANTT_UI_TIMELINE_MARK_ROWS_H
#define GPUGANTT_UI_TIMELINE_MARK_ROWS_H

#include "band.h"

typedef struct {
    size_t first, end;
} MarkRange;

MarkRange marks_within(const Lane *lane, Interval range); /* those that touch it */
Sighting look_for_marks(const Lane *lane, Interval visible);
void draw_marks(const View *view, Rect line, const Lane *lane);
/* Each of these may give NO_ITEM. */
Item nearest_mark(const View *view, const Lane *lane, Nanos time); /* of those in view */
Item neighbouring_mark(const View *view, const Lane *lane, Item item, bool forwards);

#endif
