/* Putting a window under the user's choices: the first, the same one read again, or another. */
#ifndef GPUGANTT_UI_SOURCES_WINDOWS_H
#define GPUGANTT_UI_SOURCES_WINDOWS_H

#include "ui/app/app.h"

void enter_first_window(App *app, const RowSchema *listed); /* which may be NULL */
/* Chooses the table, the lower pane and the selection anew. False when there are no such rows to list. */
bool choose_panes(App *app, const RowSchema *listed);
/* Takes it, and leaves it to the caller to find a place in them. */
void replace_recording(App *app, Recording *fresh);
void enter_whole(App *app,
                 Recording *whole); /* in place of its head, keeping all that the user chose there */
void forget_times(Choices *choices);
void reload(App *app);
void turn_page(App *app, bool forwards);
/* Each is false, having said why, when the window stays as it was. */
bool go_to_window(App *app, Interval window); /* ALL_TIME for the whole trace */
bool go_to_window_with(App *app, Nanos time); /* true at once when this one has that time */

#endif
