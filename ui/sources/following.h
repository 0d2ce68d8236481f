/* The screen on a recording that goes on: following its present, frozen on all that is kept, or on a catch.
 */
#ifndef GPUGANTT_UI_SOURCES_FOLLOWING_H
#define GPUGANTT_UI_SOURCES_FOLLOWING_H

#include "ui/app/app.h"

/* Each of these does nothing where the input is a file. */
void following_start(App *app, const RowSchema *listed);
void following_finish(App *app);
int following_rest(const App *app); /* milliseconds until following_update() has work, or WAIT_FOR_EVER */
void following_update(App *app);
/* Before any other part sees the action. It freezes for one that needs the screen to hold still. */
bool following_takes(App *app, Action action);
void freeze(App *app); /* or, when it is frozen, takes all that is kept by now */

#endif
