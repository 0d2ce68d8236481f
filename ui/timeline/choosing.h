/* Folding, hiding, pinning and finding lanes. */
#ifndef GPUGANTT_UI_TIMELINE_CHOOSING_H
#define GPUGANTT_UI_TIMELINE_CHOOSING_H

#include "lanes.h"

void turn_fold(View *view, const Folder *folder, const LaneRow *heading);
void fold_all_lanes(Timeline *timeline, View *view);
void hide_or_pin_current(Timeline *timeline, View *view, bool hides);

/* Each of these takes a pattern for lanes' names, the word for a family of them, or one's key. */
bool timeline_fold(Timeline *timeline, View *view, const char *what, Fold fold, Error *error);
bool timeline_hide(Timeline *timeline, View *view, const char *what, bool hidden, Error *error);
bool timeline_pin(Timeline *timeline, View *view, const char *what, bool pinned, Error *error);
bool timeline_find(Timeline *timeline, View *view, const char *what,
                   Error *error); /* the next that matches */

#endif
