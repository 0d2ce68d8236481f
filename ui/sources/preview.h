/* The screen on a large file's first moments, its head, while the whole is loaded in the background. */
#ifndef GPUGANTT_UI_SOURCES_PREVIEW_H
#define GPUGANTT_UI_SOURCES_PREVIEW_H

#include "ui/app/app.h"

void preview_start(App *app);         /* unless there is no head, or it has started */
bool preview_is_over(const App *app); /* so that preview_take() has nothing to wait for */
Recording *preview_take(App *app);    /* the whole; NULL, with the preview's error set, when it failed */
bool preview_answers(Action action);  /* from the head alone */
/* For a key that needs the whole. Those typed meanwhile are kept for later. False when the user gave up, or
 * quit. */
bool preview_await(App *app, int key);

#endif
