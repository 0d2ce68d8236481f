/* The cursor of any list. */
#ifndef GPUGANTT_UI_TERM_SCROLL_H
#define GPUGANTT_UI_TERM_SCROLL_H

#include "keys.h"

typedef struct {
    size_t cursor, top;
} Scroll;

bool action_scrolls(Action action);
bool scroll_by_action(Scroll *scroll, Action action, size_t count, int height); /* false for other actions */
void scroll_into_view(Scroll *scroll, size_t count, int height);

#endif
